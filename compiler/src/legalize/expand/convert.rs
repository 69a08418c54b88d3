//! Conversions of scalars, and of vectors to elements of the same width.

use crate::ir::{FpFlags, Interval, MachineOp, Op, Scalar, Type};
use crate::legalize::bounds::Bounds;
use crate::legalize::expr::Expr;

/// Added to a whole `f64` below 2^51 in magnitude, this leaves it in the low bits.
const SHIFTER: f64 = (3u64 << 51) as f64;

pub(super) fn cheaper<'m>(op: &Op, x: Expr<'m>, ty: Type) -> Option<Expr<'m>> {
    let (from, to) = (x.elem(), ty.elem());
    if from.is_unsigned() && to.is_float() && x.range().fits(from.signed()) && from.bits() >= 32 {
        return Some(x.signed().convert(to));
    }
    if !from.is_float() || !to.is_int() {
        return None;
    }
    if *op == Op::Convert {
        let Bounds { low, high, may_be_nan } = Bounds::of(x);
        let fits = !may_be_nan && low >= to.lowest() as f64 && high < (to.highest() + 1) as f64;
        return fits.then(|| x.cast(Op::ConvertInRange, to));
    }
    let can_round = to == from.signed() && x.has(MachineOp::RoundToInt);
    let unrounded = can_round.then(|| before_rounding(x, 2))??;
    Some(unrounded.cast(MachineOp::RoundToInt, to))
}

/// The limit, the other operand and the operation, if `x` is clamped on one side to a whole number
/// in a way that passes a NaN on.
fn as_clamp(x: Expr<'_>) -> Option<(Expr<'_>, Expr<'_>, Op)> {
    [Op::Lesser, Op::Greater].into_iter().find_map(|op| {
        let [limit, inner] = x.operands(&op)?;
        (limit.constant()?.as_float().fract() == 0.0).then_some((limit, inner, op))
    })
}

