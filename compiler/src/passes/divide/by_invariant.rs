//! Division by a number that is known before the loop.
//!
//! With `m = floor((2^w - 1) / d)` for a width of `w`, `n * m / 2^w` is less than 1 below `n / d`. So the
//! high half of the product is the quotient or one less, and the remainder that it leaves tells which.

use crate::ir::*;
use crate::passes::Canonical;

#[derive(Clone, Copy, Debug)]
pub struct Reciprocal {
    ty: Scalar,
    magnitude: Value,
    multiplier: Value,
    /// All ones for a negative divisor.
    sign: Value,
}

impl Reciprocal {
    /// For operands that fit `ty`. A divisor of zero is taken as 1: its check stops the kernel.
    pub fn new(b: &mut Builder, divisor: Value, ty: Scalar) -> Self {
        let divisor = b.canonical_convert(divisor, ty);
        let (magnitude, sign) = split_sign(b, divisor);
        let (magnitude, ones) = (b.op_int(Op::Max, magnitude, 1), b.int(ty.unsigned(), -1));
        Self { ty, magnitude, multiplier: b.op(Op::Div, &[ones, magnitude]), sign }
    }

    /// `op` is `Div` or `Rem`.
    pub fn apply(&self, b: &mut Builder, op: &Op, dividend: Value) -> Value {
        let dividend = b.canonical_convert(dividend, self.ty);
        let (n, sign) = split_sign(b, dividend);
        let estimate = b.op(Op::MulHigh, &[n, self.multiplier]);
        let multiple = b.op(Op::Mul, &[estimate, self.magnitude]);
        let rest = b.op(Op::Sub, &[n, multiple]);
        let (magnitude, sign) = if *op == Op::Rem {
            // If `rest` is the remainder already, this wraps to something larger.
            let less = b.op(Op::Sub, &[rest, self.magnitude]);
            (b.op(Op::Min, &[rest, less]), sign)
        } else {
            let is_short = b.op(Op::Le, &[self.magnitude, rest]);
            let missing = b.convert(is_short, self.ty.unsigned());
            (b.op(Op::Add, &[estimate, missing]), b.op(Op::Xor, &[sign, self.sign]))
        };
        let magnitude = b.convert(magnitude, self.ty);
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
