//! Custom lowering for scalable vectors, before they are split into registers.
//!
//! ```text
//! reverse v, for `v` of two registers   =>   store v to the stack; gather it at lanes - 1 - iota
//! ```
//!
//! No constant shuffle can move lanes whose number is known only at run time. An operation that the
//! target has for whole registers is used where it can be, if need be on wider elements. The rest go
//! through memory. The remainder of floats is expanded here too, since assembly cannot call a
//! library.

mod remainder;

use crate::ir::{
    Array, ArrayId, Builder, Combine, Function, Inst, Lanes, LoopInfo, LoopRole, MachineOp, Op,
    Rewrite, Rewriter, Scalar, Storage, Type, Value,
};
use crate::target::{Key, Target};

pub(super) fn expand(f: &Function, target: &Target) -> Function {
    Expand { rw: Rewriter::new(f), target }.run()
}

struct Expand<'a> {
    rw: Rewriter<'a>,
    target: &'a Target,
}

impl<'a> Rewrite<'a> for Expand<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let source = self.rw.source;
        let is_scalable = |&arg: &Value| source.ty(arg).lanes().is_some_and(|lanes| lanes.scalable);
        let is_concerned = match inst.op {
            Op::Rem => source.elem(inst.result()).is_float(),
            Op::Splice | Op::Spread | Op::Reverse | Op::Extract | Op::Compress | Op::Expand => {
                is_scalable(&inst.args[0])
            }
            Op::Reduce(_) | Op::Lookup { .. } => inst.args.iter().any(is_scalable),
            _ => false,
        };
        if !is_concerned
            || super::split::moves_in_registers(source, inst, self.target.register_bits)
        {
            return self.copy(inst);
        }
        let args = self.rw.get_all(&inst.args);
        let mut expander = Expander { b: &mut self.rw.b, target: self.target };
        let result = expander.emit(&inst.op, &args, source.ty(inst.result()));
        self.rw.set(inst.result(), result);
    }
}

struct Expander<'a> {
    b: &'a mut Builder,
    target: &'a Target,
}

