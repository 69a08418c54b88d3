//! Gives a loop around a search a version for arrays that are long enough for the whole search.
//!
//! A search may end before its array does, so its checks only clip it. That keeps lanes from the
//! loop around it, and most arrays are long enough anyway.

use dslc_dsl::Vectorize;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::loop_over;
use super::formula::Formulas;
use super::hazard::Hazard;
use super::widen::none_of;
use crate::ir::{Function, Inst, Op, Rewrite, Rewriter, Value};
use crate::report::{RemarkKind, Report};

/// The checks of one loop's searches, and the hazards without which none of them fails.
#[derive(Debug, Default)]
pub struct Ample {
    pub checks: FxHashSet<*const Inst>,
    pub hazards: Vec<Hazard>,
}

/// `versions` are by the counter of their loop.
pub fn version(f: &Function, versions: &FxHashMap<Value, Ample>, report: &mut Report) -> Function {
    Versioner { rw: Rewriter::new(f), versions, report, current: None }.run()
}

struct Versioner<'a, 'v> {
    rw: Rewriter<'a>,
    versions: &'v FxHashMap<Value, Ample>,
    report: &'v mut Report,
    current: Option<&'v Ample>,
}

impl<'a> Rewrite<'a> for Versioner<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if self.current.is_some_and(|ample| ample.checks.contains(&std::ptr::from_ref(inst))) {
            return;
        }
        let Some((lp, ample)) =
            inst.as_loop().and_then(|lp| Some((lp, self.versions.get(&lp.counter)?)))
        else {
            return self.copy(inst);
        };
        let is_ample = none_of(&mut Formulas::new(&mut self.rw, lp.body), &ample.hazards);
        if self.rw.b.int_constant(is_ample) == Some(0) {
            return self.copy(inst);
        }
        // Only the first version can be vectorized as a pragma demands.
        let (args, mut clipped) = (self.rw.get_all(&inst.args), *lp.info);
        if clipped.hints.vectorize.is_some_and(|asked| asked != Vectorize::Disable) {
            clipped.hints = Default::default();
        }
        let text =
            "arrays that are long enough for every search inside it have a version without checks";
        self.report.of(inst.span).remark(RemarkKind::Guard, inst.span, text);
        let blocks = [(Some(ample), *lp.info), (None, clipped)].map(|(current, info)| {
            self.current = current;
            self.rw.b.open(&[]);
            let results = loop_over(self, inst, info, &args);
            self.rw.b.close(results)
        });
        let results = self.rw.b.control(Op::If { rare: false }, &[is_ample], blocks.into());
        self.rw.set_all(&inst.results, &results);
    }
}
