//! What is worked out before the vector code: whether it may run, and how far.

use super::Emitter;
use super::values::TAME;
use crate::analysis::dependence::emit_condition;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Op, Scalar, Type, Value};
use crate::vectorize::legality::Need;

impl Emitter<'_> {
    pub(super) fn len(&mut self, array: ArrayId) -> Value {
        self.rw.b.typed(Op::Len(array), &[], Type::INDEX)
    }

    fn at_least(&mut self, value: Value, least: i128) -> Value {
        let least = self.rw.b.int(Type::INDEX, least);
        self.op(Op::Le, &[least, value])
    }

    /// The least and greatest values of a line up to `end`, if it does not wrap.
    fn sweep(&mut self, line: &Polynomial, end: Value) -> [Value; 2] {
        let last = self.rw.b.op_int(Op::Sub, end, 1);
        let ends = [self.start, last].map(|at| self.evaluate(line, at));
        match self.body.of.variance.slope(line).and_then(|slope| slope.as_constant()) {
            Some(0..) => ends,
            Some(_) => [ends[1], ends[0]],
            None => [Op::Min, Op::Max].map(|op| self.op(op, &ends)),
        }
    }

    /// Whether steps of one vector may run up to `end`.
    pub(super) fn needs_hold(&mut self, end: Value) -> Value {
        let (mut tests, mut always) = (vec![self.distances_allow(1)], Vec::new());
        for need in &self.body.needs {
            match *need {
                Need::Apart(ref condition) => tests.push(emit_condition(&mut self.rw, condition)),
                Need::Distance { .. } => {}
                Need::Disjoint([ref a, ref b]) => {
                    let ([a_low, a_high], [b_low, b_high]) =
                        (self.sweep(a, end), self.sweep(b, end));
                    let orders =
                        [[a_high, b_low], [b_high, a_low]].map(|pair| self.op(Op::Lt, &pair));
                    tests.push(self.op(Op::Or, &orders));
                }
                Need::Number(slot) => always.push(self.op(Op::Eq, &[self.initial[slot]; 2])),
                Need::Short(array) => {
                    let len = self.len(array);
                    tests.push(self.rw.b.op_int(Op::Le, len, Scalar::I32.highest()));
                }
                Need::Holds(array, least) => {
                    let len = self.len(array);
                    tests.push(self.at_least(len, least.into()));
                }
                Need::Tame(ref value) => {
                    let value = self.evaluate(value, self.start);
                    tests.extend(self.tameness(value));
                }
                Need::Narrow(ref line) => {
                    let [low, high] = self.sweep(line, end);
                    tests.push(self.at_least(low, Scalar::I32.lowest()));
                    tests.extend(
                        [low, high]
                            .map(|bound| self.rw.b.op_int(Op::Le, bound, Scalar::I32.highest())),
                    );
                }
            }
        }
        let cases = [self.rw.b.all(tests), self.op(Op::Le, &[end, self.start])];
        always.push(self.op(Op::Or, &cases));
        // Bounds of steps, and results, are worked out even for an empty range.
        for bound in [self.start, end] {
            always.extend(self.tameness(bound));
        }
        self.rw.b.all(always)
    }

    /// The test that `value` is within [`TAME`], unless it always is.
    fn tameness(&mut self, value: Value) -> Option<Value> {
        let shifted = self.rw.b.op_int(Op::Add, value, TAME);
        (!self.rw.b.range(value).within(-TAME, TAME))
            .then(|| self.rw.b.op_int(Op::InRange, shifted, 2 * TAME))
    }

    /// Whether the dependences that are known only now let a step have this many vectors.
    pub(super) fn distances_allow(&mut self, vectors: u32) -> Value {
        let tests = self.body.needs.iter().filter_map(|need| {
            let Need::Distance { behind, per_iteration } = need else { return None };
            let (closer, step) =
                (self.evaluate(&behind.plus(-1), self.start), self.iterations(vectors));
            let reach = self.rw.b.op_int(Op::Mul, step, (*per_iteration).into());
            let reach = self.rw.b.op_int(Op::Sub, reach, 1);
            let collides = self.op(Op::InRange, &[closer, reach]);
            Some(self.op(Op::Not, &[collides]))
        });
        let tests = tests.collect();
        self.rw.b.all(tests)
    }

    /// Lowers `end` to where the loads that read more than the source does are still in their arrays.
    pub(super) fn readable_end(&mut self, mut end: Value) -> Value {
        for overread in &self.body.reach.overreads {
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
        let (index, factor) = self.body.reach.phase.as_ref()?;
        let back = self.evaluate(&index.times(-1), self.start);
        let ahead = self.rw.b.op_int(Op::And, back, (factor - 1).into());
        let (first, end) =
            (self.op(Op::SaturatingAdd, &[self.start, ahead]), self.rw.get(self.body.of.l.end));
        (self.rw.b.int_constant(ahead) != Some(0)).then(|| self.op(Op::Min, &[first, end]))
    }
}
