//! The range of a float, as far as its definition shows it. Comparisons and conversions use it to
//! skip their handling of NaN and overflow.

use super::expr::Expr;
use crate::ir::{MachineOp, Op};

/// Every lane is within `low..=high`, or a NaN if that is allowed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub low: f64,
    pub high: f64,
    pub may_be_nan: bool,
}

impl Bounds {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };
    pub const NUMBER: Self = Self { may_be_nan: false, ..Self::ANY };

    pub fn of(x: Expr<'_>) -> Self {
        Self::looking(x, 4)
    }

    fn looking(x: Expr<'_>, depth: u32) -> Self {
        if let Some(number) = x.constant().map(|number| number.as_float()) {
            let point = Self { low: number, high: number, may_be_nan: false };
            return if number.is_nan() { Self::ANY } else { point };
        }
        if let Some(&assumed) = x.m.assumed.borrow().get(&x.value) {
            return assumed;
        }
        let f = x.m.f();
        let Some(inst) = f.def(x.value).filter(|_| depth > 0) else { return Self::ANY };
        let arg = |k: usize| Self::looking(x.m.term(inst.args[k]), depth - 1);
        match inst.op {
            // The second operand is the result if either is a NaN. The machine operations are only
            // made with a number first.
            Op::Lesser | Op::Greater | Op::Machine(MachineOp::MinOrNan | MachineOp::MaxOrNan) => {
                let (a, b) = (arg(0), arg(1));
                let (a_bounds, either) = (if a.may_be_nan { Self::ANY } else { a }, a.union(b));
                let either = Self { may_be_nan: b.may_be_nan, ..either };
                match inst.op {
                    Op::Lesser | Op::Machine(MachineOp::MinOrNan) => {
                        Self { high: a_bounds.high.min(b.high), ..either }
                    }
                    _ => Self { low: a_bounds.low.max(b.low), ..either },
                }
            }
            Op::Min | Op::Max => {
                let (a, b) = (arg(0), arg(1));
                Self { may_be_nan: a.may_be_nan && b.may_be_nan, ..a.union(b) }
            }
            Op::Select => arg(1).union(arg(2)),
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundTiesEven => {
                let a = arg(0);
                Self { low: a.low.floor(), high: a.high.ceil(), ..a }
            }
            Op::Splat => arg(0),
            Op::Abs => Self { low: 0.0, may_be_nan: arg(0).may_be_nan, ..Self::ANY },
            Op::Convert if f.elem(inst.args[0]).is_int() => Self::NUMBER,
            _ => Self::ANY,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            may_be_nan: self.may_be_nan || other.may_be_nan,
        }
    }

    pub fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }
}
