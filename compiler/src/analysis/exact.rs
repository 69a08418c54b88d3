//! Polynomials over the integers proper, for reasoning that wrapping must not disturb.

use std::ops::{Add, Mul, Neg, Sub};

use super::polynomial::Polynomial;
use crate::ir::{Function, Interval, Op, Scalar, Value};

/// A polynomial that does not wrap. Where one stands for an inequality, that is `self >= 0`.
///
/// Arithmetic whose result would be too large to hold gives a *lost* polynomial, of which nothing
/// is known, as floats give NaN.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Exact {
    /// Has no constant term.
    shape: Polynomial,
    constant: i128,
    lost: bool,
}

const MOST_TERMS: usize = 16;
const LARGEST_CONSTANT: i128 = 1 << 100;

impl From<&Polynomial> for Exact {
    fn from(polynomial: &Polynomial) -> Self {
        let constant = polynomial.constant_term();
        Self::new(polynomial.plus(constant.wrapping_neg()), constant.into())
    }
}

impl Exact {
    fn new(shape: Polynomial, constant: i128) -> Self {
        let is_small = shape.terms().nth(MOST_TERMS).is_none()
            && constant.unsigned_abs() <= LARGEST_CONSTANT as u128;
        if is_small { Self { shape, constant, lost: false } } else { Self::lost() }
    }

    fn lost() -> Self {
        Self { lost: true, ..Self::default() }
    }

    pub fn constant(constant: i128) -> Self {
        Self::new(Polynomial::default(), constant)
    }

    pub fn atom(atom: Value) -> Self {
        Self::new(Polynomial::atom(atom), 0)
    }

    pub fn is_lost(&self) -> bool {
        self.lost
    }

    /// All but the constant term.
    pub fn shape(&self) -> &Polynomial {
        &self.shape
    }

    pub fn constant_term(&self) -> i128 {
        self.constant
    }

    pub fn as_constant(&self) -> Option<i128> {
        (!self.lost && self.atoms().next().is_none()).then_some(self.constant)
    }

