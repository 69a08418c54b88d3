//! Reads a file's header and each kernel's declarations.

use std::sync::Arc;

use dslc_dsl::Diagnostic;
use dslc_dsl::limits::MAX_PROGRAM_SIZE;

use super::api::{ApiReader, read_items};
use super::read_body::BodyReader;
use super::tokens::{Cursor, Parsed};
use super::{HEADER, VERSION};
use crate::ir::*;

/// Reads and verifies a file. An error's label lies in file 0, which stands for `text` itself.
pub fn read(text: &str) -> Result<Module, Diagnostic> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    module(&mut Cursor::new(text)).map_err(|error| *error)
}

/// Reads the dump of one function, for a test. Its accesses are unchecked and what it says of
/// intervals and dependences is believed, so it must never come from a user.
pub fn read_dump(text: &str) -> Result<Function, Diagnostic> {
    let mut cursor = Cursor::new(text);
    cursor.is_dump = true;
    let start = cursor;
    let f = kernel(&mut cursor, &Module::default()).map_err(|error| *error)?;
    if !cursor.peek().is_empty() {
        return Err(*cursor.expected("the end of the dump"));
    }
    verify(&f).map_err(|problem| *start.error(problem))?;
    Ok(f)
}

fn module(cursor: &mut Cursor<'_>) -> Parsed<Module> {
    header(cursor)?;
    let mut module = Module::default();
    loop {
        cursor.expect("file")?;
        module.files.push(cursor.string()?);
        cursor.end_of_line()?;
        if cursor.peek() != "file" {
            break;
        }
    }
    read_items(cursor, &mut module)?;
    let mut size = 0;
    while !cursor.peek().is_empty() {
        let start = *cursor;
        let mut kernel = kernel(cursor, &module)?;
        verify_source(&kernel).map_err(|problem| start.error(problem))?;
        read_shapes(&mut kernel);
        size += kernel.walk(&kernel.body).count() as u64;
        if size > 4 * MAX_PROGRAM_SIZE {
            return Err(start.error("the kernels of this file have too many operations in all"));
        }
        module.kernels.push(kernel);
    }
    Ok(module)
}

fn header(cursor: &mut Cursor<'_>) -> Parsed<()> {
    let (start, mut ahead) = (*cursor, *cursor);
    if ahead.eat("kernel") && ahead.peek() == "\"" {
        let error = start.error(
            "this is a dump after a pass, which cannot be built: its accesses are unchecked",
        );
        return Err(Box::new(error.help("`dslc build --emit ir` writes an IR file that can")));
    }

    if !HEADER.split(' ').all(|word| cursor.eat(word)) {
        let error = start.error(format!("an IR file starts with `{HEADER} 1`, or a later version"));
        let help = "`dslc build --emit ir` writes such a file";
        return Err(Box::new(error.help(help)));
    }
    if !(1..=VERSION).any(|version| cursor.eat(&version.to_string())) {
        let error =
            cursor.expected(&format!("an IR version that this build reads, from 1 to {VERSION}"));
        return Err(Box::new(
            error.help("use a newer dslc, or emit the file again from its source"),
        ));
    }
    cursor.end_of_line()
}

fn kernel(cursor: &mut Cursor<'_>, module: &Module) -> Parsed<Function> {
    let (first_line, file_count, mut api) = (*cursor, module.files.len(), ApiReader::default());
    cursor.expect("kernel")?;
    let (name, at) = (cursor.string()?, span(cursor, file_count)?);
    let mut signature = Signature { name, span: at, ..Signature::default() };
    cursor.expect("{")?;
    let (mut arrays, mut failures) = (Vec::new(), Vec::new());
    let (mut may_wrap, mut is_exclusive, mut aliasing) = (false, false, Aliasing::NONE);
    loop {
        cursor.end_of_line()?;
        let start = *cursor;
        match cursor.next() {
            "doc" => signature.doc = cursor.string()?,
            "array" => {
                cursor.expect(&format!("a{}", arrays.len()))?;
                arrays.push(array(cursor)?);
            }
            "param" => {
                let (name, ty) = (cursor.string()?, public_type(cursor)?);
                let array = (cursor.peek() != "\n").then(|| array_id(cursor)).transpose()?;
                signature.params.push(Param { name, ty, array });
            }
            "result" => signature.results.push(public_type(cursor)?),
            "may_wrap" if cursor.is_dump => may_wrap = true,
            "exclusive" if cursor.is_dump => is_exclusive = true,
            "any_overlap" if cursor.is_dump => aliasing = Aliasing::Any,
            "in_place" if cursor.is_dump => {
                let pair = |cursor: &mut Cursor<'_>| Ok((array_id(cursor)?, array_id(cursor)?));
                aliasing = Aliasing::InPlace(list(cursor, pair)?);
            }
            "failure" => {
                cursor.expect(&format!("e{}", failures.len()))?;
                let pieces = list(cursor, Cursor::string)?;
                failures.push(Failure { span: span(cursor, file_count)?, pieces });
            }
            "body" => break,
            keyword if api.declaration(keyword, cursor, module)? => {}
            _ => return Err(start.expected("a declaration or `body`")),
        }
    }
    signature.api = api.finish(&signature, &arrays).map_err(|problem| first_line.error(problem))?;
    let mut builder = Builder::new(Arc::new(signature), arrays);
    for failure in failures {
        builder.add_failure(failure);
    }
    let function = BodyReader::new(cursor, builder, file_count).read()?;
    cursor.end_of_line()?;
    cursor.expect("}")?;
    cursor.end_of_line()?;
    Ok(Function { may_wrap, is_exclusive, aliasing, ..function })
}

