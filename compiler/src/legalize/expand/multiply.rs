//! Integer products and quotients.

use super::widths::{self, in_pairs};
use crate::ir::{MachineOp, Op, Scalar};
use crate::legalize::expr::Expr;

const LOW_HALF: i128 = 0xffff_ffff;

pub(super) fn expand<'m>(op: &Op, args: &[Expr<'m>]) -> Option<Expr<'m>> {
    let &[a, b] = args else { return None };
    let width = a.width();
    let has_halves = a.m.has(MachineOp::MulHalves, &[Scalar::U64]);
    Some(match op {
        Op::Rem if a.has(Op::Div) || (a.is_vector() && width < 64) => a - a / b * b,
        _ if !a.is_vector() => return None,
        Op::Mul if width == 8 => {
            let (x, y) = (a.view(Scalar::U16), b.view(Scalar::U16));
            (((x * y) & 0xff) | ((x >> 8) * (y & 0xff00))).view(a.elem())
        }
        Op::Mul if width == 64 && has_halves => long_product(a, b).view(a.elem()),
        Op::MulHigh if width == 64 && has_halves => long_high_product(a, b),
        Op::MulHigh
            if width == 32 && a.m.has(MachineOp::MulHalves, &[widths::doubled(a.elem())]) =>
        {
            let wide = widths::doubled(a.elem());
            let odd = |x: Expr<'m>| match x.uniform() {
                Some(_) => x.view(wide),
                None => (x.view(Scalar::U64) >> 32).view(wide),
            };
            let (even, odd) = (halves(a.view(wide), b.view(wide)), halves(odd(a), odd(b)));
            ((even.unsigned() >> 32) | (odd.unsigned() & !LOW_HALF)).view(a.elem())
        }
        Op::MulHigh if width < 64 => in_pairs([a, b], |[a, b]| (a * b) >> width),
        Op::Div if width < 32 => in_pairs([a, b], |[a, b]| a / b),
        Op::Div if width == 32 => quotient(a, b),
        _ => return None,
    })
}

fn halves<'m>(a: Expr<'m>, b: Expr<'m>) -> Expr<'m> {
    if a.range().high == 0 && a.range().low == 0 { a } else { a.with(MachineOp::MulHalves, b) }
}

fn long_product<'m>(a: Expr<'m>, b: Expr<'m>) -> Expr<'m> {
    let both = a.range().union(b.range());
    if both.low < 0 && both.fits(Scalar::I32) && a.signed().has(MachineOp::MulHalves) {
        return halves(a.signed(), b.signed());
    }
    let (a, b) = (a.unsigned(), b.unsigned());
    halves(a, b) + ((halves(a >> 32, b) + halves(b >> 32, a)) << 32)
}

fn long_high_product<'m>(a: Expr<'m>, b: Expr<'m>) -> Expr<'m> {
    let (x, y) = (a.unsigned(), b.unsigned());
    let first = halves(x >> 32, y) + (halves(x, y) >> 32);
    let second = halves(y >> 32, x) + (first & LOW_HALF);
    let high = (halves(x >> 32, y >> 32) + (first >> 32) + (second >> 32)).view(a.elem());
    if a.elem().is_unsigned() {
        return high;
    }
    high - a.below(0).select(b, 0) - b.below(0).select(a, 0)
}

/// A float with more digits than the dividend cannot round its quotient up to the next integer.
fn quotient<'m>(a: Expr<'m>, b: Expr<'m>) -> Expr<'m> {
    let elem = a.elem();
    if a.range().union(b.range()).within(-(1 << 23), 1 << 23) {
        let float = |x: Expr<'m>| x.signed().convert(Scalar::F32);
        return (float(a) / float(b)).cast(Op::ConvertInRange, Scalar::I32).view(elem);
    }
    if elem.is_signed() {
        let quotient = widths::widened([a, b], Scalar::F64, elem, |[a, b]| a / b);
        // `MIN / -1` does not fit.
        return if b.range().low >= 0 { quotient } else { b.equals(-1).select(-a, quotient) };
    }
    // The conversions are signed, so the numbers go through them less this much.
    let (bias, offset) = (Scalar::I32.lowest(), 2f64.powi(31));
    let biased = [a, b].map(|x| x.signed() ^ bias);
    let divide = |[a, b]: [Expr<'m>; 2]| ((a + offset) / (b + offset)).apply(Op::Trunc) - offset;
    (widths::widened(biased, Scalar::F64, Scalar::I32, divide) ^ bias).unsigned()
}
