// Loops with several recurrences, each of which once disturbed another.

// Lanes that were computed on the guess that `level` stays must not reach the subscript.
// run: zeros(16), [0], zeros(16) => h = [16384]
// run: whole(37, 0, 9), [1 2 3], zeros(37)
kernel guessed_subscript(t: &[u32], h: &mut [u32], y: &mut [f32]) -> u32 {
    let mut level: u32 = 4000000000;
    let mut s: u32 = 1;
    for i in 0..t.len() {
        y[i] = y[i].exp();
        let l = level as index;
        if l < h.len() { s += h[l]; h[l] = s; }
        if t[i] as index + 2 < l { level = t[i]; }
    }
    s
}

// The sum would add `level` in its own width, where only its conversion has lanes.
// run: [5 5 5 5 5 5 5 5] => (35)
// run: whole(77, -99, 99)
kernel guessed_term(t: &[i32]) -> i64 {
    let mut level: i32 = 0;
    let mut s = 0;
    for i in 0..t.len() {
        let l = level as i64;
        s += l;
        if t[i] as i64 > 2 * l { level = t[i]; }
    }
    s
}

// Short rows run in narrower vectors, whose masks are numbers of another width.
// run: 1, 2, [9 9], [4 4], [false] => o = [true]
// run: 2, 21, whole(42, 0, 9), whole(42, 0, 9), [false false]
kernel last_flag(m: index, n: index, a: &[u8; m, n], b: &[u8; m, n], o: &mut [bool; m]) {
    for r in 0..m {
        let mut f = false;
        for i in 0..n { if a[r, i] > b[r, i] { f = b[r, i] > 3; } }
        o[r] = f;
    }
}

// The guard that `least` starts as a number resumes with the flag as it was.
// run: [NaN 1 2] => (1.0, true)
kernel min_and_nan(x: &[f32]) -> (f32, bool) {
    let mut least = x[0];
    let mut has_nan = x[0].is_nan();
    for i in 1..x.len() {
        least = min(least, x[i]);
        has_nan |= x[i].is_nan();
    }
    (least, has_nan)
}

// The flags that are proved of `v` must not reach the minimum that is finished after it.
// run: [3 2], [3 2] => (0, 2.0)
// run: whole(41, 0, 99), whole(41, 1, 99)
kernel peak_and_min(x: &[u8], y: &[f32]) -> (index, f32) {
    #pragma fp strict
    let mut best = 0.0;
    let mut at = 0;
    let mut least = y[0];
    for i in 0..x.len() {
        let v = x[i] as f32 * 3.0;
        if v > best { best = v; at = i; }
        least = min(least, y[i]);
    }
    (at, least)
}

// run: [1 1 1], [3 2 4] => (1.75, 2.0)
kernel horner_and_min(x: &[f32], y: &[f32]) -> (f32, f32) {
    #pragma fp strict
    let mut h = 0.0;
    let mut least = y[0];
    for i in 0..x.len() {
        fp(fast) { h = h * 0.5 + x[i]; }
        least = min(least, y[i]);
    }
    (h, least)
}

// Only the check of `y` shows that `z` has an element, so the look ahead must not load it first.
// run: whole(70, 2, 9), [], [], zeros(70) => error: subscript 0
// run: whole(70, -9, 9), zeros(70), whole(70, -3, 3), zeros(70)
kernel filter_behind_the_check_of_another(x: &[i32], y: &mut [i32; n], z: &[i32; n], w: &mut [i32]) {
    let mut k = 0;
    let mut j = 0;
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let v = x[i];
        y[k] = v;
        k += (v > 0) as index;
        if v > z[n - 1] { w[j] = v; j += 1; }
    }
}

