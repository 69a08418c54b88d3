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
