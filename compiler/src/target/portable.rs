//! 128-bit vectors of SSE2, NEON or WebAssembly, through the `wide` crate. Costs are those of SSE2.
//!
//! Only operations that give the same bits everywhere have a row. That leaves out `wide`'s
//! `mul_add`, float `min` and `max`, estimates and reductions. A mask is a signed vector whose
//! lanes are all ones or all zeros.

use std::sync::LazyLock;

use super::Form::{Immediate, Uniform};
use super::{Class, Cost, SCALAR, Table, Target, rust, scalar};
use crate::ir::{MachineOp::*, Op::*};

pub static PORTABLE: Target =
    Target { tier: "portable", needs_crate: true, register_bits: 128, table: &TABLE, ..SCALAR };

/// The `cfg` predicate under which `wide` has vector instructions. Elsewhere the tier is left out:
/// it would be slower than `scalar`, and `wide` does not wrap in a dot product there.
pub const WIDE_HAS_VECTORS: &str = concat!(
    r#"any(target_feature = "sse2", target_feature = "simd128", "#,
    r#"all(target_arch = "aarch64", target_feature = "neon"))"#,
);

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = Table::new(128, affix);
    t.imports = "use ::dslc_runtime::wide::*;";
    t.define(include_str!("helpers/portable.rs"));
    for rows in [scalar::rows, rust::vector_rows, arithmetic, masks, conversions] {
        rows(&mut t);
    }
    t
});

const SIMPLE: Cost = c(0.3, 1.0);
const SHIFT: Cost = c(0.5, 1.0);
const MULTIPLY: Cost = c(0.5, 4.0);

const fn c(compute: f32, latency: f32) -> Cost {
    Cost::compute(compute, latency)
}

fn affix(name: &str, class: Class) -> String {
    let elem = match name {
        "reg" => class.elem(),
        "mask" => class.elem().signed(),
        _ => panic!("no affix `{name}` for {class:?}"),
    };
    format!("{elem}x{}", 128 / elem.bits())
}

fn arithmetic(t: &mut Table) {
    for (op, types, cost, spelling) in [
        (Add, "int", SIMPLE, "$0 + $1"),
        (Sub, "int", SIMPLE, "$0 - $1"),
        (Mul, "x16", MULTIPLY, "$0 * $1"),
        (Mul, "x32", c(2.0, 8.0), "$0 * $1"),
        (MulHigh, "x16", MULTIPLY, "$0.mul_keep_high($1)"),
        (MulHigh, "u32", c(2.0, 8.0), "$0.mul_keep_high($1)"),
        (MulHigh, "i32", c(3.5, 10.0), "$0.mul_keep_high($1)"),
        (Min, "u8 i16", SIMPLE, "$0.min($1)"),
        (Max, "u8 i16", SIMPLE, "$0.max($1)"),
        (Min, "i8 u16 x32", c(1.25, 3.0), "$0.min($1)"),
        (Max, "i8 u16 x32", c(1.25, 3.0), "$0.max($1)"),
        (Abs, "i8 i16 i32", c(0.75, 3.0), "$0.abs()"),
        (SaturatingAdd, "x8 x16", SHIFT, "$0.saturating_add($1)"),
        (SaturatingSub, "x8 x16", SHIFT, "$0.saturating_sub($1)"),
        (And, "int mask", SIMPLE, "$0 & $1"),
        (Or, "int mask", SIMPLE, "$0 | $1"),
        (Xor, "int mask", SIMPLE, "$0 ^ $1"),
        (Not, "int mask", c(0.15, 1.0), "!$0"),
        (Add, "float", c(0.3, 3.0), "$0 + $1"),
        (Sub, "float", c(0.3, 3.0), "$0 - $1"),
        (Mul, "float", c(0.4, 3.0), "$0 * $1"),
        (Div, "f32", c(4.0, 11.0), "$0 / $1"),
        (Div, "f64", c(5.0, 13.0), "$0 / $1"),
        (MulAdd, "f32", c(8.0, 18.0), "multiply_add($0, $1, $2)"),
        (CountOnes, "u8", c(3.5, 9.0), "ones_of_bytes($0)"),
        (Sqrt, "f32", c(5.5, 14.0), "$0.sqrt()"),
        (Sqrt, "f64", c(9.0, 20.0), "$0.sqrt()"),
        (Lesser, "float", c(0.5, 2.0), "$0.simd_lt($1).select($0, $1)"),
        (Greater, "float", c(0.5, 2.0), "$0.simd_gt($1).select($0, $1)"),
        (Splat, "number", c(0.75, 3.0), "{reg}::splat($0)"),
    ] {
        t.vector(op, types, cost, spelling);
    }
    for (op, bounded, symbol, types) in
        [(Shl, ShlBounded, "<<", "x16 x32 x64"), (Shr, ShrBounded, ">>", "x16 x32 u64")]
    {
        t.form(Immediate, op, types, SHIFT, &format!("$0 {symbol} $k_u32"));
        t.form(Uniform, bounded, types, c(0.75, 2.0), &format!("$0 {symbol} ($1 as u32)"));
    }
    t.scalar(CountOnes, "int", c(3.0, 12.0), "$0.count_ones() as {type}");
    t.vector(SumAdjacent, "i16>i32", MULTIPLY, "$0.dot(i16x8::splat(1))");
    t.vector(WideningDot, "i16>i16>x32", c(0.75, 1.0), "$0 + cast::<_, {>reg}>($1.dot($2))");
}

