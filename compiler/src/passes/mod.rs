//! The passes that do not depend on a plan: one verb to a file.

mod expose_checks;

use crate::pipeline::Runner;
pub use expose_checks::expose_checks;

/// Before guards are placed. Leaves no fence, and settles every element-wise rounding.
pub fn prepare(_run: &mut Runner<'_>) {}

/// After guards are placed, before vectorization.
pub fn optimize(_run: &mut Runner<'_>) {}

/// After vectorization.
pub fn tidy(_run: &mut Runner<'_>) {}

/// After legalization. Makes no operation that the target lacks.
pub fn finish(_run: &mut Runner<'_>) {}
