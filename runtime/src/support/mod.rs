//! All that generated code calls. These modules are also compiled as text into C libraries, so
//! they may use no other crate.

#[macro_use]
mod cpu;
#[cfg(feature = "std")]
pub mod c;
mod dispatch;
#[cfg(feature = "std")]
mod environment;
mod error;
mod isa;

pub use dispatch::{can_run, tier_among};
pub use error::{Error, Site, error};
pub use isa::{Isa, UnknownIsa};
