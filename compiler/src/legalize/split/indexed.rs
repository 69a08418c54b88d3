//! Gathers, scatters and tables.

use std::ptr;

use super::Splitter;
use super::access::{Access, Active};
use super::memory::in_register;
use super::reorder::BLOCK_BITS;
use crate::ir::{ArrayId, Function, Inst, Interval, Lanes, MachineOp, Op, Scalar, Value};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expr::Expr;
use crate::legalize::wide::Wide;
use crate::target::{Class, Form};

/// A gather or scatter.
pub(super) struct Indexed<'i, 'm> {
    pub inst: &'i Inst,
    pub array: ArrayId,
    pub position: Expr<'m>,
    pub offsets: Wide<'m>,
    pub range: Interval,
    pub mask: Option<&'i Value>,
    /// The value that `offsets` are, if it [`is_reloadable`].
    pub source: Option<Value>,
}

/// Offsets that were loaded more instructions ago than this stay in their registers.
const RELOAD_WITHIN: usize = 1024;

/// Whether `vector` is integers, at most converted, that are still in memory when `access` runs.
pub(in crate::legalize) fn is_reloadable(f: &Function, mut vector: Value, access: &Inst) -> bool {
    while let Some(id) = f.def_id(vector).filter(|_| f.elem(vector).is_int()) {
        match (&f.inst(id).op, f.inst(id).args.as_slice()) {
            (Op::Convert | Op::Bitcast, &[inner]) => vector = inner,
            (&Op::Load(array), [_]) if !f.array(array).is_mutable() => {
                // Calls in place were proved harmless before this load moves, so it must not pass a
                // store to an array that may alias its own.
                let overwrites = |inst: &Inst| {
                    inst.op.writes().is_some_and(|written| f.aliasing.may_alias(array, written))
                };
                let later = f.built_after(id).iter().take(RELOAD_WITHIN);
                return later
                    .take_while(|inst| !overwrites(inst))
                    .any(|inst| ptr::eq(inst, access));
            }
            _ => break,
        }
    }
    false
}

