//! The rows for accesses. In those of a gather or scatter, `A` is the address of the position.

use super::template::{size, suffix};
use crate::ir::{ArrayId, Lanes, MachineOp::*, Op, Op::*};
use crate::target::Form::{Masked, Plain};
use crate::target::{Cost, Table};

const ARRAY: ArrayId = Table::ARRAY;
const LOAD: Cost = Cost::load(0.4, 6.0);
/// The data of a store passes through a vector unit.
const STORE: Cost = Cost::store(0.5).and(0.3);

pub(super) fn rows(t: &mut Table) {
    for rows in [scalars, consecutive, groups, gathers] {
        rows(t);
    }
}

/// A mask makes no difference to the instruction, nor to its cost.
fn access(t: &mut Table, op: impl Into<Op>, types: &str, cost: Cost, spelling: &str) {
    let op = op.into();
    for form in [Plain, Masked] {
        t.form(form, op.clone(), types, cost, spelling);
    }
}

fn scalars(t: &mut Table) {
    let (load, store) = (Cost::load(0.35, 4.0), Cost::store(0.5));
    t.scalar(Load(ARRAY), "x8 x16 bool", load, "ldr{extend}{size} wV, [@]");
    t.scalar(Load(ARRAY), "x32 x64", load, "ldr rV, [@]");
    t.scalar(Load(ARRAY), "float", Cost::load(0.35, 6.0), "ldr fV, [@]");
    t.scalar(Store(ARRAY), "x8 x16 bool", store, "str{size} wV, [@]");
    t.scalar(Store(ARRAY), "x32 x64", store, "str rV, [@]");
    t.scalar(Store(ARRAY), "float", store, "str fV, [@]");
    // The emitter works these out along with the addresses.
    for op in [Len(ARRAY), LaneCount(Lanes::fixed(1)), AlignmentGap { array: ARRAY, bytes: 0 }] {
        t.scalar(op, "i64", Cost::FREE, "");
    }
}

fn consecutive(t: &mut Table) {
    access(t, Load(ARRAY), "number", LOAD, "ld1{size} {zV.t}, gM/z, [@]");
    access(t, Store(ARRAY), "number", STORE, "st1{size} {zV.t}, gM, [@]");
    for (narrow, wide) in [(8, 16), (8, 32), (8, 64), (16, 32), (16, 64), (32, 64)] {
        let spelling = "ld1{extend}{size} {zV.{>t}}, gM/z, [@]";
        access(t, LoadExtend(ARRAY), &format!("x{narrow}>x{wide}"), LOAD, spelling);
        let spelling = "st1{>size} {zV.t}, gM, [@]";
        access(t, StoreTruncate(ARRAY), &format!("x{wide}>x{narrow}"), STORE, spelling);
    }
    access(t, LoadExtend(ARRAY), "u8>i8", LOAD, "ld1b {zV.b}, gM/z, [@]");
    access(t, StoreTruncate(ARRAY), "i8>u8", STORE, "st1b {zV.b}, gM, [@]");
}

fn groups(t: &mut Table) {
    for (factor, list, load, store) in [
        (2, "zV.t, zW.t", 1.0, 1.0),
        (3, "zV.t, zW.t, zX.t", 2.0, 4.5),
        (4, "zV.t, zW.t, zX.t, zY.t", 3.0, 8.0),
    ] {
        let spelling = format!("ld{factor}{{size}} {{{list}}}, gM/z, [@]");
        let cost = Cost::load(load, 10.0).and(load);
        access(t, LoadGroup { array: ARRAY, factor }, "number", cost, &spelling);
        let spelling = format!("st{factor}{{size}} {{{list}}}, gM, [@]");
        let op = StoreGroup { array: ARRAY, factor, members: (1 << factor) - 1 };
        access(t, op, "number", Cost::store(store).and(store), &spelling);
    }
}

fn gathers(t: &mut Table) {
    for (bits, narrower, lanes) in
        [(32, &["x8", "x16"][..], 4.0), (64, &["x8", "x16", "x32", "f32"], 2.0)]
    {
        let (gather, scatter) = (Cost::load(lanes / 2.0, 10.0), Cost::store(lanes / 2.0));
        let (gather, scatter) = (gather.and(lanes / 4.0), scatter.and(lanes / 2.0));
        let (lane, whole) = (suffix(bits), size(bits));
        // `scale` is the affix for the size of the elements in the array.
        let address = |is_byte: bool, scale: &str| match (bits, is_byte) {
            (32, _) => format!("[xA, zB.s, sxtw{scale}]"),
            (_, true) => "[xA, zB.d]".to_owned(),
            (_, false) => format!("[xA, zB.d, lsl{scale}]"),
        };
        let (types, at) = (format!("x{bits} f{bits}"), address(false, "{scale}"));
        access(t, Gather(ARRAY), &types, gather, &format!("ld1{whole} {{zV.t}}, gM/z, {at}"));
        access(t, Scatter(ARRAY), &types, scatter, &format!("st1{whole} {{zV.t}}, gM, {at}"));
        for &element in narrower {
            let at = address(element == "x8", "{scale}");
            let spelling = format!("ld1{{extend}}{{size}} {{zV.{lane}}}, gM/z, {at}");
            access(t, GatherExtend(ARRAY), &format!("{element}>x{bits}"), gather, &spelling);
            let at = address(element == "x8", "{>scale}");
            let spelling = format!("st1{{>size}} {{zV.t}}, gM, {at}");
            access(t, ScatterTruncate(ARRAY), &format!("x{bits}>{element}"), scatter, &spelling);
        }
    }
}
