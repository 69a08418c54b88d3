//! Widening and narrowing by unpacks and packs, which keep each lane in its 128-bit block. Lanes
//! wider than a vector's *natural width* therefore lie out of order, and narrowing puts them back.

use super::reorder::BLOCK_BITS;
use crate::ir::{Interval, MachineOp, Op, Scalar};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expand::{convert, widths};
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;

impl<'m> Wide<'m> {
    /// Like [`Self::cast`].
    pub(super) fn cast_in_blocks(
        &self,
        op: &Op,
        to: Scalar,
        range: Interval,
        natural: u32,
    ) -> Self {
        let from = self.elem();
        let is_narrowed = *op == Op::Convert && from == Scalar::F32 && to.is_int();
        let words = self.parts.iter().map(|&x| is_narrowed.then(|| convert::to_saturate(x, to))?);
        if let Some(parts) = words.collect() {
            return Self { lanes: self.lanes, parts }.cast_in_blocks(
                &Op::Saturate,
                to,
                Interval::of(Scalar::I32),
                natural,
            );
        }
        if from.bits() == to.bits() || from.bits().max(to.bits()) <= natural {
            return self.cast(op, to, range);
        }
        match op {
            _ if to.is_float() => {
                self.resize_in_blocks(Scalar::I32, range, natural).map(|words| words.convert(to))
            }
            _ if from.is_float() => {
                let words = self.map(|x| x.cast(Op::ConvertInRange, Scalar::I32));
                words.resize_in_blocks(to, Interval::of(to), natural)
            }
            Op::Saturate if !range.fits(to) => self.saturate_in_blocks(to, range, natural),
            _ => self.resize_in_blocks(to, range, natural),
        }
    }

    /// Likewise for integers that lie within one block at either width, and so stay in order. Signs
    /// are extended better by other means.
    pub(super) fn cast_in_first_block(&self, op: &Op, to: Scalar, range: Interval) -> Option<Self> {
        let (from, has_packs) =
            (self.elem(), self.m().has(MachineOp::Pack, &[Scalar::I16, Scalar::U8]));
        let is_short = self.lanes.min * from.bits().max(to.bits()) <= BLOCK_BITS;
        let suits = from.is_int() && to.is_int() && (to.bits() < from.bits() || range.low >= 0);
        (has_packs && is_short && suits)
            .then(|| self.cast_in_blocks(op, to, range, 8).parts[0])
            .map(|first| Self { lanes: self.lanes, parts: vec![first] })
    }

    pub(super) fn resize_in_blocks(&self, to: Scalar, range: Interval, natural: u32) -> Self {
        let (from, width) = (self.elem(), self.width());
        if width == to.bits() || width.max(to.bits()) <= natural {
            return self.resize(to, range);
        }
        let half = Scalar::int(width / 2, true);
        let resized = if width < natural {
            self.resize(Scalar::int(natural, from.is_signed()), range)
        } else if width < to.bits() {
            let upper =
                |x: Expr<'m>| if range.low < 0 { x.below(0).as_numbers() } else { x.like(0) };
            let unpacked = self.unpack(upper, widths::doubled(from));
            unpacked.parts.iter().for_each(|x| x.assume(range));
            unpacked
        } else if let Some(fitting) = [half, half.unsigned()].into_iter().find(|&ty| range.fits(ty))
        {
            self.pack(fitting)
        } else if width == 64 {
            return self.pack(half).resize_in_blocks(to, Interval::of(half), natural);
        } else {
            let kept = Interval::of(to.unsigned());
            return self.map(|x| x & kept.high).resize_in_blocks(to, kept, natural);
        };
        resized.resize_in_blocks(to, range, natural)
    }

    fn saturate_in_blocks(&self, to: Scalar, range: Interval, natural: u32) -> Self {
        let width = self.width();
        if width == 64 || !range.fits(self.elem().signed()) {
            let clamped = self.map(|x| convert::clamp(x, Interval::of(to)));
            return clamped.resize_in_blocks(to, Interval::of(to), natural);
        }
        let half = if width == 2 * to.bits() { to } else { Scalar::int(width / 2, true) };
        self.pack(half).cast_in_blocks(&Op::Saturate, to, range.clamped(half), natural)
    }

    /// Like [`Self::at_width`].
    pub(super) fn at_width_in_blocks(&self, width: u32, natural: u32) -> Self {
        let (own, mask) = (self.width(), self.parts[0]);
        if own == width || own.max(width) <= natural {
            return self.at_width(width);
        }
        let numbers = || self.map(Expr::as_numbers);
        let resized = match () {
            () if own < natural => {
                return self.at_width(natural).at_width_in_blocks(width, natural);
            }
            () if own < width => numbers().unpack(|x| x, Scalar::int(2 * own, true)),
            () => numbers().pack(Scalar::int(own / 2, true)),
        };
        resized.map(|x| x.opaque().back_to(mask)).at_width_in_blocks(width, natural)
    }

    /// Each lane with that of `upper` above it, as one of type `wide`.
    fn unpack(&self, upper: impl Fn(Expr<'m>) -> Expr<'m>, wide: Scalar) -> Self {
        self.beside(&self.map(|x| upper(x).view(x.elem()))).map(|x| x.view(wide))
    }

    /// The lanes of both in turn, in twice as many registers.
    pub(super) fn beside(&self, other: &Self) -> Self {
        let halves = self.parts.iter().zip(&other.parts).flat_map(|(&a, &b)| {
            [MachineOp::UnpackLow, MachineOp::UnpackHigh].map(|op| a.with(op, b))
        });
        Self { lanes: self.lanes, parts: halves.collect() }
    }

    /// Signed lanes, clamped to `half`; but those of 64 bits are truncated.
    fn pack(&self, half: Scalar) -> Self {
        let m = self.m();
        self.narrow(|low, high| {
            if low.width() < 64 {
                return m.verbatim(
                    MachineOp::Pack,
                    &[low.signed(), high.signed()],
                    m.register(half),
                );
            }
            let (count, block) = (m.lanes_of(32), BLOCK_BITS / 32);
            let source = |j: u32| j % block / 2 * count + j / block * block + j % 2 * 2;
            shuffle(&[low.view(half), high.view(half)], count, |j| Some(source(j)))
        })
    }
}
