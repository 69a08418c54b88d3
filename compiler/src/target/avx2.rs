//! x86-64-v3. Costs lie between those of Zen 3 and Skylake.
//!
//! A mask is an integer register whose lanes are all ones or all zeros.

use std::sync::LazyLock;

use super::Form::{Immediate, Masked};
use super::avx::{self, CROSSING, MULTIPLY, SHIFT, SIMPLE, c};
use super::{Class, Cost, SCALAR, Table, Target, x86};
use crate::ir::{ArrayId, MachineOp::*, Op::*, Scalar};

pub static AVX2: Target = Target {
    tier: "avx2",
    cfg: x86::CFG,
    register_bits: 256,
    has_fma: true,
    estimate_bits: Some(11),
    table: &TABLE,
    ..SCALAR
};

pub static AVX2_VNNI: Target = Target { extensions: &["avxvnni"], table: &VNNI_TABLE, ..AVX2 };

static VNNI_TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = base_rows();
    avx::vnni(&mut t, "avx_epi32");
    t
});

static TABLE: LazyLock<Table> = LazyLock::new(base_rows);

fn base_rows() -> Table {
    let mut t = Table::new(256, affix);
    x86::common_rows(&mut t);
    avx::common_rows(&mut t);
    t.define(include_str!("helpers/avx2.rs"));
    for rows in [integers, floats, masks, conversions, lanes, memory] {
        rows(&mut t);
    }
    t
}

const ARRAY: ArrayId = Table::ARRAY;

fn affix(name: &str, class: Class) -> String {
    match (name, class.elem()) {
        ("mm", _) => "_mm256".into(),
        ("si", _) => "si256".into(),
        ("reg", Scalar::F32) => "__m256".into(),
        ("reg", Scalar::F64) => "__m256d".into(),
        ("reg", _) => "__m256i".into(),
        ("set", Scalar::I64 | Scalar::U64) => "epi64x".into(),
        ("set", _) => x86::suffix("epi", class),
        _ => x86::suffix(name, class),
    }
}

fn integers(t: &mut Table) {
    t.vector(Abs, "i8 i16 i32", SHIFT, "_mm256_abs_{s}($0)");
    t.vector(Min, "x8 x16 x32", SIMPLE, "_mm256_min_{ep}($0, $1)");
    t.vector(Max, "x8 x16 x32", SIMPLE, "_mm256_max_{ep}($0, $1)");
    t.vector(Not, "int mask", c(0.15, 1.0), "not($0)");
    avx::shifts(t, "i16 i32", &["32", "64"]);
}

fn floats(t: &mut Table) {
    t.vector(Div, "f32", c(4.0, 11.0), "_mm256_div_ps($0, $1)");
    t.vector(Div, "f64", c(5.0, 13.0), "_mm256_div_pd($0, $1)");
    t.vector(Sqrt, "f32", c(5.5, 14.0), "_mm256_sqrt_ps($0)");
    t.vector(Sqrt, "f64", c(9.0, 20.0), "_mm256_sqrt_pd($0)");
    t.vector(RecipEstimate, "f32", c(0.75, 4.0), "_mm256_rcp_ps($0)");
    t.vector(RsqrtEstimate, "f32", c(0.75, 4.0), "_mm256_rsqrt_ps($0)");
    for (op, mode) in x86::ROUNDINGS {
        t.vector(op, "float", c(0.5, 4.0), &format!("_mm256_round_{{s}}::<{mode}>($0)"));
    }
}

