//! The tier without vectors, which runs on any CPU.

use std::sync::LazyLock;

use super::{Cost, Table, Target, rust};
use crate::ir::Op::{MulAdd, RoundTiesEven, Sqrt};

pub static SCALAR: Target = Target {
    tier: "scalar",
    extensions: &[],
    cfg: None,
    needs_crate: false,
    register_bits: 0,
    scalable: false,
    backend: super::Backend::Rust,
    vector_registers: 16,
    mask_registers: None,
    predicated: false,
    has_fma: false,
    estimate_bits: None,
    cpu: super::cpu::ZEN_3,
    table: &TABLE,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = Table::new(0, |name, _| panic!("no affix `{name}`"));
    rows(&mut t);
    t
});

/// The scalar rows of a tier that may assume nothing of the CPU.
pub(super) fn rows(t: &mut Table) {
    rust::scalar_rows(t);
    t.define(include_str!("helpers/scalar.rs"));
    t.scalar(Sqrt, "f32", Cost::compute(5.0, 15.0), "single_square_root($0)");
    t.scalar(Sqrt, "f64", Cost::compute(9.0, 20.0), "square_root($0)");
    t.scalar(RoundTiesEven, "float", Cost::compute(3.1, 10.0), "nearest!($0 => {type})");
    t.scalar(MulAdd, "f32", Cost::compute(5.0, 14.0), "single_multiply_add($0, $1, $2)");
    t.scalar(MulAdd, "f64", Cost::compute(40.0, 50.0), "fused_multiply_add($0, $1, $2)");
}
