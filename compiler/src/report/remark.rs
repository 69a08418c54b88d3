//! What passes say of a loop. Each remark prints as a sentence for someone who has never seen the IR.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    // Scalar rewrites.
    FullyUnrolled,
    Unrolled {
        times: u64,
    },
    Unswitched,
    DividesByMultiplying,
    NarrowsWithSaturation,
    NarrowMagnitude,
    RoundingAverage,
    HighProduct,
    SaturatingArithmetic,
    WeighsSum,
    SearchesBackward,
    Privatized,
    // Nests.
    /// The lines are those of all the stages.
    FusedInTiles {
        lines: Vec<u32>,
        in_strips: bool,
    },
    Distributed,
    Interchanged {
        lines: Vec<u32>,
    },
    Reversed,
    Skewed {
        by: u32,
    },
    Jammed {
        rows: u32,
    },
    Packed,
    Blocked {
        rows: u32,
    },
    TiledInTime {
        steps: u32,
    },
    SplitsCore {
        rows: u32,
    },
    InspectsSubscripts,
    UnrolledForOuterLanes,
    UnrolledInside,
    SharesWindow {
        apart: u32,
    },
    LatestResultsLast,
    // Lanes within an iteration.
    PacksOperations {
        width: u32,
    },
    TransposesRecords,
    PermutesBitFields,
    PacksRemainder {
        most: u32,
    },
    PairsProducts,
    Tabulates,

    // Threads.
    /// The least trip count that is split, unless that depends on the loops inside.
    Parallel {
        from: Option<u64>,
    },
    ParallelInBands,
    InsideParallelLoop,
    TestsIndependence,

    // Recurrences.
    FirstOrderRecurrence,
    Reduction {
        is_float: bool,
    },
    WideningSum,
    OrderedSum,
    PacksBits,
    Scan {
        is_float: bool,
    },
    Horner {
        is_float: bool,
    },
    Compresses,
    CountsToLimit,
    ArgminAfterLoop,
    ArgminInLoop,
    FindsLast,
    MonotonicExtreme,
    SumsToLimit,
    SerialRecurrence,
    SerialIfChanged,
    SerialIfColliding,
    // Checks and run-time tests.
    /// `subjects` are the arrays, in backquotes, and the other things that are checked.
    Checks {
        outcome: CheckOutcome,
        subjects: Vec<String>,
    },
    ChecksWholeVectors,
    SplitAtEdges {
        parts: usize,
    },
    SplitAtCollision,
    PeeledForLag,
    VersionForUnitStrides,
    VersionForLongArrays,
    TestsNoAlias,
    /// The iterations in one vector, and in the interleaved loop's step.
    TestsDistance {
        vector: u32,
        step: u32,
    },
    TestsNotNan,
    TestsIndexWidth,
    TestsTableLength,
    // Floating point.
    RegroupsSum,
    RegroupsProduct,
    Contracts,
    CollectsMultiples,
    FloatInduction,
    MultipliesByReciprocal,
    RefinesEstimate,
    /// Which identity it applies, and under which flags.
    Identity(&'static str),
    /// An operation that the tier has no instruction for.
    Scalarized(String),
}

/// What became of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckOutcome {
    Proved,
    /// Made before the loop that holds it.
    Widened,
    /// Made before the outer loop on this line.
    WidenedToLine(u32),
    Clipped,
    Stays,
}

/// The headings of `explain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Guard,
    Relaxation,
    LaneByLane,
    /// Any other change: an idiom, unrolling, an interchange.
    Transformation,
}

