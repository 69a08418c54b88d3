//! Type promotion for a recurrence over a short vector, such as a filter over a pixel's channels.
//!
//! ```text
//! loop a: <4 x u8> { p = f(a as i16) as u8 + x; yield p }   =>   loop a: <4 x i16> { p = (f(a) + x as i16) & 255; yield p }
//! ```
//!
//! Such a loop runs at the latency of its chain, and each change of width there moves lanes. So all of
//! the chain works in its widest type, in which every value is held exactly. Only lane-wise chains of
//! integers are treated, and only if they then still fit one register.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::target::Target;

pub fn run(f: &Function, target: &Target) -> Option<Function> {
    let mut widths = FxHashMap::default();
    for l in f.loops(&f.body).filter(|l| l.info.role == LoopRole::Vector) {
        let is_short = |&value: &Value| {
            let fills_half = |lanes: Lanes| {
                !lanes.scalable && 2 * lanes.min * f.elem(value).bits() <= target.register_bits
            };
            f.elem(value).is_int() && f.ty(value).lanes().is_some_and(fills_half)
        };
        let Some(lanes) =
            l.carried.iter().copied().find(is_short).and_then(|value| f.ty(value).lanes())
        else {
            continue;
        };
        let chain = chain(f, l, lanes);
        let bits = chain
            .iter()
            .filter(|&&value| f.elem(value).is_int())
            .map(|&value| f.elem(value).bits());
        let (least, most) = (bits.clone().min(), bits.max().unwrap_or(0));
        if least.is_some_and(|least| least < most) && lanes.min * most <= target.register_bits {
            widths.extend(chain.into_iter().map(|value| (value, Scalar::int(most, true))));
        }
    }
    (!widths.is_empty())
        .then(|| Widener { rw: Rewriter::new(f), widths, wide: FxHashMap::default() }.run())
}

/// The vectors of `lanes` on the lane-wise paths from what `l` carries to what it carries on.
fn chain(f: &Function, l: Loop<'_>, lanes: Lanes) -> FxHashSet<Value> {
    let mut reached: FxHashSet<Value> =
        l.carried.iter().copied().filter(|&value| f.ty(value).lanes() == Some(lanes)).collect();
    let insts = || f.insts(l.body).filter(|inst| inst.op.is_lanewise());
    for inst in insts() {
        if inst.args.iter().any(|arg| reached.contains(arg)) {
            reached.insert(inst.result());
        }
    }
    let mut chain: FxHashSet<Value> =
        l.next.iter().copied().filter(|next| reached.contains(next)).collect();
    for inst in insts().rev() {
        if chain.contains(&inst.result()) {
            chain.extend(inst.args.iter().filter(|arg| reached.contains(arg)));
        }
    }
    chain
}

struct Widener<'a> {
    rw: Rewriter<'a>,
    /// The type that the chain of each value works in.
    widths: FxHashMap<Value, Scalar>,
    /// Its narrow values in that type. Their own copies remain for other uses.
    wide: FxHashMap<Value, Value>,
}

impl<'a> Rewrite<'a> for Widener<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(l) =
            inst.as_loop().filter(|l| l.carried.iter().any(|value| self.widths.contains_key(value)))
        {
            return self.repeat(l);
        }
        let widened = inst
            .results
            .first()
            .and_then(|result| self.widths.get(result))
            .copied()
            .and_then(|ty| self.widened(inst, ty));
        match widened {
            Some(wide) => self.set(inst.result(), wide),
            None => self.copy(inst),
        }
    }
}

impl<'a> Widener<'a> {
    fn is_narrow(&self, value: Value, ty: Scalar) -> bool {
        let elem = self.rw.source.elem(value);
        elem.is_int() && elem.bits() < ty.bits()
    }

    fn get(&mut self, value: Value, ty: Scalar) -> Value {
        let own = self.rw.get(value);
        // Another loop's chain may have widened it to another type.
        let held = self.wide.get(&value).copied().unwrap_or(own);
        if self.is_narrow(value, ty) { self.rw.b.convert(held, ty) } else { own }
    }

    fn set(&mut self, value: Value, wide: Value) {
        let elem = self.rw.source.elem(value);
        let own = self.rw.b.convert(wide, elem);
        self.rw.set(value, own);
        if elem.bits() < self.rw.b.elem(wide).bits() {
            self.wide.insert(value, wide);
        }
    }

