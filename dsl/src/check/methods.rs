//! The built-ins that take or give arrays. Each is spelled with loops and scalar operations.

use super::aggregates::once;
use super::body::Body;
use super::expand::block_of;
use super::infer::TypeSet;
use super::places::Place;
use super::types::Ty;
use super::{Outcome, counted};
use crate::syntax::ast;
use crate::typed::{Builtin, Expr, ExprKind, Statement, StatementKind, Type};
use crate::{Diagnostic, Operator, Scalar, Span};

/// Each with the number of its arguments.
pub const METHODS: [(&str, usize); 9] = [
    ("len", 1),
    ("is_empty", 1),
    ("fill", 2),
    ("swap", 3),
    ("copy_from_slice", 2),
    ("to_le_bytes", 1),
    ("to_be_bytes", 1),
    ("from_le_bytes", 1),
    ("from_be_bytes", 1),
];

const BYTE: Type = Type::Scalar(Scalar::U8);
const HAS_BYTES: TypeSet = TypeSet::NUMBERS.or(TypeSet::HALVES);

impl<'a> Body<'a, '_> {
    /// A call of one of [`METHODS`], with the right number of arguments.
    pub(super) fn method(
        &mut self,
        ty: Option<Type>,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let mut statements = Vec::new();
        let last = match name.text {
            "from_le_bytes" | "from_be_bytes" => {
                return self.number_of_bytes(ty, name, &arguments[0], span);
            }
            "to_le_bytes" | "to_be_bytes" => {
                return self.bytes_of_number(ty, name, &arguments[0], span);
            }
            "len" | "is_empty" => {
                let array = self.array(&arguments[0])?;
                let axes = array.rank() - array.item_rank;
                let len = ExprKind::Len(array.view, axes);
                if name.text == "len" {
                    return Ok((len, Ty::Scalar(self.infer.known(Type::Index))));
                }
                let (len, zero) = (self.node(len, span), self.integer(Type::Index, 0, span));
                let is_empty = self.joined(len, Operator::Eq, [zero]);
                return Ok((is_empty.kind, Ty::Scalar(self.infer.fresh(TypeSet::BOOL))));
            }
            _ => {
                self.effects += 1;
                let array = self.array(&arguments[0])?;
                let array = self.borrow(array, true)?;
                let array = self.pin(array, &mut statements);
                match name.text {
                    "fill" => self.fill(array, &arguments[1], name.span, &mut statements),
                    "swap" => self.swap(
                        &array,
                        [&arguments[1], &arguments[2]],
                        name.span,
                        &mut statements,
                    ),
                    _ => self.copy_from_slice(array, &arguments[1], name.span, &mut statements),
                }?
            }
        };
        statements.push(last);
        Ok((ExprKind::Block(block_of(statements, None)), Ty::UNIT))
    }

    /// The value may be an element, or a row of a constant size.
    fn fill(
        &mut self,
        array: Place,
        value: &ast::Expr<'a>,
        span: Span,
        before: &mut Vec<Statement>,
    ) -> Outcome<Statement> {
        let (checked, found) = self.expression(value);
        let axes = array.rank().saturating_sub(found.without_arrays().1.len()).max(1);
        let shape: Option<Vec<_>> = array.extents[axes..].iter().copied().collect();
        let expected = array.element.in_arrays(&shape.unwrap_or_default());
        self.agree(&expected, &found, value.span).map_err(|mismatch| self.error(mismatch))?;
        let held = self.hold(checked, &expected, before);
        self.for_each_part([array], axes, span, |this, part| {
            let (value, _) = this.value_in(&held)?;
            this.store(&part, value)
        })
    }

    fn swap(
        &mut self,
        array: &Place,
        positions: [&ast::Expr<'a>; 2],
        span: Span,
        before: &mut Vec<Statement>,
    ) -> Outcome<Statement> {
        let rows = positions.map(|position| {
            let mut array = array.clone();
            array.view.span = position.span;
            let (position, _) = self.scalar_in(position, TypeSet::INTEGERS);
            self.pin(array.row(position), before)
        });
        self.for_each_part(rows, array.rank() - 1, span, |this, pair| {
            let swapped =
                ExprKind::Tuple(vec![this.value_in(&pair[1])?.0, this.value_in(&pair[0])?.0]);
            let swapped = this.node(swapped, span);
            this.store(&pair, swapped)
        })
    }

    fn copy_from_slice(
        &mut self,
        to: Place,
        source: &ast::Expr<'a>,
        span: Span,
        before: &mut Vec<Statement>,
    ) -> Outcome<Statement> {
        let from = self.array(source)?;
        self.expect_elements(&to.element, &from.element, source.span)?;
        let axes = to.rank();
        let mut extents = to.extents.iter().zip(&from.extents).filter_map(|(a, b)| a.zip(*b));
        let mismatch = match extents.find(|(a, b)| a != b) {
            _ if from.rank() != axes => {
                Some(format!("expected {}, found {}", counted(axes, "axis", "axes"), from.rank()))
            }
            unequal => unequal.map(|(a, b)| format!("expected an extent of {a}, found {b}")),
        };
        if let Some(label) = mismatch {
            return Err(
                self.error(Diagnostic::error("mismatched shapes").label(source.span, label))
            );
        }
        let from = self.pin(from, before);
        let disjoint =
            (0..to.roots.len()).filter(|&leaf| to.roots[leaf] == from.roots[leaf]).collect();
        let views = Box::new([to.view.clone(), from.view.clone()]);
        before.push(self.step(StatementKind::CheckCopy { views, axes, disjoint }, span));
        self.for_each_part([to, from], axes, span, |this, [to, from]| {
            let (value, _) = this.value_in(&from)?;
            this.store(&[to], value)
        })
    }

    fn number_of_bytes(
        &mut self,
        ty: Option<Type>,
        name: ast::Name,
        bytes: &ast::Expr<'a>,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let Some(ty) = ty.filter(|&ty| HAS_BYTES.contains(ty)) else {
            let diagnostic =
                Diagnostic::error(format!("`{}` needs the type of a number before it", name.text));
            return Err(self.error(
                diagnostic.label(name.span, "").help(format!("write `u32::{}(bytes)`", name.text)),
            ));
        };
        let expected = self.bytes_of(ty);
        let bytes = Box::new(self.value_of(bytes, &expected));
        let runs = significance(name, ty).map(|byte| once(byte..byte + 1));
        let bytes = self.node(ExprKind::Pick(bytes, runs.collect()), span);
        let number = if TypeSet::REALS.contains(ty) {
            let bits = self.builtin_of(Builtin::FromBytes, bytes, unsigned(ty));
            self.builtin_of(Builtin::FromBits, bits, ty)
        } else {
            self.builtin_of(Builtin::FromBytes, bytes, ty)
        };
        Ok((number.kind, Ty::Scalar(self.infer.known(ty))))
    }

    fn bytes_of_number(
        &mut self,
        ty: Option<Type>,
        name: ast::Name,
        number: &ast::Expr<'a>,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let (mut bits, found) =
            self.scalar_in(number, ty.map_or(HAS_BYTES, |ty| TypeSet::of(ty).and(HAS_BYTES)));
        let candidates = self.infer.candidates(found);
        let ty = candidates.only().ok_or_else(|| match candidates {
            TypeSet::ERROR => super::Reported,
            _ => self.error(
                Diagnostic::error("the number of bytes depends on a type that is not known yet")
                    .label(number.span, format!("this is {candidates}"))
                    .help("state its type, as in `1u32` or `let x: u32`"),
            ),
        })?;
        let integer = if TypeSet::REALS.contains(ty) { unsigned(ty) } else { ty };
        if integer != ty {
            bits = self.builtin_of(Builtin::ToBits, bits, integer);
        }
        let (mut statements, integer) = (Vec::new(), self.infer.known(integer));
        let held = self.hold(bits, &Ty::Scalar(integer), &mut statements);
        let bytes = significance(name, ty).map(|byte| {
            let (bits, amount) =
                (self.value_in(&held)?.0, self.integer(Type::Index, 8 * byte as i128, span));
            let shifted = Box::new(self.joined(bits, Operator::Shr, [amount]));
            let byte = ExprKind::Cast(shifted, self.type_slot(integer), BYTE);
            Ok(self.node(byte, span))
        });
        let bytes = ExprKind::Tuple(bytes.collect::<Outcome<_>>()?);
        let bytes = self.node(bytes, span);
        Ok((ExprKind::Block(block_of(statements, Some(bytes))), self.bytes_of(ty)))
    }

    fn bytes_of(&mut self, ty: Type) -> Ty {
        Ty::Scalar(self.infer.known(BYTE)).in_arrays(&[ty.bytes()])
    }

    fn builtin_of(&mut self, builtin: Builtin, operand: Expr, result: Type) -> Expr {
        let (result, span) = (self.infer.known(result), operand.span);
        let kind = ExprKind::Builtin(builtin, vec![operand], self.type_slot(result));
        self.node(kind, span)
    }
}

fn unsigned(ty: Type) -> Type {
    Type::Scalar(ty.scalar().unsigned())
}

/// For each byte in the order that `method` names, how many bytes are lower.
fn significance(method: ast::Name, ty: Type) -> impl Iterator<Item = usize> + use<> {
    let (count, is_big_endian) = (ty.bytes() as usize, method.text.ends_with("_be_bytes"));
    (0..count).map(move |byte| if is_big_endian { count - 1 - byte } else { byte })
}
