//! `#pragma specialize`: a chain of `if`s, with the same block in every arm.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Outcome;
use super::body::{Binding, Body};
use super::expand::block_of;
use super::infer::{TypeSet, Unknown};
use super::types::Ty;
use crate::limits::MAX_COPIES;
use crate::syntax::ast::{self, ExprKind as Syntax};
use crate::typed::{Arm, Block, ExprKind, Leaf, VariableId};
use crate::{Diagnostic, Operator, Span};

/// One pragma, whose block is being checked.
pub struct Specialization {
    variable: VariableId,
    ty: Unknown,
    values: BTreeSet<i128>,
    span: Span,
    /// The size of the function before the block.
    size: u64,
}

impl Specialization {
    fn copies(&self) -> u64 {
        self.values.len() as u64 + 1
    }
}

impl<'a> Body<'a, '_> {
    pub(super) fn specialization(
        &mut self,
        name: ast::Name,
        cases: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<Specialization> {
        let (variable, ty) = self.immutable_integer(name)?;
        let (allowed, mut values) = (self.infer.candidates(ty), BTreeSet::new());
        for case in cases {
            let listed = match &case.kind {
                Syntax::Range { start: Some(start), end: Some(end), inclusive } => {
                    self.constant_in(start, allowed)?
                        ..self.constant_in(end, allowed)? + i128::from(*inclusive)
                }
                Syntax::Range { .. } => 0..0,
                _ => self.constant_in(case, allowed).map(|value| value..value + 1)?,
            };
            if listed.is_empty() {
                let diagnostic = Diagnostic::error("this range lists no values");
                return Err(
                    self.error(diagnostic.label(case.span, "needs a start, and an end after it"))
                );
            }
            values.extend(listed.take(MAX_COPIES as usize));
            if self.copies * (values.len() as u64 + 1) > MAX_COPIES {
                return Err(self.error(
                    Diagnostic::error(format!("a block has more than the limit of {MAX_COPIES} copies"))
                        .label(case.span, "too many values")
                        .help("list only the values that matter most; the copies of nested pragmas multiply"),
                ));
            }
        }
        let specialization = Specialization { variable, ty, values, span, size: self.measure.size };
        self.copies *= specialization.copies();
        Ok(specialization)
    }

    fn immutable_integer(&mut self, name: ast::Name) -> Outcome<(VariableId, Unknown)> {
        let diagnostic = Diagnostic::error(format!("cannot specialize `{}`", name.text));
        let Binding::Place(place) = self.lookup(name.text, name.span)? else {
            return Err(self.error(diagnostic.label(name.span, "it is a constant already")));
        };
        let diagnostic = match (&place.view.leaves[..], &place.element) {
            ([Leaf::Variable(_)], _) if place.mutable => diagnostic
                .label(name.span, "it is mutable")
                .label(place.declaration.span, "declared here")
                .help("give its value a name of its own with `let`, before the block"),
            (&[Leaf::Variable(id)], &Ty::Scalar(ty))
                if self.infer.narrow(ty, TypeSet::INTEGERS) =>
            {
                return Ok((id, ty));
            }
            _ => diagnostic.label(name.span, "not an integer variable"),
        };
        Err(self.error(diagnostic))
    }

    pub(super) fn specialize(&mut self, block: Block, specialization: Specialization) -> Block {
        let (copies, diverges) = (specialization.copies(), block.diverges);
        let Specialization { variable, ty, values, span, size } = specialization;
        self.copies /= copies;
        self.measure.size = size.saturating_add((self.measure.size - size).saturating_mul(copies));
        let around = |tail| Block { diverges, ..block_of(Vec::new(), Some(tail)) };
        let shared = Arc::new(block.clone());
        let arms = values.into_iter().map(|value| {
            let slot = self.integer_slot(ty, value);
            let [unknown, known] = [ExprKind::Variable(variable), ExprKind::Constant(slot)]
                .map(|kind| self.node(kind, span));
            let copy = self.node(ExprKind::Specialized(variable, slot, shared.clone()), span);
            Arm {
                condition: self.joined(unknown, Operator::Eq, [known]),
                rare: false,
                body: around(copy),
            }
        });
        let arms = arms.collect();
        around(self.node(ExprKind::If { arms, otherwise: block }, span))
    }
}
