// Neighbouring loops become one where their dependences allow.

// report on avx2: has 2 of Fused
// run: 37, 2.0, whole(37, -9, 9), whole(37, -9, 9), whole(37, -9, 9)
kernel descend(n: index, step: f32, q: &[f32; n], r: &mut [f32; n], x: &mut [f32; n]) -> f32 {
    for i in 0..n { x[i] += step * r[i]; }
    for i in 0..n { r[i] -= step * q[i]; }
    let mut norm = 0.0;
    for i in 0..n { norm += r[i] * r[i]; }
    norm
}

// What is computed from the first loop's result waits.
// report on avx2: has Fused
// run: 37, noise(37)
kernel two_sums(n: index, x: &[u32; n]) -> u32 {
    let mut low: u32 = 0;
    for i in 0..n { low ^= x[i]; }
    let scaled = 3 * low;
    let mut high: u32 = 0;
    for i in 0..n { high = max(high, x[i]); }
    scaled + high
}

// Near miss: the second loop needs all of the first.
// report: lacks Fused
// run: 37, noise(37)
kernel centred(n: index, x: &mut [u32; n]) {
    let mut total: u32 = 0;
    for i in 0..n { total += x[i]; }
    for i in 0..n { x[i] -= total; }
}

// Near misses: the second loop reads ahead of the first, or writes what the first has yet to read.
// report: lacks Fused
// run: 37, noise(37), noise(37)
kernel reads_ahead(n: index, x: &mut [u32; n], y: &mut [u32; n]) {
    for i in 0..n - 1 { x[i] *= 3; }
    for i in 0..n - 1 { y[i] = x[i] + x[i + 1]; }
}

// report: lacks Fused
// run: 37, noise(37), noise(37)
kernel copies_back(n: index, x: &mut [u32; n], y: &mut [u32; n]) {
    for i in 1..n { y[i] = x[i] + x[i - 1]; }
    for i in 1..n { x[i] = y[i]; }
}
