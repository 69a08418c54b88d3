//! What a float can be, whatever the inputs.
//!
//! Flags are never taken as evidence: a broken promise may spoil one value, but not the strict code
//! that later tests it.

use super::conditions::arms;
use super::unfenced;
use crate::ir::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatBounds {
    /// Of the values that are not NaN.
    pub low: f64,
    pub high: f64,
    pub may_be_nan: bool,
    pub may_be_negative_zero: bool,
}

impl FloatBounds {
    pub const UNKNOWN: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        may_be_nan: true,
        may_be_negative_zero: true,
    };

    fn point(x: f64) -> Self {
        let may_be_negative_zero = x == 0.0 && x.is_sign_negative();
        if x.is_nan() {
            Self::UNKNOWN
        } else {
            Self { low: x, high: x, may_be_nan: false, may_be_negative_zero }
        }
    }

    fn between(low: f64, high: f64, may_be_nan: bool) -> Self {
        Self { low, high, may_be_nan, may_be_negative_zero: low <= 0.0 && high >= 0.0 }
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            may_be_nan: self.may_be_nan || other.may_be_nan,
            may_be_negative_zero: self.may_be_negative_zero || other.may_be_negative_zero,
        }
    }

    pub fn may_be_infinite(self) -> bool {
        self.low.is_infinite() || self.high.is_infinite()
    }

    pub fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    fn negated(self) -> Self {
        Self::between(-self.high, -self.low, self.may_be_nan)
    }

    fn magnitude(self) -> Self {
        let (low, high) = (self.low.max(-self.high).max(0.0), self.high.max(-self.low));
        Self { low, high, may_be_negative_zero: false, ..self }
    }

    /// The image under `op`, rounded to `ty`, where `op` is monotonic in each operand.
    fn image(op: &Op, operands: &[Self], ty: Scalar, may_be_nan: bool) -> Self {
        let corner = |choice: usize| {
            let ends = operands
                .iter()
                .enumerate()
                .map(|(k, it)| if choice >> k & 1 == 0 { it.low } else { it.high });
            eval::lane(op, &ends.map(|end| Number::float(ty, end)).collect::<Vec<_>>(), ty)
                .as_float()
        };
        let all = (0..1 << operands.len()).map(corner).map(Self::point).reduce(Self::union);
        let all = all.unwrap_or(Self::UNKNOWN);
        Self::between(
            all.low,
            all.high,
            may_be_nan || all.may_be_nan || operands.iter().any(|it| it.may_be_nan),
        )
    }
}

/// The bounds of the values of a function, which may still be growing.
#[derive(Debug, Default)]
pub struct AllFloatBounds {
    known: Vec<FloatBounds>,
}

impl AllFloatBounds {
    pub fn of(&mut self, f: &Function, value: Value) -> FloatBounds {
        while self.known.len() <= value.index() {
            let next = Value(self.known.len() as u32);
            let bounds = if f.elem(next).is_float() { self.compute(f, next) } else { None };
            self.known.push(bounds.unwrap_or(FloatBounds::UNKNOWN));
        }
        self.known[value.index()]
    }

    /// For a block's parameter that nothing uses yet.
    pub fn exclude_nan(&mut self, f: &Function, param: Value) {
        self.of(f, param);
        self.known[param.index()].may_be_nan = false;
    }

