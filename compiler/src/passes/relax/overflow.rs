//! The chains that keep the source's order, since another could overflow or underflow on ordinary data.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::passes::support::chains::{Chains, Leaf};

/// Whether that is so of the chain that ends in `root`. `updates` are the results that update a
/// variable or an element, with the carried value that each becomes.
pub fn is_possible(
    f: &Function,
    chains: &Chains<'_>,
    updates: &FxHashMap<Value, Option<Value>>,
    root: &Inst,
    kind: Combine,
) -> bool {
    let ((terms, flags), ty) = (chains.terms(root), f.elem(root.result()));
    let constants = terms.iter().filter_map(|term| {
        let size = f.constant(term.value)?.as_float().abs();
        let size = if term.inverted && kind == Combine::Mul { size.recip() } else { size };
        (size.is_finite() && size != 0.0).then_some(size)
    });
    let constants: Vec<f64> = constants.collect();
    if kind == Combine::Add {
        return !is_finite(constants.iter().sum(), ty);
    }
    // Every partial product lies between these two.
    let product = |keep: fn(&&f64) -> bool| constants.iter().filter(keep).product::<f64>();
    let extremes = [product(|it| **it > 1.0), product(|it| **it < 1.0)];
    let is_accumulator = |term: &Leaf| match f.def(term.value) {
        Some(load) if load.op.reads().is_some() => {
            term.rank.is_carried() && chains.ranks[load.args[0].index()].depth < term.rank.depth
        }
        _ => term.rank.is_carried(),
    };
    let runs_on = updates.contains_key(&root.result()) && terms.iter().any(is_accumulator);
    (constants.len() > 1 && !extremes.iter().all(|&extreme| is_normal(extreme, ty)))
        || (runs_on && !flags.contains(FpFlags::NINF))
}

pub fn is_finite(x: f64, ty: Scalar) -> bool {
    Number::float(ty, x).as_float().is_finite()
}

pub fn is_normal(x: f64, ty: Scalar) -> bool {
    if ty == Scalar::F32 { (x as f32).is_normal() } else { x.is_normal() }
}
