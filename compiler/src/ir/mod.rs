//! One structured SSA form for scalar and vector code.
//!
//! A [`Function`] never changes: a pass reads one and builds the next, usually through
//! [`Rewrite`]. In *source form*, which lowering makes and `.ir` files hold, memory is reached only
//! through views that check themselves. `expose_checks` turns those into explicit checks and flat,
//! unchecked accesses, which is all that later stages see.

mod aliasing;

pub mod api;
mod builder;
pub mod description;
pub mod eval;
mod fold;
mod formula;
mod function;
mod interval;
mod loops;
pub mod machine;
mod op;
mod rewrite;
pub mod schedule;
pub mod text;
mod types;
mod verify;

pub use aliasing::Aliasing;
pub use builder::Builder;
pub use dslc_dsl::{FpFlags, LoopHints, Scalar, Span};
pub use formula::read_shapes;
pub use function::*;
pub use interval::Interval;
pub use loops::{Directives, Header, Loop, LoopId, LoopInfo, LoopRole, When};
pub use machine::MachineOp;
pub use op::*;
pub use rewrite::{Rewrite, Rewriter};
pub use types::{Lanes, Number, Type};
pub use verify::{Permissions, verify, verify_source};
