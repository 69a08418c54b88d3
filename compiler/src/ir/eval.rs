//! What each lane-wise operation computes: the one definition behind constant folding and the
//! interpreter.

use dslc_dsl::Half;

use super::{Number, Op, Scalar};

/// One lane of `op`, with a result of type `ty`. Estimates come out exact.
///
/// # Panics
/// If the operation is not lane-wise, or its operands would not pass the verifier.
pub fn lane(op: &Op, args: &[Number], ty: Scalar) -> Number {
    let a = args[0];
    match op {
        Op::Select => args[if a.is_true() { 1 } else { 2 }],
        Op::Fence(_) => a,
        Op::Bitcast => Number::from_bits(ty, a.bits()),
        Op::FromHalf => Half::F16.decode(a.bits() as u16).into(),
        _ if a.ty().is_float() => float(op, args, ty),
        _ => Number::int(ty, integer(op, args, ty)),
    }
}

/// `f64` has more than twice the digits of `f32`, so rounding its results a second time is exact
/// for every operation but the fused one.
fn float(op: &Op, args: &[Number], ty: Scalar) -> Number {
    let arg = |k: usize| args[k].as_float();
    let a = arg(0);
    let exact = match op {
        Op::Eq => return (a == arg(1)).into(),
        Op::Ne => return (a != arg(1)).into(),
        Op::Lt => return (a < arg(1)).into(),
        Op::Le => return (a <= arg(1)).into(),
        Op::ToHalf => return Number::int(ty, Half::F16.encode(a as f32).into()),
        Op::MulAdd if ty == Scalar::F32 => {
            return (a as f32).mul_add(arg(1) as f32, arg(2) as f32).into();
        }
        Op::MulAdd => a.mul_add(arg(1), arg(2)),
        Op::Add => a + arg(1),
        Op::Sub => a - arg(1),
        Op::Mul => a * arg(1),
        Op::Div => a / arg(1),
        Op::Rem => a % arg(1),
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Min => least(a, arg(1)),
        Op::Max => -least(-a, -arg(1)),
        Op::Lesser => arg(if a < arg(1) { 0 } else { 1 }),
        Op::Greater => arg(if a > arg(1) { 0 } else { 1 }),
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::Round => a.round(),
        Op::RoundTiesEven => a.round_ties_even(),
        Op::CopySign => a.copysign(arg(1)),
        Op::Scale => {
            let n = args[1].as_int().clamp(-2044, 2044) as i64;
            let power = |n: i64| f64::from_bits(((n + 1023) as u64) << 52);
            a * power(n / 2) * power(n - n / 2)
        }
        Op::RecipEstimate => 1.0 / a,
        Op::RsqrtEstimate => 1.0 / a.sqrt(),
        Op::Convert | Op::ConvertInRange => a,
        _ => panic!("{op:?} is not defined on floats"),
    };
    Number::float(ty, exact)
}

fn least(a: f64, b: f64) -> f64 {
    if a < b || b.is_nan() || (a == b && a.is_sign_negative()) { a } else { b }
}

fn integer(op: &Op, args: &[Number], ty: Scalar) -> i128 {
    let arg = |k: usize| args[k].as_int();
    let (a, raw, width) = (arg(0), args[0].bits(), args[0].ty().bits());
    let amount = || args[1].bits() as u32 % width;
    let saturated = |x: i128| x.clamp(ty.lowest(), ty.highest());
    match op {
        Op::Add => a + arg(1),
        Op::Sub => a - arg(1),
        Op::Mul => a.wrapping_mul(arg(1)),
        Op::Div => a.checked_div(arg(1)).unwrap_or(0),
        Op::Rem => a.checked_rem(arg(1)).unwrap_or(0),
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Min => a.min(arg(1)),
        Op::Max => a.max(arg(1)),
        Op::And => a & arg(1),
        Op::Or => a | arg(1),
        Op::Xor => a ^ arg(1),
        Op::Not => !a,
        Op::Shl => a << amount(),
        Op::Shr => a >> amount(),
        Op::RotateLeft => (i128::from(raw) << amount()) | (i128::from(raw) >> (width - amount())),
        Op::MulHigh => a.wrapping_mul(arg(1)) >> width,
        Op::AbsDiff => (a - arg(1)).abs(),
        Op::SaturatingAdd => saturated(a + arg(1)),
        Op::SaturatingSub => saturated(a - arg(1)),
        Op::Saturate => saturated(a),
        Op::Average => (a + arg(1) + 1) >> 1,
        Op::MulFractions => (a * arg(1) + (1 << 14)) >> 15,
        Op::CountOnes => raw.count_ones().into(),
        Op::LeadingZeros => (raw.leading_zeros() - (64 - width)).into(),
        Op::TrailingZeros => raw.trailing_zeros().min(width).into(),
        Op::SwapBytes => (raw.swap_bytes() >> (64 - width)).into(),
        Op::Eq => (a == arg(1)).into(),
        Op::Ne => (a != arg(1)).into(),
        Op::Lt => (a < arg(1)).into(),
        Op::Le => (a <= arg(1)).into(),
        Op::InRange => (0..arg(1)).contains(&a).into(),
        Op::Convert => a,
        _ => panic!("{op:?} is not defined on integers"),
    }
}
