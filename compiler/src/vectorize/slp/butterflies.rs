//! Finds the stages of a butterfly network, as in a Fourier or Hadamard transform.
//!
//! The inner loop of a stage pairs elements that are as far apart as it is long. Where that is at most a
//! register, the lanes must come from several iterations of the loop around it.

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Loop, Storage};
use crate::target::Target;

/// If `l` is a stage: the loop inside it, and those of its trip counts that fill at most a register.
pub fn short_trips<'f>(
    f: &'f Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'f>,
    target: &Target,
) -> Option<(Loop<'f>, Vec<i64>)> {
    let inner =
        f.insts(l.body).find_map(Inst::as_loop).filter(|inner| !f.is_inside(inner.end, l.body))?;
    let mut stores = f.insts(inner.body).filter(|inst| inst.op.writes().is_some());
    let first = stores.next()?;
    let position = polynomials.of(first.args[0]);
    let stride = position
        .linear_in(inner.counter)?
        .0
        .as_constant()
        .filter(|stride| (1..=64).contains(stride))?;
    let gap = Polynomial::atom(inner.end).times(stride);
    let is_partner = |store: &Inst| {
        let distance = &polynomials.of(store.args[0]) - &position;
        store.op == first.op && (distance == gap || distance == gap.times(-1))
    };
    // One version may need what another has left in a local array.
    let is_param = |array| matches!(f.array(array).storage, Storage::Param { .. });
    (stores.any(is_partner) && f.walk(l.body).filter_map(|inst| inst.op.writes()).all(is_param))
        .then_some(())?;
    let lanes = i64::from(target.register_bits / f.elem(first.args[1]).bits());
    Some((inner, (0..).map(|bit| 1 << bit).take_while(|trips| trips * stride <= lanes).collect()))
}

/// Whether the nest of `l` has such a stage, which another schedule would hide.
pub fn has_butterflies(f: &Function, l: Loop<'_>, target: &Target) -> bool {
    let polynomials = Polynomials::new(f);
    let is_stage = |stage| {
        short_trips(f, &polynomials, stage, target).is_some_and(|(_, trips)| !trips.is_empty())
    };
    !target.scalable && f.loops(l.body).chain([l]).any(is_stage)
}
