//! Operations that keep every lane in its place.

use super::{SHIFT, SIMPLE, c};
use crate::ir::{MachineOp::*, Op, Op::*};
use crate::target::{Cost, Form, Table};

const CONVERSION: Cost = c(1.0, 4.0);

/// What scalars and vectors spell alike: the stem of the intrinsic, and the number of operands.
pub(super) const FLOAT_CALLS: [(Op, &str, u32, Cost); 7] = [
    (Min, "minnm", 2, SIMPLE),
    (Max, "maxnm", 2, SIMPLE),
    (Floor, "rndm", 1, CONVERSION),
    (Ceil, "rndp", 1, CONVERSION),
    (Trunc, "rnd", 1, CONVERSION),
    (Round, "rnda", 1, CONVERSION),
    (RoundTiesEven, "rndn", 1, CONVERSION),
];

pub(super) fn rows(t: &mut Table) {
    for (op, name, types, cost) in [
        (Add, "add", "number", SIMPLE),
        (Sub, "sub", "number", SIMPLE),
        (Mul, "mul", "x8 x16 x32", c(1.0, 4.0)),
        (Mul, "mul", "float", c(0.3, 3.0)),
        (Div, "div", "f32", c(5.0, 10.0)),
        (Div, "div", "f64", c(7.0, 15.0)),
        (Min, "min", "x8 x16 x32", SIMPLE),
        (Max, "max", "x8 x16 x32", SIMPLE),
        (SaturatingAdd, "qadd", "int", SIMPLE),
        (SaturatingSub, "qsub", "int", SIMPLE),
        (Average, "rhadd", "u8 u16 u32", SIMPLE),
        (AbsDiff, "abd", "u8 u16 u32", SIMPLE),
        (And, "and", "int mask", SIMPLE),
        (Or, "orr", "int mask", SIMPLE),
        (Xor, "eor", "int mask", SIMPLE),
        (Eq, "ceq", "number", SIMPLE),
        (Lt, "clt", "number", SIMPLE),
        (Le, "cle", "number", SIMPLE),
    ] {
        t.vector(op, types, cost, &format!("v{name}q_{{s}}($0, $1)"));
    }
    for (op, name, types, cost) in [
        (Neg, "neg", "signed float", SIMPLE),
        (Abs, "abs", "signed float", SIMPLE),
        // Most are folded into `bic`, `orn` or the order of a selection.
        (Not, "mvn", "x8 x16 x32 m8 m16 m32", c(0.15, 1.0)),
        (CountOnes, "cnt", "x8", SIMPLE),
        (LeadingZeros, "clz", "x8 x16 x32", SIMPLE),
        (Sqrt, "sqrt", "f32", c(5.0, 11.0)),
        (Sqrt, "sqrt", "f64", c(8.0, 16.0)),
        (RecipEstimate, "recpe", "f32", CONVERSION),
        (RsqrtEstimate, "rsqrte", "f32", CONVERSION),
    ] {
        t.vector(op, types, cost, &format!("v{name}q_{{s}}($0)"));
    }
    t.vector(Select, "number mask", SIMPLE, "vbslq_{s}($0, $1, $2)");
    integers(t);
    floats(t);
}

fn integers(t: &mut Table) {
    t.vector(AbsDiff, "i8 i16 i32", SIMPLE, "vreinterpretq_{u}_{s}(vabdq_{s}($0, $1))");
    let [low, high] = super::widths::products("$0", "$1");
    let spelling = format!("vuzp2q_{{s}}(cast({low}), cast({high}))");
    t.vector(MulHigh, "x8 x16 x32", c(1.3, 6.0), &spelling);
    t.vector(MulHalves, "u64", c(1.1, 6.0), "vmull_u32(vmovn_u64($0), vmovn_u64($1))");
    t.vector(MulHalves, "i64", c(1.1, 6.0), "vmull_s32(vmovn_s64($0), vmovn_s64($1))");

    t.form(Form::Immediate, Shl, "int", SHIFT, "vshlq_n_{s}::<$k>($0)");
    t.form(Form::Immediate, Shr, "int", SHIFT, "vshrq_n_{s}::<$k>($0)");
    t.vector(ShlBounded, "int", SHIFT, "vshlq_{s}($0, cast($1))");
    t.vector(ShrBounded, "int", c(0.6, 2.0), "vshlq_{s}($0, vnegq_{i}(cast($1)))");

    t.vector(SwapBytes, "x16 x32 x64", SIMPLE, "cast::<_, {reg}>(vrev{bits}q_u8(cast($0)))");
    t.vector(TrailingZeros, "x8", c(0.6, 4.0), "vclzq_{s}(vrbitq_{s}($0))");
    let spelling = "vclzq_{s}(cast(vrbitq_u8(vrev{bits}q_u8(cast($0)))))";
    t.vector(TrailingZeros, "x16 x32", c(0.9, 6.0), spelling);
}

fn floats(t: &mut Table) {
    for (op, name, operands, cost) in FLOAT_CALLS {
        let operands = if operands == 1 { "$0" } else { "$0, $1" };
        t.vector(op, "float", cost, &format!("v{name}q_{{s}}({operands})"));
    }
    t.vector(MinOrNan, "float", SIMPLE, "vminq_{s}($0, $1)");
    t.vector(MaxOrNan, "float", SIMPLE, "vmaxq_{s}($0, $1)");
    t.vector(MulAdd, "float", c(0.3, 4.0), "vfmaq_{s}($2, $0, $1)");
    t.vector(CopySign, "float", SIMPLE, "vbslq_{s}(cast(vdupq_n_{s}(-0.0)), $1, $0)");
    t.vector(Convert, "x32>f32 x64>f64", CONVERSION, "vcvtq_{>s}_{s}($0)");
    // The instruction saturates as `as` does.
    for op in [Convert, ConvertInRange] {
        t.vector(op, "f32>x32 f64>x64", CONVERSION, "vcvtq_{>s}_{s}($0)");
    }
    t.vector(RoundToInt, "float", CONVERSION, "vcvtnq_{i}_{s}($0)");
}
