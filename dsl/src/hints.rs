//! What the pragmas before a loop ask for.

use crate::Span;

/// The merged pragmas of one loop. `None` leaves a choice to the cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LoopHints {
    /// `vectorize_width(1)` is `Disable`; any other width implies at least `Enable`.
    pub vectorize: Option<Vectorize>,
    /// Lanes, or lanes per 128 bits when scalable. `Some(1)` is a real vector loop.
    pub width: Option<u32>,
    pub width_kind: Option<WidthKind>,
    /// `interleave_count(1)` is `Some(false)`; a larger count implies `Some(true)`.
    pub interleave: Option<bool>,
    pub interleave_count: Option<u32>,
    pub predicate: Option<bool>,
    pub unroll: Option<Unroll>,
    pub unroll_and_jam: Option<Unroll>,
    pub distribute: Option<bool>,
    /// Where `#pragma parallel` stands.
    pub parallel: Option<Span>,
    /// The first of the other pragmas, for errors about a request that cannot be met.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vectorize {
    Enable,
    Disable,
    AssumeSafety,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WidthKind {
    Fixed,
    Scalable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unroll {
    Enable,
    Disable,
    Full,
    Count(u32),
}
