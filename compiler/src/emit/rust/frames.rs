//! Finds the branches that get a stack frame of their own.
//!
//! A function touches every page of its frame on entry. The version of a nest for small arrays
//! should not pay for the panels of the version for large ones.

use rustc_hash::FxHashMap;

use crate::ir::{ArrayId, Block, Function, Op, Storage};

const PAGE_BYTES: u32 = 4096;

/// The blocks that alone use some large scratch arrays, with those arrays.
pub fn own_frames(f: &Function) -> FxHashMap<*const Block, Vec<ArrayId>> {
    let mut frames: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (id, array) in (0..).map(ArrayId).zip(&f.arrays) {
        let is_large = matches!(array.storage, Storage::Scratch { len } if len * array.elem.bits() / 8 >= PAGE_BYTES);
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
