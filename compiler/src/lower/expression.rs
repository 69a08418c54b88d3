//! Expressions and operators.

use dslc_dsl::Operator;
use dslc_dsl::complex::{self, Reals};
use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{Expr, ExprKind, Leaf, Link, Run};

use super::flow::Flow;
use super::{Lowering, number};
use crate::ir::{Fence, FpFlags, Op, Scalar, Value};

impl<'a> Lowering<'a> {
    pub(super) fn values(&mut self, expr: &'a Expr) -> Flow<Vec<Value>> {
        with_stack(|| self.expression(expr))
    }

    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Flow<Value> {
        Ok(self.values(expr)?[0])
    }

    pub(super) fn scalars(&mut self, exprs: &'a [Expr]) -> Flow<Vec<Value>> {
        Ok(exprs.iter().map(|expr| self.values(expr)).collect::<Flow<Vec<_>>>()?.concat())
    }

    /// Lowers an operand, and then stands at the operation `at`.
    fn operand(&mut self, operand: &'a Expr, at: &Expr) -> Flow<Vec<Value>> {
        let value = self.values(operand)?;
        self.stand_at(at.span, at.flags);
        Ok(value)
    }

    fn expression(&mut self, expr: &'a Expr) -> Flow<Vec<Value>> {
        Ok(vec![match &expr.kind {
            ExprKind::Constant(position) => {
                let number = number(&self.frame.function.constants[*position]);
                self.b.number(number.ty(), number)
            }
            ExprKind::Variable(variable) => {
                let cell = self.whole_cell(Leaf::Variable(*variable));
                self.read(&cell, &[])[0]
            }
            ExprKind::Not(inner) => {
                let value = self.operand(inner, expr)?;
                self.b.op(Op::Not, &value)
            }
            ExprKind::Cast(inner, from, to) => {
                let value = self.operand(inner, expr)?[0];
                self.check_extent_conversion(value, to.scalar());
                self.cast(value, self.frame.function.types[*from], *to)
            }
            ExprKind::NormSqr(inner) => {
                let z = self.operand(inner, expr)?;
                complex::norm_sqr(self, [z[0], z[1]])
            }
            ExprKind::Len(view, axes) => {
                let view = self.views(view, 1)?[0];
                self.len(view, *axes as u32)
            }
            ExprKind::Builtin(builtin, operands, ty) => {
                let operands = self.scalars(operands)?;
                self.stand_at(expr.span, expr.flags);
                let value = self.builtin(*builtin, &operands);
                self.b.convert(value, self.frame.function.types[*ty].scalar())
            }
            ExprKind::Parentheses(inner) => {
                let values = self.operand(inner, expr)?;
                return Ok(values.into_iter().map(|v| self.fence(Fence::Parentheses, v)).collect());
            }
            ExprKind::Tuple(parts) => return self.scalars(parts),
            ExprKind::Pick(inner, runs) => return Ok(Run::pick(runs, &self.values(inner)?)),
            ExprKind::Negate(inner) => {
                let values = self.operand(inner, expr)?;
                return Ok(values.into_iter().map(|value| self.negate(value)).collect());
            }
            ExprKind::Conjugate(inner) => {
                let z = self.operand(inner, expr)?;
                return Ok(vec![z[0], self.negate(z[1])]);
            }
            ExprKind::Chain(first, links) => return self.chain(first, links, expr.flags),
            ExprKind::Read(place) | ExprKind::Copy(place) => {
                let cells = self.cells(place)?;
                return Ok(cells
                    .iter()
                    .zip(&place.shapes)
                    .flat_map(|(cell, shape)| self.read(cell, shape))
                    .collect());
            }
            ExprKind::Call(call) => return self.call(call, expr),
            ExprKind::If { arms, otherwise } => return self.if_else(arms, otherwise),
            ExprKind::Block(block) => return self.block(block),
            ExprKind::Specialized(variable, value, block) => {
                return Err(self.specialized(*variable, *value, block));
            }
        }])
    }

