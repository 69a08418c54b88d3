//! Operation legalization: what stands in for an operation that the target's table has no row for,
//! on scalars and on single registers.
//!
//! ```text
//! average(a, b)   =>   (a | b) - ((a ^ b) >> 1)
//! ```
//!
//! An expansion may use operations that are expanded in turn. These never are, and every table with
//! vectors has them: `Add`, `Sub`, `And`, `Or`, `Xor`, `Eq`, `Select`, `Splat`, `Bitcast`,
//! `Reinterpret`, `Extract`, `Load` and `Store`, and on fixed vectors `Build`, `Shuffle`, `LoadLow`
//! and `StoreLow`. An operation with no expansion is scalarized.

mod bits;
pub(super) mod convert;
mod extremes;
mod float;
mod integer;
pub(super) mod lanes;
mod multiply;
pub(super) mod widths;

use super::expr::Expr;
use super::machine::Machine;
use crate::ir::{MachineOp, Op, Scalar, Type};

/// Something better than the row, for operands that are known in part.
pub(super) fn cheaper<'m>(op: &Op, args: &[Expr<'m>], ty: Type) -> Option<Expr<'m>> {
    match (op, args) {
        (Op::Fence(_), &[x]) => Some(x),
        (Op::Mul, &[x, factor]) if ty.is_vector() && ty.elem().is_int() => {
            let factor = factor.constant()?.bits();
            factor.is_power_of_two().then(|| x << factor.ilog2())
        }
        (Op::Shl | Op::Shr | Op::RotateLeft, &[x, amount]) => {
            (amount.constant()?.bits() % u64::from(x.width()) == 0).then_some(x)
        }
        (Op::Eq | Op::Ne, &[x, y]) if x.value == y.value => {
            let source = convert::nan_source(x)?;
            Some(source.with(op.clone(), source))
        }
        (Op::Machine(MachineOp::NarrowSaturate), &[low, high]) if low.elem().is_signed() => {
            let [first, second] = [low, high].map(|half| half.operands::<2>(op));
            low.m.native(MachineOp::NarrowTwice, &[first?, second?].concat(), ty)
        }
        (Op::Select, &[mask, yes, no]) if !ty.is_mask() && mask.has(MachineOp::MaskAsNumbers) => {
            let is_zero = |x: Expr<'m>| x.constant().is_some_and(|number| number.bits() == 0);
            // A true lane is -1.
            if let Some([_, one]) = yes
                .operands(&Op::Add)
                .filter(|[old, _]| old.value == no.value && ty.elem().is_int())
                && one.constant().is_some_and(|one| one.bits() == 1)
            {
                return Some(no - mask.as_numbers().view(ty.elem()));
            }
            let kept = match (is_zero(yes), is_zero(no)) {
                (_, true) => yes.signed() & mask.as_numbers(),
                (true, _) => no.signed() & !mask.as_numbers(),
                _ => return None,
            };
            Some(kept.view(ty.elem()))
        }
        (Op::CountOnes, &[x]) => bits::count_few_ones(x),
        (Op::Lesser | Op::Greater, &[a, b]) => extremes::cheaper(op, a, b),
        (Op::Convert | Op::ConvertInRange, &[x]) => convert::cheaper(op, x, ty),
        _ => None,
    }
}

pub(super) fn expand<'m>(
    m: &'m Machine<'m>,
    op: &Op,
    args: &[Expr<'m>],
    ty: Type,
) -> Option<Expr<'m>> {
    use MachineOp::*;
    match op {
        Op::Machine(op @ (WidenLow | WidenHigh | Narrow | NarrowSaturate)) => {
            Some(widths::resize(op, args, ty))
        }
        Op::Machine(ZipLow | ZipHigh | UnzipEven | UnzipOdd)
        | Op::Iota
        | Op::FirstLanes
        | Op::Splat => lanes::expand(m, op, args, ty),
        Op::Convert | Op::ConvertInRange | Op::Saturate | Op::Bitcast => {
            convert::expand(op, args[0], ty.elem())
        }
        Op::FromHalf => Some(convert::from_half(args[0].convert(Scalar::U32))),
        Op::ToHalf => Some(convert::to_half(args[0]).convert(Scalar::U16)),
        _ if args[0].elem() == Scalar::Bool => logic(op, args),
        _ if args[0].elem().is_float() => float::expand(op, args),
        _ => integer::expand(op, args)
            .or_else(|| bits::expand(op, args))
            .or_else(|| multiply::expand(op, args)),
    }
}

fn logic<'m>(op: &Op, args: &[Expr<'m>]) -> Option<Expr<'m>> {
    Some(match (op, args) {
        (Op::Not, &[a]) => a ^ 1,
        (Op::Ne, &[a, b]) => a ^ b,
        (Op::Eq, &[a, b]) => !(a ^ b),
        (Op::Lt, &[a, b]) => !a & b,
        (Op::Le, &[a, b]) => !a | b,
        (Op::Min, &[a, b]) => a & b,
        (Op::Max, &[a, b]) => a | b,
        (Op::Select, &[c, a, b]) if a.elem() == Scalar::Bool => (c & a) | (!c & b),
        _ => return None,
    })
}

/// The last resort: the scalar operation on each lane that matters.
pub(super) fn lane_by_lane<'m>(
    m: &'m Machine<'m>,
    op: &Op,
    args: &[Expr<'m>],
    ty: Type,
) -> Expr<'m> {
    assert!(op.is_lanewise() && ty.is_vector(), "`{}` lacks {op:?} for {ty}", m.target.tier);
    m.went_lane_by_lane.set(true);
    let width = args[0].width();
    let lane = |j: u32| {
        let scalars: Vec<_> = args.iter().map(|arg| arg.lane(m.index(j))).collect();
        let result = m.typed(op.clone(), &scalars, ty.elem());
        if ty.is_mask() { result.convert(Scalar::int(width, true)) } else { result }
    };
    let live = m.live_bits.get().min(m.target.register_bits).div_ceil(width);
    let built = m.build(&(0..live).map(lane).collect::<Vec<_>>());
    if ty.is_mask() { built.equals(1) } else { built }
}
