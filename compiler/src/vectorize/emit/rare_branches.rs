//! Keeps the rare branches of a loop out of its steps of several vectors.
//!
//! Such a step computes as if no lane took them, and tests that once, before its first store. If a
//! lane does, the step is run again a vector at a time. So the usual path has no branch in its middle
//! and keeps no value alive for the rare one. The test also comes before any load that a wrong guess
//! could take out of its array.

use rustc_hash::FxHashSet;

use super::step::regroup;
use super::{Emitter, State, vector_loop};
use crate::ir::{Inst, LoopInfo, Op, Value};
use crate::vectorize::legality::{Task, parts};
use crate::vectorize::plan::Layout;

impl<'a> Emitter<'a> {
    /// How many of the first tasks have no effects, if it pays to run them without their rare branches.
    pub(super) fn usual_tasks(&self, layout: Layout) -> Option<usize> {
        let (of, tasks) = (&self.body.of, &self.body.committing);
        let is_certain = self.body.deciding.is_empty() && !of.has_exit() && !self.stores_whole;
        if !matches!(layout, Layout::Full(2..)) || !is_certain {
            return None;
        }
        let guessed = self.guessed();
        let may_stray = |inst: &Inst| {
            parts(of.f, inst).flat_map(Inst::uses).any(|value| guessed.contains(&value))
                && parts(of.f, inst).any(|part| self.relies_on_proof(part))
        };
        let is_plain = |task: &&Task<'a>| match **task {
            Task::Statement(inst) if self.is_rare(inst) => {
                parts(of.f, inst).all(|part| part.op.writes().is_none())
            }
            Task::Statement(inst) => {
                parts(of.f, inst).all(|part| part.op.writes().is_none() && part.as_loop().is_none())
                    && !may_stray(inst)
            }
            Task::Recurrence(number) => !self.body.recurrences[number].properties().has_effects,
        };
        let count = tasks.iter().take_while(is_plain).count();
        let has_rare = tasks[..count]
            .iter()
            .any(|task| matches!(task, Task::Statement(inst) if self.is_rare(inst)));
        has_rare.then_some(count)
    }

    /// The values that depend on a rare branch, of their own iteration or of an earlier one.
    fn guessed(&self) -> FxHashSet<Value> {
        let (of, l) = (&self.body.of, self.body.of.l);
        let branches = of.f.insts(l.body).filter(|inst| self.is_rare(inst));
        let mut roots: Vec<Value> = branches.flat_map(|inst| &inst.results).copied().collect();
        loop {
            let (_, values) = of.dependents(&roots, |_| false);
            let is_new =
                |&k: &usize| values.contains(&l.next[k]) && !values.contains(&l.carried[k]);
            let known = roots.len();
            roots.extend((0..l.carried.len()).filter(is_new).map(|k| l.carried[k]));
            if roots.len() == known {
                return values;
            }
        }
    }

    /// Whether `inst` is a load that intervals, which hold of guesses too, do not keep in its array.
    fn relies_on_proof(&self, inst: &Inst) -> bool {
        let f = self.body.of.f;
        inst.op.reads().is_some_and(|array| {
            let len = f.array(array).fixed_len();
            !len.is_some_and(|len| f.range(inst.args[0]).within(0, i128::from(len) - 1))
        })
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