fn masks(t: &mut Table) {
    for (op, name, types, cost) in [
        (Eq, "eq", "x8 x16 x32", SIMPLE),
        (Eq, "eq", "x64", c(1.0, 3.0)),
        (Lt, "lt", "i8 i16 i32", SIMPLE),
        (Lt, "lt", "i64", c(3.0, 7.0)),
        (Eq, "eq", "float", c(0.5, 2.0)),
        (Ne, "ne", "float", c(0.5, 2.0)),
        (Lt, "lt", "float", c(0.5, 2.0)),
        (Le, "le", "float", c(0.5, 2.0)),
    ] {
        t.vector(op, types, cost, &format!("cast::<_, {{mask}}>($0.simd_{name}($1))"));
    }
    t.vector(Select, "number mask", c(0.75, 2.0), "cast::<_, {reg}>($0).select($1, $2)");
    t.vector(Splat, "mask", c(1.0, 4.0), "{reg}::splat(-{type}::from($0))");
    t.vector(MaskAsNumbers, "mask", Cost::FREE, "$0");
    t.vector(NumbersAsMask, "signed", Cost::FREE, "$0");
    t.vector(MaskToBits, "mask", c(1.0, 4.0), "u64::from($0.to_bitmask())");
    t.vector(Any, "mask", c(1.0, 4.0), "$0.any()");
}

fn conversions(t: &mut Table) {
    t.vector(Reinterpret, "number", Cost::FREE, "reinterpret!($0 => {reg} of {type})");
    // LLVM would merge a zip that `shuffle!` spells into others, and WebAssembly's engines are quick
    // only at the shuffles that they recognise.
    t.vector(ZipLow, "x8 x16", SHIFT, "$0.interleave_low($1)");
    t.vector(ZipHigh, "x8 x16", SHIFT, "$0.interleave_high($1)");
    t.vector(Convert, "i32>f32", MULTIPLY, "$0.round_float()");
    t.vector(Convert, "f32>i32", c(1.75, 6.0), "$0.trunc_int()");
    t.vector(ConvertInRange, "f32>i32", MULTIPLY, "$0.fast_trunc_int()");
    t.vector(RoundToInt, "f32", MULTIPLY, "round_to_int($0)");

    t.vector(NarrowSaturate, "i16>u8", SHIFT, "u8x16::narrow_i16x8($0, $1)");
    t.vector(NarrowSaturate, "i16>i8", SHIFT, "i8x16::from_i16x16_saturate(cast([$0, $1]))");
    t.vector(NarrowSaturate, "i32>i16", SHIFT, "i16x8::from_i32x8_saturate(cast([$0, $1]))");
    t.vector(Narrow, "m16>m8", SHIFT, "i8x16::from_i16x16_saturate(cast([$0, $1]))");
    t.vector(Narrow, "m32>m16", SHIFT, "i16x8::from_i32x8_saturate(cast([$0, $1]))");
    t.vector(WidenLow, "f32>f64 i32>f64", c(1.0, 4.0), "doubles($0.to_array(), 0)");
    t.vector(WidenHigh, "f32>f64 i32>f64", c(1.5, 5.0), "doubles($0.to_array(), 2)");
    t.vector(Narrow, "f64>f32", c(2.0, 6.0), "singles($0, $1)");
}
