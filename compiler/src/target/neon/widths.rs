//! Operations between lanes of two widths.

use super::{SHIFT, SIMPLE, c};
use crate::ir::{MachineOp::*, Op::*};
use crate::target::Table;

/// Each type, and the one of twice its width and the same signedness.
const DOUBLINGS: &str = "i8>i16 u8>u16 i16>i32 u16>u32 i32>i64 u32>u64";

pub(super) fn rows(t: &mut Table) {
    integers(t);
    floats(t);
    sums(t);
}

/// The exact products of the low and of the high halves of two vectors.
pub(super) fn products(a: &str, b: &str) -> [String; 2] {
    [
        format!("vmull_{{s}}(vget_low_{{s}}({a}), vget_low_{{s}}({b}))"),
        format!("vmull_high_{{s}}({a}, {b})"),
    ]
}

fn integers(t: &mut Table) {
    // Many are folded into the widening form of the next instruction.
    let cost = c(0.35, 2.0);
    t.vector(WidenLow, DOUBLINGS, cost, "vmovl_{s}(vget_low_{s}($0))");
    t.vector(WidenHigh, DOUBLINGS, cost, "vmovl_high_{s}($0)");
    for (op, half) in [(WidenLow, 1), (WidenHigh, 2)] {
        let spelling = format!("cast::<_, {{>reg}}>(vzip{half}q_{{s}}($0, $0))");
        t.vector(op, "m8>m16 m16>m32 m32>m64", SIMPLE, &spelling);
    }
    let halvings = "x16>x8 x32>x16 x64>x32 m16>m8 m32>m16 m64>m32";
    t.vector(Narrow, halvings, SIMPLE, "vuzp1q_{>s}(cast($0), cast($1))");
    for (types, name) in [
        ("i16>i8 i32>i16 i64>i32 u16>u8 u32>u16 u64>u32", "vqmovn"),
        ("i16>u8 i32>u16 i64>u32", "vqmovun"),
    ] {
        let spelling = format!("{name}_high_{{s}}({name}_{{s}}($0), $1)");
        t.vector(NarrowSaturate, types, c(1.0, 6.0), &spelling);
    }
}

fn floats(t: &mut Table) {
    let (one, two) = (c(1.0, 4.0), c(2.0, 7.0));
    t.vector(WidenLow, "f32>f64", SHIFT, "vcvt_f64_f32(vget_low_f32($0))");
    t.vector(WidenHigh, "f32>f64", SHIFT, "vcvt_high_f64_f32($0)");
    t.vector(Narrow, "f64>f32", c(1.0, 6.0), "vcvt_high_f32_f64(vcvt_f32_f64($0), $1)");
    t.vector(WidenLow, "u16>f32", one, "from_halves(vget_low_u16($0))");
    t.vector(WidenHigh, "u16>f32", one, "from_high_halves($0)");
    t.vector(Narrow, "f32>u16", two, "to_eight_halves($0, $1)");
}

/// A step that adds `$1` and so on to `$0` as sums of either signedness.
fn accumulate(t: &mut Table, op: impl Into<crate::ir::Op>, types: &str, cycles: f32, step: &str) {
    // The sums are forwarded from one step to the next, past the multiplier.
    let cost = c(cycles, 2.0);
    t.vector(op, types, cost, &format!("cast::<_, {{>reg}}>({step})"));
}

fn sums(t: &mut Table) {
    t.vector(SumAdjacent, DOUBLINGS, SIMPLE, "vpaddlq_{s}($0)");
    accumulate(t, WideningSum, "x8>x16 x16>x32 x32>x64", 0.5, "vpadalq_{s}(cast($0), $1)");
    let step = "vpadalq_{w}(cast($0), vpaddlq_{s}($1))";
    accumulate(t, WideningSum, "x8>x32 x16>x64", 0.8, step);

    let step = "vmlal_high_{s}(vmlal_{s}(cast($0), vget_low_{s}($1), vget_low_{s}($2)), $1, $2)";
    let types = "i8>i8>x16 u8>u8>x16 i16>i16>x32 u16>u16>x32 i32>i32>x64 u32>u32>x64";
    accumulate(t, WideningDot, types, 1.0, step);
    let [low, high] = products("$1", "$2");
    let step = format!("vpadalq_{{w}}(vpadalq_{{w}}(cast($0), {low}), {high})");
    accumulate(t, WideningDot, "i8>i8>x32 u8>u8>x32 i16>i16>x64 u16>u16>x64", 2.0, &step);
}

/// The rows of the `dotprod` feature.
pub(super) fn dot_products(t: &mut Table) {
    accumulate(t, WideningDot, "i8>i8>x32 u8>u8>x32", 0.3, "dot_{s}(cast($0), $1, $2)");
    accumulate(t, WideningSum, "x8>x32", 0.3, "dot_{s}(cast($0), $1, vdupq_n_{s}(1))");
    // Flipping its top bit makes a byte signed and 128 less, which a second product undoes.
    let top = "vdupq_n_s8(i8::MIN)";
    let moved = format!("dot_s8(cast($0), veorq_s8(cast($1), {top}), $2)");
    let step = format!("vsubq_s32({moved}, dot_s8(vdupq_n_s32(0), {top}, $2))");
    accumulate(t, WideningDot, "u8>i8>x32", 1.3, &step);
}
