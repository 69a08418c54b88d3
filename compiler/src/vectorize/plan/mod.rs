//! Chooses the width and the interleave count of a loop, by emitting candidates and pricing them.

mod phases;
mod tails;

pub use self::phases::{Extent, Layout, Phase, Route};
pub use self::tails::{Short, Tail};
use super::emit::Emitter;
use super::estimate::{self, Estimate, NOMINAL_TRIPS, NOMINAL_VSCALE};
use super::legality::{AccessPattern, Body};
use super::recurrence::Speculation;
use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{Builder, Inst, Lanes, LoopHints, Op};
use crate::legalize::{BLOCK_BITS, Pricer};
use crate::report::{Bound, Obstacle, Reason};
use dslc_dsl::WidthKind;

/// The most operations times registers that a pragma may ask for in one step.
const MAX_STEP_SIZE: u32 = 200_000;
/// Left to itself, the planner interleaves only up to this many operations.
const INTERLEAVED_SIZE: u32 = 800;
/// A body with this many float operations waits on long chains.
const LONG_FLOATS: usize = 16;

/// A body of this many operations takes less time than a gather in it.
const LITTLE_WORK: u32 = 12;

/// What the steps whose positions collide add to the price of speculating that none do.
const COLLISIONS: f32 = 1.4;

/// The operations that stand in for a multiply-add where the hardware has none.
const SOFT_MUL_ADD: u32 = 12;
/// A loop in no other is taken to be this many times as long as the nominal one.
const OUTERMOST_LENGTH: f32 = 4.0;

/// In iterations.
const LONGEST_INNER_STEP: u32 = 2 * NOMINAL_TRIPS as u32;

/// The choices that make a loop's vector code. [`Plan::routes`] spells them out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The type of the vectors.
    pub lanes: Lanes,
    /// The iterations in each. It differs only for a fixed width in scalable registers, which masks
    /// the other lanes off.
    pub stride: Lanes,
    pub interleave: u32,
    pub tail: Tail,

    /// The step with the exit runs the iterations before it, so that scalar code runs only that one.
    pub commits_partly: bool,
    /// A peeled step aligns the most important access.
    pub aligns: bool,
    /// Steps of fewer vectors come between the main loop and the tail.
    pub descends: bool,
    /// A filter stores whole vectors while it is sure to overwrite their spare lanes.
    pub overwrites: bool,
    /// Interleave groups that are stored or summed are computed as they lie in memory.
    pub keeps_records: bool,
    /// True recurrences run on whole vectors where a test allows.
    pub speculates: bool,
}

pub struct Planner<'p, 't> {
    body: &'p Body<'p>,
    hints: LoopHints,
    pricer: &'p mut Pricer<'t>,
    size: u32,
    is_nest: bool,
    /// It meets its tail again in each iteration of a loop around it.
    is_inner: bool,
    /// It widens in long registers, compresses or looks up, at a cost that depends on what is around that.
    prices_as_emitted: bool,
    /// In nominal loops.
    length: f32,
    /// Of each plan that has been priced.
    bounds: Vec<(Plan, Bound)>,
}

impl<'p, 't> Planner<'p, 't> {
    pub fn new(body: &'p Body<'p>, pricer: &'p mut Pricer<'t>, is_outermost: bool) -> Self {
        let insts = || body.of.f.walk(body.of.l.body);
        let is_nest = insts().any(|inst| inst.as_loop().is_some());
        let weight = |inst: &Inst| {
            if inst.op == Op::MulAdd && !pricer.target.has_fma { SOFT_MUL_ADD } else { 1 }
        };
        let (f, size) = (body.of.f, insts().map(weight).sum());
        let widens = |inst: &Inst| {
            inst.op == Op::Convert
                && f.elem(inst.args[0]).is_int()
                && f.elem(inst.args[0]).bits() < f.elem(inst.result()).bits().min(32)
        };
        let looks_up = |inst: &Inst| {
            inst.op.reads().is_some()
                && matches!(body.patterns.pattern(inst), AccessPattern::Table { .. })
        };
        let fuses = body.lookahead.is_some()
            || insts().any(looks_up)
            || (pricer.target.register_bits > 128 && insts().any(widens));
        let prices_as_emitted =
            fuses && !pricer.target.scalable && !is_nest && size <= INTERLEAVED_SIZE;
        Self {
            body,
            hints: body.of.l.info.pragmas,
            pricer,
            size,
            is_nest,
            is_inner: !is_outermost,
            prices_as_emitted,
            length: if is_outermost && !is_nest { OUTERMOST_LENGTH } else { 1.0 },
            bounds: Vec::new(),
        }
    }

