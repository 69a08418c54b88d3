//! The life of each recurrence: its state is made from scalars, gives the loop's values their
//! lanes, advances with each step, and turns back into scalars at the end or at a failed guard.

use super::{Emitter, State};
use crate::ir::{Combine, Op, Scalar, Value};
use crate::vectorize::legality::{Recurrence, ScanKind, Term};

impl<'a> Emitter<'a> {
    pub(super) fn slot_type(&self, slot: usize) -> Scalar {
        self.body.of.f.elem(self.body.of.l.carried[slot])
    }

    pub(super) fn identity(&mut self, combine: Combine, elem: Scalar) -> Value {
        let combine = match combine {
            Combine::Min if elem.is_float() && self.body.of.assumes_numbers => Combine::Lesser,
            Combine::Max if elem.is_float() && self.body.of.assumes_numbers => Combine::Greater,
            _ => combine,
        };
        let ty = self.vector_of(elem);
        self.rw.b.number(ty, combine.identity(elem))
    }

    /// Whether the initial value is a zero that every accumulator can start from.
    fn starts_from_zero(&self, slot: usize, combine: Combine) -> bool {
        combine == Combine::Add
            && self.rw.b.constant(self.initial[slot]).is_some_and(|zero| zero.bits() == 0)
    }

    /// An accumulator before its first term.
    fn seed(&mut self, slot: usize, combine: Combine) -> Value {
        match self.starts_from_zero(slot, combine) {
            true => self.splat(self.initial[slot]),
            false => self.identity(combine, self.slot_type(slot)),
        }
    }

    /// The state before the first step, for steps of one vector.
    pub(super) fn begin(&mut self) -> State {
        let each = self.body.recurrences.iter().map(|recurrence| match *recurrence {
            Recurrence::Induction { .. } => Vec::new(),
            Recurrence::Reduction { slot, combine, .. } => vec![self.seed(slot, combine)],
            Recurrence::Sum { slot, ref terms } => self.begin_sum(slot, terms),
            Recurrence::Extreme { key, .. } => self.begin_extreme(key),
            Recurrence::Previous { slot } | Recurrence::Scan { slot, .. } => {
                let initial = self.movable(self.initial[slot]);
                let lanes = self.splat(initial);
                let is_horner =
                    matches!(recurrence, Recurrence::Scan { kind: ScanKind::Horner, .. });
                vec![if is_horner { self.horner_lanes(lanes) } else { lanes }]
            }
            _ => recurrence.slots().into_iter().map(|slot| self.initial[slot]).collect(),
        });
        each.collect()
    }

    /// The same state with this many accumulators for each reduction. They are a queue: a step's
    /// vectors take the first ones and put them back last.
    pub(super) fn resize(&mut self, mut state: State, vectors: u32) -> State {
        for (recurrence, own) in self.body.recurrences.iter().zip(&mut state) {
            if let Recurrence::Reduction { slot, combine, .. } = *recurrence
                && own.len() != vectors as usize
            {
                let merged = self.fold(combine, own);
                *own = vec![self.seed(slot, combine); vectors as usize];
                own[0] = merged;
            }
        }
        state
    }

    /// Combines accumulators as if they were one long vector that is folded in half again and
    /// again. No rotation of its lanes changes the result.
    fn fold(&mut self, combine: Combine, accumulators: &[Value]) -> Value {
        let mut rest = accumulators.to_vec();
        while rest.len() > 1 {
            for (k, upper) in rest.split_off(rest.len().div_ceil(2)).into_iter().enumerate() {
                rest[k] = self.op(combine.op(), &[rest[k], upper]);
            }
        }
        rest[0]
    }

    pub(super) fn produce(&mut self, number: usize) {
        let l = self.body.of.l;
        match self.body.recurrences[number] {
            Recurrence::Induction { slot, step: None } => {
                self.define(l.carried[slot], |e, _| e.splat(e.initial[slot]));
            }
            Recurrence::Induction { slot, step: Some(ref step) } => {
                let (origin, slope) = self.induction(slot, step, self.base);
                self.define(l.carried[slot], |e, part| {
                    e.ramp(origin, slope, e.slot_type(slot), part)
                });
            }
            Recurrence::Reduction { slot, .. } => {
                let state = self.state.clone();
                self.define(l.carried[slot], |e, part| e.accumulator(&state, number, part))
            }
            Recurrence::Previous { slot } => self.previous(number, slot),
            Recurrence::Scan { slot, kind, ref steps } => self.scan(number, slot, kind, steps),
            Recurrence::Serial(ref serial) => self.true_recurrence(number, serial),
            Recurrence::Bitmap { ref term, store } => self.set_in_bitmap(term, store),
            // Nothing in the loop reads the others.
            _ => {}
        }
    }

    /// The value of an induction in the iteration `at`, and its step.
    fn induction(&mut self, slot: usize, step: &Term, at: Value) -> (Value, Value) {
        let (size, done) = (self.rw.get(step.value), self.op(Op::Sub, &[at, self.start]));
        let slope = if step.is_subtracted { self.op(Op::Neg, &[size]) } else { size };
        let elem = self.slot_type(slot);
        let done = self.rw.b.convert(done, elem);
        let moved = self.op(Op::Mul, &[done, slope]);
        (self.op(Op::Add, &[self.initial[slot], moved]), slope)
    }

