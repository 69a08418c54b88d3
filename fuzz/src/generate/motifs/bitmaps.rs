//! Tests that are packed into words, and words that are read bit by bit, in either order.

use dslc::ir::Scalar;

use crate::generate::{Generator, INDEX, Ty};

impl Generator {
    fn word(&mut self) -> Scalar {
        Scalar::int(self.pick(&[8, 8, 16, 32, 64]), false)
    }

    /// The word that holds bit `at` of a bitmap, and the bit's place in it.
    fn bit_address(&mut self, at: &str, word: Scalar) -> (String, String) {
        let width = if self.mischievous() { 8 } else { word.bits() };
        let (number, bit) = match self.rng.bool() {
            true => (format!("{at} / {width}"), format!("({at} % {width})")),
            false => (format!("{at} >> {}", width.ilog2()), format!("({at} & {})", width - 1)),
        };
        let bit = if self.chance(25) { format!("({} - {bit})", width - 1) } else { bit };
        (number, format!("({bit} as {word})"))
    }

    /// The counter, now and then with an offset.
    fn bit_position(&mut self) -> String {
        let i = self.counter();
        match self.rng.u32(..12) {
            0 => format!("({} + {i})", self.distance()),
            1 | 2 => format!("({} + {i})", self.declare("from".into(), INDEX)),
            _ => i,
        }
    }

    fn is_set(&mut self, word: &str, bit: &str) -> String {
        self.pick(&[
            format!("(({word} >> {bit}) & 1) != 0"),
            format!("(({word} >> {bit}) & 1) == 1"),
            format!("({word} & (1 << {bit})) == 0"),
        ])
    }

    /// A condition on the iteration's bit.
    pub(in crate::generate) fn bit_test(&mut self) -> String {
        let (word, at) = (self.word(), self.bit_position());
        let (bitmap, (number, bit)) =
            (self.slice(Ty::Scalar(word), false), self.bit_address(&at, word));
        self.is_set(&format!("{bitmap}[{number}]"), &bit)
    }

    fn set_bit(&mut self, target: &str, word: Scalar, bit: &str, test: &str) -> String {
        self.pick(&[
            format!("if {test} {{\n{target} |= 1 << {bit};\n}}"),
            format!("{target} |= (({test}) as {word}) << {bit};"),
        ])
    }

    pub(super) fn pack_bits(&mut self) -> String {
        let (word, ty, i) = (self.word(), self.any_type(), self.counter());
        let (width, y) = (word.bits(), self.slice(Ty::Scalar(word), true));
        self.note_dependence();
        let form = self.rng.u32(..8);
        if form < 3 {
            let (at, test) = (self.bit_position(), self.condition(0));
            let (number, bit) = self.bit_address(&at, word);
            return self.set_bit(&format!("{y}[{number}]"), word, &bit, &test);
        }
        let (bits, b, test) = if form < 5 {
            (self.accumulator(Ty::Scalar(word)), i.clone(), self.condition(0))
        } else {
            let (b, x, limit) = (self.fresh("b"), self.slice(ty, false), self.invariant(ty));
            (self.fresh("bits"), b.clone(), format!("{x}[{width} * {i} + {b}] > {limit}"))
        };
        let set = match self.rng.u32(..4) {
            0 => format!("{bits} = ({bits} << 1) | ({test}) as {word};"),
            1 => self.set_bit(&bits, word, &format!("(({} - {b}) as {word})", width - 1), &test),
            _ => self.set_bit(&bits, word, &format!("({b} as {word})"), &test),
        };
        if form < 5 {
            return set;
        }
        format!(
            "let mut {bits}: {word} = 0;\nfor {b} in 0..{width} {{\n{set}\n}}\n{y}[{i}] = {bits};"
        )
    }

    /// An inner loop over the bits of a word.
    pub(super) fn unpack_bits(&mut self) -> String {
        let (word, ty, i, b) = (self.word(), self.any_type(), self.counter(), self.fresh("b"));
        let (bits, y, width) = (self.element(Ty::Scalar(word)), self.slice(ty, true), word.bits());
        self.note_dependence();
        let bit = if self.chance(30) { format!("({} - {b})", width - 1) } else { b.clone() };
        let (test, value) = (self.is_set(&bits, &format!("({bit} as {word})")), self.invariant(ty));
        format!(
            "for {b} in 0..{width} {{\nif {test} {{\n{y}[{width} * {i} + {b}] += {value};\n}}\n}}"
        )
    }
}
