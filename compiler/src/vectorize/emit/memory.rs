//! Loads and stores.

use rustc_hash::FxHashMap;

use super::Emitter;
use super::interleaved::interleave;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Inst, Op, Scalar, Type, Value};
use crate::vectorize::legality::AccessPattern;
use crate::vectorize::shuffles::pick;

/// A filter on a bitmap tests whether a step selects anything, if it has this many iterations.
const SKIPPED_FROM: usize = 32;

/// A vector's worth of records in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    array: ArrayId,
    factor: u32,
    position: Value,
    mask: Option<Value>,
}

/// Members of a record are loaded together, and stored together once all are known.
#[derive(Clone, Debug, Default)]
pub struct Records {
    loaded: Vec<(Place, Vec<Value>)>,
    waiting: Vec<(Place, Vec<Option<Value>>)>,
    /// Each column of a block, with its number and a vector for each part.
    columns: Vec<(ArrayId, u32, Vec<Value>)>,
    /// By their array, position, offsets and factor. The loop does not write these arrays.
    pub gathered: FxHashMap<(ArrayId, [Value; 2], u32), Vec<Value>>,
}

impl<'a> Emitter<'a> {
    /// Stores what is waiting for `array`, or for any array, and forgets what was loaded from it.
    pub fn settle(&mut self, array: Option<ArrayId>) {
        let is_meant = |place: &Place| array.is_none_or(|array| array == place.array);
        let loaded: Vec<_> =
            self.records.loaded.extract_if(.., |(place, _)| is_meant(place)).collect();
        self.records.gathered.retain(|_, _| array.is_some());
        let due: Vec<_> =
            self.records.waiting.extract_if(.., |(place, _)| is_meant(place)).collect();
        for (place @ Place { array, factor, position, mask }, mut values) in due {
            let fills_gaps =
                self.body.of.f.may_store_back(array) && !self.body.of.target.predicated;
            if let Some((_, old)) = loaded.iter().find(|(other, _)| fills_gaps && *other == place) {
                values.iter_mut().zip(old).for_each(|(value, &old)| *value = value.or(Some(old)));
            }
            let whole = values
                .iter()
                .copied()
                .collect::<Option<Vec<Value>>>()
                .filter(|_| self.plan.keeps_records);
            if let Some(members) = whole {
                let chunks = interleave(&mut self.rw.b, &self.chunks, &members, None);
                for (c, chunk) in (0..).zip(chunks) {
                    let (position, mask) = self.chunk(place, c);
                    self.write(Op::Store(array), &[position, chunk], mask);
                }
                continue;
            }
            let members =
                values.iter().rev().fold(0, |bits, value| bits << 1 | u32::from(value.is_some()));
            let args: Vec<Value> =
                [position].into_iter().chain(values.into_iter().flatten()).chain(mask).collect();
            self.rw.b.effect(Op::StoreGroup { array, factor, members }, &args);
        }
    }

    /// The position and mask of the consecutive elements that are chunk `c` of some records.
    fn chunk(&mut self, place: Place, c: u32) -> (Value, Option<Value>) {
        let (lanes, factor) = (self.plan.lanes.min, place.factor);
        let mask = place.mask.map(|mask| match self.rw.b.operands(mask, &Op::FirstLanes) {
            Some([count]) => {
                let steps =
                    [(Op::Max, 0), (Op::Min, lanes), (Op::Mul, factor), (Op::Sub, c * lanes)];
                let count = steps
                    .into_iter()
                    .fold(count, |count, (op, by)| self.rw.b.op_int(op, count, by.into()));
                self.first_lanes(count)
            }
            None => pick(
                &mut self.rw.b,
                (0..lanes).map(|j| Some((mask, ((c * lanes + j) / factor) as usize))).collect(),
            ),
        });
        (self.rw.b.op_int(Op::Add, place.position, (c * lanes).into()), mask)
    }

