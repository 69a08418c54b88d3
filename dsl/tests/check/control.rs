use super::*;

fn each(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(statements, expected)| one(&in_kernel(statements), expected));
}

#[test]
fn a_match_covers_every_value_once() {
    accept(&in_kernel(
        "match u { 0..128 => {} 128.. => {} } match u > 1 { true => {} false => {} }",
    ));
    each(&[
        ("match u { 0 | 9.. => {} }", "no arm takes `1..=8`"),
        ("match n { 0.. => {} }", "no arm takes `index::MIN..=-1`"),
        ("match u { _ if v > 0.0 => {} }", "no arm takes `0..=u8::MAX`"),
        ("match u { 0..=9 => {} 4 => {} _ => {} }", "this case is never reached"),
        ("match u { 5..5 => {} _ => {} }", "this range is empty"),
        ("match u { 256 => {} _ => {} }", "does not fit `u8`"),
        ("match n { 0..=n => {} _ => {} }", "compare in a guard"),
        ("match v { _ => {} }", "expected an integer or `bool`"),
        ("match (u, n) { (0, 0) => {} }", "`match` takes one integer"),
        ("let z = match u { 0 => 1.0, _ => true };", "mismatched types"),
    ]);
}

#[test]
fn jumps_and_loops_are_checked() {
    accept(&in_kernel("for e in y { *e = e.abs().max(v); }"));
    each(&[
        ("for e in y { *e = abs(e); }", "write `*e`"),
        ("'outer: loop { break 'outr; }", "did you mean `'outer`?"),
        ("for i in 0..n { break 1; }", "only a `loop` can `break` with a value"),
        ("let z = loop { if n > 0 { break 1; } break; };", "mismatched types"),
        ("for e in x { *e = 1.0; }", "cannot assign through `e`"),
        ("for (i, j) in 0..n { y[i] = 0.0; }", "the counter of a range is one name"),
        ("x.fill(0.0);", "cannot change the array `x`"),
        ("y.fill(u);", "mismatched types"),
        ("y.copy_from_slice(a);", "expected 1 axis, found 2"),
        ("let z = 1.to_le_bytes();", "a type that is not known yet"),
        ("let z = u32::from_le_bytes([u, u]);", "mismatched shapes"),
        ("let z = b\"é\";", "this is not a byte"),
    ]);
}

#[test]
fn only_immutable_integers_are_specialized() {
    accept(&in_kernel("#pragma specialize u 1 | 3 ..= 5 // why\n#pragma fp fast\ny[0] = v;"));
    each(&[
        ("#pragma specialize v 1", "not an integer variable"),
        ("let mut k = n; {\n#pragma specialize k 1\n}", "it is mutable"),
        ("y[0] = v;\n#pragma specialize n 1", "must start its block"),
        ("#pragma specialize n", "expected an integer or a range"),
        ("#pragma specialize n 1, 2", "separate the values with `|`"),
        ("#pragma specialize n 4..", "this range lists no values"),
        ("#pragma specialize u 300", "does not fit `u8`"),
        ("#pragma specialize n 0..index::MAX", "limit of 512 copies"),
        ("#pragma specialize n 0..30\n#pragma specialize u 0..30", "limit of 512 copies"),
        ("#pragma specialize n 0..100\nlet z = [v; 1000];", "local arrays are larger"),
    ]);
}

#[test]
fn rust_that_the_language_lacks_shows_what_to_write() {
    each(&[
        ("assert!(n > 0);", "write `require condition;`"),
        ("debug_assert_eq!(n, 1);", "write `require a == b;`"),
        ("let f = |t| t * v;", "has no closures"),
        ("let s: f32 = x.iter().map(|t| t * t).sum();", "write a loop"),
        ("let s = x.iter().max();", "has no iterators"),
        ("for (i, t) in x.iter().enumerate() { y[i] = t; }", "write `for i in 0..x.len()"),
        ("let s: index = (0..n).sum();", "has no iterators"),
        ("let z = Some(v);", "there is no `Option`"),
        ("let z: Option<f32> = v;", "there is no `Option`"),
        ("if let Some(t) = x.get(0) { }", "has no `if let`"),
        ("let z = v.log(2.0);", "write `ln(x) / ln(base)`"),
        ("let z = v.pow(2.0);", "write `powf`"),
        ("let z = u == 'a';", "`b'a'` is a `u8`"),
        ("let z = std::f32::consts::PI;", "write `f32::PI`"),
        ("let z = v.sqtr();", "did you mean `sqrt`?"),
    ]);
    one("enum Kind { A, B }", "name the cases with constants");
    one("const fn f() {}", "leave out `const`");
    one("#[inline]\nfn f() {}", "has no attributes");
}

#[test]
fn no_suggestion_computes_something_else() {
    for name in ["sqr", "ilog10", "isqrt", "saturating_mul", "erfcx", "exp3", "round_ties_away"] {
        let rendered = rendered(&[("test.dsl", &in_kernel(&format!("let z = {name}(v);")))]);
        assert!(
            rendered.contains("cannot find the function") && !rendered.contains("help"),
            "{rendered}"
        );
    }
}
