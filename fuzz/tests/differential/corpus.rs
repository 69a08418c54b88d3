use std::fs;

use dslc::build::files::load;
use dslc::ir::FpFlags;
use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::passes::{Effort, check_file, check_kernel};

use crate::{kernel_files, on_tiers};

/// No failed guard and no short array changes a strict result, an error, or the stores before it.
fn take_every_exit(folder: &str) {
    let effort = on_tiers(Effort { inputs: 2, scale: 40, every_exit: true, ..Effort::default() });
    let mut coverage = Coverage::default();
    for path in kernel_files(folder) {
        for kernel in &load(&path, FpFlags::empty(), &mut |_| {}).unwrap().module.kernels {
            check_kernel(kernel, 0, &effort, &mut coverage).unwrap_or_else(|finding| {
                panic!("`{}` in {}\n{finding}", kernel.signature.name, path.display())
            });
        }
    }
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

/// Each file starts with the input on which it once failed.
#[test]
fn past_findings_stay_fixed() {
    for path in kernel_files("fuzz/regressions") {
        let (text, effort) =
            (fs::read_to_string(&path).unwrap(), Effort { inputs: 1, ..Effort::default() });
        check_file(&text, 0, &effort, &mut Coverage::default())
            .unwrap_or_else(|finding| panic!("{}\n{finding}", path.display()));
    }
}
