use std::array::from_fn;
use std::iter::zip;

use bytemuck::cast;
use wide::{f32x8, f32x16, i8x16, i16x8, i16x16, u8x16, u16x16, u32x8};

use crate::peers::plain;

fn lanes(value: impl Fn(u32) -> u32) -> u32x8 {
    u32x8::from_array(from_fn(|lane| value(lane as u32)))
}

pub fn axpy(a: f32, x: &[f32], y: &mut [f32]) {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks(), y.as_chunks_mut());
    for (&x, y) in zip(x, y) {
        *y = f32x16::from_array(x).mul_add(f32x16::splat(a), f32x16::from_array(*y)).to_array();
    }
    plain::axpy(a, x_rest, y_rest);
}

/// Real and imaginary parts stay side by side.
pub fn complex_multiply(x: &[f32], y: &[f32], z: &mut [f32]) {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<8>(), y.as_chunks::<8>());
    let (z, z_rest) = z.as_chunks_mut();
    let signs = f32x8::from_array(from_fn(|lane| [-0.0, 0.0][lane % 2]));
    for ((&x, &y), z) in zip(x, y).zip(z) {
        let (x, y) = (f32x8::from_array(x), f32x8::from_array(y));
        let (re, im) = (y.shuffle(lanes(|lane| lane & !1)), y.shuffle(lanes(|lane| lane | 1)));
        *z = x.mul_add(re, (x.shuffle(lanes(|lane| lane ^ 1)) * im) ^ signs).to_array();
    }
    plain::complex_multiply(x_rest, y_rest, z_rest);
}

pub fn quantize(scale: f32, x: &[f32], q: &mut [i8]) {
    let ((x, x_rest), (q, q_rest)) = (x.as_chunks::<16>(), q.as_chunks_mut());
    let round = |x: f32x8| i16x8::from_i32x8_saturate((x * scale).round_int());
    for (&x, q) in zip(x, q) {
        *q = i8x16::from_i16x16_saturate(cast(cast::<_, [f32x8; 2]>(x).map(round))).to_array();
    }
    plain::quantize(scale, x_rest, q_rest);
}

pub fn softmax(x: &[f32], y: &mut [f32]) {
    let greatest = super::greatest(x);
    let ((x, x_rest), (whole, y_rest)) = (x.as_chunks(), y.as_chunks_mut());
    let mut sums = f32x16::ZERO;
    for (&x, y) in zip(x, whole) {
        let powers = (f32x16::from_array(x) - greatest).exp();
        sums += powers;
        *y = powers.to_array();
    }
    zip(x_rest, &mut *y_rest).for_each(|(x, y)| *y = (x - greatest).exp());
    let scale = (sums.reduce_add() + y_rest.iter().sum::<f32>()).recip();
    y.iter_mut().for_each(|y| *y *= scale);
}

pub fn blend(top: &[u8], alpha: &[u8], bottom: &mut [u8]) {
    let ((top, top_rest), (alpha, alpha_rest)) = (top.as_chunks(), alpha.as_chunks());
    let (bottom, bottom_rest) = bottom.as_chunks_mut();
    let widen = |bytes| u16x16::from(u8x16::from_array(bytes));
    for ((&top, &alpha), bottom) in zip(top, alpha).zip(bottom) {
        let sum = widen(top) * widen(alpha) + widen(*bottom) * (255 - widen(alpha)) + 128;
        let quotient: i16x16 = cast(sum.mul_keep_high(u16x16::splat(257)));
        let [low, high] = cast(quotient);
        *bottom = u8x16::narrow_i16x8(low, high).to_array();
    }
    plain::blend(top_rest, alpha_rest, bottom_rest);
}

/// For each mask of eight bits, the positions of those that are set.
static CHOSEN: [[u32; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0_usize);
    while at < 256 * 8 {
        let (mask, lane) = (at / 8, at % 8);
        table[mask][(mask % (1 << lane)).count_ones() as usize] = lane as u32;
        at += 1;
    }
    table
};

pub fn filter_above(limit: f32, x: &[f32], kept: &mut [f32]) -> usize {
    let (x, rest) = x.as_chunks();
    let mut count = 0;
    for x in x.iter().copied().map(f32x8::from_array) {
        let mask = x.simd_gt(f32x8::splat(limit)).to_bitmask() as u8;
        let chosen = x.shuffle(u32x8::from_array(CHOSEN[usize::from(mask)]));
        kept[count..count + 8].copy_from_slice(chosen.as_array());
        count += mask.count_ones() as usize;
    }
    count + plain::filter_above(limit, rest, &mut kept[count..])
}

pub fn offsets(lengths: &[u32], starts: &mut [u32]) -> u32 {
    let ((lengths, lengths_rest), (starts, starts_rest)) =
        (lengths.as_chunks(), starts.as_chunks_mut());
    // Shuffles within a half are cheap, so each half is summed first.
    let add = |x: u32x8, source: fn(u32) -> Option<u32>| {
        let has_source = lanes(|lane| source(lane).map_or(0, |_| u32::MAX));
        x + (x.shuffle(lanes(|lane| source(lane).unwrap_or(lane))) & has_source)
    };
    let mut end = u32x8::ZERO;
    for (lengths, starts) in zip(lengths.iter().copied().map(u32x8::from_array), starts) {
        let sums = add(lengths, |lane| (lane % 4 >= 1).then(|| lane - 1));
        let sums = add(sums, |lane| (lane % 4 >= 2).then(|| lane - 2));
        let sums = add(sums, |lane| (lane >= 4).then_some(3));
        *starts = (end + sums - lengths).to_array();
        end += sums.shuffle(u32x8::splat(7));
    }
    plain::offsets(end.as_array()[0], lengths_rest, starts_rest)
}
