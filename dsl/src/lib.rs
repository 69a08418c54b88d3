//! The kernel language: grammar, syntax tree, types, pragmas and diagnostics.
//!
//! [`check`] turns source text into a [`typed::Program`]. The crate touches no files: imports come
//! through a [`Loader`].

mod arithmetic;
mod builtin;
mod check;
pub mod complex;
mod constant;
pub mod data;
mod decode;
mod diagnostic;
pub mod extents;
mod fp;
mod half;
mod hints;
pub mod limits;
mod operator;
mod scalar;
mod sources;
mod span;
mod syntax;
pub mod typed;

pub use check::{Checked, Interpreter, Loader, Settings, Stopped, check};
pub use decode::{DecodeError, decode};
pub use diagnostic::{Diagnostic, Severity};
pub use fp::{FpFlags, UnknownFpWord};
pub use half::Half;
pub use hints::{LoopHints, Unroll, Vectorize, WidthKind};
pub use operator::Operator;
pub use scalar::Scalar;
pub use sources::Sources;
pub use span::Span;
pub use syntax::name::is_name;
