//! A linear recurrence with a fixed factor `a`, of which only the last value is wanted: a hash, a
//! polynomial, a decaying average.
//!
//! That needs no scan. Each lane runs Horner's rule over its own iterations, with the factor raised
//! to the number of lanes. The value is the sum of the lanes, each times `a` for every lane after it.

use super::Emitter;
use super::scans::{Affine, Factor, Semiring};
use crate::ir::{Combine, Op, Value};

impl Emitter<'_> {
    /// The lanes that stand for the value in the last lane of `running`.
    pub(super) fn horner_lanes(&mut self, running: Value) -> Value {
        let (last, zero) = (self.last_lane(), self.rw.b.int(self.rw.b.ty(running), 0));
        let others = self.first_lanes(last);
        self.op(Op::Select, &[others, zero, running])
    }

    /// `a`, `a^2` and so on, from the first lane on.
    fn powers(&mut self, ring: Semiring, factor: Factor) -> Value {
        let powers = self.prefixes(ring, Affine { scale: factor, shift: Factor::Zero }).scale;
        self.factor_lanes(ring, powers)
    }

    pub(super) fn horner_value(&mut self, ring: Semiring, factor: Factor, lanes: Value) -> Value {
        let (one, powers) = (self.factor_lanes(ring, Factor::One), self.powers(ring, factor));
        let rising = self.shifted_in(one, powers);
        let pair = [lanes, self.op(Op::Reverse, &[rising])];
        let mut terms = self.op(Op::Mul, &pair);
        if self.rw.b.elem(lanes).is_float() {
            // In a short range, the powers for lanes that hold nothing yet may overflow.
            let is_empty = self.rw.b.op_int(Op::Eq, lanes, 0);
            terms = self.op(Op::Select, &[is_empty, lanes, terms]);
        }
        self.op(Op::Reduce(Combine::Add), &[terms])
    }

    /// `lanes` after a step of whole vectors whose iterations are `functions`.
    pub(super) fn horner_step(
        &mut self,
        ring: Semiring,
        functions: &[Affine],
        lanes: Value,
    ) -> Value {
        let powers = self.powers(ring, functions[0].scale);
        let each = self.last_factor(Factor::Lanes(powers));
        // Only the last operation waits for the step before.
        let whole =
            functions[1..].iter().fold(Affine { scale: each, ..functions[0] }, |before, next| {
                Affine {
                    scale: self.times_plus(ring, each, before.scale, Factor::Zero),
                    shift: self.times_plus(ring, each, before.shift, next.shift),
                }
            });
        self.apply(ring, whole, lanes)
    }
}
