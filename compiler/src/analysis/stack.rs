//! The arrays that a kernel keeps on its caller's stack, and the budget for those that passes add.

use crate::ir::{Array, Function, Storage};

/// The manual promises 64 KiB beside a kernel's own local arrays. The rest is for spilled values.
const SCRATCH_BUDGET: usize = 48 << 10;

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
    let scratch =
        arrays.into_iter().filter(|array| matches!(array.storage, Storage::Scratch { .. }));
    scratch.map(bytes).sum::<usize>() <= SCRATCH_BUDGET
}

/// Those on the stack that `f` still uses.
pub fn arrays(f: &Function) -> Vec<&Array> {
    f.used_arrays().into_iter().map(|id| f.array(id)).filter(|array| bytes(array) > 0).collect()
}
