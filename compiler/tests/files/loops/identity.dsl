// The report has an entry for each call of a helper, and for each version that differs.

fn running(x: &mut [u32], back: index) {
    for i in back..x.len() { x[i] = x[i - back] * x[i - back] + 1; }
}

// report on avx2: has called from 10: scalar
// report on avx2: has called from 11: 8 lanes
kernel called_twice(x: &mut [u32], y: &mut [u32]) {
    running(x, 1);
    running(y, 0);
}

// report on avx2: has version Condition(19) true: scalar
// report on avx2: has version Condition(19) false: 8 lanes
kernel unswitched(x: &mut [u32], chained: bool) {
    let mut last: u32 = 1;
    for i in 0..x.len() {
        if chained { last = last * last + x[i]; x[i] = last; } else { x[i] += 1; }
    }
}

// No test before the loop could show that its accesses do not collide.
// report: lacks TestsNoAlias
// run: [4 5 6 7 8 9 1 2 3 4 5 6 7 8 9 1 2 3]
kernel from_the_first(x: &mut [u32]) {
    for i in 0..x.len() / 2 { x[2 * i] = x[i] + 1; }
}

// report on avx2: has TestsDistance { vector: 32
kernel echo_bytes(x: &mut [u8], delay: index) {
    for i in delay..x.len() { x[i] += x[i - delay]; }
}

// Help names no flag that is on, and no loop that is not there.
// report on avx2: has Recurrence { algebra_helps: false, is_nested: false }
kernel squares(x: &[f32]) -> f32 {
    #pragma fp algebra
    let mut s = 0.5;
    for i in 0..x.len() { s = s * s + x[i]; }
    s
}

// The loop that fills a panel is not the user's, whose columns are in the lanes in every version.
// report on avx2: lacks line 49: *InnerIsBetter
// report on avx2: has 1 of line 49: Packed
kernel product(m: index, n: index, p: index, a: &[f32; m, p], b: &[f32; p, n], c: &mut [f32; m, n]) {
    for i in 0..m {
        for j in 0..n {
            for k in 0..p { c[i, j] += a[i, k] * b[k, j]; }
        }
    }
}
