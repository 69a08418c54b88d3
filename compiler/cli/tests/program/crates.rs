//! Generated Rust, in crates that cargo builds.

use std::fs;
use std::path::Path;
use std::process::Command;

use dslc_runtime::Isa;

use crate::names::ODD;
use crate::{BLAS, Folder, Ran, assert_mentions};

/// A package that depends on this checkout's runtime, with the versions that it has locked.
pub fn package(name: &str, runtime_features: &str) -> Folder {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = Folder::new();
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2021\"\n[workspace]\n[dependencies]\n\
         dslc-runtime = {{ path = {:?}, default-features = false, features = [{runtime_features}] }}",
        root.join("runtime"),
    );
    folder.write("Cargo.toml", manifest);
    fs::copy(root.join("Cargo.lock"), folder.path("Cargo.lock")).unwrap();
    folder
}

pub fn cargo(folder: &Folder, line: &str) -> Command {
    let mut command = folder.command(&format!("cargo {line}"));
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("crates"));
    command.env("CARGO_NET_OFFLINE", "true");
    command
}

#[test]
fn committed_output_is_clean_and_needs_no_std() {
    let folder = package("bare", "");
    let odd = "pub mod odd;\n";
    let lib = format!("//! A.\n#![no_std]\n#![deny(warnings)]\n\npub mod blas;\n{odd}");
    folder.write("src/lib.rs", lib);
    let main = "fn main() {\n    let sum = bare::blas::dot(&[2.0; 99], &[3.0; 99]);\n    \
        print!(\"{sum} {}\", bare::blas::dispatch::isa());\n}\n";
    folder.write("src/main.rs", main);
    let uses_floats = "kernel f(x: &mut [f64]) { for i in 0..x.len() {
        x[i] = sqrt(floor(x[i])) + mul_add(round(x[i]), exp(x[i]), x[i] % 3.0); } }";
    folder.write("odd.dsl", ODD.replace("größe", "size") + uses_floats);
    for stem in ["blas", "odd"] {
        folder.run(&format!("dslc build {stem}.dsl -o src/{stem}.rs")).ok();
    }
    Ran::of(&mut cargo(&folder, "fmt --check")).ok();
    Ran::of(&mut cargo(&folder, "clippy -- -Dwarnings -Dclippy::undocumented_unsafe_blocks")).ok();
    // The build's own features decide, whatever the CPU and the environment say.
    let tier = if cfg!(target_arch = "aarch64") { "neon" } else { "portable" };
    assert_eq!(Ran::of(cargo(&folder, "run").env("DSLC_ISA", "avx2")).ok(), format!("594 {tier}"));

    let text = fs::read_to_string(folder.path("src/blas.rs")).unwrap();
    assert_mentions(&text, &["/// Adds `a` times `x` to `y`.", "line 10"]);
    folder.write("src/blas.rs", text.replace(env!("CARGO_PKG_VERSION"), "0.0.1"));
    let versions = ["dslc 0.0.1", concat!("dslc-runtime is ", env!("CARGO_PKG_VERSION"))];
    Ran::of(&mut cargo(&folder, "check")).fails(101, &versions);
}

#[test]
fn a_missing_feature_and_an_unfit_extern_type_stop_the_build() {
    let folder = package("unfit", "");
    folder.write("src/lib.rs", "#![no_std]\n#![deny(warnings)]\npub mod k;\n");
    let check = |text: &str, options: &str| {
        folder.write("k.dsl", text);
        folder.run(&format!("dslc build k.dsl --isa scalar -o src/k.rs{options}")).ok();
        Ran::of(&mut cargo(&folder, "clippy -- -Dclippy::undocumented_unsafe_blocks"))
    };
    check("kernel f(x: f16, z: &[Complex<f32>]) {}", "")
        .fails(101, &["feature `half`", "feature `num-complex`"]);
    let text = "struct P { x: f32, y: f32 } const O: P = P { x: 0.0, y: 1.0 };
        kernel f<T: u8 | u16>(p: &[P], i: T) -> P { p[i] }";
    check(text, " --extern-type P=[f32;2]").ok();
    for (path, words) in
        [("[f32;3]", "must have the 8 bytes"), ("[u8;8]", "alignment"), ("[char;2]", "Pod")]
    {
        check(text, &format!(" --extern-type P={path}")).fails(101, &[words]);
    }
    folder.run("dslc build k.dsl --extern-type Q=u64").fails(2, &["no struct `Q`"]);
    folder.run("dslc build k.dsl --extern-type P=u64;//").fails(1, &["not a Rust type"]);
}

