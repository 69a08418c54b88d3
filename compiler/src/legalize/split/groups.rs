//! Interleaved accesses: the members of an interleave group, such as the colours of pixels, are
//! loaded and stored as whole registers and separated or merged by shuffles.

use super::Splitter;
use super::access::{Access, Active};
use super::indexed::Indexed;
use super::memory::in_register;
use super::reorder::BLOCK_BITS;
use crate::ir::{ArrayId, Inst, Interval, Lanes, MachineOp, Op, Scalar, Value};
use crate::legalize::expand::lanes::shuffle;
use crate::legalize::expr::Expr;
use crate::legalize::machine::values;
use crate::legalize::wide::Wide;

impl<'m> Splitter<'m> {
    pub(super) fn load_group(&mut self, inst: &Inst, array: ArrayId, factor: u32) {
        let (m, lanes, mask) = (self.m, self.lanes(inst.result()), inst.args.get(1));
        let elem = in_register(self.f.array(array).elem);
        if let Some(width) = self.record_width(inst) {
            let loads = self.accesses(inst, None, lanes.with_min(lanes.min * factor), elem);
            let records = Wide { lanes, parts: loads.into_iter().map(Access::load).collect() };
            self.records.insert(inst.result(), records.clone());
            let fields = fields(&records, width);
            return inst
                .results
                .iter()
                .zip(fields)
                .for_each(|(&result, field)| self.set(result, field));
        }
        let mut members = vec![Wide { lanes, parts: Vec::new() }; factor as usize];
        for group in self.groups(inst, mask, lanes, elem, factor) {
            let (args, ty) = (group.operands(&[]), m.register(elem));
            let loaded = if self.has_group_row(inst, &args) {
                let loaded = m.builder().push(
                    inst.op.clone(),
                    &values(&args),
                    Vec::new(),
                    &vec![ty; members.len()],
                );
                m.terms(loaded)
            } else if m.target.scalable {
                let member = |r| self.gathered(&self.strided(inst, mask, lanes, factor, r));
                members = (0..factor).map(member).collect();
                break;
            } else {
                group.separate(&group.load())
            };
            members.iter_mut().zip(loaded).for_each(|(member, part)| member.parts.push(part));
        }
        inst.results
            .iter()
            .zip(members)
            .for_each(|(&result, member)| self.set_loaded(result, member));
    }

    /// The bits in a record, if `inst` loads each as one lane. That pays if every member is widened
    /// at least so far.
    pub(super) fn record_width(&self, inst: &Inst) -> Option<u32> {
        let Op::LoadGroup { factor, .. } = inst.op else { return None };
        let (lanes, elem) = (self.lanes(inst.result()), self.f.elem(inst.result()));
        let width = elem.bits() * factor;
        let is_widened =
            |result: &Value| self.extensions[result.index()].is_none_or(|wide| wide >= width);
        let suits =
            elem.is_int() && [16, 32].contains(&width) && !lanes.scalable && inst.args.len() == 1;
        (suits && inst.results.iter().all(is_widened)).then_some(width)
    }

    pub(super) fn store_group(&self, inst: &Inst, factor: u32, members: u32) {
        let (stored, mask) = inst.args[1..].split_at(members.count_ones() as usize);
        let data: Vec<_> = stored.iter().map(|&value| self.data(value)).collect();
        let (m, lanes, mask) = (self.m, data[0].lanes, mask.first());
        let has_gaps = data.len() < factor as usize;
        for (k, group) in
            self.groups(inst, mask, lanes, data[0].elem(), factor).into_iter().enumerate()
        {
            let parts: Vec<_> = data.iter().map(|member| member.parts[k]).collect();
            let args = group.operands(&parts);
            if self.has_group_row(inst, &args) {
                m.effect(inst.op.clone(), &args);
            } else if m.target.scalable || (has_gaps && !m.target.predicated) {
                for (r, member) in (0..factor).filter(|r| members >> r & 1 != 0).zip(&data) {
                    self.scattered(&self.strided(inst, mask, lanes, factor, r), member);
                }
                break;
            } else {
                let nearest =
                    |r: u32| parts[(members & ((1 << r) - 1)).count_ones() as usize % parts.len()];
                let chunks = group
                    .move_blocks(&group.weave(&(0..factor).map(nearest).collect::<Vec<_>>()), true);
                (0..).zip(chunks).for_each(|(c, chunk)| group.chunk(c, members).store(chunk));
            }
        }
    }

