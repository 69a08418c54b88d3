//! `match`, which becomes a chain of `if`s once its arms are known to cover every value.

use std::collections::BTreeMap;

use super::Outcome;
use super::body::{Binding, Body, Pending};
use super::expand::block_of;
use super::infer::{TypeSet, Unknown};
use super::places::Place;
use super::types::Ty;
use crate::syntax::ast::{self, ExprKind as Syntax};
use crate::typed::{Arm, Expr, ExprKind, Statement, StatementKind, Type};
use crate::{Diagnostic, Operator, Scalar, Span};

/// The values that one alternative of an arm stands for.
pub struct Case {
    /// Positions in the function's constants.
    start: Option<usize>,
    end: Option<usize>,
    inclusive: bool,
    is_guarded: bool,
    span: Span,
}

impl<'a> Body<'a, '_> {
    pub(super) fn match_cases(
        &mut self,
        value: &ast::Expr<'a>,
        arms: &[ast::MatchArm<'a>],
    ) -> Outcome<(ExprKind, Ty)> {
        let (span, mut statements) = (value.span, Vec::new());
        let (value, subject) = self.scalar_in(value, TypeSet::BITS);
        let held = self.hold(value, &Ty::Scalar(subject), &mut statements);
        let (mut ty, mut cases) = (Ty::Never, Vec::new());
        let checked = arms.iter().map(|arm| {
            self.scoped(|this| {
                let depth = this.depth;
                let condition =
                    this.arm_condition(arm, (&held, subject), &mut cases, &mut statements);
                let (body, found) = this.block(&arm.body);
                this.depth = depth;
                match this.agree(&ty, &found, arm.body.end) {
                    Ok(()) if matches!(ty, Ty::Never) => ty = found,
                    Ok(()) => {}
                    Err(mismatch) => {
                        this.error(mismatch);
                        ty = Ty::Error;
                    }
                }
                Ok(Arm { condition: condition?, rare: false, body })
            })
        });
        let mut arms = checked.collect::<Vec<_>>().into_iter().collect::<Outcome<Vec<_>>>()?;
        self.pending.push(Pending::Coverage(subject, cases, span));
        // The last arm takes whatever is left.
        let otherwise = arms.pop().map(|arm| arm.body).unwrap_or_default();
        let choice = self.node(ExprKind::If { arms, otherwise }, span);
        Ok((ExprKind::Block(block_of(statements, Some(choice))), ty))
    }

    /// Also declares the arm's names, with statements that go `before` the first arm.
    fn arm_condition(
        &mut self,
        arm: &ast::MatchArm<'a>,
        (held, ty): (&Place, Unknown),
        cases: &mut Vec<Case>,
        before: &mut Vec<Statement>,
    ) -> Outcome<Expr> {
        let lone_name = match arm.cases[..] {
            [ast::Expr { kind: Syntax::Name(text), span }] => Some(ast::Name { text, span }),
            _ => None,
        };
        let new_name = lone_name.filter(|&name| !self.names_constant(name));
        let tests: Vec<_> = arm
            .cases
            .iter()
            .map(|syntax| {
                let (start, end, inclusive) = match &syntax.kind {
                    Syntax::Range { start, end, inclusive } => {
                        (start.as_deref(), end.as_deref(), *inclusive)
                    }
                    Syntax::Name(name) if *name == "_" || new_name.is_some() => (None, None, true),
                    _ => (Some(syntax), None, true),
                };
                let [start, end] =
                    [start, end].map(|bound| bound.map(|bound| self.bound(bound, ty)).transpose());
                let (start, end) = if let Syntax::Range { .. } = syntax.kind {
                    (start?, end?)
                } else {
                    (start?, start?)
                };
                let case = Case {
                    start,
                    end,
                    inclusive,
                    is_guarded: arm.guard.is_some(),
                    span: syntax.span,
                };
                let test = self.case_test(&case, held);
                cases.push(case);
                test
            })
            .collect();
        for name in arm.name.into_iter().chain(new_name) {
            let (value, ty) = self.value_in(held)?;
            let leaves = self.declare_value(ast::Binding { name, mutable: false }, &ty);
            before.push(self.step(StatementKind::Let(leaves, value), name.span));
        }
        let guard = arm
            .guard
            .as_ref()
            .map(|guard| self.deeper(|this| this.scalar_in(guard, TypeSet::BOOL).0));
        let mut tests = tests.into_iter().collect::<Outcome<Vec<_>>>()?;
        let any = self.joined(tests.remove(0), Operator::BitOr, tests);
        Ok(self.joined(any, Operator::And, guard))
    }

    fn names_constant(&mut self, name: ast::Name) -> bool {
        match self.local(name.text) {
            Some(binding) => !matches!(binding, Ok(Binding::Place(_))),
            None => self.is_constant(name),
        }
    }

    /// Its position in the function's constants.
    fn bound(&mut self, syntax: &ast::Expr<'a>, ty: Unknown) -> Outcome<usize> {
        match self.expression(syntax) {
            (Expr { kind: ExprKind::Constant(slot), .. }, found) => {
                self.agree(&Ty::Scalar(ty), &found, syntax.span)
                    .map_err(|mismatch| self.error(mismatch))?;
                Ok(slot)
            }
            (_, Ty::Error) => Err(super::Reported),
            _ => Err(self.error(
                Diagnostic::error("a case is a literal or the name of a constant")
                    .label(syntax.span, "neither")
                    .help("compare in a guard, as in `v if v == limit => ..`"),
            )),
        }
    }

    fn case_test(
        &mut self,
        &Case { start, end, inclusive, span, .. }: &Case,
        held: &Place,
    ) -> Outcome<Expr> {
        let comparisons = match (start, end) {
            (Some(_), _) if start == end => vec![(Operator::Eq, start)],
            _ => vec![
                (Operator::Ge, start),
                (if inclusive { Operator::Le } else { Operator::Lt }, end),
            ],
        };
        let mut tests = Vec::new();
        for (operator, slot) in comparisons {
            let Some(slot) = slot else { continue };
            let (value, bound) =
                (self.value_in(held)?.0, self.node(ExprKind::Constant(slot), span));
            tests.push(self.joined(value, operator, [bound]));
        }
        let first =
            tests.pop().unwrap_or_else(|| self.integer(Type::Scalar(Scalar::Bool), 1, span));
        Ok(self.joined(first, Operator::BitAnd, tests))
    }

    /// Reports the cases that no value reaches, and the values that reach no case.
    pub(super) fn settle_coverage(&mut self, ty: Unknown, cases: &[Case], span: Span) {
        let Some(ty) = self.infer.decide(ty) else { return };
        let scalar = ty.scalar();
        // A literal that does not fit has been reported, and has no value.
        if cases
            .iter()
            .flat_map(|case| [case.start, case.end])
            .flatten()
            .any(|slot| self.constants[slot].ty != scalar)
        {
            return;
        }
        // The first and last values of each stretch that is not covered yet.
        let mut gaps = BTreeMap::from([(scalar.lowest(), scalar.highest())]);
        for case in cases {
            let low = case.start.map_or(scalar.lowest(), |slot| self.constants[slot].int());
            let high = case.end.map_or(scalar.highest(), |slot| {
                self.constants[slot].int() - i128::from(!case.inclusive)
            });
            let next_gap = |gaps: &BTreeMap<i128, i128>| {
                gaps.range(..=high)
                    .next_back()
                    .map(|(&first, &last)| (first, last))
                    .filter(|gap| gap.1 >= low)
            };
            if low > high {
                self.error(
                    Diagnostic::error("this range is empty")
                        .label(case.span, "it ends before it starts"),
                );
                return;
            }
            if next_gap(&gaps).is_none() {
                self.warn(
                    Diagnostic::warning("this case is never reached")
                        .label(case.span, "earlier ones take all of its values"),
                );
            }
            while let Some((first, last)) = next_gap(&gaps).filter(|_| !case.is_guarded) {
                gaps.remove(&first);
                gaps.extend(
                    [(first, low - 1), (high + 1, last)].into_iter().filter(|gap| gap.0 <= gap.1),
                );
            }
        }
        let Some((first, last)) = gaps.pop_first() else { return };
        let show = |value: i128| match scalar {
            Scalar::Bool => (value == 1).to_string(),
            _ if value == scalar.highest() => format!("{ty}::MAX"),
            _ if value == scalar.lowest() && value < 0 => format!("{ty}::MIN"),
            _ => value.to_string(),
        };
        let missing =
            if first == last { show(first) } else { format!("{}..={}", show(first), show(last)) };
        let more = if gaps.is_empty() { "" } else { ", among others" };
        self.error(
            Diagnostic::error("this `match` does not cover every value")
                .label(span, format!("no arm takes `{missing}`{more}"))
                .help("add an arm for them, or end with `_ => ..`"),
        );
    }
}
