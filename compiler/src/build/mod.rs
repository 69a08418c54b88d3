//! All that touches files, processes or the environment. The rest of the crate maps text to text.

pub mod files;
mod prebuild;
pub mod rustc;
mod script;

pub use script::Build;
