//! What follows from knowing that a condition holds, or does not.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::ir::{Function, Op, Value};

/// How far one assumption is followed, which keeps a long chain of `&&` linear.
const MOST_CONSEQUENCES: usize = 24;

/// The part that a condition has in common with its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Question {
    Less(Value, Value),
    Equal(Value, Value),
    Other(Value),
}

/// The question that `condition` asks, and the answer that makes it true.
fn question(f: &Function, condition: Value) -> (Question, bool) {
    let Some(inst) = f.def(condition) else { return (Question::Other(condition), true) };
    match (&inst.op, inst.args.as_slice()) {
        (Op::Not, &[inner]) => {
            let (question, answer) = question(f, inner);
            (question, !answer)
        }
        (Op::Lt, &[a, b]) => (Question::Less(a, b), true),
        (Op::Le, &[a, b]) if !f.elem(a).is_float() => (Question::Less(b, a), false),
        (Op::Eq | Op::Ne, &[a, b]) => (Question::Equal(a, b), inst.op == Op::Eq),
        _ => (Question::Other(condition), true),
    }
}

pub fn are_opposite(f: &Function, a: Value, b: Value) -> bool {
    let ((first, yes), (second, no)) = (question(f, a), question(f, b));
    first == second && yes != no
}

/// The conditions that are known at some point of a function.
#[derive(Debug, Default)]
pub struct Conditions {
    answers: FxHashMap<Question, bool>,
    learned: Vec<Question>,
}

impl Conditions {
    pub fn truth(&self, f: &Function, condition: Value) -> Option<bool> {
        if let Some(constant) = f.constant(condition) {
            return Some(constant.is_true());
        }
        let (question, answer) = question(f, condition);
        self.answers.get(&question).map(|&known| known == answer)
    }

    pub fn assume(&mut self, f: &Function, condition: Value, truth: bool) {
        let mut pending = vec![(condition, truth)];
        for _ in 0..MOST_CONSEQUENCES {
            let Some((condition, truth)) = pending.pop() else { break };
            if self.truth(f, condition).is_none() {
                let (question, answer) = question(f, condition);
                self.answers.insert(question, answer == truth);
                self.learned.push(question);
                pending.extend(consequences(f, condition, truth));
            }
        }
    }

    /// Assumes that the integer `a` is less than `b`.
    pub fn assume_less(&mut self, a: Value, b: Value) {
        if let Entry::Vacant(answer) = self.answers.entry(Question::Less(a, b)) {
            answer.insert(true);
            self.learned.push(Question::Less(a, b));
        }
    }

    /// A point to come back to with [`Self::forget_since`].
    pub fn mark(&self) -> usize {
        self.learned.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for question in self.learned.drain(mark..) {
            self.answers.remove(&question);
        }
    }
}

fn consequences(f: &Function, condition: Value, truth: bool) -> Vec<(Value, bool)> {
    let Some(inst) = f.def(condition) else { return Vec::new() };
    match (&inst.op, truth) {
        (Op::And, true) | (Op::Or, false) => inst.args.iter().map(|&arg| (arg, truth)).collect(),
        (Op::Not, _) => vec![(inst.args[0], !truth)],
        // A branch that yields the other constant was not taken.
        (Op::If { .. }, _) => {
            let arms = arms(f, condition).map(|(_, arms)| arms).into_iter().flatten();
            let untaken =
                arms.map(|arm| f.int_constant(arm)).position(|arm| arm == Some((!truth).into()));
            untaken.map(|side| (inst.args[0], side == 1)).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// The condition and the two values that `value` is chosen from, by a `Select` or an `If`.
pub fn arms(f: &Function, value: Value) -> Option<(Value, [Value; 2])> {
    let inst = f.def(value)?;
    match inst.op {
        Op::Select => Some((inst.args[0], [inst.args[1], inst.args[2]])),
        Op::If { .. } => {
            // Results are numbered consecutively.
            let position = value.index() - inst.result().index();
            Some((inst.args[0], [0, 1].map(|side| inst.blocks[side].yields[position])))
        }
        _ => None,
    }
}
