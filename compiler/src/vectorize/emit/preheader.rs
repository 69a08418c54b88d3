//! The run-time tests in the vector loop's preheader: whether it may run, and how far.

use super::Emitter;
use crate::ir::{ArrayId, Op, Scalar, Value};
use crate::loops::{Assumption, Iterations};

impl<'a> Emitter<'a> {
    pub(super) fn len(&mut self, array: ArrayId) -> Value {
        self.rw.b.op(Op::Len(array), &[])
    }

    fn steps_of(&mut self, vectors: u32, end: Value) -> Iterations<'a> {
        Iterations {
            l: self.body.of.l,
            range: [self.start, end],
            per_step: self.iterations(vectors),
        }
    }

    /// Whether steps of one vector may run up to `end`.
    pub(super) fn assumptions_hold(&mut self, end: Value) -> Value {
        let steps = self.steps_of(1, end);
        self.rw.set_all(self.body.of.l.carried, &self.initial);
        // Bounds of steps, and results, are worked out even for an empty range.
        let (always, if_it_runs): (Vec<_>, Vec<_>) =
            self.body.assumptions.iter().partition(|it| matches!(it, Assumption::NotNan(_)));
        let cases = [steps.test(&mut self.rw, if_it_runs), self.op(Op::Le, &[end, self.start])];
        let tests = vec![
            steps.test(&mut self.rw, always),
            self.op(Op::Or, &cases),
            steps.test_no_wrap(&mut self.rw.b),
        ];
        self.rw.b.all(tests)
    }

    /// Whether the dependences that are known only now let steps up to `end` have this many vectors.
    pub(super) fn distances_allow(&mut self, vectors: u32, end: Value) -> Value {
        let distances =
            self.body.assumptions.iter().filter(|it| matches!(it, Assumption::Distance { .. }));
        self.steps_of(vectors, end).test(&mut self.rw, distances)
    }

    /// Lowers `end` to where the loads that read more than the source does are still in their arrays.
    pub(super) fn readable_end(&mut self, mut end: Value) -> Value {
        for overread in &self.body.patterns.overreads {
            let (first, len) =
                (self.evaluate(&overread.position, self.start), self.len(overread.array));
            let size = i128::from(overread.slope.abs().max(1));
            let room = self.rw.b.op_int(Op::Sub, len, size - 1);
            let room = self.rw.b.op_int(Op::Max, room, 0);
            let starts_inside = self.op(Op::InRange, &[first, room]);
            if overread.slope != 0 {
                let elements = match overread.slope {
                    1.. => self.op(Op::Sub, &[len, first]),
                    _ => self.rw.b.op_int(Op::Add, first, size),
                };
                let elements = self.rw.b.convert(elements, Scalar::U64);
                let records = self.rw.b.op_int(Op::Div, elements, size);
                let records = self.rw.b.convert(records, Scalar::I64);
                let limit = self.op(Op::Add, &[self.start, records]);
                end = self.op(Op::Min, &[end, limit]);
            }
            end = self.op(Op::Select, &[starts_inside, end, self.start]);
        }
        end
    }

    /// The first iteration at which a step may begin, unless any will do.
    pub fn first_in_phase(&mut self) -> Option<Value> {
        let (index, factor) = self.body.patterns.phase.as_ref()?;
        let back = self.evaluate(&index.times(-1), self.start);
        let ahead = self.rw.b.op_int(Op::And, back, (factor - 1).into());
        let (first, end) =
            (self.op(Op::SaturatingAdd, &[self.start, ahead]), self.rw.get(self.body.of.l.end));
        (self.rw.b.int_constant(ahead) != Some(0)).then(|| self.op(Op::Min, &[first, end]))
    }
}
