use std::iter::zip;

use wide::{f32x8, f32x16, i8x32, i16x32, i32x16, u8x32};

use super::load;
use crate::peers::plain;

/// Four vectors at a time hide the latency of the additions.
#[inline]
pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<64>(), y.as_chunks::<64>());
    let mut sums = [f32x16::ZERO; 4];
    for (x, y) in zip(x, y) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = load(x, 16 * k).mul_add(load(y, 16 * k), *sum);
        }
    }
    let [low, high]: [f32x8; 2] = bytemuck::cast((sums[0] + sums[1]) + (sums[2] + sums[3]));
    let ((x, x_rest), (y, y_rest)) = (x_rest.as_chunks(), y_rest.as_chunks());
    let sum =
        zip(x, y).fold(low + high, |sum, (&x, &y)| f32x8::from_array(x).mul_add(y.into(), sum));
    sum.reduce_add() + plain::dot(x_rest, y_rest)
}

pub fn cosine(x: &[f32], y: &[f32]) -> f32 {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks(), y.as_chunks());
    let sums = zip(x, y).fold([f32x16::ZERO; 3], |[xy, xx, yy], (&x, &y)| {
        let (x, y) = (f32x16::from_array(x), f32x16::from_array(y));
        [x.mul_add(y, xy), x.mul_add(x, xx), y.mul_add(y, yy)]
    });
    let rest = plain::products(x_rest, y_rest);
    let total = |k: usize| sums[k].reduce_add() + rest[k];
    total(0) / (total(1) * total(2)).sqrt()
}

pub fn dot_i8(x: &[i8], y: &[i8]) -> i32 {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks(), y.as_chunks());
    let widen = |bytes| i16x32::from(i8x32::from_array(bytes));
    let sums = zip(x, y).fold(i32x16::ZERO, |sums, (&x, &y)| sums + widen(x).dot(widen(y)));
    sums.reduce_add() + plain::dot_i8(x_rest, y_rest)
}

/// Counts in bytes, which are emptied before they can wrap.
pub fn count(wanted: u8, x: &[u8]) -> usize {
    let (x, rest) = x.as_chunks();
    let in_stretch = |stretch: &[[u8; 32]]| {
        let matches = stretch.iter().map(|&x| u8x32::from_array(x).simd_eq(u8x32::splat(wanted)));
        let counts = matches.fold(u8x32::ZERO, |counts, matches| counts - matches);
        counts.as_array().iter().map(|&count| u32::from(count)).sum::<u32>() as usize
    };
    x.chunks(255).map(in_stretch).sum::<usize>() + plain::count(wanted, rest)
}
