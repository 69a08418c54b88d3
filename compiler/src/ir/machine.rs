//! The operations that legalization adds, on whole registers. Only `SchedulingBarrier`, `Build` and
//! `Shuffle` come earlier too, the last two on fixed vectors of up to [`MOST_SHUFFLED`] lanes. There a
//! shuffle may give more or fewer lanes than its operands have.
//!
//! After legalization every vector fills exactly one register, so a mask's lane count tells the
//! width of the elements that it governs. A value with fewer lanes lies in the low ones.

mod eval;
mod rules;

pub use eval::resize;

use super::{ArrayId, Op};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MachineOp {
    /// [vector]: the low half of the lanes at twice the width, converted as by `Convert`, but `u16`
    /// to `f32` as by `FromHalf`. A mask stays a mask.
    WidenLow,
    WidenHigh,
    /// [low, high]: the lanes of both at half the width. Integers are truncated and masks stay
    /// masks; any number is rounded to `f32`; `f64` goes to integers as by `ConvertInRange`; `f32`
    /// goes to `u16` as by `ToHalf`.
    Narrow,
    /// [low, high]: likewise, with integers clamped.
    NarrowSaturate,
    /// [a, b, c, d]: two rounds of `NarrowSaturate` from signed integers, to a quarter of the
    /// width.
    NarrowTwice,
    /// [low, high] of signed integers: in each block of 128 bits, the lanes of that block of `low`
    /// and then of `high`, clamped to half the width.
    Pack,
    /// [a, b]: `ZipLow` in each block of 128 bits.
    UnpackLow,
    UnpackHigh,
    /// [a, b]: `a[0], b[0], a[1], b[1], ..` from the low halves.
    ZipLow,
    ZipHigh,
    /// [a, b]: the even lanes of `a`, then those of `b`.
    UnzipEven,
    UnzipOdd,
    /// [a, b]: for each lane, the number of one among those of `a` and then `b`, or [`ANY_LANE`].
    Shuffle(Box<[u8]>),
    /// [tables.., indices]: each lane takes the lane of the tables, laid end to end, that its
    /// unsigned index of equal width names. An index past the end gives some value.
    Permute {
        tables: u32,
    },
    /// [table, indices] of bytes: each lane takes the one that the low four bits of its index name
    /// within its own block of 16, or zero if the top bit is set.
    PermuteBlocks,
    /// [scalars..]: one for each lane of a fixed vector.
    Build,
    /// [vector]: the same bits in lanes of another width, the low ones first.
    Reinterpret,
    /// [value]: the same, which the tier's own compiler must not merge with what uses it.
    Opaque,
    /// [vector]: the same, which the tier's own compiler must compute before the next such one.
    SchedulingBarrier,
    /// [mask]: signed integers of its width, all ones or zero, on a target that holds masks so.
    MaskAsNumbers,
    /// [vector]: the inverse.
    NumbersAsMask,
    /// [value, amount]: the amount, a vector or a scalar of the same elements, is below the width.
    ShlBounded,
    ShrBounded,
    /// [a, b] of 64-bit integers: the products of their low halves, extended by their signedness.
    MulHalves,
    /// [vector]: in each wider lane, the sum of the integers that it lies over.
    SumAdjacent,
    /// [a, b]: in each signed lane of twice the width, the sum of the two products that it lies
    /// over. `a` and `b` are `i16`; or `u8` and `i8`, and then the sum must fit.
    DotAdjacent,
    /// [sums, a, b]: `WideningSum` of `AbsDiff`.
    SumAbsDiff,
    /// `ConvertInRange` of `RoundTiesEven`, to integers of equal width.
    RoundToInt,
    /// `f32` to `i32`, toward zero or else to nearest. A NaN, or what does not fit, gives `i32::MIN`.
    ToIntOrLowest {
        rounds: bool,
    },
    /// [a, b]: `Min`, but a NaN if either is.
    MinOrNan,
    MaxOrNan,
    /// [position]: the first `bytes` of the register; the rest is zero.
    LoadLow {
        array: ArrayId,
        bytes: u32,
    },
    /// [position, value]
    StoreLow {
        array: ArrayId,
        bytes: u32,
    },
    /// [position]: a scalar load that the tier's own compiler must not replace by a lane of a
    /// vector.
    Reload(ArrayId),
    /// [position]: likewise, two elements of 32 bits by one load.
    ReloadPair(ArrayId),
    /// [position, value, count]: the first `count` lanes, from none to all.
    StoreFirst(ArrayId),
    /// [position, mask?]: consecutive integers, extended by their signedness to the result's wider
    /// lanes. Here and in `LoadLow` and the stores, elements of type `bool` count as `u8`.
    LoadExtend(ArrayId),
    /// [position, value, mask?]: integers, truncated to the array's narrower elements.
    StoreTruncate(ArrayId),
    /// [position, offsets, mask?]: a gather into integer lanes as wide as the offsets, and wider
    /// than the elements. Signed elements extend their sign, and others their bits by zero.
    GatherExtend(ArrayId),
    /// [position, offsets, value, mask?]: the inverse.
    ScatterTruncate(ArrayId),
}

/// In a [`MachineOp::Shuffle`], a lane whose value does not matter.
pub const ANY_LANE: u8 = u8::MAX;
/// The lanes of two longer vectors could not be numbered in a pattern.
pub const MOST_SHUFFLED: u32 = 64;

impl From<MachineOp> for Op {
    fn from(op: MachineOp) -> Self {
        Self::Machine(op)
    }
}

impl MachineOp {
    /// The plain access that this one amounts to once elements go through [`resize`], and how many
    /// bytes of the register take part, if not all.
    pub fn as_access(&self) -> Option<(Op, Option<u32>)> {
        Some(match *self {
            Self::LoadLow { array, bytes } => (Op::Load(array), Some(bytes)),
            Self::StoreLow { array, bytes } => (Op::Store(array), Some(bytes)),
            Self::LoadExtend(array) | Self::Reload(array) | Self::ReloadPair(array) => {
                (Op::Load(array), None)
            }
            Self::StoreTruncate(array) | Self::StoreFirst(array) => (Op::Store(array), None),
            Self::GatherExtend(array) => (Op::Gather(array), None),
            Self::ScatterTruncate(array) => (Op::Scatter(array), None),
            _ => return None,
        })
    }

    pub fn reads(&self) -> Option<ArrayId> {
        self.as_access()?.0.reads()
    }

    pub fn writes(&self) -> Option<ArrayId> {
        self.as_access()?.0.writes()
    }
}
