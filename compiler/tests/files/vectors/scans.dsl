// Running values that the loop reads.

// report on avx2: has Scan
// run: [6 6 2 9 9 4 4 7 4 6 0 5 4 7 4 2 7 0 1] => (87), x = [0 6 12 14 23 32 36 40 47 51 57 57 62 66 73 77 79 86 86]
// run: noise(150)
kernel exclusive_sum_in_place(x: &mut [i32]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() {
        let value = x[i];
        x[i] = sum;
        sum += value;
    }
    sum
}

// report on avx2: has Scan
// run: [9 7 3 4 0 2 6 0 7 8 8 4 3 7 0 3 7 4 2 4 4 7 9 7 8 9 1 0 2 4 4 8 5 9 4 8 0] => x = [9 14 13 9 9 11 13 13 10 2 10 14 13 10 10 9 14 10 8 12 8 15 6 1 9 0 1 1 3 7 3 11 14 7 3 11 11]
// run: noise(150)
kernel running_xor_through_memory(x: &mut [u8]) {
    for i in 1..x.len() { x[i] ^= x[i - 1]; }
}

// report on avx2: has Scan
// run: [3 3 4 8 9 9 7 7 8 11 14 14 17 13 19 19 17 17 21], zeros(19) => y = [3 3 4 7 7 7 7 7 8 11 13 13 13 13 17 17 17 17 21]
// run: noise(150), zeros(150)
kernel suffix_minimum(x: &[i32], y: &mut [i32]) {
    let mut least = i32::MAX;
    for i in (0..x.len()).rev() {
        if x[i] < least { least = x[i]; }
        y[i] = least;
    }
}

// report on avx2: has Scan
// run: [-1 2 2 2 2 2 2 -1 -1 -1 -1 2 2 1 -1 -1 1 -1 1], zeros(19) => y = [-1.0 -2.0 -4.0 -8.0 -16.0 -32.0 -64.0 64.0 -64.0 64.0 -64.0 -128.0 -256.0 -256.0 256.0 -256.0 -256.0 256.0 256.0]
kernel running_product(x: &[f32], y: &mut [f32]) {
    #pragma fp fast
    let mut product: f32 = 1.0;
    for i in 0..x.len() { product *= x[i]; y[i] = product; }
}

// report on avx2: has Scan
// run: [2 2 2 2 1 1 2 2 2 1 2 1 1 1 2 1 1 1 2], [7 2 7 8 1 2 2 4 2 3 5 8 3 3 3 7 3 2 4] => y = [7.0 16.0 39.0 86.0 87.0 89.0 180.0 364.0 730.0 733.0 1471.0 1479.0 1482.0 1485.0 2973.0 2980.0 2983.0 2985.0 5974.0]
kernel varying_recurrence(a: &[f32], y: &mut [f32]) {
    #pragma fp fast
    for i in 1..y.len() { y[i] += a[i] * y[i - 1]; }
}

// report on avx2: has Scan
// run: [1 9 2 7 2 5 1 2 7 3 1 7 2 6 8 8 6 6 1], zeros(19) => y = [1.0 7.0 -12.0 31.0 -60.0 125.0 -249.0 500.0 -993.0 1989.0 -3977.0 7961.0 -15920.0 31846.0 -63684.0 127376.0 -254746.0 509498.0 -1018995.0]
kernel alternating_recurrence(x: &[f32], y: &mut [f32]) {
    #pragma fp fast
    let mut state: f32 = 0.0;
    for i in 0..x.len() { state = x[i] - 2.0 * state; y[i] = state; }
}

// report on avx2: has Scan
// run: [3 5 2 7 1 4 9 6 8 9] => (6)
// run: whole(150, -999, 999)
kernel greatest_fall(price: &[i32]) -> i32 {
    let mut peak = price[0];
    let mut fall: i32 = 0;
    for i in 0..price.len() {
        peak = max(peak, price[i]);
        fall = max(fall, peak - price[i]);
    }
    fall
}

// report on avx2: has Scan
// run: [2 3 1 4 0 5 1 1 2], zeros(10) => starts = [0 2 5 6 10 10 15 16 17 19]
// run: noise(150), zeros(151)
kernel sum_into_the_next(lengths: &[u32], starts: &mut [u32]) {
    for i in 0..lengths.len() { starts[i + 1] = lengths[i] + starts[i]; }
}

// Near miss: the recurrence is not linear.
// report on avx2: lacks Scan
// run: [1 -2 1 -4 1 -2 1 -4 1], zeros(9) => y = [1.0 -1.0 2.0 0.0 1.0 -1.0 2.0 0.0 1.0]
kernel squared_recurrence(x: &[f32], y: &mut [f32]) {
    #pragma fp fast
    let mut state: f32 = 0.0;
    for i in 0..x.len() { state = state * state + x[i]; y[i] = state; }
}

