//! Constants: `const` items, the extents of local arrays, and the counts in pragmas.

use super::body::{Binding, Body};
use super::infer::TypeSet;
use super::{Outcome, Reported};
use crate::limits::{MAX_TABLE_ELEMENTS, with_stack};
use crate::syntax::ast;
use crate::typed::{Array, Block, Builtin, Constant, Contents, Element, Expr, ExprKind, Table};
use crate::{Diagnostic, Operator, Scalar, Span};

impl<'a> Body<'a, '_> {
    pub(super) fn const_item(&mut self, syntax: &ast::Const<'a>) -> Outcome<Binding> {
        let ast::TypeKind::Array(array) = &syntax.ty.kind else {
            let name = self.checker.scalar_name(&syntax.ty)?;
            let ty = self.named_type(name)?;
            let value =
                self.settled(|this| Ok(this.scalar_in(&syntax.value, TypeSet::of(ty)).0))?;
            return Ok(Binding::Constant(ty, self.evaluate(&value)?));
        };
        let (unknown, shape) = self.owned_type(array, syntax.ty.span)?;
        let (contents, shape) =
            self.settled(|this| this.contents(&syntax.value, unknown, Some(shape)))?;
        let Contents::Values { values, pattern } = contents else {
            return Err(self.not_constant(syntax.value.span));
        };
        let count = if shape.contains(&0) { 0 } else { shape.iter().product() };
        if self.checker.table_elements + count > MAX_TABLE_ELEMENTS {
            return Err(self.too_many_elements(syntax.name.span));
        }
        self.checker.table_elements += count;
        let values =
            values.iter().map(|value| self.evaluate(value)).collect::<Outcome<Vec<_>>>()?;
        let values = pattern.iter().cycle().take(count as usize).map(|&at| values[at]).collect();
        let element = self.named_type(array.element)?;
        let tables = &mut self.checker.program.tables;
        tables.push(Table { name: syntax.name.text.to_owned(), element, shape, values });
        Ok(Binding::Table(tables.len() - 1))
    }

    pub(super) fn constant_integer(&mut self, syntax: &ast::Expr<'a>) -> Outcome<i128> {
        let value = self.settled(|this| Ok(this.scalar_in(syntax, TypeSet::INTEGERS).0))?;
        Ok(self.evaluate(&value)?.int())
    }

    /// Checks something and decides its types at once. Only what is free of errors has a value.
    fn settled<T>(&mut self, check: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (pending, errors) = (self.pending.len(), self.checker.diagnostics.errors());
        let checked = check(self);
        self.settle(pending);
        if self.checker.diagnostics.errors() > errors { Err(Reported) } else { checked }
    }

    fn evaluate(&mut self, expr: &Expr) -> Outcome<Constant> {
        let value = with_stack(|| {
            Ok(match &expr.kind {
                ExprKind::Constant(slot) => Some(self.constants[*slot]),
                // Stands for the use of a constant whose own error has been reported.
                ExprKind::Tuple(parts) if parts.is_empty() => return Err(Reported),
                ExprKind::Parentheses(inner) => Some(self.evaluate(inner)?),
                ExprKind::Block(block) => self.evaluate_block(block)?,
                ExprKind::Negate(inner) => Some(negate(self.evaluate(inner)?)),
                ExprKind::Not(inner) => {
                    let value = self.evaluate(inner)?;
                    let ones = if value.ty == Scalar::Bool { 1 } else { -1 };
                    Some(Constant::from_int(value.ty, value.int() ^ ones))
                }
                ExprKind::Cast(inner, to) => Some(convert(self.evaluate(inner)?, to.scalar())),
                ExprKind::Chain(first, links) => {
                    let mut value = self.evaluate(first)?;
                    for link in links {
                        if let (Operator::And, 0) | (Operator::Or, 1) = (link.operator, value.bits)
                        {
                            continue;
                        }
                        value = operate(link.operator, value, self.evaluate(&link.operand)?)
                            .ok_or_else(|| {
                                self.error(
                                    Diagnostic::error("a constant divides by zero")
                                        .label(link.span, ""),
                                )
                            })?;
                    }
                    Some(value)
                }
                ExprKind::Builtin(builtin, operands, _) => {
                    let operands = operands.iter().map(|operand| self.evaluate(operand));
                    apply(*builtin, &operands.collect::<Outcome<Vec<_>>>()?)
                }
                ExprKind::If { arms, otherwise } => {
                    for arm in arms {
                        if self.evaluate(&arm.condition)?.bits == 1 {
                            return self.evaluate_block(&arm.body);
                        }
                    }
                    self.evaluate_block(otherwise)?
                }
                ExprKind::Element(element) => self.evaluate_element(element)?,
                ExprKind::Len(view) if view.steps.is_empty() => match view.array {
                    Array::Table(id) => Some(self.checker.program.tables[id].values.len() as u64),
                    Array::Named(_) => None,
                }
                .map(|len| Constant::from_int(Scalar::I64, len.into())),
                _ => None,
            })
        })?;
        value.ok_or_else(|| self.not_constant(expr.span))
    }

    fn evaluate_block(&mut self, block: &Block) -> Outcome<Option<Constant>> {
        let tail = block.tail.as_ref().filter(|_| block.statements.is_empty());
        tail.map(|tail| self.evaluate(tail)).transpose()
    }

    fn evaluate_element(
        &mut self,
        Element { view, subscripts }: &Element,
    ) -> Outcome<Option<Constant>> {
        let (Array::Table(id), []) = (view.array, &view.steps[..]) else { return Ok(None) };
        let mut position = 0;
        for (axis, subscript) in subscripts.iter().enumerate() {
            let extent = i128::from(self.checker.program.tables[id].shape[axis]);
            let value = self.evaluate(subscript)?.int();
            if !(0..extent).contains(&value) {
                let label = format!("this is {value}, and the extent is {extent}");
                let diagnostic = Diagnostic::error("a constant's subscript is out of range");
                return Err(self.error(diagnostic.label(subscript.span, label)));
            }
            position = position * extent + value;
        }
        Ok(Some(self.checker.program.tables[id].values[position as usize]))
    }

    fn not_constant(&mut self, span: Span) -> Reported {
        self.error(
            Diagnostic::error("this must be a constant")
                .label(span, "not known while compiling")
                .help("a constant is made of literals, other constants, operators and simple built-ins"),
        )
    }
}

