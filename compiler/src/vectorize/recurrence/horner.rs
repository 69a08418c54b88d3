//! A linear recurrence with a loop-invariant factor `a`, of which only the last value is wanted: a
//! hash, a polynomial, a decaying average.
//!
//! That needs no scan. Each lane runs Horner's rule over its own iterations, with the factor raised
//! to the number of lanes. The value is the sum of the lanes, each times `a` for every lane after it.

use super::affine::{Affine, Factor, Semiring, last_factor};
use super::chain::Chain;
use super::scan::Scan;
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Combine, Inst, Op, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

struct Horner<'a> {
    /// Masked steps fall back on it.
    scan: Scan<'a>,
    ring: Semiring,
}

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let is_link = |arg: &Value| chain.links.contains(arg);
    let is_fixed = |value: &Value| !of.f.is_inside(*value, of.l.body);
    let has_fixed_factor = |step: &&Inst| {
        let scales =
            matches!(step.op, Op::Mul | Op::MulAdd | Op::Shl) && step.args[..2].iter().any(is_link);
        let mut others = step.args.iter().filter(|arg| !is_link(arg));
        step.op != Op::Select
            && (!scales || step.args[..2].iter().any(is_fixed))
            && others.all(|arg| is_fixed(arg) || of.uniformity.varies(*arg))
    };
    let scan = Scan::new(of, chain).filter(Scan::is_affine)?;
    let ring = Semiring {
        skips: scan.may_skip(of.f),
        ..Semiring::new(Combine::Mul, Combine::Add, chain.elem)
    };
    (!chain.is_read() && !of.has_exit() && chain.steps.iter().all(has_fixed_factor))
        .then(|| Box::new(Horner { scan, ring }) as _)
}

impl Recurrence for Horner<'_> {
    fn slots(&self) -> Vec<usize> {
        self.scan.slots()
    }

    fn properties(&self) -> Properties {
        self.scan.properties()
    }

    fn remark(&self, is_float: bool) -> Option<Remark> {
        Some(Remark::Horner { is_float })
    }
}

impl Hooks for Horner<'_> {
    /// Each lane's own polynomial.
    type State = Value;

    fn start<'a>(&'a self, e: &mut Emitter<'a>) -> Value {
        let initial = self.scan.start(e);
        lanes_for(e, initial)
    }

    fn define<'a>(&'a self, e: &mut Emitter<'a>, lanes: Value) -> Option<Value> {
        let functions = self.scan.iterations(e, self.ring);
        if e.is_unmasked() {
            return Some(whole_step(e, self.ring, &functions, lanes));
        }
        let value = value_of(e, self.ring, functions[0].scale, lanes);
        let carry = e.splat(value);
        let carry = self.scan.run(e, self.ring, functions, carry);
        Some(lanes_for(e, carry))
    }

    fn finish<'a>(&'a self, e: &mut Emitter<'a>, lanes: Value, _: Value) -> Vec<Value> {
        // The factor does not depend on the terms, which are not there outside a step.
        let zero = e.rw.b.int(e.vector_of(self.ring.elem), 0);
        let lanes_of =
            |e: &mut Emitter<'a>, term| if e.varies(term) { zero } else { e.vector(term, 0) };
        let factor = self.ring.iteration(e, self.scan.slot, &self.scan.steps, lanes_of).scale;
        vec![value_of(e, self.ring, factor, lanes)]
    }
}

/// The lanes that stand for the value in the last lane of `running`. They add up to it exactly, since
/// it is the result if no iteration runs.
fn lanes_for(e: &mut Emitter<'_>, running: Value) -> Value {
    let (last, zero) = (e.last_lane(), e.identity(Combine::Add, e.rw.b.elem(running)));
    let others = e.first_lanes(last);
    e.op(Op::Select, &[others, zero, running])
}

/// `a`, `a^2` and so on, from the first lane on.
fn powers(e: &mut Emitter<'_>, ring: Semiring, factor: Factor) -> Value {
    let powers = ring.prefixes(e, Affine { scale: factor, shift: Factor::Zero }).scale;
    ring.lanes(e, powers)
}

/// The value that `lanes` stand for.
fn value_of(e: &mut Emitter<'_>, ring: Semiring, factor: Factor, lanes: Value) -> Value {
    let (one, powers) = (ring.lanes(e, Factor::One), powers(e, ring, factor));
    let rising = e.shifted_in(one, powers);
    let pair = [lanes, e.op(Op::Reverse, &[rising])];
    let mut terms = e.op(Op::Mul, &pair);
    if e.rw.b.elem(lanes).is_float() {
        // In a short range, the powers for lanes that hold nothing yet may overflow.
        let is_empty = e.rw.b.op_int(Op::Eq, lanes, 0);
        terms = e.op(Op::Select, &[is_empty, lanes, terms]);
    }
    e.op(Op::Reduce(Combine::Add), &[terms])
}

/// `lanes` after a step of whole vectors whose iterations are `functions`.
fn whole_step(e: &mut Emitter<'_>, ring: Semiring, functions: &[Affine], lanes: Value) -> Value {
    let powers = powers(e, ring, functions[0].scale);
    let each = last_factor(e, Factor::Lanes(powers));
    // Only the last operation waits for the step before.
    let whole =
        functions[1..].iter().fold(Affine { scale: each, ..functions[0] }, |before, next| Affine {
            scale: ring.times_plus(e, each, before.scale, Factor::Zero),
            shift: ring.times_plus(e, each, before.shift, next.shift),
        });
    ring.apply(e, whole, lanes)
}
