//! Division by a constant, with the smallest multiplier that the dividend's interval allows.
//!
//! Let `m * d = 2^p + e` with `e > 0`. Then `n * m / 2^p` exceeds `n / d` by less than `1 / d`, and so
//! has the same floor, whenever `n * e < 2^p`.

use super::working_type;
use crate::ir::*;
use crate::passes::Canonical;

/// `op` is `Div` or `Rem`. The result may have another type than the dividend.
pub fn apply(b: &mut Builder, op: &Op, dividend: Value, range: Interval, divisor: i128) -> Value {
    let magnitude = divisor.unsigned_abs();
    let quotients = if divisor < 0 { Interval::point(0).minus(range) } else { range };
    let ty = working_type(range.union(quotients).union(Interval::point(divisor)), b.elem(dividend));
    let n = b.canonical_convert(dividend, ty);
    let most = range.high.max(-range.low) as u128;
    let quotient = if ty.is_signed() {
        signed(b, n, most, magnitude)
    } else {
        unsigned(b, n, most, magnitude)
    };
    if *op == Op::Rem {
        let multiple = b.op_int(Op::Mul, quotient, divisor.abs());
        return b.op(Op::Sub, &[n, multiple]);
    }
    if divisor < 0 { b.op(Op::Neg, &[quotient]) } else { quotient }
}

/// Whether `dividend`, which is in `range`, is a multiple of `divisor`. Multiplying by the inverse of
/// the divisor's odd part, and rotating its twos away, numbers the multiples and no other value.
pub fn is_multiple(b: &mut Builder, dividend: Value, range: Interval, divisor: i128) -> Value {
    let (divisor, ty) = (divisor.abs(), working_type(range, b.elem(dividend)));
    let first = range.low + (-range.low).rem_euclid(divisor);
    if first > range.high {
        return b.bool(false);
    }
    let n = b.canonical_convert(dividend, ty);
    let n = b.canonical_convert(n, ty.unsigned());
    let twos = divisor.trailing_zeros().min(ty.bits());
    let odd = (divisor >> divisor.trailing_zeros()) as u64;
    if odd == 1 || first + divisor > range.high {
        let rest = if odd == 1 { b.op_int(Op::And, n, (1 << twos) - 1) } else { n };
        return b.op_int(Op::Eq, rest, if odd == 1 { 0 } else { first });
    }
    // Each of Newton's steps doubles the bits that are right.
    let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(x))));
    let n = b.op_int(Op::Sub, n, first);
    let mut number = b.op_int(Op::Mul, n, inverse.into());
    if twos > 0 {
        number = b.op_int(Op::RotateLeft, number, (ty.bits() - twos).into());
    }
    b.op_int(Op::Le, number, (range.high - first) / divisor)
}

/// The multiplier below `2^bits` and the shift that are exact up to `most`, if there are any.
fn multiplier(bits: u32, most: u128, divisor: u128) -> Option<(i128, i128)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let power = 1_u128 << (bits + shift);
        let multiplier = power / divisor + 1;
        let is_exact = most * (multiplier * divisor - power) < power;
        (is_exact && multiplier >> bits == 0).then_some((multiplier as i128, shift.into()))
    })
}

fn unsigned(b: &mut Builder, n: Value, most: u128, divisor: u128) -> Value {
    let bits = b.elem(n).bits();
    if !divisor.is_power_of_two()
        && let Some((multiplier, shift)) = multiplier(bits, most, divisor)
    {
        let high = b.op_int(Op::MulHigh, n, multiplier);
        return b.op_int(Op::Shr, high, shift);
    }
    let zeros = divisor.trailing_zeros();
    if zeros > 0 || divisor == 1 {
        let n = b.op_int(Op::Shr, n, zeros.into());
        return if divisor.is_power_of_two() {
            n
        } else {
            unsigned(b, n, most >> zeros, divisor >> zeros)
        };
    }
    // The multiplier needs one more bit, which stands for adding `n`; halving keeps that in range.
    let shift = divisor.ilog2();
    let multiplier = (((2 << shift) - divisor) << bits) / divisor + 1;
    let high = b.op_int(Op::MulHigh, n, multiplier as i128);
    let rest = b.op(Op::Sub, &[n, high]);
    let half = b.op_int(Op::Shr, rest, 1);
    let sum = b.op(Op::Add, &[half, high]);
    b.op_int(Op::Shr, sum, shift.into())
}

fn signed(b: &mut Builder, n: Value, most: u128, divisor: u128) -> Value {
    let ty = b.elem(n);
    let sign = b.op_int(Op::Shr, n, (ty.bits() - 1).into());
    if divisor.is_power_of_two() {
        let bias = b.op_int(Op::And, sign, divisor as i128 - 1);
        let biased = b.op(Op::Add, &[n, bias]);
        return b.op_int(Op::Shr, biased, divisor.ilog2().into());
    }
    let (multiplier, shift) = multiplier(ty.bits(), most, divisor).expect("a sign bit leaves room");
    let mut high = b.op_int(Op::MulHigh, n, multiplier);
    if multiplier > ty.highest() {
        // The constant has wrapped to a negative one.
        high = b.op(Op::Add, &[high, n]);
    }
    let floor = b.op_int(Op::Shr, high, shift);
    b.op(Op::Sub, &[floor, sign])
}