    pub fn is_unit(&self) -> bool {
        matches!(self.as_constant(), Some(1 | -1))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> {
        self.shape.atoms()
    }

    pub fn mentions(&self, atom: Value) -> bool {
        self.shape.mentions(atom)
    }

    pub fn plus(&self, constant: i128) -> Self {
        if self.lost {
            Self::lost()
        } else {
            Self::new(self.shape.clone(), self.constant + constant)
        }
    }

    pub fn times(&self, factor: i128) -> Self {
        self * &Self::constant(factor)
    }

    /// The inequality `self < other`.
    pub fn below(&self, other: &Self) -> Self {
        (other - self).plus(-1)
    }

    /// The inequality that holds exactly where this one does not.
    pub fn opposite(&self) -> Self {
        self.neg().plus(-1)
    }

    /// `(slope, rest)` such that this is `slope * atom + rest`, unless `atom` has a higher power.
    pub fn linear_in(&self, atom: Value) -> Option<(Self, Self)> {
        let (slope, rest) = self.shape.linear_in(atom).filter(|_| !self.lost)?;
        Some((Self::from(&slope), Self::new(rest, self.constant)))
    }

    /// Likewise, if the slope is a constant.
    pub fn affine_in(&self, atom: Value) -> Option<(i128, Self)> {
        let (slope, rest) = self.linear_in(atom)?;
        Some((slope.as_constant()?, rest))
    }

    pub fn range(&self, f: &Function) -> Interval {
        if self.lost {
            return Interval::new(i128::MIN, i128::MAX);
        }
        self.shape.range(f).plus(Interval::point(self.constant))
    }

    /// Whether `i64` holds every value that this can have.
    pub fn fits(&self, f: &Function) -> bool {
        self.range(f).fits(Scalar::I64)
    }

    /// The same inequality, with the common factor of its coefficients divided out.
    pub fn reduced(self) -> Self {
        let magnitudes = self.shape.terms().map(|(_, coefficient)| i128::from(coefficient).abs());
        let factor = magnitudes.fold(0, greatest_common_divisor);
        if factor <= 1 {
            return self;
        }
        let shape = self.shape.terms().fold(Polynomial::default(), |sum, (atoms, coefficient)| {
            &sum + &product(atoms, (i128::from(coefficient) / factor) as i64)
        });
        Self::new(shape, self.constant.div_euclid(factor))
    }

    /// The terms of the shape, one by one.
    pub fn terms(&self) -> impl Iterator<Item = Self> {
        self.shape.terms().map(|(atoms, coefficient)| Self::new(product(atoms, coefficient), 0))
    }

    /// This as one saturating operation on two polynomials that fit `i64`.
    pub fn as_saturating(&self, f: &Function) -> Option<(Op, [Self; 2])> {
        let mut ways = self.terms().flat_map(|term| {
            let rest = self - &term;
            [(Op::SaturatingSub, [rest.clone(), -&term]), (Op::SaturatingAdd, [rest, term])]
        });
        ways.find(|(_, operands)| operands.iter().all(|x| x.fits(f)))
    }

    /// No coefficient of a sum or product exceeds the sum or product of its operands' weights.
    fn weight(&self) -> i128 {
        self.shape.terms().map(|(_, coefficient)| i128::from(coefficient).abs()).sum()
    }
}

fn product(atoms: &[Value], coefficient: i64) -> Polynomial {
    atoms.iter().fold(Polynomial::constant(coefficient), |all, &x| &all * &Polynomial::atom(x))
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Add for &Exact {
    type Output = Exact;

    fn add(self, other: Self) -> Exact {
        if self.lost || other.lost || self.weight() + other.weight() > i64::MAX.into() {
            return Exact::lost();
        }
        Exact::new(&self.shape + &other.shape, self.constant + other.constant)
    }
}

impl Neg for &Exact {
    type Output = Exact;

    fn neg(self) -> Exact {
        self.times(-1)
    }
}

impl Sub for &Exact {
    type Output = Exact;

    fn sub(self, other: Self) -> Exact {
        self.add(&other.neg())
    }
}

impl Mul for &Exact {
    type Output = Exact;

    fn mul(self, other: Self) -> Exact {
        if other.as_constant() == Some(1) {
            return self.clone();
        }
        let weight = (self.weight().saturating_mul(other.weight() + other.constant.abs()))
            .saturating_add(other.weight().saturating_mul(self.constant.abs()));
        if self.lost || other.lost || weight > i64::MAX.into() {
            return Exact::lost();
        }
        // A constant that does not fit `i64` meets only an empty shape.
        let left = &self.shape * &other.shape.plus(other.constant as i64);
        let shape = &left + &other.shape.times(self.constant as i64);
        Exact::new(shape, self.constant.saturating_mul(other.constant))
    }
}

/// What an inequality `slope * atom + rest >= 0` says about `atom`.
#[derive(Clone, Debug)]
pub struct Bound {
    /// The slope is not negative.
    pub is_lower: bool,
    /// The slope's magnitude.
    pub scale: Exact,
    pub rest: Exact,
}

impl Bound {
    pub fn new(is_lower: bool, slope: Exact, rest: Exact) -> Self {
        Self { is_lower, scale: if is_lower { slope } else { -&slope }, rest }
    }

    /// `None` unless the slope is a constant other than zero.
    pub fn on(atom: Value, inequality: &Exact) -> Option<Self> {
        let (slope, rest) = inequality.affine_in(atom).filter(|&(slope, _)| slope != 0)?;
        Some(Self { is_lower: slope > 0, scale: Exact::constant(slope.abs()), rest })
    }

    /// What follows from this bound and one on the other side, without their atom. If either scale
    /// is 1, some integer meets both bounds wherever the result holds.
    pub fn meet(&self, other: &Self) -> Exact {
        (&(&self.rest * &other.scale) + &(&other.rest * &self.scale)).reduced()
    }

    /// The bound that holds exactly where this one does not.
    pub fn opposite(&self) -> Self {
        Self { is_lower: !self.is_lower, scale: self.scale.clone(), rest: self.rest.opposite() }
    }

    /// For a lower bound, the least atom that meets it as a dividend and a constant divisor, if a
    /// shift or a division rounds that quotient down.
    pub fn as_quotient(&self, f: &Function) -> Option<(Exact, i128)> {
        let divisor = self.scale.as_constant().filter(|&scale| scale > 0)?;
        let dividend = (-&self.rest).plus(divisor - 1);
        (divisor.count_ones() == 1 || dividend.range(f).low >= 0).then_some((dividend, divisor))
    }

    /// The inequality, with `value` in the atom's place.
    pub fn at(&self, value: &Exact) -> Exact {
        let term = value * &self.scale;
        if self.is_lower { &self.rest + &term } else { &self.rest - &term }
    }
}
