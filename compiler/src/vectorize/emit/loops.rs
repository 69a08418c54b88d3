//! Covers a loop's range with steps.

use super::step::{Layout, regroup};
use super::{Emitter, State, vector_loop};
use crate::ir::{LoopInfo, Op, Value};
use crate::vectorize::plan::{Short, Tail};

/// Where the vector code ends.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// [counter, carried..]
    pub values: Vec<Value>,
    /// No iteration can be left for scalar code.
    pub is_complete: bool,
}

/// How far the steps have come.
struct Progress {
    position: Value,
    state: State,
}

impl Emitter<'_> {
    /// All the vector code, from the iteration and carried values `from` if not from the beginning.
    pub fn vector_code(&mut self, from: Option<&[Value]>) -> Outcome {
        if let Some((&start, initial)) = from.and_then(<[Value]>::split_first) {
            (self.start, self.initial) = (start, initial.to_vec());
        }
        let (of, source_end) = (&self.body.of, self.rw.get(self.body.of.l.end));
        let end = self.readable_end(source_end);
        let may_run = self.needs_hold(end);
        let is_guarded = self.rw.b.int_constant(may_run) != Some(1)
            || of.f.walk(of.l.body).any(|inst| inst.op.may_exit());
        let values = if is_guarded {
            let fast = self.nested(|e| {
                e.guard(may_run, |e| e.untouched());
                e.cover(end)
            });
            // The scalar loop that follows is the conservative code.
            let types = self.rw.b.types(&fast.yields);
            let state = self.rw.b.open(&types);
            let conservative = self.rw.b.close(state);
            self.rw.stand_at(of.l.inst);
            self.rw.b.control(Op::Speculate, &[], vec![fast, conservative])
        } else {
            self.cover(end)
        };
        let reaches_end = match self.plan.tail {
            Tail::Scalar => false,
            Tail::Overlapped(short) | Tail::Pair(short) => short == Short::Masked,
            Tail::Masked | Tail::MaskedLoop | Tail::Folded => true,
        };
        Outcome {
            values,
            is_complete: reaches_end && !is_guarded && !of.has_exit() && end == source_end,
        }
    }

    /// Only the main loop, or only a masked one, and not fit to run: for the cost model.
    pub fn trial(&mut self) -> Vec<Value> {
        let (end, vectors) = (self.rw.get(self.body.of.l.end), self.plan.interleave);
        let layout = if self.plan.tail == Tail::Folded {
            Layout::Masked(vectors)
        } else {
            Layout::Full(vectors)
        };
        let progress = Progress { position: self.start, state: self.begin() };
        let progress = self.steps(progress, layout, end, end, false);
        self.conclude(progress)
    }

    fn untouched(&self) -> Vec<Value> {
        [&[self.start], self.initial.as_slice()].concat()
    }

    fn conclude(&mut self, Progress { position, state }: Progress) -> Vec<Value> {
        [vec![position], self.scalars(&state, position)].concat()
    }

    fn cover(&mut self, end: Value) -> Vec<Value> {
        match self.plan.tail {
            Tail::Overlapped(short) | Tail::Pair(short) => {
                self.if_vector_fits(end, |e| e.whole_range(end), |e| e.short_range(end, short))
            }
            Tail::Scalar => self.if_vector_fits(end, |e| e.whole_range(end), |e| e.untouched()),
            _ => self.whole_range(end),
        }
    }

    fn if_vector_fits(
        &mut self,
        end: Value,
        yes: impl FnOnce(&mut Self) -> Vec<Value>,
        no: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let stride = self.iterations(1);
        let first_end = self.op(Op::Add, &[self.start, stride]);
        let fits = self.op(Op::Le, &[first_end, end]);
        self.branch(fits, false, yes, no)
    }

    /// A range shorter than a vector.
    fn short_range(&mut self, end: Value, short: Short) -> Vec<Value> {
        let plan = self.plan;
        let values = match short {
            Short::Scalar => self.untouched(),
            Short::Masked => {
                let progress = Progress { position: self.start, state: self.begin() };
                let progress = self.masked_rest(progress, end);
                self.conclude(progress)
            }
            Short::Halves(times) => {
                let half = plan.lanes.with_min(plan.lanes.min / 2);
                (self.plan.lanes, self.plan.stride) = (half, half);
                let twice = |e: &mut Self| {
                    let progress = Progress { position: e.start, state: e.begin() };
                    let progress = e.overlapped_rest(progress, end);
                    e.conclude(progress)
                };
                let shorter = if times > 1 { Short::Halves(times - 1) } else { Short::Scalar };
                self.if_vector_fits(end, twice, |e| e.short_range(end, shorter))
            }
        };
        self.plan = plan;
        values
    }

    fn whole_range(&mut self, end: Value) -> Vec<Value> {
        let (plan, start) = (self.plan, self.start);
        let mut progress = Progress { position: start, state: self.begin() };
        // The bound on the head of a step that leaves `spare` iterations after it.
        let bound = |e: &mut Self, vectors: u32| {
            let iterations = e.iterations(vectors);
            let last_head = e.op(Op::Sub, &[end, iterations]);
            e.rw.b.op_int(Op::Add, last_head, 1)
        };
        let spare = u32::from(matches!(plan.tail, Tail::Pair(_)));
        if plan.interleave > 1 {
            let (layout, bound) = match plan.tail {
                Tail::Folded => (Layout::Masked(plan.interleave), end),
                _ => (Layout::Full(plan.interleave), bound(self, plan.interleave + spare)),
            };
            let is_allowed = self.distances_allow(plan.interleave);
            let bound = self.op(Op::Select, &[is_allowed, bound, start]);
            progress = self.steps(progress, layout, bound, end, false);
            if plan.tail == Tail::Folded
                && self.rw.b.int_constant(is_allowed) == Some(1)
                && !self.body.of.has_exit()
            {
                progress.position = self.op(Op::Max, &[start, end]);
                return self.conclude(progress);
            }
        }
        let has_singles = match plan.tail {
            Tail::Folded => false,
            Tail::MaskedLoop | Tail::Overlapped(_) => plan.interleave == 1,
            Tail::Masked | Tail::Pair(_) | Tail::Scalar => true,
        };
        if has_singles {
            let (whole, partly) =
                (bound(self, 1 + spare), plan.tail == Tail::Scalar && plan.commits_partly);
            // A pair takes two whole vectors itself.
            let bound = self.rw.b.op_int(Op::Sub, whole, spare.into());
            progress = self.steps(progress, Layout::Full(1), bound, end, partly);
        }
        let progress = match plan.tail {
            Tail::Scalar => progress,
            Tail::Overlapped(_) | Tail::Pair(_) => self.overlapped_rest(progress, end),
            Tail::Masked => self.masked_rest(progress, end),
            Tail::MaskedLoop | Tail::Folded => self.rest(progress, Layout::Masked(1), end),
        };
        self.conclude(progress)
    }

    /// The last one or two vectors of a range that has at least one.
    fn overlapped_rest(&mut self, progress: Progress, end: Value) -> Progress {
        if !matches!(self.plan.tail, Tail::Pair(_)) {
            return self.rest(progress, Layout::Overlapped, end);
        }
        let state = self.resize(progress.state, 2);
        Progress {
            position: end,
            state: self.step(Layout::Pair, progress.position, end, state, false).state,
        }
    }

    /// The last iterations, which fill less than a vector.
    fn masked_rest(&mut self, Progress { position, state }: Progress, end: Value) -> Progress {
        if self.body.of.has_exit() {
            return self.rest(Progress { position, state }, Layout::Masked(1), end);
        }
        let has_rest = self.op(Op::Lt, &[position, end]);
        let step = |e: &mut Self| {
            e.step(Layout::Masked(1), position, end, state.clone(), false).state.concat()
        };
        let values = self.branch(has_rest, false, step, |_| state.concat());
        Progress { position: self.op(Op::Max, &[self.start, end]), state: regroup(&state, &values) }
    }

    /// Steps of one vector, up to the very end.
    fn rest(&mut self, progress: Progress, layout: Layout, end: Value) -> Progress {
        let mut progress = self.steps(progress, layout, end, end, self.plan.commits_partly);
        let end = self.op(Op::Max, &[self.start, end]);
        progress.position =
            if self.body.of.has_exit() { self.op(Op::Min, &[progress.position, end]) } else { end };
        progress
    }

    /// A loop of steps whose heads are below `bound`. It stops early at a step that has the exit.
    fn steps(
        &mut self,
        progress: Progress,
        layout: Layout,
        bound: Value,
        end: Value,
        partly: bool,
    ) -> Progress {
        let l = self.body.of.l;
        let vectors =
            if let Layout::Full(vectors) | Layout::Masked(vectors) = layout { vectors } else { 1 };
        let (state, partly) =
            (self.resize(progress.state, vectors), partly && self.body.of.has_exit());
        let mut args = vec![progress.position, bound, self.iterations(vectors)];
        // If so, how far past its head the last step came.
        let beyond = partly.then(|| self.rw.b.index(0));
        args.extend(state.concat().into_iter().chain(beyond));

        let mut info = LoopInfo { expected_trips: l.info.expected_trips, ..vector_loop() };
        if vectors == self.plan.interleave {
            (info.hints.unroll, info.hints.span) = (l.info.hints.unroll, l.info.hints.span);
        }
        self.rw.stand_at(l.inst);
        let results = self.repeat(info, &args, |e, params| {
            let stepped = e.step(layout, params[0], end, regroup(&state, &params[1..]), partly);
            let beyond = partly.then(|| e.op(Op::Sub, &[stepped.resume, params[0]]));
            [stepped.leaves].into_iter().chain(stepped.state.concat()).chain(beyond).collect()
        });
        let position = if partly {
            self.op(Op::Add, &[results[0], results[results.len() - 1]])
        } else {
            results[0]
        };
        let state = self.resize(regroup(&state, &results[1..]), 1);
        Progress { position, state }
    }
}
