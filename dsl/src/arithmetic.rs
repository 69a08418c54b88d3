//! What operators and built-ins give for constants.

use crate::complex::Reals;
use crate::typed::{Builtin, Constant, Type};
use crate::{Operator, Scalar};

pub fn negate(value: Constant) -> Constant {
    if value.ty.is_float() {
        Constant::from_float(value.ty, -value.float())
    } else {
        Constant::from_int(value.ty, -value.int())
    }
}

/// `value as to`
pub fn cast(value: Constant, from: Type, to: Type) -> Constant {
    let value = match from {
        _ if from == to => return value,
        Type::Half(half) => {
            Constant::from_float(Scalar::F32, half.decode(value.bits as u16).into())
        }
        _ => value,
    };
    let bits = match to {
        Type::Half(half) if value.ty.is_float() => half.encode_f64(value.float()),
        Type::Half(half) => half.encode_int(value.int()),
        _ => return convert(value, to.scalar()),
    };
    Constant::from_int(Scalar::U16, bits.into())
}

fn convert(value: Constant, to: Scalar) -> Constant {
    match (value.ty.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => Constant::from_float(to, value.float()),
        (true, _) => {
            Constant::from_int(to, (value.float() as i128).clamp(to.lowest(), to.highest()))
        }
        (false, Scalar::F32) => Constant::from_float(to, (value.int() as f32).into()),
        (false, Scalar::F64) => Constant::from_float(to, value.int() as f64),
        (false, _) => Constant::from_int(to, value.int()),
    }
}

/// `None` for a division by zero. `f64` has enough bits to round each `f32` operation correctly.
pub fn operate(operator: Operator, a: Constant, b: Constant) -> Option<Constant> {
    use Operator::*;
    use std::cmp::Ordering::*;
    if operator.is_comparison() {
        let order = if a.ty.is_float() {
            a.float().partial_cmp(&b.float())
        } else {
            Some(a.int().cmp(&b.int()))
        };
        return Some(Constant::from_bool(matches!(
            (operator, order),
            (Lt | Le | Ne, Some(Less))
                | (Le | Eq | Ge, Some(Equal))
                | (Gt | Ge | Ne, Some(Greater))
                | (Ne, None)
        )));
    }
    if a.ty.is_float() {
        let (x, y) = (a.float(), b.float());
        let value = match operator {
            Add => x + y,
            Sub => x - y,
            Mul => x * y,
            Div => x / y,
            _ => x % y,
        };
        return Some(Constant::from_float(a.ty, value));
    }
    let (x, y) = (a.int(), b.int());
    let value = match operator {
        Add => x + y,
        Sub => x - y,
        Mul => x.wrapping_mul(y),
        Div => x.checked_div(y)?,
        Rem => x.checked_rem(y)?,
        Shl => x << y.rem_euclid(a.ty.bits().into()),
        Shr => x >> y.rem_euclid(a.ty.bits().into()),
        BitAnd | And => x & y,
        BitOr | Or => x | y,
        _ => x ^ y,
    };
    Some(Constant::from_int(a.ty, value))
}