impl<'m> Splitter<'m> {
    fn indexed<'i>(
        &self,
        inst: &'i Inst,
        array: ArrayId,
        mask: Option<&'i Value>,
    ) -> Indexed<'i, 'm> {
        let (position, offsets) = (self.scalar(inst.args[0]), self.vector(inst.args[1]));
        Indexed {
            inst,
            array,
            position,
            offsets,
            range: self.f.range(inst.args[1]),
            mask,
            source: Some(inst.args[1]).filter(|&offsets| is_reloadable(self.f, offsets, inst)),
        }
    }

    pub(super) fn gather(&mut self, inst: &Inst, array: ArrayId) {
        let data = self.gathered(&self.indexed(inst, array, inst.args.get(2)));
        self.set_loaded(inst.result(), data);
    }

    pub(super) fn scatter(&self, inst: &Inst, array: ArrayId) {
        self.scattered(&self.indexed(inst, array, inst.args.get(3)), &self.data(inst.args[2]));
    }

    /// The operation that does `access` a register at a time, if any, and the type of its lanes.
    fn instruction(&self, access: &Indexed<'_, 'm>, is_load: bool) -> Option<(Op, Scalar)> {
        let (array, stored) = (access.array, in_register(self.f.array(access.array).elem));
        let width = stored.bits().max(if access.range.fits(Scalar::I32) { 32 } else { 64 });
        let wide = Scalar::int(width, stored.is_signed());
        let (op, elems): (Op, &[Scalar]) = match (is_load, width == stored.bits()) {
            (true, true) => (Op::Gather(array), &[stored]),
            (false, true) => (Op::Scatter(array), &[stored]),
            (true, false) => (MachineOp::GatherExtend(array).into(), &[stored, wide]),
            (false, false) => (MachineOp::ScatterTruncate(array).into(), &[wide, stored]),
        };
        let classes: Vec<Class> = elems.iter().map(|&elem| Class::Vector(elem)).collect();
        let row = self.m.row(op.clone(), Form::Masked, &classes)?;
        let lanes = access.offsets.lanes;
        let by_lane = lanes.min.min(self.m.lanes_of(width)) as f32
            * if access.source.is_some() && is_load {
                CYCLES_FOR_A_RELOADED_LANE
            } else {
                CYCLES_FOR_A_LANE
            };
        let pays = lanes.scalable || access.mask.is_some() || row.cost.throughput() < by_lane;
        pays.then_some((op, if width == stored.bits() { stored } else { wide }))
    }

    /// The operands of each register's instruction, which has `data` if it stores.
    fn operands(
        &self,
        access: &Indexed<'_, 'm>,
        elem: Scalar,
        data: Option<&Wide<'m>>,
    ) -> Vec<Vec<Expr<'m>>> {
        let offsets = access.offsets.resize(elem.signed(), access.range);
        let parts =
            self.accesses(access.inst, access.mask, offsets.lanes, elem).into_iter().enumerate();
        let operands = |(k, part): (usize, Access<'m>)| {
            let rest = data.map(|data| data.parts[k]).into_iter().chain(part.mask());
            [access.position, offsets.parts[k]].into_iter().chain(rest).collect()
        };
        parts.map(operands).collect()
    }

    /// Each register's lanes, with the position of one by its number in that register.
    fn by_lane(
        &self,
        access: &Indexed<'_, 'm>,
    ) -> impl Iterator<Item = (Access<'m>, impl Fn(Expr<'m>) -> Expr<'m>)> {
        self.m.went_lane_by_lane.set(true);
        let elem = in_register(self.f.array(access.array).elem);
        let parts = self.accesses(access.inst, access.mask, access.offsets.lanes, elem);
        (0u32..).zip(parts).map(move |(k, part)| {
            let position = move |lane: Expr<'m>| {
                let lane = lane + k * part.live.min;
                let reloaded =
                    access.source.and_then(|source| Some(self.reload(source, lane, false)?[0]));
                access.position
                    + reloaded.unwrap_or_else(|| access.offsets.extract(lane)).convert(Scalar::I64)
            };
            (part, position)
        })
    }

    /// Lanes of a vector that [`is_reloadable`], from memory, which is cheaper than a register:
    /// `lane`, and the next if a `pair` is wanted and costs only one load.
    fn reload(&self, vector: Value, lane: Expr<'m>, pair: bool) -> Option<Vec<Expr<'m>>> {
        let (m, def, elem) = (self.m, self.f.def(vector)?, self.f.elem(vector));
        let Op::Load(array) = def.op else {
            let lanes = self.reload(def.args[0], lane, pair)?;
            return Some(lanes.into_iter().map(|lane| lane.convert(elem)).collect());
        };
        let (op, count) =
            if pair { (MachineOp::ReloadPair(array), 2) } else { (MachineOp::Reload(array), 1) };
        let (op, position) = (op.into(), self.scalar(def.args[0]) + lane);
        m.row_for(&op, &[position], Some(elem.into()))?;
        let lanes = m.builder().push(op, &[position.value], Vec::new(), &vec![elem.into(); count]);
        Some(m.terms(lanes))
    }

    /// The positions of all `count` lanes of register `k`, if they can be loaded two at a time.
    fn paired_positions(
        &self,
        access: &Indexed<'_, 'm>,
        k: u32,
        count: u32,
    ) -> Option<Vec<Expr<'m>>> {
        let source = access.source.filter(|_| count > 1)?;
        let pair = |j: u32| self.reload(source, self.m.index(k * count + j), true);
        let offsets: Vec<_> = (0..count).step_by(2).map(pair).collect::<Option<_>>()?;
        Some(
            offsets
                .concat()
                .into_iter()
                .map(|x| access.position + x.convert(Scalar::I64))
                .collect(),
        )
    }

    pub(super) fn gathered(&self, access: &Indexed<'_, 'm>) -> Wide<'m> {
        let (m, lanes) = (self.m, access.offsets.lanes);
        let stored = in_register(self.f.array(access.array).elem);
        if let Some((op, elem)) = self.instruction(access, true) {
            let gather = |args: Vec<_>| m.verbatim(op.clone(), &args, m.register(elem));
            let data = Wide {
                lanes,
                parts: self.operands(access, elem, None).into_iter().map(gather).collect(),
            };
            let bits = if stored.is_float() { stored.unsigned() } else { stored };
            return if elem == stored {
                data
            } else {
                data.resize(bits, Interval::of(bits)).map(|x| x.view(stored))
            };
        }
        let parts =
            (0..).zip(self.by_lane(access)).map(|(k, (part, position))| match part.active {
                Active::All => {
                    let paired = self.paired_positions(access, k, part.live.min);
                    let element = |j: u32| {
                        part.load_element(
                            paired
                                .as_ref()
                                .map_or_else(|| position(m.index(j)), |all| all[j as usize]),
                        )
                    };
                    m.build(&(0..part.live.min).map(element).collect::<Vec<_>>())
                }
                _ => part.load_each(part.bits(), position, m.int(m.register(stored), 0)),
            });
        Wide { lanes, parts: parts.collect() }
    }

    pub(super) fn scattered(&self, access: &Indexed<'_, 'm>, data: &Wide<'m>) {
        let m = self.m;
        if let Some((op, elem)) = self.instruction(access, false) {
            let bits =
                || data.map(Expr::unsigned).resize(elem, Interval::of(data.elem().unsigned()));
            let data = if elem == data.elem() { data.clone() } else { bits() };
            return self
                .operands(access, elem, Some(&data))
                .iter()
                .for_each(|args| m.effect(op.clone(), args));
        }
        for ((part, position), &value) in self.by_lane(access).zip(&data.parts) {
            match part.active {
                Active::All => (0..part.live.min)
                    .map(|j| m.index(j))
                    .for_each(|j| part.store_element(position(j), value.lane(j))),
                _ => part.store_each(part.bits(), position, value),
            }
        }
    }

    /// A small table is held in registers, and a tree of selections picks among their permutes.
    pub(super) fn lookup(&mut self, inst: &Inst, array: ArrayId, entries: u32) {
        let (m, elem) = (self.m, in_register(self.f.array(array).elem));
        let range = Interval::new(0, i128::from(entries) - 1);
        let access = Indexed { range, ..self.indexed(inst, array, None) };
        let size = m.lanes_of(elem.bits());
        let load = |start: u32, count: u32| {
            let active =
                Active::First { count: m.index(entries.saturating_sub(start)), varies: false };
            let active = if start + count <= entries { Active::All } else { active };
            Access {
                array,
                position: access.position + start,
                elem,
                live: Lanes::fixed(count),
                active,
            }
            .load()
        };
        let mut widest =
            [4, 2, 1].into_iter().filter(|&tables| tables == 1 || tables * size < 2 * entries);
        let tables = widest.find(|&tables| m.has(MachineOp::Permute { tables }, &[elem]));
        let data = match tables.filter(|&tables| entries <= 4 * tables * size && !m.target.scalable)
        {
            Some(tables) => access.offsets.map(|offsets| {
                choose(offsets, 0, entries, tables * size, &|start| {
                    let mut args: Vec<_> =
                        (0..tables).map(|k| load(start + k * size, size)).collect();
                    args.push(if entries > tables * size {
                        offsets & (tables * size - 1)
                    } else {
                        offsets
                    });
                    m.op(MachineOp::Permute { tables }, &args)
                })
            }),
            None if elem.bits() == 8 && m.has(MachineOp::PermuteBlocks, &[Scalar::U8]) => {
                let block = BLOCK_BITS / 8;
                let table = |start: u32| {
                    shuffle(&[load(start, block)], size, |j| Some(j % block)).unsigned().opaque()
                };
                access.offsets.map(|offsets| look_up_bytes(offsets, entries, &table).view(elem))
            }
            None => self.gathered(&access),
        };
        self.set_loaded(inst.result(), data);
    }
}

