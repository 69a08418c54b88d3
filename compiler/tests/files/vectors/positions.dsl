// Loops that find where something is.

// report on avx2: has Argmin*
// run: [2 4 3 2 4 2 1 2 5 5 4 2 2 1 1 2 2 2 NaN] => (9, 5.0)
// run: noise(150)
kernel last_argmax_by_selects(x: &[f32]) -> (index, f32) {
    let mut at = -1;
    let mut best = f32::NEG_INFINITY;
    for i in 0..x.len() {
        let wins = best <= x[i];
        at = if wins { i } else { at };
        best = if wins { x[i] } else { best };
    }
    (at, best)
}

// report on avx2: has Argmin*
// run: [2 3 3 2 5 2 2 2 4 3 1 3 4 2 2 3 1 3 3] => (16)
// run: whole(150, 0, 60)
kernel argmin_backwards(x: &[i32]) -> index {
    let mut at = -1;
    let mut least = i32::MAX;
    for i in (0..x.len()).rev() {
        if x[i] >= least { continue; }
        least = x[i];
        at = i;
    }
    at
}

// Near miss: the winner depends on the order of the candidates.
// report on avx2: lacks Argmin*
// run: [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18] => (16, 16)
kernel better_by_a_margin(x: &[i32]) -> (index, i32) {
    let mut at = 0;
    let mut best: i32 = 0;
    for i in 0..x.len() {
        if x[i] > best + 3 { best = x[i]; at = i; }
    }
    (at, best)
}

// report on avx2: has SearchesBackward
// run: [9 9 0 9 5 1 4 5 4 7 5 2 7 7 2 1 3 5 7] => (14)
// run: noise(150)
kernel last_even(x: &[i32]) -> index {
    let mut at = -1;
    for i in 0..x.len() {
        if x[i] & 1 == 0 { at = i; }
    }
    at
}

// report on avx2: has SearchesBackward
// run: [0 1 0 2 1 1 0 2 1 1 1 2 0 1 0 1 1 1 1], [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18] => (11.0)
// run: whole(150, 0, 20), noise(150)
kernel value_at_last_key(key: &[i32], value: &[f32]) -> f32 {
    let mut found: f32 = -1.0;
    for i in 0..key.len() { found = if key[i] != 2 { found } else { value[i] }; }
    found
}

// Near miss: the condition reads the position.
// report on avx2: lacks FindsLast
// report on avx2: lacks SearchesBackward
// run: [8 4 7 4 3 9 4 9 6 5 7 5 7 5 9 6 3 7 8] => (15)
kernel match_depends_on_the_last(x: &[i32]) -> index {
    let mut at = 0;
    for i in 0..x.len() {
        if x[i] as index <= i - at { at = i; }
    }
    at
}

// report on avx2: has lanes, interleave
// report on avx2: has Reduction
// run: [3 3 1 4 1 2 3 5 5 3 2 3 3 6 5 1 3 7 1] => (true, true)
// run: whole(150, 0, 6)
kernel any_and_all(x: &[i32]) -> (bool, bool) {
    let mut any = false;
    let mut all = true;
    for i in 0..x.len() {
        any |= x[i] == 7;
        all = all && x[i] > 0;
    }
    (any, all)
}

// Near miss: a later element clears the flag, so it is neither "any" nor "all".
// report on avx2: lacks Reduction
// run: [0 1 0 0 0 0 0 0 0 2 0 0 0 0 0 0 0 0 0] => (false)
// run: [0 2 0 0 0 0 0 0 0 1 0 0 0 0 0 0 0 0 0] => (true)
// run: whole(150, 0, 20)
kernel set_and_cleared(x: &[i32]) -> bool {
    let mut open = false;
    for i in 0..x.len() { open = open && x[i] != 2 || x[i] == 1; }
    open
}

// report on avx2: has lanes, interleave
// report on avx2: lacks Serial*
// report on avx2: lacks Scalarized
// run: [6 3 3 2 1 6 2 6 6 NaN 3 4 2 6 1 1 5 5 4] => (true)
// run: whole(150, 0, 6) => (false)
kernel any_by_a_flag(x: &[f32]) -> bool {
    let mut seen = false;
    for i in 0..x.len() {
        if x[i].is_nan() { seen = true; }
    }
    seen
}

// With other work to do, the loop cannot start from the end.
// report on avx2: has FindsLast
// run: whole(150, 0, 40), zeros(150)
kernel last_zero_while_copying(x: &[i32], y: &mut [i32]) -> i64 {
    let mut at: i64 = -1;
    for i in 0..x.len() {
        y[i] = 2 * x[i];
        if x[i] == 0 { at = i as i64; }
    }
    at
}

// report on avx2 neon: has Argmin*
// run: [1.0 5.0 2.0 5.0] => (1)
// run: [1.0 5.0 NaN 2.0 0.0] => (3)
// run: whole(200, -99, 99)
// run: [0.0 NaN 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 -1.0]
kernel greatest_by_skipping(x: &[f32]) -> index {
    let mut at = 0;
    let mut best = x[0];
    for i in 1..x.len() {
        if x[i] <= best { continue; }
        best = x[i];
        at = i;
    }
    at
}

// report on avx2 neon: lacks Scan
// run: [3 1 4 1 5 9 2 6] => (1, 5)
// run: whole(200, -99, 99)
kernel least_or_else_greatest(x: &[i32]) -> (index, index) {
    let mut low = x[0];
    let mut high = x[0];
    let mut low_at = 0;
    let mut high_at = 0;
    for i in 1..x.len() {
        if x[i] < low { low = x[i]; low_at = i; } else if x[i] > high { high = x[i]; high_at = i; }
    }
    (low_at, high_at)
}

// Near miss: from these starts an element can be beyond both.
// run: [9 8 7 6 5 4 3 2 1 0 -1 -2 -3 -4 -5 -6 -7] => (-7, -2147483648)
// run: whole(200, -99, 99)
kernel greatest_of_the_others(x: &[i32]) -> (i32, i32) {
    let mut low = i32::MAX;
    let mut high = i32::MIN;
    for i in 0..x.len() {
        if x[i] < low { low = x[i]; } else if x[i] > high { high = x[i]; }
    }
    (low, high)
}
