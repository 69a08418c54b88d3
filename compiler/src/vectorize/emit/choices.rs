//! Recurrences that choose an iteration as they go. Their state is the source's own scalars.

use super::Emitter;
use crate::ir::{Combine, Op, Scalar, Value};
use crate::vectorize::legality::{Choice, Key};

impl Emitter<'_> {
    /// Most steps change nothing, and cost one test. The others find their lane from scratch, so
    /// no step waits for the one before.
    pub(super) fn choose(&mut self, choice: &Choice, old: &[Value]) -> Vec<Value> {
        let gates = self.gates(choice);
        let Some(key) = choice.key else {
            let hits = self.each_part(|e, part| e.mask_or_all(gates[part]));
            let has_hit = self.any(&hits);
            let pick = |e: &mut Self| {
                let lane = e.locate(&hits, true);
                e.picks(choice, lane)
            };
            return self.branch(has_hit, false, pick, |_| old.to_vec());
        };

        let (combine, bests) = self.best_of_parts(key, &gates);
        let best = self.splat(old[0]);
        let improving = self.improving(key, best, bests);
        let improves = self.op(Op::Any, &[improving]);
        let pick = |e: &mut Self| {
            let best = e.op(Op::Reduce(combine), &[bests]);
            let everywhere = e.splat(best);
            let hits = e.equals(key, everywhere, &gates);
            // The filling of lanes that have no key can tie with the best so far.
            let is_float = e.rw.b.elem(best).is_float();
            let may_miss = key.prefers_last && (is_float || gates.iter().any(Option::is_some));
            let has_hit = if may_miss { e.any(&hits) } else { e.rw.b.bool(true) };
            let found = |e: &mut Self| {
                let lane = e.locate(&hits, key.prefers_last);
                let mut picks = e.picks(choice, lane);
                // Only the lane itself tells which zero it is.
                picks[0] = if is_float { picks[0] } else { best };
                picks
            };
            e.branch(has_hit, false, found, |_| old.to_vec())
        };
        self.branch(improves, true, pick, |_| old.to_vec())
    }

    /// For each part, the lanes that may be chosen.
    pub(super) fn gates(&mut self, choice: &Choice) -> Vec<Option<Value>> {
        self.each_part(|e, part| {
            let counting = e.counting(part, false);
            e.narrowed(counting, &choice.conditions, part)
        })
    }

    pub(super) fn improving(&mut self, key: Key, old: Value, new: Value) -> Value {
        let sides = if key.seeks_greatest { [old, new] } else { [new, old] };
        self.op(if key.prefers_last { Op::Le } else { Op::Lt }, &sides)
    }

    /// For each part, the lanes that may be chosen and have the key `best`.
    pub(super) fn equals(&mut self, key: Key, best: Value, gates: &[Option<Value>]) -> Vec<Value> {
        self.each_part(|e, part| {
            let pair = [e.vector(key.value, part), best];
            let equal = e.op(Op::Eq, &pair);
            e.both(gates[part], Some(equal)).unwrap_or(equal)
        })
    }

    pub(super) fn key_combine(&self, key: Key) -> Combine {
        match (self.slot_type(key.slot).is_float(), key.seeks_greatest) {
            (true, true) => Combine::Greater,
            (true, false) => Combine::Lesser,
            (false, true) => Combine::Max,
            (false, false) => Combine::Min,
        }
    }

    /// The best key of each lane over the parts, NaNs aside.
    pub(super) fn best_of_parts(&mut self, key: Key, gates: &[Option<Value>]) -> (Combine, Value) {
        let combine = self.key_combine(key);
        let worst = self.identity(combine, self.slot_type(key.slot));
        let bests = gates.iter().enumerate().fold(worst, |bests, (part, &gate)| {
            let keys = self.vector(key.value, part);
            let keys = self.blend(gate, keys, worst);
            self.op(combine.op(), &[keys, bests])
        });
        (combine, bests)
    }

    /// How far into the step the first or last true lane is. There must be one.
    pub(super) fn locate(&mut self, hits: &[Value], last: bool) -> Value {
        let lanes = self.plan.lanes;
        if !lanes.scalable && hits.len() > 1 && lanes.min * hits.len() as u32 <= 64 {
            let words = self.each_part(|e, part| {
                let bits = e.op(Op::MaskToBits, &[hits[part]]);
                e.rw.b.op_int(Op::Shl, bits, (lanes.min * part as u32).into())
            });
            let word = self.tree(&Op::Or, &words);
            let zeros = self.op(if last { Op::LeadingZeros } else { Op::TrailingZeros }, &[word]);
            let lane = self.rw.b.op_int(Op::Xor, zeros, if last { 63 } else { 0 });
            return self.rw.b.convert(lane, Scalar::I64);
        }
        let mut found = self.each_part(|e, part| {
            let lane = e.op(if last { Op::LastTrue } else { Op::FirstTrue }, &[hits[part]]);
            let none = if last { e.rw.b.index(-1) } else { e.count(lanes) };
            (e.op(Op::Ne, &[lane, none]), e.op(Op::Add, &[e.parts[part].offset, lane]))
        });
        if !last {
            found.reverse();
        }
        found[1..]
            .iter()
            .fold(found[0].1, |other, &(is_hit, lane)| self.op(Op::Select, &[is_hit, lane, other]))
    }

    pub(super) fn picks(&mut self, choice: &Choice, lane: Value) -> Vec<Value> {
        let values = choice.picks.iter().map(|&(_, value)| {
            self.set_aside(value);
            self.in_lane(value, lane)
        });
        values.collect()
    }
}
