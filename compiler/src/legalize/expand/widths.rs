//! Moves between lanes of one width and lanes of twice that.

use super::convert;
use crate::ir::{Interval, MachineOp, MachineOp::*, Op, Scalar, Type};
use crate::legalize::expr::Expr;
use crate::target::Class;

pub(in crate::legalize) fn doubled(elem: Scalar) -> Scalar {
    Scalar::int(2 * elem.bits(), elem.is_signed())
}

/// The even and the odd lanes of an integer vector, each extended over the pair.
pub(in crate::legalize) fn pairs(x: Expr<'_>) -> [Expr<'_>; 2] {
    let (wide, width) = (doubled(x.elem()), x.width());
    if let Some(scalar) = x.uniform() {
        return [scalar.convert(wide).splat(); 2];
    }
    if x.range().low < 0 {
        return [(x.view(wide) << width) >> width, x.view(wide) >> width];
    }
    let both = x.view(wide.unsigned());
    [both & ((1i128 << width) - 1), both >> width].map(|half| half.view(wide))
}

/// `operation` on integers of twice the width, truncated. No lane changes its place.
pub(super) fn in_pairs<'m, const N: usize>(
    args: [Expr<'m>; N],
    operation: impl Fn([Expr<'m>; N]) -> Expr<'m>,
) -> Expr<'m> {
    let (halves, width) = (args.map(pairs), args[0].width());
    let [even, odd] = [0, 1].map(|k| operation(halves.map(|pair| pair[k])));
    ((even & ((1i128 << width) - 1)) | (odd << width)).view(args[0].elem())
}

/// `operation` on the operands as `wide` floats, converted to `narrow`.
pub(super) fn widened<'m, const N: usize>(
    args: [Expr<'m>; N],
    wide: Scalar,
    narrow: Scalar,
    operation: impl Fn([Expr<'m>; N]) -> Expr<'m>,
) -> Expr<'m> {
    let m = args[0].m;
    if !args[0].is_vector() {
        return operation(args.map(|arg| arg.convert(wide))).convert(narrow);
    }
    let live = m.live_bits.get().saturating_mul(2);
    let half = |op: MachineOp| {
        let args = args.map(|arg| m.typed(op.clone(), &[arg], m.register(wide)));
        m.with_live_bits(live, || operation(args))
    };
    let low = half(WidenLow);
    let high = if live <= m.target.register_bits { low } else { half(WidenHigh) };
    m.typed(Narrow, &[low, high], m.register(narrow))
}

/// In each lane of `to`, the sum of the narrower integers that it lies over.
pub(in crate::legalize) fn sum_adjacent(x: Expr<'_>, to: Scalar) -> Expr<'_> {
    let m = x.m;
    if x.width() == to.bits() {
        return x.view(to);
    }
    let widths = [64, 32, 16].into_iter().filter(|&bits| bits <= to.bits());
    let mut wider = widths.map(|bits| m.register(Scalar::int(bits, x.elem().is_signed())));
    let sums = wider.find_map(|ty| m.native(SumAdjacent, &[x], ty)).unwrap_or_else(|| {
        if x.elem() == Scalar::I32 && !m.has(Op::Shr, &[Scalar::I64]) {
            // Without the shift that extends signs, the terms are raised to be unsigned.
            let [even, odd] = pairs((x ^ i128::from(i32::MIN)).unsigned());
            return (even + odd - (1_i128 << 32)).signed();
        }
        let [even, odd] = pairs(x);
        even + odd
    });
    sum_adjacent(sums, to)
}

/// `WidenLow`, `WidenHigh`, `Narrow` or `NarrowSaturate`.
pub(super) fn resize<'m>(op: &MachineOp, args: &[Expr<'m>], ty: Type) -> Expr<'m> {
    let (m, from, to) = (args[0].m, args[0].elem(), ty.elem());
    let each = |change: &dyn Fn(Expr<'m>) -> Expr<'m>| args.iter().map(|&x| change(x)).collect();
    let again = |args: Vec<Expr<'m>>, to: Scalar| m.typed(op.clone(), &args, m.register(to));
    if let Some(number) =
        args[0].constant().filter(|_| args.iter().all(|x| x.value == args[0].value))
    {
        return m.number(ty, op.eval(&[&[number; 2], &[number; 2]], to, 1)[0]);
    }
    match (op, from, to) {
        (_, Scalar::Bool, _) => {
            let lanes = Class::of(ty, m.target.register_bits).elem();
            again(each(&Expr::as_numbers), lanes).back_to(args[0])
        }
        (_, Scalar::U16, Scalar::F32) => convert::from_half(again(args.to_vec(), Scalar::U32)),
        (_, Scalar::F32, Scalar::U16) => again(each(&convert::to_half), to),
        (_, Scalar::I32, Scalar::F64) => again(args.to_vec(), Scalar::I64).convert(to),
        (_, Scalar::F64, Scalar::I32) => {
            again(each(&|x| x.cast(Op::ConvertInRange, Scalar::I64)), to)
        }
        _ if from.is_float() => resize_each(op, args, to),
        (NarrowSaturate, ..) => {
            let clamped: Vec<_> = each(&|x| convert::clamp(x, Interval::of(to)));
            narrow(clamped[0], clamped[1], to, Interval::of(to))
        }
        (Narrow, ..) => truncate(args[0], args[1], to),
        _ if to != doubled(from) => again(args.to_vec(), doubled(from)).view(to),
        _ => {
            let x = args[0];
            let upper = if x.range().low < 0 { x.below(0).as_numbers() } else { x.like(0) };
            x.with(if *op == WidenLow { ZipLow } else { ZipHigh }, upper).view(to)
        }
    }
}

fn resize_each<'m>(op: &MachineOp, args: &[Expr<'m>], to: Scalar) -> Expr<'m> {
    let (m, count) = (args[0].m, args[0].m.lanes_of(64));
    m.went_lane_by_lane.set(true);
    let first = if *op == WidenHigh { count } else { 0 };
    let lanes = args.iter().flat_map(|x| (first..first + count).map(|j| x.lane(m.index(j))));
    m.build(&lanes.map(|lane| lane.convert(to)).collect::<Vec<_>>())
}

/// `Narrow` of integers whose lanes, as far as they matter, are in `range`.
pub(in crate::legalize) fn narrow<'m>(
    low: Expr<'m>,
    high: Expr<'m>,
    to: Scalar,
    range: Interval,
) -> Expr<'m> {
    let m = low.m;
    let packed = || {
        let fitting = [to.signed(), to.unsigned()].into_iter().find(|&elem| range.fits(elem))?;
        m.native(NarrowSaturate, &[low.signed(), high.signed()], m.register(fitting))
    };
    let plain = || m.typed(Narrow, &[low, high], m.register(to));
    if m.has(Narrow, &[low.elem(), to]) {
        plain()
    } else {
        packed().map_or_else(plain, |x| x.view(to))
    }
}

fn truncate<'m>(low: Expr<'m>, high: Expr<'m>, to: Scalar) -> Expr<'m> {
    let (m, kept) = (low.m, Interval::of(to.unsigned()));
    if m.has(NarrowSaturate, &[low.elem().signed(), to.unsigned()]) {
        return narrow(low & kept.high, high & kept.high, to, kept);
    }
    low.view(to).with(UnzipEven, high.view(to))
}
