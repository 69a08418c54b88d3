//! Loops: their identity, what is asked of them, and their operands by name.

use std::ops::Deref;

use super::{Block, Inst, LoopHints, Span, Value};

/// The parts of an [`Op::Loop`](super::Op::Loop) by name.
#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    pub inst: &'a Inst,
    pub info: &'a LoopInfo,
    pub body: &'a Block,
    pub start: Value,
    pub end: Value,
    pub step: Value,
    pub counter: Value,
    pub stop: Value,
    pub initial: &'a [Value],
    pub carried: &'a [Value],
    pub next: &'a [Value],
}

impl Loop<'_> {
    pub fn id(self) -> LoopId {
        self.info.id
    }

    /// Whether both are copies of one loop of the source.
    pub fn is_copy_of(self, other: LoopId) -> bool {
        other.source.is_some() && self.id().source == other.source
    }

    /// Whether neither a pragma nor a pass has asked anything of its code.
    pub fn is_unconstrained(self) -> bool {
        LoopHints { parallel: None, ..self.info.pragmas } == LoopHints::default()
            && self.info.directives.interleave.is_none()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LoopInfo {
    pub id: LoopId,
    /// Where the kernel calls the helper that the loop is written in.
    pub call: Option<Span>,
    /// What the user asks for. No pass adds to it.
    pub pragmas: LoopHints,
    pub directives: Directives,
    pub role: LoopRole,
    /// No iteration depends on another through memory.
    pub is_independent: bool,
    /// Between the runs of its inner loops it rounds what they accumulate, so terms may be regrouped
    /// within each run but not across them. That still holds once those loops are unrolled.
    pub rounds_accumulator: bool,
    /// For the cost model, where the bounds do not show it.
    pub expected_trips: Option<u32>,
}

/// What one pass asks of a later one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Directives {
    /// It steps over tiles, or has only a few iterations, and so is not the loop to vectorize.
    pub stays_scalar: bool,
    /// The interleave count that a rewrite relies on.
    pub interleave: Option<u32>,
    /// Unroll and jam this many iterations.
    pub jam: Option<u32>,
    /// Unroll by this much, times any count that a pragma gives.
    pub unroll: Option<u32>,
    /// It counts at most so many chunks, from zero. The body up to its one `Call` may run for all of
    /// them at once, on several threads. The rest only merges the call's results into the carried values.
    pub chunks: Option<u32>,
}

impl LoopInfo {
    /// A loop of the compiler's own that is not to be vectorized.
    pub fn scalar(expected_trips: Option<u32>) -> Self {
        Self { expected_trips, ..Self::default() }.staying_scalar(true)
    }

    #[must_use]
    pub fn staying_scalar(mut self, stays_scalar: bool) -> Self {
        self.directives.stays_scalar = stays_scalar;
        self
    }

    /// The interleave count that a pragma or a pass has fixed.
    pub fn interleave_count(&self) -> Option<u32> {
        self.pragmas.interleave_count.or(self.directives.interleave)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LoopRole {
    /// Scalar, and open to planning.
    #[default]
    Source,
    /// Vector code, or a loop inside it.
    Vector,
    /// Scalar code for a few iterations at an edge. It should stay small.
    Remainder,
    /// A copy of the source for when a run-time test fails. It should stay small.
    Conservative,
}

/// Which loop of the source a loop comes from, and which version of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId {
    /// Its number among the kernel's loops, with helpers inlined. The compiler's own loops, and the
    /// copies for rare cases, have none.
    pub source: Option<u32>,
    /// It runs only the few iterations or rows at an edge, which the report leaves out.
    pub is_edge: bool,
    /// The tests that lead to this version, and their outcomes.
    version: [Option<(When, bool)>; LoopId::MOST_TESTS],
}

/// What a version of a loop is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum When {
    /// A loop-invariant condition, on this line, is true.
    Condition(u32),
    UnitStrides,
    /// The kernel's strides that are 1: a bit for each of its first 32 scalar parameters.
    Layout(u32),
    LongRange,
    /// The arrays are long enough for every search to run to its end.
    LongArrays,
    /// Each table has an entry for every number that its subscript can be.
    FullTables,
    InnerIsShorter,
    /// The iterations of the nest's loops touch different elements.
    NoAlias,
    /// The loop on this line has at most so many iterations.
    FewIterations {
        line: u32,
        most: u32,
    },
    /// The loop on this line has exactly so many.
    Iterations {
        line: u32,
        count: u32,
    },
    FitsCache,
    /// The arrays between stages are so small that the stages need not take turns.
    OneTile,
    /// Not a test: the piece of a split range with this number, from 1.
    Part(u32),
    /// Likewise a group of the statements of a distributed loop.
    Piece(u32),
}

impl LoopId {
    const MOST_TESTS: usize = 5;

    pub fn of_source(number: u32) -> Self {
        Self { source: Some(number), ..Self::default() }
    }

    pub fn version(&self) -> impl Iterator<Item = (When, bool)> {
        self.version.into_iter().flatten()
    }

    /// The version of this loop in which a further test has this outcome.
    #[must_use]
    pub fn when(mut self, test: When, holds: bool) -> Self {
        if let Some(free) = self.version.iter_mut().find(|test| test.is_none()) {
            *free = Some((test, holds));
        }
        self
    }

    /// Whether this is `other`, or was made from it by further versioning.
    pub fn descends_from(&self, other: &Self) -> bool {
        self.source == other.source
            && other.version().all(|test| self.version().any(|own| own == test))
    }
}

/// The operands of a loop that is being built. It reads as the slice that the builder takes.
#[derive(Clone, Debug)]
pub struct Header(Vec<Value>);

impl Header {
    pub fn new([start, end]: [Value; 2], step: Value, initial: &[Value]) -> Self {
        Self([&[start, end, step], initial].concat())
    }

    /// From the operands of a loop, in their order.
    pub fn of(args: &[Value]) -> Self {
        Self(args.to_vec())
    }

    pub fn start(&self) -> Value {
        self.0[0]
    }

    pub fn end(&self) -> Value {
        self.0[1]
    }

    pub fn range(&self) -> [Value; 2] {
        [self.start(), self.end()]
    }

    pub fn step(&self) -> Value {
        self.0[2]
    }

    pub fn initial(&self) -> &[Value] {
        &self.0[3..]
    }

    pub fn set_initial(&mut self, slot: usize, value: Value) {
        self.0[3 + slot] = value;
    }

    /// Carries further values, after the others.
    pub fn add_carried(&mut self, initial: impl IntoIterator<Item = Value>) {
        self.0.extend(initial);
    }

    #[must_use]
    pub fn over(&self, range: [Value; 2]) -> Self {
        Self::new(range, self.step(), self.initial())
    }

    /// The header of a loop that goes on to `end` from `state`, which is [counter, carried..].
    #[must_use]
    pub fn resumed(&self, state: &[Value], end: Value) -> Self {
        Self::new([state[0], end], self.step(), &state[1..])
    }

    /// [counter, carried..] before the first iteration, and so the results if there is none.
    pub fn entry_state(&self) -> Vec<Value> {
        [&[self.start()], self.initial()].concat()
    }
}

impl Deref for Header {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}
