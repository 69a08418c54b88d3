//! Idiom recognition: finds the integer operations that vector units have and that the source spells
//! with wider temporaries. They are saturation, averages, rounding shifts, narrow magnitudes and the
//! high half of a product.
//!
//! ```text
//! min(a as u16 + b as u16, 255)      =>   saturating_add(a, b)
//! (a as u16 + b as u16 + 1) >> 1     =>   average(a, b)
//! ```
//!
//! It looks only in loops, and only at forms that the operands' intervals prove exact.

use rustc_hash::FxHashMap;

use super::Canonical;
use super::support::{either_order, exact_operands, hot, narrowest, with_constant};
use crate::ir::*;
use crate::report::{Remark, Report};
use crate::target::Target;

pub fn run(f: &Function, target: &Target, report: &mut Report) -> Option<Function> {
    let (mut idioms, has_fractions) =
        (FxHashMap::default(), target.has(Op::MulFractions, Scalar::I16));
    for (inst, it) in hot::instructions(f).into_iter().filter(|(inst, _)| inst.op.is_lanewise()) {
        if let Some(idiom) =
            fraction_product(f, inst).filter(|_| has_fractions).or_else(|| recognise(f, inst))
        {
            report.remark(it.id(), inst.span, idiom.remark());
            idioms.insert(inst.result(), idiom);
        }
    }
    (!idioms.is_empty()).then(|| Replacer { rw: Rewriter::new(f), idioms }.run())
}

/// What a value is, in the source's values and a narrow type.
enum Idiom {
    Saturate(Value, Scalar),
    /// The magnitude of a value that fits this signed type, which fits the unsigned one.
    Magnitude(Value, Scalar),
    /// `op(a, b) >> shift`
    Binary {
        op: Op,
        args: [Value; 2],
        ty: Scalar,
        shift: i128,
    },
    /// `(x + 2^(shift - 1)) >> shift`
    RoundingShift {
        x: Value,
        ty: Scalar,
        shift: i128,
    },
}

impl Idiom {
    fn binary(op: Op, args: [Value; 2], ty: Scalar) -> Self {
        Self::Binary { op, args, ty, shift: 0 }
    }

    fn remark(&self) -> Remark {
        match self {
            Self::Saturate(..) => Remark::NarrowsWithSaturation,
            Self::Magnitude(..) => Remark::NarrowMagnitude,
            Self::Binary { op: Op::Average, .. } | Self::RoundingShift { .. } => {
                Remark::RoundingAverage
            }
            Self::Binary { op: Op::MulHigh | Op::MulFractions, .. } => Remark::HighProduct,
            Self::Binary { .. } => Remark::SaturatingArithmetic,
        }
    }
}

fn recognise(f: &Function, inst: &Inst) -> Option<Idiom> {
    let value = inst.result();
    match inst.op {
        _ if !f.elem(value).is_int() => None,
        Op::Min | Op::Max => clamp(f, value),
        Op::Shr => {
            let (x, shift) = with_constant(f, value, &Op::Shr)
                .filter(|&(_, k)| (1..f.elem(value).bits().into()).contains(&k))?;
            average(f, x, shift).or_else(|| high_product(f, x, shift))
        }
        Op::Sub | Op::Select => saturating_in_place(f, inst),
        Op::Abs => narrowest(f.range(inst.args[0]))
            .filter(|&ty| {
                ty.is_signed() && !f.range(value).fits(ty) && ty.bits() < f.elem(value).bits()
            })
            .map(|ty| Idiom::Magnitude(inst.args[0], ty)),
        _ => None,
    }
}

fn hold(f: &Function, operands: [Value; 2], ty: Scalar) -> bool {
    operands.iter().all(|&operand| f.range(operand).fits(ty))
}

/// A value that is held to exactly the range of a narrower type.
fn clamp(f: &Function, value: Value) -> Option<Idiom> {
    let (mut x, mut limits) = (value, Vec::new());
    while let Some((op, (inner, limit))) =
        [Op::Min, Op::Max].into_iter().find_map(|op| with_constant(f, x, &op).map(|it| (op, it)))
        && limits.len() < 2
    {
        limits.push((op, limit));
        x = inner;
    }
    let is_range_of = |&ty: &Scalar| {
        let is_end = |(op, limit): &(Op, i128)| {
            *limit == if *op == Op::Min { ty.highest() } else { ty.lowest() }
        };
        ty.is_int()
            && ty.bits() < f.elem(value).bits()
            && f.range(value).fits(ty)
            && limits.iter().all(is_end)
    };
    let mut types = Scalar::ALL.into_iter().filter(is_range_of).filter(|_| !limits.is_empty());
    let arithmetic = types.clone().find_map(|ty| {
        [(Op::Add, Op::SaturatingAdd), (Op::Sub, Op::SaturatingSub)].into_iter().find_map(
            |(plain, op)| {
                let args = exact_operands(f, x, &plain).filter(|&args| hold(f, args, ty))?;
                Some(Idiom::binary(op, args, ty))
            },
        )
    });
    // Machines saturate signed numbers; an unsigned one needs its `Min` anyway.
    arithmetic.or_else(|| {
        types.find(|_| f.range(x).fits(f.elem(x).signed())).map(|ty| Idiom::Saturate(x, ty))
    })
}

