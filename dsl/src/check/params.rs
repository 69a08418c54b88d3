//! Signatures, parameters and their extents.

use std::collections::HashMap;
use std::rc::Rc;

use super::body::{Binding, Body};
use super::infer::{Inference, TypeSet, Unknown};
use super::inlining::Visit;
use super::items::{Item, defined_twice};
use super::structs::quoted;
use super::types::Ty;
use super::{Checker, Outcome, Reported};
use crate::data::{DataType, Passing};
use crate::limits::{MAX_INFERRED, MAX_RESULT_SCALARS, with_stack};
use crate::syntax::ast::{self, ExprKind as Syntax, TypeKind};
use crate::typed::{self, Builtin, ExprKind, FunctionId, Leaf, Type};
use crate::{Diagnostic, Operator, Span, extents};

const MAX_TYPE_PARAMETERS: usize = 16;

/// What a caller needs to know about a function.
pub struct Signature<'a> {
    /// Each type parameter, and the types listed for it. None are for a helper that takes any scalar.
    pub generics: Vec<(Unknown, Vec<Type>)>,
    pub params: Vec<ParamType>,
    pub result: Ty,
    /// The names in shapes that are declared nowhere.
    pub inferred: Vec<ast::Name<'a>>,
    /// What the unknowns in its types belong to.
    scalars: Inference,
}

pub struct ParamType {
    /// Of a slice, the elements' type.
    pub ty: Ty,
    pub passing: Passing,
    /// Of a slice: how many pairs of brackets hold its axes, and how many axes those are.
    levels: usize,
    pub rank: usize,
    /// A bit for each axis that has a stride, the first axis lowest.
    pub strided: u64,
    pub infers_stride: bool,
}

impl ParamType {
    fn single(ty: Ty, passing: Passing) -> Self {
        Self { ty, passing, levels: 0, rank: 0, strided: 0, infers_stride: false }
    }
}

/// For `&[[T; n]; m]`: the extents in each pair of brackets, the outer ones first, with what stands
/// before them.
fn levels<'t, 'a>(ty: &'t ast::Type<'a>) -> Vec<(&'t ast::Type<'a>, &'t [ast::Extent<'a>])> {
    let inside = |ty: &'t ast::Type<'a>| match &ty.kind {
        TypeKind::Array(element, extents) => Some((&**element, &extents[..])),
        _ => None,
    };
    let TypeKind::Reference(_, referent) = &ty.kind else { return Vec::new() };
    std::iter::successors(inside(referent), |(element, _)| inside(element)).collect()
}

fn expressions<'t, 'a>(extents: &'t [ast::Extent<'a>]) -> impl Iterator<Item = &'t ast::Expr<'a>> {
    extents.iter().flat_map(|extent| [&extent.len].into_iter().chain(&extent.stride))
}

/// The names that arithmetic uses.
fn names_in<'a>(expr: &ast::Expr<'a>) -> Vec<ast::Name<'a>> {
    with_stack(|| match &expr.kind {
        Syntax::Name(text) => vec![ast::Name { text, span: expr.span }],
        Syntax::Parentheses(inner)
        | Syntax::Negate(inner)
        | Syntax::Not(inner)
        | Syntax::Cast(inner, _)
        | Syntax::Field(inner, _) => names_in(inner),
        Syntax::Call { arguments, .. } => arguments.iter().flat_map(names_in).collect(),
        Syntax::Index { array, subscripts } => {
            [&**array].into_iter().chain(subscripts).flat_map(names_in).collect()
        }
        Syntax::Chain(first, links) => [&**first]
            .into_iter()
            .chain(links.iter().map(|link| &link.operand))
            .flat_map(names_in)
            .collect(),
        _ => Vec::new(),
    })
}

