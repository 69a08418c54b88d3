// True recurrences that most steps run on whole vectors, and searches that are rewritten first.

// report on avx2 avx512: has SerialIfColliding
// run: whole(150, 0, 900), whole(150, 1, 9), whole(900, 1, 9)
// run: whole(150, 0, 5), whole(150, 1, 9), whole(5, 1, 9)
// run: whole(150, 0, 900), whole(150, 1, 9), whole(850, 1, 9)
kernel settle(at: &[u32], x: &[f32], y: &mut [f32]) {
    #pragma fp strict
    for i in 0..at.len() { y[at[i]] = ln(y[at[i]] + x[i]); }
}

// Near miss: an iteration reads one element and writes another.
// report on avx2: lacks SerialIfColliding
// run: whole(150, 0, 20), whole(21, 1, 9)
kernel pass_on(at: &[u32], y: &mut [f32]) {
    #pragma fp strict
    for i in 0..at.len() { y[at[i] + 1] = ln(y[at[i]] + 2.0); }
}

// report on avx2 avx512: has SerialIfChanged
// run: [1 -3 2 3 -1 0 1 2 -2 1 1] => (-3.0)
// run: noise(150)
kernel loudest_sample(x: &[f32]) -> f32 {
    let mut loudest: f32 = 0.0;
    for i in 0..x.len() {
        if abs(x[i]) > abs(loudest) { loudest = x[i]; }
    }
    loudest
}

// report on avx2: has SerialIfChanged
// run: noise(150)
// run: []
kernel nearest_without_a_start(d: &[f32]) -> i64 {
    let mut at: i64 = -1;
    let mut least: f32 = 0.0;
    for i in 0..d.len() {
        if at < 0 || d[i] < least { least = d[i]; at = i as i64; }
    }
    at
}

// Near miss: a trigger flips at any rate.
// report on avx2: lacks SerialIfChanged
// run: whole(150, -9, 9), zeros(150)
kernel trigger(x: &[i32], out: &mut [u8]) {
    let mut high = false;
    for i in 0..x.len() {
        high = if high { x[i] > -3 } else { x[i] > 3 };
        out[i] = high as u8;
    }
}

// report on vectors: has ArgminAfterLoop
// run: [4 2 7 2 1 9 1 5 5 5 5] => (4)
// run: noise(150)
kernel argmin_by_subscript(x: &[f32]) -> index {
    let mut at = 0;
    for i in 1..x.len() {
        if x[i] < x[at] { at = i; }
    }
    at
}

// Its stamps each stand for several steps.
// report on vectors: has ArgminAfterLoop
// run: whole(3000, 0, 250)
// run: whole(3000, 0, 1)
kernel last_brightest(x: &[u8]) -> index {
    let mut at = 0;
    let mut best: u8 = 0;
    for i in 0..x.len() {
        if x[i] >= best { best = x[i]; at = i; }
    }
    at
}

// The second array may end once the answer is known.
// report on avx2: has Reduction
// run: whole(150, 0, 9), whole(150, 9, 20)
// run: whole(150, 0, 99), whole(100, 9, 20)
kernel all_below(x: &[u8], limit: &[u8]) -> bool {
    let mut holds = true;
    for i in 0..min(x.len(), limit.len()) { holds = holds && x[i] < limit[i]; }
    holds
}

// report on avx2: has lanes
// run: [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 18] => (false)
// run: zeros(150) => (true)
kernel is_sorted(x: &[f64]) -> bool {
    let mut holds = true;
    let mut i = 1;
    while holds && i < x.len() {
        holds = x[i - 1] <= x[i];
        i += 1;
    }
    holds
}

// report on vectors: has SearchesBackward
// run: [5 1 5 2 5 5] => (3, 4)
// run: whole(150, 0, 200)
// run: whole(150, 3, 200)
kernel last_small(x: &[i32]) -> (i64, i32) {
    let mut at: i64 = -1;
    let mut twice: i32 = 0;
    for i in 0..x.len() {
        if x[i] < 3 { at = i as i64; twice = 2 * x[i]; }
    }
    (at, twice)
}

