//! Finds the code that gets a stack frame of its own.
//!
//! A function touches every page of its frame on entry. The version of a nest for small arrays
//! should not pay for the panels of the version for large ones.
//!
//! Unoptimized code has a slot for every value and for every copy of one. So a long function is cut
//! into stretches, which a debug build calls one after another, and which then share their slots.

use rustc_hash::FxHashMap;

use super::Printer;
use crate::analysis::stack;
use crate::ir::{ArrayId, Block, Function, Inst, Op, Storage, Value};

pub const PAGE_BYTES: usize = 4096;

/// A function whose slots take less than this stays in one piece.
const LONG_FUNCTION_BYTES: u32 = 24 << 10;
const STRETCH_BYTES: u32 = 16 << 10;
/// A stretch must save this much, since it costs a call and some lines.
const LEAST_SAVING_BYTES: u32 = 1 << 10;

pub enum Stretch<'s, 'a> {
    Inline(&'s [&'a Inst]),
    Apart(&'s [&'a Inst]),
}

pub fn is_long(f: &Function, register_bits: u32) -> bool {
    f.walk(&f.body).map(|inst| slot_bytes(f, register_bits, inst)).sum::<u32>()
        > LONG_FUNCTION_BYTES
}

/// About what unoptimized code needs for the operands and results of `inst`.
fn slot_bytes(f: &Function, register_bits: u32, inst: &Inst) -> u32 {
    let size = |&value: &Value| if f.ty(value).is_vector() { register_bits / 8 } else { 8 };
    inst.args.iter().chain(&inst.results).map(size).sum()
}

impl<'a> Printer<'a> {
    /// Cuts up a block's instructions. One that is too large for a stretch, or that may leave the
    /// block, stays where it is, and its own blocks are cut up in their turn.
    pub(super) fn stretches<'s>(&self, insts: &'s [&'a Inst]) -> Vec<Stretch<'s, 'a>> {
        if !self.is_cut {
            return vec![Stretch::Inline(insts)];
        }
        let (mut stretches, mut printed, mut start) = (Vec::new(), 0, 0);
        while start < insts.len() {
            let (mut end, mut total) = (start, 0);
            while let Some(bytes) = insts.get(end).and_then(|inst| self.movable_bytes(inst))
                && total + bytes <= STRETCH_BYTES
            {
                (end, total) = (end + 1, total + bytes);
            }
            // What is handed on takes two slots: in the tuple, and under its name.
            let register_bytes = (self.target.register_bits / 8).max(8);
            let cost = 2 * register_bytes * self.used_outside(&insts[start..end]).len() as u32;
            if total >= cost + LEAST_SAVING_BYTES {
                stretches.extend([
                    Stretch::Inline(&insts[printed..start]),
                    Stretch::Apart(&insts[start..end]),
                ]);
                printed = end;
            }
            start = end.max(start + 1);
        }
        stretches.push(Stretch::Inline(&insts[printed..]));
        stretches
    }

    /// The slots of `inst` and of all inside it, unless it must stay in the function's own frame.
    fn movable_bytes(&self, inst: &'a Inst) -> Option<u32> {
        let inside = inst.blocks.iter().flat_map(|block| self.f.walk(block));
        let mut all = std::iter::once(inst).chain(inside);
        let bytes = all.try_fold(0, |total, inst| {
            Some(total + slot_bytes(self.f, self.target.register_bits, inst))
                .filter(|&total| total <= STRETCH_BYTES)
        })?;
        (!inst.op.may_exit() && inst.blocks.iter().all(|block| self.always_ends(block)))
            .then_some(bytes)
    }

    /// The results of `insts` that something else uses.
    pub(super) fn used_outside(&self, insts: &[&'a Inst]) -> Vec<Value> {
        let inside =
            insts.iter().flat_map(|inst| &inst.blocks).flat_map(|block| self.f.walk(block));
        let mut uses: FxHashMap<Value, u32> = FxHashMap::default();
        for value in insts.iter().copied().chain(inside).flat_map(Inst::uses) {
            *uses.entry(value).or_default() += 1;
        }
        let results = insts.iter().flat_map(|inst| &inst.results).copied();
        results
            .filter(|value| uses.get(value).copied().unwrap_or(0) < self.use_counts[value.index()])
            .collect()
    }
}

/// The blocks that alone use some large scratch arrays, with those arrays.
pub fn own_frames(f: &Function) -> FxHashMap<*const Block, Vec<ArrayId>> {
    let mut frames: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (id, array) in (0..).map(ArrayId).zip(&f.arrays) {
        let is_large =
            matches!(array.storage, Storage::Scratch { .. }) && stack::bytes(array) >= PAGE_BYTES;
        let around =
            std::iter::successors(is_large.then_some(&f.body), |block| only_user(f, block, id));
        if let Some(block) = around.skip(1).last() {
            frames.entry(std::ptr::from_ref(block)).or_default().push(id);
        }
    }
    frames
}

/// The block of a branch in `block` that has all its uses of `array`.
fn only_user<'a>(f: &'a Function, block: &'a Block, array: ArrayId) -> Option<&'a Block> {
    let touches = |op: &Op| op.array() == Some(array);
    let uses = |block: &&Block| f.walk(block).any(|inst| touches(&inst.op));
    let mut users =
        f.insts(block).filter(|inst| touches(&inst.op) || inst.blocks.iter().any(|it| uses(&it)));
    let branch = users.next().filter(|inst| matches!(inst.op, Op::If { .. } | Op::Speculate))?;
    let mut blocks = branch.blocks.iter().filter(uses);
    blocks.next().filter(|_| blocks.next().is_none() && users.next().is_none())
}
