//! The elementary functions, written in the kernel language and inlined before planning.
//!
//! A call of `exp` on `f32` inlines `exp_f32`, or `exp_f32_afn` under `afn`. The files share one
//! namespace. `docs/math.md` describes the methods, and how to derive and measure them.

macro_rules! sources {
    ($($file:literal),* $(,)?) => {
        &[$((concat!("math/", $file), include_str!($file))),*]
    };
}

/// The name and text of each file.
pub(crate) const SOURCES: &[(&str, &str)] = sources![
    "bits.dsl",
    "pairs.dsl",
    "polynomial.dsl",
    "coefficients.dsl",
    "exp.dsl",
    "exp10.dsl",
    "log.dsl",
    "pow.dsl",
    "angle.dsl",
    "trigonometric.dsl",
    "inverse_trigonometric.dsl",
    "hyperbolic.dsl",
    "inverse_hyperbolic.dsl",
    "erf.dsl",
    "erfc.dsl",
    "roots.dsl",
];
