//! The ways in which a value can pass from one iteration to the next and still be vectorized.
//! A *slot* is a position among the loop's carried values.

use crate::ir::{Combine, Inst, Value};
use crate::report::Remark;

/// A `bool` of the loop, and the truth that it must have.
pub type Condition = (Value, bool);

#[derive(Clone, Debug)]
pub enum Recurrence<'a> {
    /// An integer that moves by an invariant; without a step, any value that stays as it is.
    Induction {
        slot: usize,
        step: Option<Term>,
    },
    /// What the iteration before computed, without the help of this value.
    Previous {
        slot: usize,
    },
    /// Each lane reduces its own iterations, with the source's operations. `links` are the values
    /// that the carried one turns into.
    Reduction {
        slot: usize,
        combine: Combine,
        links: Vec<Value>,
    },
    /// An integer sum whose terms are cheaper to add in types of their own.
    Sum {
        slot: usize,
        terms: Vec<Term>,
    },
    /// A word that gets a flag from each iteration.
    Bits {
        slot: usize,
        term: Term,
        place: BitPlace,
    },
    /// Likewise the words of an array, from their lowest bits on.
    Bitmap {
        term: Term,
        store: &'a Inst,
    },
    /// A float sum that stays in source order.
    Ordered {
        slot: usize,
        term: Term,
    },
    /// A running value that the loop reads. `steps` compute the next from the last.
    Scan {
        slot: usize,
        kind: ScanKind,
        steps: Vec<&'a Inst>,
    },
    Cursor(Cursor),
    Choice(Choice),
    /// A choice by `key` that is made after the loop, where `statements` give its inputs again.
    Extreme {
        choice: Choice,
        key: Key,
        statements: Vec<&'a Inst>,
    },
    Serial(Serial<'a>),
}

/// Where an iteration's flag goes.
#[derive(Clone, Copy, Debug)]
pub enum BitPlace {
    /// To a position that counts up.
    Rising(Value),
    Falling(Value),
    /// The earlier flags move up to make room.
    Lowest,
}

/// A true recurrence, run one lane after another while the rest of the loop is vectorized.
#[derive(Clone, Debug)]
pub struct Serial<'a> {
    pub slots: Vec<usize>,
    pub statements: Vec<&'a Inst>,
    pub shortcut: Option<Shortcut>,
}

/// What lets a step run a true recurrence on whole vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    /// No iteration changes the carried values.
    Unchanged,
    /// No two iterations have the same value of this position.
    Distinct(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanKind {
    /// `next = a * last + b`: sums, products and first-order recurrences.
    Affine,
    /// Likewise with a fixed `a`, where nothing in the loop reads the value.
    Horner,
    Combine(Combine),
    /// The latest value that was assigned under a condition.
    Latest,
}

/// What an iteration combines with the running value, if all conditions hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    pub is_subtracted: bool,
    pub conditions: Vec<Condition>,
}

/// The position of a filter: it counts the iterations in which the conditions hold, and only those
/// iterations use it, to load and store.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub slot: usize,
    pub conditions: Vec<Condition>,
    /// The positions of the loads and stores that use it, and the tests of their checks.
    pub users: Vec<Value>,
    /// Its comparisons with uniform values, which any iteration may make.
    pub limits: Vec<Value>,
    /// The elements that its accesses move by at each count.
    pub pace: u32,
    pub descends: bool,
    /// Every iteration stores, as in `out[k] = v; k += c as index;`.
    pub is_eager: bool,
}

/// How to find out, ahead of a filter, what it will select.
#[derive(Clone, Debug)]
pub struct Lookahead<'a> {
    /// The number of the recurrence.
    pub cursor: usize,
    /// They compute its conditions.
    pub statements: Vec<&'a Inst>,
    /// The slot of a value from the iteration before, and the further statements that need it.
    pub previous: Option<(usize, Vec<&'a Inst>)>,
}

/// Values taken from one iteration among those in which the conditions hold: the one with the best
/// key, or without a key, the last.
#[derive(Clone, Debug)]
pub struct Choice {
    pub conditions: Vec<Condition>,
    pub key: Option<Key>,
    /// Each slot, the key's included, with what it is given.
    pub picks: Vec<(usize, Value)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub slot: usize,
    pub value: Value,
    pub seeks_greatest: bool,
    /// Of equal keys the last wins, and not the first.
    pub prefers_last: bool,
}

impl Recurrence<'_> {
    pub fn slots(&self) -> Vec<usize> {
        match self {
            Self::Induction { slot, .. }
            | Self::Previous { slot }
            | Self::Reduction { slot, .. }
            | Self::Sum { slot, .. }
            | Self::Bits { slot, .. }
            | Self::Ordered { slot, .. }
            | Self::Scan { slot, .. }
            | Self::Cursor(Cursor { slot, .. }) => vec![*slot],
            Self::Choice(choice) | Self::Extreme { choice, .. } => {
                choice.picks.iter().map(|&(slot, _)| slot).collect()
            }
            Self::Serial(serial) => serial.slots.clone(),
            Self::Bitmap { .. } => Vec::new(),
        }
    }

    /// Whether a step may start with lanes that an earlier step has already run.
    pub fn allows_overlap(&self) -> bool {
        match self {
            // Those lanes would not see the cursor as it stood for them.
            Self::Cursor(cursor) => !cursor.is_eager && cursor.limits.is_empty(),
            Self::Bits { place, .. } => !matches!(place, BitPlace::Lowest),
            Self::Previous { .. } | Self::Scan { .. } | Self::Serial(_) => false,
            Self::Induction { .. }
            | Self::Reduction { .. }
            | Self::Sum { .. }
            | Self::Bitmap { .. }
            | Self::Ordered { .. }
            | Self::Choice(_)
            | Self::Extreme { .. } => true,
        }
    }

    /// Whether the vectors of one step may overlap each other, too.
    pub fn allows_pair(&self) -> bool {
        self.allows_overlap() && !matches!(self, Self::Choice(_) | Self::Extreme { .. })
    }

    /// Whether running an iteration twice would change the result.
    pub fn counts_iterations(&self) -> bool {
        match self {
            Self::Reduction { combine, .. } => {
                matches!(combine, Combine::Add | Combine::Mul | Combine::Xor)
            }
            Self::Induction { .. } | Self::Choice(_) | Self::Extreme { .. } => false,
            _ => true,
        }
    }

    pub fn remark(&self, is_float: bool) -> Option<Remark> {
        Some(match self {
            Self::Induction { .. } => return None,
            Self::Previous { .. } => Remark::FirstOrderRecurrence,
            Self::Reduction { .. } => Remark::Reduction { is_float },
            Self::Sum { .. } => Remark::WideningSum,
            Self::Bits { .. } | Self::Bitmap { .. } => Remark::PacksBits,
            Self::Ordered { .. } => Remark::OrderedSum,
            Self::Scan { kind: ScanKind::Horner, .. } => Remark::Horner { is_float },
            Self::Scan { .. } => Remark::Scan { is_float },
            Self::Cursor(cursor) if cursor.users.is_empty() => Remark::CountsToLimit,
            Self::Cursor(_) => Remark::Compresses,
            Self::Extreme { .. } => Remark::ArgminAfterLoop,
            Self::Choice(Choice { key: Some(_), .. }) => Remark::ArgminInLoop,
            Self::Choice(_) => Remark::FindsLast,
            Self::Serial { .. } => Remark::SerialRecurrence,
        })
    }
}
