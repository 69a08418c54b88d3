//! Operations that move lanes by a pattern, which on fixed vectors are constant shuffles.

use super::Splitter;
use crate::ir::machine::ANY_LANE;
use crate::ir::{Function, Inst, MachineOp, Op, Scalar, Type};
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;

/// Shuffles are cheapest within blocks of this many bits, on every fixed tier.
pub const BLOCK_BITS: u32 = 128;

/// Whether the splitter can do `inst`, which moves the lanes of a scalable vector, without memory.
pub(in crate::legalize) fn moves_in_registers(
    f: &Function,
    inst: &Inst,
    register_bits: u32,
) -> bool {
    let Type::Vector(elem, lanes) = f.ty(inst.args[0]) else { return false };
    let in_register = register_bits / if elem == Scalar::Bool { 64 } else { elem.bits() };
    let is_near = |k: i128| k <= in_register.into();
    match inst.op {
        Op::Repeat { .. } => true,
        Op::Reverse => lanes.min >= in_register,
        Op::Splice => lanes.min >= in_register && f.int_constant(inst.args[2]).is_some_and(is_near),
        _ => false,
    }
}

impl<'m> Splitter<'m> {
    pub(super) fn shuffle(&self, inst: &Inst, pattern: &[u8]) -> Wide<'m> {
        let (count, width) = (self.lanes(inst.args[0]).min, self.width(inst.result()));
        let [a, b] = [0, 1].map(|k| self.vector_at(inst.args[k], width));
        Wide::arrange_some(&[&a, &b], pattern.len() as u32, |j| {
            let lane = u32::from(Some(pattern[j as usize]).filter(|&lane| lane != ANY_LANE)?);
            Some(((lane / count) as usize, lane % count))
        })
    }

    pub(super) fn build(&self, inst: &Inst) -> Wide<'m> {
        let (m, width) = (self.m, self.width(inst.result()));
        let scalars: Vec<_> = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        let parts = scalars.chunks(m.lanes_of(width) as usize).map(|lanes| m.build(lanes));
        Wide { lanes: self.lanes(inst.result()), parts: parts.collect() }
    }

    /// `Reverse`, `Splice`, `Spread` or `Repeat`.
    pub(super) fn reorder(&self, inst: &Inst) -> Wide<'m> {
        let (lanes, width) = (self.lanes(inst.result()), self.width(inst.result()));
        if lanes.scalable {
            return self.reorder_scalable(inst);
        }
        let vectors: Vec<_> =
            inst.args.iter().take(2).map(|&arg| self.vector_at(arg, width)).collect();
        let k = inst
            .args
            .get(2)
            .map_or(0, |&k| self.f.int_constant(k).expect("`k` is constant") as u32);
        let (count, block) = (lanes.min, BLOCK_BITS / width);
        if inst.op == Op::Spread && k >= block {
            // LLVM's own choice for this waits on a register that it does not read.
            let lasts = block_lasts(&vectors[0]);
            let (moved, back) =
                if self.has_two_blocks(&lasts) { (swap_blocks(&lasts), 0) } else { (lasts, block) };
            let source =
                |j: u32| if j & k != 0 { (0, j / k * k - back + j % block) } else { (1, j) };
            return Wide::arrange(&[&moved, &vectors[1].map(Expr::opaque)], count, source);
        }
        if inst.op == Op::Spread
            && k == 1
            && width < 64
            && self.f.constant(inst.args[1]).is_some_and(|fill| fill.bits() == 0)
            && !self.f.ty(inst.result()).is_mask()
        {
            // A shift does this on other units than shuffles use.
            return vectors[0]
                .map(|x| (x.view(Scalar::int(2 * width, false)) << width).opaque().view(x.elem()));
        }
        Wide::arrange(&vectors.iter().collect::<Vec<_>>(), count, |j| match inst.op {
            Op::Reverse => (0, count - 1 - j),
            Op::Splice if j < k => (0, count - k + j),
            Op::Splice => (1, j - k),
            Op::Spread if j & k != 0 => (0, j / k * k - 1),
            Op::Spread => (1, j),
            Op::Repeat { factor } => (0, j / factor),

            _ => unreachable!("{:?} moves no lanes", inst.op),
        })
    }

    /// Whether `vector` is one register, of two blocks that no cheap permute joins.
    fn has_two_blocks(&self, vector: &Wide<'m>) -> bool {
        let is_one_register = vector.parts.len() == 1 && vector.is_full() && !vector.lanes.scalable;
        is_one_register
            && self.m.target.register_bits == 2 * BLOCK_BITS
            && vector.elem() != Scalar::Bool
    }

    /// A `Splat` of the last lane of such a vector, as a scan passes it on.
    pub(super) fn splat_of_last(&self, inst: &Inst) -> Option<Wide<'m>> {
        let (f, lanes) = (self.f, self.lanes(inst.result()));
        let [whole, lane] = f.operands(inst.args[0], &Op::Extract)?;
        let is_last = f.ty(whole) == f.ty(inst.result())
            && f.int_constant(lane) == Some((lanes.min - 1).into());
        let vector =
            is_last.then(|| self.vector(whole)).filter(|vector| self.has_two_blocks(vector))?;
        let half = lanes.min / 2;
        // After a scan's last round, that lane combines the last of each block. So does every lane
        // of the operands that the round has shuffled anyway.
        let round = f.def(whole).filter(|def| def.op.is_commutative() && def.args.len() == 2);
        let spreads = |def: &&Inst| {
            f.operands::<3>(def.args[1], &Op::Spread)
                .is_some_and(|[x, _, k]| x == def.args[0] && f.int_constant(k) == Some(half.into()))
        };
        if let Some(round) = round.filter(spreads).filter(|def| f.ty(def.args[0]) == f.ty(whole)) {
            let lasts = block_lasts(&self.vector(round.args[0]));
            let other = swap_blocks(&lasts).parts[0];
            self.m.flags.set(round.flags);
            return Some(lasts.map(|own| own.with(round.op.clone(), other).opaque()));
        }
        Some(move_blocks(&block_lasts(&vector), |j| j | half))
    }

    /// Does what [`moves_in_registers`] accepts, and whatever has a row and fills one register.
    fn reorder_scalable(&self, inst: &Inst) -> Wide<'m> {
        let (m, lanes) = (self.m, self.lanes(inst.result()));
        let filling = (m.target.register_bits / lanes.min).min(64);
        let width = self.width(inst.result());
        let operand = |k: usize| self.vector_at(inst.args[k], width.max(filling));
        let moved = |op: Op, vectors: &[Expr<'m>]| {
            let k = inst.args.get(2).map(|&k| self.scalar(k));
            let is_native = vectors[0].has(op.clone());
            let numbers = vectors.iter().map(|&x| if is_native { x } else { x.as_numbers() });
            let result = m.op(op, &numbers.chain(k).collect::<Vec<_>>());
            if is_native { result } else { result.back_to(vectors[0]) }
        };
        let first = operand(0).parts;
        let parts = match inst.op {
            Op::Reverse => first.iter().rev().map(|&part| moved(Op::Reverse, &[part])).collect(),
            Op::Repeat { factor } => (0..factor.ilog2()).rev().fold(first, |parts, rounds_left| {
                let zips = parts
                    .iter()
                    .flat_map(|&part| [MachineOp::ZipLow, MachineOp::ZipHigh].map(|op| (op, part)));
                let count = m.parts(lanes.with_min(lanes.min >> rounds_left), parts[0].width());
                zips.take(count as usize)
                    .map(|(op, part)| moved(op.into(), &[part, part]))
                    .collect()
            }),
            _ => {
                let all = [&first[first.len() - 1..], &operand(1).parts].concat();
                all.windows(2).map(|pair| moved(inst.op.clone(), pair)).collect()
            }
        };
        let result = Wide { lanes, parts };
        if result.elem() == Scalar::Bool { result.at_width(width) } else { result }
    }

    /// Transposes the blocks by rounds of zips, and then swaps blocks across the diagonal.
    pub(super) fn transpose(&mut self, inst: &Inst) {
        let (count, width) = (inst.args.len() as u32, self.width(inst.result()));
        let mut rows: Vec<_> = inst.args.iter().map(|&arg| self.vector_at(arg, width)).collect();
        let block = count.min(BLOCK_BITS / width);
        for round in 0..count.ilog2() {
            let bit = 1 << round;
            let row = |r: u32| {
                let first = if bit < block { r / block * block + r % block / 2 } else { r & !bit };
                let second = first + if bit < block { block / 2 } else { bit };
                Wide::arrange(&[&rows[first as usize], &rows[second as usize]], count, |j| {
                    if bit < block {
                        (j as usize % 2, j / block * block + (r % 2 * block + j % block) / 2)
                    } else {
                        (usize::from(j & bit != 0), (j & !bit) | (r & bit))
                    }
                })
            };
            rows = (0..count).map(row).collect();
        }
        inst.results.iter().zip(rows).for_each(|(&result, row)| self.set(result, row));
    }
}

/// In each lane, the last of its block.
fn block_lasts<'m>(vector: &Wide<'m>) -> Wide<'m> {
    let block = BLOCK_BITS / vector.width();
    Wide::arrange(&[vector], vector.lanes.min, |j| (0, j | (block - 1))).map(Expr::opaque)
}

fn swap_blocks<'m>(vector: &Wide<'m>) -> Wide<'m> {
    move_blocks(vector, |j| j ^ (vector.lanes.min / 2))
}

/// A shuffle of a register's two blocks. Given two sources, LLVM picks the instruction that AMD's
/// cores run in one step.
fn move_blocks<'m>(vector: &Wide<'m>, source: impl Fn(u32) -> u32) -> Wide<'m> {
    let (copy, count) = (vector.map(Expr::opaque), vector.lanes.min);
    Wide::arrange(&[vector, &copy], count, |j| (usize::from(j >= count / 2), source(j)))
        .map(Expr::opaque)
}
