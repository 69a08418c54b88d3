// Strided, reversed and indexed accesses.

// after vectorize on avx2: has load_group
// run: 17, [0 0 3 2 8 6 3 8 3 1 5 1 1 8 2 9 1 3 9 0 7 8 5 7 6 9 6 8 2 0 4 7 3 8 1 2 4 7 1 4 6 5 2 2 8 1 7 3 1 6 9 3 4 0 7 3 0 3 4 5 1 1 6 5 6 8 0 4], zeros(17) => y = [-2 0 2 -8 1 0 -2 -5 1 0 4 5 -2 1 -5 -4 2]
// run: 70, noise(280), zeros(70)
kernel first_and_last_of_four(n: index, x: &[i16; n, 4], y: &mut [i16; n]) {
    for i in 0..n { y[i] = x[i, 0] - x[i, 3]; }
}

// after vectorize on avx2: has store_group
// run: [2 9 0 7 2 0 0 6 4 1 6], [8 2 5 1 4 2 2 4 7 5 4], zeros(22) => out = [2 8 9 2 0 5 7 1 2 4 0 2 0 2 6 4 4 7 1 5 6 4]
// run: noise(70), noise(70), zeros(140)
// run: noise(70), noise(70), zeros(99)
kernel interleave_by_a_cursor(a: &[i32], b: &[i32], out: &mut [i32]) {
    let mut at = 0;
    for i in 0..a.len() {
        out[at] = a[i];
        out[at + 1] = b[i];
        at += 2;
    }
}

// after vectorize on avx2: has store_group
// run: [1 2 9 9 1 1 2 1 3 6 7], [7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7] => out = [1 7 -1 2 7 -2 9 7 -9 9 7 -9 1 7 -1 1 7 -1 2 7 -2 1 7 -1 3 7 -3 6 7 -6 7 7 -7]
// run: noise(70), noise(210)
kernel two_of_three(x: &[i32], out: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        out[3 * i] = x[i];
        out[3 * i + 2] = -x[i];
    }
}

// report on avx2: has lanes, interleave
// after vectorize on avx2: has load_group
// run: [5 1 4 9 7 3 6 4 6 6 1 3 3 2 5 9 3 3 8 7 7 2], [6 6 8 4 8 7 3 8 1 3 9 8 8 1 2 3 7 1 4 1 1 4] => (429.0, -6.0)
// run: whole(140, 1, 9), whole(140, 1, 9)
kernel conjugate_dot(a: &[f32], b: &[f32]) -> (f32, f32) {
    let mut re: f32 = 0.0;
    let mut im: f32 = 0.0;
    for i in 0..a.len() / 2 {
        re += a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
        im += a[2 * i] * b[2 * i + 1] - a[2 * i + 1] * b[2 * i];
    }
    (re, im)
}

// report on avx2: has lanes, interleave
// run: 0.0, 1.0, [1 2 3 4 5 6 7 8 9 10 11] => z = [-2.0 1.0 -4.0 3.0 -6.0 5.0 -8.0 7.0 -10.0 9.0 11.0]
// run: 3.0, -2.0, whole(141, 1, 9)
kernel turn_in_place(re: f32, im: f32, z: &mut [f32]) {
    for k in (0..z.len() - 1).step_by(2) {
        (z[k], z[k + 1]) = (z[k] * re - z[k + 1] * im, z[k] * im + z[k + 1] * re);
    }
}

// Near miss: the imaginary part reads the new real part, which a complex product does not.
// run: 0.0, 1.0, [1 2 3 4 5 6 7 8] => z = [-2.0 -2.0 -4.0 -4.0 -6.0 -6.0 -8.0 -8.0]
// run: 3.0, 20.0, whole(140, 1, 5)
kernel turn_without_a_copy(re: f32, im: f32, z: &mut [f32]) {
    for i in 0..z.len() / 2 {
        z[2 * i] = z[2 * i] * re - z[2 * i + 1] * im;
        z[2 * i + 1] = z[2 * i] * im + z[2 * i + 1] * re;
    }
}

