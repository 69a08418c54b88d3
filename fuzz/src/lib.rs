//! Differential testing of the compiler. `docs/testing.md` tells how to run it.
//!
//! The reference is the interpreter on a kernel's unoptimized IR. [`passes`] holds every later form
//! of the IR to it, and [`native`] the machine code.

pub mod coverage;
mod exits;
pub mod finding;
pub mod generate;
pub mod inputs;
pub mod native;
pub mod passes;
pub mod reference;
pub mod shrink;
pub mod tolerance;