    fn has_group_row(&self, inst: &Inst, args: &[Expr<'m>]) -> bool {
        let elem =
            self.f.array(inst.op.reads().or(inst.op.writes()).expect("it is an access")).elem;
        elem != Scalar::Bool
            && self.m.row_for(&inst.op, args, Some(self.m.register(elem))).is_some()
    }

    fn groups(
        &self,
        inst: &Inst,
        mask: Option<&Value>,
        lanes: Lanes,
        elem: Scalar,
        factor: u32,
    ) -> Vec<Group<'m>> {
        let (position, parts) = (self.scalar(inst.args[0]), self.accesses(inst, mask, lanes, elem));
        let group = |(k, part): (u32, Access<'m>)| {
            let position = position + self.m.count(part.live) * (k * factor);
            Group { first: Access { position, ..part }, factor }
        };
        (0..).zip(parts).map(group).collect()
    }

    /// Member `r` as a gather or scatter.
    fn strided<'i>(
        &self,
        inst: &'i Inst,
        mask: Option<&'i Value>,
        lanes: Lanes,
        factor: u32,
        r: u32,
    ) -> Indexed<'i, 'm> {
        let (m, array) = (self.m, inst.op.reads().or(inst.op.writes()).expect("it is an access"));
        let elem = Scalar::int(self.f.array(array).elem.bits().max(32), true);
        let offsets = m.wide(lanes, elem.bits(), |k, start| match lanes.scalable {
            true => {
                (m.typed(Op::Iota, &[], m.register(elem)) + start.convert(elem).splat()) * factor
            }
            false => {
                m.constants(elem, |j| ((k as u32 * m.lanes_of(elem.bits()) + j) * factor).into())
            }
        });
        let range = Interval::new(0, (lanes.most() * factor).into());
        Indexed {
            inst,
            array,
            position: self.scalar(inst.args[0]) + r,
            offsets,
            range,
            mask,
            source: None,
            stride: None,
        }
    }
}

/// The members of records of `width` bits, which shifts take from their lanes with no shuffle.
fn fields<'m>(records: &Wide<'m>, width: u32) -> Vec<Wide<'m>> {
    let (elem, bits) = (records.elem(), records.width());
    let field = |r: u32| {
        records.map(|x| x.view(Scalar::int(width, elem.is_signed()))).map(|x| {
            match elem.is_signed() {
                true => (x << (width - bits * (r + 1))) >> (width - bits),
                false if bits * (r + 1) == width => x >> (bits * r),
                false => (x >> (bits * r)) & elem.highest(),
            }
        })
    };
    (0..width / bits).map(field).collect()
}

/// One register of each member, which in memory are `factor` chunks of as many elements.
pub(super) struct Group<'m> {
    /// Has the position of the first chunk, and the active lanes of the members.
    pub first: Access<'m>,
    pub factor: u32,
}

impl<'m> Group<'m> {
    fn operands(&self, data: &[Expr<'m>]) -> Vec<Expr<'m>> {
        [self.first.position].iter().chain(data).copied().chain(self.first.mask()).collect()
    }

    /// The access to chunk `c`, for the `members` whose bits are set.
    fn chunk(&self, c: u32, members: u32) -> Access<'m> {
        let (m, live, factor) = (self.first.position.m, self.first.live.min, self.factor);
        let active = match self.first.active {
            Active::All => Active::All,
            Active::First { count, varies } => {
                Active::First { count: count.max(0).min(live) * factor - c * live, varies }
            }
            Active::Mask(mask) => {
                Active::Mask(shuffle(&[mask], live, |j| Some((c * live + j) / factor)))
            }
        };
        let access = Access { position: self.first.position + c * live, active, ..self.first };
        if (0..factor.min(32)).all(|r| members >> r & 1 != 0) {
            return access;
        }
        let is_member = |j: u32| (members >> ((c * live + j) % factor) & 1).into();
        let wanted = m.constants(access.elem.signed(), is_member).equals(1);
        Access {
            active: Active::Mask(access.mask().map_or(wanted, |mask| mask & wanted)),
            ..access
        }
    }

    /// The chunks, with their blocks dealt out. Two loads into one register are cheaper than that.
    fn load(&self) -> Vec<Expr<'m>> {
        let (first, span, factor) = (self.first, self.span(), self.factor);
        if first.live.min != 2 * span || !matches!(first.active, Active::All) {
            let chunks: Vec<_> = (0..factor).map(|c| self.chunk(c, u32::MAX).load()).collect();
            return self.move_blocks(&chunks, false);
        }
        let half = |k: u32| Wide {
            lanes: Lanes::fixed(span),
            parts: vec![first.piece(first.position + k * span, span).load()],
        };
        let joined = |c: u32| {
            Wide::arrange(&[&half(c), &half(factor + c)], 2 * span, |j| {
                ((j / span) as usize, j % span)
            })
        };
        (0..factor).map(|c| joined(c).parts[0].opaque()).collect()
    }

