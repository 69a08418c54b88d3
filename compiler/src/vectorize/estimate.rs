//! The cost model: how many cycles some code takes on a typical core.
//!
//! An iteration takes as long as its busiest unit or its longest chain from one iteration to the
//! next, plus its inner loops. Dead code is free, and invariant code is charged to the loop that it
//! will be hoisted into.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{ArrayId, Block, Function, Inst, Loop, LoopRole, Op, Scalar, Type, Value};
use crate::legalize::Pricer;
use crate::report::Bound;
use crate::target::Cpu;

/// The trip count that a loop is taken to have when its bounds do not tell.
pub const NOMINAL_TRIPS: f32 = 128.0;
/// Scalable vectors are priced at 256 bits.
pub const NOMINAL_VSCALE: u32 = 2;
/// How often a rare branch is taken.
const RARELY: f32 = 0.03;

#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    pub cycles: f32,
    /// What limits the outer loop that takes the most of them.
    pub bound: Bound,
}

/// The work of one iteration of an open loop.
#[derive(Clone, Debug, Default)]
struct Level {
    compute: f32,
    load: f32,
    store: f32,
    /// What overlaps with none of the above.
    serial: f32,
    /// The part of that which inner loops take.
    inner_loops: f32,
    /// The longest chain inside one iteration.
    path: f32,
    written: Vec<ArrayId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Timing {
    /// How many of the open loops the value depends on.
    depth: usize,
    /// The cycles after the carried values of that loop, if it depends on them: those that the last
    /// iteration made, and those that it only passed on from the one before.
    ready: [Option<f32>; 2],
    /// The cycles after the start of that loop's iteration.
    elapsed: f32,
    /// It moves by an unknown stride with that loop's counter.
    walks_rows: bool,
}

pub struct Estimator<'e, 't> {
    f: &'e Function,
    cpu: &'t Cpu,
    pricer: &'e mut Pricer<'t>,
    /// The cycles of inner loops that have plans of their own.
    planned: &'e dyn Fn(&Inst) -> Option<f32>,
    is_legalized: bool,
    length: f32,
    live: FxHashSet<Value>,
    levels: Vec<Level>,
    timings: FxHashMap<Value, Timing>,
    /// Of the outer loops so far.
    slowest: Estimate,
}

/// The cycles of `insts`, of which `results` are wanted.
pub fn statements<'e>(
    f: &'e Function,
    insts: &[&'e Inst],
    results: &[Value],
    pricer: &'e mut Pricer<'_>,
    planned: &'e dyn Fn(&Inst) -> Option<f32>,
) -> Estimate {
    Estimator::new(f, pricer, planned).run(insts, results)
}

/// The cycles of all of `f` for each nominal length, if its outer loops are `length` times as long.
pub fn whole(f: &Function, pricer: &mut Pricer<'_>, is_legalized: bool, length: f32) -> Estimate {
    let insts: Vec<&Inst> = f.insts(&f.body).collect();
    let estimator = Estimator { is_legalized, length, ..Estimator::new(f, pricer, &|_| None) };
    let is_short = f.walk(&f.body).filter_map(Inst::as_loop).all(|l| !is_long(f, l));
    let total = estimator.run(&insts, &f.body.yields);
    Estimate { cycles: total.cycles / if is_short { 1.0 } else { length }, ..total }
}

/// The estimated trip count.
pub fn trips(f: &Function, l: Loop<'_>) -> f32 {
    let step = f.range(l.step);
    let step = step.low as f32 * if step.single().is_some() { 1.0 } else { NOMINAL_VSCALE as f32 };
    if is_long(f, l) { NOMINAL_TRIPS / step } else { (most_iterations(f, l) / step).ceil() }
}

fn most_iterations(f: &Function, l: Loop<'_>) -> f32 {
    let most = (f.range(l.end).high - f.range(l.start).low).max(0) as f32;
    l.info.expected_trips.map_or(most, |expected| most.min(expected as f32))
}

fn is_long(f: &Function, l: Loop<'_>) -> bool {
    most_iterations(f, l) >= NOMINAL_TRIPS
}

/// The instructions of an iteration of `l` that goes on, and the values that it carries on. A loop
/// that is tested first has most of them in a branch.
fn iteration<'f>(f: &'f Function, l: Loop<'f>) -> (Vec<&'f Inst>, &'f [Value]) {
    let is_test = |inst: &&Inst| {
        matches!(inst.op, Op::If { .. })
            && inst.results == l.body.yields
            && l.info.role == LoopRole::Vector
            && f.int_constant(inst.blocks[1].yields[0]) == Some(1)
            && inst.blocks[1].yields[1..] == *l.carried
    };
    let Some(test) = f.def(l.stop).filter(is_test) else {
        return (f.insts(l.body).collect(), l.next);
    };
    let before = f.insts(l.body).filter(|&inst| !std::ptr::eq(inst, test));
    (before.chain(f.insts(&test.blocks[0])).collect(), &test.blocks[0].yields[1..])
}

