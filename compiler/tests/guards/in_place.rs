//! Which arrays a C caller may pass as one.

use dslc::analysis::in_place::pairs;
use dslc::interpret::{self, Argument, Settings};
use dslc::ir::{ArrayId, Function, Number, Scalar};
use dslc::pipeline::{compile, compile_for_overlap};
use dslc::target::{AVX2, AVX512, NEON, SVE};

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
        "for i in 0..n { y[i] = x[i + 1] - x[i]; }",
        "for i in 1..n { y[i] = x[i]; y[i - 1] = 0.0; }",
        "for r in 0..n / 9 { for i in 0..9 { y[9 * r + i] = x[9 * r + i] + x[9 * r + 8]; } }",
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
        "for i in 1..n { y[i] = x[i]; y[i + 1] = 0.0; }",
        "for i in 0..n { y[i / 2] = x[i / 2] + 1.0; }",
        "for r in 0..n { for i in 0..n { y[i] = x[i] + 1.0; } }",
        "for r in 0..n / 9 { for i in 0..9 { y[8 * r + i] = x[8 * r + i] + 1.0; } }",
        "for r in 0..n / 9 { for i in 0..9 { y[9 * r + i] = x[9 * r + i] + x[9 * r]; } }",
        "for i in (0..n).rev() { y[i] = x[i + 1]; }",
    ] {
        assert_eq!(shared(body), [""; 0], "{body}");
    }
}

/// The first array is the input, and the second the output.
const PAIR: (ArrayId, ArrayId) = (ArrayId(0), ArrayId(1));
const ROWS: usize = 5;

/// For a kernel over `h` rows of `w` elements.
fn grid(body: &str) -> Function {
    exposed(&format!(
        "kernel f(x: &[f32; h, w], y: &mut [f32; h, w], p: &mut [f32; h, w], h: index, w: index) {{
            {body}
        }}"
    ))
}

/// The arrays that `f` leaves, with `x` and `y` one array if `shared`.
fn outputs(f: &Function, columns: usize, shared: bool) -> Vec<Argument> {
    let array =
        || (0..ROWS * columns).map(|k| Number::from((k % 23) as f32 * 0.37 - 1.0)).collect();
    let extents =
        [ROWS, columns].map(|extent| Argument::Scalar(Number::int(Scalar::I64, extent as i128)));
    let arguments = [[(); 3].map(|()| Argument::Array(array())).as_slice(), &extents].concat();
    let settings =
        Settings { shared: shared.then_some(PAIR), misalignment: 3, ..Settings::default() };
    let outcome = interpret::run(f, &arguments, &settings);
    assert_eq!(outcome.result, Ok(Vec::new()));
    outcome.arguments
}

#[test]
fn nests_stay_vectorized_in_place() {
    for body in [
        "for i in 0..h { for j in 0..w { y[i, j] = tanh(x[i, j]); } }",
        "for i in 0..h { for j in 0..w { y[i, j] = x[i, j] + p[0, j]; } }",
        "for i in 1..h - 1 { for j in 1..w - 1 { y[i, j] = x[i, j] * p[i, 0]; } }",
    ] {
        for target in [&AVX2, &AVX512, &NEON, &SVE] {
            let compiled = compile(&grid(body), target, &mut |_, _| ());
            let (f, tier) = (&compiled.function, target.tier);
            assert!(compiled.report.loops.iter().any(|l| l.lanes.is_some()), "{tier}: {body}");
            assert!(f.aliasing.pairs().contains(&PAIR), "{tier}: {body}");
            for columns in [3, 21] {
                assert_eq!(outputs(f, columns, true), outputs(f, columns, false), "{tier}: {body}");
            }
        }
    }
}

/// The vectorizer makes the stores to `y` first, since `p` takes what they leave.
#[test]
fn a_pair_that_optimization_spoils_is_dropped() {
    let kernel = grid(
        "let mut previous: f32 = 0.0;
         #pragma clang loop vectorize(enable)
         for j in 1..w {
             p[0, j] = previous;
             p[1, j] = x[0, j];
             if j % 3 == 0 { y[0, j] = 1.0; }
             previous = y[0, j - 1];
         }",
    );
    assert!(pairs(&kernel).contains(&PAIR));
    let f = compile(&kernel, &AVX512, &mut |_, _| ()).function;
    assert_ne!(outputs(&f, 40, true), outputs(&kernel, 40, true));
    assert!(!f.aliasing.pairs().contains(&PAIR));
}

#[test]
fn code_for_overlap_rounds_as_its_tier_does() {
    let kernel = grid("for j in 0..w { y[0, j] = tanh(x[0, j]) * x[1, j] + 0.3; }");
    for target in [&AVX2, &SVE] {
        let vector = outputs(&compile(&kernel, target, &mut |_, _| ()).function, 40, false);
        assert_ne!(vector, outputs(&kernel, 40, false));
        assert_eq!(vector, outputs(&compile_for_overlap(&kernel, target).function, 40, false));
    }
}

#[test]
fn code_for_overlap_loads_again_after_a_store() {
    let kernel = grid(
        "p[0, 0] = x[0, 0];
         for j in 0..w {
             p[1, j] = x[0, 0] + if j > 2 { x[0, j] } else { 0.0 };
             y[0, j] = x[0, j] + 1.0;
             p[2, j] = x[0, j] + if j > 2 { x[0, j] } else { 0.0 };
         }",
    );
    let f = compile_for_overlap(&kernel, &AVX2).function;
    assert_eq!(outputs(&f, 9, true), outputs(&kernel, 9, true));
}
