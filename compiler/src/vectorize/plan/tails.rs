//! Chooses how a vector loop begins and ends: whether it peels a step for alignment, and its epilogue.

use super::{Plan, Planner};
use crate::ir::Op;
use crate::report::TailKind;
use crate::vectorize::estimate::{self, NOMINAL_TRIPS, NOMINAL_VSCALE};
use crate::vectorize::legality::AccessPattern;
use crate::vectorize::recurrence::{Boxed, Overlap};

/// Narrower copies for short ranges are made only of bodies up to this size.
const HALVED_SIZE: u32 = 80;
/// Likewise for an inner loop, which meets a short range in every row.
const HALVED_INNER_SIZE: u32 = 240;
/// A larger body is not copied again for a vector tail, which would take long to compile.
const HUGE_SIZE: u32 = 4000;
/// With more operations than this for each access, a loop does not wait for memory.
const ALIGNED_SIZE_PER_ACCESS: u32 = 6;

/// The epilogue: what runs the iterations that the main loop leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// None: every step is masked.
    Folded,
    /// Masked vectors.
    MaskedLoop,
    /// Whole vectors, then a masked one.
    Masked,
    /// Whole vectors, the last of which runs some iterations again.
    Overlapped(Short),
    /// Likewise, with the last two in one step, for a loop that may read what it writes.
    Pair(Short),
    /// For a nest: whole vectors in steps of fewer and fewer, and the first two overlap.
    Joined(Short),
    /// Whole vectors, then scalar code.
    Scalar,
}

/// What runs a range that is too short to overlap in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Short {
    Masked,
    /// Vectors of half the width, halved this many times, and below that scalar code.
    Halves(u32),
    Scalar,
}

impl Tail {
    pub fn kind(self) -> TailKind {
        match self {
            Self::Folded => TailKind::Folded,
            Self::MaskedLoop | Self::Masked => TailKind::Masked,
            Self::Overlapped(_) | Self::Pair(_) => TailKind::LastOverlaps,
            Self::Joined(_) => TailKind::FirstOverlaps,
            Self::Scalar => TailKind::Scalar,
        }
    }
}

impl Planner<'_, '_> {
    /// Completes `plan`. `scalar` is the cycles of the whole loop in scalar code.
    pub fn complete(&mut self, plan: Plan, scalar: f32, is_outermost: bool) -> Plan {
        // Tails have branches that only the prices of whole instructions weigh rightly.
        (self.prices_as_emitted, self.length) = (false, 1.0);
        let plan = self.with_tail(plan, scalar, is_outermost);
        Plan { aligns: self.aligns(plan), ..plan }
    }

    /// Whether every recurrence lets vectors overlap in this way.
    fn allows(&self, overlap: Overlap) -> bool {
        self.body.recurrences.iter().all(|it| it.properties().overlap >= overlap)
    }

    /// Allocators align to 16 bytes, so wider vectors often straddle cache lines.
    fn aligns(&self, plan: Plan) -> bool {
        let (body, f, l) = (self.body, self.body.of.f, self.body.of.l);
        let is_masked = matches!(plan.tail, Tail::Masked | Tail::MaskedLoop);
        let is_float_scan = |it: &Boxed<'_>| it.properties().rounds_by_vector && body.is_float(it);
        let keeps_bits = !body.recurrences.iter().any(is_float_scan)
            && (!body.regroups_floats()
                || (is_masked
                    && !plan.overwrites
                    && plan.interleave.is_power_of_two()
                    && !body.of.has_exit()
                    && body.patterns.overreads.is_empty()
                    && self.allows(Overlap::WithinStep)));
        let accesses = f.walk(l.body).filter(|inst| !inst.op.is_pure()).count() as u32;
        self.pricer.target.register_bits > 128
            && body.patterns.anchor.is_some()
            && body.patterns.phase.is_none()
            && !body.crosses_iterations
            && !self.is_nest
            && self.size <= ALIGNED_SIZE_PER_ACCESS * accesses
            && self.size <= HALVED_SIZE
            && estimate::trips(f, l) >= NOMINAL_TRIPS
            && !matches!(plan.tail, Tail::Folded | Tail::Scalar)
            && keeps_bits
    }

