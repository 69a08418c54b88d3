//! Calls of helpers and built-ins.

use std::collections::HashMap;

use super::arrays::{ArrayTy, Origin};
use super::body::{Body, Pending};
use super::infer::{Ty, TypeSet, Unknown};
use super::items::Item;
use super::params::ArrayParam;
use super::{Outcome, Reported, counted, suggest};
use crate::builtin::{PRIVATE, PUBLIC, Prototype, Slot};
use crate::syntax::ast;
use crate::typed::{Argument, Builtin, ExprKind, FunctionId, Type, View};
use crate::{Diagnostic, FpFlags, Span};

/// A function whose instance depends on types that may not be known yet.
pub enum Callee {
    Helper(usize, Vec<Unknown>, FpFlags),
    Elementary(&'static Prototype, Unknown, FpFlags),
}

impl<'a> Body<'a, '_> {
    /// Variables never hide functions, so `let max = max(a, b);` leaves `max` callable.
    pub(super) fn call(
        &mut self,
        ty: Option<ast::Name>,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let ty = ty.map(|ty| self.named_type(ty)).transpose()?;
        if ty.is_none()
            && let Some(Item::Function(item)) = self.checker.find_item(self.scope, name)?
        {
            return self.helper_call(item, name, arguments, span);
        }
        if name.text == "len" && ty.is_none() {
            self.check_count(name, 1, arguments)?;
            let (view, _) = self.view(&arguments[0])?;
            return Ok((ExprKind::Len(view), Ty::Scalar(self.infer.known(Type::Index))));
        }
        let private = if self.in_library() { PRIVATE } else { &[] };
        if let Some(prototype) = PUBLIC.iter().chain(private).find(|each| each.name == name.text) {
            return self.builtin_call(prototype, ty, name, arguments, span);
        }
        let builtins = PUBLIC.iter().map(|each| each.name).chain(["len"]);
        let help = suggest::for_function(name.text)
            .or_else(|| self.checker.missing_item_help(self.scope, name.text, builtins));
        let diagnostic = Diagnostic::error(format!("cannot find the function `{}`", name.text));
        Err(self.error(Diagnostic { help, ..diagnostic.label(name.span, "unknown function") }))
    }

    pub(super) fn check_count(
        &mut self,
        name: ast::Name,
        count: usize,
        given: &[ast::Expr],
    ) -> Outcome<()> {
        if given.len() == count {
            return Ok(());
        }
        let message = format!("`{}` takes {}", name.text, counted(count, "argument", "arguments"));
        Err(self
            .error(Diagnostic::error(message).label(name.span, format!("given {}", given.len()))))
    }

    fn builtin_call(
        &mut self,
        prototype: &'static Prototype,
        ty: Option<Type>,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        self.check_count(name, prototype.operands.len(), arguments)?;
        let t = self.infer.fresh(ty.map_or(TypeSet::ANY, TypeSet::of));
        let mut operands = Vec::new();
        if let Some(Slot::T) = prototype.operands.first() {
            operands.push(self.scalar_of(&arguments[0], t));
        }
        let at = operands.first().map_or(name.span, |first| first.span);
        let t = self.applies_to(name.text, t, prototype.domain, at);
        for (argument, &slot) in arguments.iter().zip(prototype.operands).skip(operands.len()) {
            let expected = self.slot(slot, t, argument.span);
            operands.push(self.scalar_of(argument, expected));
        }
        let results: Vec<_> =
            prototype.results.iter().map(|&slot| self.slot(slot, t, span)).collect();
        match prototype.builtin {
            Some(Builtin::IsNan) => self.warn_of_test("`is_nan`", FpFlags::NNAN, span),
            Some(Builtin::IsFinite) => self.warn_of_test("`is_finite`", FpFlags::NINF, span),
            Some(Builtin::SaturatingSub) => self.pending.push(Pending::SaturatingSub(t, name.span)),
            _ => {}
        }
        let kind = match prototype.builtin {
            Some(builtin) => {
                self.builtin_types.push(results[0]);
                ExprKind::Builtin(builtin, operands, self.builtin_types.len() - 1)
            }
            None => {
                let arguments = operands.into_iter().map(Argument::Scalar).collect();
                self.defer_call(Callee::Elementary(prototype, t, self.flags), arguments, span)
            }
        };
        Ok((kind, Ty::of(results)))
    }

    /// Whoever writes this thinks of `usize`, which stops at zero.
    pub(super) fn settle_saturating_sub(&mut self, ty: Unknown, span: Span) {
        if self.infer.decide(ty) == Some(Type::Index) {
            self.error(
                Diagnostic::error("`saturating_sub` does not apply to `index`")
                    .label(span, "`index` is signed, so this would not stop at zero")
                    .help("write `max(a - b, 0)`"),
            );
        }
    }

