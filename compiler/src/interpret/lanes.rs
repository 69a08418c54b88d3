//! The pure operations.

use super::control::{Fault, Interpreter};
use crate::ir::*;

impl Interpreter<'_> {
    pub(super) fn lanewise(&self, inst: &Inst, out: &mut Vec<Number>) {
        let ty = self.f.elem(inst.result());
        let last = inst.args.len() - 1;
        let arg = |k: usize| self.lanes(inst.args[k.min(last)]);
        let (a, b, c) = (arg(0), arg(1), arg(2));
        for lane in 0..a.len() {
            out.push(self.lane(inst, &[a[lane], b[lane], c[lane]][..=last], ty, lane));
        }
    }

    pub(super) fn lane(&self, inst: &Inst, args: &[Number], ty: Scalar, lane: usize) -> Number {
        if is_unspecified(&inst.op, args, ty)
            || (self.settings.punishes_nan && breaks_promise(inst, args))
        {
            self.junk(ty, lane)
        } else {
            eval::lane(&inst.op, args, ty)
        }
    }

    pub(super) fn across_lanes(&self, inst: &Inst, out: &mut Vec<Number>) -> Result<(), Fault> {
        let arg = |k: usize| self.lanes(inst.args[k]);
        let (ty, count) = (self.f.elem(inst.result()), self.lanes(inst.result()).len());
        let int = |value: usize| Number::int(ty, value as i128);
        let chosen = |k: usize| arg(k).iter().map(|lane| lane.is_true());
        let below = |k: usize, limit: usize| {
            let value = self.index(inst.args[k]);
            let fitting = usize::try_from(value).ok().filter(|&value| value < limit);
            fitting.ok_or_else(|| format!("{value} is not in 0..{limit}"))
        };
        match inst.op {
            Op::LaneCount(lanes) => out.push(int(lanes.at(self.settings.vscale) as usize)),
            Op::Len(array) | Op::Allocated(array) => {
                out.push(int(self.memory_of(array).elements.len()))
            }
            Op::AlignmentGap { array, bytes } => {
                out.push(int(self.alignment_gap(array, self.index(inst.args[0]), bytes)));
            }
            Op::Splat => out.resize(count, arg(0)[0]),
            Op::Iota => out.extend((0..count).map(int)),
            Op::FirstLanes => {
                out.extend((0..count as i64).map(|j| Number::from(j < self.index(inst.args[0]))));
            }
            Op::Extract => out.push(arg(0)[below(1, arg(0).len())?]),
            Op::Reverse => out.extend(arg(0).iter().rev()),
            Op::Splice => {
                let kept = count - below(2, count + 1)?;
                out.extend(arg(0)[kept..].iter().chain(&arg(1)[..kept]));
            }
            Op::Spread => {
                let k = below(2, usize::MAX)?;
                if !k.is_power_of_two() {
                    return Err(format!("{k} is not a power of two"));
                }
                let lane = |j: usize| if j & k == 0 { arg(1)[j] } else { arg(0)[j / k * k - 1] };
                out.extend((0..count).map(lane));
            }
            Op::Repeat { factor } => out.extend((0..count).map(|j| arg(0)[j / factor as usize])),
            Op::Compress => {
                out.extend(arg(0).iter().zip(chosen(1)).filter(|pair| pair.1).map(|pair| pair.0));
                out.extend((out.len()..count).map(|j| self.junk(ty, j)));
            }
            Op::Expand => {
                let mut packed = arg(0).iter().copied();
                let lane = |(j, on): (usize, bool)| {
                    on.then(|| packed.next()).flatten().unwrap_or(self.junk(ty, j))
                };
                out.extend(chosen(1).enumerate().map(lane));
            }
            Op::Transpose => out.extend((0..count * count).map(|n| arg(n % count)[n / count])),
            Op::Reduce(combine) => {
                let is_scalable = self.f.ty(inst.args[0]).lanes().is_some_and(|n| n.scalable);
                out.push(reduce(&combine.op(), arg(0), is_scalable));
            }
            Op::OrderedSum => {
                let is_on = |j: &usize| inst.args.len() < 3 || arg(2)[*j].is_true();
                let add = |sum, j: usize| eval::lane(&Op::Add, &[sum, arg(1)[j]], ty);
                out.push((0..arg(1).len()).filter(is_on).fold(arg(0)[0], add));
            }
            Op::WideningSum | Op::WideningDot => {
                out.extend(arg(0));
                for j in 0..arg(1).len() {
                    let term: i128 = (1..inst.args.len()).map(|k| arg(k)[j].as_int()).product();
                    let over = j * count / arg(1).len();
                    out[over] = Number::int(ty, out[over].as_int() + term);
                }
            }
            Op::Any => out.push(chosen(0).any(|on| on).into()),
            Op::CountTrue => out.push(int(chosen(0).filter(|&on| on).count())),
            Op::FirstTrue => out.push(int(chosen(0).take_while(|&on| !on).count())),
            Op::LastTrue => out.push(chosen(0).rposition(|on| on).map_or(Number::int(ty, -1), int)),
            Op::MaskToBits => {
                let bits = chosen(0).rev().fold(0, |bits, on| bits << 1 | u64::from(on));
                out.push(Number::from_bits(ty, bits));
            }
            Op::MaskFromBits => {
                out.extend((0..count).map(|j| Number::from_bits(ty, arg(0)[0].bits() >> j)));
            }
            _ => return Err("the interpreter lacks this operation".into()),
        }
        Ok(())
    }
}

/// Whether targets may give any value here.
fn is_unspecified(op: &Op, args: &[Number], ty: Scalar) -> bool {
    match op {
        Op::Div | Op::Rem => ty.is_int() && args[1].bits() == 0,
        Op::InRange => args[0].as_int() >= 0 && args[1].as_int() < 0,
        Op::ConvertInRange => {
            let value = args[0].as_float();
            value.is_nan() || !Interval::point(value as i128).fits(ty)
        }
        _ => false,
    }
}

fn breaks_promise(inst: &Inst, args: &[Number]) -> bool {
    inst.flags.contains(FpFlags::NNAN)
        && matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::MulAdd)
        && args.iter().any(|arg| arg.as_float().is_nan())
}

/// Fixed vectors fold their upper half onto the lower one; SVE combines neighbours.
fn reduce(op: &Op, lanes: &[Number], is_scalable: bool) -> Number {
    let combine = |pair: &[Number]| match *pair {
        [alone] => alone,
        _ => eval::lane(op, pair, pair[0].ty()),
    };
    let mut level = lanes.to_vec();
    while level.len() > 1 {
        let (low, high) = level.split_at(level.len() / 2);
        level = if is_scalable {
            level.chunks(2).map(combine).collect()
        } else {
            low.iter().zip(high).map(|(&a, &b)| combine(&[a, b])).collect()
        };
    }
    level[0]
}
