//! The results of a trace that combine many terms in any order. Their terms are seeds for packs.

use rustc_hash::FxHashSet;

use super::trace::{Id, Trace};
use crate::ir::{Combine, Fence, FpFlags, Op, Scalar};

/// Outside a loop, fewer terms do not pay for combining the lanes.
const FEWEST_TERMS: usize = 4;

#[derive(Debug)]
pub struct Reduction {
    /// Its place among the trace's results.
    pub result: usize,
    pub combine: Combine,
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub node: Id,
    pub is_negated: bool,
    /// It is a product that is not rounded before it is added.
    pub is_fused: bool,
}

pub fn find(trace: &mut Trace) -> Vec<Reduction> {
    let uses = trace.use_counts();
    (0..trace.results.len()).filter_map(|result| reduction(trace, result, &uses)).collect()
}

fn combine_of(op: &Op, elem: Scalar) -> Option<Combine> {
    match op {
        Op::Add | Op::Sub | Op::MulAdd => Some(Combine::Add),
        Op::Min | Op::Max | Op::And | Op::Or | Op::Xor if elem.is_int() => Combine::of(op),
        _ => None,
    }
}

/// `carried` and the nodes that are computed from it.
fn running_values(trace: &Trace, carried: Option<Id>) -> FxHashSet<Id> {
    let mut running = FxHashSet::from_iter(carried);
    for id in carried.map_or(0..0, |first| first..trace.nodes.len()) {
        if trace.nodes[id].args.iter().any(|arg| running.contains(arg)) {
            running.insert(id);
        }
    }
    running
}

fn reduction(trace: &mut Trace, result: usize, uses: &[u32]) -> Option<Reduction> {
    let (root, carried) = (trace.results[result], trace.carried.get(result).copied());
    let elem = trace.nodes[root].elem;
    let combine = combine_of(trace.nodes[root].op()?, elem).filter(|_| trace.is_used[result])?;
    let running = running_values(trace, carried);
    let (mut open, mut terms, mut goes_on) = (vec![(root, root, false)], Vec::new(), false);
    while let Some((id, user, is_negated)) = open.pop() {
        let node = &trace.nodes[id];
        // What another variable has accumulated is rounded, and so is one term. The runs of one statement
        // in an unrolled loop have one span.
        let is_own_update = running.contains(&id) || node.span == trace.nodes[user].span;
        let needed = if is_own_update { FpFlags::REASSOC } else { Fence::ABSENT };
        let may_regroup =
            elem.is_int() || (node.flags.contains(needed) && !trace.rounds_accumulator);
        let op = node
            .op()
            .filter(|op| uses[id] == 1 && may_regroup && combine_of(op, elem) == Some(combine));
        match op {
            Some(Op::MulAdd) => {
                open.push((node.args[2], id, is_negated));
                let product = trace.operation(
                    Op::Mul,
                    node.args[..2].to_vec(),
                    elem,
                    FpFlags::empty(),
                    node.span,
                );
                terms.push(Term { node: product, is_negated, is_fused: !is_negated });
            }
            Some(op) => open.extend([
                (node.args[0], id, is_negated),
                (node.args[1], id, is_negated != (*op == Op::Sub)),
            ]),
            None if Some(id) == carried && uses[id] == 1 && !is_negated => goes_on = true,
            None => terms.push(Term { node: id, is_negated, is_fused: false }),
        }
    }
    // A sum of `i64` outside a loop is most likely a position.
    let counts = if carried.is_some() {
        goes_on
    } else {
        terms.len() >= FEWEST_TERMS && elem != Scalar::I64
    };
    counts.then_some(Reduction { result, combine, terms })
}
