//! Operands that only an IR file can give an operation.

use dslc::interpret::{Argument, Settings, Stop, run};
use dslc::ir::{Function, Number, Scalar, text};
use dslc::passes::expose_checks;
use dslc::{pipeline, target};

/// A kernel of `v0` and `v1` and the view `v2`, whose `body` yields an `i64`: exposed, and then
/// compiled for each target.
fn forms(body: &str) -> Vec<Function> {
    let text = format!(
        "dslc ir version 1\nfile \"f\"\nkernel \"k\" {{
           array a0 \"x\" i64 shared
           param \"k\" i64\n param \"n\" i64\n param \"x\" i64 a0\n result i64
           body (v0: i64, v1: i64) {{\n v2: [i64; 1] = view.whole a0\n {body}\n }}\n}}"
    );
    let exposed = expose_checks(&text::read(&text).unwrap().kernels[0]);
    let compile = |target| pipeline::compile(&exposed, target, &mut |_, _| ()).function;
    let mut forms: Vec<_> = target::ALL.iter().copied().map(compile).collect();
    forms.push(exposed);
    forms
}

/// The array holds 1 to 40.
fn assert_gives(forms: &[Function], [k, n]: [i64; 2], wanted: i64) {
    let int = |value: i64| Number::int(Scalar::I64, value.into());
    let x = Argument::Array((1..=40).map(int).collect());
    let arguments = [Argument::Scalar(int(k)), Argument::Scalar(int(n)), x];
    for f in forms {
        let result = run(f, &arguments, &Settings::default()).result;
        assert_eq!(result, Ok::<_, Stop>(vec![int(wanted)]), "for {k} and {n}:\n{f}");
    }
}

/// The sum over the array's elements `v8` of the `v9` that `term` computes.
fn sum_of(term: &str) -> Vec<Function> {
    forms(&format!(
        "v3: i64 = view.len v2
         v4: i64, v5: i64 = loop 0:i64, v3, 1:i64, 0:i64 (v6: i64, v7: i64) {{
           v8: i64 = view.get v2, v6\n {term}\n v10: i64 = add v7, v9\n yield false:bool, v10
         }}
         yield v5"
    ))
}

#[test]
fn nothing_is_in_the_range_of_a_negative_length() {
    let get = forms(
        "v3: i64 = view.len v2\n v4: i64 = min v1, v3\n v5: bool = in_range v0, v4
         v6: i64 = if v5 {\n v7: i64 = view.get v2, v0\n yield v7\n } else {\n yield 0:i64\n }
         yield v6",
    );
    let count = sum_of("v11: bool = in_range v8, v1\n v9: i64 = convert v11");
    for n in [-1, -2, i64::MIN] {
        [0, 1, 1_000_000_000_000, i64::MIN].into_iter().for_each(|k| assert_gives(&get, [k, n], 0));
        assert_gives(&count, [0, n], 0);
    }
    assert_gives(&get, [2, 3], 3);
    assert_gives(&count, [0, 8], 7);
}

#[test]
fn an_unchecked_division_by_zero_is_one_by_one() {
    assert_gives(&sum_of("v9: i64 = div v8, v1"), [0, 0], 820);
    assert_gives(&sum_of("v11: i64 = rem v8, v1\n v9: i64 = view.get v2, v11"), [0, 0], 40);
    let smallest = sum_of("v11: i64 = div v0, v1\n v9: i64 = shr v11, 63:i64");
    assert_gives(&smallest, [i64::MIN, -1], -40);
}

#[test]
fn a_conversion_out_of_range_saturates() {
    let term = "v11: i64 = mul v8, v0\n v12: f32 = convert v11
                v13: i8 = convert_in_range v12\n v9: i64 = convert v13";
    assert_gives(&sum_of(term), [1 << 40, 0], 40 * 127);
}

#[test]
fn estimates_are_exact() {
    for (op, wanted) in [("recip_estimate", 1f32 / 3.0), ("rsqrt_estimate", 1.0 / 3f32.sqrt())] {
        let forms = forms(&format!(
            "v3: f32 = convert v0\n v4: f32 = {op} v3\n v5: u32 = bitcast v4
             v6: i64 = convert v5\n yield v6"
        ));
        assert_gives(&forms, [3, 0], wanted.to_bits().into());
        assert!(forms.iter().all(|f| !f.to_string().contains("estimate")));
    }
}

#[test]
fn a_bool_is_no_key_of_an_argmax() {
    let first_above = forms(
        "v3: i64 = view.len v2
         v4: i64, v5: bool, v6: i64 = loop 0:i64, v3, 1:i64, false:bool, -1:i64 (v7: i64, v8: bool, v9: i64) {
           v10: i64 = view.get v2, v7\n v11: bool = lt v0, v10\n v12: bool = lt v8, v11
           v13: bool, v14: i64 = if v12 {\n yield v11, v7\n } else {\n yield v8, v9\n }
           yield false:bool, v13, v14
         }
         yield v6",
    );
    assert_gives(&first_above, [17, 0], 17);
    assert_gives(&first_above, [40, 0], -1);
}

#[test]
fn no_load_strays_on_the_guess_that_a_branch_is_not_taken() {
    // `v12` is true only if `v11` is in range, so the load has no check.
    let guarded = forms(
        "v3: i64 = view.len v2
         v4: i64, v5: i64 = loop 0:i64, v3, 1:i64, 0:i64 vectorize(enable) interleave_count(2) (v6: i64, v7: i64) {
           v8: i64 = view.get v2, v6\n v9: i64 = mul v8, v0\n v11: i64 = and v9, 1023:i64
           v13: bool = le v3, v11\n v14: bool = lt v1, v8
           v12: bool = if.rare v13 {\n yield false:bool\n } else {\n yield v14\n }
           v15: i64 = if v12 {\n v16: i64 = view.get v2, v11\n yield v16\n } else {\n yield 0:i64\n }
           v10: i64 = add v7, v15\n yield false:bool, v10
         }
         yield v5",
    );
    assert_gives(&guarded, [10, 0], 11 + 21 + 31);
    assert_gives(&guarded, [10, 1], 21 + 31);
    assert_gives(&guarded, [0, 0], 40);
}
