//! The passes that do not depend on a plan: one verb to a file.
//!
//! A pass gives `None` if it finds nothing to do, which it tries to find out without building a
//! function.

mod drop_fences;
mod expose_checks;
mod hoist;
mod remove_dead_code;
mod simplify;
mod support;
mod unroll;

use crate::ir::Function;
use crate::pipeline::Runner;
use crate::report::Report;
pub use expose_checks::expose_checks;
pub use simplify::Canonical;

/// Before guards are placed. Leaves no fence, and settles every element-wise rounding.
pub fn prepare(run: &mut Runner<'_>) {
    pass(run, "unroll", unroll::fully);
    pass(run, "simplify", |f, _| simplify::run(f));
    pass(run, "drop_fences", |f, _| drop_fences::run(f));
    clean_up(run, hoist::keeping_nests);
}

/// After guards are placed, before vectorization.
pub fn optimize(run: &mut Runner<'_>) {
    pass(run, "simplify", |f, _| simplify::run(f));
    clean_up(run, hoist::keeping_nests);
}

/// After vectorization.
pub fn tidy(run: &mut Runner<'_>) {
    pass(run, "unroll", unroll::as_asked);
    pass(run, "simplify", |f, _| simplify::run(f));
    clean_up(run, hoist::with_loads);
}

/// After legalization. Makes no operation that the target lacks.
pub fn finish(run: &mut Runner<'_>) {
    clean_up(run, hoist::with_loads);
}

fn clean_up(run: &mut Runner<'_>, hoist: fn(&Function) -> Option<Function>) {
    pass(run, "remove_dead_code", |f, _| remove_dead_code::run(f));
    pass(run, "hoist", |f, _| hoist(f));
}

/// Runs a pass, and tells whether it had anything to do.
fn pass(
    run: &mut Runner<'_>,
    name: &'static str,
    pass: impl FnOnce(&Function, &mut Report) -> Option<Function>,
) -> bool {
    let changed = pass(&run.function, &mut run.report);
    changed.map(|function| run.pass(name, |_, _, _| function)).is_some()
}
