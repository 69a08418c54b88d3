//! The rows for lane-wise operations on vectors and masks.

use std::sync::LazyLock;

use super::template::sized;
use super::{REGISTER_BITS, affix, c};
use crate::ir::{MachineOp::*, Op, Op::*, Scalar};
use crate::target::Form::Immediate;
use crate::target::{Cost, Table};

pub(super) const SIMPLE: Cost = c(0.3, 2.0);
pub(super) const COMPARE: Cost = c(0.75, 3.0);
/// Predicates have a unit of their own, beside those for vectors.
pub(super) const LOGIC: Cost = c(0.3, 1.0);
const SHIFT: Cost = c(0.5, 2.0);
const CONVERSION: Cost = c(1.0, 4.0);

pub(super) const ROUNDINGS: [(Op, &str); 5] = [
    (Floor, "frintm"),
    (Ceil, "frintp"),
    (Trunc, "frintz"),
    (Round, "frinta"),
    (RoundTiesEven, "frintn"),
];

/// It serves scalars too, which are the first lanes of vectors.
pub(super) const COPY_SIGN: &str = "mov zU.t, #1; lsl zS.t, zU.t, #{top}; bic zV.d, zA.d, zS.d; \
                                    and zW.d, zB.d, zS.d; orr zD.d, zV.d, zW.d";

/// Operations as one instruction that leaves the operand which it destroys as it is outside `M`.
pub static MERGING: LazyLock<Table> = LazyLock::new(|| {
    let mut t = Table::new(REGISTER_BITS, affix);
    merging(&mut t);
    t
});

/// A merging row serves where there is no better one.
pub(super) fn rows(t: &mut Table) {
    for rows in [merging, integers, floats, comparisons, masks, conversions] {
        rows(t);
    }
}

fn unary(name: &str) -> String {
    format!("{name} zE.t, gM/m, zA.t")
}

fn binary(name: &str, reversed: &str) -> String {
    format!("{name} zA.t, gM/m, zA.t, zB.t | {reversed} zB.t, gM/m, zB.t, zA.t")
}

/// The merging form of an instruction whose operands may trade places.
pub fn commutative(name: &str) -> String {
    binary(name, name)
}

/// `C + A * B` on vectors, in the merging form, with either term negated. Integers can negate only
/// the product.
pub fn multiply_add(ty: Scalar, negate_product: bool, negate_addend: bool) -> String {
    let (onto_addend, onto_factor) = match (ty.is_float(), negate_product, negate_addend) {
        (false, false, _) => ("mla", "mad"),
        (false, true, _) => ("mls", "msb"),
        (true, false, false) => ("fmla", "fmad"),
        (true, true, false) => ("fmls", "fmsb"),
        (true, false, true) => ("fnmls", "fnmsb"),
        (true, true, true) => ("fnmla", "fnmad"),
    };
    let template = format!(
        "{onto_addend} zC.t, gM/m, zA.t, zB.t | {onto_factor} zA.t, gM/m, zB.t, zC.t \
         | {onto_factor} zB.t, gM/m, zA.t, zC.t"
    );
    sized(&template, ty.bits())
}

