//! Writes and reads what version 2 adds to the declarations: structs, constants and kernels' APIs.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use dslc_dsl::is_name;
use dslc_dsl::limits::{MAX_INFERRED, MAX_RANK, MAX_RESULT_SCALARS, MAX_TABLE_ELEMENTS};
use dslc_dsl::typed::Constant;
use rustc_hash::FxHashSet;

use super::names::Choice;
use super::print::{Literal, Position, Quoted};
use super::read::{list, literal, span};
use super::tokens::{Cursor, Parsed};
use crate::ir::api::*;
use crate::ir::{Array, Module, Number, Scalar, Signature};

/// A type, with the names of structs as strings.
struct TypeText<'a>(&'a DataType);

impl Display for TypeText<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            DataType::Struct(inner) => Quoted(&inner.name).fmt(out),
            DataType::Array(element, extent) => write!(out, "[{}; {extent}]", Self(element)),
            other => other.fmt(out),
        }
    }
}

pub(super) fn print_items(module: &Module, out: &mut Formatter<'_>) -> fmt::Result {
    for item in &module.structs {
        writeln!(
            out,
            "\nstruct {} {}{} {{",
            Quoted(&item.name),
            Quoted(&item.doc),
            Position(item.span)
        )?;
        for Field { name, doc, ty } in &item.fields {
            writeln!(out, "  field {} {} {}", Quoted(name), Quoted(doc), TypeText(ty))?;
        }
        writeln!(out, "}}")?;
    }
    for NamedConstant { name, doc, ty, scalars } in &module.constants {
        write!(out, "\nconst {} {} {}", Quoted(name), Quoted(doc), TypeText(ty))?;
        for scalar in scalars {
            write!(out, " {}", Literal(Number::from_bits(scalar.ty, scalar.bits)))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn print_api(api: &Api, out: &mut Formatter<'_>) -> fmt::Result {
    if let Some(Generic { name, arguments }) = &api.generic {
        let arguments: Vec<_> =
            arguments.iter().map(|(name, ty)| format!("{} {ty}", Quoted(name))).collect();
        writeln!(out, "  generic {} {}", Quoted(name), arguments.join(", "))?;
    }
    for Parameter { name, ty, passing, .. } in &api.params {
        writeln!(out, "  takes {} {} {}", Quoted(name), passing.word(), TypeText(ty))?;
    }
    api.result.parts().iter().try_for_each(|ty| writeln!(out, "  gives {}", TypeText(ty)))?;
    api.inferred.iter().try_for_each(|each| writeln!(out, "  infers {}", Quoted(&each.name)))
}

pub(super) fn read_items(cursor: &mut Cursor<'_>, module: &mut Module) -> Parsed<()> {
    let mut names = FxHashSet::default();
    while let keyword @ ("struct" | "const") = cursor.peek() {
        let start = *cursor;
        cursor.next();
        let (name, doc) = (new_name(cursor, &mut names)?, cursor.string()?);
        if keyword == "struct" {
            let at = span(cursor, module.files.len())?;
            let item = Struct::new(name, doc, at, fields(cursor, module)?);
            module.structs.push(Arc::new(item.map_err(|problem| start.error(problem))?));
        } else {
            let ty = data_type(cursor, module)?;
            let scalars = ty.scalars().into_iter().map(|(ty, _)| {
                literal(cursor, ty.scalar())
                    .map(|number| Constant { ty: number.ty(), bits: number.bits() })
            });
            let scalars = scalars.collect::<Parsed<_>>()?;
            module.constants.push(NamedConstant { name, doc, ty, scalars });
        }
        cursor.end_of_line()?;
    }
    Ok(())
}

fn fields(cursor: &mut Cursor<'_>, module: &Module) -> Parsed<Vec<Field>> {
    let (mut fields, mut names) = (Vec::new(), FxHashSet::default());
    cursor.expect("{")?;
    cursor.end_of_line()?;
    while !cursor.eat("}") {
        cursor.expect("field")?;
        fields.push(Field {
            name: new_name(cursor, &mut names)?,
            doc: cursor.string()?,
            ty: data_type(cursor, module)?,
        });
        cursor.end_of_line()?;
    }
    Ok(fields)
}

fn new_name(cursor: &mut Cursor<'_>, taken: &mut FxHashSet<String>) -> Parsed<String> {
    let (start, name) = (*cursor, cursor.string()?);
    if cursor.is_dump || is_name(&name) && name != "_" && taken.insert(name.clone()) {
        return Ok(name);
    }
    Err(start.error(format!("`{}` is not a new name in the kernel language", name.escape_debug())))
}

fn scalar_type(cursor: &mut Cursor<'_>) -> Parsed<ScalarType> {
    cursor.take("a type", ScalarType::named)
}

fn data_type(cursor: &mut Cursor<'_>, module: &Module) -> Parsed<DataType> {
    let start = *cursor;
    let rank = (0..MAX_RANK).take_while(|_| cursor.eat("[")).count();
    let mut ty = if cursor.peek() == "\"" {
        let name = cursor.string()?;
        let found = module.structs.iter().find(|item| item.name == name);
        DataType::Struct(
            found.ok_or_else(|| start.error("no such struct comes before this"))?.clone(),
        )
    } else if cursor.eat("Complex") {
        cursor.expect("<")?;
        let part = cursor.take("`f32` or `f64`", |word| {
            [Scalar::F32, Scalar::F64].into_iter().find(|ty| ty.name() == word)
        })?;
        cursor.expect(">")?;
        DataType::Complex(part)
    } else {
        DataType::Scalar(scalar_type(cursor)?)
    };
    for _ in 0..rank {
        cursor.expect(";")?;
        let extent = cursor.take("an extent", |word| {
            word.parse().ok().filter(|&extent| extent <= MAX_TABLE_ELEMENTS)
        })?;
        ty = ty.in_arrays(&[extent]);
        cursor.expect("]")?;
    }
    ty.check_layout().map_err(|problem| start.error(problem))?;
    Ok(ty)
}

/// The declarations of a kernel's API so far.
#[derive(Default)]
pub(super) struct ApiReader {
    api: Api,
    results: Vec<DataType>,
    names: FxHashSet<String>,
}

impl ApiReader {
    /// Reads what follows `keyword`, if that starts such a declaration.
    pub fn declaration(
        &mut self,
        keyword: &str,
        cursor: &mut Cursor<'_>,
        module: &Module,
    ) -> Parsed<bool> {
        match keyword {
            "takes" => {
                let name = new_name(cursor, &mut self.names)?;
                let passing =
                    cursor.take("a way of passing, such as `slice`", Passing::from_word)?;
                self.api.add_param(name, data_type(cursor, module)?, passing);
            }
            "gives" => self.results.push(data_type(cursor, module)?),
            "infers" => self.api.inferred.push(Inferred {
                name: new_name(cursor, &mut self.names)?,
                value: Formula::Unknown,
            }),
            "generic" => {
                let (name, mut names) =
                    (new_name(cursor, &mut FxHashSet::default())?, FxHashSet::default());
                let arguments = list(cursor, |cursor| {
                    Ok((new_name(cursor, &mut names)?, scalar_type(cursor)?))
                })?;
                self.api.generic = Some(Generic { name, arguments });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn declared(self) -> Api {
        Api { result: DataType::of_parts(self.results), ..self.api }
    }

    /// Fails unless the API is that of code with this signature.
    pub fn finish(self, signature: &Signature, arrays: &[Array]) -> Result<Api, &'static str> {
        let api = self.declared();
        if api == Api::default() {
            return Ok(Api::plain(signature, arrays));
        }
        if api.result.leaves().iter().map(Leaf::count).sum::<u64>() > MAX_RESULT_SCALARS
            || api.inferred.len() > MAX_INFERRED
        {
            return Err("the kernel gives or infers more than the language allows");
        }
        let (params, own_arrays, results) = api.raw();
        let agrees = params == signature.params
            && arrays.starts_with(&own_arrays)
            && results == signature.results;
        if agrees {
            Ok(api)
        } else {
            Err(
                "the parameters, their arrays and the results are not those for what the kernel takes and gives",
            )
        }
    }
}
