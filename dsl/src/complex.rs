//! Complex arithmetic in terms of real operations, for whatever stands for real numbers.

use crate::Operator::{self, *};

pub trait Reals {
    /// A float or a truth value.
    type Value: Copy;

    fn binary(&mut self, operator: Operator, a: Self::Value, b: Self::Value) -> Self::Value;
    fn negate(&mut self, a: Self::Value) -> Self::Value;
    fn abs(&mut self, a: Self::Value) -> Self::Value;
    fn select(&mut self, condition: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value;
    /// A constant of the type of `like`.
    fn number(&mut self, like: Self::Value, value: f64) -> Self::Value;
    /// Whether the flag `algebra` is set.
    fn is_algebraic(&self) -> bool;
}

/// `a operator b`, for operands that are not both scalars. Two values of any type may be compared
/// for equality. Otherwise an operand is `[re, im]` or a real.
pub fn operate<R: Reals>(
    r: &mut R,
    operator: Operator,
    a: &[R::Value],
    b: &[R::Value],
) -> Vec<R::Value> {
    match (operator, a, b) {
        (Eq | Ne, ..) => {
            let tests: Vec<_> = a.iter().zip(b).map(|(&a, &b)| r.binary(operator, a, b)).collect();
            let join = if operator == Eq { BitAnd } else { BitOr };
            Vec::from_iter(tests.into_iter().reduce(|all, test| r.binary(join, all, test)))
        }
        (Add | Sub, &[a, b], &[c, d]) => vec![r.binary(operator, a, c), r.binary(operator, b, d)],
        (Add | Sub, &[a, b], &[c]) => vec![r.binary(operator, a, c), b],
        (Add, &[a], &[c, d]) => vec![r.binary(Add, a, c), d],
        (Sub, &[a], &[c, d]) => vec![r.binary(Sub, a, c), r.negate(d)],
        (Mul | Div, &[a, b], &[c]) | (Mul, &[c], &[a, b]) => {
            vec![r.binary(operator, a, c), r.binary(operator, b, c)]
        }
        (Mul, &[a, b], &[c, d]) => {
            vec![products(r, [a, c], Sub, [b, d]), products(r, [a, d], Add, [b, c])]
        }
        (Div, &[a, b], &[c, d]) => divide(r, [a, b], [c, d]),
        (Div, &[a], &[c, d]) => {
            let zero = r.number(a, 0.0);
            divide(r, [a, zero], [c, d])
        }
        _ => unreachable!("`{operator}` does not apply to these operands"),
    }
}

pub fn norm_sqr<R: Reals>(r: &mut R, [re, im]: [R::Value; 2]) -> R::Value {
    products(r, [re, re], Add, [im, im])
}

/// `a * b operator c * d`
fn products<R: Reals>(
    r: &mut R,
    [a, b]: [R::Value; 2],
    operator: Operator,
    [c, d]: [R::Value; 2],
) -> R::Value {
    let (first, second) = (r.binary(Mul, a, b), r.binary(Mul, c, d));
    r.binary(operator, first, second)
}

/// Smith's method: both sides are divided by the larger part of the divisor, so nothing is squared.
fn divide<R: Reals>(r: &mut R, [a, b]: [R::Value; 2], [c, d]: [R::Value; 2]) -> Vec<R::Value> {
    if r.is_algebraic() {
        let norm = norm_sqr(r, [c, d]);
        let parts = [products(r, [a, c], Add, [b, d]), products(r, [b, c], Sub, [a, d])];
        return parts.map(|part| r.binary(Div, part, norm)).into();
    }
    let [a, b, c, d] = halve_if_huge(r, [a, b, c, d]);
    let (real, imaginary) = (r.abs(c), r.abs(d));
    let is_real_larger = r.binary(Ge, real, imaginary);
    let [x, y, large, small] =
        [(a, b), (b, a), (c, d), (d, c)].map(|(p, q)| r.select(is_real_larger, p, q));
    let ratio = r.binary(Div, small, large);
    let [scaled_small, scaled_x, scaled_y] = [small, x, y].map(|value| r.binary(Mul, value, ratio));
    let (divisor, re) = (r.binary(Add, large, scaled_small), r.binary(Add, x, scaled_y));
    let (im, opposite) = (r.binary(Sub, y, scaled_x), r.binary(Sub, scaled_x, y));
    [re, r.select(is_real_larger, im, opposite)].map(|part| r.binary(Div, part, divisor)).into()
}

/// Halves all the values if one is so large that a sum of two might overflow.
fn halve_if_huge<R: Reals>(r: &mut R, values: [R::Value; 4]) -> [R::Value; 4] {
    // Below half of the largest `f32`. Halving is exact for all but subnormals.
    let (limit, half) = (r.number(values[0], 1e38), r.number(values[0], 0.5));
    let [first, rest @ ..] = values.map(|value| {
        let magnitude = r.abs(value);
        r.binary(Gt, magnitude, limit)
    });
    let is_huge = rest.into_iter().fold(first, |any, test| r.binary(BitOr, any, test));
    values.map(|value| {
        let halved = r.binary(Mul, value, half);
        r.select(is_huge, halved, value)
    })
}
