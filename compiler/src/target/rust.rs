//! The rows that plain Rust spells, with which every tier that is printed as Rust begins.

use super::{Cost, Table};
use crate::ir::{MachineOp::*, Op::*};

const ARRAY: crate::ir::ArrayId = Table::ARRAY;

/// Everything on scalars that `core` has. It lacks square roots, roundings and fused operations.
pub fn scalar_rows(t: &mut Table) {
    let c = Cost::compute;
    let simple = c(0.25, 1.0);
    t.define(include_str!("helpers/core.rs"));

    t.scalar(Add, "int", simple, "$0.wrapping_add($1)");
    t.scalar(Sub, "int", simple, "$0.wrapping_sub($1)");
    t.scalar(Mul, "int", c(1.0, 3.0), "$0.wrapping_mul($1)");
    t.scalar(Neg, "int", simple, "$0.wrapping_neg()");
    t.scalar(Abs, "signed", c(0.5, 2.0), "$0.wrapping_abs()");
    for (op, by_constant, spelling) in [
        (Div, c(1.25, 5.0), "if $1 == 0 { 0 } else { $0.wrapping_div($1) }"),
        (Rem, c(2.0, 9.0), "$0.checked_rem($1).unwrap_or(0)"),
    ] {
        t.scalar(op.clone(), "x8 x16 x32", c(6.0, 12.0), spelling);
        t.scalar(op.clone(), "x64", c(9.0, 18.0), spelling);
        t.scalar_immediate(op, "int", by_constant, spelling);
    }
    t.scalar(Min, "int", c(0.5, 2.0), "$0.min($1)");
    t.scalar(Max, "int", c(0.5, 2.0), "$0.max($1)");
    t.scalar(And, "int bool", simple, "$0 & $1");
    t.scalar(Or, "int bool", simple, "$0 | $1");
    t.scalar(Xor, "int bool", simple, "$0 ^ $1");
    t.scalar(Not, "int bool", simple, "!$0");
    t.scalar(Shl, "int", c(0.5, 1.0), "$0.wrapping_shl($1 as u32)");
    t.scalar(Shr, "int", c(0.5, 1.0), "$0.wrapping_shr($1 as u32)");
    t.scalar(RotateLeft, "int", c(0.5, 1.0), "$0.rotate_left($1 as u32)");
    t.scalar_immediate(Shl, "int", c(0.3, 1.0), "$0 << $k");
    t.scalar_immediate(Shr, "int", c(0.3, 1.0), "$0 >> $k");
    t.scalar_immediate(RotateLeft, "int", c(0.3, 1.0), "$0.rotate_left($k)");
    for (types, wide) in
        [("i8 i16 i32", "i64"), ("u8 u16 u32", "u64"), ("i64", "i128"), ("u64", "u128")]
    {
        let spelling = format!("(({wide}::from($0) * {wide}::from($1)) >> {{bits}}) as {{type}}");
        t.scalar(MulHigh, types, c(1.0, 4.0), &spelling);
    }
    t.scalar(AbsDiff, "int", c(0.75, 2.0), "$0.abs_diff($1)");
    t.scalar(SaturatingAdd, "int", c(0.75, 2.0), "$0.saturating_add($1)");
    t.scalar(SaturatingSub, "int", c(0.75, 2.0), "$0.saturating_sub($1)");
    t.scalar(CountOnes, "int", c(0.5, 2.0), "$0.count_ones() as {type}");
    t.scalar(LeadingZeros, "int", c(0.5, 2.0), "$0.leading_zeros() as {type}");
    t.scalar(TrailingZeros, "int", c(0.5, 2.0), "$0.trailing_zeros() as {type}");
    t.scalar(SwapBytes, "int", c(0.3, 1.0), "$0.swap_bytes()");

    t.scalar(Add, "float", c(0.3, 3.0), "$0 + $1");
    t.scalar(Sub, "float", c(0.3, 3.0), "$0 - $1");
    t.scalar(Mul, "float", c(0.4, 3.0), "$0 * $1");
    t.scalar(Div, "f32", c(3.5, 11.0), "$0 / $1");
    t.scalar(Div, "f64", c(4.5, 13.0), "$0 / $1");
    t.scalar(Rem, "float", c(40.0, 40.0), "$0 % $1");
    t.scalar(Neg, "float", simple, "-$0");
    t.scalar(Abs, "float", simple, "$0.abs()");
    t.scalar(CopySign, "float", c(0.75, 2.0), "$0.copysign($1)");
    t.scalar(Lesser, "float", c(0.5, 1.0), "if $0 < $1 { $0 } else { $1 }");
    t.scalar(Greater, "float", c(0.5, 1.0), "if $0 > $1 { $0 } else { $1 }");

    for (op, spelling) in [(Eq, "$0 == $1"), (Ne, "$0 != $1"), (Lt, "$0 < $1"), (Le, "$0 <= $1")] {
        t.scalar(op.clone(), "int bool", simple, spelling);
        t.scalar(op, "float", c(1.0, 4.0), spelling);
    }
    t.scalar(InRange, "int", simple, "($0 as {unsigned}) < ($1 as {unsigned})");
    t.scalar(Select, "number bool", c(0.5, 1.0), "if $0 { $1 } else { $2 }");

    t.scalar(Convert, "int>int bool>int", c(0.1, 0.5), "$0 as {>type}");
    t.scalar(Convert, "number>float", c(1.0, 4.0), "$0 as {>type}");
    t.scalar(Convert, "float>int", c(2.5, 7.0), "$0 as {>type}");
    t.scalar(ConvertInRange, "float>int", c(2.5, 7.0), "$0 as {>type}");
    t.scalar(Bitcast, "int>int", Cost::FREE, "$0 as {>type}");
    t.scalar(Bitcast, "float>unsigned", c(0.5, 3.0), "$0.to_bits()");
    t.scalar(Bitcast, "float>signed", c(0.5, 3.0), "$0.to_bits() as {>type}");
    t.scalar(Bitcast, "unsigned>float", c(0.5, 3.0), "{>type}::from_bits($0)");
    t.scalar(Bitcast, "signed>float", c(0.5, 3.0), "{>type}::from_bits($0 as {unsigned})");

    t.scalar(Opaque.into(), "i64", Cost::FREE, "opaque_word($0)");
    t.scalar(Load(ARRAY), "number", Cost::load(0.4, 5.0), "*$p");
    // A C caller's array may hold any byte, which must never be read as Rust's `bool`.
    t.scalar(Load(ARRAY), "bool", Cost::load(0.4, 5.0), "*$p.cast::<u8>() != 0");
    t.scalar(Reload(ARRAY).into(), "int", Cost::load(0.4, 5.0), "$p.read_volatile()");
    t.scalar(ReloadPair(ARRAY).into(), "x32", Cost::load(0.4, 6.0).and(0.25), "reload_pair($p)");
    t.scalar(Store(ARRAY), "number bool", Cost::store(0.75), "*$p = $1");
}

