//! The cost model of single instructions: each is priced by legalizing it alone and adding up the
//! target's costs, so that plans are costed as they will be emitted.

use rustc_hash::FxHashMap;

use super::split::{BLOCK_BITS, is_reloadable, stride_of};
use crate::ir::machine::ANY_LANE;
use crate::ir::*;

use crate::target::{Class, Cost, Form, Key, Target};

/// Prices instructions by what legalization makes of them, and remembers the answers.
#[derive(Debug)]
pub struct Pricer<'a> {
    pub target: &'a Target,
    known: FxHashMap<Question, Cost>,
    /// The last instruction priced that is done lane by lane, and what it does.
    pub lacking: Option<(Span, String)>,
}

/// All that legalization looks at in an instruction.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Question {
    op: Op,
    element: Option<Scalar>,
    operands: Vec<Operand>,
    results: Vec<Type>,
    flags: FpFlags,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Operand {
    Constant(Type, Number),
    /// Its bounds are rounded out to powers of two.
    Unknown(Type, i128, i128),
    /// Integers that the instruction may take straight from memory.
    Loaded(Type),
    /// By an operation that changes how its result is used.
    Made(Type, Op, Vec<Operand>),
}

/// Marks the instruction being priced, as against those that make its operands.
const PRICED: Span = Span { file: 0, line: 1, column: 0, len: 0 };

/// A loop over the active lanes is taken to run this often, and to end with a wrong guess.
const ACTIVE_LANES: f32 = 8.0;

impl<'a> Pricer<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, known: FxHashMap::default(), lacking: None }
    }

    /// `f` as it will be emitted, unless some of it is done lane by lane. Legalization saves work
    /// across instructions that [`Self::cost`] does not see.
    pub fn legalized(&self, f: &Function) -> Option<Function> {
        let (legal, lane_by_lane) = super::trial(f, self.target);
        (!lane_by_lane).then_some(legal)
    }

    /// The cost of one instruction of a legalized function.
    pub fn row_cost(&self, f: &Function, inst: &Inst) -> Cost {
        Tally { f, target: self.target, is_access: false, delays: Vec::new() }.own_cost(inst)
    }

    /// The cost of one instruction of `f` that has no blocks, scalar or vector, inside a loop: work
    /// on constants alone is free.
    pub fn cost(&mut self, f: &Function, inst: &Inst) -> Cost {
        if inst.op.may_exit() {
            return Cost::compute(self.target.cpu.branch, 0.0);
        }
        if !inst.args.iter().chain(&inst.results).any(|&value| f.ty(value).is_vector()) {
            match self.target.table.row(f, inst) {
                Some(row) => return row.cost,
                None if !inst.op.is_lanewise() => return Cost::FREE,
                None => {}
            }
        }
        if is_broadcast_load(f, inst) {
            return Cost::FREE;
        }
        let question = Question {
            op: inst.op.clone(),
            element: inst.op.reads().or(inst.op.writes()).map(|array| f.array(array).elem),
            operands: inst.args.iter().map(|&arg| Operand::of(f, arg, inst)).collect(),
            results: inst.results.iter().map(|&result| f.ty(result)).collect(),
            flags: inst.flags,
        };
        let cost =
            *self.known.entry(question).or_insert_with_key(|question| question.answer(self.target));
        if cost.lane_by_lane {
            self.lacking = Some((inst.span, super::split::describe(f, inst)));
        }
        cost
    }
}

/// Whether `inst` repeats a short vector that is loaded, which the load itself can do.
fn is_broadcast_load(f: &Function, inst: &Inst) -> bool {
    let Op::Machine(MachineOp::Shuffle(pattern)) = &inst.op else { return false };
    let (source, count) = (inst.args[0], f.ty(inst.args[0]).lanes().map_or(1, |lanes| lanes.min));
    f.def(source).is_some_and(|def| matches!((&def.op, def.args.len()), (Op::Load(_), 1)))
        && count * f.elem(source).bits() >= 32
        && (0..).zip(pattern).all(|(j, &lane)| lane == ANY_LANE || u32::from(lane) == j % count)
}

