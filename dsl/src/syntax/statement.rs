//! Blocks and statements.

use super::ast::*;
use super::{Builder, Pair, Parts, Rule};
use crate::Operator;

impl<'a> Builder<'a, '_> {
    pub(super) fn block(&mut self, pair: Pair<'a>) -> Block<'a> {
        let end = pair.as_span().end();
        let mut statements: Vec<_> = Parts::of(pair).filter_map(|s| self.statement(s)).collect();
        let is_tail = |last: &mut Statement| {
            matches!(last.kind, StatementKind::Expr { has_semicolon: false, .. })
        };
        let tail = match statements.pop_if(is_tail).map(|last| last.kind) {
            Some(StatementKind::Expr { value, .. }) => Some(Box::new(value)),
            _ => None,
        };
        self.end = end;
        Block { statements, tail, end: self.since(end - 1) }
    }

    fn statement(&mut self, pair: Pair<'a>) -> Option<Statement<'a>> {
        let (rule, start) = (pair.as_rule(), pair.as_span().start());
        let mut parts = Parts::of(pair.clone());
        match rule {
            Rule::block_statement => {
                let first = self.operand_of(&mut parts, start);
                let value = self.operations(first, start, &mut parts, 0);
                return Some(expression_statement(value, parts));
            }
            Rule::plain_statement => return Some(self.plain_statement(parts)),
            _ => {}
        }
        let keyword = parts.required();
        let span = self.token(&keyword);
        let kind = match keyword.as_rule() {
            Rule::kw_let => self.let_statement(parts),
            Rule::kw_const => StatementKind::Const(self.constant(pair).into()),
            Rule::kw_pragma => StatementKind::Pragma(self.pragma(pair)),
            Rule::kw_break => StatementKind::Break,
            Rule::kw_continue => StatementKind::Continue,
            Rule::kw_return => StatementKind::Return(parts.next().map(|e| self.expression(e))),
            Rule::kw_require => {
                let condition = parts.required();
                let from = condition.as_span().start();
                let condition = self.expression(condition);
                StatementKind::Require { condition, text: &self.text[from..self.end.max(from)] }
            }
            Rule::kw_for => self.nested(1, start, |this| {
                let counter = this.binding(parts.required());
                let mut parts = parts.after_keyword();
                let range = this.expression(parts.required());
                StatementKind::For { counter, range, body: this.block(parts.required()) }
            })?,
            _ => self.nested(1, start, |this| StatementKind::While {
                condition: this.expression(parts.required()),
                body: this.block(parts.required()),
            })?,
        };
        Some(Statement { kind, span })
    }

    fn let_statement(&mut self, mut parts: Parts<'a>) -> StatementKind<'a> {
        let pattern = self.pattern(parts.required());
        let ty = parts.0.next_if(|pair| pair.as_rule() != Rule::expression).map(|ty| self.ty(ty));
        StatementKind::Let { pattern, ty, value: self.expression(parts.required()) }
    }

    fn pattern(&mut self, pair: Pair<'a>) -> Pattern<'a> {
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

fn expression_statement<'a>(value: Expr<'a>, mut rest: Parts<'a>) -> Statement<'a> {
    let has_semicolon = rest.optional(Rule::terminator).is_some();
    Statement { span: value.span, kind: StatementKind::Expr { value, has_semicolon } }
}