    fn with_tail(&mut self, plan: Plan, scalar: f32, is_outermost: bool) -> Plan {
        let (body, f, l) = (self.body, self.body.of.f, self.body.of.l);
        let written: Vec<_> = f.walk(l.body).filter_map(|inst| inst.op.writes()).collect();
        if plan.tail == Tail::Folded {
            return Plan { commits_partly: true, ..plan };
        }
        if self.size > HUGE_SIZE {
            return Plan { tail: Tail::Scalar, ..plan };
        }
        let may_mask = self.hints.predicate != Some(false);
        // A masked vector hands its last lane to the next only slowly: by way of the stack, or
        // through a store that cannot be forwarded.
        let hands_on =
            !plan.lanes.scalable && (body.crosses_iterations || !self.allows(Overlap::AcrossSteps));
        let may_loop = plan.interleave > 1 && !hands_on;
        let read = || f.walk(l.body).filter_map(|inst| inst.op.reads());
        // What a loop updates is often loaded again soon, by the next row or the next call. A load
        // that meets a masked store waits for it, even if it meets only lanes that were turned off.
        let shuns_masks = body.of.target.predicated
            && !plan.lanes.scalable
            && !body.of.has_exit()
            && self.size <= if is_outermost { HALVED_SIZE } else { HALVED_INNER_SIZE }
            && f.walk(l.body).all(|inst| inst.op != Op::If { rare: true })
            && read().any(|array| written.contains(&array));
        if may_mask && self.pricer.target.predicated && !shuns_masks {
            // A mask of fixed length takes about as long to make as a small body to run.
            let may_loop = may_loop && (plan.lanes.scalable || self.size > HALVED_SIZE);
            let tail = if may_loop { Tail::MaskedLoop } else { Tail::Masked };
            return Plan { tail, commits_partly: true, ..plan };
        }

        // The cycles of one step of one vector.
        let (width, trips) =
            (plan.stride.at(NOMINAL_VSCALE) as f32, estimate::trips(f, l).max(1.0));
        let [whole, masked] = [Tail::Scalar, Tail::Folded].map(|tail| {
            self.price(Plan { interleave: 1, tail, overwrites: false, ..plan })
                / (trips / width).max(1.0)
        });
        let cpu = &body.of.target.cpu;
        // A scalar epilogue runs half a vector's iterations on average.
        let beats_scalar = may_mask && masked < scalar / trips * width / 2.0 + cpu.scalar_epilogue;
        // A step that runs once does not wait for the one before, as these do.
        let is_cheap = may_mask
            && !shuns_masks
            && masked
                < 1.3 * whole
                    + if written.is_empty() { cpu.masked_step_latency } else { cpu.branch };
        let stores_and_exits = body.of.has_exit() && !written.is_empty();

        let may_be_written = |read| written.iter().any(|&array| f.aliasing.may_alias(read, array));
        let rereads = read().any(may_be_written);

        // A lane that is run again would not find what it loaded at a cursor.
        let expands = f.walk(l.body).any(|inst| {
            inst.op.reads().is_some()
                && matches!(body.patterns.pattern(inst), AccessPattern::Cursor(_))
        });
        let may_overlap = !body.crosses_iterations
            && !stores_and_exits
            && !expands
            && !plan.lanes.scalable
            && body.patterns.phase.is_none()
            && self.allows(if rereads { Overlap::WithinStep } else { Overlap::AcrossSteps });
        let halvings = (plan.lanes.min.ilog2().saturating_sub(2)).min(2);
        let short = match self.size {
            _ if is_cheap => Short::Masked,
            _ if shuns_masks && halvings > 0 => Short::Halves(halvings),
            _ if may_mask
                && written.is_empty()
                && masked < 2.0 * whole + cpu.masked_step_latency =>
            {
                Short::Masked
            }
            ..=HALVED_INNER_SIZE if halvings > 0 && !is_outermost && !self.is_nest => {
                Short::Halves(halvings)
            }
            ..=HALVED_SIZE if halvings > 0 && self.is_nest => Short::Halves(halvings),
            _ if beats_scalar => Short::Masked,
            ..=HALVED_SIZE if halvings > 1 => Short::Halves(1),
            _ => Short::Scalar,
        };
        let may_join = may_overlap
            && self.is_nest
            && plan.interleave > 1
            && !body.of.has_exit()
            && self.allows(Overlap::WithinStep);
        let tail = match () {
            () if stores_and_exits => Tail::Scalar,
            () if may_join => Tail::Joined(short),
            () if is_cheap && masked < 1.15 * whole && may_loop => Tail::MaskedLoop,
            () if is_cheap => Tail::Masked,
            () if may_overlap && rereads => Tail::Pair(short),
            () if may_overlap => Tail::Overlapped(short),
            () if beats_scalar => Tail::Masked,
            () => Tail::Scalar,
        };
        Plan { tail, commits_partly: written.is_empty() || beats_scalar, ..plan }
    }
}
