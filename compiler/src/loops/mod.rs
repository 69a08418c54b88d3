//! What passes do to a whole loop: copy it, version it on an [`Assumption`], or split its range.

mod assumption;
mod copies;
mod formula;
mod ranges;
mod versioning;

pub use assumption::{Assumption, Hazard, Iterations, Parts};
pub use copies::{Verbatim, guard, has_stop, if_else, loop_over};
pub use formula::Formulas;
pub use ranges::{Part, split_range, unless_stopped};
pub use versioning::{Fallback, as_version, can_afford_version, version_loop};
