//! Turns checks into guards.

use crate::pipeline::Runner;

pub fn place(_run: &mut Runner<'_>) {}
