//! Index-set splitting for filters: the first iterations, as many as cannot bring the compress index
//! to a limit, need not test for it, and so have no exit.

use rustc_hash::FxHashMap;

use super::small_loops;
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Type, Value};
use crate::loops::{Part, split_range};
use crate::passes::arms;

/// A cursor is traced back through so many instructions.
const MAX_DEPTH: u32 = 6;

/// A cursor that moves up by at most one in each iteration.
struct Limited {
    slot: usize,
    /// Each limit, with how far past the cursor the value that is held to it may be.
    limits: Vec<(Value, i128)>,
    /// The comparisons, and what they give short of the limits.
    answers: FxHashMap<Value, bool>,
}

pub fn split_at_limits(f: &Function) -> Option<Function> {
    let loops = small_loops(f).filter(|l| f.int_constant(l.step) == Some(1));
    let limited: FxHashMap<_, _> = loops
        .filter_map(|l| Some((l.counter, (0..l.carried.len()).find_map(|k| limited(f, l, k))?)))
        .collect();
    (!limited.is_empty())
        .then(|| Split { rw: Rewriter::new(f), limited, answers: FxHashMap::default() }.run())
}

fn limited(f: &Function, l: Loop<'_>, slot: usize) -> Option<Limited> {
    let ahead = |value| lead(f, l.carried[slot], value, MAX_DEPTH);
    let is_filter = f.ty(l.carried[slot]) == Type::INDEX
        && ahead(l.next[slot]) == Some(1)
        && f.walk(l.body).any(|inst| inst.op.writes().is_some() && ahead(inst.args[0]).is_some());
    let mut found = Limited { slot, limits: Vec::new(), answers: FxHashMap::default() };
    let compares = |inst: &&Inst| matches!(inst.op, Op::Lt | Op::Le | Op::Eq | Op::Ne);
    for inst in f.walk(l.body).filter(|inst| is_filter && compares(inst)) {
        for [moving, fixed] in [[0, 1], [1, 0]] {
            if let Some(lead) = ahead(inst.args[moving])
                && !f.is_inside(inst.args[fixed], l.body)
            {
                let answer = inst.op == Op::Ne || (inst.op != Op::Eq && moving == 0);
                found.limits.push((inst.args[fixed], lead));
                found.answers.insert(inst.result(), answer);
            }
        }
    }
    let goes_on = answer(f, &found.answers, l.stop, MAX_DEPTH) == Some(false);
    (goes_on && !found.limits.is_empty()).then_some(())?;
    // The length of the output is one more limit.
    for inst in f.walk(l.body).filter(|inst| inst.op == Op::InRange) {
        if let Some(lead) = ahead(inst.args[0])
            && f.range(l.initial[slot]).low >= 0
            && !f.is_inside(inst.args[1], l.body)
        {
            found.limits.push((inst.args[1], lead));
            found.answers.insert(inst.result(), true);
        }
    }
    Some(found)
}

/// The most that `value` is past `cursor`, if it is never behind.
fn lead(f: &Function, cursor: Value, value: Value, depth: u32) -> Option<i128> {
    if value == cursor {
        return Some(0);
    }
    let of = |value| lead(f, cursor, value, depth.checked_sub(1)?);
    if let Some((_, [yes, no])) = arms(f, value) {
        return Some(of(yes)?.max(of(no)?));
    }
    let [a, b] = f.operands(value, &Op::Add)?;
    let (moving, by) = [(a, b), (b, a)].into_iter().find(|&(_, by)| f.range(by).within(0, 1))?;
    Some(of(moving)? + f.range(by).high)
}

/// What `condition` is, given the `answers`.
fn answer(
    f: &Function,
    answers: &FxHashMap<Value, bool>,
    condition: Value,
    depth: u32,
) -> Option<bool> {
    if let Some(known) = f.constant(condition) {
        return Some(known.is_true());
    }
    let of = |value| answer(f, answers, value, depth.checked_sub(1)?);
    if let Some((choice, [yes, no])) = arms(f, condition) {
        return match of(choice) {
            Some(choice) => of(if choice { yes } else { no }),
            None => of(yes).filter(|&yes| of(no) == Some(yes)),
        };
    }
    let inst = f.def(condition)?;
    match inst.op {
        Op::Not => of(inst.args[0]).map(|inner| !inner),
        Op::And | Op::Or => {
            let (parts, decisive) = ([of(inst.args[0]), of(inst.args[1])], Some(inst.op == Op::Or));
            if parts.contains(&decisive) { decisive } else { parts[0].and(parts[1]) }
        }
        _ => answers.get(&condition).copied(),
    }
}

struct Split<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    limited: FxHashMap<Value, Limited>,
    /// Those of the part that is being copied.
    answers: FxHashMap<Value, bool>,
}

impl<'a> Rewrite<'a> for Split<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(&answer) = inst.results.first().and_then(|result| self.answers.get(result)) {
            let answer = self.rw.b.bool(answer);
            return self.rw.set(inst.result(), answer);
        }
        let Some((l, limited)) =
            inst.as_loop().and_then(|l| Some((l, self.limited.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let header = self.rw.header(l);
        let [start, end] = header.range();
        let mut cut = end;
        for (limit, lead) in limited.limits {
            let (limit, b) = (self.rw.get(limit), &mut self.rw.b);
            let room = b.op(Op::SaturatingSub, &[limit, header.initial()[limited.slot]]);
            let room = b.op_int(Op::Max, room, lead);
            let room = b.op_int(Op::Sub, room, lead);
            let reached = b.op(Op::SaturatingAdd, &[start, room]);
            cut = b.op(Op::Min, &[cut, reached]);
        }
        let parts = [[start, cut], [self.rw.b.op(Op::Max, &[start, cut]), end]].map(Part::Long);
        let mut answers = limited.answers;
        split_range(self, l, &parts, |pass, _| pass.answers = std::mem::take(&mut answers));
    }
}
