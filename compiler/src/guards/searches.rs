//! Loop versioning for a nest whose inner loop has an early exit.
//!
//! ```text
//! for i in 0..n { for k in 0..m { check i + k < len; if .. { break } } }
//!     =>   if n + m - 1 <= len { the nest without the check } else { as before }
//! ```
//!
//! Such a search may end before its array does, so a guard before it would deoptimize correct calls,
//! and its checks only shorten its range. That keeps the outer loop from being vectorized, though
//! most arrays are long enough for the whole search. It applies to small nests of two levels, whose
//! inner loop is counted.

use dslc_dsl::Vectorize;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Inst, Rewrite, Rewriter, Value, When};
use crate::loops::{Assumption, Fallback, Hazard, version_loop};
use crate::report::{Remark, Report};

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
        // Only the first version can be vectorized as a pragma demands.
        let mut clipped = *lp.info;
        if clipped.pragmas.vectorize.is_some_and(|asked| asked != Vectorize::Disable) {
            clipped.pragmas = Default::default();
        }
        self.report.remark(lp.id(), inst.span, Remark::VersionForLongArrays);
        let (is_ample, fallback) = (
            [Assumption::NoHazard(ample.hazards.clone())],
            Fallback::Planned(When::LongArrays, &clipped),
        );
        self.current = Some(ample);
        version_loop(self, lp, &is_ample, fallback, |pass| pass.copied(inst));
        self.current = None;
    }
}
