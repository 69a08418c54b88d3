//! Bounds check elimination, by proof and by speculation.
//!
//! ```text
//! for i in 0..n { check i < len; .. }   =>   speculate { guard n <= len; for i in 0..n { .. } }
//!                                            else      { for i in 0..n { check i < len; .. } }
//! ```
//!
//! A check that cannot fail goes. One that can is replaced, where possible, by a *guard* before its
//! loop. A guard that fails deoptimizes: the *conservative* copy of the loop takes over, and reports
//! any error as the source would. What is left stays where it is.
//!
//! A *hazard* is one way in which a check can fail: a conjunction of inequalities that holds then.

mod cases;

mod cuts;

mod hazard;
mod inspect;
mod lags;
mod merge;
mod offsets;
mod plan;
mod prove;
mod remarks;
mod requires;
mod searches;
mod split;
mod tables;
mod widen;
mod wrapping;

pub use self::plan::Cover;
use self::remarks::Remarks;
pub use self::wrapping::hides_wrapping_within_loops;
use crate::runner::Runner;

/// The most iterations by which a subscript may lag the counter, and be made to follow it.
const LONGEST_LAG: usize = 2;

pub fn place(run: &mut Runner<'_>) {
    let mut remarks = Remarks::default();
    for _ in 0..LONGEST_LAG {
        if !run.optional("peel_lags", lags::peel) {
            break;
        }
    }
    run.function.may_wrap |= wrapping::is_hidden(&run.function);
    run.optional("bound_offsets", |f, _| offsets::bound(f));
    run.pass("prove", |f, _, _| prove::prove(f, &mut remarks));
    if run.target.register_bits > 0 && run.optional("inspect_subscripts", inspect::inspect) {
        run.pass("prove", |f, _, _| prove::prove(f, &mut remarks));
    }
    let cuts = cuts::find(&run.function);
    if !cuts.is_empty() {
        run.pass("split", |f, _, report| split::split(f, &cuts, report));
        run.pass("prove", |f, _, _| prove::prove(f, &mut remarks));
    }
    run.optional("version_tables", |f, _| tables::version(f));
    let mut plan = plan::plan(&run.function, &mut remarks);
    if !plan.versions.is_empty() {
        run.pass("version_searches", |f, _, report| searches::version(f, &plan.versions, report));
        plan = plan::plan(&run.function, &mut remarks);
    }
    run.function.may_wrap |= plan.may_wrap;
    if !plan.covered.is_empty() {
        run.pass("widen", |f, _, _| widen::widen(f, &plan));
    }
    if merge::has_any_outside_loops(&run.function, &run.function.body) {
        run.pass("merge_checks", |f, _, _| merge::merge(f));
    }
    if requires::has_any_in_a_loop(&run.function) {
        run.pass("hoist_requires", |f, _, _| requires::hoist(f));
    }
    remarks.write(&mut run.report);
}
