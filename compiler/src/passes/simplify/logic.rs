//! The identities of conditions, and the operations that a `Select` may be a spelling of.

use super::{Canonical, integers};
use crate::ir::*;
use crate::passes::support::conditions::are_opposite;
use crate::passes::support::{either_order, with_constant};

pub fn not(b: &mut Builder, x: Value) -> Option<Value> {
    let inst = b.def(x)?;
    let &[p, q] = inst.args.as_slice() else { return None };
    let is_ordered = !b.elem(p).is_float();
    let (op, args) = match inst.op {
        Op::Eq => (Op::Ne, [p, q]),
        Op::Ne => (Op::Eq, [p, q]),
        Op::Lt if is_ordered => (Op::Le, [q, p]),
        Op::Le if is_ordered => (Op::Lt, [q, p]),
        _ => return None,
    };
    let (flags, span) = (inst.flags, inst.span);
    Some(b.at(span, |b| b.op_with(op, &args, flags)))
}

/// An operation on two `bool`s, with any constant on the right.
pub fn binary(b: &mut Builder, op: &Op, x: Value, y: Value) -> Option<Value> {
    let dual = match (op, b.int_constant(y)) {
        (Op::Eq, Some(1)) | (Op::Ne, Some(0)) => return Some(x),
        (Op::Eq, Some(0)) | (Op::Ne | Op::Xor, Some(1)) => return Some(b.canonical(Op::Not, &[x])),
        (Op::And, None) => Op::Or,
        (Op::Or, None) => Op::And,
        _ => return None,
    };
    if are_opposite(b, x, y) {
        return Some(b.int(b.ty(x), (*op == Op::Or).into()));
    }
    [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
        if either_order(b, y, op).any(|[first, _]| first == x) {
            return Some(y);
        }
        if either_order(b, y, &dual).any(|[first, _]| first == x) {
            return Some(x);
        }
        let [_, rest] = either_order(b, y, &dual).find(|&[first, _]| are_opposite(b, first, x))?;
        Some(b.op(op.clone(), &[x, rest]))
    })
}

pub fn select(b: &mut Builder, [condition, yes, no]: [Value; 3], flags: FpFlags) -> Option<Value> {
    if yes == no || b.constant(condition).is_some() {
        return None;
    }
    if let Some([opposite]) = b.operands(condition, &Op::Not) {
        return Some(b.canonical_with(Op::Select, &[opposite, no, yes], flags));
    }
    if b.elem(yes) == Scalar::Bool {
        return select_conditions(b, condition, yes, no);
    }
    if (b.int_constant(yes), b.int_constant(no)) == (Some(1), Some(0)) {
        return Some(b.convert(condition, b.elem(yes)));
    }
    let args = [condition, yes, no];
    select_by_order(b, args, flags).or_else(|| merge_selects(b, args, flags))
}

fn select_conditions(b: &mut Builder, condition: Value, yes: Value, no: Value) -> Option<Value> {
    let truth = |arm, if_same| if arm == condition { Some(if_same) } else { b.int_constant(arm) };
    let (op, negates, other) = match (truth(yes, 1), truth(no, 0)) {
        (_, Some(0)) => (Op::And, false, yes),
        (Some(1), _) => (Op::Or, false, no),
        (Some(_), _) => (Op::And, true, no),
        (_, Some(_)) => (Op::Or, true, yes),
        (None, None) => return None,
    };
    let condition = if negates { b.canonical(Op::Not, &[condition]) } else { condition };
    Some(b.canonical(op, &[condition, other]))
}

fn merge_selects(
    b: &mut Builder,
    [condition, yes, no]: [Value; 3],
    flags: FpFlags,
) -> Option<Value> {
    let inner = [yes, no].into_iter().filter_map(|arm| b.def(arm)).filter(|it| it.op == Op::Select);
    let flags = inner.fold(flags, |all, select| all & select.flags);
    let args = match (b.operands(yes, &Op::Select), b.operands(no, &Op::Select)) {
        (Some([inner, yes, _]), _) if inner == condition => [condition, yes, no],
        (_, Some([inner, _, no])) if inner == condition => [condition, yes, no],
        (Some([inner, yes, same]), _) if same == no => [conjoin(b, condition, inner), yes, no],
        (_, Some([inner, same, no])) if same == yes => {
            [b.canonical(Op::Or, &[condition, inner]), yes, no]
        }
        _ => return None,
    };
    Some(b.op_with(Op::Select, &args, flags))
}

