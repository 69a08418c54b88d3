//! Dependences are worked out on whole numbers, but positions and bounds wrap. These tests keep the
//! two in agreement.

use rustc_hash::FxHashMap;

use super::pair::HEAVIEST;
use super::{Access, Accesses};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Interval, Loop, Scalar, Value};

/// Bounds on loop invariants that leave room for products of one, two and three of them.
const LIMITS: [i128; 3] = [1 << 56, 1 << 28, 1 << 18];

impl<'a> Accesses<'a> {
    /// Whether the position of `access` equals its polynomial as a whole number, with no test.
    pub(super) fn is_exact(&self, access: &Access<'a>) -> bool {
        !self.f.may_wrap || access.position.range(self.f).fits(Scalar::I64)
    }

    /// The loops that the position of `access` depends on, also through other loops' bounds.
    pub(super) fn loops_that_move(&self, access: &Access<'a>) -> Vec<Loop<'a>> {
        let (mut used, mut loops) = (vec![access.position.clone()], Vec::new());
        for l in self.around(access).into_iter().rev() {
            if used.iter().any(|it| it.mentions(l.counter)) {
                used.extend([l.start, l.end].map(|bound| self.polynomials.of(bound)));
                loops.insert(0, l);
            }
        }
        loops
    }

    /// The conditions under which neither the position of `access` wraps, nor a bound of a loop that
    /// moves it in a way that makes its range longer.
    pub(super) fn no_wrap_conditions(&self, access: &Access<'a>) -> Option<Vec<Polynomial>> {
        let loops = self.loops_that_move(access);
        [i128::MAX].into_iter().chain(LIMITS).find_map(|limit| {
            let (mut counters, mut limited) = (FxHashMap::<Value, Interval>::default(), Vec::new());
            let mut range = |polynomial: &Polynomial, counters: &FxHashMap<Value, Interval>| {
                polynomial.range_with(|atom| {
                    let own = self.f.range(atom);
                    if self.varies(atom) || own.within(-limit, limit) {
                        return counters.get(&atom).copied().unwrap_or(own);
                    }
                    limited.push(atom);
                    Interval::new(own.low.clamp(-limit, limit), own.high.clamp(-limit, limit))
                })
            };
            for l in &loops {
                let [start, end] =
                    [l.start, l.end].map(|bound| range(&self.polynomials.of(bound), &counters));
                let own = self.f.range(l.counter);
                (start.high <= Scalar::I64.highest() && end.low >= Scalar::I64.lowest())
                    .then_some(())?;
                let low = start.low.max(own.low);
                counters.insert(l.counter, Interval::new(low, end.high.min(own.high).max(low)));
            }
            (self.is_exact(access) || range(&access.position, &counters).fits(Scalar::I64))
                .then_some(())?;
            let sides = limited.into_iter().flat_map(|atom| {
                [1, -1].map(|sign| Polynomial::atom(atom).times(sign).plus(limit as i64))
            });
            Some(sides.filter(|side| side.range(self.f).low < 0).collect())
        })
    }

    /// The greatest or least value of `polynomial` over the loops `around` it, if that is invariant.
    pub(super) fn extreme(
        &self,
        mut polynomial: Polynomial,
        around: &[Loop<'_>],
        greatest: bool,
    ) -> Option<Polynomial> {
        for l in around.iter().rev() {
            let (slope, rest) = polynomial.linear_in(l.counter)?;
            let slope = slope.as_constant()?;
            let at = if (slope > 0) == greatest {
                self.polynomials.of(l.end).plus(-1)
            } else {
                self.polynomials.of(l.start)
            };
            (at.weight() * u128::from(slope.unsigned_abs()) <= HEAVIEST).then_some(())?;
            polynomial = &rest + &at.times(slope);
        }
        self.is_invariant(&polynomial).then_some(polynomial)
    }
}
