//! Where the guards of ordinary kernels stand, and that those kernels do not deoptimize.

use dslc::ir::{Op, Scalar};
use dslc::report::{CheckOutcome, Remark};

use crate::harness::Deoptimizes::{AtExtremes, Freely};
use crate::harness::{Kernel, integers};

/// A kernel with this body. `k` and `d` may be negative.
pub fn flat(body: &str) -> Kernel {
    Kernel::new(&format!(
        "kernel f(m: index, n: index, signed_k: i64, signed_d: i64, x: &[i32], z: &[i32], y: &mut [i32]) -> i32 {{
            let k = signed_k as index;
            let d = signed_d as index;
            let mut s: i32 = 0;
            {body}
            s
        }}"
    ))
}

fn shaped(body: &str) -> Kernel {
    Kernel::new(&format!(
        "kernel f(h: index, w: index, a: &[i32; h, w], b: &mut [i32; h, w]) {{ {body} }}"
    ))
}

/// One test for each body, which must pass `$expect`.
macro_rules! each {
    ($group:ident, $make:ident, $expect:expr, { $($name:ident: $body:expr,)* }) => {
        mod $group {
            use super::*;
            const EXPECT: fn(&Kernel) -> &Kernel = $expect;
            $(#[test] fn $name() { EXPECT(&$make($body)); })*
        }
    };
}

each!(proved, flat, |kernel| kernel.has_checks(0).has_guards_at(&[]).agrees(AtExtremes), {
    own_length: "for i in 0..x.len() { s += x[i]; }",
    reversed: "for i in (0..x.len()).rev() { s += x[i] - x[x.len() - 1 - i]; }",
    inclusive: "for i in 1..=x.len() { s += x[i - 1]; }",
    shortest: "for i in 0..min(x.len(), min(z.len(), y.len())) { y[i] = x[i] + z[i]; }",
    required: "require x.len() == y.len(); require z.len() == y.len();
               for i in 0..x.len() { y[i] = x[i] + z[i]; }",
    own_test: "for i in 0..z.len() { let j = z[i] as index;
               if j >= 0 && j < x.len() { s += x[j]; } }",
    early_return: "if x.len() < 2 { return 0; } s = x[0] + x[1];",
    byte_into_table: "let mut t: [i32; 256] = [1; 256];
                      for i in 0..x.len() { t[x[i] as u8] += 1; s += t[3]; }",
    triangle: "for i in 0..x.len() { for j in i + 1..x.len() { s += x[i] * x[j]; } }",
    pairs: "for i in 0..x.len() / 2 { s += x[2 * i] * x[2 * i + 1]; }",
    stepped: "for i in (0..x.len()).step_by(3) { s += x[i]; }",
    tiled: "for t in (0..x.len()).step_by(4) { for i in t..min(t + 4, x.len()) { s += x[i]; } }",
    window: "for i in 0..x.len() - z.len() + 1 { for j in 0..z.len() { s += x[i + j] * z[j]; } }",
    counter_as_divisor: "for i in 0..x.len() { s += (100 / (i + 1)) as i32; }",
});

each!(proved_shaped, shaped, |kernel| kernel.has_checks(0).has_guards_at(&[]).agrees(AtExtremes), {
    stencil: "for y in 1..h - 1 { for x in 1..w - 1 { for dy in -1..=1 { for dx in -1..=1 {
              b[y, x] += a[y + dy, x + dx]; } } } }",
    columns: "for x in 0..w { for y in (0..h).rev() { b[y, x] = a[h - 1 - y, x]; } }",
    tiled: "for t in (0..w).step_by(4) { for y in 0..h { for x in t..min(t + 4, w) {
            b[y, x] = a[y, x]; } } }",
});

