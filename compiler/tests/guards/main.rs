//! Guards against the interpreter on the unoptimized kernel.

mod harness;
mod in_place;
mod placement;
mod random;