    /// What limits the speed of a plan that [`Self::choose`] has given.
    pub fn bound(&self, plan: Plan) -> Bound {
        self.bounds.iter().find(|(other, _)| *other == plan).expect("the plan has been priced").1
    }

    /// The best plan without its tail, and its cycles.
    pub fn choose(&mut self) -> Result<(Plan, f32), Reason> {
        let mut best: Option<(Plan, f32)> = None;
        let mut refusal = None;
        for form in self.forms() {
            let mut own: Option<(Plan, f32)> = None;
            for interleave in self.interleave_counts(form) {
                let plan = Plan { interleave, ..form };
                if let Err(reason) = self.admit(plan) {
                    refusal.get_or_insert(reason);
                    break;
                }
                // Each further vector must pay for its code, and for what it does to short ranges.
                let cycles = self.price(plan);
                let worth = match (interleave, self.is_nest) {
                    (5.., false) => 0.8,
                    (4, true) => 0.92,
                    (_, false) if self.is_inner => 0.92,
                    _ => 0.97,
                };
                if own.is_some_and(|(_, fewer)| cycles > fewer * worth) {
                    break;
                }
                own = Some((plan, cycles));
            }
            own = own.map(|own| self.between_counts(own));
            best = own.filter(|own| best.is_none_or(|best| own.1 < best.1 * 0.95)).or(best);
        }
        best.ok_or_else(|| {
            refusal.unwrap_or_else(|| Obstacle::NoWidthFits.at(self.body.of.l.inst.span))
        })
    }

    /// A long float body or a nest that gains too little from four vectors may still hide more
    /// latency with three.
    fn between_counts(&mut self, (plan, cycles): (Plan, f32)) -> (Plan, f32) {
        let is_open = self.body.of.l.info.interleave_count().is_none();
        let (f, l) = (self.body.of.f, self.body.of.l);
        let results = f.walk(l.body).flat_map(|inst| &inst.results);
        let floats = results.filter(|&&result| f.elem(result).is_float()).count();
        let three = Plan { interleave: 3, ..plan };
        let waits = floats >= LONG_FLOATS || self.is_nest;
        if !is_open || plan.interleave != 2 || !waits || self.admit(three).is_err() {
            return (plan, cycles);
        }
        let price = self.price(three);
        let worth = if self.is_nest { 0.97 } else { 1.0 };
        if price < cycles * worth { (three, price) } else { (plan, cycles) }
    }

    fn plan(&self, stride: Lanes) -> Plan {
        let lanes = Lanes { scalable: self.pricer.target.scalable, ..stride };
        let is_folded = lanes != stride || self.hints.predicate == Some(true);
        Plan {
            lanes,
            stride,
            interleave: 1,
            tail: if is_folded { Tail::Folded } else { Tail::Scalar },

            commits_partly: false,
            aligns: false,
            keeps_records: false,
            speculates: false,
            descends: self.is_nest && !is_folded && !self.body.of.has_exit(),
            overwrites: self.body.lookahead.is_some()
                && !self.pricer.target.predicated
                && !is_folded,
        }
    }

    /// The plans to try, before they are interleaved.
    fn forms(&self) -> Vec<Plan> {
        let (body, target) = (self.body, self.pricer.target);
        let is_member = |inst: &Inst| {
            inst.op.writes().is_some()
                && matches!(body.patterns.pattern(inst), AccessPattern::Strided { slope, .. } if slope.abs() > 1)
        };
        let may_keep = !target.scalable
            && (!body.teams.is_empty() || body.of.f.walk(body.of.l.body).any(is_member));
        let mut forms: Vec<Plan> =
            self.widths().into_iter().map(|width| self.plan(width)).collect();
        let kept = forms.iter().filter(|form| may_keep && form.lanes.min <= MOST_SHUFFLED);
        forms.extend(kept.map(|&form| Plan { keeps_records: true, ..form }).collect::<Vec<_>>());
        if self.speculations().next().is_some() {
            forms.extend(forms.clone().into_iter().map(|form| Plan { speculates: true, ..form }));
        }
        forms
    }

