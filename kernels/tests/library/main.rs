//! Each kernel against plain Rust, on each tier of this machine.

mod audio;
mod blas;
mod codec;
mod column;
mod data;
mod distance;
mod image;
mod neural;
mod png;
mod resize;
mod scan;
mod statistics;
mod text;
mod transform;

use dslc_kernels::Isa;

/// WebAssembly has no processes, and its tier is fixed when it is built.
#[test]
#[cfg(target_family = "wasm")]
fn on_the_best_tier() {
    let best = if cfg!(target_feature = "simd128") { Isa::Portable } else { Isa::Scalar };
    assert_eq!([Isa::current(), dslc_kernels::blas::dispatch::isa()], [best; 2]);
}

/// The features that variants need beyond their tiers'.
#[cfg(not(target_family = "wasm"))]
const EXTENSIONS: &str = "avxvnni,gfni,avx512vnni,avx512vbmi,avx512vbmi2,avx512vpopcntdq,\
    avx512bitalg,dotprod,i8mm,sve2";

/// A process keeps its tier, so this runs all the tests again in one for each tier, with and without
/// its variants. Where `DSLC_ISA` is set, as in those and under an emulator, it checks the tier.
#[test]
#[cfg(not(target_family = "wasm"))]
fn on_every_tier() {
    use std::env;
    use std::process::Command;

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
