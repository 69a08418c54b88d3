//! The files of one compilation, and diagnostics shown against them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity, Span};

/// The files that [`Span::file`] counts. A file may lack its text: an IR file names its sources
/// but does not hold them.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: Option<String>,
    line_starts: Vec<usize>,
}

impl Sources {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file and gives its index. A byte-order mark is dropped.
    pub fn add(&mut self, name: impl Into<String>, mut text: Option<String>) -> u32 {
        let mut line_starts = vec![0];
        if let Some(text) = &mut text {
            if text.starts_with('\u{feff}') {
                text.remove(0);
            }
            line_starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));
        }
        self.files.push(File { name: name.into(), text, line_starts });
        self.files.len() as u32 - 1
    }

    /// The files' names, in the order of their indices.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    pub fn name(&self, file: u32) -> Option<&str> {
        Some(&self.files.get(file as usize)?.name)
    }

    pub fn text(&self, file: u32) -> Option<&str> {
        self.files.get(file as usize)?.text.as_deref()
    }

    /// One line, counted from 1, without its ending.
    pub fn line(&self, file: u32, line: u32) -> Option<&str> {
        let file = self.files.get(file as usize)?;
        Some(&file.text.as_deref()?[file.line_range(line)?])
    }

    /// Shows diagnostics as rustc does, each followed by an empty line.
    pub fn render(&self, diagnostics: &[Diagnostic], colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        diagnostics.iter().map(|each| renderer.render(&[self.group(each)]) + "\n\n").collect()
    }

    fn group<'a>(&'a self, diagnostic: &'a Diagnostic) -> Group<'a> {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message));
        let mut kinds = std::iter::once(AnnotationKind::Primary);
        for labels in diagnostic.labels.chunk_by(|a, b| a.0.file == b.0.file) {
            let file = self.files.get(labels[0].0.file as usize);
            if let Some(snippet) = file.and_then(|file| file.snippet(labels, &mut kinds)) {
                group = group.element(snippet);
                continue;
            }
            for (span, text) in labels {
                if let Some(file) = file.filter(|_| span.line > 0) {
                    let origin = Origin::path(&file.name).line(span.line as usize);
                    group = group.element(origin.char_column(span.column as usize));
                }
                if !text.is_empty() {
                    group = group.element(Level::NOTE.message(text));
                }
            }
        }
        group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
    }
}

impl File {
    fn line_range(&self, line: u32) -> Option<Range<usize>> {
        let text = self.text.as_deref()?;
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
        let end = self.line_starts.get(line as usize).map_or(text.len(), |next| next - 1);
        Some(start..start + text[start..end].trim_end_matches('\r').len())
    }

    /// The bytes of the part of `span` that lies on its first line.
    fn bytes(&self, span: Span) -> Option<Range<usize>> {
        let line = self.line_range(span.line)?;
        let text = &self.text.as_deref()?[line.clone()];
        let offset = |characters: usize| {
            line.start + text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at)
        };
        let first = span.column.saturating_sub(1) as usize;
        Some(offset(first)..offset(first + span.len as usize))
    }

    fn snippet<'a>(
        &'a self,
        labels: &'a [(Span, String)],
        kinds: &mut impl Iterator<Item = AnnotationKind>,
    ) -> Option<Snippet<'a, annotate_snippets::Annotation<'a>>> {
        let lines = labels.iter().map(|(span, _)| span.line);
        let (first, last) = (lines.clone().min()?, lines.max()?);
        let text = self.text.as_deref()?;
        // A generated line may be megabytes long, and only the part near the labels is shown.
        let labelled = labels.iter().filter_map(|(span, _)| self.bytes(*span));
        let enough = text.ceil_char_boundary(labelled.map(|bytes| bytes.start).max()? + 1000);
        let shown = self.line_range(first)?.start..self.line_range(last)?.end.min(enough);
        let source = &text[shown.clone()];
        let mut snippet = Snippet::source(source).path(&self.name).line_start(first as usize);
        for (span, text) in labels {
            let bytes = self.bytes(*span)?;
            let kind = kinds.next().unwrap_or(AnnotationKind::Context);
            let annotation =
                kind.span(bytes.start - shown.start..bytes.end.min(shown.end) - shown.start);
            snippet =
                snippet.annotation(annotation.label((!text.is_empty()).then_some(text.as_str())));
        }
        Some(snippet)
    }
}
