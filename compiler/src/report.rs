//! What the compiler did with each loop, and why not more. `explain` and pragma errors print this.

use crate::ir::{Lanes, Span};

/// One kernel on one tier.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Every source loop once, in source order.
    pub loops: Vec<LoopReport>,
}

#[derive(Clone, Debug, Default)]
pub struct LoopReport {
    /// The loop's keyword.
    pub span: Span,
    /// `None` for a loop that is not vectorized, which then has a `reason`.
    pub lanes: Option<Lanes>,
    pub interleave: u32,
    /// How the iterations that do not fill a vector are run.
    pub tail: Option<String>,
    pub reason: Option<Reason>,
    /// A pragma that cannot be honoured, and why: a compile error.
    pub unmet: Option<(Span, Reason)>,
    pub remarks: Vec<Remark>,
}

/// The operation that blocks something, and what would lift the block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub span: Span,
    pub text: String,
    pub help: Option<String>,
}

impl Reason {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into(), help: None }
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// A sentence for someone who has never seen the IR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub kind: RemarkKind,
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    Guard,
    Relaxation,
    LaneByLane,
    /// Any other change: an idiom, unrolling, an interchange.
    Transformation,
}

impl Report {
    /// The entry of the source loop whose keyword is at `span`.
    pub fn of(&mut self, span: Span) -> &mut LoopReport {
        let position = self.loops.binary_search_by_key(&span, |entry| entry.span);
        let position = position.unwrap_or_else(|free| {
            self.loops.insert(free, LoopReport { span, interleave: 1, ..LoopReport::default() });
            free
        });
        &mut self.loops[position]
    }
}

impl LoopReport {
    /// Adds a remark, unless its words are there already.
    pub fn remark(&mut self, kind: RemarkKind, span: Span, text: impl Into<String>) {
        let text = text.into();
        if !self.remarks.iter().any(|remark| remark.kind == kind && remark.text == text) {
            self.remarks.push(Remark { kind, span, text });
        }
    }
}
