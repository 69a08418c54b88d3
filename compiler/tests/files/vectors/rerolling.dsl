// A sum that is written out for each member of a record becomes a plain one.

// reroll in loops on avx2: has 1 of load a0
// run: 2, [1 2 3 4 5 6], [1 1 1 2 2 2] => (36.0)
// fast: 37, whole(111, -9, 9), whole(111, -9, 9)
kernel three_phases(n: index, volts: &[f32; n, 3], amps: &[f32; n, 3]) -> f32 {
    let mut watts = 0.0;
    for t in 0..n {
        watts += volts[t, 0] * amps[t, 0] + volts[t, 1] * amps[t, 1] + volts[t, 2] * amps[t, 2];
    }
    watts
}

// reroll in loops on avx2: has 1 of load a0
// run: 1, 3, [1 2 3 4 5 6 7 8 9] => (39)
// run: 2, 1, [1 2 3 4 5 6 7 8 9] => (0)
kernel in_statements(first: index, end: index, x: &[u8]) -> u32 {
    let mut total: u32 = 0;
    for t in first..end {
        total += x[3 * t + 2] as u32;
        total += x[3 * t] as u32;
        total += x[3 * t + 1] as u32;
    }
    total
}

// Near misses: a member is left out, one is taken twice, and one is scaled.
// run: 37, noise(148)
kernel near_misses(n: index, x: &[u32; 4 * n]) -> (u32, u32, u32) {
    let mut a: u32 = 0;
    let mut b: u32 = 0;
    let mut c: u32 = 0;
    for t in 0..n { a += x[4 * t] + x[4 * t + 1] + x[4 * t + 2]; }
    for t in 1..n { b += x[3 * t] + x[3 * t + 1] + x[3 * t + 1]; }
    for t in 2..n { c += x[3 * t] + x[3 * t + 1] + 2 * x[3 * t + 2]; }
    (a, b, c)
}

// Parentheses round each record's total.
// run: 2, [16777216 1 1 -16777216 0 0] => (0.0)
kernel rounded(n: index, x: &[f32; n, 3]) -> f32 {
    let mut total = 0.0;
    for t in 0..n { total += ((x[t, 0] + x[t, 1]) + x[t, 2]); }
    total
}
