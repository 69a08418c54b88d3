//! Blocks and statements.

use super::ast::*;
use super::{Builder, Pair, Parts, Rule};
use crate::Operator;

impl<'a> Builder<'a, '_> {
    pub(super) fn block(&mut self, pair: Pair<'a>) -> Block<'a> {
        let end = pair.as_span().end();
        let statements = Parts::of(pair).filter_map(|s| self.statement(s)).collect();
        self.end = end;
        block_of(statements, self.since(end - 1))
    }

    pub(super) fn statement(&mut self, pair: Pair<'a>) -> Option<Statement<'a>> {
        let (rule, start) = (pair.as_rule(), pair.as_span().start());
        let mut parts = Parts::of(pair.clone());
        match rule {
            Rule::block_statement | Rule::arm_block => {
                let first = self.operand_of(&mut parts, start);
                let value = self.operations(first, start, &mut parts, 0);
                return Some(expression_statement(value, parts));
            }
            Rule::plain_statement | Rule::arm_statement => {
                return Some(self.plain_statement(parts));
            }
            Rule::for_loop | Rule::while_loop => {
                let (syntax, span) = self.nested(1, start, |this| this.a_loop(parts))?;
                return Some(Statement { kind: StatementKind::Loop(syntax), span });
            }
            _ => {}
        }
        let keyword = parts.required();
        let span = self.token(&keyword);
        let kind = match keyword.as_rule() {
            Rule::kw_let => self.let_statement(parts),
            Rule::kw_const => StatementKind::Const(self.constant(pair).into()),
            Rule::kw_pragma => StatementKind::Pragma(self.pragma(pair)),
            Rule::kw_break => StatementKind::Break {
                label: self.label(&mut parts),
                value: parts.next().map(|value| self.expression(value)),
            },
            Rule::kw_continue => StatementKind::Continue(self.label(&mut parts)),
            Rule::kw_return => StatementKind::Return(parts.next().map(|e| self.expression(e))),
            _ => {
                let condition = parts.required();
                let from = condition.as_span().start();
                let condition = self.expression(condition);
                StatementKind::Require { condition, text: &self.text[from..self.end.max(from)] }
            }
        };
        Some(Statement { kind, span })
    }

    fn let_statement(&mut self, mut parts: Parts<'a>) -> StatementKind<'a> {
        let pattern = self.pattern(parts.required());
        let ty = parts.0.next_if(|pair| pair.as_rule() != Rule::expression).map(|ty| self.ty(ty));
        StatementKind::Let { pattern, ty, value: self.expression(parts.required()) }
    }

    pub(super) fn pattern(&mut self, pair: Pair<'a>) -> Pattern<'a> {
        let (rule, start) = (pair.as_rule(), pair.as_span().start());
        if rule == Rule::binding {
            return Pattern::One(self.binding(pair));
        }
        let mut parts = Parts::of(pair);
        let pattern = self.nested(1, start, |this| {
            if rule == Rule::struct_pattern {
                let name = this.name(parts.required());
                let fields = std::iter::from_fn(|| parts.optional(Rule::field_pattern));
                let fields = fields.map(|field| this.field_pattern(Parts::of(field))).collect();
                return Pattern::Struct { name, fields, has_rest: parts.next().is_some() };
            }
            let mut parts: Vec<_> = parts.map(|part| this.pattern(part)).collect();
            match rule {
                Rule::list_pattern => Pattern::List(parts),
                _ if parts.len() == 1 => parts.remove(0),
                _ => Pattern::Tuple(parts),
            }
        });
        pattern.unwrap_or(Pattern::Tuple(Vec::new()))
    }

    fn field_pattern(&mut self, mut parts: Parts<'a>) -> (Name<'a>, Pattern<'a>) {
        if let Some(name) = parts.optional(Rule::name) {
            return (self.name(name), self.pattern(parts.required()));
        }
        let binding = self.binding(parts.required());
        (binding.name, Pattern::One(binding))
    }

    fn plain_statement(&mut self, mut parts: Parts<'a>) -> Statement<'a> {
        let target = self.expression(parts.required());
        let Some(assign) = parts.optional(Rule::assign) else {
            return expression_statement(target, parts);
        };
        let span = self.token(&assign);
        let operator = Operator::from_symbol(assign.as_str().trim_end_matches('='));
        let value = self.expression(parts.required());
        Statement { kind: StatementKind::Assign { target, operator, value }, span }
    }
}

pub(super) fn block_of(mut statements: Vec<Statement<'_>>, end: crate::Span) -> Block<'_> {
    let is_tail = |last: &mut Statement| {
        matches!(last.kind, StatementKind::Expr { has_semicolon: false, .. })
    };
    let tail = match statements.pop_if(is_tail).map(|last| last.kind) {
        Some(StatementKind::Expr { value, .. }) => Some(Box::new(value)),
        _ => None,
    };
    Block { statements, tail, end }
}

fn expression_statement<'a>(value: Expr<'a>, mut rest: Parts<'a>) -> Statement<'a> {
    let has_semicolon = rest.optional(Rule::terminator).is_some();
    Statement { span: value.span, kind: StatementKind::Expr { value, has_semicolon } }
}
