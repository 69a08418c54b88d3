//! Pipelines: loop nests, the *stages*, that hand their results on through arrays.
//!
//! [`fills`] keeps of each dynamic array's fill what can be read. [`runs`] puts neighbouring stages
//! behind one guard, after which none can fail, and so their order is free but for their dependences.
//! Producers are then [`inline`]d into their consumers where that is cheap, and nests that go element by
//! element are [`merge`]d. What is left is gathered into [`groups`], which are [`fuse`]d a few rows at a time, with windows in place of their arrays.
//!
//! All roundings are settled before, so nothing here changes one.

mod arithmetic;
mod bands;
mod fills;
mod footprint;
mod fuse;
mod groups;
mod inline;
mod merge;
mod reach;
mod runs;
mod survey;
mod tiles;

use crate::guards::hides_wrapping_within_loops;
use crate::ir::Function;
use crate::passes::{self, remove_dead_code, simplify};
use crate::runner::Runner;

/// After [`place_fills`].
pub fn stage(run: &mut Runner<'_>) {
    let mut remarked = run.report.clone();
    let is_useful = |f: &_| run.function.may_allocate() || groups::exist(f);
    let Some(mut guarded) = runs::guard(&run.function, &mut remarked, |_| true).filter(is_useful)
    else {
        return;
    };
    // Inlining and merging look through loads, and the checks that would show the wrapping then go.
    guarded.may_wrap |= hides_wrapping_within_loops(&run.function);
    run.report = remarked;
    run.pass("guard_stages", |_, _, _| guarded);
    // A run gives every stage's last counter, and one that is used keeps its stage from being merged.
    run.optional("remove_dead_code", |f, _| remove_dead_code::run(f));
    while run.optional("inline_stage", inline::first_producer)
        || run.optional("merge_stages", merge::first_pair)
    {
        run.optional("simplify", |f, _| simplify::run(f));
        run.optional("drop_unread", |f, _| runs::drop_unread(f));
        run.optional("remove_dead_code", |f, _| remove_dead_code::run(f));
    }
    let cpu = run.target.cpu;
    run.optional("fuse_stages", |f, report| fuse::run(f, &cpu, report));
    run.pass("uncheck_stages", |f, _, report| runs::drop_checks(f, report));
    passes::canonicalize(run);
}

/// Before parallel loops are outlined: cuts their pipelines into bands, if the loops `are_independent`
/// both before and after.
pub fn band(run: &mut Runner<'_>, are_independent: fn(&Function) -> bool) {
    let cpu = run.target.cpu;
    run.optional("band_stages", |f, report| {
        (f.may_allocate() && f.has_parallel_loop() && are_independent(f)).then_some(())?;
        let mut remarked = report.clone();
        let banded = bands::run(f, &cpu, &mut remarked).filter(are_independent)?;
        *report = remarked;
        Some(banded)
    });
}

/// The only part that is not optional.
pub fn place_fills(run: &mut Runner<'_>) {
    run.optional("place_fills", fills::place);
}