impl Operand {
    fn of(f: &Function, value: Value, user: &Inst) -> Self {
        let ty = f.ty(value);
        if let Some(number) = f.constant(value) {
            return Self::Constant(ty, number);
        }
        let may_fuse = match user.op {
            Op::Gather(_) | Op::GatherGroup { .. } | Op::Scatter(_) => {
                ty.elem() == Scalar::I32 && is_reloadable(f, value, user)
            }
            Op::Convert => {
                ty.elem().is_int()
                    && f.def(value)
                        .is_some_and(|def| matches!((&def.op, def.args.len()), (Op::Load(_), 1)))
            }
            _ => false,
        };
        if may_fuse && ty.is_vector() {
            return Self::Loaded(ty);
        }
        let matters = |def: &&Inst| match def.op {
            Op::Splat | Op::FirstLanes => true,
            Op::CountTrue => user.op == Op::FirstLanes,
            Op::Mul => user.op.array().is_some() && stride_of(f, value).is_some(),
            Op::Iota => user.op == Op::Mul,
            Op::AbsDiff => user.op == Op::WideningSum,
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::InRange => ty.is_mask(),
            _ => false,
        };
        if let Some(def) = f.def(value).filter(matters) {
            let operand = |&arg: &Value| match def.op {
                Op::Splat | Op::FirstLanes | Op::Mul => Self::of(f, arg, def),
                _ => Self::Unknown(f.ty(arg), f.elem(arg).lowest(), f.elem(arg).highest()),
            };
            return Self::Made(ty, def.op.clone(), def.args.iter().map(operand).collect());
        }
        let Interval { low, high } = f.range(value);
        let ones = |bound: i128| (bound.max(1) as u128 + 1).next_power_of_two() as i128 - 1;
        Self::Unknown(ty, if low < 0 { !ones(!low) } else { 0 }, ones(high))
    }

    fn unknowns(&self, found: &mut Vec<(Type, Interval)>) {
        match self {
            Self::Constant(..) | Self::Loaded(_) => {}
            &Self::Unknown(ty, low, high) => found.push((ty, Interval::new(low, high))),
            Self::Made(_, _, operands) => {
                operands.iter().for_each(|operand| operand.unknowns(found))
            }
        }
    }

    fn make(&self, b: &mut Builder, params: &mut impl Iterator<Item = Value>) -> Value {
        match self {
            &Self::Constant(ty, number) => b.number(ty, number),
            &Self::Loaded(ty) => {
                let storage = Storage::Param { mutable: false };
                let array = b.add_array(Array { name: String::new(), elem: ty.elem(), storage });
                let (position, span) = (b.index(0), std::mem::replace(&mut b.span, PRICED));
                let loaded = b.typed(Op::Load(array), &[position], ty);
                b.span = span;
                loaded
            }
            Self::Unknown(..) => params.next().expect("each unknown has a parameter"),
            Self::Made(ty, op, operands) => {
                let args: Vec<Value> =
                    operands.iter().map(|operand| operand.make(b, params)).collect();
                b.typed(op.clone(), &args, *ty)
            }
        }
    }
}

impl Question {
    fn function(&self) -> Function {
        let storage = Storage::Param { mutable: true };
        let array = self.element.map(|elem| Array { name: String::new(), elem, storage });
        let id = self.op.reads().or(self.op.writes());
        let arrays = array.zip(id).map_or(Vec::new(), |(array, id)| vec![array; id.0 as usize + 1]);
        let mut b = Builder::new(Default::default(), arrays);
        let mut unknowns = Vec::new();
        self.operands.iter().for_each(|operand| operand.unknowns(&mut unknowns));
        let params = b.open(&unknowns.iter().map(|&(ty, _)| ty).collect::<Vec<_>>());
        params.iter().zip(unknowns).for_each(|(&param, (_, range))| b.assume(param, range));
        let mut params = params.into_iter();
        let args: Vec<Value> =
            self.operands.iter().map(|operand| operand.make(&mut b, &mut params)).collect();
        b.span = PRICED;
        let results = b.push_with(self.op.clone(), &args, Vec::new(), &self.results, self.flags);
        let body = b.close(results);
        b.finish(body)
    }

    fn answer(&self, target: &Target) -> Cost {
        let (f, lane_by_lane) = super::trial(&self.function(), target);
        let is_access = self.element.is_some();
        let mut tally = Tally { f: &f, target, is_access, delays: vec![None; f.value_count()] };
        f.body.yields.iter().for_each(|value| tally.delays[value.index()] = Some(0.0));
        let mut cost = Cost { lane_by_lane, ..tally.block(&f.body) };
        if let [Operand::Loaded(_)] = self.operands[..] {
            // The load is priced by itself.
            (cost.load, cost.latency) = (0.0, cost.compute.max(1.0));
        }
        cost
    }
}

/// Adds up the rows of the instructions that are needed, from last to first.
struct Tally<'a> {
    f: &'a Function,
    target: &'a Target,
    is_access: bool,
    /// For each value that is needed, the longest latency from it to the end.
    delays: Vec<Option<f32>>,
}

