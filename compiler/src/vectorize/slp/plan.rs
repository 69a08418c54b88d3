//! Tries packs of each width over each number of iterations, and prices what they emit.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Subject;
use super::emit::Emitter;
use super::layout::{Layout, Source};
use super::packing::{Addend, Pack, Packing, Unlike, pack};
use super::recipes::Recipe;
use super::trace::Id;
use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{Builder, Function, Inst, Lanes, LoopInfo, LoopRole, MachineOp, Scalar, Value};
use crate::legalize::Pricer;
use crate::report::Bound;
use crate::vectorize::estimate::{self, Estimate, NOMINAL_TRIPS};

/// What a plan over twice as many iterations must gain, for its longer remainder and its size.
const DOUBLING: f32 = 1.04;
/// Likewise in a loop that may well be short, as those inside others are.
pub const SHORT_DOUBLING: f32 = 1.15;

/// A step of this many cycles counts double: it spills more than the model sees, and is slow to compile.
const HUGE_STEP: f32 = 4000.0;
/// The share of a step that a further loop in the remainder must save, for its size.
const SIZE_PENALTY: f32 = 0.25;

#[derive(Debug)]
pub struct Plan {
    pub packing: Rc<Packing>,
    /// The iterations in a step.
    pub copies: u32,
    pub layout: Layout,
    /// The target adds two products of 16 bits at once.
    has_dot: bool,
    pub bound: Bound,
}

impl Plan {
    pub fn lanes(&self) -> Lanes {
        Lanes::fixed(self.packing.width * self.copies)
    }

    /// Whether the terms of two iterations go into one lane.
    pub fn pairs(&self, addend: &Addend) -> bool {
        self.has_dot && addend.is_dot_product && self.copies > 1 && self.lanes().min > 2
    }

    pub fn fields(&self) -> impl Iterator<Item = Id> {
        self.layout
            .sources
            .iter()
            .filter_map(|source| if let Source::Field(id) = *source { Some(id) } else { None })
    }

    pub fn carried_packs(&self) -> impl Iterator<Item = (usize, &Pack)> {
        self.packing.packs.iter().enumerate().filter(|(_, pack)| pack.recipe == Recipe::Carried)
    }
}

/// A plan, and the cycles of one step.
type Priced = (Rc<Plan>, f32);

/// Loops of ever shorter steps, each of which takes over from the one before.
#[derive(Debug, Default)]
pub struct Ladder {
    pub plans: Vec<Rc<Plan>>,
    pub cycles: f32,
}

pub struct Planner<'p, 't> {
    f: &'p Function,
    subject: &'p Subject,
    pricer: &'p mut Pricer<'t>,
    is_loop: bool,
    packings: FxHashMap<u32, Vec<Rc<Packing>>>,
    /// By its copies.
    best: FxHashMap<u32, Option<Priced>>,
}

impl<'p, 't> Planner<'p, 't> {
    pub fn new(
        f: &'p Function,
        subject: &'p Subject,
        pricer: &'p mut Pricer<'t>,
        is_loop: bool,
    ) -> Self {
        Self {
            f,
            subject,
            pricer,
            is_loop,
            packings: FxHashMap::default(),
            best: FxHashMap::default(),
        }
    }

    /// For a loop of `trips` iterations, each of which takes `scalar` cycles as it is. The remainder
    /// is planned only if the steps alone take fewer cycles than `to_beat`.
    pub fn ladder(
        &mut self,
        trips: f32,
        scalar: f32,
        to_beat: f32,
        is_long: bool,
    ) -> Option<Ladder> {
        let doubling = if is_long { DOUBLING } else { SHORT_DOUBLING };
        let most = self.subject.most_copies().min(trips as u32).max(1);
        let candidates = (0..=most.ilog2())
            .filter_map(|bit| Some((self.best(1 << bit)?, doubling.powi(bit as i32))));
        let each = |((plan, cycles), handicap): &(Priced, f32)| {
            cycles / plan.copies as f32 * handicap * (1.0 + cycles / HUGE_STEP)
        };
        let ((plan, step), _) = candidates.min_by(|a, b| each(a).total_cmp(&each(b)))?;
        let cycles = trips * step / plan.copies as f32;
        (cycles < to_beat).then(|| self.continued(plan, cycles, scalar, is_long))
    }

