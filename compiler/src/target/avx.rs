//! The rows that AVX2 and AVX-512 spell alike but for the register's size. They need two affixes:
//! `mm`, the prefix of intrinsics, and `si`, the suffix for a whole register of integers.

use super::Form::{Immediate, Uniform};
use super::{Cost, Table};
use crate::ir::{MachineOp::*, Op::*};

pub const SIMPLE: Cost = c(0.25, 1.0);
pub const SHIFT: Cost = c(0.5, 1.0);
pub const MULTIPLY: Cost = c(0.5, 3.0);
pub const CROSSING: Cost = c(1.0, 4.0);

pub const fn c(compute: f32, latency: f32) -> Cost {
    Cost::compute(compute, latency)
}

pub fn common_rows(t: &mut Table) {
    t.define(include_str!("helpers/avx.rs"));
    integers(t);
    sums(t);
    floats(t);
    t.vector(Bitcast, "int>int", Cost::FREE, "$0");
    t.vector(Bitcast, "float>int", Cost::FREE, "{mm}_cast{s}_{si}($0)");
    t.vector(Bitcast, "int>float", Cost::FREE, "{mm}_cast{si}_{>s}($0)");
    t.vector(Splat, "signed", SHIFT, "{mm}_set1_{set}($0)");
    t.vector(Splat, "unsigned", SHIFT, "{mm}_set1_{set}($0 as {signed})");
    t.vector(Splat, "float", c(0.25, 3.0), "{mm}_set1_{s}($0)");
    t.vector(PermuteBlocks, "u8", SHIFT, "{mm}_shuffle_epi8($0, $1)");
    t.vector(UnpackLow, "x8 x16 x32", SHIFT, "{mm}_unpacklo_{s}($0, $1)");
    t.vector(UnpackHigh, "x8 x16 x32", SHIFT, "{mm}_unpackhi_{s}($0, $1)");
    t.vector(Pack, "i16>i8 i32>i16", SHIFT, "{mm}_packs_{s}($0, $1)");
    t.vector(Pack, "i16>u8 i32>u16", SHIFT, "{mm}_packus_{s}($0, $1)");
}

fn register_file(t: &Table) -> &'static str {
    if t.register_bits == 512 { "zmm_reg" } else { "ymm_reg" }
}

fn integers(t: &mut Table) {
    t.vector(Add, "int", SIMPLE, "{mm}_add_{s}($0, $1)");
    t.vector(Sub, "int", SIMPLE, "{mm}_sub_{s}($0, $1)");
    t.vector(Mul, "x16", MULTIPLY, "{mm}_mullo_epi16($0, $1)");
    t.vector(Mul, "x32", c(0.75, 5.0), "{mm}_mullo_epi32($0, $1)");
    // LLVM merges the intrinsic with a shift that follows it, and then multiplies in 32 bits.
    let file = register_file(t);
    for (ty, name) in [("i16", "vpmulhw"), ("u16", "vpmulhuw")] {
        let spelling = format!("instruction!({name:?}, {{reg}} in {file}, $0, $1)");
        t.vector(MulHigh, ty, MULTIPLY, &spelling);
    }
    t.vector(MulFractions, "i16", MULTIPLY, "{mm}_mulhrs_epi16($0, $1)");
    t.vector(MulHalves, "i64", MULTIPLY, "{mm}_mul_epi32($0, $1)");
    t.vector(MulHalves, "u64", MULTIPLY, "{mm}_mul_epu32($0, $1)");
    t.vector(SaturatingAdd, "x8 x16", SHIFT, "{mm}_adds_{ep}($0, $1)");
    t.vector(SaturatingSub, "x8 x16", SHIFT, "{mm}_subs_{ep}($0, $1)");
    t.vector(Average, "u8 u16", SHIFT, "{mm}_avg_{ep}($0, $1)");
    t.vector(And, "int", SIMPLE, "{mm}_and_{si}($0, $1)");
    t.vector(Or, "int", SIMPLE, "{mm}_or_{si}($0, $1)");
    t.vector(Xor, "int", SIMPLE, "{mm}_xor_{si}($0, $1)");
}

/// `signed` names the types that shift arithmetically, and `by_lane` the widths at which each lane
/// may have its own amount.
pub fn shifts(t: &mut Table, signed: &str, by_lane: &[&str]) {
    for (op, bounded, name, types) in [
        (Shl, ShlBounded, "sll", "x16 x32 x64"),
        (Shr, ShrBounded, "srl", "u16 u32 u64"),
        (Shr, ShrBounded, "sra", signed),
    ] {
        t.form(Immediate, op, types, SHIFT, &format!("{{mm}}_{name}i_{{s}}::<$k>($0)"));
        for ty in types.split(' ') {
            if by_lane.contains(&&ty[1..]) {
                t.vector(bounded.clone(), ty, SHIFT, &format!("{{mm}}_{name}v_{{s}}($0, $1)"));
            } else {
                let spelling = format!("{{mm}}_{name}_{{s}}($0, _mm_cvtsi32_si128($1 as i32))");
                t.form(Uniform, bounded.clone(), ty, c(0.75, 2.0), &spelling);
            }
        }
    }
}

