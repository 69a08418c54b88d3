//! Bounds on integers. The builder works them out as it makes each value, so they are never stale.

use super::{Array, Function, Inst, Op, Scalar, Storage, Value};

/// Beyond any integer type, and far from the ends of `i128`.
const HUGE: i128 = 1 << 125;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    /// Up to seven such numbers can be added or subtracted without wrapping, and no array is this long.
    pub const NO_WRAP: Self = Self::new(-(1 << 60), 1 << 60);

    pub const fn at_least(low: i128) -> Self {
        Self::new(low, i64::MAX as i128)
    }

    pub const fn at_most(high: i128) -> Self {
        Self::new(i64::MIN as i128, high)
    }

    pub const fn contains(self, other: Self) -> bool {
        other.within(self.low, self.high)
    }

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub const fn of(ty: Scalar) -> Self {
        Self::new(ty.lowest(), ty.highest())
    }

    pub const fn within(self, low: i128, high: i128) -> bool {
        low <= self.low && self.high <= high
    }

    pub const fn fits(self, ty: Scalar) -> bool {
        self.within(ty.lowest(), ty.highest())
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The exact sum, before any wrapping; likewise `minus` and `times`.
    pub fn plus(self, other: Self) -> Self {
        self.corners(other, i128::saturating_add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.corners(other, i128::saturating_sub)
    }

    pub fn times(self, other: Self) -> Self {
        self.corners(other, i128::saturating_mul)
    }

    /// The image under a function that is monotonic in each operand.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> i128) -> Self {
        let ends = |x| Self::point(f(x, other.low)).union(Self::point(f(x, other.high)));
        let Self { low, high } = ends(self.low).union(ends(self.high));
        // An end that may have saturated stands for no bound, so that two of them never cancel.
        Self::new(
            if low <= -HUGE { i128::MIN } else { low.min(HUGE) },
            if high >= HUGE { i128::MAX } else { high.max(-HUGE) },
        )
    }

    pub fn clamped(self, ty: Scalar) -> Self {
        let clamp = |x: i128| x.clamp(ty.lowest(), ty.highest());
        Self::new(clamp(self.low), clamp(self.high))
    }

    fn magnitude(self) -> Self {
        Self::new(self.low.max(-self.high).max(0), self.high.max(-self.low))
    }
}

/// The bounds of the counter of a loop from `start` to `end`, within its body.
pub(super) fn of_counter(f: &Function, start: Value, end: Value) -> Interval {
    let (first, last) = (f.range(start).low, f.range(end).high - 1);
    Interval::new(first, last.max(first))
}

/// The bounds of result `position` of `inst`, whose elements have type `ty`.
pub(super) fn of_result(f: &Function, inst: &Inst, position: usize, ty: Scalar) -> Interval {
    let exact = if ty.is_float() { None } else { unwrapped(f, inst, position, ty) };
    exact.filter(|range| range.fits(ty)).unwrap_or(Interval::of(ty))
}