fn masks(t: &mut Table) {
    t.vector(And, "mask", SIMPLE, "_mm256_and_si256($0, $1)");
    t.vector(Or, "mask", SIMPLE, "_mm256_or_si256($0, $1)");
    t.vector(Xor, "mask", SIMPLE, "_mm256_xor_si256($0, $1)");
    t.vector(MaskAsNumbers, "mask", Cost::FREE, "$0");
    t.vector(NumbersAsMask, "signed", Cost::FREE, "$0");
    t.vector(Eq, "int", SIMPLE, "_mm256_cmpeq_{s}($0, $1)");
    t.vector(Lt, "signed", c(0.3, 1.0), "_mm256_cmpgt_{s}($1, $0)");
    for (op, name) in [(Eq, "EQ_OQ"), (Ne, "NEQ_UQ"), (Lt, "LT_OQ"), (Le, "LE_OQ")] {
        let spelling = format!("_mm256_cast{{s}}_si256(_mm256_cmp_{{s}}::<_CMP_{name}>($0, $1))");
        t.vector(op, "float", c(0.5, 2.0), &spelling);
    }
    t.vector(Select, "int mask", SHIFT, "_mm256_blendv_epi8($2, $1, $0)");
    t.vector(Select, "float", SHIFT, "_mm256_blendv_{s}($2, $1, _mm256_castsi256_{s}($0))");
    t.vector(Splat, "mask", c(1.0, 5.0), "opaque(_mm256_set1_epi32(-i32::from($0)))");
    t.form(Immediate, Splat, "mask", Cost::FREE, "_mm256_set1_epi32(-i32::from($0))");
    t.vector(
        FirstLanes,
        "mask",
        Cost::load(0.5, 9.0).and(0.75),
        "first_bytes($0.clamp(0, {lanes}) * {bytes})",
    );

    let signs = c(1.0, 4.0);
    t.vector(MaskToBits, "m8", signs, "_mm256_movemask_epi8($0) as u32 as u64");
    t.vector(MaskToBits, "m16", c(1.75, 8.0), "short_signs($0)");
    t.vector(MaskToBits, "m32", signs, "_mm256_movemask_ps(_mm256_castsi256_ps($0)) as u64");
    t.vector(MaskToBits, "m64", signs, "_mm256_movemask_pd(_mm256_castsi256_pd($0)) as u64");
    // Two bits for each lane are cheaper to get than one.
    t.vector(Any, "m16", signs, "_mm256_movemask_epi8($0) != 0");
    let counted = c(1.25, 6.0);
    t.vector(CountTrue, "m16", counted, "i64::from(_mm256_movemask_epi8($0).count_ones() / 2)");
    t.vector(FirstTrue, "m16", counted, "i64::from(_mm256_movemask_epi8($0).trailing_zeros() / 2)");
    t.vector(
        LastTrue,
        "m16",
        counted,
        "15 - i64::from(_mm256_movemask_epi8($0).leading_zeros() / 2)",
    );
}

fn conversions(t: &mut Table) {
    t.vector(Convert, "i32>f32", MULTIPLY, "_mm256_cvtepi32_ps($0)");
    t.vector(Convert, "f32>i32", c(1.75, 5.0), "saturating_i32($0)");
    t.vector(ConvertInRange, "f32>i32", MULTIPLY, "_mm256_cvttps_epi32($0)");
    t.vector(RoundToInt, "f32", MULTIPLY, "_mm256_cvtps_epi32($0)");

    let integers = "x8>x16 x16>x32 x32>x64 i32>f64";
    for (op, half, cost) in [(WidenLow, 0, CROSSING), (WidenHigh, 1, c(1.5, 7.0))] {
        let spelling = format!("_mm256_cvt{{ep}}_{{>s}}(_mm256_extracti128_si256::<{half}>($0))");
        t.vector(op.clone(), integers, cost, &spelling);
        let spelling = format!("opaque({})", spelling.replace("$0", "opaque($0)"));
        t.vector(op.clone(), "m8>m16 m16>m32 m32>m64", cost, &spelling);
        let spelling = format!("_mm256_cvtps_pd(_mm256_extractf128_ps::<{half}>($0))");
        t.vector(op.clone(), "f32>f64", cost, &spelling);
        let spelling = format!("_mm256_cvtph_ps(_mm256_extracti128_si256::<{half}>($0))");
        t.vector(op, "u16>f32", cost, &spelling);
    }
    let pack = c(1.5, 5.0);
    t.vector(Narrow, "m16>m8 m32>m16", pack, "in_order(_mm256_packs_{s}($0, $1))");
    t.vector(Narrow, "x64>x32 m64>m32", pack, "in_order(even_words($0, $1))");
    t.vector(NarrowSaturate, "i16>i8 i32>i16", pack, "in_order(_mm256_packs_{s}($0, $1))");
    t.vector(NarrowSaturate, "i16>u8 i32>u16", pack, "in_order(_mm256_packus_{s}($0, $1))");
    for (types, last) in [("i32>i8", "packs"), ("i32>u8", "packus")] {
        let packed =
            format!("_mm256_{last}_epi16(_mm256_packs_epi32($0, $1), _mm256_packs_epi32($2, $3))");
        let spelling = format!(
            "_mm256_permutevar8x32_epi32({packed}, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))"
        );
        t.vector(NarrowTwice, types, c(3.0, 9.0), &spelling);
    }
    let halves = c(2.5, 8.0);
    t.vector(
        Narrow,
        "f64>f32",
        halves,
        "_mm256_setr_m128(_mm256_cvtpd_ps($0), _mm256_cvtpd_ps($1))",
    );
    let spelling = "_mm256_setr_m128i(_mm256_cvttpd_epi32($0), _mm256_cvttpd_epi32($1))";
    t.vector(Narrow, "f64>i32", halves, spelling);
    let spelling = "_mm256_setr_m128i(_mm256_cvtps_ph::<0>($0), _mm256_cvtps_ph::<0>($1))";
    t.vector(Narrow, "f32>u16", halves, spelling);
}

