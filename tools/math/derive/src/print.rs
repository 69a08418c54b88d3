//! Writes the coefficients in the kernel language.

use crate::reference::{self as exact, LN_2, LN_10};
use crate::tables::{APPROXIMATIONS, Approximation, EXP_STEP, Format};
use crate::{Double, pi, remez};

/// The text of `coefficients.dsl`.
pub fn coefficients() -> String {
    let header = "// Written by `cargo run -p dslc-math-derive`; edit `tools/math/derive` instead.\n\
                  // The number above a table is its largest relative error.\n";
    let items = APPROXIMATIONS.iter().map(approximation).chain(constants()).chain([
        exp_stretch(),
        two_over_pi(),
        erf_points(),
    ]);
    std::iter::once(header.to_owned()).chain(items).collect::<Vec<_>>().join("\n")
}

fn to_single(x: f64) -> f64 {
    f64::from(x as f32)
}

fn single(x: f64) -> String {
    format!("{:e}", x as f32)
}

fn double(x: f64) -> String {
    format!("{x:e}")
}

fn table(name: &str, ty: &str, values: &[String], per_line: usize) -> String {
    let lines: String =
        values.chunks(per_line).map(|line| format!("    {},\n", line.join(", "))).collect();
    format!("const {name}: [{ty}] = [\n{lines}];\n")
}

fn approximation(function: &Approximation) -> String {
    let (start, end) = function.interval;
    let samples: Vec<_> = remez::grid(start, end).map(function.sample).collect();
    let mut text = format!("// {}, from {start} to {end}\n", function.formula);
    for &(name, format, terms) in function.tables {
        let (suffix, ty, per_line) = match format {
            Format::F32 => ("F32", "f32", 7),
            Format::F64 => ("F64", "f64", 4),
            Format::Wide => ("WIDE", "f64", 4),
        };
        let round = if format == Format::F32 { to_single } else { std::convert::identity };
        let literal = if format == Format::F32 { single } else { double };
        let (values, error) = remez::fit(&samples, function.fixed, terms, round);
        let values: Vec<_> = values.into_iter().map(literal).collect();
        text += &format!("// {error:.1e}\n");
        text += &table(&format!("{name}_{suffix}"), &format!("{ty}; {terms}"), &values, per_line);
    }
    text
}

/// A function that gives a constant's parts, in either type.
fn constant(name: &str, about: &str, singles: &[f64], doubles: &[f64]) -> String {
    let part = |(&a, &b)| format!("        by_type({}, {}),\n", single(a), double(b));
    let parts: String = singles.iter().zip(doubles).map(part).collect();
    let types = vec!["T"; singles.len()].join(", ");
    format!("// {about}\nfn {name}<T>() -> ({types}) {{\n    (\n{parts}    )\n}}\n")
}

fn exp_stretch() -> String {
    let (step, stretch) = (single(EXP_STEP), single((Double::new(EXP_STEP) / *LN_2).high));
    format!(
        "// EXP_STEP = EXP_STRETCH ln 2\n\
         const EXP_STEP: f32 = {step};\nconst EXP_STRETCH: f32 = {stretch};\n"
    )
}

fn constants() -> [String; 7] {
    let pair = |name, about, x: Double| {
        let first = to_single(x.high);
        constant(name, about, &[first, (x - first).high], &[x.high, x.low])
    };
    let (up, down) = (exact::cbrt(0.5.into()), exact::cbrt(2.0.into()));
    let parabola = [((up - down) * 0.5).high, ((up + down) * 0.5 - 1.0).high];
    [
        pair("ln_of_2", "ln 2, as a pair", *LN_2),
        pair("ln_of_10", "ln 10, as a pair", *LN_10),
        pair("log2_of_e", "log2 e, as a pair", Double::ONE / *LN_2),
        pair("log10_of_e", "log10 e, as a pair", Double::ONE / *LN_10),
        pair("log10_of_2", "log10 2, as a pair", *LN_2 / *LN_10),
        constant(
            "half_pi",
            "pi / 2, as three positive parts",
            &pi::half_pi_parts(f32::MANTISSA_DIGITS),
            &pi::half_pi_parts(f64::MANTISSA_DIGITS),
        ),
        constant(
            "inverse_cbrt_parabola",
            "a and b, such that 1 + a x + b x^2 = 2^(-x / 3) at -1, 0 and 1",
            &parabola,
            &parabola,
        ),
    ]
}

fn two_over_pi() -> String {
    let digits = (0..64).flat_map(|row| pi::two_over_pi_digits(16 * row - 48));
    let about = "// Row j is 2^(16 j - 48) * 2 / pi modulo 4, in digits of 53 bits.\n";
    about.to_owned()
        + &table("TWO_OVER_PI", "f64; 64, 4", &digits.map(double).collect::<Vec<_>>(), 4)
}

fn erf_points() -> String {
    let row = |row| match Double::new(f64::from(row) / 64.0) {
        x if x.high < 6.0 => [exact::erf(x).unscaled().high, exact::erf_slope(x).high],
        _ => [1.0, 0.0],
    };
    let values: Vec<_> = (0..512).flat_map(row).map(double).collect();
    let about =
        "// Row j is erf and its slope at j / 64. The size lets a mask stand for a check.\n";
    about.to_owned() + &table("ERF_POINTS", "f64; 512, 2", &values, 4)
}
