//! AArch64's 128-bit vectors, and the variant with dot products. Costs lie between those of
//! Neoverse N1, with two vector units, and V1 and V2, with four.
//!
//! A mask is an unsigned vector whose lanes are all ones or all zeros. The rows are single steps,
//! which LLVM joins where an instruction does several: `umull`, `mla`, `usra`, `shrn`, `uaddw`.

mod across;
mod lanewise;
mod scalar;
mod widths;

use std::sync::LazyLock;

use super::{Class, Cost, SCALAR, Table, Target, rust};
use crate::ir::Scalar;

pub static NEON: Target = Target {
    tier: "neon",
    cfg: Some(r#"all(target_arch = "aarch64", target_endian = "little", target_feature = "neon")"#),
    register_bits: 128,
    vector_registers: 32,
    has_fma: true,
    estimate_bits: Some(8),
    cpu: super::cpu::NEOVERSE_N1,
    table: &TABLE,
    ..SCALAR
};

pub static NEON_DOTPROD: Target =
    Target { extensions: &["dotprod"], table: &DOTPROD_TABLE, ..NEON };

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = Table::new(128, affix);
    t.imports = "use ::core::arch::aarch64::*;";
    t.define(include_str!("../helpers/neon.rs"));
    for rows in [scalar::rows, rust::vector_rows, lanewise::rows, widths::rows, across::rows] {
        rows(&mut t);
    }
    t
});

static DOTPROD_TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = TABLE.clone();
    widths::dot_products(&mut t);
    t
});

const SIMPLE: Cost = c(0.3, 2.0);
const SHIFT: Cost = c(0.5, 2.0);

const fn c(compute: f32, latency: f32) -> Cost {
    Cost::compute(compute, latency)
}

/// `s` is the suffix of intrinsics. `i` and `u` are that for the signed and the unsigned integers
/// of the same width, and `w` for those of twice the width.
fn affix(name: &str, class: Class) -> String {
    let elem = if let Class::Mask(bits) = class { Scalar::int(bits, false) } else { class.elem() };
    let (bits, lanes) = (elem.bits(), 128 / elem.bits());
    let (letter, kind) = match elem {
        _ if elem.is_float() => ('f', "float"),
        _ if elem.is_signed() => ('s', "int"),
        _ => ('u', "uint"),
    };
    match name {
        "reg" => format!("{kind}{bits}x{lanes}_t"),
        "group" => format!("{kind}{bits}x{lanes}"),
        "s" => format!("{letter}{bits}"),
        "i" => format!("s{bits}"),
        "u" => format!("u{bits}"),
        "w" => format!("{letter}{}", 2 * bits),
        "nibbles" => (bits / 2).to_string(),
        _ => panic!("no affix `{name}` for {class:?}"),
    }
}
