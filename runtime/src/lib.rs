//! What kernels compiled by `dslc` need at run time: the choice of a tier, errors and threads.
//!
//! Only threads and local arrays of run-time size allocate. The latter need the `alloc` feature, which
//! `std` implies. Without `std` the crate is `no_std`, and kernels run on the best tier that the build's
//! own target features allow.
//!
//! ```
//! println!("kernels run on {}", dslc_runtime::Isa::current());
//! ```

#![no_std]

#[cfg(feature = "std")]
extern crate std;

#[doc(hidden)]
#[macro_use]
pub mod support;
mod feature_sets;
#[doc(hidden)]
pub mod layout;
mod optional;
#[cfg(feature = "rayon")]
mod rayon;
#[doc(hidden)]
pub mod standalone;

#[cfg(feature = "half")]
pub use half;
#[cfg(feature = "ndarray")]
pub use ndarray;
#[cfg(feature = "num-complex")]
pub use num_complex;
pub use support::{Error, Isa, UnknownIsa};
pub use {bytemuck, target_features, wide};

/// Generated code cannot test this crate's features.
#[doc(hidden)]
pub const ON_RAYON: Option<support::chunks::ParallelFor> = {
    #[cfg(feature = "rayon")]
    let function = Some(rayon::parallel_for as _);
    #[cfg(not(feature = "rayon"))]
    let function = None;
    function
};

/// Includes the kernels that `dslc::Build` compiled from the file with this stem: `"blas"` for
/// `kernels/blas.dsl`.
#[macro_export]
macro_rules! include_kernels {
    ($stem:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "this crate needs a build.rs that calls `dslc::Build`"),
            "/dslc/",
            $stem,
            ".rs"
        ));
    };
}

/// Stops the build unless the compiler had this crate's version. It is a macro so that its message
/// comes before any error about a name that has changed.
#[doc(hidden)]
#[macro_export]
macro_rules! require_version {
    ("0.1.0") => {};
    ($other:literal) => {
        ::core::compile_error!(::core::concat!(
            "these kernels come from dslc ",
            $other,
            ", but dslc-runtime is 0.1.0: give both one version, and generate the kernels again"
        ));
    };
}
