//! Recognises the arithmetic of bitmaps.

use super::Analysis;
use super::recurrence::{BitPlace, Recurrence, Term};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Inst, Op, Value};
use crate::vectorize::if_conversion::condition_of;

impl<'a> Analysis<'a> {
    /// Looks through conversions that keep the number.
    pub fn unconverted(&self, mut value: Value) -> Value {
        while let Some([inner]) = self.f.operands(value, &Op::Convert)
            && !self.f.elem(inner).is_float()
            && self.f.range(inner).fits(self.f.elem(value))
        {
            value = inner;
        }
        value
    }

    /// Looks through conversions between integers, which keep the low eight bits.
    fn low_bits_of(&self, mut value: Value) -> Value {
        while let Some([inner]) = self.f.operands(value, &Op::Convert)
            && self.f.elem(inner).is_int()
        {
            value = inner;
        }
        value
    }

    pub fn counts_up(&self, line: &Polynomial) -> bool {
        self.uniformity.slope(line).and_then(|slope| slope.as_constant()) == Some(1)
    }

    /// Whether `value` is `index` modulo `period`, a power of two.
    pub fn is_low_bits(&self, value: Value, index: Value, period: u32) -> bool {
        self.f.operands(self.unconverted(value), &Op::And).is_some_and(|[whole, mask]| {
            self.f.int_constant(mask) == Some((period - 1).into())
                && self.polynomials.of(self.low_bits_of(whole)) == self.polynomials.of(index)
        })
    }

    /// If `value` is `(word >> position) & 1` or `word & (1 << position)`: those two, and whether it
    /// is the first.
    pub fn tested_bit(&self, value: Value) -> Option<(Value, Value, bool)> {
        let f = self.f;
        let [a, b] = f.operands(self.unconverted(value), &Op::And)?;
        let (word, position, is_lowest) = if f.int_constant(b) == Some(1) {
            let [word, position] = f.operands(self.low_bits_of(a), &Op::Shr)?;
            (word, position, true)
        } else {
            [[a, b], [b, a]].into_iter().find_map(|[word, bit]| {
                let [one, position] = f.operands(bit, &Op::Shl)?;
                (f.int_constant(one) == Some(1)).then_some((word, position, false))
            })?
        };
        let is_inside = f.range(position).within(0, i128::from(f.elem(word).bits()) - 1);
        is_inside.then(|| (self.unconverted(word), self.unconverted(position), is_lowest))
    }

    /// `term` as a flag and where it is shifted to.
    fn placed_flag(&self, term: &Term) -> Option<(Term, Value)> {
        let [flag, position] = self.f.operands(term.value, &Op::Shl)?;
        let last = i128::from(self.f.elem(flag).bits()) - 1;
        let is_bit = self.f.range(flag).within(0, 1) && self.f.range(position).within(0, last);
        (is_bit && !self.target.scalable)
            .then(|| (Term { value: flag, ..term.clone() }, self.unconverted(position)))
    }

    /// `word |= flag << position`
    pub(super) fn packed_bits(&self, slot: usize, term: &Term) -> Option<Recurrence<'a>> {
        let (term, position) = self.placed_flag(term)?;
        let place = match self.uniformity.slope(&self.polynomials.of(position))?.as_constant()? {
            1 => BitPlace::Rising(position),
            -1 => BitPlace::Falling(position),
            _ => return None,
        };
        Some(Recurrence::Bits { slot, term, place })
    }

    /// `word = (word << 1) | flag`, which nothing else reads.
    pub(super) fn shifted_bits(&self, slot: usize) -> Option<Recurrence<'a>> {
        let (f, word, next) = (self.f, self.l.carried[slot], self.l.next[slot]);
        let joins = f.def(next).filter(|inst| matches!(inst.op, Op::Or | Op::Add | Op::Xor))?;
        let is_doubled = |value: Value| {
            f.def(value).is_some_and(|inst| match inst.op {
                Op::Shl => inst.args[0] == word && f.int_constant(inst.args[1]) == Some(1),
                Op::Mul => inst.args[0] == word && f.int_constant(inst.args[1]) == Some(2),
                _ => false,
            })
        };
        let side = joins.args.iter().position(|&arg| is_doubled(arg))?;
        let term =
            Term { value: joins.args[1 - side], is_subtracted: false, conditions: Vec::new() };
        let is_private =
            [word, joins.args[side], next].iter().all(|link| self.use_counts[link.index()] == 1);
        (is_private
            && f.elem(word).is_int()
            && f.range(term.value).within(0, 1)
            && !self.target.scalable)
            .then_some(Recurrence::Bits { slot, term, place: BitPlace::Lowest })
    }

    /// `bitmap[i / n] |= flag << (i % n)` for words of `n` bits, if that is all of `statements`.
    pub(super) fn bitmap_update(&self, statements: &[&'a Inst]) -> Option<Recurrence<'a>> {
        let &[load, update, store] = statements else { return None };
        let array = store.op.writes().filter(|&array| load.op == Op::Load(array))?;
        let loaded = load.result();
        let side = update.args.iter().position(|&arg| arg == loaded && update.op == Op::Or)?;
        let mut term =
            Term { value: update.args[1 - side], is_subtracted: false, conditions: Vec::new() };
        condition_of(store)
            .into_iter()
            .for_each(|condition| self.add_condition(&mut term.conditions, condition, true));
        let (term, position) = self.placed_flag(&term)?;
        let (factor, index) = self.quotient(&self.polynomials.of(store.args[0]))?;
        let uses = self
            .f
            .walk(self.l.body)
            .filter(|inst| inst.op.reads().or(inst.op.writes()) == Some(array));
        let is_update = store.args[..2] == [load.args[0], update.result()]
            && [loaded, update.result()].iter().all(|value| self.use_counts[value.index()] == 1)
            && uses.count() == 2
            && factor == self.f.array(array).elem.bits()
            && self.is_low_bits(position, index, factor)
            && !self.has_exit();
        is_update.then_some(Recurrence::Bitmap { term, store })
    }
}
