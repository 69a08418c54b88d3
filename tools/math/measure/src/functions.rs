//! Each function, with what it is compared to.

use dslc_math_derive::Double;
use dslc_math_derive::reference::{self as exact, LN_10, Scaled};

use crate::Loop;

mod compiled {
    use crate::Loop;

    dslc_runtime::include_kernels!("loops");

    type Row = (&'static str, [Loop<f32>; 2], [Loop<f64>; 2]);

    pub const TABLE: &[Row] = include!(concat!(env!("OUT_DIR"), "/table.rs"));
}

pub struct Function {
    pub name: &'static str,
    /// The C functions that do the same work.
    pub(crate) c_names: &'static [&'static str],
    /// Where ordinary first arguments lie, and second ones if there are any.
    pub(crate) ranges: &'static [(f64, f64)],
    /// From the `libm` crate. It decides the special cases, and is the reference for `f32`.
    pub(crate) plain: fn(f64, f64) -> f64,
    pub(crate) exact: fn(Double, Double) -> Scaled,
    pub(crate) standard: (Loop<f32>, Loop<f64>),
    pub(crate) compiled: ([Loop<f32>; 2], [Loop<f64>; 2]),
}

impl Function {
    pub fn is_unary(&self) -> bool {
        self.ranges.len() == 1
    }
}

/// The standard library has no stable form of these, so this calls the C library as the others do.
trait FromC {
    fn c_erf(self) -> Self;
    fn c_erfc(self) -> Self;
}

macro_rules! from_c {
    ($ty:ty, $erf:ident, $erfc:ident) => {
        unsafe extern "C" {
            safe fn $erf(x: $ty) -> $ty;
            safe fn $erfc(x: $ty) -> $ty;
        }

        impl FromC for $ty {
            fn c_erf(self) -> Self {
                $erf(self)
            }

            fn c_erfc(self) -> Self {
                $erfc(self)
            }
        }
    };
}

from_c!(f32, erff, erfcf);
from_c!(f64, erf, erfc);

/// `libm` gives numbers for some negative arguments.
fn plain_acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// Ten, in the type of `_like`.
fn ten<T: From<u8>>(_like: T) -> T {
    T::from(10)
}

/// The loop for `sin_cos` keeps the result that the sign of `x` chooses.
fn choose<T>((sine, cosine): (T, T), cosine_wanted: bool) -> T {
    if cosine_wanted { cosine } else { sine }
}

fn each<T: Copy>(x: &[T], y: &[T], out: &mut [T], function: impl Fn(T, T) -> T) {
    out.iter_mut().zip(x.iter().zip(y)).for_each(|(out, (&x, &y))| *out = function(x, y));
}

/// A row has the name, the C names, the ranges, and the function from `std`, `libm` and `exact`.
macro_rules! describe {
    (|$x:ident, $y:ident|
     $($name:literal, $c:expr, $ranges:expr, $std:expr, $plain:expr, $exact:expr;)*) => {
        |&(name, single, double)| match name {
            $($name => Function {
                name,
                c_names: &$c,
                ranges: &$ranges,
                plain: |$x, $y| $plain,
                exact: |$x, $y| $exact.into(),
                standard: (
                    |x, y, out| each(x, y, out, |$x, $y| $std),
                    |x, y, out| each(x, y, out, |$x, $y| $std),
                ),
                compiled: (single, double),
            },)*
            _ => unreachable!("`{name}` is compiled but not described"),
        }
    };
}

#[allow(unused_variables, reason = "most rows have no use for `y`")]
#[allow(clippy::useless_conversion, reason = "some references are scaled already")]
pub fn functions() -> Vec<Function> {
    const NEAR: (f64, f64) = (-4.0, 4.0);
    const WIDE: (f64, f64) = (-50.0, 50.0);
    const UNIT: (f64, f64) = (-1.0, 1.0);
    const POSITIVE: (f64, f64) = (0.001, 10.0);

    let describe = describe! { |x, y|
        "exp", ["exp"], [(-80.0, 80.0)], x.exp(), libm::exp(x), exact::exp(x);
        "exp2", ["exp2"], [WIDE], x.exp2(), libm::exp2(x), exact::exp2(x);
        "exp10", ["exp10"], [(-30.0, 30.0)], ten(x).powf(x), libm::exp10(x), exact::exp10(x);
        "exp_m1", ["expm1"], [NEAR], x.exp_m1(), libm::expm1(x), exact::exp_m1(x);
        "ln", ["log"], [POSITIVE], x.ln(), libm::log(x), exact::ln(x);
        "log2", ["log2"], [POSITIVE], x.log2(), libm::log2(x), exact::ln(x) / *exact::LN_2;
        "log10", ["log10"], [POSITIVE], x.log10(), libm::log10(x), exact::ln(x) / *LN_10;
        "ln_1p", ["log1p"], [(-0.9, 3.0)], x.ln_1p(), libm::log1p(x), exact::ln_1p(x);
        "sin", ["sin"], [WIDE], x.sin(), libm::sin(x), exact::sin_cos(x.high).0;
        "cos", ["cos"], [WIDE], x.cos(), libm::cos(x), exact::sin_cos(x.high).1;
        "sin_cos", ["sin", "cos"], [WIDE],
            choose(x.sin_cos(), x < 0.0),
            choose(libm::sincos(x), x < 0.0),
            choose(exact::sin_cos(x.high), x.high < 0.0);
        "tan", ["tan"], [WIDE], x.tan(), libm::tan(x), exact::tan(x.high);
        "asin", ["asin"], [UNIT], x.asin(), libm::asin(x), exact::asin(x);
        "acos", ["acos"], [UNIT], x.acos(), libm::acos(x), exact::acos(x);
        "atan", ["atan"], [NEAR], x.atan(), libm::atan(x), exact::atan2(x, Double::ONE);
        "atan2", ["atan2"], [NEAR, NEAR], x.atan2(y), libm::atan2(x, y), exact::atan2(x, y);
        "sinh", ["sinh"], [NEAR], x.sinh(), libm::sinh(x), exact::sinh(x);
        "cosh", ["cosh"], [NEAR], x.cosh(), libm::cosh(x), exact::cosh(x);
        "tanh", ["tanh"], [NEAR], x.tanh(), libm::tanh(x), exact::tanh(x);
        "asinh", ["asinh"], [NEAR], x.asinh(), libm::asinh(x), exact::asinh(x);
        "acosh", ["acosh"], [(1.001, 10.0)], x.acosh(), plain_acosh(x), exact::acosh(x);
        "atanh", ["atanh"], [UNIT], x.atanh(), libm::atanh(x), exact::atanh(x);
        "erf", ["erf"], [NEAR], x.c_erf(), libm::erf(x), exact::erf(x);
        "erfc", ["erfc"], [(-3.0, 9.0)], x.c_erfc(), libm::erfc(x), exact::erfc(x);
        "cbrt", ["cbrt"], [WIDE], x.cbrt(), libm::cbrt(x), exact::cbrt(x);
        "hypot", ["hypot"], [NEAR, NEAR], x.hypot(y), libm::hypot(x, y), exact::hypot(x, y);
        "powf", ["pow"], [POSITIVE, NEAR],
            x.powf(y), libm::pow(x, y), exact::powf(x.high, y.high);
    };
    compiled::TABLE.iter().map(describe).collect()
}