/// What works on any fixed vector whose type is plain data. LLVM chooses the instructions.
pub fn vector_rows(t: &mut Table) {
    let c = Cost::compute;
    let (load, store) = (Cost::load(0.5, 7.0), Cost::store(1.0));
    t.vector(Load(ARRAY), "number", load, "$p.cast::<{reg}>().read_unaligned()");
    t.vector(Store(ARRAY), "number", store, "$p.cast::<{reg}>().write_unaligned($1)");
    for bytes in (0..(t.register_bits / 8).ilog2()).map(|k| 1 << k) {
        let spelling = format!("load_low::<{{reg}}, {bytes}>($p.cast())");
        t.vector(LoadLow { array: ARRAY, bytes }, "number", load, &spelling);
        let spelling = format!("store_low::<{{reg}}, {bytes}>($p.cast(), $1)");
        t.vector(StoreLow { array: ARRAY, bytes }, "number", store, &spelling);
    }
    for (types, pieces) in [("x8", 8.0), ("x16", 6.0), ("x32 f32", 4.0), ("x64 f64", 3.0)] {
        let cost = Cost::store(pieces + 1.0).and(pieces);
        t.vector(StoreFirst(ARRAY), types, cost, "store_first($p, $1, $2)");
    }
    t.vector(Bitcast, "number>number", Cost::FREE, "cast::<{reg}, {>reg}>($0)");
    t.vector(Reinterpret, "number", Cost::FREE, "cast::<_, {reg}>($0)");
    t.vector(
        Extract,
        "number",
        c(0.75, 4.0),
        "cast::<_, [{type}; {lanes}]>($0)[$1 as usize % {lanes}]",
    );
    t.form(
        super::Form::Immediate,
        Extract,
        "number",
        c(0.75, 4.0),
        "cast::<_, [{type}; {lanes}]>($0)[$k]",
    );
    // The costs of these two are those of one step: for one lane, and for one source within blocks.
    t.vector(Build, "number", c(0.5, 1.0), "cast::<_, {reg}>([$*])");
    let spelling = "shuffle!({reg} as [{type}; {lanes}], $0, $1, [$s])";
    t.vector(Shuffle(Box::default()), "number", c(0.5, 1.0), spelling);
}
