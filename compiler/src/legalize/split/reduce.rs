//! Horizontal operations: reductions, ordered sums, widening sums and dot products.

use super::{BLOCK_BITS, Splitter};
use crate::ir::{Combine, FpFlags, Inst, Lanes, MachineOp, Op, Scalar};
use crate::legalize::bounds::Bounds;
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expand::widths::{pairs, sum_adjacent};
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;

impl<'m> Splitter<'m> {
    /// An instruction that makes a scalar of vectors.
    pub(super) fn summarize(&self, inst: &Inst) -> Expr<'m> {
        if inst.op == Op::OrderedSum {
            return self.ordered_sum(inst);
        }
        let vector = self.vector(inst.args[0]);
        match inst.op {
            Op::Extract => vector.extract(self.scalar(inst.args[1])),
            Op::Reduce(combine) if vector.elem() == Scalar::Bool => match combine {
                Combine::Or | Combine::Max => vector.query(&Op::Any),
                Combine::Xor => (vector.query(&Op::CountTrue) & 1).equals(1),
                _ => !vector.map(|part| !part).query(&Op::Any),
            },
            Op::Reduce(combine) => vector.reduce(combine),
            Op::MaskToBits => vector.bits(),
            _ => vector.query(&inst.op),
        }
    }

    fn ordered_sum(&self, inst: &Inst) -> Expr<'m> {
        let (m, terms) = (self.m, self.vector(inst.args[1]));
        let mask = inst.args.get(2).map(|&mask| self.vector_at(mask, terms.width()));
        let nothing = m.number(terms.parts[0].ty(), Combine::Add.identity(terms.elem()));
        (0..terms.parts.len()).fold(self.scalar(inst.args[0]), |sum, k| {
            let (part, mask) = (terms.part(k), mask.as_ref().map(|mask| mask.part(k)));
            let masked = |mask: &Wide<'m>| {
                m.native(
                    Op::OrderedSum,
                    &[sum, part.parts[0], mask.zero_padded().parts[0]],
                    sum.ty(),
                )
            };
            if let Some(sum) = mask.as_ref().filter(|_| m.target.predicated).and_then(masked) {
                return sum;
            }
            let part =
                part.map(|x| mask.as_ref().map_or(x, |mask| mask.parts[0].select(x, nothing)));
            if nothing.has(Op::OrderedSum) {
                return m.verbatim(Op::OrderedSum, &[sum, part.padded(nothing).parts[0]], sum.ty());
            }
            (0..part.lanes.min).fold(sum, |sum, j| sum + part.extract(m.index(j)))
        })
    }

    /// `WideningSum` or `WideningDot`. Sums and terms have as many registers.
    pub(super) fn accumulate(&self, inst: &Inst) -> Wide<'m> {
        let (m, sums) = (self.m, self.vector(inst.args[0]));
        let terms = |value| self.vector(value).zero_padded();
        let gap = self.f.operands(inst.args[1], &Op::AbsDiff).filter(|&[a, _]| {
            inst.op == Op::WideningSum
                && m.has(MachineOp::SumAbsDiff, &[self.f.elem(a), sums.elem()])
        });
        let operands = gap.as_ref().map_or(&inst.args[1..], |operands| operands);
        let operands: Vec<_> = operands.iter().map(|&operand| terms(operand)).collect();
        let add = |sums: Expr<'m>, k: usize| {
            let (x, y) = (operands[0].parts[k], operands[operands.len() - 1].parts[k]);
            match inst.op {
                Op::WideningDot => dot(sums, x, y),
                _ if gap.is_some() => m.verbatim(MachineOp::SumAbsDiff, &[sums, x, y], sums.ty()),
                _ => {
                    let x = if x.range().low >= 0 && x.width() == 8 { x.unsigned() } else { x };
                    let native = m.native(Op::WideningSum, &[sums, x], sums.ty());
                    native.unwrap_or_else(|| sums + sum_adjacent(x, sums.elem()))
                }
            }
        };
        let block = Lanes { min: BLOCK_BITS / sums.width(), ..sums.lanes };
        if sums.lanes.scalable || sums.lanes >= block {
            return m.wide(sums.lanes, sums.width(), |k, _| add(sums.parts[k], k));
        }
        // Only the total is defined, so a term may be added to any lane of its 128-bit block.
        let spread = Wide { lanes: block, parts: vec![add(sums.parts[0].like(0), 0)] };
        sums.map(|part| part + spread.fold_to(sums.lanes.min, &Op::Add))
    }
}

