//! Find-last reductions: `if x[i] == key { at = i; }`. A step costs one test, and locates its last
//! match only if it has one.

use super::selection::{Assignment, Candidate, assignment, gates, locate, pick};
use super::{Hooks, Overlap, Properties, Recurrence};
use crate::ir::Value;
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::{Analysis, Condition};

struct FindLast {
    slot: usize,
    conditions: Vec<Condition>,
    value: Value,
}

pub fn recognise<'a>(of: &Analysis<'a>, slot: usize) -> Option<Candidate<'a>> {
    let Assignment { conditions, value } = assignment(of, slot);
    let inputs = conditions.iter().map(|&(condition, _)| condition).chain([value]).collect();
    (!conditions.is_empty())
        .then(|| Candidate { recurrence: Box::new(FindLast { slot, conditions, value }), inputs })
}

impl Recurrence for FindLast {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties { overlap: Overlap::AcrossSteps, counts_iterations: false, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::FindsLast)
    }
}

impl Hooks for FindLast {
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
            let lane = locate(e, &hits, true);
            vec![pick(e, self.value, lane)]
        };
        e.branch(has_hit, false, found, |_| vec![old])[0]
    }

    fn finish(&self, _: &mut Emitter<'_>, last: Value, _: Value) -> Vec<Value> {
        vec![last]
    }
}
