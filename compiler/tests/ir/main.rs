//! The IR's text format, verifier and interpreter.

mod interpret;
mod text;
mod verify;
