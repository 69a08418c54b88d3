//! Structs, fixed arrays, halves, complex numbers and inferred extents.

use super::*;

const ITEMS: &str = "
    struct P { x: f32, y: f32 }
    struct Block { scale: f16, quants: [u8; 16] }
    fn bump(p: &mut P) { p.x += 1.0; }
    fn both(a: &mut f32, b: &mut f32) { *a = *b; }
    fn area(a: &[f32; m, n]) -> index { m * n }";

fn with_items(statements: &str) -> String {
    let params = "p: P, q: &mut P, s: &mut f32, h: f16, z: Complex<f32>, w: &[Block], x: &[f32]";
    format!("kernel k({params}) {{\n{statements}\n}}{ITEMS}")
}

#[test]
fn each_wrong_use_draws_one_error() {
    for (statements, expected) in [
        ("let r = P { x: 1.0 };", "lacks `y`"),
        ("let r = P { x: 1.0, y: 2.0, w: 3.0 };", "`P` has no field `w`"),
        ("let r = P { x: 1.0, x: 2.0, ..p };", "given twice"),
        ("let r = P { x: 1, ..p };", "a floating-point literal has a point"),
        ("let r = w[0].quant[0];", "did you mean `quants`?"),
        ("let r = w.scale;", "take one element first"),
        ("let r = x.len;", "a call has parentheses"),
        ("let r = w[0].quants[16];", "the extent is 16"),
        ("let P { x } = p;", "lacks `y`"),
        ("let P { x: a, y: a } = p;", "`a` is defined twice"),
        ("let Block { scale, .. } = p;", "expected `Block`, found `P`"),
        ("let [a, b] = w[0].quants;", "expected an array of 2"),
        ("let r = P;", "`P` is a struct"),
        ("let r = p + p;", "`+` does not apply to `P`"),
        ("let r = p as f32;", "expected a scalar, found `P`"),
        ("p.x = 1.0;", "declare it as `mut p`"),
        ("w[0].quants[0] = 1;", "cannot change the array `w`"),
        ("s = 1.0;", "write `*s`"),
        ("let r = s + 1.0;", "write `*s`"),
        ("let r = 2.0 ** 3.0;", "there is no `**`"),
        ("let mut r = p; bump(r);", "put `&mut` before it"),
        ("both(&mut q.x, &mut q.x);", "passed twice"),
        ("let r = h * 2.0;", "convert it with `as f32`"),
        ("let r = 2.0 * h;", "write `as f32`"),
        ("let r = -h;", "only for storage"),
        ("let r = w[0] == w[1];", "only for storage"),
        ("let r: f16 = 1e5;", "does not fit `f16`"),
        ("let r = z < z;", "`<` does not apply to `Complex<f32>`"),
        ("let r = z * 1.0f64;", "expected `f32`, found `f64`"),
        ("*s *= z;", "expected `f32`, found `Complex<f32>`"),
        ("let r: Complex<u8> = z;", "only `Complex<f32>` and `Complex<f64>`"),
        ("let r = area(x);", "a flat argument has only its length"),
    ] {
        one(&with_items(statements), expected);
    }
}

#[test]
fn each_wrong_declaration_draws_one_error() {
    for (text, expected) in [
        (
            "struct A { b: [B; 2] } struct B { a: A } kernel k(a: A) { let r = a.b; }",
            "`A` is recursive",
        ),
        ("struct A { a: u8, a: u8 }", "`a` is defined twice"),
        ("struct A {}", "from 1 to 256 fields"),
        ("struct f32 { a: u8 }", "is a built-in type"),
        ("struct A { a: (u8, u8) }", "a tuple has no layout in C"),
        ("struct A { a: [u8; 0] }", "no elements"),
        ("struct A { a: &[u8] }", "a reference is not a value"),
        (
            "struct A { a: Vec3 } const C: A = A { a: 1 }; const D: u8 = C.a;",
            "there is no type `Vec3`",
        ),
        ("struct A { a: u8; }", "expected `,` or `}`"),
        ("kernel k(t: (u8, u8)) {}", "declare a struct"),
        ("kernel k() -> [u8; 1025] { [0; 1025] }", "take a `&mut` parameter"),
        ("kernel k<T: f32 | u8>(z: Complex<T>) {}", "there is no `Complex` of `u8`"),
        ("kernel k(a: &[f32; m, n]) {}", "declare `m: index` among"),
        ("kernel k(a: &[f32; n stride s]) {}", "declare `n: index`, `s: index` among"),
        ("kernel k(a: &[f32; n / 2]) {}", "do not tell `n`"),
        ("kernel k(a: &[f32; n]) { n = 1; }", "cannot assign to `n`"),
    ] {
        one(text, expected);
    }
    let doubling: String =
        (0..40).map(|k| format!("struct S{} {{ a: S{k}, b: S{k} }}", k + 1)).collect();
    one(&format!("struct S0 {{ a: u8 }} {doubling}"), "more than the limit of 256 fields");
}

#[test]
fn a_block_after_a_name_is_no_struct() {
    accept(&with_items(
        "const N: index = 2;
        let (c, v) = (x.len() > N, 1.0);
        for i in 0..N { if i > N { break } }
        if c { *s = 0.0; }
        *s = if x.len() > N { v } else { 2.0 };",
    ));
}

#[test]
fn structs_have_the_layout_of_c_and_keep_their_comments() {
    let files = [
        (
            "a.dsl",
            "use \"b.dsl\";\n/// Outer\nstruct A {\n/// First\nb: u8,\n/// Second\ninner: [B; 2], c: bool }",
        ),
        ("b.dsl", "struct B { z: Complex<f64>, h: bf16 }"),
    ];
    let program = run(&files).0.program.unwrap();
    let [outer] = &program.structs[..] else { panic!("{:?}", program.structs) };
    let fields: Vec<_> =
        outer.layout().map(|(field, offset)| (&*field.doc, offset, field.ty.size())).collect();
    assert_eq!(
        (&*outer.doc, &fields[..]),
        ("Outer", &[("First", 0, 1), ("Second", 8, 48), ("", 56, 1)][..])
    );
}
