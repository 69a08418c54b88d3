//! Operations that move lanes by a pattern, which on fixed vectors are constant shuffles.

use super::Splitter;
use crate::ir::{Inst, Op};
use crate::legalize::wide::Wide;

/// Shuffles are cheapest within blocks of this many bits, on every fixed tier.
pub(in crate::legalize) const BLOCK_BITS: u32 = 128;

impl<'m> Splitter<'m> {
    /// `Reverse`, `Splice`, `Spread` or `Repeat`.
    pub(super) fn reorder(&self, inst: &Inst) -> Wide<'m> {
        let (lanes, width) = (self.lanes(inst.result()), self.width(inst.result()));
        let vectors: Vec<_> =
            inst.args.iter().take(2).map(|&arg| self.vector_at(arg, width)).collect();
        if lanes.scalable {
            let registers = vectors.iter().map(|vector| vector.parts[0]);
            let args: Vec<_> = registers.chain(inst.args.get(2).map(|&k| self.scalar(k))).collect();
            return Wide { lanes, parts: vec![self.m.op(inst.op.clone(), &args)] };
        }
        let k = inst
            .args
            .get(2)
            .map_or(0, |&k| self.f.int_constant(k).expect("`k` is constant") as u32);
        let count = lanes.min;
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