each!(widened, flat, |kernel| kernel.has_checks(0).has_guards_at(&[0]).agrees(AtExtremes), {
    element_wise: "for i in 0..y.len() { y[i] = x[i] + z[i]; }",
    any_bounds: "for i in k..d { y[i] = x[i + 1]; }",
    offset: "for i in 0..n { y[i] = x[i + k] + z[m - i]; }",
    stride: "for i in 0..n { y[i] = x[i * m]; }",
    stride_of_either_sign: "for i in 0..n { y[i] = x[i * k + d]; }",
    stepped: "for i in (0..x.len()).step_by(2) { y[i / 2] = x[i] + x[i + 1]; }",
    any_step: "for i in (k..n).step_by(max(m, 1)) { y[i] = x[i]; }",
    matrix: "for i in 0..m { for p in 0..k { for j in 0..n {
             y[i * n + j] += x[i * k + p] * z[p * n + j]; } } }",
    filter: "for i in 0..y.len() { for j in 0..z.len() { y[i] += z[j] * x[i + j]; } }",
    lower_triangle: "for i in 0..n { for j in 0..i { y[i - 1] += x[i * m + j]; } }",
    upper_triangle: "for i in 0..n { for j in i + 1..n { y[i] += x[j]; } }",
    rows_as_parts: "for i in 0..m { let row = &x[i * n..(i + 1) * n];
                    for j in 0..n { s += row[j]; } }",
    divisor: "for i in 0..x.len() { s += x[i] / signed_k as i32; }",
    cursor: "let mut c = k; for i in 0..n { y[c] = x[i]; c += 2; }",
    cursor_in_a_nest: "let mut c = 0; for i in 0..m { for j in 0..n { y[c] = x[j]; c += 1; } }",
    counted_while: "let mut i = 0; while i + 1 < n { y[i] = x[i + 1]; i += 2; }",
    moving_window: "for i in 0..y.len() { for j in i..i + m { y[i] += x[j]; } }",
    blocks: "for b in 0..n { for i in b * m..(b + 1) * m { y[b] += x[i]; } }",
    narrow_subscript: "for i in 0..n { y[i] = x[i as i32 + signed_k as i32]; }",
    other_pairs: "for i in 0..n { for j in 0..n { if i != j { s += x[j]; } } }",
    parent_in_a_heap: "for i in 0..n { y[i] = x[(i - 1) / 2] + z[(m - i) / 3]; }",
invariant_subscript: "for i in 0..n { s += x[k]; }",
    invariant_load: "for i in 0..n { y[i] = x[i + z[m] as index]; }",
    quotient: "for i in k..n { y[i >> 1] = x[i / 3]; }",
    remainder: "for i in 0..n { s += x[i % 4] + z[i & 3]; }",
    condition_on_outer_counter: "for i in 0..m { if i > 0 { for j in 0..n { s += x[(i - 1) * n + j]; } } }",
});

each!(widened_to_inner_loop, flat, |kernel| kernel.has_guards_at(&[1]).agrees(AtExtremes), {
    loaded_bounds: "for r in 0..z.len() - 1 { for j in z[r] as index..z[r + 1] as index { s += x[j]; } }",
    chosen_rows: "for r in 0..z.len() { if z[r] > 2 { for j in 0..n { s += x[r * n + j]; } } }",
    upsampled_rows: "for r in 0..m { for j in 0..n { s += x[r / 2 * n + j]; } }",
});

each!(clipped, flat, |kernel| kernel.has_checks(0).agrees(AtExtremes), {
    search: "for i in 0..n { if x[i] == 3 { return i as i32; } }",
    strided_search: "for i in 0..n { if x[i * m + k] == 3 { return i as i32; } }",
    every_third: "for i in 0..n { if x[3 * i + 1] == 3 { break; } s += 1; }",
    copy_until: "for i in 0..x.len() { if x[i] < 0 { break; } y[i] = x[i]; s += x[i]; }",
    backwards: "for i in (0..n).rev() { if x[i] == 3 { break; } y[i] = 1; }",
    nested_search: "for i in 0..m { for j in 0..n { if x[i * n + j] == 3 { return j as i32; } } }",
    terminated: "let mut i = 0; while x[i] != 0 { i += 1; } s = i as i32;",
    two_terminated: "let mut i = m; while i < n && x[i] == z[i] { i += 1; } s = i as i32;",
    search_for_row: "for i in 0..m { for j in 0..n { s += x[i * n + j]; } if s > 9 { break; } }",
});

each!(split, flat, |kernel| kernel.has_checks(0).agrees(AtExtremes), {
    previous: "for i in 0..y.len() { if i > 0 { y[i] = x[i - 1]; } }",
    short_operand: "for i in 0..y.len() { if i < x.len() { y[i] += x[i]; } }",
    ends: "for i in 0..n { y[i] = if i == 0 { 0 } else if i == n - 1 { 1 } else { x[i - 1] + x[i + 1] }; }",
    clamped: "for i in 0..n { s += x[min(i + 1, n - 1)] * (s + x[max(i - 2, 0)]); }",
    shifted: "for i in 0..y.len() { y[i] = x[clamp(i + m, 0, x.len() - 1)]; }",
    with_a_stop: "for i in 0..x.len() { if i > 0 && x[i - 1] > x[i] + 2 { return i as i32; } s += x[i]; }",
    behind_data: "for i in 0..min(x.len(), z.len()) { if z[i] > 2 { s += x[i - 1]; } }",
    band: "for i in 0..y.len() { if i >= m && i < n { y[i] = x[i - m]; } }",
    causal_filter: "for i in 0..y.len() { for j in 0..z.len() { if i >= j { y[i] += z[j] * x[i - j]; } } }",
});

