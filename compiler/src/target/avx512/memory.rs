//! Masked, resizing and indexed accesses.

use crate::ir::{ArrayId, MachineOp::*, Op::*};
use crate::target::Form::Masked;
use crate::target::{Cost, Table};

const ARRAY: ArrayId = Table::ARRAY;
const LOAD: Cost = Cost::load(0.5, 8.0);
const STORE: Cost = Cost::store(1.0);

pub fn rows(t: &mut Table) {
    t.form(Masked, Load(ARRAY), "number", LOAD.and(0.25), "_mm512_maskz_loadu_{s}($1, $p.cast())");
    t.form(Masked, Store(ARRAY), "number", STORE, "_mm512_mask_storeu_{s}($p.cast(), $2, $1)");
    for (narrow, wide) in [(8, 16), (8, 32), (8, 64), (16, 32), (16, 64), (32, 64)] {
        resizing(t, narrow, wide);
    }
    indexed(t);
}

fn resizing(t: &mut Table, narrow: u32, wide: u32) {
    let bytes = 64 * narrow / wide;
    let (mm, part) = if bytes == 32 { ("_mm256", "__m256i") } else { ("_mm", "__m128i") };
    // The smallest register has more lanes than some masks.
    let into = if bytes < 16 { ".into()" } else { "" };

    let (op, types, cost) =
        (LoadExtend(ARRAY), format!("x{narrow}>x{wide}"), Cost::load(0.5, 10.0).and(0.75));
    let extended = |loaded: String| format!("_mm512_cvt{{ep}}_{{>s}}({loaded})");
    t.vector(
        op.clone(),
        &types,
        cost,
        &extended(format!("load_low::<{part}, {bytes}>($p.cast())")),
    );
    t.form(
        Masked,
        op,
        &types,
        cost,
        &extended(format!("{mm}_maskz_loadu_{{s}}($1{into}, $p.cast())")),
    );

    let (op, types, cost) = (StoreTruncate(ARRAY), format!("x{wide}>x{narrow}"), STORE.and(1.25));
    let truncated = "_mm512_cvt{s}_{>s}($1)";
    t.vector(
        op.clone(),
        &types,
        cost,
        &format!("store_low::<{part}, {bytes}>($p.cast(), {truncated})"),
    );
    let spelling = format!("{mm}_mask_storeu_{{>s}}($p.cast(), $2{into}, {truncated})");
    t.form(Masked, op, &types, cost, &spelling);
}

/// These lose to an access for each lane on most cores, and so serve only under a mask. AMD's run
/// them in microcode: on Zen 5, 16 lanes take 20 cycles against 14. On Intel's from Skylake to Tiger
/// Lake, the microcode that stops data sampling makes gathers several times slower still.
fn indexed(t: &mut Table) {
    let gather = |lanes: f32| Cost::load(lanes / 2.0, 30.0).and(1.3 * lanes);
    let scatter = |lanes: f32| Cost::store(lanes).and(1.5 * lanes);
    for (types, lanes) in [("x32 f32", 16.0), ("x64 f64", 8.0)] {
        let name = "i{bits}gather_{s}::<{bytes}>";
        t.vector(Gather(ARRAY), types, gather(lanes), &format!("_mm512_{name}($1, $p.cast())"));
        let spelling = format!("_mm512_mask_{name}(cast([0_u64; 8]), $2, $1, $p.cast())");
        t.form(Masked, Gather(ARRAY), types, gather(lanes), &spelling);
        let name = "i{bits}scatter_{s}::<{bytes}>";
        t.vector(
            Scatter(ARRAY),
            types,
            scatter(lanes),
            &format!("_mm512_{name}($p.cast(), $1, $2)"),
        );
        let spelling = format!("_mm512_mask_{name}($p.cast(), $3, $1, $2)");
        t.form(Masked, Scatter(ARRAY), types, scatter(lanes), &spelling);
    }

    // Elements of 32 bits at offsets of 64.
    let (op, cost) = (GatherExtend(ARRAY), gather(9.0));
    for (types, kind) in [("i32>i64", "epi32"), ("u32>u64 f32>x64", "epu32")] {
        let extended = |gathered: &str| format!("_mm512_cvt{kind}_epi64({gathered})");
        t.vector(op.clone(), types, cost, &extended("_mm512_i64gather_epi32::<4>($1, $p.cast())"));
        let masked = "_mm512_mask_i64gather_epi32::<4>(_mm256_setzero_si256(), $2, $1, $p.cast())";
        t.form(Masked, op.clone(), types, cost, &extended(masked));
    }
    let (op, types, cost) = (ScatterTruncate(ARRAY), "x64>x32 x64>f32", scatter(9.0));
    let spelling = "_mm512_i64scatter_epi32::<4>($p.cast(), $1, _mm512_cvtepi64_epi32($2))";
    t.vector(op.clone(), types, cost, spelling);
    let spelling =
        "_mm512_mask_i64scatter_epi32::<4>($p.cast(), $3, $1, _mm512_cvtepi64_epi32($2))";
    t.form(Masked, op, types, cost, spelling);
}
