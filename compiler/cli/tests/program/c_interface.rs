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
