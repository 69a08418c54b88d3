//! The built-in functions: their names and types.

use crate::Scalar;
use crate::check::TypeSet;
use crate::typed::Type;

/// A built-in that needs no library code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Abs,
    Min,
    Max,
    Clamp,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    DivCeil,
    MulHigh,
    AbsDiff,
    SaturatingAdd,
    SaturatingSub,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    RotateLeft,
    RotateRight,
    SwapBytes,
    ReverseBits,
    UnsignedAbs,
    WrappingNeg,
    Ilog2,
    Midpoint,
    Pow,
    /// An unsigned integer from its bytes, the lowest first.
    FromBytes,
    Signum,
    RemEuclid,
    DivEuclid,
    Fract,
    Recip,
    Sqrt,
    MulAdd,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    Copysign,
    IsNan,
    IsFinite,
    ToBits,
    FromBits,
    FromF16Bits,
    FromBf16Bits,
    ToF16Bits,
    ToBf16Bits,
    Powi,
    // Only the library sees the rest.
    AssumeNoNan,
    AssumeNoInf,
    Scale,
    Lesser,
    Greater,
}

/// An operand's or result's type, in terms of the type `T` that the call works on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    T,
    AnyInteger,
    Fixed(Scalar),
    Derived(fn(Type) -> Type),
}

pub(crate) struct Prototype {
    pub name: &'static str,
    /// `None` for an elementary function, which the library defines.
    pub builtin: Option<Builtin>,
    /// What `T` may be.
    pub domain: TypeSet,
    pub operands: &'static [Slot],
    pub results: &'static [Slot],
}

const fn exact(
    name: &'static str,
    builtin: Builtin,
    domain: TypeSet,
    operands: &'static [Slot],
    results: &'static [Slot],
) -> Prototype {
    Prototype { name, builtin: Some(builtin), domain, operands, results }
}

const fn elementary(name: &'static str, operands: &'static [Slot]) -> Prototype {
    Prototype { name, builtin: None, domain: FLOATS, operands, results: ONE }
}

const NUMBERS: TypeSet = TypeSet::NUMBERS;
const INTEGERS: TypeSet = TypeSet::INTEGERS;
const SIGNED_INTEGERS: TypeSet = TypeSet::SIGNED.and(INTEGERS);
const FLOATS: TypeSet = TypeSet::FLOATS;
const F32: TypeSet = TypeSet::of(Type::Scalar(Scalar::F32));

const ONE: &[Slot] = &[Slot::T];
const TWO: &[Slot] = &[Slot::T; 2];
const THREE: &[Slot] = &[Slot::T; 3];
const WITH_COUNT: &[Slot] = &[Slot::T, Slot::AnyInteger];
const BOOL: &[Slot] = &[Slot::Fixed(Scalar::Bool)];
const U16: &[Slot] = &[Slot::Fixed(Scalar::U16)];
const U32: &[Slot] = &[Slot::Fixed(Scalar::U32)];
const SIGNED: Slot = Slot::Derived(|ty| Type::Scalar(ty.scalar().signed()));
/// `index` stays itself, as `usize` does in Rust.
const UNSIGNED: &[Slot] = &[Slot::Derived(|ty| match ty {
    Type::Index => ty,
    _ => Type::Scalar(ty.scalar().unsigned()),
})];

use Builtin::*;