fn merging(t: &mut Table) {
    t.vector(Add, "int", SIMPLE, &commutative("add"));
    t.vector(Sub, "int", SIMPLE, &binary("sub", "subr"));
    for (types, cost) in [("x8 x16 x32", c(0.75, 4.0)), ("x64", c(1.5, 5.0))] {
        t.vector(Mul, types, cost, &commutative("mul"));
        t.vector(MulHigh, types, cost, &commutative("{s}mulh"));
    }
    t.vector(Div, "x32", c(10.0, 12.0), &binary("{s}div", "{s}divr"));
    t.vector(Div, "x64", c(16.0, 20.0), &binary("{s}div", "{s}divr"));
    t.vector(Min, "int", SIMPLE, &commutative("{s}min"));
    t.vector(Max, "int", SIMPLE, &commutative("{s}max"));
    t.vector(AbsDiff, "int", SIMPLE, &commutative("{s}abd"));
    t.vector(And, "int", SIMPLE, &commutative("and"));
    t.vector(Or, "int", SIMPLE, &commutative("orr"));
    t.vector(Xor, "int", SIMPLE, &commutative("eor"));
    t.vector(ShlBounded, "int", SHIFT, &binary("lsl", "lslr"));
    t.vector(ShrBounded, "int", SHIFT, &binary("{shr}", "{shr}r"));
    t.vector(Neg, "int", SIMPLE, &unary("neg"));
    t.vector(Abs, "signed", SIMPLE, &unary("abs"));
    t.vector(Not, "int", SIMPLE, &unary("not"));
    t.vector(CountOnes, "int", SHIFT, &unary("cnt"));
    t.vector(LeadingZeros, "int", SIMPLE, &unary("clz"));
    t.vector(SwapBytes, "x16 x32 x64", SIMPLE, &unary("revb"));

    t.vector(Add, "float", SIMPLE, &commutative("fadd"));
    t.vector(Sub, "float", SIMPLE, &binary("fsub", "fsubr"));
    t.vector(Mul, "float", c(0.3, 3.0), &commutative("fmul"));
    t.vector(Min, "float", SIMPLE, &commutative("fminnm"));
    t.vector(Max, "float", SIMPLE, &commutative("fmaxnm"));
    t.vector(MinOrNan, "float", SIMPLE, &commutative("fmin"));
    t.vector(MaxOrNan, "float", SIMPLE, &commutative("fmax"));
    t.vector(Scale, "float", c(0.3, 3.0), "fscale zA.t, gM/m, zA.t, zB.t");
    t.vector(Neg, "float", SIMPLE, &unary("fneg"));
    t.vector(Abs, "float", SIMPLE, &unary("fabs"));
    for (op, name) in ROUNDINGS {
        t.vector(op, "float", CONVERSION, &unary(name));
    }
    for (ty, slow) in [(Scalar::F32, c(5.0, 11.0)), (Scalar::F64, c(7.0, 15.0))] {
        t.vector(MulAdd, ty.name(), c(0.3, 4.0), &multiply_add(ty, false, false));
        t.vector(Div, ty.name(), slow, &binary("fdiv", "fdivr"));
        t.vector(Sqrt, ty.name(), slow, &unary("fsqrt"));
    }
}

fn integers(t: &mut Table) {
    t.vector(Add, "int", SIMPLE, "add zD.t, zA.t, zB.t");
    t.vector(Sub, "int", SIMPLE, "sub zD.t, zA.t, zB.t");
    t.vector(SaturatingAdd, "int", SIMPLE, "{s}qadd zD.t, zA.t, zB.t");
    t.vector(SaturatingSub, "int", SIMPLE, "{s}qsub zD.t, zA.t, zB.t");
    t.vector(And, "int", SIMPLE, "and zD.d, zA.d, zB.d");
    t.vector(Or, "int", SIMPLE, "orr zD.d, zA.d, zB.d");
    t.vector(Xor, "int", SIMPLE, "eor zD.d, zA.d, zB.d");
    t.form(Immediate, Shl, "int", SHIFT, "lsl zD.t, zA.t, #$k");
    t.form(Immediate, Shr, "int", SHIFT, "{shr} zD.t, zA.t, #$k");
    t.vector(TrailingZeros, "int", c(0.6, 4.0), "rbit zA.t, gM/m, zA.t; clz zA.t, gM/m, zA.t");
}

