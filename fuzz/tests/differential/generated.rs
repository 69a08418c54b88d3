use std::path::Path;

use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::generate::{self, Family};
use dslc_fuzz::native::{Native, Rustc};
use dslc_fuzz::passes::{Effort, check_file, lower};

use crate::on_tiers;

/// Gives each file one tier, in turn.
fn check_family(family: Family, seeds: impl Iterator<Item = u64>) -> Coverage {
    let all = on_tiers(Effort { inputs: 2, scale: 70, small_caches: true, ..Effort::default() });
    let mut coverage = Coverage::default();
    for (seed, &target) in seeds.zip(all.targets.iter().cycle()) {
        let (text, effort) = (family.file(seed), Effort { targets: vec![target], ..all.clone() });
        check_file(&text, seed, &effort, &mut coverage)
            .unwrap_or_else(|finding| panic!("\n{finding}{text}"));
    }
    assert!(2 * coverage.complete > coverage.inputs, "{coverage}");
    coverage
}

#[test]
fn no_pass_changes_a_generated_kernel() {
    let coverage = check_family(Family::Mixed, 0..150);
    assert!(4 * coverage.failed_guards > coverage.guards[1], "{coverage}");
}

#[test]
fn no_pass_changes_a_pair_of_recurrences() {
    let coverage = check_family(Family::Pairs, (0..300).step_by(5));
    assert!(3 * coverage.vectorized > coverage.loops, "{coverage}");
}

#[test]
fn no_fusion_changes_a_pipeline() {
    let coverage = check_family(Family::Stages, 0..40);
    assert!(4 * coverage.vectorized > coverage.loops, "{coverage}");
}

#[test]
fn no_schedule_changes_a_nest() {
    let coverage = check_family(Family::Schedules, 0..90);
    assert!(4 * coverage.vectorized > coverage.loops, "{coverage}");
}

#[test]
fn no_pass_changes_a_kernel_over_records_and_views() {
    let coverage = check_family(Family::Data, 0..40);
    assert!(4 * coverage.vectorized > coverage.loops, "{coverage}");
}

#[test]
fn no_pass_changes_a_block_transform() {
    let coverage = check_family(Family::Blocks, 0..30);
    assert!(coverage.vectorized > 10, "{coverage}");
}

#[test]
fn no_parallel_loop_races_or_changes_its_results() {
    let coverage = check_family(Family::Threads, 0..60);
    let split = coverage.features.iter().filter(|(feature, _)| feature.starts_with("Parallel"));
    assert!(split.map(|(_, count)| count).sum::<u64>() >= 10, "{coverage:#}");
}

#[test]
fn no_pass_changes_an_edited_ir_file() {
    check_family(Family::Ir, 0..30);
}

#[test]
fn small_caches_bring_the_versions_for_large_matrices_within_reach() {
    let product = "kernel k(m: index, n: index, k: index, a: &[i32; m, k], b: &[i32; k, n], c: &mut [i32; m, n]) {
        for i in 0..m { for j in 0..n { for p in 0..k { c[i, j] += a[i, p] * b[p, j]; } } }
    }";
    let [real, small] = [false, true].map(|small_caches| {
        let targets = vec![&dslc::target::AVX2];
        let effort =
            Effort { targets, inputs: 0, wide_inputs: 8, small_caches, ..Effort::default() };
        let mut coverage = Coverage::default();
        check_file(product, 0, &effort, &mut coverage)
            .unwrap_or_else(|finding| panic!("\n{finding}"));
        coverage.vector_loops[0]
    });
    assert!(small > real, "{small} vector loops ran, against {real}");
}

#[test]
fn kernels_mean_what_they_mean_in_rust() {
    let (mut rustc, files) = (
        Rustc::new().unwrap(),
        Vec::from_iter((0..40).map(|seed| (seed, Family::Rust.file(seed)))),
    );
    let effort = Effort { inputs: 1, ..Effort::default() };
    if let Some((file, finding)) = rustc.check(&files, &effort).unwrap().first() {
        panic!("\n{finding}{}", files[*file].1);
    }
    assert!(rustc.kernels == 40 && 3 * rustc.complete > rustc.calls);

    // A literal that nothing constrains is an `index` here, and an `i32` in Rust.
    let differs = "kernel k(n: u8) -> f64 {\nlet mut a = 1;\na <<= n;\na as f64\n}";
    let findings = rustc.check(&[(0, differs.into())], &Effort::default()).unwrap();
    assert_eq!(findings[0].1.kind, dslc_fuzz::finding::Kind::Mismatch);
}

#[test]
fn generated_kernels_survive_the_trip_through_text() {
    for seed in 0..150 {
        let family = if seed % 3 == 0 { Family::Data } else { Family::Mixed };
        let printed = lower(&family.file(seed)).unwrap().to_string();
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
    let files: Vec<_> = (100..108)
        .map(|seed| {
            (seed, if seed % 4 == 0 { Family::Data.file(seed) } else { generate::kernel(seed) })
        })
        .collect();
    if let Some((file, finding)) = native.check(&files, &effort).unwrap().first() {
        panic!("\n{finding}{}", files[*file].1);
    }
    assert_eq!(native.counts["scalar"].0, 8);
}
