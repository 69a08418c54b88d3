//! The entry to the local rules, and those about conversions. Every rule is exact, and holds for
//! scalars and vectors alike.

use super::{floats, integers, logic};
use crate::ir::*;

/// Like the builder's own methods, but the result is in canonical form.
pub trait Canonical {
    fn canonical(&mut self, op: Op, args: &[Value]) -> Value;
    fn canonical_with(&mut self, op: Op, args: &[Value], flags: FpFlags) -> Value;
    fn canonical_typed(&mut self, op: Op, args: &[Value], ty: Type, flags: FpFlags) -> Value;
    fn canonical_convert(&mut self, value: Value, to: Scalar) -> Value;

    /// `op(a, constant)`, with a constant of the type of `a`.
    fn canonical_int(&mut self, op: Op, a: Value, constant: i128) -> Value;
}

impl Canonical for Builder {
    fn canonical(&mut self, op: Op, args: &[Value]) -> Value {
        self.canonical_with(op, args, FpFlags::empty())
    }

    fn canonical_with(&mut self, op: Op, args: &[Value], flags: FpFlags) -> Value {
        rewrite(self, &op, args, flags).unwrap_or_else(|| self.op_with(op, args, flags))
    }

    fn canonical_typed(&mut self, op: Op, args: &[Value], ty: Type, flags: FpFlags) -> Value {
        match op {
            Op::Convert => {
                let origin = before_needless_steps(self, args[0], ty.elem());
                self.typed_with(op, &[origin], ty, flags)
            }
            Op::Bitcast if ty.elem().is_int() && self.elem(args[0]).is_int() => {
                self.canonical_convert(args[0], ty.elem())
            }
            Op::Bitcast => {
                let origin = self.operands(args[0], &Op::Bitcast);
                let origin = origin.filter(|&[origin]| !exposes(self, origin, ty.elem()));
                self.typed(op, &origin.unwrap_or([args[0]]), ty)
            }
            _ => rewrite(self, &op, args, flags)
                .unwrap_or_else(|| self.typed_with(op, args, ty, flags)),
        }
    }

    fn canonical_convert(&mut self, value: Value, to: Scalar) -> Value {
        self.convert(before_needless_steps(self, value, to), to)
    }

    fn canonical_int(&mut self, op: Op, a: Value, constant: i128) -> Value {
        let constant = self.int(self.ty(a), constant);
        self.canonical(op, &[a, constant])
    }
}

/// What to convert to `to` in the place of `value`.
fn before_needless_steps(f: &Function, mut value: Value, to: Scalar) -> Value {
    while let Some([inner]) = f.operands(value, &Op::Convert)
        && f.elem(value) != to
        && is_needless_step(f, inner, f.elem(value), to)
    {
        value = inner;
    }
    value
}

/// Whether converting `value` to `via` and then to `to` is better done at once.
fn is_needless_step(f: &Function, value: Value, via: Scalar, to: Scalar) -> bool {
    let from = f.elem(value);
    if from.is_float() || via.is_float() {
        return (from, via) == (Scalar::F32, Scalar::F64) && !exposes(f, value, to);
    }
    let is_kept = f.range(value).fits(via);
    if to.is_float() {
        // Machines convert from 32 bits, so a step to that width is worth having.
        return is_kept && from.is_int() && from.bits() < 64 && via.bits() == 64;
    }
    via.is_int() && to.is_int() && (is_kept || to.bits() <= via.bits())
}

/// Whether `value`, in the place of its round trip to `to`, would be arithmetic with no fence around
/// it. A name for a converted value has none, since the conversion keeps relaxations out.
fn exposes(f: &Function, value: Value, to: Scalar) -> bool {
    use Op::*;
    to.is_float()
        && f.ty(value) == to.into()
        && f.def(value).is_some_and(|inst| matches!(inst.op, Add | Sub | Mul | Div | Neg | Sqrt))
}

fn rewrite(b: &mut Builder, op: &Op, args: &[Value], flags: FpFlags) -> Option<Value> {
    if !op.is_lanewise() || args.iter().all(|&arg| b.constant(arg).is_some()) {
        return None;
    }
    let elem = b.elem(args[0]);
    match *args {
        [condition, yes, no] if matches!(op, Op::Select) => {
            logic::select(b, [condition, yes, no], flags)
        }
        [x] if elem.is_float() => floats::unary(b, op, x),
        [x] if elem.is_int() => integers::unary(b, op, x),
        [x] if matches!(op, Op::Not) => logic::not(b, x),
        [x, y] => {
            let (x, y) =
                if op.is_commutative() && b.constant(x).is_some() { (y, x) } else { (x, y) };
            match elem {
                Scalar::Bool => logic::binary(b, op, x, y),
                Scalar::F32 | Scalar::F64 => floats::binary(b, op, x, y, flags),
                _ => integers::binary(b, op, x, y),
            }
        }
        _ => None,
    }
}
