//! A vectorizing loop compiler. A build script compiles kernel files with [`Build`].

#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod build;
mod compilation;
#[doc(hidden)]
pub mod driver;
#[doc(hidden)]
pub mod emit;
mod error;
#[doc(hidden)]
pub mod guards;
#[doc(hidden)]
pub mod interpret;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod legalize;
mod loops;
#[doc(hidden)]
pub mod lower;
mod math;
#[doc(hidden)]
pub mod options;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod passes;
#[doc(hidden)]
pub mod pipeline;
mod program;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod runner;
mod stages;
#[doc(hidden)]
pub mod target;
mod threads;
#[doc(hidden)]
pub mod vectorize;

pub use build::Build;
pub use error::Error;
