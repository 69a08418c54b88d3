// Lanes within an iteration.

// report on avx2 avx512 neon: has PacksOperations
// report on sve scalar: lacks PacksOperations
// after slp on avx512: has 4 of mul_add
// run: 1, [1 0 0 0 0 2 0 0 0 0 3 0 0 0 0 4], [1 2 3 4 5 6 7 8 1 1 1 1 2 2 2 2], zeros(16) => c = [1.0 2.0 3.0 4.0 10.0 12.0 14.0 16.0 3.0 3.0 3.0 3.0 8.0 8.0 8.0 8.0]
// fast: 5, whole(80, -9, 9), whole(80, -9, 9), zeros(80)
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

// The fourth members are neither stored nor, in the last record, read.
// report on avx2 avx512 neon: has PacksOperations
// after slp on avx512: has mask_from_bits
// run: 2, 0.5, whole(23, -9, 9)
// run: 37, 0.5, whole(443, -9, 9)
kernel step_particles(n: index, dt: f32, p: &mut [f32]) {
    for i in 0..n {
        for k in 0..3 {
            p[12 * i + 4 + k] = 0.5 * p[12 * i + 4 + k] + dt * p[12 * i + 8 + k];
            p[12 * i + k] += dt * p[12 * i + 4 + k];
        }
    }
}

fn lift(v: &mut [i32; 64], at: index, step: index) {
    for k in 0..4 {
        let (a, b) = (v[at + k * step], v[at + (7 - k) * step]);
        v[at + k * step] = a + (b >> k);
        v[at + (7 - k) * step] = (a - b) * 3;
    }
}

// Two passes over a local array, which is then never in memory.
// report on avx2 avx512 neon: has line 48: PacksOperations
// final on avx2 avx512 neon: lacks store a2
// fast: 1, noise(64), zeros(64)
// fast: 19, noise(1216), zeros(1216)
kernel two_passes(n: index, x: &[i32; n, 64], y: &mut [i32; n, 64]) {
    for b in 0..n {
        let mut v: [i32; 64] = [0; 64];
        for k in 0..64 { v[k] = x[b, k]; }
        for r in 0..8 { lift(&mut v, 8 * r, 1); }
        for c in 0..8 { lift(&mut v, c, 8); }
        for k in 0..64 { y[b, k] = v[k]; }
    }
}

// The same outside any loop.
// after slp on avx2 avx512 neon: has shuffle
// fast: noise(64), zeros(64)
kernel one_block(x: &[i32; 64], y: &mut [i32; 64]) {
    let mut v: [i32; 64] = [0; 64];
    for k in 0..64 { v[k] = x[k]; }
    for r in 0..8 { lift(&mut v, 8 * r, 1); }
    for c in 0..8 { lift(&mut v, c, 8); }
    for r in 0..8 {
        for c in 0..8 { y[8 * c + r] = v[8 * r + c]; }
    }
}

// A local array that outlives the loop keeps its stores.
// run: 3, noise(96), zeros(96)
// run: 0, zeros(0), zeros(0) => (7)
kernel last_block(n: index, x: &[i32; n, 32], y: &mut [i32; n, 32]) -> i32 {
    let mut v: [i32; 32] = [7; 32];
    for b in 0..n {
        for k in 0..32 { v[k] = x[b, k] * 3; }
        for k in 0..32 { y[b, k] = v[k ^ 1]; }
    }
    v[n % 32]
}

// No two members are computed alike, so the lanes go across records of any length.
// report on avx2 avx512 neon: has TransposesRecords
// fast: 37, noise(592), zeros(592)
kernel long_records(n: index, x: &[u32; n, 16], y: &mut [u32; n, 16]) {
    for i in 0..n {
        let mut s: [u32; 16] = [0; 16];
        for k in 0..16 { s[k] = x[i, k]; }
        for k in 0..15 { s[k + 1] = rotate_left(s[k] ^ s[k + 1], 5) + (s[k] >> 3); }
        for k in 0..16 { y[i, k] = s[k]; }
    }
}

// A sum for each channel, over several taps at once.
// report on avx512: has PacksOperations
// fast: 2, 11, [1 0], noise(22), noise(48), zeros(8)
// fast: 1, 37, [0], noise(37), noise(148), zeros(4)
kernel resize(w: index, taps: index, first: &[u32; w], weight: &[i16; w, taps], image: &[u8], out: &mut [u8; w, 4]) {
    for x in 0..w {
        let mut sum: [i32; 4] = [8192; 4];
        for k in 0..taps {
            for c in 0..4 { sum[c] += image[4 * (first[x] as index + k) + c] as i32 * weight[x, k] as i32; }
        }
        for c in 0..4 { out[x, c] = clamp(sum[c] >> 14, 0, 255) as u8; }
    }
}

