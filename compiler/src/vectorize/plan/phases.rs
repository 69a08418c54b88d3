//! Spells a plan out as the phases that cover a loop's range: the peeled step, the main loop and the
//! epilogues. The emitter runs this list, and `explain` prints it.

use std::fmt;

use super::{Plan, Short, Tail};
use crate::ir::Lanes;
use crate::loops::Assumption;
use crate::vectorize::legality::Body;

/// After its main loop, a nest has a step of each size up to this many vectors.
const DESCENT: u32 = 4;
/// A sum of fewer vectors is fastest with one accumulator.
const SHORT_SUM: u32 = 8;

/// One way through the range. A loop takes the first of its routes that applies, and scalar code
/// runs whatever that leaves.
#[derive(Clone, Debug)]
pub struct Route {
    /// As in [`Plan`].
    pub lanes: Lanes,
    pub stride: Lanes,
    /// It applies only to a range that fills this many vectors.
    pub least_vectors: u32,
    pub phases: Vec<Phase>,
}

/// Steps of one shape.
#[derive(Clone, Copy, Debug)]
pub struct Phase {
    pub layout: Layout,
    pub extent: Extent,
    /// How many each reduction has meanwhile.
    pub accumulators: u32,
    /// The step with the loop's exit runs the iterations before it.
    pub commits_partly: bool,
}

/// Where the vectors of a step lie in a range that ends at `end`.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// This many, one after another from the head.
    Full(u32),
    /// Likewise, with the lanes past the end turned off.
    Masked(u32),
    /// One, moved back as far as it takes to be whole.
    Overlapped,
    /// One at the head and one that ends at the end. Lanes in both do the same at the same time,
    /// so that nothing is computed from what the step has already stored.
    Pair,
    /// This many, of which the first moves up to the start of the range if the head lies before it.
    /// Lanes in two of them do the same at the same time, as in a pair.
    Joined(u32),
    /// One at the head, whose lanes from the end on will be run again.
    Opening,
    /// One that ends at the end, with the lanes before the head turned off.
    MaskedOpening,
}

/// How long a phase goes on. It also ends at a step that has the loop's exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// One step in a long range, up to where the main access is aligned.
    ToAlignment,
    /// While at least this many vectors' worth of iterations are left.
    AtLeast(u32),
    /// While more than this many are left.
    MoreThan(u32),
    /// Like `AtLeast`, and only while a filter is sure to overwrite what it stores past its count.
    Overwritten(u32),
    ToEnd,
    /// One step for all that is left.
    Once,
}

impl Layout {
    pub fn vectors(self) -> u32 {
        match self {
            Self::Full(vectors) | Self::Masked(vectors) | Self::Joined(vectors) => vectors,
            Self::Pair => 2,
            Self::Overlapped | Self::Opening | Self::MaskedOpening => 1,
        }
    }
}

impl Phase {
    fn new(layout: Layout, extent: Extent, accumulators: u32) -> Self {
        Self { layout, extent, accumulators, commits_partly: false }
    }
}

impl Plan {
    pub fn routes(self, body: &Body<'_>) -> Vec<Route> {
        let route = |least_vectors, phases| Route {
            lanes: self.lanes,
            stride: self.stride,
            least_vectors,
            phases,
        };
        let (phases, short) = match self.tail {
            // A short range is never aligned, so its accumulators need not take turns.
            Tail::MaskedLoop | Tail::Masked if self.keeps_lanes(body) && self.interleave > 2 => {
                let short = Plan { tail: Tail::Masked, ..self }.epilogue(body, 1);
                return vec![route(SHORT_SUM, self.phases(body)), route(0, short)];
            }
            Tail::Folded | Tail::MaskedLoop | Tail::Masked => {
                return vec![route(0, self.phases(body))];
            }
            Tail::Scalar => (self.phases(body), Short::Scalar),
            Tail::Overlapped(short) | Tail::Pair(short) => (self.phases(body), short),
            Tail::Joined(short) => (self.joined_phases(), short),
        };
        let mut routes = vec![route(1, phases)];
        match short {
            Short::Masked => {
                routes.push(route(0, vec![self.last_step(body, Layout::Masked(1), 1)]))
            }
            Short::Halves(times) => routes.extend((1..=times).map(|halvings| {
                let lanes = self.lanes.with_min(self.lanes.min >> halvings);
                Route {
                    lanes,
                    stride: lanes,
                    least_vectors: 1,
                    phases: vec![self.overlapped_rest()],
                }
            })),
            Short::Scalar => {}
        }
        routes
    }

    /// Whether no trip count leaves iterations to scalar code, exits and checks aside.
    pub fn covers_range(self) -> bool {
        match self.tail {
            Tail::Folded | Tail::MaskedLoop | Tail::Masked => true,
            Tail::Overlapped(short) | Tail::Pair(short) | Tail::Joined(short) => {
                short == Short::Masked
            }
            Tail::Scalar => false,
        }
    }

    /// Whether each iteration must come to the accumulator and lane that its number gives it, so that
    /// roundings do not depend on where the steps begin.
    fn keeps_lanes(self, body: &Body<'_>) -> bool {
        self.aligns && body.regroups_floats()
    }

    fn phases(self, body: &Body<'_>) -> Vec<Phase> {
        let keeps_lanes = self.keeps_lanes(body);
        let mut phases = Vec::from_iter(self.aligns.then(|| self.peeled_step(keeps_lanes)));
        if self.interleave > 1 || self.overwrites {
            phases.extend(self.main_phases(body));
        }
        if phases.last().is_none_or(|phase| phase.extent != Extent::ToEnd) {
            phases.extend(self.epilogue(body, if keeps_lanes { self.interleave } else { 1 }));
        }
        phases
    }

