//! Scalar code on single lanes of a step.

use rustc_hash::FxHashMap;

use super::Emitter;
use crate::ir::{
    Array, ArrayId, Inst, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Scalar, Storage, Type, Value,
};
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::legality::{Serial, parts};

/// A recurrence of up to `UNROLLED_SIZE` operations runs this many lanes in each iteration.
const UNROLLED: i128 = 4;
const UNROLLED_SIZE: usize = 12;

impl<'a> Emitter<'a> {
    /// Room for all the lanes of `value` in a step.
    fn scratch(&mut self, value: Value) -> ArrayId {
        let elem = Some(self.body.of.f.elem(value))
            .filter(|&elem| elem != Scalar::Bool)
            .unwrap_or(self.mask_numbers());
        let len = self.plan.lanes.most() * self.plan.interleave.max(self.parts.len() as u32);
        let array = Array { name: "lanes".to_owned(), elem, storage: Storage::Scratch { len } };
        *self.scratch.entry((value, elem, len)).or_insert_with(|| self.rw.b.add_array(array))
    }

    /// The instruction that gives `value`, if repeating it for one lane beats fetching that lane.
    fn cheap_to_repeat(&self, value: Value) -> Option<&'a Inst> {
        let f = self.body.of.f;
        // A recurrence may give lanes to a result and none to its operands.
        let is_at_hand = |&arg: &Value| {
            !self.varies(arg) || !self.vectors[arg.index()].is_empty() || self.line(arg).is_some()
        };
        f.def(value).filter(|inst| inst.args.iter().all(is_at_hand)).filter(|inst| match inst.op {
            Op::Convert => f.elem(inst.args[0]).is_int() && f.elem(value).is_int(),
            Op::Add if f.ty(value) == Type::INDEX => {
                inst.args.iter().any(|&arg| self.follows_counter(arg))
            }
            Op::Mul | Op::Shl | Op::And => self.follows_counter(value),
            Op::Load(array) => {
                !f.array(array).is_mutable()
                    && f.aliasing.pairs().iter().all(|&(input, _)| input != array)
                    && condition_of(inst).is_none()
                    && self.line(inst.args[0]).is_some()
            }
            _ => false,
        })
    }

    /// Whether `value` is the counter, at most masked and scaled, or does not vary.
    fn follows_counter(&self, mut value: Value) -> bool {
        let f = self.body.of.f;
        while let Some(inst) =
            f.def(value).filter(|inst| matches!(inst.op, Op::Mul | Op::Shl | Op::And))
            && f.int_constant(inst.args[1]).is_some()
        {
            value = inst.args[0];
        }
        value == self.body.of.l.counter || !self.varies(value)
    }

    /// Prepares for [`Self::in_lane`].
    pub(super) fn set_aside(&mut self, value: Value) {
        if !self.varies(value) || self.line(value).is_some() {
            return;
        }
        if let Some(inst) = self.cheap_to_repeat(value) {
            return inst.args.iter().for_each(|&arg| self.set_aside(arg));
        }
        let scratch = self.scratch(value);
        self.each_part(|e, part| {
            let lanes = e.vector(value, part);
            let args = [e.parts[part].offset, e.movable(lanes)];
            e.rw.b.effect(Op::Store(scratch), &args);
        });
    }

    /// `value` in the iteration that lies `lane` into the step.
    pub(super) fn in_lane(&mut self, value: Value, lane: Value) -> Value {
        let elem = self.body.of.f.elem(value);
        if !self.varies(value) {
            self.rw.get(value)
        } else if let Some(line) = self.line(value) {
            let at = self.op(Op::Add, &[self.base, lane]);
            let wide = self.evaluate(&line, at);
            self.rw.b.convert(wide, elem)
        } else if let Some(inst) = self.cheap_to_repeat(value) {
            let args: Vec<Value> = inst.args.iter().map(|&arg| self.in_lane(arg, lane)).collect();
            self.rw.b.typed(inst.op.clone(), &args, elem)
        } else {
            let scratch = self.scratch(value);
            let stored = self.rw.b.array(scratch).elem;
            let loaded = self.rw.b.typed(Op::Load(scratch), &[lane], stored);
            self.restored_as(loaded, elem)
        }
    }

    /// How often each value is used by the recurrence itself.
    fn serial_uses(&self, serial: &Serial<'a>) -> FxHashMap<Value, u32> {
        let (f, mut uses) = (self.body.of.f, FxHashMap::default());
        for &statement in &serial.statements {
            let is_outside =
                |value: &Value| statement.blocks.iter().all(|block| !f.is_inside(*value, block));
            for value in parts(f, statement).flat_map(Inst::uses).filter(is_outside) {
                *uses.entry(value).or_default() += 1;
            }
        }
        serial
            .slots
            .iter()
            .for_each(|&slot| *uses.entry(self.body.of.l.next[slot]).or_default() += 1);
        uses
    }

    pub(super) fn serial_values(
        &self,
        serial: &Serial<'a>,
    ) -> impl Iterator<Item = Value> + use<'a> {
        let results = serial.statements.iter().flat_map(|inst| &inst.results).copied();
        let carried = serial.slots.iter().map(|&slot| self.body.of.l.carried[slot]);
        carried.chain(results).collect::<Vec<_>>().into_iter()
    }

    /// The values of the recurrence that the rest of the loop reads.
    pub(super) fn serial_outputs(&self, serial: &Serial<'a>) -> Vec<Value> {
        let uses = self.serial_uses(serial);
        let is_read_outside = |value: &Value| {
            self.body.of.use_counts[value.index()] > uses.get(value).copied().unwrap_or(0)
        };
        self.serial_values(serial).filter(is_read_outside).collect()
    }

    /// Runs a recurrence for one lane after another. Gives `outputs` their lanes, and returns the
    /// next state.
    pub(super) fn serial(
        &mut self,
        number: usize,
        serial: &Serial<'a>,
        outputs: &[Value],
    ) -> Vec<Value> {
        let (f, l) = (self.body.of.f, self.body.of.l);
        let (carried, next): (Vec<Value>, Vec<Value>) =
            serial.slots.iter().map(|&slot| (l.carried[slot], l.next[slot])).unzip();
        let mut inputs = self.serial_uses(serial);
        self.serial_values(serial).for_each(|own| _ = inputs.remove(&own));
        let mut inputs: Vec<Value> =
            inputs.into_keys().filter(|&value| self.varies(value)).collect();
        inputs.sort();

        inputs.iter().for_each(|&input| self.set_aside(input));
        let counts =
            self.each_part(|e, part| e.parts[part].count.unwrap_or_else(|| e.iterations(1)));
        let count = self.tree(&Op::Add, &counts);

        let is_short =
            serial.statements.iter().flat_map(|inst| parts(f, inst)).nth(UNROLLED_SIZE).is_none();
        let is_even = self
            .rw
            .b
            .int_constant(count)
            .is_some_and(|count| count > UNROLLED && count % UNROLLED == 0);
        let unrolled = if is_short && is_even { UNROLLED } else { 1 };
        let mut args = vec![self.rw.b.index(0), count, self.rw.b.int(Type::INDEX, unrolled)];
        args.extend(&self.state[number]);
        self.rw.stand_at(l.inst);
        let info = LoopInfo { role: LoopRole::Remainder, ..LoopInfo::default() };
        let results = self.repeat(info, &args, |e, params| {
            let state = (0..unrolled).fold(params[1..].to_vec(), |state, k| {
                let lane = e.rw.b.op_int(Op::Add, params[0], k);
                e.rw.set_all(&carried, &state);
                for &input in &inputs {
                    let scalar = e.in_lane(input, lane);
                    e.rw.set(input, scalar);
                }
                serial
                    .statements
                    .iter()
                    .for_each(|statement| ReverseIfConversion(&mut e.rw).inst(statement));
                for &output in outputs {
                    let (scratch, scalar) = (e.scratch(output), e.rw.get(output));
                    let args = [lane, e.movable(scalar)];
                    e.rw.b.effect(Op::Store(scratch), &args);
                }
                e.rw.get_all(&next)
            });
            [vec![e.rw.b.bool(false)], state].concat()
        });
        for &output in outputs {
            let scratch = self.scratch(output);
            let ty = self.vector_of(self.rw.b.array(scratch).elem);
            self.define(output, |e, part| {
                let written = e.parts[part].count.map(|count| e.first_lanes(count));
                let args = [&[e.parts[part].offset], written.as_slice()].concat();
                let lanes = e.rw.b.typed(Op::Load(scratch), &args, ty);
                e.restored_as(lanes, f.elem(output))
            });
        }
        results[1..].to_vec()
    }
}

/// Copies if-converted code as ordinary scalar code.
struct ReverseIfConversion<'r, 'a>(&'r mut Rewriter<'a>);

impl<'a> Rewrite<'a> for ReverseIfConversion<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self.0
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (Op::Load(_) | Op::Store(_), Some(_)) = (&inst.op, condition_of(inst)) else {
            return self.copy(inst);
        };
        let rw = &mut *self.0;
        let (mut args, types) =
            (rw.get_all(&inst.args), Vec::from_iter(inst.results.iter().map(|&r| rw.source.ty(r))));
        let condition = args.split_off(args.len() - 1);
        rw.b.open(&[]);
        let results = rw.b.push(inst.op.clone(), &args, Vec::new(), &types);
        let zeros = types.iter().map(|&ty| rw.b.int(ty, 0)).collect();
        let results = rw.b.close_if(condition[0], results, zeros);
        rw.set_all(&inst.results, &results);
    }
}
