// Local arrays of run-time size, whatever becomes of them.

struct Pair { key: u8, weights: [i32; 2] }

fn total(t: &[i32]) -> i32 {
    let mut sum = 0;
    for v in t { sum += v; }
    sum
}

// run: [1, 2, 3], [0, 0, 0] => (6), y = [3 2 1]
// run: [], [] => (0)
// run: [1, 2, 3], [0, 0] => subscript 2 is out of range for `y`
// run: noise(70), zeros(70)
kernel reversed(x: &[i32], y: &mut [i32]) -> i32 {
    let mut t = [0; x.len()];
    for i in 0..x.len() { t[x.len() - 1 - i] = x[i]; }
    for i in 0..t.len() { y[i] = t[i]; }
    total(&t)
}

// run: 3, 4, 12 => (84)
// run: 3, 4, 11 => the value of `t` has length 11, but its type needs 12
// run: -1, -1, 1 => `t` is given the negative extent or stride -1
// run: 4294967296, 4294967296, 0 => an extent of `t` overflows
// run: 1073741824, 1073741824, 1152921504606846976 => `t` would be larger than any memory
// run: 1048576, 1048576, 1099511627776 => there is no memory for the 1099511627776 elements of `t`
kernel sizes(h: i64, w: i64, count: i64) -> i32 {
    let mut t: [i32; h, w] = [7; count];
    t[0, 0] += 1;
    total(&t) - 1
}

// The size comes from data, and grows and shrinks from one iteration to the next.
// run: [2, 5, 0, 40, 3] => (1196)
// run: whole(9, 0, 70)
kernel in_a_loop(counts: &[u8]) -> i32 {
    let mut sum = 0;
    for k in 0..counts.len() {
        let mut t = [k as i32; counts[k]];
        for i in 1..t.len() { t[i] = t[i - 1] + 1; }
        sum += total(&t) + 53;
    }
    sum
}

// run: 5, 3 => (30)
// run: 5, 5 => subscript 5 is out of range
kernel records(n: index, at: index) -> i32 {
    let mut t = [Pair { key: 1, weights: [2, 3] }; n];
    t[at].weights[1] = 20;
    let rows: [[i32; 2]; n] = [[3, 4]; n];
    t[at].weights[1] + t[0].weights[1] + t[n - 1].weights[0] + t[1].key as i32 + rows[at][1]
}

// So many exits that their blocks are closed, and the array is taken up again after them.
// run: 3, 4, 0 => (61)
// run: 3, 4, 15 => (15)
kernel after_exits(h: index, w: index, k: i32) -> i32 {
    if k == 1 { return 1; }
    let mut t = [5; h, w];
    if k == 2 { return 2; } if k == 3 { return 3; } if k == 4 { return 4; } if k == 5 { return 5; }
    if k == 6 { return 6; } if k == 7 { return 7; } if k == 8 { return 8; } if k == 9 { return 9; }
    if k == 10 { return 10; } if k == 11 { return 11; } if k == 12 { return 12; } if k == 13 { return 13; }
    if k == 14 { return 14; } if k == 15 { return 15; }
    t[h - 1, w - 1] += 1;
    total(&t)
}

fn triangle(n: index) -> i32 {
    let mut t = [0; n];
    for i in 0..n { t[i] = i as i32; }
    total(&t)
}
const TRIANGLE: i32 = triangle(5);

// run: => (10)
kernel in_a_constant() -> i32 { TRIANGLE }

// run: 4 => (5)
// run: 3 => (5)
kernel specialized(n: index) -> i32 {
    let mut t = [0; n];
    t[0] = 5;
    {
        #pragma specialize n 4
        total(&t)
    }
}

// A guard before the loop needs an element.
// run: [2 0], [5 6 7 8 9], zeros(3) => y = [6 7 8]
kernel as_an_offset(from: &[i32], x: &[i32], y: &mut [i32]) {
    let mut at = [0; from.len()];
    for k in 0..at.len() { at[k] = from[k] - 1; }
    for i in 0..y.len() { y[i] = x[i + at[0] as index]; }
}

// report on vectors: has InspectsSubscripts
// run: 2, [1 4 2], whole(8, -9, 9), zeros(2)
// run: 2, [1 5 2], whole(8, -9, 9), zeros(2)
kernel as_subscripts(n: index, from: &[i32], a: &[i32; n, 4], y: &mut [i32; n]) {
    let mut at = [0; from.len()];
    for k in 0..at.len() { at[k] = from[k] - 1; }
    for i in 0..n { for k in 0..at.len() { y[i] += a[i, at[k]]; } }
}

// report on avx2: has PermutesBitFields
// run: 5, noise(25), zeros(40)
kernel as_bit_fields(width: index, packed: &[u8], y: &mut [u32]) {
    require width >= 1 && width <= 16;
    let mut p = [0; packed.len() + 2];
    for i in 0..packed.len() { p[i] = !packed[i]; }
    for i in 0..y.len() {
        let at = i * width / 8;
        y[i] = (p[at] as u32 | (p[at + 1] as u32) << 8 | (p[at + 2] as u32) << 16) >> (i * width % 8);
    }
}
