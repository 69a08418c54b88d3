//! Source positions.

/// A stretch of a source file. It holds lines and columns, not offsets, so that it still means
/// something in an IR file whose source is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// Position in the module's list of files.
    pub file: u32,
    /// Counted from 1; 0 in code that has no source.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// In characters.
    pub len: u32,
}
