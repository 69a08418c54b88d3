//! Gathers, scatters and tables.

use super::Splitter;
use super::access::{Access, Active};
use super::groups::Group;
use super::memory::in_register;
use super::positions::{is_reloadable, stride_of};
use super::reorder::BLOCK_BITS;
use crate::ir::{ArrayId, Inst, Interval, Lanes, MachineOp, Op, Scalar, Value};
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
    /// What `offsets` step by, if they do so evenly from zero.
    pub stride: Option<Expr<'m>>,
}

impl<'m> Splitter<'m> {
    fn indexed<'i>(
        &self,
        inst: &'i Inst,
        array: ArrayId,
        mask: Option<&'i Value>,
    ) -> Indexed<'i, 'm> {
        let (position, offsets) = (self.scalar(inst.args[0]), self.vector(inst.args[1]));
        let stride =
            stride_of(self.f, inst.args[1]).map(|stride| match self.f.int_constant(stride) {
                Some(constant) => self.m.index(constant),
                None => self.scalar(stride),
            });
        Indexed {
            stride,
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

    /// Each record is loaded as one piece, into the place that it would have among consecutive ones.
    pub(super) fn gather_group(&mut self, inst: &Inst, array: ArrayId, factor: u32) {
        let (access, elem) =
            (self.indexed(inst, array, None), in_register(self.f.array(array).elem));
        let (lanes, positions) = (access.offsets.lanes, self.lane_positions(&access));
        let mut members = vec![Wide { lanes, parts: Vec::new() }; factor as usize];
        for (first, positions) in self.by_register(&access, &positions) {
            let (group, live) = (Group { first, factor }, first.live.min);
            let loaded = if live < factor {
                let member = |r: u32| load_elements(first, positions.iter().map(|&at| at + r));
                (0..factor).map(member).collect()
            } else {
                let to_a_span = group.span() / factor;
                let chunk = |c: u32| {
                    let lane = |k: u32| (k / to_a_span * factor + c) * to_a_span + k % to_a_span;
                    let record = |k: u32| first.piece(positions[lane(k) as usize], factor).load();
                    side_by_side(&(0..live / factor).map(record).collect::<Vec<_>>(), factor)
                        .view(elem)
                };
                group.separate(&(0..factor).map(chunk).collect::<Vec<_>>())
            };
            members.iter_mut().zip(loaded).for_each(|(member, part)| member.parts.push(part));
        }
        inst.results
            .iter()
            .zip(members)
            .for_each(|(&result, member)| self.set_loaded(result, member));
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
        let by_lane = lanes.min.min(self.m.lanes_of(width)) as f32 * CYCLES_FOR_A_LANE;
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

    /// Each register's lanes, with their share of `positions`.
    fn by_register<'p>(
        &self,
        access: &Indexed<'_, 'm>,
        positions: &'p [Expr<'m>],
    ) -> Vec<(Access<'m>, &'p [Expr<'m>])> {
        let elem = in_register(self.f.array(access.array).elem);
        let parts = self.accesses(access.inst, access.mask, access.offsets.lanes, elem);
        let shares = positions.chunks(parts[0].live.min as usize);
        parts.into_iter().zip(shares).collect()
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
        let positions = self.lane_positions(access);
        let parts =
            (0u32..).zip(self.by_register(access, &positions)).map(|(k, (part, positions))| {
                let position =
                    |lane: Expr<'m>| self.lane_position(access, lane + k * part.live.min);
                match part.active {
                    Active::All => load_elements(part, positions.iter().copied()),
                    _ => part.load_each(part.bits(), position, m.int(m.register(stored), 0)),
                }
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
        let positions = self.lane_positions(access);
        for (k, (part, positions)) in (0u32..).zip(self.by_register(access, &positions)) {
            let value = data.parts[k as usize];
            let position = |lane: Expr<'m>| self.lane_position(access, lane + k * part.live.min);
            match part.active {
                Active::All => (0..)
                    .zip(positions)
                    .for_each(|(j, &at)| part.store_element(at, value.lane(m.index(j)))),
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

fn load_elements<'m>(access: Access<'m>, positions: impl Iterator<Item = Expr<'m>>) -> Expr<'m> {
    access.position.m.build(&positions.map(|at| access.load_element(at)).collect::<Vec<_>>())
}

/// The bits of the first `count` lanes of each of `pieces`, in one register.
fn side_by_side<'m>(pieces: &[Expr<'m>], count: u32) -> Expr<'m> {
    let (m, bits) = (pieces[0].m, count * pieces[0].width());
    if pieces.len() == 1 {
        return pieces[0];
    }
    if bits <= 64 {
        // x86 loads either half of a block in one step only as a float.
        let word = if bits == 64 { Scalar::F64 } else { Scalar::int(bits, false) };
        return m.build(
            &pieces.iter().map(|piece| piece.view(word).lane(m.index(0))).collect::<Vec<_>>(),
        );
    }
    let (size, half) = (m.lanes_of(pieces[0].width()), pieces.len() as u32 / 2 * count);
    let (low, high) = pieces.split_at(pieces.len() / 2);
    let halves = [side_by_side(low, count), side_by_side(high, count)];
    shuffle(&halves, 2 * half, |j| Some(j / half * size + j % half))
}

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
