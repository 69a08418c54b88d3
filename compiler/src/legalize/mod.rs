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
use crate::pipeline::Runner;
use crate::report::Report;
use crate::target::Target;

pub fn stage(run: &mut Runner<'_>) {
    run.pass("legalize", |f, target, report| legalize(f, target, report).0);
}

/// Also tells whether any work is done lane by lane.
fn legalize(f: &Function, target: &Target, report: &mut Report) -> (Function, bool) {
    let prepared = target.scalable.then(|| scalable::prepare(f, target));
    split::split(prepared.as_ref().unwrap_or(f), target, report)
}
