//! How well two nodes would go into neighbouring lanes.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::trace::{Id, Kind, Trace};
use crate::ir::Op;

/// How many levels of operands [`affinity`] looks at.
const LOOK_AHEAD: u32 = 2;
const BEST: f32 = 6.0;

/// The look-ahead score by which operands are reordered: high if the pair would be a broadcast or
/// one load, or an operation on such pairs.
pub fn affinity(trace: &Trace, a: Id, b: Id) -> f32 {
    score(trace, [a, b], LOOK_AHEAD)
}

fn score(trace: &Trace, pair: [Id; 2], levels: u32) -> f32 {
    let unsigned =
        |id: Id| if trace.nodes[id].op() == Some(&Op::Neg) { trace.nodes[id].args[0] } else { id };
    let pair = pair.map(unsigned);
    let [a, b] = pair.map(|id| &trace.nodes[id]);
    match (&a.kind, &b.kind) {
        _ if pair[0] == pair[1] => BEST,
        (Kind::Load { stream, offset }, Kind::Load { stream: other, offset: next })
            if stream == other =>
        {
            if offset.abs_diff(*next) == 1 {
                BEST
            } else {
                BEST / 2.0
            }
        }
        (Kind::Load { stream, .. }, Kind::Load { stream: other, .. }) => {
            if trace.streams[*stream].array == trace.streams[*other].array { 2.0 } else { 1.0 }
        }
        (Kind::Constant(_) | Kind::Outer(_), Kind::Constant(_) | Kind::Outer(_))
        | (Kind::Carried(_), Kind::Carried(_)) => BEST / 2.0,
        // Both are mixed from the same elements, as the outputs of a butterfly are.
        (Kind::Op(Op::Add | Op::Sub), Kind::Op(Op::Add | Op::Sub))
            if a.first_load.is_some() && a.first_load == b.first_load && a.op() != b.op() =>
        {
            BEST - 1.0
        }
        (Kind::Op(op), Kind::Op(other)) if op == other && levels > 0 => {
            let paired = |flip: usize| {
                let each = (0..a.args.len()).map(|k| {
                    score(trace, [a.args[k], b.args[if k < 2 { k ^ flip } else { k }]], levels - 1)
                });
                each.sum::<f32>() / a.args.len() as f32
            };
            let operands = if a.commutes() { paired(0).max(paired(1)) } else { paired(0) };
            let kinship = if a.first_load == b.first_load { 0.5 } else { 0.0 };
            2.0 + kinship + 0.5 * operands + if a.span == b.span { 0.5 } else { 0.0 }
        }
        (Kind::Op(op), Kind::Op(other)) => {
            if op == other {
                2.0
            } else {
                0.5
            }
        }
        _ => 0.0,
    }
}

/// For each node, hashes of how it is computed, from its own operation alone to all that is below
/// it, constants included. Nodes from the iterations of an unrolled loop agree in all of them.
#[derive(Debug)]
pub struct Shapes(Vec<[u64; Self::LEVELS]>);

impl Shapes {
    const LEVELS: usize = 6;

    pub fn of(trace: &Trace) -> Self {
        let mut all: Vec<[u64; Self::LEVELS]> = Vec::new();
        for node in &trace.nodes {
            let shape = |level: usize| {
                let own = match &node.kind {
                    Kind::Constant(number) if level == Self::LEVELS - 1 => number.bits(),
                    Kind::Load { stream, .. } => 1 + u64::from(trace.streams[*stream].array.0),
                    Kind::Op(op) => FxBuildHasher.hash_one(op),
                    _ => 0,
                };
                // The last two levels have no limit on their depth.
                let below =
                    if level < Self::LEVELS - 2 { level.checked_sub(1) } else { Some(level) };
                let mut operands: Vec<u64> =
                    node.args.iter().filter_map(|&arg| Some(all[arg][below?])).collect();
                if node.commutes() && !operands.is_empty() {
                    operands[..2].sort_unstable();
                }
                FxBuildHasher.hash_one((own, node.elem, operands))
            };
            all.push(std::array::from_fn(shape));
        }
        Self(all)
    }

    /// In how many of the hashes both agree.
    pub fn likeness(&self, a: Id, b: Id) -> usize {
        self.0[a].iter().zip(&self.0[b]).filter(|(a, b)| a == b).count()
    }
}
