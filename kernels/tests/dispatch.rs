//! One binary on several emulated CPUs chooses the right tier, and runs no instruction that is missing.

use std::env;
use std::process::Command;

use dslc_kernels::{blas, distance, neural};

const SHORTEST_SVE: &str = "max,sve-default-vector-length=16";

/// The emulator, and for each run its CPU, `DSLC_ISA`, `DSLC_DISABLE`, and the tier to expect.
const RUNS: (&[&str], &[[&str; 4]]) = if cfg!(target_arch = "aarch64") {
    (
        &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
        &[
            ["cortex-a72", "", "", "neon"],
            ["cortex-a72", "sve", "", "neon"],
            ["neoverse-n1", "avx2", "", "neon"],
            ["a64fx", "", "", "sve"],
            ["a64fx", "", "sve", "neon"],
            ["a64fx", "neon", "", "neon"],
            [SHORTEST_SVE, "", "", "sve"],
            [SHORTEST_SVE, "sve", "", "sve"],
        ],
    )
} else {
    (
        &["qemu-x86_64"],
        &[
            ["qemu64", "", "", "portable"],
            ["Nehalem", "", "", "portable"],
            ["Nehalem", "avx2", "", "portable"],
            ["Nehalem", "avx512", "", "portable"],
            ["Nehalem", "scalar", "", "scalar"],
            ["Haswell", "", "", "avx2"],
            ["Haswell", "avx512", "", "avx2"],
            ["Haswell", "", "fma", "portable"],
        ],
    )
};

/// Tells this test that it is the emulated one.
const EXPECTED: &str = "EXPECTED_TIER";
/// Is set if some kernels are to run on NEON all the same.
const MIXES_TIERS: &str = "EXPECTED_TO_MIX_TIERS";

#[test]
#[ignore = "needs qemu: .ci/run runs it"]
fn each_cpu_gets_its_tier() {
    if let Ok(tier) = env::var(EXPECTED) {
        return run_kernels(&tier);
    }
    let (emulator, runs) = RUNS;
    for run @ [cpu, isa, hidden, tier] in runs {
        let mut command = Command::new(emulator[0]);
        command.args(&emulator[1..]).args(["-cpu", cpu]).arg(env::current_exe().unwrap());
        command.envs([("DSLC_ISA", isa), ("DSLC_DISABLE", hidden), (EXPECTED, tier)]);
        command.envs((*cpu == SHORTEST_SVE && isa.is_empty()).then_some((MIXES_TIERS, "")));
        let output = command.arg("--ignored").output().expect("qemu-user is installed");
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains(" 1 passed"), "{run:?}: {}{report}", output.status);
    }
}

/// These use fused operations, half floats, and instructions that only variants have.
fn run_kernels(tier: &str) {
    const LEN: usize = 256;
    assert_eq!(blas::dispatch::isa().name(), tier);
    #[cfg(target_arch = "aarch64")]
    if tier == "sve" {
        assert_eq!(dslc_runtime::support::prefers_sve(), env::var(MIXES_TIERS).is_err());
    }
    let (mut y, mut halves) = ([1.0; LEN], [0; LEN]);
    blas::axpy_f32(2.0, &[3.0; LEN], &mut y);
    neural::to_f16(&y, &mut halves);
    assert_eq!(distance::dot_f16(&halves, &halves), 49.0 * LEN as f32);
    assert_eq!(distance::dot_i8(&[-128; LEN], &[-128; LEN]), 128 * 128 * LEN as i32);
    assert_eq!(distance::hamming(&[0x0f; LEN], &[0xff; LEN]), 4 * LEN as u64);
}
