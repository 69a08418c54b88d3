//! The state of a run, and the operations that steer it.

use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::{Argument, Outcome, Settings, Stop, Watcher};
use crate::ir::text::InstText;
use crate::ir::*;

pub(super) struct Interpreter<'a> {
    pub f: &'a Function,
    pub settings: &'a Settings,
    watcher: Watcher<'a>,
    pub memory: Vec<Memory>,
    /// The lanes of all values; those of value `v` start at `offsets[v]`.
    cells: Vec<Number>,
    offsets: Vec<usize>,
    /// For each value, its interval if that says more than its type.
    bounds: Vec<Option<Interval>>,
    /// The lanes of the results being computed, one result after another.
    pending: Vec<Number>,
    /// Keyed by each guard's address.
    guard_numbers: FxHashMap<*const Inst, usize>,
    guard_visits: Vec<u64>,
    deoptimizations: u64,
    steps: u64,
}

/// Why a block did not reach its end.
enum Exit<'a> {
    Stop(Stop),
    /// A guard failed, and these values are the resume state.
    Resume(&'a [Value]),
}

/// A broken contract.
pub(super) type Fault = String;

impl<'a> Interpreter<'a> {
    pub fn new(f: &'a Function, settings: &'a Settings, watcher: Watcher<'a>) -> Self {
        let (mut cells, mut offsets, mut bounds) = (Vec::new(), vec![0], Vec::new());
        for value in (0..f.value_count() as u32).map(Value) {
            let lanes = f.ty(value).lanes().map_or(1, |lanes| lanes.at(settings.vscale));
            let fill = f.constant(value).unwrap_or(Number::from_bits(f.elem(value), 0));
            cells.resize(cells.len() + lanes as usize, fill);
            offsets.push(cells.len());
            bounds.push(Some(f.range(value)).filter(|&range| range != Interval::of(fill.ty())));
        }
        let guards = f.walk(&f.body).filter(|inst| inst.op == Op::Guard);
        let guard_numbers: FxHashMap<_, _> = guards.map(std::ptr::from_ref).zip(0..).collect();
        Self {
            f,
            settings,
            watcher,
            memory: f.arrays.iter().map(Memory::new).collect(),
            cells,
            offsets,
            bounds,
            pending: Vec::new(),
            guard_visits: vec![0; guard_numbers.len()],
            guard_numbers,
            deoptimizations: 0,
            steps: 0,
        }
    }

    pub fn run(mut self, arguments: &[Argument]) -> Outcome {
        let f = self.f;
        let entered = self.enter(arguments).map_err(|fault| Exit::Stop(Stop::Fault(fault)));
        let result = match entered.and_then(|()| self.block(&f.body)) {
            Ok(()) => Ok(f.body.yields.iter().map(|&value| self.scalar(value)).collect()),
            Err(Exit::Stop(stop)) => Err(stop),
            Err(Exit::Resume(_)) => Err(Stop::Fault("a guard stands in no fast block".into())),
        };
        let after =
            f.signature.params.iter().zip(arguments).map(|(param, argument)| match param.array {
                Some(id) => {
                    let Memory { elements, written } =
                        std::mem::take(&mut self.memory[id.0 as usize]);
                    (Argument::Array(elements), written)
                }
                None => (argument.clone(), Vec::new()),
            });
        let (arguments, written) = after.unzip();
        let Self { deoptimizations, guard_visits, steps, .. } = self;
        Outcome { result, arguments, written, deoptimizations, guard_visits, steps }
    }

    fn enter(&mut self, arguments: &[Argument]) -> Result<(), Fault> {
        let params = &self.f.signature.params;
        if params.len() != arguments.len() {
            return Err(format!("{} arguments for {} parameters", arguments.len(), params.len()));
        }
        for (param, argument) in params.iter().zip(arguments) {
            let fits = |number: &Number| number.ty() == param.ty.scalar();
            match (param.array, argument) {
                (None, Argument::Scalar(number)) if fits(number) => self.pending.push(*number),
                (Some(id), Argument::Array(elements)) if elements.iter().all(fits) => {
                    self.memory[id.0 as usize] = Memory::holding(elements.clone());
                }
                _ => return Err(format!("the argument for `{}` has the wrong type", param.name)),
            }
        }
        self.define(&self.f.body.params)
    }

    pub fn lanes(&self, value: Value) -> &[Number] {
        &self.cells[self.offsets[value.index()]..self.offsets[value.index() + 1]]
    }

    pub fn scalar(&self, value: Value) -> Number {
        self.cells[self.offsets[value.index()]]
    }

    pub fn index(&self, value: Value) -> i64 {
        self.scalar(value).bits() as i64
    }

