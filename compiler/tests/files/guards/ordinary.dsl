// Ordinary programs have no check in their loops, and never deoptimize, on any tier.

// final: lacks check
// final in loops: lacks guard
// fast: 70, whole(143, -9, 9), whole(70, -9, 9), zeros(71)
kernel affine(n: index, x: &[i32], z: &[i32], y: &mut [i32]) {
    for i in 0..n { y[i + 1] = x[2 * i + 4] + z[n - 1 - i]; }
}

// final: lacks check
// optimize in loops: lacks guard
// fast: 5, 37, 3, whole(15, -9, 9), whole(111, -9, 9), zeros(185)
kernel affine_nest(m: index, n: index, k: index, a: &[i32], b: &[i32], c: &mut [i32]) {
    for i in 0..m {
        for j in 0..n {
            for p in 0..k { c[i * n + j] += a[i * k + p] * b[p * n + j]; }
        }
    }
}

// report on vectors: has lanes
// fast: whole(70, -9, 9), zeros(71)
// fast: [], zeros(1)
kernel previous(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        if i > 0 { y[i] = x[i - 1]; }
    }
}

// report on vectors: has lanes
// fast: whole(37, -9, 9), zeros(90)
// fast: [], zeros(90)
kernel short_operand(extra: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        if i < extra.len() { y[i] += extra[i]; }
    }
}

// report on vectors: has lanes
// after vectorize: lacks gather
// fast: 70, whole(70, -9, 9), zeros(70)
// fast: 1, [4], zeros(1)
kernel clamped(n: index, x: &[i32], y: &mut [i32]) {
    for i in 0..n { y[i] = x[min(i + 1, n - 1)] - x[i]; }
}

// report on vectors: has lanes
// fast: 100, [1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 0]
// fast: 100, [0]
kernel search_ends_first(n: index, x: &[i32]) -> index {
    for i in 0..n {
        if x[i] == 0 { return i; }
    }
    n
}

// report on avx2 avx512 sve: has Compresses
// fast: [1 0 2 0 3 4 0 0 5 6 7 0 8 0 0 0 9 1 0 2 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0], zeros(11)
// fast: whole(70, 1, 9), zeros(70)
// fast: zeros(70), []
kernel filter_just_fits(x: &[i32], y: &mut [i32]) -> index {
    let mut k = 0;
    for i in 0..x.len() {
        if x[i] > 0 { y[k] = x[i]; k += 1; }
    }
    k
}

// after vectorize on avx2 avx512: has mask_from_bits
// fast: 13, noise(11), whole(75, -9, 9)
// run: 13, noise(10), whole(75, -9, 9)
// run: 9223372036854775807, noise(11), whole(75, -9, 9)
kernel bitmap_with_an_offset(from: index, bitmap: &[u8], x: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() {
        if (bitmap[(from + i) / 8] >> ((from + i) % 8) as u8) & 1 == 1 { sum += x[i]; }
    }
    sum
}

// The sum wraps, and nothing fails.
// run: 9223372036854775800, 30, zeros(30)
// fast: 5, 30, zeros(30)
kernel offset_that_wraps(from: index, n: index, y: &mut [i64]) {
    for i in 0..n { y[i] = ((from + i) / 8 + (from + i) % 8) as i64; }
}
