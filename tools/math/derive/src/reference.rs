//! The elementary functions, good to about 80 bits, for finite arguments inside their domains.
//!
//! They come from Taylor series, or from one step of Newton's method on an inverse function, and so
//! share no method with the library.

use std::sync::LazyLock;

use crate::{Double, pi};

/// `value * 2^exponent`, for a result that may lie at or beyond the ends of `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    pub value: Double,
    pub exponent: i32,
}

impl From<Double> for Scaled {
    fn from(value: Double) -> Self {
        Self { value, exponent: 0 }
    }
}

impl Scaled {
    fn split(x: Double) -> Self {
        let exponent = libm::frexp(x.high).1;
        Self { value: x.scale(-exponent), exponent }
    }

    fn times(self, factor: impl Into<Double>) -> Self {
        Self { value: self.value * factor, ..self }
    }

    pub fn unscaled(self) -> Double {
        self.value.scale(self.exponent)
    }
}

pub static LN_2: LazyLock<Double> =
    LazyLock::new(|| (1..110).rev().fold(Double::ZERO, |sum, k| (sum + inverse(k)) * 0.5));
pub static LN_10: LazyLock<Double> = LazyLock::new(|| ln(10.0.into()));
static TWO_OVER_ROOT_PI: LazyLock<Double> = LazyLock::new(|| (Double::new(2.0) / half_pi()).sqrt());

static INVERSE_FACTORIALS: LazyLock<Vec<Double>> = LazyLock::new(|| {
    let next = |term: &mut Double, k: i32| {
        *term = *term / f64::from(k.max(1));
        Some(*term)
    };
    (0..26).scan(Double::ONE, next).collect()
});

fn inverse(k: i32) -> Double {
    Double::ONE / f64::from(k)
}

pub fn half_pi() -> Double {
    *pi::HALF_PI
}

/// The sum of `x^i / (first + i * step)!`. The terms from `1 / 12!` on are small enough for `f64`.
fn taylor(x: Double, first: usize, step: usize) -> Double {
    let terms = INVERSE_FACTORIALS.iter().enumerate().skip(first).step_by(step);
    terms.rev().fold(Double::ZERO, |sum, (k, &term)| {
        if k >= 12 { (sum.high * x.high + term.high).into() } else { sum * x + term }
    })
}

pub fn exp(x: Double) -> Scaled {
    // Any result beyond these is as good as infinite or zero.
    let x = if x.high.abs() < 2000.0 { x } else { 2000f64.copysign(x.high).into() };
    let n = (x.high / LN_2.high).round();
    Scaled { value: taylor(x - *LN_2 * n, 0, 1), exponent: n as i32 }
}

pub fn exp2(x: Double) -> Scaled {
    exp(if x.high.abs() < 3000.0 { x * *LN_2 } else { x })
}

pub fn exp10(x: Double) -> Scaled {
    exp(if x.high.abs() < 3000.0 { x * *LN_10 } else { x })
}

pub fn exp_m1(x: Double) -> Scaled {
    if x.high.abs() < 0.35 {
        return (x * taylor(x, 1, 1)).into();
    }
    let power = exp(x);
    if power.exponent > 200 { power } else { (power.unscaled() - 1.0).into() }
}

pub fn ln(x: Double) -> Double {
    if x.high == 0.0 {
        return f64::NEG_INFINITY.into();
    }
    let Scaled { value, exponent } = Scaled::split(x);
    let (value, exponent) =
        if value.high < 0.7 { (value * 2.0, exponent - 1) } else { (value, exponent) };
    *LN_2 * f64::from(exponent) + ln_1p(value - 1.0)
}

pub fn ln_1p(x: Double) -> Double {
    if x.high.abs() > 0.5 {
        return ln(x + 1.0);
    }
    let guess = Double::new(libm::log1p(x.high));
    let back = exp_m1(guess).unscaled();
    guess + (x - back) / (back + 1.0)
}

/// For `|x| <= 0.8`.
pub fn sin_cos_small(x: Double) -> (Double, Double) {
    let square = -(x * x);
    (x * taylor(square, 1, 2), taylor(square, 0, 2))
}

pub fn sin_cos(x: f64) -> (Double, Double) {
    let (quarters, r) = pi::reduce(x);
    (0..quarters).fold(sin_cos_small(r), |(sine, cosine), _| (cosine, -sine))
}

pub fn tan(x: f64) -> Double {
    let (sine, cosine) = sin_cos(x);
    sine / cosine
}

pub fn atan2(y: Double, x: Double) -> Scaled {
    let (above, below) = (Scaled::split(y), Scaled::split(x));
    let exponent = above.exponent - below.exponent;
    if exponent < -100 && x.high > 0.0 {
        return Scaled { value: above.value / below.value, exponent };
    }
    let larger = above.exponent.max(below.exponent);
    let (y, x) = (y.scale(-larger), x.scale(-larger));
    let guess = libm::atan2(y.high, x.high);
    let (sine, cosine) = sin_cos(guess);
    ((y * cosine - x * sine) / (x * cosine + y * sine) + guess).into()
}

fn other_leg(x: Double) -> Double {
    ((x + 1.0) * (-x + 1.0)).sqrt()
}

pub fn asin(x: Double) -> Scaled {
    atan2(x, other_leg(x))
}

pub fn acos(x: Double) -> Scaled {
    atan2(other_leg(x), x)
}

