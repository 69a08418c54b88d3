/// The square of the Euclidean distance.
kernel squared_euclidean<T: f32 | f64>(x: &[T; n], y: &[T; n]) -> T {
    let mut sum: T = 0.0;
    for i in 0..n {
        let gap = x[i] - y[i];
        sum += gap * gap;
    }
    sum
}

/// Sets `squares[i, j]` to the square of the Euclidean distance from row `i` of `x` to row `j` of
/// `y`. They have `m` and `n` rows of `k` coordinates.
kernel pairwise_squared_euclidean(
    m: index,
    n: index,
    k: index,
    x: &[f32; m, k],
    y: &[f32; n, k],
    squares: &mut [f32; m, n],
) {
    for i in 0..m {
        for j in 0..n {
            let mut sum: f32 = 0.0;
            for p in 0..k {
                let gap = x[i, p] - y[j, p];
                sum += gap * gap;
            }
            squares[i, j] = sum;
        }
    }
}

/// Sets `c[i, j]` to the least `a[i, p] + b[p, j]`: the shortest way from `i` to `j` through some
/// `p`. `a` is `m` by `k` and `b` is `k` by `n`. Infinity stands for no way.
kernel min_plus_product(
    m: index,
    n: index,
    k: index,
    a: &[f32; m, k],
    b: &[f32; k, n],
    c: &mut [f32; m, n],
) {
    for i in 0..m {
        for j in 0..n {
            let mut least = f32::INFINITY;
            for p in 0..k {
                least = min(least, a[i, p] + b[p, j]);
            }
            c[i, j] = least;
        }
    }
}

/// The cosine of the angle between two vectors, or NaN if one is zero.
kernel cosine_similarity<T: f32 | f64>(x: &[T; n], y: &[T; n]) -> T {
    let mut xy: T = 0.0;
    let mut xx: T = 0.0;
    let mut yy: T = 0.0;
    for i in 0..n {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    xy / (sqrt(xx) * sqrt(yy))
}

/// The dot product of signed bytes. Below 131,072 elements it cannot wrap.
kernel dot_i8(x: &[i8; n], y: &[i8; n]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..n {
        sum += x[i] as i32 * y[i] as i32;
    }
    sum
}

/// The dot product of IEEE half floats, given as their bits, in single precision.
kernel dot_f16(x: &[u16; n], y: &[u16; n]) -> f32 {
    let mut sum: f32 = 0.0;
    for i in 0..n {
        sum += f32::from_f16_bits(x[i]) * f32::from_f16_bits(y[i]);
    }
    sum
}

/// The dot product of 4-bit weights and 8-bit values, both in blocks of 32 with a scale each.
///
/// Byte `j` of a block of `weights` holds element `j` in its low half and element `j + 16` in its
/// high half, each as its value plus 8.
kernel dot_q4_q8(
    blocks: index,
    weights: &[u8; blocks, 16],
    weight_scales: &[f32; blocks],
    values: &[i8; blocks, 32],
    value_scales: &[f32; blocks],
) -> f32 {
    let mut total: f32 = 0.0;
    for block in 0..blocks {
        let mut sum: i32 = 0;
        for j in 0..16 {
            let pair = weights[block, j];
            sum += ((pair & 15) as i32 - 8) * values[block, j] as i32;
            sum += ((pair >> 4) as i32 - 8) * values[block, j + 16] as i32;
        }
        total += sum as f32 * (weight_scales[block] * value_scales[block]);
    }
    total
}

/// The sum of the absolute differences of bytes.
kernel manhattan_u8(x: &[u8; n], y: &[u8; n]) -> u64 {
    let mut sum: u64 = 0;
    for i in 0..n {
        sum += abs_diff(x[i], y[i]) as u64;
    }
    sum
}

/// The number of bits that differ.
kernel hamming(x: &[u8; n], y: &[u8; n]) -> u64 {
    let mut bits: u64 = 0;
    for i in 0..n {
        bits += count_ones(x[i] ^ y[i]) as u64;
    }
    bits
}
