//! The run-time errors that views do not raise by themselves.

use super::Lowering;
use crate::ir::{Failure, FailureId, Op, Scalar, Value};

impl Lowering<'_> {
    /// Stops the kernel unless `condition` holds. The `details` go between the message's `pieces`.
    pub(super) fn check(&mut self, condition: Value, pieces: &[&str], details: &[Value]) {
        let at_entry = self.extent_of.is_some() && self.loop_depth == 0;
        self.demand(if at_entry { Op::Require } else { Op::Check }, condition, pieces, details);
    }

    pub(super) fn require(&mut self, condition: Value, pieces: &[&str], details: &[Value]) {
        self.demand(Op::Require, condition, pieces, details);
    }

    fn demand(
        &mut self,
        op: fn(FailureId) -> Op,
        condition: Value,
        pieces: &[&str],
        details: &[Value],
    ) {
        if self.b.int_constant(condition) == Some(1) {
            return;
        }
        let failure = Failure {
            span: self.b.span,
            pieces: pieces.iter().map(|&piece| piece.into()).collect(),
        };
        let id =
            *self.failures.entry(failure).or_insert_with_key(|new| self.b.add_failure(new.clone()));
        self.b.effect(op(id), &[&[condition], details].concat());
    }

    pub(super) fn is_not_negative(&mut self, value: Value) -> Value {
        let zero = self.b.int(self.b.ty(value), 0);
        self.b.op(Op::Le, &[zero, value])
    }

    /// Checks that an integer is not zero, and gives it back.
    pub(super) fn divisor(&mut self, value: Value) -> Value {
        if self.b.elem(value).is_int() {
            let is_not_zero = self.b.op_int(Op::Ne, value, 0);
            self.check(is_not_zero, &["division by zero"], &[]);
        }
        value
    }

    /// An operation that wraps, except in an extent, where overflow is an error.
    pub(super) fn arithmetic(&mut self, op: Op, operands: &[Value]) -> Value {
        let result = self.b.op(op.clone(), operands);
        if self.extent_of.is_some()
            && let Some(is_exact) = self.is_exact(op, operands, result)
        {
            self.check_extent(is_exact);
        }
        result
    }

    /// Whether `result` did not wrap, unless it cannot have.
    fn is_exact(&mut self, op: Op, operands: &[Value], result: Value) -> Option<Value> {
        let (a, b, ty) = (operands[0], *operands.last()?, self.b.elem(result));
        let (left, right) = (self.b.range(a), self.b.range(b));
        let (found, expected) = match op {
            Op::Add if !left.plus(right).fits(ty) => {
                (result, self.b.op(Op::SaturatingAdd, operands))
            }
            Op::Sub if !left.minus(right).fits(ty) => {
                (result, self.b.op(Op::SaturatingSub, operands))
            }
            Op::Mul if !left.times(right).fits(ty) => {
                let sign = if ty.is_signed() {
                    self.b.op_int(Op::Shr, result, (ty.bits() - 1).into())
                } else {
                    self.b.int(ty, 0)
                };
                (self.b.op(Op::MulHigh, operands), sign)
            }
            Op::Shl => {
                let undone = self.b.op(Op::Shr, &[result, b]);
                let amount = self.b.op_int(Op::And, b, (ty.bits() - 1).into());
                let [same, whole] = [[undone, a], [amount, b]].map(|pair| self.b.op(Op::Eq, &pair));
                return Some(self.b.op(Op::And, &[same, whole]));
            }
            Op::Neg | Op::Abs => return Some(self.b.op_int(Op::Ne, a, ty.lowest())),
            Op::Div if ty.is_signed() && left.low == ty.lowest() => {
                // Only `MIN / -1` makes all three negative.
                let both = self.b.op(Op::And, operands);
                let all = self.b.op(Op::And, &[both, result]);
                return Some(self.is_not_negative(all));
            }
            _ => return None,
        };
        Some(self.b.op(Op::Eq, &[found, expected]))
    }

    /// In an extent, `as` must keep the value.
    pub(super) fn check_extent_conversion(&mut self, value: Value, to: Scalar) {
        let from = self.b.elem(value);
        if self.extent_of.is_some() && from.is_int() {
            let raised = self.b.op_int(Op::Max, value, to.lowest().max(from.lowest()));
            let clamped = self.b.op_int(Op::Min, raised, to.highest().min(from.highest()));
            let is_kept = self.b.op(Op::Eq, &[value, clamped]);
            self.check_extent(is_kept);
        }
    }

    fn check_extent(&mut self, is_exact: Value) {
        let array = self.extent_of.unwrap_or_default();
        self.check(is_exact, &[&format!("an extent of `{array}` overflows")], &[]);
    }
}
