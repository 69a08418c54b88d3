//! Schedules loop nests before they are vectorized.
//!
//! [`search`] finds a nest's dependence vectors, builds the [`candidates`] that they allow, prices
//! each as the vectorizer would plan it, and keeps the cheapest. A [`schedule`] is made of these
//! primitives: [`distribute`], interchange and reversal ([`band`]), unroll-and-jam and skewing
//! ([`jam`]), tiling ([`blocks`], [`cores`], [`time_tiles`]), and packing ([`pack`]). Nests without gaps are
//! [`collapse`]d beforehand, and innermost loops are [`fuse`]d afterwards.

mod band;
mod blocks;
mod candidates;
mod collapse;
mod cores;
mod detach;
mod diagonal;
mod distribute;
mod fold;
mod fuse;
mod jam;
mod normalize;
mod operands;
mod pack;
mod partial_sums;
mod peel;
mod price;
mod reductions;
mod refine;
mod schedule;
mod search;
mod statement_order;
mod time_tiles;
mod unroll;
mod versions;
mod windows;

pub use self::reductions::finish_together;
use crate::ir::{Function, Inst, Loop};
use crate::legalize::Pricer;
use crate::passes::{self, hoist, remove_dead_code, simplify};
use crate::runner::Runner;

/// Larger nests are scheduled only on request.
const MAX_SIZE: usize = 400;

/// Tells whether anything has changed.
pub fn stage(run: &mut Runner<'_>, pricer: &mut Pricer<'_>) -> bool {
    let target = run.target;
    if target.register_bits == 0 {
        return run
            .optional("schedule_nests", |f, report| search::schedule_nests(f, pricer, report));
    }
    let mut changed = false;
    if run.optional("collapse_nests", collapse::collapse_nests) {
        passes::canonicalize(run);
        changed = true;
    }
    if run.optional("normalize_windows", |f, _| normalize::normalize_windows(f)) {
        passes::canonicalize(run);
        changed = true;
    }
    if run.optional("turn_diagonals", diagonal::turn_diagonals) {
        passes::canonicalize(run);
        changed = true;
    }
    if run.optional("split_cores", |f, report| cores::split_cores(f, &target.cpu, report))
        | run.optional("tile_time", |f, report| time_tiles::tile_time(f, &target.cpu, report))
    {
        passes::canonicalize(run);
        changed = true;
    }
    changed |=
        run.optional("schedule_nests", |f, report| search::schedule_nests(f, pricer, report));
    changed |= run.optional("fuse_loops", |f, report| fuse::fuse_loops(f, pricer, report));
    changed |=
        run.optional("peel_inner_loops", |f, report| peel::peel_inner_loops(f, target, report));
    let is_open = |l: Loop<'_>| !l.info.directives.stays_scalar;
    changed | run.optional("mark_independent", |f, _| refine::mark_independent_loops(f, is_open))
}

fn is_small_nest(f: &Function, l: Loop<'_>) -> bool {
    f.walk(l.body).nth(MAX_SIZE).is_none() && f.loops(l.body).next().is_some()
}

/// How many loops deep `inst` is.
fn height(f: &Function, inst: &Inst) -> usize {
    let inner = inst.blocks.iter().flat_map(|block| f.insts(block)).map(|inner| height(f, inner));
    inner.max().unwrap_or(0) + usize::from(inst.as_loop().is_some())
}

/// A candidate, cleaned up so that it is priced as it would run.
fn tidied(function: Function) -> Function {
    let passes = [simplify::run, remove_dead_code::run, hoist::keeping_nests];
    passes.iter().fold(function, |function, pass| pass(&function).unwrap_or(function))
}
