//! In-order reductions: a float sum without `reassoc`. Its terms are computed in vectors, and added
//! one lane after another.

use super::chain::{Chain, Term};
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Combine, FpFlags, Op, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

struct OrderedSum {
    slot: usize,
    term: Term,
}

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let [term] = chain.terms(of, Combine::Add)?.try_into().ok()?;
    (!chain.is_read() && !chain.permits(of, FpFlags::REASSOC))
        .then(|| Box::new(OrderedSum { slot: chain.slot, term }) as _)
}

impl Recurrence for OrderedSum {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties::PLAIN
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::OrderedSum)
    }
}

impl Hooks for OrderedSum {
    /// The source's scalar.
    type State = Value;

    fn start(&self, e: &mut Emitter<'_>) -> Value {
        e.initial[self.slot]
    }

    fn step(&self, e: &mut Emitter<'_>, sum: Value, _: Option<Value>) -> Value {
        let term = &self.term;
        (0..e.parts.len()).fold(sum, |sum, part| {
            let (lanes, gate) = (e.vector(term.value, part), e.gate(&term.conditions, part));
            let lanes = if term.is_subtracted { e.op(Op::Neg, &[lanes]) } else { lanes };
            e.op(Op::OrderedSum, &[&[sum, lanes], gate.as_slice()].concat())
        })
    }

    fn finish(&self, _: &mut Emitter<'_>, sum: Value, _: Value) -> Vec<Value> {
        vec![sum]
    }
}
