use std::iter::zip;

use wide::{f32x4, f32x16, u8x32, u8x64};

use super::load;
use crate::peers::plain;

/// Skips 128 bytes at a time, and then looks at 32 at a time.
pub fn find(wanted: u8, x: &[u8]) -> usize {
    let matches = |x: &[u8; 64]| u8x64::from_array(*x).simd_eq(u8x64::splat(wanted));
    let pairs = x.as_chunks().0.as_chunks().0.iter();
    let mut at = 128 * pairs.take_while(|[a, b]| (matches(a) | matches(b)).none()).count();
    for &x in x[at..].as_chunks().0 {
        match u8x32::from_array(x).simd_eq(u8x32::splat(wanted)).to_bitmask() {
            0 => at += 32,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    at + plain::find(wanted, &x[at..])
}

pub fn common_prefix(x: &[u8], y: &[u8]) -> usize {
    let blocks = zip(x.as_chunks().0, y.as_chunks().0);
    let mut at =
        64 * blocks.take_while(|(x, y)| u8x64::from_array(**x) == u8x64::from_array(**y)).count();
    for (&x, &y) in zip(x[at..].as_chunks().0, y[at..].as_chunks().0) {
        match u8x32::from_array(x).simd_eq(u8x32::from_array(y)).to_bitmask() {
            u32::MAX => at += 32,
            same => return at + same.trailing_ones() as usize,
        }
    }
    at + plain::common_prefix(&x[at..], &y[at..])
}

/// Of numbers that are not NaN.
pub fn greatest(x: &[f32]) -> f32 {
    let (x, rest) = x.as_chunks::<32>();
    let [even, odd] = x.iter().fold([f32x16::splat(f32::NEG_INFINITY); 2], |[even, odd], x| {
        [even.fast_max(load(x, 0)), odd.fast_max(load(x, 16))]
    });
    // `fast_reduce_max` has an SSE instruction, which is slow among those of AVX.
    let [a, b, c, d]: [f32x4; 4] = bytemuck::cast(even.fast_max(odd));
    let lanes = a.fast_max(b).fast_max(c.fast_max(d)).to_array();
    lanes.iter().chain(rest).copied().fold(f32::NEG_INFINITY, f32::max)
}

/// Finds the first stretch that holds the greatest value, and then the value in it.
pub fn argmax(x: &[f32]) -> usize {
    const STRETCH: usize = 512;
    let (mut at, mut best) = (0, f32::NEG_INFINITY);
    for (k, value) in x.chunks(STRETCH).map(greatest).enumerate() {
        if value > best {
            (at, best) = (STRETCH * k, value);
        }
    }
    for &x in x[at..].as_chunks().0 {
        match f32x16::from_array(x).simd_eq(f32x16::splat(best)).to_bitmask() {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    at + plain::argmax(&x[at..])
}
