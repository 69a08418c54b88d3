//! Accesses to consecutive elements, register by register.

use super::Splitter;
use super::access::{Access, Active};
use super::masks::beyond;
use crate::ir::{ArrayId, Function, Inst, Lanes, MachineOp, Op, Scalar, Value};
use crate::legalize::wide::Wide;
use crate::target::{Class, Form};

/// For each integer vector that is only ever converted to something wider, the width at which it
/// may as well be loaded.
pub(super) fn extensions(f: &Function) -> Vec<Option<u32>> {
    let mut widths = vec![None; f.value_count()];
    let mut limit = |value: Value, width: u32| {
        widths[value.index()] =
            Some(widths[value.index()].map_or(width, |known: u32| known.min(width)));
    };
    f.body.yields.iter().for_each(|&value| limit(value, 0));
    for inst in f.walk(&f.body) {
        let width = match inst.op {
            Op::Convert if f.elem(inst.result()).is_float() => 32,
            Op::Convert => f.elem(inst.result()).bits(),
            _ => 0,
        };
        inst.uses().for_each(|value| limit(value, width));
    }
    widths
}

/// The type that elements have in registers.
pub(super) fn in_register(elem: Scalar) -> Scalar {
    if elem == Scalar::Bool { Scalar::U8 } else { elem }
}

impl<'m> Splitter<'m> {
    pub(super) fn access(&mut self, inst: &'m Inst) {
        match inst.op {
            Op::Load(array) => self.load(inst, array),
            Op::Store(array) => self.store(inst, array),
            Op::LoadGroup { array, factor } => self.load_group(inst, array, factor),
            Op::StoreGroup { factor, members, .. } => self.store_group(inst, factor, members),
            Op::Lookup { array, entries } => self.lookup(inst, array, entries),
            Op::Gather(array) => self.gather(inst, array),
            Op::GatherGroup { array, factor } => self.gather_group(inst, array, factor),
            Op::Scatter(array) => self.scatter(inst, array),
            _ => unreachable!("{:?} is legal already", inst.op),
        }
    }

    /// A vector as it is stored: a mask as bytes.
    pub(super) fn data(&self, value: Value) -> Wide<'m> {
        let vector = self.vector_at(value, 8);
        if vector.elem() == Scalar::Bool {
            vector.map(|part| part.convert(Scalar::U8))
        } else {
            vector
        }
    }

    pub(super) fn set_loaded(&mut self, result: Value, data: Wide<'m>) {
        let is_mask = self.f.ty(result).is_mask();
        self.set(result, if is_mask { data.map(|part| part.differs(0)) } else { data });
    }

    /// For each register of `elem`, the access to its elements from the position of `inst` on.
    pub(super) fn accesses(
        &self,
        inst: &Inst,
        mask: Option<&Value>,
        lanes: Lanes,
        elem: Scalar,
    ) -> Vec<Access<'m>> {
        let array = inst.op.reads().or(inst.op.writes()).expect("the instruction is an access");
        let (m, position) = (self.m, self.scalar(inst.args[0]));
        let mask = mask.copied().filter(|&mask| self.f.int_constant(mask) != Some(1));
        let first = mask.and_then(|mask| self.f.operands(mask, &Op::FirstLanes));
        let masks = mask.filter(|_| first.is_none()).map(|mask| self.vector_at(mask, elem.bits()));
        let parts = m.parts(lanes, elem.bits());
        let live = lanes.with_min(lanes.min / parts);
        let access = |k: u32| {
            let start = m.count(live) * k;
            let active = match (first, &masks) {
                (Some([count]), _) => {
                    let varies = self.f.operands::<1>(count, &Op::CountTrue).is_some();
                    Active::First { count: beyond(self.scalar(count), start), varies }
                }
                (_, Some(masks)) => Active::Mask(masks.parts[k as usize]),
                _ => Active::All,
            };
            Access { array, position: position + start, elem, live, active }
        };
        (0..parts).map(access).collect()
    }

    /// Whether `op` has a row for an access of `lanes` in registers of `wide` to narrower elements.
    fn resizes(&self, op: MachineOp, elems: [Scalar; 2], lanes: Lanes, is_masked: bool) -> bool {
        let wide = elems[0].bits().max(elems[1].bits());
        let is_full = lanes.min >= self.m.lanes_of(wide);
        let form = if is_masked || !is_full { Form::Masked } else { Form::Plain };
        // A mask would make a short access span a register, and wait for the stores that it overlaps.
        let is_short = !is_masked && !is_full && !lanes.scalable;
        !is_short
            && elems.iter().all(|elem| elem.is_int())
            && self.m.row(op, form, &elems.map(Class::Vector)).is_some()
    }

    fn load(&mut self, inst: &Inst, array: ArrayId) {
        let (result, mask) = (inst.result(), inst.args.get(1));
        let (stored, lanes) = (self.f.elem(result), self.lanes(result));
        let wider =
            self.extensions[result.index()].map(|width| width.min(self.natural[result.index()]));
        let wider = wider.filter(|&width| width > stored.bits());
        let wider = wider.map(|width| Scalar::int(width, stored.is_signed()));
        let extends = |&wide: &Scalar| {
            self.resizes(MachineOp::LoadExtend(array), [stored, wide], lanes, mask.is_some())
        };
        let elem = wider.filter(extends).unwrap_or(in_register(stored));
        let parts = self.accesses(inst, mask, lanes, elem).into_iter().map(Access::load).collect();
        self.set_loaded(result, Wide { lanes, parts });
    }

    fn store(&self, inst: &Inst, array: ArrayId) {
        let (value, mask) = (inst.args[1], inst.args.get(2));
        if let Some(compress) = self.f.def(value).filter(|&def| self.is_stored_directly(def)) {
            return self.store_compressed(compress, array, self.scalar(inst.args[0]));
        }
        let (stored, lanes) = (self.f.elem(value), self.lanes(value));
        let truncates = |&[wide]: &[Value; 1]| {
            let elems = [self.f.elem(wide), stored];
            // One full store is cheaper than several that truncate.
            let pays = lanes.scalable || lanes.min < self.m.lanes_of(stored.bits());
            pays && (stored.bits() + 1..=self.natural[wide.index()]).contains(&elems[0].bits())
                && self.resizes(MachineOp::StoreTruncate(array), elems, lanes, mask.is_some())
        };
        let [value] = self.f.operands(value, &Op::Convert).filter(truncates).unwrap_or([value]);
        let data = self.data(value);
        for (access, part) in
            self.accesses(inst, mask, lanes, data.elem()).into_iter().zip(data.parts)
        {
            access.store(part);
        }
    }
}
