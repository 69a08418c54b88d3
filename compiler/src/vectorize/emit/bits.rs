//! Bitmaps: masks that become bits of a word, and bits of a word that become masks.

use super::Emitter;
use crate::ir::{Inst, Op, Scalar, Value};
use crate::vectorize::legality::{AccessPattern, BitPlace, Term};

impl<'a> Emitter<'a> {
    /// The lanes of `part` that set a bit, as the low bits of a `u64`. With `reversed`, the first
    /// lane is the highest bit of all.
    fn set_bits(&mut self, term: &Term, reversed: bool, part: usize) -> Value {
        let flags = self.vector(self.body.of.unconverted(term.value), part);
        let is_mask = self.rw.b.elem(flags) == Scalar::Bool;
        let flags = if is_mask { flags } else { self.rw.b.op_int(Op::Ne, flags, 0) };
        let gate = self.gate(&term.conditions, part);
        let mut flags = self.both(gate, Some(flags)).unwrap_or(flags);
        if reversed {
            flags = self.op(Op::Reverse, &[flags]);
        }
        let bits = self.op(Op::MaskToBits, &[flags]);
        self.rw.b.op_int(
            Op::Shl,
            bits,
            if reversed { (64 - self.plan.lanes.min).into() } else { 0 },
        )
    }

    /// A shift of a `u64` by an index from 0 to 64.
    fn shift_out(&mut self, op: Op, word: Value, amount: Value) -> Value {
        let amount = self.rw.b.convert(amount, Scalar::U64);
        let half = self.rw.b.op_int(Op::Shr, amount, 1);
        [half, self.op(Op::Sub, &[amount, half])]
            .into_iter()
            .fold(word, |word, by| self.op(op.clone(), &[word, by]))
    }

    pub(super) fn advance_bits(&mut self, term: &Term, place: BitPlace, word: Value) -> Value {
        let elem = self.rw.b.elem(word);
        (0..self.parts.len()).fold(word, |mut word, part| {
            let bits = self.set_bits(term, !matches!(place, BitPlace::Rising(_)), part);
            let placed = match place {
                BitPlace::Rising(position) | BitPlace::Falling(position) => {
                    let first = self.first_lane(&self.body.of.polynomials.of(position), part);
                    let first = self.rw.b.convert(first, Scalar::U64);
                    let from_top = self.rw.b.op_int(Op::Xor, first, 63);
                    match place {
                        BitPlace::Rising(_) => self.op(Op::Shl, &[bits, first]),
                        _ => self.op(Op::Shr, &[bits, from_top]),
                    }
                }
                BitPlace::Lowest => {
                    let count = self.parts[part].count.unwrap_or_else(|| self.iterations(1));
                    let (wide, all) = (self.rw.b.convert(word, Scalar::U64), self.rw.b.index(64));
                    let (raised, unused) =
                        (self.shift_out(Op::Shl, wide, count), self.op(Op::Sub, &[all, count]));
                    word = self.rw.b.convert(raised, elem);
                    self.shift_out(Op::Shr, bits, unused)
                }
            };
            let placed = self.rw.b.convert(placed, elem);
            self.op(Op::Or, &[word, placed])
        })
    }

    /// Sets bits in the words of a bitmap in memory, as `store` does for one. A word in which the
    /// source might set none is not touched.
    pub(super) fn set_in_bitmap(&mut self, term: &Term, store: &'a Inst) {
        let (array, lanes) = (store.op.writes().expect("it is a store"), self.plan.lanes.min);
        let elem = self.body.of.f.array(array).elem;
        self.settle(Some(array));
        self.rw.stand_at(store);
        for part in 0..self.parts.len() {
            let (bits, (position, skipped)) =
                (self.set_bits(term, false, part), self.word_of(store, part));
            let bits = self.op(Op::Shl, &[bits, skipped]);
            let gate = self.gate(&term.conditions, part);
            let written = gate.map(|gate| self.op(Op::MaskToBits, &[gate]));
            for word in 0..lanes.div_ceil(elem.bits()) {
                let own = |e: &mut Self, bits: Value| {
                    let lowered = e.rw.b.op_int(Op::Shr, bits, (word * elem.bits()).into());
                    e.rw.b.convert(lowered, elem)
                };
                let is_written = written.map(|written| own(self, written));
                let is_written = match is_written {
                    Some(written) => self.rw.b.op_int(Op::Ne, written, 0),
                    None => self.rw.b.bool(true),
                };
                let update = |e: &mut Self| {
                    let position = e.rw.b.op_int(Op::Add, position, word.into());
                    let pair = [e.rw.b.typed(Op::Load(array), &[position], elem), own(e, bits)];
                    let updated = e.op(Op::Or, &pair);
                    e.rw.b.effect(Op::Store(array), &[position, updated]);
                    Vec::new()
                };
                self.branch(is_written, false, update, |_| Vec::new());
            }
        }
    }

    /// For an access that stays on each element for several iterations: the position of the first
    /// lane of `part`, and as a `u64` how many of those iterations lie before that lane.
    pub(super) fn word_of(&mut self, access: &Inst, part: usize) -> (Value, Value) {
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
    pub(super) fn bit_test(&mut self, inst: &Inst, part: usize) -> Option<Value> {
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
    pub(super) fn load_if_any(&mut self, load: &Inst, position: Value, part: usize) -> Value {
        let (count, elem) = (self.parts[part].count, self.body.of.f.elem(load.result()));
        let count = count.unwrap_or_else(|| self.iterations(1));
        let has_any = self.rw.b.op_int(Op::Ne, count, 0);
        let read = |e: &mut Self| vec![e.rw.b.typed(load.op.clone(), &[position], elem)];
        self.branch(has_any, false, read, |e| vec![e.rw.b.int(elem, 0)])[0]
    }
}