    fn peeled_step(self, keeps_lanes: bool) -> Phase {
        let layout = match self.tail {
            _ if keeps_lanes => Layout::MaskedOpening,
            Tail::Overlapped(_) => Layout::Opening,
            Tail::Pair(_) => Layout::Pair,
            _ => Layout::Masked(1),
        };
        Phase::new(layout, Extent::ToAlignment, self.interleave)
    }

    /// The interleaved loop, and the narrower ones that keep its accumulators.
    fn main_phases(self, body: &Body<'_>) -> Vec<Phase> {
        let (most, spare) = (self.interleave, u32::from(matches!(self.tail, Tail::Pair(_))));
        let phase = |layout, extent| Phase::new(layout, extent, most);
        // A dependence may turn out too short for the main loop.
        let is_certain =
            !body.assumptions.iter().any(|it| matches!(it, Assumption::Distance { .. }));
        let mut phases = vec![match self.tail {
            Tail::Folded if is_certain && !body.of.has_exit() => {
                phase(Layout::Masked(most), Extent::ToEnd)
            }
            Tail::Folded => phase(Layout::Masked(most), Extent::MoreThan(0)),
            _ if self.overwrites => phase(Layout::Full(most), Extent::Overwritten(most + spare)),
            _ => phase(Layout::Full(most), Extent::AtLeast(most + spare)),
        }];
        if self.overwrites && most > 1 && spare == 0 {
            phases.push(phase(Layout::Full(1), Extent::Overwritten(1)));
        }
        // Steps of fewer and fewer vectors: an inner loop on a single one would mostly wait.
        let is_masked =
            body.of.target.predicated && matches!(self.tail, Tail::Masked | Tail::MaskedLoop);
        for vectors in (2..=DESCENT.min(most)).rev().filter(|_| self.descends && is_certain) {
            if is_masked {
                phases.push(phase(Layout::Masked(vectors), Extent::MoreThan(vectors - 1)));
            } else if vectors < most {
                phases.push(phase(Layout::Full(vectors), Extent::AtLeast(vectors + spare)));
            }
        }
        phases
    }

    /// Single vectors, and what ends the range.
    fn epilogue(self, body: &Body<'_>, accumulators: u32) -> Vec<Phase> {
        let singles = Phase::new(Layout::Full(1), Extent::AtLeast(1), accumulators);
        let masked = self.to_end(Layout::Masked(1), accumulators);
        // Repeated lanes need a mask then, so only the last vector is made to overlap.
        let counts = body.recurrences.iter().any(|it| it.properties().counts_iterations);
        let masks_overlap = counts && !body.of.has_exit();
        match self.tail {
            Tail::Scalar => vec![Phase { commits_partly: self.commits_partly, ..singles }],
            Tail::Folded => vec![masked],
            Tail::MaskedLoop if self.interleave > 1 => vec![masked],
            Tail::MaskedLoop => vec![singles, masked],
            Tail::Masked => vec![singles, self.last_step(body, Layout::Masked(1), accumulators)],
            Tail::Overlapped(_) if self.interleave > 1 && !masks_overlap => {
                vec![self.overlapped_rest()]
            }
            Tail::Overlapped(_) => {
                vec![singles, self.last_step(body, Layout::Overlapped, accumulators)]
            }
            Tail::Pair(_) | Tail::Joined(_) => {
                vec![Phase { extent: Extent::MoreThan(2), ..singles }, self.overlapped_rest()]
            }
        }
    }

    /// As few steps as can be. The first takes up the overlap, so that all vectors are whole.
    fn joined_phases(self) -> Vec<Phase> {
        let counts = (1..=self.interleave)
            .rev()
            .filter(|&vectors| vectors == self.interleave || vectors <= DESCENT);
        let layout = |vectors| if vectors > 1 { Layout::Joined(vectors) } else { Layout::Full(1) };
        counts
            .map(|vectors| Phase::new(layout(vectors), Extent::AtLeast(vectors), self.interleave))
            .collect()
    }

    /// The last one or two vectors of a range that has at least one.
    fn overlapped_rest(self) -> Phase {
        match self.tail {
            Tail::Pair(_) | Tail::Joined(_) => Phase::new(Layout::Pair, Extent::Once, 2),
            _ => self.to_end(Layout::Overlapped, 1),
        }
    }

    /// The last iterations, which fill less than a vector. Only a loop can tell of an exit.
    fn last_step(self, body: &Body<'_>, layout: Layout, accumulators: u32) -> Phase {
        if body.of.has_exit() {
            self.to_end(layout, accumulators)
        } else {
            Phase::new(layout, Extent::Once, accumulators)
        }
    }

    fn to_end(self, layout: Layout, accumulators: u32) -> Phase {
        Phase {
            commits_partly: self.commits_partly,
            ..Phase::new(layout, Extent::ToEnd, accumulators)
        }
    }
}

/// As in `align 1x8 overlapping, loop 4x8, loop 1x8, once 1x8 masked`.
impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (k, Phase { layout, extent, .. }) in self.phases.iter().enumerate() {
            let repeats = match extent {
                Extent::ToAlignment => "align",
                Extent::Once => "once",
                _ => "loop",
            };
            let shape = match layout {
                _ if matches!(extent, Extent::Overwritten(_)) => " overwriting",
                Layout::Full(_) => "",
                Layout::Masked(_) | Layout::MaskedOpening => " masked",
                Layout::Overlapped | Layout::Pair | Layout::Joined(_) | Layout::Opening => {
                    " overlapping"
                }
            };
            let comma = if k > 0 { ", " } else { "" };
            write!(out, "{comma}{repeats} {}x{}{shape}", layout.vectors(), self.stride.min)?;
        }
        Ok(())
    }
}
