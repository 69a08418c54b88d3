//! The lane-wise rows that AVX2 lacks, or spells in another way.

use crate::ir::Op::*;
use crate::target::avx::{self, SHIFT, SIMPLE, c};
use crate::target::{Form, Table, x86};

pub fn rows(t: &mut Table) {
    integers(t);
    floats(t);
}

fn integers(t: &mut Table) {
    avx::shifts(t, "i16 i32 i64", &["16", "32", "64"]);
    t.vector(Mul, "x64", c(1.0, 8.0), "_mm512_mullo_epi64($0, $1)");
    t.vector(Abs, "signed", SHIFT, "_mm512_abs_{s}($0)");
    t.vector(Min, "int", c(0.4, 1.0), "_mm512_min_{ep}($0, $1)");
    t.vector(Max, "int", c(0.4, 1.0), "_mm512_max_{ep}($0, $1)");
    t.vector(Not, "int", SIMPLE.and(0.1), "_mm512_xor_si512($0, _mm512_set1_epi32(-1))");
    t.vector(RotateLeft, "x32 x64", SHIFT, "_mm512_rolv_{s}($0, $1)");
    t.form(Form::Immediate, RotateLeft, "x32 x64", SHIFT, "_mm512_rol_{s}::<$k>($0)");
    t.vector(LeadingZeros, "x32 x64", c(0.5, 3.0), "_mm512_lzcnt_{s}($0)");
}

/// `vrange` is no row for `Min` and `Max`, because it does not ignore a signalling NaN.
fn floats(t: &mut Table) {
    t.vector(Div, "f32", c(7.0, 14.0), "_mm512_div_ps($0, $1)");
    t.vector(Div, "f64", c(10.0, 17.0), "_mm512_div_pd($0, $1)");
    t.vector(Sqrt, "f32", c(10.0, 17.0), "_mm512_sqrt_ps($0)");
    t.vector(Sqrt, "f64", c(17.0, 25.0), "_mm512_sqrt_pd($0)");
    for (op, name) in [(RecipEstimate, "rcp14"), (RsqrtEstimate, "rsqrt14")] {
        t.vector(op.clone(), "f32", c(1.25, 5.0), &format!("_mm512_{name}_ps($0)"));
        // Scalar code behind a vector loop must give the same bits.
        let spelling = format!("_mm_cvtss_f32(_mm_{name}_ps(_mm_set1_ps($0)))");
        t.scalar(op, "f32", c(1.0, 4.0), &spelling);
    }
    for (op, mode) in x86::ROUNDINGS {
        t.vector(op, "float", c(0.75, 5.0), &format!("_mm512_roundscale_{{s}}::<{mode}>($0)"));
    }
    t.vector(Scale, "float", c(1.0, 7.0), "_mm512_scalef_{s}($0, _mm512_cvt{epi}_{s}($1))");
    let spelling = "_mm512_or_{s}(_mm512_andnot_{s}(_mm512_set1_{s}(-0.0), $0), \
                    _mm512_and_{s}(_mm512_set1_{s}(-0.0), $1))";
    t.vector(CopySign, "float", SIMPLE, spelling);
}
