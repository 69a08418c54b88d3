//! Recognises recurrences that select iterations: extremes with their positions, last matches, and
//! the cursors of filters.

use rustc_hash::FxHashSet;

use super::Analysis;
use super::recurrence::{Choice, Condition, Cursor, Key, Lookahead, Recurrence};
use crate::ir::{ArrayId, FpFlags, Inst, Op, Scalar, Value};
use crate::vectorize::flatten::condition_of;

/// Recognising one of these walks the loop, so only so many carried values are tried.
const MAX_CANDIDATES: usize = 32;

/// A carried value is given `value` if the conditions hold, and stays as it is otherwise.
struct Assignment {
    conditions: Vec<Condition>,
    value: Value,
}

impl<'a> Analysis<'a> {
    /// Adds the parts of `condition == truth` to a sorted set.
    pub(super) fn add_condition(&self, set: &mut Vec<Condition>, condition: Value, truth: bool) {
        match self.f.def(condition).map(|inst| (&inst.op, inst.args.as_slice())) {
            Some((Op::Not, &[inner])) => self.add_condition(set, inner, !truth),
            Some((op @ (Op::And | Op::Or), parts))
                if truth == (*op == Op::And) && set.len() < 16 =>
            {
                parts.iter().for_each(|&part| self.add_condition(set, part, truth));
            }
            _ => {
                if let Err(free) = set.binary_search(&(condition, truth)) {
                    set.insert(free, (condition, truth));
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

    /// The statements that depend on `roots` within an iteration, and all such values. Loads end
    /// the search unless `through_loads`.
    fn dependents(
        &self,
        roots: &[Value],
        through_loads: bool,
    ) -> (Vec<&'a Inst>, FxHashSet<Value>) {
        let mut values = FxHashSet::from_iter(roots.iter().copied());
        let mut statements = Vec::new();
        for statement in self.f.insts(self.l.body) {
            if super::parts(self.f, statement)
                .flat_map(Inst::uses)
                .any(|value| values.contains(&value))
            {
                statements.push(statement);
                if through_loads || statement.op.reads().is_none() {
                    values.extend(&statement.results);
                }
            }
        }
        (statements, values)
    }

    /// Whether `values` serve only to compute the next values of `slots`.
    fn stays_within(&self, values: &FxHashSet<Value>, slots: &[usize]) -> bool {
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
            let (statements, values) = self.dependents(&roots, true);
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

    /// Each cursor, with the statements that it replaces.
    pub(super) fn cursors(&self) -> Vec<(Cursor, Vec<&'a Inst>)> {
        (0..self.l.carried.len().min(MAX_CANDIDATES)).filter_map(|slot| self.cursor(slot)).collect()
    }

    /// For a loop whose one filter is sure to go on to the end, unless an output is too short.
    pub(super) fn lookahead(&self, recurrences: &[Recurrence<'a>]) -> Option<Lookahead<'a>> {
        let mut cursors =
            recurrences.iter().enumerate().filter(|(_, r)| matches!(r, Recurrence::Cursor(_)));
        let ((number, Recurrence::Cursor(cursor)), None) = (cursors.next()?, cursors.next()) else {
            return None;
        };
        let is_user = |inst: &Inst| cursor.users.contains(&inst.args[0]);
        let insts = || self.f.walk(self.l.body);
        let stores: Vec<&Inst> = insts().filter(|inst| inst.op.writes().is_some()).collect();
        let filled: Vec<_> = stores
            .iter()
            .filter(|inst| is_user(inst))
            .filter_map(|inst| inst.op.writes())
            .collect();
        let is_alone =
            |&array: &_| stores.iter().filter(|inst| inst.op.writes() == Some(array)).count() == 1;
        // In place, the spare lanes must fall on elements that the step has read.
        let is_passed = |inst: &Inst| {
            let slope = self.variance.slope(&self.polynomials.of(inst.args[0]));
            let is_in_step =
                !self.is_independent && slope.and_then(|slope| slope.as_constant()) == Some(1);
            is_in_step || inst.op.reads().is_some_and(|array| !filled.contains(&array))
        };
        if self.has_exit() || filled.is_empty() || !filled.iter().all(is_alone) {
            return None;
        }
        if !insts().all(|inst| {
            if inst.op.may_exit() {
                is_user(inst)
            } else {
                inst.op.reads().is_none() || is_passed(inst)
            }
        }) {
            return None;
        }

        let is_changed = |array| {
            !filled.contains(&array) && stores.iter().any(|store| store.op.writes() == Some(array))
        };
        let conditions = cursor.conditions.iter().map(|&(condition, _)| condition);
        Some(Lookahead {
            cursor: number,
            statements: self.apart_from_loop(conditions, is_changed)?,
        })
    }

    /// The statements that compute `values`, if they give the same when run before or after the loop.
    fn apart_from_loop(
        &self,
        values: impl Iterator<Item = Value>,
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
            && self.l.carried.iter().all(|carried| !needed.contains(carried)))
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
        let statements = self.apart_from_loop(inputs, |_| false)?;
        Some(Recurrence::Extreme { choice: choice.clone(), key: *key, statements })
    }

    fn cursor(&self, slot: usize) -> Option<(Cursor, Vec<&'a Inst>)> {
        let carried =
            Some(self.l.carried[slot]).filter(|&carried| self.f.elem(carried) == Scalar::I64)?;
        let (statements, values) = self.dependents(&[carried], false);
        let (users, arithmetic): (Vec<&Inst>, Vec<&Inst>) =
            statements.iter().partition(|inst| !inst.op.is_pure());
        let updates: Vec<&Inst> =
            arithmetic.iter().copied().filter(|inst| self.f.elem(inst.result()).is_int()).collect();
        let [term] = self.sum_terms(slot, &updates)?.try_into().ok()?;
        let mut conditions = term.conditions;
        match self.f.operands(term.value, &Op::Convert) {
            Some([flag]) if self.f.elem(flag) == Scalar::Bool => {
                self.add_condition(&mut conditions, flag, true)
            }
            _ => (self.f.int_constant(term.value) == Some(1)).then_some(())?,
        }

        let follows = |position: Value| {
            let line = self.polynomials.of(position).linear_in(carried);
            line.is_some_and(|(slope, rest)| {
                slope.as_constant() == Some(1) && self.variance.is_uniform(&rest)
            })
        };
        let is_served = |user: &&Inst| {
            let mut own = Vec::new();
            condition_of(user)
                .into_iter()
                .for_each(|condition| self.add_condition(&mut own, condition, true));
            let bound = |inst: &Inst| {
                inst.op == Op::InRange
                    && follows(inst.args[0])
                    && !self.variance.varies(inst.args[1])
            };
            // A check may be made of more lanes than need it.
            let is_check = user.op.may_exit() && self.has_exit();
            (own == conditions
                || (is_check && conditions.iter().all(|condition| own.contains(condition))))
                && match user.op {
                    Op::Load(_) => follows(user.args[0]),
                    Op::Store(_) => follows(user.args[0]) && !values.contains(&user.args[1]),
                    Op::Check(_) => self.f.def(user.args[0]).is_some_and(bound),
                    _ => false,
                }
        };
        let (_, loaded) = self.dependents(&[carried], true);
        let is_cursor = !term.is_subtracted
            && !conditions.is_empty()
            && !users.is_empty()
            && users.iter().all(is_served)
            && self.stays_within(&values, &[slot])
            && conditions.iter().all(|(condition, _)| !loaded.contains(condition));
        let users = users.iter().map(|user| user.args[0]).collect();
        is_cursor.then_some((Cursor { slot, conditions, users }, arithmetic))
    }
}
