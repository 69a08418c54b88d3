//! Printed Rust compiles without `std` and without warnings, whatever the source calls things.

use std::process::Command;

use dslc::emit::tables::Tables;
use dslc::target::{AVX2, SCALAR};
use dslc::{emit, lower, passes, pipeline};

const SOURCE: &str = "
const None: [f32; 3] = [1.0, -0.0, f32::INFINITY];
kernel names(σ: f32, cast: &[f32], cast_len: index, Ok: &mut [f32], _mm256_add_ps: u8,
             v1: &[u8], i: bool, in_own_frame: &mut [u32], cold: &mut [index], __: f64, not: i8) -> (index, f64) {
    let mut t1: [f32; 4] = [0.0; 4];
    let mut kept = 0;
    for j in 0..cast_len {
        if cast[j] > σ || !i { Ok[kept] = round(cast[j]) + None[v1[j] % 3]; kept += 1; }
    }
    for j in 0..v1.len() { in_own_frame[v1[j]] += 1; }
    let (mut a, mut b) = (not, -128);
    while a != b {
        let c = a; a = b; b = c / not;
        t1[_mm256_add_ps] += sqrt(σ);
        cold[0] = a as index;
    }
    (kept, mul_add(__, t1[1] as f64, __))
}";

#[test]
fn awkward_names_compile_cleanly_in_both_editions() {
    let kernel = passes::expose_checks(&lower::for_test(SOURCE).kernels[0]);
    let mut text =
        "#![no_std]\npub struct Fault { pub site: u32, pub details: [i64; 2] }\n".to_owned();
    text += "pub fn deoptimized() {}\n";
    let mut tables = Vec::new();
    for target in [&SCALAR, &AVX2] {
        let compiled = pipeline::compile(&kernel, target, &mut |_, _| ());
        let function = [emit::rust::function(&compiled.function, target, "run")];
        let (cfg, prelude) =
            (target.cfg.unwrap_or("all()"), emit::rust::prelude(target, &function));
        text += &format!("#[cfg({cfg})]\n#[allow(dead_code)]\nmod {} {{\n", target.tier);
        text += &format!("use super::*;\n{prelude}\n{}}}\n", function[0]);
        tables.push(Tables::of(&compiled.function, &function[0]));
    }
    text += &Tables::from_iter(&tables).definitions();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lib.rs"), &text).unwrap();
    for edition in ["2021", "2024"] {
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.args([
            "--edition",
            edition,
            "-Dwarnings",
            "--crate-type=lib",
            "--emit=metadata",
            "lib.rs",
        ]);
        crate::native::output_of(rustc.current_dir(folder.path()));
    }
}