/// `outer && inner`. The mask of a nested branch is joined outermost first, and is used if it exists.
fn conjoin(b: &mut Builder, outer: Value, inner: Value) -> Value {
    let fresh = b.value_count();
    let shared = b.ty(inner).is_mask().then(|| existing_conjunction(b, outer, inner, fresh));
    shared.flatten().unwrap_or_else(|| b.canonical(Op::And, &[outer, inner]))
}

/// A grouping of `outer && inner` that was there before the value numbered `fresh`.
fn existing_conjunction(
    b: &mut Builder,
    outer: Value,
    inner: Value,
    fresh: usize,
) -> Option<Value> {
    let existing =
        |b: &mut Builder, part| Some(b.op(Op::And, &[outer, part])).filter(|it| it.index() < fresh);
    existing(b, inner).or_else(|| {
        let (first, rest) = either_order(b, inner, &Op::And)
            .find_map(|[first, rest]| Some((existing(b, first)?, rest)))?;
        existing_conjunction(b, first, rest, fresh)
    })
}

/// A choice by whether `low` is below `high`.
fn select_by_order(
    b: &mut Builder,
    [condition, yes, no]: [Value; 3],
    flags: FpFlags,
) -> Option<Value> {
    let compare = b.def(condition).filter(|inst| matches!(inst.op, Op::Lt | Op::Le))?;
    let (low, high, is_strict) = (compare.args[0], compare.args[1], compare.op == Op::Lt);
    if b.elem(low).is_float() {
        let op = match (yes, no) {
            arms if is_strict && arms == (low, high) => Op::Lesser,
            arms if is_strict && arms == (high, low) => Op::Greater,
            _ => return None,
        };
        return Some(b.op_with(op, &[yes, no], flags & compare.flags));
    }
    if !b.elem(low).is_int() || !b.elem(yes).is_int() {
        return None;
    }
    if (yes, no) == (low, high) || (yes, no) == (high, low) {
        return Some(b.canonical(if yes == low { Op::Min } else { Op::Max }, &[yes, no]));
    }
    if b.operands(yes, &Op::Sub) == Some([high, low])
        && b.operands(no, &Op::Sub) == Some([low, high])
    {
        return Some(integers::abs_diff(b, low, high));
    }
    // Now `x` is compared with a constant, and `below` is chosen up to `last`.
    let (x, last, below, above) = match (b.int_constant(low), b.int_constant(high)) {
        (None, Some(bound)) => (low, bound - i128::from(is_strict), yes, no),
        (Some(bound), None) => (high, bound - i128::from(!is_strict), no, yes),
        _ => return None,
    };
    if above == x && b.operands(below, &Op::Neg) == Some([x]) && (-1..=0).contains(&last) {
        return Some(b.canonical(Op::Abs, &[x]));
    }
    bound(b, Op::Max, x, last, below, above).or_else(|| bound(b, Op::Min, x, last, above, below))
}

/// The choice between the constant `limit` and `other` as one side of a clamp of `x`, where the
/// choice changes after `last`. `other` is `x`, maybe bounded on the other side, maybe converted.
fn bound(
    b: &mut Builder,
    op: Op,
    x: Value,
    last: i128,
    limit: Value,
    other: Value,
) -> Option<Value> {
    let limit = b.constant(limit)?;
    let fits = |edge: &i128| Interval::point(*edge).fits(b.elem(x));
    let edge = [last, last + 1]
        .into_iter()
        .filter(fits)
        .find(|&edge| Number::int(limit.ty(), edge) == limit)?;
    let inner = match b.operands(other, &Op::Convert) {
        Some([inner]) if other != x => inner,
        _ => other,
    };
    let is_x = inner == x
        || match op {
            Op::Max => {
                with_constant(b, inner, &Op::Min).is_some_and(|(y, top)| y == x && top >= edge)
            }
            _ => {
                with_constant(b, inner, &Op::Max).is_some_and(|(y, floor)| y == x && floor <= edge)
            }
        };
    is_x.then(|| {
        let clamped = b.canonical_int(op, inner, edge);
        b.convert(clamped, limit.ty())
    })
}
