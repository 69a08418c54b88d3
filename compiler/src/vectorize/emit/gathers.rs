//! Loads and stores whose lanes each have a place of their own.
//!
//! Fixed vectors are gathered by a load for each lane, so a mask would cost a branch for each. A lane
//! that is turned off reads the start of the array instead.

use super::Emitter;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Inst, Op, Scalar, Value};

impl Emitter<'_> {
    /// The uniform part of `position`, and the rest of it in lanes of `elem`.
    pub(super) fn base_and_offsets(
        &mut self,
        position: &Polynomial,
        elem: Scalar,
        part: usize,
    ) -> [Value; 2] {
        let (mut base, mut offset) = position.partition(|atom| !self.varies(atom));
        if !offset.range(self.body.of.f).fits(elem) {
            // The array is short, so whole positions fit.
            (base, offset) = (Polynomial::default(), position.clone());
        }
        [self.evaluate(&base, self.base), self.lanes_of(&offset, elem, part)]
    }

    /// Likewise for an access without a mask. Even steps are left for scalar code to take.
    fn unmasked_places(&mut self, position: &Polynomial, part: usize) -> [Value; 2] {
        if self.plan.lanes.scalable || self.body.of.uniformity.slope(position).is_none() {
            return self.base_and_offsets(position, Scalar::I32, part);
        }
        let (slope, ty) = (self.slope(position), self.vector_of(Scalar::I64));
        let factors = [self.rw.b.typed(Op::Iota, &[], ty), self.splat(slope)];
        [self.first_lane(position, part), self.op(Op::Mul, &factors)]
    }

    /// A gather by one instruction, with `offsets` of this type.
    pub(super) fn gather_with_mask(&mut self, inst: &Inst, array: ArrayId, offsets: Scalar) {
        let (position, ty) =
            (self.position(inst), self.vector_of(self.body.of.f.array(array).elem));
        self.define(inst.result(), |e, part| {
            let (args, mask) =
                (e.base_and_offsets(&position, offsets, part), e.access_mask(inst, part));
            e.read(Op::Gather(array), &args, mask, ty)
        });
    }

    /// `inst` loads this `member` of `span` consecutive elements, which are all loaded together.
    pub(super) fn gather(&mut self, inst: &Inst, array: ArrayId, member: u32, span: u32) {
        if self.plan.lanes.scalable || self.body.of.f.array(array).is_scratch() {
            return self.gather_with_mask(inst, array, Scalar::I32);
        }
        let (first, factor) =
            (self.position(inst).plus(-i64::from(member)), span.next_power_of_two());
        self.define(inst.result(), |e, part| {
            let mask = e.access_mask(inst, part);
            if mask.is_none() && factor == span {
                let places = e.unmasked_places(&first, part);
                return e.gather_records(array, places, factor)[member as usize];
            }
            let (start, whole) = (e.rw.b.index(0), e.lanes_of(&first, Scalar::I32, part));
            let zeros = e.rw.b.int(e.rw.b.ty(whole), 0);
            let wanted = e.blend(mask, whole, zeros);
            if factor == span {
                return e.gather_records(array, [start, wanted], factor)[member as usize];
            }
            // A record of three is loaded as four, and the array's last from one element earlier.
            let len = e.len(array);
            let last = e.rw.b.op_int(Op::Sub, len, factor.into());
            let last = e.rw.b.op_int(Op::Min, last, i32::MAX.into());
            let last = e.rw.b.convert(last, Scalar::I32);
            let last = e.splat(last);
            let (taken, is_early) = (e.op(Op::Min, &[wanted, last]), e.op(Op::Lt, &[last, wanted]));
            let members = &e.gather_records(array, [start, taken], factor)[member as usize..];
            e.op(Op::Select, &[is_early, members[1], members[0]])
        });
    }

    fn gather_records(&mut self, array: ArrayId, places: [Value; 2], factor: u32) -> Vec<Value> {
        let ty = self.vector_of(self.body.of.f.array(array).elem);
        if factor == 1 {
            return vec![self.read(Op::Gather(array), &places, None, ty)];
        }
        let key = (array, places, factor);
        let gather = || {
            self.rw.b.push(
                Op::GatherGroup { array, factor },
                &places,
                Vec::new(),
                &vec![ty; factor as usize],
            )
        };
        self.records.gathered.entry(key).or_insert_with(gather).clone()
    }

    pub(super) fn scatter(&mut self, inst: &Inst, array: ArrayId, value: Value, part: usize) {
        let (position, mask) = (self.position(inst), self.access_mask(inst, part));
        let [base, offsets] = match mask {
            Some(_) => self.base_and_offsets(&position, Scalar::I32, part),
            None => self.unmasked_places(&position, part),
        };
        self.write(Op::Scatter(array), &[base, offsets, value], mask);
    }
}
