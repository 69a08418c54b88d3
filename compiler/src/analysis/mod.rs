//! Questions about a function that several passes ask.

pub mod polynomial;
