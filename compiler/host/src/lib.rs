//! What the `dslc` program and the Python package share: shared libraries that describe their own
//! kernels, and calls of those on data whose types are known only at run time.

pub mod explain;
mod library;

use anstream::adapter::strip_str;
use dslc::Error;
use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Compilation, Program};
use dslc::emit::interface::Interface;
use dslc::ir::description::Description;
use dslc::options::Tiers;
use dslc_dsl::Sources;
pub use library::{Library, Slot};

/// Whether a library's account of each loop shows the loop's line of source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceLines {
    Quoted,
    /// For a library that may go to those who are not to see the source.
    Withheld,
}

/// The root of a crate that has the C interface, and that [`Library`] can load.
pub fn crate_root(compilation: &Compilation<'_>, lines: SourceLines) -> String {
    let program = compilation.program;
    // Without their folders, the files give the same library wherever they lie.
    let mut sources = Sources::new();
    for file in 0..program.sources.names().len() as u32 {
        let text = program.sources.text(file).filter(|_| lines == SourceLines::Quoted);
        sources.add(program.file_name(file), text.map(str::to_owned));
    }
    let mut description = Description::of(program.file_name(0), &program.module);
    for (described, kernel) in description.kernels.iter_mut().zip(&compilation.kernels) {
        described.account = strip_str(&explain::describe_kernel(kernel, &sources)).to_string();
    }
    Interface::new(compilation).loadable_library(&description)
}

/// The bytes of a shared library for this machine. The tiers must be native.
pub fn build(program: &Program, tiers: Tiers) -> Result<Vec<u8>, Error> {
    let compilation = program.compile(&tiers.with_scalar(), Callers::RustAndC)?;
    let root = crate_root(&compilation, SourceLines::Quoted);
    Rustc::new(None).compile("kernels", &root, Product::DynamicLibrary)
}
