//! The worst error of a function, in units of the last place of the true result.

use dslc_math_derive::Double;
use dslc_math_derive::reference::Scaled;
use fastrand::Rng;

use crate::inputs::{self, Arguments};
use crate::{Float, Function};

const BLOCK: usize = 2048;

mod screen {
    dslc_runtime::include_kernels!("screen");
}

/// The largest error seen, and its arguments. A wrong special value is an infinite error.
#[derive(Clone, Copy, Default)]
pub struct Worst<T> {
    pub ulp: f64,
    pub x: T,
    pub y: T,
}

impl<T: Float> Worst<T> {
    fn note(&mut self, ulp: f64, x: T, y: T) {
        if ulp > self.ulp {
            *self = Self { ulp, x, y };
        }
    }
}

/// What a call should give.
struct Truth {
    /// Has the right sign, and is NaN where it should be.
    plain: f64,
    /// `None` if the result must be `plain` itself.
    value: Option<Scaled>,
}

impl Truth {
    fn of<T: Float>(function: &Function, x: f64, y: f64) -> Self {
        let plain = (function.plain)(x, y);
        let arguments = &[x, y][..function.ranges.len()];
        let is_special = arguments.iter().any(|&x| x == 0.0 || !x.is_finite());
        if plain.is_nan() || is_special && (plain.is_infinite() || plain == plain.trunc()) {
            return Self { plain, value: None };
        }
        if is_special || T::BITS == 32 {
            return Self::rounded(plain);
        }
        let value = (function.exact)(x.into(), y.into());
        let is_pole_or_root = !value.value.high.is_finite() || value.value.high == 0.0;
        Self { plain, value: (!is_pole_or_root).then_some(value) }
    }

    fn rounded(plain: f64) -> Self {
        Self {
            plain,
            value: (plain.is_finite() && plain != 0.0).then(|| Double::new(plain).into()),
        }
    }

    fn error<T: Float>(&self, got: T) -> f64 {
        let got: f64 = got.into();
        if got.is_nan() && self.plain.is_nan() {
            return 0.0;
        }
        if got.is_nan() || got.is_sign_negative() != self.plain.is_sign_negative() {
            return f64::INFINITY;
        }
        let Some(Scaled { value, exponent }) = self.value else {
            return if got == self.plain { 0.0 } else { f64::INFINITY };
        };
        // Just below a power of two, the last place is half as large.
        let leading =
            if value.low * value.high < 0.0 { value.abs().high.next_down() } else { value.high };
        let binade = libm::frexp(leading).1 + exponent;
        if binade > T::MAX_EXP && got.is_infinite() {
            return 0.0;
        }
        let last_place = binade.clamp(3 - T::MAX_EXP, T::MAX_EXP) - T::PRECISION;
        // Infinity counts as the number after the largest.
        let units = if got.is_infinite() {
            libm::scalbn(got.signum(), T::MAX_EXP - last_place)
        } else {
            libm::scalbn(got, -last_place)
        };
        let error = (value.scale(exponent - last_place) - units).high.abs();
        if error.is_nan() { f64::INFINITY } else { error }
    }
}

/// The results of both versions.
pub fn results<T: Float>(function: &Function, (x, y): &Arguments<T>) -> [Vec<T>; 2] {
    T::versions(function).map(|version| {
        let mut out = vec![T::default(); x.len()];
        version(x, y, &mut out);
        out
    })
}

/// The special arguments, and then about `count` seeded ones, in blocks.
pub fn sample<T: Float>(function: &Function, count: usize) -> impl Iterator<Item = Arguments<T>> {
    let mut rng = Rng::with_seed(1);
    let blocks = (0..count.div_ceil(BLOCK)).map(move |block| {
        // Only a block of ordinary arguments stays clear of the slow paths.
        let draw = if block % 8 == 1 { inputs::ordinary } else { inputs::searching };
        draw(function, &mut rng, BLOCK)
    });
    std::iter::once(inputs::special()).chain(blocks)
}

/// The worst errors of both versions on a sample.
pub fn sampled<T: Float>(function: &Function, count: usize) -> [Worst<T>; 2] {
    let mut worst = [Worst::default(); 2];
    for arguments in sample::<T>(function, count) {
        let results = results(function, &arguments);
        for (at, (&x, &y)) in arguments.0.iter().zip(&arguments.1).enumerate() {
            let truth = Truth::of::<T>(function, x.into(), y.into());
            for (worst, results) in worst.iter_mut().zip(&results) {
                worst.note(truth.error(results[at]), x, y);
            }
        }
    }
    worst
}

/// The worst errors of both versions of a unary function, on every `f32`. The reference is the
/// function's 1-ULP version in `f64`, which `sampled` measures.
pub fn exhaustive(function: &Function) -> [Worst<f32>; 2] {
    // A sample first finds errors near the worst, which most blocks are then below.
    let mut worst = sampled(function, 16 * BLOCK);
    let (mut x, mut got) = ([0f32; BLOCK], [0f32; BLOCK]);
    let (mut wide, mut truth) = ([0f64; BLOCK], [0f64; BLOCK]);
    for start in (0..=u32::MAX).step_by(BLOCK) {
        for (at, (x, wide)) in x.iter_mut().zip(&mut wide).enumerate() {
            *x = f32::from_bits(start.wrapping_add(at as u32));
            *wide = f64::from(*x);
        }
        f64::versions(function)[0](&wide, &wide, &mut truth);
        for (worst, version) in worst.iter_mut().zip(f32::versions(function)) {
            version(&x, &x, &mut got);
            if screen::doubtful(&got, &truth, worst.ulp) > 0 {
                for at in 0..BLOCK {
                    worst.note(Truth::rounded(truth[at]).error(got[at]), x[at], x[at]);
                }
            }
        }
    }
    worst
}

/// The function's name, and a fingerprint of its results in each type.
pub fn digests(function: &Function) -> String {
    format!("{} {:016x} {:016x}", function.name, digest::<f32>(function), digest::<f64>(function))
}

/// All NaNs count as one.
fn digest<T: Float>(function: &Function) -> u64 {
    let blocks = sample::<T>(function, 2 * BLOCK);
    let results = blocks.flat_map(|block| results(function, &block).concat());
    let bits = results.map(|result| if result.into().is_nan() { 1 } else { result.bits() });
    bits.fold(0, |digest, bits| Rng::with_seed(digest ^ bits).u64(..))
}
