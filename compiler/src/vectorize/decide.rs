//! Decides, for every loop of a nest, whether it is the one to vectorize.

use dslc_dsl::Vectorize;
use rustc_hash::FxHashMap;

use super::estimate::{self, Estimate, NOMINAL_VSCALE};
use super::if_conversion::{LargeBranches, if_convert};
use super::isolate::Isolated;
use super::legality::{Analysis, Body};
use super::load_speculation::speculate_loads;
use super::merge_checks::merge_checks;
use super::merge_stores::merge_stores;
use super::narrow_subscripts::narrow_subscripts;
use super::plan::{Plan, Planner};
use super::seal::seal_recurrences;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Block, Function, Inst, Loop, LoopInfo, LoopRole, Op, Value};
use crate::legalize::Pricer;
use crate::report::{Cost, Obstacle, Reason};
use crate::target::Target;

/// Without a pragma, a loop with more levels of loops inside it is not tried.
const MAX_HEIGHT: u32 = 4;
/// Vector code must win by this much, for its tails and its size.
const MARGIN: f32 = 0.92;

/// Recurrences that run one after another no longer hide each other's latency, as they do in scalar code.
const SERIAL_MARGIN: f32 = 0.75;

/// An inner search often ends within its first vector, which wastes the other lanes. Against lanes
/// along a loop around it, it counts as this many times as dear.
const EARLY_EXIT: f32 = 4.0;

#[derive(Clone, Debug)]
pub struct Decision {
    pub plan: Result<Plan, Reason>,
    /// Of the whole nest, as decided.
    pub cycles: f32,
    /// For the report.
    pub cost: Cost,
    height: u32,
    /// A pragma asks for this loop, or one inside it, to be vectorized.
    is_demanded: bool,
}

pub struct Decisions<'f, 'p, 't> {
    f: &'f Function,
    pricer: &'p mut Pricer<'t>,
    plans_tails: bool,
    /// By the counter of the loop.
    pub by_loop: FxHashMap<Value, Decision>,
}

