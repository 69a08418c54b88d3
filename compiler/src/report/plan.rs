//! What the report tells of a loop's plan beyond its width: its tail, and its estimated cost.

use std::fmt;

use crate::ir::Lanes;

/// How the iterations that do not fill a vector are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailKind {
    Folded,
    Masked,
    LastOverlaps,
    FirstOverlaps,
    ShorterSteps,
    Scalar,
    /// No iteration is left over.
    None,
}

/// The cost model's view of a loop, with its data in the first cache.
#[derive(Clone, Debug, PartialEq)]
pub struct Cost {
    /// For each iteration of the source, as planned.
    pub cycles: f32,
    /// The same if this loop were not vectorized.
    pub scalar_cycles: f32,
    pub bound: Bound,
    /// Those that the planner tried.
    pub widths: Vec<Lanes>,
}

/// What takes the most of an iteration's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bound {
    /// The number of instructions of all kinds.
    #[default]
    Issue,
    Arithmetic,
    Loads,
    Stores,
    /// A chain of operations from each iteration to the next.
    Latency,
    /// Mispredicted branches and spilled registers.
    Stalls,
    InnerLoops,
}

impl fmt::Display for TailKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Folded => "folded into the loop under a mask",
            Self::ShorterSteps => "steps of fewer iterations",
            Self::None => "none is needed",
            Self::Masked => "a masked vector",
            Self::LastOverlaps => "a last vector that overlaps the one before",
            Self::FirstOverlaps => "a first vector that overlaps the next",
            Self::Scalar => "scalar",
        })
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Issue => "instruction issue",
            Self::Arithmetic => "arithmetic",
            Self::Loads => "loads",
            Self::Stores => "stores",
            Self::Latency => "the latency of a recurrence",
            Self::Stalls => "branches and spills",
            Self::InnerLoops => "inner loops",
        })
    }
}
