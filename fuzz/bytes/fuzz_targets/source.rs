//! Any bytes give diagnostics that can be shown, or IR that an IR file could hold.

#![no_main]

use dslc::ir::{self, FpFlags};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = dslc_dsl::decode(bytes) else { return };
    let mut itself = |_: &str, path: &str| Ok((path.to_owned(), text.clone()));
    let (module, sources, diagnostics) =
        dslc::lower::from_source("fuzz.dsl", &text, FpFlags::DEFAULT_MODE, &mut itself);
    sources.render(&diagnostics, false);
    for kernel in module.iter().flat_map(|module| &module.kernels) {
        ir::verify_source(kernel).unwrap();
        ir::verify(&dslc::passes::expose_checks(kernel)).unwrap();
    }
});
