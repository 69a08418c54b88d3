//! In a program of its own, so that the call below is the one that chooses the tier.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is this function's own.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contract is this function's own.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn neither_the_first_call_nor_an_error_allocates() {
    // SAFETY: the only other thread waits for this test to end.
    unsafe { std::env::set_var("DSLC_DISABLE", "a feature of no CPU") };
    let before = ALLOCATIONS.get();
    assert_eq!(dslc_kernels::blas::dot_f32(&[2.0; 100], &[3.0; 100]), 600.0);
    let error = dslc_kernels::blas::try_dot_f32(&[2.0], &[]).unwrap_err();
    assert_eq!(ALLOCATIONS.get(), before);

    let _: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert_eq!(ALLOCATIONS.get(), before + 1);
}