    fn repeat(&mut self, l: Loop<'a>) {
        let types: Vec<Option<Scalar>> = l
            .carried
            .iter()
            .map(|value| self.widths.get(value).copied().filter(|&ty| self.is_narrow(*value, ty)))
            .collect();
        let promoted = || types.iter().enumerate().filter_map(|(slot, ty)| Some((slot, (*ty)?)));
        let mut header = self.rw.header(l);
        promoted().for_each(|(slot, ty)| header.set_initial(slot, self.get(l.initial[slot], ty)));
        let params = self.rw.b.open_loop(&header);
        self.rw.set_all(&l.body.params, &params);
        promoted().for_each(|(slot, _)| self.set(l.carried[slot], params[1 + slot]));
        let own = self.rw.get_all(&l.body.params);
        let mut yields = self.inline(l.body, &own);
        promoted().for_each(|(slot, ty)| yields[1 + slot] = self.get(l.next[slot], ty));
        self.rw.stand_at(l.inst);
        let results = self.rw.b.close_loop(*l.info, &header, yields);
        self.rw.set_all(&l.inst.results, &results);
        promoted().for_each(|(slot, _)| self.set(l.inst.results[1 + slot], results[1 + slot]));
    }

    /// The result of `inst` from operands in the signed type `ty`, if it has a narrow operand or result.
    fn widened(&mut self, inst: &Inst, ty: Scalar) -> Option<Value> {
        let (f, result) = (self.rw.source, inst.result());
        let (elem, last) = (f.elem(result), *inst.args.last()?);
        (f.elem(last).is_int()
            && !elem.is_float()
            && (self.is_narrow(last, ty) || self.is_narrow(result, ty)))
        .then_some(())?;
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.get(arg, ty)).collect();
        let (b, is_plain_shift) =
            (&mut self.rw.b, f.range(last).within(0, i128::from(elem.bits()) - 1));
        let clamp = |b: &mut Builder, x: Value| {
            let raised = b.op_int(Op::Max, x, elem.lowest());
            b.op_int(Op::Min, raised, elem.highest())
        };
        let may_overflow = match inst.op {
            Op::And
            | Op::Or
            | Op::Xor
            | Op::Min
            | Op::Max
            | Op::Select
            | Op::Eq
            | Op::Ne
            | Op::Lt
            | Op::Le => {
                return Some(b.op(inst.op.clone(), &args));
            }
            // Done in the narrow lanes that make up the wide ones, this leaves their upper parts zero.
            // That needs no mask, from which LLVM would narrow the chain again.
            Op::Add | Op::Sub if elem.is_unsigned() => {
                let (wide, lanes) = (b.ty(args[0]), f.ty(result).lanes()?);
                let parts = Type::Vector(elem, lanes.with_min(lanes.min * ty.bits() / elem.bits()));
                let args =
                    [0, 1].map(|k| b.typed(MachineOp::Reinterpret.into(), &[args[k]], parts));
                let narrow = b.op(inst.op.clone(), &args);
                return Some(b.typed(MachineOp::Reinterpret.into(), &[narrow], wide));
            }
            Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::Abs => {
                b.op(inst.op.clone(), &args)
            }
            Op::Shr if is_plain_shift => return Some(b.op(Op::Shr, &args)),
            Op::Shl if is_plain_shift => b.op(Op::Shl, &args),
            Op::Convert if f.range(last).fits(elem) || elem.bits() == ty.bits() => {
                return Some(b.convert(args[0], ty));
            }
            Op::Convert => b.convert(args[0], ty),
            Op::Saturate if b.elem(args[0]) == ty => return Some(clamp(b, args[0])),
            Op::SaturatingAdd | Op::SaturatingSub => {
                let exact =
                    b.op(if inst.op == Op::SaturatingAdd { Op::Add } else { Op::Sub }, &args);
                return Some(clamp(b, exact));
            }
            Op::AbsDiff => {
                let difference = b.op(Op::Sub, &args);
                return Some(b.op(Op::Abs, &[difference]));
            }
            Op::Average => {
                let raised = b.op_int(Op::Add, args[1], 1);
                let sum = b.op(Op::Add, &[args[0], raised]);
                return Some(b.op_int(Op::Shr, sum, 1));
            }
            _ => return None,
        };
        Some(wrap(b, may_overflow, elem))
    }
}

/// What is left of `value` in the type `narrow`, extended again.
fn wrap(b: &mut Builder, value: Value, narrow: Scalar) -> Value {
    if narrow.is_unsigned() {
        return b.op_int(Op::And, value, narrow.highest());
    }
    let spare = i128::from(b.elem(value).bits() - narrow.bits());
    let raised = b.op_int(Op::Shl, value, spare);
    b.op_int(Op::Shr, raised, spare)
}