/// Whether some innermost loop of the fast code chooses nothing.
fn has_plain_interior(kernel: &Kernel) -> &Kernel {
    let f = &kernel.guarded;
    let is_plain = |lp: dslc::ir::Loop<'_>| {
        let chooses = |op: &Op| {
            matches!(op, Op::If { .. } | Op::Select | Op::Min | Op::Max | Op::Abs | Op::Rem)
        };
        let levels = dslc::analysis::invariance::Levels::new(f);
        let varies = |x| levels.of(x) == levels.of(lp.counter);
        f.walk(lp.body).any(|inst| inst.op.reads().is_some())
            && !f
                .walk(lp.body)
                .any(|inst| chooses(&inst.op) && inst.args.iter().copied().any(varies))
    };
    let mut loops = kernel.fast_code().into_iter().filter_map(|(inst, _)| inst.as_loop());
    let is_innermost = |lp: &dslc::ir::Loop<'_>| f.walk(lp.body).all(|x| x.as_loop().is_none());
    kernel
        .expect(loops.any(|lp| is_innermost(&lp) && is_plain(lp)), "a plain interior")
        .agrees(AtExtremes)
}

each!(interior, flat, has_plain_interior, {
    ends: "for i in 0..n { y[i] = if i == 0 { 0 } else if i == n - 1 { 1 } else { x[i - 1] + x[i + 1] }; }",
    clamped: "for i in 0..n { y[i] = x[min(i + 1, n - 1)] - x[max(i - 1, 0)]; }",
    shifted_either_way: "for i in 0..n { y[i] = x[clamp(i + k, 0, n - 1)]; }",
    padded_either_way: "for i in 0..n { y[i] = if i - k >= 0 && i - k < n { x[i - k] } else { 0 }; }",
    periodic: "for i in 0..n { y[i] = x[(i + 1) % n] - x[(i + n - 1) % n]; }",
    mirrored: "for i in 0..y.len() { y[i] = x[abs(i - 2)]; }",
    odd_tail: "for i in 0..y.len() { if 2 * i + 1 < x.len() { y[i] = x[2 * i + 1]; } }",
    ring: "for i in 0..y.len() { y[i] = x[(i + m) % x.len()]; }",
    window: "for i in 0..x.len() { for j in -m..=m { s += x[clamp(i + j, 0, x.len() - 1)]; } }",
});

each!(interior_shaped, shaped, has_plain_interior, {
    clamped: "for y in 0..h { for x in 0..w { for dx in -2..=2 {
              b[y, x] += a[clamp(y + dx, 0, h - 1), clamp(x + dx, 0, w - 1)]; } } }",
    zero_padded: "for y in 0..h { for x in 0..w { for dx in -2..=2 {
                  if x + dx >= 0 && x + dx < w { b[y, x] += a[y, x + dx]; } } } }",
});

each!(staying, flat, |kernel| kernel.has_checks(1).agrees(AtExtremes), {
    loaded_subscript: "for i in 0..z.len() { s += x[z[i]]; }",
    loaded_divisor: "for i in 0..z.len() { s += 7 / z[i]; }",
    filter: "let mut c = 0; for i in 0..x.len() { if x[i] > 2 { y[c] = x[i]; c += 1; } }",
    seldom_divided: "for i in 0..x.len() { if x[i] > 4 { s /= signed_k as i32; } }",
    hashed: "for i in 0..n { s += x[((i as u32 * 2654435761) >> 30) as index]; }",
    rounded_down: "for i in 0..n { s += x[i / 4 * 4 + 3]; }",
});

#[test]
fn an_element_wise_loop_costs_one_comparison() {
    let kernel =
        Kernel::new("kernel f(x: &[f32], y: &mut [f32]) { for i in 0..y.len() { y[i] += x[i]; } }");
    let f = &kernel.guarded;
    let guard = f.walk(&f.body).find(|inst| inst.op == Op::Guard).unwrap();
    let lengths = f.operands::<2>(guard.args[0], &Op::Le);
    let is_length = |x| matches!(f.def(x).unwrap().op, Op::Len(_));
    kernel.expect(lengths.is_some_and(|both| both.into_iter().all(is_length)), "one comparison");
}

