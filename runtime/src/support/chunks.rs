//! Runs the chunks of a parallel loop through any [`ParallelFor`]. It needs only `core`, since a
//! prebuilt library has a copy of it.

use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::mem::{MaybeUninit, transmute};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

pub type Task = unsafe extern "C" fn(context: *mut c_void, index: usize);

/// Calls `task` once for each index below `count`, on any threads, and returns when all calls have.
pub type ParallelFor = unsafe extern "C" fn(count: usize, task: Task, context: *mut c_void);

/// The [`ParallelFor`] of the calling thread alone.
///
/// # Safety
/// `task` may be called with `context` and each index.
pub unsafe extern "C" fn in_order(count: usize, task: Task, context: *mut c_void) {
    // SAFETY: the caller vouches for that.
    (0..count).for_each(|index| unsafe { task(context, index) });
}

/// A [`ParallelFor`] that may be set at any time.
#[derive(Debug)]
pub struct Hook(AtomicPtr<()>);

impl Hook {
    pub const fn unset() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    #[inline]
    pub fn get(&self) -> Option<ParallelFor> {
        // SAFETY: the pointer is null or such a function.
        unsafe { transmute::<*mut (), Option<ParallelFor>>(self.0.load(Acquire)) }
    }

    /// Stores only a change, so that threads which agree do not fight over the cache line.
    #[inline]
    pub fn set(&self, function: Option<ParallelFor>) {
        let address = function.map_or(core::ptr::null_mut(), |function| function as *mut ());
        if self.0.load(Relaxed) != address {
            self.0.store(address, Release);
        }
    }
}

struct Chunks<F, R, const MOST: usize> {
    run: F,
    controls: Controls,
    /// Some chunk that has failed, so that later ones need not run. It need not be the first.
    failed: AtomicUsize,
    outcomes: [UnsafeCell<MaybeUninit<R>>; MOST],
}

/// Runs `count` chunks, and merges their results into `initial` in order. The error is that of the
/// first chunk which has one, and all before that have run.
///
/// # Safety
/// `count` is at most `MOST`, `run` may be called for different chunks on several threads at once,
/// and `parallel_for` keeps to its contract.
#[inline(never)]
pub unsafe fn fold<const MOST: usize, T, E>(
    parallel_for: ParallelFor,
    count: i64,
    initial: T,
    run: impl Fn(i64) -> Result<T, E>,
    merge: impl Fn(T, T) -> T,
) -> Result<T, E> {
    let outcomes = [const { UnsafeCell::new(MaybeUninit::uninit()) }; MOST];
    let chunks = Chunks {
        run,
        controls: Controls::current(),
        failed: AtomicUsize::new(usize::MAX),
        outcomes,
    };
    // SAFETY: the task is the one for this context, which outlives the call.
    unsafe { parallel_for(count as usize, chunks.task(), (&raw const chunks).cast_mut().cast()) };
    chunks.outcomes.iter().take(count as usize).try_fold(initial, |merged, outcome| {
        // SAFETY: a chunk is left out only after one that has failed, where this stops.
        Ok(merge(merged, unsafe { outcome.get().read().assume_init() }?))
    })
}

impl<F: Fn(i64) -> Result<T, E>, T, E, const MOST: usize> Chunks<F, Result<T, E>, MOST> {
    fn task(&self) -> Task {
        Self::run_one
    }

    unsafe extern "C" fn run_one(context: *mut c_void, index: usize) {
        // SAFETY: `fold` passes this context, and waits.
        let chunks = unsafe { &*context.cast::<Self>() };
        let Some(slot) = chunks.outcomes.get(index).filter(|_| index < chunks.failed.load(Relaxed))
        else {
            return;
        };
        let outcome = chunks.controls.apply_during(|| (chunks.run)(index as i64));
        if outcome.is_err() && index < chunks.failed.load(Relaxed) {
            chunks.failed.store(index, Relaxed);
        }
        // SAFETY: no other call has this index.
        unsafe { slot.get().write(MaybeUninit::new(outcome)) };
    }
}

/// A thread's rounding mode, traps and handling of subnormals, on x86 and AArch64.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Controls(usize);

impl Controls {
    fn apply_during<R>(self, job: impl FnOnce() -> R) -> R {
        let own = Self::current();
        if own != self {
            self.install();
        }
        // The job loads what it captures after the first change, and this holds it before the second.
        let result = core::hint::black_box(job());
        if own != self {
            own.install();
        }
        result
    }

    fn current() -> Self {
        #[allow(unused_mut, unused_assignments)]
        let mut bits = 0;
        #[cfg(all(
            any(target_arch = "x86", target_arch = "x86_64"),
            target_feature = "sse",
            not(miri)
        ))]
        // SAFETY: it stores four bytes to the variable.
        unsafe {
            const STATUS_FLAGS: usize = 0x3f;
            core::arch::asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags));
            bits &= !STATUS_FLAGS;
        }
        #[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
        // SAFETY: it only reads the register.
        unsafe {
            core::arch::asm!("mrs {:x}, fpcr", out(reg) bits, options(nostack, preserves_flags));
        }
        Self(bits)
    }

    fn install(self) {
        #[cfg(all(
            any(target_arch = "x86", target_arch = "x86_64"),
            target_feature = "sse",
            not(miri)
        ))]
        // SAFETY: some thread had this value, and only a kernel runs under it, as it would have there.
        unsafe {
            core::arch::asm!("ldmxcsr [{}]", in(reg) &raw const self.0, options(nostack));
        }
        #[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
        // SAFETY: as above.
        unsafe {
            core::arch::asm!("msr fpcr, {:x}", in(reg) self.0, options(nostack));
        }
    }
}
