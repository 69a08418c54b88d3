//! The NEON tables: in the interpreter here, and as machine code under an emulator.

use dslc::target::{NEON, NEON_DOTPROD};

#[test]
fn legalization() {
    super::check_legalization(&NEON_DOTPROD, 1);
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_base() {
    super::check_emulated(&NEON, 1, "cortex-a72");
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_with_dot_products() {
    super::check_emulated(&NEON_DOTPROD, 1, "neoverse-n1");
}
