//! The threads of a C library or a standalone module, and the way in which any threads share a loop.
//!
//! The caller always works on its own loop, and waits only for chunks that others have begun. So
//! nested and concurrent calls cannot deadlock, and a call ends even if no helper ever comes.

use core::ffi::c_void;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::boxed::Box;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::chunks::Task;

/// How long a thread stays awake for more to do. Waking one takes about as long.
const PATIENCE: Duration = Duration::from_micros(100);
/// No loop has more chunks.
const MOST_THREADS: usize = 256;
/// Room for the most that a kernel may keep on the stack, several times over.
const STACK_BYTES: usize = 2 << 20;

/// One run of a parallel loop.
#[derive(Debug)]
pub struct Job {
    count: usize,
    task: Task,
    context: AtomicPtr<c_void>,
    next: AtomicUsize,
    unfinished: AtomicUsize,
    lock: Mutex<()>,
    finished: Condvar,
}

impl Job {
    /// Runs the job, with those whom `recruit` gets to [`help`](Self::help), now or later.
    ///
    /// # Safety
    /// Until this returns, any threads may call `task` with `context`, once for each index.
    pub unsafe fn run(
        count: usize,
        task: Task,
        context: *mut c_void,
        recruit: impl FnOnce(&Arc<Self>),
    ) {
        let (context, next, unfinished) = (context.into(), 0.into(), count.into());
        let job = Arc::new(Self {
            count,
            task,
            context,
            next,
            unfinished,
            lock: Mutex::new(()),
            finished: Condvar::new(),
        });
        recruit(&job);
        job.help();
        let is_done = || job.unfinished.load(Acquire) == 0;
        if !comes_soon(is_done) {
            let lock = job.lock.lock().unwrap_or_else(PoisonError::into_inner);
            drop(job.finished.wait_while(lock, |()| !is_done()));
        }
    }

    /// Runs chunks until none is left to begin.
    pub fn help(&self) {
        let claim = || Some(self.next.fetch_add(1, Relaxed)).filter(|&index| index < self.count);
        while let Some(index) = claim() {
            // SAFETY: the index is this thread's alone, and `run` does not return before it is finished.
            unsafe { (self.task)(self.context.load(Relaxed), index) };
            if self.unfinished.fetch_sub(1, AcqRel) == 1 {
                drop(self.lock.lock());
                self.finished.notify_one();
            }
        }
    }
}

/// Whether `condition` holds within [`PATIENCE`]. Other threads may have the core meanwhile.
fn comes_soon(condition: impl Fn() -> bool) -> bool {
    if !condition() {
        let start = Instant::now();
        while !condition() && start.elapsed() < PATIENCE {
            thread::yield_now();
        }
    }
    condition()
}

/// Tells a process from the one that it was forked from, whose other threads it lacks.
pub fn process() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

/// The [`ParallelFor`](super::chunks::ParallelFor) of this library's own threads.
///
/// # Safety
/// As for [`Job::run`].
pub unsafe extern "C" fn parallel_for(count: usize, task: Task, context: *mut c_void) {
    // SAFETY: the contract is this function's own.
    unsafe { Job::run(count, task, context, |job| Pool::current().post(job)) }
}

#[derive(Default)]
struct Pool {
    process: u32,
    workers: AtomicUsize,
    /// An entry for each worker that a job could use.
    queue: Mutex<VecDeque<Arc<Job>>>,
    is_posted: AtomicBool,
    posted: Condvar,
}

impl Pool {
    /// Starts it on first use. After a fork the old one is left alone, since its lock may be held.
    fn current() -> &'static Self {
        static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(core::ptr::null_mut());
        let (process, old) = (process(), CURRENT.load(Acquire));
        // SAFETY: a pool that has been published is never freed.
        if let Some(pool) = unsafe { old.as_ref() }.filter(|pool| pool.process == process) {
            return pool;
        }
        let new = Box::into_raw(Box::new(Self { process, ..Self::default() }));
        if CURRENT.compare_exchange(old, new, AcqRel, Acquire).is_err() {
            // SAFETY: it came from a box, and nothing else has seen it.
            drop(unsafe { Box::from_raw(new) });
            return Self::current();
        }
        // SAFETY: it is now published.
        let pool = unsafe { &*new };
        pool.start();
        pool
    }

    /// If the system refuses some threads, there are fewer.
    fn start(&'static self) {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let threads =
            super::environment::requested_threads().unwrap_or_else(cores).min(MOST_THREADS);
        let spawn = |_: &usize| {
            thread::Builder::new()
                .name("dslc".into())
                .stack_size(STACK_BYTES)
                .spawn(|| self.serve())
                .is_ok()
        };
        let started = (1..threads).take_while(spawn).count();
        while self.workers.load(Acquire) < started {
            thread::yield_now();
        }
    }

    fn post(&self, job: &Arc<Job>) {
        let helpers = self.workers.load(Relaxed).min(job.count.saturating_sub(1));
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        queue.retain(|job| job.next.load(Relaxed) < job.count);
        queue.extend(core::iter::repeat_n(job, helpers).cloned());
        self.is_posted.store(!queue.is_empty(), Relaxed);
        drop(queue);
        if helpers > 0 {
            self.posted.notify_one();
        }
    }

    fn serve(&self) {
        keep_library_loaded();
        self.workers.fetch_add(1, Release);
        loop {
            comes_soon(|| self.is_posted.load(Relaxed));
            let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            let mut queue = self
                .posted
                .wait_while(queue, |queue| queue.is_empty())
                .unwrap_or_else(PoisonError::into_inner);
            let (job, are_more) = (queue.pop_front(), !queue.is_empty());
            self.is_posted.store(are_more, Relaxed);
            drop(queue);
            // Each wakes two more, so that the caller pays for one alone.
            if are_more {
                self.posted.notify_one();
                self.posted.notify_one();
            }
            job.inspect(|job| job.help());
        }
    }
}

/// Workers never end, so their code must not be unloaded. Unix loaders keep a library for as long as
/// some thread has yet to run a destructor of it.
#[cfg(not(windows))]
fn keep_library_loaded() {
    std::thread_local!(static PIN: Box<u8> = Box::new(0));
    PIN.with(|pin| _ = core::hint::black_box(pin));
}

/// Workers never end, so their code must not be unloaded.
#[cfg(windows)]
fn keep_library_loaded() {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const u16, module: *mut *mut c_void) -> i32;
    }
    const PIN_FROM_ADDRESS: u32 = 1 | 4;
    // SAFETY: the address is in this library, and there is room for the handle.
    unsafe {
        GetModuleHandleExW(
            PIN_FROM_ADDRESS,
            keep_library_loaded as *const u16,
            &mut core::ptr::null_mut(),
        )
    };
}
