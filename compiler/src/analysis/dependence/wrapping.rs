//! Dependences are worked out on whole numbers, but positions, bounds and the coefficients of their
//! polynomials all wrap. These tests keep the two in agreement.

use super::{Access, Accesses, Digit};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Interval, Scalar};

/// Coefficients wrap, but not in a few sums of polynomials whose own add up to at most this.
pub(super) const MODEST: i64 = Interval::NO_WRAP.high as i64;

impl<'a> Accesses<'a> {
    /// The conditions under which the position of `access` does not wrap.
    pub(super) fn unwrapped_position(&self, access: &Access<'a>) -> Option<Vec<Polynomial>> {
        if !self.f.may_wrap || access.position.range(self.f).fits(Scalar::I64) {
            return Some(Vec::new());
        }
        let ((digits, offset), one) =
            (self.digits(access.position.clone(), &self.around(access))?, Polynomial::constant(1));
        let sum = |end: fn(&Digit) -> &Polynomial| {
            sum_of_products(
                digits.iter().map(|digit| [&digit.stride, end(digit)]).chain([[&offset, &one]]),
            )
        };
        let ends = [sum(|digit| &digit.low)?, sum(|digit| &digit.high)?.times(-1)]
            .map(|end| end.plus(MODEST));
        Some(digits.into_iter().map(|digit| digit.stride).chain(ends).collect())
    }

    /// The conditions under which no counter around `access` goes beyond its bounds as whole numbers.
    /// That takes a start that wraps to below them, or an end that wraps to above.
    pub(super) fn unwrapped_bounds(&self, access: &Access<'a>) -> Option<Vec<Polynomial>> {
        let (around, mut conditions) = (self.around(access), Vec::new());
        let mut used = vec![access.position.clone()];
        for (depth, l) in around.iter().enumerate().rev() {
            if !used.iter().any(|it| it.mentions(l.counter)) {
                continue;
            }
            let [start, end] = [l.start, l.end].map(|bound| self.polynomials.of(bound));
            if start.range(self.f).high > Scalar::I64.highest() {
                conditions.push(
                    self.extreme(start.clone(), &around[..depth], true)?.times(-1).plus(MODEST),
                );
            }
            if end.range(self.f).low < Scalar::I64.lowest() {
                conditions.push(self.extreme(end.clone(), &around[..depth], false)?.plus(MODEST));
            }
            used.extend([start, end]);
        }
        Some(conditions)
    }
}

/// The sum of the products of `pairs`, unless a coefficient might wrap.
pub(super) fn sum_of_products<'p>(
    pairs: impl IntoIterator<Item = [&'p Polynomial; 2]>,
) -> Option<Polynomial> {
    let (mut sum, mut weight) = (Polynomial::default(), 0_u128);
    for [a, b] in pairs {
        weight = weight.saturating_add(a.weight().saturating_mul(b.weight()));
        sum = &sum + &(a * b);
    }
    (weight <= MODEST as u128).then_some(sum)
}
