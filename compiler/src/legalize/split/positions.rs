//! The position of each lane of a gather or scatter, as a scalar.
//!
//! Moving lanes out of a vector one by one costs as much as the accesses themselves. So they are
//! stepped by their stride, loaded again from where the vector came, or moved a word at a time.

use std::ptr;

use super::Splitter;
use super::indexed::Indexed;
use crate::ir::{Function, Inst, MachineOp, Op, Scalar, Value};
use crate::legalize::expr::Expr;

/// Offsets that were loaded more instructions ago than this stay in their registers.
const RELOAD_WITHIN: usize = 1024;
/// So many lanes share a position, and reach their elements from pointers of their own.
const LANES_TO_A_STEP: u32 = 4;

/// Whether `vector` is integers, at most converted, that are still in memory when `access` runs.
pub(in crate::legalize) fn is_reloadable(f: &Function, mut vector: Value, access: &Inst) -> bool {
    while let Some(id) = f.def_id(vector).filter(|_| f.elem(vector).is_int()) {
        match (&f.inst(id).op, f.inst(id).args.as_slice()) {
            (Op::Convert | Op::Bitcast, &[inner]) => vector = inner,
            (&Op::Load(array), [_]) if !f.array(array).is_mutable() => {
                // Calls in place were proved harmless before this load moves, so it must not pass a
                // store to an array that may alias its own.
                let overwrites = |inst: &Inst| {
                    inst.op.writes().is_some_and(|written| f.aliasing.may_alias(array, written))
                };
                let (later, is_access) =
                    (f.built_after(id).iter(), |inst: &Inst| ptr::eq(inst, access));
                let is_reached = later
                    .clone()
                    .take(RELOAD_WITHIN)
                    .take_while(|inst| !overwrites(inst))
                    .any(is_access);
                // In a loop that the load is outside of, a store after the access comes before it too.
                let mut loops =
                    later.filter_map(Inst::as_loop).take_while(|l| !f.is_inside(vector, l.body));
                return is_reached
                    && !loops
                        .any(|l| f.walk(l.body).any(is_access) && f.walk(l.body).any(overwrites));
            }
            _ => break,
        }
    }
    false
}

/// If `offsets` are each lane's number times one `i64`, that number as a scalar or a constant vector.
pub(in crate::legalize) fn stride_of(f: &Function, offsets: Value) -> Option<Value> {
    let [a, b] = f.operands(offsets, &Op::Mul).filter(|_| f.elem(offsets) == Scalar::I64)?;
    let [_, stride] =
        [[a, b], [b, a]].into_iter().find(|&[it, _]| f.operands::<0>(it, &Op::Iota).is_some())?;
    f.operands(stride, &Op::Splat).map(|[scalar]| scalar).or(f.constant(stride).map(|_| stride))
}

impl<'m> Splitter<'m> {
    /// The position of `lane`, which may be known only at run time.
    pub(super) fn lane_position(&self, access: &Indexed<'_, 'm>, lane: Expr<'m>) -> Expr<'m> {
        let reloaded = access.source.and_then(|source| Some(self.reload(source, lane, false)?[0]));
        access.position
            + reloaded.unwrap_or_else(|| access.offsets.extract(lane)).convert(Scalar::I64)
    }

    /// The positions of all lanes.
    pub(super) fn lane_positions(&self, access: &Indexed<'_, 'm>) -> Vec<Expr<'m>> {
        let (m, count) = (self.m, access.offsets.lanes.min);
        m.went_lane_by_lane.set(true);
        if let Some(stride) = access.stride {
            let mut shared = access.position;
            let position = |j: u32| {
                if j > 0 && j.is_multiple_of(LANES_TO_A_STEP) {
                    shared = (shared + stride * LANES_TO_A_STEP).opaque();
                }
                shared + stride * (j % LANES_TO_A_STEP)
            };
            return (0..count).map(position).collect();
        }
        let offsets = access.source.and_then(|source| self.reload_all(source, count));
        let offsets = offsets.unwrap_or_else(|| unpack(access));
        offsets.into_iter().map(|offset| access.position + offset.convert(Scalar::I64)).collect()
    }

    /// Two lanes to a load, if the target can.
    fn reload_all(&self, vector: Value, count: u32) -> Option<Vec<Expr<'m>>> {
        let by = |step: u32| {
            let lanes = (0..count).step_by(step as usize);
            lanes
                .map(|j| self.reload(vector, self.m.index(j), step == 2))
                .collect::<Option<Vec<_>>>()
        };
        Some(by(count.min(2)).or_else(|| by(1))?.concat())
    }

    /// Lanes of a vector that [`is_reloadable`], from memory: `lane`, and the next if a `pair` is wanted.
    fn reload(&self, vector: Value, lane: Expr<'m>, pair: bool) -> Option<Vec<Expr<'m>>> {
        let (m, def, elem) = (self.m, self.f.def(vector)?, self.f.elem(vector));
        let Op::Load(array) = def.op else {
            let lanes = self.reload(def.args[0], lane, pair)?;
            return Some(lanes.into_iter().map(|lane| lane.convert(elem)).collect());
        };
        let (op, count) =
            if pair { (MachineOp::ReloadPair(array), 2) } else { (MachineOp::Reload(array), 1) };
        let (op, position) = (op.into(), self.scalar(def.args[0]) + lane);
        m.row_for(&op, &[position], Some(elem.into()))?;
        let lanes = m.builder().push(op, &[position.value], Vec::new(), &vec![elem.into(); count]);
        Some(m.terms(lanes))
    }
}

/// The offsets, by way of words of 64 bits.
fn unpack<'m>(access: &Indexed<'_, 'm>) -> Vec<Expr<'m>> {
    let (offsets, width) = (&access.offsets, access.offsets.width());
    // Extending by zeros is free.
    let elem = if access.range.low >= 0 { offsets.elem().unsigned() } else { offsets.elem() };
    let lane = |part: Expr<'m>, j: u32| {
        let word = part.view(Scalar::I64).lane(part.m.index(j * width / 64));
        if width == 64 { word } else { (word.opaque() >> (j * width % 64)).convert(elem) }
    };
    offsets
        .parts
        .iter()
        .flat_map(|&part| (0..offsets.live().min).map(move |j| lane(part, j)))
        .collect()
}
