//! As many bits of pi as the largest `f64` needs.

use std::sync::LazyLock;

use num_bigint::BigInt;
use num_traits::{One, ToPrimitive, Zero};

use crate::Double;

/// The fraction bits of the fixed-point numbers here.
const BITS: i32 = 1344;

static PI: LazyLock<BigInt> = LazyLock::new(|| 16 * arccot(5) - 4 * arccot(239));
static TWO_OVER_PI: LazyLock<BigInt> = LazyLock::new(|| (BigInt::one() << (2 * BITS + 1)) / &*PI);

pub static HALF_PI: LazyLock<Double> = LazyLock::new(|| to_double(&PI, BITS + 1));

/// Gregory's series, for Machin's formula.
fn arccot(x: i32) -> BigInt {
    let mut power = (BigInt::one() << BITS) / x;
    let (mut sum, mut divisor) = (BigInt::zero(), 1);
    while !power.is_zero() {
        sum += &power / divisor;
        power /= -x * x;
        divisor += 2;
    }
    sum
}

fn to_f64(units: &BigInt, fraction_bits: i32) -> f64 {
    libm::scalbn(units.to_f64().expect("a big integer always converts"), -fraction_bits)
}

/// Takes from `rest` the nearest multiple of `2^bits`, and gives the multiplier.
fn take_nearest(rest: &mut BigInt, bits: i32) -> BigInt {
    let multiplier = ((&*rest >> (bits - 1)) + 1) >> 1;
    *rest -= &multiplier << bits;
    multiplier
}

fn to_double(units: &BigInt, fraction_bits: i32) -> Double {
    let dropped = (units.bits() as i32 - 120).max(0);
    let kept = (units >> dropped).to_i128().expect("120 bits fit");
    let high = kept as f64;
    (Double::new(high) + (kept - high as i128) as f64).scale(dropped - fraction_bits)
}

/// `pi / 2` as positive parts of `precision` bits each.
pub fn half_pi_parts(precision: u32) -> [f64; 3] {
    let mut rest = PI.clone();
    [(); 3].map(|()| {
        let dropped = rest.bits() as i32 - precision as i32;
        let part = &rest >> dropped;
        rest -= &part << dropped;
        to_f64(&part, BITS + 1 - dropped)
    })
}

/// `2^exponent * 2 / pi` modulo 4, as signed multiples of 2^-51, 2^-104, 2^-157 and 2^-210.
pub fn two_over_pi_digits(exponent: i32) -> [f64; 4] {
    let fraction_bits = BITS - exponent;
    let mut rest = &*TWO_OVER_PI % (BigInt::from(4) << fraction_bits);
    [51, 104, 157, 210].map(|place| to_f64(&take_nearest(&mut rest, fraction_bits - place), place))
}

/// `n` modulo 4 and `r`, for a finite `x = n pi / 2 + r`.
pub fn reduce(x: f64) -> (u8, Double) {
    if x.abs() < 0.75 {
        return (0, x.into());
    }
    let (mantissa, exponent) = libm::frexp(x);
    let mut turns = &*TWO_OVER_PI * libm::scalbn(mantissa, 53) as i64;
    let fraction_bits = BITS + 53 - exponent;
    let n = take_nearest(&mut turns, fraction_bits);
    (u8::from(n.bit(0)) + 2 * u8::from(n.bit(1)), to_double(&turns, fraction_bits) * *HALF_PI)
}
