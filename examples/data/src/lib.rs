//! Kernels over other crates' types. `tests/calls.rs` calls each with no cast and no copy.

dslc_runtime::include_kernels!("shaped");

/// The same kernels over flat scalars.
#[cfg(feature = "flat")]
pub mod flat {
    dslc_runtime::include_kernels!("flat");
}
