//! Path-sensitive questions about one iteration: what it does if some conditions are taken as given.

use crate::ir::*;
use crate::passes::support::conditions::{Conditions, arms};

/// How many values one question may look at, which keeps the pass linear.
const EFFORT: u32 = 400;

/// What an iteration adds to a carried value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Zero,
    Plus(Value),
    Minus(Value),
}

pub struct Cases<'a> {
    f: &'a Function,
    it: Loop<'a>,
    given: Conditions,
    effort: u32,
}

impl<'a> Cases<'a> {
    pub fn new(f: &'a Function, it: Loop<'a>) -> Self {
        Self { f, it, given: Conditions::default(), effort: 0 }
    }

    /// The loop-invariant step of carried value `k`, in the iterations that exit early if `stops`,
    /// and else in those that go on.
    pub fn step(&mut self, k: usize, stops: bool) -> Option<Step> {
        self.effort = EFFORT;
        let mut found = None;
        let agree = self.given_that(self.it.stop, stops, |cases| {
            cases.steps_agree(cases.it.carried[k], cases.it.next[k], stops, &mut found)
        });
        found.filter(|_| agree)
    }

    fn steps_agree(
        &mut self,
        carried: Value,
        next: Value,
        stops: bool,
        found: &mut Option<Step>,
    ) -> bool {
        if !self.spend() {
            return false;
        }
        if let Some((condition, arms)) =
            arms(self.f, next).filter(|_| self.f.is_inside(next, self.it.body))
        {
            return [true, false].into_iter().zip(arms).all(|(truth, arm)| {
                self.truth(condition) == Some(!truth)
                    || self.given_that(condition, truth, |cases| {
                        cases.derived_truth(cases.it.stop) == Some(!stops)
                            || cases.steps_agree(carried, arm, stops, found)
                    })
            });
        }
        let is_invariant = |value| !self.f.is_inside(value, self.it.body);
        let step = match self.f.def(next).map(|inst| (&inst.op, inst.args.as_slice())) {
            _ if next == carried => Step::Zero,
            Some((Op::Add, &[a, b])) if a == carried && is_invariant(b) => Step::Plus(b),
            Some((Op::Add, &[a, b])) if b == carried && is_invariant(a) => Step::Plus(a),
            Some((Op::Sub, &[a, b])) if a == carried && is_invariant(b) => Step::Minus(b),
            _ => return false,
        };
        *found.get_or_insert(step) == step
    }

    /// Whether an iteration in which `test` is `truth` does nothing but stop the loop.
    pub fn only_stops_if(&mut self, test: Value, truth: bool) -> bool {
        let it = self.it;
        self.effort = EFFORT * (1 + it.carried.len() as u32);
        self.given_that(test, truth, |cases| {
            cases.truth(it.stop) == Some(true)
                && it
                    .carried
                    .iter()
                    .zip(it.next)
                    .all(|(&carried, &next)| cases.chosen(next) == carried)
                && cases.is_idle(it.body)
        })
    }

    fn is_idle(&mut self, block: &Block) -> bool {
        self.f.insts(block).all(|inst| match inst.op {
            Op::If { .. } => {
                let truth = self.truth(inst.args[0]);
                let mut sides = inst.blocks.iter().zip([true, false]);
                sides.all(|(block, side)| truth == Some(!side) || self.is_idle(block))
            }
            Op::Load(_) => true,
            _ => inst.op.is_pure(),
        })
    }

    /// `value`, or the arm that it is known to be.
    fn chosen(&mut self, mut value: Value) -> Value {
        while let Some((condition, arms)) = arms(self.f, value)
            && let Some(truth) = self.truth(condition)
        {
            value = arms[usize::from(!truth)];
        }
        value
    }

    fn truth(&mut self, condition: Value) -> Option<bool> {
        self.given.truth(self.f, condition).or_else(|| self.derived_truth(condition))
    }

    /// The truth of `condition` as it follows from its operands.
    fn derived_truth(&mut self, condition: Value) -> Option<bool> {
        if let Some(constant) = self.f.constant(condition) {
            return Some(constant.is_true());
        }
        let inst = self.f.def(condition).filter(|_| self.spend())?;
        match inst.op {
            Op::Not => self.truth(inst.args[0]).map(|truth| !truth),
            Op::And | Op::Or => {
                let decisive = inst.op == Op::Or;
                match [self.truth(inst.args[0]), self.truth(inst.args[1])] {
                    both if both.contains(&Some(decisive)) => Some(decisive),
                    [first, second] => first.and(second),
                }
            }
            _ => {
                let arm = self.chosen(condition);
                (arm != condition).then(|| self.truth(arm)).flatten()
            }
        }
    }

    fn given_that<T>(
        &mut self,
        condition: Value,
        truth: bool,
        ask: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mark = self.given.mark();
        self.given.assume(self.f, condition, truth);
        let answer = ask(self);
        self.given.forget_since(mark);
        answer
    }

    fn spend(&mut self) -> bool {
        self.effort = self.effort.saturating_sub(1);
        self.effort > 0
    }
}
