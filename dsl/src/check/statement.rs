//! Blocks and statements.

use std::rc::Rc;

use super::Outcome;
use super::body::{Binding, Body};
use super::infer::TypeSet;
use super::places::Operand;
use super::pragmas::BlockPragmas;
use super::types::Ty;
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax, StatementKind as Written};
use crate::typed::{self, Expr, ExprKind, StatementKind, Target};
use crate::{Diagnostic, LoopHints, Operator, Span};

/// A value of more scalars than this is copied by loops.
const MOST_MOVED: usize = 32;

impl<'a> Body<'a, '_> {
    pub(super) fn block(&mut self, syntax: &ast::Block<'a>) -> (typed::Block, Ty) {
        with_stack(|| self.scoped(|this| this.statements(syntax)))
    }

    fn statements(&mut self, syntax: &ast::Block<'a>) -> (typed::Block, Ty) {
        let mut block = typed::Block::default();
        let mut pragmas = BlockPragmas::default();
        let depth = self.depth;
        let level = self.statement_starts.len();
        self.statement_starts.push(0);
        let mut consts = self.declare_block_consts(syntax)..;
        for statement in &syntax.statements {
            self.statement_starts[level] = self.bound.len();
            if let Written::Pragma(pragma) = &statement.kind {
                self.block_pragma(pragma, &mut pragmas);
                continue;
            }
            let is_loop = match &statement.kind {
                Written::Expr { value, .. } => matches!(value.kind, Syntax::Loop(_)),
                kind => matches!(kind, Written::Loop(_)),
            };
            let hints = self.take_hints(&mut pragmas, is_loop);
            let (span, flags) = (statement.span, self.flags);
            if let Written::Const(syntax) = &statement.kind {
                let value = self.block_const(consts.start, span);
                self.bind(syntax.name.text, value);
                consts.start += 1;
                continue;
            }
            match self.statement(statement, hints, &mut block.diverges) {
                Ok(kind) => block.statements.push(typed::Statement { kind, span, flags }),
                // It might have been a `return`.
                Err(_) => block.diverges = true,
            }
            self.measure.size += 1;
            self.depth = depth;
        }
        let ends_in_loop =
            syntax.tail.as_ref().is_some_and(|tail| matches!(tail.kind, Syntax::Loop(_)));
        let hints = self.take_hints(&mut pragmas, ends_in_loop);
        self.statement_starts[level] = self.bound.len();
        let (tail, ty) = syntax.tail.as_ref().map(|tail| self.hinted(tail, hints)).unzip();
        self.statement_starts.pop();
        block.tail = tail.map(Box::new);
        let ty = match ty.unwrap_or(Ty::UNIT) {
            Ty::Tuple(parts) if parts.is_empty() && block.diverges => Ty::Never,
            ty => ty,
        };
        block.diverges |= matches!(ty, Ty::Never);
        let specializations = pragmas.specializations.into_iter().rev();
        (specializations.fold(block, |block, each| self.specialize(block, each)), ty)
    }

    /// Sets `diverges` if control never gets past the statement.
    fn statement(
        &mut self,
        syntax: &ast::Statement<'a>,
        hints: LoopHints,
        diverges: &mut bool,
    ) -> Outcome<StatementKind> {
        let span = syntax.span;
        self.may_continue(span)?;
        let effects = self.effects;
        self.effects +=
            usize::from(!matches!(syntax.kind, Written::Let { .. } | Written::Expr { .. }));
        Ok(match &syntax.kind {
            Written::Let { pattern: ast::Pattern::One(binding), ty, value }
                if self.is_reference(ty.as_ref(), value) =>
            {
                let declared = self.let_reference(*binding, ty.as_ref(), value);
                declared.inspect_err(|&error| self.bind(binding.name.text, Err(error)))?
            }
            Written::Let { pattern: ast::Pattern::One(binding), ty, value }
                if self.is_sized_at_run_time(value) =>
            {
                let declared = self.let_allocated(*binding, ty.as_ref(), value);
                declared.inspect_err(|&error| self.bind(binding.name.text, Err(error)))?
            }
            Written::Let { pattern, ty, value } => {
                let expected = ty.as_ref().map(|ty| self.written_type(ty).unwrap_or(Ty::Error));
                let (checked, found) = match pattern {
                    ast::Pattern::One(_) => self.copied(value),
                    _ => self.expression(value),
                };
                *diverges |= matches!(found, Ty::Never);
                expected.iter().for_each(|expected| self.expect_value(expected, &found, value));
                let (leaves, value) =
                    self.destructure(pattern, checked, &expected.unwrap_or(found));
                StatementKind::Let(leaves, value)
            }
            Written::Assign { target, operator, value } => {
                self.assign(target, *operator, value, span)?
            }
            Written::Loop(source) => {
                let (mut block, _) = self.deeper(|this| this.a_loop(source, hints, span))?;
                *diverges |= block.diverges;
                match block.statements.len() {
                    1 => block.statements.remove(0).kind,
                    _ => StatementKind::Expr(self.node(ExprKind::Block(block), span)),
                }
            }
            Written::Break { label, value } => {
                *diverges = true;
                self.a_break(*label, value.as_ref(), span)?
            }
            Written::Continue(label) => {
                *diverges = true;
                self.a_continue(*label, span)?
            }
            Written::Return(value) => {
                *diverges = true;
                self.a_return(value.as_ref(), span)
            }
            Written::Require { condition, text } => StatementKind::Require {
                condition: self.scalar_in(condition, TypeSet::BOOL).0,
                text: quote(text),
            },
            Written::Expr { value, has_semicolon } => {
                let (value, ty) = self.hinted(value, hints);
                if !has_semicolon && let Err(mismatch) = self.agree(&Ty::UNIT, &ty, span) {
                    let help = "a statement ends with its block; parentheses make it an operand";
                    self.error(mismatch.help(help));
                }
                if *has_semicolon && ty.count() > 0 && self.effects == effects {
                    self.checker.idle_statements.push(
                        Diagnostic::warning("this statement has no effect")
                            .label(span, "its value is never used")
                            .help("assign the value, or discard it with `let _ = ..;`"),
                    );
                }
                *diverges |= matches!(ty, Ty::Never);
                StatementKind::Expr(value)
            }
            Written::Pragma(_) | Written::Const(_) => unreachable!("the block has dealt with it"),
        })
    }

    /// An expression that is all of what a statement stores, so that it may be copied by loops.
    fn copied(&mut self, syntax: &ast::Expr<'a>) -> (Expr, Ty) {
        if !matches!(
            syntax.kind,
            Syntax::Name(_) | Syntax::Field(..) | Syntax::Index { .. } | Syntax::Dereference(_)
        ) {
            return self.expression(syntax);
        }
        let checked = self.operand(syntax).and_then(|operand| match operand {
            Operand::Value(value, ty) => Ok((value.kind, ty)),
            Operand::Place(place) => Ok(match self.read(place)? {
                (ExprKind::Read(place), ty) if ty.count() > MOST_MOVED => {
                    (ExprKind::Copy(place), ty)
                }
                small => small,
            }),
        });
        self.measured(checked, syntax.span)
    }

    fn is_reference(&self, written: Option<&ast::Type>, value: &ast::Expr) -> bool {
        match (written, &value.without_parentheses().kind) {
            (Some(ty), _) => matches!(ty.kind, ast::TypeKind::Reference(..)),
            (None, Syntax::Name(name)) => {
                matches!(self.local(name), Some(Ok(Binding::Place(place))) if place.is_reference)
            }
            (None, value) => matches!(value, Syntax::Borrow(..)),
        }
    }

    fn let_reference(
        &mut self,
        binding: ast::Binding<'a>,
        written: Option<&ast::Type<'a>>,
        value: &ast::Expr<'a>,
    ) -> Outcome<StatementKind> {
        let source = self.place(value)?;
        let mut mutable = source.mutable;
        if let Some(ast::Type { kind: ast::TypeKind::Reference(borrow, referent), span }) = written
        {
            let (element, rank) = match &referent.kind {
                ast::TypeKind::Array(element, extents) => {
                    (element, extents.is_empty().then_some(1))
                }
                _ => (referent, Some(0)),
            };
            let ty = self.written_type(element)?;
            let (element, item) = ty.without_arrays();
            if rank.map(|rank| rank + item.len()) != Some(source.rank()) {
                let diagnostic = Diagnostic::error("a reference takes its shape from its value");
                return Err(self.error(diagnostic.label(*span, "leave this type out")));
            }
            self.expect_elements(element, &source.element, value.span)?;
            mutable &= *borrow == ast::Borrow::Mutable;
        }
        let source = self.borrow(source, mutable)?;
        let (statement, place) = self.refer(binding.name, source);
        self.bind(binding.name.text, Ok(Binding::Place(Rc::new(place))));
        Ok(statement)
    }

    fn assign(
        &mut self,
        target: &ast::Expr<'a>,
        operator: Option<Operator>,
        syntax: &ast::Expr<'a>,
        span: Span,
    ) -> Outcome<StatementKind> {
        let (mut value, found) = self.copied(syntax);
        let (mut targets, effects) = (Vec::new(), self.effects);
        let ty = self.targets(target, &found, &mut targets)?;
        match (operator, &targets[..]) {
            (None, _) => self.expect_value(&ty, &found, syntax),
            (Some(operator), [Target::Place(_)]) => {
                let result = self.operation(operator, span, &ty, &found, value.span);
                if let Ty::Complex(_) = result {
                    self.expect_ty(&ty, &result, value.span);
                }
            }
            (Some(operator), _) => {
                let message = format!("`{operator}=` needs one number on each side");
                self.error(Diagnostic::error(message).label(span, ""));
            }
        }
        // The value is read before the target is found, which matters if finding it has effects, and
        // before any of it is overwritten.
        if let ExprKind::Copy(place) = &value.kind
            && (self.effects > effects
                || !matches!(&targets[..], [Target::Place(to)] if !to.may_cross(place)))
        {
            (value, _) = self.measured(Ok((ExprKind::Read(place.clone()), found)), value.span);
        }
        Ok(StatementKind::Assign { targets, operator, value })
    }

    /// Adds the places that `target` names, and gives their type. `_` takes that of its part of `found`.
    fn targets(
        &mut self,
        target: &ast::Expr<'a>,
        found: &Ty,
        targets: &mut Vec<Target>,
    ) -> Outcome<Ty> {
        match &target.without_parentheses().kind {
            Syntax::Name("_") => {
                targets.push(Target::Nowhere(found.count()));
                return Ok(found.clone());
            }
            Syntax::Tuple(parts) => {
                let found = if let Ty::Tuple(found) = found {
                    &found[..]
                } else {
                    std::slice::from_ref(found)
                };
                let found = found.iter().chain(std::iter::repeat(&Ty::Never));
                let types = parts
                    .iter()
                    .zip(found)
                    .map(|(part, found)| with_stack(|| self.targets(part, found, targets)));
                return types.collect::<Outcome<_>>().map(Ty::of);
            }
            _ => {}
        }
        let Operand::Place(place) = self.operand(target)? else {
            let diagnostic = Diagnostic::error("cannot assign to this");
            return Err(
                self.error(diagnostic.label(target.span, "not a variable, a field or an element"))
            );
        };
        let is_mutable = self.will_change(&place).and_then(|()| self.refuse_reference(&place));
        let (place, ty) = self.sized(place)?;
        self.measure.size += place.shapes.len() as u64;
        targets.push(Target::Place(place));
        is_mutable.map(|()| ty)
    }
}

/// Source text on one line, cut to a length that suits a message.
fn quote(text: &str) -> String {
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(120) {
        line.replace_range(cut.., "...");
    }
    line
}
