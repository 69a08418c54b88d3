//! The conditional minimum or maximum of an integer that moves with the counter, or not at all:
//! `if mask[x] != 0 { left = min(left, x); }`.
//!
//! The best of a step is at its first or its last match, so the term needs no lanes, and the vectors
//! can be as narrow as the conditions' data. A step whose range cannot improve on the extreme skips
//! even its conditions.

use super::argmin::key_in;
use super::selection::{Candidate, gates, locate};
use super::{Hooks, Overlap, Properties, Recurrence};
use crate::ir::{Interval, Op, Scalar, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::{Analysis, Condition};

/// With a steeper term, the lanes past the end of a range could wrap.
const MAX_SLOPE: u64 = 1 << 16;

struct MonotonicExtreme {
    slot: usize,
    conditions: Vec<Condition>,
    term: Value,
    seeks_greatest: bool,
    /// Later iterations have better terms.
    improves: bool,
}

pub fn recognise<'a>(of: &Analysis<'a>, slot: usize) -> Option<Candidate<'a>> {
    let (key, conditions) = key_in(of, slot)?;
    let (term, seeks_greatest) = (key.value, key.seeks_greatest);
    let cannot_wrap = term == of.l.counter || Interval::NO_WRAP.contains(of.f.range(term));
    let slope = match of.f.elem(term) {
        elem if elem.is_int() && !of.uniformity.varies(term) => 0,
        Scalar::I64 if cannot_wrap => {
            of.uniformity.slope(&of.polynomials.of(term))?.as_constant()?
        }
        _ => return None,
    };
    let inputs = conditions.iter().map(|&(condition, _)| condition).chain([term]).collect();
    let improves = slope != 0 && (slope > 0) == seeks_greatest;
    (!conditions.is_empty() && slope.unsigned_abs() <= MAX_SLOPE).then(|| Candidate {
        recurrence: Box::new(MonotonicExtreme { slot, conditions, term, seeks_greatest, improves }),
        inputs,
    })
}

impl Recurrence for MonotonicExtreme {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties { overlap: Overlap::AcrossSteps, counts_iterations: false, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::MonotonicExtreme)
    }
}

impl Hooks for MonotonicExtreme {
    /// The source's scalar.
    type State = Value;

    fn start(&self, e: &mut Emitter<'_>) -> Value {
        e.initial[self.slot]
    }

    fn step(&self, e: &mut Emitter<'_>, old: Value, _: Option<Value>) -> Value {
        let gates = gates(e, &self.conditions);
        let hits = e.each_part(|e, part| e.mask_or_all(gates[part]));
        let has_hit = e.any(&hits);
        let found = |e: &mut Emitter<'_>| {
            let lane = locate(e, &hits, self.improves);
            let pair = [old, e.in_lane(self.term, lane)];
            vec![e.op(if self.seeks_greatest { Op::Max } else { Op::Min }, &pair)]
        };
        let may_improve = self.may_improve(e, old);
        let is_needed = e.op(Op::And, &[may_improve, has_hit]);
        e.branch(is_needed, true, found, |_| vec![old])[0]
    }

    fn finish(&self, _: &mut Emitter<'_>, extreme: Value, _: Value) -> Vec<Value> {
        vec![extreme]
    }
}

impl MonotonicExtreme {
    /// Whether the best term of the step, matching or not, is better than `old`.
    fn may_improve(&self, e: &mut Emitter<'_>, old: Value) -> Value {
        let length = e.iterations(e.parts.len() as u32);
        let lane = if self.improves { e.rw.b.op_int(Op::Sub, length, 1) } else { e.rw.b.index(0) };
        let best = e.in_lane(self.term, lane);
        e.op(Op::Lt, &if self.seeks_greatest { [old, best] } else { [best, old] })
    }
}
