//! The rows for scalars.
//!
//! A `bool` is 0 or 1. An integer of 8 or 16 bits is extended to 32 by its signedness: rows may rely
//! on that, and [`extension`] restores it after them. Nothing relies on the bits above.

use super::lanewise::{COPY_SIGN, ROUNDINGS};
use super::{Condition, c};
use crate::ir::{Fence, Op::*, Scalar};
use crate::target::{Cost, Table};

const SIMPLE: Cost = c(0.25, 1.0);
const PAIR: Cost = c(0.5, 2.0);
const FLOAT: Cost = c(0.3, 2.0);
/// Between a general register and a vector register.
const CROSSING: Cost = c(1.0, 3.0);

pub(super) fn rows(t: &mut Table) {
    for rows in [integers, bits, floats, comparisons, conversions] {
        rows(t);
    }
}

/// What brings the low bits of `A` to the form in which `ty` is held, if they need anything.
pub fn extension(ty: Scalar) -> Option<&'static str> {
    match ty {
        Scalar::I8 => Some("sxtb wD, wA"),
        Scalar::I16 => Some("sxth wD, wA"),
        Scalar::U8 => Some("and wD, wA, #0xff"),
        Scalar::U16 => Some("and wD, wA, #0xffff"),
        _ => None,
    }
}

fn integers(t: &mut Table) {
    t.scalar(Add, "int", SIMPLE, "add rD, rA, rB");
    t.scalar(Sub, "int", SIMPLE, "sub rD, rA, rB");
    t.scalar(Mul, "int", PAIR, "mul rD, rA, rB");
    for (types, cycles) in [("x8 x16 x32", 8.0), ("x64", 12.0)] {
        t.scalar(Div, types, c(cycles, cycles), "{s}div rD, rA, rB");
        t.scalar(Rem, types, c(cycles, cycles + 2.0), "{s}div rQ, rA, rB; msub rD, rQ, rB, rA");
    }
    t.scalar(Neg, "int", SIMPLE, "neg rD, rA");
    t.scalar(Abs, "signed", PAIR, "cmp rA, #0 & cneg rD, rA, lt");
    t.scalar(Abs, "unsigned", Cost::FREE, "");
    t.scalar(Min, "int bool", PAIR, "cmp rA, rB & csel rD, rA, rB, {lt}");
    t.scalar(Max, "int bool", PAIR, "cmp rA, rB & csel rD, rB, rA, {lt}");
    t.scalar(MulHigh, "x8 x16", c(0.75, 3.0), "mul wP, wA, wB; {shr} wD, wP, #{bits}");
    t.scalar(MulHigh, "x32", c(0.75, 3.0), "{s}mull xP, wA, wB; lsr xD, xP, #32");
    t.scalar(MulHigh, "x64", c(0.5, 3.0), "{s}mulh xD, xA, xB");
    t.scalar(AbsDiff, "int", c(0.75, 2.0), "sub rS, rA, rB; cmp rA, rB & cneg rD, rS, {lt}");
    for (op, name) in [(SaturatingAdd, "qadd"), (SaturatingSub, "qsub")] {
        let spelling = format!("fmov dU, xA; fmov dV, xB; {{s}}{name} fS, fU, fV; fmov xD, dS");
        t.scalar(op, "int", c(2.0, 7.0), &spelling);
    }
    let spelling = "orr rU, rA, rB; eor rV, rA, rB; sub rD, rU, rV, lsr #1";
    t.scalar(Average, "unsigned", c(1.0, 3.0), spelling);
}

fn bits(t: &mut Table) {
    t.scalar(And, "int bool", SIMPLE, "and rD, rA, rB");
    t.scalar(Or, "int bool", SIMPLE, "orr rD, rA, rB");
    t.scalar(Xor, "int bool", SIMPLE, "eor rD, rA, rB");
    t.scalar(Not, "int", SIMPLE, "mvn rD, rA");
    t.scalar(Not, "bool", SIMPLE, "eor wD, wA, #1");
    for (op, name) in [(Shl, "lsl"), (Shr, "{shr}")] {
        t.scalar(op.clone(), "x32 x64", SIMPLE, &format!("{name} rD, rA, rB"));
        t.scalar(op, "x8 x16", PAIR, &format!("and wN, wB, #{{top}}; {name} wD, wA, wN"));
    }
    t.scalar(RotateLeft, "x32 x64", PAIR, "neg rN, rB; ror rD, rA, rN");
    let spelling = "ubfx wU, wA, #0, #{bits}; orr wV, wU, wU, lsl #{bits}; and wN, wB, #{top}; \
                    lsl wS, wV, wN; lsr wD, wS, #{bits}";
    t.scalar(RotateLeft, "x8 x16", c(1.25, 4.0), spelling);
    let spelling = "fmov dU, xA; cnt zU.t, gM/m, zU.t; fmov xD, dU";
    t.scalar(CountOnes, "int", c(1.5, 7.0), spelling);
    t.scalar(LeadingZeros, "x32 x64", SIMPLE, "clz rD, rA");
    t.scalar(TrailingZeros, "x32 x64", PAIR, "rbit rT, rA; clz rD, rT");
    for (types, bits) in [("x8", 8), ("x16", 16)] {
        let (unused, cost) = (32 - bits, c(0.75, 3.0));
        let spelling = format!("ubfx wU, wA, #0, #{bits}; clz wN, wU; sub wD, wN, #{unused}");
        t.scalar(LeadingZeros, types, cost, &spelling);
        let spelling = format!("orr wS, wA, #{}; rbit wT, wS; clz wD, wT", 1 << bits);
        t.scalar(TrailingZeros, types, cost, &spelling);
    }
    t.scalar(SwapBytes, "x8", Cost::FREE, "");
    t.scalar(SwapBytes, "x16", SIMPLE, "rev16 wD, wA");
    t.scalar(SwapBytes, "x32 x64", SIMPLE, "rev rD, rA");
}

