//! Written types: signatures, parameters and their extents.

use std::collections::HashMap;

use super::arrays::{ArrayTy, Origin};
use super::body::{Binding, Body};
use super::infer::{TypeSet, Unknown};
use super::items::defined_twice;
use super::{Checker, Outcome, Reported, suggest};
use crate::limits::{MAX_RANK, with_stack};
use crate::syntax::ast;
use crate::typed::{self, Builtin, ExprKind, Type};
use crate::{Diagnostic, Operator, Span};

const MAX_TYPE_PARAMETERS: usize = 16;

/// What a caller needs to know about a function.
pub struct Signature {
    /// The types listed for each parameter. None are listed for a helper that takes any type.
    pub generics: Vec<Vec<Type>>,
    pub params: Vec<(Written, Option<ArrayParam>)>,
    pub results: Vec<Written>,
}

/// A scalar type in a signature.
#[derive(Clone, Copy)]
pub enum Written {
    Type(Type),
    Generic(usize),
    Wrong,
}

#[derive(Clone, Copy)]
pub struct ArrayParam {
    pub mutable: bool,
    pub rank: usize,
    /// A bit for each axis that has a stride, the first axis lowest.
    pub strided: u32,
}

impl Checker<'_> {
    pub(super) fn signature(&mut self, function: &ast::Function) -> Signature {
        let mut generics = &function.generics[..];
        if let Some(extra) = generics.get(MAX_TYPE_PARAMETERS) {
            let message = format!("more than {MAX_TYPE_PARAMETERS} type parameters");
            self.error(Diagnostic::error(message).label(extra.name.span, "one too many"));
            generics = &generics[..MAX_TYPE_PARAMETERS];
        }
        let public = function.params.iter().filter(|_| function.is_kernel);
        let names = public.map(|param| param.0.name).chain([function.name]);
        for blank in names.filter(|name| name.text == "_") {
            let diagnostic = Diagnostic::error("functions and a kernel's parameters need names");
            self.error(diagnostic.label(blank.span, "callers see this name"));
        }
        self.check_distinct(generics.iter().map(|generic| generic.name));
        self.check_distinct(function.params.iter().map(|param| param.0.name));
        let results = function.result.as_ref().map_or(&[][..], parts);
        Signature {
            generics: generics.iter().map(|each| self.choices(each, function.is_kernel)).collect(),
            params: function.params.iter().map(|(_, ty)| self.param_type(ty, generics)).collect(),
            results: results.iter().map(|ty| self.scalar_type(ty, generics)).collect(),
        }
    }

    pub(super) fn check_distinct<'n>(&mut self, names: impl Iterator<Item = ast::Name<'n>>) {
        let mut seen = HashMap::new();
        for name in names.filter(|name| name.text != "_") {
            if let Some(first) = seen.insert(name.text, name.span) {
                self.error(defined_twice(name, first));
            }
        }
    }

    fn choices(&mut self, generic: &ast::Generic, is_kernel: bool) -> Vec<Type> {
        if is_kernel && generic.choices.is_empty() {
            self.error(
                Diagnostic::error("a kernel's type parameter must list its types")
                    .label(generic.name.span, "no types are listed")
                    .help(format!("for example, `{}: f32 | f64`", generic.name.text)),
            );
        }
        let mut types = Vec::new();
        for &choice in &generic.choices {
            match self.named_type(choice) {
                Ok(ty) if types.contains(&ty) => {
                    let message = format!("`{ty}` is listed twice");
                    self.error(Diagnostic::error(message).label(choice.span, "again here"));
                }
                ty => types.extend(ty),
            }
        }
        types
    }

    pub(super) fn named_type(&mut self, name: ast::Name) -> Outcome<Type> {
        Type::all().find(|ty| ty.name() == name.text).ok_or_else(|| {
            let diagnostic = Diagnostic::error(format!("there is no type `{}`", name.text));
            let help = suggest::for_type(name.text);
            self.error(Diagnostic { help, ..diagnostic.label(name.span, "unknown type") })
        })
    }

    fn written(&mut self, name: ast::Name, generics: &[ast::Generic]) -> Written {
        match generics.iter().position(|generic| generic.name.text == name.text) {
            Some(position) => Written::Generic(position),
            None => self.named_type(name).map_or(Written::Wrong, Written::Type),
        }
    }

    fn scalar_type(&mut self, ty: &ast::Type, generics: &[ast::Generic]) -> Written {
        self.scalar_name(ty).map_or(Written::Wrong, |name| self.written(name, generics))
    }

    pub(super) fn scalar_name<'a>(&mut self, ty: &ast::Type<'a>) -> Outcome<ast::Name<'a>> {
        let (found, help) = match &ty.kind {
            ast::TypeKind::Named(name) => return Ok(*name),
            ast::TypeKind::Tuple(_) => ("a tuple", "only results and variables can be tuples"),
            ast::TypeKind::Array(_) => ("an array", "to give an array back, take a `&mut [T]`"),
        };
        let message = format!("expected a scalar type, found {found}");
        Err(self.error(Diagnostic::error(message).label(ty.span, "not allowed here").help(help)))
    }

    fn param_type(
        &mut self,
        ty: &ast::Type,
        generics: &[ast::Generic],
    ) -> (Written, Option<ArrayParam>) {
        let ast::TypeKind::Array(array) = &ty.kind else {
            return (self.scalar_type(ty, generics), None);
        };
        if array.borrow.is_none() {
            self.error(
                Diagnostic::error("arrays are passed by reference")
                    .label(ty.span, "passed by value")
                    .help("write `&[T]`, or `&mut [T]` to change it"),
            );
        }
        if let Some(stride) = array.extents.last().and_then(|last| last.stride.as_ref()) {
            self.error(
                Diagnostic::error("the last axis cannot have a stride")
                    .label(stride.span, "elements along it are adjacent")
                    .help("for every `s`-th element, write `&[T; n stride s, 1]`"),
            );
        }
        let rank = self.check_rank(array.extents.len(), ty.span).unwrap_or(MAX_RANK);
        let strided = (array.extents[..rank].iter().rev())
            .fold(0, |bits, extent| bits << 1 | u32::from(extent.stride.is_some()));
        let mutable = array.borrow == Some(ast::Borrow::Mutable);
        let param = ArrayParam { mutable, rank: rank.max(1), strided };
        (self.written(array.element, generics), Some(param))
    }

    pub(super) fn check_rank(&mut self, rank: usize, span: Span) -> Outcome<usize> {
        if rank > MAX_RANK {
            let message = format!("an array has at most {MAX_RANK} axes");
            return Err(self.error(Diagnostic::error(message).label(span, format!("{rank} axes"))));
        }
        Ok(rank)
    }
}

