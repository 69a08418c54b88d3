//! The kernels' own loops in plain Rust, for those whose peers in `plain` use another method.

use std::iter::zip;

pub fn hamming(x: &[u8], y: &[u8]) -> u64 {
    zip(x, y).map(|(x, y)| u64::from((x ^ y).count_ones())).sum()
}

/// Like the kernel, it writes nothing but what it keeps.
pub fn filter_above(limit: f32, x: &[f32], kept: &mut [f32]) -> usize {
    let mut used = 0;
    for &x in x {
        if x > limit {
            kept[used] = x;
            used += 1;
        }
    }
    used
}

pub fn transpose(n: usize, a: &[f32], b: &mut [f32]) {
    for (i, row) in a.chunks_exact(n).enumerate() {
        zip(row, b[i..].iter_mut().step_by(n)).for_each(|(a, b)| *b = *a);
    }
}

pub fn matrix_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    product(n, a, b, c, 0.0, |sum, a, b| sum + a * b);
}

pub fn min_plus_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    product(n, a, b, c, f32::INFINITY, |least, a, b| if a + b < least { a + b } else { least });
}

/// Folds each row of `a` with each column of `b`.
fn product(
    n: usize,
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
    first: f32,
    next: impl Fn(f32, f32, f32) -> f32,
) {
    for (a, c) in zip(a.chunks_exact(n), c.chunks_exact_mut(n)) {
        for (j, c) in c.iter_mut().enumerate() {
            *c =
                zip(a, b[j..].iter().step_by(n)).fold(first, |so_far, (&a, &b)| next(so_far, a, b));
        }
    }
}