fn unwrapped(f: &Function, inst: &Inst, position: usize, ty: Scalar) -> Option<Interval> {
    let arg = |k: usize| f.range(inst.args[k]);
    let bits = i128::from(ty.bits());
    let amount = || Some(arg(1)).filter(|amount| amount.within(0, bits - 1));
    let truth = |always: bool, never: bool| Interval::new(always.into(), (!never).into());
    let most_lanes = || f.ty(inst.args[0]).lanes().map(|lanes| i128::from(lanes.most()));
    if let Some(array) = inst.op.reads() {
        let Storage::Constant(data) = &f.array(array).storage else { return None };
        // Zero stands for the lanes that a mask turns off.
        let entries = data.iter().map(|number| Interval::point(number.as_int()));
        return (data.len() <= 1024).then(|| entries.fold(Interval::point(0), Interval::union));
    }
    if inst.op.is_lanewise() && inst.args.iter().any(|&arg| f.elem(arg).is_float()) {
        return None;
    }
    Some(match inst.op {
        Op::Fence(_) => arg(0),
        Op::Add => arg(0).plus(arg(1)),
        Op::Sub => arg(0).minus(arg(1)),
        Op::Mul if inst.args[0] == inst.args[1] => arg(0).magnitude().times(arg(0).magnitude()),
        Op::Mul => arg(0).times(arg(1)),
        Op::Neg => Interval::point(0).minus(arg(0)),
        Op::Abs => arg(0).magnitude(),
        Op::AbsDiff => arg(0).minus(arg(1)).magnitude(),
        Op::Min => arg(0).corners(arg(1), i128::min),
        Op::Max => arg(0).corners(arg(1), i128::max),
        Op::SaturatingAdd => arg(0).plus(arg(1)).clamped(ty),
        Op::SaturatingSub => arg(0).minus(arg(1)).clamped(ty),
        Op::Saturate => arg(0).clamped(ty),
        Op::Average => arg(0).corners(arg(1), |a, b| (a + b + 1) >> 1),
        Op::MulHigh if ty != Scalar::U64 => arg(0).corners(arg(1), |a, b| (a * b) >> bits),
        Op::Div if arg(1).low > 0 => arg(0).corners(arg(1), |a, b| a / b),
        Op::Rem if arg(1).low > 0 => {
            let most = arg(1).high - 1;
            Interval::new(arg(0).low.clamp(-most, 0), arg(0).high.clamp(0, most))
        }
        Op::Shl => arg(0).corners(amount()?, |a, k| a.saturating_mul(1 << k)),
        Op::Shr => arg(0).corners(amount().unwrap_or(Interval::new(0, bits - 1)), |a, k| a >> k),
        Op::And => {
            let bounds = [arg(0), arg(1)].into_iter().filter(|range| range.low >= 0);
            Interval::new(0, bounds.map(|range| range.high).min()?)
        }
        Op::Or | Op::Xor if arg(0).low >= 0 && arg(1).low >= 0 => {
            let ones = (arg(0).high.max(arg(1).high) as u128 + 1).next_power_of_two() - 1;
            Interval::new(if inst.op == Op::Or { arg(0).low.max(arg(1).low) } else { 0 }, ones as _)
        }
        Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros => Interval::new(0, bits),
        Op::Lt => truth(arg(0).high < arg(1).low, arg(0).low >= arg(1).high),
        Op::Le => truth(arg(0).high <= arg(1).low, arg(0).low > arg(1).high),
        Op::Eq => truth(false, arg(0).minus(arg(1)).magnitude().low > 0),
        Op::Ne => truth(arg(0).minus(arg(1)).magnitude().low > 0, false),
        Op::InRange => truth(arg(0).within(0, arg(1).low - 1), arg(0).high < 0),
        Op::Select => arg(1).union(arg(2)),
        Op::Convert | Op::Bitcast | Op::Splat | Op::Extract | Op::Reverse | Op::Repeat { .. } => {
            arg(0)
        }
        Op::Splice | Op::Spread => arg(0).union(arg(1)),
        Op::Machine(ref op) => op.range(f, &inst.args)?,
        Op::Len(_) | Op::Allocated(_) => Interval::new(0, Array::MAX_LEN),
        Op::View(super::ViewOp::Len) => Interval::new(0, Array::MAX_LEN),
        Op::View(super::ViewOp::Extent { .. }) => Interval::new(0, i64::MAX.into()),
        Op::LaneCount(lanes) => Interval::new(lanes.at(1).into(), lanes.most().into()),
        Op::AlignmentGap { array, bytes } => {
            Interval::new(0, i128::from(bytes * 8 / f.array(array).elem.bits()) - 1)
        }
        Op::CountTrue | Op::FirstTrue => Interval::new(0, most_lanes()?),
        Op::LastTrue => Interval::new(-1, most_lanes()? - 1),
        Op::If { .. } | Op::Speculate => {
            let yielded = inst.blocks.iter().map(|block| block.yields.get(position));
            yielded.map(|value| Some(f.range(*value?))).reduce(|a, b| Some(a?.union(b?)))??
        }
        Op::Loop(_) if position == 0 => {
            Interval::new(arg(0).low, arg(0).high.max(arg(1).high - 1 + arg(2).high))
        }
        Op::Loop(_) => {
            let initial = f.range(*inst.args.get(2 + position)?);
            initial.union(f.range(*inst.blocks.first()?.yields.get(position)?))
        }
        _ => return None,
    })
}
