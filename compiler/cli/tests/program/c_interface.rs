//! Libraries, linked into C programs.

use dslc_runtime::Isa;

use crate::{Folder, Ran};

const MOVES: &str = "\
kernel twice(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() { y[i] = 2 * x[i] + 1; }
}
kernel reverse(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() { y[i] = x[y.len() - 1 - i]; }
}
kernel both(x: &mut [i32], y: &mut [i32]) {
    for i in 0..y.len() { y[i] += x[0]; x[i] ^= y[i] + 3; }
}
kernel late(a: &[i32], b: &mut [i32], c: &[bool], p: &mut [i32], o: &mut [i32]) {
    let mut prev = 0;
    for i in 0..b.len() {
        p[i] = prev;
        if !c[i] { let v = a[i]; b[i] = 1; o[i] = v; } else { b[i] = 2; }
        prev = b[i];
    }
}
kernel affine(x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() { y[i] = x[i] * 0.3 + 0.7; }
}
kernel tally(m: &[bool], t: &mut [i32]) -> index {
    let mut count = 0;
    for i in 0..m.len() { t[m[i] as index] += 1; }
    for i in 0..m.len() { count += (m[i] & m[i / 2]) as index; }
    count
}
";

#[test]
fn two_libraries_link_into_one_program() {
    let folder = Folder::new();
    folder.write("moves.dsl", MOVES);
    folder.write("main.c", include_str!("libraries.c"));
    for stem in ["blas", "moves"] {
        folder.run(&format!("dslc build {stem}.dsl --emit header -o {stem}.h")).ok();
        folder.run(&format!("dslc build {stem}.dsl --emit staticlib")).ok();
    }
    folder.run("cc -std=c99 -Wall -Wextra -Wpedantic -Werror main.c libblas.a libmoves.a -lm").ok();

    let tier_under = |variable, value| Ran::of(folder.command("./a.out").env(variable, value)).ok();
    let native = |isa: &&Isa| isa.is_available() && **isa != Isa::Portable;
    let tiers: Vec<_> = Isa::ALL.iter().filter(native).map(|isa| isa.name()).collect();
    for tier in &tiers {
        assert_eq!(tier_under("DSLC_ISA", tier.to_uppercase()), *tier);
    }
    for absent in ["", "avx3", if cfg!(target_arch = "x86_64") { "sve" } else { "avx2" }] {
        assert_eq!(tier_under("DSLC_ISA", absent.to_owned()), tiers[0]);
    }
    assert_eq!(tier_under("DSLC_DISABLE", "neon, FMA".to_owned()), "scalar");
}
