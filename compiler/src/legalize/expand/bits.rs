//! Shifts, rotations, and counts of bits.

use super::{lanes, widths};
use crate::ir::{MachineOp, Op, Scalar};
use crate::legalize::expr::Expr;

pub(super) fn expand<'m>(op: &Op, args: &[Expr<'m>]) -> Option<Expr<'m>> {
    let (x, elem) = (args[0], args[0].elem());
    let result = match op {
        Op::Shl | Op::Shr => return shift(op, x, args[1]),
        Op::RotateLeft => {
            let amount = args[1];
            let back = keeping_uniform(amount, |amount| (-amount).unsigned());
            (x << amount).unsigned() | (x.unsigned() >> back)
        }
        Op::CountOnes => count_ones(x.unsigned()),
        Op::TrailingZeros => (!x & (x - 1)).apply(Op::CountOnes),
        Op::LeadingZeros => {
            let steps = (0..elem.bits().ilog2()).map(|k| 1u32 << k);
            (!steps.fold(x.unsigned(), |x, step| x | (x >> step))).apply(Op::CountOnes)
        }
        Op::SwapBytes => swap_bytes(x.unsigned()),
        _ => return None,
    };
    Some(result.view(elem))
}

/// `change(x)`, done on the scalar if `x` is a splat.
fn keeping_uniform<'m>(x: Expr<'m>, change: impl Fn(Expr<'m>) -> Expr<'m>) -> Expr<'m> {
    x.uniform().filter(|_| x.is_vector()).map_or_else(|| change(x), |scalar| change(scalar).splat())
}

fn shift<'m>(op: &Op, x: Expr<'m>, amount: Expr<'m>) -> Option<Expr<'m>> {
    let (m, elem, width) = (x.m, x.elem(), x.width());
    if !x.is_vector() {
        return None;
    }
    let amount = keeping_uniform(amount, |amount| {
        if amount.range().within(0, (width - 1).into()) { amount } else { amount & (width - 1) }
    });
    let bounded = if *op == Op::Shl { MachineOp::ShlBounded } else { MachineOp::ShrBounded };
    let uniform = amount.uniform();
    let by_lane = || m.native(bounded.clone(), &[x, amount], x.ty());
    if let Some(shifted) = by_lane().or_else(|| m.native(bounded.clone(), &[x, uniform?], x.ty())) {
        return Some(shifted);
    }
    if elem.is_signed() {
        let amount = keeping_uniform(amount, Expr::unsigned);
        let logical = x.unsigned().with(op.clone(), amount).signed();
        if *op == Op::Shl || x.range().low >= 0 {
            return Some(logical);
        }
        let sign =
            keeping_uniform(amount, |amount| (amount.like(elem.lowest()) >> amount).signed());
        return Some((logical ^ sign) - sign);
    }
    match uniform {
        _ if width >= 32 => None,
        Some(amount) => {
            let wide = widths::doubled(elem);
            let kept = amount.like(-1).with(op.clone(), amount).splat();
            Some(x.view(wide).with(op.clone(), amount.convert(wide).splat()).view(elem) & kept)
        }
        None => Some(widths::in_pairs([x, amount], |[x, amount]| x.with(op.clone(), amount))),
    }
}

/// For a scalar below 16, a constant is the table of counts. That beats a row that takes many steps.
pub(super) fn count_few_ones(x: Expr<'_>) -> Option<Expr<'_>> {
    let is_slow = x.m.row_for(&Op::CountOnes, &[x], Some(x.ty()))?.cost.compute > 1.0;
    (is_slow && !x.is_vector() && x.range().within(0, 15)).then(|| {
        let counts = x.m.int(Scalar::U64, 0x4332_3221_3221_2110);
        ((counts >> (x.convert(Scalar::U64) << 2)) & 7).convert(x.elem())
    })
}

fn count_ones(x: Expr<'_>) -> Expr<'_> {
    let (m, elem) = (x.m, x.elem());
    if x.is_vector() && elem != Scalar::U8 {
        let counts = m.with_live_bits(u32::MAX, || x.view(Scalar::U8).apply(Op::CountOnes));
        return widths::sum_adjacent(counts, elem);
    }
    if x.has(MachineOp::PermuteBlocks) {
        let table = m.constants(Scalar::U8, |j| (j % 16).count_ones().into());
        let look_up = |nibble| table.with(MachineOp::PermuteBlocks, nibble);
        return look_up(x & 15) + look_up(x >> 4);
    }
    // Fields of `step` bits that hold counts are added in pairs.
    (0..elem.bits().ilog2()).map(|k| 1u32 << k).fold(x, |x, step| {
        let even_fields = i128::from(u64::MAX / ((1 << step) + 1));
        (x & even_fields) + ((x >> step) & even_fields)
    })
}

fn swap_bytes(x: Expr<'_>) -> Expr<'_> {
    let bytes = x.width() / 8;
    if x.is_vector() && !x.m.target.scalable {
        let count = x.m.lanes_of(8);
        return lanes::shuffle(&[x.view(Scalar::U8)], count, |j| Some(j ^ (bytes - 1)));
    }
    let moved = |k: u32| ((x >> (8 * k)) & 0xff) << (8 * (bytes - 1 - k));
    (1..bytes).fold(moved(0), |swapped, k| swapped | moved(k))
}
