//! The vector operation that computes several nodes at once, and its operands.
//!
//! Nodes with different operations can often share one exactly: `a - b` is `mul_add(b, -1, a)`,
//! and an integer `x` is `x >> 0`.

use super::likeness::affinity;
use super::trace::{Id, Trace};
use crate::ir::{Number, Op, Scalar};

/// A node for each lane, unless the lane does not matter.
pub type Tuple = Vec<Option<Id>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Recipe {
    Uniform(Op),
    /// A difference in the marked lanes, and a sum in the others.
    AddSub(Vec<bool>),
    /// The operand, negated in the marked lanes.
    Negate(Vec<bool>),
    /// Values that the loop carries.
    Carried,
}

/// Adds the constants that [`mixed`] needs.
pub fn add_constants(trace: &mut Trace) {
    for elem in Scalar::ALL {
        for number in
            [0, 1, -1].map(|k| Number::int(elem, k)).into_iter().chain([Number::float(elem, -0.0)])
        {
            trace.constant(number);
        }
    }
}

/// Whether one operation on vectors of one type computes both.
pub fn are_isomorphic(trace: &Trace, a: Id, b: Id) -> bool {
    let [a, b] = [a, b].map(|id| &trace.nodes[id]);
    let same_type = |(&x, &y): (&Id, &Id)| trace.nodes[x].elem == trace.nodes[y].elem;
    a.op() == b.op() && a.elem == b.elem && a.args.iter().zip(&b.args).all(same_type)
}

/// For members that all have one operation.
pub fn uniform(trace: &Trace, tuple: &Tuple) -> Option<(Recipe, Vec<Tuple>)> {
    let first = tuple.iter().flatten().copied().next()?;
    let op = trace.nodes[first].op()?.clone();
    let own =
        |id: Id| if are_isomorphic(trace, id, first) { orders(trace, id) } else { Vec::new() };
    Some((Recipe::Uniform(op), reorder(trace, tuple, own)?))
}

/// For members whose operations differ.
pub fn mixed(trace: &Trace, tuple: &Tuple, has_fma: bool) -> Option<(Recipe, Vec<Tuple>)> {
    let members = || tuple.iter().flatten().copied();
    let has = |id: Id, op: &Op| trace.nodes[id].op() == Some(op);
    let marks = |op: &Op| tuple.iter().map(|lane| lane.is_some_and(|id| has(id, op))).collect();
    let elem = trace.nodes[members().next()?].elem;
    if has_fma
        && elem.is_float()
        && let Some(operands) = reorder(trace, tuple, |id| as_mul_add(trace, id))
    {
        return Some((Recipe::Uniform(Op::MulAdd), operands));
    }
    if members().all(|id| has(id, &Op::Add) || has(id, &Op::Sub)) {
        return Some((
            Recipe::AddSub(marks(&Op::Sub)),
            reorder(trace, tuple, |id| orders(trace, id))?,
        ));
    }
    if members().any(|id| has(id, &Op::Neg)) {
        let magnitude = |id: Id| if has(id, &Op::Neg) { trace.nodes[id].args[0] } else { id };
        return Some((
            Recipe::Negate(marks(&Op::Neg)),
            vec![tuple.iter().map(|lane| lane.map(magnitude)).collect()],
        ));
    }
    let with_identity = members().filter_map(|id| {
        let op = trace.nodes[id].op().filter(|_| elem.is_int())?;
        Some((op, trace.known_constant(Number::int(elem, right_identity(op)?))))
    });
    let (op, identity) =
        with_identity.max_by_key(|(op, _)| members().filter(|&id| has(id, op)).count())?;
    let spellings = |id: Id| match () {
        () if has(id, op) => orders(trace, id),
        () if op.is_commutative() => vec![vec![id, identity], vec![identity, id]],
        () => vec![vec![id, identity]],
    };
    Some((Recipe::Uniform(op.clone()), reorder(trace, tuple, spellings)?))
}

fn right_identity(op: &Op) -> Option<i128> {
    match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::RotateLeft => Some(0),
        Op::Mul => Some(1),
        Op::And => Some(-1),
        _ => None,
    }
}

/// The orders that the operands of a node may have.
fn orders(trace: &Trace, id: Id) -> Vec<Vec<Id>> {
    let mut orders = vec![trace.nodes[id].args.clone()];
    if trace.nodes[id].commutes() {
        orders.push(orders[0].clone());
        orders[1].swap(0, 1);
    }
    orders
}

/// The operands with which `MulAdd` gives the same bits as the node.
fn as_mul_add(trace: &Trace, id: Id) -> Vec<Vec<Id>> {
    let node = &trace.nodes[id];
    let number = |value: f64| trace.known_constant(Number::float(node.elem, value));
    let spell = |args: Vec<Id>| match node.op()? {
        Op::MulAdd => Some(args),
        Op::Mul => Some(vec![args[0], args[1], number(-0.0)]),
        Op::Add => Some(vec![args[1], number(1.0), args[0]]),
        Op::Sub => Some(vec![args[1], number(-1.0), args[0]]),
        _ => None,
    };
    orders(trace, id).into_iter().filter_map(spell).collect()
}

/// The operand tuples, with that one of each member's `spellings` which best suits the member
/// before it. The first to choose is one that has the least choice.
fn reorder(
    trace: &Trace,
    tuple: &Tuple,
    spellings: impl Fn(Id) -> Vec<Vec<Id>>,
) -> Option<Vec<Tuple>> {
    let mut choices: Vec<(usize, Vec<Vec<Id>>)> =
        tuple.iter().enumerate().filter_map(|(lane, id)| Some((lane, spellings((*id)?)))).collect();
    let first = (0..choices.len()).min_by_key(|&k| choices[k].1.len())?;
    choices.rotate_left(first);
    let mut previous = choices[0].1.first()?;
    let mut operands = vec![vec![None; tuple.len()]; previous.len()];
    for (lane, spellings) in &choices {
        let score = |args: &[Id]| {
            args.iter().zip(previous).map(|(&a, &b)| affinity(trace, a, b)).sum::<f32>()
        };
        previous = spellings.iter().min_by(|a, b| score(b).total_cmp(&score(a)))?;
        operands.iter_mut().zip(previous).for_each(|(operand, &arg)| operand[*lane] = Some(arg));
    }
    Some(operands)
}
