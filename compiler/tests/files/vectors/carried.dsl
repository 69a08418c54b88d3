// Values from earlier iterations, in scalars or in memory.

// report on avx2: has FirstOrderRecurrence
// after vectorize on avx2: has splice
// run: [3 5 7 6 2 2 0 5 1 9 0 1 1 8 9 7 3 6 7] => x = [3 11 20 25 21 12 6 7 11 16 19 10 3 11 26 33 26 19 22]
// run: noise(150)
kernel rotating_window(x: &mut [i32]) {
    let mut older: i32 = 0;
    let mut old: i32 = 0;
    for i in 0..x.len() {
        let new = x[i];
        x[i] = older + 2 * old + new;
        older = old;
        old = new;
    }
}

// report on avx2: has FirstOrderRecurrence
// run: [1 1 0 0 1 0 0 1 0 0 0 1 0 0 1 1 0 1 1] => (11)
// run: whole(150, 0, 2)
kernel count_runs(x: &[i32]) -> i32 {
    let mut runs: i32 = 0;
    let mut last: i32 = -1;
    for i in 0..x.len() {
        if x[i] != last { runs += 1; }
        last = x[i];
    }
    runs
}

// Near miss: the carried value is made from itself.
// report on avx2: lacks FirstOrderRecurrence
// run: [78 90 44 49 48 17 92 45 82 37 80 55 46 66 4 75 73 27 94] => x = [78 125 18 56 44 7 95 2 83 12 86 28 32 82 45 93 103 40 74]
kernel previous_result(x: &mut [i32]) {
    let mut last: i32 = 0;
    for i in 0..x.len() { x[i] ^= last >> 1; last = x[i]; }
}

// report on avx2: has lanes, interleave
// run: [2 6 1 1 0 0 2 3 3 0 7 7 5 0 6 7 4 9 6 5 7 7 1 3 2 2 1] => x = [2 6 1 1 0 0 2 3 5 6 8 8 5 0 8 10 9 15 14 13 12 7 9 13 11 17 15]
// run: noise(150)
kernel eight_apart(x: &mut [i32]) {
    for i in 8..x.len() { x[i] += x[i - 8]; }
}

// report on avx2: has lanes, interleave
// report on avx2: has Tests*
// run: 9, [5 6 7 2 8 4 1 4 2 4 3 0 7 0 5 5 5 0 0 7 7 2 1 5 4 7 3] => x = [5 6 7 2 8 4 1 4 2 9 9 7 9 8 9 6 9 2 9 16 14 11 9 14 10 16 5]
// run: 0, noise(150)
// run: 1, noise(150)
// run: 7, noise(150)
// run: 8, noise(150)
// run: 40, noise(150)
kernel run_time_distance(gap: index, x: &mut [i32]) {
    for i in 0..x.len() - gap { x[i + gap] += x[i]; }
}

// report on avx2: has lanes, interleave
// run: noise(150)
kernel lagged_fibonacci(state: &mut [u32]) {
    for i in 0..state.len() - 55 { state[i + 55] = state[i] + state[i + 31]; }
}

// report on avx2: has lanes, interleave
// run: 2, 2, 9, [1 2 0 0 0 0 0 0 0 0 0 0] => window = [1 2 1 2 1 2 1 2 1 2 1 0]
// run: 31, 40, 100, noise(150)
// run: 32, 40, 100, noise(150)
// run: 130, 130, 170, noise(300)
kernel copy_a_match(distance: index, at: index, length: index, window: &mut [u8]) {
    for k in 0..length { window[at + k] = window[at + k - distance]; }
}

// Near miss: four lanes would read what they have yet to store.
// report on avx2: lacks 8 lanes
// report on avx2: lacks 4 lanes
// run: [2 0 3 0 9 3 1 9 6 5 4 2 7 5 4 1 7 2 3] => x = [2 0 3 2 9 6 3 18 12 8 22 14 15 27 18 16 34 20 19]
// run: noise(150)
kernel three_apart(x: &mut [i32]) {
    for i in 3..x.len() { x[i] += x[i - 3]; }
}

// report on avx2: has lanes, interleave
// report on avx2: lacks Serial*
// report on avx2: lacks Scalarized
// run: [2 3 0 9 6 4 0 7 0 7 6 2 0 0 8 8 9 5 1], zeros(19), zeros(19) => a = [0 1 7 1 19 13 9 1 15 1 15 13 5 1 1 17 17 19 11], b = [0 6 0 18 12 8 0 14 0 14 12 4 0 0 16 16 18 10 2]
// run: noise(150), noise(150), noise(150)
kernel statements_trade_places(x: &[i32], a: &mut [i32], b: &mut [i32]) {
    for i in 1..x.len() {
        a[i] = b[i - 1] + 1;
        b[i] = 2 * x[i];
    }
}

// report on avx2: has lanes, interleave
// report on avx2: lacks Serial*
// report on avx2: lacks Scalarized
// run: [1 2 3 4 5 6 7 8 9 10], [1 1 1 1 1 1 1 1 1 1] => a = [3 3 3 3 3 3 3 3 3 10], b = [3 4 5 6 7 8 9 10 11 1]
// run: noise(150), noise(150)
kernel load_goes_first(a: &mut [i32], b: &mut [i32]) {
    for i in 0..a.len() - 1 {
        a[i] = 3 * b[i];
        b[i] = a[i + 1] + 1;
    }
}

// Near miss: each statement needs the other, so no order serves.
// report on avx2: lacks lanes, interleave
// run: zeros(6), [1 0 0 0 0 0] => a = [0 2 5 26 677 458330], b = [1 4 25 676 458329 -387008604]
// run: noise(150), noise(150)
kernel statements_form_a_cycle(a: &mut [i32], b: &mut [i32]) {
    for i in 1..a.len() {
        a[i] = b[i - 1] + 1;
        b[i] = a[i] * a[i];
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Serial*
// run: [16 1 1 4 1 4 1 16 1 16 1 4 4 1 1 4 4 4 4], zeros(19) => y = [1.0 3.0 2.0 0.0 1.0 0.5 0.0 1.0 3.0 0.25 0.0 1.0 0.0 1.0 0.0 1.0 0.0 1.0 0.0]
// run: whole(150, 1, 99), zeros(150)
kernel one_true_recurrence(x: &[f32], y: &mut [f32]) {
    let mut level: f32 = 0.0;
    for i in 0..x.len() {
        level = abs(level - sqrt(x[i]));
        y[i] = level / sqrt(x[i]);
    }
}

// report on avx2: has lanes, interleave
// report on avx2: has Serial*
// run: noise(150), zeros(150)
kernel hash_beside_a_map(x: &[u32], y: &mut [f32]) -> u32 {
    #pragma fp strict
    let mut hash: u32 = 2166136261;
    for i in 0..x.len() {
        y[i] = sqrt(x[i] as f32) / 7.0;
        hash = (hash ^ x[i]) * 16777619;
    }
    hash
}

// The stored vector stays in a register.
// after carry_vectors on avx2: has <8 x i32> = loop.vector
// run: noise(150)
kernel undo_deltas_by_eight(x: &mut [i32]) {
    for i in 8..x.len() { x[i] += x[i - 8]; }
}

// A wider load would lie across two recent stores.
// report on avx2: has 4 lanes
// run: noise(150)
kernel undo_deltas_by_twelve(x: &mut [i32]) {
    for i in 12..x.len() { x[i] += x[i - 12]; }
}
