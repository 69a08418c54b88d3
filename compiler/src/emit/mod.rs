//! Turns compiled functions into text.

mod buffers;
pub mod interface;
pub mod rust;
pub mod sve;
pub mod tables;

use crate::ir::Function;
use crate::target::{Backend, Target};

/// The Rust item `name` that runs the legalized function `f`, from the back end of `target`.
pub fn function(f: &Function, target: &Target, name: &str) -> String {
    match target.backend {
        Backend::Rust => rust::function(f, target, name),
        Backend::Sve => sve::function(f, target, name),
    }
}
