//! Prints a legalized function as Rust whose whole body is one block of SVE assembly.
//!
//! Stable Rust has no SVE intrinsics, and its values cannot cross from one `asm!` to the next. So
//! this is a small compiler back end: select instructions into basic blocks, allocate registers,
//! and lay the blocks out. The code is right at every vector length.

mod allocate;
mod boundary;
mod code;
mod frame;
mod print;
mod prune;
mod schedule;
mod select;
mod tie;
mod wrapper;
mod writer;

use crate::ir::Function;
use crate::target::Target;

/// The function `name`, with the same signature as those of the tiers that are printed as Rust.
pub fn function(f: &Function, target: &Target, name: &str) -> String {
    let boundary = boundary::Boundary::of(f);
    let mut code = select::select(f, target, &boundary);
    prune::prune(&mut code);
    schedule::schedule(&mut code);
    tie::tie(&mut code);
    let numbered = allocate::Numbered::new(&code);
    let output = numbered.allocate();
    let spills = frame::Spills::new(output.edits.iter().map(|(_, edit)| edit));
    let assembly = wrapper::Assembly {
        lines: print::print(&code, &numbered, &output, &spills),
        registers: allocate::used_registers(&output),
        spills,
    };
    wrapper::function(f, target, name, &boundary, &assembly)
}
