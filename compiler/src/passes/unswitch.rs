//! Takes a branch whose condition never changes out of a small loop, by making two copies of it.

use crate::ir::*;
use crate::report::{RemarkKind, Report};

/// The most instructions in a loop that is copied.
const MOST_COPIED: usize = 100;

/// Runs after hoisting, and splits a nest at its outermost loop that it can, at most once.
pub fn run(f: &Function, report: &mut Report) -> Option<Function> {
    let has_work =
        f.walk(&f.body).filter_map(Inst::as_loop).any(|it| steady_condition(f, &it).is_some());
    has_work.then(|| Unswitcher { rw: Rewriter::new(f), report }.run())
}

fn steady_condition(f: &Function, it: &Loop<'_>) -> Option<Value> {
    if f.walk(it.body).nth(MOST_COPIED).is_some() {
        return None;
    }
    let branches = f.walk(it.body).filter(|inst| inst.op == Op::If { rare: false });
    branches.map(|inst| inst.args[0]).find(|&condition| !f.is_inside(condition, it.body))
}

struct Unswitcher<'a, 'r> {
    rw: Rewriter<'a>,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Unswitcher<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    /// Simplification then folds the branch in each copy, where its condition is known.
    fn inst(&mut self, inst: &'a Inst) {
        let Some(condition) = inst.as_loop().and_then(|it| steady_condition(self.rw.source, &it))
        else {
            return self.copy(inst);
        };
        let rw = &mut self.rw;
        let copies = [(); 2].map(|()| {
            rw.b.open(&[]);
            rw.copy(inst);
            let results = rw.get_all(&inst.results);
            rw.b.close(results)
        });
        let condition = rw.get(condition);
        let results = rw.b.control(Op::If { rare: false }, &[condition], copies.into());
        rw.set_all(&inst.results, &results);
        let text = "has a copy for each outcome of a condition that does not change in it";
        self.report.of(inst.span).remark(RemarkKind::Transformation, inst.span, text);
    }
}
