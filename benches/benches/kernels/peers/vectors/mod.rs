//! Hand-written code for the `wide` crate, which cuts its 512-bit types into this CPU's registers.
//! What is left after the last vector goes to the plain code.

mod nests;
mod searches;
mod streams;
mod sums;

pub use nests::*;
pub use searches::*;
pub use streams::*;
pub use sums::*;
use wide::f32x16;

/// The elements from `at` on.
fn load(x: &[f32], at: usize) -> f32x16 {
    f32x16::from_array(*x[at..].first_chunk().expect("a whole vector is left"))
}
