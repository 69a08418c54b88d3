//! x86-64-v4, and its variants: for Cascade Lake, and with the extensions that Ice Lake and Zen 4 share.
//!
//! Costs are estimates, for a core with full-width units such as Zen 5 or a server's Ice Lake. Where
//! the two differ much, as in gathers and permutes of narrow lanes, they lie between them.
//!
//! A mask is an integer with a bit for each lane, which LLVM keeps in a mask register. LLVM also
//! folds a `Select` into the instruction before it, and chains of bitwise operations into `vpternlog`.

mod arithmetic;
mod conversions;
mod masks;
mod memory;

use std::sync::LazyLock;

use super::avx::{self, SHIFT, c};
use super::{Class, Cost, Form, SCALAR, Table, Target, x86};
use crate::ir::{MachineOp::*, Op::*, Scalar};

pub static AVX512: Target = Target {
    tier: "avx512",
    cfg: x86::CFG,
    register_bits: 512,
    vector_registers: 32,
    mask_registers: Some(8),
    predicated: true,
    has_fma: true,
    estimate_bits: Some(14),
    cpu: super::cpu::ZEN_4,
    table: &TABLE,
    ..SCALAR
};

pub static AVX512_VNNI: Target =
    Target { extensions: &["avx512vnni"], table: &VNNI_TABLE, ..AVX512 };

pub static AVX512_EXTENDED: Target = Target {
    extensions: &["avx512vnni", "avx512vbmi", "avx512vbmi2", "avx512vpopcntdq", "avx512bitalg"],
    table: &EXTENDED_TABLE,
    ..AVX512
};

fn shared_rows() -> Table {
    let mut t = Table::new(512, affix);
    x86::common_rows(&mut t);
    avx::common_rows(&mut t);
    t.define(include_str!("../helpers/avx512.rs"));
    for rows in [arithmetic::rows, masks::rows, conversions::rows, memory::rows] {
        rows(&mut t);
    }
    permutes(&mut t, "x32 x64 float", c(0.75, 4.0));
    compressions(&mut t, "x32 x64 float");
    t
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = shared_rows();
    permutes(&mut t, "x16", c(1.5, 6.0));
    let spelling = "shuffle_bytes($0, $1, cast::<[u8; 64], _>([$s]))";
    t.vector(Shuffle(Box::default()), "x8", c(0.75, 2.0), spelling);
    // The shared expansion counts ones, which is slow without the extensions.
    let below_lowest = "_mm512_andnot_si512($0, _mm512_sub_{s}($0, _mm512_set1_{s}(1)))";
    let spelling = format!(
        "_mm512_sub_{{s}}(_mm512_set1_{{s}}({{bits}}), _mm512_lzcnt_{{s}}({below_lowest}))"
    );
    t.vector(TrailingZeros, "x32 x64", c(1.25, 6.0), &spelling);
    t
});

static VNNI_TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = TABLE.clone();
    avx::vnni(&mut t, "epi32");
    t
});

static EXTENDED_TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut t = shared_rows();
    avx::vnni(&mut t, "epi32");
    permutes(&mut t, "x8 x16", c(1.25, 5.0));
    compressions(&mut t, "x8 x16");
    t.vector(Narrow, "x16>x8", c(1.25, 5.0), conversions::EVEN_LANES);
    t.vector(CountOnes, "int", c(0.5, 2.0), "_mm512_popcnt_{s}($0)");
    t.vector(RotateLeft, "x16", SHIFT, "_mm512_shldv_epi16($0, $0, $1)");
    t.form(Form::Immediate, RotateLeft, "x16", SHIFT, "_mm512_shldi_epi16::<$k>($0, $0)");
    t
});

fn affix(name: &str, class: Class) -> String {
    match (name, class) {
        ("reg", Class::Mask(bits)) => format!("__mmask{}", 512 / bits),
        ("reg", Class::Vector(Scalar::F32)) => "__m512".into(),
        ("reg", Class::Vector(Scalar::F64)) => "__m512d".into(),
        ("reg", _) => "__m512i".into(),
        ("mm", _) => "_mm512".into(),
        ("si", _) => "si512".into(),
        ("set", _) => x86::suffix("epi", class),
        _ => x86::suffix(name, class),
    }
}

fn permutes(t: &mut Table, types: &str, cost: Cost) {
    t.vector(Permute { tables: 1 }, types, cost, "_mm512_permutexvar_{s}($1, $0)");
    t.vector(Permute { tables: 2 }, types, cost, "_mm512_permutex2var_{s}($0, $2, $1)");
    // LLVM finds a cheaper instruction for a constant pattern that has one.
    let spelling = "_mm512_permutex2var_{s}($0, cast::<[{unsigned}; {lanes}], _>([$s]), $1)";
    t.vector(Shuffle(Box::default()), types, SHIFT, spelling);
}

/// On AMD's cores the zeroing forms wait for the register that they overwrite, so these merge.
fn compressions(t: &mut Table, types: &str) {
    t.vector(Compress, types, c(2.0, 6.0), "_mm512_mask_compress_{s}($0, $1, $0)");
    t.vector(Expand, types, c(2.0, 6.0), "_mm512_mask_expand_{s}($0, $1, $0)");
}
