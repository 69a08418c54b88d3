//! One file of kernels, read and checked.

use std::collections::BTreeMap;
use std::path::Path;

use dslc_dsl::{Diagnostic, Severity, Sources};

use crate::{Error, ir};

/// A kernel file or an IR file without errors, in source form.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) stem: String,
    /// The files that spans refer to. Those of an IR file have no text.
    pub sources: Sources,
    pub module: ir::Module,
    pub warnings: Vec<Diagnostic>,
    /// The Rust types that stand for structs, by the structs' names.
    pub(crate) extern_types: BTreeMap<String, String>,
}

impl Program {
    /// The file's name without its folder and extension, which C functions start with.
    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// The name of a span's file. Generated code leaves out the folder, so that it is the same
    /// wherever the file lies.
    pub fn file_name(&self, file: u32) -> &str {
        let path = self.sources.name(file).unwrap_or_default();
        Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
    }

    /// These errors, after the warnings.
    pub fn error(&self, errors: Vec<Diagnostic>) -> Error {
        debug_assert!(errors.iter().any(|error| error.severity == Severity::Error));
        Error::in_sources(&self.sources, [self.warnings.clone(), errors].concat())
    }
}
