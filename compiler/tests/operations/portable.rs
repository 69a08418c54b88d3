//! The portable table, linked with a runtime that cargo builds.

use std::path::Path;
use std::process::Command;

#[test]
fn on_this_machine() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("portable");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--package=dslc-runtime", "--target-dir"]).arg(&folder);
    crate::native::output_of(&mut cargo);
    let runtime = folder.join("debug/libdslc_runtime.rlib");
    let runtime = format!("--extern=dslc_runtime={}", runtime.display());
    let dependencies = format!("-Ldependency={}", folder.join("debug/deps").display());
    super::check_natively(&dslc::target::PORTABLE, 1, &[&runtime, &dependencies], &[]);
}
