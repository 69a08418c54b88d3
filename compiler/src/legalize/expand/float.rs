//! Float operations from simpler ones, all exact.

use crate::ir::{FpFlags, Op, Scalar};
use crate::legalize::bounds::Bounds;
use crate::legalize::expr::Expr;

pub(super) fn expand<'m>(op: &Op, args: &[Expr<'m>]) -> Option<Expr<'m>> {
    let (a, b, elem) = (args[0], args[args.len() - 1], args[0].elem());
    let sign = elem.signed().lowest();
    Some(match op {
        Op::Neg => (a.signed() ^ sign).view(elem),
        Op::Abs => (a.signed() & !sign).view(elem),
        Op::CopySign => ((a.signed() & !sign) | (b.signed() & sign)).view(elem),
        Op::Ne => !a.equals(b),
        Op::Le => a.below(b) | a.equals(b),
        Op::Lesser => a.below(b).select(a, b),
        Op::Greater => a.above(b).select(a, b),
        Op::Min | Op::Max => extreme(*op == Op::Min, a, b),
        Op::RoundTiesEven => {
            let (magnitude, whole) = (a.apply(Op::Abs), 2f64.powi(fraction_bits(elem)));
            let rounded = (magnitude + whole - whole).with(Op::CopySign, a);
            magnitude.below(whole).select(rounded, a)
        }
        Op::Floor => {
            let nearest = a.apply(Op::RoundTiesEven);
            nearest - nearest.above(a).select(a.like(1), 0)
        }
        Op::Ceil => -(-a).apply(Op::Floor),
        Op::Trunc => a.apply(Op::Abs).apply(Op::Floor).with(Op::CopySign, a),
        Op::Round => {
            let almost_half = 0.5 - 0.25 / 2f64.powi(fraction_bits(elem));
            (a + a.like(almost_half).with(Op::CopySign, a)).apply(Op::Trunc)
        }
        Op::Scale => scale(a, b),
        Op::RecipEstimate => a.like(1) / a,
        Op::RsqrtEstimate => a.like(1) / a.apply(Op::Sqrt),

        _ => return None,
    })
}

fn fraction_bits(elem: Scalar) -> i32 {
    if elem == Scalar::F32 { 23 } else { 52 }
}

/// `Min` or `Max`: one comparison, and more only for the corners that may arise.
fn extreme<'m>(is_min: bool, a: Expr<'m>, b: Expr<'m>) -> Expr<'m> {
    let flags = a.m.flags.get();
    let may_be_nan = |x| Bounds::of(x).may_be_nan;
    let zeros_may_meet = Bounds::of(a).may_be_zero() && Bounds::of(b).may_be_zero();
    let allows_either_zero = flags.intersects(FpFlags::REASSOC | FpFlags::NSZ);
    // The known bounds differ between versions of a loop, so they must not decide a zero's sign.
    let swaps = may_be_nan(b) && !may_be_nan(a) && !(zeros_may_meet && allows_either_zero);
    let (a, b) = if swaps { (b, a) } else { (a, b) };
    let mut result = a.with(if is_min { Op::Lesser } else { Op::Greater }, b);
    if may_be_nan(b) && !flags.contains(FpFlags::NNAN) {
        result = b.equals(b).select(result, a);
    }
    let wins_ties = b.constant().is_some_and(|b| b.as_float().is_sign_negative() == is_min);
    if zeros_may_meet && !wins_ties && !allows_either_zero {
        let merged = a.signed().with(if is_min { Op::Or } else { Op::And }, b.signed());
        result = a.equals(b).select(merged.view(a.elem()), result);
    }
    result
}

fn scale<'m>(x: Expr<'m>, n: Expr<'m>) -> Expr<'m> {
    let bias: i128 = if x.elem() == Scalar::F32 { 127 } else { 1023 };
    let power = |biased: Expr<'m>| (biased << fraction_bits(x.elem())).view(x.elem());
    if n.range().within(1 - bias, bias) {
        return x * power(n + bias);
    }
    let both = (n + 2 * bias).unsigned();
    x * power(both >> 1) * power(both - (both >> 1))
}
