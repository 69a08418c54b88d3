//! Between integers and floats, and between widths.

use crate::ir::{MachineOp::*, Op::*};
use crate::target::Table;
use crate::target::avx::{CROSSING, MULTIPLY, c};

/// `Narrow` of integers as one permute.
pub const EVEN_LANES: &str = "_mm512_permutex2var_{>s}($0, even_lanes::<{>bits}>(), $1)";

pub fn rows(t: &mut Table) {
    same_width(t);
    widening(t);
    narrowing(t);
}

fn same_width(t: &mut Table) {
    t.vector(Convert, "x32>f32 x64>f64", MULTIPLY, "_mm512_cvt{ep}_{>s}($0)");
    t.vector(RoundToInt, "float", MULTIPLY, "_mm512_cvt{s}_{epi}($0)");
    t.vector(ConvertInRange, "f32>i32 f64>i64", MULTIPLY, "_mm512_cvtt{s}_{>s}($0)");
    t.vector(Convert, "f32>i32 f64>i64", c(1.75, 6.0), "saturating_{>type}($0)");

    // Rounding toward zero is as fast as `vcvttpd2uqq`, which Bochs 2.7 gets wrong from 2^63 on.
    // `max` makes zero of a NaN, and the conversion gives all ones for what is too large.
    let (types, convert) = ("f32>u32 f64>u64", "_mm512_cvt_round{s}_{>ep}::<11>");
    t.vector(ConvertInRange, types, MULTIPLY, &format!("{convert}($0)"));
    let spelling = format!("{convert}(_mm512_max_{{s}}($0, _mm512_setzero_{{s}}()))");
    t.vector(Convert, types, c(1.0, 6.0), &spelling);
    let spelling = "_mm_cvt_roundsd_u64::<11>(_mm_max_sd(_mm_set_sd($0), _mm_setzero_pd()))";
    t.scalar(ConvertInRange, "f64>u64", c(1.5, 7.0), spelling);
    t.scalar(Convert, "f64>u64", c(1.5, 7.0), spelling);
}

fn widening(t: &mut Table) {
    for (op, half, cost) in [(WidenLow, 0, CROSSING), (WidenHigh, 1, c(1.5, 7.0))] {
        let integers = format!("_mm512_extracti64x4_epi64::<{half}>($0)");
        let spelling = format!("_mm512_cvt{{ep}}_{{>s}}({integers})");
        t.vector(op.clone(), "x8>x16 x16>x32 x32>x64 i32>f64", cost, &spelling);
        t.vector(op.clone(), "u16>f32", cost, &format!("_mm512_cvtph_ps({integers})"));
        t.vector(
            op,
            "f32>f64",
            cost,
            &format!("_mm512_cvtps_pd(_mm512_extractf32x8_ps::<{half}>($0))"),
        );
    }
}

fn narrowing(t: &mut Table) {
    t.vector(Narrow, "x64>x32", c(0.75, 4.0), EVEN_LANES);
    t.vector(Narrow, "x32>x16", c(1.25, 5.0), EVEN_LANES);
    let pack = c(1.25, 6.0);
    t.vector(NarrowSaturate, "i16>i8 i32>i16", pack, "in_order(_mm512_packs_{s}($0, $1))");
    t.vector(NarrowSaturate, "i16>u8 i32>u16", pack, "in_order(_mm512_packus_{s}($0, $1))");
    for (types, last) in [("i32>i8", "packs"), ("i32>u8", "packus")] {
        let packed =
            format!("_mm512_{last}_epi16(_mm512_packs_epi32($0, $1), _mm512_packs_epi32($2, $3))");
        t.vector(NarrowTwice, types, c(2.25, 8.0), &format!("twice_in_order({packed})"));
    }
    let halves = c(2.5, 8.0);
    for (op, types, half) in [
        (NarrowSaturate, "i64>i32", "_mm512_cvtsepi64_epi32"),
        (Narrow, "f64>i32", "_mm512_cvttpd_epi32"),
        (Narrow, "f64>u32", "_mm512_cvttpd_epu32"),
        (Narrow, "f32>u16", "_mm512_cvtps_ph::<0>"),
    ] {
        t.vector(op, types, halves, &format!("join({half}($0), {half}($1))"));
    }
    let (low, high) = ("_mm512_castps256_ps512(_mm512_cvt{ep}_ps($0))", "_mm512_cvt{ep}_ps($1)");
    t.vector(Narrow, "f64>f32 x64>f32", halves, &format!("_mm512_insertf32x8::<1>({low}, {high})"));
}
