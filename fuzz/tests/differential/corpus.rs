use dslc::build::files::load;
use dslc::ir::FpFlags;
use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::passes::{Effort, check_kernel};

use crate::kernel_files;

fn check_folder(folder: &str, fp: FpFlags, effort: &Effort) -> Coverage {
    let mut coverage = Coverage::default();
    for path in kernel_files(folder) {
        for kernel in &load(&path, fp, &mut |_| {}).unwrap().module.kernels {
            check_kernel(kernel, 0, effort, &mut coverage).unwrap_or_else(|finding| {
                panic!("`{}` in {}\n{finding}", kernel.signature.name, path.display())
            });
        }
    }
    coverage
}

/// No failed guard and no short array changes a strict result, an error, or the stores before it.
fn take_every_exit(folder: &str) {
    let effort = Effort { inputs: 3, scale: 40, every_exit: true, ..Effort::default() };
    let coverage = check_folder(folder, FpFlags::empty(), &effort);
    assert!(2 * coverage.complete > coverage.inputs, "{coverage}");
}

#[test]
fn every_exit_of_the_test_kernels_is_exact() {
    take_every_exit("compiler/tests/corpus");
}

#[test]
fn every_exit_of_the_library_is_exact() {
    take_every_exit("kernels/kernels");
}

#[test]
fn past_findings_stay_fixed() {
    check_folder(
        "fuzz/regressions",
        FpFlags::DEFAULT_MODE,
        &Effort { inputs: 8, ..Effort::default() },
    );
}
