// What one iteration waits for in the one before.

// The newest output is the factor of the last operation.
// report on avx512 avx2: has bound by Latency
// The chain is then one operation long, so running the rest in vectors gains nothing.
// report on avx512 avx2: has scalar, interleave 1
// run: [1 2 0 1 3 1], [0 0 1 2 1 1], [0 0 2 1 1 2], [1 1 0 0 0 0] => out = [1.0 1.0 3.0 8.0 14.0 31.0]
kernel resonator(input: &[f32], p: &[f32], q: &[f32], out: &mut [f32]) {
    for t in 2..input.len() { out[t] = input[t] + p[t] * out[t - 1] + q[t] * out[t - 2]; }
}

// report: has FloatInduction
// report: lacks Scan
// run: 0.5, [2 2 2 2 2], zeros(5) => wet = [2.0 3.0 4.0 5.0 6.0]
// run: 0.25, whole(150, -9, 9), zeros(150)
kernel fade_in(step: f32, dry: &[f32], wet: &mut [f32]) {
    #pragma fp fast
    let mut gain: f32 = 1.0;
    for t in 0..dry.len() {
        wet[t] = gain * dry[t];
        gain += step;
    }
}

// The last value is wanted, the step is computed in the loop, and it may be infinite.
// report: has FloatInduction
// run: 0.25, zeros(40) => (-17.0)
// run: inf, zeros(3) => y = [3.0 -inf -inf]
// run: 1.0, zeros(0) => (3.0)
kernel count_down(step: f64, y: &mut [f64]) -> f64 {
    #pragma fp algebra no_ninf
    let mut level: f64 = 3.0;
    for t in 0..y.len() {
        y[t] = level;
        level -= 2.0 * step;
    }
    level
}

// No operation has made the first element, so `ninf` and `nnan` assume nothing of it.
// report: has FloatInduction
// run: inf, zeros(1) => y = [3.0]
// run: -inf, zeros(40) => y = [3.0
// run: NaN, zeros(40) => y = [3.0
kernel first_of_a_ramp(step: f32, y: &mut [f32]) {
    #pragma fp fast
    let mut level: f32 = 3.0;
    for t in 0..y.len() { y[t] = level; level += step; }
}

// A named value is rounded once for all its uses, so each bin begins where the one before ends.
// report: has FloatInduction
// run: 0.1, zeros(70), zeros(70) => (0, true)
kernel bins(step: f32, low: &mut [f32], high: &mut [f32]) -> (index, bool) {
    let mut edge: f32 = 3.0;
    for t in 0..low.len() {
        #pragma fp fast
        low[t] = edge;
        edge += step;
        high[t] = edge;
    }
    let mut gaps = 0;
    for t in 1..low.len() { if low[t] != high[t - 1] { gaps += 1; } }
    (gaps, edge == high[low.len() - 1])
}

// Nor is it fused into an addition that uses it.
// report: has FloatInduction
// run: 0.1, [0 0.1 0.2 0.3 0.4 0.5 0.6 0.7], zeros(8) => y = [0.0 0.0 0.0 0.0 0.0 0.0 0.0
kernel distance_from_a_ramp(step: f32, x: &[f32], y: &mut [f32]) {
    #pragma fp fast
    let mut level: f32 = 0.0;
    for t in 0..x.len() { y[t] = level - x[t]; level += step; }
}

// report: has FloatInduction
// run: 0.5, 20.0, zeros(100) => (20.5)
// run: 0.5, 90.0, zeros(100) => (50.0)
kernel ramp_to_a_limit(step: f32, limit: f32, y: &mut [f32]) -> f32 {
    #pragma fp fast
    let mut level: f32 = 0.0;
    for t in 0..y.len() { y[t] = level; level += step; if level > limit { break; } }
    level
}

// Near misses: no `algebra`, and a value that is rounded in each iteration.
// report: lacks FloatInduction
// run: 0.1, zeros(50), zeros(50)
kernel rounded_ramps(step: f32, x: &mut [f32], y: &mut [f32]) {
    let mut a: f32 = 0.0;
    for t in 0..x.len() { x[t] = a; a += step; }
    let mut b: f32 = 0.0;
    for t in 0..y.len() { y[t] = b; b = fp(fast) { (b + step) }; }
}

// The choice is between the term and a zero that changes no sum.
// prepare on avx2 neon: has select * -0:f32
// prepare on avx512 sve: lacks select * -0:f32
// run: whole(150, -9, 9), 2.0
// run: [-1 -2 -3 -4 -5 -6 -7 -8 -9 -1 -2 -3 -4 -5 -6 -7 -8], -0.0 => (-0.0)
kernel sum_positive(x: &[f32], first: f32) -> f32 {
    let mut sum = first;
    for i in 0..x.len() { if x[i] > 0.0 { sum += x[i]; } }
    sum
}

// Parentheses, or a name, keep a conditional sum in order.
// report: lacks Reduction
// run: [1e8 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1]
kernel ordered_positives(x: &[f32]) -> (f32, f32) {
    let mut first: f32 = 0.0;
    for i in 0..x.len() { if x[i] > 0.0 { first = (first + x[i]); } }
    let mut second: f32 = 0.0;
    for i in 0..x.len() { let more = second + x[i]; if x[i] > 0.0 { second = more; } }
    (first, second)
}

// run: noise(150), noise(150)
kernel strict_debits(x: &[f32], y: &mut [f32]) {
    #pragma fp strict
    let mut left: f32 = -0.0;
    for i in 0..x.len() { if x[i] < 1.0 { left -= x[i]; } y[i] = left; }
}
