//! Integer comparisons and additive operations.

use crate::ir::Op;
use crate::legalize::expr::Expr;

pub(super) fn expand<'m>(op: &Op, args: &[Expr<'m>]) -> Option<Expr<'m>> {
    let (a, b, elem) = (args[0], args[args.len() - 1], args[0].elem());
    Some(match op {
        Op::Not => a ^ -1,
        Op::Neg => a.like(0) - a,
        Op::Abs if a.range().low >= 0 => a,
        Op::Abs => a.below(0).select(-a, a),
        Op::Div if a.is_vector() && elem.is_signed() => {
            let divisor = b.constant()?.as_int();
            let shift = (divisor > 1 && divisor.count_ones() == 1).then(|| divisor.ilog2())?;
            (a + a.below(0).select(b - 1, 0)) >> shift
        }
        Op::Ne => !a.equals(b),
        Op::Lt if elem.is_unsigned() && are_small(a, b) => a.signed().below(b.signed()),
        Op::Lt if elem.is_unsigned() => {
            let lowest = elem.signed().lowest();
            (a.signed() ^ lowest).below(b.signed() ^ lowest)
        }
        Op::Le => at_most(a, b),
        Op::InRange => a.unsigned().below(b.unsigned()),
        Op::Min => a.below(b).select(a, b),
        Op::Max => b.below(a).select(a, b),
        Op::AbsDiff if a.has(Op::Min) => (a.max(b) - a.min(b)).unsigned(),
        Op::AbsDiff => a.below(b).select(b - a, a - b).unsigned(),
        Op::Average if a.range().high + b.range().high < elem.highest() => (a + b + 1) >> 1,
        Op::Average => (a | b) - ((a ^ b) >> 1),
        Op::MulFractions => {
            (a.with(Op::MulHigh, b) << 1) + ((((a * b).unsigned() >> 14) + 1) >> 1).signed()
        }
        Op::SaturatingAdd if elem.is_unsigned() => a + b.min(!a),
        Op::SaturatingSub if elem.is_unsigned() => a.max(b) - b,
        Op::SaturatingAdd => saturated(a, a + b, !(a ^ b)),
        Op::SaturatingSub => saturated(a, a - b, a ^ b),
        _ => return None,
    })
}

/// Whether both have their top bit clear, so that signedness does not matter.
fn are_small<'m>(a: Expr<'m>, b: Expr<'m>) -> bool {
    let is_magnitude = |x: Expr<'_>| {
        x.operands(&Op::Bitcast).is_some_and(|[float]| {
            float.elem().is_float() && float.operands::<1>(&Op::Abs).is_some()
        })
    };
    [a, b].into_iter().all(|x| x.range().fits(x.elem().signed()) || is_magnitude(x))
}

fn at_most<'m>(a: Expr<'m>, b: Expr<'m>) -> Expr<'m> {
    let elem = a.elem();
    if elem.is_unsigned() && !are_small(a, b) && a.has(Op::Min) {
        return a.min(b).equals(a);
    }
    match (a.constant(), b.constant()) {
        (_, Some(limit)) if limit.as_int() < elem.highest() => a.below(b + 1),
        (Some(limit), _) if limit.as_int() > elem.lowest() => (a - 1).below(b),
        _ => !b.below(a),
    }
}

/// `wrapped`, unless its sign differs from that of `a` where the sign bit of `may_overflow` is set.
fn saturated<'m>(a: Expr<'m>, wrapped: Expr<'m>, may_overflow: Expr<'m>) -> Expr<'m> {
    let limit = (a.unsigned() >> (a.width() - 1)).signed() + a.elem().highest();
    ((wrapped ^ a) & may_overflow).below(0).select(limit, wrapped)
}