fn lanes(t: &mut Table) {
    t.vector(Opaque, "int", Cost::FREE, "opaque($0)");
    t.vector(Opaque, "float", Cost::FREE, "_mm256_castsi256_{s}(opaque(_mm256_cast{s}_si256($0)))");
    let shuffle = || Shuffle(Box::default());
    t.vector(shuffle(), "int", SHIFT, "shuffle_{bits}($0, $1, [$s])");
    let spelling = "_mm256_castsi256_{s}(shuffle_{bits}(cast($0), cast($1), [$s]))";
    t.vector(shuffle(), "f64", SHIFT, spelling);
    t.vector(shuffle(), "f32", SHIFT, "shuffle_floats($0, $1, cast::<[u32; 8], _>([$s]))");
    t.vector(Permute { tables: 1 }, "x32", c(1.25, 6.0), "_mm256_permutevar8x32_epi32($0, $1)");
    t.vector(Permute { tables: 1 }, "f32", c(1.25, 6.0), "_mm256_permutevar8x32_ps($0, $1)");
}

fn memory(t: &mut Table) {
    let load = Cost::load(0.5, 8.0).and(0.5);
    t.form(Masked, Load(ARRAY), "x32 x64", load, "_mm256_maskload_{s}($p.cast(), $1)");
    t.form(Masked, Load(ARRAY), "float", load, "_mm256_maskload_{s}($p, $1)");
    // AMD's cores run these in microcode.
    for (ints, float, cycles) in [("x32", "f32", 12.0), ("x64", "f64", 6.0)] {
        let store = Cost::store(cycles).and(cycles / 2.0);
        t.form(Masked, Store(ARRAY), ints, store, "_mm256_maskstore_{s}($p.cast(), $2, $1)");
        t.form(Masked, Store(ARRAY), float, store, "_mm256_maskstore_{s}($p, $2, $1)");
    }
    for (from, to, bytes) in
        [(8, 16, 16), (8, 32, 8), (8, 64, 4), (16, 32, 16), (16, 64, 8), (32, 64, 16)]
    {
        let spelling = format!("_mm256_cvt{{ep}}_{{>s}}(load_low::<__m128i, {bytes}>($p.cast()))");
        t.vector(
            LoadExtend(ARRAY),
            &format!("x{from}>x{to}"),
            Cost::load(0.5, 9.0).and(0.75),
            &spelling,
        );
    }
    for (ints, float, cycles) in [("x32", "f32", 11.0), ("x64", "f64", 6.0)] {
        let cost = Cost::load(cycles / 2.0, 22.0).and(cycles);
        let name = "i{bits}gather_{s}::<{bytes}>";
        let plain = format!("_mm256_{name}($p.cast(), $1)");
        t.vector(Gather(ARRAY), &format!("{ints} {float}"), cost, &plain);
        let masked = format!("_mm256_mask_{name}(_mm256_setzero_si256(), $p.cast(), $1, $2)");
        t.form(Masked, Gather(ARRAY), ints, cost, &masked);
        let masked = format!(
            "_mm256_mask_{name}(_mm256_setzero_{{s}}(), $p, $1, _mm256_castsi256_{{s}}($2))"
        );
        t.form(Masked, Gather(ARRAY), float, cost, &masked);
    }
}
