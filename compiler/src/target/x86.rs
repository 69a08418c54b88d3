//! What the x86 tiers share.

use super::{Class, Cost, Table, rust};
use crate::ir::{Op::*, Scalar};

pub const CFG: Option<&str> = Some(r#"all(target_arch = "x86_64", target_feature = "sse2")"#);

/// The suffixes of intrinsics. `ep` tells signedness and `epi` does not; `s` names the whole
/// register's kind for floats and the lanes' width for integers; `one` is for a scalar float.
pub fn suffix(name: &str, class: Class) -> String {
    let elem = class.elem();
    match (name, elem) {
        ("one", Scalar::F32) => "ss".into(),
        ("one", Scalar::F64) => "sd".into(),
        ("ep" | "s", Scalar::F32) => "ps".into(),
        ("ep" | "s", Scalar::F64) => "pd".into(),
        ("ep", _) if elem.is_unsigned() => format!("epu{}", elem.bits()),
        ("ep" | "s" | "epi", _) => format!("epi{}", elem.bits()),
        ("bytes", _) => (elem.bits() / 8).to_string(),
        _ => panic!("no affix `{name}` for {class:?}"),
    }
}

/// The rows of plain Rust, and the scalar instructions of x86-64-v3 that `core` does not reach.
pub fn common_rows(t: &mut Table) {
    let c = Cost::compute;
    rust::scalar_rows(t);
    rust::vector_rows(t);
    t.imports = "use ::core::arch::x86_64::*;";
    // An intrinsic on the low lane of a register, whose `@0` is a scalar operand put there.
    let mut low_lane = |op, types, cost, call: &str| {
        let put =
            |call: String, k| call.replace(&format!("@{k}"), &format!("_mm_set_{{one}}(${k})"));
        let call = (0..3).fold(call.to_owned(), put);
        t.scalar(op, types, cost, &format!("_mm_cvt{{one}}_{{type}}({call})"));
    };
    low_lane(Sqrt, "f32", c(5.0, 14.0), "_mm_sqrt_ps(@0)");
    low_lane(Sqrt, "f64", c(8.5, 20.0), "_mm_sqrt_pd(@0)");
    low_lane(MulAdd, "float", c(0.5, 4.0), "_mm_fmadd_{one}(@0, @1, @2)");
    low_lane(RecipEstimate, "f32", c(1.0, 4.0), "_mm_rcp_ss(@0)");
    low_lane(RsqrtEstimate, "f32", c(1.0, 4.0), "_mm_rsqrt_ss(@0)");
    for (op, mode) in ROUNDINGS {
        low_lane(
            op,
            "float",
            c(0.5, 3.0),
            &format!("_mm_round_{{s}}::<{mode}>(_mm_set1_{{s}}($0))"),
        );
    }
    let spelling = "_mm_cvtt{one}_si64(_mm_set_{one}($0)) as {>type}";
    t.scalar(ConvertInRange, "float>x8 float>x16 float>x32 float>i64", c(1.0, 5.0), spelling);
    let truncated = "_mm_cvtt{one}_si64(_mm_set_{one}($0))";
    for (types, wide) in [("f32>i64", "f64::from($0)"), ("f64>i64", "$0")] {
        t.scalar(Convert, types, c(1.5, 5.0), &format!("saturated({truncated}, {wide})"));
    }
    t.scalar(
        FromHalf,
        "u16",
        c(1.0, 6.0),
        "_mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128($0.into())))",
    );
    t.scalar(
        ToHalf,
        "f32",
        c(1.0, 7.0),
        "_mm_cvtsi128_si32(_mm_cvtps_ph::<0>(_mm_set_ss($0))) as u16",
    );
}

/// Each with its immediate operand, which also suppresses exceptions.
pub const ROUNDINGS: [(crate::ir::Op, u8); 4] =
    [(RoundTiesEven, 8), (Floor, 9), (Ceil, 10), (Trunc, 11)];
