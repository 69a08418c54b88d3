//! Arithmetic on indices, with operators. It wraps, so its user must bound what goes in.

use std::cell::RefCell;
use std::ops::{Add, Mul, Sub};

use crate::ir::{Builder, Op, Value};

/// Above the magnitude of any dividend.
const BIAS: i64 = 1 << 56;

pub struct Arithmetic<'b>(RefCell<&'b mut Builder>);

#[derive(Clone, Copy)]
pub struct Index<'m, 'b> {
    maker: &'m Arithmetic<'b>,
    pub value: Value,
}

/// An index, a value of the builder, or a constant.
pub trait Operand {
    fn value(self, maker: &Arithmetic<'_>) -> Value;
}

impl Operand for Index<'_, '_> {
    fn value(self, _: &Arithmetic<'_>) -> Value {
        self.value
    }
}

impl Operand for Value {
    fn value(self, _: &Arithmetic<'_>) -> Value {
        self
    }
}

impl Operand for i64 {
    fn value(self, maker: &Arithmetic<'_>) -> Value {
        maker.0.borrow_mut().index(self)
    }
}

impl<'b> Arithmetic<'b> {
    pub fn new(b: &'b mut Builder) -> Self {
        Self(RefCell::new(b))
    }

    pub fn of(&self, operand: impl Operand) -> Index<'_, 'b> {
        Index { maker: self, value: operand.value(self) }
    }
}

impl Index<'_, '_> {
    pub fn with(self, op: Op, other: impl Operand) -> Self {
        let operands = [self.value, other.value(self.maker)];
        Self { value: self.maker.0.borrow_mut().op(op, &operands), ..self }
    }

    pub fn unary(self, op: Op) -> Self {
        Self { value: self.maker.0.borrow_mut().op(op, &[self.value]), ..self }
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.with(Op::Min, other)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.with(Op::Max, other)
    }

    /// This if `a < b`.
    pub fn if_below(self, [a, b]: [Self; 2], otherwise: impl Operand) -> Self {
        let operands = [a.with(Op::Lt, b).value, self.value, otherwise.value(self.maker)];
        Self { value: self.maker.0.borrow_mut().op(Op::Select, &operands), ..self }
    }

    /// Rounds down. The divisor is 1 to 64.
    pub fn div_floor(self, divisor: i64) -> Self {
        match divisor.count_ones() {
            1 => self.with(Op::Shr, i64::from(divisor.ilog2())),
            _ => (self + BIAS * divisor).with(Op::Div, divisor) - BIAS,
        }
    }

    /// This if `a <= b`. The other is behind a branch, for it may have a division that small arrays
    /// should not wait for.
    pub fn if_at_most(self, [a, b]: [Self; 2], otherwise: impl FnOnce() -> Self) -> Self {
        let exceeds = b.with(Op::Lt, a).value;
        self.maker.0.borrow_mut().open(&[]);
        let other = otherwise().value;
        Self {
            value: self.maker.0.borrow_mut().close_if(exceeds, vec![other], vec![self.value])[0],
            ..self
        }
    }

    /// For a dividend that is not negative, and a positive divisor.
    pub fn div_ceil(self, divisor: Self) -> Self {
        self.min(1).if_at_most([self, divisor], || (self + divisor - 1).with(Op::Div, divisor))
    }

    /// This many things of so many `bytes` if they fit the `budget`, or else what `adjust` makes of the
    /// number that do.
    pub fn within_budget(
        self,
        bytes: Self,
        budget: i64,
        adjust: impl FnOnce(Self) -> Self,
    ) -> Self {
        let (total, budget) = (self.min(budget + 1) * bytes.min(budget + 1), self.maker.of(budget));
        self.if_at_most([total, budget], || adjust(budget.with(Op::Div, bytes.max(1))))
    }

    pub fn round_down(self, unit: i64) -> Self {
        self.div_floor(unit) * unit
    }

    pub fn round_up(self, unit: i64) -> Self {
        (self + (unit - 1)).round_down(unit)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<T: Operand> $name<T> for Index<'_, '_> {
            type Output = Self;
            fn $method(self, other: T) -> Self { self.with(Op::$name, other) }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul);