// A recursive filter on each channel carries one vector.
// report on avx2 avx512 neon: has PacksOperations
// fast: 9, noise(36), zeros(36)
kernel follow(n: index, x: &[f32; n, 4], y: &mut [f32; n, 4]) {
    #pragma fp strict
    let mut level: [f32; 4] = [0.0; 4];
    let mut slope: [f32; 4] = [0.0; 4];
    for i in 0..n {
        for c in 0..4 {
            slope[c] = 0.5 * slope[c] + (x[i, c] - level[c]) * 0.25;
            level[c] += slope[c];
            y[i, c] = level[c] / x[i, c];
        }
    }
}

// The last stages of a butterfly network take their lanes from several groups.
// report on avx2 avx512 neon: has version Iterations * count: 2 * true
// run: [1 2 3 4] => z = [10 -2 -4 0]
// fast: noise(256)
kernel walsh(z: &mut [i32]) {
    let mut half = z.len() / 2;
    while half >= 1 {
        for group in 0..z.len() / (2 * half) {
            for k in 0..half {
                let p = 2 * half * group + k;
                let (a, b) = (z[p], z[p + half]);
                z[p] = a + b;
                z[p + half] = a - b;
            }
        }
        half /= 2;
    }
}

// Each record needs the one before it, so no two run side by side.
// run: noise(120)
kernel running_records(x: &mut [i32]) {
    for i in 1..x.len() / 12 {
        for k in 0..12 { x[12 * i + k] = x[12 * i + k] * 3 + x[12 * i - 1 - k]; }
    }
}

// A pixel stays in 16 bits from one iteration to the next.
// final on avx2 avx512 neon: has loop.vector * x i16>)
// fast: noise(83), noise(83), noise(83)
kernel undo_paeth(filtered: &[u8], above: &[u8], row: &mut [u8]) {
    for i in 4..row.len() {
        let (a, b, c) = (row[i - 4] as i16, above[i] as i16, above[i - 4] as i16);
        let (from_a, from_b, from_c) = (abs(b - c), abs(a - c), abs(a + b - 2 * c));
        let guess = if from_a <= from_b && from_a <= from_c { a } else if from_b <= from_c { b } else { c };
        row[i] = filtered[i] + guess as u8;
    }
}

// The matrix is loaded as a vector, though the source reads it before the loop.
// report on avx512: has PacksOperations
// after slp on avx512: has <16 x f32> = load a0
// fast: 23, whole(16, -9, 9), whole(92, -9, 9), zeros(92)
kernel transform_points(n: index, m: &[f32; 4, 4], p: &[f32; n, 4], out: &mut [f32; n, 4]) {
    for i in 0..n {
        for r in 0..4 {
            out[i, r] = m[r, 0] * p[i, 0] + m[r, 1] * p[i, 1] + m[r, 2] * p[i, 2] + m[r, 3] * p[i, 3];
        }
    }
}

fn hadamard(a: i32, b: i32, c: i32, d: i32) -> (i32, i32, i32, i32) {
    (a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d)
}

// Each difference is computed once, in the order of memory, and the sums of a row mix them by shuffles.
// Those are the best for a short row, at least.
// after slp on avx2 avx512: has shuffle
// fast: 2, 0, zeros(0), zeros(0)
// fast: 2, 15, noise(480), noise(480)
// fast: 1, 16, noise(256), noise(256)
// fast: 1, 70, noise(1120), noise(1120)
kernel transformed_difference(h: index, w: index, a: &[u8; 4 * h, 4 * w], b: &[u8; 4 * h, 4 * w]) -> i32 {
    let mut total: i32 = 0;
    for by in 0..h {
        for bx in 0..w {
            let mut d: [i32; 4, 4] = [0; 4, 4];
            for y in 0..4 {
                for x in 0..4 { d[y, x] = a[4 * by + y, 4 * bx + x] as i32 - b[4 * by + y, 4 * bx + x] as i32; }
                (d[y, 0], d[y, 1], d[y, 2], d[y, 3]) = hadamard(d[y, 0], d[y, 1], d[y, 2], d[y, 3]);
            }
            for x in 0..4 {
                let (p, q, r, s) = hadamard(d[0, x], d[1, x], d[2, x], d[3, x]);
                total += abs(p) + abs(q) + abs(r) + abs(s);
            }
        }
    }
    total
}
