//! The types of expressions.

use super::Outcome;
use super::body::{Binding, Body};
use super::infer::{Ty, TypeSet, Unknown};
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax};
use crate::typed::{self, Constant, Expr, ExprKind, Type};
use crate::{Diagnostic, FpFlags, Operator, Scalar, Span};

impl<'a> Body<'a, '_> {
    pub(super) fn expression(&mut self, syntax: &ast::Expr<'a>) -> (Expr, Ty) {
        let checked = with_stack(|| self.expression_kind(syntax));
        let (kind, ty) = checked.unwrap_or((ExprKind::Tuple(Vec::new()), Ty::Error));
        (self.node(kind, syntax.span), ty)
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
            Syntax::Name(name) => self.name(name, span)?,
            Syntax::Associated { ty, name } => self.associated(*ty, *name, span)?,
            Syntax::Call { ty, name, arguments } => self.call(*ty, *name, arguments, span)?,
            Syntax::Parentheses(inner) => {
                let (inner, ty) = self.expression(inner);
                (ExprKind::Parentheses(Box::new(inner)), ty)
            }
            Syntax::Tuple(parts) => {
                let (parts, types) =
                    parts.iter().map(|part| self.scalar_in(part, TypeSet::ANY)).unzip();
                (ExprKind::Tuple(parts), Ty::of(types))
            }
            Syntax::Field(tuple, position) => self.field(tuple, *position, span)?,
            Syntax::Index { .. } => {
                let (element, ty) = self.element(syntax)?;
                (ExprKind::Element(element), Ty::Scalar(ty.element))
            }
            Syntax::Negate(inner) => {
                if let Syntax::Number(text) = inner.without_parentheses().kind {
                    return self.number(text, true, span);
                }
                let (inner, ty) = self.operand_of("-", inner, TypeSet::SIGNED);
                (ExprKind::Negate(inner), Ty::Scalar(ty))
            }
            Syntax::Not(inner) => {
                let (inner, ty) = self.operand_of("!", inner, TypeSet::BITS);
                (ExprKind::Not(inner), Ty::Scalar(ty))
            }
            Syntax::Cast(inner, ty) => self.cast(inner, *ty, span)?,
            Syntax::Chain(first, links) => self.chain(first, links),
            Syntax::If { arms, otherwise } => {
                self.may_exit(|this| this.if_else(arms, otherwise.as_ref(), span))
            }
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
            Syntax::List(_) | Syntax::Repeat { .. } => {
                return Err(self.not_a_value(
                    "an array",
                    span,
                    "give it a name with `let` or `const`",
                ));
            }
            Syntax::Borrow(..) => {
                let help = "only arrays are borrowed, in a call or a `let`";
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

    pub(super) fn not_a_value(&mut self, found: &str, span: Span, help: &str) -> super::Reported {
        let message = format!("expected a value, found {found}");
        self.error(Diagnostic::error(message).label(span, "not a scalar").help(help))
    }

    /// The rest of a statement runs only if such an expression did not leave, so it lies deeper.
    fn may_exit(&mut self, check: impl FnOnce(&mut Self) -> (ExprKind, Ty)) -> (ExprKind, Ty) {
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

    fn name(&mut self, name: &str, span: Span) -> Outcome<(ExprKind, Ty)> {
        Ok(match self.lookup(name, span)? {
            Binding::Variables(ids, false) => {
                (ExprKind::Variable(ids.start), Ty::Scalar(self.variables[ids.start].1))
            }
            Binding::Variables(ids, true) => {
                let types = self.variables[ids.clone()].iter().map(|part| part.1).collect();
                let parts = ids.map(|id| self.node(ExprKind::Variable(id), span)).collect();
                (ExprKind::Tuple(parts), Ty::Tuple(types))
            }
            Binding::Constant(ty, value) => self.constant(ty, value, span),
            _ => {
                let help = format!("take one element, as in `{name}[i]`");
                return Err(self.not_a_value(&format!("the array `{name}`"), span, &help));
            }
        })
    }

    fn field(
        &mut self,
        tuple: &ast::Expr<'a>,
        position: usize,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let (tuple, ty) = self.expression(tuple);
        let part = match (&ty, &tuple.kind) {
            (Ty::Error | Ty::Never, _) => return Ok((tuple.kind, ty)),
            (Ty::Tuple(parts), _) => parts.get(position),
            _ => None,
        };
        match part {
            Some(&part) => Ok((ExprKind::Field(Box::new(tuple), position), Ty::Scalar(part))),
            None => {
                let message = format!("{} has no part {position}", self.infer.describe(&ty));
                Err(self.error(Diagnostic::error(message).label(span, "unknown part")))
            }
        }
    }

    fn operand_of(
        &mut self,
        symbol: &str,
        syntax: &ast::Expr<'a>,
        allowed: TypeSet,
    ) -> (Box<Expr>, Unknown) {
        let (operand, ty) = self.scalar_in(syntax, TypeSet::ANY);
        (Box::new(operand), self.applies_to(symbol, ty, allowed, syntax.span))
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
        let message = format!("`{operation}` does not apply to {}", self.infer.candidates(ty));
        self.error(Diagnostic::error(message).label(span, format!("needs {allowed}")));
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
        let (allowed, help) = match to.scalar() {
            Scalar::Bool => (TypeSet::BOOL, "compare it, as in `x != 0`"),
            Scalar::F32 | Scalar::F64 => (TypeSet::NUMBERS, "go through an integer: `as u8`"),
            _ => (TypeSet::ANY, ""),
        };
        if !self.infer.narrow(from, allowed) {
            let message = format!("cannot convert {} to `{to}`", self.infer.candidates(from));
            self.error(Diagnostic::error(message).label(span, "").help(help));
        }
        Ok((ExprKind::Cast(Box::new(inner), to), Ty::Scalar(self.infer.known(to))))
    }

    fn chain(&mut self, first: &ast::Expr<'a>, links: &[ast::Link<'a>]) -> (ExprKind, Ty) {
        let (head, mut ty) = self.scalar_in(first, TypeSet::ANY);
        if links[0].operator == Operator::Ne
            && same_place(first, &links[0].operand)
            && self.infer.candidates(ty).is_within(TypeSet::FLOATS)
        {
            self.warn_of_test("`x != x`", FpFlags::NNAN, links[0].span);
        }
        let mut checked = Vec::with_capacity(links.len());
        for &ast::Link { operator, span, ref operand } in links {
            let check = |this: &mut Self| this.scalar_in(operand, TypeSet::ANY);
            let is_lazy = matches!(operator, Operator::And | Operator::Or);
            let (operand, right) = if is_lazy { self.deeper(check) } else { check(self) };
            ty = self.operation(operator, span, ty, right, operand.span);
            checked.push(typed::Link { operator, span, operand });
        }
        (ExprKind::Chain(Box::new(head), checked), Ty::Scalar(ty))
    }

    /// The type of `left operator right`.
    pub(super) fn operation(
        &mut self,
        operator: Operator,
        span: Span,
        left: Unknown,
        right: Unknown,
        right_span: Span,
    ) -> Unknown {
        use Operator::*;
        let allowed = match operator {
            Add | Sub | Mul | Div | Rem => TypeSet::NUMBERS,
            Shl | Shr => TypeSet::INTEGERS,
            BitAnd | BitOr | BitXor => TypeSet::BITS,
            Eq | Ne | Lt | Le | Gt | Ge => TypeSet::ANY,
            And | Or => TypeSet::BOOL,
        };
        let left = self.applies_to(operator, left, allowed, span);
        if matches!(operator, Shl | Shr) {
            self.applies_to(operator, right, allowed, right_span);
        } else {
            self.expect(left, right, right_span);
        }
        if operator.is_comparison() { self.infer.fresh(TypeSet::BOOL) } else { left }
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
        (Syntax::Chain(a, x), Syntax::Chain(b, y)) => {
            let same = |(x, y): (&ast::Link, &ast::Link)| {
                x.operator == y.operator && with_stack(|| same_place(&x.operand, &y.operand))
            };
            same_place(a, b) && x.len() == y.len() && x.iter().zip(y).all(same)
        }
        _ => false,
    }
}
