//! Turns compiled functions into text.

pub mod interface;
pub mod rust;
pub mod sve;
pub mod tables;