fn dot<'m>(sums: Expr<'m>, x: Expr<'m>, y: Expr<'m>) -> Expr<'m> {
    let m = sums.m;
    // A factor that is small and not negative may count as either kind.
    let readings = |x: Expr<'m>| {
        let kinds = [x.elem(), x.elem().signed(), x.elem().unsigned()];
        kinds.into_iter().filter(move |&elem| x.range().fits(elem))
    };
    for (x, y) in [(x, y), (y, x)] {
        let mut kinds = readings(x).flat_map(|a| readings(y).map(move |b| (a, b)));
        if let Some((a, b)) = kinds.find(|&(a, b)| m.has(Op::WideningDot, &[a, b, sums.elem()])) {
            return m.verbatim(Op::WideningDot, &[sums, x.view(a), y.view(b)], sums.ty());
        }
    }
    if sums.width() == 64 && x.width() == 8 {
        let words = dot(m.int(m.register(Scalar::I32), 0), x, y);
        return sums + sum_adjacent(words, sums.elem());
    }
    let are_shorts =
        x.width() == 16 && [x, y].iter().all(|factor| factor.range().fits(Scalar::I16));
    if sums.width() == 64 && are_shorts && m.has(MachineOp::DotAdjacent, &[Scalar::I16]) {
        let words =
            m.verbatim(MachineOp::DotAdjacent, &[x.signed(), y.signed()], m.register(Scalar::I32));
        // The one sum that does not fit is 2^31.
        return match x.value == y.value {
            true => sums + sum_adjacent(words.unsigned(), sums.elem()),
            false => sums + (sum_adjacent(words - 1, sums.elem()) + 2),
        };
    }
    pairs(x).into_iter().zip(pairs(y)).fold(sums, |sums, (x, y)| match x.width() == sums.width() {
        true => sums + (x * y.view(x.elem())).view(sums.elem()),
        false => dot(sums, x, y),
    })
}

impl<'m> Wide<'m> {
    /// One register from all, by a halving tree.
    pub(super) fn combine_parts(&self, op: &Op) -> Expr<'m> {
        let mut parts = self.parts.clone();
        while parts.len() > 1 {
            let upper = parts.split_off(parts.len() / 2);
            parts.iter_mut().zip(upper).for_each(|(low, high)| *low = low.with(op.clone(), high));
        }
        parts[0]
    }

    pub(super) fn reduce(&self, combine: Combine) -> Expr<'m> {
        let (m, elem) = (self.m(), self.elem());
        let x = self.combine_parts(&combine.op());
        if x.has(Op::Reduce(combine)) && (self.is_full() || m.target.scalable) {
            let last = Self { lanes: self.live(), parts: vec![x] };
            let padded = last.padded(m.number(x.ty(), combine.identity(elem)));
            let total = m.verbatim(Op::Reduce(combine), &padded.parts, elem);
            let is_sum = combine == Combine::Add && elem.is_float();
            if is_sum && m.target.scalable && !m.flags.get().contains(FpFlags::NSZ) {
                // The instruction makes the number of lanes up to a power of two with +0.
                let counts = padded.parts[0].signed().differs(elem.signed().lowest());
                return m
                    .op(Op::Any, &[counts])
                    .select(total, m.number(elem, combine.identity(elem)));
            }
            return total;
        }
        assert!(!self.lanes.scalable, "a scalable reduction has a row");
        self.fold_to(1, &combine.op()).lane(m.index(0))
    }

    /// A register whose first `count` lanes combine all, by a halving tree.
    fn fold_to(&self, count: u32, op: &Op) -> Expr<'m> {
        let (m, elem) = (self.m(), self.elem());
        let halves = (count.ilog2()..self.live().min.ilog2()).rev().map(|k| 1 << k);
        halves.fold(self.combine_parts(op), |x, half| {
            // With these choices for the other lanes, no shuffle crosses more blocks than it must.
            let (size, is_block) = (m.lanes_of(elem.bits()), half * elem.bits() >= BLOCK_BITS);
            let source = |j: u32| if is_block && j >= half { size + j } else { j ^ half };
            let upper = shuffle(&[x, x.like(0)], size, |j| Some(source(j)));
            if elem.is_float() {
                let known = Bounds::of(x);
                m.assumed.borrow_mut().insert(upper.value, known);
            }
            m.with_live_bits(half * elem.bits(), || x.with(op.clone(), upper))
        })
    }

    pub(super) fn extract(&self, lane: Expr<'m>) -> Expr<'m> {
        let size = self.live().min;
        match lane.constant().map(|lane| lane.bits() as u32 % self.lanes.min) {
            _ if self.parts.len() == 1 => self.parts[0].lane(lane),
            Some(j) => self.parts[(j / size) as usize].lane(lane.like(j % size)),
            None => {
                let from = |k: usize| self.parts[k].lane(lane & (size - 1));
                (1..self.parts.len())
                    .fold(from(0), |found, k| lane.below(self.start(k)).select(found, from(k)))
            }
        }
    }
}
