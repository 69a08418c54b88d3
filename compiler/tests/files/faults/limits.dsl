// A `while` loop is counted only where a test shows that the count is right.

// run: 6000000000000000000 => (6000000000000000000)
// run: -6000000000000000000 => (0)
// run: 7 => (8)
kernel far_up(n: i64) -> i64 { let mut i: i64 = 0; while i < n { i += 2; } i }

// run: -6000000000000000001 => (-6000000000000000003)
// run: 6000000000000000000 => (0)
kernel far_down(n: i64) -> i64 { let mut i: i64 = 0; while i > n { i -= 3; } i }

// Beyond what can be counted, the loop runs as written.
// run: 9223372036854775807, [1 2 3 4 5 6 7] => error
// run: 5, [1 2 3 4 5 6 7] => (9)
kernel to_the_end(n: index, x: &[i32]) -> i32 {
    let (mut i, mut s) = (0, 0);
    while i < n { s += x[i]; i += 2; }
    s
}
