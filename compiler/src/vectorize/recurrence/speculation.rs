//! Runs a true recurrence on whole vectors, in the steps where its iterations turn out not to
//! depend on each other. Any other step runs it lane by lane, and the next one tries again.

use super::serial::Serial;
use crate::ir::{Inst, LoopInfo, Op, Scalar, Value};
use crate::report::Remark;
use crate::vectorize::emit::{Emitter, vector_loop};
use crate::vectorize::estimate::NOMINAL_VSCALE;
use crate::vectorize::legality::{Analysis, parts};

/// How deep the choices of a next value are followed.
const MAX_DEPTH: u32 = 8;

/// What lets a step run a true recurrence on whole vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speculation {
    /// No iteration changes the carried values.
    Unchanged,
    /// No two iterations have the same value of this position.
    Distinct(Value),
}

impl Speculation {
    pub fn find<'a>(
        of: &Analysis<'a>,
        slots: &[usize],
        statements: &[&'a Inst],
    ) -> Option<Speculation> {
        if slots.is_empty() {
            return sole_position(of, statements).map(Speculation::Distinct);
        }
        // A best so far, and its like, changes ever more rarely. Other states may flip at any rate.
        let is_record = |inst: &&Inst| {
            matches!(inst.op, Op::Lt | Op::Le | Op::Min | Op::Max | Op::Lesser | Op::Greater)
        };
        let may_stay = |&slot: &usize| may_stay(of, of.l.next[slot], of.l.carried[slot], MAX_DEPTH);
        let is_pure = statements.iter().all(|inst| inst.op.is_lanewise());
        let counts = |inst: &&Inst| {
            matches!(inst.op, Op::Add | Op::Sub | Op::MulAdd)
                && inst.args.iter().any(|arg| of.l.carried.contains(arg))
                && leads_on(of, inst.result(), slots)
        };
        (is_pure
            && statements.iter().any(is_record)
            && !statements.iter().any(counts)
            && slots.iter().all(may_stay))
        .then_some(Speculation::Unchanged)
    }

    pub fn remark(self) -> Remark {
        match self {
            Self::Unchanged => Remark::SerialIfChanged,
            Self::Distinct(_) => Remark::SerialIfColliding,
        }
    }

    /// Runs `serial` on whole vectors from `state`, and gives its `results`, or if the guess fails,
    /// those of `lane_by_lane`.
    pub(super) fn run<'a>(
        self,
        e: &mut Emitter<'a>,
        serial: &Serial<'a>,
        state: &[Value],
        results: impl FnOnce(&mut Emitter<'a>) -> Vec<Value>,
        lane_by_lane: impl FnOnce(&mut Emitter<'a>) -> Vec<Value>,
    ) -> Vec<Value> {
        let Self::Distinct(position) = self else {
            let changes = with_state_unchanged(e, state, serial);
            let unchanged = results(e);
            return e.branch(changes, true, lane_by_lane, |_| unchanged);
        };
        let fast = e.nested(|e| {
            let collides = collides(e, position);
            let is_distinct = e.op(Op::Not, &[collides]);
            e.guard(is_distinct, |_| Vec::new());
            e.run_statements(&serial.statements);
            results(e)
        });
        let blocks = vec![fast, e.nested(lane_by_lane)];
        e.rw.b.control(Op::Speculate, &[], blocks)
    }
}

/// Whether `value` is one of the choices for the next value of one of `slots`.
fn leads_on(of: &Analysis<'_>, value: Value, slots: &[usize]) -> bool {
    slots.iter().any(|&slot| may_stay(of, of.l.next[slot], value, MAX_DEPTH))
}

/// Whether `value` is chosen among values that include `kept`.
fn may_stay(of: &Analysis<'_>, value: Value, kept: Value, depth: u32) -> bool {
    let stays = |&arg: &Value| may_stay(of, arg, kept, depth - 1);
    value == kept
        || of.f.def(value).filter(|_| depth > 0).is_some_and(|inst| match inst.op {
            Op::Select => inst.args[1..].iter().any(stays),
            Op::Min | Op::Max | Op::Lesser | Op::Greater => inst.args.iter().any(stays),
            _ => false,
        })
}

/// The position that all the accesses among `statements` have, if it is computed apart from them.
fn sole_position<'a>(of: &Analysis<'a>, statements: &[&'a Inst]) -> Option<Value> {
    let insts = || statements.iter().flat_map(|inst| parts(of.f, inst));
    let mut accesses = insts().filter(|inst| {
        inst.op.writes().is_some()
            || inst.op.reads().is_some_and(|array| of.f.array(array).is_mutable())
    });
    let position = accesses.next()?.args[0];
    let is_sole = accesses.all(|inst| inst.args[0] == position)
        && of.f.def_id(position).is_some_and(|id| of.l.body.insts.contains(&id))
        && statements.iter().all(|inst| !inst.results.contains(&position))
        && of.uniformity.slope(&of.polynomials.of(position)).is_none();
    is_sole.then_some(position)
}

/// Runs the statements as if no iteration changed the state, and tells whether one does.
fn with_state_unchanged<'a>(e: &mut Emitter<'a>, state: &[Value], serial: &Serial<'a>) -> Value {
    let l = e.body.of.l;
    for (k, &slot) in serial.slots.iter().enumerate() {
        e.define(l.carried[slot], |e, _| e.splat(state[k]));
    }
    e.run_statements(&serial.statements);
    let changing = e.each_part(|e, part| {
        let each = serial.slots.iter().map(|&slot| differs(e, l.next[slot], l.carried[slot], part));
        let each: Vec<Value> = each.collect();
        let any = e.tree(&Op::Or, &each);
        e.both(e.parts[part].active, Some(any)).unwrap_or(any)
    });
    e.any(&changing)
}

