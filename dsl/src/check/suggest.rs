//! Help for names that do not exist.

use crate::builtin::PUBLIC;

/// The candidate that is nearest in spelling, if one is near.
pub fn similar<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    let tolerance = (name.len() <= 64).then_some(name.len() / 3)?;
    let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(name) {
        true => 0,
        false => strsim::osa_distance(name, candidate),
    };
    let near =
        candidates.filter(|&each| each != name && each.len().abs_diff(name.len()) <= tolerance);
    let (distance, nearest) = near.map(|candidate| (distance(candidate), candidate)).min()?;
    (distance <= tolerance).then(|| format!("did you mean `{nearest}`?"))
}

pub fn for_type(name: &str) -> Option<String> {
    let instead = match name {
        "usize" | "isize" | "size_t" | "ssize_t" | "ptrdiff_t" => "index",
        "float" => "f32",
        "double" => "f64",
        "int" => "i32",
        "long" => "i64",
        "short" => "i16",
        "char" | "byte" => "u8",
        "unsigned" | "uint" => "u32",
        "half" => "f16",
        "Complex" | "Complex32" => "Complex<f32>",
        "Complex64" => "Complex<f64>",
        _ => return None,
    };
    Some(format!("write `{instead}`"))
}

pub fn for_value(name: &str) -> Option<String> {
    let constant = match name {
        "PI" | "M_PI" => "PI",
        "INFINITY" | "NAN" => name,
        "FLT_MAX" => "MAX",
        "FLT_EPSILON" => "EPSILON",
        _ => return None,
    };
    Some(format!("write `f32::{constant}` or `f64::{constant}`"))
}

/// The built-in for one of C's names, with or without the `f` of its `float` form.
pub fn for_function(name: &str) -> Option<String> {
    let names = [name, name.strip_suffix('f').unwrap_or(name)];
    let instead = names.into_iter().find_map(|name| {
        Some(match name.trim_start_matches("__builtin_") {
            "log" => "ln",
            "log1p" => "ln_1p",
            "expm1" => "exp_m1",
            "fabs" | "labs" | "llabs" => "abs",
            "pow" => "powf",
            "fma" => "mul_add",
            "fmin" => "min",
            "fmax" => "max",
            "fmod" => "x % y",
            "rint" | "nearbyint" => "round_ties_even",
            "sincos" => "sin_cos",
            "isnan" => "is_nan",
            "isfinite" => "is_finite",
            "popcount" => "count_ones",
            "clz" => "leading_zeros",
            "ctz" => "trailing_zeros",
            "rsqrt" => "1.0 / sqrt(x)",
            "recip" => "1.0 / x",
            name => PUBLIC.iter().find(|builtin| builtin.name == name)?.name,
        })
    })?;
    Some(format!("built-ins have Rust's names; write `{instead}`"))
}
