/// Marks the path that calls it as seldom taken.
#[cold]
#[inline]
fn cold() {}

/// Costs nothing, and keeps LLVM from unrolling or vectorizing the loop that it stands in.
#[inline(always)]
fn keep_loop() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        ::core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

#[repr(C, align(64))]
struct Aligned<T>(T);

/// # Safety
/// Both types are plain data of one size.
#[inline(always)]
unsafe fn cast<A: Copy, B: Copy>(value: A) -> B {
    #[repr(C)]
    union Either<A: Copy, B: Copy> {
        from: A,
        to: B,
    }
    // SAFETY: any bits are a valid `B`.
    unsafe { Either { from: value }.to }
}

/// Picks lanes from two vectors by their numbers, which LLVM makes into the best permutes.
macro_rules! shuffle {
    ($reg:ty as [$lane:ty; $n:literal], $a:expr, $b:expr, [$($k:literal),* $(,)?] $(,)?) => {{
        let both = [cast::<$reg, [$lane; $n]>($a), cast::<$reg, [$lane; $n]>($b)];
        cast::<_, $reg>([$(both[$k / $n][$k % $n]),*])
    }};
}

/// # Safety
/// `V` is plain data of at least `BYTES` bytes, and that many may be read at `from`.
#[inline(always)]
unsafe fn load_low<V, const BYTES: usize>(from: *const u8) -> V {
    // SAFETY: the caller vouches for both sides of the copy.
    unsafe {
        let mut vector: V = ::core::mem::zeroed();
        (&raw mut vector).cast::<u8>().copy_from_nonoverlapping(from, BYTES);
        vector
    }
}

/// # Safety
/// `V` is plain data of at least `BYTES` bytes, and that many may be written at `to`.
#[inline(always)]
unsafe fn store_low<V, const BYTES: usize>(to: *mut u8, vector: V) {
    // SAFETY: the caller vouches for both sides of the copy.
    unsafe { to.copy_from_nonoverlapping((&raw const vector).cast(), BYTES) }
}
