//! Reductions: `s += x[i]`, `m = min(m, x[i])`. Each lane of each vector has an accumulator, on
//! which the source's own statements run. They are combined after the loop.

use super::chain::{Chain, as_plain_extreme};
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Combine, Inst, Op, Scalar, Value};
use crate::loops::Assumption;
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

pub struct Reduction {
    pub slot: usize,
    pub combine: Combine,
    /// The values that the carried one turns into, sorted.
    links: Vec<Value>,
}

pub fn recognise<'a>(
    of: &Analysis<'a>,
    chain: &Chain<'a>,
    assumptions: &mut Vec<Assumption>,
) -> Option<Boxed<'a>> {
    chain.reduction(of.f).map(|combine| {
        let mut links = Vec::from_iter(chain.links.iter().copied());
        links.sort();
        Box::new(Reduction {
            slot: chain.slot,
            combine: chain.cheapest(of, combine, assumptions),
            links,
        }) as _
    })
}

impl Recurrence for Reduction {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties {
            counts_iterations: matches!(self.combine, Combine::Add | Combine::Mul | Combine::Xor),
            reduces_by: Some(self.combine),
            keeps_statements: true,
            ..Properties::PLAIN
        }
    }

    fn remark(&self, is_float: bool) -> Option<Remark> {
        Some(Remark::Reduction { is_float })
    }

    fn relaxed(&self, inst: &Inst) -> Option<(Op, Vec<Value>)> {
        as_plain_extreme(self.combine, inst, |arg| self.links.binary_search(arg).is_ok())
    }

    fn as_reduction(&self) -> Option<&Reduction> {
        Some(self)
    }
}

impl Hooks for Reduction {
    /// A queue of accumulators: a step's vectors take the first ones, and put them back last.
    type State = Vec<Value>;

    fn start(&self, e: &mut Emitter<'_>) -> Vec<Value> {
        vec![self.seed(e)]
    }

    fn resize(&self, e: &mut Emitter<'_>, old: Vec<Value>, vectors: u32) -> Vec<Value> {
        if old.len() == vectors as usize {
            return old;
        }
        let merged = fold(e, self.combine, &old);
        let mut new = vec![self.seed(e); vectors as usize];
        new[0] = merged;
        new
    }

    fn define(&self, e: &mut Emitter<'_>, _: Vec<Value>) -> Option<Vec<Value>> {
        let (all, number) = (e.state.clone(), e.body.recurrence_of(self.slot));
        e.define(e.body.of.l.carried[self.slot], |e, part| e.accumulator(&all, number, part));
        None
    }

    fn step(&self, e: &mut Emitter<'_>, old: Vec<Value>, _: Option<Vec<Value>>) -> Vec<Value> {
        let number = e.body.recurrence_of(self.slot);
        let used = e.each_part(|e, part| e.accumulated(number, part));
        [&old[used.len()..], &used].concat()
    }

    fn finish(&self, e: &mut Emitter<'_>, _: Vec<Value>, _: Value) -> Vec<Value> {
        let merged = e.accumulator(&e.state.clone(), e.body.recurrence_of(self.slot), 0);
        let total = reduce(e, self.combine, merged);
        if self.starts_from_zero(e) {
            return vec![total];
        }
        vec![e.op(self.combine.op(), &[total, e.initial[self.slot]])]
    }
}

impl Reduction {
    /// Whether the initial value is a zero that every accumulator can start from.
    fn starts_from_zero(&self, e: &Emitter<'_>) -> bool {
        self.combine == Combine::Add
            && e.rw.b.constant(e.initial[self.slot]).is_some_and(|zero| zero.bits() == 0)
    }

    /// An accumulator before its first term.
    fn seed(&self, e: &mut Emitter<'_>) -> Value {
        match self.starts_from_zero(e) {
            true => e.splat(e.initial[self.slot]),
            false => e.identity(self.combine, e.slot_type(self.slot)),
        }
    }
}

/// Combines accumulators as if they were one long vector that is folded in half again and
/// again. No rotation of its lanes changes the result.
fn fold(e: &mut Emitter<'_>, combine: Combine, accumulators: &[Value]) -> Value {
    let mut rest = accumulators.to_vec();
    while rest.len() > 1 {
        for (k, upper) in rest.split_off(rest.len().div_ceil(2)).into_iter().enumerate() {
            rest[k] = e.op(combine.op(), &[rest[k], upper]);
        }
    }
    rest[0]
}

fn reduce(e: &mut Emitter<'_>, combine: Combine, lanes: Value) -> Value {
    match (e.rw.b.elem(lanes), combine) {
        (Scalar::Bool, Combine::Or) => e.op(Op::Any, &[lanes]),
        (Scalar::Bool, Combine::And) => {
            let exceptions = e.op(Op::Not, &[lanes]);
            let has_exception = e.op(Op::Any, &[exceptions]);
            e.op(Op::Not, &[has_exception])
        }
        (Scalar::Bool, _) => {
            let count = e.op(Op::CountTrue, &[lanes]);
            let parity = e.rw.b.op_int(Op::And, count, 1);
            e.rw.b.op_int(Op::Ne, parity, 0)
        }
        _ => e.op(Op::Reduce(combine), &[lanes]),
    }
}
