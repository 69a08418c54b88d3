//! Loops, and the statements that leave them.

use std::collections::BTreeSet;

use super::Outcome;
use super::body::Body;
use super::infer::TypeSet;
use super::types::Ty;
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax, StatementKind as Written};
use crate::typed::{self, Adapter, Expr, Leaf, LoopKind, StatementKind, Type, VariableId};
use crate::{Diagnostic, LoopHints, Span};

/// A loop whose body is being checked.
#[derive(Default)]
pub struct OpenLoop {
    /// Variables before this one are declared outside the loop.
    first_variable: VariableId,
    assigned: BTreeSet<VariableId>,
    has_break: bool,
    has_return: bool,
}

struct Range {
    start: Expr,
    end: Expr,
    inclusive: bool,
    adapters: Vec<Adapter>,
}

impl<'a> Body<'a, '_> {
    pub(super) fn a_loop(
        &mut self,
        syntax: &Written<'a>,
        hints: LoopHints,
    ) -> Outcome<typed::Loop> {
        let range = match syntax {
            Written::For { range, .. } => Some(self.range(range)),
            _ => None,
        };
        self.loops.push(OpenLoop { first_variable: self.variables.len(), ..OpenLoop::default() });
        let (kind, body) = self.scoped(|this| {
            let (kind, body) = match (syntax, range) {
                (Written::For { counter, body, .. }, Some(range)) => {
                    (this.counter(*counter, range), body)
                }
                (Written::While { condition, body }, _) => {
                    (Ok(LoopKind::While(this.scalar_in(condition, TypeSet::BOOL).0)), body)
                }
                _ => unreachable!("the statement is a loop"),
            };
            let (block, ty) = this.block(body);
            if let Some(tail) = &body.tail {
                this.expect_ty(&Ty::UNIT, &ty, tail.span);
            }
            (kind, block)
        });
        let OpenLoop { assigned, has_break, has_return, .. } = self.loops.pop().unwrap_or_default();
        assigned.iter().for_each(|&id| self.note_assignment(Leaf::Variable(id)));
        self.measure.size += assigned.len() as u64;
        let always = matches!(syntax, Written::While { condition, .. }
            if matches!(condition.without_parentheses().kind, Syntax::Bool(true)));
        let (assigned, endless) = (assigned.into_iter().collect(), always && !has_break);
        Ok(typed::Loop { kind: kind?, body, hints, assigned, has_return, endless })
    }

    fn counter(&mut self, binding: ast::Binding<'a>, range: Outcome<Range>) -> Outcome<LoopKind> {
        let ty = self.unknown_for(range.as_ref().map(|_| Type::Index).map_err(|&error| error));
        let counter = self.variables.len();
        self.declare_value(binding, &Ty::Scalar(ty));
        let Range { start, end, inclusive, adapters } = range?;
        Ok(LoopKind::For { counter, start, end, inclusive, adapters })
    }

    fn range(&mut self, syntax: &ast::Expr<'a>) -> Outcome<Range> {
        match &syntax.without_parentheses().kind {
            Syntax::Range { start: Some(start), end: Some(end), inclusive } => {
                let [start, end] =
                    [start, end].map(|bound| self.scalar_in(bound, TypeSet::INDEX).0);
                Ok(Range { start, end, inclusive: *inclusive, adapters: Vec::new() })
            }
            Syntax::Call { ty: None, name, arguments }
                if matches!(name.text, "rev" | "step_by") =>
            {
                self.check_count(*name, if name.text == "rev" { 1 } else { 2 }, arguments)?;
                let mut range = with_stack(|| self.range(&arguments[0]))?;
                range.adapters.push(match arguments.get(1) {
                    Some(step) => Adapter::StepBy(self.scalar_in(step, TypeSet::INDEX).0),
                    None => Adapter::Rev,
                });
                Ok(range)
            }
            _ => Err(self.error(
                Diagnostic::error("`for` needs a range with a start and an end")
                    .label(syntax.span, "not such a range")
                    .help("write `0..x.len()`, `a..=b`, `(a..b).rev()` or `(a..b).step_by(k)`"),
            )),
        }
    }

    pub(super) fn note_assignment(&mut self, leaf: Leaf) {
        self.assigned.insert(leaf);
        if let Leaf::Variable(id) = leaf
            && let Some(innermost) = self.loops.last_mut().filter(|open| id < open.first_variable)
        {
            innermost.assigned.insert(id);
        }
    }

    pub(super) fn exit(&mut self, syntax: &Written<'a>, span: Span) -> StatementKind {
        self.exits += 1;
        if let Written::Return(value) = syntax {
            let (value, ty) = value.as_ref().map(|value| self.expression(value)).unzip();
            let span = value.as_ref().map_or(span, |value| value.span);
            self.expect_ty(&self.result.clone(), &ty.unwrap_or(Ty::UNIT), span);
            self.loops.iter_mut().for_each(|open| open.has_return = true);
            return StatementKind::Return(value);
        }
        let is_break = matches!(syntax, Written::Break);
        match self.loops.last_mut() {
            Some(innermost) => innermost.has_break |= is_break,
            None => {
                let keyword = if is_break { "break" } else { "continue" };
                let diagnostic = Diagnostic::error(format!("`{keyword}` is outside a loop"));
                self.error(diagnostic.label(span, "no loop encloses this"));
            }
        }
        if is_break { StatementKind::Break } else { StatementKind::Continue }
    }
}
