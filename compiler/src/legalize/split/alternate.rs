//! The order for stencils of narrow integers: one register has the even lanes at twice the width,
//! and the next has the odd ones.
//!
//! The loads at `x[i]` and `x[i + 1]` then hold the pairs of neighbours for a sum of products as they
//! are, where any other order needs them unpacked.

use super::reorder::BLOCK_BITS;
use crate::ir::{Interval, Op, Scalar};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expand::widths;
use crate::legalize::wide::Wide;

impl Wide<'_> {
    /// A conversion between integers, one of which is twice as wide as the other.
    pub(super) fn cast_alternating(&self, op: &Op, to: Scalar, range: Interval) -> Self {
        let width = self.width();
        if to.bits() < width {
            return self
                .cast_in_blocks(op, to, range, to.bits())
                .within_blocks(|j, half| j / 2 + j % 2 * half);
        }
        let halves = self.parts.iter().flat_map(|x| {
            let pairs = x.view(widths::doubled(self.elem()));
            let even = if range.low < 0 {
                (pairs << width) >> width
            } else {
                pairs & self.elem().unsigned().highest()
            };
            [even, pairs >> width]
        });
        let widened = Self { lanes: self.lanes, parts: halves.collect() };
        widened.parts.iter().for_each(|x| x.assume(range));
        widened.cast(op, to, range)
    }

    /// Each block with its even lanes first, so that unpacking gives the alternating order.
    pub(super) fn evens_first(&self) -> Self {
        self.within_blocks(|j, half| j % half * 2 + j / half)
    }

    /// `source` takes a lane's number in its block, and half the lanes of a block.
    fn within_blocks(&self, source: impl Fn(u32, u32) -> u32) -> Self {
        let (count, block) = (self.m().lanes_of(self.width()), BLOCK_BITS / self.width());
        self.map(|x| {
            shuffle(&[x], count, |j| Some(j / block * block + source(j % block, block / 2)))
        })
    }
}
