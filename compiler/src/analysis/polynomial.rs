//! Integers as polynomials, so that subscripts can be compared however they are spelled.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

use rustc_hash::FxHashMap;

use super::exact::greatest_common_divisor;
use crate::ir::{Builder, Function, Interval, Op, Rewriter, Scalar, Value};

/// A sum of products of *atoms*, the integers that it does not look into, modulo 2^64. It equals the
/// value that it stands for, converted to `i64`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial {
    /// Each product is sorted, and no coefficient is zero.
    terms: BTreeMap<Vec<Value>, i64>,
}

impl Polynomial {
    pub fn constant(value: i64) -> Self {
        Self::default().with_term(Vec::new(), value)
    }

    pub fn atom(value: Value) -> Self {
        Self::default().with_term(vec![value], 1)
    }

    /// An integer of `f` that is not looked into: a constant or an atom.
    pub fn opaque(f: &Function, value: Value) -> Self {
        f.int_constant(value).map_or_else(|| Self::atom(value), |it| Self::constant(it as i64))
    }

    fn with_term(mut self, mut product: Vec<Value>, coefficient: i64) -> Self {
        product.sort();
        let sum = self.terms.remove(&product).unwrap_or(0).wrapping_add(coefficient);
        if sum != 0 {
            self.terms.insert(product, sum);
        }
        self
    }

