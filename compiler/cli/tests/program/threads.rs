//! `#pragma parallel`, through each interface.

use std::collections::BTreeSet;
use std::fs;

use crate::crates::{cargo, package};
use crate::{Folder, Ran, assert_mentions};

const KERNELS: &str = include_str!("threads.dsl");
const THREAD_COUNTS: [&str; 4] = ["1", "2", "3", "16"];
/// The scalar tier comes with them.
const TIERS: &str = "--isa avx2,sve";

/// The first kernel alone.
fn total() -> &'static str {
    &KERNELS[..KERNELS.find("\nkernel").unwrap()]
}

/// What `program` prints, which must be the same whatever number `variable` gives.
#[track_caller]
fn for_any_threads(folder: &Folder, program: &str, variable: &str) -> String {
    let outputs =
        THREAD_COUNTS.map(|count| Ran::of(folder.command(program).env(variable, count)).ok());
    assert_eq!(BTreeSet::from_iter(&outputs).len(), 1, "{outputs:?}");
    outputs[0].clone()
}

#[test]
#[cfg(unix)]
fn a_c_library_gives_the_same_bits_on_any_threads() {
    let folder = Folder::new();
    folder.write("threads.dsl", KERNELS);
    folder.write("main.c", include_str!("threads.c"));
    folder.run("dslc build threads.dsl -o threads.h").ok();
    folder.run(&format!("dslc build threads.dsl {TIERS} --emit staticlib")).ok();
    folder.run("cc -std=c99 -Wall -Wextra -Wpedantic -Werror -frounding-math main.c libthreads.a -lm -pthread").ok();
    for_any_threads(&folder, "./a.out", "DSLC_THREADS");
}

const SUMS: &str = "
    let x: Vec<f32> = (0..1_000_003).map(|i| (i % 1009) as f32).collect();
    let sum = k::total(&x);
    assert!((sum / 1.68e8 - 1.0).abs() < 1e-3);";

#[test]
fn a_standalone_module_has_threads_of_its_own() {
    let folder = Folder::new();
    folder.write("k.dsl", total());
    folder.run(&format!("dslc build k.dsl {TIERS} --standalone -o k.rs")).ok();
    folder.write("main.rs", format!("mod k; fn main() {{ {SUMS} print!(\"{{sum:?}}\"); }}"));
    folder.run("rustc --edition=2021 -Dwarnings main.rs").ok();
    for_any_threads(&folder, "./main", "DSLC_THREADS");
}

#[test]
fn rust_gives_the_same_bits_with_rayon_and_without_std() {
    let outputs = [("alone", ""), ("pooled", "\"rayon\"")].map(|(name, features)| {
        let folder = package(name, features);
        folder.write("k.dsl", total());
        folder.write("src/lib.rs", "#![no_std]\npub mod k;\n");
        folder.run("dslc build k.dsl --isa scalar -o src/k.rs").ok();
        folder.write(
            "src/main.rs",
            format!("use {name}::k; fn main() {{ {SUMS} print!(\"{{sum:?}}\"); }}"),
        );
        Ran::of(&mut cargo(&folder, "clippy -- -Dwarnings -Dclippy::undocumented_unsafe_blocks"))
            .ok();
        THREAD_COUNTS
            .map(|count| Ran::of(cargo(&folder, "run").env("RAYON_NUM_THREADS", count)).ok())
    });
    assert_eq!(BTreeSet::from_iter(outputs.as_flattened()).len(), 1, "{outputs:?}");
}

#[test]
fn the_program_runs_explains_and_stores_a_parallel_loop() {
    let folder = Folder::new();
    let source = "kernel odd(n: index) -> index {\n    let mut sum = 0;\n    #pragma parallel\n    \
                  for i in 0..n { sum += 2 * i + 1; }\n    sum\n}\n";
    folder.write("k.dsl", source);
    folder.run("dslc build k.dsl -o k.ir").ok();
    assert_mentions(
        &fs::read_to_string(folder.path("k.ir")).unwrap(),
        &["version 2", "parallel(@0:3:5:16)"],
    );
    assert_mentions(
        &folder.run("dslc explain k.ir --isa avx2").ok(),
        &["split among threads if it has"],
    );
    assert_eq!(folder.run("dslc run k.ir odd 30000000").ok(), "result = 900000000000000\n");
    assert_eq!(folder.run("dslc run --interpret k.ir odd 30").ok(), "result = 900\n");
}

#[test]
fn errors_point_at_the_cause() {
    let folder = Folder::new();
    let check = |before: &str, statement: &str| {
        folder.write("k.dsl", format!("kernel f(y: &mut [f32]) {{\n{before}\n{statement}\n}}\n"));
        folder.run("dslc check k.dsl --isa scalar")
    };
    let (pragma, shift) = ("#pragma parallel", "for i in 1..y.len() { y[i] = y[i - 1]; }");
    let labels =
        ["share an element of `y`", "k.dsl:3:23", "one iteration stores", "another may load"];
    check(pragma, shift).fails(1, &labels);
    check(pragma, "while y[0] < 1.0 {}").fails(1, &["only a `for` loop"]);
    check(pragma, "y[0] = 1.0;").fails(1, &["no loop follows"]);
    check("#pragma parallel for", shift).fails(1, &["takes nothing after it"]);
    check("#pragma parallel\n#pragma parallel", shift).fails(1, &["given twice"]);
    check("#pragma omp parallel for", shift).fails(1, &["write `#pragma parallel`"]);
    let unrolled =
        check("#pragma parallel\n#pragma loop unroll(full)", "for i in 0..3 { y[i] = 0.0; }");
    unrolled.fails(0, &["has no effect"]);
}
