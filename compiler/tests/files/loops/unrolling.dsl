// prepare: has 1 of loop
// report: has FullyUnrolled
// run: noise(21), zeros(84)
// run: noise(21), zeros(50)
kernel short_inner_loop(gray: &[u8], rgba: &mut [u8]) {
    for i in 0..gray.len() {
        for channel in 0..3 { rgba[4 * i + channel] = gray[i]; }
    }
}

// prepare: has 1 of loop
kernel outermost_loop_stays(x: &mut [f32; 8]) {
    for i in 0..8 { x[i] *= 2.0; }
}

// prepare: has 2 of loop
kernel loop_along_a_row_stays(n: index, x: &mut [f32; n, 16]) {
    for i in 0..n {
        for j in 0..16 { x[i, j] *= 2.0; }
    }
}

// prepare: has 2 of loop
kernel forbidden(x: &mut [i32]) {
    for i in 0..x.len() {
        #pragma nounroll
        for _ in 0..3 { x[i] *= 3; }
    }
}

// prepare: lacks loop
// run: whole(40, 1, 9)
// run: whole(40, 0, 9)
// run: whole(30, 1, 9)
kernel full_with_an_exit(x: &mut [i32]) -> index {
    #pragma clang loop unroll(full)
    for i in 0..40 {
        if x[i] == 0 { return i; }
        x[i] = 0;
    }
    99
}

// final: has 4 of store
// report: has Unrolled { times: 3 }
// run: noise(0)
// run: noise(2)
// run: noise(3)
// run: noise(11)
kernel counted(x: &mut [i32]) -> i32 {
    let mut h: i32 = 1;
    #pragma clang loop vectorize(disable) interleave(disable) unroll_count(3)
    for i in 0..x.len() {
        h = h * h + x[i];
        x[i] = h;
    }
    h
}

// report: has Unrolled { times: 4 }
// run: [1 1 1 1 1 0 1 1 1] => (5)
// run: [1 1 1 1 1 1 1 1 1 0] => (9)
// run: [1 1 1 1 1 1] => (6)
kernel counted_with_an_exit(x: &[i32]) -> index {
    #pragma clang loop vectorize(disable) unroll_count(4)
    for i in 0..x.len() {
        if x[i] == 0 { return i; }
    }
    x.len()
}

// report: has Unrolled { times: 2 }
// run: noise(333)
kernel counted_after_vectorization(x: &mut [i32]) {
    #pragma unroll 2
    for i in 0..x.len() { x[i] += 1; }
}

// error: UnknownTripCount
kernel full_of_unknown_length(x: &mut [i32]) {
    #pragma clang loop unroll(full)
    for i in 0..x.len() { x[i] += 1; }
}

// error: UnrolledTooLarge
kernel full_past_the_limit(x: &mut [i32]) {
    #pragma clang loop unroll(full)
    for i in 0..1000000000 { x[i] += 1; }
}
