//! Values that know their builder, so that an expansion reads as the arithmetic that it is.

use std::ops;

use super::machine::Machine;
use crate::ir::{Interval, MachineOp, Number, Op, Scalar, Type, Value};
use crate::target::{Class, Form};

/// A scalar, or a vector or mask of one register.
#[derive(Clone, Copy)]
pub(super) struct Expr<'m> {
    pub m: &'m Machine<'m>,
    pub value: Value,
}

/// A term, or a number that takes the type of the term beside it.
pub(super) trait Operand<'m> {
    fn beside(self, other: Expr<'m>) -> Expr<'m>;
}

impl<'m> Operand<'m> for Expr<'m> {
    fn beside(self, _: Expr<'m>) -> Expr<'m> {
        self
    }
}

impl<'m> Operand<'m> for f64 {
    fn beside(self, other: Expr<'m>) -> Expr<'m> {
        other.m.number(other.ty(), Number::float(other.elem(), self))
    }
}

macro_rules! integer_operands {
    ($($int:ty)*) => {$(
        impl<'m> Operand<'m> for $int {
            fn beside(self, other: Expr<'m>) -> Expr<'m> {
                other.m.int(other.ty(), self.into())
            }
        }
    )*};
}
integer_operands!(i32 u32 i128);

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)*) => {$(
        impl<'m, T: Operand<'m>> ops::$name<T> for Expr<'m> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(Op::$op, other)
            }
        }
    )*};
}
operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or,
    BitXor bitxor Xor, Shl shl Shl, Shr shr Shr,
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.apply(Op::Not)
    }
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Op::Neg)
    }
}

impl<'m> Expr<'m> {
    pub fn ty(self) -> Type {
        self.m.f().ty(self.value)
    }

    pub fn elem(self) -> Scalar {
        self.ty().elem()
    }

    pub fn class(self) -> Class {
        Class::of(self.ty(), self.m.target.register_bits)
    }

    /// The width of a lane, which a mask has too.
    pub fn width(self) -> u32 {
        self.class().elem().bits()
    }

    pub fn is_vector(self) -> bool {
        self.ty().is_vector()
    }

    pub fn range(self) -> Interval {
        self.m.f().range(self.value)
    }

    /// Notes bounds that the definition of this does not show.
    pub fn assume(self, range: Interval) {
        if self.constant().is_none() && range.fits(self.elem()) {
            self.m.builder().assume(self.value, range);
        }
    }

    pub fn constant(self) -> Option<Number> {
        self.m.f().constant(self.value)
    }

    /// The operands, if `op` gives this.
    pub fn operands<const N: usize>(self, op: &Op) -> Option<[Self; N]> {
        let operands = self.m.f().operands(self.value, op);
        operands.map(|values| values.map(|value| self.m.term(value)))
    }

    /// The scalar in every lane, if one is known to be.
    pub fn uniform(self) -> Option<Self> {
        let constant = self.constant().map(|number| self.m.number(number.ty(), number));
        constant.or_else(|| self.operands(&Op::Splat).map(|[scalar]| scalar))
    }

    /// Whether `op` has a plain row for this type.
    pub fn has(self, op: impl Into<Op>) -> bool {
        self.m.row(op, Form::Plain, &[self.class()]).is_some()
    }

    /// A number of this type.
    pub fn like(self, number: impl Operand<'m>) -> Self {
        number.beside(self)
    }

    pub fn apply(self, op: impl Into<Op>) -> Self {
        self.m.op(op, &[self])
    }

    pub fn with(self, op: impl Into<Op>, other: impl Operand<'m>) -> Self {
        self.m.op(op, &[self, other.beside(self)])
    }

    pub fn below(self, other: impl Operand<'m>) -> Self {
        self.with(Op::Lt, other)
    }

    pub fn above(self, other: impl Operand<'m>) -> Self {
        other.beside(self).below(self)
    }

    pub fn equals(self, other: impl Operand<'m>) -> Self {
        self.with(Op::Eq, other)
    }

    pub fn differs(self, other: impl Operand<'m>) -> Self {
        self.with(Op::Ne, other)
    }

    pub fn min(self, other: impl Operand<'m>) -> Self {
        self.with(Op::Min, other)
    }

    pub fn max(self, other: impl Operand<'m>) -> Self {
        self.with(Op::Max, other)
    }

    pub fn select(self, yes: Self, no: impl Operand<'m>) -> Self {
        self.m.op(Op::Select, &[self, yes, no.beside(yes)])
    }

    /// A conversion of any kind that keeps the number of lanes.
    pub fn cast(self, op: impl Into<Op>, elem: Scalar) -> Self {
        self.m.typed(op, &[self], self.ty().with_elem(elem))
    }

    pub fn convert(self, elem: Scalar) -> Self {
        self.cast(Op::Convert, elem)
    }

    /// The same bits as other elements, which in a vector may have another width.
    pub fn view(self, elem: Scalar) -> Self {
        if let Some([inner]) = self.operands(&Op::Bitcast).filter(|[inner]| inner.elem() == elem) {
            return inner;
        }
        if elem.bits() == self.width() {
            return self.cast(Op::Bitcast, elem);
        }
        self.m.typed(MachineOp::Reinterpret, &[self], self.m.register(elem))
    }

    pub fn signed(self) -> Self {
        self.view(self.elem().signed())
    }

    pub fn unsigned(self) -> Self {
        self.view(self.elem().unsigned())
    }

    /// A scalar number in every lane of a register.
    pub fn splat(self) -> Self {
        self.m.typed(Op::Splat, &[self], self.m.register(self.elem()))
    }

    /// A mask as integers that are all ones or zero; any other vector as it is.
    pub fn as_numbers(self) -> Self {
        if !self.ty().is_mask() {
            return self;
        }
        let ty = self.m.register(self.class().elem());
        if let Some(known) = self.constant() {
            return self.m.int(ty, -known.as_int());
        }
        let native = self.m.native(MachineOp::MaskAsNumbers, &[self], ty);
        native.unwrap_or_else(|| self.select(self.m.int(ty, -1), 0))
    }

    /// Undoes [`Self::as_numbers`], if `original` is a mask.
    pub fn back_to(self, original: Self) -> Self {
        if !original.ty().is_mask() {
            return self;
        }
        let ty = self.ty().with_elem(Scalar::Bool);
        self.m.native(MachineOp::NumbersAsMask, &[self], ty).unwrap_or_else(|| self.below(0))
    }

    /// This value, behind a barrier that keeps LLVM from combining it with its uses, if the tier
    /// has one.
    pub fn opaque(self) -> Self {
        self.m.native(MachineOp::Opaque, &[self], self.ty()).unwrap_or(self)
    }

    pub fn lane(self, lane: Self) -> Self {
        self.as_numbers().with(Op::Extract, lane).back_to(self)
    }
}
