//! Recognises the arithmetic of bitmaps.

use super::Analysis;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Op, Value};

impl Analysis<'_> {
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
}
