//! Times a function against Rust's scalar one and glibc's vector one, and on special values.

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

/// What data holds beside ordinary numbers: zeros, limits, masked scores and missing values.
pub const SPECIAL_VALUES: [f64; 7] =
    [0.0, 1.0, -1e30, 1e30, f64::NEG_INFINITY, f64::INFINITY, f64::NAN];

/// Nanoseconds per element.
pub struct Times {
    pub precise: f64,
    pub standard: f64,
    pub afn: f64,
    pub libmvec: Option<f64>,
}

/// On ordinary arguments.
pub fn measure<T: Float>(function: &Function) -> Times {
    let (x, y) = inputs::ordinary::<T>(function, &mut Rng::with_seed(1), ELEMENTS);

    let [precise, afn] = T::versions(function);
    let peers: Option<Vec<_>> =
        function.c_names.iter().map(|name| VectorFunction::find::<T>(name)).collect();
    let libmvec = |x: &[T], y: &[T], out: &mut [T]| {
        peers.iter().flatten().for_each(|peer| peer.run(x, y, out));
    };
    let contenders: [Contender<T>; 4] = [&precise, &T::standard(function), &afn, &libmvec];
    let [precise, standard, afn, libmvec] = race(contenders.map(|it| (it, &x[..], &y[..])));
    Times { precise, standard, afn, libmvec: peers.is_some().then_some(libmvec) }
}

/// How many times as long the worse of the two versions takes if every fourth argument is `special`.
pub fn slowdown<T: Float>(function: &Function, special: f64) -> f64 {
    let (x, y) = inputs::ordinary::<T>(function, &mut Rng::with_seed(1), ELEMENTS);
    let [special_x, special_y] = [x.clone(), y.clone()].map(|mut arguments| {
        arguments.iter_mut().step_by(4).for_each(|it| *it = T::round_from(special));
        arguments
    });
    let each = T::versions(function).map(|version| {
        let [usual, unusual] = race([(&version, &x, &y), (&version, &special_x, &special_y)]);
        unusual / usual
    });
    each[0].max(each[1])
}

type Contender<'a, T> = &'a dyn Fn(&[T], &[T], &mut [T]);

/// The contenders take turns on their arguments, and each keeps its least time.
fn race<T: Float, const N: usize>(entries: [(Contender<'_, T>, &[T], &[T]); N]) -> [f64; N] {
    let (mut least, mut out) = ([f64::INFINITY; N], vec![T::default(); ELEMENTS]);
    for _ in 0..ROUNDS {
        for (least, (contender, x, y)) in least.iter_mut().zip(entries) {
            let start = Instant::now();
            (0..PASSES).for_each(|_| contender(x, y, black_box(&mut out)));
            *least = least.min(start.elapsed().as_secs_f64() * 1e9 / (PASSES * ELEMENTS) as f64);
        }
    }
    least
}
