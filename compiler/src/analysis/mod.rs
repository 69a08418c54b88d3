//! Questions about a function that several passes ask.

pub mod chain;
pub mod components;
pub mod dependence;
pub mod exact;
pub mod facts;
pub mod in_place;
pub mod invariance;
pub mod ownership;
pub mod polynomial;
pub mod sets;
pub mod stack;