    fn speculations(&self) -> impl Iterator<Item = Speculation> {
        self.body.recurrences.iter().filter_map(|it| it.as_serial()?.speculation)
    }

    /// The widths to try, narrowest first.
    pub fn widths(&self) -> Vec<Lanes> {
        let (f, target) = (self.body.of.f, self.pricer.target);
        let wants_fixed = self
            .hints
            .width_kind
            .map_or(self.hints.width.is_some(), |kind| kind == WidthKind::Fixed);
        if let Some(width) = self.hints.width {
            let min = if wants_fixed { width } else { width * target.register_bits / 128 };
            return vec![Lanes { min, scalable: target.scalable && !wants_fixed }];
        }
        let data = f
            .walk(self.body.of.l.body)
            .filter(|inst| !inst.op.is_pure() || f.elem(inst.result()).is_float());
        let values = data.flat_map(|inst| match inst.op {
            Op::Store(_) => &inst.args[1..2],
            _ if inst.blocks.is_empty() => inst.results.as_slice(),
            _ => &[],
        });
        let varying = values.filter(|&&value| self.body.of.uniformity.varies(value));
        let bits: Vec<u32> = varying.map(|&value| f.elem(value).bits()).collect();
        let narrowest = bits.iter().copied().min().unwrap_or(32);
        // Arithmetic on narrow integers is often one size up.
        let widest = bits.iter().copied().max().unwrap_or(64).max(if narrowest < 32 {
            2 * narrowest
        } else {
            0
        });
        let (mut least, mut most) =
            (target.register_bits / widest, target.register_bits / narrowest);
        if let Some((_, factor)) = self.body.patterns.phase.as_ref().filter(|_| target.scalable) {
            (least, most) = (least.max(8.min(*factor)), most.max(8.min(*factor)));
        }
        // The lanes of a gather are put together a block at a time. With little else to do, a wider
        // vector only has a longer tail, which an inner loop meets again and again.
        if self.size <= LITTLE_WORK && narrowest >= 32 && self.has_inner_gather() {
            (least, most) = (BLOCK_BITS / narrowest, BLOCK_BITS / narrowest);
        }
        // Several registers are expanded by way of the stack, whose loads wait for its stores.
        for load in f.walk(self.body.of.l.body).filter(|inst| inst.op.reads().is_some()) {
            if let AccessPattern::Cursor(_) = self.body.patterns.pattern(load) {
                most = most.min(target.register_bits / f.elem(load.result()).bits()).max(least);
            }
        }
        if let Some(distance) = self.short_distance() {
            least = least.min(1 << distance.trailing_zeros().max(1));
        }
        let limit = self.max_step().map_or(u32::MAX, |limit| 1 << limit.clamp(2, 1 << 20).ilog2());
        let is_bounded =
            self.body.max_step.as_ref().is_some_and(|&(step, _)| step < u64::from(16 * most));
        let scalable = target.scalable && !wants_fixed && !is_bounded;
        let widths = (least.min(limit).ilog2()..=most.min(limit).ilog2())
            .map(|power| Lanes { min: 1 << power, scalable });
        widths.collect()
    }

    /// Whether some load is made lane by lane.
    pub fn has_gather(&self) -> bool {
        self.body.of.f.walk(self.body.of.l.body).any(|inst| {
            !self.pricer.target.scalable
                && inst.op.reads().is_some()
                && matches!(
                    self.body.patterns.pattern(inst),
                    AccessPattern::Scattered | AccessPattern::Neighbours { .. }
                )
        })
    }

    fn has_inner_gather(&self) -> bool {
        self.is_inner && !self.is_nest && self.has_gather()
    }

    /// The iterations from a store to the load of its element, if the store is still under way then.
    fn short_distance(&self) -> Option<u32> {
        let distance = self.body.max_step.as_ref().and_then(|&(step, _)| u32::try_from(step).ok());
        distance.filter(|&distance| distance < self.pricer.target.cpu.recent_vector_elements)
    }

    /// The most iterations that a step can usefully have.
    fn max_step(&self) -> Option<u64> {
        let trips = estimate::trips(self.body.of.f, self.body.of.l);
        let known = (trips < NOMINAL_TRIPS).then_some(trips as u64);
        known.into_iter().chain(self.body.max_step.as_ref().map(|&(step, _)| step)).min()
    }

