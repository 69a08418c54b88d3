//! The passes that do not depend on a plan: one verb to a file.
//!
//! A pass gives `None` if it finds nothing to do, which it tries to find out without building a
//! function.

mod apply_fp_words;
mod count_loops;
mod divide;
mod drop_fences;
mod expose_checks;
pub(crate) mod hoist;
mod narrow;
mod promote_locals;
mod reassociate;
mod recognise_idioms;
mod relax;
pub(crate) mod remove_dead_code;
mod shorten_counters;
pub(crate) mod simplify;
mod support;
mod unroll;
mod unswitch;

use crate::ir::Function;
use crate::pipeline::Runner;
use crate::report::{LoopReport, Report};
pub use apply_fp_words::apply_fp_words;
pub use expose_checks::expose_checks;
pub use simplify::Canonical;

const DEEPEST_COUNTED_NEST: usize = 4;

/// Before guards are placed. Leaves no fence, and settles every element-wise rounding.
pub fn prepare(run: &mut Runner<'_>) {
    let target = run.target;
    pass(run, "unroll", unroll::fully);
    pass(run, "promote_locals", |f, _| promote_locals::run(f));
    pass(run, "simplify", |f, _| simplify::run(f));
    if pass(run, "count_loops", |f, _| count_loops::run(f)) {
        pass(run, "unroll", unroll::fully);
        pass(run, "promote_locals", |f, _| promote_locals::run(f));
        pass(run, "simplify", |f, _| simplify::run(f));
    }
    if pass(run, "relax", |f, report| relax::run(f, target, report)) {
        pass(run, "drop_fences", |f, _| drop_fences::run(f));
    }
    clean_up(run, hoist::keeping_nests);
    // Hoisting shows more steps and conditions to be invariant, one loop of a nest at a time.
    let mut is_untidy = pass(run, "unswitch", unswitch::run);
    for _ in 0..DEEPEST_COUNTED_NEST {
        is_untidy |= pass(run, "count_loops", |f, _| count_loops::run(f));
        if !std::mem::take(&mut is_untidy) {
            break;
        }
        pass(run, "simplify", |f, _| simplify::run(f));
        clean_up(run, hoist::keeping_nests);
    }
}

/// Takes the place of [`prepare`] where arrays may overlap, and so every access stays as written.
pub fn unfence(run: &mut Runner<'_>) {
    pass(run, "drop_fences", |f, _| drop_fences::verbatim(f));
}

/// After guards are placed, before vectorization.
pub fn optimize(run: &mut Runner<'_>) {
    pass(run, "simplify", |f, _| simplify::run(f));
    clean_up(run, hoist::keeping_nests);
    let mut changed = pass(run, "reassociate", |f, _| reassociate::run(f));
    if run.target.register_bits > 0 {
        changed |= pass(run, "divide", divide::run);
        changed |= pass(run, "recognise_idioms", recognise_idioms::run);
        // Needless conversions and dead code would ask for bits that nothing needs.
        if changed {
            pass(run, "simplify", |f, _| simplify::run(f));
            pass(run, "remove_dead_code", |f, _| remove_dead_code::run(f));
        }
        changed |= pass(run, "narrow", |f, _| narrow::run(f));
        changed |= pass(run, "shorten_counters", |f, _| shorten_counters::run(f));
    }
    if changed {
        clean_up(run, hoist::keeping_nests);
    }
}

/// After vectorization.
pub fn tidy(run: &mut Runner<'_>) {
    if pass(run, "unroll", unroll::as_asked) || run.report.loops.iter().any(is_planned) {
        pass(run, "simplify", |f, _| simplify::run(f));
    }
    clean_up(run, hoist::with_loads);
}

/// After legalization. Makes no operation that the target lacks.
pub fn finish(run: &mut Runner<'_>) {
    clean_up(run, hoist::with_loads);
}

fn is_planned(entry: &LoopReport) -> bool {
    entry.lanes.is_some() || entry.interleave > 1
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