fn floats(t: &mut Table) {
    t.scalar(Add, "float", FLOAT, "fadd fD, fA, fB");
    t.scalar(Sub, "float", FLOAT, "fsub fD, fA, fB");
    t.scalar(Mul, "float", c(0.3, 3.0), "fmul fD, fA, fB");
    t.scalar(MulAdd, "float", c(0.3, 4.0), "fmadd fD, fA, fB, fC");
    for (types, cost) in [("f32", c(2.0, 10.0)), ("f64", c(4.0, 15.0))] {
        t.scalar(Div, types, cost, "fdiv fD, fA, fB");
        t.scalar(Sqrt, types, cost, "fsqrt fD, fA");
    }
    t.scalar(Neg, "float", FLOAT, "fneg fD, fA");
    t.scalar(Abs, "float", FLOAT, "fabs fD, fA");
    t.scalar(Min, "float", FLOAT, "fminnm fD, fA, fB");
    t.scalar(Max, "float", FLOAT, "fmaxnm fD, fA, fB");
    t.scalar(Lesser, "float", c(1.0, 4.0), "fcmp fA, fB & fcsel fD, fA, fB, mi");
    t.scalar(Greater, "float", c(1.0, 4.0), "fcmp fA, fB & fcsel fD, fA, fB, gt");
    for (op, name) in ROUNDINGS {
        t.scalar(op, "float", c(0.5, 3.0), &format!("{name} fD, fA"));
    }
    t.scalar(RecipEstimate, "float", c(0.5, 3.0), "frecpe fD, fA");
    t.scalar(RsqrtEstimate, "float", c(0.5, 3.0), "frsqrte fD, fA");
    t.scalar(Scale, "float", c(1.0, 3.0), "fmov fN, rB; fscale zA.t, gM/m, zA.t, zN.t");
    t.scalar(CopySign, "float", c(1.0, 4.0), COPY_SIGN);
    t.scalar(Fence(Fence::Name), "float", Cost::FREE, "");
}

fn comparisons(t: &mut Table) {
    for op in [Eq, Ne, Lt, Le, InRange] {
        for ty in Scalar::ALL.into_iter().filter(|ty| op != InRange || ty.is_int()) {
            let (compare, cost) =
                if ty.is_float() { ("fcmp fA, fB", c(1.0, 2.0)) } else { ("cmp rA, rB", SIMPLE) };
            let condition = Condition::of(&op, ty).expect("it is a comparison");
            t.scalar(op.clone(), ty.name(), cost, &format!("{compare} & cset wD, {condition}"));
        }
    }
    t.scalar(Select, "int bool", SIMPLE, "cmp wA, #0 & csel rD, rB, rC, ne");
    t.scalar(Select, "float", PAIR, "cmp wA, #0 & fcsel fD, fB, fC, ne");
}

fn conversions(t: &mut Table) {
    t.scalar(Convert, "int>int bool>int", Cost::FREE, "");
    t.scalar(Convert, "i8>x64 i16>x64 i32>x64", SIMPLE, "sxtw xD, wA");
    t.scalar(Convert, "bool>x64 u8>x64 u16>x64 u32>x64", SIMPLE, "mov wD, wA");
    t.scalar(Convert, "int>float", CROSSING, "{s}cvtf {>t}D, rA");
    t.scalar(Convert, "f32>f64 f64>f32", c(0.5, 3.0), "fcvt {>t}D, fA");
    t.scalar(ConvertInRange, "float>int", CROSSING, "fcvtz{>s} {>r}D, fA");
    t.scalar(Convert, "float>x32 float>x64", CROSSING, "fcvtz{>s} {>r}D, fA");
    let spelling = "fcvtzs wI, fA; mov wL, #{>lowest}; cmp wI, wL & csel wU, wL, wI, lt; \
                    mov wH, #{>highest}; cmp wU, wH & csel wD, wH, wU, gt";
    t.scalar(Convert, "float>x8 float>x16", c(2.0, 7.0), spelling);
    t.scalar(Bitcast, "x8>x8 x16>x16 x32>x32 x64>x64", Cost::FREE, "");
    t.scalar(Bitcast, "f32>x32 f64>x64", CROSSING, "fmov rD, fA");
    t.scalar(Bitcast, "x32>f32 x64>f64", CROSSING, "fmov fD, rA");
    t.scalar(FromHalf, "u16", c(1.0, 6.0), "fmov sT, wA; fcvt sD, hT");
    t.scalar(ToHalf, "f32", c(1.0, 6.0), "fcvt hT, sA; umov wD, vT.h[0]");
}
