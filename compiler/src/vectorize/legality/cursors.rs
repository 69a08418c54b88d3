//! Recognises the cursors of filters: positions that count the iterations in which a condition holds.

use rustc_hash::FxHashSet;

use super::recurrence::{Cursor, Lookahead, Recurrence};
use super::selections::MAX_CANDIDATES;
use super::{Analysis, MAX_GROUP};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Inst, Op, Scalar, Value};
use crate::vectorize::if_conversion::condition_of;

impl<'a> Analysis<'a> {
    /// Each cursor, with the statements that it replaces.
    pub(super) fn cursors(&self) -> Vec<(Cursor, Vec<&'a Inst>)> {
        (0..self.l.carried.len().min(MAX_CANDIDATES)).filter_map(|slot| self.cursor(slot)).collect()
    }

    /// How far `position` moves when `cursor` moves by one, if nothing else moves it.
    fn pace(&self, position: Value, cursor: Value) -> Option<i64> {
        let (slope, rest) = self.polynomials.of(position).linear_in(cursor)?;
        slope.as_constant().filter(|_| self.uniformity.is_uniform(&rest))
    }

    /// Whether `inst` compares the cursor with a limit.
    fn is_limit(&self, inst: &Inst, cursor: Value) -> bool {
        let compares = |[moving, fixed]: [usize; 2]| {
            self.f.elem(inst.args[moving]) == Scalar::I64
                && self.pace(inst.args[moving], cursor) == Some(1)
                && self
                    .polynomials
                    .of(inst.args[moving])
                    .atoms()
                    .all(|atom| atom == cursor || !self.f.is_inside(atom, self.l.body))
                && !self.uniformity.varies(inst.args[fixed])
        };
        matches!(inst.op, Op::Lt | Op::Le | Op::Eq | Op::Ne)
            && [[0, 1], [1, 0]].into_iter().any(compares)
    }

    fn cursor(&self, slot: usize) -> Option<(Cursor, Vec<&'a Inst>)> {
        let carried =
            Some(self.l.carried[slot]).filter(|&carried| self.f.elem(carried) == Scalar::I64)?;
        let is_limit = |inst: &Inst| self.is_limit(inst, carried);
        let (mut statements, values) =
            self.dependents(&[carried], |inst| inst.op.reads().is_some() || is_limit(inst));
        let limits: Vec<Value> =
            statements.extract_if(.., |inst| is_limit(inst)).map(Inst::result).collect();
        let (users, arithmetic): (Vec<&Inst>, Vec<&Inst>) =
            statements.iter().partition(|inst| !inst.op.is_pure());
        let updates = Self::leading_to(self.l.next[slot], &arithmetic);
        let [term] = self.sum_terms(slot, &updates)?.try_into().ok()?;
        let mut conditions = term.conditions;
        let size = match self.f.operands(term.value, &Op::Convert) {
            Some([flag]) if self.f.elem(flag) == Scalar::Bool => {
                self.add_condition(&mut conditions, flag, true);
                1
            }
            _ => self.f.int_constant(term.value).filter(|size| size.abs() == 1)?,
        };
        let descends = term.is_subtracted != (size < 0);
        let is_eager = !users.is_empty() && users.iter().all(|user| condition_of(user).is_none());

        // Each iteration may store a record.
        let store = users.iter().find(|user| user.op.writes().is_some());
        let pace = store.map_or(Some(1), |store| self.pace(store.args[0], carried))?;
        let pace = u32::try_from(pace).ok().filter(|&pace| {
            pace == 1 || (pace > 1 && u64::from(pace) <= MAX_GROUP && !descends && !is_eager)
        })?;
        let follows = |position: Value| self.pace(position, carried) == Some(pace.into());
        let is_served = |user: &&Inst| {
            let mut own = Vec::new();
            condition_of(user)
                .into_iter()
                .for_each(|condition| self.add_condition(&mut own, condition, true));
            let bound = |inst: &Inst| {
                inst.op == Op::InRange
                    && (follows(inst.args[0]) || self.pace(inst.args[0], carried) == Some(1))
                    && !self.uniformity.varies(inst.args[1])
            };
            // A check may be made of more lanes than need it.
            let is_check = user.op.may_exit() && self.has_exit();
            (own == conditions
                || is_eager
                || (is_check && conditions.iter().all(|condition| own.contains(condition))))
                && match user.op {
                    Op::Load(_) => follows(user.args[0]) && !is_eager && pace == 1,
                    Op::Store(_) => follows(user.args[0]) && !values.contains(&user.args[1]),
                    Op::Check(_) => self.f.def(user.args[0]).is_some_and(bound),
                    _ => false,
                }
        };
        let (_, loaded) = self.dependents(&[carried], |_| false);
        let is_cursor = !conditions.is_empty()
            && users.len() + limits.len() > 0
            && users.iter().all(is_served)
            && self.stays_within(&values, &[slot])
            && conditions.iter().all(|(condition, _)| !loaded.contains(condition));
        let users = users.iter().map(|user| user.args[0]).collect();
        let cursor = Cursor { slot, conditions, users, limits, pace, descends, is_eager };
        is_cursor.then_some((cursor, arithmetic))
    }

