//! The state of a run, and the operations that steer it.

use std::mem::swap;

use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::races::Races;
use super::{Argument, Outcome, Settings, Stop, Watcher};
use crate::ir::text::InstText;
use crate::ir::*;

/// A longer array fails to be allocated, as it would on a machine.
const MOST_ALLOCATED: u64 = 1 << 30;
const STEPS_PER_ELEMENT: u64 = 2;

pub(super) struct Interpreter<'a> {
    pub f: &'a Function,
    pub settings: &'a Settings,
    watcher: Option<&'a mut dyn Watcher>,
    pub memory: Vec<Memory>,
    /// Present within a loop over chunks.
    pub races: Option<Races>,
    /// The lanes of all values.
    cells: Vec<Number>,
    slots: Vec<Slot>,
    /// The lanes of the results being computed, one result after another.
    pending: Vec<Number>,
    /// By its address, the number of each guard among the guards, and of each loop among the loops.
    numbers: FxHashMap<*const Inst, usize>,
    guard_visits: Vec<u64>,
    guard_failures: Vec<u64>,
    loop_trips: Vec<u64>,
    deoptimizations: u64,
    steps: u64,
}

/// Where a value's lanes are, and what they may hold.
#[derive(Clone, Copy)]
struct Slot {
    start: usize,
    end: usize,
    /// Its interval as a least value and a width, modulo 2^64, if that says more than its type.
    bounds: Option<(u64, u64)>,
}

impl Slot {
    fn admits(&self, lane: Number) -> bool {
        self.bounds.is_none_or(|(low, width)| (lane.as_int() as u64).wrapping_sub(low) <= width)
    }
}

/// Why a block did not reach its end.
enum Exit<'a> {
    Stop(Stop),
    /// A guard failed, and these values are the resume state.
    Resume(&'a [Value]),
}

/// A broken contract.
pub(super) type Fault = String;

/// Room for the values of `f`, with its constants in place.
fn cells_and_slots(f: &Function, settings: &Settings) -> (Vec<Number>, Vec<Slot>) {
    let (mut cells, mut slots) = (Vec::new(), Vec::with_capacity(f.value_count()));
    for value in (0..f.value_count() as u32).map(Value) {
        let lanes = f.ty(value).lanes().map_or(1, |lanes| lanes.at(settings.vscale));
        let fill = f.constant(value).unwrap_or(Number::from_bits(f.elem(value), 0));
        let (start, range, whole) = (cells.len(), f.range(value), Interval::of(fill.ty()));
        let (low, high) = (range.low.max(whole.low), range.high.min(whole.high));
        let bounds = (range != whole).then(|| (low as u64, (high - low).max(0) as u64));
        cells.resize(start + lanes as usize, fill);
        slots.push(Slot { start, end: cells.len(), bounds });
    }
    (cells, slots)
}

impl<'a> Interpreter<'a> {
    pub fn new(
        f: &'a Function,
        settings: &'a Settings,
        watcher: Option<&'a mut dyn Watcher>,
    ) -> Self {
        let (cells, slots) = cells_and_slots(f, settings);
        let (mut numbers, mut guard_visits, mut loop_trips) =
            (FxHashMap::default(), vec![], vec![]);
        for inst in f.walk_with_tasks() {
            let counts = match inst.op {
                Op::Guard => &mut guard_visits,
                Op::Loop(_) => &mut loop_trips,
                _ => continue,
            };
            numbers.insert(std::ptr::from_ref(inst), counts.len());
            counts.push(0);
        }
        Self {
            f,
            settings,
            watcher,
            memory: f.arrays.iter().map(Memory::new).collect(),
            races: None,
            cells,
            slots,
            pending: Vec::new(),
            numbers,
            guard_failures: vec![0; guard_visits.len()],
            guard_visits,
            loop_trips,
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
        let Self { deoptimizations, guard_visits, guard_failures, loop_trips, steps, .. } = self;
        Outcome {
            result,
            arguments,
            written,
            deoptimizations,
            guard_visits,
            guard_failures,
            loop_trips,
            steps,
        }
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
        let Slot { start, end, .. } = self.slots[value.index()];
        &self.cells[start..end]
    }

    pub fn scalar(&self, value: Value) -> Number {
        self.cells[self.slots[value.index()].start]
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
            let slot = self.slots[value.index()];
            let lanes = pending.split_off(..slot.end - slot.start).ok_or("too few lanes")?;
            self.cells[slot.start..slot.end].copy_from_slice(lanes);
            if let Some(&lane) = slot.bounds.and_then(|_| lanes.iter().find(|&&x| !slot.admits(x)))
            {
                return Err(self.out_of_bounds(value, lane));
            }
        }
        self.pending.clear();
        Ok(())
    }