impl Tally<'_> {
    fn need(&mut self, value: Value, delay: f32) {
        let known = &mut self.delays[value.index()];
        *known = Some(known.map_or(delay, |known| known.max(delay)));
    }

    fn block(&mut self, block: &Block) -> Cost {
        let mut total = Cost::FREE;
        for inst in self.f.insts(block).rev().filter(|inst| inst.span == PRICED) {
            let delay = inst
                .results
                .iter()
                .filter_map(|result| self.delays[result.index()])
                .reduce(f32::max);
            let has_effect = inst.op.writes().is_some() || !inst.blocks.is_empty();
            let Some(delay) = delay.or(has_effect.then_some(0.0)) else { continue };
            let weight = if inst.as_loop().is_some() { ACTIVE_LANES } else { 0.5 };
            for inner in &inst.blocks {
                inner.yields.iter().for_each(|&value| self.need(value, delay));
                add(&mut total, self.block(inner), weight);
            }
            let own = self.own_cost(inst);
            add(&mut total, Cost { latency: delay + own.latency, ..own }, 1.0);
            inst.args.iter().for_each(|&arg| self.need(arg, delay + own.latency));
        }
        total
    }

    fn own_cost(&self, inst: &Inst) -> Cost {
        let is_constant = |&arg: &Value| self.f.constant(arg).is_some();
        let row = || self.target.table.row(self.f, inst).map_or(Cost::FREE, |row| row.cost);
        let times =
            |cost: Cost, count: f32| Cost::compute(cost.compute * count, cost.latency * count);
        match &inst.op {
            Op::Loop(_) => {
                let cpu = &self.target.cpu;
                Cost::compute(cpu.misprediction + ACTIVE_LANES * cpu.branch, cpu.misprediction)
            }
            Op::If { .. } => Cost::compute(self.target.cpu.branch, 0.0),
            op if op.is_pure() && inst.args.iter().all(is_constant) => Cost::FREE,
            // The address does this sum.
            Op::Add if self.is_access && self.f.ty(inst.result()) == Type::INDEX => Cost::FREE,
            Op::Extract if self.is_access && is_scalar_load(self.f, inst) => Cost::FREE,
            Op::Machine(MachineOp::Build) => {
                times(row(), inst.args.iter().filter(|arg| !is_constant(arg)).count() as f32)
            }
            Op::Machine(MachineOp::Shuffle(pattern)) => {
                let elem = self.f.elem(inst.result());
                let steps = times(row(), shuffle_steps(pattern, elem.bits()));
                let any_permute = Key::new(
                    &MachineOp::Permute { tables: 2 }.into(),
                    Form::Plain,
                    &[Class::Vector(elem)],
                );
                let most = self.target.table.get(&any_permute).map(|row| row.cost);
                most.filter(|most| most.compute < steps.compute).unwrap_or(steps)
            }
            _ => row(),
        }
    }
}

/// Whether `extract` takes the one lane that a load has filled.
fn is_scalar_load(f: &Function, extract: &Inst) -> bool {
    let [loaded] =
        f.operands(extract.args[0], &MachineOp::Reinterpret.into()).unwrap_or([extract.args[0]]);
    let lane_bytes = f.elem(extract.result()).bits() / 8;
    f.def(loaded).is_some_and(|def| matches!(def.op, Op::Machine(MachineOp::LoadLow { bytes, .. }) if bytes == lane_bytes))
}

fn add(total: &mut Cost, cost: Cost, weight: f32) {
    total.compute += weight * cost.compute;
    total.load += weight * cost.load;
    total.store += weight * cost.store;
    total.latency = total.latency.max(cost.latency);
}

/// About how many shuffles of one register within blocks a pattern is worth.
fn shuffle_steps(pattern: &[u8], width: u32) -> f32 {
    if let Some(pairs) = in_pairs(pattern).filter(|_| width < 32) {
        return shuffle_steps(&pairs, 2 * width);
    }
    let (count, block) = (pattern.len(), (BLOCK_BITS / width) as usize);
    let moves = || {
        pattern
            .iter()
            .enumerate()
            .filter(|(_, k)| **k != ANY_LANE)
            .map(|(j, &k)| (j, usize::from(k)))
    };
    let has_two_sources = moves().any(|(_, k)| k >= count);
    let crosses = moves().any(|(j, k)| k % count / block != j / block);
    let moves_within = moves().any(|(j, k)| k % block != j % block);
    match (crosses, moves_within) {
        (false, false) => 0.75,
        (true, false) => 2.0,
        (false, true) => {
            if has_two_sources && width < 32 {
                2.0
            } else {
                1.0
            }
        }
        (true, true) => 3.0 + f32::from(u8::from(has_two_sources) + u8::from(width < 32)),
    }
}

/// The same shuffle for lanes of twice the width, if it keeps each pair of lanes together.
fn in_pairs(pattern: &[u8]) -> Option<Vec<u8>> {
    let pair = |&[low, high]: &[u8; 2]| match (low, high) {
        (ANY_LANE, ANY_LANE) => Some(ANY_LANE),
        (ANY_LANE, _) => (high % 2 == 1).then_some(high / 2),
        _ => (low % 2 == 0 && [low + 1, ANY_LANE].contains(&high)).then_some(low / 2),
    };
    pattern.as_chunks().0.iter().map(pair).collect()
}
