//! The fuzzer's own parts: it must notice a difference, and make a small example of it.

use dslc::interpret::{Settings, run};
use dslc_fuzz::finding::Kind;
use dslc_fuzz::passes::{Effort, cases, expose, lower};
use dslc_fuzz::{generate, shrink};

/// What the comparison says when the loop `wrong` takes the place of `right`.
fn verdict(right: &str, wrong: &str) -> Option<Kind> {
    let [right, wrong] = [right, wrong].map(|body| {
        let text = format!(
            "kernel k(n: index, x: &[f32], y: &mut [f32]) {{ for i in 0..n {{ {body} }} }}"
        );
        expose(&lower(&text).unwrap().kernels[0]).unwrap()
    });
    cases(&right, 0, &Effort { inputs: 30, ..Effort::default() }).iter().find_map(|case| {
        let got =
            run(&wrong, &case.arguments, &Settings { shared: case.shared, ..Settings::default() });
        case.judge(&right, &got).err().map(|(kind, _)| kind)
    })
}

#[test]
fn differences_are_noticed_and_permitted_ones_are_not() {
    let sum = |words: &str, terms: &str| format!("let a = x[i]; y[i] = fp({words}) {{ {terms} }};");
    let regrouped = |words| verdict(&sum(words, "a + 3.0 - a"), &sum(words, "3.0 + (a - a)"));
    assert_eq!([regrouped("strict"), regrouped("default")], [Some(Kind::Mismatch), None]);
    let zero_added = |words| verdict(&sum(words, "-a + 0.0"), &sum(words, "-a"));
    assert_eq!([zero_added("strict"), zero_added("nsz")], [Some(Kind::Mismatch), None]);
    let blended = verdict(
        "let a = y[i]; if a > 0.0 { y[i] = 0.0; }",
        "let a = y[i]; y[i] = if a > 0.0 { 0.0 } else { a };",
    );
    assert_eq!(blended, Some(Kind::Mismatch));
}

#[test]
fn a_relaxed_value_excuses_no_other() {
    let beside = |strict: &str| {
        format!("let a = x[i]; y[2 * i] = a * 0.1 + a; y[2 * i + 1] = fp(strict) {{ {strict} }};")
    };
    assert_eq!(verdict(&beside("a * 0.1 + a"), &beside("a.mul_add(0.1, a)")), Some(Kind::Mismatch));
}

#[test]
fn fences_must_round() {
    let fused = "let a = x[i]; y[i] = a.mul_add(0.1, a);";
    assert_eq!(verdict("let a = x[i]; y[i] = a * 0.1 + a;", fused), None);
    for fenced in ["y[i] = (a * 0.1) + a;", "let p = a * 0.1; y[i] = p + a;"] {
        assert_eq!(verdict(&format!("let a = x[i]; {fenced}"), fused), Some(Kind::Mismatch));
    }
}

#[test]
fn every_use_must_see_one_value() {
    let (plain, fused) = ("fp(strict) { a * 0.1 + a }", "a.mul_add(0.1, a)");
    let right = "let a = x[i]; let m = a * 0.1 + a; y[2 * i] = m; y[2 * i + 1] = -m;";
    let uses = |first, second| {
        verdict(right, &format!("let a = x[i]; y[2 * i] = {first}; y[2 * i + 1] = -({second});"))
    };
    assert_eq!(
        [uses(plain, plain), uses(fused, fused), uses(plain, fused)],
        [None, None, Some(Kind::Mismatch)]
    );
}

#[test]
fn a_kernel_shrinks_to_the_part_that_matters() {
    let matters = |text: &str| text.contains("saturating_add(") && lower(text).is_ok();
    let text = (0..).map(generate::kernel).find(|text| text.len() > 900 && matters(text)).unwrap();
    let small = shrink::shrink(&text, matters);
    assert!(matters(&small) && small.len() < 300, "{small}");
}
