// Rows that share their inner loops: reductions, triangles and running totals.

// after finish_together on avx2: has splice
// run: 5, 2, [1 2 3 4 5 6 7 8 9 10], [10 1], zeros(5) => y = [12.0 34.0 56.0 78.0 100.0]
// run: 9, 21, whole(189, 0, 9), whole(21, 0, 9), zeros(9)
kernel row_sums(m: index, n: index, a: &[f32; m, n], x: &[f32; n], y: &mut [f32; m]) {
    for i in 0..m {
        let mut sum: f32 = 0.0;
        for j in 0..n { sum += a[i, j] * x[j]; }
        y[i] = sum;
    }
}

// Three sums are finished together. Near miss: the greatest element combines in another way.
// after finish_together on avx2: has 1 of reduce
// run: [1 2 3] => 6, 14, 0, 3
// run: noise(37)
kernel moments(x: &[u32]) -> (u32, u32, u32, u32) {
    let mut sum: u32 = 0;
    let mut squares: u32 = 0;
    let mut high: u32 = 0;
    let mut most: u32 = 0;
    for i in 0..x.len() {
        sum += x[i];
        squares += x[i] * x[i];
        high += x[i] >> 7;
        most = max(most, x[i]);
    }
    return (sum, squares, high, most);
}

// Each element's terms keep their order, which their signs show.
// report on avx2: has Jammed
// run: 2, [1 2 3 4], [1 2 3 4], zeros(4) => c = [5.0 6.0 12.0 16.0]
// run: 11, whole(121, 1, 9), whole(121, 1, 9), whole(121, 1, 9)
kernel upper_product(n: index, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    for i in 0..n {
        for p in i..n {
            for j in 0..n { c[i, j] = a[i, p] * b[p, j] - c[i, j]; }
        }
    }
}

// The range moves and shrinks, until it is empty and then reversed.
// run: 3, [1 2 3], zeros(3) => y = [18 2 0]
// run: 14, noise(14), zeros(14)
kernel narrowing(n: index, x: &[i32; n], y: &mut [i32; n]) {
    #pragma unroll_and_jam 4
    for i in 0..n {
        let mut digits: i32 = 0;
        for j in i..n - i { digits = 3 * digits + x[j]; }
        y[i] = digits;
    }
}

// Each row needs the results of those before it, and so finishes before the next does.
// report on avx2: has Jammed
// run: 30, noise(900), noise(30)
// run: 3, [0 0 0 2 0 0 3 4 0], [1 1 1] => x = [1 -1 2]
kernel substitution(n: index, a: &[i32; n, n], x: &mut [i32; n]) {
    for i in 0..n {
        let mut rest = x[i];
        for j in 0..i { rest -= a[i, j] * x[j]; }
        x[i] = rest;
    }
}

// report on avx2: has Jammed
// run: 2, 2, [1 2 3 4], [1 10] => 64.0
// run: 7, 19, whole(133, 0, 9), whole(19, 0, 9)
kernel total(m: index, n: index, a: &[f32; m, n], x: &[f32; n]) -> f32 {
    let mut sum: f32 = 0.0;
    for i in 0..m {
        for j in 0..n { sum += a[i, j] * x[j]; }
    }
    return sum;
}

// Near miss: a row must go on from the total of the one before.
// report: lacks Jammed
// run: 2, 2, [1e8 0 4 4], [1 1] => 100000000.0
kernel ordered_total(m: index, n: index, a: &[f32; m, n], x: &[f32; n]) -> f32 {
    #pragma fp strict
    let mut sum: f32 = 0.0;
    for i in 0..m {
        for j in 0..n { sum += a[i, j] * x[j]; }
    }
    return sum;
}

// Neighbouring rows share the sums of the lines that they both cover.
// report on avx2: has Jammed { rows: 4 }
// after schedule_nests on avx2: has 19 of u16 = add
// run: 4, 2, [1 2 3 4 5 6 7 8], zeros(8) => sums = [0 0 21 0 33 0 0 0]
// run: 8, 35, noise(280), zeros(280)
kernel box_sums(h: index, w: index, image: &[u8; h, w], sums: &mut [u16; h, w]) {
    for y in 1..h - 1 {
        for x in 0..w - 1 {
            let mut sum: u16 = 0;
            for dy in -1..=1 { sum += image[y + dy, x] as u16 + image[y + dy, x + 1] as u16; }
            sums[y, x] = sum;
        }
    }
}

