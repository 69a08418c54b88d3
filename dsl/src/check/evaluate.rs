//! Constants: `const` items, the extents of fixed arrays, and the counts in pragmas.

use super::body::{Binding, Body};
use super::infer::TypeSet;
use super::types::Ty;
use super::{Outcome, Reported};
use crate::arithmetic::{Constants, apply, cast, fault, negate, not, operate};
use crate::data::DataType;
use crate::limits::{MAX_NESTING, MAX_TABLE_ELEMENTS, too_deep, with_stack};
use crate::syntax::ast;
use crate::typed::{Block, Builtin, Constant, Expr, ExprKind, Leaf, Link, Run, Step, Table, View};
use crate::{Diagnostic, Operator, Scalar, Span, complex};

/// Why an expression was not folded.
enum Unfolded {
    Error,
    /// It has calls or statements, so it must be run.
    NeedsRunning,
}

impl From<Reported> for Unfolded {
    fn from(_: Reported) -> Self {
        Self::Error
    }
}

type Folded<T> = Result<T, Unfolded>;

impl<'a> Body<'a, '_> {
    pub(super) fn const_item(&mut self, syntax: &ast::Const<'a>) -> Outcome<Binding> {
        let written = self.written_type(&syntax.ty)?;
        let value = |this: &mut Self| {
            this.constant_value(|this| (this.value_of(&syntax.value, &written), written.clone()))
        };
        let ty = self.infer.decide_all(&written).ok_or(Reported)?;
        if let DataType::Scalar(ty) = ty {
            return Ok(Binding::Constant(ty, value(self)?[0]));
        }
        if self.checker.table_elements + written.count() as u64 > MAX_TABLE_ELEMENTS {
            return Err(self.too_many_elements(syntax.name.span));
        }
        self.checker.table_elements += written.count() as u64;
        let mut scalars = value(self)?.into_iter();
        let tables = &mut self.checker.program.tables;
        let first = tables.len();
        tables.extend(ty.leaves().iter().map(|leaf| Table {
            name: syntax.name.text.to_owned(),
            element: leaf.ty,
            shape: leaf.shape(),
            values: scalars.by_ref().take(leaf.count() as usize).collect(),
        }));
        Ok(Binding::Tables(first..tables.len(), ty))
    }

    pub(super) fn constant_integer(&mut self, syntax: &ast::Expr<'a>) -> Outcome<i128> {
        self.constant_in(syntax, TypeSet::INTEGERS)
    }

    /// A constant of one of these integer types.
    pub(super) fn constant_in(
        &mut self,
        syntax: &ast::Expr<'a>,
        allowed: TypeSet,
    ) -> Outcome<i128> {
        // It may call a helper whose signature or body has another such constant.
        if self.checker.open_consts >= MAX_NESTING {
            return Err(self.error(too_deep(syntax.span)));
        }
        self.checker.open_consts += 1;
        let value = self.constant_value(|this| {
            let (value, ty) = this.scalar_in(syntax, allowed);
            (value, Ty::Scalar(ty))
        });
        self.checker.open_consts -= 1;
        Ok(value?[0].int())
    }

    /// Checks an expression and decides its types at once. Only one that is free of errors has a value.
    fn constant_value(
        &mut self,
        check: impl FnOnce(&mut Body<'a, '_>) -> (Expr, Ty),
    ) -> Outcome<Vec<Constant>> {
        self.apart(|this| {
            let errors = this.checker.diagnostics.errors();
            let (value, ty) = check(this);
            this.settle(0);
            if this.checker.diagnostics.errors() + this.untyped > errors {
                return Err(Reported);
            }
            match this.evaluate(&value) {
                Ok(scalars) => Ok(scalars),
                Err(Unfolded::Error) => Err(Reported),
                Err(Unfolded::NeedsRunning) => this.execute(value, &ty),
            }
        })
    }

    fn evaluate(&mut self, expr: &Expr) -> Folded<Vec<Constant>> {
        with_stack(|| self.evaluate_kind(expr))?.ok_or(Unfolded::NeedsRunning)
    }

    fn evaluate_all(&mut self, exprs: &[Expr]) -> Folded<Vec<Constant>> {
        Ok(exprs.iter().map(|expr| self.evaluate(expr)).collect::<Folded<Vec<_>>>()?.concat())
    }

    /// `None` if the expression itself is of a kind that must be run.
    fn evaluate_kind(&mut self, expr: &Expr) -> Folded<Option<Vec<Constant>>> {
        Ok(Some(match &expr.kind {
            ExprKind::Constant(slot) => vec![self.constants[*slot]],
            ExprKind::Tuple(parts) => self.evaluate_all(parts)?,
            ExprKind::Pick(inner, runs) => Run::pick(runs, &self.evaluate(inner)?),
            ExprKind::Parentheses(inner) => self.evaluate(inner)?,
            ExprKind::Block(block) => return self.evaluate_block(block),
            ExprKind::Negate(inner) => {
                let values = self.evaluate(inner)?;
                self.check_negation(values[0], expr.span)?;
                values.into_iter().map(negate).collect()
            }
            ExprKind::Not(inner) => vec![not(self.evaluate(inner)?[0])],
            ExprKind::Cast(inner, from, to) => {
                let from = self.infer.decide(self.types[*from]).ok_or(Reported)?;
                vec![cast(self.evaluate(inner)?[0], from, *to)]
            }
            ExprKind::Chain(first, links) => {
                let first = self.evaluate(first)?;
                links.iter().try_fold(first, |left, link| self.evaluate_link(left, link))?
            }
            ExprKind::Conjugate(inner) => {
                let z = self.evaluate(inner)?;
                vec![z[0], negate(z[1])]
            }
            ExprKind::NormSqr(inner) => {
                let z = self.evaluate(inner)?;
                vec![complex::norm_sqr(&mut Constants, [z[0], z[1]])]
            }
            ExprKind::Builtin(builtin, operands, _) => {
                let operands = self.evaluate_all(operands)?;
                if *builtin == Builtin::Abs && operands[0].ty.is_signed() {
                    self.check_negation(operands[0], expr.span)?;
                }
                return Ok(apply(*builtin, &operands).map(|value| vec![value]));
            }
            ExprKind::If { arms, otherwise } => {
                for arm in arms {
                    if self.evaluate(&arm.condition)?[0].bits == 1 {
                        return self.evaluate_block(&arm.body);
                    }
                }
                return self.evaluate_block(otherwise);
            }
            ExprKind::Read(place) => {
                let Some(rows) = self.evaluate_rows(&place.view)? else { return Ok(None) };
                rows.into_iter().flat_map(|(_, values)| values.to_vec()).collect()
            }
            ExprKind::Len(view, axes) => {
                let Some(rows) = self.evaluate_rows(view)? else { return Ok(None) };
                vec![Constant::from_int(
                    Scalar::I64,
                    rows[0].0[..*axes].iter().product::<u64>().into(),
                )]
            }
            _ => return Ok(None),
        }))
    }

    fn evaluate_link(&mut self, left: Vec<Constant>, link: &Link) -> Folded<Vec<Constant>> {
        if let (Operator::And, 0) | (Operator::Or, 1) = (link.operator, left[0].bits) {
            return Ok(left);
        }
        let right = self.evaluate(&link.operand)?;
        let (&[a], &[b]) = (&left[..], &right[..]) else {
            return Ok(complex::operate(&mut Constants, link.operator, &left, &right));
        };
        self.check_exact(link.operator, a, b, link.span)?;
        Ok(vec![operate(link.operator, a, b).ok_or(Reported)?])
    }

    fn check_negation(&mut self, value: Constant, span: Span) -> Outcome<()> {
        self.check_exact(Operator::Sub, Constant::from_int(value.ty, 0), value, span)
    }

    fn check_exact(
        &mut self,
        operator: Operator,
        a: Constant,
        b: Constant,
        span: Span,
    ) -> Outcome<()> {
        let fault = a.ty.is_int().then(|| fault(operator, a.ty, Some(a.int()), b.int())).flatten();
        fault.map_or(Ok(()), |fault| Err(self.error(fault.diagnostic(a.ty, span))))
    }

    fn evaluate_block(&mut self, block: &Block) -> Folded<Option<Vec<Constant>>> {
        let tail = block.tail.as_ref().filter(|_| block.statements.is_empty());
        tail.map(|tail| self.evaluate(tail)).transpose()
    }

    /// The shape and scalars of each leaf, if the view only takes rows of tables.
    fn evaluate_rows(&mut self, view: &View) -> Folded<Option<Vec<Rows<'_>>>> {
        if !view.leaves.iter().all(|leaf| matches!(leaf, Leaf::Table(_))) {
            return Ok(None);
        }
        let mut row = 0;
        for step in &view.steps {
            let &Step::Row { axis: 0, ref subscript, extent: Some(extent) } = step else {
                return Ok(None);
            };
            let value = self.evaluate(subscript)?[0].int();
            if !(0..extent.into()).contains(&value) {
                let label = format!("this is {value}, and the extent is {extent}");
                let diagnostic = Diagnostic::error("a constant's subscript is out of range");
                return Err(self.error(diagnostic.label(subscript.span, label)).into());
            }
            row = row * extent as usize + value as usize;
        }
        let rows = view.leaves.iter().map(|leaf| {
            let Leaf::Table(id) = leaf else { return None };
            let Table { shape, values, .. } = &self.checker.program.tables[*id];
            let shape = &shape[view.steps.len()..];
            let len = shape.iter().product::<u64>() as usize;
            Some((shape, &values[row * len..][..len]))
        });
        Ok(rows.collect())
    }
}

type Rows<'t> = (&'t [u64], &'t [Constant]);
