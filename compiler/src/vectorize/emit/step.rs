//! One step: decide, then commit.

use super::{Emitter, Part, State};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Op, Scalar, Value};
use crate::vectorize::legality::Task;
use crate::vectorize::plan::Layout;

pub struct Stepped {
    /// Whether some iteration of the step is the one that leaves the loop.
    pub leaves: Value,
    /// If so, the first iteration that has not been run.
    pub resume: Value,
    pub state: State,
}

impl<'a> Emitter<'a> {
    /// Begins a step: lays out its vectors and gives the counter its lanes.
    pub fn enter(&mut self, layout: Layout, head: Value, end: Value) {
        let whole =
            |offset| Part { offset, count: None, active: None, before_exit: None, fresh: None };
        let (zero, stride) = (self.rw.b.index(0), self.iterations(1));
        // Intervals do not know that the head is before the end, nor how far an overlap goes.
        let ahead = self
            .rw
            .b
            .operands(end, &Op::Add)
            .and_then(|[a, b]| (a == head).then_some(b).or((b == head).then_some(a)));
        let left = ahead.unwrap_or_else(|| self.op(Op::Sub, &[end, head]));
        let left =
            if self.rw.b.range(left).low < 0 { self.rw.b.op_int(Op::Max, left, 0) } else { left };
        let after = |e: &mut Self, skipped: Value, below: u32| {
            let skipped = e.rw.b.op_int(Op::And, skipped, (below * e.plan.lanes.min - 1).into());
            let skipped = e.first_lanes(skipped);
            Some(e.op(Op::Not, &[skipped]))
        };
        (self.head, self.base) = (head, head);
        self.runs_ahead = matches!(layout, Layout::Opening);
        self.vectors.iter_mut().for_each(Vec::clear);
        self.parts = match layout {
            Layout::Full(vectors) => (0..vectors).map(|k| whole(self.iterations(k))).collect(),
            Layout::Masked(vectors) => (0..vectors)
                .map(|k| {
                    let offset = self.iterations(k);
                    let beyond = self.op(Op::Sub, &[left, offset]);
                    let count = self.op(Op::Min, &[beyond, stride]);
                    let is_exact = self.plan.stride == self.plan.lanes;
                    let active = Some(self.first_lanes(if is_exact { beyond } else { count }));
                    Part { count: Some(self.op(Op::Max, &[count, zero])), active, ..whole(offset) }
                })
                .collect(),
            Layout::Overlapped => {
                let last = self.op(Op::Sub, &[end, stride]);
                self.base = self.op(Op::Min, &[head, last]);
                let stale = self.op(Op::Sub, &[head, self.base]);
                vec![Part { fresh: after(self, stale, 1), ..whole(zero) }]
            }
            Layout::Pair => {
                let span = self.op(Op::Sub, &[end, head]);
                let offset = self.op(Op::Sub, &[span, stride]);
                let stale = self.op(Op::Sub, &[stride, offset]);
                vec![whole(zero), Part { fresh: after(self, stale, 2), ..whole(offset) }]
            }
            Layout::Joined(vectors) => {
                self.head = self.op(Op::Max, &[head, self.start]);
                let overlap = self.op(Op::Sub, &[self.head, head]);
                let overlap = self.rw.b.op_int(Op::And, overlap, (self.plan.lanes.min - 1).into());
                let mut parts: Vec<_> = (0..vectors).map(|k| whole(self.iterations(k))).collect();
                (parts[0].offset, parts[1].fresh) = (overlap, after(self, overlap, 1));
                parts
            }
            Layout::Opening => vec![Part { fresh: Some(self.first_lanes(left)), ..whole(zero) }],
            Layout::MaskedOpening => {
                self.base = self.op(Op::Sub, &[end, stride]);
                let skipped = self.op(Op::Sub, &[head, self.base]);
                vec![Part { active: after(self, skipped, 1), ..whole(zero) }]
            }
        };
        self.context = self.parts.iter().map(|part| part.active).collect();
        let counter = self.body.of.l.counter;
        self.define(counter, |e, part| e.lanes_of(&Polynomial::atom(counter), Scalar::I64, part));
    }

    /// With `partly`, a step of one vector that leaves the loop still commits the lanes before the exit.
    pub(super) fn step(
        &mut self,
        layout: Layout,
        head: Value,
        end: Value,
        state: State,
        partly: bool,
    ) -> Stepped {
        let l = self.body.of.l;
        self.enter(layout, head, end);
        self.state = state;
        self.run(&self.body.deciding);
        let committing = self.body.committing.as_slice();
        if !self.body.of.has_exit() {
            let state = match self.usual_tasks(layout) {
                Some(count) => self.usual_step(count, end),
                None => self.commit(committing),
            };
            return Stepped { leaves: self.rw.b.bool(false), resume: head, state };
        }

        let exits = self.each_part(|e, part| {
            let stop = e.vector(l.stop, part);
            e.both(e.parts[part].active, Some(stop)).unwrap_or(stop)
        });
        let reasons = [vec![self.any(&exits)], std::mem::take(&mut self.declines)].concat();
        let leaves = self.tree(&Op::Or, &reasons);
        let leave = |e: &mut Self| {
            let (&[whole], true) = (e.parts.as_slice(), partly) else {
                return [vec![head], e.state.concat()].concat();
            };
            let count = e.op(Op::FirstTrue, &exits);
            e.parts[0] =
                Part { count: Some(count), before_exit: Some(e.first_lanes(count)), ..whole };
            // Scalar code gives the other lanes no values, so nothing may be loaded for them.
            if e.body.recurrences.iter().any(|it| it.as_serial().is_some()) {
                e.context = vec![e.parts[0].before_exit];
            }
            let state = e.commit(committing);
            (e.parts[0], e.context) = (whole, vec![whole.active]);
            [vec![e.op(Op::Add, &[e.base, count])], state.concat()].concat()
        };
        let results = self
            .branch(leaves, true, leave, |e| [vec![head], e.commit(committing).concat()].concat());
        self.records = Default::default();
        Stepped { leaves, resume: results[0], state: regroup(&self.state, &results[1..]) }
    }

    pub(super) fn run(&mut self, tasks: &[Task<'a>]) {
        for &task in tasks {
            match task {
                Task::Statement(inst) => self.statement(inst),
                Task::Recurrence(number) => self.define_recurrence(number),
            }
        }
    }

    /// Runs the step's last tasks.
    pub(super) fn commit(&mut self, tasks: &[Task<'a>]) -> State {
        self.run(tasks);
        self.settle(None);
        self.rw.stand_at(self.body.of.l.inst);
        self.advance()
    }
}

/// Cuts `values` into a state with the form of `like`.
pub fn regroup(like: &State, values: &[Value]) -> State {
    let mut values = values.iter().copied();
    like.iter().map(|own| values.by_ref().take(own.len()).collect()).collect()
}