#[test]
fn a_check_behind_an_invariant_is_widened_with_it() {
    let kernel = flat("for i in 0..n { if k > 2 { s += x[i]; } else if d != 1 { s += z[i]; } }");
    let depths = kernel.has_checks(0).agrees(AtExtremes).depths(|op| *op == Op::Guard);
    kernel.expect(depths.iter().all(|&depth| depth == 0), "no guard in a loop");
}

#[test]
fn a_test_that_wraps_on_purpose_does_not_deoptimize() {
    flat("require x.len() >= n; for i in 0..n { if ((i - 1) as u32) < 5 { s += x[i - 1]; } }")
        .agrees(AtExtremes);
    let sampled = Kernel::new(
        "kernel f(x: &[i32], y: &mut [i32]) { for i in 0..x.len() { if i as i32 * 1640531527 > 0 { y[i] = x[i]; } } }",
    );
    let nine = integers(Scalar::I32, &[1; 9]);
    assert!(sampled.compare(&[nine.clone(), nine], None, AtExtremes).unwrap().result.is_ok());
}

#[test]
fn a_check_behind_data_is_clipped() {
    flat("for i in 0..z.len() { if z[i] > 2 { y[i] = x[i]; } }").has_checks(0).agrees(Freely);
}

#[test]
fn a_search_may_end_before_a_short_array_does() {
    let kernel = Kernel::new(
        "kernel f(x: &[i32], y: &mut [i32]) { for i in 0..x.len() { if x[i] < 0 { break; } y[i] = x[i]; } }",
    );
    let run = |room: &[i128]| {
        let arguments = [integers(Scalar::I32, &[1, 2, -1, 3, 4]), integers(Scalar::I32, room)];
        kernel.compare(&arguments, None, AtExtremes).unwrap().result
    };
    assert!(run(&[0, 0, 0]).is_ok());
    assert!(run(&[0, 0]).is_ok());
    assert!(run(&[0]).is_err());
}

#[test]
fn straight_line_checks_merge_across_a_store() {
    flat("y[6] = x[1]; y[7] = x[2] + y[0];").has_checks(0).has_guards_at(&[0]).agrees(AtExtremes);
    flat("y[k] = 1; y[k + 2] = 2; s = y[k + 1]; y[k - 1] = 3;").has_checks(0).agrees(AtExtremes);
}

#[test]
fn a_require_leaves_its_loops_unless_a_store_comes_first() {
    let depths = |body| {
        let kernel = flat(body);
        let all = kernel.agrees(AtExtremes).depths(|op| matches!(op, Op::Require(_)));
        all.into_iter().filter(|&depth| depth > 0).collect::<Vec<_>>()
    };
    assert_eq!(depths("for i in 0..m { for j in 0..n { require k > 0; y[j] = 1; } }"), []);
    assert_eq!(depths("for i in 0..m { y[i] = 2; for j in 0..n { require k > 0; } }"), [1]);
    assert_eq!(depths("for i in 0..m { y[i] = 1; require k > 0; s += 1; require k >= 0; }"), [1]);
}

#[test]
fn remarks_name_the_arrays() {
    let kernel = flat("for i in 0..z.len() { y[i] = x[i] + z[i] / x[z[i]]; }");
    let remarks: Vec<_> = kernel.report.loops[0].remarks.iter().map(|(_, it)| it.clone()).collect();
    let checks = |outcome, subjects: &[&str]| Remark::Checks {
        outcome,
        subjects: subjects.iter().map(|&it| it.to_owned()).collect(),
    };
    let expected = [
        checks(CheckOutcome::Proved, &["`z`"]),
        checks(CheckOutcome::Widened, &["`x`", "`y`"]),
        checks(CheckOutcome::Stays, &["`x`", "the divisor"]),
    ];
    assert_eq!(remarks, expected);
}

#[test]
fn copies_do_not_multiply_with_depth() {
    let depth = 60;
    let headers = "for i in 0..z[i] as index { s += x[i];".repeat(depth);
    let kernel = flat(&format!("let i = 0; {headers} {}", "}".repeat(depth)));
    let loops = kernel.guarded.walk(&kernel.guarded.body).filter(|x| x.as_loop().is_some()).count();
    kernel.expect(loops <= 2 * depth, "copies of the innermost loops only");
}