// report on avx2: has UnrolledForOuterLanes
// run: [5], zeros(8) => bits = [1 0 1 0 0 0 0 0]
// run: noise(35), zeros(280)
kernel unpack(bytes: &[u8], bits: &mut [u8]) {
    for i in 0..bytes.len() {
        for k in 0..8 { bits[8 * i + k] = (bytes[i] >> k as u8) & 1; }
    }
}

// Near miss: no record has nine members.
// report on avx2: lacks UnrolledForOuterLanes
// run: [2], [1 2 3 4 5 6 7 8 9], zeros(9) => y = [2 4 6 8 10 12 14 16 18]
kernel outer_product(x: &[i32], w: &[i32; 9], y: &mut [i32]) {
    for i in 0..x.len() {
        for k in 0..9 { y[9 * i + k] = x[i] * w[k]; }
    }
}

// Neighbouring rows share a `while` loop, and each keeps the result that it left with.
// report on avx2: has Jammed
// run: 3, 2, [1 2 3 4 27 8], zeros(6) => steps = [0 1 7 2 20 3]
// run: 9, 11, whole(99, 1, 40), zeros(99)
kernel hailstones(h: index, w: index, seeds: &[u32; h, w], steps: &mut [u32; h, w]) {
    for y in 0..h {
        for x in 0..w {
            let mut n = seeds[y, x];
            let mut count: u32 = 0;
            while count < 20 && n != 1 {
                n = if n & 1 == 0 { n >> 1 } else { 3 * n + 1 };
                count += 1;
            }
            steps[y, x] = count;
        }
    }
}

// Both the counter and a value that the leaving iteration changes are read afterwards.
// run: 3, [1 40 200], zeros(3) => y = [128006 160001 400000]
// run: 19, whole(19, 0, 200), zeros(19)
kernel doublings(n: index, x: &[u32; n], y: &mut [u32; n]) {
    #pragma unroll_and_jam 2
    for i in 0..n {
        let mut value = x[i];
        let mut k: index = 0;
        while k < 9 {
            value *= 2;
            if value > 100 { break; }
            k += 1;
        }
        y[i] = 1000 * value + k as u32;
    }
}

// Near miss: a row that has left must load no more.
// report: lacks Jammed
// run: 2, 1, [3 9], [1 2 4 8], zeros(2) => ranks = [2 4]
kernel ranks(h: index, w: index, x: &[i32; h, w], steps: &[i32], ranks: &mut [i32; h, w]) {
    for i in 0..h {
        for j in 0..w {
            let mut rank: i32 = 0;
            for k in 0..steps.len() {
                if steps[k] > x[i, j] { break; }
                rank += 1;
            }
            ranks[i, j] = rank;
        }
    }
}

// Near miss: the iteration that leaves reads and changes the running total.
// run: 2, 2, [1 2 3 4], [5 -1], zeros(2) => (50), y = [5 25]
// run: 6, 3, whole(18, 1, 9), [5 2 -1], zeros(6)
kernel total_at_exit(m: index, n: index, a: &[i32; m, n], x: &[i32; n], y: &mut [i32; m]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..m {
        for j in 0..n {
            if x[j] < 0 { y[i] = sum; sum *= 2; break; }
            sum += a[i, j] * x[j];
        }
    }
    return sum;
}

// The chains of a crowded inner loop run one after another.
// after separate_chains on avx2: has loop
// run: 5, 53, noise(265), zeros(53)
kernel crowded(m: index, n: index, x: &[u32; m, n], y: &mut [u32; n]) {
    #pragma clang loop vectorize(enable) interleave_count(4)
    for j in 0..n {
        let mut a: u32 = 1;
        let mut b: u32 = 2;
        let mut c: u32 = 3;
        for i in 0..m {
            a = (a ^ x[i, j]) * b;
            b += a >> 3;
            c ^= b * c;
        }
        y[j] = a + b + c;
    }
}
