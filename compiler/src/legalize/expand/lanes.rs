//! Operations on one register that know the numbers of lanes.

use crate::ir::machine::ANY_LANE;
use crate::ir::{MachineOp, Op, Scalar, Type};
use crate::legalize::expr::Expr;
use crate::legalize::machine::Machine;
use crate::target::{Class, Form};

pub(super) fn expand<'m>(
    m: &'m Machine<'m>,
    op: &Op,
    args: &[Expr<'m>],
    ty: Type,
) -> Option<Expr<'m>> {
    let count = ty.lanes()?.min;
    let numbers = m.register(Class::of(ty, m.target.register_bits).elem());
    let from = |source: &dyn Fn(u32) -> u32| shuffle(args, count, |j| Some(source(j)));
    Some(match op {
        Op::Iota => m.constants(ty.elem(), i128::from),
        Op::Splat if ty.is_mask() => args[0].convert(numbers.elem()).splat().equals(1),
        Op::FirstLanes
            if m.row(Op::MaskFromBits, Form::Plain, &[Class::of(ty, m.target.register_bits)])
                .is_some() =>
        {
            m.verbatim(Op::MaskFromBits, &[first_bits(args[0], count)], ty)
        }
        Op::FirstLanes => {
            let end = args[0].max(0).min(count).convert(numbers.elem());
            m.typed(Op::Iota, &[], numbers).below(end.splat())
        }
        Op::Machine(MachineOp::ZipLow) => from(&|j| zipped(j, 0, count)),
        Op::Machine(MachineOp::ZipHigh) => from(&|j| zipped(j, count / 2, count)),
        Op::Machine(MachineOp::UnzipEven) => from(&|j| 2 * j),
        Op::Machine(MachineOp::UnzipOdd) => from(&|j| 2 * j + 1),
        _ => return None,
    })
}

/// The source of lane `j` when two registers of `count` lanes are interleaved from lane `start` on.
fn zipped(j: u32, start: u32, count: u32) -> u32 {
    j % 2 * count + start + j / 2
}

/// A `u64` whose bit `j`, below `lanes`, tells whether `j < count`. The registers of one vector
/// have counts that differ by constants, and share the work.
fn first_bits(count: Expr<'_>, lanes: u32) -> Expr<'_> {
    let ones = count.m.int(Scalar::U64, -1);
    let with_constant = |op, most: u32| {
        let [whole, k] = count.operands(op)?;
        Some((whole, u32::try_from(k.constant()?.as_int()).ok().filter(|&k| k <= most)?))
    };
    let never_wraps =
        |&(whole, k): &(Expr<'_>, u32)| whole.range().low - i128::from(k) >= i64::MIN.into();
    if let Some((whole, start)) = with_constant(&Op::Sub, 64 - lanes).filter(never_wraps) {
        return first_bits(whole, lanes + start) >> start;
    }
    if let Some((whole, most)) = with_constant(&Op::Min, 63) {
        return first_bits(whole, lanes) & !(ones << most);
    }
    let bits = !(ones << count.max(0).unsigned());
    if count.range().high < 64 { bits } else { count.below(64).select(bits, ones) }
}

/// A register whose lane `j`, below `count`, is lane `source(j)` of the registers laid end to end.
/// The other lanes, and those with no source, hold anything.
pub(in crate::legalize) fn shuffle<'m>(
    registers: &[Expr<'m>],
    count: u32,
    source: impl Fn(u32) -> Option<u32>,
) -> Expr<'m> {
    let (m, like) = (registers[0].m, registers[0]);
    let size = m.lanes_of(like.width());
    let locate = |k: u32| (registers[(k / size) as usize], k % size);
    let mut lanes: Vec<_> =
        (0..size).map(|j| (j < count).then(|| source(j)).flatten().map(locate)).collect();
    for (j, lane) in (0..).zip(&mut lanes) {
        *lane = lane.map(|(x, k)| (x, if x.uniform().is_some() { j } else { k }));
    }
    // Each round merges the first two registers that are still read.
    loop {
        let mut read = lanes.iter().flatten().map(|&(x, _)| x);
        let Some(a) = read.next() else { return like };
        let b = read.find(|x| x.value != a.value).unwrap_or(a);
        let number = |lane: &Option<(Expr<'m>, u32)>| match *lane {
            Some((x, k)) if x.value == a.value => k as u8,
            Some((x, k)) if x.value == b.value => (size + k) as u8,
            _ => ANY_LANE,
        };
        let pattern: Box<[u8]> = lanes.iter().map(number).collect();
        if (0..).zip(&pattern).all(|(j, &k)| k == j || k == ANY_LANE) {
            return a;
        }
        let is_zip =
            |start| (0..).zip(&pattern).all(|(j, &k)| u32::from(k) == zipped(j, start, size));
        let op = [(MachineOp::ZipLow, 0), (MachineOp::ZipHigh, size / 2)]
            .into_iter()
            .find(|(zip, start)| is_zip(*start) && a.as_numbers().has(zip.clone()))
            .map_or_else(|| MachineOp::Shuffle(pattern.clone()), |(zip, _)| zip);
        let merged = a.as_numbers().with(op, b.as_numbers()).back_to(like);
        for ((j, lane), _) in (0..).zip(&mut lanes).zip(pattern).filter(|(_, k)| *k != ANY_LANE) {
            *lane = Some((merged, j));
        }
    }
}
