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
    /// Sorted by product, each product once, and no coefficient zero.
    shape: Vec<Monomial>,
    constant: i128,
    lost: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Monomial {
    product: Product,
    pub coefficient: i64,
}

/// Up to four atoms: each one's number plus one in 32 bits, the newest lowest. Proofs compare and
/// copy these all the time, in a compiler that build scripts run unoptimized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Product(u128);

const MOST_TERMS: usize = 16;
const LARGEST_CONSTANT: u128 = 1 << 100;

impl Product {
    const ONE: Self = Self(0);

    fn of(atoms: impl Iterator<Item = Value>) -> Option<Self> {
        let mut atoms: Vec<Value> = atoms.collect();
        atoms.sort();
        let packed = atoms.iter().fold(0, |packed, atom| packed << 32 | (u128::from(atom.0) + 1));
        (atoms.len() <= 4).then_some(Self(packed))
    }
}

impl Iterator for Product {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let atom = (self.0 as u32).checked_sub(1)?;
        self.0 >>= 32;
        Some(Value(atom))
    }
}

impl Monomial {
    pub fn atoms(self) -> impl Iterator<Item = Value> {
        self.product
    }
}

impl From<&Polynomial> for Exact {
    fn from(polynomial: &Polynomial) -> Self {
        let mut sum = Self::default();
        for (atoms, coefficient) in polynomial.terms() {
            sum.add_term(Product::of(atoms.iter().copied()), coefficient.into());
        }
        sum
    }
}

impl Exact {
    pub fn constant(constant: i128) -> Self {
        Self::default().plus(constant)
    }

    pub fn atom(atom: Value) -> Self {
        let product = Product(u128::from(atom.0) + 1);
        Self { shape: vec![Monomial { product, coefficient: 1 }], ..Self::default() }
    }

    /// All arithmetic comes down to this. A product of too many atoms is `None`.
    fn add_term(&mut self, product: Option<Product>, coefficient: i128) {
        let Some(product) = product.filter(|_| coefficient.unsigned_abs() <= LARGEST_CONSTANT)
        else {
            self.lost = true;
            return;
        };
        if product == Product::ONE {
            self.constant += coefficient;
            return;
        }
        let position = self.shape.partition_point(|term| term.product.0 < product.0);
        let is_there = self.shape.get(position).is_some_and(|term| term.product == product);
        let before = if is_there { self.shape.remove(position).coefficient } else { 0 };
        match i64::try_from(coefficient + i128::from(before)) {
            Ok(0) => {}
            Ok(coefficient) if self.shape.len() < MOST_TERMS => {
                self.shape.insert(position, Monomial { product, coefficient });
            }
            _ => self.lost = true,
        }
    }

    /// Adds `other * product * factor`.
    fn add_multiple(&mut self, other: &Self, product: Product, factor: i128) {
        self.lost |= other.lost;
        for term in &other.shape {
            let both = match product {
                Product::ONE => Some(term.product),
                _ => Product::of(term.product.chain(product)),
            };
            self.add_term(both, factor.saturating_mul(term.coefficient.into()));
        }
        self.add_term(Some(product), factor.saturating_mul(other.constant));
    }

    pub fn is_lost(&self) -> bool {
        self.lost
    }

    /// All but the constant term.
    pub fn shape(&self) -> &[Monomial] {
        &self.shape
    }

    pub fn constant_term(&self) -> i128 {
        self.constant
    }

    pub fn as_constant(&self) -> Option<i128> {
        (!self.lost && self.shape.is_empty()).then_some(self.constant)
    }