    fn define_scalar(&mut self, value: Value, number: Number) -> Result<(), Fault> {
        let slot = &self.slots[value.index()];
        self.cells[slot.start] = number;
        if slot.admits(number) { Ok(()) } else { Err(self.out_of_bounds(value, number)) }
    }

    #[cold]
    fn out_of_bounds(&self, value: Value, lane: Number) -> Fault {
        let Interval { low, high } = self.f.range(value);
        format!("v{} is {lane}, outside its bounds {low}..={high}", value.0)
    }

    /// Assigns `from` to `to`, all at once, after the lanes that are pending already.
    fn pass(&mut self, from: &[Value], to: &[Value]) -> Result<(), Exit<'a>> {
        if let Some(watcher) = &mut self.watcher {
            watcher.passed(from, &to[to.len() - from.len()..]);
        }
        for value in from {
            let Slot { start, end, .. } = self.slots[value.index()];
            self.pending.extend_from_slice(&self.cells[start..end]);
        }
        self.define(to).map_err(|fault| Exit::Stop(Stop::Fault(fault)))
    }

    fn note_decision(&mut self, inst: &Inst, values: &[Value]) {
        if let Some(watcher) = &mut self.watcher {
            watcher.decides(inst, values);
        }
    }

    /// The condition of a branch or a check.
    fn holds(&mut self, inst: &Inst) -> bool {
        self.note_decision(inst, &inst.args);
        self.scalar(inst.args[0]).is_true()
    }

    fn step(&mut self) -> Result<(), Exit<'a>> {
        self.steps += 1;
        if self.steps > self.settings.step_limit {
            Err(Exit::Stop(Stop::StepLimit))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn fault(&self, inst: &Inst, fault: &str) -> Exit<'a> {
        Exit::Stop(Stop::Fault(format!("`{}`: {fault}", InstText(self.f, inst))))
    }

    fn block(&mut self, block: &'a Block) -> Result<(), Exit<'a>> {
        for &id in &block.insts {
            self.step()?;
            let inst = self.f.inst(id);
            match inst.op {
                Op::If { .. } => {
                    let arm = usize::from(!self.holds(inst));
                    self.branch(&inst.blocks[arm], inst)?;
                }
                Op::Loop(_) => self.repeat(inst.as_loop().expect("it is a loop"))?,
                Op::Call { task } => self.call(inst, &self.f.tasks[task as usize])?,
                Op::Speculate => self.speculate(inst)?,
                Op::Guard => {
                    if self.fails(inst) {
                        self.block(&inst.blocks[0])?;
                        return Err(Exit::Resume(&inst.blocks[0].yields));
                    }
                }
                Op::Check(id) | Op::Require(id) => {
                    if !self.holds(inst) {
                        return Err(Exit::Stop(self.failure(id, &inst.args[1..])));
                    }
                }
                Op::Allocate(array) => self.request_memory(inst, array)?,
                _ => self.compute(inst).map_err(|fault| self.fault(inst, &fault))?,
            }
        }
        Ok(())
    }

    fn request_memory(&mut self, inst: &Inst, array: ArrayId) -> Result<(), Exit<'a>> {
        let count = self.index(inst.args[0]) as u64;
        let succeeds = count <= MOST_ALLOCATED;
        if succeeds {
            // So the step limit bounds the memory too.
            self.steps += STEPS_PER_ELEMENT * count;
            self.step()?;
            self.allocate(array, count as usize, inst.args.get(1).map(|&fill| self.scalar(fill)));
        }
        self.define_scalar(inst.result(), succeeds.into()).map_err(|fault| self.fault(inst, &fault))
    }

    /// Most of any run is scalar code, which therefore goes the short way.
    fn compute(&mut self, inst: &Inst) -> Result<(), Fault> {
        let is_scalar = |value: Value| !self.f.ty(value).is_vector();
        match (&inst.op, inst.args.as_slice(), inst.results.as_slice()) {
            (&Op::Load(array), &[position], &[result]) if is_scalar(result) => {
                self.define_scalar(result, self.element(array, self.index(position))?)?;
            }
            (&Op::Store(array), &[position, value], _) if is_scalar(value) => {
                let at = self.inside(array, self.index(position))?;
                self.set_element(array, at, self.scalar(value));
            }
            (op, args, &[result]) if op.is_lanewise() && is_scalar(result) => {
                let arg = |k: usize| self.scalar(args[k.min(args.len() - 1)]);
                let operands = [arg(0), arg(1), arg(2)];
                let number = self.lane(inst, &operands[..args.len()], self.f.elem(result), 0);
                self.define_scalar(result, number)?;
            }
            _ => self.compute_lanes(inst)?,
        }
        let Some(watcher) = &mut self.watcher else { return Ok(()) };
        let replaced = watcher.computed(inst, &|value| self.cells[self.slots[value.index()].start]);
        replaced.map_or(Ok(()), |number| self.define_scalar(inst.result(), number))
    }

    #[inline(never)]
    fn compute_lanes(&mut self, inst: &Inst) -> Result<(), Fault> {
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
        self.define(&inst.results)
    }

    fn branch(&mut self, block: &'a Block, owner: &Inst) -> Result<(), Exit<'a>> {
        self.block(block)?;
        self.pass(&block.yields, &owner.results)
    }

    /// Lends the task its arrays, which come back even if it fails.
    fn call(&mut self, inst: &Inst, task: &'a Function) -> Result<(), Exit<'a>> {
        let broken = |fault| Exit::Stop(Stop::Fault(fault));
        self.pending = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        let (mut f, (mut cells, mut slots)) = (task, cells_and_slots(task, self.settings));
        let mut memory: Vec<_> = task.arrays.iter().map(Memory::new).collect();
        let mut switch = |this: &mut Self| {
            for array in task.signature.params.iter().filter_map(|param| param.array) {
                swap(&mut this.memory[array.0 as usize], &mut memory[array.0 as usize]);
            }
            swap(&mut this.memory, &mut memory);
            swap(&mut this.f, &mut f);
            swap(&mut this.cells, &mut cells);
            swap(&mut this.slots, &mut slots);
        };
        switch(self);
        let ended =
            self.define(&task.body.params).map_err(broken).and_then(|()| self.block(&task.body));
        self.pending = task.body.yields.iter().map(|&result| self.scalar(result)).collect();
        switch(self);
        if let Some((array, at)) = self.races.as_ref().and_then(|races| races.found.get()) {
            return Err(self.fault(
                inst,
                &format!("two chunks race for position {at} of `{}`", self.f.array(array).name),
            ));
        }
        ended.and_then(|()| self.define(&inst.results).map_err(broken))
    }

    fn repeat(&mut self, parts: Loop<'a>) -> Result<(), Exit<'a>> {
        let [mut counter, end, step] = [parts.start, parts.end, parts.step].map(|v| self.index(v));
        let (mut carried, number) = (parts.initial, self.numbers[&std::ptr::from_ref(parts.inst)]);
        self.note_decision(parts.inst, &[parts.start, parts.end]);
        let chunks = parts.info.directives.chunks;
        if chunks.is_some_and(|most| end > most.into()) {
            return Err(self.fault(parts.inst, "there are too many chunks"));
        }
        while counter < end {
            if chunks.is_some() {
                self.races.get_or_insert_default().chunk = counter;
            }
            self.step()?;
            self.loop_trips[number] += 1;
            self.pending.push(Number::int(Scalar::I64, counter.into()));
            self.pass(carried, &parts.body.params)?;
            self.block(parts.body)?;
            carried = parts.next;
            self.note_decision(parts.inst, &[parts.stop]);
            if self.scalar(parts.stop).is_true() {
                break;
            }
            let next = counter.checked_add(step).filter(|_| step > 0);
            counter = next.ok_or_else(|| self.fault(parts.inst, "the counter does not rise"))?;
        }
        self.races.take_if(|_| chunks.is_some());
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

    /// Counts a visit of `guard`, and tells whether its condition or the settings make it fail.
    fn fails(&mut self, guard: &Inst) -> bool {
        let number = self.numbers[&std::ptr::from_ref(guard)];
        self.guard_visits[number] += 1;
        let is_false = !self.holds(guard);
        self.guard_failures[number] += u64::from(is_false);
        is_false
            || self.settings.forced_exit.is_some_and(|exit| {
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
