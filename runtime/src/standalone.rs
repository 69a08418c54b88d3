//! The module `support` as text, for generated code that has no crate beside it.

/// The module's own file, which declares the others.
pub const SUPPORT: &str = include_str!("support/mod.rs");

macro_rules! modules {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("support/", $name, ".rs")))),*]
    };
}

/// The name and text of each module in it.
pub const MODULES: &[(&str, &str)] =
    modules!["c", "chunks", "cpu", "dispatch", "environment", "error", "heap", "isa", "pool"];
