// Loop nests: interchange, tiles and `unroll_and_jam`.

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, 9, 2, [2 3 3 1 1 3 3 2 2 3], [3 1 2 2 3 3 3 3 1 2 3 3 3 1 3 3 3 3], zeros(45) => c = [12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0 11.0 6.0 9.0 9.0 10.0 12.0 12.0 12.0 6.0 9.0 10.0 11.0 11.0 6.0 12.0 12.0 12.0 10.0 13.0 9.0 12.0 12.0 11.0 15.0 15.0 15.0 9.0 12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0]
// run: 7, 25, 2, whole(14, 1, 9), whole(50, 1, 9), whole(175, 1, 9)
kernel product_ijp(
    m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n],
) {
    for i in 0..m {
        for j in 0..n {
            for p in 0..k { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, 9, 2, [2 3 3 1 1 3 3 2 2 3], [3 1 2 2 3 3 3 3 1 2 3 3 3 1 3 3 3 3], zeros(45) => c = [12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0 11.0 6.0 9.0 9.0 10.0 12.0 12.0 12.0 6.0 9.0 10.0 11.0 11.0 6.0 12.0 12.0 12.0 10.0 13.0 9.0 12.0 12.0 11.0 15.0 15.0 15.0 9.0 12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0]
// run: 7, 25, 2, whole(14, 1, 9), whole(50, 1, 9), whole(175, 1, 9)
kernel product_ipj(
    m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n],
) {
    for i in 0..m {
        for p in 0..k {
            for j in 0..n { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, 9, 2, [2 3 3 1 1 3 3 2 2 3], [3 1 2 2 3 3 3 3 1 2 3 3 3 1 3 3 3 3], zeros(45) => c = [12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0 11.0 6.0 9.0 9.0 10.0 12.0 12.0 12.0 6.0 9.0 10.0 11.0 11.0 6.0 12.0 12.0 12.0 10.0 13.0 9.0 12.0 12.0 11.0 15.0 15.0 15.0 9.0 12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0]
// run: 7, 25, 2, whole(14, 1, 9), whole(50, 1, 9), whole(175, 1, 9)
kernel product_jip(
    m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n],
) {
    for j in 0..n {
        for i in 0..m {
            for p in 0..k { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, 9, 2, [2 3 3 1 1 3 3 2 2 3], [3 1 2 2 3 3 3 3 1 2 3 3 3 1 3 3 3 3], zeros(45) => c = [12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0 11.0 6.0 9.0 9.0 10.0 12.0 12.0 12.0 6.0 9.0 10.0 11.0 11.0 6.0 12.0 12.0 12.0 10.0 13.0 9.0 12.0 12.0 11.0 15.0 15.0 15.0 9.0 12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0]
// run: 7, 25, 2, whole(14, 1, 9), whole(50, 1, 9), whole(175, 1, 9)
kernel product_jpi(
    m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n],
) {
    for j in 0..n {
        for p in 0..k {
            for i in 0..m { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, 9, 2, [2 3 3 1 1 3 3 2 2 3], [3 1 2 2 3 3 3 3 1 2 3 3 3 1 3 3 3 3], zeros(45) => c = [12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0 11.0 6.0 9.0 9.0 10.0 12.0 12.0 12.0 6.0 9.0 10.0 11.0 11.0 6.0 12.0 12.0 12.0 10.0 13.0 9.0 12.0 12.0 11.0 15.0 15.0 15.0 9.0 12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0]
// run: 7, 25, 2, whole(14, 1, 9), whole(50, 1, 9), whole(175, 1, 9)
kernel product_pij(
    m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n],
) {
    for p in 0..k {
        for i in 0..m {
            for j in 0..n { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, 9, 2, [2 3 3 1 1 3 3 2 2 3], [3 1 2 2 3 3 3 3 1 2 3 3 3 1 3 3 3 3], zeros(45) => c = [12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0 11.0 6.0 9.0 9.0 10.0 12.0 12.0 12.0 6.0 9.0 10.0 11.0 11.0 6.0 12.0 12.0 12.0 10.0 13.0 9.0 12.0 12.0 11.0 15.0 15.0 15.0 9.0 12.0 11.0 13.0 13.0 9.0 15.0 15.0 15.0 11.0]
// run: 7, 25, 2, whole(14, 1, 9), whole(50, 1, 9), whole(175, 1, 9)
kernel product_pji(
    m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n],
) {
    for p in 0..k {
        for j in 0..n {
            for i in 0..m { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Jammed
// run: 5, [0 4 3 6 7 7 8 2 7 7 7 7 9 3 3 5 3 2 1 1 7 7 8 0 2], zeros(25) => c = [0 4 3 6 6 7 9 9 5 5 7 6 5 3 4 5 4 3 1 2 5 3 2 1 1]
// run: 11, noise(121), zeros(121)
kernel min_plus(n: index, a: &[i32; n, n], c: &mut [i32; n, n]) {
    for i in 0..n {
        for j in 0..n {
            let mut least = i32::MAX;
            for p in 0..n { least = min(least, a[i, p] + a[p, j]); }
            c[i, j] = least;
        }
    }
}

// after vectorize on avx2: has transpose
// run: 9, 8, [0 7 9 2 1 0 1 6 7 2 1 0 5 6 8 8 5 3 2 7 8 7 8 5 0 9 5 0 7 0 3 3 8 4 4 4 3 3 7 1 9 7 7 3 5 6 4 3 5 6 0 5 1 2 3 5 4 3 5 3 4 1 8 7 4 1 8 8 4 0 2 1], zeros(72) => t = [0 7 5 0 8 9 5 4 4 7 2 3 9 4 7 6 3 1 9 1 2 5 4 7 0 5 8 2 0 7 0 4 3 5 3 8 1 5 8 7 3 5 1 4 4 0 6 7 0 3 6 2 1 0 1 8 8 3 7 4 3 8 2 6 8 5 3 1 3 5 7 1]
// run: 17, 19, noise(323), zeros(323)
kernel transpose_by_columns(m: index, n: index, a: &[i32; m, n], t: &mut [i32; n, m]) {
    for j in 0..n {
        for i in 0..m { t[j, i] = a[i, j]; }
    }
}

// report on avx2: has lanes, interleave
// run: 9, [1 7 4 2 8 3 5 5 2 0 6 6 6 0 1 4 8 6 1 1 0 5 4 8 7 2 2 5 8 4 4 1 6 6 8 0 7 7 4 7 1 4 8 1 3 6 1 1 9 3 8 9 6 8 3 7 8 8 5 3 2 0 0 1 9 6 6 0 7 5 8 3 5 7 4 3 3 7 7 4 1], [4 1 9 9 8 4 6 0 7], zeros(9) => y = [4 6 5 100 142 171 227 179 191]
// run: 21, noise(441), noise(21), noise(21)
kernel lower_triangle(n: index, a: &[i32; n, n], x: &[i32; n], y: &mut [i32; n]) {
    for i in 0..n {
        for j in 0..=i { y[i] += a[i, j] * x[j]; }
    }
}

// report on avx2: has Jammed { rows: 3 }
// run: 4, 9, [0 2 0 3 6 8 9 2 3 5 3 1 8 6 2 3 7 7 9 2 7 2 5 7 1 7 4 1 7 5 5 9 3 1 8 4], zeros(4) => y = [33 42 44 43]
// run: 8, 37, noise(296), zeros(8)
kernel jam_on_request(m: index, n: index, a: &[i32; m, n], y: &mut [i32; m]) {
    #pragma unroll_and_jam 3
    for i in 0..m {
        let mut sum: i32 = 0;
        for j in 0..n { sum += a[i, j]; }
        y[i] = sum;
    }
}

// A row needs a later column of the row before, and so stays behind it.
// report: has Skewed { by: 1 }
// run: 4, 10, [5 4 8 0 5 5 5 2 3 6 8 6 5 9 4 6 6 3 9 2 0 5 0 1 3 6 8 9 7 1 6 3 5 3 6 1 9 0 6 5] => a = [5 4 8 0 5 5 5 2 3 6 12 14 5 14 9 11 8 6 15 2 14 10 14 10 14 14 14 24 9 1 16 17 15 17 20 15 33 9 7 5]
kernel jam_skewed(m: index, n: index, a: &mut [i32; m, n]) {
    #pragma unroll_and_jam 2
    for i in 1..m {
        for j in 0..n - 1 { a[i, j] += a[i - 1, j + 1]; }
    }
}
