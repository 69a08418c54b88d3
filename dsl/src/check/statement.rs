//! Blocks and statements.

use super::arrays::{ArrayTy, Origin};
use super::body::{Binding, Body};
use super::infer::{Ty, TypeSet, Unknown};
use super::pragmas::BlockPragmas;
use super::{Outcome, params};
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax, StatementKind as Written};
use crate::typed::{self, Array, Place, StatementKind, VariableId};
use crate::{Diagnostic, LoopHints, Operator, Span};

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
            let is_loop = matches!(statement.kind, Written::For { .. } | Written::While { .. });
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
        self.take_hints(&mut pragmas, false);
        self.statement_starts[level] = self.bound.len();
        let (tail, ty) = syntax.tail.as_ref().map(|tail| self.expression(tail)).unzip();
        self.statement_starts.pop();
        block.tail = tail.map(Box::new);
        let ty = match ty.unwrap_or(Ty::UNIT) {
            Ty::Tuple(parts) if parts.is_empty() && block.diverges => Ty::Never,
            ty => ty,
        };
        block.diverges |= matches!(ty, Ty::Never);
        (block, ty)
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
                if matches!(ty, Some(ast::Type { kind: ast::TypeKind::Array(_), .. }))
                    || ty.is_none() && self.is_array(value) =>
            {
                let declared = self.let_array(*binding, ty.as_ref(), value);
                declared.inspect_err(|&error| self.bind(binding.name.text, Err(error)))?
            }
            Written::Let { pattern, ty, value } => {
                let (value, found) = self.expression(value);
                *diverges |= matches!(found, Ty::Never);
                StatementKind::Let(
                    self.let_variables(pattern, ty.as_ref(), found, value.span),
                    value,
                )
            }
            Written::Assign { target, operator, value } => {
                self.assign(target, *operator, value, span)?
            }
            Written::For { .. } | Written::While { .. } => {
                let checked = self.deeper(|this| this.a_loop(&syntax.kind, hints))?;
                *diverges |= checked.endless;
                StatementKind::Loop(Box::new(checked))
            }
            Written::Break | Written::Continue | Written::Return(_) => {
                *diverges = true;
                self.exit(&syntax.kind, span)
            }
            Written::Require { condition, text } => StatementKind::Require {
                condition: self.scalar_in(condition, TypeSet::BOOL).0,
                text: quote(text),
            },
            Written::Expr { value, has_semicolon } => {
                let (value, ty) = self.expression(value);
                if !has_semicolon && let Err(mismatch) = self.agree(&Ty::UNIT, &ty, span) {
                    let help = "a statement ends with its block; parentheses make it an operand";
                    self.error(mismatch.help(help));
                }
                let has_value = matches!(&ty, Ty::Scalar(_))
                    || matches!(&ty, Ty::Tuple(parts) if !parts.is_empty());
                if *has_semicolon && has_value && self.effects == effects {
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

    fn let_variables(
        &mut self,
        pattern: &ast::Pattern<'a>,
        written: Option<&ast::Type<'a>>,
        mut ty: Ty,
        span: Span,
    ) -> Vec<VariableId> {
        if let Some(written) = written {
            let parts = params::parts(written).iter().map(|part| {
                let ty = self.checker.scalar_name(part).and_then(|name| self.named_type(name));
                self.unknown_for(ty)
            });
            let expected = Ty::of(parts.collect());
            self.expect_ty(&expected, &ty, span);
            ty = expected;
        }
        let first = self.variables.len();
        let bindings = match (pattern, &ty) {
            (ast::Pattern::One(binding), Ty::Tuple(parts)) => {
                let ids: Vec<_> = parts.iter().map(|&part| self.variable(*binding, part)).collect();
                self.bind(
                    binding.name.text,
                    Ok(Binding::Variables(first..first + ids.len(), true)),
                );
                return ids;
            }
            (ast::Pattern::One(binding), _) => std::slice::from_ref(binding),
            (ast::Pattern::Tuple(bindings), _) => bindings,
        };
        self.checker.check_distinct(bindings.iter().map(|binding| binding.name));
        let candidates = if matches!(ty, Ty::Error) { TypeSet::ERROR } else { TypeSet::ANY };
        let parts: Vec<_> = bindings.iter().map(|_| self.infer.fresh(candidates)).collect();
        self.expect_ty(&Ty::of(parts.clone()), &ty, span);
        for (&binding, part) in bindings.iter().zip(parts) {
            let id = self.variable(binding, part);
            self.bind(binding.name.text, Ok(Binding::Variables(id..id + 1, false)));
        }
        (first..self.variables.len()).collect()
    }

    /// A local array, or a name for a part of an array.
    fn let_array(
        &mut self,
        binding: ast::Binding<'a>,
        written: Option<&ast::Type<'a>>,
        value: &ast::Expr<'a>,
    ) -> Outcome<StatementKind> {
        let written = written.and_then(|ty| match &ty.kind {
            ast::TypeKind::Array(array) => Some((array, ty.span)),
            _ => None,
        });
        let is_reference = match (written, &value.kind) {
            (Some((ty, _)), _) => ty.borrow.is_some(),
            (None, Syntax::Name(name)) => matches!(self.local(name),
                Some(&Ok(Binding::Array(id))) if self.arrays[id].1.origin == Origin::Borrowed),
            (None, _) => matches!(value.without_parentheses().kind, Syntax::Borrow(..)),
        };
        if is_reference {
            let (view, mut ty) = self.view(value)?;
            if let Some((written, span)) = written {
                if !written.extents.is_empty() || ty.rank > 1 {
                    let diagnostic =
                        Diagnostic::error("a reference takes its shape from its value");
                    return Err(self.error(diagnostic.label(span, "leave this type out")));
                }
                let element = self.named_type(written.element);
                let element = self.unknown_for(element);
                self.expect_elements(element, ty.element, value.span);
                ty.mutable &= written.borrow == Some(ast::Borrow::Mutable);
            }
            ty.origin = Origin::Borrowed;
            return Ok(StatementKind::LetView(self.declare_array(binding.name, ty), view));
        }
        let (element, shape) =
            written.map(|(ty, span)| self.owned_type(ty, span)).transpose()?.unzip();
        let element = element.unwrap_or_else(|| self.infer.fresh(TypeSet::ANY));
        let (contents, shape) = self.contents(value, element, shape)?;
        let ty = ArrayTy {
            element,
            rank: shape.len(),
            strided: 0,
            mutable: binding.mutable,
            root: Array::Named(self.arrays.len()),
            origin: Origin::Owned(shape.clone()),
        };
        let array = self.declare_array(binding.name, ty);
        Ok(StatementKind::LetArray { array, shape, mutable: binding.mutable, contents })
    }

    fn assign(
        &mut self,
        target: &ast::Expr<'a>,
        operator: Option<Operator>,
        value: &ast::Expr<'a>,
        span: Span,
    ) -> Outcome<StatementKind> {
        if let (Syntax::Name(name), None) = (&target.kind, operator)
            && let Some(&Ok(Binding::Array(id))) = self.local(name)
            && let Origin::Owned(shape) = self.arrays[id].1.origin.clone()
        {
            let (view, ty) = self.view(target)?;
            self.check_writable(&view, &ty)?;
            return Ok(StatementKind::Fill(id, self.contents(value, ty.element, Some(shape))?.0));
        }
        let (value, found) = self.expression(value);
        let mut places = Vec::new();
        let parts = match &target.kind {
            Syntax::Tuple(parts) => &parts[..],
            _ => std::slice::from_ref(target),
        };
        for part in parts {
            self.places(part, &mut places)?;
        }
        let (places, types): (Vec<_>, Vec<_>) = places.into_iter().unzip();
        match (operator, &places[..], &found) {
            (None, ..) => self.expect_ty(&Ty::of(types), &found, value.span),
            (Some(operator), [Place::Variable(_) | Place::Element(_)], &Ty::Scalar(right)) => {
                self.operation(operator, span, types[0], right, value.span);
            }
            (Some(_), _, Ty::Never | Ty::Error) => {}
            (Some(operator), ..) => {
                let message = format!("`{operator}=` needs one scalar on each side");
                self.error(Diagnostic::error(message).label(span, ""));
            }
        }
        Ok(StatementKind::Assign { places, operator, value })
    }

    fn places(
        &mut self,
        target: &ast::Expr<'a>,
        places: &mut Vec<(Place, Unknown)>,
    ) -> Outcome<()> {
        let span = target.span;
        let ids = match &target.without_parentheses().kind {
            Syntax::Index { .. } => {
                let (element, ty) = self.element(target)?;
                self.check_writable(&element.view, &ty)?;
                places.push((Place::Element(element), ty.element));
                return Ok(());
            }
            Syntax::Name("_") => {
                places.push((Place::Nowhere, self.infer.fresh(TypeSet::ANY)));
                return Ok(());
            }
            Syntax::Name(name) => match self.lookup(name, span)? {
                Binding::Variables(ids, _) => Some(ids),
                _ => None,
            },
            Syntax::Field(tuple, position) => match tuple.kind {
                Syntax::Name(name) => match self.lookup(name, tuple.span)? {
                    Binding::Variables(mut ids, true) => ids.nth(*position).map(|id| id..id + 1),
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        };
        let Some(ids) = ids else {
            let diagnostic = Diagnostic::error("cannot assign to this");
            return Err(self.error(diagnostic.label(span, "not a variable or an element")));
        };
        for id in ids {
            let (ast::Binding { name, mutable }, ty) = self.variables[id];
            if !mutable {
                self.error(
                    Diagnostic::error(format!("cannot assign to `{}`", name.text))
                        .label(span, "not mutable")
                        .label(name.span, "declared here")
                        .help(format!("declare it as `mut {}`", name.text)),
                );
            }
            self.note_assignment(id);
            self.measure.size += 1;
            places.push((Place::Variable(id), ty));
        }
        Ok(())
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
