//! The elementary functions, written in the kernel language.

/// The library's files: names and texts.
pub(crate) const SOURCES: &[(&str, &str)] = &[];
