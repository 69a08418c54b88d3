// Loops that end early, or skip iterations.

// report on avx2: has lanes, interleave
// after vectorize on avx2: has first_true
// run: [1 4 6 5 8 7 3 1 1 8 6 4 3 3 7 2 3 7 6 3 1 7 5 3 8 3 9 8 8 6 8 5 5 8 7 0 1 0] => (35)
// run: whole(150, 1, 9)
kernel length_of_a_string(text: &[u8]) -> index {
    let mut n = 0;
    while text[n] != 0 { n += 1; }
    n
}

// report on avx2: has lanes, interleave
// after vectorize on avx2: has first_true
// run: [1 0 2 0 3 0 0 0 0 0 0 0 0 0 0 0 0 0 0] => (4)
// run: zeros(150) => (-1)
kernel last_nonzero(x: &[i32]) -> i64 {
    for i in (0..x.len()).rev() {
        if x[i] != 0 { return i as i64; }
    }
    -1
}

// report on avx2: has lanes, interleave
// run: [3 2 7 9 3 8 6 3 2 8 5 0 9 9 9 6 2 6 1], [7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7], [7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7] => (56), before = [3 2 7 9 3 8 6 3 2 8 5 0 7 7 7 7 7 7 7], after = [6 4 14 18 6 16 12 6 4 16 10 7 7 7 7 7 7 7 7]
// run: whole(150, 0, 90), noise(150), noise(150)
// run: whole(150, 1, 9), noise(150), noise(77)
kernel work_on_both_sides(x: &[i32], before: &mut [i32], after: &mut [i32]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() {
        before[i] = x[i];
        sum += x[i];
        if x[i] == 0 { break; }
        after[i] = 2 * x[i];
    }
    sum
}

// report on avx2: has lanes, interleave
// run: [8 0 1 4 7 6 0 3 0 8 7 7 0 9 6 3 1 8 5] => (51)
// run: whole(150, -90, 9)
kernel skip_then_stop(x: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() {
        if x[i] < 0 { continue; }
        if x[i] > 8 { break; }
        sum += x[i];
    }
    sum
}

// report on avx2: has lanes, interleave
// run: [1 0 3 0 5 6 7 0 9], [7 7 7 7 7 7 7 7 7] => y = [2 7 6 7 10 12 14 7 18]
// run: whole(150, 0, 2), noise(150)
kernel skip_in_a_while(x: &[i32], y: &mut [i32]) {
    let mut i = -1;
    while i + 1 < x.len() {
        i += 1;
        if x[i] == 0 { continue; }
        y[i] = 2 * x[i];
    }
}

// Near miss: `continue` steps over a second element.
// report on avx2: lacks lanes, interleave
// run: [1 0 5 1 0 0 1 1 1 0 9 1] => (6)
// run: whole(150, 0, 3)
kernel skip_escaped(x: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    let mut i = 0;
    while i < x.len() {
        if x[i] == 0 { i += 2; continue; }
        sum += x[i];
        i += 1;
    }
    sum
}

// Near miss: the exit tests what the iteration before chose.
// report on avx2: lacks lanes, interleave
// run: [2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 -1] => (9)
kernel follow_links(next: &[i32]) -> index {
    let mut at: i32 = 0;
    let mut steps = 0;
    while next[at] >= 0 {
        at = next[at];
        steps += 1;
    }
    steps
}
