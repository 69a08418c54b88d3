//! Help for names that do not exist.

use super::TypeSet;
use crate::builtin::PUBLIC;

const NO_OPTION: &str = "there is no `Option`; give a `bool` beside the value, as in `(index, bool)`, or a value that stands for none, such as `x.len()`";
const NO_RESULT: &str = "there is no `Result`; `require condition;` stops the kernel with an error";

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

/// The built-in that `name` misspells. One letter more or less often names another function, so only
/// case, underscores and one swap of neighbours may differ.
pub fn respelled<'a>(name: &str, mut builtins: impl Iterator<Item = &'a str>) -> Option<String> {
    let letters = |name: &str| name.replace('_', "").to_ascii_lowercase().into_bytes();
    let written = letters(name);
    let is_swap = |wanted: &[u8], at: usize| {
        let mut swapped = written.clone();
        swapped.swap(at - 1, at);
        swapped == wanted
    };
    let builtin = builtins.find(|builtin| {
        let wanted = letters(builtin);
        wanted == written
            || wanted.len() == written.len() && (1..written.len()).any(|at| is_swap(&wanted, at))
    })?;
    (builtin != name).then(|| format!("did you mean `{builtin}`?"))
}

pub fn for_type(name: &str) -> Option<String> {
    let instead = match name {
        "usize" | "isize" | "size_t" | "ssize_t" | "ptrdiff_t" => "index",
        "Option" => return Some(NO_OPTION.into()),
        "Result" => return Some(NO_RESULT.into()),
        "Vec" => {
            return Some("take a `&[T]` or a `&mut [T]`, or write a local array: `[0; 16]`".into());
        }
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
        "None" => return Some(NO_OPTION.into()),
        "PI" | "M_PI" => "PI",
        "INFINITY" | "NAN" => name,
        "FLT_MAX" => "MAX",
        "FLT_EPSILON" => "EPSILON",
        _ => return None,
    };
    Some(format!("write `f32::{constant}` or `f64::{constant}`"))
}

pub fn starts_iterator(method: &str) -> bool {
    matches!(
        method.trim_end_matches("_mut"),
        "iter" | "into_iter" | "chunks" | "chunks_exact" | "windows"
    )
}

/// The loop to write for a chain of these methods.
pub fn for_iterator(chain: &[&str]) -> &'static str {
    let has = |names: &[&str]| {
        chain.iter().any(|method| names.iter().any(|name| method.starts_with(name)))
    };
    if has(&["contains"]) {
        "compare with both ends, as in `a <= x && x < b`"
    } else if has(&["chunks"]) {
        "write `for k in 0..x.len() / n { let chunk = &x[k * n..(k + 1) * n]; .. }`, and then deal with any rest"
    } else if has(&["windows"]) {
        "write `for i in 0..=x.len() - n { let window = &x[i..i + n]; .. }`"
    } else if has(&["rev"]) {
        "write `for i in (0..x.len()).rev() { .. x[i] .. }`"
    } else if has(&["enumerate", "zip", "position", "skip", "take", "step_by"]) {
        "write `for i in 0..x.len() { .. x[i] .. }`"
    } else if has(&["iter_mut"]) {
        "write `for v in &mut x { *v = ..; }`"
    } else {
        "write a loop, as in `for v in x { sum += v; }` or `for i in 0..n { .. }`"
    }
}

/// Help for a built-in that does not apply to the type `found`.
pub fn for_other_type(builtin: &str, found: TypeSet) -> Option<String> {
    let help = match builtin {
        "pow" if found.is_within(TypeSet::FLOATS) => {
            "write `powf`, or `powi` for an integer exponent"
        }
        "powi" if found.is_within(TypeSet::INTEGERS) => "write `pow`",
        _ => return None,
    };
    Some(help.into())
}

pub fn for_function(name: &str, arguments: usize) -> Option<String> {
    let instead = match name {
"Some" | "unwrap" | "unwrap_or" | "is_some" | "is_none" => return Some(NO_OPTION.into()),
"Ok" | "Err" => return Some(NO_RESULT.into()),
"get" | "get_mut" | "first" | "last" => return Some("there is no `Option`; compare the subscript with `x.len()`, and write `x[i]`".into()),
"try_into" | "into" | "from" | "try_from" => return Some("`as` converts a number, without a check; a list makes an array, as in `[x[i], x[i + 1]]`".into()),
_ if name.starts_with("checked_") || name.starts_with("overflowing_") => {
return Some("compute in a wider type, and compare the result with `T::MIN` and `T::MAX`".into());
}
"get_unchecked" | "get_unchecked_mut" => "x[i]",
"log" if arguments == 2 => "ln(x) / ln(base)",
"count_zeros" => "count_ones(!x)",
"leading_ones" => "leading_zeros(!x)",
"trailing_ones" => "trailing_zeros(!x)",
"is_power_of_two" => "count_ones(x) == 1",
"next_multiple_of" => "div_ceil(x, m) * m",
"is_infinite" | "isinf" => "abs(x) == T::INFINITY",
"is_sign_negative" | "signbit" => "copysign(1.0, x) < 0.0",
"is_sign_positive" => "copysign(1.0, x) > 0.0",
"to_radians" => "x * (T::PI / 180.0)",
"to_degrees" => "x * (180.0 / T::PI)",
"wrapping_shl" => "x << k",
"wrapping_shr" => "x >> k",
"wrapping_pow" => "pow(x, k)",
"wrapping_abs" => "abs(x)",
_ => return for_c_function(name),
};
    Some(format!("write `{instead}`"))
}

/// The built-in for one of C's names, with or without the `f` of its `float` form.
fn for_c_function(name: &str) -> Option<String> {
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

            name => PUBLIC.iter().find(|builtin| builtin.name == name)?.name,
        })
    })?;
    Some(format!("built-ins have Rust's names; write `{instead}`"))
}
