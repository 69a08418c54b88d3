//! The iterations in which two accesses touch one element, as a system of affine constraints.
//!
//! A position such as `i * n + j` is not affine, so it is delinearized: if two columns are less than
//! a row apart, the positions are equal only if both rows and columns are. That is proved from the
//! loops' bounds, or else left to a run-time test.

use super::system::{Affine, System};
use super::{Access, Accesses};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Interval, Loop, Op, Scalar, Value};

/// Coefficients wrap, but not in arithmetic on polynomials and strides of up to these weights.
pub(super) const HEAVIEST: u128 = 1 << 40;
const HEAVIEST_STRIDE: u128 = 1 << 12;
/// How many `min` and `max` deep a bound is looked into.
const BOUND_DEPTH: u32 = 3;

/// One of the two accesses, and the iteration that makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    First,
    Second,
}

const SIDES: [Side; 2] = [Side::First, Side::Second];

pub struct Pair<'p, 'a> {
    of: &'p Accesses<'a>,
    accesses: [&'p Access<'a>; 2],
    /// Each is a product of atoms, which one side has for itself unless they are loop-invariant.
    variables: Vec<(Option<Side>, Vec<Value>)>,
    system: System,
    /// The system holds only if none of these is negative.
    pub conditions: Vec<Polynomial>,
    /// Each subscript is a sum of counters and a constant, so the system leaves nothing out.
    pub is_affine: bool,
}

impl<'p, 'a> Pair<'p, 'a> {
    pub fn new(of: &'p Accesses<'a>, accesses: [&'p Access<'a>; 2]) -> Self {
        let mut pair = Self {
            of,
            accesses,
            variables: Vec::new(),
            system: System::default(),
            conditions: Vec::new(),
            is_affine: false,
        };
        let mut are_exact = true;
        for (side, access) in SIDES.into_iter().zip(accesses) {
            let tests =
                of.no_wrap_conditions(access).filter(|tests| of.may_test || tests.is_empty());
            are_exact &=
                access.position.weight() <= HEAVIEST && (tests.is_some() || of.is_exact(access));
            let tested = tests.as_ref().map(|_| of.loops_that_move(access)).unwrap_or_default();
            for l in of.around(access) {
                let is_tested = tested.iter().any(|it| it.counter == l.counter);
                pair.bound(side, l, l.start, Op::Max, is_tested, BOUND_DEPTH);
                pair.bound(side, l, l.end, Op::Min, is_tested, BOUND_DEPTH);
            }
            pair.conditions.extend(tests.into_iter().flatten());
        }
        if are_exact {
            pair.equate(accesses.map(|access| access.position.clone()));
        }
        pair
    }

    /// The value of `polynomial`, as a whole number, in the iteration of `side`.
    pub fn form(&mut self, side: Side, polynomial: &Polynomial) -> Affine {
        polynomial.terms().fold(Affine::default(), |sum, (product, coefficient)| {
            &sum + &(&self.variable(side, product) * coefficient.into())
        })
    }

    fn variable(&mut self, side: Side, product: &[Value]) -> Affine {
        if product.is_empty() {
            return Affine::constant(1);
        }
        let is_own = product.iter().any(|&atom| self.of.varies(atom));
        let key = (is_own.then_some(side), product.to_vec());
        if let Some(number) = self.variables.iter().position(|known| *known == key) {
            return Affine::variable(number);
        }
        let variable = Affine::variable(self.variables.len());
        let range = product
            .iter()
            .map(|&atom| self.of.f.range(atom))
            .fold(Interval::point(1), Interval::times);
        // The limits of a type never decide anything, and would only slow the solver down.
        let is_near = |end: i128| end.unsigned_abs() < 1 << 30;
        let low = if is_near(range.low) { range.low } else { i128::MIN };
        self.system.require(
            &variable,
            Interval::new(low, if is_near(range.high) { range.high } else { i128::MAX }),
        );
        self.variables.push(key);
        variable
    }

    /// A new variable, of which nothing is known.
    pub fn unknown(&mut self) -> Affine {
        self.variables.push((None, Vec::new()));
        Affine::variable(self.variables.len() - 1)
    }

    /// The second access's counter of `l`, less the first's.
    pub fn distance(&mut self, l: Loop<'_>) -> Affine {
        &self.variable(Side::Second, &[l.counter]) - &self.variable(Side::First, &[l.counter])
    }

    /// Whether the accesses may touch one element in iterations that meet `constraints`.
    pub fn admits(&self, constraints: &[(Affine, Interval)]) -> bool {
        let mut system = self.system.clone();
        constraints.iter().for_each(|(form, within)| system.require(form, *within));
        system.has_solution()
    }

