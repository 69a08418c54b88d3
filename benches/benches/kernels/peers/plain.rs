//! Idiomatic Rust: iterators and no bounds checks, in the loop order and types that suit rustc.

use std::iter::zip;

/// Fused only where the CPU does that. Elsewhere it would run in software.
fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    if cfg!(any(target_feature = "fma", target_arch = "aarch64")) {
        a.mul_add(b, c)
    } else {
        a * b + c
    }
}

pub fn axpy(a: f32, x: &[f32], y: &mut [f32]) {
    zip(x, y).for_each(|(x, y)| *y = mul_add(a, *x, *y));
}

pub fn complex_multiply(x: &[f32], y: &[f32], z: &mut [f32]) {
    for ((&[a, b], &[c, d]), z) in zip(x.as_chunks().0, y.as_chunks().0).zip(z.as_chunks_mut().0) {
        *z = [a * c - b * d, a * d + b * c];
    }
}

pub fn quantize(scale: f32, x: &[f32], q: &mut [i8]) {
    zip(x, q).for_each(|(x, q)| *q = (x * scale).round_ties_even() as i8);
}

pub fn softmax(x: &[f32], y: &mut [f32]) {
    let greatest = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    zip(x, &mut *y).for_each(|(x, y)| *y = (x - greatest).exp());
    let scale = y.iter().sum::<f32>().recip();
    y.iter_mut().for_each(|y| *y *= scale);
}

pub fn to_buckets(buckets: u32, hashes: &mut [u32]) {
    hashes.iter_mut().for_each(|hash| *hash %= buckets);
}

pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    zip(x, y).map(|(x, y)| x * y).sum()
}

pub fn products(x: &[f32], y: &[f32]) -> [f32; 3] {
    zip(x, y).fold([0.0; 3], |[xy, xx, yy], (x, y)| [xy + x * y, xx + x * x, yy + y * y])
}

pub fn cosine(x: &[f32], y: &[f32]) -> f32 {
    let [xy, xx, yy] = products(x, y);
    xy / (xx * yy).sqrt()
}

pub fn dot_i8(x: &[i8], y: &[i8]) -> i32 {
    zip(x, y).map(|(&x, &y)| i32::from(x) * i32::from(y)).sum()
}

pub fn hamming(x: &[u8], y: &[u8]) -> u64 {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks(), y.as_chunks());
    let words = zip(x, y).map(|(&x, &y)| u64::from_ne_bytes(x) ^ u64::from_ne_bytes(y));
    let rest = zip(x_rest, y_rest).map(|(x, y)| u64::from(x ^ y));
    words.chain(rest).map(|word| u64::from(word.count_ones())).sum()
}

pub fn count(wanted: u8, x: &[u8]) -> usize {
    x.iter().filter(|&&x| x == wanted).count()
}

pub fn find(wanted: u8, x: &[u8]) -> usize {
    x.iter().position(|&x| x == wanted).unwrap_or(x.len())
}

pub fn common_prefix(x: &[u8], y: &[u8]) -> usize {
    zip(x, y).take_while(|(x, y)| x == y).count()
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

/// Without a branch, which random data would defeat.
pub fn filter_above(limit: f32, x: &[f32], kept: &mut [f32]) -> usize {
    x.iter().fold(0, |count, &x| {
        kept[count] = x;
        count + usize::from(x > limit)
    })
}

pub fn offsets(first: u32, lengths: &[u32], starts: &mut [u32]) -> u32 {
    zip(lengths, starts).fold(first, |end, (&length, start)| {
        *start = end;
        end.wrapping_add(length)
    })
}

pub fn smooth(weight: f32, level: f32, x: &[f32], y: &mut [f32]) -> f32 {
    zip(x, y).fold(level, |level, (x, y)| {
        *y = mul_add(level, 1.0 - weight, weight * x);
        *y
    })
}

pub fn histogram(bytes: &[u8], counts: &mut [u32]) {
    let counts = &mut counts[..256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
}

pub fn blend(top: &[u8], alpha: &[u8], bottom: &mut [u8]) {
    for ((&top, &alpha), bottom) in zip(top, alpha).zip(bottom) {
        let [top, alpha, below] = [top, alpha, *bottom].map(u16::from);
        *bottom = ((top * alpha + below * (255 - alpha) + 127) / 255) as u8;
    }
}

pub fn rgb_to_grey(rgb: &[u8], grey: &mut [u8]) {
    for (&[r, g, b], grey) in zip(rgb.as_chunks().0, grey) {
        *grey = ((77 * u16::from(r) + 150 * u16::from(g) + 29 * u16::from(b) + 128) >> 8) as u8;
    }
}

pub fn apply_table(table: &[u8], pixels: &mut [u8]) {
    let table = &table[..256];
    pixels.iter_mut().for_each(|pixel| *pixel = table[usize::from(*pixel)]);
}

/// Tap by tap, over stretches that stay in the cache.
pub fn fir(taps: &[f32], x: &[f32], y: &mut [f32]) {
    const STRETCH: usize = 1024;
    for (y, start) in zip(y.chunks_mut(STRETCH), (0..).step_by(STRETCH)) {
        y.fill(0.0);
        zip(taps, start..).for_each(|(&tap, at)| axpy(tap, &x[at..], y));
    }
}

pub fn matrix_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for (a, c) in zip(a.chunks_exact(n), c.chunks_exact_mut(n)) {
        c.fill(0.0);
        zip(a, b.chunks_exact(n)).for_each(|(&a, b)| axpy(a, b, c));
    }
}

pub fn min_plus_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for (a, c) in zip(a.chunks_exact(n), c.chunks_exact_mut(n)) {
        c.fill(f32::INFINITY);
        for (a, b) in zip(a, b.chunks_exact(n)) {
            zip(b, &mut *c).for_each(|(b, c)| *c = if a + b < *c { a + b } else { *c });
        }
    }
}

pub fn each_row(n: usize, a: &[f32], y: &mut [f32], of_row: impl Fn(&[f32]) -> f32) {
    zip(a.chunks_exact(n), y).for_each(|(row, y)| *y = of_row(row));
}

pub fn transpose(n: usize, a: &[f32], b: &mut [f32]) {
    for (j, row) in b.chunks_exact_mut(n).enumerate() {
        zip(row, a[j..].iter().step_by(n)).for_each(|(b, a)| *b = *a);
    }
}
