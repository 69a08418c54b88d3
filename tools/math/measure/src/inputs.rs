//! Seeded arguments, weighted towards the places where such functions go wrong.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, SQRT_2};

use fastrand::Rng;

use crate::{Float, Function};

/// First and second arguments.
pub type Arguments<T> = (Vec<T>, Vec<T>);

/// Every pair of the special values and the ends of the type's range, with both signs.
pub fn special<T: Float>() -> Arguments<T> {
    let power = |exponent| libm::scalbn(1.0, exponent);
    let (least, epsilon) = (power(2 - T::MAX_EXP), power(1 - T::PRECISION));
    let ordinary = [0.0, 0.5, 1.0, 1.0 - epsilon / 2.0, 1.0 + epsilon, 2.0, 2.5, 3.0, 1e30];
    let integers = [1.0 / epsilon - 0.5, 1.0 / epsilon + 1.0, 2.0 / epsilon];
    let ends = [least * epsilon, least * (1.0 - epsilon), least, f64::INFINITY, f64::NAN];
    let largest = (2.0 - epsilon) * power(T::MAX_EXP - 1);
    // The `f32` and the `f64` that are nearest to a multiple of pi / 2.
    let angles = [16_367_173.0 * power(72), 6_381_956_970_095_103.0 * power(797)];
    let sizes = [&ordinary[..], &integers, &ends, &[largest], &angles].concat();
    let values: Vec<_> = sizes.iter().flat_map(|&x| [x, -x]).map(T::round_from).collect();
    values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y))).unzip()
}

fn between(rng: &mut Rng, (start, end): (f64, f64)) -> f64 {
    start + (end - start) * rng.f64()
}

/// Arguments that are uniform in the function's ordinary range.
pub fn ordinary<T: Float>(function: &Function, rng: &mut Rng, count: usize) -> Arguments<T> {
    let last = function.ranges.len() - 1;
    let mut draw = |at: usize| scramble::<T>(rng, function.ranges[at]);
    (0..count).map(|_| (draw(0), draw(last))).unzip()
}

/// A uniform number has zeros in its last bits when it is small; this one does not.
fn scramble<T: Float>(rng: &mut Rng, range: (f64, f64)) -> T {
    T::with_bits(T::round_from(between(rng, range)).bits() ^ rng.u64(..256))
}

/// A mix of ordinary arguments, arbitrary bits, and neighbours of the points where a reduction
/// steps, a result cancels, or a type ends.
pub fn searching<T: Float>(function: &Function, rng: &mut Rng, count: usize) -> Arguments<T> {
    let pair = |_| {
        let x: T = single(rng, function.ranges[0]);
        let y = match function.ranges.get(1) {
            None => x,
            Some(&range) if rng.u8(..3) == 0 => single(rng, range),
            Some(_) if function.name == "powf" => exponent_for(rng, x),
            Some(_) => T::round_from(x.into() * signed_power(rng, (-4.0, 4.0))),
        };
        (x, y)
    };
    (0..count).map(pair).unzip()
}

fn signed_power(rng: &mut Rng, exponents: (f64, f64)) -> f64 {
    libm::exp2(between(rng, exponents)) * if rng.bool() { 1.0 } else { -1.0 }
}

fn single<T: Float>(rng: &mut Rng, ordinary: (f64, f64)) -> T {
    let lowest = 3 - T::MAX_EXP - T::PRECISION;
    let landmark = match rng.u8(..12) {
        0..3 => return scramble(rng, ordinary),
        3 | 4 => return T::with_bits(rng.u64(..)),
        5 => return T::round_from(signed_power(rng, (-f64::from(T::PRECISION) - 4.0, 0.0))),
        6 => return T::round_from(signed_power(rng, (-3.0, 11.0))),
        7 => libm::round(signed_power(rng, (0.0, 36.0))) * FRAC_PI_2,
        8 => {
            libm::round(signed_power(rng, (0.0, 4.0)))
                * [FRAC_PI_4, LN_2 / 4.0, 0.5][rng.usize(..3)]
        }
        9 => {
            let end = [lowest, 2 - T::MAX_EXP, T::MAX_EXP][rng.usize(..3)];
            f64::from(end + rng.i32(-2..=2)) * [1.0, LN_2][rng.usize(..2)]
        }
        10 => libm::scalbn([1.0, SQRT_2][rng.usize(..2)], rng.i32(-2..=2)) - f64::from(rng.u8(..2)),
        _ if rng.bool() => libm::scalbn(1.0, rng.i32(lowest..6 - T::MAX_EXP)),
        _ => libm::scalbn(1.0, rng.i32(T::MAX_EXP - 3..T::MAX_EXP)),
    };
    let reach = 1 << rng.i32(0..T::PRECISION);
    T::with_bits(T::round_from(landmark).bits().wrapping_add_signed(rng.i64(-reach..=reach)))
}

/// An exponent that puts the power anywhere in the type's range, or just beyond.
fn exponent_for<T: Float>(rng: &mut Rng, base: T) -> T {
    let reach = f64::from(T::MAX_EXP + T::PRECISION);
    let exponent = between(rng, (-reach, reach)) / libm::log2(base.into().abs());
    T::round_from(if base.into() < 0.0 { libm::round(exponent) } else { exponent })
}
