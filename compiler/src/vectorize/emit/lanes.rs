//! Single lanes of a step's vectors, as scalars.

use super::Emitter;
use crate::ir::{Array, ArrayId, Inst, Op, Scalar, Storage, Type, Value};
use crate::vectorize::if_conversion::condition_of;

impl<'a> Emitter<'a> {
    /// Room for all the lanes of `value` in a step.
    pub fn scratch(&mut self, value: Value) -> ArrayId {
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
    pub fn set_aside(&mut self, value: Value) {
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
    pub fn in_lane(&mut self, value: Value, lane: Value) -> Value {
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
}
