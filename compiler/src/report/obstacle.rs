//! Why a loop is not vectorized, or a pragma not honoured, and what a user can do about it.

use std::fmt;

use super::Sharing;
use crate::ir::Span;

/// An obstacle, and the operation that it comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reason {
    pub span: Span,
    pub obstacle: Obstacle,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    // The loop is gone, or another takes the lanes.
    Removed,
    FullyUnrolled,
    Collapsed { line: u32 },
    Fused { line: u32 },
    Inlined { array: String },
    Tiling,
    ScheduledScalar,
    InsideVectorLoop { line: u32 },
    DemandedInside,
    TunedInside,
    InnerIsBetter,
    TooDeep,
    // The tier or the cost model.
    NoVectors,
    Disabled,
    NotProfitable { lacks: Option<String> },
    NoWidthFits,
    // Dependences.
    TooManyAccesses { array: String, limit: usize },
    MayDepend { array: String, promise_helps: bool },
    MemoryRecurrence { array: String, promise_helps: bool },
    Recurrence { algebra_helps: bool, is_nested: bool },
    Distance { iterations: u64 },
    SharedLocal { array: String },
    ExitDependsOnStore,
    InnerGuards,
    MayNotEnd,
    // Limits of a plan.
    ConflictsAcrossVectors,
    TooManyBits,
    TooShort,
    StepTooLarge { limit: u32 },
    // Unrolling and jamming.
    UnknownTripCount,
    UnrolledTooLarge { limit: u64 },
    MayEndEarly,
    OrderedCheck,
    NeedsPreviousResult,
    RowNotRepeatable,

    // Threads.
    NotParallel(Sharing),
    HoldsParallelLoop,
}

impl Obstacle {
    pub fn at(self, span: Span) -> Reason {
        Reason { span, obstacle: self }
    }

    /// What would lift it, if anything would.
    pub fn help(&self) -> Option<&'static str> {
        Some(match self {
            Self::FullyUnrolled => {
                "`#pragma nounroll` keeps the loop, and `#pragma clang loop vectorize(enable)` puts lanes along it"
            }
            Self::DemandedInside | Self::TunedInside => "only one loop of a nest can be vectorized",
            Self::InnerIsBetter | Self::NotProfitable { .. } | Self::TooDeep => {
                "`#pragma clang loop vectorize(enable)` overrules the cost model"
            }
            Self::TooManyAccesses { .. } => "split the loop",
            Self::MayDepend { promise_helps: true, .. }
            | Self::MemoryRecurrence { promise_helps: true, .. } => {
                "if none does, say so with `#pragma clang loop vectorize(assume_safety)`"
            }
            Self::Recurrence { algebra_helps: true, .. } => {
                "`#pragma fp algebra` lets a running sum or a linear recurrence be computed as a scan, if no parentheses enclose the running value"
            }
            Self::Recurrence { is_nested: true, .. } => {
                "if the iterations of the loop around it are independent, that one can be vectorized"
            }
            Self::MayNotEnd => {
                "move the exits and the checks on data out of the outer loop, or give the inner one a range that is the same in every iteration and no `break`"
            }
            Self::Distance { .. } | Self::StepTooLarge { .. } => {
                "ask for fewer lanes or a lower interleave count"
            }
            Self::UnknownTripCount => {
                "ask for a number of copies, as in `#pragma unroll 4` or `#pragma unroll_and_jam 4`"
            }
            Self::UnrolledTooLarge { .. } => "ask for fewer copies",
            _ => return None,
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut say = |text: &str| out.write_str(text);
        match self {
            Self::Removed => say("no loop is left of it"),
            Self::FullyUnrolled => say(
                "it is short and constant, so copies of its body take its place in the code around it",
            ),
            Self::Fused { line } => write!(out, "it is fused into the loop at line {line}"),
            Self::Collapsed { line } => {
                write!(
                    out,
                    "it is collapsed into the loop at line {line}, which runs through all rows"
                )
            }
            Self::Inlined { array } => {
                write!(out, "it is inlined into the loops that use `{array}`")
            }
            Self::Tiling => say("its nest's schedule leaves the vectors to the loops inside it"),
            Self::ScheduledScalar => say(
                "it runs several rows of its nest side by side, and is too short or too dependent for vectors",
            ),
            Self::InsideVectorLoop { line } => {
                write!(out, "it runs on the vectors of the loop at line {line}")
            }
            Self::DemandedInside => say("a pragma vectorizes a loop inside this one"),
            Self::TunedInside => say("this pragma is about the vectors of a loop inside it"),
            Self::InnerIsBetter => say("the loops inside it are the better choice"),
            Self::TooDeep => say("the nest inside this loop is too deep to be worth trying"),
            Self::NoVectors => say("this tier has no vectors"),
            Self::Disabled => say("a pragma turns vectorization off"),
            Self::NotProfitable { lacks: None } => say("scalar code is as fast on this tier"),
            Self::NotProfitable { lacks: Some(what) } => write!(
                out,
                "scalar code is as fast on this tier, which has no instruction for {what}"
            ),
            Self::NoWidthFits => say("no width fits"),
            Self::TooManyAccesses { array, limit } => {
                write!(out, "`{array}` is accessed in more than {limit} places")
            }
            Self::MayDepend { array, .. } => {
                write!(out, "an iteration may depend on another through `{array}`")
            }
            Self::MemoryRecurrence { array, .. } => {
                write!(out, "an iteration may need what the one before it stores in `{array}`")
            }
            Self::Recurrence { .. } => say("each iteration needs this result of the one before it"),
            Self::Distance { iterations } => write!(
                out,
                "an iteration needs what the one {iterations} before it stores, so at most {iterations} can run at once"
            ),
            Self::SharedLocal { array } => {
                write!(out, "the lanes would share `{array}`, which each iteration fills anew")
            }
            Self::ExitDependsOnStore => {
                say("an exit or a check depends on what the loop stores here")
            }
            Self::InnerGuards => say("an inner loop has checks that change with this one"),
            Self::MayNotEnd => say(
                "lanes past an exit or a failed check would run this inner loop too, and nothing shows that it would end for them",
            ),
            Self::ConflictsAcrossVectors => say("positions are compared only within one vector"),
            Self::TooManyBits => say("bits are packed from at most 64 lanes"),
            Self::TooShort => say("the loop is too short"),
            Self::StepTooLarge { limit } => {
                write!(out, "a step would have more than the limit of {limit} operations")
            }
            Self::UnknownTripCount => say("the number of its iterations is not a constant"),
            Self::UnrolledTooLarge { limit } => {
                write!(out, "unrolling would add more than the limit of {limit} operations")
            }
            Self::MayEndEarly => say("the loop may end early"),
            Self::OrderedCheck => say("this check must be made in source order"),
            Self::NeedsPreviousResult => say("this needs a result of the iteration before"),
            Self::RowNotRepeatable => say("a row cannot be repeated"),
            Self::NotParallel(sharing) => sharing.fmt(out),
            Self::HoldsParallelLoop => say("a loop inside it is split among threads"),
        }
    }
}
