//! Patterns of several operations that take one instruction.

use regalloc2::VReg;

use super::Selector;
use crate::emit::sve::writer::Names;
use crate::ir::{Combine, FpFlags, Inst, Number, Op, Value};
use crate::target::sve::template::{self, element_bits, sized};
use crate::target::sve::{self, Condition};

/// A template in the merging form, and the values of its names from `A` on.
struct Merging {
    template: String,
    values: Vec<Value>,
    registers: Vec<VReg>,
}

impl<'a> Selector<'a> {
    /// Better code for `inst` than its row, if there is any.
    pub(super) fn fuse(&mut self, inst: &'a Inst) -> Option<VReg> {
        let (ty, args) = (self.f.ty(inst.result()), inst.args.as_slice());
        match (&inst.op, args) {
            (Op::Extract, &[vector, lane]) if ty.elem().is_float() => {
                (self.f.int_constant(lane) == Some(0)).then(|| self.get(vector))
            }
            (Op::Select, &[condition, yes, no]) if !ty.is_vector() => {
                self.choose(condition, yes, no)
            }
            _ if !ty.is_vector() => self.fuse_scalar(inst),
            (Op::FirstLanes, &[count]) => {
                self.first_lanes(count, &sized("whilelt pD.t, xA, xB", element_bits(ty)))
            }
            (Op::And, &[a, b]) if ty.is_mask() => {
                self.restrict(a, b).or_else(|| self.restrict(b, a))
            }
            _ if ty.is_mask() => None,
            (Op::Select, &[mask, yes, no]) => self.blend(mask, yes, no),
            (Op::Splat, &[scalar]) => {
                self.broadcasts.get(&scalar).copied().or_else(|| self.repeat_lane(scalar))
            }
            (Op::Lesser | Op::Greater, _) => self.extreme(inst),
            _ => self.fuse_vector(inst),
        }
    }

    fn fuse_scalar(&mut self, inst: &'a Inst) -> Option<VReg> {
        let ty = self.f.elem(inst.result());
        if let Some(([a, b, c], negate_product, negate_addend)) = self.multiply_add(inst) {
            let name = match (negate_product, negate_addend) {
                (false, false) => "madd",
                (true, false) => "msub",
                (false, true) => "nmsub",
                (true, true) => "nmadd",
            };
            let template = if ty.is_float() {
                format!("f{name} fD, fA, fB, fC")
            } else {
                format!("{name} rD, rA, rB, rC")
            };
            let operands = self.get_all(&[a, b, c]);
            return Some(self.w.pure(&sized(&template, ty.bits()), &operands));
        }
        let &[a, b] = inst.args.as_slice() else { return None };
        if Condition::of(&inst.op, self.f.elem(a)).is_some() {
            return self.set_if(inst);
        }
        let template = sve::immediate(&inst.op, self.f.constant(b).filter(|_| !ty.is_float())?)?;
        let operand = self.get(a);
        Some(self.w.pure(&template, &[operand]))
    }

    /// `op(a, b)` on scalar integers, by `template` unless `b` fits into the instruction.
    pub(super) fn with_operand(&mut self, op: &Op, template: &str, a: VReg, b: Value) -> VReg {
        match self.f.constant(b).and_then(|constant| sve::immediate(op, constant)) {
            Some(template) => self.w.pure(&template, &[a]),
            None => {
                let b = self.get(b);
                self.w.pure(template, &[a, b])
            }
        }
    }

    /// The factors and the addend of `inst`, and whether the product and the addend are negated.
    fn multiply_add(&self, inst: &Inst) -> Option<([Value; 3], bool, bool)> {
        let ty = self.f.ty(inst.result());
        // A scalar product with a constant may be a shift, which is quicker.
        let product = |value| {
            let is_shift = |factor| {
                self.f.constant(factor).and_then(|k| sve::immediate(&Op::Mul, k)).is_some()
            };
            let factors = self.foldable_operands(value, &Op::Mul);
            factors.filter(|&[_, factor]| ty.is_vector() || !is_shift(factor))
        };
        match (&inst.op, inst.args.as_slice()) {
            (Op::MulAdd, &[a, b, c]) => {
                let [(a, minus_a), (b, minus_b), (c, minus_c)] = [a, b, c].map(|value| {
                    self.f.operands(value, &Op::Neg).map_or((value, false), |[inner]| (inner, true))
                });
                Some(([a, b, c], minus_a != minus_b, minus_c))
            }
            _ if ty.elem().is_float() => None,
            (Op::Add, &[x, y]) => {
                let ([a, b], c) = product(y).map(|y| (y, x)).or_else(|| Some((product(x)?, y)))?;
                Some(([a, b, c], false, false))
            }
            (Op::Sub, &[c, y]) => product(y).map(|[a, b]| ([a, b, c], true, false)),
            _ => None,
        }
    }

    fn fuse_vector(&mut self, inst: &'a Inst) -> Option<VReg> {
        if let &[a, b] = inst.args.as_slice() {
            let swapped = inst.op.is_commutative().then_some((b, a));
            for (kept, other) in [(a, b)].into_iter().chain(swapped) {
                if let (Op::And, Some([cleared])) = (&inst.op, self.f.operands(other, &Op::Not)) {
                    let operands = self.get_all(&[kept, cleared]);
                    return Some(self.w.pure("bic zD.d, zA.d, zB.d", &operands));
                }
                if let Some(merged) = self.update_where(inst, kept, other) {
                    return Some(merged);
                }
            }
        }
        self.multiply_add(inst)?;
        let Merging { template, registers, .. } = self.merging(inst)?;
        Some(self.w.pure(&template, &registers))
    }

