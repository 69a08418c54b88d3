//! Which arrays a C caller may pass as the very same memory, as in `y[i] = f(x[i])` in place.
//!
//! Optimized code takes a mutable array to overlap no other. It still gives the results of the
//! loops as written for `a` and `b` at one address if no element is read through `a` once it has
//! been written through `b`. That rests on two promises of the later stages: within one step of a
//! vector loop, a load stays before the stores that follow it, and is not repeated after them; and an
//! innermost loop at the top of a kernel does not run an iteration again after its store.

use rustc_hash::{FxHashMap, FxHashSet};

use super::polynomial::{Polynomial, Polynomials};
use crate::ir::{ArrayId, Function, Inst, Loop, Storage};

/// The pairs `(a, b)` that may be one array: `b` is mutable, and the kernel only reads `a`.
/// `kernel` is the output of `expose_checks`.
pub fn pairs(kernel: &Function) -> Vec<(ArrayId, ArrayId)> {
    let top: Vec<&Inst> = kernel.insts(&kernel.body).collect();
    // For each array, positions in `top`.
    let (mut first_write, mut last_read) = (FxHashMap::default(), FxHashMap::default());
    for (position, &outer) in top.iter().enumerate() {
        for inst in std::iter::once(outer).chain(outer.blocks.iter().flat_map(|b| kernel.walk(b))) {
            last_read.extend(inst.op.reads().map(|array| (array, position)));
            if let Some(array) = inst.op.writes() {
                first_write.entry(array).or_insert(position);
            }
        }
    }
    let ids = (0..kernel.arrays.len() as u32).map(ArrayId);

    let polynomials = Polynomials::new(kernel);
    let mut pairs = Vec::new();
    for b in ids.clone() {
        let Some(&written) = first_write.get(&b) else { continue };
        let Some(lp) = top[written].as_loop() else { continue };
        let Some(disturbed) = disturbed_by(kernel, &polynomials, lp, b) else { continue };
        let may_share = |a: &ArrayId| {
            may_be_one(kernel, *a, b)
                && !first_write.contains_key(a)
                && last_read.get(a).is_none_or(|&read| read <= written)
                && !disturbed.contains(a)
        };
        pairs.extend(ids.clone().filter(may_share).map(|a| (a, b)));
    }
    pairs
}

/// Whether `read` and `written` could be among the [`pairs`], for all that their types say.
pub fn may_be_one(f: &Function, read: ArrayId, written: ArrayId) -> bool {
    let [read, written] = [read, written].map(|array| f.array(array));
    read.elem.bits() == written.elem.bits()
        && [read, written].iter().all(|array| matches!(array.storage, Storage::Param { .. }))
}

/// The arrays that `lp` reads anywhere but at the element of `b` that it is about to write. `None`
/// unless it is an innermost loop that steps through `b` one element at a time.
fn disturbed_by(
    f: &Function,
    polynomials: &Polynomials<'_>,
    lp: Loop<'_>,
    b: ArrayId,
) -> Option<FxHashSet<ArrayId>> {
    let first_store = f.walk(lp.body).find(|inst| inst.op.writes() == Some(b))?;
    let position: Polynomial = polynomials.of(first_store.args[0]);
    let (slope, rest) = position.linear_in(lp.counter)?;
    if !matches!(slope.as_constant(), Some(1 | -1)) || rest.atoms().any(|x| f.is_inside(x, lp.body))
    {
        return None;
    }
    let (mut disturbed, mut has_stored) = (FxHashSet::default(), false);
    for inst in f.walk(lp.body) {
        let is_elsewhere = || polynomials.of(inst.args[0]) != position;
        let touches_b = inst.op.reads().or(inst.op.writes()) == Some(b);
        if inst.as_loop().is_some() || (touches_b && is_elsewhere()) {
            return None;
        }
        disturbed.extend(inst.op.reads().filter(|_| has_stored || is_elsewhere()));
        has_stored |= inst.op.writes() == Some(b);
    }
    Some(disturbed)
}