// report on vectors: has Privatized
// run: whole(400, -9, 70), whole(400, -999, 999), noise(64)
// run: whole(400, 0, 50), whole(400, -999, 999), noise(50)
// run: whole(400, 0, 60), whole(400, -999, 999), noise(50)
kernel greatest_by_bin(key: &[i32], x: &[i16], greatest: &mut [i16]) {
    for i in 0..key.len() {
        let bin = clamp(key[i], 0, 63);
        greatest[bin] = max(greatest[bin], x[i]);
    }
}

// Near miss: each iteration reads the count so far.
// report on avx2: lacks Privatized
// run: noise(400), zeros(16), zeros(400)
kernel ranks(key: &[u8], count: &mut [u32], rank: &mut [u32]) {
    for i in 0..key.len() {
        rank[i] = count[key[i] & 15];
        count[key[i] & 15] += 1;
    }
}

// The inner loop must not be given an exit.
// report on avx2: has InsideVectorLoop
// run: whole(200, 0, 30), whole(20, 0, 30), noise(200), zeros(20), 20
kernel last_match_in_each_lane(x: &[f32], q: &[f32; m], t: &[f32], y: &mut [f32; m], m: index) {
    #pragma clang loop vectorize(enable)
    for c in 0..m {
        let mut at = 0;
        for i in 0..x.len() { if x[i] == q[c] { at = i; } }
        y[c] = t[at];
    }
}

// A float's bounds show that its whole part is a subscript of the table.
// report on avx2: lacks ChecksWholeVectors
// run: noise(257), [0.0 0.5 1.0 7.0 -3.0 NaN inf], zeros(7)
// run: whole(257, -9, 9), whole(100, -1, 3), zeros(100)
kernel look_up_level(table: &[f32; 257], x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        let at = (clamp(x[i], 0.0, 1.0) * 255.0) as i32;
        y[i] = table[at + 1] - table[at];
    }
}

// The lanes search together, so they meet their checks together.
// report on avx2 avx512: has InsideVectorLoop
// run: [1.0 3.0 5.0], 3, [0.0 3.0 4.0 9.0], zeros(4) => at = [0 1 2 3]
// run: whole(90, -9, 9), 90, whole(70, -9, 9), zeros(70)
// run: whole(90, -9, 9), 100, whole(70, -9, 12), zeros(70)
kernel bisect(table: &[f32], size: index, x: &[f32], at: &mut [u32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let mut low = 0;
        let mut high = size;
        while low < high {
            let middle = (low + high) / 2;
            if table[middle] < x[i] { low = middle + 1; } else { high = middle; }
        }
        at[i] = low as u32;
    }
}

// The promise is true of the source, but the lanes have only one such array.
// error: SharedLocal { array: "seen"
kernel array_of_each_iteration(n: index, x: &[u8; n, 4], y: &mut [u32; n]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 0..n {
        let mut seen: [u32; 256] = [0; 256];
        for k in 0..4 { seen[x[i, k]] += 1; }
        y[i] = seen[x[i, 0]];
    }
}

// error: MayNotEnd
kernel endless_past_the_exit(x: &[i32], from: u32) -> index {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        if x[i] < 0 { return i; }
        let mut rest = from;
        let mut hash = x[i];
        while rest != 1 { rest /= 2; hash = hash * 3 + 1; }
        if hash == 7 { return i; }
    }
    0
}

// run: [], [], NaN => (NaN)
// run: whole(40, -9, 9), whole(40, -9, 9), NaN
kernel least_of_nothing(x: &[f32], y: &mut [f32], from: f32) -> f32 {
    #pragma fp strict
    require y.len() == x.len();
    let mut least = from;
    #pragma clang loop vectorize(enable) vectorize_predicate(enable)
    for i in 0..x.len() {
        least = min(least, x[i]);
        y[i] = fp(nnan) { min(y[i], x[i]) };
    }
    least
}

// The check stays in the loop, and a stride that wraps to zero would pass it.
// run: whole(40, 1, 1), zeros(1), 9223372036854775807, 2 => y = [40]
// fast: whole(40, 0, 3), zeros(160), 1, 2
kernel stride_that_may_wrap(x: &[i32], y: &mut [i32], a: index, m: index) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let mut s = x[i];
        for _j in 0..m { s = s * s; }
        if s > 0 { y[i * (2 * a + 2)] += s; }
    }
}
