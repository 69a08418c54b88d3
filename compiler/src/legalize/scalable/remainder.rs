//! The remainder of floats, for a target that cannot call a library.

use super::scalar_loop;
use crate::ir::{Builder, Op, Value};

/// More steps than there are powers of two between the least `f64` and the greatest.
const MOST_STEPS: i64 = 2100;

/// `x % y` on scalars, by long division in base two. Every step is exact.
pub(super) fn float_remainder(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let [zero, half, one, infinity, nan] =
        [0.0, 0.5, 1.0, f64::INFINITY, f64::NAN].map(|value| b.float(ty, value));
    let (dividend, divisor) = (b.op(Op::Abs, &[x]), b.op(Op::Abs, &[y]));
    let (is_finite, is_positive) =
        (b.op(Op::Lt, &[dividend, infinity]), b.op(Op::Lt, &[zero, divisor]));
    let is_defined = b.op(Op::And, &[is_finite, is_positive]);
    let dividend = b.op(Op::Select, &[is_defined, dividend, zero]);
    let divisor = b.op(Op::Select, &[is_defined, divisor, one]);

    let end = b.index(MOST_STEPS);
    let largest = scalar_loop(b, end, &[divisor], |b, _, multiple| {
        let doubled = b.op(Op::Add, &[multiple[0], multiple[0]]);
        let is_too_large = b.op(Op::Lt, &[dividend, doubled]);
        vec![is_too_large, b.op(Op::Select, &[is_too_large, multiple[0], doubled])]
    });
    let rest = scalar_loop(b, end, &[dividend, largest[0]], |b, _, state| {
        let (rest, multiple) = (state[0], state[1]);
        let (fits, less) = (b.op(Op::Le, &[multiple, rest]), b.op(Op::Sub, &[rest, multiple]));
        let is_last = b.op(Op::Le, &[multiple, divisor]);
        vec![is_last, b.op(Op::Select, &[fits, less, rest]), b.op(Op::Mul, &[multiple, half])]
    });

    let signed = b.op(Op::CopySign, &[rest[0], x]);
    b.op(Op::Select, &[is_defined, signed, nan])
}
