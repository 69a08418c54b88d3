//! Turns checks into guards.
//!
//! A check that cannot fail goes. One that can is replaced, where possible, by a guard before its
//! loop, with a copy of the loop as written behind it. What is left stays where it is.

mod copies;
mod cuts;
mod formula;
mod hazard;
mod merge;
mod plan;
mod prove;
mod remarks;
mod requires;
mod split;
mod widen;

use crate::pipeline::Runner;

pub fn place(run: &mut Runner<'_>) {
    run.pass("prove", |f, _, report| prove::prove(f, report));
    let cuts = cuts::find(&run.function);
    if !cuts.is_empty() {
        run.pass("split", |f, _, report| split::split(f, &cuts, report));
        run.pass("prove", |f, _, report| prove::prove(f, report));
    }
    run.pass("widen", |f, _, report| widen::widen(f, report));
    run.pass("merge_checks", |f, _, _| merge::merge(f));
    run.pass("hoist_requires", |f, _, _| requires::hoist(f));
}
