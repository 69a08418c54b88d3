//! Whether different iterations of a loop can touch the same element, through any inner loops.
//!
//! Shaped and flat subscripts are the same polynomial by now. A position is read as digits: the
//! loop's own stride, finer strides that must stay within one step of it, and coarser ones, one
//! step of which must hold the whole loop.

mod wrapping;

use self::wrapping::{MODEST, sum_of_products};
use super::polynomial::{Polynomial, Polynomials};
use crate::ir::{ArrayId, Block, Function, Inst, Loop, Op};
use crate::report::{Obstacle, Reason};

/// Comparing accesses takes quadratic time, so an array with more is not analysed.
const MAX_ACCESSES: usize = 256;

/// A load or store somewhere inside a loop.
#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub inst: &'a Inst,
    pub array: ArrayId,
    pub writes: bool,
    pub position: Polynomial,
    /// The number of the instruction of the loop's own body that is, or holds, this one.
    pub statement: usize,
    /// The loops between, outermost first.
    pub inner: Vec<Loop<'a>>,
}

/// The accesses of one loop, in source order.
pub struct Accesses<'a> {
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    outer: Loop<'a>,
    pub all: Vec<Access<'a>>,
}

/// `stride` times a number from `low` to `high`.
struct Digit {
    stride: Polynomial,
    low: Polynomial,
    high: Polynomial,
}

impl<'a> Accesses<'a> {
    pub fn of(f: &'a Function, polynomials: &'a Polynomials<'a>, outer: Loop<'a>) -> Self {
        let mut accesses = Self { f, polynomials, outer, all: Vec::new() };
        accesses.collect(outer.body, None, &[]);
        accesses
    }

