//! What each polynomial of the library approximates.

use crate::Double;
use crate::reference::{self as exact, LN_2};
use crate::remez::Sample;

/// The type of a table's coefficients, and of the results that it serves.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    F32,
    F64,
    /// `f64` arithmetic for an `f32` result.
    Wide,
}

use Format::{F32, F64, Wide};

/// A function, and the tables that approximate it.
pub struct Approximation {
    /// What the polynomial `p` is for.
    pub formula: &'static str,
    pub interval: (f64, f64),
    pub sample: fn(Double) -> Sample,
    /// The first coefficients, where they must be exact.
    pub fixed: &'static [f64],
    /// Each table's name, format and number of coefficients.
    pub tables: &'static [(&'static str, Format, usize)],
}

/// A hair above `ln 2 / 2`, since the quotient that chooses `n` is itself rounded.
const EXP_RANGE: f64 = 0.3467;
/// `ln 2`, stretched by about the fifth root of the exponential's last coefficient. It has 17 bits, so
/// its multiples are exact, and of such numbers it needs the stretch that is nearest to an `f32`.
pub const EXP_STEP: f64 = 69_745.0 / 262_144.0;
const STRETCHED_RANGE: f64 = 0.1331;
/// A hair above `pi / 4`.
const ANGLE_RANGE: f64 = 0.789;
/// The largest `2 f / (2 + f)`.
const LOG_RANGE: f64 = 0.3432;
const ERFC: &str = "erfc x = (1 - w) e^(-x^2 - w (1.34375 + p(w - 1/2))), for w = x / (x + 2)";

/// `value = offset + factor * p(variable)`, with the least relative error.
fn form(value: Double, offset: Double, factor: Double, variable: Double) -> Sample {
    Sample { variable, wanted: (value - offset) / factor, weight: (factor / value).high.abs() }
}

/// `value = p(variable)`
fn plain(value: Double, variable: Double) -> Sample {
    form(value, Double::ZERO, Double::ONE, variable)
}

/// `value = x + x^3 p(x^2)`
fn odd(value: Double, x: Double) -> Sample {
    form(value, x, x * x * x, x * x)
}

fn log_of_ratio(s: Double) -> Double {
    exact::ln_1p(s * 2.0 / (-s + 2.0))
}

fn inverse_cbrt(x: Double) -> Double {
    Double::ONE / exact::cbrt(x)
}

/// `-ln erfc x = x (offset + p(x))`, with the least relative error in `erf x`. Far out that would
/// leave `p` free; `least_weight` keeps it near enough for `erf x` to reach 1.
fn erf_exponent(x: Double, offset: f64, least_weight: f64) -> Sample {
    let erf = exact::erf(x).unscaled();
    let weight = x.high * (-erf + 1.0).high.max(least_weight) / erf.high;
    Sample { variable: x, wanted: -exact::ln_1p(-erf) / x - offset, weight }
}

/// The polynomial is part of an exponent, so its absolute error is the relative one of `erfc x`.
fn erfc_ratio(x: Double) -> Sample {
    let w = x / (x + 2.0);
    let ratio = -exact::ln(exact::erfcx(x) / (-w + 1.0)) / w;
    Sample { variable: w - 0.5, wanted: ratio - 1.34375, weight: w.high }
}

/// The `x` for which `x / (x + 2)` is `w`.
fn erfc_argument(w: Double) -> Double {
    w * 2.0 / (-w + 1.0)
}

fn cbrt_step(miss: Double) -> Sample {
    plain_step(inverse_cbrt((-miss + 1.0) * (-miss + 1.0)), miss)
}

fn plain_step(value: Double, x: Double) -> Sample {
    form(value, Double::ONE, x, x)
}

