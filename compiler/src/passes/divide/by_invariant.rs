//! Division by a number that is known before the loop, by a multiplier of one bit more than the
//! type has, which is exact for every divisor and dividend.

use crate::ir::*;
use crate::passes::Canonical;

/// With `l = ceil(log2(d))` and `t = mul_high(n, multiplier)`, `n / d` is `(t + (n - t) / 2) >> (l - 1)`.
#[derive(Clone, Copy, Debug)]
pub struct Reciprocal {
    ty: Scalar,
    multiplier: Value,
    /// 1 and `l - 1`, but both 0 for a divisor of 1.
    shifts: [Value; 2],
    /// All ones for a negative divisor.
    sign: Value,
}

impl Reciprocal {
    /// For operands that fit `ty`. A divisor of zero is taken as 1: its check stops the kernel.
    pub fn new(b: &mut Builder, divisor: Value, ty: Scalar) -> Self {
        let divisor = b.canonical_convert(divisor, ty);
        let (magnitude, sign) = split_sign(b, divisor);
        let d = b.op_int(Op::Max, magnitude, 1);
        let below = b.op_int(Op::Sub, d, 1);
        let zeros = b.op(Op::LeadingZeros, &[below]);
        let [bits, ones] = [ty.bits().into(), -1].map(|constant| b.int(ty.unsigned(), constant));
        let log = b.op(Op::Sub, &[bits, zeros]);
        let halving = b.op_int(Op::Min, log, 1);
        let shifts = [halving, b.op(Op::Sub, &[log, halving])];

        // `2^l - d`, without forming `2^l`. The shift is by the whole width only if `d` is 1.
        let mask = b.op(Op::Shr, &[ones, zeros]);
        let excess = b.op(Op::Sub, &[mask, below]);
        let excess = b.op(Op::Mul, &[excess, halving]);
        let fraction = fraction(b, excess, d);
        Self { ty, multiplier: b.op_int(Op::Add, fraction, 1), shifts, sign }
    }

    pub fn quotient(&self, b: &mut Builder, dividend: Value) -> Value {
        let dividend = b.canonical_convert(dividend, self.ty);
        let (n, sign) = split_sign(b, dividend);
        let high = b.op(Op::MulHigh, &[n, self.multiplier]);
        let rest = b.op(Op::Sub, &[n, high]);
        let half = b.op(Op::Shr, &[rest, self.shifts[0]]);
        let sum = b.op(Op::Add, &[half, high]);
        let magnitude = b.op(Op::Shr, &[sum, self.shifts[1]]);

        let (magnitude, sign) = (b.convert(magnitude, self.ty), b.op(Op::Xor, &[sign, self.sign]));
        let flipped = b.op(Op::Xor, &[magnitude, sign]);
        b.op(Op::Sub, &[flipped, sign])
    }
}

/// The unsigned magnitude of `value`, and all ones if it is negative.
fn split_sign(b: &mut Builder, value: Value) -> (Value, Value) {
    let ty = b.elem(value);
    if b.range(value).low >= 0 {
        return (b.convert(value, ty.unsigned()), b.int(ty, 0));
    }
    let magnitude = b.op(Op::Abs, &[value]);
    (b.convert(magnitude, ty.unsigned()), b.op_int(Op::Shr, value, (ty.bits() - 1).into()))
}

/// `floor(2^bits * top / d)` for `top < d`.
fn fraction(b: &mut Builder, top: Value, d: Value) -> Value {
    let ty = b.elem(d);
    if ty.bits() < 64 {
        let [top, d] = [top, d].map(|value| b.convert(value, Scalar::int(2 * ty.bits(), false)));
        let scaled = b.op_int(Op::Shl, top, ty.bits().into());
        let quotient = b.op(Op::Div, &[scaled, d]);
        return b.convert(quotient, ty);
    }
    // Long division in two digits of 32 bits, by a divisor whose top bit is set.
    let zeros = b.op(Op::LeadingZeros, &[d]);
    let [top, d] = [top, d].map(|value| b.op(Op::Shl, &[value, zeros]));
    let (upper, rest) = digit(b, top, d);
    let (lower, _) = digit(b, rest, d);
    let upper = b.op_int(Op::Shl, upper, 32);
    b.op(Op::Or, &[upper, lower])
}

/// The quotient and remainder of `2^32 * top` by `d`.
fn digit(b: &mut Builder, top: Value, d: Value) -> (Value, Value) {
    // Dividing by the divisor's upper half, rounded up, falls short by at most two.
    let upper = b.op_int(Op::Shr, d, 32);
    let upper = b.op_int(Op::Add, upper, 1);
    let mut quotient = b.op(Op::Div, &[top, upper]);
    let (low, high) = (b.op_int(Op::Shl, top, 32), b.op_int(Op::Shr, top, 32));
    for _ in 0..2 {
        // One more is right if its multiple of `d`, in 128 bits, is not above the dividend.
        let more = b.op_int(Op::Add, quotient, 1);
        let (product, carry) = (b.op(Op::Mul, &[more, d]), b.op(Op::MulHigh, &[more, d]));
        let is_over = b.op(Op::Lt, &[low, product]);
        let borrow = b.convert(is_over, Scalar::U64);
        let needed = b.op(Op::Add, &[carry, borrow]);
        let fits = b.op(Op::Le, &[needed, high]);
        quotient = b.op(Op::Select, &[fits, more, quotient]);
    }
    let multiple = b.op(Op::Mul, &[quotient, d]);
    (quotient, b.op(Op::Sub, &[low, multiple]))
}
