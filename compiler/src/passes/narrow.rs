//! Bit-width reduction, by value ranges and demanded bits: integer work in loops is done in the
//! narrowest type that gives the same result, since that fits more lanes in a register.
//!
//! ```text
//! (x as u32 + y as u32) as u8   =>   x + y        for bytes `x` and `y`
//! ```
//!
//! An operation can be narrow because its interval is, or because only its low bits are used. In the
//! second case the new value differs from the old in the bits that nothing looks at. Subscripts,
//! carried values and the products that a reduction sums keep their types.

use rustc_hash::FxHashMap;

use super::Canonical;
use super::support::{hot, narrowest};
use crate::ir::*;

pub fn run(f: &Function) -> Option<Function> {
    let mut hot = hot::instructions(f);
    hot.retain(|(inst, _)| {
        inst.op.is_lanewise() && inst.args.last().is_some_and(|&arg| f.elem(arg).is_int())
    });
    if hot.is_empty() {
        return None;
    }
    let types = working_types(f, &hot, &Needs::of(f));
    (!types.is_empty()).then(|| Narrower { rw: Rewriter::new(f), types }.run())
}

/// Demanded bits: what the uses of each value ask of it.
struct Needs {
    /// How many low bits they look at.
    bits: Vec<u32>,
    /// The widest type that any of them would work in.
    widths: Vec<u32>,
    /// Whether it is added to an accumulator. The vectorizer has widening products for those.
    is_summed: Vec<bool>,
    is_position: Vec<bool>,
}

impl Needs {
    fn of(f: &Function) -> Self {
        let count = f.value_count();
        let (bits, widths, is_summed) = (vec![0; count], vec![0; count], vec![false; count]);
        let mut needs = Self { bits, widths, is_summed, is_position: hot::position_parts(f) };
        let insts: Vec<&Inst> = f.walk(&f.body).collect();
        let whole_uses =
            insts.iter().filter(|inst| !inst.op.is_lanewise()).flat_map(|inst| inst.uses());
        for value in whole_uses.chain(f.body.yields.iter().copied()) {
            needs.add(value, 64, f.elem(value).bits());
        }
        for inst in &insts {
            let updated = match (inst.as_loop(), &inst.op) {
                (Some(it), _) => it.next,
                (_, &Op::Store(array)) if is_update_of(f, inst.args[1], array) => &inst.args[1..2],
                (_, Op::If { .. }) if needs.is_summed_result(inst) => {
                    inst.blocks
                        .iter()
                        .flat_map(|block| &block.yields)
                        .for_each(|it| needs.is_summed[it.index()] = true);
                    continue;
                }
                _ => continue,
            };
            updated.iter().for_each(|value| needs.is_summed[value.index()] = true);
        }
        insts
            .iter()
            .rev()
            .filter(|inst| inst.op.is_lanewise())
            .for_each(|inst| needs.pass_on(f, inst));
        needs
    }

    fn is_summed_result(&self, inst: &Inst) -> bool {
        inst.results.iter().any(|result| self.is_summed[result.index()])
    }

    fn add(&mut self, value: Value, bits: u32, width: u32) {
        self.bits[value.index()] = self.bits[value.index()].max(bits);
        self.widths[value.index()] = self.widths[value.index()].max(width);
    }

    /// Adds what `inst` asks of its operands.
    fn pass_on(&mut self, f: &Function, inst: &Inst) {
        let (result, own) = (inst.result(), operand_type(f, inst));
        let (wanted, is_int) = (self.bits[result.index()], f.elem(result).is_int());
        let user_width =
            if is_int { self.widths[result.index()].min(f.elem(result).bits()) } else { 0 };
        let width = match self.least_type(f, inst) {
            _ if inst.op == Op::Convert && is_int => user_width,
            // A comparison asks for no narrower operands than it has.
            _ if f.elem(result) == Scalar::Bool => own.bits(),
            Some(least) => least.bits().max(user_width),
            None => own.bits(),
        };
        let bits = operand_bits(f, inst, wanted).unwrap_or(64);
        for (position, &arg) in inst.args.iter().enumerate() {
            let is_amount = position == 1 && matches!(inst.op, Op::Shl | Op::Shr);
            self.add(arg, if is_amount { 64 } else { bits }, width);
            self.is_summed[arg.index()] |= self.is_summed[result.index()]
                && matches!(inst.op, Op::Add | Op::Sub | Op::Select | Op::Convert);
        }
    }

    /// The narrowest type that `inst` could work in.
    fn least_type(&self, f: &Function, inst: &Inst) -> Option<Scalar> {
        let (result, own) = (inst.result(), operand_type(f, inst));
        let is_pinned = self.is_position[result.index()]
            || (inst.op == Op::Mul && self.is_summed[result.index()]);
        if !own.is_int() || is_pinned {
            return None;
        }
        let all =
            |values: &[Value]| values.iter().map(|&value| f.range(value)).reduce(Interval::union);
        let exact = match inst.op {
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Neg
            | Op::Not
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Select
            | Op::Shl => f.range(result),
            Op::Shr | Op::CountOnes => f.range(inst.args[0]),
            Op::Saturate => {
                f.range(inst.args[0]).union(Interval::point(-i128::from(own.is_signed())))
            }
            Op::Min | Op::Max | Op::AbsDiff | Op::Average | Op::Eq | Op::Ne | Op::Lt | Op::Le => {
                all(&inst.args)?
            }
            Op::Abs | Op::Div | Op::Rem => all(&inst.args)?.union(f.range(result)),
            Op::Convert if f.elem(result).is_float() => {
                return Some(Scalar::I32).filter(|&ty| f.range(inst.args[0]).fits(ty));
            }
            _ => return None,
        };
        let by_range =
            narrowest(exact).filter(|ty| inst.op != Op::CountOnes || ty.is_unsigned())?;
        let by_bits =
            operand_bits(f, inst, self.bits[result.index()]).map(|bits| Scalar::int(bits, false));
        let least = by_bits.filter(|ty| ty.bits() < by_range.bits()).unwrap_or(by_range);
        let floor = match inst.op {
            Op::Shl | Op::Shr if f.range(inst.args[1]).low < 0 => return None,
            Op::Shl | Op::Shr => f.range(inst.args[1]).high.min(63) as u32 + 1,
            Op::Mul => 16,
            Op::Saturate => 2 * f.elem(result).bits(),
            _ => 8,
        };
        Some(Scalar::int(least.bits().max(floor), least.is_signed()))
    }
}

