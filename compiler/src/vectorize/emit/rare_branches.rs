//! Keeps the rare branches of a loop out of its steps of several vectors.
//!
//! Such a step computes as if no lane took them, and tests that once, before its first store. If a
//! lane does, the step is run again a vector at a time. So the usual path has no branch in its middle
//! and keeps no value alive for the rare one.

use super::step::regroup;
use super::{Emitter, State, vector_loop};
use crate::ir::{Inst, LoopInfo, Op, Value};
use crate::vectorize::legality::{Task, parts};
use crate::vectorize::plan::Layout;

impl<'a> Emitter<'a> {
    /// How many of the first tasks have no effects, if it pays to run them without their rare branches.
    pub(super) fn usual_tasks(&self, layout: Layout) -> Option<usize> {
        let (of, tasks) = (&self.body.of, &self.body.committing);
        let is_plain = |task: &&Task<'a>| match **task {
            Task::Statement(inst) if self.is_rare(inst) => {
                parts(of.f, inst).all(|part| part.op.writes().is_none())
            }
            Task::Statement(inst) => {
                parts(of.f, inst).all(|part| part.op.writes().is_none() && part.as_loop().is_none())
            }
            Task::Recurrence(number) => !self.body.recurrences[number].properties().has_effects,
        };
        let count = tasks.iter().take_while(is_plain).count();
        let has_rare = tasks[..count]
            .iter()
            .any(|task| matches!(task, Task::Statement(inst) if self.is_rare(inst)));
        let is_certain = self.body.deciding.is_empty() && !of.has_exit() && !self.stores_whole;
        (matches!(layout, Layout::Full(2..)) && has_rare && is_certain).then_some(count)
    }

    fn is_rare(&self, inst: &Inst) -> bool {
        inst.op == Op::If { rare: true } && self.varies(inst.args[0])
    }

    /// The rest of a step that has been entered.
    pub(super) fn usual_step(&mut self, count: usize, end: Value) -> State {
        let (head, state) = (self.head, self.state.clone());
        let (usual, rest) = self.body.committing.split_at(count);
        let mut tests = Vec::new();
        for &task in usual {
            match task {
                Task::Statement(inst) if self.is_rare(inst) => {
                    let taken = self.each_part(|e, part| e.vector(inst.args[0], part));
                    tests.push(self.any(&taken));
                    let others = self.pack(&inst.blocks[1].yields, &inst.results);
                    self.unpack(&inst.results, &others);
                }
                _ => self.run(&[task]),
            }
        }
        let (is_unusual, vectors) = (self.tree(&Op::Or, &tests), self.parts.len() as u32);
        let usual = self.nested(|e| e.commit(rest).concat());
        let unusual = self.nested(|e| {
            e.records = Default::default();
            let (stride, length) = (e.iterations(1), e.iterations(vectors));
            let args =
                [&[head, e.op(Op::Add, &[head, length]), stride][..], &state.concat()].concat();
            let expected_trips = Some(e.plan.stride.min * vectors);
            e.repeat(LoopInfo { expected_trips, ..vector_loop() }, &args, |e, params| {
                let stepped =
                    e.step(Layout::Full(1), params[0], end, regroup(&state, &params[1..]), false);
                [vec![stepped.leaves], stepped.state.concat()].concat()
            })[1..]
                .to_vec()
        });
        self.records = Default::default();
        let results = self.rw.b.control(Op::If { rare: true }, &[is_unusual], vec![unusual, usual]);
        regroup(&state, &results)
    }
}