    /// The lanes of `part` in which the access happens.
    pub(super) fn access_mask(&mut self, inst: &Inst, part: usize) -> Option<Value> {
        let own = self.body.patterns.condition(inst).map(|condition| self.vector(condition, part));
        let storing = self.parts[part].before_exit.filter(|_| inst.results.is_empty());
        let around = self.both(self.context[part], storing);
        self.both(around, own)
    }

    pub(super) fn position(&self, inst: &Inst) -> Polynomial {
        self.body.of.polynomials.of(inst.args[0])
    }

    /// Lanes in the order of memory.
    fn forward(&mut self, slope: i64, lanes: Value) -> Value {
        if slope < 0 { self.op(Op::Reverse, &[lanes]) } else { lanes }
    }

    fn place(
        &mut self,
        inst: &Inst,
        array: ArrayId,
        slope: i64,
        member: u32,
        part: usize,
    ) -> Place {
        let mut position = self.first_lane(&self.position(inst).plus(-i64::from(member)), part);
        if slope < 0 {
            let last = self.last_lane();
            let back = self.rw.b.op_int(Op::Mul, last, slope.into());
            position = self.op(Op::Add, &[position, back]);
        }
        let mask = if inst.results.is_empty() && self.body.patterns.is_blended(inst) {
            self.counting(part, false)
        } else {
            self.access_mask(inst, part)
        };
        let mask = mask.map(|mask| self.forward(slope, mask));
        Place { array, factor: slope.unsigned_abs() as u32, position, mask }
    }

    /// Where the chosen lanes of each part go, their mask, and the mask of as many first lanes.
    fn runs_of(&mut self, inst: &Inst, cursor: usize) -> Vec<[Value; 3]> {
        let ((_, position), runs) = (self.record_at(cursor, inst.args[0]), self.runs(cursor));
        let located = runs.into_iter().map(|run| {
            [self.run_start(cursor, &position, run), run.mask, self.first_lanes(run.count)]
        });
        located.collect()
    }

    /// Lanes in the order of the memory that a cursor passes over.
    fn along(&mut self, cursor: usize, lanes: Value) -> Value {
        self.forward(-i64::from(self.cursor(cursor).descends), lanes)
    }

    pub(super) fn read(&mut self, op: Op, args: &[Value], mask: Option<Value>, ty: Type) -> Value {
        self.rw.b.typed(op, &[args, mask.as_slice()].concat(), ty)
    }

    pub(super) fn load(&mut self, inst: &'a Inst, array: ArrayId) {
        let (result, elem) = (inst.result(), self.body.of.f.array(array).elem);
        let (pattern, ty) = (self.body.patterns.pattern(inst), self.vector_of(elem));
        if !matches!(pattern, AccessPattern::Strided { slope, .. } if slope.abs() > 1) {
            self.settle(Some(array));
        }
        match *pattern {
            AccessPattern::Uniform => self.load_uniform(inst, array),
            AccessPattern::Strided { slope: slope @ (1 | -1), .. }
                if self.is_divergent
                    && !self.plan.lanes.scalable
                    && !self.body.of.f.array(array).is_mutable() =>
            {
                self.load_for_any_lanes(inst, array, slope)
            }
            AccessPattern::Strided { slope, member } => self.define(result, |e, part| {
                let place = e.place(inst, array, slope, member, part);
                let lanes = e.load_from(place, member, part, ty);
                e.forward(slope, lanes)
            }),
            // A scalable vector might lie across two elements.
            AccessPattern::Repeated { factor, .. }
                if self.plan.stride.min < factor && self.plan.lanes.scalable =>
            {
                self.gather_with_mask(inst, array, Scalar::I64);
            }
            AccessPattern::Repeated { factor, .. } => {
                self.define(result, |e, part| e.load_repeated(inst, array, factor, part));
            }
            AccessPattern::Cursor(cursor) => {
                let places = self.runs_of(inst, cursor);
                self.define(result, |e, part| {
                    let [position, chosen, first] = places[part];
                    let packed = e.read(Op::Load(array), &[position], Some(first), ty);
                    let spread = e.op(Op::Expand, &[packed, chosen]);
                    e.along(cursor, spread)
                });
            }
            AccessPattern::Table { entries } => self.define(result, |e, part| {
                let [base, offsets] = e.base_and_offsets(&e.position(inst), elem.unsigned(), part);
                // Lanes that are no iterations keep to no bounds.
                let offsets = e.rw.b.op_int(Op::Min, offsets, (entries - 1).into());
                e.read(Op::Lookup { array, entries }, &[base, offsets], None, ty)
            }),
            AccessPattern::Neighbours { member, span } => self.gather(inst, array, member, span),
            AccessPattern::Scattered | AccessPattern::Column { .. } => {
                self.gather(inst, array, 0, 1)
            }
        }
    }