// The lanes from the exit on have no `s`, so they must not load with it.
// report on avx512: has SerialRecurrence
// run: [1 2 3 4 5], whole(1024, 1, 9), zeros(5)
// run: whole(90, 3, 40), whole(1024, 1, 9), zeros(90)
kernel subscript_past_the_exit(x: &[i32; n], t: &[f32; 1024], y: &mut [f32; n]) {
    #pragma fp strict
    let mut s = 5000;
    for i in 0..n {
        if x[i] == 3 { break; }
        s = ((s * s + x[i]) & 1023) + 5000;
        let v = t[6023 - s];
        y[i] = sqrt(v) / (v + 1.0) + sqrt(v + 2.0) / (v + 3.0) + sqrt(v + 4.0) / (v + 5.0);
    }
}

// The comparison never runs, so its flags say nothing of `least`.
// run: NaN, zeros(37), whole(37, 1, 9), zeros(37) => y = [NaN NaN
kernel skipped_running_minimum(first: f32, c: &[i32; n], x: &[f32; n], y: &mut [f32; n]) {
    let mut least = first;
    #pragma clang loop vectorize(enable)
    for i in 0..n {
        if c[i] != 0 { least = fp(fast) { if x[i] < least { x[i] } else { least } }; }
        y[i] = least;
    }
}

// The step that aligns `y` has one iteration of its own, and must not store past the one that fails.
// run: whole(220, 1, 9), zeros(220), [0]
// run: whole(220, -9, 9), zeros(220), zeros(220)
kernel cursor_fails_in_a_peeled_step(x: &[i32; n], y: &mut [i32; n], out: &mut [i32]) -> index {
    let mut k = 0;
    #pragma clang loop vectorize(assume_safety)
    for i in 7..n {
        y[i] = 7;
        if x[i] > 0 { out[k] = 1; k += 1; }
    }
    k
}

// An addition that does not run leaves the sign of a zero alone.
// report on avx2 avx512 neon: has Scan
// run: -0.0, zeros(75), whole(75, 1, 9), zeros(75)
kernel skipped_sum(first: f32, c: &[i32], x: &[f32], y: &mut [u32]) {
    let mut s = first;
    for i in 0..y.len() {
        if c[i] > 0 { fp(fast) { s += x[i]; } }
        y[i] = s.to_bits();
    }
}

// Likewise where the choices move onto the terms.
// report on avx2 avx512 neon: has Scan
// run: -0.0, zeros(75), whole(75, 1, 9), zeros(75)
kernel skipped_terms(first: f32, c: &[i32], x: &[f32], y: &mut [u32]) {
    let mut s = first;
    for i in 0..y.len() {
        let v = x[i];
        if c[i] > 0 { fp(fast) { s += v; } }
        if c[i] < 0 { fp(fast) { s -= v; } }
        y[i] = s.to_bits();
    }
}

// report on avx2 avx512 neon: has Scan
// run: -0.0, -2.0, zeros(75), whole(75, 1, 9) => (2147483648)
kernel skipped_filter(first: f32, a: f32, c: &[i32], x: &[f32]) -> u32 {
    let mut s = first;
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        if c[i] > 0 { fp(fast) { s = a * s + x[i]; } }
    }
    s.to_bits()
}

// report on avx2 avx512 neon: has Horner
// run: -0.0, 2.0, [] => (2147483648)
// run: 0.0, -2.0, [] => (0)
kernel empty_polynomial(first: f32, a: f32, x: &[f32]) -> u32 {
    let mut s = first;
    #pragma clang loop vectorize(enable) vectorize_predicate(enable)
    for i in 0..x.len() {
        fp(fast) { s = a * s + x[i]; }
    }
    s.to_bits()
}

// One addition gives both sums, so neither is a sum of running sums. Regrouping leaves a dead use of `a`.
// run: [7 8 9], 1, 2 => (12, 12)
// run: whole(21, 0, 99), 1, 2
kernel one_addition_for_two_sums(x: &[u32], p: u32, q: u32) -> (u32, u32) {
    let mut a = p;
    let mut b = q;
    for i in 0..x.len() {
        a = (a ^ x[i] ^ x[i]) + b;
        b = a;
    }
    (a, b)
}
