//! The rows for operations that move or combine lanes.

use super::c;
use super::lanewise::{LOGIC, SIMPLE};
use crate::ir::{Combine, MachineOp::*, Op::*};
use crate::target::Form::Masked;
use crate::target::{Cost, Table};

pub(super) fn rows(t: &mut Table) {
    for rows in [moves, reductions, widening_sums, masks] {
        rows(t);
    }
}

fn moves(t: &mut Table) {
    t.vector(Splat, "float", SIMPLE, "dup zD.t, zA.t[0]");
    t.vector(Splat, "int", c(1.0, 3.0), "dup zD.t, rA");
    t.vector(Iota, "int", Cost::FREE, "index zD.t, #0, #1");
    t.vector(Extract, "float", c(1.0, 3.0), "whilels pP.t, xzr, xB; lastb fD, gP, zA.t");
    t.vector(Extract, "int", c(1.0, 6.0), "whilels pP.t, xzr, xB; lastb rD, gP, zA.t");
    t.vector(Reverse, "number", SIMPLE, "rev zD.t, zA.t");
    t.vector(Permute { tables: 1 }, "number", SIMPLE, "tbl zD.t, {zA.t}, zB.t");
    let spelling = "whilelo pP.t, xzr, xC; rev pL.t, pP.t; splice zA.t, gL, zA.t, zB.t";
    t.vector(Splice, "number", c(1.0, 3.0), spelling);
    let spelling = "index zJ.t, #0, #1; dup zK.t, rC; and zH.d, zJ.d, zK.d; \
                    cmpne pP.t, gM/z, zH.t, #0; neg zK.t, gM/m, zK.t; and zS.d, zJ.d, zK.d; \
                    sub zS.t, zS.t, #1; tbl zT.t, {zA.t}, zS.t; sel zD.t, pP, zT.t, zB.t";
    t.vector(Spread, "number", c(0.6, 4.0), spelling);
    t.vector(Compress, "x32 x64 float", c(1.0, 3.0), "compact zD.t, gB, zA.t");
    for (op, name) in [(ZipLow, "zip1"), (ZipHigh, "zip2"), (UnzipEven, "uzp1"), (UnzipOdd, "uzp2")]
    {
        t.vector(op.clone(), "number", SIMPLE, &format!("{name} zD.t, zA.t, zB.t"));
        t.vector(op, "mask", LOGIC, &format!("{name} pD.t, pA.t, pB.t"));
    }
}

fn reductions(t: &mut Table) {
    let cost = c(2.0, 10.0);
    for (combine, name) in [
        (Combine::Add, "faddv"),
        (Combine::Min, "fminnmv"),
        (Combine::Max, "fmaxnmv"),
        (Combine::Lesser, "fminv"),
        (Combine::Greater, "fmaxv"),
    ] {
        t.vector(Reduce(combine), "float", cost, &format!("{name} fD, gM, zA.t"));
    }
    for (combine, instruction) in [
        (Combine::Add, "uaddv dT"),
        (Combine::Min, "{s}minv fT"),
        (Combine::Max, "{s}maxv fT"),
        (Combine::And, "andv fT"),
        (Combine::Or, "orv fT"),
        (Combine::Xor, "eorv fT"),
    ] {
        t.vector(Reduce(combine), "int", cost, &format!("{instruction}, gM, zA.t; fmov xD, dT"));
    }
    for (types, cost) in [("f32", c(6.0, 8.0)), ("f64", c(3.0, 4.0))] {
        t.vector(OrderedSum, types, cost, "fadda fA, gM, fA, zB.t");
        t.form(Masked, OrderedSum, types, cost, "fadda fA, gC, fA, zB.t");
    }
}

/// A sum is a dot product with ones.
fn widening_sums(t: &mut Table) {
    let dot = c(0.5, 2.0);
    let types = "i8>i8>x32 u8>u8>x32 i16>i16>x64 u16>u16>x64";
    t.vector(WideningDot, types, dot, "{s}dot zA.{>t}, zB.t, zC.t");
    t.vector(WideningSum, "x8>x32 x16>x64", dot, "mov zU.t, #1; {s}dot zA.{>t}, zB.t, zU.t");
    // The sum of four bytes fits the low half of its word, which the second product picks.
    let spelling = "mov zU.b, #1; mov zS.s, #0; {s}dot zS.s, zB.b, zU.b; mov zL.s, #1; \
                    {s}dot zA.d, zS.h, zL.h";
    t.vector(WideningSum, "x8>x64", c(1.3, 2.0), spelling);
}

fn masks(t: &mut Table) {
    t.vector(Splat, "mask", c(0.75, 4.0), "sbfx xN, xA, #0, #1; whilelo pD.t, xzr, xN");
    t.vector(FirstLanes, "mask", c(0.5, 3.0), "whilelt pD.t, xzr, xA");
    t.vector(Reverse, "mask", LOGIC, "rev pD.t, pA.t");
    t.vector(Any, "mask", c(0.5, 2.0), "ptest gM, pA.b & cset wD, ne");
    t.vector(CountTrue, "mask", c(0.5, 2.0), "cntp xD, gM, pA.t");
    t.vector(FirstTrue, "mask", c(1.0, 4.0), "brkb pP.b, gM/z, pA.b; cntp xD, gM, pP.t");
    let spelling =
        "rev pR.t, pA.t; brkb pP.b, gM/z, pR.b; cntp xN, gM, pP.t; mvn xD, xN; inc{size} xD";
    t.vector(LastTrue, "mask", c(2.0, 8.0), spelling);
}