    /// What the limits of `cursor` are compared with, before the first iteration.
    pub(super) fn limited(&self, cursor: &Cursor) -> impl Iterator<Item = Polynomial> {
        let (carried, initial) =
            (self.l.carried[cursor.slot], self.polynomials.of(self.l.initial[cursor.slot]));
        let compared =
            cursor.limits.iter().filter_map(|&limit| self.f.def(limit)).flat_map(|inst| &inst.args);
        compared
            .filter(|&&side| self.uniformity.varies(side))
            .map(move |&side| self.polynomials.of(side).substitute(carried, &initial))
    }

    /// Those of `statements` that compute `value`.
    fn leading_to(value: Value, statements: &[&'a Inst]) -> Vec<&'a Inst> {
        let mut needed = FxHashSet::from_iter([value]);
        let mut leading = Vec::new();
        for &inst in statements.iter().rev() {
            if inst.results.iter().any(|result| needed.contains(result)) {
                needed.extend(&inst.args);
                leading.push(inst);
            }
        }
        leading.reverse();
        leading
    }

    /// For a loop whose filters are sure to go on to the end, unless an output is too short.
    pub(super) fn lookahead(&self, recurrences: &[Recurrence<'a>]) -> Option<Vec<Lookahead<'a>>> {
        let cursors =
            recurrences.iter().enumerate().filter_map(|(number, recurrence)| match recurrence {
                Recurrence::Cursor(cursor) => Some((number, cursor)),
                _ => None,
            });
        let cursors: Vec<(usize, &Cursor)> = cursors.collect();
        let is_user =
            |inst: &Inst| cursors.iter().any(|(_, cursor)| cursor.users.contains(&inst.args[0]));
        let insts = || self.f.walk(self.l.body);
        let stores: Vec<&Inst> = insts().filter(|inst| inst.op.writes().is_some()).collect();
        let filled: Vec<_> = stores
            .iter()
            .filter(|inst| is_user(inst))
            .filter_map(|inst| inst.op.writes())
            .collect();
        let is_alone =
            |&array: &_| stores.iter().all(|inst| inst.op.writes() != Some(array) || is_user(inst));
        // In place, the spare lanes must fall on elements that the step has read.
        let is_passed = |inst: &Inst| {
            let slope = self.uniformity.slope(&self.polynomials.of(inst.args[0]));
            let is_in_step = !self.is_independent
                && cursors.iter().all(|(_, cursor)| cursor.pace == 1)
                && slope.and_then(|slope| slope.as_constant()) == Some(1);
            is_in_step || inst.op.reads().is_some_and(|array| !filled.contains(&array))
        };
        // Under a promise of independence, stores to one array were not compared.
        let is_shared = self.is_independent
            && filled.iter().any(|array| filled.iter().filter(|other| *other == array).count() > 1);
        if self.has_exit()
            || is_shared
            || cursors.iter().any(|(_, cursor)| cursor.descends)
            || filled.is_empty()
            || !filled.iter().all(is_alone)
        {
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
        let previous = recurrences.iter().find_map(|recurrence| match recurrence {
            Recurrence::Previous { slot } => Some(*slot),
            _ => None,
        });
        let each = cursors.iter().map(|&(number, cursor)| {
            let conditions = || cursor.conditions.iter().map(|&(condition, _)| condition);
            if let Some(statements) = self.apart_from_loop(conditions(), None, is_changed) {
                return Some(Lookahead { cursor: number, statements, previous: None });
            }
            let (slot, carried) = previous.map(|slot| (slot, self.l.carried[slot]))?;
            let values = conditions().chain([self.l.next[slot]]);
            let mut statements = self.apart_from_loop(values, Some(carried), is_changed)?;
            let (_, waiting) = self.dependents(&[carried], |_| false);
            let later: Vec<&Inst> = statements
                .extract_if(.., |inst| inst.results.iter().any(|it| waiting.contains(it)))
                .collect();
            // The first lane is given any value, which must not be taken for a position.
            later.iter().all(|inst| inst.op.is_pure()).then_some(Lookahead {
                cursor: number,
                statements,
                previous: Some((slot, later)),
            })
        });
        each.collect()
    }
}
