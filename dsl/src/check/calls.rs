//! Calls, and those of built-ins in particular.

use super::aggregates::once;
use super::body::{Body, Pending};
use super::infer::{TypeSet, Unknown};
use super::items::Item;
use super::methods::METHODS;
use super::types::Ty;
use super::{Outcome, Reported, counted, suggest};
use crate::builtin::{PRIVATE, PUBLIC, Prototype, Slot};
use crate::syntax::ast;
use crate::typed::{Argument, Builtin, Call, ExprKind, FunctionId, Type};
use crate::{Diagnostic, FpFlags, Span};

/// A function whose instance depends on types that may not be known yet.
pub enum Callee {
    Helper {
        item: usize,
        generics: Vec<Unknown>,
        flags: FpFlags,
        /// If it infers extents: for each argument, whether it has the axes of its parameter.
        shaped: Option<Vec<bool>>,
    },
    Elementary(&'static Prototype, Unknown, FpFlags),
}

const COMPLEX_METHODS: [&str; 5] = ["re", "im", "conj", "norm_sqr", "norm"];

impl<'a> Body<'a, '_> {
    /// Variables never hide functions, so `let max = max(a, b);` leaves `max` callable.
    pub(super) fn call(
        &mut self,
        ty: Option<ast::Name>,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        self.receiver =
            arguments.first().map(|first| first.span).filter(|&first| first < name.span);
        let is_complex = ty.is_some_and(|ty| ty.text == "Complex");
        if is_complex {
            return self.complex_call(name, arguments, span);
        }
        let ty = ty.map(|ty| self.named_type(ty)).transpose()?;
        if ty.is_none()
            && let Some(Item::Function(item)) = self.checker.find_item(self.scope, name)?
        {
            return self.helper_call(item, name, arguments, span);
        }
        if ty.is_none() {
            self.refuse_iterator(name, arguments)?;
        }
        if let Some(&(_, count)) = METHODS.iter().find(|method| method.0 == name.text)
            && (ty.is_none() || name.text.ends_with("_bytes"))
        {
            self.check_count(name, count, arguments)?;
            return self.method(ty, name, arguments, span);
        }
        if COMPLEX_METHODS.contains(&name.text) && ty.is_none() {
            return self.complex_call(name, arguments, span);
        }
        let private = if self.in_library() { PRIVATE } else { &[] };
        if let Some(prototype) = PUBLIC.iter().chain(private).find(|each| each.name == name.text) {
            return self.builtin_call(prototype, ty, name, arguments, span);
        }
        let builtins = PUBLIC
            .iter()
            .map(|each| each.name)
            .chain(METHODS.map(|method| method.0))
            .chain(COMPLEX_METHODS);
        let help = suggest::for_function(name.text, arguments.len())
            .or_else(|| suggest::respelled(name.text, builtins))
            .or_else(|| self.checker.missing_item_help(self.scope, name.text, [].into_iter()));
        let diagnostic = Diagnostic::error(format!("cannot find the function `{}`", name.text));
        Err(self.error(Diagnostic { help, ..diagnostic.label(name.span, "unknown function") }))
    }

