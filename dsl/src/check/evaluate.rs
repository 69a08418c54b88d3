//! Constants: `const` items, the extents of local arrays, and the counts in pragmas.

use super::body::{Binding, Body};
use super::infer::TypeSet;
use super::{Outcome, Reported};
use crate::arithmetic::{Fault, apply, convert, fault, negate, not, operate};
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
                ExprKind::Negate(inner) => {
                    let value = self.evaluate(inner)?;
                    self.check_exact(
                        Operator::Sub,
                        Constant::from_int(value.ty, 0),
                        value,
                        expr.span,
                    )?;
                    Some(negate(value))
                }
                ExprKind::Not(inner) => Some(not(self.evaluate(inner)?)),
                ExprKind::Cast(inner, to) => Some(convert(self.evaluate(inner)?, to.scalar())),
                ExprKind::Chain(first, links) => {
                    let mut value = self.evaluate(first)?;
                    for link in links {
                        if let (Operator::And, 0) | (Operator::Or, 1) = (link.operator, value.bits)
                        {
                            continue;
                        }
                        let right = self.evaluate(&link.operand)?;
                        self.check_exact(link.operator, value, right, link.span)?;
                        value = operate(link.operator, value, right).ok_or(Reported)?;
                    }
                    Some(value)
                }
                ExprKind::Builtin(builtin, operands, _) => {
                    let operands = operands.iter().map(|operand| self.evaluate(operand));
                    let operands = operands.collect::<Outcome<Vec<_>>>()?;
                    if let (Builtin::Abs, &[value]) = (builtin, &operands[..])
                        && value.ty.is_signed()
                    {
                        self.check_exact(
                            Operator::Sub,
                            Constant::from_int(value.ty, 0),
                            value,
                            expr.span,
                        )?;
                    }
                    apply(*builtin, &operands)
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

    fn check_exact(
        &mut self,
        operator: Operator,
        a: Constant,
        b: Constant,
        span: Span,
    ) -> Outcome<()> {
        let fault = a.ty.is_int().then(|| fault(operator, a.ty, Some(a.int()), b.int())).flatten();
        fault.map_or(Ok(()), |fault: Fault| Err(self.error(fault.diagnostic(a.ty, span))))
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
