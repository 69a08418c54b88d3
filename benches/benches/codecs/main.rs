//! Times the library's codecs and transforms against the best-known crate for each job, for
//! `docs/performance.md`. Both sides are called through their public interfaces, and must agree.

mod bytes;
mod numbers;
mod pixels;

use std::env;
use std::time::{Duration, Instant};

/// The two sides take turns this often, and the best time of each counts.
const ROUNDS: usize = 25;
const SAMPLE: Duration = Duration::from_micros(500);

/// The nanoseconds of a call of the kernel and of the crate.
type Times = [f64; 2];

struct Job {
    name: &'static str,
    peer: &'static str,
    sizes: [usize; 2],
    race: fn(usize) -> Times,
}

fn main() {
    fastrand::seed(1);
    let filter =
        env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!(
        "| job | crate | small | ns | ratio | large | ns | ratio |\n|---|---|--:|--:|--:|--:|--:|--:|"
    );
    for job in [bytes::JOBS, pixels::JOBS, numbers::JOBS].into_iter().flatten() {
        if job.name.contains(&filter) {
            let cells = job.sizes.map(|size| {
                let [kernel, peer] = (job.race)(size);
                format!("{size} | {kernel:.0} | {:.2}", peer / kernel)
            });
            println!("| {} | `{}` | {} |", job.name, job.peer, cells.join(" | "));
        }
    }
}

fn race(mut kernel: impl FnMut(), mut peer: impl FnMut()) -> Times {
    let calls = [calls_in_sample(&mut kernel), calls_in_sample(&mut peer)];
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        let times = [time(&mut kernel, calls[0]), time(&mut peer, calls[1])];
        best = [0, 1].map(|k| best[k].min(times[k].as_secs_f64() * 1e9 / f64::from(calls[k])));
    }
    best
}

fn calls_in_sample(job: &mut impl FnMut()) -> u32 {
    job();
    (0..31)
        .map(|bit| 1 << bit)
        .find(|&calls| time(job, calls) >= SAMPLE)
        .expect("the job takes time")
}

fn time(job: &mut impl FnMut(), calls: u32) -> Duration {
    let start = Instant::now();
    (0..calls).for_each(|_| job());
    start.elapsed()
}

fn noise(count: usize) -> Vec<u8> {
    (0..count).map(|_| fastrand::u8(..)).collect()
}
