//! Weighted minimax polynomials, by Remez's exchange on a fine grid.

use crate::Double;
use crate::reference::{half_pi, sin_cos};

/// One point of a fit: `weight * (p(variable) - wanted)` should be small.
#[derive(Clone, Copy)]
pub struct Sample {
    pub variable: Double,
    pub wanted: Double,
    pub weight: f64,
}

const GRID: u32 = 1200;
const EXCHANGES: usize = 20;

/// Points inside an interval, denser at its ends, where the error swings fastest.
pub fn grid(start: f64, end: f64) -> impl Iterator<Item = Double> {
    (0..GRID).map(move |at| {
        let (sine, _) = sin_cos(half_pi().high * (f64::from(at) + 0.5) / f64::from(GRID));
        Double::new(start + (end - start) * sine.high * sine.high)
    })
}

/// The best polynomial of `terms` coefficients that starts with `fixed`, and its largest error.
///
/// Coefficients are rounded one at a time, from the constant term up, and those that remain are
/// fitted again, which makes up for most of each rounding.
pub fn fit(
    samples: &[Sample],
    fixed: &[f64],
    terms: usize,
    round: fn(f64) -> f64,
) -> (Vec<f64>, f64) {
    let mut samples = samples.to_vec();
    let mut coefficients = Vec::new();
    for at in 0..terms {
        let next = fixed.get(at).copied().unwrap_or_else(|| minimax(&samples, terms - at)[0].high);
        let next = round(next);
        coefficients.push(next);
        for sample in &mut samples {
            sample.wanted = (sample.wanted - next) / sample.variable;
            sample.weight *= sample.variable.high.abs();
        }
    }
    (coefficients, largest(&errors(&samples, &[])))
}

fn errors(samples: &[Sample], coefficients: &[Double]) -> Vec<f64> {
    let error = |sample: &Sample| {
        let terms = coefficients.iter().rev();
        let value = terms.fold(Double::ZERO, |sum, &term| sum * sample.variable + term);
        (value - sample.wanted).high * sample.weight
    };
    samples.iter().map(error).collect()
}

fn largest(errors: &[f64]) -> f64 {
    errors.iter().fold(0.0, |worst, error| error.abs().max(worst))
}

fn minimax(samples: &[Sample], terms: usize) -> Vec<Double> {
    let spread = |at| (2 * at + 1) * samples.len() / (2 * terms + 2);
    let mut nodes: Vec<_> = (0..=terms).map(spread).collect();
    let mut best = (f64::INFINITY, Vec::new());
    for _ in 0..EXCHANGES {
        let coefficients = level(samples, &nodes);
        let errors = errors(samples, &coefficients);
        if largest(&errors) < best.0 {
            best = (largest(&errors), coefficients);
        }
        let next = alternating_peaks(&errors, nodes.len());
        if next == nodes || next.len() < nodes.len() {
            break;
        }
        nodes = next;
    }
    best.1
}

/// The polynomial whose error has one size and alternating signs at the nodes.
fn level(samples: &[Sample], nodes: &[usize]) -> Vec<Double> {
    let equation = |(&node, sign): (&usize, f64)| {
        let Sample { variable, wanted, weight } = samples[node];
        let powers =
            std::iter::successors(Some(Double::new(weight)), |&power| Some(power * variable));
        powers.take(nodes.len() - 1).chain([sign.into(), wanted * weight]).collect()
    };
    let mut unknowns =
        solve(nodes.iter().zip([1.0, -1.0].into_iter().cycle()).map(equation).collect());
    unknowns.pop();
    unknowns
}

/// Gauss-Jordan elimination. Each row ends with its right-hand side.
fn solve(mut rows: Vec<Vec<Double>>) -> Vec<Double> {
    let size = rows.len();
    for column in 0..size {
        let magnitude = |&row: &usize| rows[row][column].abs().high.to_bits();
        let largest = (column..size).max_by_key(magnitude).expect("the range is not empty");
        rows.swap(column, largest);
        let pivot: Vec<_> = rows[column].iter().map(|&x| x / rows[column][column]).collect();
        for row in &mut rows {
            let factor = row[column];
            row.iter_mut().zip(&pivot).for_each(|(x, &p)| *x = *x - p * factor);
        }
        rows[column] = pivot;
    }
    rows.iter().map(|row| row[size]).collect()
}

/// At most `count` positions at which the error peaks with alternating signs, the largest kept.
fn alternating_peaks(errors: &[f64], count: usize) -> Vec<usize> {
    let size = |at: usize| errors[at].abs().to_bits();
    let positions: Vec<_> = (0..errors.len()).collect();
    let runs = positions.chunk_by(|&a, &b| (errors[a] < 0.0) == (errors[b] < 0.0));
    let mut peaks: Vec<_> =
        runs.filter_map(|run| run.iter().copied().max_by_key(|&at| size(at))).collect();
    while peaks.len() > count {
        let last = peaks.len() - 1;
        let lower = |a: usize, b: usize| if size(peaks[a]) < size(peaks[b]) { a } else { b };
        let least = (0..=last).fold(0, lower);
        if least == 0 || least == last || peaks.len() == count + 1 {
            peaks.remove(lower(0, last));
        } else {
            // Two neighbours go together, so that the signs still alternate.
            let first = least.min(lower(least - 1, least + 1));
            peaks.drain(first..first + 2);
        }
    }
    peaks
}
