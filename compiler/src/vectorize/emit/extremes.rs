//! An extreme whose position is found after the loop.
//!
//! Each lane keeps its best key, and a *stamp* that tells in which step it saw that. No step branches
//! or waits for more than one operation. Afterwards the best of the lanes is looked for again, in the
//! stamped step alone. A stamp is as wide as a key, so in a long range it stands for several steps.

use super::step::Layout;
use super::{Emitter, vector_loop};
use crate::ir::{Combine, Inst, LoopInfo, Op, Scalar, Value};
use crate::vectorize::estimate::NOMINAL_VSCALE;
use crate::vectorize::legality::{Choice, Key};

impl<'a> Emitter<'a> {
    fn stamp_type(&self, key: Key) -> Scalar {
        Scalar::int(self.slot_type(key.slot).bits(), true)
    }

    /// How stamps combine, so that the one to look at is left, and the stamp of a lane with no key.
    fn stamp_order(&self, key: Key) -> (Combine, i128) {
        if key.prefers_last {
            (Combine::Max, -1)
        } else {
            (Combine::Min, self.stamp_type(key).highest())
        }
    }

    /// How many low bits of an iteration's number a stamp drops.
    fn stamp_shift(&mut self, key: Key) -> Value {
        let bounds = [self.rw.get(self.body.of.l.end), self.start];
        let count = self.op(Op::Sub, &bounds);
        let excess = self.rw.b.op_int(Op::Shr, count, (self.stamp_type(key).bits() - 2).into());
        let pair = [self.rw.b.index(64), self.op(Op::LeadingZeros, &[excess])];
        self.op(Op::Sub, &pair)
    }

    /// [bests, stamps]
    pub(super) fn begin_extreme(&mut self, key: Key) -> Vec<Value> {
        let (ty, (_, none)) = (self.vector_of(self.stamp_type(key)), self.stamp_order(key));
        vec![self.splat(self.initial[key.slot]), self.rw.b.int(ty, none)]
    }

    pub(super) fn advance_extreme(
        &mut self,
        choice: &Choice,
        key: Key,
        old: &[Value],
    ) -> Vec<Value> {
        let gates = self.gates(choice);
        let (combine, bests) = self.best_of_parts(key, &gates);
        let improving = self.improving(key, old[0], bests);
        let pair = [self.op(Op::Sub, &[self.head, self.start]), self.stamp_shift(key)];
        let stamp = self.op(Op::Shr, &pair);
        let stamp = self.rw.b.convert(stamp, self.stamp_type(key));
        let stamp = self.splat(stamp);
        vec![
            self.op(combine.op(), &[bests, old[0]]),
            self.op(Op::Select, &[improving, stamp, old[1]]),
        ]
    }

    /// The picks of the iterations before `end`, which `statements` compute again.
    pub(super) fn end_extreme(
        &mut self,
        (choice, key): (&Choice, Key),
        statements: &[&'a Inst],
        state: &[Value],
        end: Value,
    ) -> Vec<Value> {
        let (order, none) = self.stamp_order(key);
        let best = self.op(Op::Reduce(self.key_combine(key)), &[state[0]]);
        let best = self.splat(best);
        let (is_best, ty) = (self.op(Op::Eq, &[state[0], best]), self.rw.b.ty(state[1]));
        let unstamped = self.rw.b.int(ty, none);
        let stamps = self.op(Op::Select, &[is_best, state[1], unstamped]);
        let stamp = self.op(Op::Reduce(order), &[stamps]);
        let is_stamped = self.rw.b.op_int(Op::Ne, stamp, none);
        let initial: Vec<Value> =
            choice.picks.iter().map(|&(slot, _)| self.initial[slot]).collect();
        let search = |e: &mut Self| {
            let stamp = e.rw.b.convert(stamp, Scalar::I64);
            let pair = [e.rw.b.op_int(Op::Add, stamp, key.prefers_last.into()), e.stamp_shift(key)];
            let offset = e.op(Op::Shl, &pair);
            let origin = e.op(Op::Add, &[e.start, offset]);
            e.search((choice, key), statements, best, [origin, end], &initial)
        };
        self.branch(is_stamped, false, search, |_| initial.clone())
    }

    /// Looks for `best` a vector at a time: onward from `origin`, or for a last extreme, back from
    /// the end of the step that starts there.
    fn search(
        &mut self,
        (choice, key): (&Choice, Key),
        statements: &[&'a Inst],
        best: Value,
        [origin, end]: [Value; 2],
        initial: &[Value],
    ) -> Vec<Value> {
        let (stride, step) = (self.iterations(1), self.iterations(self.plan.interleave));
        let (mut range, mut top) = ([origin, end], end);
        if key.prefers_last {
            let step_end = self.op(Op::Add, &[origin, step]);
            top = self.op(Op::Min, &[step_end, end]);
            range = [self.rw.b.index(0), self.op(Op::Sub, &[top, self.start])];
        }
        let expected = self.plan.stride.at(NOMINAL_VSCALE) * self.plan.interleave.div_ceil(2);
        let info = LoopInfo { expected_trips: Some(expected), ..vector_loop() };
        let results = self.repeat(info, &[&range[..], &[stride], initial].concat(), |e, params| {
            let (mut head, last) = (params[0], if key.prefers_last { top } else { end });
            let last = e.op(Op::Sub, &[last, stride]);
            if key.prefers_last {
                let back = e.op(Op::Sub, &[last, params[0]]);
                head = e.op(Op::Max, &[back, e.start]);
            } else if e.fills_vector {
                head = e.op(Op::Min, &[head, last]);
            }
            e.enter(if e.fills_vector { Layout::Full(1) } else { Layout::Masked(1) }, head, end);
            statements.iter().for_each(|statement| e.statement(statement));
            e.settle(None);
            let gates = e.gates(choice);
            let hits = e.equals(key, best, &gates);
            let has_hit = e.any(&hits);
            let pick = |e: &mut Self| {
                let lane = e.locate(&hits, key.prefers_last);
                e.picks(choice, lane)
            };
            [vec![has_hit], e.branch(has_hit, true, pick, |_| initial.to_vec())].concat()
        });
        results[1..].to_vec()
    }
}
