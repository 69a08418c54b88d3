//! Integer sums, each term added in the cheapest type that keeps the total.

use super::Emitter;
use crate::ir::{Combine, Function, Op, Scalar, Type, Value};
use crate::vectorize::legality::Term;

#[derive(Clone, Copy, Debug)]
enum Addend {
    /// Added lane by lane in this type, which is at least as wide as the sum.
    Plain(Value, Scalar),
    /// A value that fits this narrower type.
    Narrow(Value, Scalar),
    /// The product of two that fit these.
    Product([(Value, Scalar); 2]),
}

/// Terms share an accumulator if they have one type and one sign.
type Accumulator = (Type, bool);

fn fitting(f: &Function, value: Value, bits: u32) -> Option<Scalar> {
    [bits > 8, bits <= 8]
        .map(|signed| Scalar::int(bits, signed))
        .into_iter()
        .find(|&ty| f.range(value).fits(ty))
}

/// The width of the numbers that a condition is about.
fn mask_bits(f: &Function, mut condition: Value) -> Option<u32> {
    while f.elem(condition) == Scalar::Bool {
        condition = *f.def(condition).filter(|inst| inst.op.is_lanewise())?.args.first()?;
    }
    Some(f.elem(condition).bits())
}

impl Emitter<'_> {
    fn addend(&self, slot: usize, term: &Term) -> (Addend, Accumulator) {
        let (f, sum, lanes) = (self.body.of.f, self.slot_type(slot), self.plan.lanes);
        let value = self.body.of.unconverted(term.value);
        // Sums that hold as many bits as a vector of narrow values.
        let sums = |bits: u32| {
            let min = lanes.min * bits / sum.bits();
            (bits < sum.bits() && min > 0).then(|| Type::Vector(sum, lanes.with_min(min)))
        };
        let product = || {
            let [x, y] =
                f.operands(value, &Op::Mul)?.map(|factor| self.body.of.unconverted(factor));
            let is_exact = f.elem(value).bits() >= sum.bits()
                || f.range(x).times(f.range(y)).fits(f.elem(value));
            [8, 16].into_iter().filter(|_| is_exact && sum.bits() >= 32).find_map(|bits| {
                Some((
                    Addend::Product([(x, fitting(f, x, bits)?), (y, fitting(f, y, bits)?)]),
                    sums(bits)?,
                ))
            })
        };
        let narrow = || {
            let bits = match term.conditions.first() {
                _ if f.elem(value) == Scalar::Bool => {
                    mask_bits(f, value).unwrap_or(self.mask_numbers().bits())
                }
                Some(&(condition, _)) if !self.varies(value) => {
                    mask_bits(f, condition).unwrap_or(self.mask_numbers().bits())
                }
                _ => f.elem(value).bits(),
            };
            Some((Addend::Narrow(value, fitting(f, value, bits)?), sums(bits)?))
        };
        let plain = || {
            let wide = f.operands(term.value, &Op::Convert).map(|[wide]| wide);
            let wide =
                wide.filter(|&wide| f.elem(wide).is_int() && f.elem(wide).bits() > sum.bits());
            let value = wide.unwrap_or(term.value);
            (Addend::Plain(value, f.elem(value)), self.vector_of(f.elem(value)))
        };
        let (addend, ty) = product().or_else(narrow).unwrap_or_else(plain);
        (addend, (ty, term.is_subtracted))
    }

    fn accumulators(&self, slot: usize, terms: &[Term]) -> Vec<Accumulator> {
        let mut all: Vec<_> = terms.iter().map(|term| self.addend(slot, term).1).collect();
        all.sort();
        all.dedup();
        all
    }

    pub(super) fn begin_sum(&mut self, slot: usize, terms: &[Term]) -> Vec<Value> {
        self.accumulators(slot, terms).into_iter().map(|(ty, _)| self.rw.b.int(ty, 0)).collect()
    }

    /// `value` as `elem` in the lanes where the term counts, and zero in the others.
    fn gated(&mut self, term: &Term, value: Value, elem: Scalar, part: usize) -> Value {
        let (lanes, gate, ty) =
            (self.vector(value, part), self.gate(&term.conditions, part), self.vector_of(elem));
        let (lanes, zero) = (self.rw.b.convert(lanes, elem), self.rw.b.int(ty, 0));
        self.blend(gate, lanes, zero)
    }

    pub(super) fn advance_sum(
        &mut self,
        slot: usize,
        terms: &[Term],
        mut sums: Vec<Value>,
    ) -> Vec<Value> {
        let accumulators = self.accumulators(slot, terms);
        for term in terms {
            let (addend, accumulator) = self.addend(slot, term);
            let sum = &mut sums[accumulators.partition_point(|other| *other < accumulator)];
            // The step's own total stays off the chain that runs through the steps.
            let mut total = self.rw.b.int(accumulator.0, 0);
            match addend {
                // In a register, a true lane is minus one.
                Addend::Plain(value, _) if self.body.of.f.int_constant(value) == Some(1) => {
                    let [all, none] = [-1, 0].map(|n| self.rw.b.int(accumulator.0, n));
                    let parts = self.each_part(|e, part| {
                        let gate = e.gate(&term.conditions, part);
                        e.blend(gate, all, none)
                    });
                    let negated = self.tree(&Op::Add, &parts);
                    total = self.op(Op::Neg, &[negated]);
                }
                Addend::Plain(value, elem) => {
                    let parts = self.each_part(|e, part| e.gated(term, value, elem, part));
                    total = self.tree(&Op::Add, &parts);
                }
                Addend::Narrow(value, elem) => {
                    let mut parts = self.each_part(|e, part| e.gated(term, value, elem, part));
                    let ranges = parts.iter().map(|&part| self.rw.b.range(part));
                    if ranges.reduce(|a, b| a.plus(b)).is_some_and(|range| range.fits(elem)) {
                        parts = vec![self.tree(&Op::Add, &parts)];
                    }
                    total = parts
                        .into_iter()
                        .fold(total, |total, part| self.op(Op::WideningSum, &[total, part]));
                }
                Addend::Product([(x, x_type), (y, y_type)]) => {
                    for part in 0..self.parts.len() {
                        let (x, y) = (self.gated(term, x, x_type, part), self.vector(y, part));
                        let y = self.rw.b.convert(y, y_type);
                        total = self.op(Op::WideningDot, &[total, x, y]);
                    }
                }
            }
            *sum = self.op(Op::Add, &[*sum, total]);
        }
        sums
    }

    pub(super) fn end_sum(&mut self, slot: usize, terms: &[Term], sums: &[Value]) -> Value {
        let (elem, accumulators) = (self.slot_type(slot), self.accumulators(slot, terms));
        accumulators.into_iter().zip(sums).fold(
            self.initial[slot],
            |total, ((_, is_subtracted), &lanes)| {
                let sum = self.op(Op::Reduce(Combine::Add), &[lanes]);
                let sum = self.rw.b.convert(sum, elem);
                self.op(if is_subtracted { Op::Sub } else { Op::Add }, &[total, sum])
            },
        )
    }
}
