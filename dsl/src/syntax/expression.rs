//! Expressions, and the precedence of their operators.

use super::ast::*;
use super::item::borrow;
use super::{Builder, Pair, Parts, Rule};
use crate::{Diagnostic, Operator};

impl<'a> Builder<'a, '_> {
    pub(super) fn expression(&mut self, pair: Pair<'a>) -> Expr<'a> {
        self.range_of(pair, Self::chain)
    }

    /// What `build` makes, or a range between two such things.
    pub(super) fn range_of(
        &mut self,
        pair: Pair<'a>,
        build: fn(&mut Self, Pair<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        let from = pair.as_span().start();
        let mut parts = Parts::of(pair);
        let start =
            parts.0.next_if(|part| part.as_rule() != Rule::range).map(|part| build(self, part));
        let Some(range) = parts.next() else {
            return start.expect("without `..`, there is one part");
        };
        self.token(&range);
        let end = parts.next().map(|part| Box::new(build(self, part)));
        let inclusive = range.as_str() == "..=";
        self.expr(from, ExprKind::Range { start: start.map(Box::new), end, inclusive })
    }

    fn expr(&self, start: usize, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.since(start) }
    }

    fn chain(&mut self, pair: Pair<'a>) -> Expr<'a> {
        self.binding_tighter_than(0, &mut Parts::of(pair))
    }

    fn binding_tighter_than(&mut self, precedence: u8, parts: &mut Parts<'a>) -> Expr<'a> {
        let operand = parts.required();
        let start = operand.as_span().start();
        let first = self.operand_of(&mut Parts::of(operand), start);
        self.operations(first, start, parts, precedence)
    }

    /// Applies to `first` the operators that follow it and bind tighter than `precedence`.
    pub(super) fn operations(
        &mut self,
        first: Expr<'a>,
        start: usize,
        parts: &mut Parts<'a>,
        precedence: u8,
    ) -> Expr<'a> {
        let mut links: Vec<Link> = Vec::new();
        while let Some(operator) = parts.0.peek().and_then(|p| Operator::from_symbol(p.as_str()))
            && operator.precedence() > precedence
        {
            let span = self.token(&parts.required());
            if operator.is_comparison() && links.last().is_some_and(|l| l.operator.is_comparison())
            {
                self.error(
                    Diagnostic::error("comparisons cannot be chained")
                        .label(span, "second comparison")
                        .help("write `a < b && b < c`"),
                );
            }
            let operand = self.binding_tighter_than(operator.precedence(), parts);
            links.push(Link { operator, span, operand });
        }
        if links.is_empty() {
            first
        } else {
            self.expr(start, ExprKind::Chain(Box::new(first), links))
        }
    }

    /// Takes one operand from `parts`: prefixes, a primary, suffixes and casts.
    pub(super) fn operand_of(&mut self, parts: &mut Parts<'a>, start: usize) -> Expr<'a> {
        let in_operand = |pair: &Pair| !matches!(pair.as_rule(), Rule::infix | Rule::terminator);
        let pieces: Vec<_> = std::iter::from_fn(|| parts.0.next_if(in_operand)).collect();
        let levels = (pieces.len() as u32 - 1).max(1);
        let operand = self.nested(levels, start, |this| this.operand(pieces, start));
        operand.unwrap_or_else(|| self.expr(start, ExprKind::Bool(false)))
    }

    fn operand(&mut self, pieces: Vec<Pair<'a>>, start: usize) -> Expr<'a> {
        let is_prefix = |p: &&Pair| {
            matches!(p.as_rule(), Rule::negate | Rule::not | Rule::borrow | Rule::dereference)
        };
        let (prefixes, rest) = pieces.split_at(pieces.iter().take_while(is_prefix).count());
        let casts = rest.iter().rev().take_while(|pair| pair.as_rule() == Rule::cast).count();
        let (suffixes, casts) = rest[1..].split_at(rest.len() - 1 - casts);

        let primary_start = rest[0].as_span().start();
        let kind = self.primary(rest[0].clone());
        let mut value = self.expr(primary_start, kind);
        for suffix in suffixes {
            let kind = self.suffix(value, suffix.clone());
            value = self.expr(primary_start, kind);
        }
        for prefix in prefixes.iter().rev() {
            let kind = match prefix.as_rule() {
                Rule::negate => ExprKind::Negate(Box::new(value)),
                Rule::not => ExprKind::Not(Box::new(value)),
                // In Rust a byte string is a reference, so `*b".."` is how its array is written.
                Rule::dereference if rest.len() == 1 && rest[0].as_rule() == Rule::byte_string => {
                    value.kind
                }
                Rule::dereference => ExprKind::Dereference(Box::new(value)),
                _ => ExprKind::Borrow(borrow(prefix.clone()), Box::new(value)),
            };
            value = self.expr(prefix.as_span().start(), kind);
        }
        for cast in casts {
            let ty = self.name(Parts::of(cast.clone()).after_keyword().required());
            value = self.expr(start, ExprKind::Cast(Box::new(value), ty));
        }
        value
    }

    /// The expressions between a pair of brackets.
    fn list(&mut self, pair: Pair<'a>) -> Vec<Expr<'a>> {
        let end = pair.as_span().end();
        let items = Parts::of(pair).filter(|item| item.as_rule() == Rule::expression);
        let items = items.map(|item| self.expression(item)).collect();
        self.end = end;
        items
    }

    fn suffix(&mut self, value: Expr<'a>, pair: Pair<'a>) -> ExprKind<'a> {
        match pair.as_rule() {
            Rule::subscripts => {
                ExprKind::Index { array: Box::new(value), subscripts: self.list(pair) }
            }
            Rule::field | Rule::name => ExprKind::Field(Box::new(value), self.name(pair)),
            _ => {
                let mut parts = Parts::of(pair);
                let name = self.name(parts.required());
                let mut arguments = self.list(parts.required());
                arguments.insert(0, value);
                ExprKind::Call { ty: None, name, arguments }
            }
        }
    }

    fn primary(&mut self, pair: Pair<'a>) -> ExprKind<'a> {
        match pair.as_rule() {
            Rule::number => ExprKind::Number(self.name(pair).text),
            Rule::boolean => ExprKind::Bool(self.name(pair).text == "true"),
            Rule::byte => self.byte(pair),
            Rule::byte_string => self.byte_string(pair),
            Rule::match_cases => self.match_cases(pair),
            Rule::endless_loop => ExprKind::Loop(self.a_loop(Parts::of(pair)).0),
            Rule::named => self.named(Parts::of(pair)),
            Rule::parentheses => {
                let has_comma = Parts::of(pair.clone()).nth(1).is_some();
                let mut items = self.list(pair);
                match items.pop_if(|_| !has_comma) {
                    Some(inner) => ExprKind::Parentheses(Box::new(inner)),
                    None => ExprKind::Tuple(items),
                }
            }
            Rule::array => self.array(pair),
            Rule::struct_value => self.struct_value(pair),
            Rule::if_else => self.if_else(Parts::of(pair)),
            Rule::fp_block => {
                let mut parts = Parts::of(pair).after_keyword();
                let words = std::iter::from_fn(|| parts.optional(Rule::word));
                let words = words.map(|word| self.name(word)).collect();
                ExprKind::Block(words, self.block(parts.required()))
            }
            _ => ExprKind::Block(Vec::new(), self.block(pair)),
        }
    }

    fn named(&mut self, mut parts: Parts<'a>) -> ExprKind<'a> {
        let first = self.name(parts.required());
        let (ty, name) = match parts.optional(Rule::name) {
            Some(second) => (Some(first), self.name(second)),
            None => (None, first),
        };
        match (ty, parts.next()) {
            (_, Some(arguments)) => ExprKind::Call { ty, name, arguments: self.list(arguments) },
            (Some(ty), None) => ExprKind::Associated { ty, name },
            (None, None) => ExprKind::Name(name.text),
        }
    }

    fn struct_value(&mut self, pair: Pair<'a>) -> ExprKind<'a> {
        let mut parts = Parts::of(pair.clone());
        let (name, mut fields) = (self.name(parts.required()), Vec::new());
        while let Some(mut field) = parts.optional(Rule::field_value).map(Parts::of) {
            let name = self.name(field.required());
            let namesake = Expr { kind: ExprKind::Name(name.text), span: name.span };
            fields.push((name, field.next().map_or(namesake, |value| self.expression(value))));
        }
        let base = parts.next().map(|base| Box::new(self.expression(Parts::of(base).required())));
        self.token(&pair);
        ExprKind::Struct { name, fields, base }
    }

    fn array(&mut self, pair: Pair<'a>) -> ExprKind<'a> {
        let mut parts = Parts::of(pair.clone());
        let (Some(value), Some(repeat)) = (parts.next(), parts.optional(Rule::repeat)) else {
            return ExprKind::List(self.list(pair));
        };
        let (value, counts) = (Box::new(self.expression(value)), self.list(repeat));
        self.token(&pair);
        ExprKind::Repeat { value, counts }
    }

    fn if_else(&mut self, parts: Parts<'a>) -> ExprKind<'a> {
        let (mut arms, mut otherwise) = (Vec::new(), None);
        for part in parts {
            match part.as_rule() {
                Rule::if_arm => {
                    let mut arm = Parts::of(part).after_keyword();
                    arms.push((self.expression(arm.required()), self.block(arm.required())));
                }
                Rule::block => otherwise = Some(self.block(part)),
                _ => {}
            }
        }
        ExprKind::If { arms, otherwise }
    }
}
