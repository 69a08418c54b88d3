// Nests that are distributed, interchanged, skewed or jammed as their dependence vectors allow.

// report on avx2: has Distributed
// report on avx2: has Packed
// run: 13, whole(169, -9, 9), whole(169, -9, 9), whole(169, -9, 9)
kernel zeroed_first(n: index, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    for i in 0..n {
        for j in 0..n {
            c[i, j] = 0.0;
            for k in 0..n { c[i, j] += a[i, k] * b[k, j]; }
        }
    }
}

// The output is read, so the sums wait between blocks on the stack.
// report on avx2: has Packed
// run: 7, 520, 33, whole(3640, -9, 9), whole(17160, -9, 9), whole(231, -9, 9)
kernel scaled(m: index, p: index, n: index, a: &[f32; m, p], b: &[f32; p, n], c: &mut [f32; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s = 0.0;
            for k in 0..p { s += a[i, k] * b[k, j]; }
            c[i, j] = 2.0 * s + 3.0 * c[i, j];
        }
    }
}

// The two stores meet only on the diagonal, within one iteration.
// report on avx2: has Jammed
// report on avx2: has line 34: * lanes
// run: 5, 19, whole(95, -9, 9), zeros(361)
kernel mirrored(m: index, n: index, x: &[f64; m, n], g: &mut [f64; n, n]) {
    for i in 0..n {
        for j in 0..=i {
            g[i, j] = 0.0;
            for k in 0..m { g[i, j] += x[k, i] * x[k, j]; }
            g[j, i] = g[i, j];
        }
    }
}

// report on avx2: has Jammed { rows: 4 }
// report: lacks Tests*
// run: 11, noise(121)
// run: 31, noise(961)
kernel eliminate(n: index, a: &mut [u32; n, n]) {
    for k in 0..n {
        for i in k + 1..n {
            a[i, k] ^= a[k, k];
            for j in k + 1..n { a[i, j] -= a[i, k] * a[k, j]; }
        }
    }
}

// With `k < j`, the element is an accumulator.
// report on avx2: has WideningSum
// run: 27, noise(729)
kernel factor(n: index, l: &mut [u32; n, n]) {
    for i in 0..n {
        for j in 0..=i {
            for k in 0..j { l[i, j] -= l[i, k] * l[j, k]; }
            l[i, j] ^= l[j, j] >> 3;
        }
    }
}

// report on avx2: has Skewed { by: 1 }
// run: 11, 9, noise(99)
// run: 11, 4, noise(44)
// run: 7, 2, noise(14)
kernel sweep(h: index, w: index, u: &mut [f64; h, w]) {
    #pragma fp strict
    for y in 1..h - 1 {
        for x in 1..w - 1 { u[y, x] = 0.25 * (u[y - 1, x] + u[y, x - 1] + u[y, x + 1] + u[y + 1, x]); }
    }
}

// report: has Skewed { by: 2 }
// run: 9, 12, noise(108)
// run: 9, 4, noise(36)
kernel far_ahead(h: index, w: index, u: &mut [u32; h, w]) {
    #pragma unroll_and_jam 3
    for y in 1..h { for x in 0..w - 2 { u[y, x] += 3 * u[y - 1, x + 2]; } }
}

// error: MayDepend
kernel mirrored_rows(h: index, w: index, u: &mut [u32; h, w]) {
    #pragma unroll_and_jam 2
    for y in 1..h { for x in 0..w { u[y, x] += u[y - 1, w - 1 - x]; } }
}

// report on avx2: has Interchanged
// run: 9, 21, noise(189)
kernel by_columns(h: index, w: index, u: &mut [u32; h, w]) {
    for x in 1..w { for y in 1..h { u[y, x] += 3 * u[y - 1, x - 1] + u[y - 1, x]; } }
}

// report on avx2: has Reversed
// run: 9, 21, noise(189)
kernel from_below(h: index, w: index, u: &mut [u32; h, w]) {
    for x in 1..w { for y in 0..h - 1 { u[y, x] += 3 * u[y + 1, x - 1]; } }
}

// No direction of `y` keeps both dependences.
// report: lacks Interchanged
// run: 9, 21, noise(189)
kernel from_both_sides(h: index, w: index, u: &mut [u32; h, w]) {
    for x in 1..w { for y in 1..h - 1 { u[y, x] += u[y - 1, x - 1] ^ u[y + 1, x - 1]; } }
}

// report on vectors: has Distributed
// report on avx2: has version Piece(1) true: scalar
// report on avx2: has version Piece(2) true: 8 lanes
// run: 40, noise(40), noise(40), zeros(40)
kernel as_asked(n: index, x: &[u32; n], y: &mut [u32; n], z: &mut [u32; n]) {
    #pragma clang loop distribute(enable)
    for i in 1..n {
        y[i] = y[i - 1] * y[i - 1] + 1;
        z[i] = 3 * x[i];
    }
}

// A pragma that only keeps the lanes from a loop does not keep it from being jammed.
// report on avx2: has Jammed
kernel row_sums(m: index, n: index, a: &[f32; m, n], x: &[f32; n], y: &mut [f32; m]) {
    #pragma clang loop vectorize(disable)
    for i in 0..m {
        for j in 0..n { y[i] += a[i, j] * x[j]; }
    }
}

// Each of two loops keeps an element of its own in a register.
// run: 4, noise(16)
kernel nested_elements(n: index, a: &mut [u32; n, n]) {
    for i in 1..n {
        for j in 1..n { for k in 1..n { a[i, 0] += (j * k) as u32; } }
        a[0, 0] += 1;
    }
}
