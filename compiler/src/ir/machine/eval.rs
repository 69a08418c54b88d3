//! What the machine operations compute.

use super::{ANY_LANE, MachineOp};
use crate::ir::eval::lane;
use crate::ir::{Number, Op, Scalar};

/// An element as a lane of type `ty`, or the other way round, in an access that changes its width.
pub fn resize(number: Number, ty: Scalar) -> Number {
    let bits = if number.ty().is_signed() { number.as_int() as u64 } else { number.bits() };
    Number::from_bits(ty, bits)
}

impl MachineOp {
    /// The `count` lanes of type `ty` that this gives. A scalar operand has one lane.
    ///
    /// # Panics
    /// If the operation accesses memory, or its operands would not pass the verifier.
    pub fn eval(&self, args: &[&[Number]], ty: Scalar, count: usize) -> Vec<Number> {
        (0..count).map(|j| self.eval_lane(args, ty, count, j)).collect()
    }

    fn eval_lane(&self, args: &[&[Number]], ty: Scalar, count: usize, j: usize) -> Number {
        let a = args[0];
        let joined = |k: usize| args[k / a.len()][k % a.len()];
        let amount = || args[1][j % args[1].len()];
        match self {
            Self::WidenLow => convert(a[j], ty),
            Self::WidenHigh => convert(a[count + j], ty),
            Self::Narrow => convert(joined(j), ty),
            Self::Opaque | Self::SchedulingBarrier => a[j],
            Self::MinOrNan | Self::MaxOrNan => {
                let pair = [a[j], args[1][j]];
                let op = if *self == Self::MinOrNan { Op::Min } else { Op::Max };
                pair.into_iter().find(|x| x.as_float().is_nan()).unwrap_or(lane(&op, &pair, ty))
            }
            Self::NarrowSaturate | Self::NarrowTwice => lane(&Op::Saturate, &[joined(j)], ty),
            Self::Pack => {
                let half = 64 / ty.bits() as usize;
                lane(&Op::Saturate, &[args[j / half % 2][j / (2 * half) * half + j % half]], ty)
            }
            Self::UnpackLow | Self::UnpackHigh => {
                let block = 128 / ty.bits() as usize;
                let skipped = if *self == Self::UnpackHigh { block } else { 0 };
                args[j % 2][j / block * block + (skipped + j % block) / 2]
            }
            Self::DotAdjacent => {
                let product = |k: usize| a[k].as_int() * args[1][k].as_int();
                let sum = product(2 * j) + product(2 * j + 1);
                Number::int(
                    ty,
                    if ty == Scalar::I16 { sum.clamp(ty.lowest(), ty.highest()) } else { sum },
                )
            }
            Self::ZipLow => args[j % 2][j / 2],
            Self::ZipHigh => args[j % 2][(count + j) / 2],
            Self::UnzipEven => joined(2 * j),
            Self::UnzipOdd => joined(2 * j + 1),
            Self::Shuffle(pattern) if pattern[j] == ANY_LANE => a[a.len() - 1],
            Self::Shuffle(pattern) => joined(pattern[j].into()),
            &Self::Permute { tables } => {
                let (index, end) = (args[tables as usize][j].bits(), count * tables as usize);
                joined(index.min(end as u64 - 1) as usize)
            }
            Self::PermuteBlocks => match args[1][j].bits() as usize {
                128.. => Number::int(ty, 0),
                index => a[j / 16 * 16 + index % 16],
            },
            Self::Build => args[j][0],
            Self::MaskAsNumbers => Number::int(ty, -a[j].as_int()),
            Self::NumbersAsMask => a[j].is_true().into(),
            Self::Reinterpret => {
                let (from, to) = (a[0].ty().bits() as usize, ty.bits() as usize);
                let byte = |bit: usize| (a[bit / from].bits() >> (bit % from)) & 0xff;
                Number::from_bits(ty, (0..to).step_by(8).map(|k| byte(j * to + k) << k).sum())
            }
            Self::ShlBounded | Self::ShrBounded if amount().bits() >= ty.bits().into() => {
                Number::int(ty, 0)
            }
            Self::ShlBounded => lane(&Op::Shl, &[a[j], amount()], ty),
            Self::ShrBounded => lane(&Op::Shr, &[a[j], amount()], ty),
            Self::MulHalves => {
                let half = |x: Number| resize(x, Scalar::int(32, ty.is_signed())).as_int();
                Number::int(ty, half(a[j]) * half(args[1][j]))
            }
            Self::SumAdjacent => {
                let group = a.chunks(a.len() / count).nth(j).unwrap_or_default();
                Number::int(ty, group.iter().map(|x| x.as_int()).sum())
            }
            Self::SumAbsDiff => {
                let group = args[1].len() / count;
                let gap = |k: usize| (args[1][k].as_int() - args[2][k].as_int()).abs();
                Number::int(ty, a[j].as_int() + (j * group..(j + 1) * group).map(gap).sum::<i128>())
            }
            &Self::ToIntOrLowest { rounds } => {
                let whole = if rounds {
                    a[j].as_float().round_ties_even()
                } else {
                    a[j].as_float().trunc()
                };
                Number::int(
                    ty,
                    if whole.abs() <= ty.highest() as f64 { whole as i128 } else { ty.lowest() },
                )
            }
            Self::RoundToInt => Number::float(ty, a[j].as_float().round_ties_even()),
            _ => panic!("{self:?} accesses memory"),
        }
    }
}

fn convert(number: Number, ty: Scalar) -> Number {
    let op = match (number.ty(), ty) {
        (Scalar::U16, Scalar::F32) => Op::FromHalf,
        (Scalar::F32, Scalar::U16) => Op::ToHalf,
        _ => Op::Convert,
    };
    lane(&op, &[number], ty)
}
