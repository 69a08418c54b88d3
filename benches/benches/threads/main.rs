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
    ("blur", &[3000]),
    ("add", &[200, 300_000]),
    ("dot", &[200, 300_000]),
];
/// All contenders of all jobs take turns of at least this long, and the best turn of each counts. So
/// each sees the spells in which a virtual machine has its cores to itself.
const TURN: Duration = Duration::from_millis(3);
const ROUNDS: usize = 60;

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

/// One job at one size.
struct Race {
    kernels: [Kernel; 2],
    call: Call,
    copies: Vec<Call>,
    calls: u32,
    /// Serial, parallel, and side by side.
    best: [f64; 3],
}

impl Race {
    fn new(kernels: [Kernel; 2], n: usize, len: usize, cores: usize) -> Self {
        let arrays = [(); 3].map(|()| (0..len).map(|_| fastrand::f32()).collect());
        let (mut call, mut calls) = (Call { kernel: kernels[0], n, arrays }, 1);
        while call.time(calls) * f64::from(calls) < TURN.as_secs_f64() {
            calls *= 2;
        }
        Self { kernels, copies: vec![call.clone(); cores], call, calls, best: [f64::INFINITY; 3] }
    }

    fn round(&mut self) {
        let [alone, shared] = self.kernels.map(|kernel| {
            self.call.kernel = kernel;
            self.call.time(self.calls)
        });
        let times = [alone, shared, side_by_side(&mut self.copies, self.calls)];
        self.best = std::array::from_fn(|k| self.best[k].min(times[k]));
        let mut outputs = self.call.arrays[2].iter().zip(&self.copies[0].arrays[2]);
        assert!(outputs.all(|(a, b)| (a - b).abs() <= 1e-3 * b.abs()), "the kernels disagree");
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = dslc_benches::kernel_library("threads", Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    // SAFETY: a library of kernels runs nothing when it is loaded.
    let library = unsafe { Library::new(path) }?;
    let (cores, mut races) = (thread::available_parallelism()?.get(), Vec::new());
    fastrand::seed(1);
    for (job, n) in JOBS.iter().flat_map(|&(job, sizes)| sizes.iter().map(move |&n| (job, n))) {
        let kernel = |form| {
            // SAFETY: each of these functions has this type.
            unsafe { library.get::<Kernel>(format!("threads_{job}_{form}").as_str()) }.map(|it| *it)
        };
        let len = if matches!(job, "product" | "blur") { n * n } else { n };
        races.push((job, n, Race::new([kernel("serial")?, kernel("parallel")?], n, len, cores)));
    }
    for _ in 0..ROUNDS {
        races.iter_mut().for_each(|(.., race)| race.round());
    }
    println!("| job | `n` | serial | gain on {cores} cores | ceiling |\n|---|--:|--:|--:|--:|");
    for (job, n, Race { best: [alone, shared, ceiling], .. }) in races {
        println!(
            "| `{job}` | {n} | {:.1?} | {:.2}× | {:.2}× |",
            Duration::from_secs_f64(alone),
            alone / shared,
            alone / ceiling
        );
    }
    Ok(())
}
