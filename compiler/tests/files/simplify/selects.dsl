#pragma fp strict

// prepare: has min
// prepare: has max
// prepare: lacks select
// run: noise(40), noise(40)
kernel extremes<T: i8 | u32>(x: &[T], y: &mut [T]) {
    for i in 0..x.len() {
        let least = if x[i] <= y[i] { x[i] } else { y[i] };
        y[i] = if !(least > 9) { 9 } else { least };
    }
}

// prepare: has lesser
// prepare: has greater
// prepare: lacks select
// run: noise(60), noise(60), zeros(60)
kernel float_extremes(x: &[f32], y: &mut [f32], z: &mut [f32]) {
    for i in 0..x.len() {
        z[i] = if x[i] > y[i] { x[i] } else { y[i] };
        y[i] = if x[i] > y[i] { y[i] } else { x[i] };
    }
}

// With `<=`, equal zeros choose the first operand and a NaN the second.
// prepare: has select
// run: [0.0 NaN 1.0], [-0.0 1.0 NaN] => y = [0.0 1.0 NaN]
kernel not_quite_lesser(x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        y[i] = if x[i] <= y[i] { x[i] } else { y[i] };
    }
}

// prepare: lacks select
// run: noise(60), zeros(60)
// run: whole(99, -3, 258), zeros(99)
kernel clamp_by_branches(x: &[i32], y: &mut [u8]) {
    for i in 0..x.len() {
        y[i] = if x[i] < 0 { 0 } else if x[i] > 255 { 255 } else { x[i] as u8 };
    }
}

// prepare: has abs
// prepare: lacks select
// run: noise(40)
kernel magnitude(x: &mut [i16]) {
    for i in 0..x.len() {
        x[i] = if x[i] < 0 { -x[i] } else { x[i] };
    }
}

// prepare: has 3 of abs_diff
// run: noise(40), noise(40), noise(40), zeros(40)
kernel distances(a: &[u8], b: &[u8], c: &[u8], y: &mut [i32]) {
    for i in 0..y.len() {
        let first = if a[i] > b[i] { a[i] - b[i] } else { b[i] - a[i] };
        let second = max(a[i], c[i]) - min(a[i], c[i]);
        y[i] = first as i32 + second as i32 + abs(b[i] as i32 - c[i] as i32);
    }
}

// prepare: lacks div
// prepare: lacks rem
// run: noise(21), zeros(21)
kernel halves_of_doubles(x: &[i32], y: &mut [i32]) {
    for t in 0..x.len() {
        y[(t * 2) / 2] = x[(2 * t + 1) / 2] + ((2 * t + 1) % 2) as i32;
    }
}

// run: 1073741824 => (-1073741824)
kernel a_double_that_wraps(t: i32) -> i32 {
    (t * 2) / 2
}

// prepare: has 1 of convert
// run: -3 => (65533)
kernel conversions_collapse(x: i8) -> u16 {
    x as i32 as i64 as u16
}

// run: -3 => (253)
kernel a_conversion_that_drops_the_sign_stays(x: i32) -> i64 {
    x as u8 as i64
}

// prepare: has rotate_left
// run: 2147483649 => (48)
kernel rotation(x: u32) -> u32 {
    (x << 5 | x >> 27)
}

// The select shares the mask of the innermost load.
// final on avx512: has 2 of x bool> = and
// run: whole(16, -3, 9), whole(16, -3, 9), whole(16, -3, 9), noise(16)
kernel nested_conditions(a: &[i32; 16], b: &[i32; 16], c: &[i32; 16], x: &[i32; 16]) -> i32 {
    let mut total = 0;
    #pragma clang loop vectorize_width(16) interleave(disable) vectorize_predicate(disable)
    for i in 0..16 {
        if a[i] > 0 {
            if b[i] > 0 {
                if c[i] > 0 { total += x[i]; }
            }
        }
    }
    total
}