    fn merging(&mut self, inst: &Inst) -> Option<Merging> {
        if let Some((values, negate_product, negate_addend)) = self.multiply_add(inst) {
            let template = sve::multiply_add(self.f.elem(values[0]), negate_product, negate_addend);
            return Some(Merging {
                template,
                registers: self.get_all(&values),
                values: values.into(),
            });
        }
        let template = self.template_in(&sve::MERGING, inst)?;
        Some(Merging { template, values: inst.args.clone(), registers: self.operands(inst) })
    }

    /// The operation in the lanes of `mask`, and `kept` in the others.
    fn merge(&mut self, merging: &Merging, mask: VReg, kept: Value) -> Option<VReg> {
        let names = Names::of(&merging.registers).with(b'E', self.get(kept)).with(b'M', mask);
        let keeps = |form: &&str| match template::destination(form).1 {
            b'E' => true,
            name => merging.values[usize::from(name - b'A')] == kept,
        };
        let form = merging.template.split('|').map(str::trim).find(keeps)?;
        Some(self.w.pure_named(form, names))
    }

    /// A `Select` between vectors, of which one may be an operation on the other.
    fn blend(&mut self, mask: Value, yes: Value, no: Value) -> Option<VReg> {
        let (plain, negated) = self.without_negation(mask);
        let bits = self.f.elem(yes).bits();
        for (changed, kept, inverted) in [(yes, no, false), (no, yes, true)] {
            let def = self.foldable(changed).filter(|def| def.op.is_lanewise());
            let Some(merging) = def.and_then(|def| self.merging(def)) else { continue };
            let mask = match (inverted, negated) {
                (false, _) => self.get(mask),
                (true, true) => self.get(plain),
                (true, false) => {
                    let mask = self.get(mask);
                    self.w.pure(&sized("ptrue pT.t; not pD.b, pT/z, pA.b", bits), &[mask])
                }
            };
            if let Some(merged) = self.merge(&merging, mask, kept) {
                return Some(merged);
            }
        }
        negated.then(|| {
            let operands = self.get_all(&[plain, no, yes]);
            self.w.pure(&sized("sel zD.t, pA, zB.t, zC.t", bits), &operands)
        })
    }

    /// `op(kept, Select(mask, x, identity))`, as an operation in the lanes of the mask.
    fn update_where(&mut self, inst: &Inst, kept: Value, other: Value) -> Option<VReg> {
        let [mask, x, otherwise] = self.foldable_operands(other, &Op::Select)?;
        let ty = self.f.elem(kept);
        let identity = match inst.op {
            Op::Sub => Number::from_bits(ty, 0),
            Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor => Combine::of(&inst.op)?.identity(ty),
            Op::Min | Op::Max if ty.is_int() => Combine::of(&inst.op)?.identity(ty),
            _ => return None,
        };
        if self.f.constant(otherwise) != Some(identity) {
            return None;
        }
        let (template, values) = (self.template_in(&sve::MERGING, inst)?, vec![kept, x]);
        let (registers, mask) = (self.get_all(&values), self.get(mask));
        self.merge(&Merging { template, values, registers }, mask, kept)
    }

    /// `And` of masks, where `other` is a comparison or a negation that `mask` can govern.
    fn restrict(&mut self, mask: Value, other: Value) -> Option<VReg> {
        if let Some([cleared]) = self.f.operands(other, &Op::Not) {
            let operands = self.get_all(&[mask, cleared]);
            return Some(self.w.pure("not pD.b, pA/z, pB.b", &operands));
        }
        let def = self.foldable(other)?;
        let ty = self.f.ty(*def.args.first()?);
        Condition::of(&def.op, ty.elem()).filter(|_| !ty.is_mask())?;
        let names = Names::of(&self.get_all(&def.args)).with(b'M', self.get(mask));
        Some(self.w.pure_named(&self.template(def), names))
    }

    /// `Splat` of an `Extract`, without the way through a scalar register.
    fn repeat_lane(&mut self, scalar: Value) -> Option<VReg> {
        let [vector, lane] = self.f.operands(scalar, &Op::Extract)?;
        let template = sized("dup zK.t, rB; tbl zD.t, {zA.t}, zK.t", self.f.elem(vector).bits());
        let operands = self.get_all(&[vector, lane]);
        Some(self.w.pure(&template, &operands))
    }

    /// `Lesser` and `Greater` give their second operand for a NaN and for equal zeros. Against a
    /// constant that is neither, one of the minimum or maximum instructions does the same.
    fn extreme(&mut self, inst: &Inst) -> Option<VReg> {
        let is_plain = |value| {
            let number = self.f.constant(value).map(|number| number.as_float());
            number.is_some_and(|x| !x.is_nan() && (x != 0.0 || inst.flags.contains(FpFlags::NSZ)))
        };
        let [a, b] = [inst.args[0], inst.args[1]];
        let (kind, operands) = if is_plain(a) || inst.flags.contains(FpFlags::NNAN | FpFlags::NSZ) {
            ("", self.get_all(&[a, b]))
        } else if is_plain(b) {
            ("nm", vec![self.get_quiet(a), self.get(b)])
        } else {
            return None;
        };
        let name = format!("f{}{kind}", if inst.op == Op::Lesser { "min" } else { "max" });
        Some(self.w.pure(&sized(&sve::commutative(&name), self.f.elem(a).bits()), &operands))
    }
}
