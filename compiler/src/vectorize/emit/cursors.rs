//! The cursors of filters. Their state is the source's own scalar.

use super::step::Layout;
use super::{Emitter, vector_loop};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Inst, Op, Scalar, Value};
use crate::vectorize::legality::{Cursor, Lookahead, Recurrence};

/// The lanes of one part that move a cursor, and where it is before and after them.
#[derive(Clone, Copy, Debug)]
struct Share {
    mask: Value,
    start: Value,
    end: Value,
}

/// The consecutive elements that one part reaches through a cursor.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The lanes that have an element, in the order of memory.
    pub mask: Value,
    /// The cursor at the first element.
    lowest: Value,
    pub count: Value,
}

impl<'a> Emitter<'a> {
    pub(super) fn cursor(&self, number: usize) -> &'a Cursor {
        match &self.body.recurrences[number] {
            Recurrence::Cursor(cursor) => cursor,
            other => panic!("{other:?} is no cursor"),
        }
    }

    /// The number of the cursor that passes `test`.
    pub(super) fn find_cursor(&self, test: impl Fn(&Cursor) -> bool) -> Option<usize> {
        self.body
            .recurrences
            .iter()
            .position(|r| matches!(r, Recurrence::Cursor(cursor) if test(cursor)))
    }

    pub(super) fn selected(&mut self, number: usize, part: usize) -> Value {
        let gate = self.gate(&self.cursor(number).conditions, part);
        self.mask_or_all(gate)
    }

    fn onward(&self, number: usize) -> Op {
        if self.cursor(number).descends { Op::Sub } else { Op::Add }
    }

    fn shares(&mut self, number: usize) -> Vec<Share> {
        let mut end = self.state[number][0];
        self.each_part(|e, part| {
            let (mask, start) = (e.selected(number, part), end);
            let count = e.op(Op::CountTrue, &[mask]);
            end = e.op(e.onward(number), &[start, count]);
            Share { mask, start, end }
        })
    }

    pub(super) fn cursor_end(&mut self, number: usize) -> Value {
        self.shares(number)[self.parts.len() - 1].end
    }

    pub(super) fn runs(&mut self, number: usize) -> Vec<Run> {
        let (cursor, shares) = (self.cursor(number), self.shares(number));
        self.each_part(|e, part| {
            let Share { mut mask, start, .. } = shares[part];
            // Of the stores that do not move the cursor, only the last is not written over.
            if cursor.is_eager && !e.stores_whole {
                let count = e.parts[part].count.unwrap_or_else(|| e.iterations(1));
                let before = e.rw.b.op_int(Op::Sub, count, 1);
                let ends = [count, before].map(|count| e.first_lanes(count));
                let last = e.op(Op::Xor, &ends);
                mask = e.op(Op::Or, &[mask, last]);
            }
            let count = e.op(Op::CountTrue, &[mask]);
            if !cursor.descends {
                return Run { mask, lowest: start, count };
            }
            let below = e.op(Op::Sub, &[start, count]);
            Run {
                mask: e.op(Op::Reverse, &[mask]),
                lowest: e.rw.b.op_int(Op::Add, below, 1),
                count,
            }
        })
    }

    /// `position` when the cursor is `at`.
    fn at_cursor(&mut self, number: usize, position: &Polynomial, at: Value) -> Value {
        let (pace, offset) = self.pace(number, position);
        let terms = [self.evaluate(&offset, self.base), self.rw.b.op_int(Op::Mul, at, pace.into())];
        self.op(Op::Add, &terms)
    }

    /// How far `position` moves with each count of a cursor, and the rest of it.
    fn pace(&self, number: usize, position: &Polynomial) -> (i64, Polynomial) {
        let line = position.linear_in(self.body.of.l.carried[self.cursor(number).slot]);
        line.and_then(|(pace, rest)| Some((pace.as_constant()?, rest)))
            .expect("the position follows the cursor")
    }

    /// Which member of the record at a cursor `position` is, and where that record starts.
    pub(super) fn record_at(&self, number: usize, position: Value) -> (u32, Polynomial) {
        let position = self.body.of.polynomials.of(position);
        let member = position.constant_term().rem_euclid(self.pace(number, &position).0);
        (member as u32, position.plus(-member))
    }

    /// `position` at the first element of `run`.
    pub(super) fn run_start(&mut self, number: usize, position: &Polynomial, run: Run) -> Value {
        self.at_cursor(number, position, run.lowest)
    }

    /// Whether the bounds test `holds` passes wherever the cursor stands in this step.
    pub(super) fn cursor_is_within(&mut self, number: usize, holds: Value) -> Value {
        let [subscript, extent] =
            self.body.of.f.operands(holds, &Op::InRange).expect("a cursor's check is of bounds");
        let ((_, subscript), extent) = (self.record_at(number, subscript), self.rw.get(extent));
        let (cursor, mut runs) = (self.cursor(number), self.runs(number));
        // The other parts lie between these, but an eager one may reach past an empty one.
        if !cursor.is_eager || self.parts.iter().all(|part| part.count.is_none()) {
            if cursor.descends {
                runs.reverse();
            }
            runs.drain(1..runs.len().max(2) - 1);
        }
        // The ends may touch the extent, so a step that selects nothing passes at the very end.
        let mut ends = vec![runs[0].lowest];
        for (k, run) in
            runs.iter().enumerate().filter(|&(k, _)| cursor.is_eager || k + 1 == runs.len())
        {
            let count = if self.stores_whole { self.iterations(1) } else { run.count };
            ends.extend((cursor.descends && k > 0).then_some(run.lowest));
            ends.push(self.op(Op::Add, &[run.lowest, count]));
        }
        let within = |at| {
            let pair = [self.at_cursor(number, &subscript, at), extent];
            let pair = pair.map(|x| self.rw.b.convert(x, Scalar::U64));
            self.op(Op::Le, &pair)
        };
        let tests = ends.into_iter().map(within).collect();
        self.rw.b.all(tests)
    }

    /// Where vectors end from each of which on every filter still selects a whole vector's worth.
    /// It may store those whole, since it will write their spare lanes again.
    pub(super) fn overwritten_end(&mut self, end: Value) -> Value {
        let filters = self.body.lookahead.as_deref().unwrap_or_default();
        let (stride, zero) = (self.iterations(1), self.rw.b.index(0));
        let count = self.op(Op::Sub, &[end, self.start]);
        // The steps that look ahead are counted from here, and must be in phase like any other.
        let period = self.body.patterns.phase.as_ref().map_or(1, |&(_, factor)| factor);
        let odd = self.rw.b.op_int(Op::And, count, (period - 1).into());
        let end = self.op(Op::Sub, &[end, odd]);
        let (ahead, last) = (self.op(Op::Sub, &[count, odd]), self.op(Op::Sub, &[end, stride]));

        let args = [zero, self.last_head(1, ahead), stride, zero];
        let safe_end = filters.iter().fold(end, |safe_end, filter| {
            let results = self.repeat(vector_loop(), &args, |e, params| {
                let head = e.op(Op::Sub, &[last, params[0]]);
                e.enter(Layout::Full(1), head, end);
                let selected = e.least_selected(filter);
                let total = e.op(Op::Add, &[params[1], selected]);
                vec![e.op(Op::Le, &[stride, total]), total]
            });
            let own = self.op(Op::Sub, &[end, results[0]]);
            self.op(Op::Min, &[safe_end, own])
        });
        if filters.len() < 2 {
            return safe_end;
        }
        // An error at one cursor would leave the spare lanes of another as they are.
        let has_room = self.outputs_hold(count);
        self.op(Op::Select, &[has_room, safe_end, self.start])
    }

    /// How many lanes of the step at hand a filter is sure to select.
    fn least_selected(&mut self, filter: &Lookahead<'a>) -> Value {
        filter.statements.iter().for_each(|statement| self.statement(statement));
        let mut known = None;
        if let Some((slot, later)) = &filter.previous {
            self.define(self.body.of.l.carried[*slot], |e, part| {
                let next = e.next_lanes(*slot, part);
                let shifted = e.shifted_in(next, next);
                e.restored(shifted, *slot)
            });
            later.iter().for_each(|statement| self.statement(statement));
            let one = self.rw.b.index(1);
            let first = self.first_lanes(one);
            known = Some(self.op(Op::Not, &[first]));
        }
        self.settle(None);
        let selected = self.selected(filter.cursor, 0);
        let counted = self.both(Some(selected), known).unwrap_or(selected);
        self.op(Op::CountTrue, &[counted])
    }

    /// Whether the checks of all cursors pass, even if each moves in all of `count` iterations.
    fn outputs_hold(&mut self, count: Value) -> Value {
        let (f, mut tests) = (self.body.of.f, Vec::new());
        for holds in
            f.walk(self.body.of.l.body).filter(|inst| inst.op.may_exit()).map(|inst| inst.args[0])
        {
            let number = self
                .find_cursor(|cursor| cursor.users.contains(&holds))
                .expect("only cursors are checked");
            let [subscript, extent] =
                f.operands(holds, &Op::InRange).expect("a cursor's check is of bounds");
            let (_, subscript) = self.record_at(number, subscript);
            if subscript
                .atoms()
                .chain([extent])
                .any(|atom| f.is_inside(atom, self.body.of.l.body) && !self.varies(atom))
            {
                return self.rw.b.bool(false);
            }
            let (first, extent) = (
                self.at_cursor(number, &subscript, self.initial[self.cursor(number).slot]),
                self.rw.get(extent),
            );
            let room = self.op(Op::Sub, &[extent, first]);
            let room = self.rw.b.op_int(Op::Div, room, self.pace(number, &subscript).0.into());
            tests.extend([self.op(Op::InRange, &[first, extent]), self.op(Op::Le, &[count, room])]);
        }
        self.rw.b.all(tests)
    }

    /// A comparison of the cursor with a limit. In most steps the cursor does not come to it, and
    /// all lanes have one answer. A step of several whole vectors leaves the others to narrower code.
    pub(super) fn compare_cursor(&mut self, number: usize, inst: &'a Inst) {
        let (side, shares) = (usize::from(self.varies(inst.args[1])), self.shares(number));
        let (moving, limit) =
            (self.body.of.polynomials.of(inst.args[side]), self.rw.get(inst.args[1 - side]));
        let compare = |e: &mut Self, at: Value, limit: Value| {
            e.op(inst.op.clone(), &if side == 0 { [at, limit] } else { [limit, at] })
        };
        let ends = [shares[0].start, shares[shares.len() - 1].end]
            .map(|at| self.at_cursor(number, &moving, at));
        let [low, high] = if self.cursor(number).descends { [ends[1], ends[0]] } else { ends };
        let sides = [[low, limit], [limit, high]].map(|pair| self.op(Op::Le, &pair));
        let is_near = self.op(Op::And, &sides);
        let alike = |e: &mut Self| {
            let answer = compare(e, ends[0], limit);
            vec![e.splat(answer); e.parts.len()]
        };
        let exactly = |e: &mut Self| {
            e.each_part(|e, part| {
                // Both are within a step of the part's start.
                let pair = [limit, e.at_cursor(number, &moving, shares[part].start)];
                let (gap, mut moved) = (e.op(Op::Sub, &pair), e.count_before(shares[part].mask));
                if e.cursor(number).descends {
                    moved = e.op(Op::Neg, &[moved]);
                }
                let gap = e.rw.b.convert(gap, e.rw.b.elem(moved));
                let gap = e.splat(gap);
                compare(e, moved, gap)
            })
        };
        self.vectors[inst.result().index()] = if self.parts.len() > 1 && self.body.decides(inst) {
            self.declines.push(is_near);
            alike(self)
        } else {
            self.branch(is_near, true, exactly, alike)
        };
    }
}
