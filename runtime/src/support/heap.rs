//! The memory of local arrays that outgrow the stack, from the global allocator.

extern crate alloc;

use self::alloc::alloc::{Layout, alloc, dealloc};

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// So many bytes, or null if they cannot be had. Null too for no bytes.
pub fn allocate(bytes: usize) -> *mut u8 {
    match Layout::from_size_align(bytes, ALIGNMENT) {
        // SAFETY: the size is not zero.
        Ok(layout) if bytes > 0 => unsafe { alloc(layout) },
        _ => core::ptr::null_mut(),
    }
}

/// # Safety
/// [`allocate`] gave `start` for so many bytes, which are not used again.
pub unsafe fn release(start: *mut u8, bytes: usize) {
    // SAFETY: the memory has this layout, which was found valid then.
    unsafe { dealloc(start, Layout::from_size_align_unchecked(bytes, ALIGNMENT)) }
}