// Near miss: the stride is not constant.
// after vectorize on avx2: lacks load_group
// run: [7 5 6 7 3 3 4 3 4 8 8 5 3 5 5 3 0 9 7 6 5 2 2 3 7 6], zeros(11) => y = [7 7 5 6 3 4 8 3 0 5 6]
kernel growing_stride(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() { y[i] = x[i * i / 4]; }
}

// after vectorize on avx2: has reverse
// run: [0 1 2 6 1 4 3 5 7 7 8 9 1 3 6 0 1 8 9] => x = [9 8 1 0 6 3 1 9 8 7 7 5 3 4 1 6 2 1 0]
// run: noise(151)
kernel reverse_in_place(x: &mut [i32]) {
    let n = x.len();
    for i in 0..n / 2 {
        let front = x[i];
        x[i] = x[n - 1 - i];
        x[n - 1 - i] = front;
    }
}

// after vectorize on avx2: has reverse
// run: [9 9 2 6 0 5 0 9 4 8 6 8 7 8 6 7 9 8 0], [8 2 6 5 9 0 8 3 4 4 1 0 1 5 9 9 6 4 0] => (426)
// run: noise(150), noise(150)
// run: noise(150), noise(99)
kernel dot_against_the_grain(x: &[i32], y: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    let mut j = y.len();
    for i in 0..x.len() { j -= 1; sum += x[i] * y[j]; }
    sum
}

// Near miss: the second half reads what the first has stored.
// run: [1 2 3 4 5 6 7 8 9 10 11 12] => x = [12 11 10 9 8 7 7 8 9 10 11 12]
// run: noise(151)
kernel mirror(x: &mut [i32]) {
    for i in 0..x.len() { x[i] = x[x.len() - 1 - i]; }
}

// after vectorize on avx2: has gather
// run: [0 3 -1 -2 -2 4 -2 3 0 0 3 4 4 3 2 2 2 -1 1], [67 12 16 31 44] => (517)
// run: whole(150, -9, 40), noise(40)
kernel gathered_sum(at: &[i32], x: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    #pragma clang loop vectorize(enable)
    for i in 0..at.len() {
        if at[i] >= 0 { sum += x[at[i]]; }
    }
    sum
}

// after vectorize on avx2: has gather_group
// run: [0 8 4 12], [0.5 1.25 2 0 2.75], zeros(5) => y = [4.0 7.0 4.0 0.0 10.0]
// run: whole(10, 1, 9), whole(150, 0, 8), zeros(150)
// run: whole(10, 1, 9), whole(150, 0, 9), zeros(150)
kernel interpolate(table: &[f32], x: &[f32], y: &mut [f32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let k = x[i] as i32;
        y[i] = table[k] + (x[i] - k as f32) * (table[k + 1] - table[k]);
    }
}

// Near miss: the loop stores into the array that it gathers from.
// after vectorize on avx2: lacks gather
// run: [0 0 1 2 3 4 5 6 7 8], zeros(10) => depth = [1 2 3 4 5 6 7 8 9 10]
// run: whole(150, 0, 149), noise(150)
kernel depths_in_a_tree(parent: &[u32], depth: &mut [i32]) {
    for i in 0..parent.len() { depth[i] = depth[parent[i]] + 1; }
}

