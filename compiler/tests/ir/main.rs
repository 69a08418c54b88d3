//! The IR's text format, verifier and interpreter.

mod interpret;
mod operands;
mod text;
mod verify;