/// Whether the branch `inst` has a loop to run on its first side alone, as one that tests for an
/// empty range has.
fn guards_loop(f: &Function, inst: &Inst) -> bool {
    let has_loop = |block: &Block| {
        f.insts(block).filter_map(Inst::as_loop).any(|l| l.info.role != LoopRole::Conservative)
    };
    has_loop(&inst.blocks[0]) && !has_loop(&inst.blocks[1])
}

impl Level {
    fn is_long(&self, cpu: &Cpu) -> bool {
        self.path > cpu.hidden_latency
    }

    fn issue(&self, cpu: &Cpu) -> f32 {
        (self.compute + self.load + self.store) * cpu.front_end_share
    }

    fn bound(&self, chain: f32, cpu: &Cpu) -> Bound {
        let shares = [
            (self.issue(cpu), Bound::Issue),
            (self.compute, Bound::Arithmetic),
            (self.load, Bound::Loads),
            (self.store, Bound::Stores),
            (chain, Bound::Latency),
            (self.serial - self.inner_loops, Bound::Stalls),
            (self.inner_loops, Bound::InnerLoops),
        ];
        shares
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, bound)| bound)
            .unwrap_or_default()
    }

    fn cycles(&self, chain: f32, cpu: &Cpu) -> f32 {
        let busiest = self.compute.max(self.load).max(self.store).max(self.issue(cpu));
        // Only the iterations that fit in the window hide each other's latency.
        let exposed =
            if self.is_long(cpu) { self.compute / (self.compute + cpu.window) } else { 0.0 };
        let busiest = busiest + self.path * exposed;
        // Work and waiting never overlap perfectly.
        busiest.max(chain) + 0.1 * busiest.min(chain) + self.serial
    }
}

impl<'e, 't> Estimator<'e, 't> {
    fn new(
        f: &'e Function,
        pricer: &'e mut Pricer<'t>,
        planned: &'e dyn Fn(&Inst) -> Option<f32>,
    ) -> Self {
        let (live, timings, slowest) = Default::default();
        Self {
            f,
            cpu: &pricer.target.cpu,
            pricer,
            planned,
            is_legalized: false,
            length: 1.0,
            live,
            levels: vec![Level::default()],
            timings,
            slowest,
        }
    }