// after vectorize on avx2: has scatter
// run: [2 -1 0 2 -1 1 -1 -1 3], [1 2 3 4 5 6 7 8 9], zeros(4) => y = [3.0 6.0 4.0 9.0]
// run: whole(150, -9, 40), noise(150), noise(41)
// run: whole(150, -9, 40), noise(150), noise(39)
kernel place_the_valid(at: &[i32], x: &[f32], y: &mut [f32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..at.len() {
        if at[i] < 0 { continue; }
        y[at[i]] = x[i];
    }
}

// after vectorize on avx2: has scatter
// run: [6 4 3 3 0 5 3 3 1 6 5 4 1 5 4 2 3 2 0], zeros(7) => y = [18 12 17 16 14 13 9]
// run: whole(150, 0, 40), noise(40)
kernel later_store_wins(at: &[i32], y: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..at.len() { y[at[i]] = i as i32; }
}

// after vectorize on avx2: has lookup
// run: [191 127 51 108 150 156 137 39 85 39 211 94 115 32 208 213 118 217 247 125 154 214 143 43 169 95 215 15 76 59 151 94 222 97 166], [9 1 5 1 0 7 2 8 1 5 3 7 6 3 9 7], zeros(35) => y = [7 8 1 2 5 5 1 5 7 5 3 7 8 5 3 3 8 3 7 8 5 3 1 5 3 7 3 9 0 1 5 7 3 2 3]
// run: noise(150), noise(16), zeros(150)
kernel hex_digits(x: &[u8], digit: &[u8; 16], y: &mut [u8]) {
    for i in 0..x.len() { y[i] = digit[x[i] >> 4]; }
}

// after vectorize on avx2: has lookup
// run: [26 3 0 6 21 5 3 2 10 4 11 19 24 3 18 24 14 23 10 26 24 25 5 22 28 29 17 30 18 20 27 30 27 3 11] => x = [5 7 2 17 13 13 7 5 5 11 7 7 2 7 5 2 17 19 5 5 2 3 13 17 11 13 3 17 5 11 7 17 7 7 7]
// run: noise(150)
kernel constant_table(x: &mut [u8]) {
    for i in 0..x.len() { x[i] = PRIMES[x[i] % 8]; }
}

const PRIMES: [u8; 8] = [2, 3, 5, 7, 11, 13, 17, 19];

// Near miss: the loop writes the table.
// after vectorize on avx2: lacks lookup
// run: [1 1 3 3 5 5 2 7 1 3 6 8 7 6 0 1 9 5 2 0 7 6 5 1 7 4 0 1 7 5 3 5 6 2 4], [1 2 3 4] => table = [3 10 4 12]
kernel table_that_changes(x: &[u8], table: &mut [u8; 4]) {
    for i in 0..x.len() { table[x[i] & 3] += table[(x[i] + 1) & 3] & 1; }
}

// Near miss: a gather and a scatter would lose the updates that collide.
// after vectorize on avx2: lacks scatter
// run: [3 0 0 2 3 2 0 3 0 1 3 1 2 0 1 2 0 3 3], [3 9 7 4 2 8 6 3 2 1 3 6 1 1 5 9 8 7 9], zeros(4) => total = [33 12 22 27]
// run: whole(150, 0, 5), noise(150), noise(6)
kernel weighted_histogram(bin: &[i32], weight: &[i32], total: &mut [i32]) {
    for i in 0..bin.len() { total[bin[i]] += weight[i]; }
}

// report on avx2: has lanes, interleave
// run: [20 13 55 49 113 3 120 132 21 71 120 130 5 13 40 100 128 111 9], zeros(4) => count = [2 5 4 8]
// run: whole(150, 0, 999), zeros(4)
kernel histogram_of_roots(x: &[f32], count: &mut [i32; 4]) {
    for i in 0..x.len() { count[(sqrt(x[i]) / 3.0) as i32 & 3] += 1; }
}

// report on avx2: has lanes, interleave
// run: [27 3 53 98 92 52 55 48 1 96 21 43 18 38 99 24 54 9 47], zeros(4) => best = [96 53 98 99]
// run: noise(150), zeros(4)
kernel greatest_of_each_group(x: &[i32], best: &mut [i32; 4]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() { best[x[i] & 3] = max(best[x[i] & 3], x[i]); }
}

// Each stride that could be 1 has a version, and its loops say which.
// report on avx2: has version Layout(1) true: 8 lanes
// report on avx2: has version Layout(2) true: 8 lanes
// report on avx2: has version Layout(0)
// run: 20, 1, noise(400), noise(20), zeros(20)
// run: 1, 20, noise(400), noise(20), zeros(20)
// run: 40, 2, noise(800), noise(20), zeros(20)
kernel any_layout(r: index, c: index, a: &[i32; m stride r, n stride c], x: &[i32; n], y: &mut [i32; m]) {
    for i in 0..m {
        let mut sum = 0;
        for j in 0..n { sum += a[i, j] * x[j]; }
        y[i] = sum;
    }
}
