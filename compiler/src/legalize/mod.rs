//! Rewrites vector code into the registers and instructions that a target has.
//!
//! `split` walks the function and cuts each vector into registers. It makes every instruction
//! through a `Machine`, which takes the target's row, or else a shared expansion from `expand`, or
//! else works lane by lane.

mod bounds;
mod expand;
mod expr;
mod machine;
mod price;
mod scalable;
mod split;
mod wide;

pub use price::Pricer;
pub use split::BLOCK_BITS;

use crate::ir::Function;
use crate::report::Report;
use crate::runner::Runner;
use crate::target::Target;

pub fn stage(run: &mut Runner<'_>) {
    if run.target.scalable {
        run.pass("expand_scalable", |f, target, _| scalable::expand(f, target));
    }
    run.pass("legalize", |f, target, report| split::split(f, target, report).0);
}

/// What [`stage`] would make of `f`, for pricing it, and whether any work is done lane by lane.
fn trial(f: &Function, target: &Target) -> (Function, bool) {
    let expanded = target.scalable.then(|| scalable::expand(f, target));
    split::split(expanded.as_ref().unwrap_or(f), target, &mut Report::default())
}
