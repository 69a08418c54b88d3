//! Cuts a loop into edges and an interior in which its tests of the counter have one answer.
//!
//! Any cuts give the same results. The next round of proofs then finds the answers.

use rustc_hash::FxHashMap;

use super::copies::{Verbatim, loop_over, resumed, unless_stopped};
use super::cuts::Cuts;
use super::formula::Formulas;
use crate::ir::{Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter, Value};
use crate::report::{RemarkKind, Report};

pub fn split(f: &Function, cuts: &FxHashMap<Value, Cuts>, report: &mut Report) -> Function {
    Split { rw: Rewriter::new(f), cuts, report }.run()
}

struct Split<'a> {
    rw: Rewriter<'a>,
    cuts: &'a FxHashMap<Value, Cuts>,
    report: &'a mut Report,
}

#[derive(Clone, Copy)]
struct Part {
    start: Value,
    end: Value,
    may_be_long: bool,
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
        let initial = self.rw.get_all(lp.initial);
        let results = self.chain(lp, &parts, &initial);
        self.rw.set_all(&inst.results, &results);
        let text = format!(
            "the loop is cut into {} parts, so that its main part need not compare the counter \
             with the edges",
            parts.len()
        );
        self.report.of(inst.span).remark(RemarkKind::Guard, inst.span, text);
    }
}

impl<'a> Split<'a> {
    /// Each part starts where those before it have ended, or is empty.
    fn parts(&mut self, lp: Loop<'a>, cuts: &Cuts) -> Vec<Part> {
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
                parts.push(Part { start, end: b.op(Op::Min, &[cut, end]), may_be_long: before });
                (start, last_may_be_long) = (b.op(Op::Max, &[start, cut]), after);
            }
        }
        parts.push(Part { start, end, may_be_long: last_may_be_long });
        parts
    }

    /// Runs `parts` until one stops, and returns what the whole loop would.
    fn chain(&mut self, lp: Loop<'a>, parts: &[Part], carried: &[Value]) -> Vec<Value> {
        let Some((part, later)) = parts.split_first() else {
            let bounds = self.rw.get_all(&[lp.start, lp.end]);
            return [&[self.rw.b.op(Op::Max, &bounds)], carried].concat();
        };
        let args = resumed(&[&[part.start], carried].concat(), part.end, self.rw.get(lp.step));
        let last = if part.may_be_long {
            loop_over(&mut self.rw, lp.inst, *lp.info, &args)
        } else {
            Verbatim { rw: &mut self.rw, role: LoopRole::Remainder }.loop_over(lp.inst, &args)
        };
        unless_stopped(self, lp, last, part.end, |this, last| this.chain(lp, later, &last[1..]))
    }
}
