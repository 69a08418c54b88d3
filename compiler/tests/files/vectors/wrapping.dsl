// Subscripts and bounds that are in range only because they wrap. As whole numbers they would
// keep the iterations apart.

// run: whole(64, 1, 1), 4611686018427387901, 40 => 1743392200 227914981
kernel tested(y: &mut [i32], n: index, m: index) {
    let offset = 4 * n + 20;
    for i in 0..m {
        let mut t = 0;
        for j in 0..20 { t = t * 3 + y[j]; }
        let p = i + offset;
        if p >= 0 && p < y.len() { y[p] = t; }
    }
}

// run: whole(64, 1, 1), 4611686018427387901, 40 => 1743392200 227914981
kernel required(y: &mut [i32], n: index, m: index) {
    let offset = 4 * n + 20;
    require offset >= 0 && offset < y.len() && m < y.len() && offset + m <= y.len();
    for i in 0..m {
        let mut t = 0;
        for j in 0..20 { t = t * 3 + y[j]; }
        y[offset + i] = t;
    }
}

// run: whole(64, 1, 1), 18446744073709551606, 40
kernel unsigned_offset(y: &mut [i32], s: u64, m: index) {
    for i in 0..m {
        let mut t = 0;
        for j in 0..20 { t = t * 3 + y[j]; }
        let p = i + s as index + 20;
        if p >= 0 && p < y.len() { y[p] = t; }
    }
}

// run: whole(100, 1, 1), 18446744073709551606, 40 => 143350077
kernel unsigned_start(y: &mut [i32], s: u64, m: index) {
    for i in s as index..m {
        let mut t = 0;
        for j in 0..20 { t = t * 3 + y[j]; }
        y[i + 20] = t;
    }
}

// run: whole(8, 1, 1), 4611686018427387903, 32
kernel zero_stride(y: &mut [i32], n: index, m: index) {
    for i in 0..m {
        let p = i * (4 * n + 4);
        if p >= 0 && p < y.len() { y[p] = y[p] * 3 + 1; }
    }
}

// A `while` loop counts to the end of `i64`, and twice that must not wrap to below the stores.
// run: whole(64, 1, 1), [2 2 2 2] => y = [3 5 5 9
kernel endless_loads(y: &mut [i32; 64], most: &[u8; 4]) {
    for i in 0..64 {
        let mut sum: i32 = 1;
        let mut k = 0;
        while k < (most[k & 3] & 31) as index { sum += y[2 * k]; k += 1; }
        y[i] = sum;
    }
}

// run: whole(400, 1, 1), [6 6 6 6] => y = [3 1 3 1 10
kernel endless_stores(y: &mut [i32; 400], most: &[u8; 4]) {
    for i in 0..64 {
        let mut k = 0;
        while k < (most[k & 3] & 31) as index {
            y[4 * i + 2 * k] = y[4 * i + 2 * k] * 3 + i as i32;
            k += 1;
        }
    }
}

// As a whole number the end is negative, but it wraps to 2.
// run: whole(64, 1, 1), -9223372036854775807 => y = [3 5 9
kernel wrapped_end(y: &mut [i32; 64], a: i64) {
    let n = min(a as index, -100);
    require n + n <= 64;
    for i in 0..64 {
        let mut sum: i32 = 1;
        for k in 0..n + n { sum += y[k]; }
        y[i] = sum;
    }
}

// What wraps may hide behind an operation that a later pass looks through.

// run: 4611686018427387904, 64, zeros(8) => a = [16 0 0 0 0 0 0 0]
kernel behind_a_remainder(s: index, n: index, a: &mut [i32; 8]) {
    #pragma clang loop vectorize(enable)
    for i in 0..n { let p = i * s; if p >= 0 && p < 8 { a[p % 8] += 1; } }
}

// run: 4611686018427387904, 64, zeros(8) => a = [16 0 0 0 0 0 0 0]
kernel behind_a_choice(s: index, n: index, a: &mut [i32; 8]) {
    #pragma clang loop vectorize(enable)
    for i in 0..n { let p = i * s; if p >= 0 && p < 8 { a[if p < 9 { p } else { 0 }] += 1; } }
}

// run: 4611686018427387904, 64, zeros(8)
kernel behind_a_minimum(s: index, n: index, a: &mut [f32; 8]) {
    for i in 0..n {
        let p = i * s;
        if p >= 0 && p < 8 { a[min(p, 7)] = (a[min(p, 7)] + 1.0).sqrt().ln_1p(); }
    }
}

// report: has Inlined
// run: 4611686018427387904, whole(64, 1, 1), zeros(8) => a = [8.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0]
kernel behind_an_inlined_stage(s: index, x: &[f32; n], a: &mut [f32; 8]) {
    let mut t = [0; n];
    for i in 0..n { t[i] = i * s; }
    for i in 0..n { let p = t[i]; if p >= 0 && p < 8 { a[p] += sqrt(x[i]) / (x[i] + 1.0); } }
}

// run: 1317624576693539399, 1317624576693539405, zeros(7)
kernel behind_a_quotient(low: index, high: index, a: &mut [i32; 7]) {
    for i in low..high {
        let p = (i * 14) as u64;
        a[(p + 2) % 7] = a[(p + 2) % 7] * 3 + 1;
        a[p % 7] = a[p % 7] * 5 + 1;
    }
}

// In place, `x[0]` and `x[4]` change on the way.

// run: 4611686018427387904, 65, zeros(8), zeros(8)
kernel hops_in_place(s: index, n: index, x: &[i32; 8], y: &mut [i32; 8]) {
    require s > 0;
    for i in 1..n { let v = x[0]; let p = i * s; if p >= 0 && p < 8 { y[p] = v + 1; } }
}

// run: 4611686018427387904, [0 0 0 0 1 0 0 0 1], zeros(8), zeros(8)
kernel hops_past_a_guard(s: index, c: &[u8], x: &[i32; 8], y: &mut [i32; 8]) {
    require s > 0;
    for i in 1..c.len() { let v = x[0]; if c[i] > 0 { y[i * s] = v + 1; } }
}

const FAR: index = -9223372036854775805;

// run: 40, zeros(300), zeros(300)
kernel counts_from_afar(n: u8, x: &[i32; 300], y: &mut [i32; 300]) {
    for j in FAR..FAR + n as index { y[j - FAR + 4] = x[4] + 1; }
}

// run: 40, zeros(300)
kernel counts_from_afar_alone(n: u8, y: &mut [i32; 300]) {
    for j in FAR..FAR + n as index { y[j - FAR + 4] = y[6] + 1; }
}
