use dslc_dsl::limits::*;

use super::*;

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    in_kernel(&[&open.repeat(depth), inside, &close.repeat(depth), ";"].concat())
}

/// Helpers `f1` to `f{count}`, each made by `body` from the name of the one before.
fn helpers(count: usize, first: &str, body: impl Fn(&str) -> String) -> String {
    let rest = (1..=count).map(|k| format!("fn f{k}() {{ {} }}\n", body(&format!("f{}()", k - 1))));
    format!("fn f0() {{ {first} }}\n{}kernel k() {{ f{count}(); }}", rest.collect::<String>())
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_past_it() {
    for (open, inside, close) in [
        ("(v + ", "v", ")"),
        ("abs(", "v", ")"),
        ("-", "v", ""),
        ("", "v", ".abs()"),
        ("{", "v", "}"),
        ("if v > 0.0 {", "", "}"),
        ("for i in 0..n {", "", "}"),
    ] {
        let deepest = nested(open, inside, close, MAX_NESTING as usize - 2);
        assert!(run(&[("test.dsl", &deepest)]).0.program.is_some(), "{open}{inside}{close}");
        for depth in [MAX_NESTING as usize + 2, 20_000] {
            one(&nested(open, inside, close, depth), "nesting is deeper than the limit");
        }
    }
    one(&helpers(300, "", |call| format!("{call};")), "nesting is deeper than the limit");
    let constants: String = (0..300).map(|k| format!("const C{k}: u8 = C{};", k + 1)).collect();
    one(&(constants + "const C300: u8 = 0;"), "define each constant after those that it uses");
}

#[test]
fn sizes_past_their_limits_are_refused() {
    one(&" ".repeat(MAX_SOURCE_BYTES + 1), "past the limit of 4 MiB");
    one(
        &helpers(40, "", |call| format!("{call}; {call};")),
        "too large once its helpers are inlined",
    );
    one(&in_kernel(&"v+=v;".repeat(400_000)), "larger than the limit of 1000000 operations");
    accept(&in_kernel("let mut z = [0u32; 65536];"));
    one(&in_kernel("let mut z = [0u32; 65537];"), "local arrays are larger than the limit");
    one(&helpers(9, "let mut z = [0u8; 1024];", |call| format!("{call}; {call};")), "524288 bytes");
    one("const T: [u8; 1 << 40, 1 << 40] = [0; 1 << 40, 1 << 40];", "larger than the limit");
    one(&in_kernel(&format!("let {} = 1;", "z".repeat(256))), "a name is longer than the limit");
    one(&in_kernel(&format!("let z = ({});", "1,".repeat(65))), "a tuple has more than the limit");
    let five = "i8 | i16 | i32 | i64 | u8";
    one(&format!("kernel k<A: {five}, B: {five}, C: {five}, D: {five}>() {{}}"), "combinations");
}

#[test]
fn a_flood_of_errors_is_cut_off() {
    let (checked, _) = run(&[("test.dsl", &in_kernel(&"nothing;\n".repeat(1000)))]);
    assert_eq!(checked.diagnostics.len(), MAX_DIAGNOSTICS + 1);
    assert_eq!(checked.diagnostics[MAX_DIAGNOSTICS].message, "stopped after 100 errors");
}
