//! The machine's scalar types.

use std::fmt;

/// A number or truth value. The language's `index` is held as `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Self; 11] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

    /// The size in memory.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Bool | I8 | U8 => 8,
            I16 | U16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | F64 => 64,
        }
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    #[inline]
    pub const fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// The integer type of at least `bits` bits, up to 64.
    pub const fn int(bits: u32, signed: bool) -> Self {
        let (signed_type, unsigned_type) = match bits {
            0..=8 => (I8, U8),
            9..=16 => (I16, U16),
            17..=32 => (I32, U32),
            _ => (I64, U64),
        };
        if signed { signed_type } else { unsigned_type }
    }

    pub const fn signed(self) -> Self {
        Self::int(self.bits(), true)
    }

    pub const fn unsigned(self) -> Self {
        Self::int(self.bits(), false)
    }

    /// The least value of an integer type or `bool`.
    #[inline]
    pub const fn lowest(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value of an integer type or `bool`.
    #[inline]
    pub const fn highest(self) -> i128 {
        match self {
            Bool => 1,
            _ => (1 << (self.bits() - self.is_signed() as u32)) - 1,
        }
    }

    /// The name in Rust and in the kernel language.
    pub const fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"][self as usize]
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
