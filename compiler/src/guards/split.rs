//! Index-set splitting: cuts a loop into edges, and an interior in which its tests of the counter
//! have one answer.
//!
//! ```text
//! for i in 0..n { if i > 0 { a } else { b } }
//!     =>   for i in 0..min(1, n) { .. }; for i in 1..n { .. }
//! ```
//!
//! It only makes the copies, so any cuts give the same results; `prove` then folds the tests. Of
//! nested loops at most one is split, and its body has at most 2,000 instructions.

use rustc_hash::FxHashMap;

use super::cuts::Cuts;
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Value};
use crate::loops::{Formulas, Part, split_range};
use crate::report::{Remark, Report};

pub fn split(f: &Function, cuts: &FxHashMap<Value, Cuts>, report: &mut Report) -> Function {
    Split { rw: Rewriter::new(f), cuts, report }.run()
}

struct Split<'a> {
    rw: Rewriter<'a>,
    cuts: &'a FxHashMap<Value, Cuts>,
    report: &'a mut Report,
}

/// Whether a loop inside `lp` starts at a multiple of its counter.
fn steps_over_chunks(f: &Function, lp: Loop<'_>) -> bool {
    let is_multiple =
        |start| f.operands::<2>(start, &Op::Mul).is_some_and(|it| it.contains(&lp.counter));
    f.loops(lp.body).any(|inner| is_multiple(inner.start))
}

impl<'a> Rewrite<'a> for Split<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((lp, cuts)) =
            inst.as_loop().and_then(|lp| Some((lp, self.cuts.get(&lp.counter)?)))
        else {
            return self.copy(inst);
        };
        let parts = self.parts(lp, cuts);
        split_range(&mut self.rw, lp, &parts, |_, _| ());
        let remark = match cuts.collision {
            Some(_) => Remark::SplitAtCollision,
            None => Remark::SplitAtEdges { parts: parts.len() },
        };
        self.report.remark(lp.id(), inst.span, remark);
    }
}

impl<'a> Split<'a> {
    /// Each part starts where those before it have ended, or is empty.
    fn parts(&mut self, lp: Loop<'a>, cuts: &Cuts) -> Vec<Part> {
        let is_chunked = steps_over_chunks(self.rw.source, lp);
        let part = |range: [Value; 2], may_be_long: bool| match () {
            () if may_be_long => Part::Long(range),
            // The last chunk is all of a short input, so its loops are worth vectorizing.
            () if is_chunked => Part::Short(range, 1),
            () => Part::Edge(range),
        };
        let (mut start, end) = (self.rw.get(lp.start), self.rw.get(lp.end));
        let mut formulas = Formulas::new(&mut self.rw, lp.body);
        let (mut parts, mut last_may_be_long) = (Vec::new(), true);
        let (opening, closing) = (&cuts.opening, &cuts.closing);
        for (thresholds, choice, [before, after]) in [
            (&opening.thresholds, Op::Max, [opening.may_be_long, true]),
            (&closing.thresholds, Op::Min, [true, closing.may_be_long]),
            (&cuts.second_wrap, Op::Min, [closing.may_be_long; 2]),
        ] {
            let all: Vec<Value> = thresholds.iter().map(|x| formulas.threshold(x, start)).collect();
            let b = &mut formulas.rw.b;
            let cut = all.into_iter().reduce(|x, y| b.op(choice.clone(), &[x, y]));
            if let Some(cut) = cut.filter(|_| last_may_be_long) {
                parts.push(part([start, b.op(Op::Min, &[cut, end])], before));
                (start, last_may_be_long) = (b.op(Op::Max, &[start, cut]), after);
            }
        }
        for (threshold, is_long) in cuts.collision.iter().flatten().zip([true, false]) {
            let cut = formulas.threshold(threshold, start);
            let b = &mut formulas.rw.b;
            parts.push(part([start, b.op(Op::Min, &[cut, end])], is_long));
            start = b.op(Op::Max, &[start, cut]);
        }
        parts.push(part([start, end], last_may_be_long));
        parts
    }
}
