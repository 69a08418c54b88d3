//! Whether affine constraints have an integer solution, by Fourier–Motzkin elimination.
//!
//! "No" is always right. "Yes" may only mean that there is a rational solution, or that the system
//! grew too large to finish.

use std::ops::{Add, Mul, Sub};

use crate::analysis::exact::greatest_common_divisor;
use crate::ir::Interval;

/// A constraint with a larger number is dropped, so that no product overflows.
const LARGEST: i128 = 1 << 60;
const MOST_CONSTRAINTS: usize = 256;

/// A sum of multiples of numbered variables, and a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Affine {
    /// The last is not zero.
    coefficients: Vec<i128>,
    constant: i128,
}

impl Affine {
    pub fn constant(constant: i128) -> Self {
        Self { coefficients: Vec::new(), constant }
    }

    pub fn variable(number: usize) -> Self {
        let mut coefficients = vec![0; number + 1];
        coefficients[number] = 1;
        Self { coefficients, constant: 0 }
    }

    fn coefficient(&self, variable: usize) -> i128 {
        self.coefficients.get(variable).copied().unwrap_or(0)
    }

    /// `self * own + other * factor`
    fn combined(&self, own: i128, other: &Self, factor: i128) -> Self {
        let count = self.coefficients.len().max(other.coefficients.len());
        let mut coefficients: Vec<i128> =
            (0..count).map(|k| self.coefficient(k) * own + other.coefficient(k) * factor).collect();
        while coefficients.pop_if(|last| *last == 0).is_some() {}
        Self { coefficients, constant: self.constant * own + other.constant * factor }
    }

    fn is_small(&self) -> bool {
        self.constant.abs() < LARGEST && self.coefficients.iter().all(|it| it.abs() < LARGEST)
    }

    /// Divides by the coefficients' common factor, and tells whether the constant had to be rounded down.
    fn reduce(&mut self) -> bool {
        if self.coefficients.iter().any(|it| matches!(it, 1 | -1)) {
            return false;
        }
        let factor = self
            .coefficients
            .iter()
            .fold(0, |factor, it| greatest_common_divisor(factor, it.unsigned_abs() as u64));
        let factor = i128::from(factor.max(1));
        let is_rounded = self.constant % factor != 0;
        self.coefficients.iter_mut().for_each(|it| *it /= factor);
        self.constant = self.constant.div_euclid(factor);
        is_rounded
    }
}

impl Add for &Affine {
    type Output = Affine;

    fn add(self, other: Self) -> Affine {
        self.combined(1, other, 1)
    }
}

impl Sub for &Affine {
    type Output = Affine;

    fn sub(self, other: Self) -> Affine {
        self.combined(1, other, -1)
    }
}

impl Mul<i128> for &Affine {
    type Output = Affine;

    fn mul(self, factor: i128) -> Affine {
        self.combined(factor, &Affine::default(), 0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct System {
    zeros: Vec<Affine>,
    non_negative: Vec<Affine>,
}

impl System {
    pub fn require(&mut self, form: &Affine, within: Interval) {
        let [above, below] = [
            form - &Affine::constant(within.low.max(-2 * LARGEST)),
            &Affine::constant(within.high.min(2 * LARGEST)) - form,
        ];
        // An end that was cut off is no constraint at all.
        let ends = [(above, within.low), (below, within.high)].map(|(margin, end)| {
            Some(margin).filter(|it| it.is_small() && end.unsigned_abs() < LARGEST as u128)
        });
        match ends {
            [Some(zero), _] if within.single().is_some() => self.zeros.push(zero),
            ends => self.non_negative.extend(ends.into_iter().flatten()),
        }
    }

    pub fn has_solution(mut self) -> bool {
        while let Some(mut zero) = self.zeros.pop() {
            if zero.reduce() || (zero.coefficients.is_empty() && zero.constant != 0) {
                return false;
            }
            let Some(variable) = zero.coefficients.iter().rposition(|it| it.abs() == 1) else {
                self.non_negative.extend([&zero * -1, zero]);
                continue;
            };
            for rest in [&mut self.zeros, &mut self.non_negative] {
                for other in rest.iter_mut().filter(|other| other.coefficient(variable) != 0) {
                    *other = other.combined(
                        1,
                        &zero,
                        -other.coefficient(variable) * zero.coefficient(variable),
                    );
                }
                rest.retain(Affine::is_small);
            }
        }
        eliminate(self.non_negative)
    }
}

fn eliminate(mut rows: Vec<Affine>) -> bool {
    loop {
        rows.retain(Affine::is_small);
        rows.iter_mut().for_each(|row| _ = row.reduce());
        if rows.extract_if(.., |row| row.coefficients.is_empty()).any(|row| row.constant < 0) {
            return false;
        }
        rows.sort_unstable();
        rows.dedup_by(|looser, tighter| looser.coefficients == tighter.coefficients);
        let mut bounds =
            vec![[0, 0]; rows.iter().map(|row| row.coefficients.len()).max().unwrap_or(0)];
        for row in &rows {
            for (count, &coefficient) in
                bounds.iter_mut().zip(&row.coefficients).filter(|(_, it)| **it != 0)
            {
                count[usize::from(coefficient < 0)] += 1;
            }
        }
        let used = bounds.iter().enumerate().filter(|(_, count)| **count != [0, 0]);
        let cheapest = used.map(|(variable, [lower, upper])| (lower * upper, variable)).min();
        let Some((_, variable)) =
            cheapest.filter(|&(made, _)| made + rows.len() <= MOST_CONSTRAINTS)
        else {
            return true;
        };
        let lower: Vec<Affine> = rows.extract_if(.., |row| row.coefficient(variable) > 0).collect();
        let upper: Vec<Affine> = rows.extract_if(.., |row| row.coefficient(variable) < 0).collect();
        for low in &lower {
            rows.extend(upper.iter().map(|high| {
                low.combined(-high.coefficient(variable), high, low.coefficient(variable))
            }));
        }
    }
}
