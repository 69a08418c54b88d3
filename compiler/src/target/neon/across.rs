//! Operations that cross lanes: accesses, permutes, reductions and the tests of masks.

use super::{SIMPLE, c};
use crate::ir::{ArrayId, Combine, MachineOp::*, Op::*};
use crate::target::{Cost, Table};

const ARRAY: ArrayId = Table::ARRAY;

pub(super) fn rows(t: &mut Table) {
    accesses(t);
    permutes(t);
    reductions(t);
    masks(t);
}

fn accesses(t: &mut Table) {
    t.vector(Load(ARRAY), "number", Cost::load(0.4, 6.0), "vld1q_{s}($p.cast())");
    t.vector(Store(ARRAY), "number", Cost::store(0.5).and(0.25), "vst1q_{s}($p.cast(), $1)");
    for (factor, load, store) in [(2, 0.7, 1.0), (3, 1.0, 2.0), (4, 2.0, 4.0)] {
        let list = |item: fn(u32) -> String| (0..factor).map(item).collect::<Vec<_>>().join(", ");
        let members = list(|k| format!("group.{k}"));
        let spelling = format!("{{ let group = vld{factor}q_{{s}}($p); ({members}) }}");
        let cost = Cost::load(0.4 * factor as f32, 8.0).and(load);
        t.vector(LoadGroup { array: ARRAY, factor }, "number", cost, &spelling);

        let members = list(|k| format!("${}", k + 1));
        let spelling = format!("vst{factor}q_{{s}}($p, {{group}}x{factor}_t({members}))");
        let op = StoreGroup { array: ARRAY, factor, members: (1 << factor) - 1 };
        t.vector(op, "number", Cost::store(0.5 * factor as f32).and(store), &spelling);
    }
}

fn permutes(t: &mut Table) {
    t.vector(Splat, "number", c(0.5, 3.0), "vdupq_n_{s}($0)");
    // LLVM makes a zip that `shuffle!` spells into that zip and then moves of single lanes.
    for (op, spelling) in [
        (Shuffle(Box::default()), "shuffle!({reg} as [{type}; {lanes}], $0, $1, [$s])"),
        (ZipLow, "vzip1q_{s}($0, $1)"),
        (ZipHigh, "vzip2q_{s}($0, $1)"),
    ] {
        t.vector(op, "number", SIMPLE, &format!("cast::<_, {{reg}}>(opaque(cast({spelling})))"));
    }
    for (tables, cost, table) in [
        (1, c(0.5, 2.0), "cast($0)"),
        (2, c(0.5, 2.0), "uint8x16x2_t(cast($0), cast($1))"),
        (4, c(1.5, 4.0), "uint8x16x4_t(cast($0), cast($1), cast($2), cast($3))"),
    ] {
        let look_up =
            |bytes: &str| format!("cast::<_, {{reg}}>(vqtbl{tables}q_u8({table}, {bytes}))");
        t.vector(Permute { tables }, "x8", cost, &look_up(&format!("${tables}")));
        // A product and a sum turn the number of a lane into those of its bytes.
        let cost = c(cost.compute + 1.0, cost.latency + 4.0);
        for (types, first, step) in
            [("x16", "0x0100", "0x0202"), ("x32 f32", "0x0302_0100", "0x0404_0404")]
        {
            let bytes = format!("cast(vmlaq_n_{{u}}(vdupq_n_{{u}}({first}), ${tables}, {step}))");
            t.vector(Permute { tables }, types, cost, &look_up(&bytes));
        }
    }
}

/// `faddp` adds neighbours first, so only for two lanes is it the halving tree.
fn reductions(t: &mut Table) {
    for (combine, name, types) in [
        (Combine::Add, "add", "int f64"),
        (Combine::Min, "min", "x8 x16 x32"),
        (Combine::Max, "max", "x8 x16 x32"),
        (Combine::Min, "minnm", "float"),
        (Combine::Max, "maxnm", "float"),
        (Combine::Lesser, "minnm", "float"),
        (Combine::Greater, "maxnm", "float"),
    ] {
        t.vector(Reduce(combine), types, c(1.0, 6.0), &format!("v{name}vq_{{s}}($0)"));
    }
}

fn masks(t: &mut Table) {
    t.vector(Splat, "mask", c(0.75, 4.0), "vdupq_n_{s}({s}::from($0).wrapping_neg())");
    t.vector(MaskAsNumbers, "mask", Cost::FREE, "vreinterpretq_{i}_{u}($0)");
    t.vector(NumbersAsMask, "signed", Cost::FREE, "vreinterpretq_{u}_{i}($0)");
    t.vector(Any, "mask", c(1.0, 5.0), "any_lane(cast($0))");
    t.vector(CountTrue, "mask", c(1.5, 7.0), "-i64::from(vaddvq_{i}(cast($0)))");
    let found = c(1.5, 7.0);
    t.vector(FirstTrue, "mask", found, "i64::from(nibbles(cast($0)).trailing_zeros() / {nibbles})");
    let spelling = "{lanes} - 1 - i64::from(nibbles(cast($0)).leading_zeros() / {nibbles})";
    t.vector(LastTrue, "mask", found, spelling);
    t.vector(MaskToBits, "m8", c(2.0, 12.0), "byte_bits($0)");
}