#[test]
fn the_c_interface_works_in_a_crate_with_the_portable_tier() {
    let folder = package("exported", "\"std\"");
    let main = "#![deny(warnings)]
        mod blas;
        extern \"C\" {
            fn blas_saxpy(a: f32, x: *const f32, m: usize, y: *mut f32, n: usize) -> i32;
        }
        fn main() {
            let mut y = [1.0; 40];
            let at = y.as_mut_ptr();
            // SAFETY: both arrays lie in `y`.
            let status = unsafe { blas_saxpy(1.0, at, 39, at.add(1), 39) };
            print!(\"{status} {} {}\", y[39], blas::dispatch::isa());
        }";
    folder.write("src/main.rs", main);
    folder.run("dslc build blas.dsl --c-interface -o src/blas.rs").ok();
    Ran::of(&mut cargo(&folder, "clippy -- -Dwarnings -Dclippy::undocumented_unsafe_blocks")).ok();
    assert_eq!(Ran::of(cargo(&folder, "run").env("DSLC_ISA", "portable")).ok(), "0 40 portable");
}

#[test]
fn build_writes_what_the_program_does_and_only_on_change() {
    let folder = Folder::new();
    let mut build = dslc::Build::new();
    build.folder(folder.path("")).out_dir(folder.path("out")).isa("avx2").flag("-ffast-math");
    build.compile().unwrap();
    let output = folder.path("out/blas.rs");
    let expected = folder.run("dslc build blas.dsl --isa avx2 --fp fast").ok();
    assert_eq!(fs::read_to_string(&output).unwrap(), expected);

    let written = || fs::metadata(&output).unwrap().modified().unwrap();
    let first = written();
    build.compile().unwrap();
    assert_eq!(written(), first);

    let fails = |build: &dslc::Build, words| {
        assert_mentions(&format!("{:?}", build.compile().unwrap_err()), words);
    };
    fails(build.clone().fp("quick"), &["unknown floating-point word `quick`"]);
    folder.write("other/blas.dsl", BLAS);
    fails(build.clone().file(folder.path("other/blas.dsl")), &["has the name `blas` too"]);
    folder.write("blas.dsl", BLAS.replace("a * x", "b * x"));
    fails(&build, &["blas.dsl:4:17", "y[i] += b * x[i];"]);
}

#[test]
fn standalone_output_needs_no_crate() {
    let folder = Folder::new();
    folder.run("dslc build blas.dsl --standalone -o blas.rs").ok();
    let rustc = "rustc --edition=2021 -Dwarnings";
    folder.run(&format!("{rustc} --crate-type=lib --emit=metadata blas.rs")).ok();

    // Two of them, anywhere in a crate.
    let main = "mod blas;
        mod inner { pub mod exported; }
        fn main() {
            let error: blas::dslc_runtime::Error = blas::try_dot(&[1.0], &[]).unwrap_err();
            let sum = blas::dot(&[2.0; 99], &[3.0; 99]) + inner::exported::dot(&[1.0], &[1.0]);
            print!(\"{sum} {} {}\", error.line(), blas::dispatch::isa());
        }";
    folder.write("main.rs", main);
    folder.write(
        "inner/exported.rs",
        folder.run("dslc build blas.dsl --standalone --c-interface --isa neon").ok(),
    );
    folder.run(&format!("{rustc} main.rs")).ok();
    let best = Isa::ALL.iter().find(|&&isa| isa.is_available() && isa != Isa::Portable).unwrap();
    assert_eq!(folder.run("./main").ok(), format!("595 11 {best}"));

    let first_lines = |file| fs::read_to_string(folder.path(file)).unwrap()[..200].to_owned();
    assert_mentions(&first_lines("blas.rs"), &["Rust 1.89"]);
    assert_mentions(&first_lines("inner/exported.rs"), &["Rust 1.88"]);
    folder.run("dslc build blas.dsl --standalone --isa portable").fails(2, &["`wide`"]);
    folder.run("dslc build blas.dsl --standalone -o blas.h").fails(2, &["--standalone"]);
}

#[test]
fn only_a_block_that_says_rust_is_a_documentation_test() {
    let folder = Folder::new();
    let comment = "Scales:\n\n    y = a x\n\n* as in\n\n      y_i := 2\n\n```\nno Rust\n```\n\n\
        ```rust\nif true {\n\n    assert_eq!(k::one(), 1);\n}\n```\n\n>     nor this";
    let comment: String = comment.lines().map(|line| format!("/// {line}\n")).collect();
    folder.write("k.dsl", comment + "kernel one() -> i32 { 1 }");
    folder.run("dslc build k.dsl --standalone --isa scalar -o k.rs").ok();
    folder.run("rustc --edition=2021 --crate-type=lib k.rs").ok();
    let tests = folder.run("rustdoc --edition=2021 --test k.rs --extern k=libk.rlib").ok();
    assert_mentions(&tests, &["1 passed; 0 failed"]);
    folder.run("rustdoc --edition=2021 -Dwarnings k.rs").ok();
    let page = fs::read_to_string(folder.path("doc/k/fn.one.html")).unwrap();
    assert_mentions(&page, &["<code>y = a x</code>"]);
}
