//! The IR's text format, verifier and interpreter.

mod dumps;
mod interpret;
mod operands;
mod passes;
mod text;
mod verify;