/// Taking an offset from its lane, and putting an element in one.
const CYCLES_FOR_A_LANE: f32 = 1.25;
const CYCLES_FOR_A_RELOADED_LANE: f32 = 0.8;

/// A lookup in a table of bytes, whose block at each offset `table` gives. A negative index picks
/// zero, so with the index lowered by a block each time, only the blocks up to the right one count;
/// and each is stored as its difference from the one before.
fn look_up_bytes<'m>(offsets: Expr<'m>, entries: u32, table: &dyn Fn(u32) -> Expr<'m>) -> Expr<'m> {
    const HALF: u32 = 128;
    let block = BLOCK_BITS / 8;
    let within = if entries > HALF { offsets & (HALF - 1) } else { offsets };
    choose(offsets, 0, entries, HALF, &|first| {
        let starts = (first..entries.min(first + HALF)).step_by(block as usize);
        let (found, _) = starts.fold((offsets.like(0), within), |(found, index), start| {
            let change =
                if start > first { table(start) ^ table(start - block) } else { table(start) };
            // LLVM would make a constant for each subtraction, and has no registers for them.
            (
                (found ^ change.with(MachineOp::PermuteBlocks, index)).opaque(),
                (index - block).opaque(),
            )
        });
        found
    })
}

/// For offsets in `start..end`, the `chunk` that holds each. Chunks have `size` entries.
fn choose<'m>(
    offsets: Expr<'m>,
    start: u32,
    end: u32,
    size: u32,
    chunk: &dyn Fn(u32) -> Expr<'m>,
) -> Expr<'m> {
    if end - start <= size {
        return chunk(start);
    }
    let bit = (end - start - 1).ilog2();
    let middle = start + (1 << bit);
    let (low, high) =
        (choose(offsets, start, middle, size, chunk), choose(offsets, middle, end, size, chunk));
    // Only the sign counts, so bits may come in from the next lane.
    let words = offsets.view(Scalar::int(offsets.width().max(16), false));
    (words << (offsets.width() - 1 - bit))
        .opaque()
        .view(offsets.elem().signed())
        .below(0)
        .select(high, low)
}