    /// Ignores the mask unless the array ends too soon, so that a load need not wait for the
    /// iteration before it to tell which lanes go on.
    fn load_for_any_lanes(&mut self, inst: &Inst, array: ArrayId, slope: i64) {
        let ty = self.vector_of(self.body.of.f.array(array).elem);
        let places = self.each_part(|e, part| e.place(inst, array, slope, 0, part));
        let len = self.len(array);
        let room = self.rw.b.op_int(Op::Sub, len, (self.plan.lanes.min - 1).into());
        let room = self.rw.b.op_int(Op::Max, room, 0);
        let fit =
            places.iter().map(|place| self.op(Op::InRange, &[place.position, room])).collect();
        let fit = self.rw.b.all(fit);
        let load = |e: &mut Self, is_masked: bool| {
            let each = |it: &Place| {
                e.read(Op::Load(array), &[it.position], it.mask.filter(|_| is_masked), ty)
            };
            places.iter().map(each).collect()
        };
        let is_short = self.op(Op::Not, &[fit]);
        let loaded = self.branch(is_short, true, |e| load(e, true), |e| load(e, false));
        self.define(inst.result(), |e, part| e.forward(slope, loaded[part]));
    }

    fn load_from(&mut self, place: Place, member: u32, part: usize, ty: Type) -> Value {
        match place.factor {
            1 => self.read(Op::Load(place.array), &[place.position], place.mask, ty),
            _ => self.load_member(place, member as usize, part, ty),
        }
    }

    /// `values` in the lanes where the store `inst` happens, and what the array holds in the others.
    fn blend_with_array(
        &mut self,
        inst: &Inst,
        array: ArrayId,
        slope: i64,
        member: u32,
        values: &[Value],
    ) -> Vec<Value> {
        if slope.abs() == 1 {
            self.settle(Some(array));
        }
        self.each_part(|e, part| {
            let (place, ty) = (e.place(inst, array, slope, member, part), e.rw.b.ty(values[part]));
            let old = e.load_from(place, member, part, ty);
            let (old, mask) = (e.forward(slope, old), e.access_mask(inst, part));
            e.blend(mask.filter(|&mask| Some(mask) != place.mask), values[part], old)
        })
    }

    fn load_uniform(&mut self, inst: &Inst, array: ArrayId) {
        let (position, ty) =
            (self.evaluate(&self.position(inst), self.base), self.body.of.f.ty(inst.result()));
        // Some lane is always on in the enclosing context.
        let is_needed = if self.body.patterns.condition(inst).is_none() {
            self.rw.b.bool(true)
        } else if !self.body.of.f.array(array).is_mutable() {
            // This is easier to predict than whether some lane wants the element.
            let len = self.len(array);
            self.op(Op::InRange, &[position, len])
        } else {
            let masks: Vec<_> =
                self.each_part(|e, part| e.access_mask(inst, part)).into_iter().flatten().collect();
            self.any(&masks)
        };
        let load = |e: &mut Self| vec![e.read(Op::Load(array), &[position], None, ty)];
        let element = self.branch(is_needed, false, load, |e| vec![e.rw.b.int(ty, 0)])[0];
        self.rw.set(inst.result(), element);
        if self.varies(inst.result()) {
            self.define(inst.result(), |e, _| e.splat(element));
        }
    }

