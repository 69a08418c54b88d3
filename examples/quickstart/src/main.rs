//! Times two kernels against the same loops in plain Rust.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::Instant;

mod signal {
    dslc_runtime::include_kernels!("signal");
}

const LEN: usize = 4000;

fn main() {
    // Small whole numbers add up to the same sum in any order.
    let wave = |step: usize| (0..LEN).map(|i| (i * step % 61) as f32).collect::<Vec<_>>();
    let (x, y) = (wave(7), wave(11));

    println!("tier: {}", dslc_runtime::Isa::current());
    if cfg!(debug_assertions) {
        println!("plain Rust is not optimized in this build: use --release for a fair race");
    }
    race("dot", || signal::dot(black_box(&x), &y), || dot(black_box(&x), &y));
    race("argmax", || signal::argmax(black_box(&x)), || argmax(black_box(&x)));
}

fn dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn argmax(x: &[f32]) -> usize {
    let keep_larger =
        |best: (usize, f32), (i, &x): (usize, &f32)| if x > best.1 { (i, x) } else { best };
    x.iter().enumerate().fold((0, x[0]), keep_larger).0
}

fn race<T: PartialEq + Debug>(name: &str, kernel: impl Fn() -> T, plain: impl Fn() -> T) {
    assert_eq!(kernel(), plain());
    let (kernel, plain) = (nanoseconds(kernel), nanoseconds(plain));
    let speed_up = plain / kernel;
    println!("{name} of {LEN}: {kernel:.0} ns, plain Rust {plain:.0} ns, speed-up {speed_up:.1}x");
}

/// The time of one call, from the quickest of several batches.
fn nanoseconds<T>(call: impl Fn() -> T) -> f64 {
    const CALLS: u32 = 200;
    let batch = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| _ = black_box(call()));
        start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
    };
    (0..20).map(batch).fold(f64::INFINITY, f64::min)
}
