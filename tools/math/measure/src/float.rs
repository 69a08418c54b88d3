//! What differs between `f32` and `f64`.

use std::fmt::LowerExp;

use crate::{Function, Loop};

pub trait Float: Copy + Default + LowerExp + Into<f64> {
    const NAME: &str;
    const BITS: u32;
    const PRECISION: i32;
    /// Every finite number is below `2^MAX_EXP`.
    const MAX_EXP: i32;

    fn round_from(x: f64) -> Self;
    /// Takes the low bits.
    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    /// The compiled loops, in the order of `BOUNDS`.
    fn versions(function: &Function) -> [Loop<Self>; 2];
    fn standard(function: &Function) -> Loop<Self>;
}

macro_rules! float {
    ($ty:ident, $bits:ident, $field:tt) => {
        impl Float for $ty {
            const NAME: &str = stringify!($ty);
            const BITS: u32 = $bits::BITS;
            const PRECISION: i32 = $ty::MANTISSA_DIGITS as i32;
            const MAX_EXP: i32 = $ty::MAX_EXP;

            fn round_from(x: f64) -> Self {
                x as $ty
            }

            fn with_bits(bits: u64) -> Self {
                $ty::from_bits(bits as $bits)
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn versions(function: &Function) -> [Loop<Self>; 2] {
                function.compiled.$field
            }

            fn standard(function: &Function) -> Loop<Self> {
                function.standard.$field
            }
        }
    };
}

float!(f32, u32, 0);
float!(f64, u64, 1);