/// Whether `value` adds something to an element of `array`.
fn is_update_of(f: &Function, value: Value, array: ArrayId) -> bool {
    let is_element = |&arg: &Value| f.def(arg).is_some_and(|inst| inst.op == Op::Load(array));
    f.def(value).is_some_and(|inst| {
        matches!(inst.op, Op::Add | Op::Sub) && inst.args.iter().any(is_element)
    })
}

fn operand_type(f: &Function, inst: &Inst) -> Scalar {
    f.elem(inst.args[usize::from(inst.op == Op::Select)])
}

/// How many low bits of its operands give `wanted` low bits of `inst`, if the others have no say.
fn operand_bits(f: &Function, inst: &Inst, wanted: u32) -> Option<u32> {
    let constant = inst.args.get(1).and_then(|&arg| f.int_constant(arg));
    let own = operand_type(f, inst);
    let wanted = wanted.min(f.elem(inst.result()).bits());
    Some(match (&inst.op, constant) {
        _ if !own.is_int() || !f.elem(inst.result()).is_int() => return None,
        (Op::And, Some(mask @ 0..)) => wanted.min(128 - mask.leading_zeros()),
        (Op::Shr, Some(amount @ 0..64)) => wanted + amount as u32,
        (Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::And | Op::Or | Op::Xor, _) => wanted,
        (Op::Select | Op::Shl | Op::Convert, _) => wanted,
        _ => return None,
    })
}

/// The new type of each operation that gets one, by its result. It is narrower than its operands
/// only if its uses are too: otherwise it would just add conversions.
fn working_types(
    f: &Function,
    hot: &[(&Inst, Loop<'_>)],
    needs: &Needs,
) -> FxHashMap<Value, Scalar> {
    let (mut types, mut widths) = (FxHashMap::default(), FxHashMap::default());
    for &(inst, it) in hot {
        let (result, own) = (inst.result(), operand_type(f, inst));
        // An invariant is converted outside the loop, and the counter costs the same at any width.
        let varying = inst
            .args
            .iter()
            .filter(|&&arg| f.is_inside(arg, it.body) && arg != it.counter && f.elem(arg).is_int());
        let supplied =
            varying.map(|arg| widths.get(arg).copied().unwrap_or(f.elem(*arg).bits())).max();
        if inst.op == Op::Convert && f.elem(result).is_int() {
            widths.insert(result, supplied.unwrap_or(32).min(f.elem(result).bits()));
        }
        let Some(least) = needs.least_type(f, inst) else { continue };
        let width = match f.elem(result) {
            Scalar::Bool => supplied.unwrap_or(32),
            Scalar::F32 | Scalar::F64 => 32,
            // A shift left works at the width of its uses, which would widen it anyway.
            _ if inst.op == Op::Shl => needs.widths[result.index()],
            _ => supplied.unwrap_or(64).min(needs.widths[result.index()]),
        };
        // Machines compare signed numbers best, and a wider signed type holds an unsigned one.
        let prefers_signed = own.is_signed() || f.elem(result) == Scalar::Bool;
        let is_signed = least.is_signed() || (prefers_signed && width > least.bits());
        let ty = Scalar::int(width.max(least.bits()), is_signed);
        if ty.bits() < own.bits() || (inst.op == Op::Convert && own == Scalar::U32) {
            types.insert(result, ty);
            widths.insert(result, ty.bits().min(f.elem(result).bits()));
        }
    }
    types
}

struct Narrower<'a> {
    rw: Rewriter<'a>,
    types: FxHashMap<Value, Scalar>,
}

impl<'a> Rewrite<'a> for Narrower<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let ty = inst.results.first().and_then(|result| self.types.get(result));
        if ty.is_none() && inst.op != Op::Convert {
            return self.copy(inst);
        }
        let (mut args, elem) = (self.rw.get_all(&inst.args), self.rw.source.elem(inst.result()));
        let b = &mut self.rw.b;
        if let Some(&ty) = ty {
            let operands = &mut args[usize::from(inst.op == Op::Select)..];
            operands.iter_mut().for_each(|arg| *arg = b.canonical_convert(*arg, ty));
        }
        let narrow = match inst.op {
            Op::Convert => args[0],
            Op::Saturate => b.cast(Op::Saturate, args[0], elem),
            _ => b.canonical(inst.op.clone(), &args),
        };
        let result = b.canonical_convert(narrow, elem);
        self.rw.set(inst.result(), result);
    }
}
