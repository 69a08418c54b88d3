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

// report on avx2: has SplitsCore
// run: 101, whole(10201, -9, 9)
kernel eliminated_in_tiles(n: index, a: &mut [i32; n, n]) {
    for k in 0..n {
        for i in k + 1..n {
            a[i, k] *= a[k, k];
            for j in k + 1..n { a[i, j] -= a[i, k] * a[k, j]; }
        }
    }
}

// The core loads the factor from where it was stored.
// report on avx2: has SplitsCore
// run: 99, whole(9801, -9, 9)
kernel factor_in_a_variable(n: index, a: &mut [i32; n, n]) {
    for k in 0..n {
        for i in k + 1..n {
            let factor = a[i, k] * a[k, k];
            a[i, k] = factor;
            for j in k + 1..=i { a[i, j] -= factor * a[k, j]; }
        }
    }
}

// So is the copy of it, though the element that it came from is not.
// report on avx2: lacks SplitsCore
kernel copy_overwritten(n: index, a: &mut [i32; n, n], last: &mut [i32; 1]) {
    for k in 0..n {
        for i in k + 1..n {
            let factor = a[i, k];
            let square = factor * factor;
            last[0] = factor;
            for j in k + 1..n { a[i, j] -= factor * a[k, j] + square; }
        }
    }
}

// The factor is overwritten before the core would load it.
// report on avx2: lacks SplitsCore
kernel factor_overwritten(n: index, a: &mut [i32; n, n]) {
    for k in 0..n {
        for i in k + 1..n {
            let factor = a[i, k];
            for j in k..n { a[i, j] -= factor * a[k, j]; }
        }
    }
}

// report on avx2: has SplitsCore
// run: 100, 9, whole(10000, -9, 9), whole(900, -9, 9)
kernel substituted_in_tiles(n: index, m: index, l: &[i32; n, n], x: &mut [i32; n, m]) {
    for i in 0..n {
        for k in 0..i { for j in 0..m { x[i, j] -= l[i, k] * x[k, j]; } }
        for j in 0..m { x[i, j] ^= l[i, i]; }
    }
}

// report on avx2: has TiledInTime
// run: 18, 9000, whole(9000, -9, 9), whole(9000, -9, 9)
kernel steps_in_tiles(steps: index, n: index, u: &mut [i32; n], v: &mut [i32; n]) {
    for t in 0..steps {
        for i in 2..n - 1 { v[i] = u[i - 2] + 3 * u[i + 1]; }
        for i in 1..n { u[i] = v[i - 1] ^ v[i]; }
    }
}

// An empty sweep may lie anywhere, and no blocks may be counted on the way there.
// report on avx2: has TiledInTime
// run: 18, 8, 1000000000000000000, 1000000000000000000, whole(8, -9, 9), zeros(8)
// run: 18, 8, 9223372036854775807, 9223372036854775807, whole(8, -9, 9), zeros(8)
// fast: 18, 9000, 8999, 9000, whole(9000, -9, 9), zeros(9000)
kernel steps_far_apart(steps: index, n: index, low: index, high: index, u: &mut [i32; n], v: &mut [i32; n]) {
    for t in 0..steps {
        for i in 1..n - 1 { v[i] = u[i - 1] + u[i + 1]; }
        for i in low..high { u[i] = v[i]; }
    }
}

// The first rows need the last of the sweep before.
// report on avx2: lacks TiledInTime
kernel steps_mirrored(steps: index, n: index, u: &mut [i32; n], v: &mut [i32; n]) {
    for t in 0..steps {
        for i in 0..n { v[i] = u[n - 1 - i] + 1; }
        for i in 0..n { u[i] = 3 * v[i]; }
    }
}

// No subscript from data is wrong, so an inspector would not end as soon as the nest does.
// report on avx2: has InspectsSubscripts
// fast: 2, 9, whole(16, -9, 9), [0 7 3 3], zeros(18)
// run: 2, 1000000000000000, whole(16, -9, 9), [0 7 3 3], zeros(8) => error:
kernel inspected_too_far(m: index, n: index, a: &[i32; m, 8], at: &[u32; 4], y: &mut [i32]) {
    for i in 0..m {
        for k in 0..n { y[i * n + k] = a[i, at[k & 3]]; }
    }
}

// report on avx2: has InspectsSubscripts
// report on avx2: has Jammed
// fast: 7, 3, 19, whole(95, -9, 9), whole(21, 0, 4), zeros(133)
// run: 2, 2, 1, [1 2 3 4 5], [0 1 4 5], zeros(2) => y = [3 5]
kernel bags(m: index, p: index, n: index, table: &[i32; 5, n], at: &[u32; m, p], y: &mut [i32; m, n]) {
    for i in 0..m { for k in 0..p { for j in 0..n { y[i, j] += table[at[i, k], j]; } } }
}

// The panel holds `b` times `alpha`, and the other kernel's holds floats.
// report on avx2: has Packed
// run: 13, 2.0, whole(169, -9, 9), whole(169, -9, 9), whole(169, -9, 9)
kernel scaled_terms(n: index, alpha: f32, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    for i in 0..n { for j in 0..n { for k in 0..n { c[i, j] += alpha * a[i, k] * b[k, j]; } } }
}

// report on avx2: has Packed
// run: 13, 2.0, whole(169, -9, 9), whole(169, -9, 9), whole(169, -9, 9)
kernel quantized(n: index, zero: f32, a: &[f32; n, n], q: &[i8; n, n], c: &mut [f32; n, n]) {
    for i in 0..n { for j in 0..n { for k in 0..n { c[i, j] += a[i, k] * (q[k, j] as f32 - zero); } } }
}

// With rows of 2 KiB, the jammed rows would collide in the cache, so the edge runs them all.
// report on avx2: has Jammed
// run: 7, 512, whole(3584, -9, 9), zeros(3584)
// run: 7, 50, whole(350, -9, 9), zeros(350)
kernel colliding_rows(h: index, w: index, u: &[i32; h, w], v: &mut [i32; h, w]) {
    for y in 1..h - 1 {
        for x in 1..w - 1 { v[y, x] = u[y - 1, x - 1] + u[y, x - 1] + u[y + 1, x - 1] + u[y - 1, x + 1] + u[y, x + 1] + u[y + 1, x + 1]; }
    }
}

// Two whole blocks of rows, which are written out, and a short one.
// report on avx2: has version Iterations * count: 8 * true
// run: 1750, 19, whole(33250, -9, 9), whole(19, -9, 9), zeros(1750)
kernel down_columns(m: index, n: index, a: &[i32; n, m], x: &[i32; n], y: &mut [i32; m]) {
    for i in 0..m {
        let mut s = 1;
        for j in 0..n { s = 3 * s + a[j, i] * x[j]; }
        y[i] = s;
    }
}
