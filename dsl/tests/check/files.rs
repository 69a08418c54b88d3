use dslc_dsl::{Diagnostic, Span, decode};

use super::*;

#[test]
fn a_used_file_gives_its_helpers_and_constants_but_no_kernels() {
    let (checked, sources) = run(&[
        ("main.dsl", "use \"a.dsl\"; use \"b.dsl\"; kernel k() -> u8 { f() + g() + N }"),
        ("a.dsl", "use \"b.dsl\"; fn f() -> u8 { g() } kernel other() {}"),
        ("b.dsl", "const N: u8 = 1; fn g() -> u8 { N }"),
    ]);
    assert_eq!(checked.program.unwrap().kernels.len(), 1);
    assert_eq!(sources.names().collect::<Vec<_>>(), ["main.dsl", "a.dsl", "b.dsl"]);
}

#[test]
fn wrong_uses_are_errors() {
    let helper = ("b.dsl", "fn g() {}");
    for (files, expected) in [
        (&[("main.dsl", "use \"gone.dsl\";")][..], "cannot use `gone.dsl`"),
        (&[("main.dsl", "use \"main.dsl\";")], "main.dsl -> main.dsl"),
        (
            &[("main.dsl", "use \"a.dsl\";"), ("a.dsl", "use \"main.dsl\";")],
            "main.dsl -> a.dsl -> main.dsl",
        ),
        (&[("main.dsl", "use \"a.dsl\";"), ("a.dsl", "fn f( {}")], "--> a.dsl:1:7"),
        (
            &[
                ("main.dsl", "use \"a.dsl\"; kernel k() { g(); }"),
                ("a.dsl", "use \"b.dsl\";"),
                helper,
            ],
            "`b.dsl` defines it",
        ),
        (
            &[
                ("main.dsl", "use \"a.dsl\"; use \"b.dsl\"; kernel k() { g(); }"),
                ("a.dsl", helper.1),
                helper,
            ],
            "`g` is ambiguous",
        ),
    ] {
        let actual = rendered(files);
        assert!(actual.contains(expected), "{expected}:\n{actual}");
    }
}

#[test]
fn other_encodings_are_named() {
    let text = "// é\nkernel k() {}";
    let refusal = |bytes: Vec<u8>| decode(&bytes).unwrap_err().to_string();
    for text in [text.to_owned(), format!("\u{feff}{text}")] {
        assert!(
            refusal(text.encode_utf16().flat_map(u16::to_le_bytes).collect()).contains("UTF-16")
        );
        assert!(
            refusal(text.encode_utf16().flat_map(u16::to_be_bytes).collect()).contains("UTF-16")
        );
    }
    assert!(refusal(b"\n// \xe9".to_vec()).contains("byte 0xe9 on line 2 suggests Latin-1"));
    assert_eq!(decode(format!("\u{feff}{text}").as_bytes()).unwrap(), text);
}

#[test]
fn a_place_without_text_is_still_named() {
    let mut sources = Sources::new();
    let file = sources.add("gone.dsl", None);
    let diagnostic =
        Diagnostic::error("wrong").label(Span { file, line: 3, column: 5, len: 1 }, "here");
    let actual = sources.render(&[diagnostic], false);
    assert!(actual.contains("gone.dsl:3:5") && actual.contains("note: here"), "{actual}");
}
