//! The ways in which a command ends early, and their exit statuses.

use std::process::ExitCode;

use dslc_dsl::Diagnostic;

use crate::terminal;

#[derive(Debug)]
pub enum Failure {
    /// Something is wrong in a file, or a kernel stopped with an error.
    Input(Vec<dslc::Error>),
    /// The command line is wrong.
    Usage(Diagnostic),
    /// Standard output was closed, as by `head`. Nothing is wrong.
    ReaderLeft,
}

impl Failure {
    pub fn input(message: impl Into<String>) -> Self {
        dslc::Error::from(Diagnostic::error(message)).into()
    }

    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Usage(Diagnostic::error(message).help(help))
    }

    pub fn report(self) -> ExitCode {
        let (errors, status) = match self {
            Self::Input(errors) => (errors, 1),
            Self::Usage(diagnostic) => (vec![diagnostic.into()], 2),
            Self::ReaderLeft => (Vec::new(), 0),
        };
        errors.iter().for_each(|error| terminal::note(&error.render(true)));
        ExitCode::from(status)
    }
}

impl From<dslc::Error> for Failure {
    fn from(error: dslc::Error) -> Self {
        Self::Input(vec![error])
    }
}