    fn compute(&self, f: &Function, value: Value) -> Option<FloatBounds> {
        if let Some(constant) = f.constant(value) {
            return Some(FloatBounds::point(constant.as_float()));
        }
        if let Some((_, [yes, no])) = arms(f, value) {
            return Some(self.known[yes.index()].union(self.known[no.index()]));
        }
        let (inst, ty) = (f.def(value)?, f.elem(value));
        let arg = |k: usize| self.known[inst.args[k].index()];
        let image = |operands: &[FloatBounds], may_be_nan| {
            FloatBounds::image(&inst.op, operands, ty, may_be_nan)
        };
        // The factors, and whether they can be zero and infinity.
        let factors = || {
            let is_square = unfenced(f, inst.args[0]) == unfenced(f, inst.args[1]);
            let [a, b] = if is_square { [arg(0).magnitude(); 2] } else { [arg(0), arg(1)] };
            let meet = |x: FloatBounds, y: FloatBounds| x.may_be_zero() && y.may_be_infinite();
            (a, b, is_square, !is_square && (meet(a, b) || meet(b, a)))
        };
        Some(match inst.op {
            Op::Fence(_) => arg(0),
            Op::Neg => arg(0).negated(),
            Op::Abs => arg(0).magnitude(),
            Op::Convert if f.elem(inst.args[0]).is_float() => {
                let [low, high] =
                    [arg(0).low, arg(0).high].map(|end| Number::float(ty, end).as_float());
                FloatBounds::between(low, high, arg(0).may_be_nan)
            }
            Op::Convert => {
                let range = f.range(inst.args[0]);
                let [low, high] =
                    [range.low, range.high].map(|end| Number::int(ty, end).as_float());
                FloatBounds { low, high, may_be_nan: false, may_be_negative_zero: false }
            }
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundTiesEven => {
                image(&[arg(0)], false)
            }
            Op::Sqrt => {
                image(&[FloatBounds { low: arg(0).low.max(0.0), ..arg(0) }], arg(0).low < 0.0)
            }
            Op::Add | Op::Sub => {
                let other_counts = inst.op == Op::Sub || arg(1).may_be_negative_zero;
                let may_be_negative_zero = arg(0).may_be_negative_zero && other_counts;
                FloatBounds { may_be_negative_zero, ..image(&[arg(0), arg(1)], false) }
            }
            Op::Mul | Op::MulAdd => {
                let (a, b, is_square, may_be_nan) = factors();
                let addend = (inst.op == Op::MulAdd).then(|| arg(2));
                let with =
                    |a, b| image(&[a, b].into_iter().chain(addend).collect::<Vec<_>>(), may_be_nan);
                if is_square {
                    let [least, most] =
                        [a.low, a.high].map(|end| FloatBounds { low: end, high: end, ..a });
                    let (least, most) = (with(least, least), with(most, most));
                    let both = least.union(most);
                    FloatBounds {
                        may_be_negative_zero: addend.is_some() && both.may_be_zero(),
                        ..both
                    }
                } else {
                    with(a, b)
                }
            }
            Op::Div if !arg(1).may_be_zero() => image(&[arg(0), arg(1)], false),
            Op::Min | Op::Max | Op::Lesser | Op::Greater => {
                // A broken promise of `nnan` may give either operand.
                let is_promised = inst.flags.contains(FpFlags::NNAN);
                let ignores_nan = is_promised || matches!(inst.op, Op::Min | Op::Max);
                let bounds = if matches!(inst.op, Op::Min | Op::Lesser) {
                    least(arg(0), arg(1), ignores_nan)
                } else {
                    least(arg(0).negated(), arg(1).negated(), ignores_nan).negated()
                };
                let meets_nan = arg(0).may_be_nan || arg(1).may_be_nan;
                FloatBounds {
                    may_be_nan: bounds.may_be_nan || (is_promised && meets_nan),
                    ..bounds
                }
            }
            _ => return None,
        })
    }
}

/// The bounds of `Min`, or of `Lesser`, which gives a NaN `b` back.
fn least(a: FloatBounds, b: FloatBounds, ignores_nan: bool) -> FloatBounds {
    let high = match (a.may_be_nan, b.may_be_nan && ignores_nan) {
        (false, false) => a.high.min(b.high),
        (true, false) => b.high,
        (false, true) => a.high,
        (true, true) => a.high.max(b.high),
    };
    let may_be_nan = b.may_be_nan && (a.may_be_nan || !ignores_nan);
    FloatBounds { high, may_be_nan, ..a.union(b) }
}
