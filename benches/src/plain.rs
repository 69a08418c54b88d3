//! The kernels' jobs as idiomatic Rust, with the kernels' signatures.

use std::iter::zip;

pub fn axpy(a: f32, x: &[f32], y: &mut [f32]) {
    zip(x, y).for_each(|(x, y)| *y += a * x);
}

pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    zip(x, y).map(|(x, y)| x * y).sum()
}

pub fn argmax(x: &[f32]) -> usize {
    let (mut at, mut best) = (0, x[0]);
    for (i, &value) in x.iter().enumerate() {
        if value > best {
            (at, best) = (i, value);
        }
    }
    at
}

pub fn filter_above(limit: f32, x: &[f32], kept: &mut [f32]) -> usize {
    zip(x.iter().filter(|&&x| x > limit), kept).fold(0, |count, (&x, place)| {
        *place = x;
        count + 1
    })
}

pub fn hamming(x: &[u8], y: &[u8]) -> u64 {
    zip(x, y).map(|(x, y)| u64::from((x ^ y).count_ones())).sum()
}

/// In the loop order that lets rustc vectorize it.
pub fn matrix_product(m: usize, n: usize, k: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for (a_row, c_row) in zip(a.chunks_exact(k), c.chunks_exact_mut(n)).take(m) {
        c_row.fill(0.0);
        zip(a_row, b.chunks_exact(n)).for_each(|(&a, b_row)| axpy(a, b_row, c_row));
    }
}