pub fn sinh(x: Double) -> Scaled {
    let decay = exp(-x.abs()).unscaled();
    exp_m1(x.abs()).times((decay + 1.0) * 0.5f64.copysign(x.high))
}

pub fn cosh(x: Double) -> Scaled {
    let decay = exp(-x.abs()).unscaled();
    exp(x.abs()).times((decay * decay + 1.0) * 0.5)
}

pub fn tanh(x: Double) -> Double {
    let growth = exp_m1(if x.high.abs() < 50.0 { x.abs() * 2.0 } else { 100.0.into() }).unscaled();
    growth / (growth + 2.0) * x.high.signum()
}

pub fn asinh(x: Double) -> Double {
    let size = x.abs();
    let value = if size.high > 1e100 {
        ln(size) + *LN_2
    } else {
        ln_1p(size + size * size / ((size * size + 1.0).sqrt() + 1.0))
    };
    value * x.high.signum()
}

pub fn acosh(x: Double) -> Double {
    asinh(if x.high > 1e100 { x } else { ((x - 1.0) * (x + 1.0)).sqrt() })
}

pub fn atanh(x: Double) -> Double {
    asinh(x / other_leg(x))
}

pub fn erf_slope(x: Double) -> Double {
    exp(-(x * x)).unscaled() * *TWO_OVER_ROOT_PI
}

/// The slope times the sum of `x (2 x^2)^n / (2 n + 1)!!`, whose terms never cancel.
pub fn erf(x: Double) -> Scaled {
    if x.high.abs() > 8.0 {
        return Double::new(x.high.signum()).into();
    }
    let square = x * x;
    let (mut term, mut sum, mut divisor) = (Double::ONE, Double::ONE, 1.5);
    while term.high > 1e-28 * sum.high {
        term = term * (square / divisor);
        sum = sum + term;
        divisor += 1.0;
    }
    Scaled::split(x).times(sum * erf_slope(x))
}

/// `e^(x^2) erfc x`. Where `1 - erf x` would cancel, it comes from Laplace's continued fraction.
pub fn erfcx(x: Double) -> Double {
    if x.high < 2.0 {
        return (-erf(x).unscaled() + 1.0) * exp(x * x).unscaled();
    }
    let depth = 20 + (600.0 / (x.high * x.high)) as u32;
    let fraction = (1..=depth).rev().fold(x, |rest, k| x + Double::new(f64::from(k) / 2.0) / rest);
    *TWO_OVER_ROOT_PI * 0.5 / fraction
}

pub fn erfc(x: Double) -> Scaled {
    if x.high < 0.0 {
        return (erf(-x).unscaled() + 1.0).into();
    }
    let x = if x.high < 40.0 { x } else { 40.0.into() };
    exp(-(x * x)).times(erfcx(x))
}

pub fn cbrt(x: Double) -> Double {
    exp(ln(x.abs()) / 3.0).unscaled() * x.high.signum()
}

pub fn hypot(x: Double, y: Double) -> Scaled {
    let exponent = libm::frexp(x.high.abs().max(y.high.abs())).1;
    let (x, y) = (x.scale(-exponent), y.scale(-exponent));
    Scaled { value: (x * x + y * y).sqrt(), exponent }
}

/// If `x` is negative, `y` is an integer.
pub fn powf(x: f64, y: f64) -> Scaled {
    let sign = if x < 0.0 && y % 2.0 != 0.0 { -1.0 } else { 1.0 };
    exp(ln(x.abs().into()) * y.clamp(-1e30, 1e30)).times(sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(a: Double, b: Double) {
        assert!((a - b).abs().high <= 1e-24 * b.abs().high, "{a:?} differs from {b:?}");
    }

    #[test]
    fn identities_hold_far_beyond_f64() {
        for step in 1..200 {
            let x = Double::new(f64::from(step) / 64.0);
            let (sine, cosine) = sin_cos(x.high);
            assert_close(sine * sine + cosine * cosine, Double::ONE);
            assert_close(sin_cos(2.0 * x.high).0, sine * cosine * 2.0);
            assert_close(atan2(sine, cosine).unscaled(), x);
            assert_close(exp(x).unscaled() * exp(x * 7.0).unscaled(), exp(x * 8.0).unscaled());
            assert_close(ln(exp(x).unscaled()), x);
            assert_close(sinh(x).unscaled() / cosh(x).unscaled(), tanh(x));
            assert_close(asinh(sinh(x).unscaled()), x);
            assert_close(cosh(acosh(x + 1.0)).unscaled(), x + 1.0);
            assert_close(tanh(atanh(x / 4.0)), x / 4.0);
            assert_close(erf(x).unscaled() + erfc(x).unscaled(), Double::ONE);
            assert_close(cbrt(x * x * x), x);
            assert_close(powf(x.high, 3.0).unscaled(), x * x * x);
        }
        assert_close(asin(0.5.into()).unscaled() * 3.0, half_pi());
        assert_close(erf(7.9.into()).unscaled(), Double::ONE);
    }

    #[test]
    fn huge_angles_double() {
        for exponent in 0..1020 {
            let x = libm::scalbn(1.2345, exponent);
            let (sine, cosine) = sin_cos(x);
            assert_close(sin_cos(2.0 * x).0, sine * cosine * 2.0);
            assert!((sine.high - x.sin()).abs() < 1e-15);
        }
    }
}
