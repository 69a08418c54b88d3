//! The IR as text. `docs/ir.md` describes the format.
//!
//! A [`Module`](super::Module) displays as a file, which users keep for ever. A
//! [`Function`](super::Function) displays as a dump for people, with source positions under `{:#}`.

mod api;
mod names;
mod print;
mod read;
mod read_body;
mod tokens;

pub use names::mnemonic;
pub use print::InstText;
pub use read::read;

/// The first line of a file, up to the version.
const HEADER: &str = "dslc ir version";

/// The latest version that this build reads. It writes the earliest that can hold a module.
pub const VERSION: u32 = 2;