fn floats(t: &mut Table) {
    t.vector(Add, "float", SIMPLE, "fadd zD.t, zA.t, zB.t");
    t.vector(Sub, "float", SIMPLE, "fsub zD.t, zA.t, zB.t");
    t.vector(Mul, "float", c(0.3, 3.0), "fmul zD.t, zA.t, zB.t");
    let choice = c(1.0, 4.0);
    t.vector(Lesser, "float", choice, "fcmgt pP.t, gM/z, zB.t, zA.t; sel zD.t, pP, zA.t, zB.t");
    t.vector(Greater, "float", choice, "fcmgt pP.t, gM/z, zA.t, zB.t; sel zD.t, pP, zA.t, zB.t");
    t.vector(RecipEstimate, "float", CONVERSION, "frecpe zD.t, zA.t");
    t.vector(RsqrtEstimate, "float", CONVERSION, "frsqrte zD.t, zA.t");
    t.vector(CopySign, "float", c(0.9, 4.0), COPY_SIGN);
}

/// Each comparison is one instruction, whose result is false outside `M`.
fn comparisons(t: &mut Table) {
    let conditions = [(Eq, "eq", "eq"), (Ne, "ne", "ne"), (Lt, "{gt}", "gt"), (Le, "{ge}", "ge")];
    for (op, integer, float) in conditions {
        t.vector(op.clone(), "int", COMPARE, &format!("cmp{integer} pD.t, gM/z, zB.t, zA.t"));
        t.vector(op, "float", COMPARE, &format!("fcm{float} pD.t, gM/z, zB.t, zA.t"));
    }
    t.vector(InRange, "int", COMPARE, "cmphi pD.t, gM/z, zB.t, zA.t");
    t.vector(Select, "number", SIMPLE, "sel zD.t, pA, zB.t, zC.t");
}

fn masks(t: &mut Table) {
    t.vector(And, "mask", LOGIC, "and pD.b, pA/z, pB.b, pB.b");
    t.vector(Or, "mask", LOGIC, "sel pD.b, pA, pA.b, pB.b");
    t.vector(Xor, "mask", LOGIC, "eor pD.b, gM/z, pA.b, pB.b");
    t.vector(Not, "mask", LOGIC, "ptrue pT.t; not pD.b, pT/z, pA.b");
    t.vector(Select, "mask", LOGIC, "sel pD.b, pA, pB.b, pC.b");
}

fn conversions(t: &mut Table) {
    let same_width = "x8>x8 x16>x16 x32>x32 x64>x64 f32>x32 x32>f32 f64>x64 x64>f64";
    t.vector(Bitcast, same_width, Cost::FREE, "");
    t.vector(Reinterpret, "number", Cost::FREE, "");
    t.vector(Convert, "x32>f32 x64>f64", CONVERSION, &unary("{s}cvtf"));
    for op in [Convert, ConvertInRange] {
        t.vector(op, "f32>x32 f64>x64", CONVERSION, &unary("fcvtz{>s}"));
    }
    let (widen, narrow) = (c(1.3, 5.0), c(2.3, 6.0));
    for (op, half) in [(WidenLow, "lo"), (WidenHigh, "hi")] {
        let unpack = format!("{{s}}unpk{half} zD.l, zA.t");
        t.vector(op.clone(), "x8>x16 x16>x32 x32>x64", SIMPLE, &unpack);
        t.vector(op.clone(), "m8>m16 m16>m32 m32>m64", LOGIC, &format!("punpk{half} pD.h, pA.b"));
        t.vector(op.clone(), "u16>f32 f32>f64", widen, &format!("{unpack}; fcvt zD.l, gM/m, zD.t"));
        t.vector(op, "x32>f64", widen, &format!("{unpack}; {{s}}cvtf zD.d, gM/m, zD.d"));
    }
    let pack = "uzp1 zD.n, zA.n, zB.n";
    t.vector(Narrow, "x16>x8 x32>x16 x64>x32", SIMPLE, pack);
    t.vector(Narrow, "m16>m8 m32>m16 m64>m32", LOGIC, "uzp1 pD.n, pA.n, pB.n");
    for (types, name) in [("f32>u16 f64>f32", "fcvt"), ("f64>i32", "fcvtzs")] {
        let spelling = format!("{name} zA.n, gM/m, zA.t; {name} zB.n, gM/m, zB.t; {pack}");
        t.vector(Narrow, types, narrow, &spelling);
    }
}