impl<'a> Checker<'a> {
    pub(super) fn signature(&mut self, item: usize) -> Rc<Signature<'a>> {
        if let Some(signature) = &self.functions[item].signature {
            return signature.clone();
        }
        let (syntax, context) = (self.functions[item].syntax.clone(), self.functions[item].context);
        let signature = Rc::new(Body::new(self, context).signature(&syntax));
        self.functions[item].signature.insert(signature).clone()
    }

    pub(super) fn check_distinct<'n>(&mut self, names: impl Iterator<Item = ast::Name<'n>>) {
        let mut seen = HashMap::new();
        for name in names.filter(|name| name.text != "_") {
            if let Some(first) = seen.insert(name.text, name.span) {
                self.error(defined_twice(name, first));
            }
        }
    }

    pub(super) fn check_public<'n>(
        &mut self,
        names: impl Iterator<Item = ast::Name<'n>>,
        message: &str,
    ) {
        for blank in names.filter(|name| name.text == "_") {
            self.error(Diagnostic::error(message).label(blank.span, "callers see this name"));
        }
    }

    /// Refuses the kernels and calls whose arrays do not tell every inferred extent.
    pub(super) fn check_inference(&mut self, functions: &[FunctionId]) {
        let arguments = |id: FunctionId, are_shaped| {
            (id, vec![are_shaped; self.program.functions[id].params.len()], None)
        };
        let is_kernel =
            |&&id: &&FunctionId| self.functions[self.instances[id].item].syntax.is_kernel;
        let kernels = functions.iter().filter(is_kernel).map(|&id| arguments(id, false));
        let mut uses: Vec<_> =
            kernels.chain(functions.iter().map(|&id| arguments(id, true))).collect();
        let calls = self
            .inferring_calls
            .extract_if(.., |call| self.instances[call.0].checking == Visit::Done);
        uses.extend(calls.map(|(id, is_shaped, span)| (id, is_shaped, Some(span))));
        let mut refused = std::collections::HashSet::new();
        for (id, is_shaped, call) in uses {
            let function = &self.program.functions[id];
            let Err(unsolved) = extents::solve(function, &is_shaped) else { continue };
            if !refused.insert(id) {
                continue;
            }
            let unsolved: Vec<_> = unsolved.iter().map(|&id| &function.variables[id]).collect();
            let declarations: Vec<_> =
                unsolved.iter().map(|each| format!("{}: index", each.name)).collect();
            let mut diagnostic = Diagnostic::error(format!(
                "the arrays do not tell {}",
                quoted(unsolved.iter().map(|each| &*each.name))
            ));
            if let Some(call) = call {
                diagnostic = diagnostic.label(call, "a flat argument has only its length");
            }
            self.diagnostics.push(diagnostic.label(unsolved[0].span, "declared nowhere").help(format!(
                "declare {} among the parameters; a length tells one unknown extent, and none behind a stride or a division",
                quoted(declarations.iter().map(String::as_str))
            )));
        }
    }
}

