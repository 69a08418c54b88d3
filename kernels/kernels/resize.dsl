/// Weights are fractions with this many bits.
const BITS: i32 = 14;
const HALF: i32 = 1 << (BITS - 1);

/// Lays out a resampling from `size` pixels to `n` with the Catmull-Rom cubic. Pixel `i` is made of the
/// `taps` from `first[i]` on. None is lost if `taps` is `4 * max(size / n, 1)` rounded up, or `size`.
kernel cubic_weights(size: index, taps: index, first: &mut [u32; n], weights: &mut [i16; n, taps]) {
    require taps >= 1 && taps <= size && size <= u32::MAX as index;
    let scale = size as f64 / n as f64;
    let slope = (1.0 / max(scale, 1.0)) as f32;
    #pragma clang loop vectorize(disable)
    #pragma nounroll_and_jam
    for i in 0..n {
        let centre = (i as f64 + 0.5) * scale - 0.5;
        let start = clamp((centre - 0.5 * taps as f64 + 1.0) as index, 0, size - taps);
        let offset = (start as f64 - centre) as f32;
        let mut total: f32 = 0.0;
        for k in 0..taps {
            total += cubic((offset + k as f32) * slope);
        }
        let unit = (1 << BITS) as f32 / total;
        #pragma clang loop interleave(disable)
        for k in 0..taps {
            weights[i, k] = round_ties_even(cubic((offset + k as f32) * slope) * unit) as i16;
        }
        first[i] = start as u32;
    }
}

fn cubic(distance: f32) -> f32 {
    let x = abs(distance);
    if x < 1.0 { (1.5 * x - 2.5) * x * x + 1.0 } else if x < 2.0 { ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0 } else { 0.0 }
}

/// Resamples each row of an image of four-byte pixels. `first` has an entry for each new column.
kernel across(
    height: index,
    width: index,
    taps: index,
    first: &[u32; n],
    weights: &[i16; n, taps],
    source: &[u8; height, width, 4],
    target: &mut [u8; height, n, 4],
) {
    #pragma nounroll_and_jam
    for y in 0..height {
        for x in 0..n {
            let mut sums = [HALF; 4];
            for k in 0..taps {
                for c in 0..4 {
                    sums[c] += source[y, first[x] as index + k, c] as i32 * weights[x, k] as i32;
                }
            }
            for c in 0..4 {
                target[y, x, c] = clamp(sums[c] >> BITS, 0, 255) as u8;
            }
        }
    }
}

/// Resamples each column of an image whose rows have `bytes` bytes. `first` has an entry for each new row.
kernel down(
    height: index,
    bytes: index,
    taps: index,
    first: &[u32; n],
    weights: &[i16; n, taps],
    source: &[u8; height, bytes],
    target: &mut [u8; n, bytes],
) {
    for y in 0..n {
        for x in 0..bytes {
            let mut sum = HALF;
            for k in 0..taps {
                sum += source[first[y] as index + k, x] as i32 * weights[y, k] as i32;
            }
            target[y, x] = clamp(sum >> BITS, 0, 255) as u8;
        }
    }
}
