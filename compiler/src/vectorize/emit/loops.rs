//! Covers a loop's range with steps.

use super::step::{Layout, regroup};
use super::{Emitter, State, vector_loop};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, LoopInfo, Op, Type, Value};
use crate::vectorize::legality::Recurrence;
use crate::vectorize::plan::{Short, Tail};

/// A shorter range gains less from alignment than the extra step costs.
const ALIGNED_FROM_VECTORS: u32 = 24;
/// After its main loop, a nest has a step of each size up to this many vectors.
const DESCENT: u32 = 4;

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
            e.cover(end)
        });
        let reaches_end = match self.plan.tail {
            Tail::Scalar => false,
            Tail::Overlapped(short) | Tail::Pair(short) | Tail::Joined(short) => {
                short == Short::Masked
            }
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
        self.stores_whole = self.plan.overwrites;
        self.fills_vector = !self.body.of.target.predicated;
        self.guarded(self.body.of.has_checks(), |e| {
            let state = e.begin();
            let progress = Progress { position: e.start, state: e.resize(state, vectors) };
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

    fn cover(&mut self, end: Value) -> Vec<Value> {
        match self.plan.tail {
            Tail::Overlapped(short) | Tail::Pair(short) => {
                self.if_vector_fits(end, |e| e.whole_range(end), |e| e.short_range(end, short))
            }
            Tail::Joined(short) => {
                self.if_vector_fits(end, |e| e.joined_range(end), |e| e.short_range(end, short))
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
        let filled = |e: &mut Self| {
            e.fills_vector = true;
            let values = yes(e);
            e.fills_vector = false;
            values
        };
        self.branch(fits, false, filled, no)
    }

    /// A range shorter than a vector.
    fn short_range(&mut self, end: Value, short: Short) -> Vec<Value> {
        let plan = self.plan;
        let values = match short {
            Short::Scalar => self.untouched(),
            Short::Masked => {
                let progress = Progress { position: self.start, state: self.begin() };
                let progress = self.last_step(progress, Layout::Masked(1), end);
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

    /// Covers a range of at least one vector with as few steps as it can: an inner loop on a single
    /// vector would mostly wait. The first step takes up the overlap, so all vectors are whole.
    fn joined_range(&mut self, end: Value) -> Vec<Value> {
        let (most, state) = (self.plan.interleave, self.begin());
        let missing = self.op(Op::Sub, &[self.start, end]);
        let overlap = self.rw.b.op_int(Op::And, missing, (self.plan.lanes.min - 1).into());
        let position = self.op(Op::Sub, &[self.start, overlap]);
        let mut progress = Progress { position, state: self.resize(state, most) };
        for vectors in (1..=most).rev().filter(|&vectors| vectors == most || vectors <= DESCENT) {
            let layout = if vectors > 1 { Layout::Joined(vectors) } else { Layout::Full(1) };
            let bound = self.last_head(vectors, end);
            progress = self.steps(progress, layout, bound, end, false);
        }
        self.conclude(Progress { position: end, ..progress })
    }

    fn whole_range(&mut self, end: Value) -> Vec<Value> {
        let (plan, start) = (self.plan, self.start);
        let mut progress = Progress { position: start, state: self.begin() };
        let spare = u32::from(matches!(plan.tail, Tail::Pair(_)));
        progress.state = self.resize(progress.state, plan.interleave);
        if let Some(anchor) = self.body.patterns.anchor.as_ref().filter(|_| plan.aligns) {
            progress = self.align(progress, anchor, end);
        }
        if plan.interleave > 1 || plan.overwrites {
            let (layout, bound) = match plan.tail {
                Tail::Folded => (Layout::Masked(plan.interleave), end),
                _ => (Layout::Full(plan.interleave), self.last_head(plan.interleave + spare, end)),
            };
            let is_allowed = self.distances_allow(plan.interleave);
            let bound = self.op(Op::Select, &[is_allowed, bound, start]);
            progress = if plan.overwrites {
                self.overwriting_steps(progress, bound, end)
            } else {
                self.steps(progress, layout, bound, end, false)
            };
            if plan.descends && self.rw.b.int_constant(is_allowed) == Some(1) {
                progress = self.descend(progress, spare, end);
            }
            if !self.keeps_lanes() {
                progress.state = self.resize(progress.state, 1);
            }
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
            Tail::Overlapped(_) if self.masks_overlap() => true,
            Tail::MaskedLoop | Tail::Overlapped(_) => plan.interleave == 1,
            Tail::Masked | Tail::Pair(_) | Tail::Joined(_) | Tail::Scalar => true,
        };
        if has_singles {
            let (whole, partly) =
                (self.last_head(1 + spare, end), plan.tail == Tail::Scalar && plan.commits_partly);
            // A pair takes two whole vectors itself.
            let bound = self.rw.b.op_int(Op::Sub, whole, spare.into());
            progress = self.steps(progress, Layout::Full(1), bound, end, partly);
        }
        let progress = match plan.tail {
            Tail::Scalar => progress,
            Tail::Overlapped(_) if has_singles => self.last_step(progress, Layout::Overlapped, end),
            Tail::Overlapped(_) | Tail::Pair(_) | Tail::Joined(_) => {
                self.overlapped_rest(progress, end)
            }
            Tail::Masked => self.last_step(progress, Layout::Masked(1), end),
            Tail::MaskedLoop | Tail::Folded => self.rest(progress, Layout::Masked(1), end),
        };
        self.conclude(progress)
    }

    /// The main loop of a filter, and then single vectors, for as long as they may be stored whole.
    fn overwriting_steps(&mut self, mut progress: Progress, bound: Value, end: Value) -> Progress {
        let (safe_end, vectors) = (self.overwritten_end(end), self.plan.interleave);
        let safe = self.last_head(vectors, safe_end);
        let bound = self.op(Op::Min, &[bound, safe]);
        self.stores_whole = true;
        progress = self.steps(progress, Layout::Full(vectors), bound, end, false);
        if vectors > 1 && !matches!(self.plan.tail, Tail::Pair(_)) {
            let bound = self.last_head(1, safe_end);
            progress = self.steps(progress, Layout::Full(1), bound, end, false);
        }
        self.stores_whole = false;
        progress
    }

    /// The bound on the heads from which this many vectors fit.
    pub(super) fn last_head(&mut self, vectors: u32, end: Value) -> Value {
        let iterations = self.iterations(vectors);
        let last = self.op(Op::Sub, &[end, iterations]);
        self.rw.b.op_int(Op::Add, last, 1)
    }

    /// Steps of fewer and fewer vectors. An inner loop on a single one would mostly wait.
    fn descend(&mut self, mut progress: Progress, spare: u32, end: Value) -> Progress {
        // A masked step may pass the end, which only a masked tail expects.
        let is_masked = self.body.of.target.predicated
            && matches!(self.plan.tail, Tail::Masked | Tail::MaskedLoop);
        let most = self.plan.interleave;
        let is_needed = |&vectors: &u32| vectors < most || (is_masked && vectors == most);
        for vectors in (2..=DESCENT).rev().filter(is_needed) {
            let (layout, bound) = if is_masked {
                let fewer = self.iterations(vectors - 1);
                (Layout::Masked(vectors), self.op(Op::Sub, &[end, fewer]))
            } else {
                (Layout::Full(vectors), self.last_head(vectors + spare, end))
            };
            progress = self.steps(progress, layout, bound, end, false);
        }
        progress
    }

    /// The last one or two vectors of a range that has at least one.
    fn overlapped_rest(&mut self, progress: Progress, end: Value) -> Progress {
        if !matches!(self.plan.tail, Tail::Pair(_) | Tail::Joined(_)) {
            return self.rest(progress, Layout::Overlapped, end);
        }
        let state = self.resize(progress.state, 2);
        Progress {
            position: end,
            state: self.step(Layout::Pair, progress.position, end, state, false).state,
        }
    }

    /// Whether overlapping vectors need a mask, so that only the last should be made to overlap.
    fn masks_overlap(&self) -> bool {
        !self.body.of.has_exit() && self.body.recurrences.iter().any(Recurrence::counts_iterations)
    }

    /// Whether each iteration must come to the accumulator and lane that its number gives it, so
    /// that the roundings do not depend on where the steps begin.
    fn keeps_lanes(&self) -> bool {
        self.plan.aligns && self.body.regroups_floats()
    }

    /// In a long range, a first step that brings the anchor's accesses onto vector boundaries.
    fn align(
        &mut self,
        Progress { position, state }: Progress,
        (array, line): &(ArrayId, Polynomial),
        end: Value,
    ) -> Progress {
        let bits = (self.plan.lanes.min * self.body.of.f.array(*array).elem.bits())
            .min(self.body.of.target.register_bits);
        let (least, count) = (
            self.iterations(ALIGNED_FROM_VECTORS.max(2 * self.plan.interleave)),
            self.op(Op::Sub, &[end, position]),
        );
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
                let (mut reached, stride) = (e.op(Op::Add, &[position, gap]), e.iterations(1));
                let (layout, vectors) = match e.plan.tail {
                    _ if e.keeps_lanes() => (Layout::MaskedOpening, e.plan.interleave),
                    Tail::Overlapped(_) => (Layout::Opening, e.plan.interleave),
                    Tail::Pair(_) => {
                        reached = e.op(Op::Add, &[reached, stride]);
                        (Layout::Pair, e.plan.interleave.max(2))
                    }
                    _ => (Layout::Masked(1), e.plan.interleave),
                };
                let widened = e.resize(state.clone(), vectors);
                let stepped = e.step(layout, position, reached, widened, false);
                // The main loop comes to an exit again.
                let reached = e.op(Op::Select, &[stepped.leaves, position, reached]);
                [vec![reached], e.resize(stepped.state, e.plan.interleave).concat()].concat()
            };
            e.branch(is_off, false, step, |_| unchanged.clone())
        };
        let values = self.branch(is_long, true, opening, |_| unchanged.clone());
        Progress { position: values[0], state: regroup(&state, &values[1..]) }
    }

    /// The last iterations, which fill less than a vector.
    fn last_step(
        &mut self,
        Progress { position, state }: Progress,
        layout: Layout,
        end: Value,
    ) -> Progress {
        if self.body.of.has_exit() {
            return self.rest(Progress { position, state }, layout, end);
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
        let vectors = match layout {
            Layout::Full(vectors) | Layout::Masked(vectors) | Layout::Joined(vectors) => vectors,
            _ => 1,
        };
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
