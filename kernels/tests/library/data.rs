//! Seeded inputs, and comparison of relaxed results.

use approx::assert_relative_eq;
use fastrand::Rng;

/// Around each size of a vector, and of several interleaved.
const LENGTHS: [usize; 21] =
    [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 129, 257, 1031];
const SIDES: [usize; 8] = [0, 1, 2, 5, 8, 17, 33, 70];

pub struct Data(pub Rng);

pub fn each_length(mut test: impl FnMut(usize, &mut Data)) {
    let mut data = Data(Rng::with_seed(1));
    LENGTHS.into_iter().for_each(|n| test(n, &mut data));
}

pub fn each_side(mut test: impl FnMut(usize, &mut Data)) {
    let mut data = Data(Rng::with_seed(3));
    SIDES.into_iter().for_each(|n| test(n, &mut data));
}

pub fn each_shape(mut test: impl FnMut(usize, usize, &mut Data)) {
    let mut data = Data(Rng::with_seed(2));
    for m in SIDES {
        SIDES.into_iter().for_each(|n| test(m, n, &mut data));
    }
}

impl Data {
    pub fn many<T>(&mut self, n: usize, mut one: impl FnMut(&mut Rng) -> T) -> Vec<T> {
        (0..n).map(|_| one(&mut self.0)).collect()
    }

    /// Small whole numbers. Sums of their products are exact in any order, so one lost term shows.
    pub fn whole<T: From<i8>>(&mut self, n: usize) -> Vec<T> {
        self.many(n, |random| random.i8(-9..=9).into())
    }

    /// From `-limit` to `limit`.
    pub fn real(&mut self, n: usize, limit: f32) -> Vec<f32> {
        self.many(n, |random| (2.0 * random.f32() - 1.0) * limit)
    }

    pub fn bytes(&mut self, n: usize) -> Vec<u8> {
        self.many(n, |random| random.u8(..))
    }
}

/// Compares with results that were worked out in double precision.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f64], tolerance: f64) {
    let actual: Vec<f64> = actual.iter().map(|&value| value.into()).collect();
    assert_relative_eq!(actual[..], expected[..], epsilon = tolerance, max_relative = tolerance);
}

/// Calls `$test` with each type, and that type's kernel.
macro_rules! for_types {
    ($($ty:ty: $kernel:path),+ => |$T:ident, $name:ident| $test:expr) => {$({
        type $T = $ty;
        let $name = $kernel;
        $test;
    })+};
}
pub(crate) use for_types;