    /// Rounds a float. Other values need no fence.
    pub(super) fn fence(&mut self, fence: Fence, value: Value) -> Value {
        let op = Op::Fence(fence);
        let is_fenced = self.b.operands::<1>(value, &op).is_some();
        if self.b.elem(value).is_float() && !is_fenced { self.b.op(op, &[value]) } else { value }
    }

    pub(super) fn chain(
        &mut self,
        first: &'a Expr,
        links: &'a [Link],
        flags: FpFlags,
    ) -> Flow<Vec<Value>> {
        let first = self.values(first)?;
        links.iter().try_fold(first, |left, link| self.link(&left, link, flags))
    }

    fn link(&mut self, left: &[Value], link: &'a Link, flags: FpFlags) -> Flow<Vec<Value>> {
        if let Operator::And | Operator::Or = link.operator {
            let decisive = link.operator == Operator::Or;
            self.stand_at(link.span, flags);
            let ending = self.choose(self.test(left[0]), |this, known| {
                if known == decisive {
                    Ok(vec![this.b.bool(known)])
                } else {
                    this.values(&link.operand)
                }
            });
            return self.resume(ending);
        }
        let right = self.values(&link.operand)?;
        self.stand_at(link.span, flags);
        Ok(self.operate(link.operator, left, &right))
    }

    pub(super) fn operate(&mut self, operator: Operator, a: &[Value], b: &[Value]) -> Vec<Value> {
        match (a, b) {
            (&[a], &[b]) => vec![self.on_scalars(operator, a, b)],
            _ => complex::operate(self, operator, a, b),
        }
    }

    pub(super) fn on_scalars(&mut self, operator: Operator, a: Value, b: Value) -> Value {
        let ty = self.b.elem(a);
        let (op, operands) = match operator {
            Operator::Add => (Op::Add, [a, b]),
            Operator::Sub => (Op::Sub, [a, b]),
            Operator::Mul => (Op::Mul, [a, b]),
            Operator::Div => (Op::Div, [a, self.divisor(b)]),
            Operator::Rem => (Op::Rem, [a, self.divisor(b)]),
            Operator::Shl => (Op::Shl, [a, self.b.convert(b, ty)]),
            Operator::Shr => (Op::Shr, [a, self.b.convert(b, ty)]),
            Operator::BitAnd | Operator::And => (Op::And, [a, b]),
            Operator::BitOr | Operator::Or => (Op::Or, [a, b]),
            Operator::BitXor => (Op::Xor, [a, b]),
            Operator::Eq => (Op::Eq, [a, b]),
            Operator::Ne => (Op::Ne, [a, b]),
            Operator::Lt => (Op::Lt, [a, b]),
            Operator::Le => (Op::Le, [a, b]),
            Operator::Gt => (Op::Lt, [b, a]),
            Operator::Ge => (Op::Le, [b, a]),
        };
        if ty == Scalar::Bool && operator.is_comparison() {
            return self.compare_truths(op, operands);
        }
        self.arithmetic(op, &operands)
    }

    /// Masks have logic but no comparisons.
    fn compare_truths(&mut self, comparison: Op, [a, b]: [Value; 2]) -> Value {
        let (op, a) = match comparison {
            Op::Ne => (Op::Xor, a),
            Op::Eq => (Op::Xor, self.b.op(Op::Not, &[a])),
            Op::Lt => (Op::And, self.b.op(Op::Not, &[a])),
            _ => (Op::Or, self.b.op(Op::Not, &[a])),
        };
        self.b.op(op, &[a, b])
    }
}

impl Reals for Lowering<'_> {
    type Value = Value;

    fn binary(&mut self, operator: Operator, a: Value, b: Value) -> Value {
        self.on_scalars(operator, a, b)
    }

    fn negate(&mut self, a: Value) -> Value {
        self.arithmetic(Op::Neg, &[a])
    }

    fn abs(&mut self, a: Value) -> Value {
        self.b.op(Op::Abs, &[a])
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.b.op(Op::Select, &[condition, a, b])
    }

    fn number(&mut self, like: Value, value: f64) -> Value {
        self.b.float(self.b.ty(like), value)
    }

    fn is_algebraic(&self) -> bool {
        self.b.flags.contains(FpFlags::ALGEBRA)
    }
}