fn array(cursor: &mut Cursor<'_>) -> Parsed<Array> {
    let (name, elem) = (cursor.string()?, scalar(cursor)?);
    let start = *cursor;
    let storage = match cursor.next() {
        "shared" => Storage::Param { mutable: false },
        "mutable" => Storage::Param { mutable: true },
        "local" => Storage::Local { len: cursor.number()? },
        "dynamic" => Storage::Dynamic,
        "scratch" if cursor.is_dump => Storage::Scratch { len: cursor.number()? },
        "constant" if cursor.peek() == "\n" => Storage::Constant([].into()),
        "constant" => Storage::Constant(list(cursor, |cursor| literal(cursor, elem))?.into()),
        _ => return Err(start.expected("`shared`, `mutable`, `local`, `dynamic` or `constant`")),
    };
    Ok(Array { name, elem, storage })
}

/// One item or more, with commas between them.
pub(super) fn list<'a, T>(
    cursor: &mut Cursor<'a>,
    mut item: impl FnMut(&mut Cursor<'a>) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = vec![item(cursor)?];
    while cursor.eat(",") {
        items.push(item(cursor)?);
    }
    Ok(items)
}

/// A position may be left out.
pub(super) fn span(cursor: &mut Cursor<'_>, file_count: usize) -> Parsed<Span> {
    if !cursor.eat("@") {
        return Ok(Span::default());
    }
    // A dump lists no files.
    let is_dump = cursor.is_dump;
    let is_listed = |&file: &u32| is_dump || (file as usize) < file_count;
    let file = cursor.take("the number of a file", |word| word.parse().ok().filter(is_listed))?;
    let mut field = || cursor.expect(":").and_then(|()| cursor.number());
    Ok(Span { file, line: field()?, column: field()?, len: field()? })
}

/// The number in a word such as `v12`.
pub(super) fn numbered(word: &str, letter: char) -> Option<u32> {
    word.strip_prefix(letter)?.parse().ok()
}

pub(super) fn array_id(cursor: &mut Cursor<'_>) -> Parsed<ArrayId> {
    cursor.take("an array such as `a0`", |word| numbered(word, 'a').map(ArrayId))
}

pub(super) fn scalar(cursor: &mut Cursor<'_>) -> Parsed<Scalar> {
    cursor.take("a scalar type", |word| Scalar::ALL.into_iter().find(|ty| ty.name() == word))
}

fn public_type(cursor: &mut Cursor<'_>) -> Parsed<PublicType> {
    if cursor.eat("index") { Ok(PublicType::Index) } else { scalar(cursor).map(PublicType::Scalar) }
}

pub(super) fn literal(cursor: &mut Cursor<'_>, ty: Scalar) -> Parsed<Number> {
    let parse = |word: &str| match (ty, word.strip_prefix("0x")) {
        (Scalar::Bool, _) => word.parse::<bool>().ok().map(Number::from),
        (_, Some(digits)) => {
            let bits = u64::from_str_radix(digits, 16).ok()?;
            Some(Number::from_bits(ty, bits)).filter(|number| number.bits() == bits)
        }
        (Scalar::F32, _) => word.parse::<f32>().ok().map(Number::from),
        (Scalar::F64, _) => word.parse::<f64>().ok().map(Number::from),
        _ => word.parse().ok().filter(|&n| Interval::point(n).fits(ty)).map(|n| Number::int(ty, n)),
    };
    cursor.take("a constant that fits its type", parse)
}
