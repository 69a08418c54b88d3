//! Arguments as users write them, and values as they are shown.

use std::path::Path;

use dslc::interpret::Argument;
use dslc::ir::{Function, Number, Param, PublicType, Scalar};

use super::npy;
use crate::failure::Failure;

/// The most elements that the program makes up for one array.
pub const MAX_MADE_LEN: usize = 1 << 27;

/// An argument, and the shape of the file that it came from.
pub struct Given {
    pub argument: Argument,
    pub shape: Option<Vec<usize>>,
}

/// For each parameter, the word that names it or else the next that names none.
pub fn bind(kernel: &Function, words: &[String]) -> Result<Vec<Option<Given>>, Failure> {
    let params = &kernel.signature.params;
    let wrong = |message: String| Failure::usage(message, describe(kernel));
    let mut texts = vec![None; params.len()];
    let mut positional = Vec::new();
    for word in words {
        let is_name = |name: &str| name.chars().all(|c| c == '_' || c.is_alphanumeric());
        let Some((name, text)) = word.split_once('=').filter(|(name, _)| is_name(name)) else {
            positional.push(word.as_str());
            continue;
        };
        let position = params.iter().position(|param| param.name == name);
        let position = position.ok_or_else(|| wrong(format!("no parameter `{name}`")))?;
        if texts[position].replace(text).is_some() {
            return Err(wrong(format!("`{name}` is given twice")));
        }
    }
    let mut free = texts.iter_mut().filter(|text| text.is_none());
    for word in positional {
        *free.next().ok_or_else(|| wrong(format!("`{word}` is one argument too many")))? =
            Some(word);
    }
    let read =
        |(param, text): (&Param, Option<&str>)| text.map(|text| read(param, text)).transpose();
    params.iter().zip(texts).map(read).collect()
}

/// The kernel's parameters, as a help.
pub fn describe(kernel: &Function) -> String {
    let params = kernel.signature.params.iter().enumerate().map(|(position, param)| {
        let ty = type_name(param.ty);
        match param.array {
            Some(_) if super::is_mutable(kernel, position) => {
                format!("{}: &mut [{ty}]", param.name)
            }
            Some(_) => format!("{}: &[{ty}]", param.name),
            None => format!("{}: {ty}", param.name),
        }
    });
    format!("the kernel is `{}({})`", kernel.signature.name, params.collect::<Vec<_>>().join(", "))
}

pub fn type_name(ty: PublicType) -> &'static str {
    if ty == PublicType::Index { "index" } else { ty.scalar().name() }
}

/// The machine type of what callers pass. An `index` has no sign there.
pub fn outer_type(ty: PublicType) -> Scalar {
    if ty == PublicType::Index { Scalar::U64 } else { ty.scalar() }
}

fn read(param: &Param, text: &str) -> Result<Given, Failure> {
    let wrong = |cause: String| {
        let help = match param.array {
            Some(_) => "an array is a list such as [1,2,3] or [0;100], or a .npy file",
            None => "this parameter takes one value",
        };
        Failure::usage(format!("wrong argument for `{}`: {cause}", param.name), help)
    };
    let is_file = Path::new(text).extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"));
    if is_file {
        let (numbers, shape) = npy::read(Path::new(text), param.ty)?;
        return match (param.array, &numbers[..]) {
            (Some(_), _) => Ok(Given { argument: Argument::Array(numbers), shape: Some(shape) }),
            (None, &[number]) => Ok(Given { argument: Argument::Scalar(number), shape: None }),
            (None, _) => Err(wrong(format!("`{text}` holds {} values", numbers.len()))),
        };
    }
    let argument = match param.array {
        Some(_) => list(text, param.ty).map(Argument::Array),
        None => number(text, param.ty).map(Argument::Scalar),
    };
    Ok(Given { argument: argument.map_err(wrong)?, shape: None })
}

/// `[1, 2, 3]`, `[0; 100]`, or rows such as `[[1, 2], [3, 4]]`, which are laid end to end.
fn list(text: &str, ty: PublicType) -> Result<Vec<Number>, String> {
    let inner = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let inner = inner.ok_or_else(|| format!("`{text}` is no list"))?;
    if let Some((element, count)) = inner.split_once(';') {
        let len = count.trim().parse().ok().filter(|&len| len <= MAX_MADE_LEN);
        let len = len.ok_or_else(|| format!("`{count}` is no length up to {MAX_MADE_LEN}"))?;
        return Ok(vec![number(element, ty)?; len]);
    }
    let inner = inner.trim();
    let elements = inner.split_terminator(',').map(|word| word.trim().trim_matches(['[', ']']));
    elements.map(|element| number(element, ty)).collect()
}

fn number(text: &str, ty: PublicType) -> Result<Number, String> {
    let (text, outer) = (text.trim(), outer_type(ty));
    let parsed = match outer {
        Scalar::Bool => text.parse::<bool>().ok().map(Number::from),
        Scalar::F32 => text.parse::<f32>().ok().map(Number::from),
        Scalar::F64 => text.parse::<f64>().ok().map(Number::from),
        _ => {
            let value = match text.strip_prefix("0x") {
                Some(digits) => i128::from_str_radix(digits, 16).ok(),
                None => text.parse().ok(),
            };
            let value = value.filter(|value| (outer.lowest()..=outer.highest()).contains(value));
            value.map(|value| Number::int(ty.scalar(), value))
        }
    };
    parsed.ok_or_else(|| format!("`{text}` is no value of type {}", type_name(ty)))
}

/// The text that reads back as this value.
pub fn show(value: &Argument, ty: PublicType) -> String {
    let show = |number: &Number| Number::from_bits(outer_type(ty), number.bits()).to_string();
    match value {
        Argument::Scalar(number) => show(number),
        Argument::Array(all) => {
            format!("[{}]", all.iter().map(show).collect::<Vec<_>>().join(", "))
        }
    }
}
