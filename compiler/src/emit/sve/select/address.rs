//! Chooses the addressing mode of an access.
//!
//! What a loop leaves unchanged of a position goes into a base, ahead of the loop. The rest is an
//! index, unless the instruction can hold an offset: then the accesses that differ only in that,
//! such as interleaved copies, share one pointer.

use regalloc2::VReg;
use rustc_hash::FxHashSet;

use super::Selector;
use super::sum::Sum;
use crate::emit::sve::boundary::Input;
use crate::emit::sve::writer::Names;
use crate::ir::{ArrayId, Value};

/// Up to this many bases in one loop, a constant in the position is worth a base of its own.
const MOST_BASES: usize = 12;

/// The bases of the accesses in one loop.
#[derive(Debug, Default)]
pub(super) struct LoopBases(FxHashSet<VReg>);

/// The offsets that an instruction can hold.
#[derive(Clone, Copy, Debug)]
pub(super) enum Offsets {
    /// Of a scalar.
    Elements,
    /// Of a scalar that is loaded into every lane, which takes no index.
    Broadcast,
    /// From -8 to 7 steps of `factor` vectors, each with `lanes` times vscale elements.
    Vectors { lanes: i64, factor: i64 },
}

/// What goes between the brackets, with the names `A` and `B`.
#[derive(Debug)]
pub(super) struct Address {
    pub text: String,
    pub names: Names,
}

impl Selector<'_> {
    fn element_size(&self, array: ArrayId) -> i64 {
        i64::from(self.f.array(array).elem.bits() / 8)
    }

    /// The address of the element at `position`.
    pub(super) fn pointer(&mut self, array: ArrayId, position: Sum) -> VReg {
        let mut bytes = position.times(self.element_size(array));
        let start = match self.boundary.places.get(&array) {
            Some(&(region, offset)) => {
                bytes.constant = bytes.constant.wrapping_add(offset as i64);
                Input::Region(region)
            }
            None => Input::Pointer(array),
        };
        self.accumulate(Some(self.inputs[&start]), &bytes)
    }

    pub(super) fn address(&mut self, array: ArrayId, position: Value, offsets: Offsets) -> Address {
        let (mut position, size) = (self.sum(position), self.element_size(array));
        let offset = take_offset(&mut position, offsets, size);
        let depth = self.w.depth();
        let (inner, outer) =
            position.terms.iter().partition(|(value, _)| self.depth_of(*value) == depth);
        let mut index = Sum { terms: inner, ..Sum::default() };
        position.terms = outer;
        if self.loops.last().is_none_or(|bases| bases.0.len() >= MOST_BASES)
            && !index.terms.is_empty()
        {
            index.constant = std::mem::take(&mut position.constant);
        }
        let base = self.pointer(array, position);
        if let Some(bases) = self.loops.last_mut() {
            bases.0.insert(base);
        }
        if offset.is_empty() && !index.terms.is_empty() && !matches!(offsets, Offsets::Broadcast) {
            let shift = if size == 1 { String::new() } else { format!(", lsl #{}", size.ilog2()) };
            let names = Names::of(&[base, self.accumulate(None, &index)]);
            return Address { text: format!("xA, xB{shift}"), names };
        }
        let names = Names::of(&[self.accumulate(Some(base), &index.times(size))]);
        Address { text: format!("xA{offset}"), names }
    }

    pub(super) fn alignment_gap(&mut self, array: ArrayId, position: Value, bytes: u32) -> VReg {
        let low = self.element_size(array).ilog2();
        let width = bytes.ilog2().saturating_sub(low);
        if width == 0 {
            return self.index(0);
        }
        let pointer = self.pointer(array, self.sum(position));
        self.w.pure(&format!("neg xN, xA; ubfx xD, xN, #{low}, #{width}"), &[pointer])
    }
}

/// Takes from `position` what the instruction can hold, and spells that.
fn take_offset(position: &mut Sum, offsets: Offsets, size: i64) -> String {
    let (part, unit, range, text): (_, _, _, &dyn Fn(i64) -> String) = match offsets {
        Offsets::Elements => (&mut position.constant, 1, -32..4096, &|k| format!("{}", k * size)),
        Offsets::Broadcast => (&mut position.constant, 1, 0..64, &|k| format!("{}", k * size)),
        Offsets::Vectors { lanes, factor } => {
            (&mut position.scaled, lanes * factor, -8..8, &move |k| {
                format!("{}, mul vl", k * factor)
            })
        }
    };
    let steps = part.div_euclid(unit);
    // Distant accesses share a pointer with their neighbours.
    let steps = if range.contains(&steps) { steps } else { steps.rem_euclid(range.end) };
    *part = part.wrapping_sub(steps * unit);
    if steps == 0 { String::new() } else { format!(", #{}", text(steps)) }
}
