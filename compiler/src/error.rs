//! The one error of the public interface.

use std::fmt;
use std::path::Path;

use dslc_dsl::{Diagnostic, Sources};

/// Why kernels could not be compiled: one or more diagnostics, with the source that they show.
///
/// `Debug` prints them as `Display` does, so a `main` that returns this reads like rustc's output.
pub struct Error {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn in_sources(sources: &Sources, diagnostics: Vec<Diagnostic>) -> Self {
        Self { sources: sources.clone(), diagnostics }
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot {verb} `{}`: {cause}", path.display()))
    }

    /// The diagnostics as text, with or without a terminal's colours.
    pub fn render(&self, colour: bool) -> String {
        self.sources.render(&self.diagnostics, colour)
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { sources: Sources::new(), diagnostics: vec![diagnostic] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.render(false).trim_end())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the kernels did not compile\n\n{self}")
    }
}

impl std::error::Error for Error {}
