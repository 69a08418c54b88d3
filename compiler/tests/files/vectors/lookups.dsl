// Subscripts that come from data.

// after vectorize on avx2 avx512: has gather_group * factor(2)
// code on avx512: lacks saturating_i64
// fast: whole(70, 0, 18), whole(20, -9, 9), zeros(70)
// run: whole(70, 0, 19), whole(20, -9, 9), zeros(70)
// run: [0 1 NaN 2 1e30 3], whole(20, -9, 9), zeros(6)
// run: noise(70), whole(20, -9, 9), zeros(70)
kernel interpolate(x: &[f32], table: &[f32], y: &mut [f32]) {
    #pragma fp strict
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() {
        let k = floor(x[i]) as index;
        let t = x[i] - k as f32;
        y[i] = (1.0 - t) * table[k] + t * table[k + 1];
    }
}

// Any float is ordinary once it is clamped or tested.
// fast: noise(90), whole(20, -9, 9), zeros(90)
// run: noise(90), zeros(0), zeros(90)
kernel clamped(x: &[f64], table: &[i32], y: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() {
        let k = clamp(x[i] as index, 0, table.len() - 1);
        y[i] = table[k] - table[min(k + 1, table.len() - 1)];
    }
}

// fast: noise(90), whole(20, -9, 9), zeros(90)
// run: noise(90), zeros(0), zeros(90)
kernel tested(x: &[f32], table: &[i32], y: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() {
        let k = x[i] as index;
        y[i] = if k >= 0 && k < table.len() { table[k] } else { -1 };
    }
}

// The whole number is wanted too.
// run: noise(90), whole(8, -9, 9), zeros(90)
kernel low_bits(x: &[f32], table: &[i64; 8], y: &mut [i64]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() {
        let k = x[i] as index;
        y[i] = table[k & 7] + k as i64;
    }
}

// Three members are loaded as four, but never past the end.
// after vectorize on avx2 avx512 neon: has gather_group * factor(4)
// fast: 5, whole(70, 0, 4), noise(15), zeros(70)
// run: 1, whole(70, 0, 0), noise(3), zeros(70)
// run: 5, whole(70, 0, 5), noise(15), zeros(70)
kernel points(n: index, at: &[u32], p: &[i32; n, 3], y: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() { y[i] = p[at[i], 0] + 2 * p[at[i], 1] - p[at[i], 2]; }
}

// after vectorize on avx2 avx512 neon: has gather_group * factor(4)
// fast: whole(170, -3, 9), noise(30), zeros(170)
// run: whole(170, -3, 9), noise(29), zeros(170)
// run: whole(170, -3, -1), noise(0), zeros(170)
kernel palette(at: &[i8], rgb: &[u8], y: &mut [u8]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() {
        let k = 3 * at[i] as index;
        y[i] = if k >= 0 { rgb[k] ^ rgb[k + 2] } else { 0 };
    }
}

// A sum in 32 bits may wrap back into range.
// after vectorize on avx2 avx512 neon: has gather_group * factor(2)
// fast: whole(70, 1, 7), noise(10), zeros(70)
// run: [1 2 3 4294967295 1 2 3 4], noise(10), zeros(8)
// run: [1 2 3 0 1 2 3 4], noise(10), zeros(8)
kernel narrow_sums(at: &[u32], z: &[u64], y: &mut [u64]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() { y[i] = z[at[i] + 1] - z[at[i] + 2] + z[max(at[i], 1) - 1]; }
}

// fast: whole(70, 1, 8), noise(10), zeros(70)
// run: whole(70, 0, 8), noise(10), zeros(70)
// run: whole(70, 1, 9), noise(10), zeros(70)
kernel wide_neighbours(at: &[i64], z: &[u16], y: &mut [u16]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() { y[i] = z[at[i] + 1] - z[at[i] - 1]; }
}

// final on avx2 avx512: lacks gather
// run: 37, 5, noise(185), zeros(185)
// run: 37, -1, noise(185), zeros(185)
kernel column(n: index, s: index, x: &[i32], y: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..n { y[i * s] = x[i * s + 1] + x[i * s + 2]; }
}

// report on vectors: lacks Scalarized("the div
// run: whole(9, -9, 9), whole(40, -9, 9), zeros(40)
kernel bisect(edges: &[i32], x: &[i32], place: &mut [u32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let mut low: index = 0;
        let mut high = edges.len();
        while low < high {
            let middle = (low + high) / 2;
            if edges[middle] < x[i] { low = middle + 1; } else { high = middle; }
        }
        place[i] = low as u32;
    }
}

// after version_tables: has le 256:i64
// fast: noise(70), zeros(256)
// run: whole(70, 0, 9), zeros(10)
// run: whole(70, 250, 255), zeros(255)
kernel byte_counts(x: &[u8], count: &mut [u32]) {
    for i in 0..x.len() { count[x[i]] += 1; }
}

// report on scalar: has Unrolled { times: 4 }
// run: whole(23, 0, 9), noise(10), zeros(10)
// run: whole(23, 0, 10), noise(10), zeros(10)
kernel moves(slot: &[i32], old: &[i32], new: &mut [i32]) {
    for k in 0..slot.len() { new[slot[k]] += old[slot[k]]; }
}

// In place, the store overwrites the subscripts that the next row still needs.
// run: [1 0 1 1], whole(1024, 1, 200), whole(16, 0, 255), zeros(16)
kernel last_above(on: &[u8; m], t: &[i32; m, 256], codes: &[u8; 16], y: &mut [u8; 16]) -> i32 {
    let mut sum = 0;
    #pragma clang loop vectorize_width(16) interleave_count(1)
    for i in 0..16 {
        let code = codes[i];
        for k in 0..m {
            if on[k] != 0 {
                sum += t[k, code];
                if t[k, code] > 50 { y[i] = t[k, code] as u8; }
            }
        }
    }
    sum
}
