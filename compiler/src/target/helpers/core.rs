/// Marks the path that calls it as seldom taken. That path then loads its data again, so the usual one
/// need not keep them in registers.
#[cold]
#[inline]
fn cold() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        ::core::arch::asm!("", options(nostack, preserves_flags));
    }
}

/// Costs nothing, and keeps LLVM from unrolling or vectorizing the loop that it stands in.
#[inline(always)]
fn keep_loop() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        ::core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Hides where `x` comes from. LLVM would turn a word that holds several lanes back into a move for
/// each, and the steps of an address into a register for each.
#[inline(always)]
#[allow(unused_mut)]
fn opaque_word(mut x: i64) -> i64 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        ::core::arch::asm!("/* {} */", inout(reg) x, options(pure, nomem, nostack, preserves_flags));
    }
    x
}

/// `x as i64`, given what x86 makes of it: `i64::MIN` for a NaN and for all that does not fit.
#[inline(always)]
fn saturated(truncated: i64, x: f64) -> i64 {
    if truncated == i64::MIN {
        cold();
        return x as i64;
    }
    truncated
}

/// Zero, to compare with. Where a CPU has an instruction for the minimum that puts -0 below +0, as
/// Arm's do, LLVM uses it for `if x < 0.0 { x } else { 0.0 }`, which then gives the wrong zero.
#[inline(always)]
fn hidden_zero() -> f32 {
    #[allow(unused_mut)]
    let mut zero: f32 = 0.0;
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        ::core::arch::asm!("/* {:s} */", inout(vreg) zero, options(pure, nomem, nostack));
    }
    #[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon"))))]
    let zero = ::core::hint::black_box(zero);
    zero
}

/// Gives the caller an aligned frame. Without one, LLVM spills vectors to slots that straddle cache
/// lines and, in some runs, pages.
#[inline(always)]
fn align_frame() {
    ::core::hint::black_box(&mut ::core::mem::MaybeUninit::<Aligned<u8>>::uninit());
}

/// Keeps the large arrays of `job` out of its caller's frame.
#[inline(never)]
fn in_own_frame<R>(job: impl FnOnce() -> R) -> R {
    job()
}

/// The statements as they are; but in a debug build, whose frames are large, in a frame of their own.
macro_rules! apart {
    ($($statements:tt)*) => {{
        #[cfg(debug_assertions)]
        let values = (|| { $($statements)* })();
        #[cfg(not(debug_assertions))]
        let values = { $($statements)* };
        values
    }};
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
        let both = cast::<[$reg; 2], [$lane; 2 * $n]>([$a, $b]);
        cast::<_, $reg>([$(both[$k]),*])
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

/// Two elements by one load, which LLVM does not replace by lanes of a vector.
///
/// # Safety
/// `T` is four bytes of plain data, and two may be read at `from`.
#[inline(always)]
unsafe fn reload_pair<T: Copy>(from: *const T) -> (T, T) {
    #[repr(C, packed)]
    struct Unaligned(u64);
    // SAFETY: the caller vouches for the eight bytes.
    unsafe { cast::<u64, [T; 2]>(from.cast::<Unaligned>().read_volatile().0).into() }
}

/// # Safety
/// `V` is plain data of at least `BYTES` bytes, and that many may be written at `to`.
#[inline(always)]
unsafe fn store_low<V, const BYTES: usize>(to: *mut u8, vector: V) {
    // SAFETY: the caller vouches for both sides of the copy.
    unsafe { to.copy_from_nonoverlapping((&raw const vector).cast(), BYTES) }
}

/// Stores the first `count` lanes without a branch, as pieces that may overlap. A piece that is too
/// long goes to the stack instead.
///
/// # Safety
/// `V` is lanes of type `T`, and `count` of them, no more than there are, may be written at `to`.
#[inline(always)]
unsafe fn store_first<T, V>(to: *mut T, vector: V, count: i64) {
    use ::core::hint::select_unpredictable as select;
    let mut spare = ::core::mem::MaybeUninit::<V>::uninit();
    let (from, spare) = ((&raw const vector).cast::<T>(), spare.as_mut_ptr().cast::<T>());
    let (count, mut piece) = (count as usize, size_of::<V>() / size_of::<T>() / 2);
    while piece > 0 {
        let (fits, last) = (count >= piece, count.wrapping_sub(piece));
        // SAFETY: a piece that fits lies within `count` lanes, and any other within the spare ones.
        unsafe {
            let (to, last) = (select(fits, to, spare), select(fits, last, 0));
            if piece > 1 || size_of::<V>() == 2 * size_of::<T>() {
                to.copy_from_nonoverlapping(from, piece);
            }
            if piece != 2 || size_of::<V>() == 4 * size_of::<T>() {
                to.add(last).copy_from_nonoverlapping(from.add(last), piece);
            }
        }
        piece /= 2;
    }
}