    pub fn is_unit(&self) -> bool {
        matches!(self.as_constant(), Some(1 | -1))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> {
        self.shape.iter().flat_map(|term| term.product)
    }

    pub fn mentions(&self, atom: Value) -> bool {
        self.atoms().any(|other| other == atom)
    }

    pub fn plus(&self, constant: i128) -> Self {
        let mut sum = self.clone();
        sum.add_term(Some(Product::ONE), constant);
        sum
    }

    pub fn times(&self, factor: i128) -> Self {
        let mut multiple = Self::default();
        multiple.add_multiple(self, Product::ONE, factor);
        multiple
    }

    /// The inequality `self < other`.
    pub fn below(&self, other: &Self) -> Self {
        (other - self).plus(-1)
    }

    /// The inequality that holds exactly where this one does not.
    pub fn opposite(&self) -> Self {
        &Self::constant(-1) - self
    }

    /// Whether this inequality and `other` differ only in sign and constant, and cannot both hold.
    pub fn excludes(&self, other: &Self) -> bool {
        let cancel = |(a, b): (&Monomial, &Monomial)| {
            a.product == b.product && a.coefficient.checked_add(b.coefficient) == Some(0)
        };
        self.constant + other.constant < 0
            && !(self.lost || other.lost)
            && self.shape.len() == other.shape.len()
            && self.shape.iter().zip(&other.shape).all(cancel)
    }

    /// `(slope, rest)` such that this is `slope * atom + rest`, unless `atom` has a higher power.
    pub fn linear_in(&self, atom: Value) -> Option<(Self, Self)> {
        let (mut slope, mut rest) = (Self::default(), Self::constant(self.constant));
        for &term in &self.shape {
            match term.product.filter(|&other| other == atom).count() {
                0 => rest.shape.push(term),
                1 => {
                    let others = Product::of(term.product.filter(|&other| other != atom));
                    slope.add_term(others, term.coefficient.into());
                }
                _ => return None,
            }
        }
        (!self.lost && !rest.lost).then_some((slope, rest))
    }

    /// Likewise, if the slope is a constant.
    pub fn affine_in(&self, atom: Value) -> Option<(i128, Self)> {
        let (slope, rest) = self.linear_in(atom)?;
        Some((slope.as_constant()?, rest))
    }

    pub fn range(&self, f: &Function) -> Interval {
        let mut sum = Interval::point(self.constant);
        for term in &self.shape {
            let coefficient = Interval::point(term.coefficient.into());
            sum = sum.plus(term.product.fold(coefficient, |all, atom| all.times(f.range(atom))));
        }
        if self.lost { Interval::new(i128::MIN, i128::MAX) } else { sum }
    }

    /// Whether `i64` holds every value that this can have.
    pub fn fits(&self, f: &Function) -> bool {
        self.range(f).fits(Scalar::I64)
    }

    /// The same inequality, with the common factor of its coefficients divided out.
    pub fn reduced(mut self) -> Self {
        let magnitudes = self.shape.iter().map(|term| term.coefficient.unsigned_abs());
        if let Ok(factor @ 2..) = i64::try_from(magnitudes.fold(0, greatest_common_divisor)) {
            self.shape.iter_mut().for_each(|term| term.coefficient /= factor);
            self.constant = self.constant.div_euclid(factor.into());
        }
        self
    }

    /// The terms of the shape, one by one.
    pub fn terms(&self) -> impl Iterator<Item = Self> {
        self.shape.iter().map(|&term| Self { shape: vec![term], ..Self::default() })
    }

    /// This as one saturating operation on two polynomials that fit `i64`.
    pub fn as_saturating(&self, f: &Function) -> Option<(Op, [Self; 2])> {
        let mut ways = self.terms().flat_map(|term| {
            let rest = self - &term;
            [(Op::SaturatingSub, [rest.clone(), -&term]), (Op::SaturatingAdd, [rest, term])]
        });
        ways.find(|(_, operands)| operands.iter().all(|x| x.fits(f)))
    }

    /// This modulo 2^64.
    pub fn wrapped(&self) -> Polynomial {
        self.shape.iter().fold(Polynomial::constant(self.constant as i64), |sum, term| {
            let factors = term.product.map(Polynomial::atom);
            &sum + &factors.fold(Polynomial::constant(term.coefficient), |a, b| &a * &b)
        })
    }
}

pub(super) fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Add for &Exact {
    type Output = Exact;

    fn add(self, other: Self) -> Exact {
        let mut sum = self.clone();
        sum.add_multiple(other, Product::ONE, 1);
        sum
    }
}

impl Sub for &Exact {
    type Output = Exact;

    fn sub(self, other: Self) -> Exact {
        let mut difference = self.clone();
        difference.add_multiple(other, Product::ONE, -1);
        difference
    }
}

impl Neg for &Exact {
    type Output = Exact;

    fn neg(self) -> Exact {
        self.times(-1)
    }
}

impl Mul for &Exact {
    type Output = Exact;

    fn mul(self, other: Self) -> Exact {
        let mut product = self.times(other.constant);
        for term in &other.shape {
            product.add_multiple(self, term.product, term.coefficient.into());
        }
        if other.lost { other.clone() } else { product }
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
