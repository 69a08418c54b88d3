//! Vectors of any length as lists of registers.

use super::expand::lanes::shuffle;
use super::expr::Expr;
use super::machine::Machine;
use crate::ir::{Lanes, MachineOp, Op, Scalar, Type};

/// A vector or mask that fills its registers, or lies in the low lanes of one. The other lanes hold
/// anything, and must never reach memory, a reduction or a test.
///
/// It is scalable if and only if the target is.
#[derive(Clone)]
pub(super) struct Wide<'m> {
    pub lanes: Lanes,
    pub parts: Vec<Expr<'m>>,
}

impl Machine<'_> {
    /// How many registers hold `lanes` elements of `width` bits.
    pub fn parts(&self, lanes: Lanes, width: u32) -> u32 {
        lanes.min.div_ceil(self.lanes_of(width))
    }

    /// A vector whose registers come from their number and that of their first lane.
    pub fn wide<'m>(
        &'m self,
        lanes: Lanes,
        width: u32,
        mut part: impl FnMut(usize, Expr<'m>) -> Expr<'m>,
    ) -> Wide<'m> {
        let step = self.count(lanes.with_min(self.lanes_of(width)));
        Wide {
            lanes,
            parts: (0..self.parts(lanes, width)).map(|k| part(k as usize, step * k)).collect(),
        }
    }

    /// The mask of the lanes below `count`.
    pub fn first_lanes<'m>(&'m self, count: Expr<'m>, width: u32) -> Expr<'m> {
        match count.constant().filter(|_| !self.target.scalable && !self.target.predicated) {
            Some(count) => self
                .constants(Scalar::int(width, true), |j| {
                    i128::from(j) - count.as_int().clamp(0, 64)
                })
                .below(0),
            None => self.typed(Op::FirstLanes, &[count], self.mask(width)),
        }
    }
}

impl<'m> Wide<'m> {
    pub fn m(&self) -> &'m Machine<'m> {
        self.parts[0].m
    }

    pub fn elem(&self) -> Scalar {
        self.parts[0].elem()
    }

    pub fn width(&self) -> u32 {
        self.parts[0].width()
    }

    /// The lanes that matter in each register.
    pub fn live(&self) -> Lanes {
        self.lanes.with_min(self.lanes.min / self.parts.len() as u32)
    }

    /// Whether every lane of the registers matters.
    pub fn is_full(&self) -> bool {
        self.parts[0].ty().lanes() == Some(self.live())
    }

    /// The number of the first lane of register `k`.
    pub fn start(&self, k: usize) -> Expr<'m> {
        self.m().count(self.live()) * k as u32
    }

    pub fn map(&self, change: impl Fn(Expr<'m>) -> Expr<'m>) -> Self {
        Self { lanes: self.lanes, parts: self.parts.iter().map(|&part| change(part)).collect() }
    }

    /// With `fill` in the lanes that do not matter; in a mask, false.
    pub fn padded(&self, fill: Expr<'m>) -> Self {
        if self.is_full() {
            return self.clone();
        }
        let live = self.m().first_lanes(self.m().count(self.live()), self.width());
        self.map(|part| if part.ty().is_mask() { part & live } else { live.select(part, fill) })
    }

    pub fn zero_padded(&self) -> Self {
        self.padded(self.parts[0].like(0))
    }

    /// A fixed vector whose lane `j` is lane `source(j).1` of `vectors[source(j).0]`.
    pub fn arrange(vectors: &[&Self], count: u32, source: impl Fn(u32) -> (usize, u32)) -> Self {
        Self::arrange_some(vectors, count, |j| Some(source(j)))
    }

    /// Likewise, with anything in the lanes that have no source.
    pub fn arrange_some(
        vectors: &[&Self],
        count: u32,
        source: impl Fn(u32) -> Option<(usize, u32)>,
    ) -> Self {
        let (m, width) = (vectors[0].m(), vectors[0].width());
        let (size, stride) = (m.lanes_of(width), vectors[0].parts.len() as u32);
        let registers: Vec<_> = vectors.iter().flat_map(|vector| vector.parts.clone()).collect();
        m.wide(Lanes::fixed(count), width, |k, _| {
            shuffle(&registers, count, |j| {
                let (vector, lane) = source(k as u32 * size + j)?;
                Some(vector as u32 * stride * size + lane)
            })
        })
    }

    /// At twice the width, as registers of type `ty`.
    pub fn widen(&self, ty: Type) -> Self {
        self.m().wide(self.lanes, 2 * self.width(), |k, _| {
            let op = if k % 2 == 0 { MachineOp::WidenLow } else { MachineOp::WidenHigh };
            self.m().typed(op, &[self.parts[k / 2]], ty)
        })
    }

    /// At half the width, by something that makes one register of two.
    pub fn narrow(&self, join: impl Fn(Expr<'m>, Expr<'m>) -> Expr<'m>) -> Self {
        let parts = self.parts.chunks(2).map(|pair| join(pair[0], pair[pair.len() - 1]));
        Self { lanes: self.lanes, parts: parts.collect() }
    }

    /// [`Self::narrow`] by one operation.
    pub fn narrow_by(&self, op: MachineOp, ty: Type) -> Self {
        self.narrow(|low, high| self.m().typed(op.clone(), &[low, high], ty))
    }

    /// A mask for elements of `width` bits.
    pub fn at_width(&self, width: u32) -> Self {
        let (m, own) = (self.m(), self.width());
        match own.cmp(&width) {
            std::cmp::Ordering::Less => self.widen(m.mask(2 * own)).at_width(width),
            std::cmp::Ordering::Equal => self.clone(),
            std::cmp::Ordering::Greater => {
                self.narrow_by(MachineOp::Narrow, m.mask(own / 2)).at_width(width)
            }
        }
    }
}
