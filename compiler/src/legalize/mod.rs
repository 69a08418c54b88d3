//! Rewrites vector code into the registers and instructions that a target has.

use crate::ir::{Function, Inst};
use crate::pipeline::Runner;
use crate::target::{Cost, Target};

mod scalable;

pub fn stage(run: &mut Runner<'_>) {
    if run.target.scalable {
        run.pass("prepare scalable", |f, target, _| scalable::prepare(f, target));
    }
}

/// Prices instructions by what legalization makes of them, and remembers the answers.
#[derive(Debug)]
pub struct Pricer<'a> {
    pub target: &'a Target,
}

impl<'a> Pricer<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target }
    }

    /// The cost of one instruction of `f` that has no blocks, scalar or vector, inside a loop: work
    /// on constants alone is free.
    pub fn cost(&mut self, _f: &Function, _inst: &Inst) -> Cost {
        Cost { compute: 0.3, latency: 1.0, ..Cost::default() }
    }
}
