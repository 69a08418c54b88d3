//! What an atom's own operation says about it.

use super::{Bound, Exact, Facts, Literal};
use crate::ir::{Op, Type, Value};

/// One of the two things that an atom is equal to.
enum Case {
    Value(Value),
    Number(i128),
    /// The most that a loop's counter reaches by a step: `end - 1 + step`.
    PastEnd {
        end: Value,
        step: Value,
    },
}

impl Facts<'_> {
    /// Inequalities between `atom` and its operands. Those of a minimum, a maximum or a quotient
    /// say all that there is to say on the sides that they bound.
    pub fn definition(&mut self, atom: Value) -> Vec<Exact> {
        self.refueled().implied_by_definition(atom)
    }

    pub(super) fn implied_by_definition(&mut self, atom: Value) -> Vec<Exact> {
        let f = self.f;
        let Some(inst) = f.def(atom).filter(|_| self.fuel > 0) else { return Vec::new() };
        let this = Exact::atom(atom);
        let (&[a, b, ..], true) = (inst.args.as_slice(), inst.results[0] == atom) else {
            return Vec::new();
        };
        self.fuel -= 1;
        match inst.op {
            Op::Min => vec![&self.exact(a) - &this, &self.exact(b) - &this],
            Op::Max => vec![&this - &self.exact(a), &this - &self.exact(b)],
            Op::Shr | Op::Div => self.quotient(&this, &inst.op, a, b),
            Op::Rem => {
                let (a, b) = (self.exact(a), self.exact(b));
                let mut known = Vec::new();
                if self.holds(&b.plus(-1)) {
                    known.push(this.below(&b));
                }
                if self.holds(&a) {
                    known.extend([&a - &this, this]);
                }
                known
            }
            Op::And => {
                let mut known = Vec::new();
                let clears_sign = self.is_thorough && f.int_constant(b) == Some(i64::MAX.into());
                for operand in [self.exact(b), self.exact(a)] {
                    if self.holds(&operand) {
                        if clears_sign && operand.as_constant().is_none() && f.ty(a) == Type::INDEX
                        {
                            known.push(&this - &operand);
                        }
                        known.extend([&operand - &this, this.clone()]);
                    }
                }
                known
            }
            Op::Select if self.is_thorough => {
                let (yes, no) = (self.exact(b), self.exact(inst.args[2]));
                let ordered =
                    [(&yes, &no), (&no, &yes)].into_iter().find(|(x, y)| self.holds(&(*y - *x)));
                ordered.map_or(Vec::new(), |(low, high)| vec![&this - low, high - &this])
            }
            // The counter that a loop ends with.
            Op::Loop(_) => {
                let (start, end) = (self.exact(a), self.exact(b));
                let is_bounded =
                    f.int_constant(inst.args[2]) == Some(1) && self.holds(&(&end - &start));
                [&this - &start].into_iter().chain(is_bounded.then(|| &end - &this)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn quotient(&mut self, this: &Exact, op: &Op, a: Value, b: Value) -> Vec<Exact> {
        let (dividend, bits) = (self.exact(a), self.f.elem(a).bits());
        let divisor = match (op, self.f.int_constant(b)) {
            (Op::Shr, Some(amount)) => 1 << amount.rem_euclid(bits.into()),
            (Op::Div, Some(divisor @ 1..)) => divisor,
            _ => {
                let divisor = self.exact(b);
                let shrinks =
                    self.holds(&dividend) && (*op == Op::Shr || self.holds(&divisor.plus(-1)));
                return if shrinks { vec![&dividend - this, this.clone()] } else { Vec::new() };
            }
        };
        let remainder = &dividend - &this.times(divisor);
        let rounds_down = *op == Op::Shr || self.holds(&dividend);
        let least = if rounds_down { 0 } else { 1 - divisor };
        vec![remainder.plus(-least), remainder.below(&Exact::constant(divisor))]
    }

    /// Whether `bound` fails for each of the operands that `atom` may be equal to.
    pub(super) fn refutes_each_case(&mut self, atom: Value, bound: &Bound) -> bool {
        let Some(inst) = self.f.def(atom) else { return false };
        let sides = |condition| [true, false].map(|truth| Some(Literal::new(condition, truth)));
        let (cases, given) = match (&inst.op, inst.args.as_slice(), bound.is_lower) {
            (Op::Min, &[a, b], false) | (Op::Max, &[a, b], true) => {
                ([a, b].map(Case::Value), [None, None])
            }
            (Op::Select, &[condition, yes, no], _) => {
                ([yes, no].map(Case::Value), sides(condition))
            }
            (Op::Convert, &[flag], _) if self.f.ty(flag) == Type::BOOL => {
                ([1, 0].map(Case::Number), sides(flag))
            }
            (Op::If { .. }, &[condition], _) if self.is_thorough => {
                let slot = inst.results.iter().take_while(|&&result| result != atom).count();
                ([0, 1].map(|side| Case::Value(inst.blocks[side].yields[slot])), sides(condition))
            }
            (Op::Loop(_), &[start, end, step, ..], true)
                if self.is_thorough && inst.results[0] == atom =>
            {
                ([Case::Value(start), Case::PastEnd { end, step }], [None, None])
            }
            _ => return false,
        };
        cases.into_iter().zip(given).all(|(case, given)| {
            let is_ruled_out = |it: Literal| self.truths.get(&it.condition) == Some(&!it.truth);
            if given.is_some_and(is_ruled_out) {
                return true;
            }
            let mark = self.mark();
            given.into_iter().for_each(|literal| self.learn(literal, 0));
            let case = match case {
                Case::Value(value) => self.exact(value),
                Case::Number(number) => Exact::constant(number),
                Case::PastEnd { end, step } => (&self.exact(end) + &self.exact(step)).plus(-1),
            };
            let refuted = self.refutes(&bound.at(&case).reduced());
            self.forget(mark);
            refuted
        })
    }
}
