//! The portable table, on each of `wide`'s implementations that can run.

use std::path::Path;
use std::process::Command;

use dslc::target::PORTABLE;

/// Runs the cases on `triple`, linked with a runtime that cargo builds for it.
fn check(triple: &str, flags: &[&str], emulator: &[&str]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("portable");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--package=dslc-runtime", "--target", triple]);
    crate::native::output_of(cargo.arg("--target-dir").arg(&folder));
    let built = folder.join(triple).join("debug");
    let own = [
        format!("--target={triple}"),
        format!("--extern=dslc_runtime={}", built.join("libdslc_runtime.rlib").display()),
        format!("-Ldependency={}", built.join("deps").display()),
    ];
    let flags: Vec<_> = own.iter().map(String::as_str).chain(flags.iter().copied()).collect();
    super::check_natively(&PORTABLE, 1, &flags, emulator);
}

#[test]
fn on_this_machine() {
    let host = crate::native::output_of(Command::new("rustc").args(["--print", "host-tuple"]));
    check(String::from_utf8(host).unwrap().trim(), &[], &[]);
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64() {
    let emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];
    check("aarch64-unknown-linux-gnu", &["-Clinker=aarch64-linux-gnu-gcc"], &emulator);
}
