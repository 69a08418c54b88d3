//! The identities of integers. Sums and products stay sums and products, for the sake of subscripts.

use super::Canonical;
use crate::ir::*;
use crate::passes::support::{either_order, exact_operands, narrowest, with_constant};

pub fn unary(b: &mut Builder, op: &Op, x: Value) -> Option<Value> {
    match op {
        Op::Neg => b.operands(x, &Op::Neg).map(|[operand]| operand),
        Op::Abs if b.range(x).low >= 0 => Some(x),
        Op::Abs => {
            // The difference needs a bit more than its operands; its magnitude does not.
            let [p, q] = exact_operands(b, x, &Op::Sub)?;
            let operands = narrowest(b.range(p).union(b.range(q)))?;
            (operands.bits() < b.elem(x).bits()).then(|| abs_diff(b, p, q))
        }
        _ => None,
    }
}

/// `|x - y|` in the operands' own type.
pub fn abs_diff(b: &mut Builder, x: Value, y: Value) -> Value {
    let difference = b.op(Op::AbsDiff, &[x, y]);
    b.convert(difference, b.elem(x))
}

/// A commutative operation has its constant on the right.
pub fn binary(b: &mut Builder, op: &Op, x: Value, y: Value) -> Option<Value> {
    if let Some(constant) = b.int_constant(y) {
        return by_constant(b, op, x, constant);
    }
    let negated = |value| b.operands(value, &Op::Neg).map(|[operand]| operand);
    let both_ways = [(x, y), (y, x)];
    match op {
        Op::Add => {
            if let Some((kept, taken)) = both_ways.iter().find_map(|&(x, y)| Some((x, negated(y)?)))
            {
                return Some(b.op(Op::Sub, &[kept, taken]));
            }
            let restored = |&(x, y)| b.operands(x, &Op::Sub).filter(|&[_, taken]| taken == y);
            both_ways
                .iter()
                .find_map(restored)
                .map(|[whole, _]| whole)
                .or_else(|| rotation(b, x, y))
        }
        Op::Sub => difference(b, x, y),
        Op::Or | Op::Xor => rotation(b, x, y),
        Op::Max if b.elem(x).is_signed() => {
            let &(x, _) = both_ways.iter().find(|&&(x, y)| negated(y) == Some(x))?;
            Some(b.canonical(Op::Abs, &[x]))
        }
        _ => None,
    }
}

fn difference(b: &mut Builder, x: Value, y: Value) -> Option<Value> {
    if b.int_constant(x) == Some(0) {
        return Some(b.canonical(Op::Neg, &[y]));
    }
    if let Some([added]) = b.operands(y, &Op::Neg) {
        return Some(b.op(Op::Add, &[x, added]));
    }
    if let Some([rest, _]) = either_order(b, x, &Op::Add).find(|&[_, added]| added == y) {
        return Some(rest);
    }
    if let Some([_, taken]) = b.operands(y, &Op::Sub).filter(|&[whole, _]| whole == x) {
        return Some(taken);
    }
    let [p, q] = b.operands(x, &Op::Max).filter(|&pair| b.operands(y, &Op::Min) == Some(pair))?;
    Some(abs_diff(b, p, q))
}

/// Two shifts of one value, whose bits do not meet.
fn rotation(b: &mut Builder, x: Value, y: Value) -> Option<Value> {
    let bits = i128::from(b.elem(x).bits());
    let (value, amount) = [(x, y), (y, x)].into_iter().find_map(|(left, right)| {
        let (value, up) = with_constant(b, left, &Op::Shl)?;
        let is_rest = with_constant(b, right, &Op::Shr)? == (value, bits - up);
        (is_rest && (1..bits).contains(&up) && b.elem(x).is_unsigned()).then_some((value, up))
    })?;
    Some(b.op_int(Op::RotateLeft, value, amount))
}

fn by_constant(b: &mut Builder, op: &Op, x: Value, c: i128) -> Option<Value> {
    let (elem, range) = (b.elem(x), b.range(x));
    let bits = i128::from(elem.bits());
    match op {
        // An unsigned subtraction would wrap as an addition, and lose its interval.
        Op::Sub if elem.is_signed() => Some(b.canonical_int(Op::Add, x, -c)),
        Op::Mul | Op::Div if c == -1 => Some(b.canonical(Op::Neg, &[x])),
        Op::And if c > 0 && c & (c + 1) == 0 && range.within(0, c) => Some(x),
        Op::Rem if range.within(0, c - 1) => Some(x),
        Op::Div | Op::Rem if c > 1 => {
            let (quotient, rest) = divide_exactly(b, x, c)?;
            let part = b.op_int(op.clone(), rest, c);
            Some(if *op == Op::Div { b.canonical(Op::Add, &[quotient, part]) } else { part })
        }
        Op::Shl | Op::Shr if !(0..bits).contains(&c) => {
            Some(b.canonical_int(op.clone(), x, c.rem_euclid(bits)))
        }
        Op::Shl | Op::Shr => match with_constant(b, x, op) {
            Some((x, first)) if first >= 0 && first + c < bits => {
                Some(b.op_int(op.clone(), x, first + c))
            }
            _ if *op == Op::Shr && c > 0 => {
                let (quotient, rest) = divide_exactly(b, x, 1 << c)?;
                let part = b.op_int(Op::Shr, rest, c);
                Some(b.canonical(Op::Add, &[quotient, part]))
            }
            _ => None,
        },
        Op::Eq | Op::Ne if c == 0 || c == 1 => {
            let [flag] = b.operands(x, &Op::Convert).filter(|&[it]| b.elem(it) == Scalar::Bool)?;
            Some(if (*op == Op::Eq) == (c == 1) { flag } else { b.canonical(Op::Not, &[flag]) })
        }
        Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max => {
            let (x, first) = with_constant(b, x, op)?;
            let first = b.int(b.ty(x), first);
            let both = b.op_int(op.clone(), first, c);
            Some(b.op(op.clone(), &[x, both]))
        }
        _ => None,
    }
}

/// `(q, r)` such that `x` is `q * divisor + r` without wrapping, for a constant `r` that is zero or
/// is, like `q`, not negative.
fn divide_exactly(b: &mut Builder, x: Value, divisor: i128) -> Option<(Value, Value)> {
    let sum = exact_operands(b, x, &Op::Add).filter(|&[multiple, rest]| {
        b.range(multiple).low >= 0 && b.int_constant(rest).is_some_and(|rest| rest >= 0)
    });
    let [multiple, rest] = sum.unwrap_or_else(|| [x, b.int(b.ty(x), 0)]);
    let shifted = with_constant(b, multiple, &Op::Shl).filter(|(_, k)| (0..63).contains(k));
    let (t, factor) = with_constant(b, multiple, &Op::Mul).or(shifted.map(|(t, k)| (t, 1 << k)))?;
    let is_exact = b.range(t).times(Interval::point(factor)).fits(b.elem(x));
    (is_exact && factor % divisor == 0).then(|| (b.op_int(Op::Mul, t, factor / divisor), rest))
}
