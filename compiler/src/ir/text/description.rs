//! Writes and reads a library's description of itself. Its structs and APIs are spelled as in a file.
//! A file leaves shapes to be read off the code, and so here they are written out.
//!
//! ```text
//! file "blas.dsl"
//!
//! kernel "total" "Adds them up." "kernel total (blas.dsl:2)\n.."
//!   takes "x" slice f32
//!   gives f32
//!   infers "n"
//! sizes
//!   work 1 0
//!   inferred 0 len 0
//!   axis 0 inferred 0
//! ```

use std::fmt::{self, Display, Formatter};

use dslc_dsl::Diagnostic;

use super::api::{ApiReader, print_api, print_items, read_items};
use super::names::{mnemonic, plain_op};
use super::print::{Literal, Quoted};
use super::read::{list, literal, scalar};
use super::tokens::{Cursor, Parsed};
use crate::ir::Module;
use crate::ir::api::{Axis, Formula};
use crate::ir::description::{Description, Kernel, Work};

impl Display for Description {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "file {}", Quoted(&self.file))?;
        print_items(&Module { structs: self.structs.clone(), ..Module::default() }, out)?;
        for Kernel { name, doc, account, work, api } in &self.kernels {
            writeln!(out, "\nkernel {} {} {}", Quoted(name), Quoted(doc), Quoted(account))?;
            print_api(api, out)?;
            writeln!(out, "sizes")?;
            if let Some(Work { depth, least_size }) = work {
                writeln!(out, "  work {depth} {least_size}")?;
            }
            for (position, inferred) in api.inferred.iter().enumerate() {
                writeln!(out, "  inferred {position} {}", FormulaText(&inferred.value))?;
            }
            for (position, param) in api.params.iter().enumerate() {
                for Axis { extent, stride } in &param.shape {
                    write!(out, "  axis {position} {}", FormulaText(extent))?;
                    stride
                        .iter()
                        .try_for_each(|each| write!(out, " stride {}", FormulaText(each)))?;
                    writeln!(out)?;
                }
            }
        }
        Ok(())
    }
}

struct FormulaText<'a>(&'a Formula);

impl Display for FormulaText<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Formula::Constant(number) => {
                write!(out, "constant {} {}", number.ty(), Literal(*number))
            }
            Formula::Param(position) => write!(out, "param {position}"),
            Formula::Len(position) => write!(out, "len {position}"),
            Formula::Inferred(position) => write!(out, "inferred {position}"),
            Formula::Unknown => out.write_str("unknown"),
            Formula::Apply(op, ty, operands) => {
                let operands: Vec<_> = operands.iter().map(|each| Self(each).to_string()).collect();
                write!(out, "{} {ty} ({})", mnemonic(op), operands.join(", "))
            }
        }
    }
}

/// The text comes with machine code, and is believed as that is.
pub fn read_description(text: &str) -> Result<Description, Diagnostic> {
    let mut cursor = Cursor::new(text);
    // Like a dump, it lists no files for its positions, and may have any names.
    cursor.is_dump = true;
    description(&mut cursor).map_err(|error| *error)
}

fn description(cursor: &mut Cursor<'_>) -> Parsed<Description> {
    cursor.expect("file")?;
    let (file, mut module, mut kernels) = (cursor.string()?, Module::default(), Vec::new());
    cursor.end_of_line()?;
    read_items(cursor, &mut module)?;
    while !cursor.peek().is_empty() {
        kernels.push(kernel(cursor, &module)?);
    }
    Ok(Description { file, structs: module.structs, kernels })
}

fn kernel(cursor: &mut Cursor<'_>, module: &Module) -> Parsed<Kernel> {
    cursor.expect("kernel")?;
    let (name, doc, account) = (cursor.string()?, cursor.string()?, cursor.string()?);
    let mut reader = ApiReader::default();
    cursor.end_of_line()?;
    while !cursor.eat("sizes") {
        let start = *cursor;
        if !reader.declaration(cursor.next(), cursor, module)? {
            return Err(start.expected("a declaration or `sizes`"));
        }
        cursor.end_of_line()?;
    }
    let (mut api, mut work) = (reader.declared(), None);
    loop {
        cursor.end_of_line()?;
        if cursor.eat("work") {
            work = Some(Work { depth: cursor.number()?, least_size: cursor.number()? });
        } else if cursor.eat("inferred") {
            let inferred = member(cursor, &mut api.inferred)?;
            inferred.value = formula(cursor)?;
        } else if cursor.eat("axis") {
            let (param, extent) = (member(cursor, &mut api.params)?, formula(cursor)?);
            let stride = cursor.eat("stride").then(|| formula(cursor)).transpose()?;
            param.shape.push(Axis { extent, stride });
        } else {
            return Ok(Kernel { name, doc, account, work, api });
        }
    }
}

fn member<'m, T>(cursor: &mut Cursor<'_>, members: &'m mut [T]) -> Parsed<&'m mut T> {
    cursor.take("a position", |word| members.get_mut(word.parse::<usize>().ok()?))
}

fn formula(cursor: &mut Cursor<'_>) -> Parsed<Formula> {
    let start = *cursor;
    Ok(match cursor.next() {
        "constant" => Formula::Constant(scalar(cursor).and_then(|ty| literal(cursor, ty))?),
        "param" => Formula::Param(cursor.number()?),
        "len" => Formula::Len(cursor.number()?),
        "inferred" => Formula::Inferred(cursor.number()?),
        "unknown" => Formula::Unknown,
        word => {
            let op = plain_op(word).ok_or_else(|| start.expected("a formula"))?;
            let ty = scalar(cursor)?;
            Formula::Apply(op, ty, cursor.between(["(", ")"], |cursor| list(cursor, formula))?)
        }
    })
}