pub(crate) const PUBLIC: &[Prototype] = &[
    exact("abs", Abs, NUMBERS, ONE, ONE),
    exact("min", Min, NUMBERS, TWO, ONE),
    exact("max", Max, NUMBERS, TWO, ONE),
    exact("clamp", Clamp, NUMBERS, THREE, ONE),
    exact("wrapping_add", WrappingAdd, INTEGERS, TWO, ONE),
    exact("wrapping_sub", WrappingSub, INTEGERS, TWO, ONE),
    exact("wrapping_mul", WrappingMul, INTEGERS, TWO, ONE),
    exact("div_ceil", DivCeil, INTEGERS, TWO, ONE),
    exact("mul_high", MulHigh, INTEGERS, TWO, ONE),
    exact("abs_diff", AbsDiff, INTEGERS, TWO, UNSIGNED),
    exact("saturating_add", SaturatingAdd, INTEGERS, TWO, ONE),
    exact("saturating_sub", SaturatingSub, INTEGERS, TWO, ONE),
    exact("count_ones", CountOnes, INTEGERS, ONE, U32),
    exact("leading_zeros", LeadingZeros, INTEGERS, ONE, U32),
    exact("trailing_zeros", TrailingZeros, INTEGERS, ONE, U32),
    exact("rotate_left", RotateLeft, INTEGERS, WITH_COUNT, ONE),
    exact("rotate_right", RotateRight, INTEGERS, WITH_COUNT, ONE),
    exact("swap_bytes", SwapBytes, INTEGERS, ONE, ONE),
    exact("reverse_bits", ReverseBits, INTEGERS, ONE, ONE),
    exact("unsigned_abs", UnsignedAbs, SIGNED_INTEGERS, ONE, UNSIGNED),
    exact("wrapping_neg", WrappingNeg, INTEGERS, ONE, ONE),
    exact("ilog2", Ilog2, INTEGERS, ONE, U32),
    exact("midpoint", Midpoint, INTEGERS, TWO, ONE),
    exact("pow", Pow, INTEGERS, WITH_COUNT, ONE),
    exact("signum", Signum, TypeSet::SIGNED, ONE, ONE),
    exact("rem_euclid", RemEuclid, NUMBERS, TWO, ONE),
    exact("div_euclid", DivEuclid, NUMBERS, TWO, ONE),
    exact("fract", Fract, FLOATS, ONE, ONE),
    exact("recip", Recip, FLOATS, ONE, ONE),
    exact("sqrt", Sqrt, FLOATS, ONE, ONE),
    exact("mul_add", MulAdd, FLOATS, THREE, ONE),
    exact("floor", Floor, FLOATS, ONE, ONE),
    exact("ceil", Ceil, FLOATS, ONE, ONE),
    exact("trunc", Trunc, FLOATS, ONE, ONE),
    exact("round", Round, FLOATS, ONE, ONE),
    exact("round_ties_even", RoundTiesEven, FLOATS, ONE, ONE),
    exact("copysign", Copysign, FLOATS, TWO, ONE),
    exact("is_nan", IsNan, FLOATS, ONE, BOOL),
    exact("is_finite", IsFinite, FLOATS, ONE, BOOL),
    exact("to_bits", ToBits, TypeSet::REALS, ONE, UNSIGNED),
    exact("from_bits", FromBits, TypeSet::REALS, UNSIGNED, ONE),
    exact("from_f16_bits", FromF16Bits, F32, U16, ONE),
    exact("from_bf16_bits", FromBf16Bits, F32, U16, ONE),
    exact("to_f16_bits", ToF16Bits, F32, ONE, U16),
    exact("to_bf16_bits", ToBf16Bits, F32, ONE, U16),
    exact("powi", Powi, FLOATS, WITH_COUNT, ONE),
    elementary("exp", ONE),
    elementary("exp2", ONE),
    elementary("exp10", ONE),
    elementary("exp_m1", ONE),
    elementary("ln", ONE),
    elementary("log2", ONE),
    elementary("log10", ONE),
    elementary("ln_1p", ONE),
    elementary("sin", ONE),
    elementary("cos", ONE),
    Prototype { results: TWO, ..elementary("sin_cos", ONE) },
    elementary("tan", ONE),
    elementary("asin", ONE),
    elementary("acos", ONE),
    elementary("atan", ONE),
    elementary("atan2", TWO),
    elementary("sinh", ONE),
    elementary("cosh", ONE),
    elementary("tanh", ONE),
    elementary("asinh", ONE),
    elementary("acosh", ONE),
    elementary("atanh", ONE),
    elementary("erf", ONE),
    elementary("erfc", ONE),
    elementary("cbrt", ONE),
    elementary("hypot", TWO),
    elementary("powf", TWO),
];

pub(crate) const PRIVATE: &[Prototype] = &[
    exact("assume_no_nan", AssumeNoNan, FLOATS, &[], BOOL),
    exact("assume_no_inf", AssumeNoInf, FLOATS, &[], BOOL),
    exact("scale", Scale, FLOATS, &[Slot::T, SIGNED], ONE),
    exact("lesser", Lesser, FLOATS, TWO, ONE),
    exact("greater", Greater, FLOATS, TWO, ONE),
];
