//! `Compress` and `Expand`, by permutes whose indices come from a table of every mask.

use rustc_hash::FxHashSet;

use super::Splitter;
use super::access::{Access, Active, Scratch};
use super::reorder::BLOCK_BITS;
use crate::ir::{
    ArrayId, Function, Inst, Interval, Lanes, MachineOp, Number, Op, Scalar, Storage, Value,
};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;

/// The most lanes that one table serves.
const TABLE_LANES: u32 = 8;

/// A vector and its mask, cut into the chunks that one permute can move.
struct Chunked<'m> {
    op: Op,
    data: Wide<'m>,
    mask: Wide<'m>,
    unit: Option<Scalar>,
    size: u32,
}

impl<'m> Splitter<'m> {
    fn chunked(&self, inst: &Inst) -> Chunked<'m> {
        let data = self.vector_at(inst.args[0], self.width(inst.result())).map(Expr::as_numbers);
        let unit = permute_unit(data.parts[0]);
        let size = match unit {
            _ if data.parts[0].has(inst.op.clone()) => data.live().min,
            Some(Scalar::U8) => data.live().min.min(TABLE_LANES).min(BLOCK_BITS / data.width()),
            _ => data.live().min.min(TABLE_LANES),
        };
        Chunked {
            op: inst.op.clone(),
            mask: self.vector_at(inst.args[1], data.width()),
            data,
            unit,
            size,
        }
    }

    pub(super) fn compress(&self, inst: &Inst) -> Wide<'m> {
        let original = self.vector_at(inst.args[0], self.width(inst.result())).parts[0];
        let (m, op, chunked) = (self.m, &inst.op, self.chunked(inst));
        let Chunked { ref data, ref mask, size, .. } = chunked;
        let fits_as_words =
            data.width() < 32 && !m.target.scalable && data.lanes.min <= m.lanes_of(32);
        let moved = match op {
            _ if fits_as_words
                && !data.parts[0].has(op.clone())
                && m.has(op.clone(), &[Scalar::I32]) =>
            {
                let (range, mask) = (Interval::of(data.elem()), mask.at_width(32).zero_padded());
                let words =
                    data.resize(Scalar::I32, range).map(|x| x.with(op.clone(), mask.parts[0]));
                words.resize(data.elem(), range)
            }
            _ if size == data.lanes.min => data.map(|x| chunked.moved(x, 0).0),
            Op::Compress => {
                let scratch = Scratch::holding(data);
                chunked.store(scratch.at(m.index(0), size));
                m.wide(data.lanes, data.width(), |_, start| {
                    scratch.at(start, data.live().min).load()
                })
            }
            _ => {
                let (scratch, mut position, mut chunks) =
                    (Scratch::holding(data), m.index(0), Vec::new());
                for start in (0..data.lanes.min).step_by(size as usize) {
                    let (spread, count) = chunked.moved(scratch.at(position, size).load(), start);
                    chunks.push(Wide { lanes: Lanes::fixed(size), parts: vec![spread] });
                    position = position + count;
                }
                let chunks: Vec<_> = chunks.iter().collect();
                Wide::arrange(&chunks, data.lanes.min, |j| ((j / size) as usize, j % size))
            }
        };
        moved.map(|part| part.back_to(original))
    }

    /// Stores the chunks of `compress` where they belong, so that they need not meet in a register.
    pub(super) fn store_compressed(&self, compress: &Inst, array: ArrayId, position: Expr<'m>) {
        let chunked = self.chunked(compress);
        let live = Lanes::fixed(chunked.size);
        chunked.store(Access {
            array,
            position,
            elem: chunked.data.elem(),
            live,
            active: Active::All,
        });
    }

    /// Whether a `Compress` has several chunks, and is left to the store that is its only use.
    pub(super) fn is_stored_directly(&self, compress: &Inst) -> bool {
        self.stored_whole.contains(&compress.result()) && {
            let chunked = self.chunked(compress);
            self.f.elem(compress.result()) != Scalar::Bool
                && !self.m.target.scalable
                && chunked.size < chunked.data.lanes.min
        }
    }
}