    /// The state after the step's fresh lanes.
    pub(super) fn advance(&mut self, number: usize) -> Vec<Value> {
        let old = self.state[number].clone();
        match self.body.recurrences[number] {
            Recurrence::Induction { .. } | Recurrence::Bitmap { .. } => old,
            Recurrence::Reduction { .. } => {
                let used = self.each_part(|e, part| e.accumulated(number, part));
                [&old[used.len()..], &used].concat()
            }
            Recurrence::Sum { slot, ref terms } => self.advance_sum(slot, terms, old),
            Recurrence::Bits { ref term, place, .. } => {
                vec![self.advance_bits(term, place, old[0])]
            }
            Recurrence::Ordered { ref term, .. } => {
                vec![(0..self.parts.len()).fold(old[0], |sum, part| {
                    let (lanes, gate) =
                        (self.vector(term.value, part), self.gate(&term.conditions, part));
                    let lanes = if term.is_subtracted { self.op(Op::Neg, &[lanes]) } else { lanes };
                    self.op(Op::OrderedSum, &[&[sum, lanes], gate.as_slice()].concat())
                })]
            }
            Recurrence::Previous { slot } | Recurrence::Scan { slot, .. } => {
                vec![self.advance_running(number, slot)]
            }
            Recurrence::Cursor(_) => vec![self.cursor_end(number)],
            Recurrence::Choice(ref choice) => self.choose(choice, &old),
            Recurrence::Extreme { ref choice, key, .. } => self.advance_extreme(choice, key, &old),
            Recurrence::Serial { .. } => self.produced[&number].clone(),
        }
    }

    /// The loop's carried values before the iteration `at`, which `state` has reached.
    pub(super) fn scalars(&mut self, state: &State, at: Value) -> Vec<Value> {
        let mut carried = self.initial.clone();
        let folded = self.resize(state.clone(), 1);
        for (number, (recurrence, own)) in self.body.recurrences.iter().zip(state).enumerate() {
            match *recurrence {
                Recurrence::Induction { step: None, .. } => {}
                Recurrence::Induction { slot, step: Some(ref step) } => {
                    carried[slot] = self.induction(slot, step, at).0
                }
                Recurrence::Reduction { slot, combine, .. } => {
                    let merged = self.accumulator(&folded, number, 0);
                    let total = self.reduce(combine, merged);
                    let is_seeded = self.starts_from_zero(slot, combine);
                    carried[slot] = if is_seeded {
                        total
                    } else {
                        self.op(combine.op(), &[total, carried[slot]])
                    };
                }
                Recurrence::Sum { slot, ref terms } => {
                    carried[slot] = self.end_sum(slot, terms, own)
                }
                Recurrence::Scan { slot, kind: ScanKind::Horner, ref steps } => {
                    carried[slot] = self.end_horner(slot, steps, own[0])
                }
                Recurrence::Previous { slot } | Recurrence::Scan { slot, .. } => {
                    let last = self.last_lane();
                    let value = self.op(Op::Extract, &[own[0], last]);
                    carried[slot] = self.restored(value, slot);
                }
                Recurrence::Extreme { ref choice, key, ref statements } => {
                    let picks = self.end_extreme((choice, key), statements, own, at);
                    choice
                        .picks
                        .iter()
                        .zip(picks)
                        .for_each(|(&(slot, _), value)| carried[slot] = value);
                }
                _ => recurrence
                    .slots()
                    .into_iter()
                    .zip(own)
                    .for_each(|(slot, &value)| carried[slot] = value),
            }
        }
        carried
    }

    fn reduce(&mut self, combine: Combine, lanes: Value) -> Value {
        match (self.rw.b.elem(lanes), combine) {
            (Scalar::Bool, Combine::Or) => self.op(Op::Any, &[lanes]),
            (Scalar::Bool, Combine::And) => {
                let exceptions = self.op(Op::Not, &[lanes]);
                let has_exception = self.op(Op::Any, &[exceptions]);
                self.op(Op::Not, &[has_exception])
            }
            (Scalar::Bool, _) => {
                let count = self.op(Op::CountTrue, &[lanes]);
                let parity = self.rw.b.op_int(Op::And, count, 1);
                self.rw.b.op_int(Op::Ne, parity, 0)
            }
            _ => self.op(Op::Reduce(combine), &[lanes]),
        }
    }

    /// Masks cannot move between lanes or through memory, but numbers can.
    pub(super) fn movable(&mut self, value: Value) -> Value {
        if self.rw.b.elem(value) == Scalar::Bool {
            let elem = self.mask_numbers();
            self.rw.b.convert(value, elem)
        } else {
            value
        }
    }

    /// The integers that a register holds one of for each lane, as it does masks.
    pub(super) fn mask_numbers(&self) -> Scalar {
        Scalar::int((self.body.of.target.register_bits / self.plan.lanes.min).clamp(8, 64), false)
    }

    pub(super) fn restored(&mut self, value: Value, slot: usize) -> Value {
        self.restored_as(value, self.slot_type(slot))
    }

    pub(super) fn restored_as(&mut self, value: Value, elem: Scalar) -> Value {
        if elem == Scalar::Bool { self.rw.b.op_int(Op::Ne, value, 0) } else { value }
    }
}
