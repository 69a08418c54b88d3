//! Tiles of results are held in registers. The last tile overlaps the one before it.

use std::array::from_fn;
use std::iter::zip;

use wide::{f32x8, f32x16};

use super::load;
use crate::peers::plain;

fn tiles(len: usize, tile: usize) -> impl Iterator<Item = usize> {
    (0..len).step_by(tile).map(move |at| at.min(len - tile))
}

pub fn fir(taps: &[f32], x: &[f32], y: &mut [f32]) {
    if y.len() < 64 {
        return plain::fir(taps, x, y);
    }
    for at in tiles(y.len(), 64) {
        let mut sums = [f32x16::ZERO; 4];
        for (&tap, x) in zip(taps, x[at..].array_windows::<64>()) {
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = load(x, 16 * k).mul_add(f32x16::splat(tap), *sum);
            }
        }
        y[at..at + 64].copy_from_slice(bytemuck::cast_slice(&sums));
    }
}

pub fn matrix_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    product(n, a, b, c, 0.0, |sum, a, b| a.mul_add(b, sum));
}

pub fn min_plus_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    product(n, a, b, c, f32::INFINITY, |least, a, b| least.fast_min(a + b));
}

trait Step: Fn(f32x8, f32x8, f32x8) -> f32x8 {}
impl<F: Fn(f32x8, f32x8, f32x8) -> f32x8> Step for F {}

/// `n` is at least 8.
fn product(n: usize, a: &[f32], b: &[f32], c: &mut [f32], start: f32, step: impl Step) {
    if n < 16 {
        in_tiles::<1>(n, a, b, c, start, step);
    } else {
        in_tiles::<2>(n, a, b, c, start, step);
    }
}

/// A tile has four rows of `WIDTH` vectors.
fn in_tiles<const WIDTH: usize>(
    n: usize,
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
    start: f32,
    step: impl Step,
) {
    for j in tiles(n, 8 * WIDTH) {
        for i in tiles(n, 4) {
            let rows: [&[f32]; 4] = from_fn(|row| &a[(i + row) * n..][..n]);
            let mut tile = [[f32x8::splat(start); WIDTH]; 4];
            for (p, b) in zip(0..n, b.chunks_exact(n)) {
                let b = b[j..j + 8 * WIDTH].as_chunks().0;
                for (values, a) in zip(&mut tile, rows) {
                    let a = f32x8::splat(a[p]);
                    zip(values, b).for_each(|(value, &b)| *value = step(*value, a, b.into()));
                }
            }
            for (row, values) in tile.iter().enumerate() {
                c[(i + row) * n + j..][..8 * WIDTH].copy_from_slice(bytemuck::cast_slice(values));
            }
        }
    }
}

/// `n` is at least 8.
pub fn transpose(n: usize, a: &[f32], b: &mut [f32]) {
    for j in tiles(n, 8) {
        for i in tiles(n, 8) {
            let rows =
                from_fn(|row| f32x8::from_array(*a[(i + row) * n + j..].first_chunk().unwrap()));
            for (row, values) in f32x8::transpose(rows).iter().enumerate() {
                b[(j + row) * n + i..][..8].copy_from_slice(values.as_array());
            }
        }
    }
}