    fn load_member(&mut self, place: Place, member: usize, part: usize, ty: Type) -> Value {
        let Records { loaded, waiting, .. } = &self.records;
        let own = waiting.iter().filter(|(other, _)| other.array == place.array).nth(part);
        let is_stale =
            own.is_some_and(|(other, values)| *other != place || values[member].is_some());
        if let Some((_, members)) = loaded.iter().find(|(other, _)| *other == place && !is_stale) {
            return members[member];
        }
        if own.is_some() {
            self.settle(Some(place.array));
        }
        let Place { array, factor, position, mask } = place;
        let args = [&[position], mask.as_slice()].concat();
        let members = self.rw.b.push(
            Op::LoadGroup { array, factor },
            &args,
            vec![],
            &vec![ty; factor as usize],
        );
        if self.plan.keeps_records {
            let chunk = |c: u32| {
                let (position, mask) = self.chunk(place, c);
                self.read(Op::Load(array), &[position], mask, ty)
            };
            let chunks = (0..factor).map(chunk).collect();
            self.chunks.insert(members[0], chunks);
        }
        self.records.loaded.push((place, members.clone()));
        members[member]
    }

    fn load_repeated(&mut self, inst: &Inst, array: ArrayId, factor: u32, part: usize) -> Value {
        let (position, _) = self.word_of(inst, part);
        if self.plan.lanes.min <= factor && !self.plan.lanes.scalable {
            let element = self.load_if_any(inst, position, part);
            return self.splat(element);
        }
        let lanes = self.plan.lanes.with_min(self.plan.lanes.min / factor);
        let mask = self.parts[part].count.map(|count| {
            let rounded = self.rw.b.op_int(Op::Add, count, (factor - 1).into());
            let elements = self.rw.b.op_int(Op::Shr, rounded, factor.ilog2().into());
            self.rw.b.typed(Op::FirstLanes, &[elements], Type::Vector(Scalar::Bool, lanes))
        });
        let elem = self.body.of.f.array(array).elem;
        let (few, ty) = (
            self.read(Op::Load(array), &[position], mask, Type::Vector(elem, lanes)),
            self.vector_of(elem),
        );
        self.rw.b.typed(Op::Repeat { factor }, &[few], ty)
    }

    pub(super) fn write(&mut self, op: Op, args: &[Value], mask: Option<Value>) {
        self.rw.b.effect(op, &[args, mask.as_slice()].concat());
    }

    pub(super) fn store(&mut self, inst: &'a Inst, array: ArrayId) {
        let mut values = self.each_part(|e, part| e.vector(inst.args[1], part));
        let pattern = self.body.patterns.pattern(inst);
        if let &AccessPattern::Strided { slope, member } = pattern
            && self.body.patterns.is_blended(inst)
        {
            values = self.blend_with_array(inst, array, slope, member, &values);
        }
        if let &AccessPattern::Strided { slope, member } = pattern
            && slope.abs() > 1
        {
            let places = self.each_part(|e, part| e.place(inst, array, slope, member, part));
            let values = values.into_iter().map(|value| self.forward(slope, value)).collect();
            return self.store_member(&places, member as usize, values);
        }
        // Squares are stored one after another, which is out of order if rows overlap.
        if let &AccessPattern::Column { member, size } = pattern
            && !self.body.crosses_iterations
            && !self.plan.lanes.scalable
            && size % self.plan.lanes.min == 0
            && self.parts.iter().all(|part| part.active.or(part.before_exit).is_none())
        {
            return self.store_column(inst, array, member, size, values);
        }
        if let &AccessPattern::Cursor(cursor) = pattern {
            return self.store_at_cursor(inst, array, cursor, values);
        }
        self.settle(Some(array));
        for (part, value) in values.into_iter().enumerate() {
            match *pattern {
                AccessPattern::Strided { slope, .. } => {
                    let (place, value) =
                        (self.place(inst, array, slope, 0, part), self.forward(slope, value));
                    self.write(Op::Store(array), &[place.position, value], place.mask);
                }
                _ => self.scatter(inst, array, value, part),
            }
        }
    }

