//! The types of values, and constants.

use std::fmt;

use super::Scalar;

/// A lane count: `min`, a power of two, times the machine's vscale if scalable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lanes {
    pub min: u32,
    pub scalable: bool,
}

impl Lanes {
    pub const fn fixed(min: u32) -> Self {
        Self { min, scalable: false }
    }

    pub const fn at(self, vscale: u32) -> u32 {
        if self.scalable { self.min * vscale } else { self.min }
    }

    /// On the longest registers that there can be.
    pub const fn most(self) -> u32 {
        self.at(16)
    }

    pub const fn with_min(self, min: u32) -> Self {
        Self { min, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Scalar(Scalar),
    /// A vector of `Bool` is a mask. Until legalization a vector may fill part of a register, or
    /// several.
    Vector(Scalar, Lanes),
    /// An element type and a rank. Source form only, and never carried or yielded.
    View(Scalar, u32),
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const INDEX: Self = Self::Scalar(Scalar::I64);

    pub const fn elem(self) -> Scalar {
        let (Self::Scalar(elem) | Self::Vector(elem, _) | Self::View(elem, _)) = self;
        elem
    }

    pub const fn lanes(self) -> Option<Lanes> {
        match self {
            Self::Vector(_, lanes) => Some(lanes),
            _ => None,
        }
    }

    /// Zero for what is no view.
    pub const fn rank(self) -> u32 {
        if let Self::View(_, rank) = self { rank } else { 0 }
    }

    pub const fn is_vector(self) -> bool {
        self.lanes().is_some()
    }

    pub const fn is_mask(self) -> bool {
        matches!(self, Self::Vector(Scalar::Bool, _))
    }

    /// The same shape with other elements.
    pub const fn with_elem(self, elem: Scalar) -> Self {
        match self {
            Self::Scalar(_) => Self::Scalar(elem),
            Self::Vector(_, lanes) => Self::Vector(elem, lanes),
            Self::View(_, rank) => Self::View(elem, rank),
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scalar(elem) => write!(f, "{elem}"),
            Self::Vector(elem, Lanes { min, scalable: false }) => write!(f, "<{min} x {elem}>"),
            Self::Vector(elem, Lanes { min, .. }) => write!(f, "<vscale x {min} x {elem}>"),
            Self::View(elem, rank) => write!(f, "[{elem}; {rank}]"),
        }
    }
}

/// A scalar of a known type, held as its bits, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Number {
    ty: Scalar,
    bits: u64,
}

impl Number {
    /// Keeps as many low bits as the type has.
    pub const fn from_bits(ty: Scalar, bits: u64) -> Self {
        let mask = if matches!(ty, Scalar::Bool) { 1 } else { u64::MAX >> (64 - ty.bits()) };
        Self { ty, bits: bits & mask }
    }

    /// Wraps to an integer type, or rounds to a float type.
    pub fn int(ty: Scalar, value: i128) -> Self {
        match ty {
            Scalar::F32 => (value as f32).into(),
            Scalar::F64 => (value as f64).into(),
            _ => Self::from_bits(ty, value as u64),
        }
    }

    /// Rounds to a float type, or converts to an integer type as Rust's `as` does.
    pub fn float(ty: Scalar, value: f64) -> Self {
        match ty {
            Scalar::F32 => (value as f32).into(),
            Scalar::F64 => value.into(),
            _ => Self::int(ty, (value as i128).clamp(ty.lowest(), ty.highest())),
        }
    }

    pub const fn ty(self) -> Scalar {
        self.ty
    }

    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or `bool`.
    pub const fn as_int(self) -> i128 {
        let unused = 64 - self.ty.bits();
        if self.ty.is_signed() {
            ((self.bits << unused) as i64 >> unused) as i128
        } else {
            self.bits as i128
        }
    }

    /// The value of a float, exactly; of an integer, rounded.
    pub const fn as_float(self) -> f64 {
        match self.ty {
            Scalar::F32 => f32::from_bits(self.bits as u32) as f64,
            Scalar::F64 => f64::from_bits(self.bits),
            _ => self.as_int() as f64,
        }
    }

    pub const fn is_true(self) -> bool {
        self.bits != 0
    }
}

impl From<f32> for Number {
    fn from(value: f32) -> Self {
        Self { ty: Scalar::F32, bits: value.to_bits().into() }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self { ty: Scalar::F64, bits: value.to_bits() }
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self { ty: Scalar::Bool, bits: value.into() }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Scalar::Bool => write!(f, "{}", self.is_true()),
            Scalar::F32 => write!(f, "{:?}", self.as_float() as f32),
            Scalar::F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_int()),
        }
    }
}
