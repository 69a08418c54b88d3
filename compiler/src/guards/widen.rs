//! Loop predication, or guard widening: replaces the checks in a loop by one guard before it.
//!
//! ```text
//! for i in 0..n { check i < len; .. }           =>   guard n <= len; for i in 0..n { .. }
//! for i in 0..n { check i < len; .. break .. }
//!     =>   for i in 0..min(n, len) { .. }; guard that it has ended
//! ```
//!
//! The second form is a *clipped* loop. When a guard fails, a copy of the loop with all its checks
//! resumes from the iteration that was reached. Checks on loaded data stay in the loop.

use rustc_hash::FxHashMap;

use super::hazard::Clip;
use super::plan::{Placement, Speculation};
use crate::ir::{Block, Function, Inst, Loop, Op, Rewrite, Rewriter, Value};
use crate::loops::{
    Assumption, Formulas, Iterations, Verbatim, guard, has_stop, loop_over, unless_stopped,
};

pub fn widen(f: &Function, plan: &Placement) -> Function {
    Widen { rw: Rewriter::new(f), plan }.run()
}

struct Widen<'a> {
    rw: Rewriter<'a>,
    plan: &'a Placement,
}

impl<'a> Rewrite<'a> for Widen<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let (source, plan) = (self.rw.source, self.plan);
        self.rw.set_all(&block.params, args);
        for &id in block.insts.iter().filter(|id| !plan.covered.contains(id)) {
            self.rw.stand_at(source.inst(id));
            self.inst(source.inst(id));
        }
        self.rw.get_all(&block.yields)
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.as_loop().and_then(|lp| Some((lp, self.plan.speculations.get(&lp.counter)?))) {
            Some((lp, speculation)) => self.speculate(lp, speculation),
            None => self.copy(inst),
        }
    }
}

impl<'a> Widen<'a> {
    /// A loop that is not clipped resumes only from its start, and so needs no state.
    fn speculate(&mut self, lp: Loop<'a>, speculation: &Speculation) {
        let header = self.rw.header(lp);
        let [start, end] = header.range();
        let is_clipped = !speculation.clips.is_empty();
        let first = header.entry_state();
        let state = if is_clipped { first.as_slice() } else { &[] };

        self.rw.b.open(&[]);
        let no_hazard = Assumption::NoHazard(speculation.hazards.clone());
        let is_safe = Iterations::of(&mut self.rw, lp).test(&mut self.rw, [&no_hazard]);
        guard(&mut self.rw.b, is_safe, state);
        let mut formulas = Formulas::new(&mut self.rw, lp.body);
        let safe_end = clipped(&mut formulas, &speculation.clips, start, end);
        let mut last = loop_over(self, lp, *lp.info, &header.over([start, safe_end]));
        if is_clipped {
            let may_stop_first = has_stop(self.rw.source, lp)
                && speculation.clips.iter().any(|clip| clip.is_conditional);
            last = self.after_clip(lp, last, safe_end, may_stop_first);
        }
        let fast = self.rw.b.close(last);

        let state = self.rw.b.open(&self.rw.b.types(state));
        let rest = header.resumed(if is_clipped { &state } else { &first }, end);
        let last = Verbatim::conservative(&mut self.rw).loop_over(lp, &rest);
        let conservative = self.rw.b.close(last);

        let results = self.rw.b.control(Op::Speculate, &[], vec![fast, conservative]);
        self.rw.set_all(&lp.inst.results, &results);
    }

    /// Deoptimizes if iterations are left. A guard may leave although its condition holds, so a
    /// loop that has stopped must not reach it.
    ///
    /// A search whose output is just long enough stops in the first unsafe iteration, before it
    /// gets to the check. If it `may_stop_first`, that one iteration is tried with its checks.
    fn after_clip(
        &mut self,
        lp: Loop<'a>,
        last: Vec<Value>,
        reached: Value,
        may_stop_first: bool,
    ) -> Vec<Value> {
        unless_stopped(self, lp, last, reached, |this, last| {
            let header = this.rw.header(lp);
            let (end, step) = (header.end(), header.step());
            let b = &mut this.rw.b;
            if may_stop_first {
                let next = b.op(Op::Add, &[last[0], step]);
                let next = b.op(Op::Min, &[next, end]);
                let last =
                    Verbatim::remainder(&mut this.rw).loop_over(lp, &header.resumed(&last, next));
                return this.after_clip(lp, last, next, false);
            }
            let is_done = b.op(Op::Le, &[end, last[0]]);
            guard(b, is_done, &last);
            last
        })
    }
}

/// The first iteration in which a clip's hazard may hold, or `end`.
fn clipped(formulas: &mut Formulas<'_, '_>, clips: &[Clip], start: Value, end: Value) -> Value {
    fn key(clip: &Clip) -> impl std::hash::Hash + Eq {
        (&clip.context, &clip.bound.scale, clip.bound.rest.shape())
    }
    let mut earliest = FxHashMap::default();
    for (position, clip) in clips.iter().enumerate() {
        let rank = (clip.bound.rest.constant_term(), position);
        earliest.entry(key(clip)).and_modify(|best| *best = rank.max(*best)).or_insert(rank);
    }
    let mut safe_end = end;
    for (position, clip) in clips.iter().enumerate() {
        if earliest[&key(clip)].1 == position {
            let first = formulas.threshold(&clip.bound, start);
            let is_unreached = formulas.rules_out(&clip.context);
            let first = formulas.rw.b.op(Op::Select, &[is_unreached, end, first]);
            safe_end = formulas.rw.b.op(Op::Min, &[safe_end, first]);
        }
    }
    safe_end
}