fn sums(t: &mut Table) {
    let bytes = "{mm}_set1_epi8(1)";
    t.vector(SumAdjacent, "u8>u16", MULTIPLY, &format!("{{mm}}_maddubs_epi16($0, {bytes})"));
    t.vector(SumAdjacent, "i8>i16", MULTIPLY, &format!("{{mm}}_maddubs_epi16({bytes}, $0)"));
    let shorts = "{mm}_set1_epi16(1)";
    t.vector(SumAdjacent, "i16>i32", MULTIPLY, &format!("{{mm}}_madd_epi16($0, {shorts})"));
    let spelling = format!("{{mm}}_madd_epi16({{mm}}_maddubs_epi16($0, {bytes}), {shorts})");
    t.vector(SumAdjacent, "u8>u32", c(1.0, 6.0), &spelling);
    t.vector(SumAdjacent, "u8>u64", MULTIPLY, "{mm}_sad_epu8($0, {mm}_setzero_{si}())");

    t.vector(DotAdjacent, "u8", MULTIPLY, "{mm}_maddubs_epi16($0, $1)");
    t.vector(DotAdjacent, "i16", MULTIPLY, "{mm}_madd_epi16($0, $1)");

    let sums = "u8>x16 u8>x32 u8>x64";
    let spelling = "{mm}_add_{>s}($0, {mm}_sad_epu8($1, {mm}_setzero_{si}()))";
    t.vector(WideningSum, sums, c(0.75, 1.0), spelling);
    t.vector(SumAbsDiff, sums, c(0.75, 1.0), "{mm}_add_{>s}($0, {mm}_sad_epu8($1, $2))");
    let spelling = "{mm}_add_epi32($0, {mm}_madd_epi16($1, $2))";
    t.vector(WideningDot, "i16>i16>x32", c(0.6, 1.0), spelling);
    // A sum of two products of `i8` may be 2^15, so it is the negated sum that fits in 16 bits.
    let part =
        |bits| format!("{{mm}}_maddubs_epi16({{mm}}_and_{{si}}($1, {{mm}}_set1_epi8({bits})), $2)");
    let negated = format!("{{mm}}_sub_epi16({}, {})", part("-128"), part("127"));
    let spelling = format!("{{mm}}_sub_epi32($0, {{mm}}_madd_epi16({negated}, {shorts}))");
    t.vector(WideningDot, "i8>i8>x32", c(2.0, 1.0), &spelling);
}

/// The dot products of VNNI, whose intrinsics end in `suffix`.
pub fn vnni(t: &mut Table, suffix: &str) {
    let cost = c(0.5, 4.0);
    let dot = |sums: &str, unsigned: &str, signed: &str| {
        format!("{{mm}}_dpbusd_{suffix}({sums}, {unsigned}, {signed})")
    };
    t.vector(WideningDot, "i16>i16>x32", cost, &format!("{{mm}}_dpwssd_{suffix}($0, $1, $2)"));
    t.vector(WideningDot, "u8>i8>x32", cost, &dot("$0", "$1", "$2"));
    t.vector(WideningSum, "i8>x32", cost, &dot("$0", "{mm}_set1_epi8(1)", "$1"));
    // Flipping its top bit moves a byte by 128 into the other kind, which a second product undoes.
    let (top, zero) = ("{mm}_set1_epi8(-128)", "{mm}_setzero_{si}()");
    let flipped = &format!("{{mm}}_xor_{{si}}($1, {top})");
    for (types, moved, excess) in [
        ("i8>i8>x32", dot("$0", flipped, "$2"), dot(zero, top, "$2")),
        ("u8>u8>x32", dot("$0", "$2", flipped), dot(zero, "$2", top)),
    ] {
        t.vector(WideningDot, types, c(1.25, 5.0), &format!("{{mm}}_sub_epi32({moved}, {excess})"));
    }
}

fn floats(t: &mut Table) {
    t.vector(Add, "float", c(0.3, 3.0), "{mm}_add_{s}($0, $1)");
    t.vector(Sub, "float", c(0.3, 3.0), "{mm}_sub_{s}($0, $1)");
    t.vector(Mul, "float", c(0.4, 3.0), "{mm}_mul_{s}($0, $1)");
    t.vector(MulAdd, "float", c(0.5, 4.0), "{mm}_fmadd_{s}($0, $1, $2)");
    t.vector(Lesser, "float", c(0.5, 2.0), "{mm}_min_{s}($0, $1)");
    t.vector(Greater, "float", c(0.5, 2.0), "{mm}_max_{s}($0, $1)");
    t.vector(ToIntOrLowest { rounds: false }, "f32", MULTIPLY, "{mm}_cvttps_epi32($0)");
    t.vector(ToIntOrLowest { rounds: true }, "f32", MULTIPLY, "{mm}_cvtps_epi32($0)");
    let file = register_file(t);
    t.vector(
        SchedulingBarrier,
        "float",
        Cost::FREE,
        &format!("scheduling_barrier!({{reg}} in {file}, $0)"),
    );
    t.vector(Neg, "float", c(0.1, 1.0), "{mm}_xor_{s}($0, {mm}_set1_{s}(-0.0))");
    t.vector(Abs, "float", SIMPLE, "{mm}_andnot_{s}({mm}_set1_{s}(-0.0), $0)");
}
