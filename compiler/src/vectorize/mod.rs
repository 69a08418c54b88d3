//! Plans loops and turns them into vector code.

use crate::pipeline::Runner;

pub fn stage(_run: &mut Runner<'_>) {}
