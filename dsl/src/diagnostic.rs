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
    list: Vec<Diagnostic>,
    /// Counts those that were dropped too.
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        let is_repeat = |earlier: &Diagnostic| {
            earlier.message == diagnostic.message && earlier.place() == diagnostic.place()
        };
        if self.count(diagnostic.severity) < MAX_DIAGNOSTICS && !self.list.iter().any(is_repeat) {
            self.list.push(diagnostic);
        }
    }

    fn count(&self, severity: Severity) -> usize {
        self.list.iter().filter(|each| each.severity == severity).count()
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether further errors would be dropped.
    pub fn is_full(&self) -> bool {
        self.errors >= MAX_DIAGNOSTICS && self.count(Severity::Error) == MAX_DIAGNOSTICS
    }

    /// In source order.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.list.sort_by_key(Diagnostic::place);
        if self.is_full() {
            self.list.push(Diagnostic::error(format!("stopped after {MAX_DIAGNOSTICS} errors")));
        }
        self.list
    }
}
