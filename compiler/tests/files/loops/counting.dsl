// prepare: lacks 9223372036854775807:i64, 1:i64
// prepare: lacks add
// run: [1 2 3 4], [1 2 9] => (2)
// run: [1 2 3], [1 2 3 4] => (3)
kernel common_prefix(a: &[u8], b: &[u8]) -> index {
    let n = min(a.len(), b.len());
    let mut i = 0;
    while i < n && a[i] == b[i] { i += 1; }
    i
}

// prepare: lacks 9223372036854775807:i64, 1:i64
// prepare: has yield false:bool
// run: noise(0)
// run: noise(3)
// run: noise(4)
// run: noise(43)
kernel by_fours(x: &mut [i32]) -> index {
    let mut i = 0;
    while i + 4 <= x.len() {
        x[i] += x[i + 3];
        i += 4;
    }
    i
}

// prepare: lacks loop 0:i64, 9223372036854775807:i64, 1:i64
// prepare: has yield false:bool
// run: -1, noise(5)
// run: 4, noise(5)
// run: 9223372036854775807, noise(5)
// run: -9223372036854775808, noise(5)
kernel inclusive(last: i64, x: &mut [i32]) -> i64 {
    let mut i: i64 = 0;
    while i <= last {
        x[i] += 1;
        i += 1;
    }
    i
}

// prepare: lacks 9223372036854775807:i64, 1:i64
// run: noise(0)
// run: whole(40, 1, 9)
// run: whole(40, 0, 9)
kernel downward(x: &mut [i32]) -> index {
    let mut i = x.len();
    while i > 0 {
        i -= 1;
        if x[i] == 0 { break; }
        x[i] = 7;
    }
    i
}

// prepare: lacks 9223372036854775807:i64, 1:i64
// prepare: has yield false:bool
// run: 0, 20, noise(20)
// run: 9, 3, noise(20)
// run: 4294967290, 4294967295, noise(20)
kernel narrow_subscript(from: u32, to: u32, x: &mut [i32]) -> u32 {
    let mut i = from;
    while i < to {
        x[i] += 1;
        i += 1;
    }
    i
}

// The counter can step over its limit and wrap, so the loop has no simple count.
// run: 255, zeros(200) => error: subscript 200
// run: 9, zeros(200) => (5)
kernel wraps(limit: u8, x: &mut [u8]) -> index {
    let mut i: u8 = 0;
    let mut k = 0;
    while i < limit {
        x[k] = i;
        i += 2;
        k += 1;
    }
    k
}

// The store comes before the test, so it runs once more than the test holds.
// run: 2, zeros(4) => x = [1 1 1 0]
kernel works_before_its_test(n: index, x: &mut [u8]) {
    let mut i = 0;
    while true {
        x[i] = 1;
        if i >= n { break; }
        i += 1;
    }
}

// Nothing is carried by either loop.
// prepare: has 2 of loop 0:i64, *, 1:i64 id(*) (
// run: 3, 5, zeros(15)
// run: 3, 5, zeros(14)
// run: 3, 0, zeros(14)
kernel running_position(m: index, n: index, y: &mut [i64]) -> index {
    let mut k = 0;
    for i in 0..m {
        for j in 0..n {
            y[k] = (i - j) as i64;
            k += 1;
        }
    }
    k
}

// run: 3, [1 1 0 1] => (9)
// run: 3, [1 1] => (6)
kernel steps_before_it_breaks(step: i64, x: &[u8]) -> i64 {
    let mut at: i64 = 0;
    for i in 0..x.len() {
        at += step;
        if x[i] == 0 { break; }
    }
    at
}

// run: [1 0 1 1] => (3)
kernel steps_only_sometimes(x: &[u8]) -> index {
    let mut count = 0;
    for i in 0..x.len() {
        if x[i] != 0 { count += 1; }
    }
    count
}

// prepare: lacks 9223372036854775807:i64, 1:i64
// prepare: has yield false:bool
// run: 0, noise(9)
// run: 9, noise(9)
// run: 9223372036854775807, noise(9)
kernel down_from_a_parameter(n: index, x: &mut [i32]) {
    let mut i = n - 1;
    while i >= 0 {
        x[i] += 1;
        i -= 1;
    }
}

// The sum wraps, so the test holds.
// run: 9223372036854775807, 5, zeros(9) => error: subscript
kernel test_that_wraps(from: i64, n: i64, x: &mut [i32]) {
    let mut i = from;
    while i + 1 <= n {
        x[i] += 1;
        i += 1;
    }
}

// run: -9223372036854775807, noise(5)
// run: -9223372036854775808, noise(5)
kernel ends_far_below_its_start(n: i64, x: &mut [i32]) {
    for i in 0..n as index { x[i] += 1; }
}
