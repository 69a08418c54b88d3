//! Finds what a true recurrence may be speculated on, so that most steps run it on whole vectors.

use super::Analysis;
use super::recurrence::Shortcut;
use crate::ir::{Inst, Op, Value};

/// How deep the choices of a next value are followed.
const MAX_DEPTH: u32 = 8;

impl<'a> Analysis<'a> {
    pub(super) fn shortcut(&self, slots: &[usize], statements: &[&'a Inst]) -> Option<Shortcut> {
        if slots.is_empty() {
            return self.sole_position(statements).map(Shortcut::Distinct);
        }
        // A best so far, and its like, changes ever more rarely. Other states may flip at any rate.
        let is_record = |inst: &&Inst| {
            matches!(inst.op, Op::Lt | Op::Le | Op::Min | Op::Max | Op::Lesser | Op::Greater)
        };
        let may_stay =
            |&slot: &usize| self.may_stay(self.l.next[slot], self.l.carried[slot], MAX_DEPTH);
        let is_pure = statements.iter().all(|inst| inst.op.is_lanewise());
        let counts = |inst: &&Inst| {
            matches!(inst.op, Op::Add | Op::Sub | Op::MulAdd)
                && inst.args.iter().any(|arg| self.l.carried.contains(arg))
                && self.leads_on(inst.result(), slots)
        };
        (is_pure
            && statements.iter().any(is_record)
            && !statements.iter().any(counts)
            && slots.iter().all(may_stay))
        .then_some(Shortcut::Unchanged)
    }

    /// Whether `value` is one of the choices for the next value of one of `slots`.
    fn leads_on(&self, value: Value, slots: &[usize]) -> bool {
        slots.iter().any(|&slot| self.may_stay(self.l.next[slot], value, MAX_DEPTH))
    }

    /// Whether `value` is chosen among values that include `kept`.
    fn may_stay(&self, value: Value, kept: Value, depth: u32) -> bool {
        let stays = |&arg: &Value| self.may_stay(arg, kept, depth - 1);
        value == kept
            || self.f.def(value).filter(|_| depth > 0).is_some_and(|inst| match inst.op {
                Op::Select => inst.args[1..].iter().any(stays),
                Op::Min | Op::Max | Op::Lesser | Op::Greater => inst.args.iter().any(stays),
                _ => false,
            })
    }

    /// The position that all the accesses among `statements` have, if it is computed apart from them.
    fn sole_position(&self, statements: &[&'a Inst]) -> Option<Value> {
        let parts = || statements.iter().flat_map(|inst| super::parts(self.f, inst));
        let mut accesses = parts().filter(|inst| {
            inst.op.writes().is_some()
                || inst.op.reads().is_some_and(|array| self.f.array(array).is_mutable())
        });
        let position = accesses.next()?.args[0];
        let is_sole = accesses.all(|inst| inst.args[0] == position)
            && self.f.def_id(position).is_some_and(|id| self.l.body.insts.contains(&id))
            && statements.iter().all(|inst| !inst.results.contains(&position))
            && self.uniformity.slope(&self.polynomials.of(position)).is_none();
        is_sole.then_some(position)
    }
}
