//! The arguments of a `run` comment, and the text of an outcome.

use dslc::interpret::{Argument, Outcome, Stop};
use dslc::ir::{Function, Number, Scalar};
use fastrand::Rng;

pub fn parse(kernel: &Function, text: &str) -> Vec<Argument> {
    let mut depth = 0;
    let words = text.split(|c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ',' && depth == 0
    });
    let words: Vec<&str> = words.map(str::trim).filter(|word| !word.is_empty()).collect();
    let params = &kernel.signature.params;
    assert_eq!(words.len(), params.len(), "`{text}` does not fit `{}`", kernel.signature.name);
    let mut rng = Rng::with_seed(1);
    let argument = |(word, param): (&str, &dslc::ir::Param)| match param.array {
        Some(_) => Argument::Array(array(word, param.ty.scalar(), &mut rng)),
        None => Argument::Scalar(number(word, param.ty.scalar())),
    };
    words.into_iter().zip(params).map(argument).collect()
}

fn number(word: &str, ty: Scalar) -> Number {
    let number = match ty {
        Scalar::Bool => word.parse::<bool>().ok().map(Number::from),
        Scalar::F32 | Scalar::F64 => word.parse().ok().map(|value| Number::float(ty, value)),
        _ => word.parse().ok().map(|value| Number::int(ty, value)),
    };
    number.unwrap_or_else(|| panic!("`{word}` is no {ty}"))
}

fn array(text: &str, ty: Scalar, rng: &mut Rng) -> Vec<Number> {
    let mut words = text.split(|c| "()[], ".contains(c)).filter(|word| !word.is_empty());
    if text.starts_with('[') {
        return words.map(|word| number(word, ty)).collect();
    }
    let name = words.next().unwrap_or_default();
    let numbers: Vec<i128> = words.map(|word| number(word, Scalar::I64).as_int()).collect();
    let mut element = || match (name, numbers.as_slice()) {
        ("zeros", [_]) => Number::int(ty, 0),
        ("whole", &[_, low, high]) => Number::int(ty, rng.i128(low..=high)),
        ("noise", [_]) => noise(ty, rng),
        _ => panic!("`{text}` is no array"),
    };
    (0..numbers[0]).map(|_| element()).collect()
}

fn noise(ty: Scalar, rng: &mut Rng) -> Number {
    let special = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e-40, 0.5];
    match rng.u8(..4) {
        0 if ty.is_float() => Number::float(ty, special[rng.usize(..special.len())]),
        0 => Number::int(ty, [ty.lowest(), ty.highest(), 0][rng.usize(..3)] + rng.i128(-1..=1)),
        1 | 2 if ty.is_float() => Number::float(ty, 600.0 * rng.f64() - 300.0),
        1 => Number::from_bits(ty, rng.u64(..) >> rng.u32(..64)),
        _ => Number::from_bits(ty, rng.u64(..)),
    }
}

/// The results or the error, then each mutable array. All NaNs read the same.
pub fn describe(kernel: &Function, outcome: &Outcome) -> String {
    let list = |numbers: &[Number], separator| {
        numbers.iter().map(Number::to_string).collect::<Vec<_>>().join(separator)
    };
    let mut text = match &outcome.result {
        Ok(results) => format!("({})", list(results, ", ")),
        Err(Stop::Failure { message, .. }) => format!("error: {message}"),
        Err(stop) => format!("fault: {stop:?}"),
    };
    for (param, argument) in kernel.signature.params.iter().zip(&outcome.arguments) {
        if let (Some(array), Argument::Array(elements)) = (param.array, argument)
            && kernel.array(array).is_mutable()
        {
            text += &format!(", {} = [{}]", param.name, list(elements, " "));
        }
    }
    text
}
