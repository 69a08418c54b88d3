//! Double-double arithmetic.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// The sum of two `f64`, good to about 104 bits. `high` is the sum, rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Double {
    pub high: f64,
    pub low: f64,
}

impl Double {
    pub const ZERO: Self = Self::new(0.0);
    pub const ONE: Self = Self::new(1.0);

    pub const fn new(high: f64) -> Self {
        Self { high, low: 0.0 }
    }

    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    fn ordered_sum(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: (large - high) + small }
    }

    pub fn abs(self) -> Self {
        if self.high < 0.0 { -self } else { self }
    }

    /// `self * 2^exponent`
    pub fn scale(self, exponent: i32) -> Self {
        Self { high: libm::scalbn(self.high, exponent), low: libm::scalbn(self.low, exponent) }
    }

    pub fn sqrt(self) -> Self {
        let root = Self::new(self.high.sqrt());
        if self.high == 0.0 { root } else { root + (self - root * root).high / (2.0 * root.high) }
    }
}

impl From<f64> for Double {
    fn from(high: f64) -> Self {
        Self::new(high)
    }
}

impl Neg for Double {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<T: Into<Double>> Add<T> for Double {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (highs, lows) = (Self::sum(self.high, other.high), Self::sum(self.low, other.low));
        let partial = Self::ordered_sum(highs.high, highs.low + lows.high);
        Self::ordered_sum(partial.high, partial.low + lows.low)
    }
}

impl<T: Into<Double>> Sub<T> for Double {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(other.into().neg())
    }
}

impl<T: Into<Double>> Mul<T> for Double {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let high = self.high * other.high;
        let error = self.high.mul_add(other.high, -high);
        Self::ordered_sum(high, error + (self.high * other.low + self.low * other.high))
    }
}

impl<T: Into<Double>> Div<T> for Double {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        let first = self.high / other.high;
        Self::ordered_sum(first, (self - other * first).high / other.high)
    }
}