    /// The lanes that are separated together. Blocks are first dealt out so that no other shuffle
    /// crosses them, unless the target can permute a long register as cheaply.
    pub fn span(&self) -> u32 {
        let (m, elem, live) = (self.first.position.m, self.first.elem, self.first.live.min);
        let block = BLOCK_BITS / elem.bits();
        if m.has(MachineOp::Permute { tables: 2 }, &[elem]) { live } else { live.min(block) }
    }

    /// Puts span `k * factor + c` of memory in span `k` of register `c`, or moves it `back`.
    fn move_blocks(&self, registers: &[Expr<'m>], back: bool) -> Vec<Expr<'m>> {
        let (live, span, factor) = (self.first.live.min, self.span(), self.factor);
        let (spans, size) = (live / span, registers[0].m.lanes_of(self.first.elem.bits()));
        let source = |c: u32, j: u32| {
            let (register, k) = match (back, c * spans + j / span, j / span * factor + c) {
                (true, at, _) => (at % factor, at / factor),
                (false, _, at) => (at / spans, at % spans),
            };
            Some(register * size + k * span + j % span)
        };
        (0..factor).map(|c| shuffle(registers, live, |j| source(c, j))).collect()
    }

    /// A shuffle that does the same in every span: lane `j` takes a lane of one of `registers`.
    fn in_spans(&self, registers: &[Expr<'m>], source: impl Fn(u32) -> (u32, u32)) -> Expr<'m> {
        let (span, size) = (self.span(), registers[0].m.lanes_of(self.first.elem.bits()));
        shuffle(registers, self.first.live.min, |j| {
            let (register, lane) = source(j % span);
            Some(register * size + j / span * span + lane)
        })
    }

    /// From chunks to members. An even number is halved by unzipping. With an odd number, each lane
    /// holds a given member in exactly one chunk, so blends and one permute gather it.
    pub fn separate(&self, chunks: &[Expr<'m>]) -> Vec<Expr<'m>> {
        let (span, count) = (self.span(), chunks.len() as u32);
        if count % 2 == 0 {
            let [even, odd] = [0, 1].map(|r| {
                let unzip =
                    |pair| self.in_spans(pair, |j| ((2 * j + r) / span, (2 * j + r) % span));
                self.separate(&chunks.chunks(2).map(unzip).collect::<Vec<_>>())
            });
            return even.into_iter().zip(odd).flat_map(<[_; 2]>::from).collect();
        }
        let member = |r: u32| {
            let holder = |j: u32| {
                (0..count).find(|c| (c * span + j) % count == r).expect("the numbers are coprime")
            };
            let blended = self.in_spans(chunks, |j| (holder(j), j));
            self.in_spans(&[blended], |j| (0, (j * count + r) % span))
        };
        (0..count).map(member).collect()
    }

    /// The inverse of [`Self::separate`].
    fn weave(&self, members: &[Expr<'m>]) -> Vec<Expr<'m>> {
        let (span, count) = (self.span(), members.len() as u32);
        if count % 2 == 0 {
            let [even, odd] = [0, 1]
                .map(|r| self.weave(&members[r..].iter().copied().step_by(2).collect::<Vec<_>>()));
            let zip = |pair: [Expr<'m>; 2]| {
                [0, span].map(|at| self.in_spans(&pair, |j| ((at + j) % 2, (at + j) / 2)))
            };
            return even.into_iter().zip(odd).flat_map(|pair| zip(pair.into())).collect();
        }
        let placed = |(r, &member): (u32, &Expr<'m>)| {
            let lane = |at: u32| {
                (0..span).find(|j| (j * count + r) % span == at).expect("the numbers are coprime")
            };
            self.in_spans(&[member], |at| (0, lane(at)))
        };
        let placed: Vec<_> = (0..).zip(members).map(placed).collect();
        (0..count).map(|c| self.in_spans(&placed, |j| ((c * span + j) % count, j))).collect()
    }
}
