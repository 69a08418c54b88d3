//! The kernel language: grammar, syntax tree, types, pragmas and diagnostics.

mod decode;
mod diagnostic;
mod fp;
mod hints;
mod scalar;
mod sources;
mod span;

pub use decode::{DecodeError, decode};
pub use diagnostic::{Diagnostic, Severity};
pub use fp::{FpFlags, UnknownFpWord};
pub use hints::{LoopHints, Unroll, Vectorize, WidthKind};
pub use scalar::Scalar;
pub use sources::Sources;
pub use span::Span;
