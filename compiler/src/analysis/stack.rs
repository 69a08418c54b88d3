//! The arrays that a kernel keeps on its caller's stack, and the budget for those that passes add.

use crate::ir::{Array, Block, Function, Op, Storage};

/// The manual promises 64 KiB beside a kernel's own local arrays. The rest is for spilled values.
const SCRATCH_BUDGET: usize = 48 << 10;
/// Every call touches each page of its frame, and work on more than this dwarfs an allocation.
const MOST_FOR_DYNAMIC: usize = 16 << 10;

/// The room that an array takes on the stack.
pub fn bytes(array: &Array) -> usize {
    match array.storage {
        Storage::Local { len } | Storage::Scratch { len } => {
            len as usize * array.elem.bits() as usize / 8
        }
        _ => 0,
    }
}

/// Whether the scratch arrays among these keep to the budget. A pass asks before it adds one.
pub fn fits<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> bool {
    scratch_bytes(arrays) <= SCRATCH_BUDGET
}

fn scratch_bytes<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> usize {
    let scratch =
        arrays.into_iter().filter(|array| matches!(array.storage, Storage::Scratch { .. }));
    scratch.map(bytes).sum()
}

/// The bytes that dynamic arrays may take from the stack before they turn to the heap: what the
/// budget has left, unless only conservative code has any.
pub fn room_for_dynamic(f: &Function) -> usize {
    let in_tasks = f.tasks.iter().map(|task| room_for_dynamic(task)).max().unwrap_or(0);
    let left = SCRATCH_BUDGET.saturating_sub(scratch_bytes(arrays(f)) + in_tasks);
    if allocates_in_fast_code(f) { left.min(MOST_FOR_DYNAMIC) } else { 0 }
}

pub fn allocates_in_fast_code(f: &Function) -> bool {
    fn allocates(f: &Function, block: &Block) -> bool {
        f.insts(block).any(|inst| match inst.op {
            Op::Allocate(_) => true,
            Op::Speculate => allocates(f, &inst.blocks[0]),
            _ => inst.blocks.iter().any(|inner| allocates(f, inner)),
        })
    }
    allocates(f, &f.body)
}

/// Those of a fixed size on the stack that `f` or its tasks still use.
pub fn arrays(f: &Function) -> Vec<&Array> {
    f.with_tasks()
        .flat_map(|f| f.used_arrays().into_iter().map(|id| f.array(id)))
        .filter(|array| bytes(array) > 0)
        .collect()
}