    /// Each product of atoms, with its coefficient.
    pub fn terms(&self) -> impl Iterator<Item = (&[Value], i64)> {
        self.terms.iter().map(|(product, &coefficient)| (product.as_slice(), coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> {
        self.terms.keys().flatten().copied()
    }

    pub fn mentions(&self, atom: Value) -> bool {
        self.atoms().any(|other| other == atom)
    }

    /// The sum of the coefficients' magnitudes.
    pub fn weight(&self) -> u128 {
        self.terms().map(|(_, coefficient)| u128::from(coefficient.unsigned_abs())).sum()
    }

    pub fn constant_term(&self) -> i64 {
        self.terms.get([].as_slice()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.constant_term())
    }

    pub fn plus(&self, constant: i64) -> Self {
        self.clone().with_term(Vec::new(), constant)
    }

    pub fn times(&self, constant: i64) -> Self {
        self * &Self::constant(constant)
    }

    /// `(slope, rest)` such that this is `slope * atom + rest`, unless `atom` has a higher power.
    pub fn linear_in(&self, atom: Value) -> Option<(Self, Self)> {
        let (mut slope, mut rest) = (Self::default(), Self::default());
        for (product, coefficient) in self.terms() {
            let others: Vec<Value> = product.iter().copied().filter(|&x| x != atom).collect();
            match product.len() - others.len() {
                0 => rest = rest.with_term(others, coefficient),
                1 => slope = slope.with_term(others, coefficient),
                _ => return None,
            }
        }
        Some((slope, rest))
    }

    pub fn substitute(&self, atom: Value, by: &Self) -> Self {
        let factor = |&x: &Value| if x == atom { by.clone() } else { Self::atom(x) };
        self.terms().fold(Self::default(), |sum, (product, coefficient)| {
            &sum + &product.iter().map(factor).fold(Self::constant(coefficient), |a, b| &a * &b)
        })
    }

    /// The terms whose atoms all pass `test`, and the others.
    pub fn partition(&self, test: impl Fn(Value) -> bool) -> (Self, Self) {
        let terms = self.terms.clone().into_iter();
        let (passed, others) =
            terms.partition(|(product, _)| product.iter().all(|&atom| test(atom)));
        (Self { terms: passed }, Self { terms: others })
    }

    /// The degree and the size of the leading coefficient: a guess at which of two strides is larger.
    pub fn rank(&self) -> (usize, u64) {
        self.terms().map(|(product, c)| (product.len(), c.unsigned_abs())).max().unwrap_or((0, 0))
    }

    /// Whether the leading coefficient is negative.
    pub fn is_negative(&self) -> bool {
        self.terms().max_by_key(|(product, _)| product.len()).is_some_and(|(_, c)| c < 0)
    }

    /// This without the common factor of its coefficients.
    pub fn primitive_part(&self) -> Self {
        let factor = self
            .terms()
            .fold(0, |factor, (_, c)| greatest_common_divisor(factor, c.unsigned_abs()));
        let divided =
            self.terms().map(|(product, c)| (product.to_vec(), c.wrapping_div(factor as i64)));
        Self { terms: divided.collect() }
    }

    /// `(quotient, remainder)` such that this is `quotient * divisor + remainder`, by long division.
    pub fn divided_by(&self, divisor: &Self) -> (Self, Self) {
        let (mut quotient, mut remainder) = (Self::default(), self.clone());
        let Some((leading, by)) =
            divisor.terms().max_by_key(|&(product, _)| (product.len(), product))
        else {
            return (quotient, remainder);
        };
        let divide = |(product, c): (&[Value], i64)| {
            let mut rest = product.to_vec();
            for atom in leading {
                rest.remove(rest.iter().position(|own| own == atom)?);
            }
            (c.wrapping_rem(by) == 0).then(|| Self::default().with_term(rest, c.wrapping_div(by)))
        };
        for _ in 0..2 * self.terms.len() {
            let Some(term) = remainder.terms().find_map(divide) else { break };
            (quotient, remainder) = (&quotient + &term, &remainder - &(&term * divisor));
            if remainder.weight() > self.weight().saturating_mul(divisor.weight()).saturating_mul(4)
            {
                break;
            }
        }
        (quotient, remainder)
    }

    /// Bounds on the exact value. If they fit `i64`, nothing is lost to wrapping.
    pub fn range(&self, f: &Function) -> Interval {
        self.range_with(|atom| f.range(atom))
    }

    /// Likewise, given the bounds of each atom.
    pub fn range_with(&self, mut range: impl FnMut(Value) -> Interval) -> Interval {
        self.terms().fold(Interval::point(0), |sum, (product, coefficient)| {
            let factors = product.iter().map(|&atom| range(atom));
            sum.plus(factors.fold(Interval::point(coefficient.into()), Interval::times))
        })
    }

    /// Computes this as an `i64`, given each atom's value in `b`. Terms of older atoms are summed
    /// first, so that the partial sums can leave loops, and the constant last, for addressing.
    pub fn emit(&self, b: &mut Builder, atom: impl Fn(Value) -> Value) -> Value {
        let mut terms: Vec<_> = self.terms().collect();
        terms.sort_by_key(|(product, _)| product.last().map_or(u32::MAX, |newest| newest.0));
        let mut sum = b.index(0);
        for (product, coefficient) in terms {
            let subtracts = coefficient < 0 && !product.is_empty();
            let mut term =
                b.index(if subtracts { coefficient.wrapping_neg() } else { coefficient });
            for &factor in product {
                let factor = b.convert(atom(factor), Scalar::I64);
                term = b.op(Op::Mul, &[term, factor]);
            }
            sum = b.op(if subtracts { Op::Sub } else { Op::Add }, &[sum, term]);
        }
        sum
    }

    /// Larger ones are of no use as subscripts, and would make the analysis quadratic.
    fn is_small(&self) -> bool {
        self.terms.len() <= 12 && self.terms.keys().all(|product| product.len() <= 4)
    }
}

impl Rewriter<'_> {
    /// Computes `polynomial`, whose atoms are values of the source.
    pub fn evaluate(&mut self, polynomial: &Polynomial) -> Value {
        let (b, copy_of) = self.builder_and_copies();
        polynomial.emit(b, copy_of)
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        other.terms().fold(self.clone(), |sum, (product, c)| sum.with_term(product.to_vec(), c))
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self.add(&other.times(-1))
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        pairs.fold(Polynomial::default(), |sum, ((x, a), (y, b))| {
            sum.with_term([x, y].concat(), a.wrapping_mul(b))
        })
    }
}

/// The polynomial of every scalar integer of a function.
#[derive(Debug)]
pub struct Polynomials<'a> {
    f: &'a Function,
    known: FxHashMap<Value, Polynomial>,
}

impl<'a> Polynomials<'a> {
    pub fn new(f: &'a Function) -> Self {
        let mut all = Self { f, known: FxHashMap::default() };
        for inst in f.walk(&f.body) {
            if let [result] = inst.results[..]
                && !f.ty(result).is_vector()
                && f.elem(result).is_int()
                && let Some(polynomial) = all.compute(&inst.op, &inst.args, f.elem(result))
                && polynomial.is_small()
            {
                all.known.insert(result, polynomial);
            }
        }
        all
    }

    pub fn of(&self, value: Value) -> Polynomial {
        match self.f.int_constant(value) {
            Some(constant) => Polynomial::constant(constant as i64),
            None => self.known.get(&value).cloned().unwrap_or_else(|| Polynomial::atom(value)),
        }
    }

    fn compute(&self, op: &Op, args: &[Value], ty: Scalar) -> Option<Polynomial> {
        let (arg, range) = (|k: usize| self.of(args[k]), |k: usize| self.f.range(args[k]));
        let (polynomial, exact) = match op {
            Op::Add => (&arg(0) + &arg(1), range(0).plus(range(1))),
            Op::Sub => (&arg(0) - &arg(1), range(0).minus(range(1))),
            Op::Mul => (&arg(0) * &arg(1), range(0).times(range(1))),
            Op::Neg => (arg(0).times(-1), Interval::point(0).minus(range(0))),
            Op::Shl => {
                let factor = 1_i128 << self.f.int_constant(args[1])?.rem_euclid(ty.bits().into());
                (arg(0).times(factor as i64), range(0).times(Interval::point(factor)))
            }
            Op::Convert if self.f.elem(args[0]).is_int() => (arg(0), range(0)),
            _ => return None,
        };
        (ty.bits() == 64 || exact.fits(ty)).then_some(polynomial)
    }
}
