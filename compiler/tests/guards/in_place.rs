//! Which arrays a C caller may pass as one.

use dslc::analysis::in_place::pairs;

use crate::harness::exposed;

fn shared(body: &str) -> Vec<String> {
    let f = exposed(&format!(
        "kernel f(x: &[f32], wide: &[f64], y: &mut [f32]) {{ let n = y.len(); {body} }}"
    ));
    pairs(&f).into_iter().map(|(a, b)| format!("{} {}", f.array(a).name, f.array(b).name)).collect()
}

#[test]
fn element_wise_loops_may_work_in_place() {
    for body in [
        "for i in 0..n { y[i] = 2.0 * x[i] + y[i] + wide[i] as f32; }",
        "for i in (1..n).rev() { if x[i - 1] > 0.0 { y[i - 1] = x[i - 1]; } }",
        "let mut top = x[0]; for i in 0..n { top = max(top, x[i]); }
         let mut sum: f32 = 0.0; for i in 0..n { y[i] = x[i] - top; sum += y[i]; }
         for i in 0..n { y[i] /= sum; }",
    ] {
        assert_eq!(shared(body), ["x y"], "{body}");
    }
}

#[test]
fn no_element_is_read_once_it_may_have_been_written() {
    for body in [
        "for i in 1..n { y[i] = x[i - 1]; }",
        "for i in 0..n { y[i] = x[i] + x[0]; }",
        "for i in 0..n { y[i] = 1.0; y[i] += x[i]; }",
        "for i in 0..n { y[i] = x[i] + 1.0; } y[0] = x[1];",
        "y[0] = 1.0; for i in 0..n { y[i] = x[i]; }",
        "for i in 1..n { y[i] = x[i]; y[i - 1] = 0.0; }",
        "for i in 0..n { y[i / 2] = x[i / 2] + 1.0; }",
        "for r in 0..n { for i in 0..n { y[i] = x[i] + 1.0; } }",
    ] {
        assert_eq!(shared(body), [""; 0], "{body}");
    }
}
