//! Loops, the jumps out of them, and `match`.

use super::ast::*;
use super::{Builder, Pair, Parts, Rule};

impl<'a> Builder<'a, '_> {
    /// Also gives the place of the keyword.
    pub(super) fn a_loop(&mut self, mut parts: Parts<'a>) -> (Box<Loop<'a>>, crate::Span) {
        let label = self.label(&mut parts);
        let keyword = parts.required();
        let span = self.token(&keyword);
        let header = match keyword.as_rule() {
            Rule::kw_for => {
                let copies = parts.optional(Rule::borrow).is_some();
                let pattern = self.pattern(parts.required());
                parts = parts.after_keyword();
                Header::For { pattern, copies, over: self.expression(parts.required()) }
            }
            Rule::kw_while => Header::While(self.expression(parts.required())),
            _ => Header::Endless,
        };
        (Box::new(Loop { label, header, body: self.block(parts.required()) }), span)
    }

    pub(super) fn label(&mut self, parts: &mut Parts<'a>) -> Option<Name<'a>> {
        parts.optional(Rule::label).map(|label| self.name(label))
    }

    pub(super) fn match_cases(&mut self, pair: Pair<'a>) -> ExprKind<'a> {
        let mut parts = Parts::of(pair.clone()).after_keyword();
        let value = self.expression(parts.required());
        let arms = parts.map(|arm| self.match_arm(Parts::of(arm))).collect();
        self.token(&pair);
        ExprKind::Match(Box::new(value), arms)
    }

    fn match_arm(&mut self, mut parts: Parts<'a>) -> MatchArm<'a> {
        let name = parts.optional(Rule::name).map(|name| self.name(name));
        let cases = self.cases(parts.required());
        let guard =
            parts.optional(Rule::guard).map(|guard| Parts::of(guard).after_keyword().required());
        let guard = guard.map(|condition| self.expression(condition));
        let statement = self.statement(parts.required());
        let end = statement.as_ref().map_or(cases[0].span, |statement| statement.span);
        MatchArm {
            name,
            cases,
            guard,
            body: super::statement::block_of(statement.into_iter().collect(), end),
        }
    }

    pub(super) fn cases(&mut self, pair: Pair<'a>) -> Vec<Expr<'a>> {
        Parts::of(pair).map(|case| self.range_of(case, Self::bound)).collect()
    }

    fn bound(&mut self, pair: Pair<'a>) -> Expr<'a> {
        let start = pair.as_span().start();
        self.operand_of(&mut Parts::of(pair), start)
    }
}
