use std::fs;

use dslc::build::files::load;
use dslc::ir::FpFlags;
use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::passes::{Effort, check_file, check_kernel};

use crate::{kernel_files, on_tiers};

/// No failed guard and no short array changes a strict result, an error, or the stores before it.
/// Takes the first of each `slice` kernels.
fn take_every_exit(folder: &str, slice: usize) {
    let effort = on_tiers(Effort { inputs: 2, scale: 40, every_exit: true, ..Effort::default() });
    let mut coverage = Coverage::default();
    let kernels = kernel_files(folder).into_iter().flat_map(|path| {
        let kernels = load(&path, FpFlags::empty(), &mut |_| {}).unwrap().module.kernels;
        kernels.into_iter().map(move |kernel| (path.clone(), kernel))
    });
    for (path, kernel) in kernels.step_by(slice) {
        check_kernel(&kernel, 0, &effort, &mut coverage).unwrap_or_else(|finding| {
            panic!("`{}` in {}\n{finding}", kernel.signature.name, path.display())
        });
    }
    assert!(2 * coverage.complete > coverage.inputs, "{coverage}");
}

#[test]
fn every_exit_of_the_test_kernels_is_exact() {
    take_every_exit("compiler/tests/corpus", 1);
    take_every_exit("compiler/tests/files", 20);
}

#[test]
fn every_exit_of_the_library_is_exact() {
    take_every_exit("kernels/kernels", 1);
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