impl Remark {
    pub fn category(&self) -> Category {
        use Remark::*;
        match self {
            Checks { .. }
            | ChecksWholeVectors
            | SplitAtEdges { .. }
            | SplitAtCollision
            | PeeledForLag
            | VersionForUnitStrides
            | VersionForLongArrays
            | SerialIfChanged
            | SerialIfColliding
            | TestsNoAlias
            | TestsIndependence
            | TestsDistance { .. }
            | TestsNotNan
            | TestsIndexWidth
            | TestsTableLength => Category::Guard,
            Reduction { is_float: true }
            | Scan { is_float: true }
            | Horner { is_float: true }
            | RegroupsSum
            | RegroupsProduct
            | Contracts
            | CollectsMultiples
            | FloatInduction
            | MultipliesByReciprocal
            | RefinesEstimate
            | Identity(_) => Category::Relaxation,
            SerialRecurrence | Scalarized(_) => Category::LaneByLane,
            _ => Category::Transformation,
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TEST: &str = "a test before the loop shows that";
        let mut say = |text: &str| out.write_str(text);
        match self {
            Self::FullyUnrolled => say("fully unrolled"),
            Self::Unrolled { times } => write!(out, "unrolled {times} times"),
            Self::Unswitched => {
                say("has a copy for each outcome of a condition that does not change in it")
            }
            Self::DividesByMultiplying => say("divides by multiplying and shifting"),
            Self::NarrowsWithSaturation => say("narrows with saturation"),
            Self::NarrowMagnitude => say("takes a magnitude without widening"),
            Self::RoundingAverage => say("uses a rounding average"),
            Self::HighProduct => say("computes only the high half of a product"),
            Self::SaturatingArithmetic => say("uses saturating arithmetic"),
            Self::WeighsSum => say("a sum of running sums is computed as a weighted sum"),
            Self::SearchesBackward => say("the last match is looked for from the end"),
            Self::Privatized => {
                say("in a long range, updates go to several copies of their table in turn")
            }
            Self::Interchanged { lines } => {
                let lines: Vec<String> = lines.iter().map(u32::to_string).collect();
                write!(
                    out,
                    "the nest is interchanged: its loops run in the order of lines {}",
                    lines.join(", ")
                )
            }
            Self::Jammed { rows } => write!(
                out,
                "it is unrolled and jammed: {rows} iterations share the loops inside it"
            ),
            Self::FusedInTiles { lines, in_strips } => {
                let lines = Vec::from_iter(lines.iter().map(u32::to_string)).join(", ");
                let strips =
                    if *in_strips { ", and in strips if the rows outgrow the cache" } else { "" };
                write!(
                    out,
                    "the loops at lines {lines} are fused: they take turns, a few iterations at a time{strips}"
                )
            }
            Self::Distributed => {
                say("it is distributed: groups of its statements get loops of their own")
            }
            Self::Reversed => say("it runs backward, which keeps the order of its dependences"),
            Self::Skewed { by } => {
                write!(out, "each of the jammed iterations stays {by} behind the one before it")
            }
            Self::Packed => say(
                "it is cut into tiles, whose operands are copied into panels that fit the cache",
            ),
            Self::Blocked { rows } => write!(out, "it runs in blocks of {rows} or more"),
            Self::TiledInTime { steps } => write!(
                out,
                "if the rows that it sweeps outgrow the cache, each block of them runs {steps} iterations at a time"
            ),
            Self::SplitsCore { rows } => write!(
                out,
                "it runs in tiles of {rows}, and the inner iterations that a whole tile has are a nest of their own"
            ),
            Self::InspectsSubscripts => {
                say("the subscripts that come from data are checked once, before the nest")
            }
            Self::UnrolledForOuterLanes => {
                say("it is fully unrolled, so that the lanes go along a loop around it")
            }
            Self::UnrolledInside => say("it is fully unrolled inside the loop that it held"),
            Self::SharesWindow { apart } => {
                write!(out, "iterations {apart} apart run together, and share their loads")
            }
            Self::LatestResultsLast => {
                say("the iterations that load the latest results run last, one by one")
            }
            Self::PacksOperations { width } => {
                write!(out, "like operations of one iteration run {width} at a time")
            }
            Self::TransposesRecords => {
                say("long records are transposed, to a vector for each member")
            }

            Self::PacksRemainder { most } => {
                write!(out, "a remainder of up to {most} iterations has lanes within each")
            }
            Self::PairsProducts => {
                say("the products of two iterations are summed by one instruction")
            }
            Self::Tabulates => say("a function of one byte is looked up in a table"),
            Self::PermutesBitFields => {
                say("the bit fields of a step come from one load and a permute")
            }
            Self::Parallel { from: Some(count) } => {
                write!(out, "it is split among threads if it has {count} iterations or more")
            }
            Self::Parallel { from: None } => {
                say("it is split among threads if its nest has enough work")
            }
            Self::ParallelInBands => say(
                "its pipeline is split among threads in bands of rows, each of which runs every stage",
            ),
            Self::InsideParallelLoop => {
                say("it stays on one thread, since a loop around it is split among them")
            }
            Self::TestsIndependence => {
                write!(
                    out,
                    "{TEST} no two iterations share an element; if they may, it stays on one thread"
                )
            }
            Self::FirstOrderRecurrence => {
                say("a value from the iteration before is shifted into the lanes")
            }
            Self::Reduction { .. } => say("a reduction keeps a partial result in each lane"),
            Self::WideningSum => say("a sum adds its terms in their own narrow types"),
            Self::OrderedSum => say("a sum adds its lanes in source order"),
            Self::PacksBits => say("comparisons are packed into bits a mask at a time"),
            Self::Scan { .. } => say("a running value is computed as a scan"),
            Self::Horner { .. } => say("each lane runs a linear recurrence by Horner's rule"),
            Self::Compresses => say("a filter moves the chosen lanes together"),
            Self::CountsToLimit => {
                say("a count meets its limit lane by lane only in steps that come near it")
            }
            Self::ArgminAfterLoop => say("an extreme is located once, after the loop"),
            Self::ArgminInLoop => say("an extreme is located only in vectors that improve on it"),
            Self::FindsLast => say("the last match is located only in vectors that have one"),
            Self::MonotonicExtreme => {
                say("an extreme of the counter is taken from a vector's first or last match")
            }
            Self::SumsToLimit => say(
                "a sum is compared with its limit lane by lane only in the step that crosses it",
            ),
            Self::FloatInduction => {
                say("computes a value with a fixed step from the counter (algebra)")
            }
            Self::SerialRecurrence => {
                say("a recurrence runs lane by lane, apart from the rest of the loop")
            }
            Self::SerialIfChanged => {
                say("a recurrence runs lane by lane only in steps that change it")
            }
            Self::SerialIfColliding => {
                say("updates run lane by lane only in steps whose positions collide")
            }
            Self::Checks { outcome, subjects } => say(&checks(*outcome, subjects)),
            Self::ChecksWholeVectors => {
                say("a check on data is made for a whole vector, before it stores")
            }
            Self::SplitAtCollision => {
                out.write_str("the loop is cut where two of its subscripts meet")
            }
            Self::PeeledForLag => out.write_str(
                "the first iteration runs apart, so that a subscript that lags follows the counter",
            ),
            Self::SplitAtEdges { parts } => write!(
                out,
                "the loop is cut into {parts} parts, so that its main part need not compare the counter with the edges"
            ),
            Self::VersionForUnitStrides => say("strides of 1 have a version of their own"),
            Self::VersionForLongArrays => say(
                "arrays that are long enough for every search inside it have a version without checks",
            ),
            Self::TestsNoAlias => write!(
                out,
                "{TEST} its accesses do not collide; if they may, it runs as scalar code"
            ),
            Self::TestsDistance { vector, step } => {
                write!(
                    out,
                    "it runs as scalar code unless any dependences are at least {vector} iterations apart"
                )?;
                if step > vector {
                    write!(out, ", and is interleaved only from {step}")
                } else {
                    Ok(())
                }
            }
            Self::TestsNotNan => write!(out, "{TEST} an extreme does not start as NaN"),
            Self::TestsIndexWidth => write!(out, "{TEST} its positions fit 32 bits"),
            Self::TestsTableLength => write!(out, "{TEST} a table is whole"),
            Self::RegroupsSum => say("regroups a sum (reassoc)"),
            Self::RegroupsProduct => say("regroups a product (reassoc)"),
            Self::Contracts => say("fuses a multiplication into an addition (contract)"),
            Self::CollectsMultiples => say("collects the multiples of one value (algebra)"),
            Self::MultipliesByReciprocal => {
                say("multiplies by a reciprocal instead of dividing (arcp)")
            }
            Self::RefinesEstimate => say("refines an estimate of `1 / sqrt(x)` (afn)"),
            Self::Identity(text) => say(text),
            Self::Scalarized(what) => write!(out, "{what} is done lane by lane"),
        }
    }
}

fn checks(outcome: CheckOutcome, subjects: &[String]) -> String {
    let (checks, are) = match subjects {
        [others @ .., last] if !others.is_empty() => {
            (format!("the checks of {} and {last}", others.join(", ")), "are")
        }
        _ => (format!("the check of {}", subjects.concat()), "is"),
    };
    match outcome {
        CheckOutcome::Proved => format!("{checks} cannot fail, and {are} left out"),
        CheckOutcome::Widened => format!("{checks} {are} made once, before the loop"),
        CheckOutcome::WidenedToLine(line) => {
            format!("{checks} {are} made once, before the loop on line {line}")
        }
        CheckOutcome::Clipped => format!(
            "{checks} {are} left out for as many iterations as are known to be in range; \
             any that follow run as checked scalar code"
        ),
        CheckOutcome::Stays => format!("{checks} {are} made in each iteration"),
    }
}
