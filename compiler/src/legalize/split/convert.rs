//! Conversions between elements of any two widths, one doubling or halving at a time.

use crate::ir::{Interval, MachineOp, Op, Scalar};
use crate::legalize::expand::{convert, widths};
use crate::legalize::wide::Wide;
use crate::target::{Class, Form};

impl Wide<'_> {
    /// A conversion of any kind. If the lanes are integers, they are in `range`.
    pub(super) fn cast(&self, op: &Op, to: Scalar, range: Interval) -> Self {
        let (m, from) = (self.m(), self.elem());
        match op {
            Op::FromHalf => self.widen(m.register(to)),
            Op::ToHalf => self.narrow_by(MachineOp::Narrow, m.register(to)),
            Op::Saturate if !range.fits(to) => self.saturate(to, range),
            _ if from.is_int() && to.is_int() => self.resize(to, range),
            _ if from.bits() == to.bits() => self.map(|part| part.cast(op.clone(), to)),
            _ if from.is_int() => self.as_floats(to, range),
            _ if to.is_int() => self.as_integers(op, to),
            _ if to == Scalar::F64 => self.widen(m.register(to)),
            _ => self.narrow_by(MachineOp::Narrow, m.register(to)),
        }
    }

    /// Integers, extended or truncated.
    pub(super) fn resize(&self, to: Scalar, range: Interval) -> Self {
        let from = self.elem();
        if from.bits() == to.bits() {
            return self.map(|part| part.view(to));
        }
        if from.bits() < to.bits() {
            return self.widen(self.m().register(widths::doubled(from))).resize(to, range);
        }
        let kept = Interval::of(to.unsigned());
        let half = Scalar::int(from.bits() / 2, to.is_signed());
        // Where narrowing takes a mask and a pack, one mask serves every step.
        let packs = !self.m().has(MachineOp::Narrow, &[from, half]);
        if packs && half != to && !range.fits(half.signed()) {
            return self.map(|part| part & kept.high).resize(to, kept);
        }
        self.narrow(|low, high| widths::narrow(low, high, half, range)).resize(to, range)
    }

    fn saturate(&self, to: Scalar, range: Interval) -> Self {
        let (m, from) = (self.m(), self.elem());
        let from = if range.fits(from.signed()) { from.signed() } else { from };
        let half = if from.bits() == 2 * to.bits() {
            to
        } else {
            Scalar::int(from.bits() / 2, from.is_signed())
        };
        let vector = self.map(|part| part.view(from));
        if from.bits() > to.bits() && m.has(MachineOp::NarrowSaturate, &[from, half]) {
            let range = Interval::new(range.low.max(half.lowest()), range.high.min(half.highest()));
            let halved = vector.narrow_by(MachineOp::NarrowSaturate, m.register(half));
            return if half == to { halved } else { halved.saturate(to, range) };
        }
        vector.map(|part| convert::clamp(part, Interval::of(to))).resize(to, Interval::of(to))
    }

    fn as_floats(&self, to: Scalar, range: Interval) -> Self {
        let m = self.m();
        if range.fits(Scalar::I32) {
            let words = self.resize(Scalar::I32, range);
            return if to == Scalar::F64 {
                words.widen(m.register(to))
            } else {
                words.map(|x| x.convert(to))
            };
        }
        if to == Scalar::F64 {
            return self.resize(Scalar::I64, range).map(|part| part.convert(to));
        }
        if m.has(MachineOp::Narrow, &[self.elem(), to]) {
            return self.narrow_by(MachineOp::Narrow, m.register(to));
        }
        // Rounding twice is right once the digits that `f64` lacks are folded into its last ones.
        let doubles = self.map(|x| {
            if range.within(-(1 << 53), 1 << 53) {
                return x.convert(Scalar::F64);
            }
            let folded = (x | ((x & 0x7ff) + 0x7ff)) & !0x7ff;
            x.apply(Op::Abs).unsigned().below(1i128 << 53).select(x, folded).convert(Scalar::F64)
        });
        doubles.narrow_by(MachineOp::Narrow, m.register(to))
    }

    fn as_integers(&self, op: &Op, to: Scalar) -> Self {
        let (m, from, range) = (self.m(), self.elem(), Interval::of(to));
        if to.bits() == 64 {
            return self.widen(m.register(Scalar::F64)).map(|part| part.cast(op.clone(), to));
        }
        let whole = from.signed();
        let cost = |op: Op| Some(m.row(op, Form::Plain, &[from, whole].map(Class::Vector))?.cost);
        if *op == Op::Convert
            && cost(Op::Convert).is_some_and(|c| Some(c) == cost(Op::ConvertInRange))
        {
            // The instruction itself saturates, and integers are cheaper to clamp.
            return self.map(|part| part.convert(whole)).saturate(to, Interval::of(whole));
        }
        let fitting =
            self.map(|part| if *op == Op::Convert { convert::fit(part, to) } else { part });
        let integers = match (from, to) {
            (Scalar::F32, _) => fitting.map(|part| part.cast(Op::ConvertInRange, Scalar::I32)),
            (_, Scalar::U32) if m.has(MachineOp::Narrow, &[from, to]) => {
                fitting.narrow_by(MachineOp::Narrow, m.register(to))
            }
            (_, Scalar::U32) => fitting.map(|part| convert::small_integer(part.apply(Op::Trunc))),
            _ => fitting.narrow_by(MachineOp::Narrow, m.register(Scalar::I32)),
        };
        integers.resize(to, range)
    }
}