impl<'m> Chunked<'m> {
    /// The permuted chunk `x` that starts at lane `start`, and how many lanes it chooses.
    fn moved(&self, x: Expr<'m>, start: u32) -> (Expr<'m>, Expr<'m>) {
        let live = self.data.live().min;
        let part = self.mask.part((start / live) as usize);
        if x.has(self.op.clone()) {
            return (
                x.with(self.op.clone(), part.zero_padded().parts[0]),
                part.query(&Op::CountTrue),
            );
        }
        let bits = (part.bits() >> (start % live)) & ((1 << self.size) - 1);
        (
            permute(&self.op, x, bits.signed(), self.size, self.unit),
            bits.apply(Op::CountOnes).signed(),
        )
    }

    /// Stores the compressed chunks one after another, from `first` on.
    fn store(&self, first: Access<'m>) {
        (0..self.data.lanes.min).step_by(self.size as usize).fold(
            first.position,
            |position, start| {
                let (packed, count) =
                    self.moved(shuffle(&self.data.parts, self.size, |j| Some(start + j)), start);
                Access { position, ..first }.store(packed);
                position + count
            },
        );
    }
}

/// The compressed vectors whose only use is a store of all their lanes.
pub(super) fn stored_whole(f: &Function) -> FxHashSet<Value> {
    let stored =
        f.walk(&f.body).filter(|inst| matches!((&inst.op, inst.args.len()), (Op::Store(_), 2)));
    let mut found: FxHashSet<Value> = stored
        .map(|inst| inst.args[1])
        .filter(|&value| f.operands::<2>(value, &Op::Compress).is_some())
        .collect();
    if !found.is_empty() {
        let use_counts = f.use_counts();
        found.retain(|value| use_counts[value.index()] == 1);
    }
    found
}

/// The lanes in which the target can permute `x`, if any.
fn permute_unit(x: Expr<'_>) -> Option<Scalar> {
    let permutes = |elem: Scalar| x.m.has(MachineOp::Permute { tables: 1 }, &[elem]);
    if x.width() >= 32 && x.m.target.register_bits > BLOCK_BITS && permutes(Scalar::U32) {
        return Some(Scalar::U32);
    }
    (permutes(Scalar::U8) || x.m.has(MachineOp::PermuteBlocks, &[Scalar::U8])).then_some(Scalar::U8)
}

/// `op` on the first `size` lanes of `x`, for the mask with these `bits`.
fn permute<'m>(op: &Op, x: Expr<'m>, bits: Expr<'m>, size: u32, unit: Option<Scalar>) -> Expr<'m> {
    let m = x.m;
    let units = unit.map_or(1, |unit| x.width() / unit.bits());
    let row = |mask: u32| {
        let mut chosen = (0..size).filter(move |j| mask >> j & 1 != 0);
        (0..size).map(move |j| match op {
            Op::Compress => chosen.next().unwrap_or(0),
            _ => (mask & ((1 << j) - 1)).count_ones(),
        })
    };
    let indices = (0..1 << size).flat_map(row).flat_map(|lane| lane * units..(lane + 1) * units);
    let table = Storage::Constant(indices.map(|k| Number::int(Scalar::U8, k.into())).collect());
    let (array, live) = (m.array("permutes", Scalar::U8, table), Lanes::fixed(size * units));
    let row =
        Access { array, position: bits * live.min, elem: Scalar::U8, live, active: Active::All };
    let Some(unit) = unit else {
        m.went_lane_by_lane.set(true);
        let lane = |j: u32| x.lane(row.load_element(row.position + j).convert(Scalar::I64));
        return m.build(&(0..size).map(lane).collect::<Vec<_>>());
    };
    let widened = || {
        Wide { lanes: live, parts: vec![row.load()] }.resize(unit, Interval::of(Scalar::I8)).parts
            [0]
    };
    let indices = Access { elem: unit, ..row }.native_load().unwrap_or_else(widened);
    let whole = MachineOp::Permute { tables: 1 };
    let op = if indices.has(whole.clone()) { whole } else { MachineOp::PermuteBlocks };
    x.view(unit).with(op, indices).view(x.elem())
}
