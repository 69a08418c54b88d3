//! Whole kernels on the AArch64 tiers, under an emulator. `.ci/aarch64` runs these.

mod counts;
mod frames;
mod library;

use std::path::Path;

use dslc::target::{self, Target};
use dslc_fuzz::generate;
use dslc_fuzz::native::Native;
use dslc_fuzz::passes::Effort;

fn native(name: &str) -> Native {
    Native::new(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)).unwrap()
}

/// Compares the kernels of each text with the interpreter.
fn check(name: &str, texts: Vec<String>, targets: Vec<&'static Target>) {
    let (mut native, files) = (native(name), (0..).zip(texts).collect::<Vec<_>>());
    let findings =
        native.check(&files, &Effort { targets, inputs: 2, ..Effort::default() }).unwrap();
    if let Some((file, finding)) = findings.first() {
        panic!("\n{finding}{}", files[*file].1);
    }
    let has_run = |&(kernels, calls): &(u64, u64)| kernels >= files.len() as u64 && calls > kernels;
    assert!(
        !native.counts.is_empty() && native.counts.values().all(has_run),
        "{:?}",
        native.counts
    );
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_generated_kernels_agree_with_the_interpreter() {
    let is_aarch64 = |target: &&Target| target.cfg.is_some_and(|cfg| cfg.contains("aarch64"));
    let targets = target::ALL.iter().copied().filter(is_aarch64).collect();
    let finding = include_str!("../../regressions/negated_fused_zero.dsl").to_owned();
    check("generated", (200..240).map(generate::kernel).chain([finding]).collect(), targets);
}