/// The spellings of unsigned saturation that need no wider type.
fn saturating_in_place(f: &Function, inst: &Inst) -> Option<Idiom> {
    let ty = Some(f.elem(inst.result())).filter(|ty| ty.is_unsigned())?;
    if let [x, y] = inst.args[..] {
        let from_max = either_order(f, x, &Op::Max).find(|&[_, b]| b == y);
        let args = from_max.or_else(|| either_order(f, y, &Op::Min).find(|&[a, _]| a == x))?;
        return Some(Idiom::binary(Op::SaturatingSub, args, ty));
    }
    let compare = f.def(inst.args[0]).filter(|it| matches!(it.op, Op::Lt | Op::Le))?;
    let (low, high, is_strict) = (compare.args[0], compare.args[1], compare.op == Op::Lt);
    // Each arm, with the order of the operands under which it is chosen.
    let arms = [
        (inst.args[1], inst.args[2], [low, high], is_strict),
        (inst.args[2], inst.args[1], [high, low], !is_strict),
    ];
    arms.into_iter().find_map(|(limit, other, [less, more], is_strict)| {
        match f.int_constant(limit)? {
            0 => (f.operands(other, &Op::Sub)? == [less, more])
                .then(|| Idiom::binary(Op::SaturatingSub, [less, more], ty)),
            top if top == ty.highest() && is_strict && less == other => {
                let args = either_order(f, other, &Op::Add).find(|&[a, _]| a == more)?;
                Some(Idiom::binary(Op::SaturatingAdd, args, ty))
            }
            _ => None,
        }
    })
}

/// `sum >> shift`, where the sum rounds and needs a wider type than what it adds.
fn average(f: &Function, sum: Value, shift: i128) -> Option<Idiom> {
    let narrow_type =
        |range| narrowest(range).filter(|&ty| ty.is_unsigned() && !f.range(sum).fits(ty));
    let [left, right] = exact_operands(f, sum, &Op::Add)?;
    let three_terms = [(left, right), (right, left)].into_iter().find_map(|(pair, third)| {
        let mut terms = Vec::from(exact_operands(f, pair, &Op::Add)?);
        terms.push(third);
        terms.remove(terms.iter().position(|&term| f.int_constant(term) == Some(1))?);
        let ty = narrow_type(f.range(terms[0]).union(f.range(terms[1]))).filter(|_| shift == 1)?;
        Some(Idiom::binary(Op::Average, [terms[0], terms[1]], ty))
    });
    three_terms.or_else(|| {
        let ty = narrow_type(f.range(left)).filter(|ty| shift <= ty.bits().into())?;
        (f.int_constant(right)? == 1 << (shift - 1)).then_some(Idiom::RoundingShift {
            x: left,
            ty,
            shift,
        })
    })
}

fn high_product(f: &Function, product: Value, shift: i128) -> Option<Idiom> {
    let args = exact_operands(f, product, &Op::Mul)?;
    [Scalar::U16, Scalar::I16, Scalar::U32, Scalar::I32].into_iter().find_map(|ty| {
        let shift = shift - i128::from(ty.bits());
        let applies = hold(f, args, ty) && (0..ty.bits().into()).contains(&shift);
        applies.then_some(Idiom::Binary { op: Op::MulHigh, args, ty, shift })
    })
}

/// `(a * b + 2^14) >> 15`, where it cannot be 2^15 or only its low 16 bits are kept.
fn fraction_product(f: &Function, inst: &Inst) -> Option<Idiom> {
    let (result, is_truncated) =
        (inst.result(), inst.op == Op::Convert && f.elem(inst.result()).bits() <= 16);
    let shifted = if is_truncated {
        inst.args[0]
    } else {
        Some(result).filter(|&it| f.range(it).fits(Scalar::I16))?
    };
    let (sum, _) = with_constant(f, shifted, &Op::Shr).filter(|&(_, shift)| shift == 15)?;
    let [product, _] = exact_operands(f, sum, &Op::Add)
        .filter(|&[_, half]| f.int_constant(half) == Some(1 << 14))?;
    let args = exact_operands(f, product, &Op::Mul).filter(|&args| hold(f, args, Scalar::I16))?;
    Some(Idiom::binary(Op::MulFractions, args, Scalar::I16))
}

struct Replacer<'a> {
    rw: Rewriter<'a>,
    idioms: FxHashMap<Value, Idiom>,
}

impl<'a> Rewrite<'a> for Replacer<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(idiom) = inst.results.first().and_then(|result| self.idioms.remove(result)) else {
            return self.copy(inst);
        };
        let (f, rw) = (self.rw.source, &mut self.rw);
        let mut narrowed = |value, ty| {
            let value = rw.get(value);
            rw.b.canonical_convert(value, ty)
        };
        let narrow = match idiom {
            Idiom::Saturate(x, ty) => {
                let x = narrowed(x, f.elem(x).signed());
                rw.b.cast(Op::Saturate, x, ty)
            }
            Idiom::Magnitude(x, ty) => {
                let x = narrowed(x, ty);
                let magnitude = rw.b.op(Op::Abs, &[x]);
                rw.b.convert(magnitude, ty.unsigned())
            }
            Idiom::Binary { op, args, ty, shift } => {
                let args = args.map(|arg| narrowed(arg, ty));
                let result = rw.b.op(op, &args);
                rw.b.op_int(Op::Shr, result, shift)
            }
            Idiom::RoundingShift { x, ty, shift } => {
                let x = narrowed(x, ty);
                let twice = rw.b.op_int(Op::Shr, x, shift - 1);
                rw.b.op_int(Op::Average, twice, 0)
            }
        };
        let result = rw.b.convert(narrow, f.elem(inst.result()));
        rw.set(inst.result(), result);
    }
}
