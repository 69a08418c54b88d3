//! The base Scalable Vector Extension, without SVE2. Costs lie between those of Neoverse V1 and V2.
//!
//! The rows are assembly, in the notation of [`template`]. A mask is a predicate register, in which
//! the bits between those of the lanes are zero.

mod across;
mod condition;
mod immediate;
mod lanewise;
mod memory;
mod scalar;
pub mod template;

use std::sync::LazyLock;

pub use condition::Condition;
pub use immediate::{immediate, scalar_constant, vector_constant};
pub use lanewise::{MERGING, commutative, multiply_add};
pub use scalar::extension;

use super::{Class, Cost, Table, Target};

pub static SVE: Target = Target {
    tier: "sve",
    extensions: &[],
    cfg: super::NEON.cfg,
    needs_crate: false,
    register_bits: REGISTER_BITS,
    scalable: true,
    backend: super::Backend::Sve,
    vector_registers: 32,
    mask_registers: None,
    predicated: true,
    has_fma: true,
    estimate_bits: Some(8),
    cpu: super::NEON.cpu,
    table: &TABLE,
};

const REGISTER_BITS: u32 = 128;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = Table::new(REGISTER_BITS, affix);
    for rows in [scalar::rows, lanewise::rows, across::rows, memory::rows] {
        rows(&mut t);
    }
    t
});

const fn c(compute: f32, latency: f32) -> Cost {
    Cost::compute(compute, latency)
}

fn affix(name: &str, class: Class) -> String {
    let (ty, bits) = (class.elem(), class.elem().bits());
    let by_sign =
        |signed: &str, unsigned: &str| if ty.is_signed() { signed } else { unsigned }.into();
    match name {
        "s" => by_sign("s", "u"),
        "extend" => by_sign("s", ""),
        "shr" => by_sign("asr", "lsr"),
        "lt" => by_sign("lt", "lo"),
        "gt" => by_sign("gt", "hi"),
        "ge" => by_sign("ge", "hs"),
        "r" => template::general(bits).into(),
        "t" => template::suffix(bits).into(),
        "size" => template::size(bits).into(),
        "top" => (bits - 1).to_string(),
        "lowest" => ty.lowest().to_string(),
        "highest" => ty.highest().to_string(),
        "scale" if bits == 8 => String::new(),
        "scale" => format!(" #{}", bits.ilog2() - 3),
        _ => unreachable!("no row has the affix `{name}`"),
    }
}
