//! Arguments as users write them, and values as they are shown.

use std::path::Path;

use dslc::interpret::Argument;
use dslc::ir::{Function, Number, Param, PublicType, Scalar};

use super::{npy, shape};
use crate::failure::Failure;

/// The most elements that the program makes up for one array.
pub const MAX_MADE_LEN: usize = 1 << 27;

/// What the user gave for each parameter, if anything.
pub struct Given {
    pub arguments: Vec<Option<Argument>>,
    /// Those of the lists and files.
    pub shapes: Vec<Option<Vec<usize>>>,
}

/// For each parameter, the word that names it or else the next that names none.
pub fn bind(kernel: &Function, words: &[String]) -> Result<Given, Failure> {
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
    let (mut arguments, mut shapes) = (Vec::new(), Vec::new());
    for (param, text) in params.iter().zip(texts) {
        let (argument, shape) = text.map(|text| read(param, text)).transpose()?.unzip();
        arguments.push(argument);
        shapes.push(shape.filter(|_| param.array.is_some()));
    }
    shape::check(kernel, &arguments, &shapes)
        .map_err(|message| Failure::usage(message, "correct the extents, or reshape the array"))?;
    Ok(Given { arguments, shapes })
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

/// An argument and its shape.
fn read(param: &Param, text: &str) -> Result<(Argument, Vec<usize>), Failure> {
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
            (Some(_), _) => Ok((Argument::Array(numbers), shape)),
            (None, &[number]) => Ok((Argument::Scalar(number), Vec::new())),
            (None, _) => Err(wrong(format!("`{text}` holds {} values", numbers.len()))),
        };
    }
    let read = match param.array {
        Some(_) => list(text, param.ty).map(|(numbers, shape)| (Argument::Array(numbers), shape)),
        None => number(text, param.ty).map(|number| (Argument::Scalar(number), Vec::new())),
    };
    read.map_err(wrong)
}

/// Elements in row-major order, and their shape.
type Elements = (Vec<Number>, Vec<usize>);

/// `[1, 2, 3]`, `[0; 100]`, or rows such as `[[1, 2], [3, 4]]`.
fn list(text: &str, ty: PublicType) -> Result<Elements, String> {
    let mut rest = text.trim();
    let elements = rest.starts_with('[').then(|| item(&mut rest, ty)).transpose()?;
    elements.filter(|_| rest.is_empty()).ok_or_else(|| format!("`{text}` is no list"))
}

/// Takes a number or a list from the start of `rest`.
fn item(rest: &mut &str, ty: PublicType) -> Result<Elements, String> {
    if !take(rest, '[') {
        return Ok((vec![number(word(rest), ty)?], Vec::new()));
    }
    let (mut numbers, mut count, mut inner) = (Vec::new(), 0, Vec::new());
    while !take(rest, ']') {
        let (row, shape) = item(rest, ty)?;
        if count > 0 && shape != inner {
            return Err("the rows of the list differ in their shapes".to_owned());
        }
        let repeats = count == 0 && take(rest, ';');
        let copies = if repeats { copies(word(rest), row.len())? } else { 1 };
        if numbers.len() + copies * row.len() > MAX_MADE_LEN {
            return Err(format!("the list has over {MAX_MADE_LEN} elements"));
        }
        numbers.extend(row.repeat(copies));
        (count, inner) = (count + copies, shape);
        if !rest.trim_start().starts_with(']') && (repeats || !take(rest, ',')) {
            return Err("the list lacks a `]`".to_owned());
        }
    }
    inner.insert(0, count);
    Ok((numbers, inner))
}

fn copies(text: &str, row_len: usize) -> Result<usize, String> {
    let most = MAX_MADE_LEN / row_len.max(1);
    let copies = text.trim().parse().ok().filter(|&copies| copies <= most);
    copies.ok_or_else(|| format!("`{text}` is no length up to {most}"))
}

fn take(rest: &mut &str, sign: char) -> bool {
    rest.trim_start().strip_prefix(sign).map(|after| *rest = after).is_some()
}

fn word<'a>(rest: &mut &'a str) -> &'a str {
    let word;
    (word, *rest) = rest.split_at(rest.find([',', ';', '[', ']']).unwrap_or(rest.len()));
    word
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
