//! Puts a `bool` into the flags, straight from the comparisons that give it.

use regalloc2::VReg;

use super::Selector;
use crate::emit::sve::code::BlockId;
use crate::emit::sve::writer::Names;
use crate::ir::{Inst, Op, Value};
use crate::target::sve::Condition;
use crate::target::sve::template::sized;

/// The most comparisons in one test. Each takes two names, and up to two registers.
const LONGEST_CHAIN: u8 = 4;

/// Instructions that set the flags, with names from `N` on.
struct Test {
    text: String,
    names: Names,
    comparisons: u8,
    condition: Condition,
}

impl Test {
    fn new(text: &str, operand: VReg, condition: Condition) -> Self {
        let names = Names::default().with(b'N', operand);
        Self { text: text.into(), names, comparisons: 1, condition }
    }
}

impl Selector<'_> {
    /// Ends the block, and returns those in which `value` is true and false.
    pub(super) fn branch_on(&mut self, value: Value) -> [BlockId; 2] {
        let (value, negated) = self.without_negation(value);
        let [yes, no] = match self.test(value, LONGEST_CHAIN) {
            Some(test) => {
                self.w.effect(&test.text, test.names);
                self.w.branch(test.condition, None)
            }
            None => {
                let word = self.get(value);
                self.w.branch(Condition::Ne, Some(word))
            }
        };
        if negated { [no, yes] } else { [yes, no] }
    }

    /// A scalar `Select`.
    pub(super) fn choose(&mut self, condition: Value, yes: Value, no: Value) -> Option<VReg> {
        let test = self.test(condition, LONGEST_CHAIN)?;
        let ty = self.f.elem(yes);
        let select = if ty.is_float() { "fcsel fD, fA, fB" } else { "csel rD, rA, rB" };
        let text = format!("{} & {}, {}", test.text, sized(select, ty.bits()), test.condition);
        let names = test.names.with(b'A', self.get(yes)).with(b'B', self.get(no));
        Some(self.w.pure_named(&text, names))
    }

    /// A scalar comparison whose result is needed in a register.
    pub(super) fn set_if(&mut self, inst: &Inst) -> Option<VReg> {
        let test = self.compare(inst, None)?;
        Some(self.w.pure_named(&format!("{} & cset wD, {}", test.text, test.condition), test.names))
    }

    /// What is under any number of `Not`, and whether that number is odd.
    pub(super) fn without_negation(&self, mut value: Value) -> (Value, bool) {
        let mut negated = false;
        while let Some([inner]) = self.f.operands(value, &Op::Not) {
            (value, negated) = (inner, !negated);
        }
        (value, negated)
    }

    /// At most `budget` comparisons that do better than a test of the register of `value`.
    fn test(&mut self, value: Value, budget: u8) -> Option<Test> {
        let (value, negated) = self.without_negation(value);
        let inst = self.f.def(value).filter(|_| self.depth_of(value) == self.w.depth())?;
        let test = match inst.op {
            Op::Any => Test::new("ptest gM, pN.b", self.get(inst.args[0]), Condition::ANY),
            Op::And | Op::Or if budget > 1 && self.uses[value.index()] == 1 => {
                self.chain(inst, budget)?
            }
            _ => self.compare(inst, None)?,
        };
        Some(Test { condition: test.condition.opposite_if(negated), ..test })
    }

    /// `And` or `Or` with a comparison, which is made only if the other operand leaves it open.
    fn chain(&mut self, inst: &Inst, budget: u8) -> Option<Test> {
        let comparison = |value| {
            let (value, negated) = self.without_negation(value);
            let def = self.foldable(value)?;
            Condition::of(&def.op, self.f.elem(*def.args.first()?)).map(|_| (def, negated))
        };
        let [a, b] = [inst.args[0], inst.args[1]];
        let (first, (second, negated)) =
            comparison(b).map(|b| (a, b)).or(comparison(a).map(|a| (b, a)))?;
        let first = (self.test(first, budget - 1))
            .unwrap_or_else(|| Test::new("cmp wN, #0", self.get(first), Condition::Ne));
        let is_or = inst.op == Op::Or;
        let open = Test { condition: first.condition.opposite_if(is_or), ..first };
        let test = self.compare(second, Some((open, is_or != negated)))?;
        Some(Test { condition: test.condition.opposite_if(negated), ..test })
    }

    /// The comparison `inst`. After an earlier test it is made only if that one holds, and else
    /// has the given outcome.
    fn compare(&mut self, inst: &Inst, earlier: Option<(Test, bool)>) -> Option<Test> {
        let &[mut a, mut b] = inst.args.as_slice() else { return None };
        let ty = self.f.elem(a);
        let mut condition = Condition::of(&inst.op, ty)?;
        if self.f.int_constant(a).is_some() {
            (a, b, condition) = (b, a, condition.mirrored());
        }
        let (comparisons, mut names) = earlier
            .as_ref()
            .map_or((0, Names::default()), |(test, _)| (test.comparisons, test.names));
        let (left, right) = (b'N' + 2 * comparisons, b'O' + 2 * comparisons);
        let (view, float) = if ty.is_float() { ('f', "f") } else { ('r', "") };
        let largest = if earlier.is_some() { 31 } else { 4095 };
        names = names.with(left, self.get(a));
        let operand = match self.f.constant(b) {
            Some(zero) if ty.is_float() && zero.as_float() == 0.0 && earlier.is_none() => {
                "#0.0".into()
            }
            Some(small) if !ty.is_float() && (0..=largest).contains(&small.as_int()) => {
                format!("#{}", small.as_int())
            }
            _ => {
                names = names.with(right, self.get(b));
                format!("{view}{}", char::from(right))
            }
        };
        let operands = sized(&format!("{view}{}, {operand}", char::from(left)), ty.bits());
        let text = match earlier {
            None => format!("{float}cmp {operands}"),
            Some((Test { text, condition: open, .. }, outcome)) => {
                let flags = condition.opposite_if(!outcome).witness();
                format!("{text} & {float}ccmp {operands}, #{flags}, {open}")
            }
        };
        Some(Test { text, names, comparisons: comparisons + 1, condition })
    }
}
