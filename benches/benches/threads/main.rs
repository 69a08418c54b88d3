//! Times `#pragma parallel` against the same kernel without it, for `docs/threads.md`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use libloading::Library;

/// Every kernel of `threads.dsl`.
type Kernel =
    unsafe extern "C" fn(usize, *const f32, usize, *const f32, usize, *mut f32, usize) -> i32;

const JOBS: &[(&str, &[usize])] = &[
    ("product", &[128, 256, 512, 1024, 1500]),
    ("map", &[200, 30_000, 1_000_000]),
    ("sum", &[200, 30_000, 1_000_000]),
    ("add", &[200, 300_000]),
    ("dot", &[200, 300_000]),
];
/// The contenders take turns of at least this long, and the best turn of each counts.
const TURN: Duration = Duration::from_millis(3);
const ROUNDS: usize = 25;

/// A kernel with its arguments.
#[derive(Clone)]
struct Call {
    kernel: Kernel,
    n: usize,
    arrays: [Vec<f32>; 3],
}

impl Call {
    /// The seconds that one call takes.
    fn time(&mut self, calls: u32) -> f64 {
        let ([x, y, out], start) = (&mut self.arrays, Instant::now());
        for _ in 0..calls {
            // SAFETY: each pointer is that of a vector of the length beside it.
            let status = unsafe {
                (self.kernel)(
                    black_box(self.n),
                    x.as_ptr(),
                    x.len(),
                    y.as_ptr(),
                    y.len(),
                    out.as_mut_ptr(),
                    out.len(),
                )
            };
            assert_eq!(status, 0);
        }
        start.elapsed().as_secs_f64() / f64::from(calls)
    }
}

/// The seconds for each call, if every core makes calls of its own: what the machine allows.
fn side_by_side(copies: &mut [Call], calls: u32) -> f64 {
    let (count, start) = (copies.len() as f64, &Barrier::new(copies.len()));
    thread::scope(|scope| {
        let timers = copies.iter_mut().map(|copy| {
            scope.spawn(move || {
                start.wait();
                let began = Instant::now();
                copy.time(calls);
                (began, Instant::now())
            })
        });
        let (starts, ends): (Vec<_>, Vec<_>) = Vec::from_iter(timers)
            .into_iter()
            .map(|timer| timer.join().expect("a call succeeds"))
            .unzip();
        let elapsed = *ends.iter().max().expect("there is a core")
            - *starts.iter().min().expect("there is a core");
        elapsed.as_secs_f64() / f64::from(calls) / count
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = dslc_benches::kernel_library("threads", Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    // SAFETY: a library of kernels runs nothing when it is loaded.
    let library = unsafe { Library::new(path) }?;
    let cores = thread::available_parallelism()?.get();
    fastrand::seed(1);
    println!("| job | `n` | serial | gain on {cores} cores | ceiling |\n|---|--:|--:|--:|--:|");
    for (job, n) in JOBS.iter().flat_map(|&(job, sizes)| sizes.iter().map(move |&n| (job, n))) {
        // SAFETY: each of these functions has this type.
        let kernel = |form| {
            unsafe { library.get::<Kernel>(format!("threads_{job}_{form}").as_str()) }.map(|it| *it)
        };
        let (serial, parallel) = (kernel("serial")?, kernel("parallel")?);
        let len = if job == "product" { n * n } else { n };
        let arrays = [(); 3].map(|()| (0..len).map(|_| fastrand::f32()).collect());
        let mut call = Call { kernel: serial, n, arrays };
        let mut calls = 1;
        while call.time(calls) * f64::from(calls) < TURN.as_secs_f64() {
            calls *= 2;
        }
        let (mut copies, mut best) = (vec![call.clone(); cores], [f64::INFINITY; 3]);
        for _ in 0..ROUNDS {
            let [alone, shared] = [serial, parallel].map(|kernel| {
                call.kernel = kernel;
                call.time(calls)
            });
            let times = [alone, shared, side_by_side(&mut copies, calls)];
            best = std::array::from_fn(|k| best[k].min(times[k]));
        }
        let mut outputs = call.arrays[2].iter().zip(&copies[0].arrays[2]);
        assert!(outputs.all(|(a, b)| (a - b).abs() <= 1e-3 * b.abs()), "the kernels disagree");
        let [alone, shared, ceiling] = best;
        println!(
            "| `{job}` | {n} | {:.3?} | {:.2}× | {:.2}× |",
            Duration::from_secs_f64(alone),
            alone / shared,
            alone / ceiling
        );
    }
    Ok(())
}
