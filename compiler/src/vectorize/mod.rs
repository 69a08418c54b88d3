//! Plans loops and turns them into vector code.
//!
//! Each loop of a nest is lifted out (`isolate`), its branches become conditions (`if_conversion`), and
//! `legality` finds the order in which its parts can run for many iterations at once; each cycle among
//! them must be a `recurrence`. `plan` builds candidates and has them priced (`estimate`); `decide`
//! picks one loop of each nest; and `apply` has `emit` put the winner in place.

mod apply;
mod decide;
mod emit;
mod estimate;
mod if_conversion;
mod isolate;
mod legality;
mod load_speculation;
mod merge_checks;
mod merge_stores;
mod narrow_subscripts;
mod nests;
mod plan;
mod prepare;
mod recurrence;
mod seal;
mod shuffles;
mod slp;
mod tabulate;

pub use self::estimate::NOMINAL_VSCALE;
use crate::legalize::Pricer;
use crate::passes;
use crate::runner::Runner;

pub fn stage(run: &mut Runner<'_>) {
    let target = run.target;
    let mut pricer = Pricer::new(target);
    let mut changed = run.optional("carry_loads", |f, _| prepare::carry_loads(f));
    changed |= nests::stage(run, &mut pricer);
    changed |= run.optional("promote_elements", |f, _| prepare::promote_elements(f));
    changed |= run.optional("carry_stores", |f, _| {
        prepare::carry_stores(f, target.register_bits > 0 && !target.scalable)
    });
    if target.register_bits > 0 {
        changed |= run.optional("reroll", |f, _| prepare::reroll(f));
        changed |= run.optional("tabulate", |f, report| tabulate::run(f, &mut pricer, report));
        changed |= run.optional("version_strides", prepare::version_strides);
        changed |= run.optional("search_backward", prepare::search_backward);
        changed |= run.optional("promote_indices", |f, _| prepare::promote_indices(f));
        changed |= run.optional("carry_kept", |f, _| prepare::carry_kept(f));
        changed |= run.optional("split_at_limits", |f, _| prepare::split_at_limits(f));
        changed |= run.optional("separate_extremes", |f, _| prepare::separate_extremes(f));
        changed |= run.optional("assume_numbers", |f, _| prepare::assume_numbers(f));
        changed |= run.optional("narrow_extremes", |f, _| prepare::narrow_extremes(f));
        changed |=
            run.optional("privatize", |f, report| prepare::privatize(f, &target.cpu, report));
    }
    if target.register_bits >= 8 * target.cpu.line_bytes {
        changed |= run.optional("carry_neighbours", |f, _| prepare::carry_neighbours(f));
    }
    if changed {
        passes::canonicalize(run);
    }
    run.optional("slp", |f, report| slp::run(f, &mut pricer, report));
    run.pass("vectorize", |f, _, report| apply::vectorize(f, &mut pricer, report));
    run.optional("carry_vectors", |f, _| prepare::carry_vectors(f));

    run.optional("finish_together", |f, _| nests::finish_together(f));
}
