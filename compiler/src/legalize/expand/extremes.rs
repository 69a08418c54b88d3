//! Comparisons that choose a float, on targets such as Arm's. These have one minimum that ignores a
//! NaN and one that keeps it, but none that is a plain comparison.

use crate::ir::{FpFlags, MachineOp, Op};
use crate::legalize::bounds::Bounds;
use crate::legalize::expr::Expr;

/// `Lesser` or `Greater` by one of those instructions, where that gives the same.
pub(super) fn cheaper<'m>(op: &Op, a: Expr<'m>, b: Expr<'m>) -> Option<Expr<'m>> {
    let (ignoring, keeping) = match op {
        Op::Lesser => (Op::Min, MachineOp::MinOrNan),
        _ => (Op::Max, MachineOp::MaxOrNan),
    };
    if !a.has(keeping.clone()) {
        return None;
    }
    let (flags, first, second) = (a.m.flags.get(), Bounds::of(a), Bounds::of(b));
    // Of two zeros the comparison gives `b`, and the instruction the one on its own side.
    let is_on_own_side = |x: Expr<'_>| {
        x.constant().map(|number| number.as_float().is_sign_negative() == (*op == Op::Lesser))
    };
    let zeros_agree = is_on_own_side(b) == Some(true) || is_on_own_side(a) == Some(false);
    if first.may_be_zero() && second.may_be_zero() && !zeros_agree && !flags.contains(FpFlags::NSZ)
    {
        return None;
    }
    // The comparison gives `b` if either is a NaN.
    if !second.may_be_nan || flags.contains(FpFlags::NNAN) {
        return a.m.native(ignoring, &[a, b], a.ty());
    }
    (!first.may_be_nan).then(|| a.m.verbatim(keeping, &[a, b], a.ty()))
}
