//! Arrays, and the operations that touch them.

use super::control::{Fault, Interpreter};
use crate::ir::*;

#[derive(Default)]
pub(super) struct Memory {
    pub elements: Vec<Number>,
    pub written: Vec<bool>,
}

impl Memory {
    pub fn new(array: &Array) -> Self {
        let len = array.fixed_len().unwrap_or(0) as usize;
        Self::holding(match &array.storage {
            Storage::Constant(data) => data.to_vec(),
            _ => vec![Number::from_bits(array.elem, 0); len],
        })
    }

    pub fn holding(elements: Vec<Number>) -> Self {
        Self { written: vec![false; elements.len()], elements }
    }
}

/// Where the lanes of an access lie.
struct Layout<'a> {
    position: i64,
    stride: i64,
    offsets: Option<&'a [Number]>,
    mask: Option<&'a [Number]>,
    /// The lanes from here on take no part.
    end: usize,
}

impl Layout<'_> {
    /// The position of a lane that is on.
    fn locate(&self, member: u32, lane: usize) -> Option<i64> {
        let offset = match self.offsets {
            Some(offsets) => offsets[lane].as_int() as i64,
            None => lane as i64 * self.stride,
        };
        (lane < self.end && self.mask.is_none_or(|mask| mask[lane].is_true()))
            .then(|| self.position.wrapping_add(offset).wrapping_add(member.into()))
    }
}

impl Interpreter<'_> {
    /// Also gives the values that the access stores.
    fn layout<'i>(&self, inst: &'i Inst) -> (Layout<'_>, &'i [Value]) {
        let (stride, stored) = match inst.op {
            Op::LoadGroup { factor, .. } => (factor, 0),
            Op::StoreGroup { factor, members, .. } => (factor, members.count_ones() as usize),
            _ => (1, usize::from(inst.results.is_empty())),
        };
        let machine = if let Op::Machine(op) = &inst.op { op.as_access() } else { None };
        let (op, bytes) = machine.unwrap_or((inst.op.clone(), None));
        let bits = op.reads().or(op.writes()).map_or(8, |array| self.f.array(array).elem.bits());
        let is_indexed = matches!(
            op,
            Op::Gather(_) | Op::GatherGroup { .. } | Op::Scatter(_) | Op::Lookup { .. }
        );
        let (values, mask) = inst.args[1 + usize::from(is_indexed)..].split_at(stored);
        let count = mask.first().filter(|&&last| !self.f.ty(last).is_vector());
        let end = bytes.map_or(usize::MAX, |bytes| (bytes * 8 / bits) as usize);
        let layout = Layout {
            position: self.index(inst.args[0]),
            stride: stride.into(),
            offsets: is_indexed.then(|| self.lanes(inst.args[1])),
            mask: mask.first().filter(|_| count.is_none()).map(|&mask| self.lanes(mask)),
            end: count.map_or(end, |&count| self.index(count) as usize),
        };
        (layout, values)
    }

    fn home(&self, array: ArrayId) -> ArrayId {
        self.settings.shared.filter(|pair| pair.0 == array).map_or(array, |pair| pair.1)
    }

    pub(super) fn memory_of(&self, array: ArrayId) -> &Memory {
        &self.memory[self.home(array).0 as usize]
    }

    fn note_use(&self, array: ArrayId, at: usize, writes: bool) {
        if let Some(races) = &self.races
            && (writes || self.settings.loads_race)
            && matches!(self.f.array(array).storage, Storage::Param { .. })
        {
            races.note((self.home(array), at), writes);
        }
    }

    pub(super) fn inside(&self, array: ArrayId, position: i64) -> Result<usize, Fault> {
        let len = self.memory_of(array).elements.len();
        usize::try_from(position).ok().filter(|&at| at < len).ok_or_else(|| {
            let name = &self.f.array(array).name;
            format!("position {position} is outside `{name}`, which has {len} elements")
        })
    }

    pub(super) fn element(&self, array: ArrayId, position: i64) -> Result<Number, Fault> {
        let (memory, at) = (self.memory_of(array), self.inside(array, position)?);
        let Array { elem, storage, .. } = self.f.array(array);
        if matches!(storage, Storage::Scratch { .. }) && !memory.written[at] {
            return Err(format!("position {at} is read before it is written"));
        }
        self.note_use(array, at, false);
        let number = memory.elements[at];
        Ok(if number.ty() == *elem { number } else { Number::from_bits(*elem, number.bits()) })
    }

    /// What is not filled holds junk, so that a pass which counts on it is found out.
    pub(super) fn allocate(&mut self, array: ArrayId, count: usize, fill: Option<Number>) {
        let elem = self.f.array(array).elem;
        let len = count.max(self.memory_of(array).elements.len());
        let element = |at| fill.filter(|_| at < count).unwrap_or_else(|| self.junk(elem, at));
        self.memory[array.0 as usize] = Memory::holding((0..len).map(element).collect());
    }

    pub(super) fn set_element(&mut self, array: ArrayId, at: usize, number: Number) {
        self.note_use(array, at, true);
        let memory = &mut self.memory[array.0 as usize];
        (memory.elements[at], memory.written[at]) = (number, true);
    }

    pub(super) fn read(
        &self,
        inst: &Inst,
        array: ArrayId,
        out: &mut Vec<Number>,
    ) -> Result<(), Fault> {
        let (layout, _) = self.layout(inst);
        if let Op::Lookup { entries, .. } = inst.op {
            self.inside(array, layout.position)?;
            self.inside(array, layout.position + i64::from(entries) - 1)?;
            if self.lanes(inst.args[1]).iter().any(|offset| offset.bits() >= entries.into()) {
                return Err("an offset is past the table".into());
            }
        }
        for (member, &result) in (0..).zip(&inst.results) {
            let ty = self.f.elem(result);
            for lane in 0..self.lanes(result).len() {
                let Some(position) = layout.locate(member, lane) else {
                    out.push(Number::from_bits(ty, 0));
                    continue;
                };
                out.push(machine::resize(self.element(array, position)?, ty));
            }
        }
        Ok(())
    }

    pub(super) fn write(&mut self, inst: &Inst, array: ArrayId) -> Result<(), Fault> {
        let (layout, values) = self.layout(inst);
        let members = if let Op::StoreGroup { members, .. } = inst.op { members } else { 1 };
        let mut stores = Vec::new();
        for (member, &value) in (0..32).filter(|member| members >> member & 1 != 0).zip(values) {
            for (lane, &number) in self.lanes(value).iter().enumerate() {
                if let Some(position) = layout.locate(member, lane) {
                    stores.push((self.inside(array, position)?, number));
                }
            }
        }
        for (at, number) in stores {
            self.set_element(array, at, machine::resize(number, self.f.array(array).elem));
        }
        Ok(())
    }

    pub(super) fn alignment_gap(&self, array: ArrayId, position: i64, bytes: u32) -> usize {
        let array = self.f.array(array);
        let is_aligned = matches!(array.storage, Storage::Scratch { .. });
        let start = if is_aligned { 0 } else { self.settings.misalignment };
        let period = bytes * 8 / array.elem.bits();
        (-i128::from(position) - i128::from(start)).rem_euclid(period.into()) as usize
    }
}
