//! Legalization of types and operations: rewrites vector code into the registers and instructions
//! that a target has.
//!
//! ```text
//! c: <16 x u8> = count_ones a
//!     =>   one instruction on NEON; two table lookups and an addition on AVX2
//! c: <32 x u8> = add a, b       =>   on NEON, an `add` for each of two registers
//! ```
//!
//! `split` walks the function and cuts each vector into registers. It makes every instruction
//! through a `Machine`, which takes the row of the target's table, or else a shared expansion from
//! `expand`, or else scalarizes. Every operation can be legalized, but only the last way is sure to
//! exist, and it is slow: `price` tells the vectorizer what each would cost.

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
