//! Loop reversal for find-last: a loop that only keeps its last match becomes a search from the other
//! end, which stops at the first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{inside_demanded, unchecked_loops};
use crate::ir::{Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Value};
use crate::report::{Remark, Report};
use crate::vectorize::estimate::{NOMINAL_TRIPS, trips};
use crate::vectorize::legality::parts;

pub fn search_backward(f: &Function, report: &mut Report) -> Option<Function> {
    let (use_counts, mut matches) = (f.use_counts(), FxHashMap::default());
    let bound = inside_demanded(f);
    for l in unchecked_loops(f).into_iter().filter(|l| !bound.contains(&l.counter)) {
        let is_whole =
            f.int_constant(l.stop) == Some(0) && use_counts[l.inst.results[0].index()] == 0;
        let is_long = trips(f, l) >= NOMINAL_TRIPS
            && [l.start, l.end].iter().all(|&bound| Interval::NO_WRAP.contains(f.range(bound)));
        let is_plain =
            || f.walk(l.body).all(|inst| inst.op.writes().is_none() && inst.as_loop().is_none());
        let is_free = l.is_unconstrained() && l.info.expected_trips.is_none();
        if let Some(found) =
            (is_whole && is_long && is_free && is_plain()).then(|| sole_match(f, l)).flatten()
        {
            report.remark(l.id(), l.inst.span, Remark::SearchesBackward);
            matches.insert(l.counter, found);
        }
    }
    (!matches.is_empty()).then(|| Reverse { rw: Rewriter::new(f), matches }.run())
}

/// The condition, and its truth, on which every carried value is given one that owes nothing to
/// earlier iterations.
fn sole_match(f: &Function, l: Loop<'_>) -> Option<(Value, bool)> {
    let assignment = |slot: usize| {
        let inst = f.def(l.next[slot])?;
        let arms = match inst.op {
            Op::Select => [inst.args[1], inst.args[2]],
            Op::If { .. } => {
                let k = inst.results.iter().position(|&result| result == l.next[slot])?;
                [0, 1].map(|arm| inst.blocks[arm].yields[k])
            }
            _ => return None,
        };
        let kept = arms.iter().position(|&arm| arm == l.carried[slot])?;
        Some(((inst.args[0], kept == 1), arms[1 - kept]))
    };
    let assignments: Vec<_> = (0..l.carried.len()).map(assignment).collect::<Option<_>>()?;
    let (condition, _) = *assignments.first()?;
    let mut dependent: FxHashSet<Value> = l.carried.iter().copied().collect();
    for inst in f.walk(l.body) {
        if parts(f, inst).flat_map(Inst::uses).any(|value| dependent.contains(&value)) {
            dependent.extend(&inst.results);
        }
    }
    let is_fresh =
        |&(own, value): &((Value, bool), Value)| own == condition && !dependent.contains(&value);
    (assignments.iter().all(is_fresh) && !dependent.contains(&condition.0)).then_some(condition)
}

struct Reverse<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    matches: FxHashMap<Value, (Value, bool)>,
}

impl<'a> Rewrite<'a> for Reverse<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, (condition, truth))) =
            inst.as_loop().and_then(|l| Some((l, self.matches.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let args = self.rw.get_all(&inst.args);
        let b = &mut self.rw.b;
        let beyond = b.op(Op::Add, &args[..2]);
        let (mirror, mut params) = (b.op_int(Op::Add, beyond, -1), b.open_loop(&args));
        params[0] = b.op(Op::Sub, &[mirror, params[0]]);
        let mut yields = self.inline(l.body, &params);
        let condition = self.rw.get(condition);
        yields[0] = if truth { condition } else { self.rw.b.op(Op::Not, &[condition]) };
        self.rw.stand_at(inst);
        let results = self.rw.b.close_loop(*l.info, &args, yields);
        self.rw.set_all(&inst.results, &results);
    }
}