pub const APPROXIMATIONS: &[Approximation] = &[
    Approximation {
        formula: "e^x = p(x)",
        interval: (-EXP_RANGE, EXP_RANGE),
        sample: |x| plain(exact::exp(x).unscaled(), x),
        fixed: &[1.0],
        tables: &[("EXP", F32, 7), ("EXP", F64, 12), ("EXP_QUICK", F64, 11)],
    },
    Approximation {
        formula: "2^(x / EXP_STEP) = p(x) + x^5",
        interval: (-STRETCHED_RANGE, STRETCHED_RANGE),
        sample: |x| form(exact::exp2(x / EXP_STEP).unscaled(), x * x * x * x * x, Double::ONE, x),
        fixed: &[1.0],
        tables: &[("EXP_STRETCHED", F32, 5)],
    },
    Approximation {
        formula: "2^x = p(x)",
        interval: (-0.5, 0.5),
        sample: |x| plain(exact::exp2(x).unscaled(), x),
        fixed: &[1.0],
        tables: &[
            ("EXP2", F32, 7),
            ("EXP2", F64, 12),
            ("EXP2", Wide, 7),
            ("EXP2_QUICK", F32, 6),
            ("EXP2_QUICK", F64, 11),
            ("EXP2_QUICK", Wide, 6),
        ],
    },
    Approximation {
        formula: "10^x = p(x)",
        interval: (-0.1506, 0.1506),
        sample: |x| plain(exact::exp10(x).unscaled(), x),
        fixed: &[1.0],
        tables: &[("EXP10_QUICK", F32, 6), ("EXP10_QUICK", F64, 11)],
    },
    Approximation {
        formula: "e^x - 1 = x + x^2 / 2 + x^3 p(x)",
        interval: (-EXP_RANGE, EXP_RANGE),
        sample: |x| form(exact::exp_m1(x).unscaled(), x + x * x * 0.5, x * x * x, x),
        fixed: &[],
        tables: &[("EXP_M1", F32, 5), ("EXP_M1", F64, 10)],
    },
    Approximation {
        formula: "e^x - 1 = x + x^2 p(x)",
        interval: (-EXP_RANGE, EXP_RANGE),
        sample: |x| form(exact::exp_m1(x).unscaled(), x, x * x, x),
        fixed: &[],
        tables: &[("EXP_M1_QUICK", F32, 5), ("EXP_M1_QUICK", F64, 10), ("EXP_M1", Wide, 6)],
    },
    Approximation {
        formula: "2 atanh(x / 2) = x + x^3 p(x^2)",
        interval: (0.0, LOG_RANGE),
        sample: |x| odd(log_of_ratio(x), x),
        fixed: &[],
        tables: &[("LOG", F32, 3), ("LOG", F64, 7), ("LOG_QUICK", F64, 6)],
    },
    Approximation {
        formula: "2 atanh(x / 2) = x p(x^2)",
        interval: (0.0, LOG_RANGE),
        sample: |x| plain(log_of_ratio(x) / x, x * x),
        fixed: &[1.0],
        tables: &[("POW_LOG", F64, 9)],
    },
    Approximation {
        formula: "log2((1 + x) / (1 - x)) = x p(x^2)",
        interval: (0.0, LOG_RANGE / 2.0),
        sample: |x| plain(log_of_ratio(x * 2.0) / (x * *LN_2), x * x),
        fixed: &[],
        tables: &[("LOG2", Wide, 5), ("LOG2_QUICK", Wide, 4)],
    },
    Approximation {
        formula: "sin x = x p(x^2)",
        interval: (0.0, ANGLE_RANGE),
        sample: |x| plain(exact::sin_cos_small(x).0 / x, x * x),
        fixed: &[1.0],
        tables: &[("SIN", F32, 4), ("SIN", F64, 7)],
    },
    Approximation {
        formula: "cos x = p(x^2)",
        interval: (0.0, ANGLE_RANGE),
        sample: |x| plain(exact::sin_cos_small(x).1, x * x),
        fixed: &[1.0],
        tables: &[("COS", F32, 5), ("COS", F64, 8), ("COS_QUICK", F32, 4), ("COS_QUICK", F64, 7)],
    },
    Approximation {
        formula: "x cot x = p(x^2)",
        interval: (0.0, ANGLE_RANGE),
        sample: |x| {
            let (sine, cosine) = exact::sin_cos_small(x);
            plain(x * cosine / sine, x * x)
        },
        fixed: &[1.0],
        tables: &[("COT", F32, 5), ("COT", F64, 10)],
    },
    Approximation {
        formula: "asin x = x + x^3 p(x^2)",
        interval: (0.0, 0.5),
        sample: |x| odd(exact::asin(x).unscaled(), x),
        fixed: &[],
        tables: &[("ASIN", F32, 5), ("ASIN", F64, 12), ("ASIN_QUICK", F32, 4)],
    },
    Approximation {
        formula: "atan x = x + x^3 p(x^2)",
        interval: (0.0, 0.5),
        sample: |x| odd(exact::atan2(x, Double::ONE).unscaled(), x),
        fixed: &[],
        tables: &[("ATAN", F32, 5), ("ATAN", F64, 12)],
    },
    Approximation {
        formula: "atan x = x + x^3 p(x^2)",
        interval: (0.0, 1.0),
        sample: |x| odd(exact::atan2(x, Double::ONE).unscaled(), x),
        fixed: &[],
        tables: &[("ATAN_QUICK", F32, 7), ("ATAN_QUICK", F64, 18)],
    },
    Approximation {
        formula: "sinh x = x + x^3 p(x^2)",
        interval: (0.0, EXP_RANGE),
        sample: |x| odd(exact::sinh(x).unscaled(), x),
        fixed: &[],
        tables: &[("SINH", F32, 3), ("SINH", F64, 5)],
    },
    Approximation {
        formula: "cosh x = 1 + x^2 p(x^2)",
        interval: (0.0, EXP_RANGE),
        sample: |x| plain_step(exact::cosh(x).unscaled(), x * x),
        fixed: &[],
        tables: &[("COSH", F32, 3), ("COSH", F64, 5)],
    },
    Approximation {
        formula: "x coth x = p(x^2)",
        interval: (0.0, EXP_RANGE / 2.0),
        sample: |x| plain(x / exact::tanh(x), x * x),
        fixed: &[1.0],
        tables: &[("COTH", F32, 3), ("COTH", F64, 6)],
    },
    Approximation {
        formula: "-ln erfc x = x + x p(x)",
        interval: (0.0, 4.0),
        sample: |x| erf_exponent(x, 1.0, 2e-7),
        fixed: &[],
        tables: &[("ERF", Wide, 9), ("ERF_QUICK", F32, 8)],
    },
    Approximation {
        formula: "-ln erfc x = x p(x)",
        interval: (0.0, 6.0),
        sample: |x| erf_exponent(x, 0.0, 1e-16),
        fixed: &[],
        tables: &[("ERF", F64, 26)],
    },
    Approximation {
        formula: ERFC,
        interval: (0.0, 0.835),
        sample: |w| erfc_ratio(erfc_argument(w)),
        fixed: &[],
        tables: &[("ERFC", F32, 10), ("ERFC_QUICK", F32, 9)],
    },
    Approximation {
        formula: ERFC,
        interval: (0.0, 0.932),
        sample: |w| erfc_ratio(erfc_argument(w)),
        fixed: &[],
        tables: &[("ERFC", F64, 26), ("ERFC_QUICK", F64, 24)],
    },
    Approximation {
        formula: "x^(-1/3) = p(x)",
        interval: (0.707, 1.415),
        sample: |x| plain(inverse_cbrt(x), x),
        fixed: &[],
        tables: &[("CBRT_GUESS", F32, 3), ("CBRT_GUESS", F64, 5)],
    },
    Approximation {
        formula: "(1 - x)^(-2/3) = 1 + x p(x)",
        interval: (-3.6e-3, 3.6e-3),
        sample: cbrt_step,
        fixed: &[],
        tables: &[("CBRT_STEP", F32, 2)],
    },
    Approximation {
        formula: "(1 - x)^(-2/3) = 1 + x p(x)",
        interval: (-1e-4, 1e-4),
        sample: cbrt_step,
        fixed: &[],
        tables: &[("CBRT_STEP", F64, 3)],
    },
];
