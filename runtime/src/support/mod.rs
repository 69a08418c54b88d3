//! All that generated code calls. These modules are also copied as text into C libraries and
//! standalone modules, so they may use no other crate, and name each other only through `super`.

#[macro_use]
mod cpu;
#[cfg(feature = "std")]
pub mod c;
pub mod chunks;
pub(crate) mod dispatch;
#[cfg(feature = "std")]
mod environment;
mod error;
#[cfg(feature = "alloc")]
pub mod heap;
mod isa;
#[cfg(feature = "std")]
pub mod pool;

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub use dispatch::prefers_sve;
pub use dispatch::{can_run, tier_among};
pub use error::{Error, Site, error};
pub use isa::{Isa, UnknownIsa};
