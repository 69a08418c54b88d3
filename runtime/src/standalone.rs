//! This crate as text, for libraries that a bare `rustc` builds with no crate beside them.

/// What stands in for `lib.rs`. It is compiled with the `std` feature.
pub const ROOT: &str = "\
extern crate self as dslc_runtime;
mod support;
use support::{Error, Isa};
";

macro_rules! files {
    ($($path:literal),*) => { &[$(($path, include_str!($path))),*] };
}

/// The path of each module below the root, and its text.
pub const MODULES: &[(&str, &str)] = files![
    "support/mod.rs",
    "support/c.rs",
    "support/cpu.rs",
    "support/dispatch.rs",
    "support/environment.rs",
    "support/error.rs",
    "support/isa.rs"
];
