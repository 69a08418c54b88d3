//! Runs a true recurrence on whole vectors, in the steps where its iterations turn out not to
//! depend on each other. Any other step runs it lane by lane, and the next one tries again.

use super::{Emitter, vector_loop};
use crate::ir::{Inst, LoopInfo, Op, Scalar, Value};
use crate::vectorize::estimate::NOMINAL_VSCALE;
use crate::vectorize::legality::{Serial, Shortcut};

impl<'a> Emitter<'a> {
    /// Gives the recurrence's values their lanes, and notes its next state.
    pub(super) fn true_recurrence(&mut self, number: usize, serial: &Serial<'a>) {
        let outputs = self.serial_outputs(serial);
        let results_of = |e: &mut Self, state: Vec<Value>| {
            let lanes = outputs.iter().flat_map(|output| &e.vectors[output.index()]).copied();
            state.into_iter().chain(lanes).collect::<Vec<_>>()
        };
        let lane_by_lane = |e: &mut Self| {
            let state = e.serial(number, serial, &outputs);
            results_of(e, state)
        };
        self.settle(None);
        let results = match serial.shortcut.filter(|_| self.plan.speculates) {
            None => lane_by_lane(self),
            Some(Shortcut::Unchanged) => {
                let changes = self.with_state_unchanged(number, serial);
                let unchanged = results_of(self, self.state[number].clone());
                self.branch(changes, true, lane_by_lane, |_| unchanged)
            }
            Some(Shortcut::Distinct(position)) => {
                let fast = self.nested(|e| {
                    let collides = e.collides(position);
                    let is_distinct = e.op(Op::Not, &[collides]);
                    e.guard(is_distinct, |_| Vec::new());
                    e.whole_vectors(&serial.statements);
                    results_of(e, Vec::new())
                });
                let blocks = vec![fast, self.nested(lane_by_lane)];
                self.rw.b.control(Op::Speculate, &[], blocks)
            }
        };
        let (state, lanes) = results.split_at(serial.slots.len());
        self.produced.insert(number, state.to_vec());
        // Lanes that were computed on a guess must not outlive it.
        self.serial_values(serial).for_each(|value| self.vectors[value.index()].clear());
        for (output, lanes) in outputs.iter().zip(lanes.chunks(self.parts.len())) {
            self.vectors[output.index()] = lanes.to_vec();
        }
    }

    fn whole_vectors(&mut self, statements: &[&'a Inst]) {
        statements.iter().for_each(|statement| self.statement(statement));
        self.settle(None);
    }

    /// Runs the statements as if no iteration changed the state, and tells whether one does.
    fn with_state_unchanged(&mut self, number: usize, serial: &Serial<'a>) -> Value {
        let l = self.body.of.l;
        for (k, &slot) in serial.slots.iter().enumerate() {
            self.define(l.carried[slot], |e, _| e.splat(e.state[number][k]));
        }
        self.whole_vectors(&serial.statements);
        let changing = self.each_part(|e, part| {
            let each =
                serial.slots.iter().map(|&slot| e.differs(l.next[slot], l.carried[slot], part));
            let each: Vec<Value> = each.collect();
            let any = e.tree(&Op::Or, &each);
            e.both(e.parts[part].active, Some(any)).unwrap_or(any)
        });
        self.any(&changing)
    }

    /// The lanes in which `value` may be other than `carried`.
    fn differs(&mut self, value: Value, carried: Value, part: usize) -> Value {
        let (f, mask) = (self.body.of.f, self.vector_of(Scalar::Bool));
        let Some(inst) = f.def(value).filter(|_| self.varies(value)) else {
            return self.rw.b.int(mask, (value != carried).into());
        };
        match inst.op {
            Op::Select
                if !inst.args[1..]
                    .iter()
                    .all(|&arm| f.def(arm).is_some_and(|def| def.op == Op::Select)) =>
            {
                let condition = self.vector(inst.args[0], part);
                let sides = [condition, self.op(Op::Not, &[condition])];
                let arms = [0, 1].map(|k| {
                    let differs = self.differs(inst.args[1 + k], carried, part);
                    self.op(Op::And, &[sides[k], differs])
                });
                self.op(Op::Or, &arms)
            }
            Op::Select | Op::Min | Op::Max | Op::Lesser | Op::Greater => {
                let pair = [value, carried].map(|x| {
                    let (lanes, elem) = (self.vector(x, part), f.elem(x));
                    self.rw.b.cast(
                        Op::Bitcast,
                        lanes,
                        if elem.is_float() { elem.signed() } else { elem },
                    )
                });
                self.op(Op::Ne, &pair)
            }
            _ => self.rw.b.int(mask, 1),
        }
    }

    /// Whether two lanes of the step, which has one vector, may have the same `position`.
    fn collides(&mut self, position: Value) -> Value {
        let line = self.body.of.polynomials.of(position);
        let (_, offset) = line.partition(|atom| !self.varies(atom));
        let (offsets, active) = (self.lanes_of(&offset, Scalar::I32, 0), self.parts[0].active);
        let meeting = |e: &mut Self, turn: Value| {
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
        let lanes = self.plan.lanes;
        if !lanes.scalable {
            let turns = (1..=lanes.min / 2).map(|turn| {
                let turn = self.rw.b.index(turn.into());
                meeting(self, turn)
            });
            let meetings: Vec<Value> = turns.collect();
            return if meetings.is_empty() { self.rw.b.bool(false) } else { self.any(&meetings) };
        }
        let (count, one) = (self.count(lanes), self.rw.b.index(1));
        let half = self.rw.b.op_int(Op::Shr, count, 1);
        let args = [one, self.op(Op::Add, &[half, one]), one, self.rw.b.bool(false)];
        let info = LoopInfo { expected_trips: Some(lanes.at(NOMINAL_VSCALE) / 2), ..vector_loop() };
        self.repeat(info, &args, |e, params| {
            let meeting = meeting(e, params[0]);
            vec![e.any(&[meeting]); 2]
        })[1]
    }
}
