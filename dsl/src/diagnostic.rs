//! Errors and warnings about a kernel file.

use crate::Span;
use crate::limits::MAX_DIAGNOSTICS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// One message. The first label is the primary one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), labels: Vec::new(), help: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    #[must_use]
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    fn place(&self) -> Option<Span> {
        self.labels.first().map(|label| label.0)
    }
}

/// The diagnostics of one run, without repeats: a generic function is checked once for each type.
#[derive(Default)]
pub(crate) struct Diagnostics {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// Counts those that were dropped too.
    error_count: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let is_error = diagnostic.severity == Severity::Error;
        self.error_count += usize::from(is_error);
        let list = if is_error { &mut self.errors } else { &mut self.warnings };
        let is_repeat = |earlier: &Diagnostic| {
            earlier.place() == diagnostic.place() && earlier.message == diagnostic.message
        };
        if list.len() < MAX_DIAGNOSTICS && !list.iter().any(is_repeat) {
            list.push(diagnostic);
        }
    }

    pub fn errors(&self) -> usize {
        self.error_count
    }

    /// Whether further errors would be dropped.
    pub fn is_full(&self) -> bool {
        self.errors.len() == MAX_DIAGNOSTICS
    }

    /// In source order.
    pub fn finish(self) -> Vec<Diagnostic> {
        let stopped = self.is_full().then(|| format!("stopped after {MAX_DIAGNOSTICS} errors"));
        let mut list = [self.errors, self.warnings].concat();
        list.sort_by_key(Diagnostic::place);
        list.extend(stopped.map(Diagnostic::error));
        list
    }
}