impl Expander<'_> {
    /// `op(args)`, which gives a `ty`, by operations that the splitter can do.
    fn emit(&mut self, op: &Op, args: &[Value], ty: Type) -> Value {
        match *op {
            Op::Rem if ty.is_vector() => self.lane_by_lane(args, remainder::float_remainder),
            Op::Rem => remainder::float_remainder(self.b, args[0], args[1]),
            Op::Lookup { array, entries } => self.lookup(array, entries, args, ty),
            Op::Reduce(combine) => self.reduce(combine, args[0]),
            _ => self.move_lanes(op, args, ty),
        }
    }

    fn lanes(&self, vector: Value) -> Lanes {
        self.b.ty(vector).lanes().expect("it is a vector")
    }

    fn count(&mut self, lanes: Lanes) -> Value {
        self.b.op(Op::LaneCount(lanes), &[])
    }

    /// The width of the elements with which these lanes fill one register.
    fn filling_bits(&self, lanes: Lanes) -> u32 {
        self.target.register_bits / lanes.min
    }

    fn has_row(&self, op: &Op, args: &[Value], ty: Type) -> bool {
        let key = Key::of(self.b, self.target.register_bits, op, args, Some(ty));
        self.target.table.get(&key).is_some()
    }

    fn move_lanes(&mut self, op: &Op, args: &[Value], ty: Type) -> Value {
        let (elem, lanes) = (self.b.elem(args[0]), self.lanes(args[0]));
        let filling = self.filling_bits(lanes);
        if elem != Scalar::Bool && elem.bits() == filling && self.has_row(op, args, ty) {
            return self.b.typed(op.clone(), args, ty);
        }
        let is_moved_in_registers = *op != Op::Expand;
        let least = if *op == Op::Compress { 32 } else { 8 };
        let can_fill = is_moved_in_registers && (least..=64).contains(&filling);
        let bits = if can_fill { filling } else { least };
        if elem == Scalar::Bool || elem.bits() < bits {
            return self.on_wider(op, args, ty, Scalar::int(bits, false));
        }
        self.through_memory(op, args, ty)
    }

    /// Moves the lanes as unsigned integers of type `wide`.
    fn on_wider(&mut self, op: &Op, args: &[Value], ty: Type, wide: Scalar) -> Value {
        let elem = ty.elem();
        let mut args = args.to_vec();
        let vectors = if matches!(op, Op::Splice | Op::Spread) { 2 } else { 1 };
        for arg in &mut args[..vectors] {
            if elem.is_float() {
                *arg = self.b.cast(Op::Bitcast, *arg, elem.unsigned());
            }
            *arg = self.b.convert(*arg, wide);
        }
        let moved = self.move_lanes(op, &args, ty.with_elem(wide));
        if elem == Scalar::Bool {
            return self.b.op_int(Op::Ne, moved, 0);
        }
        let bits = self.b.convert(moved, if elem.is_float() { elem.unsigned() } else { elem });
        self.b.cast(Op::Bitcast, bits, elem)
    }

    fn through_memory(&mut self, op: &Op, args: &[Value], ty: Type) -> Value {
        let (vector, lanes) = (args[0], self.lanes(args[0]));
        let count = self.count(lanes);
        match *op {
            Op::Extract => {
                let array = self.spill(&[vector]);
                self.b.typed(Op::Load(array), &[args[1]], ty)
            }
            Op::Splice => {
                let (array, start) =
                    (self.spill(&args[..2]), self.b.op(Op::Sub, &[count, args[2]]));
                self.b.typed(Op::Load(array), &[start], ty)
            }
            Op::Reverse => {
                let iota = self.iota(ty);
                let (last, offsets) =
                    (self.b.op_int(Op::Sub, count, 1), self.b.op(Op::Neg, &[iota]));
                self.permute(vector, last, offsets, ty)
            }
            Op::Spread => self.spread(vector, args[1], args[2]),
            Op::Compress => self.compress(vector, args[1]),
            _ => self.expand(vector, args[1]),
        }
    }

    /// An array with room for `vectors` vectors of type `ty`.
    fn scratch(&mut self, ty: Type, vectors: usize) -> ArrayId {
        let len = ty.lanes().map_or(1, |lanes| lanes.most()) * vectors as u32;
        let storage = Storage::Scratch { len };
        self.b.add_array(Array { name: "lanes".into(), elem: ty.elem(), storage })
    }

    /// An array that holds `vectors`, end to end.
    fn spill(&mut self, vectors: &[Value]) -> ArrayId {
        let array = self.scratch(self.b.ty(vectors[0]), vectors.len());
        let count = self.count(self.lanes(vectors[0]));
        for (k, &vector) in vectors.iter().enumerate() {
            let position = self.b.op_int(Op::Mul, count, k as i128);
            self.b.effect(Op::Store(array), &[position, vector]);
        }
        array
    }

    fn load_first(&mut self, array: ArrayId, ty: Type) -> Value {
        let zero = self.b.index(0);
        self.b.typed(Op::Load(array), &[zero], ty)
    }

    /// The numbers of the lanes of `ty`, as offsets for a gather of such a vector.
    fn iota(&mut self, ty: Type) -> Value {
        self.b.typed(Op::Iota, &[], ty.with_elem(offset_type(ty)))
    }

    fn permute(&mut self, vector: Value, position: Value, offsets: Value, ty: Type) -> Value {
        let array = self.spill(&[vector]);
        self.b.typed(Op::Gather(array), &[position, offsets], ty)
    }

    fn spread(&mut self, vector: Value, fill: Value, k: Value) -> Value {
        let (ty, lanes) = (self.b.ty(vector), self.lanes(vector));
        let (iota, k) = (self.iota(ty), self.b.convert(k, offset_type(ty)));
        let k = self.b.splat(k, lanes);
        let (bit, above) = (self.b.op(Op::And, &[iota, k]), self.b.op(Op::Neg, &[k]));
        let (takes, starts) = (self.b.op_int(Op::Ne, bit, 0), self.b.op(Op::And, &[iota, above]));
        let (array, before) = (self.spill(&[vector]), self.b.index(-1));
        let taken = self.b.typed(Op::Gather(array), &[before, starts, takes], ty);
        self.b.op(Op::Select, &[takes, taken, fill])
    }

    /// Compresses each register, and stores it behind what was chosen of those before.
    fn compress(&mut self, vector: Value, mask: Value) -> Value {
        let (ty, lanes) = (self.b.ty(vector), self.lanes(vector));
        let part = lanes.with_min(self.target.register_bits / ty.elem().bits());
        let (part_ty, flag_ty) = (Type::Vector(ty.elem(), part), ty.elem().unsigned());
        let flags = self.b.convert(mask, flag_ty);
        let (values, flags) = (self.spill(&[vector]), self.spill(&[flags]));
        let (mut end, count) = (self.b.index(0), self.count(part));
        // Of a vector that does not fill its register, the other lanes stay out.
        let present = (lanes.min < part.min).then(|| {
            let count = self.count(lanes);
            self.b.typed(Op::FirstLanes, &[count], Type::Vector(Scalar::Bool, part))
        });
        for k in 0..lanes.min.div_ceil(part.min) {
            let place = [&[self.b.op_int(Op::Mul, count, k.into())], present.as_slice()].concat();
            let flags = self.b.typed(Op::Load(flags), &place, part_ty.with_elem(flag_ty));
            let chosen = self.b.op_int(Op::Ne, flags, 0);
            let all = self.b.typed(Op::Load(values), &place, part_ty);
            let packed = self.b.op(Op::Compress, &[all, chosen]);
            self.b.effect(Op::Store(values), &[&[end, packed], present.as_slice()].concat());
            let taken = self.b.op(Op::CountTrue, &[chosen]);
            end = self.b.op(Op::Add, &[end, taken]);
        }
        self.load_first(values, ty)
    }

    /// The compressed numbers of the lanes tell each of the first lanes where to go.
    fn expand(&mut self, vector: Value, mask: Value) -> Value {
        let ty = self.b.ty(vector);
        let iota = self.iota(ty);
        let places = self.move_lanes(&Op::Compress, &[iota, mask], self.b.ty(iota));
        let count = self.b.op(Op::CountTrue, &[mask]);
        let first = self.b.typed(Op::FirstLanes, &[count], self.b.ty(mask));
        let (array, zero) = (self.scratch(ty, 1), self.b.index(0));
        self.b.effect(Op::Scatter(array), &[zero, places, vector, first]);
        self.b.typed(Op::Load(array), &[zero, mask], ty)
    }

    fn reduce(&mut self, combine: Combine, vector: Value) -> Value {
        let (op, elem) = (Op::Reduce(combine), self.b.elem(vector));
        match combine {
            Combine::Or | Combine::Max if elem == Scalar::Bool => self.b.op(Op::Any, &[vector]),
            Combine::And | Combine::Min if elem == Scalar::Bool => {
                let missing = self.b.op(Op::Not, &[vector]);
                let is_missing = self.b.op(Op::Any, &[missing]);
                self.b.op(Op::Not, &[is_missing])
            }
            _ if elem == Scalar::Bool => {
                let count = self.b.op(Op::CountTrue, &[vector]);
                let parity = self.b.op_int(Op::And, count, 1);
                self.b.op_int(Op::Ne, parity, 0)
            }
            _ if self.has_row(&op, &[vector], elem.into()) => self.b.op(op, &[vector]),
            _ => {
                let (array, start) =
                    (self.spill(&[vector]), self.b.number(elem, combine.identity(elem)));
                let count = self.count(self.lanes(vector));
                let results = for_each_lane(self.b, count, &[start], |b, lane, total| {
                    let term = b.typed(Op::Load(array), &[lane], elem);
                    vec![b.op(combine.op(), &[total[0], term])]
                });
                results[0]
            }
        }
    }

    fn lane_by_lane(
        &mut self,
        args: &[Value],
        op: fn(&mut Builder, Value, Value) -> Value,
    ) -> Value {
        let ty = self.b.ty(args[0]);
        let (left, right) = (self.spill(&args[..1]), self.spill(&args[1..]));
        let count = self.count(self.lanes(args[0]));
        for_each_lane(self.b, count, &[], |b, lane, _| {
            let [x, y] = [left, right].map(|array| b.typed(Op::Load(array), &[lane], ty.elem()));
            let result = op(b, x, y);
            b.effect(Op::Store(left), &[lane, result]);
            Vec::new()
        });
        self.load_first(left, ty)
    }

    /// A table that fits a few of the shortest registers is permuted in those; any other is gathered.
    fn lookup(&mut self, array: ArrayId, entries: u32, args: &[Value], ty: Type) -> Value {
        let (position, indices, lanes) = (args[0], args[1], self.lanes(args[1]));
        let is_whole = ty.elem() != Scalar::Bool && ty.elem().bits() == self.filling_bits(lanes);
        let reachable = i128::from(entries).min(ty.elem().unsigned().highest() + 1) as u32;
        if !is_whole || reachable.div_ceil(lanes.min) > lanes.min / 2 {
            let offsets = self.b.convert(indices, offset_type(ty));
            return self.b.typed(Op::Gather(array), &[position, offsets], ty);
        }
        let mut found = self.b.int(ty, 0);
        for first in (0..reachable).step_by(lanes.min as usize) {
            let start = self.b.op_int(Op::Add, position, first.into());
            let count = self.b.index(lanes.min.min(entries - first).into());
            let present = self.b.typed(Op::FirstLanes, &[count], ty.with_elem(Scalar::Bool));
            let piece = self.b.typed(Op::Load(array), &[start, present], ty);
            let within = self.b.op_int(Op::Sub, indices, first.into());
            let here = self.b.op(MachineOp::Permute { tables: 1 }.into(), &[piece, within]);
            let is_before = self.b.op_int(Op::Lt, indices, first.into());
            found = self.b.op(Op::Select, &[is_before, found, here]);
        }
        found
    }
}

fn offset_type(data: Type) -> Scalar {
    Scalar::int(data.elem().bits().max(32), true)
}

/// A scalar loop from 0 to `end`. `body` takes the counter and the carried values, and gives the
/// condition to stop, then the next values.
fn scalar_loop(
    b: &mut Builder,
    end: Value,
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let args = [&[b.index(0), end, b.index(1)], initial].concat();
    let params = b.open_loop(&args);
    let yields = body(b, params[0], &params[1..]);
    let block = b.close(yields);
    let info = LoopInfo { role: LoopRole::Remainder, ..LoopInfo::default() };
    b.control(Op::Loop(Box::new(info)), &args, vec![block]).split_off(1)
}

fn for_each_lane(
    b: &mut Builder,
    count: Value,
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    scalar_loop(b, count, initial, |b, lane, carried| {
        [vec![b.bool(false)], body(b, lane, carried)].concat()
    })
}