/// What `x` is the `RoundTiesEven` of, once that has traded places with up to so many `clamps`.
fn before_rounding(x: Expr<'_>, clamps: u32) -> Option<Expr<'_>> {
    x.operands(&Op::RoundTiesEven).map(|[unrounded]| unrounded).or_else(|| {
        let (limit, inner, op) = as_clamp(x)?;
        Some(limit.with(op, before_rounding(inner, clamps.checked_sub(1)?)?))
    })
}

/// An earlier value that is a NaN exactly when `x` is.
pub(super) fn nan_source(x: Expr<'_>) -> Option<Expr<'_>> {
    let unclamped = as_clamp(x).map(|(_, inner, _)| inner);
    unclamped.or_else(|| x.operands(&Op::RoundTiesEven).map(|[unrounded]| unrounded))
}

pub(super) fn expand<'m>(op: &Op, x: Expr<'m>, to: Scalar) -> Option<Expr<'m>> {
    let from = x.elem();
    Some(match op {
        _ if from == Scalar::Bool => x.select(x.m.int(x.ty().with_elem(to), 1), 0),
        Op::Saturate => clamp(x, Interval::of(to)).convert(to),
        _ if !x.is_vector() => return None,
        Op::Convert if from.is_int() && to.is_int() => x.view(to),
        Op::Convert if from.is_int() && from != Scalar::I32 => to_float(x, to),
        Op::Convert if from.is_float() => {
            let limit = (to.highest() + 1) as f64;
            let fitting =
                at_least(without_nan(x, to), to.lowest() as f64).cast(Op::ConvertInRange, to);
            x.like(limit).with(Op::Le, x).select(fitting.like(to.highest()), fitting)
        }
        Op::ConvertInRange if to == Scalar::U32 => {
            let (half, signed) = (2f64.powi(31), |x: Expr<'m>| x.cast(op.clone(), Scalar::I32));
            x.below(half).select(signed(x), signed(x - half) ^ i32::MIN).unsigned()
        }
        Op::ConvertInRange if from == Scalar::F64 => {
            let (whole, unit) = (x.apply(Op::Trunc), 2f64.powi(32));
            let high = (whole * unit.recip()).apply(Op::Floor);
            ((small_integer(high) << 32) + small_integer(whole - high * unit)).view(to)
        }
        _ => return None,
    })
}

/// The nearest `i64` to an `f64` below 2^51 in magnitude.
pub(in crate::legalize) fn small_integer(x: Expr<'_>) -> Expr<'_> {
    (x + SHIFTER).signed() - x.like(SHIFTER).signed()
}

fn to_float(x: Expr<'_>, to: Scalar) -> Expr<'_> {
    if to == Scalar::F64 && x.range().within(-(1 << 51), 1 << 51) {
        return small_float(x);
    }
    // Both halves convert exactly, so only their sum rounds.
    let half = x.width() / 2;
    let (high, low) = (x >> half, x & ((1i128 << half) - 1));
    let exact =
        |part| if to == Scalar::F64 { small_float(part) } else { Expr::signed(part).convert(to) };
    exact(high) * 2f64.powi(half as i32) + exact(low)
}

/// The inverse of [`small_integer`].
fn small_float(x: Expr<'_>) -> Expr<'_> {
    let shifter = x.m.number(x.ty().with_elem(Scalar::F64), SHIFTER.into());
    (x.signed() + shifter.signed()).view(Scalar::F64) - shifter
}

/// An integer clamped to `range`, as far as its type reaches.
pub(in crate::legalize) fn clamp(x: Expr<'_>, range: Interval) -> Expr<'_> {
    x.max(range.low.max(x.elem().lowest())).min(range.high.min(x.elem().highest()))
}

/// For an unsigned type, a NaN becomes zero as the numbers below zero do.
fn without_nan(x: Expr<'_>, to: Scalar) -> Expr<'_> {
    let is_number = !Bounds::of(x).may_be_nan || x.m.flags.get().contains(FpFlags::NNAN);
    if is_number || to.is_unsigned() { x } else { x.equals(x).select(x, 0) }
}

fn at_least(x: Expr<'_>, limit: f64) -> Expr<'_> {
    let Bounds { low, may_be_nan, .. } = Bounds::of(x);
    if low >= limit && !may_be_nan { x } else { x.with(Op::Greater, limit) }
}

/// `x` without the clamps that change nothing once it is held to the range of `to`.
fn unclamped(x: Expr<'_>, to: Scalar) -> Expr<'_> {
    let is_loose = |(limit, _, op): &(Expr<'_>, Expr<'_>, Op)| {
        let Bounds { low, high, .. } = Bounds::of(*limit);
        if *op == Op::Lesser { low >= to.highest() as f64 } else { high <= to.lowest() as f64 }
    };
    as_clamp(x).filter(is_loose).map_or(x, |(_, inner, _)| unclamped(inner, to))
}

/// Words that saturate to the narrower `to` as the `f32` lanes of `x` convert to it, if the target
/// makes the lowest word of all that does not fit. Only the upper end then needs a clamp.
pub(in crate::legalize) fn to_saturate(x: Expr<'_>, to: Scalar) -> Option<Expr<'_>> {
    let x = unclamped(x, to);
    let unrounded = x.operands(&Op::RoundTiesEven).map(|[unrounded]| unclamped(unrounded, to));
    let (op, x) =
        (MachineOp::ToIntOrLowest { rounds: unrounded.is_some() }, unrounded.unwrap_or(x));
    (to.bits() < 32 && x.has(op.clone())).then(|| {
        let (number, limit) = (without_nan(x, to), x.like(to.highest() as f64));
        let is_small = Bounds::of(x).high <= i32::MAX.into();
        (if is_small { number } else { limit.with(Op::Lesser, number) }).cast(op, Scalar::I32)
    })
}

/// A float that truncates to `x as to`, for a type whose limits the float holds exactly.
pub(in crate::legalize) fn fit(x: Expr<'_>, to: Scalar) -> Expr<'_> {
    let x = unclamped(x, to);
    // Rounding and clamping to whole limits may trade places, and the conversion can then round.
    if let Some([unrounded]) = x.operands(&Op::RoundTiesEven) {
        return fit(unrounded, to).apply(Op::RoundTiesEven);
    }
    let (raised, limit) = (at_least(without_nan(x, to), to.lowest() as f64), to.highest() as f64);
    if Bounds::of(raised).high <= limit { raised } else { raised.with(Op::Lesser, limit) }
}

/// The difference between the exponent biases of `f32` and half floats, in place.
const REBIAS: i32 = 112 << 23;

/// From a half float in the low bits of a `u32`.
pub(in crate::legalize) fn from_half(half: Expr<'_>) -> Expr<'_> {
    let magnitude = half.signed() & 0x7fff;
    let normal = (magnitude << 13) + REBIAS;
    let subnormal = (magnitude.convert(Scalar::F32) * 2f64.powi(-24)).signed();
    let large = magnitude.below(0x7c00).select(normal, normal + REBIAS);
    let sign = (half.signed() & 0x8000) << 16;
    (magnitude.below(0x400).select(subnormal, large) | sign).view(Scalar::F32)
}

/// To a half float in the low bits of a `u32`.
pub(in crate::legalize) fn to_half(x: Expr<'_>) -> Expr<'_> {
    let magnitude = x.signed() & i32::MAX;
    let normal = (magnitude - (REBIAS - 0xfff) + ((magnitude >> 13) & 1)) >> 13;
    // The last place of 0.5 is that of a subnormal half.
    let subnormal = (magnitude.view(Scalar::F32) + 0.5).signed() - x.like(0.5).signed();
    let finite = magnitude.below(113 << 23).select(subnormal, normal.min(0x7c00));
    let result = x.equals(x).select(finite, 0x7e00);
    result.unsigned() | ((x.unsigned() >> 16) & 0x8000)
}
