//! Pieces of the typed tree, for the constructs that are spelled with simpler ones.

use super::Outcome;
use super::body::{Body, Pending};
use super::infer::Unknown;
use super::places::Place;
use super::types::{Ty, count};
use crate::syntax::ast;
use crate::typed::{
    self, Block, Constant, Expr, ExprKind, Leaf, Link, LoopKind, Run, Statement, StatementKind,
    Target, Type, View,
};
use crate::{LoopHints, Operator, Span};

impl<'a> Body<'a, '_> {
    pub(super) fn step(&mut self, kind: StatementKind, span: Span) -> Statement {
        self.measure.size += 1;
        Statement { kind, span, flags: self.flags }
    }

    /// A position in the function's constants. The value wraps into a type that may not be known yet.
    pub(super) fn integer_slot(&mut self, ty: Unknown, value: i128) -> usize {
        self.pending.push(Pending::Integer { slot: self.constants.len(), ty, value });
        self.constants.push(Constant::from_bool(false));
        self.constants.len() - 1
    }

    pub(super) fn integer(&mut self, ty: Type, value: i128, span: Span) -> Expr {
        let (kind, _) = self.constant(ty, Constant::from_int(ty.scalar(), value), span);
        self.node(kind, span)
    }

    /// A value of this type whose bits are all zero.
    pub(super) fn zeros(&mut self, ty: &Ty, span: Span) -> Expr {
        let leaves = self.infer.leaves(ty);
        let zeros = leaves.into_iter().map(|leaf| {
            let zero = ExprKind::Constant(self.integer_slot(leaf, 0));
            self.node(zero, span)
        });
        let zeros = ExprKind::Tuple(zeros.collect());
        let runs = (0..).zip(ty.shapes()).map(|(start, shape)| Run {
            start,
            len: 1,
            times: count(&shape),
        });
        let zeros = Box::new(self.node(zeros, span));
        self.node(ExprKind::Pick(zeros, runs.collect()), span)
    }

    /// `first operator a operator b ..`
    pub(super) fn joined(
        &mut self,
        first: Expr,
        operator: Operator,
        rest: impl IntoIterator<Item = Expr>,
    ) -> Expr {
        let span = first.span;
        let links = rest.into_iter().map(|operand| Link { operator, span, operand });
        self.node(ExprKind::Chain(Box::new(first), links.collect()), span)
    }

    /// Room for a value that the source does not name. Nothing declares it yet.
    pub(super) fn temporary(&mut self, ty: &Ty, span: Span) -> Place {
        self.storage(ast::Binding { name: unnamed(span), mutable: true }, ty)
    }

    /// Adds a statement that evaluates `value`, and gives the place that then holds it.
    pub(super) fn hold(&mut self, value: Expr, ty: &Ty, statements: &mut Vec<Statement>) -> Place {
        let (place, span) = (self.temporary(ty, value.span), value.span);
        statements.push(self.step(StatementKind::Let(place.roots.clone(), value), span));
        place
    }

    /// The statement that makes a reference to `source`, and that reference.
    pub(super) fn refer(&mut self, name: ast::Name<'a>, source: Place) -> (StatementKind, Place) {
        let first = self.arrays.len();
        let Place { view, declaration, .. } =
            self.reference(name, &source.element, source.rank(), source.mutable);
        let statement =
            StatementKind::LetView((first..self.arrays.len()).collect(), source.view.clone());
        (statement, Place { view, declaration, ..source })
    }

    /// Adds a statement that evaluates the subscripts of `source`, so that it can be used many times.
    pub(super) fn pin(&mut self, source: Place, statements: &mut Vec<Statement>) -> Place {
        if source.view.steps.is_empty() && source.view.setup.is_none() {
            return source;
        }
        let span = source.view.span;
        let (statement, place) = self.refer(unnamed(span), source);
        statements.push(self.step(statement, span));
        place
    }

    pub(super) fn value_in(&mut self, place: &Place) -> Outcome<(Expr, Ty)> {
        let read = self.read(Place { is_reference: false, ..place.clone() })?;
        Ok(self.measured(Ok(read), place.view.span))
    }

    /// Does not ask whether the places are mutable, and does not note that they change.
    pub(super) fn store(&mut self, places: &[Place], value: Expr) -> Outcome<Statement> {
        let targets = places.iter().map(|place| Ok(Target::Place(self.sized(place.clone())?.0)));
        let (targets, span) = (targets.collect::<Outcome<_>>()?, value.span);
        Ok(self.step(StatementKind::Assign { targets, operator: None, value }, span))
    }

    /// A counter over the first axis of the arrays, and the row of each at that counter.
    pub(super) fn rows<const N: usize>(
        &mut self,
        arrays: &[Place; N],
        span: Span,
    ) -> (LoopKind, [Place; N]) {
        let index = Ty::Scalar(self.infer.known(Type::Index));
        let [Leaf::Variable(counter)] = self.temporary(&index, span).roots[..] else {
            unreachable!("a scalar is one variable")
        };
        let rows = arrays.clone().map(|array| {
            let subscript = self.node(ExprKind::Variable(counter), span);
            Place { view: View { span, ..array.view }, ..array }.row(subscript)
        });
        let start = self.integer(Type::Index, 0, span);
        let end = self.node(ExprKind::Len(arrays[0].view.clone(), 1), span);
        (LoopKind::For { counter, start, end, inclusive: false, adapters: Vec::new() }, rows)
    }

    /// Loops over so many of the first axes of the arrays, around what `innermost` makes of their parts.
    pub(super) fn for_each_part<const N: usize>(
        &mut self,
        mut arrays: [Place; N],
        axes: usize,
        span: Span,
        innermost: impl FnOnce(&mut Self, [Place; N]) -> Outcome<Statement>,
    ) -> Outcome<Statement> {
        let mut headers = Vec::new();
        for _ in 0..axes {
            let header;
            (header, arrays) = self.rows(&arrays, span);
            headers.push(header);
        }
        self.measure.depth = self.measure.depth.max(self.depth + axes as u32);
        let body = innermost(self, arrays)?;
        Ok(headers.into_iter().rev().fold(body, |body, kind| {
            let (body, hints) = (block_of(vec![body], None), LoopHints::default());
            let each = typed::Loop {
                kind,
                body,
                hints,
                assigned: Vec::new(),
                has_return: false,
                endless: false,
            };
            self.step(StatementKind::Loop(Box::new(each)), span)
        }))
    }
}

pub fn block_of(statements: Vec<Statement>, tail: Option<Expr>) -> Block {
    Block { statements, tail: tail.map(Box::new), diverges: false }
}

fn unnamed(span: Span) -> ast::Name<'static> {
    ast::Name { text: "temporary", span }
}
