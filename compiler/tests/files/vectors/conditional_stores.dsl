// Conditional stores that write only what the source writes.

// report on vectors: has lanes
// report: lacks Scalarized
// run: noise(77), noise(77), noise(77)
// run: noise(77), noise(77), noise(50)
kernel stored_again(x: &[i32], y: &mut [i32], z: &mut [i32]) {
    for i in 0..x.len() {
        y[i] = x[i] + 1;
        if x[i] < 0 { y[i] = 5; }
        z[i] = y[i] * 3;
    }
}

// run: whole(77, -5, 5), noise(78), noise(77)
kernel two_conditions(x: &[i32], y: &mut [i32], z: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        if x[i] < 0 { y[i] = 1; }
        z[i] = y[i] + y[i + 1];
        if x[i] & 1 == 0 { y[i] += 2; }
    }
}

// run: whole(40, 0, 0), noise(320), zeros(0)
// run: [0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 4 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 129 0 0 0], noise(320), zeros(3)
// run: noise(40), noise(320), zeros(320)
kernel sparse_filter(bits: &[u8], x: &[f32], y: &mut [f32]) -> index {
    let mut k: index = 0;
    #pragma clang loop vectorize_width(8) interleave_count(4)
    for i in 0..x.len() { if (bits[i / 8] >> (i % 8) as u8) & 1 != 0 { y[k] = x[i]; k += 1; } }
    k
}

// The same, a word at a time.
// run: [0 9223372036854775809 0 4], noise(256), zeros(3)
// run: noise(4), noise(256), zeros(256)
kernel sparse_words(bits: &[u64], x: &[f32], y: &mut [f32]) -> index {
    let mut k: index = 0;
    for w in 0..bits.len() {
        #pragma clang loop vectorize_width(8) interleave_count(4)
        for b in 0..64 { if (bits[w] >> b as u64) & 1 != 0 { y[k] = x[64 * w + b]; k += 1; } }
    }
    k
}
