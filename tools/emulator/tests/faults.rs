//! The emulator stops a program where the hardware would, or the tests that it runs prove little.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::process::Command;

const ILLEGAL_INSTRUCTION: i32 = 128 + libc::SIGILL;
const BAD_ACCESS: i32 = 128 + libc::SIGSEGV;

#[test]
#[ignore = "needs Bochs: run tools/emulator/test.sh"]
fn programs_end_as_on_hardware() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("probe");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/probe.rs");
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    assert!(rustc.args(["--edition=2024", source, "-o"]).arg(&program).status().unwrap().success());

    for (cpu, instruction, lanes, status) in [
        ("corei7_icelake_u", "load", 3, 0),
        ("corei7_icelake_u", "load", 4, BAD_ACCESS),
        ("corei7_icelake_u", "store", 3, 0),
        ("corei7_icelake_u", "store", 4, BAD_ACCESS),
        ("corei7_icelake_u", "gather", 0, 0),
        ("corei7_icelake_u", "broadcast", 0, 0),
        ("corei7_icelake_u", "vbmi", 0, 0),
        ("corei7_skylake_x", "vbmi", 0, ILLEGAL_INSTRUCTION),
    ] {
        let mut emulator = Command::new(env!("CARGO_BIN_EXE_dslc-emulator"));
        emulator.args(["--cpu", cpu]).arg(&program).args([instruction, &lanes.to_string()]);
        let output = emulator.output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{emulator:?}: {output:?}");
        assert_eq!(output.stdout == b"done\n", status == 0);
    }
}
