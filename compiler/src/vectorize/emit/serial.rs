//! Scalar code on single lanes of a step.

use rustc_hash::FxHashMap;

use super::Emitter;
use crate::ir::{
    Array, ArrayId, Inst, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Scalar, Storage, Value,
};
use crate::vectorize::flatten::condition_of;
use crate::vectorize::legality::parts;

impl<'a> Emitter<'a> {
    /// Room for all the lanes of `value` in a step.
    fn scratch(&mut self, value: Value) -> ArrayId {
        let elem = Some(self.body.of.f.elem(value))
            .filter(|&elem| elem != Scalar::Bool)
            .unwrap_or(Scalar::U8);
        let storage = Storage::Scratch { len: self.plan.lanes.most() * self.plan.interleave };
        let array = Array { name: "lanes".to_owned(), elem, storage };
        *self.scratch.entry(value).or_insert_with(|| self.rw.b.add_array(array))
    }

    /// The instruction that gives `value`, if repeating it for one lane beats fetching that lane.
    fn cheap_to_repeat(&self, value: Value) -> Option<&'a Inst> {
        let f = self.body.of.f;
        f.def(value).filter(|inst| match inst.op {
            Op::Convert => f.elem(inst.args[0]).is_int() && f.elem(value).is_int(),
            Op::Load(array) => {
                !f.array(array).is_mutable()
                    && condition_of(inst).is_none()
                    && self.line(inst.args[0]).is_some()
            }
            _ => false,
        })
    }

    /// Prepares for [`Self::in_lane`].
    pub(super) fn set_aside(&mut self, value: Value) {
        if !self.varies(value) || self.line(value).is_some() {
            return;
        }
        if let Some(inst) = self.cheap_to_repeat(value) {
            return self.set_aside(inst.args[0]);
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
            let operand = self.in_lane(inst.args[0], lane);
            self.rw.b.typed(inst.op.clone(), &[operand], elem)
        } else {
            let scratch = self.scratch(value);
            let stored = self.rw.b.array(scratch).elem;
            let loaded = self.rw.b.typed(Op::Load(scratch), &[lane], stored);
            self.restored_as(loaded, elem)
        }
    }

    /// Runs `statements` for one lane after another.
    pub(super) fn serial(&mut self, number: usize, slots: &[usize], statements: &[&'a Inst]) {
        let (f, l) = (self.body.of.f, self.body.of.l);
        let (carried, next): (Vec<Value>, Vec<Value>) =
            slots.iter().map(|&slot| (l.carried[slot], l.next[slot])).unzip();
        let own: Vec<Value> = carried
            .iter()
            .chain(statements.iter().flat_map(|inst| &inst.results))
            .copied()
            .collect();
        let mut uses: FxHashMap<Value, u32> = FxHashMap::default();
        let mut inputs = Vec::new();
        for &statement in statements {
            let is_outside =
                |value: &Value| statement.blocks.iter().all(|block| !f.is_inside(*value, block));
            for value in parts(f, statement).flat_map(Inst::uses).filter(is_outside) {
                *uses.entry(value).or_default() += 1;
                inputs.push(value);
            }
        }
        next.iter().for_each(|&value| *uses.entry(value).or_default() += 1);
        let is_read_outside = |value: &&Value| {
            self.body.of.use_counts[value.index()] > uses.get(value).copied().unwrap_or(0)
        };
        let outputs: Vec<Value> = own.iter().filter(is_read_outside).copied().collect();
        inputs.sort();
        inputs.dedup();
        inputs.retain(|&value| self.varies(value) && own.iter().all(|&other| other != value));

        self.settle(None);
        inputs.iter().for_each(|&input| self.set_aside(input));
        let counts =
            self.each_part(|e, part| e.parts[part].count.unwrap_or_else(|| e.iterations(1)));
        let mut args = vec![self.rw.b.index(0), self.tree(&Op::Add, &counts), self.rw.b.index(1)];
        args.extend(&self.state[number]);
        self.rw.stand_at(l.inst);
        let info = LoopInfo { role: LoopRole::Remainder, ..LoopInfo::default() };
        let results = self.repeat(info, &args, |e, params| {
            e.rw.set_all(&carried, &params[1..]);
            for &input in &inputs {
                let scalar = e.in_lane(input, params[0]);
                e.rw.set(input, scalar);
            }
            statements.iter().for_each(|statement| Unflatten(&mut e.rw).inst(statement));
            for &output in &outputs {
                let (scratch, scalar) = (e.scratch(output), e.rw.get(output));
                let args = [params[0], e.movable(scalar)];
                e.rw.b.effect(Op::Store(scratch), &args);
            }
            [vec![e.rw.b.bool(false)], e.rw.get_all(&next)].concat()
        });
        self.produced.insert(number, results[1..].to_vec());
        for output in outputs {
            let scratch = self.scratch(output);
            let ty = self.vector_of(self.rw.b.array(scratch).elem);
            self.define(output, |e, part| {
                let written = e.parts[part].count.map(|count| e.first_lanes(count));
                let lanes = e.rw.b.typed(
                    Op::Load(scratch),
                    &[&[e.parts[part].offset], written.as_slice()].concat(),
                    ty,
                );
                e.restored_as(lanes, f.elem(output))
            });
        }
    }
}

/// Copies flattened code as ordinary scalar code.
struct Unflatten<'r, 'a>(&'r mut Rewriter<'a>);

impl<'a> Rewrite<'a> for Unflatten<'_, 'a> {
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
