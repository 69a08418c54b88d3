//! From `bool` values to inequalities, and back.

use super::{Exact, Facts, Undo};
use crate::ir::{Function, Interval, Op, Value};

/// The statement that `condition` has the value `truth`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal {
    pub condition: Value,
    pub truth: bool,
}

impl Literal {
    pub fn new(condition: Value, truth: bool) -> Self {
        Self { condition, truth }
    }

    pub fn negated(self) -> Self {
        Self { truth: !self.truth, ..self }
    }
}

/// How many `And`, `Or` and `Not` of one condition are looked into.
const MOST_CONNECTIVES: u32 = 32;

/// Literals that together say what `literal` does.
pub fn conjuncts(f: &Function, literal: Literal) -> Vec<Literal> {
    let (mut open, mut leaves, mut opened) = (vec![literal], Vec::new(), 0);
    while let Some(literal) = open.pop() {
        let inst = f.def(literal.condition).filter(|_| opened < MOST_CONNECTIVES);
        match (inst.map(|inst| (&inst.op, inst.args.as_slice())), literal.truth) {
            (Some((Op::Not, &[inner])), truth) => open.push(Literal::new(inner, !truth)),
            (Some((Op::And, &[a, b])), truth @ true) | (Some((Op::Or, &[a, b])), truth @ false) => {
                open.extend([Literal::new(b, truth), Literal::new(a, truth)]);
            }
            _ => {
                leaves.push(literal);
                continue;
            }
        }
        opened += 1;
    }
    leaves
}

impl<'a> Facts<'a> {
    pub fn assume(&mut self, literal: Literal) {
        self.refueled().learn(literal, 4);
    }

    /// The value of `condition` here, if it is known.
    pub fn decide(&mut self, condition: Value) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.implies(Literal::new(condition, truth)))
    }

    pub fn implies(&mut self, literal: Literal) -> bool {
        self.entails(literal, 4)
    }

    /// Inequalities that hold here exactly if `literal` does, if it compares integers.
    pub fn inequalities(&mut self, literal: Literal) -> Option<Vec<Exact>> {
        self.refueled().translate(literal)
    }

    /// The operation and operands of `condition`, if it compares scalar integers.
    pub fn comparison(&self, condition: Value) -> Option<(&'a Op, Value, Value)> {
        let inst = self.f.def(condition)?;
        let compares = matches!(inst.op, Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::InRange)
            && self.f.elem(inst.args[0]).is_int()
            && !self.f.ty(condition).is_vector();
        compares.then(|| (&inst.op, inst.args[0], inst.args[1]))
    }

    pub(super) fn learn(&mut self, literal: Literal, depth: u32) {
        for leaf in conjuncts(self.f, literal) {
            if self.truths.contains_key(&leaf.condition) {
                continue;
            }
            self.truths.insert(leaf.condition, leaf.truth);
            self.undo.push(Undo::Truth(leaf.condition));
            let inequalities = match self.comparison(leaf.condition) {
                Some((Op::InRange, subscript, extent)) if leaf.truth => {
                    let known = Interval::new(0, self.f.range(extent).high);
                    let subscript = self.exact_within(subscript, known);
                    Some(vec![subscript.below(&self.exact(extent)), subscript])
                }
                _ => self.translate(leaf),
            };
            for inequality in inequalities.into_iter().flatten() {
                self.record(inequality, 2);
            }
            if depth > 0 {
                self.learn_from_branch(leaf, depth - 1);
            }
        }
    }

    /// `a && b` is a branch that yields `false` on one side: if it is true, the other side ran.
    fn learn_from_branch(&mut self, literal: Literal, depth: u32) {
        let f = self.f;
        let branch = f.def(literal.condition).filter(|inst| matches!(inst.op, Op::If { .. }));
        let Some(branch) = branch else { return };
        let position = branch.results.iter().position(|&result| result == literal.condition);
        let yielded = |side: bool| position.map(|k| branch.blocks[usize::from(!side)].yields[k]);
        for side in [true, false] {
            if let (Some(taken), Some(other)) = (yielded(side), yielded(!side))
                && f.int_constant(other) == Some((!literal.truth).into())
            {
                self.learn(Literal::new(branch.args[0], side), depth);
                self.learn(Literal::new(taken, literal.truth), depth);
            }
        }
    }

    fn translate(&mut self, literal: Literal) -> Option<Vec<Exact>> {
        let (op, a, b) = self.comparison(literal.condition)?;
        let (a, b) = (self.exact(a), self.exact(b));
        let (at_most, at_least) = (&b - &a, &a - &b);
        Some(match (op, literal.truth) {
            (Op::Lt, true) => vec![at_most.plus(-1)],
            (Op::Lt, false) => vec![at_least],
            (Op::Le, true) => vec![at_most],
            (Op::Le, false) => vec![at_least.plus(-1)],
            (Op::Eq, true) | (Op::Ne, false) => vec![at_most, at_least],
            (Op::InRange, true) => vec![at_most.plus(-1), a],
            // What is left has two cases, so one of them must be out of the question.
            (Op::InRange, false) if self.holds(&a) => vec![at_least],
            (Op::InRange, false) => self.holds(&at_most.plus(-1)).then(|| vec![a.opposite()])?,
            _ if self.holds(&at_least) => vec![at_least.plus(-1)],
            _ => self.holds(&at_most).then(|| vec![at_most.plus(-1)])?,
        })
    }

    fn entails(&mut self, literal: Literal, depth: u32) -> bool {
        conjuncts(self.f, literal).into_iter().all(|leaf| {
            let constant = self.f.constant(leaf.condition).map(|number| number.is_true());
            if let Some(known) = constant.or_else(|| self.truths.get(&leaf.condition).copied()) {
                return known == leaf.truth;
            }
            match self.f.def(leaf.condition) {
                Some(inst) if matches!(inst.op, Op::And | Op::Or) => {
                    let is_choice = (inst.op == Op::Or) == leaf.truth;
                    let side = |&side| self.entails(Literal::new(side, leaf.truth), depth - 1);
                    is_choice && depth > 0 && inst.args.iter().any(side)
                }
                _ => self.entails_comparison(leaf),
            }
        })
    }

    fn entails_comparison(&mut self, literal: Literal) -> bool {
        let Some((op, a, b)) = self.comparison(literal.condition) else { return false };
        let (left, right) = (self.value(a), self.value(b));
        match (op, literal.truth) {
            (Op::InRange, true) => self.proves(&left) && self.proves(&left.below(&right)),
            (Op::InRange, false) => self.proves(&left.opposite()) || self.proves(&(&left - &right)),
            (Op::Eq, false) | (Op::Ne, true) => {
                self.proves(&left.below(&right)) || self.proves(&right.below(&left))
            }
            _ => self.inequalities(literal).is_some_and(|all| all.iter().all(|x| self.proves(x))),
        }
    }
}