    fn slot(&mut self, slot: Slot, t: Unknown, span: Span) -> Unknown {
        match slot {
            Slot::T => t,
            Slot::AnyInteger => self.infer.fresh(TypeSet::INTEGERS),
            Slot::Fixed(scalar) => self.infer.known(Type::Scalar(scalar)),
            Slot::Derived(map) => {
                let candidates = self.infer.candidates(t).iter().map(map).collect();
                let to = self.infer.fresh(candidates);
                self.pending.push(Pending::Derived { from: t, to, map, span });
                to
            }
        }
    }

    fn defer_call(&mut self, callee: Callee, arguments: Vec<Argument>, span: Span) -> ExprKind {
        let slot = self.callees.len();
        self.callees.push(0);
        self.pending.push(Pending::Call { slot, callee, depth: self.depth + 1, span });
        ExprKind::Call(slot, arguments)
    }

    fn helper_call(
        &mut self,
        item: usize,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let signature = self.checker.functions[item].signature.clone();
        self.check_count(name, signature.params.len(), arguments)?;
        let generics: Vec<_> =
            (signature.generics.iter())
                .map(|listed| {
                    if listed.is_empty() { TypeSet::ANY } else { listed.iter().copied().collect() }
                })
                .map(|candidates| self.infer.fresh(candidates))
                .collect();
        let changes_array =
            signature.params.iter().any(|param| param.1.is_some_and(|array| array.mutable));
        self.effects += usize::from(changes_array || signature.results.is_empty());
        let mut checked = Vec::new();
        let mut passed = HashMap::new();
        for (argument, &(written, array)) in arguments.iter().zip(&signature.params) {
            let expected = self.substitute(written, &generics);
            let Some(param) = array else {
                checked.push(Argument::Scalar(self.scalar_of(argument, expected)));
                continue;
            };
            let Ok((view, ty)) = self.array_argument(argument, expected, param) else { continue };
            let (mutable, first) = *passed.entry(ty.root).or_insert((param.mutable, argument.span));
            if first != argument.span && (mutable || param.mutable) {
                self.error(
                    Diagnostic::error("a mutable array is passed twice in one call")
                        .label(argument.span, "passed again here")
                        .label(first, "first passed here")
                        .help("pass it once, with the positions of its parts"),
                );
            }
            checked.push(Argument::Array(view));
        }
        let results = signature.results.iter().map(|&ty| self.substitute(ty, &generics)).collect();
        Ok((
            self.defer_call(Callee::Helper(item, generics, self.flags), checked, span),
            Ty::of(results),
        ))
    }

    fn array_argument(
        &mut self,
        argument: &ast::Expr<'a>,
        element: Unknown,
        param: ArrayParam,
    ) -> Outcome<(View, ArrayTy)> {
        let (view, ty) = self.view(argument)?;
        let span = argument.span;
        self.expect_elements(element, ty.element, span);
        if param.mutable {
            self.check_writable(&view, &ty)?;
            if ty.origin != Origin::Borrowed {
                let diagnostic = Diagnostic::error("the function changes this array");
                self.error(diagnostic.label(span, "not borrowed").help("put `&mut` before it"));
            }
        }
        let refusal = if ty.rank != param.rank && ty.rank != 1 && param.rank != 1 {
            format!("expected {}, found {}", counted(param.rank, "axis", "axes"), ty.rank)
        } else if ty.strided != 0 && param.rank == 1 {
            "its rows are not adjacent, so it is not a flat array".to_owned()
        } else {
            return Ok((view, ty));
        };
        Err(self.error(Diagnostic::error("mismatched shapes").label(span, refusal)))
    }

    pub(super) fn settle_callee(&mut self, callee: Callee, span: Span) -> Outcome<FunctionId> {
        let (item, types, flags) = match callee {
            Callee::Helper(item, generics, flags) => {
                let types = generics.into_iter().map(|ty| self.infer.decide(ty).ok_or(Reported));
                (item, types.collect::<Outcome<_>>()?, flags)
            }
            Callee::Elementary(prototype, ty, flags) => {
                let ty = self.infer.decide(ty).ok_or(Reported)?;
                (self.elementary(prototype, ty, flags, span)?, Vec::new(), flags)
            }
        };
        Ok(self.checker.instance(item, types, flags))
    }

    fn elementary(
        &mut self,
        prototype: &Prototype,
        ty: Type,
        flags: FpFlags,
        span: Span,
    ) -> Outcome<usize> {
        let name = format!("{}_{ty}", prototype.name);
        let relaxed = flags.contains(FpFlags::AFN).then(|| format!("{name}_afn"));
        let item =
            relaxed.iter().chain([&name]).find_map(|name| self.checker.library_function(name));
        let fits = |&item: &usize| {
            let signature = &self.checker.functions[item].signature;
            signature.generics.is_empty()
                && signature.params.len() == prototype.operands.len()
                && signature.results.len() == prototype.results.len()
        };
        item.filter(fits).ok_or_else(|| {
            let message = format!("the library of elementary functions has no fitting `{name}`");
            self.error(Diagnostic::error(message).label(span, "needed here"))
        })
    }
}
