//! The scalar optimizations, one to a file, and the order in which they run.
//!
//! A pass gives `None` if it finds nothing to do, which it tries to find out without building a
//! function. No pass knows a tier's name, or the plan that a loop will get.

mod apply_fp_words;
pub mod count_loops;
pub mod divide;
mod drop_fences;
mod expose_checks;
pub mod hoist;
pub mod narrow;
mod promote_locals;
mod reassociate;
mod recognise_idioms;
mod relax;
pub mod remove_dead_code;
mod round_recurrences;
mod separate_chains;
mod share_loads;
mod shorten_counters;
mod shorten_lives;
pub mod simplify;
mod support;
mod unroll;
mod unswitch;
mod version_layouts;
mod weigh_sums;
mod widen_recurrences;

use crate::ir::{Aliasing, Function, LoopRole};
use crate::runner::Runner;

pub use apply_fp_words::apply_fp_words;
pub use expose_checks::expose_checks;
pub use simplify::Canonical;
pub use support::conditions::arms;

const DEEPEST_COUNTED_NEST: usize = 4;

/// Makes every rewrite that may change how an element is rounded, before any loop is versioned, so
/// that all versions round alike. Only these passes are correct under [`Aliasing::Any`].
pub fn settle_roundings(run: &mut Runner<'_>) {
    let target = run.target;
    run.optional("unroll", unroll::fully);
    run.optional("promote_locals", |f, _| promote_locals::run(f));
    run.optional("round_recurrences", |f, _| round_recurrences::run(f));
    run.optional("simplify", |f, _| simplify::run(f));
    let are_apart = run.function.aliasing != Aliasing::Any;
    if are_apart && run.optional("count_loops", |f, _| count_loops::exactly(f)) {
        run.optional("unroll", unroll::fully);
        run.optional("promote_locals", |f, _| promote_locals::run(f));
        run.optional("simplify", |f, _| simplify::run(f));
    }
    if run.optional("relax", |f, report| relax::run(f, target, report)) {
        run.optional("drop_fences", |f, _| drop_fences::run(f));
    }
}

/// Before guards are placed.
pub fn prepare(run: &mut Runner<'_>) {
    run.optional("version_layouts", |f, _| version_layouts::run(f));
    settle_roundings(run);
    clean_up(run, hoist::keeping_nests);
    // Hoisting shows more steps and conditions to be invariant, one loop of a nest at a time.
    let mut is_untidy = run.optional("unswitch", unswitch::run);
    for _ in 0..DEEPEST_COUNTED_NEST {
        is_untidy |= run.optional("count_loops", |f, _| count_loops::with_versions(f));
        if !std::mem::take(&mut is_untidy) {
            break;
        }
        canonicalize(run);
    }
}

/// After guards are placed, before vectorization.
pub fn optimize(run: &mut Runner<'_>) {
    canonicalize(run);
    let mut changed = run.optional("reassociate", |f, _| reassociate::run(f));
    if run.target.register_bits > 0 {
        let target = run.target;
        changed |= run.optional("weigh_sums", weigh_sums::run);
        changed |= run.optional("divide", divide::run);
        changed |=
            run.optional("recognise_idioms", |f, report| recognise_idioms::run(f, target, report));
        // Needless conversions and dead code would ask for bits that nothing needs.
        if changed {
            run.optional("simplify", |f, _| simplify::run(f));
            run.optional("remove_dead_code", |f, _| remove_dead_code::run(f));
        }
        changed |= run.optional("narrow", |f, _| narrow::run(f));
        changed |= run.optional("shorten_counters", |f, _| shorten_counters::run(f));
    }
    if changed {
        clean_up(run, hoist::keeping_nests);
    }
    let target = run.target;
    run.optional("shorten_lives", |f, _| shorten_lives::run(f, target));
}

/// After vectorization.
pub fn tidy(run: &mut Runner<'_>) {
    let f = &run.function;
    let has_vectors = f.loops(&f.body).any(|l| l.info.role == LoopRole::Vector);
    if run.optional("unroll", unroll::as_asked) || has_vectors {
        run.optional("simplify", |f, _| simplify::run(f));
    }
    let target = run.target;
    run.optional("widen_recurrences", |f, _| widen_recurrences::run(f, target));
    clean_up(run, hoist::with_loads);
    run.optional("share_loads", |f, _| share_loads::run(f, target));
    run.optional("separate_chains", |f, _| separate_chains::run(f, target));
}

/// After legalization. Makes no operation that the target lacks.
pub fn finish(run: &mut Runner<'_>) {
    clean_up(run, hoist::with_loads);
}

/// Brings back the form that the loop analyses expect, after a pass has rewritten loops.
pub fn canonicalize(run: &mut Runner<'_>) {
    run.optional("simplify", |f, _| simplify::run(f));
    clean_up(run, hoist::keeping_nests);
}

fn clean_up(run: &mut Runner<'_>, hoist: fn(&Function) -> Option<Function>) {
    run.optional("remove_dead_code", |f, _| remove_dead_code::run(f));
    run.optional("hoist", |f, _| hoist(f));
}
