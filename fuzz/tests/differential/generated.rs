use std::path::Path;

use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::generate;
use dslc_fuzz::native::Native;
use dslc_fuzz::passes::{Effort, check_file, lower};

use crate::on_tiers;

#[test]
fn no_pass_changes_a_generated_kernel() {
    let (effort, mut coverage) =
        (on_tiers(Effort { inputs: 2, scale: 70, ..Effort::default() }), Coverage::default());
    for seed in 0..30 {
        let text = generate::kernel(seed);
        check_file(&text, seed, &effort, &mut coverage)
            .unwrap_or_else(|finding| panic!("\n{finding}{text}"));
    }
    assert!(2 * coverage.complete > coverage.inputs, "{coverage}");
}

#[test]
fn generated_kernels_survive_the_trip_through_text() {
    for seed in 0..150 {
        let printed = lower(&generate::kernel(seed)).unwrap().to_string();
        assert_eq!(dslc::ir::text::read(&printed).unwrap().to_string(), printed);
    }
}

/// The emulated tiers need a cross toolchain, so CI runs them through the fuzzer's program.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the runner needs Linux")]
fn machine_code_agrees_with_the_interpreter() {
    let mut native = Native::new(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("native")).unwrap();
    let mut effort = Effort { inputs: 2, ..Effort::default() };
    effort.targets.retain(|target| ["scalar", "avx2"].contains(&target.tier));
    let files: Vec<_> = (100..108).map(|seed| (seed, generate::kernel(seed))).collect();
    if let Some((file, finding)) = native.check(&files, &effort).unwrap().first() {
        panic!("\n{finding}{}", files[*file].1);
    }
    assert_eq!(native.counts["scalar"].0, 8);
}
