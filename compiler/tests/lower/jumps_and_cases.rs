//! Labels, `loop`, `match`, loops over arrays and `#pragma specialize`.

use super::*;

/// Runs the same statements as a kernel and as Rust.
macro_rules! agree {
    (|$n:ident| $body:block) => {
        let kernel = Kernel::stored(&format!("kernel f(n: i64) -> i64 {}", stringify!($body)));
        let rust = |$n: i64| -> i64 { $body };
        for n in -3..40 {
            assert_eq!(kernel.show(&[&[n.into()]]), rust(n).to_string(), "{n}");
        }
    };
}

#[test]
fn labels_reach_outer_loops() {
    agree!(|n| {
        let mut s = 0;
        'rows: for i in 0..6 {
            'columns: for j in 0..5 {
                let mut k = 0;
                while k < 4 {
                    k += 1;
                    s += 1;
                    if s % 11 == n {
                        continue 'rows;
                    }
                    if s % 7 == n - 10 {
                        continue 'columns;
                    }
                    if s == n * 3 {
                        break 'rows;
                    }
                    if i + j + k == 9 {
                        break 'columns;
                    }
                    if s == n + 60 {
                        return -s;
                    }
                }
                s += 2;
            }
            s += 5;
        }
        s
    });
}

#[test]
fn a_loop_has_the_value_of_its_break() {
    agree!(|n| {
        let mut s = n;
        let (found, pair) = 'search: loop {
            s += 3;
            let step = if s % 2 == 0 {
                loop {
                    s += 1;
                    if s > 30 {
                        break 'search (true, [s, 1]);
                    }
                    if s % 5 == 0 {
                        continue 'search;
                    }
                }
            } else {
                2
            };
            if s % 7 == step {
                break (false, [step, s]);
            }
        };
        if found { pair[0] } else { pair[0] - pair[1] }
    });
}

#[test]
fn the_first_arm_that_fits_is_taken() {
    agree!(|n| {
        const LIMIT: i64 = 30;
        let mut s = 0;
        for _ in 0..3 {
            s += match n + s {
                ..=-2 => 1,
                -1 | 5 | 6..8 => continue,
                k @ (10..=14 | 20) if k % 2 == 0 => k,
                10..=14 => {
                    s += 1;
                    2
                }
                LIMIT => return 77,
                35.. => break,
                other => other - 1,
            };
            match s > 4 {
                true => s -= 1,
                false => s *= 2,
            }
        }
        s
    });
}

#[test]
fn a_loop_goes_through_an_array() {
    let text = "kernel f(x: &[u8], y: &mut [u8; 2, 2]) -> (u8, u8) {
        let (mut s, mut local) = (0, [[1, 2], [3, 4]]);
        for v in x { s += v + *v; }
        for &v in &x[1..] { s += v; }
        for [a, b] in local { local[1] = [0, 0]; s += a * b; }
        for row in y { for v in row { *v += s; s += 1; } }
        for c in b\"ab\" { s += c - b'a'; }
        (s, local[1, 1])
    }";
    let outcome = Kernel::stored(text).run(&[&[1, 2], &[0, 10, 20, 30]]);
    assert_eq!(array(&outcome, 1), [22, 33, 44, 55]);
    check(text, &[&[1, 2], &[0; 4]], "27 0");
}

#[test]
fn specializing_changes_no_result() {
    let text = |pragmas: &str| {
        format!(
            "kernel f(k: u8, n: index, x: &[u8; n, k]) -> u8 {{
                let (mask, mut s) = (k * 3, 0);
                let first = &x[0];
                for i in 0..n {{
                    {pragmas}
                    if x[i, 0] == 4 {{ continue; }}
                    if s > 40 {{ return s / (k - 2); }}
                    for c in 0..k as index {{ s += (x[i, c] + first[c]) & mask; }}
                }}
                s + mask + k
            }}"
        )
    };
    let plain = Kernel::new(&text(""));
    let special =
        Kernel::stored(&text("#pragma specialize k 2 | 3..=4 | 9..24\n#pragma specialize n 1 | 6"));
    for k in [1, 2, 3, 4, 6, 12, 24] {
        let x = Vec::from_iter(0..24);
        assert_eq!(special.show(&[&[k], &[24 / k], &x]), plain.show(&[&[k], &[24 / k], &x]), "{k}");
    }
}

#[test]
fn a_break_whose_value_leaves_does_not_end_its_loop() {
    let text = "kernel f(n: i32) -> i32 { let x: i32 = loop { break { return n; }; }; x + 1 }";
    check(text, &[&[4]], "4");
}
