//! Plans loops and turns them into vector code.
//!
//! Each loop of a nest is lifted out (`isolate`), its branches become conditions (`flatten`), and
//! `legality` finds the order in which its parts can run for many iterations at once. `plan` emits
//! candidates and has them priced (`estimate`); `decide` picks one loop of each nest; and `apply`
//! has `emit` put the winner in place.

mod apply;
mod decide;
mod emit;
mod estimate;
mod flatten;
mod isolate;
mod legality;
mod plan;

use crate::pipeline::Runner;

pub fn stage(run: &mut Runner<'_>) {
    run.pass("vectorize", apply::vectorize);
}