    fn run(mut self, insts: &[&'e Inst], results: &[Value]) -> Estimate {
        self.live.extend(results);
        insts.iter().rev().for_each(|inst| self.mark(inst));
        insts.iter().for_each(|inst| self.inst(inst, 1.0));
        Estimate { cycles: self.levels[0].cycles(0.0, self.cpu), ..self.slowest }
    }

    fn is_live(&self, inst: &Inst) -> bool {
        let is_droppable = inst.op.is_pure() || inst.op.reads().is_some();
        !is_droppable || inst.results.iter().any(|result| self.live.contains(result))
    }

    fn mark(&mut self, inst: &'e Inst) {
        if self.is_live(inst) {
            self.live.extend(inst.uses());
            for block in inst.blocks.iter().rev() {
                self.f.insts(block).rev().for_each(|inner| self.mark(inner));
            }
        }
    }

    fn timing(&self, value: Value) -> Timing {
        self.timings.get(&value).copied().unwrap_or_default()
    }

    /// The timing of something that waits for `values` and then takes `latency`.
    fn after(
        &self,
        values: impl Iterator<Item = Value> + Clone,
        least_depth: usize,
        latency: f32,
    ) -> Timing {
        let timings = values.map(|value| self.timing(value));
        let depth = timings.clone().map(|timing| timing.depth).fold(least_depth, usize::max);
        let own = timings.filter(|timing| timing.depth == depth);
        let ready = [0, 1].map(|age| {
            own.clone()
                .filter_map(|timing| timing.ready[age])
                .reduce(f32::max)
                .map(|ready| ready + latency)
        });
        let elapsed = own.clone().map(|timing| timing.elapsed).fold(0.0, f32::max) + latency;
        Timing { depth, ready, elapsed, walks_rows: own.clone().any(|timing| timing.walks_rows) }
    }

    fn block(&mut self, block: &'e Block, weight: f32) {
        dslc_dsl::limits::with_stack(|| {
            self.f.insts(block).for_each(|inst| self.inst(inst, weight))
        });
    }

    fn inst(&mut self, inst: &'e Inst, weight: f32) {
        let innermost = self.levels.len() - 1;
        let timing = match inst.op {
            _ if !self.is_live(inst) => return,
            Op::Loop(_) => {
                let cycles =
                    (self.planned)(inst).or_else(|| inst.as_loop().map(|l| self.whole_loop(l)));
                self.levels[innermost].serial += weight * cycles.unwrap_or_default();
                self.levels[innermost].inner_loops += weight * cycles.unwrap_or_default();
                Timing { depth: innermost, ..Timing::default() }
            }
            Op::If { rare } => {
                let is_on_data = self.timing(inst.args[0]).depth == innermost && !rare;
                let is_skip = self.f.operands::<1>(inst.args[0], &Op::Any).is_some();
                self.levels[innermost].compute += weight * self.cpu.branch;
                self.levels[innermost].serial +=
                    if is_on_data { weight * self.cpu.branch_on_data } else { 0.0 };
                let taken = if rare {
                    RARELY
                } else if is_skip {
                    0.9
                } else if guards_loop(self.f, inst) {
                    1.0
                } else {
                    0.5
                };
                self.block(&inst.blocks[0], weight * taken);
                self.block(&inst.blocks[1], weight * (1.0 - taken));
                let likely = inst.blocks[usize::from(rare)..]
                    .iter()
                    .flat_map(|block| block.yields.iter().copied());
                self.after(likely, innermost, 0.0)
            }
            Op::Speculate => {
                self.block(&inst.blocks[0], weight);
                self.after(inst.blocks[0].yields.iter().copied(), innermost, 0.0)
            }
            Op::Guard | Op::Check(_) | Op::Require(_) => {
                return self.levels[innermost].compute += weight * self.cpu.branch;
            }
            _ => self.operation(inst, weight),
        };
        self.timings.extend(inst.results.iter().map(|&result| (result, timing)));
    }

    fn operation(&mut self, inst: &'e Inst, weight: f32) -> Timing {
        let (f, innermost) = (self.f, self.levels.len() - 1);
        let mut cost = if self.is_legalized {
            self.pricer.row_cost(f, inst)
        } else {
            self.pricer.cost(f, inst)
        };
        let least_depth = match inst.op.reads() {
            Some(array) => {
                self.levels.iter().rposition(|level| level.written.contains(&array)).unwrap_or(0)
            }
            None if inst.op.is_pure() => 0,
            None => innermost,
        };
        let mut timing = self.after(inst.args.iter().copied(), least_depth, cost.latency);
        let is_index = inst.results.first().is_some_and(|&result| f.ty(result) == Type::INDEX);
        if is_index
            && matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Shl)
            && timing.ready == [None; 2]
        {
            // Addressing modes and strength reduction do most of this.
            cost.compute *= 0.1;
            timing.walks_rows |=
                inst.op == Op::Mul && inst.args.iter().all(|&arg| f.constant(arg).is_none());
        } else if inst.op == Op::Splat
            && f.def(inst.args[0]).is_some_and(|def| def.op.reads().is_some())
        {
            cost.compute *= if f.elem(inst.result()).bits() >= 32 { 0.0 } else { 1.0 };
        } else if inst.op.reads().or(inst.op.writes()).is_some()
            && self.timing(inst.args[0]).walks_rows
            && self.timing(inst.args[0]).depth == innermost
        {
            cost.load += self.cpu.unprefetched_load;
        }
        timing.walks_rows &= is_index;
        let level = &mut self.levels[timing.depth];
        level.path = level.path.max(if weight > RARELY { timing.elapsed } else { 0.0 });
        level.compute += weight * cost.compute;
        level.load += weight * cost.load;
        level.store += weight * cost.store;
        timing
    }

