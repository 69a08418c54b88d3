//! Turns compiled functions into text.

mod buffers;
pub mod interface;
pub mod rust;
pub mod sve;
pub mod tables;

use crate::ir::Function;
use crate::target::{Backend, Target};

/// The Rust item `name` that runs the legalized function `f`, after those of its tasks.
pub fn function(f: &Function, target: &Target, name: &str) -> String {
    let tasks = (0..)
        .zip(&f.tasks)
        .map(|(number, task)| function(task, target, &rust::task_name(name, number)) + "\n");
    let target = if f.tasks.is_empty() { target } else { target.for_driver() };
    let own = match target.backend {
        Backend::Rust => rust::function(f, target, name),
        Backend::Sve => sve::function(f, target, name),
    };
    tasks.chain([own]).collect()
}