    /// `plan`, which takes `cycles`, and the best way to run the iterations that it leaves.
    fn continued(&mut self, plan: Rc<Plan>, cycles: f32, scalar: f32, is_long: bool) -> Ladder {
        let (copies, entry) = (plan.copies, self.pricer.target.cpu.loop_entry);
        let average = |own: u32, step: f32| (copies / own - 1) as f32 / 2.0 * step;
        let mut rest = Ladder { plans: Vec::new(), cycles: average(1, scalar) };
        for bit in 0..copies.ilog2() {
            let Some((shorter, step)) = self.best(1 << bit) else { continue };
            let overhead = match 1 << bit {
                // The scalar loop has an entry too, unless this plan leaves it nothing.
                1 => 0.0,
                // A half step runs at most once, and may be all of a short loop.
                own if !is_long && 2 * own == copies => self.pricer.target.cpu.branch,
                _ => entry + SIZE_PENALTY * step,
            };
            let ladder =
                self.continued(shorter, average(1 << bit, step) + overhead, scalar, is_long);
            if ladder.cycles < rest.cycles {
                rest = ladder;
            }
        }
        Ladder { plans: [vec![plan], rest.plans].concat(), cycles: cycles + rest.cycles }
    }

    /// The cheapest step of `copies` iterations.
    pub fn best(&mut self, copies: u32) -> Option<Priced> {
        if let Some(known) = self.best.get(&copies) {
            return known.clone();
        }
        let (subject, target) = (self.subject, self.pricer.target);
        let (register, has_dot) =
            (target.register_bits, target.has(MachineOp::DotAdjacent, Scalar::I16));
        let most_lanes = (register / subject.narrowest_bits).min(MOST_SHUFFLED);
        let mut best: Option<Priced> = None;
        for width in subject.widths().filter(|width| (2..=most_lanes).contains(&(width * copies))) {
            // Iterations go side by side only to fill at least a block of a register.
            if copies > 1 && width * copies * subject.widest_bits < crate::legalize::BLOCK_BITS {
                continue;
            }
            let may_mask = target.predicated
                && subject.has_gaps
                && width * copies * subject.narrowest_bits == register;
            for packing in self.packings(width) {
                for masks in [false, true].into_iter().filter(|&masks| may_mask || !masks) {
                    let (layout, packing) =
                        (Layout::new(subject, &packing, copies, masks), packing.clone());
                    let plan = Plan { layout, packing, copies, has_dot, bound: Bound::default() };
                    let Estimate { cycles, bound } = self.price(&plan);
                    if best.as_ref().is_none_or(|best| cycles < best.1) {
                        best = Some((Rc::new(Plan { bound, ..plan }), cycles));
                    }
                }
            }
        }
        self.best.entry(copies).or_insert(best).clone()
    }

    fn packings(&mut self, width: u32) -> Vec<Rc<Packing>> {
        let with =
            |unlike| pack(self.subject, width, unlike, self.pricer.target.has_fma).map(Rc::new);
        let both = || {
            let pooled = with(Unlike::Pool);
            let differs = pooled.as_ref().is_none_or(|packing| packing.met_unlike);
            pooled.into_iter().chain(differs.then(|| with(Unlike::Blend)).flatten()).collect()
        };
        self.packings.entry(width).or_insert_with(both).clone()
    }

    fn price(&mut self, plan: &Plan) -> Estimate {
        let (subject, trace) = (self.subject, &self.subject.trace);
        let (mut b, values) = (Builder::like(self.f), trace.outer_values());
        let outer = values.iter().copied().zip(b.open_like(self.f, &values)).collect();
        let emitter = Emitter { subject, plan, outer: &outer };
        let (results, steps) = if self.is_loop {
            let mut state = vec![b.index(0)];
            state.extend(trace.carried.iter().map(|&id| b.int(trace.nodes[id].elem, 0)));
            let (end, info) = (
                b.index(NOMINAL_TRIPS as i64),
                LoopInfo { role: LoopRole::Vector, ..LoopInfo::default() },
            );
            (emitter.steps(&mut b, info, &state, end), NOMINAL_TRIPS / plan.copies as f32)
        } else {
            let results = emitter.region(&mut b).into_iter().zip(&trace.is_used);
            (
                results
                    .filter_map(|(result, &is_used)| is_used.then_some(result))
                    .collect::<Vec<Value>>(),
                1.0,
            )
        };
        let body = b.close(results);
        let f = b.finish(body);
        let insts: Vec<&Inst> = f.insts(&f.body).collect();
        let stall = if subject.dependences.reloads {
            self.pricer.target.cpu.forwarding_stall / 2.0
        } else {
            0.0
        };
        let total = estimate::statements(&f, &insts, &f.body.yields, self.pricer, &|_| None);
        Estimate { cycles: total.cycles / steps + stall, ..total }
    }
}
