//! Recognises recurrences that select an iteration: extremes with their positions, and last matches.

use rustc_hash::FxHashSet;

use super::Analysis;
use super::recurrence::{Choice, Condition, Key, Recurrence};
use crate::ir::{ArrayId, FpFlags, Inst, Op, Value};

/// Recognising one of these walks the loop, so only so many carried values are tried.
pub(super) const MAX_CANDIDATES: usize = 32;

/// A condition is taken apart so many times at most.
const MAX_SPLITS: usize = 16;

/// A carried value is given `value` if the conditions hold, and stays as it is otherwise.
struct Assignment {
    conditions: Vec<Condition>,
    value: Value,
}

impl<'a> Analysis<'a> {
    /// Adds the parts of `condition == truth` to a sorted set.
    pub(super) fn add_condition(&self, set: &mut Vec<Condition>, condition: Value, truth: bool) {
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

    fn assignment(&self, slot: usize) -> Assignment {
        let (carried, mut value, mut conditions) =
            (self.l.carried[slot], self.l.next[slot], Vec::new());
        while let Some([condition, yes, no]) = self.f.operands(value, &Op::Select)
            && (yes == carried || no == carried)
        {
            self.add_condition(&mut conditions, condition, no == carried);
            value = if no == carried { yes } else { no };
        }
        Assignment { conditions, value }
    }

    /// The statements that depend on `roots` within an iteration, and all such values.
    pub(super) fn dependents(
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
    pub(super) fn stays_within(&self, values: &FxHashSet<Value>, slots: &[usize]) -> bool {
        let mut others = self.l.next.iter().enumerate().filter(|(slot, _)| !slots.contains(slot));
        !values.contains(&self.l.stop) && others.all(|(_, next)| !values.contains(next))
    }

    /// Takes the comparison of a new key with the best so far, in `slot`, out of `conditions`.
    fn take_comparison(&self, slot: usize, conditions: &mut Vec<Condition>) -> Option<Key> {
        let best = self.l.carried[slot];
        let as_key = |&(condition, truth): &Condition| {
            let inst = self.f.def(condition).filter(|inst| matches!(inst.op, Op::Lt | Op::Le))?;
            let side = inst.args.iter().position(|&arg| arg == best)?;
            let (seeks_greatest, prefers_last) =
                ((side == 0) == truth, (inst.op == Op::Le) == truth);
            // The opposite of a float comparison is true of a NaN.
            (truth || self.f.elem(best).is_int()).then(|| Key {
                slot,
                value: inst.args[1 - side],
                seeks_greatest,
                prefers_last,
            })
        };
        let (position, key) =
            conditions.iter().enumerate().find_map(|(k, c)| Some((k, as_key(c)?)))?;
        conditions.remove(position);
        Some(key)
    }

    /// The key that `slot` keeps the best of, and the conditions on which it is looked at.
    fn key(&self, slot: usize) -> Option<(Key, Vec<Condition>)> {
        let Assignment { mut conditions, value } = self.assignment(slot);
        if let Some(key) = self.take_comparison(slot, &mut conditions) {
            return (key.value == value).then_some((key, conditions));
        }
        let (best, inst) = (self.l.carried[slot], self.f.def(value)?);
        let side = inst.args.iter().position(|&arg| arg == best)?;
        let prefers_last = match inst.op {
            Op::Min | Op::Max if self.f.elem(best).is_int() => false,
            Op::Lesser | Op::Greater if side == 1 || inst.flags.contains(FpFlags::NNAN) => {
                side == 0
            }
            _ => return None,
        };
        let seeks_greatest = matches!(inst.op, Op::Max | Op::Greater);
        Some((Key { slot, value: inst.args[1 - side], seeks_greatest, prefers_last }, conditions))
    }

    fn extreme(&self, slot: usize) -> Option<Choice> {
        let (mut key, conditions) = self.key(slot)?;
        let is_int = self.f.elem(key.value).is_int();
        let mut picks = vec![(slot, key.value)];
        for other in (0..self.l.carried.len()).filter(|&other| other != slot) {
            let Assignment { conditions: mut own, value } = self.assignment(other);
            let Some(compared) = self.take_comparison(slot, &mut own) else { continue };
            // Equal integers cannot be told apart, so the first companion may settle ties.
            if is_int && picks.len() == 1 {
                key.prefers_last = compared.prefers_last;
            }
            picks.push((compared == key && own == conditions).then_some((other, value))?);
        }
        let update =
            self.f.def(self.assignment(slot).value).filter(|inst| inst.result() != key.value);
        let is_reduction = update.is_some_and(|inst| is_int || inst.flags.contains(FpFlags::NSZ));
        (picks.len() > 1 || !is_reduction).then_some(Choice { conditions, key: Some(key), picks })
    }

    fn last_match(&self, slot: usize) -> Option<Choice> {
        let Assignment { conditions, value } = self.assignment(slot);
        (!conditions.is_empty()).then(|| Choice {
            conditions,
            key: None,
            picks: vec![(slot, value)],
        })
    }

    /// Each choice, with the statements that it replaces.
    pub(super) fn choices(&self) -> Vec<(Choice, Vec<&'a Inst>)> {
        let slots = 0..self.l.carried.len().min(MAX_CANDIDATES);
        let candidates = slots.clone().filter_map(|slot| self.extreme(slot));
        let mut found: Vec<(Choice, Vec<&Inst>)> = Vec::new();
        for choice in candidates.chain(slots.filter_map(|slot| self.last_match(slot))) {
            let slots: Vec<usize> = choice.picks.iter().map(|&(slot, _)| slot).collect();
            let roots: Vec<Value> = slots.iter().map(|&slot| self.l.carried[slot]).collect();
            let (statements, values) = self.dependents(&roots, |_| false);
            let conditions = choice.conditions.iter().map(|&(condition, _)| condition);
            let mut inputs = conditions.chain(choice.picks.iter().map(|&(_, value)| value));
            let mut taken = found.iter().flat_map(|(earlier, _)| &earlier.picks);
            if statements.iter().all(|inst| inst.op.is_pure())
                && self.stays_within(&values, &slots)
                && !inputs.any(|input| values.contains(&input))
                && !taken.any(|(slot, _)| slots.contains(slot))
            {
                found.push((choice, statements));
            }
        }
        found
    }

    /// The statements that compute `values`, if they give the same when run before or after the loop.
    /// Of the carried values they may use only one that is `given`.
    pub(super) fn apart_from_loop(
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

    /// `recurrence` as an extreme that is located after the loop, if it is one whose inputs are
    /// cheap to compute again. Stores are in the way, since a C caller's arrays may be one.
    pub(super) fn deferred(&self, recurrence: &Recurrence<'a>) -> Option<Recurrence<'a>> {
        let Recurrence::Choice(choice @ Choice { key: Some(key), .. }) = recurrence else {
            return None;
        };
        let is_plain = |inst: &Inst| {
            !inst.op.may_exit() && inst.op.writes().is_none() && inst.as_loop().is_none()
        };
        if self.has_exit() || !self.f.walk(self.l.body).all(is_plain) {
            return None;
        }
        let conditions = choice.conditions.iter().map(|&(condition, _)| condition);
        let inputs = conditions.chain(choice.picks.iter().map(|&(_, value)| value));
        let statements = self.apart_from_loop(inputs, None, |_| false)?;
        Some(Recurrence::Extreme { choice: choice.clone(), key: *key, statements })
    }
}
