//! From the words of a command to a kernel's arguments.

use std::path::Path;

use dslc::ir::Function;
use dslc::ir::api::Parameter;

use super::data::Data;
use super::npy;
use super::shape::Known;
use super::text::{self, Elements};
use crate::failure::Failure;

/// What the user gave for each parameter, if anything.
pub struct Given {
    pub arguments: Vec<Option<Data>>,
    /// Those of the lists and files that have rows of their own.
    pub shapes: Vec<Option<Vec<usize>>>,
}

/// For each parameter, the word that names it or else the next that names none.
pub fn bind(kernel: &Function, words: &[String]) -> Result<Given, Failure> {
    let params = &kernel.api().params;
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
        shapes.push(shape.filter(|shape| shape.len() > 1));
    }
    Known::new(kernel.api(), &arguments, &shapes)
        .check(&shapes)
        .map_err(|message| Failure::usage(message, "correct the extents, or reshape the array"))?;
    Ok(Given { arguments, shapes })
}

/// The kernel's parameters, as a help.
pub fn describe(kernel: &Function) -> String {
    format!("the kernel is `{}({})`", kernel.signature.name, kernel.api().declarations().join(", "))
}

/// An argument, and the extents that it has around the parameter's type.
fn read(param: &Parameter, word: &str) -> Result<(Data, Vec<usize>), Failure> {
    let is_slice = param.passing.is_slice();
    let wrong = |cause: String| {
        let help = match is_slice {
            true => "an array is a list such as [1,2,3] or [0;100], or a .npy file",
            false => "this parameter takes one value",
        };
        Failure::usage(format!("wrong argument for `{}`: {cause}", param.name), help)
    };
    let (element, item) = param.ty.without_arrays();
    let item: Vec<_> = item.into_iter().map(|extent| extent as usize).collect();
    let is_file = Path::new(word).extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"));
    let (bytes, shape): Elements = if is_file {
        npy::read(Path::new(word), element)?
    } else if is_slice && !word.trim_start().starts_with('[') {
        return Err(wrong(format!("`{word}` is no list")));
    } else {
        text::read(word, element).map_err(wrong)?
    };
    // A flat list is the memory of any shape.
    let is_flat = shape.len() == 1 && bytes.len().is_multiple_of(param.ty.size() as usize);
    let outer = shape.strip_suffix(&item[..]).or(is_flat.then_some(&[]));
    let outer = outer.ok_or_else(|| {
        wrong(format!("its shape is {shape:?}, but an element is a {}", param.ty))
    })?;
    let data = Data { ty: param.ty.clone(), is_slice, bytes };
    if !is_slice && data.len() != 1 {
        return Err(wrong(format!("`{word}` holds {} values", data.len())));
    }
    Ok((data, outer.to_vec()))
}
