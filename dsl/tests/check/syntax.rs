use super::*;

#[test]
fn one_run_reports_several_syntax_errors() {
    check(
        "kernel f(x: &[f32], y: &mut [f32]) {
    let s = 0.0 // sum
    for i in 0..x.len() {
        y[i] = x[i] * ;
        if x[i] = 0.0 { y[i] = 1.0; }
    }
kernel g() {}",
        "
error: expected `;`, found `for`
 --> test.dsl:2:16
  |
2 |     let s = 0.0 // sum
  |                ^ expected `;` here

error: expected an expression, found `;`
 --> test.dsl:4:23
  |
4 |         y[i] = x[i] * ;
  |                       ^ expected an expression

error: expected `{`, found `=`
 --> test.dsl:5:17
  |
5 |         if x[i] = 0.0 { y[i] = 1.0; }
  |                 ^ expected `{`
  |
  = help: to compare, write `==`

error: expected `}`, found `kernel`
 --> test.dsl:7:1
  |
7 | kernel g() {}
  | ^^^^^^ expected `}`
  |
  = help: a block before this is not closed",
    );
}

#[test]
fn each_slip_draws_one_error() {
    for (statements, expected) in [
        ("n++;", "there is no `++`"),
        ("for (int i = 0; i < n; i++) { y[i] = 0.0; }", "a loop reads `for i in 0..n"),
        ("let type = 3;", "`type` is a reserved word"),
        ("let z;", "a variable needs a value"),
        ("let z = v > 0.0 ? v : 0.0;", "write `if condition"),
        ("let z = (v + 1.0;", "expected `,` or `)`, found `;`"),
        ("let z = 0 < n < 4;", "comparisons cannot be chained"),
        ("let z = b'é';", "this is not a byte"),
        ("/* /* */", "this comment is never closed"),
        ("#include <math.h>", "expected `pragma` after `#`"),
        ("let z = 1.0f;", "`1.0f` is not a number"),
        ("let z = 0b12;", "`0b12` is not a number"),
        ("let z = 1e5e5;", "`1e5e5` is not a number"),
    ] {
        one(&in_kernel(statements), expected);
    }
    one("pub kernel k() {}", "a `kernel` is always exported");
    one("kernel k(x: f32\n  y: f32,\n  z: f32) {}", "expected `,` or `)`, found `y`");
    one("kernel k(x: &[[f32]]) {}", "an array with several axes is written");
}

#[test]
fn contextual_words_are_ordinary_names() {
    accept(
        "kernel k(kernel: &[f32], stride: index, index: &[u8; stride stride stride, 1]) -> f32 {
            let mut require = 1.0;
            require *= kernel[index[0, 0]];
            require require > 0.0;
            let (fp, f32, format, iffy) = (require, 2.0, 3.0, 4.0);
            fp * f32 + format + iffy + f32::MAX
        }",
    );
}

#[test]
fn an_editors_habits_change_nothing() {
    let clean = "/// Größe\n///   σ\nkernel größe(σ: f32) -> f32 {\n #pragma fp fast\n σ // é\n}\n";
    let saved =
        format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n").replace("\n ", "\n\t"));
    assert_eq!(format!("{:?}", accept(clean)), format!("{:?}", accept(&saved)));
    assert_eq!(accept(clean).functions[0].docs, ["Größe", "  σ"]);
}

#[test]
fn only_doc_comments_document() {
    let program = accept("/* /// no */ //// no\n/// yes\n// no\n#pragma fp fast\nkernel k() {}");
    assert_eq!(program.functions[0].docs, ["yes"]);
}

#[test]
fn columns_count_characters() {
    check(
        "kernel k(σ: f32) -> f32 { σ + τ }\r\n",
        "
error: cannot find `τ`
 --> test.dsl:1:31
  |
1 | kernel k(σ: f32) -> f32 { σ + τ }
  |                               ^ not in scope",
    );
}
