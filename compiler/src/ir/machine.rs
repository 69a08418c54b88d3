//! The operations that legalization adds, on whole registers.
//!
//! After legalization every vector fills exactly one register, so a mask's lane count tells the
//! width of the elements that it governs. A value with fewer lanes lies in the low ones.

use super::ArrayId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MachineOp {
    /// [vector]: the low half of the lanes at twice the width. Integers extend by the operand's
    /// signedness, `f32` becomes `f64`, and a mask stays a mask.
    WidenLow,
    WidenHigh,
    /// [low, high]: the lanes of both at half the width. Integers are truncated, `f64` is rounded,
    /// and masks stay masks.
    Narrow,
    /// [a, b]: `a[0], b[0], a[1], b[1], ..` from the low halves.
    ZipLow,
    ZipHigh,
    /// [a, b]: the even lanes of `a`, then those of `b`.
    UnzipEven,
    UnzipOdd,
    /// [position, mask?]: consecutive integers, extended to the result's wider lanes.
    LoadExtend(ArrayId),
    /// [position, value, mask?]: integers, truncated to the array's narrower elements.
    StoreTruncate(ArrayId),
}

impl MachineOp {
    pub fn reads(&self) -> Option<ArrayId> {
        match *self {
            Self::LoadExtend(array) => Some(array),
            _ => None,
        }
    }

    pub fn writes(&self) -> Option<ArrayId> {
        match *self {
            Self::StoreTruncate(array) => Some(array),
            _ => None,
        }
    }
}
