//! Recognises the count of the iterations that have an argmin's best key, however it is spelled:
//!
//! ```text
//! if x[i] < best { best = x[i]; count = 1; } else if x[i] == best { count += 1; }
//! ```
//!
//! The count's next value is worked out for each way in which the key can compare with the best.

use std::cmp::Ordering;

use super::argmin::Key;
use crate::ir::{Op, Scalar, Value};
use crate::vectorize::legality::{Analysis, Condition};

/// How many operations deep a count or a condition is followed.
const MAX_DEPTH: u32 = 6;

/// Whether `slot` counts the ties for `key`, among the iterations in which `conditions` hold.
pub fn counts_ties(of: &Analysis<'_>, slot: usize, key: Key, conditions: &[Condition]) -> bool {
    let next = |assumed: &[Condition], outcome| {
        Case { of, slot, key, assumed, outcome }.count(of.l.next[slot], MAX_DEPTH)
    };
    let kept = Some(Count { keeps: true, adds: 0 });
    of.f.elem(of.l.carried[slot]).is_int()
        && next(conditions, Outcome::Better) == Some(Count { keeps: false, adds: 1 })
        && next(conditions, Outcome::Tied) == Some(Count { keeps: true, adds: 1 })
        && next(conditions, Outcome::Worse) == kept
        && (of.f.elem(key.value).is_int() || next(conditions, Outcome::Unordered) == kept)
        && conditions.iter().all(|&(it, truth)| next(&[(it, !truth)], Outcome::Unknown) == kept)
}

/// How an iteration's key compares with the best before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Better,
    Tied,
    Worse,
    Unordered,
    Unknown,
}

/// A constant, plus the carried count if it is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Count {
    keeps: bool,
    adds: i128,
}

struct Case<'c> {
    of: &'c Analysis<'c>,
    slot: usize,
    key: Key,
    assumed: &'c [Condition],
    outcome: Outcome,
}

impl Case<'_> {
    fn count(&self, value: Value, depth: u32) -> Option<Count> {
        let f = self.of.f;
        if value == self.of.l.carried[self.slot] {
            return Some(Count { keeps: true, adds: 0 });
        }
        if let Some(adds) = f.int_constant(value) {
            return Some(Count { keeps: false, adds });
        }
        let (inst, depth) = (f.def(value)?, depth.checked_sub(1)?);
        match (&inst.op, inst.args.as_slice()) {
            (Op::Select, &[condition, yes, no]) => {
                self.count(if self.truth(condition, depth)? { yes } else { no }, depth)
            }
            (Op::Convert, &[flag]) if f.elem(flag) == Scalar::Bool => {
                Some(Count { keeps: false, adds: self.truth(flag, depth)?.into() })
            }
            (Op::Add, &[a, b]) => {
                let (a, b) = (self.count(a, depth)?, self.count(b, depth)?);
                (!(a.keeps && b.keeps))
                    .then_some(Count { keeps: a.keeps || b.keeps, adds: a.adds + b.adds })
            }
            _ => None,
        }
    }

    fn truth(&self, condition: Value, depth: u32) -> Option<bool> {
        if let Some(&(_, truth)) = self.assumed.iter().find(|it| it.0 == condition) {
            return Some(truth);
        }
        let (inst, depth) = (self.of.f.def(condition)?, depth.checked_sub(1)?);
        match (&inst.op, inst.args.as_slice()) {
            (Op::Not, &[inner]) => self.truth(inner, depth).map(|truth| !truth),
            (Op::And | Op::Or, &[a, b]) => {
                let (parts, decisive) =
                    ([a, b].map(|part| self.truth(part, depth)), Some(inst.op == Op::Or));
                if parts.contains(&decisive) { decisive } else { parts[0].and(parts[1]) }
            }
            (Op::Lt, &[a, b]) => Some(self.order(a, b)? == Some(Ordering::Less)),
            (Op::Le, &[a, b]) => Some(self.order(a, b)?.is_some_and(Ordering::is_le)),
            (Op::Eq | Op::Ne, &[a, b]) => {
                Some((self.order(a, b)? == Some(Ordering::Equal)) == (inst.op == Op::Eq))
            }
            _ => None,
        }
    }

    /// The values that the best key is after the iteration, given the assumed conditions alone.
    fn updated_bests(&self) -> impl Iterator<Item = Value> {
        let (f, case) = (self.of.f, Case { outcome: Outcome::Unknown, ..*self });
        std::iter::successors(Some(self.of.l.next[self.key.slot]), move |&best| {
            let [condition, yes, no] = f.operands(best, &Op::Select)?;
            Some(if case.truth(condition, MAX_DEPTH)? { yes } else { no })
        })
    }

    /// What `a.partial_cmp(b)` is, if one is the key and the other the best before or after it.
    fn order(&self, a: Value, b: Value) -> Option<Option<Ordering>> {
        let (l, key) = (self.of.l, self.key);
        (self.outcome != Outcome::Unknown).then_some(())?;
        let best = [[a, b], [b, a]].into_iter().find(|pair| pair[0] == key.value)?[1];
        let is_updated = best != l.carried[key.slot];
        if is_updated && !self.updated_bests().any(|it| it == best) {
            return None;
        }
        let better =
            if key.seeks_greatest == (a == key.value) { Ordering::Greater } else { Ordering::Less };
        Some(match self.outcome {
            Outcome::Better if !is_updated => Some(better),
            Outcome::Better | Outcome::Tied => Some(Ordering::Equal),
            Outcome::Worse => Some(better.reverse()),
            Outcome::Unordered | Outcome::Unknown => None,
        })
    }
}
