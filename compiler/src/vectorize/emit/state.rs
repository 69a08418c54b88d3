//! Takes all the recurrences of a loop through their hooks together.

use super::{Emitter, State};
use crate::ir::{Combine, Op, Scalar, Value};

impl Emitter<'_> {
    /// The state before the first step, for steps of one vector.
    pub fn begin(&mut self) -> State {
        self.body.recurrences.iter().map(|recurrence| recurrence.start_values(self)).collect()
    }

    /// The same state for steps of this many vectors.
    pub fn resize(&mut self, state: &State, vectors: u32) -> State {
        let each = self.body.recurrences.iter().zip(state);
        each.map(|(recurrence, own)| recurrence.resize_values(self, own, vectors)).collect()
    }

    pub fn define_recurrence(&mut self, number: usize) {
        let own = self.state[number].clone();
        self.defined[number] = self.body.recurrences[number].define_values(self, &own);
    }

    /// The state after the lanes that the step commits.
    pub fn advance(&mut self) -> State {
        let each = self.body.recurrences.iter().zip(self.state.clone()).zip(self.defined.clone());
        each.map(|((recurrence, own), defined)| {
            recurrence.step_values(self, &own, defined.as_deref())
        })
        .collect()
    }

    /// The loop's carried values before the iteration `at`, which `state` has reached.
    pub fn scalars(&mut self, state: &State, at: Value) -> Vec<Value> {
        let (mut carried, folded) = (self.initial.clone(), self.resize(state, 1));
        // Reductions that share their accumulators read each other's states.
        let current = std::mem::replace(&mut self.state, folded.clone());
        for (recurrence, own) in self.body.recurrences.iter().zip(&folded) {
            for (slot, value) in
                recurrence.slots().into_iter().zip(recurrence.finish_values(self, own, at))
            {
                carried[slot] = value;
            }
        }
        self.state = current;
        carried
    }

    pub fn slot_type(&self, slot: usize) -> Scalar {
        self.body.of.f.elem(self.body.of.l.carried[slot])
    }

    pub fn identity(&mut self, combine: Combine, elem: Scalar) -> Value {
        let combine = match combine {
            Combine::Min if elem.is_float() && self.body.of.assumes_numbers => Combine::Lesser,
            Combine::Max if elem.is_float() && self.body.of.assumes_numbers => Combine::Greater,
            _ => combine,
        };
        let ty = self.vector_of(elem);
        self.rw.b.number(ty, combine.identity(elem))
    }

    /// Masks cannot move between lanes or through memory, but numbers can.
    pub fn movable(&mut self, value: Value) -> Value {
        if self.rw.b.elem(value) == Scalar::Bool {
            let elem = self.mask_numbers();
            self.rw.b.convert(value, elem)
        } else {
            value
        }
    }

    /// The integers that a register holds one of for each lane, as it does masks.
    pub fn mask_numbers(&self) -> Scalar {
        Scalar::int((self.body.of.target.register_bits / self.plan.lanes.min).clamp(8, 64), false)
    }

    pub fn restored(&mut self, value: Value, slot: usize) -> Value {
        self.restored_as(value, self.slot_type(slot))
    }

    pub fn restored_as(&mut self, value: Value, elem: Scalar) -> Value {
        if elem == Scalar::Bool { self.rw.b.op_int(Op::Ne, value, 0) } else { value }
    }
}
