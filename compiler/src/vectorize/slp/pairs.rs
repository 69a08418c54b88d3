//! Widening products that are summed two iterations at a time, as the taps of a filter are.
//!
//! ```text
//! s[c] += x[k, c] * w[k]   =>   s[c] += dot_adjacent([x[k, c], x[k + 1, c]], [w[k], w[k + 1]])
//! ```

use super::trace::{Id, Trace};
use crate::ir::machine::ANY_LANE;
use crate::ir::{Builder, Inst, Interval, Lanes, MachineOp, Op, Scalar, Type, Value};
use crate::vectorize::shuffles::{Wanted, lane_count, pick, resize};

/// Whether a node is a product of 32 bits, of factors that have been widened from 16 or fewer.
pub fn is_widening_product(trace: &Trace, id: Id) -> bool {
    let is_widened = |&factor: &Id| {
        let factor = &trace.nodes[factor];
        factor.op() == Some(&Op::Convert) && is_short(trace.nodes[factor.args[0]].elem)
    };
    let node = &trace.nodes[id];
    node.op() == Some(&Op::Mul)
        && node.elem.is_int()
        && node.elem.bits() == 32
        && node.args.iter().all(is_widened)
}

fn is_short(elem: Scalar) -> bool {
    elem.is_int() && Interval::of(elem).fits(Scalar::I16)
}

/// Half as many lanes as `terms`: those of each even iteration plus those of the next. An iteration
/// has `width` lanes.
pub fn sum_pairs(b: &mut Builder, terms: Value, width: usize) -> Value {
    let halves = lane_count(b, terms) / 2;
    let even = |j: usize| j / width * 2 * width + j % width;
    let side_by_side: Vec<usize> = (0..halves).flat_map(|j| [even(j), even(j) + width]).collect();
    if let [Some(x), Some(y)] = [0, 1].map(|k| factors(b, terms, &side_by_side, k)) {
        let sums = b.typed(
            MachineOp::DotAdjacent.into(),
            &[x, y],
            Type::Vector(Scalar::I32, Lanes::fixed(halves as u32)),
        );
        return b.convert(sums, b.elem(terms));
    }
    let both = [0, width]
        .map(|next| pick(b, (0..halves).map(|j| Some((terms, even(j) + next))).collect()));
    b.op(Op::Add, &both)
}

/// Factor `k` of these `lanes` of `products`, as `i16`, shuffled while it is still narrow.
fn factors(b: &mut Builder, products: Value, lanes: &[usize], k: usize) -> Option<Value> {
    let factor = |&lane: &usize| match origin(b, products, lane) {
        Some((product, lane)) => Some(origin(
            b,
            b.operands::<2>(product, &Op::Mul).filter(|_| b.elem(product).bits() == 32)?[k],
            lane,
        )),
        None => Some(None),
    };
    let mut wanted: Wanted = lanes.iter().map(factor).collect::<Option<_>>()?;
    let sources = || wanted.iter().flatten().map(|&(vector, _)| vector);
    let elem = b.elem(sources().next()?);
    (is_short(elem) && sources().all(|vector| b.elem(vector) == elem)).then_some(())?;
    let count = sources().map(|vector| lane_count(b, vector)).fold(lanes.len(), usize::max);
    wanted.iter_mut().flatten().for_each(|(vector, _)| *vector = resize(b, *vector, count));
    let narrow = pick(b, wanted);
    Some(b.convert(narrow, Scalar::I16))
}

/// Where the number in a lane comes from, before any shuffles and widenings. `None` if it may be anything.
fn origin(b: &Builder, mut vector: Value, mut lane: usize) -> Option<(Value, usize)> {
    loop {
        (vector, lane) = match b.def(vector) {
            Some(Inst { op: Op::Machine(MachineOp::Shuffle(pattern)), args, .. }) => {
                let (from, count) = (
                    Some(pattern[lane]).filter(|&from| from != ANY_LANE)? as usize,
                    lane_count(b, args[0]),
                );
                (args[from / count], from % count)
            }
            Some(Inst { op: Op::Convert, args, .. })
                if is_short(b.elem(args[0])) && b.elem(vector).bits() == 32 =>
            {
                return origin(b, args[0], lane);
            }
            _ => return Some((vector, lane)),
        };
    }
}
