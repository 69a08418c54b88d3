//! The identities of floats that are exact, and so need no fast-math flag.

use super::Canonical;
use crate::ir::*;

pub fn unary(b: &mut Builder, op: &Op, x: Value) -> Option<Value> {
    let inner = b.def(x).map(|inst| (&inst.op, inst.args.first().copied()));
    match (op, inner) {
        // A fence only stops fast-math rewrites, and none looks into these operands. What it says of
        // a reduction has been passed on to the other fences of its cycle by now.
        (
            Op::Fence(_),
            None | Some((Op::Fence(_) | Op::Load(_) | Op::Loop(_) | Op::Convert, _)),
        ) => Some(x),
        (Op::Neg, Some((Op::Neg, operand))) => operand,
        (Op::Abs, Some((Op::Neg | Op::Abs | Op::CopySign, Some(operand)))) => {
            Some(b.op(Op::Abs, &[operand]))
        }
        _ => None,
    }
}

/// A commutative operation has its constant on the right.
pub fn binary(b: &mut Builder, op: &Op, x: Value, y: Value, flags: FpFlags) -> Option<Value> {
    let negated = |value| b.operands(value, &Op::Neg).map(|[operand]| operand);
    let constant = b.constant(y).map(Number::as_float);
    match (op, negated(x), negated(y), constant) {
        (Op::Add | Op::Sub, .., Some(zero @ 0.0))
            if zero.is_sign_negative() == (*op == Op::Add) =>
        {
            Some(x)
        }
        (Op::Mul, .., Some(1.0)) => Some(x),
        (Op::Mul, .., Some(-1.0)) => Some(b.canonical(Op::Neg, &[x])),
        (Op::Div, .., Some(divisor)) => {
            let reciprocal = exact_reciprocal(divisor, b.elem(y))?;
            let reciprocal = b.float(b.ty(y), reciprocal);
            Some(b.canonical_with(Op::Mul, &[x, reciprocal], flags))
        }
        (Op::Add, _, Some(y), _) => Some(b.canonical_with(Op::Sub, &[x, y], flags)),
        (Op::Add, Some(x), _, None) => Some(b.canonical_with(Op::Sub, &[y, x], flags)),
        (Op::Sub, _, Some(y), _) => Some(b.canonical_with(Op::Add, &[x, y], flags)),
        (Op::Mul | Op::Div, Some(x), Some(y), _) => Some(b.op_with(op.clone(), &[x, y], flags)),
        _ => None,
    }
}

/// The reciprocal of a power of two, if both are normal numbers of `ty`.
fn exact_reciprocal(divisor: f64, ty: Scalar) -> Option<f64> {
    let is_normal = |x: f64| if ty == Scalar::F32 { (x as f32).is_normal() } else { x.is_normal() };
    let has_no_fraction = divisor.to_bits() << 12 == 0;
    (has_no_fraction && is_normal(divisor) && is_normal(divisor.recip())).then(|| divisor.recip())
}
