//! Covers a loop's range with steps, phase by phase.

use super::step::regroup;
use super::{Emitter, State, vector_loop};
use crate::ir::{LoopInfo, Op, Type, Value};
use crate::vectorize::plan::{Extent, Layout, Phase, Route, Tail};
use crate::vectorize::recurrence::overwritten_end;

/// A shorter range gains less from alignment than the extra step costs.
const ALIGNED_FROM_VECTORS: u32 = 24;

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
        let may_run = self.assumptions_hold(end);
        let is_guarded = self.rw.b.int_constant(may_run) != Some(1) || of.has_checks();
        let values = self.guarded(is_guarded, |e| {
            e.guard(may_run, |e| e.untouched());
            e.first_route(&e.plan.routes(e.body), end)
        });
        let is_complete =
            self.plan.covers_range() && !is_guarded && !of.has_exit() && end == source_end;
        Outcome { values, is_complete }
    }

    /// Only the main loop, or only a masked one, and not fit to run: for the cost model.
    pub fn trial(&mut self) -> Vec<Value> {
        let (end, vectors) = (self.rw.get(self.body.of.l.end), self.plan.interleave);
        let layout = if self.plan.tail == Tail::Folded {
            Layout::Masked(vectors)
        } else {
            Layout::Full(vectors)
        };
        self.stores_whole = self.plan.overwrites;
        self.fills_vector = !self.body.of.target.predicated;
        self.guarded(self.body.of.has_checks(), |e| {
            let state = e.begin();
            let progress = Progress { position: e.start, state: e.resize(&state, vectors) };
            let progress = e.steps(progress, layout, end, end, false);
            e.conclude(progress)
        })
    }

    /// Vector code that gives [counter, carried..], as do its guards if it has any. The scalar loop
    /// that follows is the conservative code.
    fn guarded(
        &mut self,
        has_guards: bool,
        job: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        if !has_guards {
            return job(self);
        }
        let fast = self.nested(job);
        let types = self.rw.b.types(&fast.yields);
        let state = self.rw.b.open(&types);
        let conservative = self.rw.b.close(state);
        self.rw.stand_at(self.body.of.l.inst);
        self.rw.b.control(Op::Speculate, &[], vec![fast, conservative])
    }

    fn untouched(&self) -> Vec<Value> {
        [&[self.start], self.initial.as_slice()].concat()
    }

    fn conclude(&mut self, Progress { position, state }: Progress) -> Vec<Value> {
        [vec![position], self.scalars(&state, position)].concat()
    }

    /// Takes the first of `routes` that applies.
    fn first_route(&mut self, routes: &[Route], end: Value) -> Vec<Value> {
        let Some((route, others)) = routes.split_first() else { return self.untouched() };
        (self.plan.lanes, self.plan.stride) = (route.lanes, route.stride);
        let applies = if route.least_vectors > 0 {
            let least = self.iterations(route.least_vectors);
            let first_end = self.op(Op::Add, &[self.start, least]);
            self.op(Op::Le, &[first_end, end])
        } else {
            self.rw.b.bool(true)
        };
        self.branch(applies, false, |e| e.route(route, end), |e| e.first_route(others, end))
    }

    fn route(&mut self, route: &Route, end: Value) -> Vec<Value> {
        self.fills_vector = route.least_vectors > 0;
        let mut progress = Progress { position: self.start, state: self.begin() };
        // Joined steps count from before the start, so that their vectors come out even.
        let is_joined = matches!(route.phases[0].layout, Layout::Joined(_));
        if is_joined {
            let missing = self.op(Op::Sub, &[self.start, end]);
            let overlap = self.rw.b.op_int(Op::And, missing, (route.lanes.min - 1).into());
            progress.position = self.op(Op::Sub, &[self.start, overlap]);
        }
        let mut safe_end = None;
        for &phase in &route.phases {
            progress.state = self.resize(&progress.state, phase.accumulators);
            progress = self.phase(progress, phase, end, &mut safe_end);
        }
        if is_joined {
            progress.position = end;
        }
        self.conclude(progress)
    }

    /// `safe_end` keeps the result of [`overwritten_end`] from one phase to the next.
    fn phase(
        &mut self,
        progress: Progress,
        phase: Phase,
        end: Value,
        safe_end: &mut Option<Value>,
    ) -> Progress {
        let (layout, vectors) = (phase.layout, phase.layout.vectors());
        let mut bound = match phase.extent {
            Extent::ToAlignment => return self.align(progress, phase, end),
            Extent::Once => return self.last_step(progress, layout, end),
            Extent::AtLeast(left) | Extent::Overwritten(left) => self.last_head(left, end),
            Extent::MoreThan(left) => {
                let left = self.iterations(left);
                self.op(Op::Sub, &[end, left])
            }
            Extent::ToEnd => end,
        };
        if vectors > 1 {
            let is_allowed = self.distances_allow(vectors, end);
            bound = self.op(Op::Select, &[is_allowed, bound, self.start]);
        }
        if let Extent::Overwritten(_) = phase.extent {
            let safe_end = *safe_end.get_or_insert_with(|| overwritten_end(self, end));
            let safe = self.last_head(vectors, safe_end);
            (bound, self.stores_whole) = (self.op(Op::Min, &[bound, safe]), true);
        }
        let mut progress = self.steps(progress, layout, bound, end, phase.commits_partly);
        self.stores_whole = false;
        if phase.extent == Extent::ToEnd {
            let end = self.op(Op::Max, &[self.start, end]);
            progress.position = if self.body.of.has_exit() {
                self.op(Op::Min, &[progress.position, end])
            } else {
                end
            };
        }
        progress
    }

    /// The bound on the heads from which this many vectors fit.
    pub fn last_head(&mut self, vectors: u32, end: Value) -> Value {
        let iterations = self.iterations(vectors);
        let last = self.op(Op::Sub, &[end, iterations]);
        self.rw.b.op_int(Op::Add, last, 1)
    }

    /// In a long range, peels a step that brings the anchor's accesses onto vector boundaries.
    fn align(
        &mut self,
        Progress { position, state }: Progress,
        phase: Phase,
        end: Value,
    ) -> Progress {
        let (array, line) = self.body.patterns.anchor.as_ref().expect("a plan aligns an access");
        let bits = (self.plan.lanes.min * self.body.of.f.array(*array).elem.bits())
            .min(self.body.of.target.register_bits);
        let least = self.iterations(ALIGNED_FROM_VECTORS.max(2 * self.plan.interleave));
        let count = self.op(Op::Sub, &[end, position]);
        let is_long = self.op(Op::Le, &[least, count]);
        let unchanged = [vec![position], state.concat()].concat();
        let opening = |e: &mut Self| {
            let first = e.evaluate(line, position);
            let gap = e.rw.b.typed(
                Op::AlignmentGap { array: *array, bytes: bits / 8 },
                &[first],
                Type::INDEX,
            );
            let is_off = e.rw.b.op_int(Op::Ne, gap, 0);
            let step = |e: &mut Self| {
                let vectors = phase.layout.vectors();
                let ends = [e.op(Op::Add, &[position, gap]), e.iterations(vectors - 1)];
                let reached = e.op(Op::Add, &ends);
                let state = e.resize(&state, phase.accumulators.max(vectors));
                let stepped = e.step(phase.layout, position, reached, state, false);
                // The main loop comes to an exit again.
                let reached = e.op(Op::Select, &[stepped.leaves, position, reached]);
                [vec![reached], e.resize(&stepped.state, phase.accumulators).concat()].concat()
            };
            e.branch(is_off, false, step, |_| unchanged.clone())
        };
        let values = self.branch(is_long, true, opening, |_| unchanged.clone());
        Progress { position: values[0], state: regroup(&state, &values[1..]) }
    }

    /// The last iterations: less than a vector, or for a pair, one to two.
    fn last_step(
        &mut self,
        Progress { position, state }: Progress,
        layout: Layout,
        end: Value,
    ) -> Progress {
        if let Layout::Pair = layout {
            return Progress {
                position: end,
                state: self.step(layout, position, end, state, false).state,
            };
        }
        let has_rest = self.op(Op::Lt, &[position, end]);
        let step = |e: &mut Self| {
            // Tells the intervals that less than a vector is left.
            let left = e.op(Op::Sub, &[end, position]);
            let left = e.rw.b.op_int(Op::And, left, (e.plan.lanes.most() - 1).into());
            let end = if matches!(layout, Layout::Masked(_)) {
                e.op(Op::Add, &[position, left])
            } else {
                end
            };
            e.step(layout, position, end, state.clone(), false).state.concat()
        };
        let values = self.branch(has_rest, false, step, |_| state.concat());
        Progress { position: self.op(Op::Max, &[self.start, end]), state: regroup(&state, &values) }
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
        let vectors = layout.vectors();
        let (state, partly) = (progress.state, partly && self.body.of.has_exit());
        let mut args = vec![progress.position, bound, self.iterations(vectors)];
        // If so, how far past its head the last step came.
        let beyond = partly.then(|| self.rw.b.index(0));
        args.extend(state.concat().into_iter().chain(beyond));

        let mut info = LoopInfo { expected_trips: l.info.expected_trips, ..vector_loop() };
        if vectors == self.plan.interleave {
            (info.pragmas.unroll, info.pragmas.span) = (l.info.pragmas.unroll, l.info.pragmas.span);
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
        Progress { position, state: regroup(&state, &results[1..]) }
    }
}