    fn collect(&mut self, block: &'a Block, holder: Option<usize>, inner: &[Loop<'a>]) {
        for (number, inst) in self.f.insts(block).enumerate() {
            let statement = holder.unwrap_or(number);
            if let Op::Load(array) | Op::Store(array) = inst.op {
                let (writes, position) =
                    (inst.results.is_empty(), self.polynomials.of(inst.args[0]));
                self.all.push(Access {
                    inst,
                    array,
                    writes,
                    position,
                    statement,
                    inner: inner.to_vec(),
                });
            }
            for block in &inst.blocks {
                self.collect(block, Some(statement), &[inner, inst.as_loop().as_slice()].concat());
            }
        }
    }

    /// The pairs on one array with a store among them, in source order; a store pairs with itself.
    pub fn conflicts(&self) -> Result<Vec<(&Access<'a>, &Access<'a>)>, Reason> {
        let mut sorted: Vec<&Access<'a>> = self.all.iter().collect();
        sorted.sort_by_key(|access| access.array);
        let mut pairs = Vec::new();
        let arrays = sorted.chunk_by(|a, b| a.array == b.array);
        for same in arrays.filter(|same| same.iter().any(|access| access.writes)) {
            if let Some(excess) = same.get(MAX_ACCESSES) {
                let array = self.f.array(excess.array).name.clone();
                return Err(
                    Obstacle::TooManyAccesses { array, limit: MAX_ACCESSES }.at(excess.inst.span)
                );
            }
            for (k, &first) in same.iter().enumerate() {
                pairs.extend(
                    same[k..].iter().filter(|b| first.writes || b.writes).map(|&b| (first, b)),
                );
            }
        }
        Ok(pairs)
    }

    /// The polynomials that, if none is negative, show that iterations which differ in the counter
    /// of `along` never depend on each other through memory, whatever the nest's other counters.
    pub fn independent(&self, along: Loop<'_>) -> Result<Vec<Polynomial>, Reason> {
        let is_within =
            |access: &Access<'a>| self.around(access).iter().any(|l| l.counter == along.counter);
        let mut conditions = Vec::new();
        for (a, b) in self.conflicts()?.into_iter().filter(|(a, b)| is_within(a) && is_within(b)) {
            conditions.extend(self.apart(along, a, b).ok_or_else(|| self.collision(b))?);
        }
        Ok(conditions)
    }

    fn around(&self, access: &Access<'a>) -> Vec<Loop<'a>> {
        [&[self.outer], access.inner.as_slice()].concat()
    }

    pub fn collision(&self, access: &Access<'_>) -> Reason {
        let array = self.f.array(access.array).name.clone();
        Obstacle::MayDepend { array, promise_helps: false }.at(access.inst.span)
    }

    /// Whether `polynomial` is the same throughout the loop.
    pub fn is_invariant(&self, polynomial: &Polynomial) -> bool {
        polynomial.atoms().all(|atom| !self.f.is_inside(atom, self.outer.body))
    }

    /// Like [`Self::independent`], for one pair.
    pub fn apart(
        &self,
        along: Loop<'_>,
        a: &Access<'a>,
        b: &Access<'a>,
    ) -> Option<Vec<Polynomial>> {
        let possible =
            |conditions: &Vec<Polynomial>| conditions.iter().all(|it| it.range(self.f).high >= 0);
        let mut conditions = self
            .interleaved(along, a, b)
            .filter(possible)
            .or_else(|| self.below(a, b).or_else(|| self.below(b, a)).filter(possible))?;
        for access in [a, b] {
            conditions.extend(self.unwrapped_bounds(access)?);
            conditions.extend(self.unwrapped_position(access)?);
        }
        conditions.retain(|condition| condition.range(self.f).low < 0);
        Some(conditions)
    }

    /// The conditions under which all that `a` touches lies below all that `b` does, as the row before
    /// lies below the row being made.
    fn below(&self, a: &Access<'a>, b: &Access<'a>) -> Option<Vec<Polynomial>> {
        let (mut digits, low) = self.digits(b.position.clone(), &self.around(b))?;
        let (digits_a, high) = self.digits(a.position.clone(), &self.around(a))?;
        digits.extend(digits_a.into_iter().map(Digit::negated));
        let (offset, one) = (&low - &high, Polynomial::constant(1));
        let gap = sum_of_products(
            digits.iter().map(|digit| [&digit.stride, &digit.low]).chain([[&offset, &one]]),
        )?;
        (gap.range(self.f).low > 0).then(|| digits.into_iter().map(|digit| digit.stride).collect())
    }

    /// The conditions under which each step of `along` keeps both within elements of its own.
    fn interleaved(
        &self,
        along: Loop<'_>,
        a: &Access<'a>,
        b: &Access<'a>,
    ) -> Option<Vec<Polynomial>> {
        let ((slope, rest_a), (slope_b, rest_b)) =
            (a.position.linear_in(along.counter)?, b.position.linear_in(along.counter)?);
        if slope != slope_b || !self.is_invariant(&slope) {
            return None;
        }
        let (mut digits, offset_a) = self.digits(rest_a, &self.around(a))?;
        let (digits_b, offset_b) = self.digits(rest_b, &self.around(b))?;
        digits.extend(digits_b.into_iter().map(Digit::negated));
        let one = || Polynomial::constant(1);
        let offset = (&offset_a - &offset_b).monomials();
        digits.extend(
            offset.into_iter().map(|stride| Digit { stride, low: one(), high: one() }.upright()),
        );

        let is_modest = |it: &Polynomial| it.weight() <= MODEST as u128;
        (is_modest(&slope) && digits.iter().all(|digit| is_modest(&digit.stride))).then_some(())?;
        let slope = if slope.is_negative() { slope.times(-1) } else { slope };
        let (coarse, fine): (Vec<_>, Vec<_>) =
            digits.into_iter().partition(|digit| digit.stride.rank() >= slope.rank());
        let sum = |end: fn(&Digit) -> &Polynomial| {
            sum_of_products(fine.iter().map(|digit| [&digit.stride, end(digit)]))
        };
        let reaches = [sum(|digit| &digit.high)?, sum(|digit| &digit.low)?.times(-1)];
        let mut conditions: Vec<_> =
            reaches.iter().map(|reach| (&slope - reach).plus(-1)).collect();
        if let Some(unit) = coarse.iter().map(|digit| &digit.stride).min_by_key(|s| s.rank()) {
            if *unit == slope || !coarse.iter().all(|digit| digit.stride.is_multiple_of(unit)) {
                return None;
            }
            let bounds = [along.end, along.start].map(|bound| self.polynomials.of(bound));
            bounds.iter().all(is_modest).then_some(())?;
            let steps = self.extreme(&bounds[0] - &bounds[1], &self.around(a), true)?;
            let room = (unit - &sum_of_products([[&slope, &steps.plus(-1)]])?).plus(-1);
            conditions.extend(reaches.iter().map(|reach| &room - reach));
        }
        conditions.extend(fine.into_iter().map(|digit| digit.stride).chain([slope]));
        Some(conditions)
    }

    /// Splits `position` into a digit for each of the loops around it, and an invariant offset.
    fn digits(
        &self,
        mut position: Polynomial,
        inner: &[Loop<'_>],
    ) -> Option<(Vec<Digit>, Polynomial)> {
        let mut digits = Vec::new();
        for (depth, l) in inner.iter().enumerate() {
            let (stride, rest) = position.linear_in(l.counter)?;
            position = rest;
            if stride.as_constant() != Some(0) {
                let low = self.extreme(self.polynomials.of(l.start), &inner[..depth], false)?;
                let high =
                    self.extreme(self.polynomials.of(l.end).plus(-1), &inner[..depth], true)?;
                digits.push(
                    self.is_invariant(&stride).then(|| Digit { stride, low, high }.upright())?,
                );
            }
        }
        self.is_invariant(&position).then_some((digits, position))
    }

    /// The greatest or least value of a bound that depends on the counters around it.
    fn extreme(
        &self,
        mut bound: Polynomial,
        around: &[Loop<'_>],
        greatest: bool,
    ) -> Option<Polynomial> {
        for l in around.iter().rev() {
            let (slope, rest) = bound.linear_in(l.counter)?;
            let (first, last) = (self.polynomials.of(l.start), self.polynomials.of(l.end).plus(-1));
            let one = Polynomial::constant(1);
            bound = match slope.as_constant()? {
                0 => rest,
                by => sum_of_products([
                    [&slope, if (by > 0) == greatest { &last } else { &first }],
                    [&rest, &one],
                ])?,
            };
        }
        self.is_invariant(&bound).then_some(bound)
    }
}

impl Digit {
    fn negated(self) -> Self {
        Self { stride: self.stride, low: self.high.times(-1), high: self.low.times(-1) }
    }

    /// The same numbers, with a stride that is not negative on the face of it.
    fn upright(self) -> Self {
        if self.stride.is_negative() {
            Self { stride: self.stride.times(-1), ..self }.negated()
        } else {
            self
        }
    }
}
