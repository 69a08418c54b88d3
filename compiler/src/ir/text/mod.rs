//! The IR as text. `docs/ir.md` describes the format.
//!
//! A [`Module`](super::Module) displays as a file, which users keep for ever. A
//! [`Function`](super::Function) displays as a dump, with source positions under `{:#}`. A dump
//! holds all that a pass can see, and [`read_dump`] reads it back so that a pass can be tested alone.

mod api;
mod attributes;
mod description;
mod loop_info;
mod names;
mod print;
mod read;
mod read_body;
mod tokens;

pub use description::read_description;
pub use names::mnemonic;
pub use print::{InstText, Renumbered};
pub use read::{read, read_dump};

/// The first line of a file, up to the version.
const HEADER: &str = "dslc ir version";

/// The latest version that this build reads. It writes the earliest that can hold a module.
pub const VERSION: u32 = 2;