/// `None` for a built-in that constants cannot use.
pub fn apply(builtin: Builtin, operands: &[Constant]) -> Option<Constant> {
    use Builtin::*;
    let &Constant { ty, bits } = operands.first()?;
    let (a, b) = (operands[0], *operands.last()?);
    let float = |function: fn(f64) -> f64| Constant::from_float(ty, function(a.float()));
    let count = |count: u32| Constant::from_int(Scalar::U32, count.into());
    Some(match builtin {
        Abs if ty.is_float() => float(f64::abs),
        Abs => Constant::from_int(ty, a.int().abs()),
        Min | Max => {
            let order =
                if ty.is_float() { a.float().total_cmp(&b.float()) } else { a.int().cmp(&b.int()) };
            let is_nan = |value: Constant| ty.is_float() && value.float().is_nan();
            if is_nan(b) || !is_nan(a) && order.is_lt() == (builtin == Min) { a } else { b }
        }
        Clamp => {
            let is_true = |value: Constant| value.bits == 1;
            let raised =
                if is_true(operate(Operator::Lt, a, operands[1])?) { operands[1] } else { a };
            if is_true(operate(Operator::Gt, raised, b)?) { b } else { raised }
        }
        WrappingAdd => operate(Operator::Add, a, b)?,
        WrappingSub => operate(Operator::Sub, a, b)?,
        WrappingMul => operate(Operator::Mul, a, b)?,
        DivCeil => {
            let rounds_up = a.int().checked_rem(b.int())?.signum() == b.int().signum();
            Constant::from_int(ty, a.int() / b.int() + i128::from(rounds_up))
        }
        CountOnes => count(bits.count_ones()),
        LeadingZeros => count(bits.leading_zeros() - (64 - ty.bits())),
        TrailingZeros => count(bits.trailing_zeros().min(ty.bits())),
        Sqrt => float(f64::sqrt),
        Floor => float(f64::floor),
        Ceil => float(f64::ceil),
        Trunc => float(f64::trunc),
        Round => float(f64::round),
        RoundTiesEven => float(f64::round_ties_even),
        ToBits | FromBits if ty == Scalar::U16 => a,
        ToBits => Constant { ty: ty.unsigned(), bits },
        FromBits => Constant { ty: if ty.bits() == 32 { Scalar::F32 } else { Scalar::F64 }, bits },
        _ => return None,
    })
}

pub fn not(value: Constant) -> Constant {
    Constant::from_int(value.ty, value.int() ^ if value.ty == Scalar::Bool { 1 } else { -1 })
}

/// Complex arithmetic on constants.
pub struct Constants;

impl Reals for Constants {
    type Value = Constant;

    fn binary(&mut self, operator: Operator, a: Constant, b: Constant) -> Constant {
        operate(operator, a, b).expect("no integers are divided")
    }

    fn negate(&mut self, a: Constant) -> Constant {
        negate(a)
    }

    fn abs(&mut self, a: Constant) -> Constant {
        Constant::from_float(a.ty, a.float().abs())
    }

    fn select(&mut self, condition: Constant, a: Constant, b: Constant) -> Constant {
        if condition.bits == 1 { a } else { b }
    }

    fn number(&mut self, like: Constant, value: f64) -> Constant {
        Constant::from_float(like.ty, value)
    }

    fn is_algebraic(&self) -> bool {
        false
    }
}

/// Why Rust would refuse an integer operation, given those of its operands that are known.
pub fn fault(operator: Operator, ty: Scalar, a: Option<i128>, b: i128) -> Option<Fault> {
    use Operator::*;
    let exact = match (operator, a) {
        (Shl | Shr, _) => return (!(0..ty.bits().into()).contains(&b)).then_some(Fault::Shift(b)),
        (Div | Rem, _) if b == 0 => return Some(Fault::DivisionByZero),
        (Add, Some(a)) => a + b,
        (Sub, Some(a)) => a - b,
        (Mul, Some(a)) => a.saturating_mul(b),
        (Div | Rem, Some(a)) => a / b,
        _ => return None,
    };
    (!(ty.lowest()..=ty.highest()).contains(&exact)).then_some(Fault::Overflow)
}

#[derive(Clone, Copy)]
pub enum Fault {
    Overflow,
    /// With the amount.
    Shift(i128),
    DivisionByZero,
}

impl Fault {
    pub fn diagnostic(self, ty: Scalar, span: crate::Span) -> crate::Diagnostic {
        let error = crate::Diagnostic::error;
        match self {
            Self::Overflow => error("this arithmetic on constants overflows")
                .label(span, format!("the range is {}..={}", ty.lowest(), ty.highest()))
                .help("use a wider type, or `wrapping_add`, `wrapping_sub` or `wrapping_mul`"),
            Self::Shift(amount) => error("this shift overflows")
                .label(span, format!("shifts a value of {} bits by {amount}", ty.bits()))
                .help("convert the value to a wider type first, as in `(x as u16) << 8`"),
            Self::DivisionByZero => error("this divides by zero").label(span, ""),
        }
    }
}
