//! The kernel language: grammar, syntax tree, types, pragmas and diagnostics.

mod diagnostic;
mod fp;
mod hints;
mod scalar;
mod span;

pub use diagnostic::{Diagnostic, Severity};
pub use fp::FpFlags;
pub use hints::{LoopHints, Unroll, Vectorize, WidthKind};
pub use scalar::Scalar;
pub use span::Span;
