//! Inductions: `turn += 3`. The lanes are a ramp that is computed from the counter, so the vector
//! loop carries nothing.

use super::chain::{Chain, Term};
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Combine, Op, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

struct Induction {
    slot: usize,
    /// Loop-invariant. Without one, the value stays as it is.
    step: Option<Term>,
}

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let slot = chain.slot;
    if of.l.next[slot] == of.l.carried[slot] {
        return Some(Box::new(Induction { slot, step: None }));
    }
    let [step] = chain.terms(of, Combine::Add)?.try_into().ok()?;
    let is_fixed = step.conditions.is_empty() && !of.f.is_inside(step.value, of.l.body);
    (chain.elem.is_int() && is_fixed).then(|| Box::new(Induction { slot, step: Some(step) }) as _)
}

impl Recurrence for Induction {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties { counts_iterations: false, keeps_statements: true, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        None
    }
}

impl Hooks for Induction {
    type State = ();

    fn start(&self, _: &mut Emitter<'_>) {}

    fn define(&self, e: &mut Emitter<'_>, (): ()) -> Option<()> {
        let (slot, line) = (self.slot, self.line(e, e.base));
        e.define(e.body.of.l.carried[slot], |e, part| match line {
            Some((origin, slope)) => e.ramp(origin, slope, e.slot_type(slot), part),
            None => e.splat(e.initial[slot]),
        });
        None
    }

    fn finish(&self, e: &mut Emitter<'_>, (): (), at: Value) -> Vec<Value> {
        vec![self.line(e, at).map_or(e.initial[self.slot], |(value, _)| value)]
    }
}

impl Induction {
    /// The value in the iteration `at`, and what each iteration adds, if it moves.
    fn line(&self, e: &mut Emitter<'_>, at: Value) -> Option<(Value, Value)> {
        let (step, elem) = (self.step.as_ref()?, e.slot_type(self.slot));
        let (size, done) = (e.rw.get(step.value), e.op(Op::Sub, &[at, e.start]));
        let slope = if step.is_subtracted { e.op(Op::Neg, &[size]) } else { size };
        let done = e.rw.b.convert(done, elem);
        let moved = e.op(Op::Mul, &[done, slope]);
        Some((e.op(Op::Add, &[e.initial[self.slot], moved]), slope))
    }
}