    fn interleave_counts(&self, form: Plan) -> Vec<u32> {
        let counts = match (self.body.of.l.info.interleave_count(), self.hints.interleave) {
            (Some(count), _) => return vec![count],
            (_, Some(false)) => return vec![1],
            (_, Some(true)) => [2, 4, 8].as_slice(),
            _ => &[1, 2, 4, 8],
        };
        // The longer a step, the likelier its speculation is to fail.
        let is_serial = self.body.recurrences.iter().any(|it| it.as_serial().is_some());
        let most = if self.has_inner_gather() {
            // The lanes of one vector are work enough to overlap, and rows are often short.
            1
        } else if form.speculates {
            2
        } else if is_serial {
            4
        } else {
            8
        };
        // The rows of a nest would rarely fill a longer step.
        let most =
            if self.is_inner { most.min(LONGEST_INNER_STEP / form.stride.min) } else { most };
        let fits = |&(k, &count): &(usize, &u32)| {
            k == 0 || (count * self.size <= INTERLEAVED_SIZE && count <= most)
        };
        counts.iter().enumerate().filter(fits).map(|(_, &count)| count).collect()
    }

    fn admit(&self, plan: Plan) -> Result<(), Reason> {
        let span = self.body.of.l.inst.span;
        if let Some((step, reason)) = &self.body.max_step
            && u64::from(plan.stride.most() * plan.interleave) > *step
        {
            return Err(reason.clone());
        }
        if plan.speculates
            && plan.interleave > 1
            && self.speculations().any(|it| it != Speculation::Unchanged)
        {
            return Err(Obstacle::ConflictsAcrossVectors.at(span));
        }
        if self.body.recurrences.iter().any(|it| plan.lanes.min > it.properties().max_lanes) {
            return Err(Obstacle::TooManyBits.at(span));
        }
        let is_chosen = self.body.of.l.info.interleave_count().is_none()
            && self.hints.interleave.is_none()
            && plan.interleave > 1;
        if is_chosen
            && self
                .max_step()
                .is_some_and(|step| u64::from(plan.stride.min * plan.interleave) > step)
        {
            return Err(Obstacle::TooShort.at(span));
        }
        let registers = (plan.lanes.min * 64).div_ceil(self.pricer.target.register_bits);
        if u64::from(self.size) * u64::from(registers * plan.interleave) > u64::from(MAX_STEP_SIZE)
        {
            return Err(Obstacle::StepTooLarge { limit: MAX_STEP_SIZE }.at(span));
        }
        Ok(())
    }

    fn price(&mut self, plan: Plan) -> f32 {
        let f = self.body.of.f;
        let mut b = Builder::like(f);
        let inputs = b.open_like(f, &f.body.params);
        let results = Emitter::with(self.body, plan, &mut b, &inputs, Emitter::trial);
        let body = b.close(results);
        let trial = b.finish(body);
        let legal = self.prices_as_emitted.then(|| self.pricer.legalized(&trial)).flatten();
        let Estimate { cycles, bound } = estimate::whole(
            legal.as_ref().unwrap_or(&trial),
            self.pricer,
            legal.is_some(),
            self.length,
        );
        self.bounds.push((plan, bound));
        let may_collide =
            plan.speculates && self.speculations().any(|it| it != Speculation::Unchanged);
        self.stalls(plan) + cycles * if may_collide { COLLISIONS } else { 1.0 }
    }

    /// The cycles for which loads wait because they straddle vectors that have just been stored.
    fn stalls(&self, plan: Plan) -> f32 {
        let (of, lanes) = (&self.body.of, plan.stride.min);
        let straddles = |distance: u64| {
            distance < of.target.cpu.recent_vector_elements.into()
                && !distance.is_multiple_of(lanes.into())
        };
        let period = match self.short_distance() {
            Some(distance) if straddles(distance.into()) => distance,
            // A step stores all its vectors before it loads them again, and so waits only once.
            _ if self.body.forward_distances.iter().copied().any(straddles) => {
                plan.stride.at(NOMINAL_VSCALE) * plan.interleave
            }
            _ => return 0.0,
        };
        of.target.cpu.forwarding_stall * estimate::trips(of.f, of.l) / period as f32
    }
}
