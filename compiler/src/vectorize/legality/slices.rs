//! Slices of an if-converted loop: what depends on a value, what it depends on, and under which
//! conditions.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::ir::{ArrayId, Inst, Op, Value};

/// A `bool` of the loop, and the truth that it must have.
pub type Condition = (Value, bool);

/// A condition is taken apart so many times at most.
const MAX_SPLITS: usize = 16;

impl<'a> Analysis<'a> {
    /// Adds the parts of `condition == truth` to a sorted set.
    pub fn add_condition(&self, set: &mut Vec<Condition>, condition: Value, truth: bool) {
        let (mut open, mut splits) = (vec![(condition, truth)], 0..MAX_SPLITS);
        while let Some((condition, truth)) = open.pop() {
            match self.f.def(condition).map(|inst| (&inst.op, inst.args.as_slice())) {
                Some((Op::Not, &[inner])) => open.push((inner, !truth)),
                Some((op @ (Op::And | Op::Or), parts))
                    if truth == (*op == Op::And) && splits.next().is_some() =>
                {
                    open.extend(parts.iter().map(|&part| (part, truth)));
                }
                _ => {
                    if let Err(free) = set.binary_search(&(condition, truth)) {
                        set.insert(free, (condition, truth));
                    }
                }
            }
        }
    }

    /// The statements that depend on `roots` within an iteration, and all such values.
    pub fn dependents(
        &self,
        roots: &[Value],
        ends_search: impl Fn(&Inst) -> bool,
    ) -> (Vec<&'a Inst>, FxHashSet<Value>) {
        let mut values = FxHashSet::from_iter(roots.iter().copied());
        let mut statements = Vec::new();
        for statement in self.f.insts(self.l.body) {
            if super::parts(self.f, statement)
                .flat_map(Inst::uses)
                .any(|value| values.contains(&value))
            {
                statements.push(statement);
                if !ends_search(statement) {
                    values.extend(&statement.results);
                }
            }
        }
        (statements, values)
    }

    /// Whether `values` serve only to compute the next values of `slots`.
    pub fn stays_within(&self, values: &FxHashSet<Value>, slots: &[usize]) -> bool {
        let mut others = self.l.next.iter().enumerate().filter(|(slot, _)| !slots.contains(slot));
        !values.contains(&self.l.stop) && others.all(|(_, next)| !values.contains(next))
    }

    /// The statements that compute `values`, if they give the same when run before or after the loop.
    /// Of the carried values they may use only one that is `given`.
    pub fn apart_from_loop(
        &self,
        values: impl Iterator<Item = Value>,
        given: Option<Value>,
        is_changed: impl Fn(ArrayId) -> bool,
    ) -> Option<Vec<&'a Inst>> {
        let mut needed: FxHashSet<Value> = values.collect();
        let mut statements = Vec::new();
        for inst in self.f.insts(self.l.body).rev() {
            if inst.results.iter().any(|result| needed.contains(result)) {
                needed.extend(super::parts(self.f, inst).flat_map(Inst::uses));
                statements.push(inst);
            }
        }
        statements.reverse();
        let is_repeatable =
            |inst: &Inst| inst.op.writes().is_none() && !inst.op.reads().is_some_and(&is_changed);
        (statements.iter().flat_map(|inst| super::parts(self.f, inst)).all(is_repeatable)
            && self
                .l
                .carried
                .iter()
                .all(|carried| !needed.contains(carried) || given == Some(*carried)))
        .then_some(statements)
    }
}
