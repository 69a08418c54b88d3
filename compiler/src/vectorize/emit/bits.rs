//! Tests of consecutive bits, which become a mask without a shift in each lane.

use super::Emitter;
use crate::ir::{Inst, Op, Scalar, Value};
use crate::vectorize::legality::AccessPattern;

impl Emitter<'_> {
    /// For an access that stays on each element for several iterations: the position of the first
    /// lane of `part`, and as a `u64` how many of those iterations lie before that lane.
    pub fn word_of(&mut self, access: &Inst, part: usize) -> (Value, Value) {
        let &AccessPattern::Repeated { factor, index } = self.body.patterns.pattern(access) else {
            unreachable!("the access moves with each iteration")
        };
        let (base, _) =
            self.body.of.polynomials.of(access.args[0]).partition(|atom| !self.varies(atom));
        let first = self.first_lane(&self.body.of.polynomials.of(index), part);
        let terms = [
            self.evaluate(&base, self.base),
            self.rw.b.op_int(Op::Shr, first, factor.ilog2().into()),
        ];
        let within = if self.plan.lanes.min < factor { factor - 1 } else { 0 };
        let skipped = self.rw.b.op_int(Op::And, first, within.into());
        (self.op(Op::Add, &terms), self.rw.b.convert(skipped, Scalar::U64))
    }

    /// `inst` as a mask or its numbers, if it tests consecutive bits of a word or a bitmap.
    pub fn bit_test(&mut self, inst: &Inst, part: usize) -> Option<Value> {
        let (of, lanes) = (&self.body.of, self.plan.lanes);
        if lanes.scalable || lanes.min > 64 {
            return None;
        }
        let (tested, wanted) = match inst.op {
            Op::And => (inst.result(), None),
            Op::Eq | Op::Ne => (inst.args[0], Some(of.f.int_constant(inst.args[1])?)),
            _ => return None,
        };
        let (word, position, is_lowest) = of.tested_bit(tested)?;
        let is_set = match wanted {
            None | Some(1) if is_lowest => inst.op != Op::Ne,
            Some(0) => inst.op == Op::Ne,
            _ => return None,
        };
        let bits = self.bits_from(word, position, part)?;
        let mask = self.rw.b.typed(Op::MaskFromBits, &[bits], self.vector_of(Scalar::Bool));
        let mask = if is_set { mask } else { self.op(Op::Not, &[mask]) };
        Some(self.rw.b.convert(mask, of.f.elem(inst.result())))
    }

    /// The bit of `word` at `position` for each lane of `part`, from the lowest bit of a `u64` on.
    fn bits_from(&mut self, word: Value, position: Value, part: usize) -> Option<Value> {
        let of = &self.body.of;
        let unsigned = |e: &mut Self, word: Value| {
            let plain = e.rw.b.convert(word, e.rw.b.elem(word).unsigned());
            e.rw.b.convert(plain, Scalar::U64)
        };
        if !self.varies(word) {
            let line = self.line(position).filter(|line| of.counts_up(line))?;
            let last = i128::from(of.f.elem(word).bits()) - 1;
            of.f.range(position).within(0, last).then_some(())?;
            let (word, first) = (self.rw.get(word), self.first_lane(&line, part));
            let pair = [unsigned(self, word), self.rw.b.convert(first, Scalar::U64)];
            return Some(self.op(Op::Shr, &pair));
        }
        let load = of.f.def(word).filter(|inst| inst.op.reads().is_some())?;
        let elem = of.f.elem(word);
        let &AccessPattern::Repeated { factor, index } = self.body.patterns.pattern(load) else {
            return None;
        };
        let words = self.plan.lanes.min.div_ceil(factor);
        let is_whole = self.parts[part].count.is_none();
        (factor == elem.bits()
            && of.is_low_bits(position, index, factor)
            && (is_whole || words == 1))
            .then_some(())?;
        let (first, skipped) = self.word_of(load, part);
        let each = (0..words).map(|k| {
            let position = self.rw.b.op_int(Op::Add, first, k.into());
            let word = self.load_if_any(load, position, part);
            let word = unsigned(self, word);
            self.rw.b.op_int(Op::Shl, word, (k * factor).into())
        });
        let words: Vec<Value> = each.collect();
        let bits = self.tree(&Op::Or, &words);
        Some(self.op(Op::Shr, &[bits, skipped]))
    }

    /// The element at `position` of the array that `load` reads, unless `part` has no iteration.
    pub fn load_if_any(&mut self, load: &Inst, position: Value, part: usize) -> Value {
        let (count, elem) = (self.parts[part].count, self.body.of.f.elem(load.result()));
        let count = count.unwrap_or_else(|| self.iterations(1));
        let has_any = self.rw.b.op_int(Op::Ne, count, 0);
        let read = |e: &mut Self| vec![e.rw.b.typed(load.op.clone(), &[position], elem)];
        self.branch(has_any, false, read, |e| vec![e.rw.b.int(elem, 0)])[0]
    }
}
