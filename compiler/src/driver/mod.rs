//! From text and settings to compiled kernels or diagnostics. It knows no files or environment.

mod compilation;

mod variants;

use std::path::Path;

use dslc_dsl::{Diagnostic, FpFlags, Loader, Sources};

pub use crate::compilation::{Compilation, Kernel, Version};
use crate::emit::interface::names;
pub use crate::pipeline::Callers;
pub use crate::program::Program;
use crate::{Error, ir, lower, passes};

impl Program {
    /// Reads the text of the file `name`: IR if that ends in `.ir`, and else the kernel language.
    pub fn parse(
        name: &str,
        text: &str,
        fp: FpFlags,
        loader: &mut Loader<'_>,
    ) -> Result<Self, Error> {
        let path = Path::new(name);
        let (module, sources, warnings) = if path.extension().is_some_and(|end| end == "ir") {
            read_ir(name, text, fp)?
        } else {
            match lower::from_source(name, text, fp, loader) {
                (Some(module), sources, warnings) => (module, sources, warnings),
                (None, sources, diagnostics) => {
                    return Err(Error::in_sources(&sources, diagnostics));
                }
            }
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let errors = names::check(&stem, &module);
        let program = Self { stem, sources, module, warnings, extern_types: Default::default() };
        if errors.is_empty() { Ok(program) } else { Err(program.error(errors)) }
    }

    /// Has the Rust interface use the type at `path` for the struct `name`. Tells whether there is one.
    ///
    /// # Errors
    /// If `path` does not look like a type.
    pub fn set_extern_type(&mut self, name: &str, path: &str) -> Result<bool, Error> {
        if !names::is_type(path) {
            return Err(Error::new(format!(
                "`{}` is not a Rust type, such as `glam::Vec3`",
                path.escape_debug()
            )));
        }
        self.extern_types.insert(name.to_owned(), path.to_owned());
        Ok(self.module.structs.iter().any(|item| item.name == name))
    }

    /// Says whether callers promise that nothing else uses a mutable array during a call, as
    /// Rust's `&mut` does.
    pub fn set_exclusive(&mut self, is_exclusive: bool) {
        self.module.kernels.iter_mut().for_each(|kernel| kernel.is_exclusive = is_exclusive);
    }
}

fn read_ir(
    name: &str,
    text: &str,
    fp: FpFlags,
) -> Result<(ir::Module, Sources, Vec<Diagnostic>), Error> {
    let mut sources = Sources::new();
    let mut module = ir::text::read(text).map_err(|error| {
        sources.add(name, Some(text.to_owned()));
        Error::in_sources(&sources, vec![error])
    })?;
    if fp != FpFlags::DEFAULT_MODE {
        for kernel in &mut module.kernels {
            *kernel = passes::apply_fp_words(kernel, &format!("strict {fp}"))
                .expect("flags print as words");
        }
    }
    for file in &module.files {
        sources.add(file, None);
    }
    Ok((module, sources, Vec::new()))
}
