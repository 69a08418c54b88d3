/// Multiplies each point of four coordinates, as a column, by a row-major matrix.
kernel transform_points(matrix: &[f32; 4, 4], points: &[f32; n, 4], out: &mut [f32; n, 4]) {
    for i in 0..n {
        let [x, y, z, w] = points[i];
        for r in 0..4 {
            out[i, r] = matrix[r, 0] * x + matrix[r, 1] * y + matrix[r, 2] * z + matrix[r, 3] * w;
        }
    }
}

/// The product `a[i] b[i]` of each pair of row-major 4 by 4 matrices.
kernel compose(a: &[f32; n, 4, 4], b: &[f32; n, 4, 4], out: &mut [f32; n, 4, 4]) {
    for i in 0..n {
        for r in 0..4 {
            let [x, y, z, w] = a[i, r];
            for c in 0..4 {
                out[i, r, c] = x * b[i, 0, c] + y * b[i, 1, c] + z * b[i, 2, c] + w * b[i, 3, c];
            }
        }
    }
}

/// Decodes one block of JPEG: scales the coefficients, which are in row-major order, takes their inverse
/// cosine transform, and adds 128. `pitch` is the distance from one row of the image to the next.
kernel inverse_dct(coefficients: &[i16; 8, 8], quantizers: &[u16; 8, 8], pitch: index, pixels: &mut [u8; 8 stride pitch, 8]) {
    let mut block: [f32; 8, 8] = [0.0; 8, 8];
    for y in 0..8 {
        for x in 0..8 {
            block[y, x] = coefficients[y, x] as f32 * quantizers[y, x] as f32;
        }
    }
    for x in 0..8 {
        inverse_cosines(&mut block[.., x]);
    }
    for y in 0..8 {
        inverse_cosines(&mut block[y]);
    }
    for y in 0..8 {
        for x in 0..8 {
            pixels[y, x] = (block[y, x] + 128.5) as u8;
        }
    }
}

/// Half the cosine of `k` sixteenths of pi.
const C: [f32; 8] = [0.5, 0.49039264, 0.46193977, 0.41573481, 0.35355339, 0.27778512, 0.19134172, 0.09754516];

/// The even frequencies are symmetric about the middle, and the odd ones change their sign.
fn inverse_cosines(v: &mut [f32; 8]) {
    let (sum, difference) = (C[4] * (v[0] + v[4]), C[4] * (v[0] - v[4]));
    let (outer, inner) = (C[2] * v[2] + C[6] * v[6], C[6] * v[2] - C[2] * v[6]);
    let even = [sum + outer, difference + inner, difference - inner, sum - outer];
    let odd = [
        C[1] * v[1] + C[3] * v[3] + C[5] * v[5] + C[7] * v[7],
        C[3] * v[1] - C[7] * v[3] - C[1] * v[5] - C[5] * v[7],
        C[5] * v[1] - C[1] * v[3] + C[7] * v[5] + C[3] * v[7],
        C[7] * v[1] - C[5] * v[3] + C[3] * v[5] - C[1] * v[7],
    ];
    for k in 0..4 {
        (v[k], v[7 - k]) = (even[k] + odd[k], even[k] - odd[k]);
    }
}

/// The factors that `fourier` needs for as many complex numbers. Those of the stage that pairs
/// numbers `half` apart start at `half`.
kernel fourier_twiddles(twiddles: &mut [f32; n, 2]) {
    #pragma clang loop vectorize(disable)
    for i in 1..n {
        let half = 1 << i.ilog2();
        let (sine, cosine) = sin_cos(-f32::PI * ((i - half) as f32 / half as f32));
        twiddles[i] = [cosine, sine];
    }
}

/// The discrete Fourier transform, unscaled, of complex numbers whose count is a power of two.
kernel fourier(twiddles: &[f32; n, 2], signal: &[f32; n, 2], z: &mut [f32; n, 2]) {
    require n.count_ones() == 1 && n <= 1 << 31;
    let spare = 32 - n.ilog2();
    #pragma clang loop interleave(disable)
    for i in 0..n {
        z[i] = signal[((i as u32).reverse_bits() as u64 >> spare) as u32];
    }
    let mut half = 1;
    while half < n {
        for start in (0..n).step_by(2 * half) {
            for k in 0..half {
                let (p, q) = (start + k, start + k + half);
                let ([a, b], [c, d], [cosine, sine]) = (z[p], z[q], twiddles[half + k]);
                let (re, im) = (c * cosine - d * sine, c * sine + d * cosine);
                (z[p], z[q]) = ([a + re, b + im], [a - re, b - im]);
            }
        }
        half *= 2;
    }
}
