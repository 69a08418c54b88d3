//! What rustc refuses or warns of.

use super::{accept, in_kernel, one};

#[test]
fn operations_that_always_overflow_or_fail_are_refused() {
    for (statements, expected) in [
        ("let r = u << 8 | u;", "shifts a value of 8 bits by 8"),
        ("let r = u >> -1;", "by -1"),
        ("let mut r = u; r <<= 4 + 4;", "by 8"),
        ("let mut s = 8u8; let r = u << s as u32;", "by 8"),
        ("let r = max(u, 1) << 8;", "by 8"),
        ("let r = if n > 0 { u } else { 1 } << 8;", "by 8"),
        ("const C: u32 = 1 << 32;", "32 bits by 32"),
        ("const C: u8 = 200 + 100;", "the range is 0..=255"),
        ("const C: [u8; 2] = [1, 2 - 3];", "overflows"),
        ("const C: i32 = i32::MIN.abs();", "overflows"),
        ("const C: i8 = -i8::MIN;", "overflows"),
        ("let t = (200u8, 1); let r = t.0 * 2;", "overflows"),
        ("let r = u64::MAX * u64::MAX;", "overflows"),
        ("let r = -i32::MIN;", "overflows"),
        ("let r = i32::MIN % -1;", "overflows"),
        ("let r = u % (1 - 1);", "divides by zero"),
        ("let t = [[1, 2]; 3]; let r = t[2, 2];", "this is 2, and the extent is 2"),
        ("let r = n.saturating_sub(2);", "max(a - b, 0)"),
        ("let mut k = 0; k = saturating_sub(k, 1); y[0] = x[k + n];", "max(a - b, 0)"),
    ] {
        one(&in_kernel(statements), expected);
    }
}

#[test]
fn what_rustc_accepts_is_accepted() {
    for statements in [
        "const N: u32 = 8; let r = if N < 8 { u << N } else { 0 };",
        "let r = false && u << 8 == 0;",
        "while false { let r = u << 8; }",
        "return; let r = u << 8;",
        "let mut s = 8; if n > 0 { s = 1; } let r = u << s;",
        "const C: i32 = 1 << 31; const D: u8 = 200.wrapping_add(100);",
        "let r = u.saturating_sub(2).rotate_left(9);",
    ] {
        accept(&in_kernel(statements));
    }
}

#[test]
fn a_blocks_constants_are_visible_in_all_of_it() {
    accept(&in_kernel("let t = [0; A]; const A: index = B + 1; const B: index = 2; let r = t[2];"));
    accept(&in_kernel(
        "{ const B: u8 = 1; let r: index = A; } const A: index = B; const B: index = 2;",
    ));
    one(&in_kernel("const A: index = B; const B: index = A;"), "depends on itself");
    one(&in_kernel("const A: index = 1; const A: index = 2;"), "defined twice");
    one(&in_kernel("let m = 1; const A: index = m;"), "must be a constant");
}

#[test]
fn a_statement_with_no_effect_draws_a_warning() {
    let helpers = "fn twice(v: f32) -> f32 { v + v } fn take(y: &mut [f32]) -> f32 { y[0] }";
    for statement in ["y[0] == v;", "v.abs();", "n;", "twice(v);", "if n > 0 { 1 } else { 2 };"] {
        one(&(in_kernel(statement) + helpers), "warning: this statement has no effect");
    }
    accept(&(in_kernel("take(y); let _ = x[n]; { y[0] = v; v };") + helpers));
}
