//! Constants that the interpreter works out.

use super::*;

#[track_caller]
fn refused(text: &str, expected: &str) {
    let mut no_files = |_: &str, _: &str| Err(String::new());
    let (module, sources, diagnostics) =
        dslc::lower::from_source("test.dsl", text, Default::default(), &mut no_files);
    let rendered = sources.render(&diagnostics, false);
    assert!(
        module.is_none() && diagnostics.len() == 1 && rendered.contains(expected),
        "{rendered}"
    );
}

#[test]
fn a_table_comes_from_a_helper() {
    let text = r#"const DECODE: [u8; 256] = decode_table(b"0123\x00\n");
        fn decode_table(digits: &[u8]) -> [u8; 256] {
            let mut table = [0xff; 256];
            for i in 0..digits.len() { table[digits[i]] = i as u8; }
            table
        }
        kernel f(c: u8) -> u8 { DECODE[c] }"#;
    let kernel = Kernel::stored(text);
    assert_eq!([b'2', 0, b'\n', b'4'].map(|c| kernel.show(&[&[c.into()]])), ["2", "4", "5", "255"]);
    assert!(!kernel.0.to_string().contains("loop"));
}

#[test]
fn constants_have_the_whole_language() {
    let text = "struct Root { n: index, value: f32 }
        fn root<T>(x: T) -> T { exp2(log2(x) / (2 as T)) }
        const BITS: u32 = 1000u32.ilog2();
        const ROOT: Root = { let mut n = 0; loop { n -= 1; if n * n > 10 { break Root { n, value: root(16.0) }; } } };
        fn twice(n: index) -> index { 2 * n }
        kernel f() -> (u32, i64, i32, index) {
            const LOCAL: index = twice(match BITS { 9 => 3, _ => 0 });
            let zeros = [0u8; twice(LOCAL)];
            (BITS, ROOT.n as i64, ROOT.value as i32, zeros.len())
        }";
    check(text, &[], "9 -4 4 12");
}

#[test]
fn a_constant_that_cannot_be_worked_out_says_why() {
    refused(
        "const A: u8 = f(0); fn f(n: u8) -> u8 { 7 / n }",
        "this constant fails: division by zero",
    );
    refused("const A: u8 = f(); fn f() -> u8 { A }", "the constant `A` depends on itself");
    refused("fn f() -> u8 { const A: u8 = f(); A }", "this constant depends on itself");
    refused("const A: u8 = f(); fn f() -> u8 { f() }", "`f` is recursive");
    refused("const A: u8 = f(); fn f() -> u8 { true }", "mismatched types");
    refused(
        "fn f(n: index) -> index { n } kernel k(n: index) { const A: index = f(n); }",
        "must be a constant",
    );
    refused(
        "kernel k() -> u8 { const A: u8 = { return 1; }; A }",
        "`return` is outside a function",
    );
    refused("const A: u8 = { let a = 255; a + 1 };", "overflows");
}

#[test]
fn a_constant_that_does_not_end_is_refused() {
    refused(
        "const A: u8 = f(); const B: u8 = f(); fn f() -> u8 { loop {} }",
        "limit of 30000000 steps",
    );
}
