//! Measures the error and the speed of the compiled elementary functions, on the current tier.

pub mod error;
mod float;
mod functions;
pub mod inputs;
mod libmvec;
pub mod speed;

pub use float::Float;
pub use functions::{Function, functions};

/// Computes `out[i]` from `x[i]` and, if the function has two arguments, `y[i]`.
pub type Loop<T> = fn(&[T], &[T], &mut [T]);

/// The promised error of each version, in ULP: the default one, and the one under `afn`.
pub const BOUNDS: [f64; 2] = [1.0, 4.0];