    /// Holds the counter of `l` to `limit`, which is its start if `choice` is `Max`, and else its end.
    fn bound(
        &mut self,
        side: Side,
        l: Loop<'_>,
        limit: Value,
        choice: Op,
        is_tested: bool,
        depth: u32,
    ) {
        let (f, polynomial, is_start) =
            (self.of.f, self.of.polynomials.of(limit), choice == Op::Max);
        // A limit that wraps the other way only makes the range shorter.
        let range = polynomial.range(f);
        let is_exact = if is_start {
            range.high <= Scalar::I64.highest()
        } else {
            range.low >= Scalar::I64.lowest()
        };
        if (is_exact || is_tested) && polynomial.weight() <= HEAVIEST {
            let margin = self.form(side, &(&Polynomial::atom(l.counter) - &polynomial));
            self.system.require(
                &margin,
                if is_start { Interval::at_least(0) } else { Interval::at_most(-1) },
            );
        }
        let tighter = match f.operands(limit, &choice) {
            Some([a, b]) => vec![a, b],
            // An end of `max(start, e)` is `e` in any iteration.
            None => f
                .operands::<2>(limit, &Op::Max)
                .filter(|both| both.contains(&l.start))
                .into_iter()
                .flatten()
                .filter(|&it| it != l.start)
                .collect(),
        };
        for limit in tighter.into_iter().filter(|_| depth > 0) {
            self.bound(side, l, limit, choice.clone(), false, depth - 1);
        }
    }

    fn gap(&mut self, [a, b]: &[Polynomial; 2]) -> Affine {
        &self.form(Side::First, a) - &self.form(Side::Second, b)
    }

    /// Requires two positions to be equal, one axis after another from the last.
    fn equate(&mut self, mut positions: [Polynomial; 2]) {
        self.is_affine = true;
        while let Some(axis) = self.last_axis(&positions) {
            self.is_affine &= self.are_of_counters(&axis.columns);
            let gap = self.gap(&axis.columns);
            self.system.require(&gap, Interval::point(0));
            self.conditions.extend(axis.conditions);
            positions = axis.rows;
        }
        self.is_affine &= self.are_of_counters(&positions);
        let gap = self.gap(&positions);
        self.system.require(&gap, Interval::point(0));
    }

    fn are_of_counters(&self, subscripts: &[Polynomial; 2]) -> bool {
        subscripts.iter().zip(self.accesses).all(|(subscript, access)| {
            let loops = self.of.around(access);
            subscript.rank().0 <= 1
                && subscript.atoms().all(|atom| loops.iter().any(|l| l.counter == atom))
        })
    }

    /// The counters' slopes in `positions` that are not constants.
    fn symbolic_slopes(&self, positions: &[Polynomial; 2]) -> Vec<Polynomial> {
        let each = positions.iter().zip(self.accesses).flat_map(|(position, access)| {
            self.of
                .around(access)
                .into_iter()
                .filter_map(|l| Some(position.linear_in(l.counter)?.0))
        });
        each.filter(|slope| slope.as_constant().is_none()).collect()
    }

    /// Of the strides that might be a row's length, the one that needs the fewest tests.
    fn last_axis(&mut self, positions: &[Polynomial; 2]) -> Option<Axis> {
        let mut slopes = self.symbolic_slopes(positions);
        slopes.retain(|slope| self.of.is_invariant(slope) && slope.weight() <= HEAVIEST_STRIDE);
        let upright = slopes.into_iter().map(|it| if it.is_negative() { it.times(-1) } else { it });
        let mut strides: Vec<Polynomial> =
            upright.flat_map(|it| [it.primitive_part(), it]).collect();
        strides.sort_by_cached_key(|stride| (stride.rank(), stride.clone()));
        strides.dedup();
        strides
            .iter()
            .filter_map(|stride| self.axis(positions, stride))
            .min_by_key(|axis| axis.conditions.len())
    }

    fn axis(&mut self, positions: &[Polynomial; 2], stride: &Polynomial) -> Option<Axis> {
        let f = self.of.f;
        let [(row_a, a), (row_b, b)] = [&positions[0], &positions[1]].map(|position| {
            let (row, column) = position.divided_by(stride);
            // `u[y, w - 1]` divides as `u[y + 1, -1]`.
            if column.range(f).high < 0 { (row.plus(-1), &column + stride) } else { (row, column) }
        });
        let (rows, columns) = ([row_a, row_b], [a, b]);
        if !self.symbolic_slopes(&columns).is_empty()
            || rows.iter().chain(&columns).any(|it| it.weight() > HEAVIEST)
        {
            return None;
        }
        let (gap, length, mut conditions) =
            (self.gap(&columns), self.form(Side::First, stride), Vec::new());
        for (ahead, sign) in [(0, 1), (1, -1)] {
            if self.admits(&[(&(&gap * sign) - &length, Interval::at_least(0))]) {
                let [most, least] = [ahead, 1 - ahead].map(|k| {
                    self.of.extreme(
                        columns[k].clone(),
                        &self.of.around(self.accesses[k]),
                        k == ahead,
                    )
                });
                let room = (stride - &(&most? - &least?)).plus(-1);
                let is_likely = room.range(f).high >= 0
                    && !room.terms().all(|(product, coefficient)| {
                        coefficient < 0 || product.is_empty() && room.as_constant().is_none()
                    });
                // The extremes rest on bounds that do not wrap.
                let are_exact =
                    self.accesses.iter().all(|access| self.of.no_wrap_conditions(access).is_some());
                conditions.push((self.of.may_test && is_likely && are_exact).then_some(room)?);
            }
        }
        Some(Axis { rows, columns, conditions })
    }
}

/// Two positions as `row * stride + column`.
struct Axis {
    rows: [Polynomial; 2],
    columns: [Polynomial; 2],
    /// If none is negative, the columns are less than the stride apart.
    conditions: Vec<Polynomial>,
}
