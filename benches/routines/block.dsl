// Small transforms of fixed size, applied to many records or blocks.

kernel transform_points(n: index, m: &[f32; 4, 4], p: &[f32; n, 4], out: &mut [f32; n, 4]) {
    for i in 0..n {
        for r in 0..4 {
            out[i, r] = m[r, 0] * p[i, 0] + m[r, 1] * p[i, 1] + m[r, 2] * p[i, 2] + m[r, 3] * p[i, 3];
        }
    }
}

kernel compose(n: index, a: &[f32; n, 4, 4], b: &[f32; n, 4, 4], c: &mut [f32; n, 4, 4]) {
    for i in 0..n {
        for r in 0..4 {
            for s in 0..4 {
                let mut sum: f32 = 0.0;
                for k in 0..4 { sum += a[i, r, k] * b[i, k, s]; }
                c[i, r, s] = sum;
            }
        }
    }
}

// Position, velocity and force, each with a fourth member that the update leaves alone.
kernel step_particles(n: index, dt: f32, p: &mut [f32; n, 12]) {
    for i in 0..n {
        for k in 0..3 {
            p[i, 4 + k] = 0.5 * p[i, 4 + k] + dt * p[i, 8 + k];
            p[i, k] += dt * p[i, 4 + k];
        }
    }
}

fn cosine_pass(v: &mut [f32; 64], at: index, step: index) {
    let s0 = v[at] + v[at + 7 * step];
    let d0 = v[at] - v[at + 7 * step];
    let s1 = v[at + step] + v[at + 6 * step];
    let d1 = v[at + step] - v[at + 6 * step];
    let s2 = v[at + 2 * step] + v[at + 5 * step];
    let d2 = v[at + 2 * step] - v[at + 5 * step];
    let s3 = v[at + 3 * step] + v[at + 4 * step];
    let d3 = v[at + 3 * step] - v[at + 4 * step];
    v[at] = 0.35355339 * (s0 + s3 + s1 + s2);
    v[at + 4 * step] = 0.35355339 * (s0 + s3 - s1 - s2);
    v[at + 2 * step] = 0.46193977 * (s0 - s3) + 0.19134172 * (s1 - s2);
    v[at + 6 * step] = 0.19134172 * (s0 - s3) - 0.46193977 * (s1 - s2);
    v[at + step] = 0.49039264 * d0 + 0.41573481 * d1 + 0.27778512 * d2 + 0.09754516 * d3;
    v[at + 3 * step] = 0.41573481 * d0 - 0.09754516 * d1 - 0.49039264 * d2 - 0.27778512 * d3;
    v[at + 5 * step] = 0.27778512 * d0 - 0.49039264 * d1 + 0.09754516 * d2 + 0.41573481 * d3;
    v[at + 7 * step] = 0.09754516 * d0 - 0.27778512 * d1 + 0.41573481 * d2 - 0.49039264 * d3;
}

// The cosine transform of 8 by 8 blocks: along the rows, then down the columns.
kernel cosine_blocks(n: index, x: &[f32; n, 64], y: &mut [f32; n, 64]) {
    for b in 0..n {
        let mut v: [f32; 64] = [0.0; 64];
        for k in 0..64 { v[k] = x[b, k]; }
        for r in 0..8 { cosine_pass(&mut v, 8 * r, 1); }
        for c in 0..8 { cosine_pass(&mut v, c, 8); }
        for k in 0..64 { y[b, k] = v[k]; }
    }
}

fn hadamard(a: i32, b: i32, c: i32, d: i32) -> (i32, i32, i32, i32) {
    return (a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d);
}

// The sum of absolute transformed differences of two pictures, in 4 by 4 blocks.
kernel transformed_difference(h: index, w: index, a: &[u8; 4 * h, 4 * w], b: &[u8; 4 * h, 4 * w]) -> i32 {
    let mut total: i32 = 0;
    for by in 0..h {
        for bx in 0..w {
            let mut d: [i32; 4, 4] = [0; 4, 4];
            for y in 0..4 {
                for x in 0..4 { d[y, x] = a[4 * by + y, 4 * bx + x] as i32 - b[4 * by + y, 4 * bx + x] as i32; }
                let (p, q, r, s) = hadamard(d[y, 0], d[y, 1], d[y, 2], d[y, 3]);
                d[y, 0] = p; d[y, 1] = q; d[y, 2] = r; d[y, 3] = s;
            }
            for x in 0..4 {
                let (p, q, r, s) = hadamard(d[0, x], d[1, x], d[2, x], d[3, x]);
                total += abs(p) + abs(q) + abs(r) + abs(s);
            }
        }
    }
    return total;
}

fn quarter_round(s: &mut [u32; 16], a: index, b: index, c: index, d: index) {
    s[a] += s[b]; s[d] = rotate_left(s[d] ^ s[a], 16);
    s[c] += s[d]; s[b] = rotate_left(s[b] ^ s[c], 12);
    s[a] += s[b]; s[d] = rotate_left(s[d] ^ s[a], 8);
    s[c] += s[d]; s[b] = rotate_left(s[b] ^ s[c], 7);
}

// Blocks of random words from a counter, by eight rounds of adding, rotating and xoring.
kernel random_blocks(n: index, seed: &[u32; 16], out: &mut [u32; n, 16]) {
    for block in 0..n {
        let mut s: [u32; 16] = [0; 16];
        for k in 0..16 { s[k] = seed[k]; }
        s[12] += block as u32;
        for round in 0..4 {
            for k in 0..4 { quarter_round(&mut s, k, 4 + k, 8 + k, 12 + k); }
            for k in 0..4 { quarter_round(&mut s, k, 4 + (k + 1) % 4, 8 + (k + 2) % 4, 12 + (k + 3) % 4); }
        }
        for k in 0..16 { out[block, k] = s[k] + seed[k]; }
    }
}

// A radix-2 Fourier transform of 2^bits complex numbers, whose result is in bit-reversed order.
// Each stage has its own twiddles, which start at index `half`.
kernel fourier(n: index, twiddle: &[f32; n, 2], x: &[f32; n, 2], z: &mut [f32; n, 2]) {
    for i in 0..n { z[i, 0] = x[i, 0]; z[i, 1] = x[i, 1]; }
    let mut half = n / 2;
    while half >= 1 {
        for start in (0..n).step_by(2 * half) {
            for k in 0..half {
                let p = start + k;
                let q = p + half;
                let re = z[p, 0] - z[q, 0];
                let im = z[p, 1] - z[q, 1];
                z[p, 0] += z[q, 0];
                z[p, 1] += z[q, 1];
                z[q, 0] = re * twiddle[half + k, 0] - im * twiddle[half + k, 1];
                z[q, 1] = re * twiddle[half + k, 1] + im * twiddle[half + k, 0];
            }
        }
        half /= 2;
    }
}