    fn whole_loop(&mut self, l: Loop<'e>) -> f32 {
        let (f, depth) = (self.f, self.levels.len());
        let written = f.walk(l.body).filter_map(|inst| inst.op.writes()).collect();
        self.levels.push(Level {
            compute: self.cpu.branch,
            serial: self.cpu.iteration_overhead,
            written,
            ..Level::default()
        });
        self.timings.insert(l.counter, Timing { depth, ..Timing::default() });
        let (insts, next) = iteration(f, l);
        for (&value, next) in l.carried.iter().zip(next) {
            let mut ready = [None; 2];
            ready[usize::from(*next != value && l.carried.contains(next))] = Some(0.0);
            self.timings.insert(value, Timing { depth, ready, ..Timing::default() });
        }
        dslc_dsl::limits::with_stack(|| insts.iter().for_each(|inst| self.inst(inst, 1.0)));
        let [fresh, older] =
            self.after(next.iter().copied(), depth, 0.0).ready.map(|it| it.unwrap_or(0.0));
        let chain = fresh.max(older / 2.0);
        let target = self.pricer.target;
        let (invariants, others) = self.registers(l, |ty| match ty {
            Type::Vector(Scalar::Bool, _) => f32::from(u8::from(!target.predicated)),
            Type::Vector(elem, lanes) => {
                (lanes.min * elem.bits()).div_ceil(target.register_bits) as f32
            }
            _ => 0.0,
        });
        let spilled_masks = target.mask_registers.map_or(0.0, |available| {
            (self.registers(l, |ty| f32::from(u8::from(ty.is_mask()))).1 - available as f32)
                .max(0.0)
        });
        let mut level = self.levels.pop().unwrap_or_default();
        let available = self.pricer.target.vector_registers as f32;
        level.compute += spilled_masks / 2.0;
        // An invariant that finds no register is only loaded again.
        level.load += 0.5 * (invariants + others - available).max(0.0);
        let (excess, crowded) = ((others - available).max(0.0), 0.75 * available);
        let carried = l.carried.len() as f32;
        level.serial += match () {
            // The masks and results of lanes that leave one by one are off the chain, and can wait.
            () if next != l.next && carried <= crowded => 0.0,
            // With no register to spare, LLVM spills an accumulator.
            () if others == available && carried >= crowded => available / 4.0,
            // Spills cost less where the units wait anyway.
            () if level.is_long(self.cpu) => excess / 2.0,
            () => excess,
        };
        // A vector loop that runs once waits for no earlier iteration, and its exit is predicted.
        let runs_once = l.info.role == LoopRole::Vector && trips(f, l) <= 1.0;
        let (entry, chain) = if runs_once { (0.0, 0.0) } else { (self.cpu.loop_entry, chain) };
        // On average, half a step is left for narrower code, which runs its inner loops no faster.
        let is_wide_nest = level.serial > self.cpu.loop_entry
            && f.int_constant(l.step) != Some(1)
            && l.info.expected_trips.is_none();
        let trips = trips(f, l) * if depth == 1 && is_long(f, l) { self.length } else { 1.0 };
        let cycles = entry
            + (trips + if is_wide_nest { 0.5 } else { 0.0 })
                * level.cycles(chain, self.cpu).max(1.0);
        if depth == 1 && cycles > self.slowest.cycles {
            self.slowest = Estimate { cycles, bound: level.bound(chain, self.cpu) };
        }
        cycles
    }

    /// The registers that a loop's invariants take, and the most that its own values do, if `size`
    /// gives those of each type.
    fn registers(&self, l: Loop<'e>, size: impl Fn(Type) -> f32) -> (f32, f32) {
        let (f, depth) = (self.f, self.levels.len() - 1);
        let size = |value: &Value| size(f.ty(*value));
        let (mut alive, mut invariants) = (FxHashSet::default(), FxHashSet::default());
        let mut used = 0.0;
        let mut take =
            |value: Value, alive: &mut FxHashSet<Value>| match self.timing(value).depth == depth {
                true if alive.insert(value) => size(&value),
                true => 0.0,
                false => {
                    invariants.insert(value);
                    0.0
                }
            };
        let (insts, next) = iteration(f, l);
        used += next.iter().map(|&next| take(next, &mut alive)).sum::<f32>();
        let mut most = used;
        let is_own = |inst: &&Inst| {
            self.is_live(inst)
                && inst.results.iter().all(|&result| self.timing(result).depth == depth)
        };
        for inst in insts.into_iter().rev().filter(is_own) {
            used -=
                inst.results.iter().filter(|result| alive.remove(*result)).map(size).sum::<f32>();
            let unskipped = inst
                .blocks
                .iter()
                .skip(usize::from(inst.op != Op::If { rare: false }))
                .flat_map(|block| &block.yields);
            let operands = inst.args.iter().chain(
                unskipped
                    .filter(|&&value| inst.blocks.iter().all(|block| !f.is_inside(value, block))),
            );
            used += operands.map(|&operand| take(operand, &mut alive)).sum::<f32>();
            most = most.max(used);
        }
        (invariants.iter().map(size).sum(), most)
    }
}
