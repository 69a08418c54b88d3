//! Struct items, and the names of their fields.

use std::rc::Rc;
use std::sync::Arc;

use super::body::Body;
use super::infer::TypeSet;
use super::items::{Context, Lazy};
use super::types::Ty;
use super::{Checker, Outcome, Reported, suggest};
use crate::data::{Field, Struct};
use crate::syntax::ast;
use crate::{Diagnostic, Span};

pub struct StructItem<'a> {
    pub syntax: Rc<ast::Struct<'a>>,
    pub context: Context,
    pub state: Lazy<Arc<Struct>>,
}

impl Checker<'_> {
    pub(super) fn struct_type(&mut self, id: usize, used_at: Span) -> Outcome<Arc<Struct>> {
        let item = &mut self.structs[id];
        let (syntax, context) = (item.syntax.clone(), item.context);
        if let Lazy::Open = item.state {
            return Err(self.error(
                Diagnostic::error(format!("the struct `{}` is recursive", syntax.name.text))
                    .label(used_at, "used inside itself here")
                    .label(syntax.name.span, "it would have no end")
                    .help("hold the position of another one in an array instead"),
            ));
        }
        if let Some(ty) = item.state.open(syntax.name, used_at, self.open_consts) {
            return ty.unwrap_or_else(|diagnostic| Err(self.error(diagnostic)));
        }
        self.open_consts += 1;
        let ty = Body::new(self, context).struct_item(&syntax);
        self.open_consts -= 1;
        self.structs[id].state = Lazy::Done(ty.clone());
        ty
    }
}

impl<'a> Body<'a, '_> {
    fn struct_item(&mut self, syntax: &ast::Struct<'a>) -> Outcome<Arc<Struct>> {
        let names = syntax.fields.iter().map(|field| field.name);
        self.checker.check_distinct(names.clone());
        self.checker
            .check_public(names.chain([syntax.name]), "structs and their fields need names");
        let fields: Vec<_> = syntax.fields.iter().map(|field| self.struct_field(field)).collect();
        let (fields, name) = (fields.into_iter().collect::<Outcome<_>>()?, syntax.name);
        Struct::new(name.text.into(), syntax.docs.join("\n"), name.span, fields)
            .map(Arc::new)
            .map_err(|problem| self.error(Diagnostic::error(problem).label(name.span, "")))
    }

    fn struct_field(&mut self, ast::Field { docs, name, ty }: &ast::Field<'a>) -> Outcome<Field> {
        let written = self.written_type(ty)?;
        self.check_layout(&written, ty.span)?;
        let ty = self.infer.decide_all(&written).ok_or(Reported)?;
        Ok(Field { name: name.text.into(), doc: docs.join("\n"), ty })
    }

    /// Fails unless callers can hold values of the type.
    pub(super) fn check_layout(&mut self, ty: &Ty, span: Span) -> Outcome<()> {
        // Any choice of its type parameters will do, but none is made yet.
        let ty = self.infer.clone().decide_all(ty).ok_or(Reported)?;
        ty.check_layout().map_err(|problem| self.error(Diagnostic::error(problem).label(span, "")))
    }

    /// The type that `Name { .. }` is of.
    pub(super) fn struct_named(&mut self, name: ast::Name) -> Outcome<Ty> {
        if name.text == "Complex" {
            return Ok(Ty::Complex(self.infer.fresh(TypeSet::FLOATS)));
        }
        match self.type_named(name)? {
            ty @ Ty::Struct(_) => Ok(ty),
            _ => Err(self.error(
                Diagnostic::error(format!("`{}` is not a struct", name.text)).label(name.span, ""),
            )),
        }
    }

    /// The position of a field among the `fields` of `ty`.
    pub(super) fn find_field(
        &mut self,
        ty: &Ty,
        fields: &[(String, Ty)],
        name: ast::Name,
    ) -> Outcome<usize> {
        let names = || fields.iter().map(|field| field.0.as_str());
        if let Some(position) = names().position(|field| field == name.text) {
            return Ok(position);
        }
        if let Ty::Error = ty {
            return Err(Reported);
        }
        let what = if name.text.starts_with(|c: char| c.is_ascii_digit()) {
            format!("part {}", name.text)
        } else {
            format!("field `{}`", name.text)
        };
        let help = suggest::similar(name.text, names()).unwrap_or_else(|| match fields {
            [] => format!("a call has parentheses: `{}()`", name.text),
            _ => format!("it has {}", quoted(names())),
        });
        let message = format!("{} has no {what}", self.infer.describe(ty));
        Err(self.error(Diagnostic::error(message).label(name.span, "unknown field").help(help)))
    }

    /// For each of the `fields`, its position among the names that a literal or a pattern gives.
    pub(super) fn match_fields(
        &mut self,
        (name, ty): (ast::Name, &Ty),
        fields: &[(String, Ty)],
        given: &[ast::Name],
        may_omit: bool,
    ) -> Outcome<Vec<Option<usize>>> {
        let mut positions = vec![None; fields.len()];
        for (position, &field) in given.iter().enumerate() {
            if let Some(first) = positions[self.find_field(ty, fields, field)?].replace(position) {
                return Err(self.error(
                    Diagnostic::error(format!("the field `{}` is given twice", field.text))
                        .label(field.span, "given again here")
                        .label(given[first].span, "first given here"),
                ));
            }
        }
        let omitted = fields.iter().zip(&positions).filter(|(_, at)| at.is_none());
        let omitted = quoted(omitted.map(|(field, _)| field.0.as_str()));
        if !may_omit && !omitted.is_empty() {
            return Err(self.error(
                Diagnostic::error(format!("a field of `{}` is missing", name.text))
                    .label(name.span, format!("lacks {omitted}"))
                    .help("give every field; a value may end in `..other`, and a pattern in `..`"),
            ));
        }
        Ok(positions)
    }
}

pub fn quoted<'n>(names: impl Iterator<Item = &'n str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
