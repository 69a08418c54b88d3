//! Every kernel of a file, compiled for every chosen tier: what the emitters and reports are given.

use crate::ir::Function;
use crate::pipeline::{Callers, Compiled};
use crate::program::Program;
use crate::target::Target;

pub struct Compilation<'a> {
    pub program: &'a Program,
    /// In the order in which dispatch tries them.
    pub targets: Vec<&'static Target>,
    pub callers: Callers,
    pub kernels: Vec<Kernel>,
}

pub struct Kernel {
    /// Before any optimization, with its checks exposed.
    pub exposed: Function,
    /// One for each tier, and for each variant that may improve on its tier.
    pub versions: Vec<Version>,
}

pub struct Version {
    pub target: &'static Target,
    pub compiled: Compiled,
}

impl Kernel {
    /// The versions of the tiers themselves, without their variants.
    pub fn tiers(&self) -> impl Iterator<Item = &Version> {
        self.versions.iter().filter(|version| version.target.extensions.is_empty())
    }
}