/// Analyses one loop, and gives the outcome and the loop's inputs to `job`.
pub fn with_body<R>(
    f: &Function,
    l: Loop<'_>,
    target: &Target,
    job: impl FnOnce(Result<&Body<'_>, Reason>, &[Value]) -> R,
) -> R {
    let isolated = Isolated::new(f, l);
    let branching = merge_checks(narrow_subscripts(isolated.function));
    let flatten = |large| speculate_loads(merge_stores(if_convert(&branching, large)));
    let (mut flat, mut is_first) = (flatten(LargeBranches::Skipped), true);
    loop {
        let polynomials = Polynomials::new(&flat);
        let body = Analysis::new(&flat, &polynomials, target).into_body();
        if std::mem::take(&mut is_first) && body.as_ref().is_ok_and(hides_recurrence) {
            drop(body);
            flat = flatten(LargeBranches::Converted);
            continue;
        }
        match body.as_ref().ok().and_then(seal_recurrences) {
            Some(sealed) => {
                drop(body);
                flat = sealed;
            }
            None => return job(body.as_ref().map_err(Reason::clone), &isolated.inputs),
        }
    }
}

/// Whether a branch that is kept for skipping may be all that makes a recurrence serial.
fn hides_recurrence(body: &Body<'_>) -> bool {
    let serials = body.recurrences.iter().filter_map(|it| it.as_serial());
    serials.flat_map(|serial| &serial.statements).any(|inst| inst.op == Op::If { rare: false })
}

pub fn is_demanded(l: Loop<'_>) -> bool {
    matches!(l.info.pragmas.vectorize, Some(Vectorize::Enable | Vectorize::AssumeSafety))
}

/// Why `l` may not be vectorized, if a pragma on a loop inside it could not be honoured then.
/// Interleaving can be, by unrolling, but only a pragma on `l` itself outranks it.
fn tuned_inside(f: &Function, l: Loop<'_>) -> Option<Reason> {
    let mut inner = f.walk(l.body).filter_map(Inst::as_loop).map(|inner| inner.info.pragmas);
    let tuned = inner.find(|hints| {
        hints.predicate == Some(true) || (hints.interleave == Some(true) && !is_demanded(l))
    })?;
    Some(Obstacle::TunedInside.at(tuned.span))
}

/// The description of a loop that is not vectorized itself, for which interleaving is unrolling.
pub fn interleaved_by_unrolling(mut info: LoopInfo) -> LoopInfo {
    let unspecified = (info.pragmas.interleave == Some(true)).then_some(2);
    info.directives.unroll = info.interleave_count().or(unspecified).filter(|&count| count > 1);
    info
}

impl<'f, 'p, 't> Decisions<'f, 'p, 't> {
    pub fn new(f: &'f Function, pricer: &'p mut Pricer<'t>) -> Self {
        Self::of(f, pricer, true)
    }

    /// Quicker, and with the same cycles, but its plans are not fit to carry out.
    pub fn without_tails(f: &'f Function, pricer: &'p mut Pricer<'t>) -> Self {
        Self::of(f, pricer, false)
    }

    fn of(f: &'f Function, pricer: &'p mut Pricer<'t>, plans_tails: bool) -> Self {
        let mut decisions = Self { f, pricer, plans_tails, by_loop: FxHashMap::default() };
        decisions.within(&f.body, true);
        decisions
    }

    /// Decides the loops in `block`. Returns their height, and whether a pragma demands any.
    fn within(&mut self, block: &'f Block, is_outermost: bool) -> (u32, bool) {
        let each = self.f.insts(block).flat_map(|inst| match inst.as_loop() {
            Some(l) if l.info.role == LoopRole::Source => {
                let decision = dslc_dsl::limits::with_stack(|| self.decide(l, is_outermost));
                let summary = (decision.height, decision.is_demanded);
                self.by_loop.insert(l.counter, decision);
                vec![summary]
            }
            Some(_) => Vec::new(),
            None => inst.blocks.iter().map(|block| self.within(block, is_outermost)).collect(),
        });
        each.fold((0, false), |all, one| (all.0.max(one.0), all.1 || one.1))
    }

    /// The cycles of the loop `l`, unless a pragma in it cannot be met.
    pub fn cycles(&self, l: Loop<'_>) -> Option<f32> {
        let loops = super::legality::parts(self.f, l.inst).filter_map(Inst::as_loop);
        let mut demanded = loops
            .filter(|&inner| is_demanded(inner))
            .filter_map(|inner| self.by_loop.get(&inner.counter));
        demanded.all(|decision| decision.plan.is_ok()).then(|| self.by_loop[&l.counter].cycles)
    }

    fn decide(&mut self, l: Loop<'f>, is_outermost: bool) -> Decision {
        let (inner_height, is_demanded_inside) = self.within(l.body, false);
        let planned = |inst: &Inst| Some(self.by_loop.get(&inst.as_loop()?.counter)?.cycles);
        let Estimate { cycles: scalar, bound } =
            estimate::statements(self.f, &[l.inst], &l.inst.results, self.pricer, &planned);
        let each = scalar / estimate::trips(self.f, l).max(1.0);
        let mut cost = Cost { cycles: each, scalar_cycles: each, bound, widths: Vec::new() };
        let (target, here) =
            (self.pricer.target, |obstacle: Obstacle| Err(obstacle.at(l.inst.span)));
        let mut planned = if target.register_bits == 0 {
            here(Obstacle::NoVectors)
        } else if l.info.pragmas.vectorize == Some(Vectorize::Disable) {
            Err(Obstacle::Disabled.at(l.info.pragmas.span))
        } else if self.f.walk(l.body).flat_map(Inst::uses).any(|value| self.f.ty(value).is_vector())
        {
            here(Obstacle::InnerIsBetter)
        } else if l.info.directives.stays_scalar {
            here(if inner_height > 0 { Obstacle::Tiling } else { Obstacle::ScheduledScalar })
        } else if is_demanded_inside {
            here(Obstacle::DemandedInside)
        } else if let Some(reason) = tuned_inside(self.f, l) {
            Err(reason)
        } else if inner_height > MAX_HEIGHT && !is_demanded(l) {
            here(Obstacle::TooDeep)
        } else {
            with_body(self.f, l, target, |body, _| {
                self.plan(body?, scalar, inner_height, is_outermost, &mut cost)
            })
        };
        if let Err(Reason { obstacle: Obstacle::Recurrence { is_nested, .. }, .. }) = &mut planned {
            *is_nested = !is_outermost;
        }
        Decision {
            cycles: planned.as_ref().map_or(scalar, |&(_, cycles)| cycles),
            plan: planned.map(|(plan, _)| plan),
            cost,
            height: inner_height + 1,
            is_demanded: is_demanded_inside || is_demanded(l),
        }
    }

    fn plan(
        &mut self,
        body: &Body<'_>,
        scalar: f32,
        inner_height: u32,
        is_outermost: bool,
        cost: &mut Cost,
    ) -> Result<(Plan, f32), Reason> {
        self.pricer.lacking = None;
        let (l, mut planner) = (body.of.l, Planner::new(body, self.pricer, is_outermost));
        let distribute = l.info.pragmas.distribute;
        if let Some(obstacle) = &body.obstacle
            && !distribute.unwrap_or(!is_demanded(l))
        {
            return Err(obstacle.clone());
        }
        let (plan, mut cycles) = planner.choose()?;
        cost.widths = planner.widths();
        let f = body.of.f;
        let has_tail = f.range(l.end).minus(f.range(l.start)).single().is_none();
        if has_tail && !is_outermost && inner_height == 0 {
            let vectors = estimate::trips(f, l) / plan.stride.at(NOMINAL_VSCALE) as f32;
            // Finding the tail costs about as much as entering a loop, and running it a vector.
            cycles += body.of.target.cpu.loop_entry + cycles / (vectors + 1.0);
        }
        // Inner loops that are vectorized instead have tails of their own, but those cost less than
        // a tail that is gathered.
        let mut margin = if inner_height > 0 && !planner.has_gather() { 1.0 } else { MARGIN };
        if !plan.speculates
            && body.recurrences.iter().filter(|it| it.as_serial().is_some()).count() > 1
        {
            margin *= SERIAL_MARGIN;
        }
        if cycles > scalar * margin && !is_demanded(l) && distribute != Some(true) {
            let dearer = match self.pricer.lacking.take() {
                _ if inner_height > 0 => Obstacle::InnerIsBetter.at(l.inst.span),
                Some((span, what)) => Obstacle::NotProfitable { lacks: Some(what) }.at(span),
                None => Obstacle::NotProfitable { lacks: None }.at(l.inst.span),
            };
            return Err(body.obstacle.clone().unwrap_or(dearer));
        }
        (cost.cycles, cost.bound) = (cost.scalar_cycles * cycles / scalar, planner.bound(plan));
        if body.of.has_exit() && !is_outermost && inner_height == 0 {
            cycles = scalar.min(cycles * EARLY_EXIT).max(cycles);
        }
        Ok((
            if self.plans_tails { planner.complete(plan, scalar, is_outermost) } else { plan },
            cycles,
        ))
    }
}