    /// Fails if the call is part of a chain that starts with a range, or with `iter` or the like.
    fn refuse_iterator(&mut self, name: ast::Name, arguments: &[ast::Expr<'a>]) -> Outcome<()> {
        let (mut name, mut arguments, mut chain) = (name, arguments, Vec::new());
        while self.checker.find_item(self.scope, name)?.is_none() {
            chain.push(name.text);
            let receiver = arguments.first().map(|first| &first.without_parentheses().kind);
            if suggest::starts_iterator(name.text)
                || matches!(receiver, Some(ast::ExprKind::Range { .. }))
            {
                let diagnostic =
                    Diagnostic::error("the kernel language has no iterators").label(name.span, "");
                return Err(self.error(diagnostic.help(suggest::for_iterator(&chain))));
            }
            let Some(ast::ExprKind::Call { ty: None, name: inner, arguments: given }) = receiver
            else {
                break;
            };
            (name, arguments) = (*inner, given);
        }
        Ok(())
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

    fn complex_call(
        &mut self,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let part = self.infer.fresh(TypeSet::FLOATS);
        if name.text == "new" {
            self.check_count(name, 2, arguments)?;
            let parts = arguments.iter().map(|argument| self.scalar_of(argument, part));
            return Ok((ExprKind::Tuple(parts.collect()), Ty::Complex(part)));
        }
        if !COMPLEX_METHODS.contains(&name.text) {
            let diagnostic =
                Diagnostic::error(format!("`Complex` has no function `{}`", name.text));
            let help = format!("it has new, {}", COMPLEX_METHODS.join(", "));
            return Err(self.error(diagnostic.label(name.span, "unknown function").help(help)));
        }
        self.check_count(name, 1, arguments)?;
        let z = Box::new(self.value_of(&arguments[0], &Ty::Complex(part)));
        let kind = match name.text {
            "re" => ExprKind::Pick(z, vec![once(0..1)]),
            "im" => ExprKind::Pick(z, vec![once(1..2)]),
            "conj" => return Ok((ExprKind::Conjugate(z), Ty::Complex(part))),
            "norm_sqr" => ExprKind::NormSqr(z),
            _ if self.flags.contains(FpFlags::ALGEBRA) => {
                let square = self.node(ExprKind::NormSqr(z), span);
                ExprKind::Builtin(Builtin::Sqrt, vec![square], self.type_slot(part))
            }
            _ => {
                let hypot = PUBLIC.iter().find(|each| each.name == "hypot").expect("it is listed");
                self.defer_call(
                    Callee::Elementary(hypot, part, self.flags),
                    vec![Argument::Value(*z)],
                    Vec::new(),
                    span,
                )
            }
        };
        Ok((kind, Ty::Scalar(part)))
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
            Some(builtin) => ExprKind::Builtin(builtin, operands, self.type_slot(results[0])),
            None => {
                let arguments = operands.into_iter().map(Argument::Value).collect();
                self.defer_call(
                    Callee::Elementary(prototype, t, self.flags),
                    arguments,
                    Vec::new(),
                    span,
                )
            }
        };
        Ok((kind, Ty::of(results.into_iter().map(Ty::Scalar).collect())))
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
            Slot::AnyInteger if self.infer.candidates(t) == TypeSet::ERROR => t,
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

    pub(super) fn defer_call(
        &mut self,
        callee: Callee,
        arguments: Vec<Argument>,
        disjoint: Vec<[usize; 2]>,
        span: Span,
    ) -> ExprKind {
        let slot = self.callees.len();
        self.callees.push(0);
        self.pending.push(Pending::Call {
            slot,
            callee,
            depth: self.depth + 1,
            copies: self.copies,
            span,
        });
        ExprKind::Call(Call { callee: slot, arguments, disjoint })
    }

    pub(super) fn settle_callee(&mut self, callee: Callee, span: Span) -> Outcome<FunctionId> {
        match callee {
            Callee::Helper { item, generics, flags, shaped } => {
                let types = generics.into_iter().map(|ty| self.infer.decide(ty).ok_or(Reported));
                let id = self.checker.instance(item, types.collect::<Outcome<_>>()?, flags);
                self.checker.inferring_calls.extend(shaped.map(|shaped| (id, shaped, span)));
                Ok(id)
            }
            Callee::Elementary(prototype, ty, flags) => {
                let ty = self.infer.decide(ty).ok_or(Reported)?;
                let item = self.elementary(prototype, ty, flags, span)?;
                Ok(self.checker.instance(item, Vec::new(), flags))
            }
        }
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
            let signature = self.checker.signature(item);
            signature.generics.is_empty()
                && signature.params.len() == prototype.operands.len()
                && signature.result.count() == prototype.results.len()
        };
        item.filter(fits).ok_or_else(|| {
            let message = format!("the library of elementary functions has no fitting `{name}`");
            self.error(Diagnostic::error(message).label(span, "needed here"))
        })
    }
}