    /// Bitmaps are often sparse, and a step that selects nothing need not even load its values.
    fn store_at_cursor(&mut self, inst: &Inst, array: ArrayId, cursor: usize, values: Vec<Value>) {
        let is_long = self.parts.len() * self.plan.lanes.min as usize >= SKIPPED_FROM;
        let of = &self.body.of;
        let mut results = of.f.insts(of.l.body).flat_map(|inst| &inst.results);
        let tests_bits =
            results.any(|&value| of.tested_bit(value).is_some_and(|(_, bit, _)| self.varies(bit)));
        if !tests_bits || self.cursor(cursor).pace > 1 || !is_long {
            return self.compress_to_cursor(inst, array, cursor, values);
        }
        self.settle(Some(array));
        let counts: Vec<Value> = self.runs(cursor).iter().map(|run| run.count).collect();
        let total = self.tree(&Op::Add, &counts);
        let selects = self.rw.b.op_int(Op::Ne, total, 0);
        let store = |e: &mut Self| {
            e.compress_to_cursor(inst, array, cursor, values);
            Vec::new()
        };
        self.branch(selects, false, store, |_| Vec::new());
    }

    fn compress_to_cursor(
        &mut self,
        inst: &Inst,
        array: ArrayId,
        cursor: usize,
        values: Vec<Value>,
    ) {
        let (factor, runs) = (self.cursor(cursor).pace, self.runs_of(inst, cursor));
        let (places, values): (Vec<Place>, Vec<Value>) = runs
            .into_iter()
            .zip(values)
            .map(|([position, chosen, first], value)| {
                let value = self.along(cursor, value);
                (
                    Place {
                        array,
                        factor,
                        position,
                        mask: Some(first).filter(|_| !self.stores_whole),
                    },
                    self.op(Op::Compress, &[value, chosen]),
                )
            })
            .unzip();
        if factor > 1 {
            return self.store_member(
                &places,
                self.record_at(cursor, inst.args[0]).0 as usize,
                values,
            );
        }
        self.settle(Some(array));
        for (place, value) in places.into_iter().zip(values) {
            self.write(Op::Store(array), &[place.position, value], place.mask);
        }
    }

    /// Once all columns are known, turns them into rows and stores those.
    fn store_column(
        &mut self,
        inst: &Inst,
        array: ArrayId,
        member: u32,
        size: u32,
        values: Vec<Value>,
    ) {
        self.records.columns.push((array, member, values));
        if self.records.columns.iter().filter(|column| column.0 == array).count() < size as usize {
            return;
        }
        let mut columns: Vec<_> =
            self.records.columns.extract_if(.., |column| column.0 == array).collect();
        columns.sort_by_key(|column| column.1);
        let corner = self.position(inst).plus(-i64::from(member));
        let slope = self.slope(&corner);
        for part in 0..self.parts.len() {
            for square in columns.chunks(self.plan.lanes.min as usize) {
                let lanes: Vec<Value> = square.iter().map(|column| column.2[part]).collect();
                let types = self.rw.b.types(&lanes);
                let mut position = self.first_lane(&corner.plus(square[0].1.into()), part);
                for row in self.rw.b.push(Op::Transpose, &lanes, Vec::new(), &types) {
                    self.write(Op::Store(array), &[position, row], None);
                    position = self.op(Op::Add, &[position, slope]);
                }
            }
        }
    }

    fn store_member(&mut self, places: &[Place], member: usize, values: Vec<Value>) {
        let array = places[0].array;
        let waiting = self
            .records
            .waiting
            .iter()
            .map(|(place, _)| place)
            .filter(|place| place.array == array);
        if !waiting.clone().eq(places) {
            if waiting.count() > 0 {
                self.settle(Some(array));
            }
            self.records
                .waiting
                .extend(places.iter().map(|&place| (place, vec![None; place.factor as usize])));
        }
        let records = self.records.waiting.iter_mut().filter(|(place, _)| place.array == array);
        records.zip(values).for_each(|((_, members), value)| members[member] = Some(value));
    }
}
