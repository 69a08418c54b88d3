// Nests with a version for each range of their extents. The runs reach every version.

// One strip of rows reads `b` where it lies. More rows share a panel, in which it is transposed.
// report on avx2: has Packed
// run: 2, 3, 2, [1 2 3 4], [1 0 0 1 1 1], zeros(6) => c = [1 2 3 3 4 7]
// run: 6, 9, 3, noise(18), noise(27), noise(54)
// run: 7, 19, 3, noise(21), noise(57), noise(133)
// run: 220, 2, 2, noise(440), noise(4), noise(440)
// run: 7, 2, 515, noise(3605), noise(1030), noise(14)
kernel panels(m: index, n: index, k: index, a: &[i32; m, k], b: &[i32; n, k], c: &mut [i32; m, n]) {
    #pragma fp strict
    for i in 0..m {
        for j in 0..n {
            let mut sum: i32 = 0;
            for p in 0..k { sum += a[i, p] * b[j, p]; }
            c[i, j] = sum;
        }
    }
}

// Few outputs are sums along the taps. Many have the lanes, and long windows share their loads.
// report on avx2: has version FewIterations * most: 16 } true
// report on avx2: has SharesWindow { apart: 8 }
// run: [1 2 3 4], [1 10], zeros(3) => y = [21.0 32.0 43.0]
// run: whole(30, 0, 9), whole(21, 0, 9), zeros(9)
// run: whole(90, 0, 9), whole(12, 0, 9), zeros(75)
// run: whole(30, 0, 9), whole(13, 0, 9), zeros(17)
// run: whole(40, 0, 9), whole(16, 0, 9), zeros(17)
// run: whole(40, 0, 9), whole(19, 0, 9), zeros(17)
// run: whole(100, 0, 9), whole(27, 0, 9), zeros(70)
kernel window(x: &[f32], h: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        let mut sum: f32 = 0.0;
        for k in 0..h.len() { sum += h[k] * x[i + k]; }
        y[i] = sum;
    }
}

// Near miss: the terms must stay in order.
// report: lacks SharesWindow
// report: lacks version FewIterations
// run: [1e8 1 1 1 1 1 1 1 -1e8 1 1 1 1 1], [1 1 1 1 1 1 1 1 1 1 1 1 1 1], zeros(1) => y = [5.0]
kernel ordered_window(x: &[f32], h: &[f32], y: &mut [f32]) {
    #pragma fp strict
    for i in 0..y.len() {
        let mut sum: f32 = 0.0;
        for k in 0..h.len() { sum += h[k] * x[i + k]; }
        y[i] = sum;
    }
}

// A large matrix is read a few rows at a time.
// report on avx2: has Blocked { rows: 8 }
// run: 3, 2, [1 2 3 4 5 6], [1 1] => y = [37 44]
// run: 11, 3001, noise(33011), noise(3001)
kernel streamed(m: index, n: index, a: &[i64; m, n], y: &mut [i64; n]) {
    for j in 0..n {
        for i in 0..m { y[j] = 2 * y[j] + a[i, j] + 2; }
    }
}

// Between blocks of rows, what each column carries waits on the stack. The runs have one block,
// several, and several strips of columns.
// report on avx2: has Blocked { rows: 8 }
// run: 2, 2, [1 5 4 2], zeros(4), zeros(2) => sums = [1 5 5 7], at = [1 0]
// run: 1, 33001, noise(33001), zeros(33001), zeros(33001)
// run: 19, 1801, noise(34219), zeros(34219), zeros(1801)
// run: 3001, 11, noise(33011), zeros(33011), zeros(11)
kernel parked(m: index, n: index, a: &[i64; m, n], sums: &mut [i64; m, n], at: &mut [u32; n]) {
    #pragma clang loop vectorize(enable)
    for j in 0..n {
        let mut sum: i64 = 0;
        let mut best = i64::MIN;
        let mut row: u32 = 0;
        for i in 0..m {
            sum += a[i, j];
            sums[i, j] = sum;
            if a[i, j] > best {
                best = a[i, j];
                row = i as u32;
            }
        }
        at[j] = row;
    }
}

// Near miss: each block would load what an earlier one has overwritten.
// report: lacks Blocked
// run: 19, 1801, noise(34219)
kernel not_parked(m: index, n: index, a: &mut [i64; m, n]) {
    #pragma clang loop vectorize(enable)
    for j in 0..n {
        let first = a[0, j];
        let mut sum: i64 = 0;
        for i in 0..m {
            sum += a[i, j] ^ first;
            a[i, j] = sum;
        }
    }
}

// report on avx2: has version FewIterations * most: 1 } true
// run: 2, 1, 2, [1 2 3 4], [10 1], [5 5] => c = [17.0 39.0]
// run: 8, 1, 11, whole(88, 0, 9), whole(11, 0, 9), whole(8, 0, 9)
// run: 2, 0, 2, [1 2 3 4], zeros(0), [5 5] => c = [5.0 5.0]
// run: 1, 2, 2, [1 2], [10 1 1 10], [5 5] => c = [17.0 26.0]
kernel one_column(m: index, n: index, k: index, a: &[f32], b: &[f32], c: &mut [f32]) {
    for p in 0..k {
        for i in 0..m {
            for j in 0..n { c[i * n + j] += a[i * k + p] * b[p * n + j]; }
        }
    }
}

// Near miss: the lanes of the outermost loop would share the panels.
// report: lacks Packed
// run: 9, 7, 2, 2, noise(126), noise(36), zeros(126)
kernel batches(
    l: index, m: index, n: index, k: index,
    a: &[i32; l, m, k], b: &[i32; l, n, k], c: &mut [i32; l, m, n],
) {
    #pragma clang loop vectorize(enable) interleave_count(1)
    for t in 0..l {
        for i in 0..m {
            for j in 0..n {
                let mut sum: i32 = 0;
                for p in 0..k { sum += a[t, i, p] * b[t, j, p]; }
                c[t, i, j] = sum;
            }
        }
    }
}

// Likewise where that loop is no part of the nest.
// report: lacks Packed
// run: 9, 7, 2, 2, noise(126), noise(36), zeros(126), whole(9, 1, 9)
kernel checked_batches(
    l: index, m: index, n: index, k: index,
    a: &[i32; l, m, k], b: &[i32; l, n, k], c: &mut [i32; l, m, n], divisors: &[i32; l],
) {
    #pragma clang loop vectorize(assume_safety) interleave_count(1)
    for t in 0..l {
        let bias = 100 / divisors[t];
        for i in 0..m {
            for j in 0..n {
                let mut sum = bias;
                for p in 0..k { sum += a[t, i, p] * b[t, j, p]; }
                c[t, i, j] = sum;
            }
        }
    }
}