/// The lanes in which `value` may be other than `carried`.
fn differs(e: &mut Emitter<'_>, value: Value, carried: Value, part: usize) -> Value {
    let (f, mask) = (e.body.of.f, e.vector_of(Scalar::Bool));
    let Some(inst) = f.def(value).filter(|_| e.varies(value)) else {
        return e.rw.b.int(mask, (value != carried).into());
    };
    match inst.op {
        Op::Select
            if !inst.args[1..]
                .iter()
                .all(|&arm| f.def(arm).is_some_and(|def| def.op == Op::Select)) =>
        {
            let condition = e.vector(inst.args[0], part);
            let sides = [condition, e.op(Op::Not, &[condition])];
            let arms = [0, 1].map(|k| {
                let differs = differs(e, inst.args[1 + k], carried, part);
                e.op(Op::And, &[sides[k], differs])
            });
            e.op(Op::Or, &arms)
        }
        Op::Select | Op::Min | Op::Max | Op::Lesser | Op::Greater => {
            let pair = [value, carried].map(|x| {
                let (lanes, elem) = (e.vector(x, part), f.elem(x));
                e.rw.b.cast(Op::Bitcast, lanes, if elem.is_float() { elem.signed() } else { elem })
            });
            e.op(Op::Ne, &pair)
        }
        _ => e.rw.b.int(mask, 1),
    }
}

/// Whether two lanes of the step, which has one vector, may have the same `position`.
fn collides(e: &mut Emitter<'_>, position: Value) -> Value {
    let line = e.body.of.polynomials.of(position);
    let (_, offset) = line.partition(|atom| !e.varies(atom));
    let (offsets, active) = (e.lanes_of(&offset, Scalar::I32, 0), e.parts[0].active);
    let meeting = |e: &mut Emitter<'_>, turn: Value| {
        let turned = e.op(Op::Splice, &[offsets, offsets, turn]);
        let equal = e.op(Op::Eq, &[offsets, turned]);
        let others = active.map(|active| {
            let numbers = e.rw.b.convert(active, Scalar::I32);
            let turned = e.op(Op::Splice, &[numbers, numbers, turn]);
            e.rw.b.op_int(Op::Ne, turned, 0)
        });
        let both = e.both(active, others);
        e.both(both, Some(equal)).unwrap_or(equal)
    };
    let lanes = e.plan.lanes;
    if !lanes.scalable {
        let turns = (1..=lanes.min / 2).map(|turn| {
            let turn = e.rw.b.index(turn.into());
            meeting(e, turn)
        });
        let meetings: Vec<Value> = turns.collect();
        return if meetings.is_empty() { e.rw.b.bool(false) } else { e.any(&meetings) };
    }
    let (count, one) = (e.count(lanes), e.rw.b.index(1));
    let half = e.rw.b.op_int(Op::Shr, count, 1);
    let args = [one, e.op(Op::Add, &[half, one]), one, e.rw.b.bool(false)];
    let info = LoopInfo { expected_trips: Some(lanes.at(NOMINAL_VSCALE) / 2), ..vector_loop() };
    e.repeat(info, &args, |e, params| {
        let meeting = meeting(e, params[0]);
        vec![e.any(&[meeting]); 2]
    })[1]
}
