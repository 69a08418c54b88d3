//! Parallel loops on rayon's current pool.

use core::ffi::c_void;
use std::sync::OnceLock;

use crate::support::chunks::Task;
use crate::support::pool::{Job, process};

/// The caller counts as one of the pool's threads. Rayon cannot start its own again after a fork, so
/// there the caller works alone.
///
/// # Safety
/// As for [`Job::run`].
pub unsafe extern "C" fn parallel_for(count: usize, task: Task, context: *mut c_void) {
    static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
    let is_forked = *FIRST_PROCESS.get_or_init(process) != process();
    let threads = if is_forked { 1 } else { rayon_core::current_num_threads() };
    let recruit = |job: &std::sync::Arc<Job>| {
        for _ in 1..threads.min(count) {
            let job = job.clone();
            rayon_core::spawn(move || job.help());
        }
    };
    // SAFETY: the contract is this function's own.
    unsafe { Job::run(count, task, context, recruit) }
}
