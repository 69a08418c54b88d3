//! The types of expressions.

use super::Outcome;
use super::body::Body;
use super::infer::{TypeSet, Unknown};
use super::places::Operand;
use super::types::Ty;
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax};
use crate::typed::{self, Constant, Expr, ExprKind, Type};
use crate::{Diagnostic, FpFlags, LoopHints, Operator, Scalar, Span};

impl<'a> Body<'a, '_> {
    pub(super) fn expression(&mut self, syntax: &ast::Expr<'a>) -> (Expr, Ty) {
        let checked = with_stack(|| self.expression_kind(syntax));
        self.measured(checked, syntax.span)
    }

    pub(super) fn measured(&mut self, checked: Outcome<(ExprKind, Ty)>, span: Span) -> (Expr, Ty) {
        let (kind, ty) = checked.unwrap_or((ExprKind::Tuple(Vec::new()), Ty::Error));
        self.untyped += usize::from(matches!(ty, Ty::Error));
        // Each scalar is an operation, but for those that a loop fills in or copies.
        let per_operation = if let ExprKind::Pick(..) | ExprKind::Copy(_) = kind { 256 } else { 1 };
        self.measure.size += (ty.count().saturating_sub(1) / per_operation) as u64;
        (self.node(kind, span), ty)
    }

    /// An expression whose type is one of `allowed`.
    pub(super) fn scalar_in(
        &mut self,
        syntax: &ast::Expr<'a>,
        allowed: TypeSet,
    ) -> (Expr, Unknown) {
        let expected = self.infer.fresh(allowed);
        let (expr, ty) = self.expression(syntax);
        let agreed = self.agree(&Ty::Scalar(expected), &ty, syntax.span);
        match (agreed.map_err(|mismatch| self.error(mismatch)), ty) {
            (Ok(()), Ty::Scalar(found)) => (expr, found),
            (Ok(()), Ty::Never) => (expr, expected),
            _ => (expr, self.infer.fresh(TypeSet::ERROR)),
        }
    }

    /// An expression of the type `expected`.
    pub(super) fn scalar_of(&mut self, syntax: &ast::Expr<'a>, expected: Unknown) -> Expr {
        let (expr, ty) = self.expression(syntax);
        self.expect_ty(&Ty::Scalar(expected), &ty, syntax.span);
        expr
    }

    fn expression_kind(&mut self, syntax: &ast::Expr<'a>) -> Outcome<(ExprKind, Ty)> {
        let span = syntax.span;
        self.may_continue(span)?;
        Ok(match &syntax.kind {
            Syntax::Number(text) => self.number(text, false, span)?,
            Syntax::Byte(byte) => {
                let value = Constant::from_int(Scalar::U8, (*byte).into());
                self.constant(Type::Scalar(value.ty), value, span)
            }
            Syntax::Bool(value) => {
                self.constant(Type::Scalar(Scalar::Bool), Constant::from_bool(*value), span)
            }
            Syntax::Name(_) | Syntax::Field(..) | Syntax::Index { .. } | Syntax::Dereference(_) => {
                match self.operand(syntax)? {
                    Operand::Place(place) => self.read(place)?,
                    Operand::Value(value, ty) => (value.kind, ty),
                }
            }
            Syntax::Associated { ty, name } => self.associated(*ty, *name, span)?,
            Syntax::Call { ty, name, arguments } => self.call(*ty, *name, arguments, span)?,
            Syntax::Parentheses(inner) => {
                let (inner, ty) = self.expression(inner);
                (ExprKind::Parentheses(Box::new(inner)), ty)
            }
            Syntax::Tuple(parts) => self.tuple(parts, span)?,
            Syntax::List(items) => self.list(items, span)?,
            Syntax::Repeat { value, counts } => self.repeat(value, counts, span)?,
            Syntax::Struct { name, fields, base } => {
                self.struct_value(*name, fields, base.as_deref(), span)?
            }
            Syntax::Negate(inner) => {
                if let Syntax::Number(text) = inner.without_parentheses().kind {
                    return self.number(text, true, span);
                }
                let (inner, ty) = match self.expression(inner) {
                    complex @ (_, Ty::Complex(_)) => complex,
                    (inner, ty) => {
                        let ty = self.scalar_operand("-", &ty, TypeSet::SIGNED, inner.span);
                        (inner, Ty::Scalar(ty))
                    }
                };
                (ExprKind::Negate(Box::new(inner)), ty)
            }
            Syntax::Not(inner) => {
                let (inner, ty) = self.expression(inner);
                let ty = self.scalar_operand("!", &ty, TypeSet::BITS, inner.span);
                (ExprKind::Not(Box::new(inner)), Ty::Scalar(ty))
            }
            Syntax::Cast(inner, ty) => self.cast(inner, *ty, span)?,
            Syntax::Chain(first, links) => self.chain(first, links),
            Syntax::If { arms, otherwise } => {
                self.may_exit(|this| this.if_else(arms, otherwise.as_ref(), span))
            }
            Syntax::Match(value, arms) => self.may_exit(|this| this.match_cases(value, arms))?,
            Syntax::Loop(source) => self.loop_value(source, LoopHints::default(), span)?,
            Syntax::Block(words, block) => self.may_exit(|this| {
                this.scoped(|this| {
                    if !words.is_empty() {
                        let flags = this.own_flags();
                        this.flags = this.checker.fp_words(words.iter().copied(), flags);
                    }
                    let (block, ty) = this.block(block);
                    (ExprKind::Block(block), ty)
                })
            }),
            Syntax::Borrow(..) => {
                let help = "a reference belongs in a `let`, or goes to a parameter with `&`";
                return Err(self.not_a_value("a reference", span, help));
            }
            Syntax::Range { .. } => {
                return Err(self.not_a_value(
                    "a range",
                    span,
                    "a range belongs in `for` or in `&x[..]`",
                ));
            }
        })
    }

    /// An expression that loop pragmas may stand before.
    pub(super) fn hinted(&mut self, syntax: &ast::Expr<'a>, hints: LoopHints) -> (Expr, Ty) {
        let Syntax::Loop(source) = &syntax.kind else { return self.expression(syntax) };
        let checked = self.loop_value(source, hints, syntax.span);
        self.measured(checked, syntax.span)
    }

    fn loop_value(
        &mut self,
        syntax: &ast::Loop<'a>,
        hints: LoopHints,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let keyword =
            Span { len: syntax.label.map_or("loop".len() as u32, |label| label.span.len), ..span };
        let (block, ty) = self.may_exit(|this| this.a_loop(syntax, hints, keyword))?;
        Ok((ExprKind::Block(block), ty))
    }

    pub(super) fn not_a_value(&mut self, found: &str, span: Span, help: &str) -> super::Reported {
        let message = format!("expected a value, found {found}");
        self.error(Diagnostic::error(message).label(span, "not a value").help(help))
    }

    /// The rest of a statement runs only if such an expression did not leave, so it lies deeper.
    pub(super) fn may_exit<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let exits = self.exits;
        let checked = self.deeper(check);
        self.depth += u32::from(self.exits > exits);
        checked
    }

    pub(super) fn deeper<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        self.depth += 1;
        self.measure.depth = self.measure.depth.max(self.depth);
        let checked = check(self);
        self.depth = depth;
        checked
    }

    fn scalar_operand(
        &mut self,
        operation: impl std::fmt::Display,
        ty: &Ty,
        allowed: TypeSet,
        span: Span,
    ) -> Unknown {
        match ty {
            Ty::Scalar(ty) => return self.applies_to(operation, *ty, allowed, span),
            Ty::Never => return self.infer.fresh(allowed),
            Ty::Error => {}
            _ => {
                let message =
                    format!("`{operation}` does not apply to {}", self.infer.describe(ty));
                self.error(Diagnostic::error(message).label(span, format!("needs {allowed}")));
            }
        }
        self.infer.fresh(TypeSet::ERROR)
    }

    /// Narrows `ty` to the types that an operation has a meaning for.
    pub(super) fn applies_to(
        &mut self,
        operation: impl std::fmt::Display,
        ty: Unknown,
        allowed: TypeSet,
        span: Span,
    ) -> Unknown {
        if self.infer.narrow(ty, allowed) {
            return ty;
        }
        let found = self.infer.candidates(ty);
        let diagnostic = Diagnostic::error(format!("`{operation}` does not apply to {found}"));
        let help = found
            .is_within(TypeSet::HALVES)
            .then(|| "a half float is only for storage; convert it with `as f32`".into());
        let help = help.or_else(|| super::suggest::for_other_type(&operation.to_string(), found));
        self.error(Diagnostic { help, ..diagnostic.label(span, format!("needs {allowed}")) });
        self.infer.fresh(TypeSet::ERROR)
    }

    fn cast(
        &mut self,
        syntax: &ast::Expr<'a>,
        to: ast::Name,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let (inner, from) = self.scalar_in(syntax, TypeSet::ANY);
        let to = self.named_type(to)?;
        // As in Rust, a literal is made in the type that it is cast to, if it can be.
        if let Syntax::Number(_) = syntax.without_parentheses().kind {
            self.infer.narrow(from, TypeSet::of(to));
        }
        let (allowed, help) = match to {
            Type::Scalar(Scalar::Bool) => (TypeSet::BOOL, "compare it, as in `x != 0`"),
            _ if TypeSet::REALS.contains(to) => {
                (TypeSet::NUMBERS.or(TypeSet::HALVES), "go through an integer: `as u8`")
            }
            _ => (TypeSet::ANY, ""),
        };
        if !self.infer.narrow(from, allowed) {
            let message = format!("cannot convert {} to `{to}`", self.infer.candidates(from));
            self.error(Diagnostic::error(message).label(span, "").help(help));
        }
        Ok((
            ExprKind::Cast(Box::new(inner), self.type_slot(from), to),
            Ty::Scalar(self.infer.known(to)),
        ))
    }

    fn chain(&mut self, first: &ast::Expr<'a>, links: &[ast::Link<'a>]) -> (ExprKind, Ty) {
        let (head, mut ty) = self.expression(first);
        if links[0].operator == Operator::Ne
            && same_place(first, &links[0].operand)
            && matches!(ty, Ty::Scalar(ty) if self.infer.candidates(ty).is_within(TypeSet::FLOATS))
        {
            self.warn_of_test("`x != x`", FpFlags::NNAN, links[0].span);
        }
        let mut checked = Vec::with_capacity(links.len());
        for &ast::Link { operator, span, ref operand } in links {
            let check = |this: &mut Self| this.expression(operand);
            let is_lazy = matches!(operator, Operator::And | Operator::Or);
            let (operand, right) = if is_lazy { self.deeper(check) } else { check(self) };
            ty = self.operation(operator, span, &ty, &right, operand.span);
            checked.push(typed::Link { operator, span, operand });
        }
        (ExprKind::Chain(Box::new(head), checked), ty)
    }

    /// The type of `left operator right`.
    pub(super) fn operation(
        &mut self,
        operator: Operator,
        span: Span,
        left: &Ty,
        right: &Ty,
        right_span: Span,
    ) -> Ty {
        use Operator::*;
        match (operator, left, right) {
            (Add | Sub | Mul | Div, &Ty::Complex(part), other)
            | (Add | Sub | Mul | Div, other, &Ty::Complex(part)) => {
                let expected =
                    if let Ty::Complex(_) = other { Ty::Complex(part) } else { Ty::Scalar(part) };
                self.expect_ty(&expected, other, right_span);
                // Bounds the real operations of a division.
                self.measure.size += if operator == Div { 40 } else { 5 };
                return Ty::Complex(part);
            }
            (Eq | Ne, Ty::Complex(_) | Ty::Struct(_) | Ty::Tuple(_) | Ty::Array(..), _)
                if left.count() > 0 =>
            {
                self.expect_ty(left, right, right_span);
                self.measure.size += 2 * left.count() as u64;
                for leaf in self.infer.leaves(left) {
                    self.applies_to(operator, leaf, TypeSet::ORDERED, span);
                }
                return Ty::Scalar(self.infer.fresh(TypeSet::BOOL));
            }
            _ => {}
        }
        let allowed = match operator {
            Add | Sub | Mul | Div | Rem => TypeSet::NUMBERS,
            Shl | Shr => TypeSet::INTEGERS,
            BitAnd | BitOr | BitXor => TypeSet::BITS,
            Eq | Ne | Lt | Le | Gt | Ge => TypeSet::ORDERED,
            And | Or => TypeSet::BOOL,
        };
        let left = self.scalar_operand(operator, left, allowed, span);
        match right {
            _ if matches!(operator, Shl | Shr) => {
                _ = self.scalar_operand(operator, right, allowed, right_span)
            }
            Ty::Error => {
                let wrong = self.infer.fresh(TypeSet::ERROR);
                self.expect(left, wrong, right_span);
            }
            Ty::Scalar(_) => self.expect_ty(&Ty::Scalar(left), right, right_span),
            _ if self.infer.candidates(left) == TypeSet::ERROR => {}
            _ => self.expect_ty(&Ty::Scalar(left), right, right_span),
        }
        Ty::Scalar(if operator.is_comparison() { self.infer.fresh(TypeSet::BOOL) } else { left })
    }

    /// Warns of a test for a value that `flag` assumes away.
    pub(super) fn warn_of_test(&mut self, test: &str, flag: FpFlags, span: Span) {
        if self.flags.contains(flag) {
            let value = if flag == FpFlags::NNAN { "NaN" } else { "infinite" };
            self.warn(
                Diagnostic::warning(format!("{test} is used under `{flag}`"))
                    .label(span, format!("assumes that its operand is not {value}"))
                    .help(format!("compute and test the value inside `fp(no_{flag}) {{ .. }}`")),
            );
        }
    }

    fn if_else(
        &mut self,
        arms: &[(ast::Expr<'a>, ast::Block<'a>)],
        otherwise: Option<&ast::Block<'a>>,
        span: Span,
    ) -> (ExprKind, Ty) {
        let mut ty = if otherwise.is_some() { Ty::Never } else { Ty::UNIT };
        let mut branch = |this: &mut Self, syntax: &ast::Block<'a>| {
            let (block, found) = this.block(syntax);
            let at = syntax.tail.as_ref().map_or(syntax.end, |tail| tail.span);
            match this.agree(&ty, &found, at) {
                Ok(()) if matches!(ty, Ty::Never) => ty = found,
                Ok(()) => {}
                Err(mismatch) => {
                    let no_else = Diagnostic::error("this `if` gives a value but has no `else`")
                        .label(at, "the value")
                        .label(Span { len: 2, ..span }, "needs an `else`");
                    this.error(if otherwise.is_some() { mismatch } else { no_else });
                    ty = Ty::Error;
                }
            }
            block
        };
        let mut checked = Vec::new();
        for (condition, body) in arms {
            let (condition, rare) = match &condition.kind {
                Syntax::Call { name, arguments, .. }
                    if self.in_library() && name.text == "unlikely" && arguments.len() == 1 =>
                {
                    (&arguments[0], true)
                }
                _ => (condition, false),
            };
            let depth = self.depth;
            let (condition, _) = self.scalar_in(condition, TypeSet::BOOL);
            checked.push(typed::Arm { condition, rare, body: branch(self, body) });
            self.depth = depth;
        }
        let otherwise = otherwise.map(|block| branch(self, block)).unwrap_or_default();
        (ExprKind::If { arms: checked, otherwise }, ty)
    }
}

/// Whether two expressions plainly name the same variable or element.
fn same_place(a: &ast::Expr, b: &ast::Expr) -> bool {
    match (&a.without_parentheses().kind, &b.without_parentheses().kind) {
        (Syntax::Name(a), Syntax::Name(b)) | (Syntax::Number(a), Syntax::Number(b)) => a == b,
        (Syntax::Index { array: a, subscripts: i }, Syntax::Index { array: b, subscripts: j }) => {
            same_place(a, b) && i.len() == j.len() && i.iter().zip(j).all(|(i, j)| same_place(i, j))
        }
        (Syntax::Field(a, x), Syntax::Field(b, y)) => x.text == y.text && same_place(a, b),
        (Syntax::Chain(a, x), Syntax::Chain(b, y)) => {
            let same = |(x, y): (&ast::Link, &ast::Link)| {
                x.operator == y.operator && with_stack(|| same_place(&x.operand, &y.operand))
            };
            same_place(a, b) && x.len() == y.len() && x.iter().zip(y).all(same)
        }
        _ => false,
    }
}
