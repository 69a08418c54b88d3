//! What each tier can do. Passes read these records, and never a tier's name.
//!
//! A tier is one file with a [`Target`] and the rows of its [`Table`]. Legalization replaces an
//! operation that has no row by others that do, so a table may start small.

mod avx;
mod avx2;
mod avx512;
pub mod cpu;
mod key;
mod neon;
mod portable;
pub mod rust;
mod scalar;
pub mod sve;
mod table;
mod x86;

use std::sync::LazyLock;

use crate::ir::{Op, Scalar};
pub use avx2::{AVX2, AVX2_VNNI};
pub use avx512::{AVX512, AVX512_EXTENDED, AVX512_VNNI};
pub use cpu::Cpu;
pub use key::{Class, Form, Key};
pub use neon::{NEON, NEON_DOTPROD};
pub use portable::{PORTABLE, WIDE_HAS_VECTORS};
pub use scalar::SCALAR;
pub use sve::SVE;
pub use table::{Row, Table};

/// One tier, or a variant of one that uses further CPU features.
#[derive(Clone, Debug)]
pub struct Target {
    /// `scalar`, `avx2`, `avx512`, `neon`, `sve` or `portable`.
    pub tier: &'static str,
    /// The CPU features, in Rust's spelling, that a variant needs beyond its tier's.
    pub extensions: &'static [&'static str],
    /// The `cfg` predicate under which the code compiles, unless it does everywhere.
    pub cfg: Option<&'static str>,
    /// The code needs the runtime's `wide` crate, so a bare `rustc` cannot compile it.
    pub needs_crate: bool,
    pub backend: Backend,
    /// The size of a vector register; if scalable, at a vscale of 1. Zero without vectors.
    pub register_bits: u32,
    /// The size of a register is known only at run time.
    pub scalable: bool,
    pub vector_registers: u32,
    /// The registers for masks, if they are few enough to run out.
    pub mask_registers: Option<u32>,
    /// Masks have registers of their own, and make any access partial at next to no cost.
    pub predicated: bool,
    pub has_fma: bool,
    /// The correct bits in `RecipEstimate` and `RsqrtEstimate` of `f32`, if there are any. An
    /// estimate of fewer than 14 bits takes a subnormal operand for zero.
    pub estimate_bits: Option<u32>,
    pub cpu: Cpu,
    pub table: &'static LazyLock<Table>,
}

/// What turns a tier's legalized IR into text, and so how its rows are spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Rust with intrinsics, whose registers `rustc` allocates.
    Rust,
    /// SVE assembly with its registers allocated, inside a Rust function.
    Sve,
}

impl Target {
    /// Whether one row does `op` on vectors of `elem`.
    pub fn has(&self, op: impl Into<Op>, elem: Scalar) -> bool {
        self.table.get(&Key::new(&op.into(), Form::Plain, &[Class::Vector(elem)])).is_some()
    }

    /// The target of a function that calls tasks. Only Rust can do that.
    pub fn for_driver(&self) -> &Self {
        if self.backend == Backend::Rust { self } else { &SCALAR }
    }

    pub fn is_x86(&self) -> bool {
        self.cfg == x86::CFG
    }

    /// What `#[target_feature]` enables: the features that dispatch tests for.
    pub fn all_features(&self) -> impl Iterator<Item = &'static str> {
        let isa: dslc_runtime::Isa = self.tier.parse().expect("the runtime knows every tier");
        isa.features().iter().chain(self.extensions).copied()
    }
}

/// Cycles on a typical core of a tier. The first three are reciprocal throughputs, on units that
/// work side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub compute: f32,
    pub load: f32,
    pub store: f32,
    pub latency: f32,
    /// Some of the work is done one lane after another.
    pub lane_by_lane: bool,
}

impl Cost {
    pub const FREE: Self = Self::compute(0.0, 0.0);

    pub const fn compute(compute: f32, latency: f32) -> Self {
        Self { compute, load: 0.0, store: 0.0, latency, lane_by_lane: false }
    }

    pub const fn load(load: f32, latency: f32) -> Self {
        Self { load, ..Self::compute(0.0, latency) }
    }

    pub const fn store(store: f32) -> Self {
        Self { store, ..Self::compute(0.0, 1.0) }
    }

    /// The same access, which also takes `compute` cycles of the other units.
    #[must_use]
    pub const fn and(self, compute: f32) -> Self {
        Self { compute, ..self }
    }

    /// The cycles of the busiest unit.
    pub fn throughput(self) -> f32 {
        self.compute.max(self.load).max(self.store)
    }
}

/// The identifiers and numbers in a piece of code, without its holes.
pub(crate) fn words(code: &str) -> impl Iterator<Item = &str> {
    let pieces = code.split(|c: char| !c.is_ascii_alphanumeric() && !"_$".contains(c));
    pieces.filter(|word| !word.is_empty() && !word.starts_with('$'))
}

/// Every tier and variant: for each architecture, the best first.
pub static ALL: &[&Target] = &[
    &AVX512_EXTENDED,
    &AVX512_VNNI,
    &AVX512,
    &AVX2_VNNI,
    &AVX2,
    &SVE,
    &NEON_DOTPROD,
    &NEON,
    &PORTABLE,
    &SCALAR,
];
