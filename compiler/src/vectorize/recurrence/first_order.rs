//! First-order recurrences: `previous = x[i]`, a value of the iteration before that owes nothing to
//! its own past. Its lanes are the new values shifted by one, with the last of the vector before.

use super::chain::Chain;
use super::{Boxed, Hooks, Overlap, Properties, Recurrence};
use crate::ir::{Op, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

pub struct FirstOrder {
    pub slot: usize,
}

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let is_fresh = chain.steps.is_empty() && !chain.links.contains(&of.l.next[chain.slot]);
    is_fresh.then(|| Box::new(FirstOrder { slot: chain.slot }) as _)
}

impl Recurrence for FirstOrder {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties { overlap: Overlap::Never, is_first_order: true, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::FirstOrderRecurrence)
    }
}

impl Hooks for FirstOrder {
    /// A vector whose last lane is the value.
    type State = Value;

    fn start(&self, e: &mut Emitter<'_>) -> Value {
        let initial = e.movable(e.initial[self.slot]);
        e.splat(initial)
    }

    fn define(&self, e: &mut Emitter<'_>, mut before: Value) -> Option<Value> {
        e.define(e.body.of.l.carried[self.slot], |e, part| {
            let next = next_lanes(e, self.slot, part);
            let shifted = e.shifted_in(before, next);
            before = last_of(e, next, before, part);
            e.restored(shifted, self.slot)
        });
        Some(before)
    }

    fn step(&self, e: &mut Emitter<'_>, before: Value, defined: Option<Value>) -> Value {
        defined.filter(|_| e.is_unmasked()).unwrap_or_else(|| {
            (0..e.parts.len()).fold(before, |before, part| {
                let next = next_lanes(e, self.slot, part);
                last_of(e, next, before, part)
            })
        })
    }

    fn finish(&self, e: &mut Emitter<'_>, lanes: Value, _: Value) -> Vec<Value> {
        let last = e.last_lane();
        let value = e.op(Op::Extract, &[lanes, last]);
        vec![e.restored(value, self.slot)]
    }
}

/// A vector whose last lane is the last of `lanes` that is an iteration, or else `before`.
pub fn last_of(e: &mut Emitter<'_>, lanes: Value, before: Value, part: usize) -> Value {
    let Some(count) = e.parts[part].count else { return lanes };
    let last = e.rw.b.op_int(Op::Sub, count, 1);
    let lane = e.rw.b.op_int(Op::Max, last, 0);
    let (value, has_any) = (e.op(Op::Extract, &[lanes, lane]), e.rw.b.op_int(Op::Ne, count, 0));
    let [has_any, value] = [has_any, value].map(|scalar| e.splat(scalar));
    e.op(Op::Select, &[has_any, value, before])
}

/// What each lane of `part` leaves in `slot`, as numbers.
pub fn next_lanes(e: &mut Emitter<'_>, slot: usize, part: usize) -> Value {
    let next = e.vector(e.body.of.l.next[slot], part);
    e.movable(next)
}
