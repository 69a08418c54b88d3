//! Questions about a function that several passes ask.

pub mod polynomial;
pub mod exact;
pub mod facts;
pub mod invariance;
pub mod in_place;
pub mod dependence;
