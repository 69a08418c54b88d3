//! Values that are known while compiling.

use crate::Scalar;

/// A scalar as the bits that it has in memory, with zeros above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub ty: Scalar,
    pub bits: u64,
}

impl Constant {
    /// Wraps `value` into an integer type.
    pub fn from_int(ty: Scalar, value: i128) -> Self {
        Self { ty, bits: value as u64 & u64::MAX >> (64 - ty.bits()) }
    }

    /// Rounds `value` to a floating-point type.
    pub fn from_float(ty: Scalar, value: f64) -> Self {
        let bits =
            if ty == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        Self { ty, bits }
    }

    pub fn from_bool(value: bool) -> Self {
        Self { ty: Scalar::Bool, bits: value.into() }
    }

    /// The value of an integer or `bool`.
    pub fn int(self) -> i128 {
        let bits = i128::from(self.bits);
        if bits > self.ty.highest() { bits - (1 << self.ty.bits()) } else { bits }
    }

    /// The value of a floating-point number.
    pub fn float(self) -> f64 {
        match self.ty {
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }
}
