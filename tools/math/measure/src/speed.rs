//! Times a function against Rust's scalar one and glibc's vector one.

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;

use crate::libmvec::VectorFunction;
use crate::{Float, Function, inputs};

/// Few enough for three arrays of `f64` to stay in the first-level cache.
const ELEMENTS: usize = 1024;
/// Enough passes for reading the clock not to matter.
const PASSES: usize = 16;
const ROUNDS: usize = 150;

/// Nanoseconds per element.
pub struct Times {
    pub precise: f64,
    pub standard: f64,
    pub afn: f64,
    pub libmvec: Option<f64>,
}

/// The contenders take turns on the same ordinary arguments, and each keeps its least time.
pub fn measure<T: Float>(function: &Function) -> Times {
    let (x, y) = inputs::ordinary::<T>(function, &mut Rng::with_seed(1), ELEMENTS);
    let mut out = x.clone();
    let [precise, afn] = T::versions(function);
    let peers: Option<Vec<_>> =
        function.c_names.iter().map(|name| VectorFunction::find::<T>(name)).collect();
    let libmvec = |x: &[T], y: &[T], out: &mut [T]| {
        peers.iter().flatten().for_each(|peer| peer.run(x, y, out));
    };
    type Contender<'a, T> = &'a dyn Fn(&[T], &[T], &mut [T]);
    let contenders: [Contender<T>; 4] = [&precise, &T::standard(function), &afn, &libmvec];

    let mut least = [f64::INFINITY; 4];
    for _ in 0..ROUNDS {
        for (least, contender) in least.iter_mut().zip(contenders) {
            let start = Instant::now();
            (0..PASSES).for_each(|_| contender(&x, &y, black_box(&mut out)));
            *least = least.min(start.elapsed().as_secs_f64() * 1e9 / (PASSES * ELEMENTS) as f64);
        }
    }
    let [precise, standard, afn, libmvec] = least;
    Times { precise, standard, afn, libmvec: peers.is_some().then_some(libmvec) }
}
