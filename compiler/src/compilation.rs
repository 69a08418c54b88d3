//! Every kernel of a file, compiled for every chosen tier: what the emitters and reports are given.

use crate::ir::Function;
use crate::legalize::BLOCK_BITS;
use crate::pipeline::{Callers, Compiled};
use crate::program::Program;
use crate::report::LoopReport;
use crate::target::Target;
use crate::vectorize::NOMINAL_VSCALE;

/// The estimates of two tiers tell which is faster only if they differ by this factor. `llvm-mca`
/// bears that out on Neoverse V2.
const CLEAR_LEAD: f32 = 1.25;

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
    /// The next tier serves the kernel better, so this one gets no code.
    pub is_passed_over: bool,
}

impl Kernel {
    pub fn new(exposed: Function, versions: Vec<Version>) -> Self {
        let mut kernel = Self { exposed, versions };
        for position in 0..kernel.versions.len() {
            kernel.versions[position].is_passed_over =
                kernel.is_better_elsewhere(kernel.versions[position].target);
        }
        kernel
    }

    fn is_better_elsewhere(&self, target: &Target) -> bool {
        let own = self.versions.iter().filter(|version| version.target.tier == target.tier);
        let mut own = own.map(|version| &version.compiled.report);
        let is_rival =
            |other: &&Version| other.target.tier != target.tier && other.target.cfg == target.cfg;
        let Some(rival) = self.tiers().find(is_rival) else { return false };
        let others = &rival.compiled.report;
        if target.scalable {
            // Scalable vectors have no lanes within an iteration.
            own.all(|report| others.vectorizes_more_than(report))
        } else {
            // Work on a block takes as long as on the whole of a wide register, and masks add latency.
            rival.target.register_bits < target.register_bits
                && own.all(|report| {
                    (1..=BLOCK_BITS).contains(&report.widest_vector)
                        && others.widest_vector > 0
                        && !report.vectorizes_more_than(others)
                })
        }
    }

    /// The versions of the tiers themselves, without their variants.
    pub fn tiers(&self) -> impl Iterator<Item = &Version> {
        self.versions.iter().filter(|version| version.target.extensions.is_empty())
    }

    /// Whether the loops that a scalable tier vectorizes are clearly faster on the next tier, as long
    /// as the registers of both have the same size.
    pub fn needs_long_vectors(&self) -> bool {
        let mut rest = self.versions.iter().skip_while(|version| !version.target.scalable);
        let (Some(scalable), Some(fixed)) = (rest.next(), rest.next()) else { return false };
        if (fixed.target.cfg, fixed.target.register_bits)
            != (scalable.target.cfg, scalable.target.register_bits)
        {
            return false;
        }
        let vectorized =
            scalable.compiled.report.loops.iter().filter(|entry| entry.lanes.is_some());
        let total = |version: &Version| -> Option<f32> {
            vectorized.clone().map(|entry| version.cycles_at_shortest(entry)).sum()
        };
        total(scalable).zip(total(fixed)).is_some_and(|(own, other)| own > CLEAR_LEAD * other)
    }
}

impl Version {
    /// For an iteration of the same loop of the source as `like`, in its fastest form, at a vscale of 1.
    fn cycles_at_shortest(&self, like: &LoopReport) -> Option<f32> {
        let forms =
            self.compiled.report.loops.iter().filter(|entry| entry.id.source == like.id.source);
        let cycles = forms.filter_map(|entry| {
            let is_scalable = entry.lanes.is_some_and(|lanes| lanes.scalable);
            Some(
                entry.cost.as_ref()?.cycles * if is_scalable { NOMINAL_VSCALE as f32 } else { 1.0 },
            )
        });
        cycles.reduce(f32::min)
    }
}