    /// What an unspecified lane holds: seldom zero, and different from step to step.
    pub fn junk(&self, ty: Scalar, lane: usize) -> Number {
        let seed = (self.steps << 8) + lane as u64 + 1;
        Number::from_bits(ty, seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23))
    }

    /// Moves the pending lanes into `values`.
    fn define(&mut self, values: &[Value]) -> Result<(), Fault> {
        let mut pending = self.pending.as_slice();
        for &value in values {
            let cells =
                &mut self.cells[self.offsets[value.index()]..self.offsets[value.index() + 1]];
            let lanes = pending.split_off(..cells.len()).ok_or("too few lanes")?;
            cells.copy_from_slice(lanes);
            let Some(Interval { low, high }) = self.bounds[value.index()] else { continue };
            if let Some(lane) = lanes.iter().find(|lane| !(low..=high).contains(&lane.as_int())) {
                return Err(format!("v{} is {lane}, outside its bounds {low}..={high}", value.0));
            }
        }
        self.pending.clear();
        Ok(())
    }

    /// Assigns `from` to `to`, all at once, after the lanes that are pending already.
    fn pass(&mut self, from: &[Value], to: &[Value]) -> Result<(), Exit<'a>> {
        for value in from {
            let lanes = self.offsets[value.index()]..self.offsets[value.index() + 1];
            self.pending.extend_from_slice(&self.cells[lanes]);
        }
        self.define(to).map_err(|fault| Exit::Stop(Stop::Fault(fault)))
    }

    fn step(&mut self) -> Result<(), Exit<'a>> {
        self.steps += 1;
        if self.steps > self.settings.step_limit {
            Err(Exit::Stop(Stop::StepLimit))
        } else {
            Ok(())
        }
    }

    fn fault(&self, inst: &Inst, fault: &str) -> Exit<'a> {
        Exit::Stop(Stop::Fault(format!("`{}`: {fault}", InstText(self.f, inst))))
    }

    fn block(&mut self, block: &'a Block) -> Result<(), Exit<'a>> {
        for &id in &block.insts {
            self.step()?;
            let inst = self.f.inst(id);
            let holds = |this: &Self| this.scalar(inst.args[0]).is_true();
            match inst.op {
                Op::If { .. } => self.branch(&inst.blocks[usize::from(!holds(self))], inst)?,
                Op::Loop(_) => self.repeat(inst.as_loop().expect("it is a loop"))?,
                Op::Speculate => self.speculate(inst)?,
                Op::Guard => {
                    if self.is_forced(inst) || !holds(self) {
                        self.block(&inst.blocks[0])?;
                        return Err(Exit::Resume(&inst.blocks[0].yields));
                    }
                }
                Op::Check(id) | Op::Require(id) => {
                    if !holds(self) {
                        return Err(Exit::Stop(self.failure(id, &inst.args[1..])));
                    }
                }
                _ => self.compute(inst).map_err(|fault| self.fault(inst, &fault))?,
            }
        }
        Ok(())
    }

    fn compute(&mut self, inst: &Inst) -> Result<(), Fault> {
        let mut out = std::mem::take(&mut self.pending);
        match (&inst.op, inst.op.reads(), inst.op.writes()) {
            (_, Some(array), _) => self.read(inst, array, &mut out)?,
            (_, _, Some(array)) => self.write(inst, array)?,
            (Op::View(_), ..) => return Err("checks must be exposed before a run".into()),
            (Op::Machine(op), ..) => {
                let args: Vec<_> = inst.args.iter().map(|&arg| self.lanes(arg)).collect();
                let count = self.lanes(inst.result()).len();
                out.extend(op.eval(&args, self.f.elem(inst.result()), count));
            }
            (op, ..) if op.is_lanewise() => self.lanewise(inst, &mut out),
            _ => self.across_lanes(inst, &mut out)?,
        }
        self.pending = out;
        self.define(&inst.results)?;
        (self.watcher)(inst, &|value| self.cells[self.offsets[value.index()]]);
        Ok(())
    }

    fn branch(&mut self, block: &'a Block, owner: &Inst) -> Result<(), Exit<'a>> {
        self.block(block)?;
        self.pass(&block.yields, &owner.results)
    }

    fn repeat(&mut self, parts: Loop<'a>) -> Result<(), Exit<'a>> {
        let [mut counter, end, step] = [parts.start, parts.end, parts.step].map(|v| self.index(v));
        let mut carried = parts.initial;
        while counter < end {
            self.step()?;
            self.pending.push(Number::int(Scalar::I64, counter.into()));
            self.pass(carried, &parts.body.params)?;
            self.block(parts.body)?;
            carried = parts.next;
            if self.scalar(parts.stop).is_true() {
                break;
            }
            let next = counter.checked_add(step).filter(|_| step > 0);
            counter = next.ok_or_else(|| self.fault(parts.inst, "the counter does not rise"))?;
        }
        self.pending.push(Number::int(Scalar::I64, counter.into()));
        self.pass(carried, &parts.inst.results)
    }

    fn speculate(&mut self, inst: &'a Inst) -> Result<(), Exit<'a>> {
        match self.branch(&inst.blocks[0], inst) {
            Err(Exit::Resume(state)) => {
                self.deoptimizations += 1;
                self.pass(state, &inst.blocks[1].params)?;
                self.branch(&inst.blocks[1], inst)
            }
            other => other,
        }
    }

    /// Counts a visit of `guard`, and tells whether the settings make this one fail.
    fn is_forced(&mut self, guard: &Inst) -> bool {
        let number = self.guard_numbers[&std::ptr::from_ref(guard)];
        self.guard_visits[number] += 1;
        self.settings.forced_exit.is_some_and(|exit| {
            exit.guard.is_none_or(|chosen| chosen == number)
                && exit.visit == self.guard_visits[number]
        })
    }

    fn failure(&self, id: FailureId, details: &[Value]) -> Stop {
        let mut details = details.iter().map(|&detail| self.scalar(detail).to_string());
        let pieces = self.f.failures[id.0 as usize].pieces.iter();
        let message = pieces.map(|piece| piece.clone() + &details.next().unwrap_or_default());
        Stop::Failure { id, message: message.collect() }
    }
}