/// The parts of a tuple type, or else the type itself.
pub fn parts<'t, 'a>(ty: &'t ast::Type<'a>) -> &'t [ast::Type<'a>] {
    match &ty.kind {
        ast::TypeKind::Tuple(parts) => parts,
        _ => std::slice::from_ref(ty),
    }
}

impl<'a> Body<'a, '_> {
    /// A type by name, which may be a type parameter of the function.
    pub(super) fn named_type(&mut self, name: ast::Name) -> Outcome<Type> {
        match self.generics.iter().find(|generic| generic.0 == name.text) {
            Some(&(_, ty)) => Ok(ty),
            None => self.checker.named_type(name),
        }
    }

    pub(super) fn unknown_for(&mut self, ty: Outcome<Type>) -> Unknown {
        self.infer.fresh(ty.map_or(TypeSet::ERROR, TypeSet::of))
    }

    pub(super) fn substitute(&mut self, written: Written, generics: &[Unknown]) -> Unknown {
        match written {
            Written::Type(ty) => self.infer.known(ty),
            Written::Generic(position) => generics[position],
            Written::Wrong => self.unknown_for(Err(Reported)),
        }
    }

    /// Declares the parameters, all before any extent, since an extent may name a later one.
    pub(super) fn params(
        &mut self,
        function: &ast::Function<'a>,
        signature: &Signature,
        generics: &[Unknown],
    ) -> Vec<typed::Param> {
        let mut params = Vec::new();
        for (&(binding, _), &(written, array)) in function.params.iter().zip(&signature.params) {
            let element = self.substitute(written, generics);
            params.push(match array {
                None => {
                    let id = self.variable(binding, element);
                    self.bind(binding.name.text, Ok(Binding::Variables(id..id + 1, false)));
                    typed::Param::Scalar(id)
                }
                Some(ArrayParam { mutable, rank, strided }) => {
                    let origin = Origin::Borrowed;
                    let root = typed::Array::Named(self.arrays.len());
                    let ty = ArrayTy { element, rank, strided, mutable, root, origin };
                    let array = self.declare_array(binding.name, ty);
                    typed::Param::Array { array, mutable, extents: Vec::new() }
                }
            });
        }
        for (param, (_, ty)) in params.iter_mut().zip(&function.params) {
            if let (typed::Param::Array { extents, .. }, ast::TypeKind::Array(array)) =
                (param, &ty.kind)
            {
                extents.extend(array.extents.iter().map(|extent| typed::Extent {
                    len: self.extent(&extent.len),
                    stride: extent.stride.as_ref().map(|stride| self.extent(stride)),
                }));
            }
        }
        params
    }

    fn extent(&mut self, syntax: &ast::Expr<'a>) -> typed::Expr {
        let errors = self.checker.diagnostics.errors();
        let (extent, _) = self.scalar_in(syntax, TypeSet::INTEGERS);
        if let Some(span) = self.beyond_arithmetic(&extent)
            && errors == self.checker.diagnostics.errors()
        {
            self.error(
                Diagnostic::error(
                    "an extent is integer arithmetic on scalar parameters and constants",
                )
                .label(span, "not allowed in an extent")
                .help(
                    "extents may use operators, `as`, `min`, `max`, `clamp`, `abs` and `div_ceil`",
                ),
            );
        }
        extent
    }

    /// The first part of an extent that is not integer arithmetic.
    fn beyond_arithmetic(&self, expr: &typed::Expr) -> Option<Span> {
        use Builtin::*;
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) => None,
            ExprKind::Cast(_, ty) if !ty.scalar().is_int() => Some(expr.span),
            ExprKind::Parentheses(inner)
            | ExprKind::Negate(inner)
            | ExprKind::Not(inner)
            | ExprKind::Cast(inner, _) => with_stack(|| self.beyond_arithmetic(inner)),
            ExprKind::Builtin(Min | Max | Clamp | Abs | DivCeil, operands, _) => {
                operands.iter().find_map(|operand| self.beyond_arithmetic(operand))
            }
            ExprKind::Chain(first, links) => self.beyond_arithmetic(first).or_else(|| {
                links.iter().find_map(|link| match link.operator {
                    Operator::And | Operator::Or => Some(link.span),
                    _ => with_stack(|| self.beyond_arithmetic(&link.operand)),
                })
            }),
            _ => Some(expr.span),
        }
    }
}