impl<'a> Body<'a, '_> {
    fn signature(mut self, function: &ast::Function<'a>) -> Signature<'a> {
        let mut generics = &function.generics[..];
        if let Some(extra) = generics.get(MAX_TYPE_PARAMETERS) {
            let message = format!("more than {MAX_TYPE_PARAMETERS} type parameters");
            self.error(Diagnostic::error(message).label(extra.name.span, "one too many"));
            generics = &generics[..MAX_TYPE_PARAMETERS];
        }
        let names = function.params.iter().map(|param| param.0.name);
        let public = names.clone().filter(|_| function.is_kernel).chain([function.name]);
        self.checker.check_public(public, "functions and a kernel's parameters need names");
        self.checker.check_distinct(generics.iter().map(|generic| generic.name));
        self.checker.check_distinct(names.clone());

        let choices: Vec<_> =
            generics.iter().map(|each| self.choices(each, function.is_kernel)).collect();
        self.generics =
            generics.iter().map(|each| (each.name.text, self.infer.fresh(TypeSet::ANY))).collect();
        // While its types are read, a parameter's name is a variable that hides any constant.
        let index = Ty::Scalar(self.infer.known(Type::Index));
        names.for_each(|name| {
            drop(self.declare_value(ast::Binding { name, mutable: false }, &index))
        });
        let inferred = self.inferred_names(function, &index);
        let params = function.params.iter().map(|(_, ty)| {
            self.param_type(ty, &inferred, function.is_kernel)
                .unwrap_or(ParamType::single(Ty::Error, Passing::Value))
        });
        let params = params.collect();
        let result = function
            .result
            .as_ref()
            .map_or(Ok(Ty::UNIT), |ty| self.result_type(ty, function.is_kernel));
        let generics = self.generics.iter().map(|generic| generic.1).zip(choices).collect();
        Signature {
            generics,
            params,
            result: result.unwrap_or(Ty::Error),
            inferred,
            scalars: self.infer,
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

    /// Finds and declares the names in shapes that are neither parameters nor constants.
    fn inferred_names(&mut self, function: &ast::Function<'a>, index: &Ty) -> Vec<ast::Name<'a>> {
        let mut inferred = Vec::new();
        let levels = function.params.iter().flat_map(|(_, ty)| levels(ty));
        for name in levels.flat_map(|level| expressions(level.1)).flat_map(names_in) {
            if self.is_constant(name) || self.local(name.text).is_some() || name.text == "_" {
                continue;
            }
            if inferred.len() == MAX_INFERRED {
                let message = format!("more than the limit of {MAX_INFERRED} extents are inferred");
                self.error(Diagnostic::error(message).label(name.span, "one too many"));
            }
            self.declare_value(ast::Binding { name, mutable: false }, index);
            inferred.push(name);
        }
        inferred
    }

    pub(super) fn is_constant(&mut self, name: ast::Name) -> bool {
        self.local(name.text).is_none()
            && matches!(self.checker.find_item(self.scope, name), Ok(Some(Item::Const(_))) | Err(_))
    }

    pub(super) fn names_a_variable(&self, expr: &ast::Expr<'a>) -> bool {
        names_in(expr)
            .iter()
            .any(|name| matches!(self.local(name.text), Some(Ok(Binding::Place(_)))))
    }

    fn is_made_of_constants(&mut self, expr: &ast::Expr<'a>) -> bool {
        names_in(expr).into_iter().all(|name| self.is_constant(name))
    }

    fn param_type(
        &mut self,
        syntax: &ast::Type<'a>,
        inferred: &[ast::Name],
        is_public: bool,
    ) -> Outcome<ParamType> {
        let param = match &syntax.kind {
            TypeKind::Reference(borrow, referent) => {
                let mutable = *borrow == ast::Borrow::Mutable;
                match referent.kind {
                    TypeKind::Array(..) => self.slice_type(syntax, mutable, inferred)?,
                    _ => ParamType::single(
                        self.written_type(referent)?,
                        Passing::Reference { mutable },
                    ),
                }
            }
            TypeKind::Array(_, extents)
                if extents.is_empty()
                    || !expressions(extents).all(|each| self.is_made_of_constants(each)) =>
            {
                return Err(self.error(
                    Diagnostic::error(
                        "arrays are passed by reference, unless their size is a constant",
                    )
                    .label(syntax.span, "passed by value")
                    .help("write `&[T]`, or `&mut [T]` to change it"),
                ));
            }
            _ => ParamType::single(self.written_type(syntax)?, Passing::Value),
        };
        self.as_member(param.ty.clone(), syntax.span)?;
        let inner_rank = param.ty.shapes().iter().map(Vec::len).max().unwrap_or(0);
        self.check_rank(param.rank + inner_rank, syntax.span)?;
        if is_public {
            self.check_layout(&param.ty, syntax.span)?;
        }
        Ok(param)
    }

    fn slice_type(
        &mut self,
        syntax: &ast::Type<'a>,
        mutable: bool,
        inferred: &[ast::Name],
    ) -> Outcome<ParamType> {
        let all = levels(syntax);
        let is_inferred = |expr| {
            names_in(expr).iter().any(|name| inferred.iter().any(|each| each.text == name.text))
        };
        let has_plain_elements = matches!(all[all.len() - 1].0.kind, TypeKind::Named(name)
            if matches!(self.type_named(name)?, Ty::Scalar(ty) if !self.infer.candidates(ty).is_within(TypeSet::HALVES)));
        let is_declared = |extents: &'_ [ast::Extent<'a>]| !extents.is_empty();
        // With every extent declared, `&[[f32; n]; m]` is a way to write `&[f32; m, n]`. Otherwise the
        // innermost arrays of a constant size are the elements.
        let mut levels = all.iter().take_while(|level| is_declared(level.1)).count().max(1);
        if !has_plain_elements || all.iter().flat_map(|level| expressions(level.1)).any(is_inferred)
        {
            while levels > 1
                && all[levels - 1]
                    .1
                    .iter()
                    .all(|each| each.stride.is_none() && self.is_made_of_constants(&each.len))
            {
                levels -= 1;
            }
        }
        let axes: Vec<_> = all[..levels].iter().flat_map(|level| level.1).collect();
        self.check_rank(axes.len(), syntax.span)?;
        Ok(ParamType {
            ty: self.written_type(all[levels - 1].0)?,
            passing: Passing::Slice { mutable },
            levels,
            rank: axes.len().max(1),
            strided: axes
                .iter()
                .rev()
                .fold(0, |bits, axis| bits << 1 | u64::from(axis.stride.is_some())),
            infers_stride: axes.iter().filter_map(|axis| axis.stride.as_ref()).any(is_inferred),
        })
    }

    fn result_type(&mut self, syntax: &ast::Type<'a>, is_public: bool) -> Outcome<Ty> {
        let ty = self.written_type(syntax)?;
        if !is_public {
            return Ok(ty);
        }
        let parts = if let Ty::Tuple(parts) = &ty { &parts[..] } else { std::slice::from_ref(&ty) };
        parts.iter().try_for_each(|part| self.check_layout(part, syntax.span))?;
        if ty.count() as u64 > MAX_RESULT_SCALARS {
            return Err(self.error(
                Diagnostic::error(format!(
                    "a kernel's result has more than the limit of {MAX_RESULT_SCALARS} scalars"
                ))
                .label(syntax.span, "too large")
                .help("take a `&mut` parameter instead"),
            ));
        }
        Ok(ty)
    }

    /// A type of `signature`, with these types for its parameters.
    pub(super) fn substitute(
        &mut self,
        signature: &Signature,
        ty: &Ty,
        generics: &[Unknown],
    ) -> Ty {
        ty.map(
            &mut |scalar| match signature.generics.iter().position(|generic| generic.0 == scalar) {
                Some(position) => generics[position],
                None => self.infer.fresh(signature.scalars.own_candidates(scalar)),
            },
        )
    }

    /// Narrows the types for a function's type parameters to what its signature asks of them.
    pub(super) fn constrain(
        &mut self,
        signature: &Signature,
        generics: &[Unknown],
        span: Span,
    ) -> Outcome<()> {
        for ((own, _), &given) in signature.generics.iter().zip(generics) {
            if !self.infer.narrow(given, signature.scalars.own_candidates(*own)) {
                let message = format!("there is no `Complex` of {}", self.infer.candidates(given));
                return Err(self.error(
                    Diagnostic::error(message).label(span, "its parts are `f32` or `f64`"),
                ));
            }
        }
        Ok(())
    }

    /// Declares the parameters, all before any extent, since an extent may name a later one. Also
    /// gives the variables of the inferred extents.
    pub(super) fn params(
        &mut self,
        function: &ast::Function<'a>,
        signature: &Signature<'a>,
        generics: &[Unknown],
    ) -> (Vec<typed::Param>, Vec<typed::VariableId>) {
        let (mut params, mut references) = (Vec::new(), Vec::new());
        for (&(binding, _), param) in function.params.iter().zip(&signature.params) {
            let (ty, passing, name) =
                (self.substitute(signature, &param.ty, generics), param.passing, binding.name);
            let leaves = if passing == Passing::Value {
                self.declare_value(binding, &ty)
            } else {
                let mut place = self.reference(name, &ty, param.rank, passing.is_mutable());
                (place.item_rank, place.strided) = (place.rank(), param.strided);
                place.extents.splice(..0, vec![None; param.rank]);
                self.bind(name.text, Ok(Binding::Place(Rc::new(place.clone()))));
                references.push((params.len(), place.clone()));
                place.roots
            };
            let ty: DataType = self.infer.decide_all(&ty).unwrap_or_default();
            params.push(typed::Param {
                name: name.text.into(),
                span: name.span,
                ty,
                passing,
                leaves,
                extents: Vec::new(),
            });
        }
        let index = Ty::Scalar(self.infer.known(Type::Index));
        let first_inferred = self.variables.len();
        for &name in &signature.inferred {
            let _: Vec<Leaf> = self.declare_value(ast::Binding { name, mutable: false }, &index);
        }
        let inferred = (first_inferred..self.variables.len()).collect();
        for (position, mut place) in references {
            let (binding, ty) = &function.params[position];
            let levels = levels(ty).into_iter().take(signature.params[position].levels);
            for (axis, extent) in levels.flat_map(|level| level.1).enumerate() {
                let len = self.extent(&extent.len);
                if len.is_ok() && self.is_made_of_constants(&extent.len) {
                    place.extents[axis] =
                        self.constant_integer(&extent.len).ok().and_then(|len| len.try_into().ok());
                }
                let stride = extent.stride.as_ref().map(|stride| self.extent(stride)).transpose();
                params[position]
                    .extents
                    .extend(len.and_then(|len| Ok(typed::Extent { len, stride: stride? })));
            }
            self.bind(binding.name.text, Ok(Binding::Place(Rc::new(place))));
        }
        (params, inferred)
    }

    fn extent(&mut self, syntax: &ast::Expr<'a>) -> Outcome<typed::Expr> {
        let errors = self.checker.diagnostics.errors();
        let (extent, _) = self.scalar_in(syntax, TypeSet::INTEGERS);
        if errors < self.checker.diagnostics.errors() {
            return Err(Reported);
        }
        let Some(span) = self.beyond_arithmetic(&extent) else { return Ok(extent) };
        Err(self.error(
            Diagnostic::error("an extent is integer arithmetic on scalar parameters and constants")
                .label(span, "not allowed in an extent")
                .help(
                    "extents may use operators, `as`, `min`, `max`, `clamp`, `abs` and `div_ceil`",
                ),
        ))
    }

    /// The first part of an extent that is not integer arithmetic.
    fn beyond_arithmetic(&self, expr: &typed::Expr) -> Option<Span> {
        use Builtin::*;
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) => None,
            ExprKind::Cast(_, _, ty) if !TypeSet::INTEGERS.contains(*ty) => Some(expr.span),
            ExprKind::Parentheses(inner)
            | ExprKind::Negate(inner)
            | ExprKind::Not(inner)
            | ExprKind::Cast(inner, ..) => with_stack(|| self.beyond_arithmetic(inner)),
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
