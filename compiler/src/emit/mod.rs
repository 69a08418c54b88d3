//! Turns compiled functions into text.

pub mod rust;