// Near miss: without `algebra`, each 1 is rounded away in turn.
// report on avx2: lacks Scan
// run: [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1], zeros(19) => y = [16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0 16777216.0]
kernel float_sum_in_order(x: &[f32], y: &mut [f32]) {
    let mut sum: f32 = 0.0;
    for i in 0..x.len() { sum += x[i]; y[i] = sum; }
}

// Near miss: a signed saturating sum is not associative.
// report on avx2: lacks Scan
// run: [-35 5 -32 75 91 59 4 72 70 88 -14 -3 -54 71 -10 -5 2 62 -36], zeros(19) => y = [-35 -30 -62 13 104 127 127 127 127 127 113 110 56 127 117 112 114 127 91]
// run: noise(150), zeros(150)
kernel saturating_running_sum(x: &[i8], y: &mut [i8]) {
    let mut sum: i8 = 0;
    for i in 0..x.len() { sum = saturating_add(sum, x[i]); y[i] = sum; }
}

// report on vectors: has Horner
// run: [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19]
// run: noise(150)
kernel string_hash(text: &[u8]) -> u32 {
    let mut hash: u32 = 5381;
    for i in 0..text.len() { hash = (hash << 5) + hash + text[i] as u32; }
    hash
}

// report on vectors: has Horner
// run: -1.0, whole(150, -9, 9)
// run: 1.6069380442589903e60, [0 0]
kernel evaluate(x: f64, coefficients: &[f64]) -> f64 {
    #pragma fp fast
    let mut value: f64 = 3.0;
    for i in (0..coefficients.len()).rev() { value = value * x + coefficients[i]; }
    value
}

// Near miss: the factor changes.
// report on avx2: lacks Horner
// run: noise(150), noise(150)
kernel mixed_radix(radix: &[u32], digit: &[u32]) -> u32 {
    let mut value: u32 = 0;
    for i in 0..digit.len() { value = value * radix[i] + digit[i]; }
    value
}

// report on avx2 avx512 neon: has Scan
// run: [0 0 1 0 0], [1 2 3 4 5], zeros(5) => y = [1 3 3 7 12]
// run: whole(200, 0, 2), noise(200), zeros(200)
kernel sum_of_each_segment(starts: &[u8], x: &[i32], y: &mut [i32]) {
    let mut sum: i32 = 0;
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        if starts[i] != 0 { sum = 0; }
        sum += x[i];
        y[i] = sum;
    }
}

// A backward scan works on the lanes as they lie in memory.
// after vectorize on avx2: has shuffle
// run: [1 2 3], zeros(3), zeros(3) => sums = [6 5 3], mixed = [34 11 3]
// run: noise(131), zeros(131), zeros(131)
kernel suffixes(x: &[u32], sums: &mut [u32], mixed: &mut [u32]) {
    let mut sum: u32 = 0;
    let mut mix: u32 = 0;
    #pragma clang loop vectorize(enable)
    for i in (0..x.len()).rev() {
        sum += x[i];
        mix = 3 * mix + x[i];
        sums[i] = sum;
        mixed[i] = mix;
    }
}

// A restart discards the running value, whatever that is.
// report on vectors: has Scan
// run: [0 0 1 0 1 0 0 0 0 1 0 0 0 0 0 0 0 0 1 0], [1 inf 1 2 3 4 NaN 6 7 8 9 1 2 3 4 5 -inf 7 8 9], zeros(20)
kernel segments_with_infinities(head: &[u8], x: &[f32], y: &mut [f32]) {
    #pragma fp algebra no_nnan no_ninf
    let mut sum: f32 = 0.0;
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let term = x[i];
        sum = if head[i] != 0 { term } else { sum + term };
        y[i] = sum;
    }
}

// report on vectors: has Scan
// run: [0 0 1 0 1 0 0 0 0 1 0 0], [1 2 1 NaN 2 1 2 1 1 2 NaN 1], [1 2 3 4 5 6 7 8 9 1 2 inf], zeros(12)
kernel discounted_returns(done: &[u8], gamma: &[f32], reward: &[f32], y: &mut [f32]) {
    #pragma fp algebra no_nnan no_ninf
    let mut later: f32 = 0.0;
    #pragma clang loop vectorize(enable)
    for i in (0..y.len()).rev() {
        let (factor, own) = (gamma[i], reward[i]);
        later = if done[i] != 0 { own } else { factor * later + own };
        y[i] = later;
    }
}

// run: [-0.0 -0.0 -0.0 -0.0 -0.0 -0.0 -0.0 -0.0 -0.0], zeros(9)
kernel running_signed_zeros(x: &[f32], y: &mut [f32]) {
    #pragma fp algebra no_nsz
    let mut sum: f32 = -0.0;
    for i in 0..x.len() { sum += x[i]; y[i] = sum; }
}
