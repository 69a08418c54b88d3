//! Pipelines: loop nests that hand their results on through arrays.

mod fills;

use crate::runner::Runner;

pub fn stage(run: &mut Runner<'_>) {
    place_fills(run);
}

/// All that correctness needs.
pub fn place_fills(run: &mut Runner<'_>) {
    run.optional("place_fills", |f, _| fills::place(f));
}