fn negate(value: Constant) -> Constant {
    if value.ty.is_float() {
        Constant::from_float(value.ty, -value.float())
    } else {
        Constant::from_int(value.ty, -value.int())
    }
}

fn convert(value: Constant, to: Scalar) -> Constant {
    match (value.ty.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => Constant::from_float(to, value.float()),
        (true, _) => {
            Constant::from_int(to, (value.float() as i128).clamp(to.lowest(), to.highest()))
        }
        (false, Scalar::F32) => Constant::from_float(to, (value.int() as f32).into()),
        (false, Scalar::F64) => Constant::from_float(to, value.int() as f64),
        (false, _) => Constant::from_int(to, value.int()),
    }
}

/// `None` for a division by zero. `f64` has enough bits to round each `f32` operation correctly.
fn operate(operator: Operator, a: Constant, b: Constant) -> Option<Constant> {
    use Operator::*;
    use std::cmp::Ordering::*;
    if operator.is_comparison() {
        let order = if a.ty.is_float() {
            a.float().partial_cmp(&b.float())
        } else {
            Some(a.int().cmp(&b.int()))
        };
        return Some(Constant::from_bool(matches!(
            (operator, order),
            (Lt | Le | Ne, Some(Less))
                | (Le | Eq | Ge, Some(Equal))
                | (Gt | Ge | Ne, Some(Greater))
                | (Ne, None)
        )));
    }
    if a.ty.is_float() {
        let (x, y) = (a.float(), b.float());
        let value = match operator {
            Add => x + y,
            Sub => x - y,
            Mul => x * y,
            Div => x / y,
            _ => x % y,
        };
        return Some(Constant::from_float(a.ty, value));
    }
    let (x, y) = (a.int(), b.int());
    let value = match operator {
        Add => x + y,
        Sub => x - y,
        Mul => x.wrapping_mul(y),
        Div => x.checked_div(y)?,
        Rem => x.checked_rem(y)?,
        Shl => x << y.rem_euclid(a.ty.bits().into()),
        Shr => x >> y.rem_euclid(a.ty.bits().into()),
        BitAnd | And => x & y,
        BitOr | Or => x | y,
        _ => x ^ y,
    };
    Some(Constant::from_int(a.ty, value))
}

/// `None` for a built-in that constants cannot use.
fn apply(builtin: Builtin, operands: &[Constant]) -> Option<Constant> {
    use Builtin::*;
    let &Constant { ty, bits } = operands.first()?;
    let (a, b) = (operands[0], *operands.last()?);
    let float = |function: fn(f64) -> f64| Constant::from_float(ty, function(a.float()));
    let count = |count: u32| Constant::from_int(Scalar::U32, count.into());
    Some(match builtin {
        Abs if ty.is_float() => float(f64::abs),
        Abs => Constant::from_int(ty, a.int().abs()),
        Min | Max => {
            let order =
                if ty.is_float() { a.float().total_cmp(&b.float()) } else { a.int().cmp(&b.int()) };
            let is_nan = |value: Constant| ty.is_float() && value.float().is_nan();
            if is_nan(b) || !is_nan(a) && order.is_lt() == (builtin == Min) { a } else { b }
        }
        Clamp => {
            let is_true = |value: Constant| value.bits == 1;
            let raised =
                if is_true(operate(Operator::Lt, a, operands[1])?) { operands[1] } else { a };
            if is_true(operate(Operator::Gt, raised, b)?) { b } else { raised }
        }
        WrappingAdd => operate(Operator::Add, a, b)?,
        WrappingSub => operate(Operator::Sub, a, b)?,
        WrappingMul => operate(Operator::Mul, a, b)?,
        DivCeil => {
            let rounds_up = a.int().checked_rem(b.int())?.signum() == b.int().signum();
            Constant::from_int(ty, a.int() / b.int() + i128::from(rounds_up))
        }
        CountOnes => count(bits.count_ones()),
        LeadingZeros => count(bits.leading_zeros() - (64 - ty.bits())),
        TrailingZeros => count(bits.trailing_zeros().min(ty.bits())),
        Sqrt => float(f64::sqrt),
        Floor => float(f64::floor),
        Ceil => float(f64::ceil),
        Trunc => float(f64::trunc),
        Round => float(f64::round),
        RoundTiesEven => float(f64::round_ties_even),
        ToBits => Constant { ty: ty.unsigned(), bits },
        FromBits => Constant { ty: if ty.bits() == 32 { Scalar::F32 } else { Scalar::F64 }, bits },
        _ => return None,
    })
}
