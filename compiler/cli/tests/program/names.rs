//! Users' names and comments stay text, or are refused.

use crate::{Folder, assert_mentions};

/// Its file is `2 odd-names.dsl`.
pub const ODD: &str = "\
/// Ends */ here, /* opens ??/
/// #error \"no\" \\
/// a\x0cb \u{202e}c\t{x} [i]
kernel größe(σ: f32, None: f32, int: &[f32], int_len: index, result: f32, EOF: f32, DSLC_SLOT: f32,
    values: f32, __LINE__: f32, regions: &mut [f32]) -> f32 {
    for tiers in 0..int_len { regions[tiers] = int[tiers] * σ; }
    None + result + EOF + DSLC_SLOT + values + __LINE__
}
kernel dispatch() {}
kernel deoptimized(deoptimized: u8, size_t: u8) -> u8 { deoptimized + size_t }
kernel Fault(f32: f32) -> f32 { f32 }
";

#[test]
fn odd_names_and_comments_work_from_c() {
    let folder = Folder::new();
    folder.write("2 odd-names.dsl", ODD);
    for (kind, output) in [("header", "odd.h"), ("staticlib", "odd.a")] {
        let mut build = folder.command(&format!("dslc build --emit {kind} -o {output}"));
        crate::Ran::of(build.arg("2 odd-names.dsl")).ok();
    }
    let program = "#include <stdio.h>\n#include \"odd.h\"\n\
        int main(void) {
            float x = 3, y = 0, sum = 0;
            _2_odd_names_gru00f6u00dfe(2, 1, &x, 1, 1, 1, 1, 1, 1, 1, &y, 1, &sum);
            return printf(\"%g %g\", y, sum) < 0 || _2_odd_names_dispatch();
        }\n";
    folder.write("main.c", program);
    folder.run("cc -std=c99 -Wall -Wextra -Wpedantic -Werror main.c odd.a -lm").ok();
    assert_eq!(folder.run("./a.out").ok(), "6 6");
}

#[test]
fn names_that_cannot_work_are_errors() {
    let folder = Folder::new();
    for (file, kernels, cause) in [
        ("a.dsl", "kernel Ok() {}", "hide Rust's own `Ok`"),
        ("a.dsl", "kernel σ() {} kernel u03c3() {}", "the C function `a_u03c3`"),
        ("size.dsl", "kernel t() {}", "`size_t`"),
        ("dslc.dsl", "kernel dslc_isa() {}", "`dslc_dslc_isa`"),
    ] {
        folder.write(file, kernels);
        folder.run(&format!("dslc check {file}")).fails(1, &[cause, "rename"]);
    }
}

#[test]
fn a_file_name_cannot_end_a_comment() {
    let folder = Folder::new();
    folder.write("a\nb\".dsl", "kernel f(x: &[u8]) -> u8 { x[0] }");
    let rust = folder.run("dslc build a\nb\".dsl").ok();
    assert_mentions(rust.lines().next().unwrap(), &["Edit that file"]);
    folder.run("dslc run a\nb\".dsl f []").fails(1, &["b\".dsl:1: subscript 0"]);
}

#[test]
fn a_name_is_the_same_however_its_accents_are_saved() {
    let folder = Folder::new();
    folder.write("e\u{301}.dsl", "const \u{e9}: i32 = 7;");
    folder.write("a.dsl", "use \"e\u{301}.dsl\"; kernel f() -> i32 { e\u{301} }");
    assert_eq!(folder.run("dslc run a.dsl f --interpret").ok(), "result = 7\n");
    folder.write("a.dsl", "kernel \u{e9}() {} kernel e\u{301}() {}");
    folder.run("dslc check a.dsl").fails(1, &["`\u{e9}`"]);
}
