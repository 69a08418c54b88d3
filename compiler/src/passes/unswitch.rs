//! Loop unswitching: takes a branch on a loop-invariant condition out of a small loop.
//!
//! ```text
//! for i in 0..n { if c { a } else { b } }   =>   if c { for i in 0..n { a } } else { for i in 0..n { b } }
//! ```
//!
//! It only makes the two copies. Simplification then folds the branch in each. It runs after
//! hoisting, and splits a nest at its outermost loop that it can, at most once.

use crate::ir::*;
use crate::loops::{Assumption, Fallback, version_loop};
use crate::report::{Remark, Report};

/// A larger loop gains too little from losing one branch.
const MOST_COPIED: usize = 100;

pub fn run(f: &Function, report: &mut Report) -> Option<Function> {
    let has_work = f.loops(&f.body).any(|it| invariant_branch(f, it).is_some());
    has_work.then(|| Unswitcher { rw: Rewriter::new(f), report }.run())
}

fn invariant_branch<'a>(f: &'a Function, it: Loop<'a>) -> Option<&'a Inst> {
    let is_open = it.info.role == LoopRole::Source && f.walk(it.body).nth(MOST_COPIED).is_none();
    let mut insts = f.walk(it.body).take_while(|_| is_open);
    insts.find(|inst| inst.op == Op::If { rare: false } && !f.is_inside(inst.args[0], it.body))
}

struct Unswitcher<'a, 'r> {
    rw: Rewriter<'a>,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Unswitcher<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((it, branch)) =
            inst.as_loop().and_then(|it| Some((it, invariant_branch(self.rw.source, it)?)))
        else {
            return self.copy(inst);
        };
        let fallback = Fallback::Planned(When::Condition(branch.span.line), it.info);
        version_loop(&mut self.rw, it, &[Assumption::Holds(branch.args[0])], fallback, |rw| {
            rw.copied(inst)
        });
        self.report.remark(it.id(), inst.span, Remark::Unswitched);
    }
}
