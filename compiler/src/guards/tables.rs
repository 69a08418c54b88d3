//! Loop versioning for tables: a subscript of few bits needs no check in an array that has room for all.
//!
//! ```text
//! for i in 0..n { check b[i] < t.len(); t[b[i]] }   =>   if t.len() >= 256 { for i in 0..n { t[b[i]] } }
//!                                                        else { the loop as it was }
//! ```
//!
//! A shorter table is no error, so the other version is planned like any loop.

use rustc_hash::FxHashSet;

use crate::ir::{Function, Inst, Interval, Loop, LoopRole, Op, Rewrite, Rewriter, Value, When};
use crate::loops::{Assumption, Fallback, can_afford_version, loop_over, version_loop};

/// Few tables have an entry for every number of 16 bits.
const MOST_ENTRIES: i128 = (1 << 16) - 1;

pub fn version(f: &Function) -> Option<Function> {
    let has_work = f.loops(&f.body).any(|l| !table_checks(f, l).is_empty());
    has_work.then(|| Versioner { rw: Rewriter::new(f), passing: FxHashSet::default() }.run())
}

/// The checks in `l` of small subscripts from data, each with what makes it pass.
fn table_checks<'a>(f: &'a Function, l: Loop<'a>) -> Vec<(&'a Inst, Assumption)> {
    if l.info.role != LoopRole::Source || !can_afford_version(f, l) {
        return Vec::new();
    }
    let mut loaded = FxHashSet::<Value>::default();
    let mut found = Vec::new();
    for inst in f.walk(l.body) {
        let is_moving_load = inst.op.reads().is_some() && f.is_inside(inst.args[0], l.body);
        if is_moving_load || inst.args.iter().any(|arg| loaded.contains(arg)) {
            loaded.extend(&inst.results);
        }
        if let Op::Check(_) = inst.op
            && let Some([subscript, extent]) = f.operands(inst.args[0], &Op::InRange)
            && let range = f.range(subscript)
            && loaded.contains(&subscript)
            && !f.is_inside(extent, l.body)
            && range.within(0, (MOST_ENTRIES - 1).min(f.range(extent).high - 1))
        {
            found.push((
                inst,
                Assumption::value_within(f, extent, Interval::at_least(range.high + 1)),
            ));
        }
    }
    found
}

struct Versioner<'a> {
    rw: Rewriter<'a>,
    /// The checks that the version being copied does without.
    passing: FxHashSet<*const Inst>,
}

impl<'a> Rewrite<'a> for Versioner<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if self.passing.contains(&std::ptr::from_ref(inst)) {
            return;
        }
        let Some(l) = inst.as_loop().filter(|_| self.passing.is_empty()) else {
            return self.copy(inst);
        };
        let (checks, assumptions): (Vec<_>, Vec<_>) =
            table_checks(self.rw.source, l).into_iter().unzip();
        if checks.is_empty() {
            return self.copy(inst);
        }
        version_loop(self, l, &assumptions, Fallback::Planned(When::FullTables, l.info), |pass| {
            pass.passing.extend(checks.into_iter().map(std::ptr::from_ref));
            let header = pass.rw.header(l);
            let results = loop_over(pass, l, *l.info, &header);
            pass.passing.clear();
            results
        });
    }
}
