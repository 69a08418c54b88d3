//! Each kernel against plain Rust, on each tier of this machine.

mod audio;
mod blas;
mod column;
mod data;
mod distance;
mod image;
mod neural;
mod scan;
mod statistics;
mod text;

use std::env;
use std::process::Command;

use dslc_kernels::Isa;

/// The features that variants need beyond their tiers'.
const EXTENSIONS: &str = "avxvnni,gfni,avx512vnni,avx512vbmi,avx512vbmi2,avx512vpopcntdq,\
    avx512bitalg,dotprod,i8mm,sve2";

/// A process keeps its tier, so this runs all the tests again in one for each tier, with and without
/// its variants. Where `DSLC_ISA` is set, as in those and under an emulator, it checks the tier.
#[test]
fn on_every_tier() {
    if let Ok(name) = env::var("DSLC_ISA") {
        assert_eq!(Ok(dslc_kernels::blas::dispatch::isa()), name.parse());
        return;
    }
    for isa in Isa::ALL.iter().filter(|isa| isa.is_available()) {
        for hidden in ["", EXTENSIONS] {
            let mut tests = Command::new(env::current_exe().unwrap());
            let output = tests.env("DSLC_ISA", isa.name()).env("DSLC_DISABLE", hidden).output();
            let output = output.unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success(), "{isa} without [{hidden}]: {}{report}", output.status);
        }
    }
}
