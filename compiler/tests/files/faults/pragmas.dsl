// A pragma is honoured or refused, and a promise never overrides what the subscripts show.

// error: Recurrence
// report: lacks promise_helps: true
kernel one_element(n: index, a: &mut [f64; n, n]) {
    for i in 0..n {
        for j in 0..i {
            #pragma clang loop vectorize(assume_safety)
            for k in 0..j { a[i, j] = a[i, j] * a[i, k] - a[j, k]; }
        }
    }
}

// error: Recurrence
kernel neighbour(x: &mut [u32]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 1..x.len() { x[i] = x[i - 1] * x[i - 1] + 1; }
}

// run: whole(70, 0, 99)
kernel eight_back(x: &mut [u32]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 8..x.len() { x[i] = x[i - 8] * x[i - 8] + 1; }
}

// error: MayDepend { array: "a"
// report: lacks promise_helps: true
kernel row_before(m: index, n: index, a: &mut [u32; m, n]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 1..m {
        for j in 1..n { a[i, j] = a[i - 1, j - 1] + 1; }
    }
}

// run: whole(40, 0, 9), [0]
kernel sometimes_one_element(x: &[u32], y: &mut [u32]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 0..x.len() { if x[i] > 4 { y[0] = y[0] * 3 + x[i]; } }
}

// The promise holds, since only odd elements are written.
// report on vectors: has lanes
// report: lacks Serial*
kernel odd_from_even(x: &mut [f32], odd: &[bool]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 1..x.len() - 1 { if odd[i] { x[i] = x[i - 1] + x[i + 1]; } }
}

// The cost model would put the lanes along `j`.
// report on vectors: has TunedInside
// report: has interleave 3
kernel inner_interleaved(m: index, n: index, a: &[i32; m, n], y: &mut [i32; n]) {
    #pragma nounroll_and_jam
    for j in 0..n {
        let mut s = 0;
        #pragma clang loop interleave_count(3)
        for i in 0..m { s += a[i, j]; }
        y[j] = s;
    }
}

// report: has Unrolled { times: 3 }
// run: 7, 9, whole(63, -9, 9), zeros(9)
kernel interleaved_on_lanes(m: index, n: index, a: &[i32; m, n], y: &mut [i32; n]) {
    #pragma clang loop vectorize(enable)
    for j in 0..n {
        let mut s = 0;
        #pragma clang loop interleave_count(3)
        for i in 0..m { s += a[i, j]; }
        y[j] = s;
    }
}

// error: TunedInside
kernel predicated_on_lanes(m: index, n: index, a: &[i32; m, n], y: &mut [i32; n]) {
    #pragma clang loop vectorize(enable)
    for j in 0..n {
        let mut s = 0;
        #pragma clang loop vectorize_predicate(enable)
        for i in 0..m { s += a[i, j]; }
        y[j] = s;
    }
}

// Each row needs all the rows before it, whatever is promised.
// error: MayDepend
kernel triangular_promise(n: index, a: &mut [i32; n, n]) {
    #pragma clang loop vectorize(assume_safety)
    for i in 0..n {
        for j in 0..i { for k in 0..j { a[i, j] -= a[i, k] * a[j, k]; } }
    }
}

// Each row's last four elements are the next row's first, and the later iteration must win.
// run: whole(9, 0, 99), zeros(112)
kernel overlapping_rows(x: &[i32; n], y: &mut [i32; 12 * n + 4]) {
    #pragma clang loop vectorize(assume_safety) vectorize_width(4)
    for i in 0..n {
        #pragma unroll
        for k in (0..16).rev() { y[12 * i + k] = x[i] + k as i32; }
    }
}
