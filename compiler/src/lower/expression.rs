//! Expressions and operators.

use dslc_dsl::Operator;
use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{Expr, ExprKind, Link};

use super::flow::Flow;
use super::{Lowering, number};
use crate::ir::{Fence, Op, Scalar, Value};

impl<'a> Lowering<'a> {
    pub(super) fn values(&mut self, expr: &'a Expr) -> Flow<Vec<Value>> {
        with_stack(|| self.expression(expr))
    }

    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Flow<Value> {
        Ok(self.values(expr)?[0])
    }

    pub(super) fn scalars(&mut self, exprs: &'a [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.scalar(expr)).collect()
    }

    /// Lowers an operand, and then stands at the operation `at`.
    fn operand(&mut self, operand: &'a Expr, at: &Expr) -> Flow<Value> {
        let value = self.scalar(operand)?;
        self.stand_at(at.span, at.flags);
        Ok(value)
    }

    fn expression(&mut self, expr: &'a Expr) -> Flow<Vec<Value>> {
        Ok(vec![match &expr.kind {
            ExprKind::Constant(position) => {
                let number = number(&self.frame.function.constants[*position]);
                self.b.number(number.ty(), number)
            }
            ExprKind::Variable(variable) => self.variables.read(self.slot(*variable)),
            ExprKind::Field(tuple, position) => self.values(tuple)?[*position],
            ExprKind::Negate(inner) => {
                let value = self.operand(inner, expr)?;
                self.arithmetic(Op::Neg, &[value])
            }
            ExprKind::Not(inner) => {
                let value = self.operand(inner, expr)?;
                self.b.op(Op::Not, &[value])
            }
            ExprKind::Cast(inner, ty) => {
                let value = self.operand(inner, expr)?;
                self.check_extent_conversion(value, ty.scalar());
                self.b.convert(value, ty.scalar())
            }
            ExprKind::Chain(first, links) => {
                let first = self.scalar(first)?;
                links.iter().try_fold(first, |left, link| self.link(left, link, expr))?
            }
            ExprKind::Element(element) => {
                let access = self.access(element)?;
                self.array_reads.insert(access.view.array, self.variables.tick());
                self.get(&access)
            }
            ExprKind::Len(view) => {
                let view = self.view(view)?;
                self.len(view)
            }
            ExprKind::Builtin(builtin, operands, ty) => {
                let operands = self.scalars(operands)?;
                self.stand_at(expr.span, expr.flags);
                let value = self.builtin(*builtin, &operands);
                self.b.convert(value, self.frame.function.builtin_types[*ty].scalar())
            }
            ExprKind::Parentheses(inner) => {
                let values = self.values(inner)?;
                self.stand_at(expr.span, expr.flags);
                return Ok(values.into_iter().map(|v| self.fence(Fence::Parentheses, v)).collect());
            }
            ExprKind::Tuple(parts) => return self.scalars(parts),
            ExprKind::Call(callee, arguments) => return self.call(*callee, arguments, expr),
            ExprKind::If { arms, otherwise } => return self.if_else(arms, otherwise),
            ExprKind::Block(block) => return self.block(block),
        }])
    }

    /// Rounds a float. Other values need no fence.
    pub(super) fn fence(&mut self, fence: Fence, value: Value) -> Value {
        let op = Op::Fence(fence);
        let is_fenced = self.b.operands::<1>(value, &op).is_some();
        if self.b.elem(value).is_float() && !is_fenced { self.b.op(op, &[value]) } else { value }
    }

    fn link(&mut self, left: Value, link: &'a Link, chain: &Expr) -> Flow<Value> {
        if let Operator::And | Operator::Or = link.operator {
            let decisive = link.operator == Operator::Or;
            self.stand_at(link.span, chain.flags);
            let ending = self.choose(self.test(left), |this, known| {
                if known == decisive {
                    Ok(vec![this.b.bool(known)])
                } else {
                    this.values(&link.operand)
                }
            });
            return Ok(self.resume(ending)?[0]);
        }
        let right = self.scalar(&link.operand)?;
        self.stand_at(link.span, chain.flags);
        Ok(self.binary(link.operator, left, right))
    }

    pub(super) fn binary(&mut self, operator: Operator, a: Value, b: Value) -> Value {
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
