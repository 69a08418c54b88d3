//! Spreads a packing over several iterations, and finds where each lane of each operand comes from.
//!
//! With packs of `width` lanes, lane `copy * width + j` holds member `j` of iteration `copy`. Memory
//! is read and written in *tiles* of consecutive elements, whatever order the packs want.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Subject;
use super::dependences::hull;
use super::packing::{Operand, Packing, Slot, runs};
use super::trace::{Id, Kind, Stream, Trace};

/// Consecutive elements, at an offset from a stream's base in one iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub stream: usize,
    pub copy: u32,
    pub offset: i64,
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Pack(usize),
    Tile(Tile),
    /// An affine node in each iteration.
    Ramp(Id),
    /// A word that is joined from bytes, in each iteration.
    Field(Id),
    /// For each lane a node, and its iteration.
    Scalars(Vec<Option<(Id, u32)>>),
}

/// For each lane that matters, the number of a source and a lane of it.
pub type Route = Vec<Option<(usize, usize)>>;

/// Vectors are named by the numbers of their routes.
#[derive(Debug, Default)]
pub struct Layout {
    pub sources: Vec<Source>,
    pub routes: Vec<Route>,
    /// By pack.
    pub operands: Vec<Vec<usize>>,
    pub addends: Vec<usize>,
    /// In the order in which they must be made. A lane that its route leaves out is masked off.
    pub stores: Vec<(Tile, usize)>,
}

impl Layout {
    /// With `masks`, whole vectors are stored across the gaps in records.
    pub fn new(subject: &Subject, packing: &Packing, copies: u32, masks: bool) -> Self {
        let (trace, (layout, numbers, covers)) = (&subject.trace, Default::default());
        let mut router =
            Router { subject, trace, width: packing.width, copies, masks, layout, numbers, covers };
        let operands = packing
            .packs
            .iter()
            .map(|pack| pack.operands.iter().map(|operand| router.operand(operand)).collect())
            .collect();
        let addends = packing.addends.iter().map(|addend| router.operand(&addend.terms)).collect();
        let mut streams: Vec<usize> = (0..trace.streams.len()).collect();
        streams.sort_by_key(|&stream| trace.streams[stream].store_times);
        streams.into_iter().for_each(|stream| router.store(stream, packing));
        Self { operands, addends, ..router.layout }
    }
}

struct Router<'t> {
    subject: &'t Subject,
    trace: &'t Trace,
    width: u32,
    copies: u32,
    masks: bool,
    layout: Layout,
    numbers: FxHashMap<Source, usize>,
    /// By stream and the first iteration of a group, the tiles that cover its loads.
    covers: FxHashMap<(usize, u32), Vec<Tile>>,
}

/// One element, as a tile. With a constant stride, all iterations count from the first one's base.
fn element(trace: &Trace, stream: usize, copy: u32, offset: i64) -> Tile {
    match trace.streams[stream].stride {
        Some(stride) => {
            Tile { stream, copy: 0, offset: offset + stride * i64::from(copy), size: 1 }
        }
        None => Tile { stream, copy, offset, size: 1 },
    }
}

impl Tile {
    fn lane_of(self, element: Self) -> Option<usize> {
        let is_beside = (self.stream, self.copy) == (element.stream, element.copy);
        usize::try_from(element.offset - self.offset)
            .ok()
            .filter(|&lane| is_beside && lane < self.size as usize)
    }
}

impl Router<'_> {
    fn lanes(&self) -> u32 {
        self.width * self.copies
    }

    fn source(&mut self, source: Source) -> usize {
        *self.numbers.entry(source).or_insert_with_key(|source| {
            self.layout.sources.push(source.clone());
            self.layout.sources.len() - 1
        })
    }

    fn operand(&mut self, operand: &Operand) -> usize {
        let each = |copy: u32| operand.iter().map(move |slot| slot.map(|slot| (slot, copy)));
        self.route(&(0..self.copies).flat_map(each).collect::<Vec<_>>())
    }

    fn route(&mut self, wanted: &[Option<(Slot, u32)>]) -> usize {
        let (trace, width) = (self.trace, self.width as usize);
        let loaded = |lane: &Option<(Slot, u32)>| {
            let (Slot::Leaf(id), copy) = (*lane)? else { return None };
            let Kind::Load { stream, offset } = trace.nodes[id].kind else { return None };
            Some(element(trace, stream, copy, offset))
        };
        let elements: Vec<Tile> = wanted.iter().filter_map(loaded).collect();
        let (mut route, mut scalars) =
            (vec![None; wanted.len()], vec![None; self.lanes() as usize]);
        for (at, lane) in wanted.iter().enumerate() {
            let Some((slot, copy)) = *lane else { continue };
            let tile = loaded(lane).and_then(|own| {
                let tile = self.tile_for(own, copy, &elements).filter(|tile| tile.size > 1)?;
                Some((Source::Tile(tile), tile.lane_of(own)?))
            });
            let (source, lane) = match (slot, tile) {
                (_, Some(found)) => found,
                (Slot::Packed { pack, lane }, _) => {
                    (Source::Pack(pack), copy as usize * width + lane)
                }
                (Slot::Leaf(id), _) if trace.nodes[id].is_affine && trace.nodes[id].varies => {
                    (Source::Ramp(id), copy as usize * width)
                }
                (Slot::Leaf(id), _)
                    if self
                        .subject
                        .fields
                        .get(&id)
                        .is_some_and(|field| field.fits(self.copies)) =>
                {
                    (Source::Field(id), copy as usize)
                }
                (Slot::Leaf(id), _) => {
                    scalars[at] = Some((id, if trace.nodes[id].varies { copy } else { 0 }));
                    continue;
                }
            };
            route[at] = Some((self.source(source), lane));
        }
        if scalars.iter().any(Option::is_some) {
            let source = self.source(Source::Scalars(scalars.clone()));
            (0..route.len())
                .filter(|&at| scalars[at].is_some())
                .for_each(|at| route[at] = Some((source, at)));
        }
        self.layout.routes.push(route);
        self.layout.routes.len() - 1
    }

    /// The load that gives `own` to a vector of all these `elements`, unless a broadcast does.
    fn tile_for(&mut self, own: Tile, copy: u32, elements: &[Tile]) -> Option<Tile> {
        if elements.iter().all(|&other| other == own) {
            return None;
        }
        let beside =
            elements.iter().filter(|other| (other.stream, other.copy) == (own.stream, own.copy));
        let mut offsets: Vec<i64> = beside.map(|other| other.offset).collect();
        offsets.sort_unstable();
        offsets.dedup();
        let [first, last] =
            [offsets[0], offsets[offsets.len() - 1]].map(|offset| Tile { offset, ..own });
        let shared = self
            .cover(own.stream, copy)
            .iter()
            .copied()
            .find(|tile| tile.lane_of(own).is_some())?;
        let holds_all = |tile: &Tile| tile.lane_of(first).and(tile.lane_of(last)).is_some();
        let is_dense = offsets.len() > 1 && runs(&offsets).count() == 1;
        let window = Some(self.window(first, &offsets))
            .filter(|tile| holds_all(tile) && (is_dense || !holds_all(&shared)));
        window.or(Some(shared))
    }

    /// The smallest readable tile with `first` and as many of the `offsets` after it as fit.
    fn window(&self, first: Tile, offsets: &[i64]) -> Tile {
        let readable = hull(&self.trace.streams[first.stream], self.copies);
        let most = (readable.high - readable.low + 1).min(self.lanes().into());
        let most = 1_u32 << most.ilog2();
        let last = offsets.iter().take_while(|&&offset| offset - first.offset < most.into()).last();
        let size = last.map_or(1, |last| (last - first.offset + 1) as u32).next_power_of_two();
        Tile { offset: first.offset.min(readable.high as i64 + 1 - i64::from(size)), size, ..first }
    }

    /// The iterations that share tiles with `copy`. Records that fill half a vector have their own,
    /// or with masks, those that fill a whole one.
    fn group(&self, stream: &Stream, copy: u32) -> Range<u32> {
        let longest = self.lanes() / if self.masks { 1 } else { 2 };
        let shares = stream.stride.is_some_and(|stride| stride.abs() <= longest.into());
        if shares { 0..self.copies } else { copy..copy + 1 }
    }

    fn cover(&mut self, number: usize, copy: u32) -> &[Tile] {
        let (trace, stream) = (self.trace, &self.trace.streams[number]);
        let group = self.group(stream, copy);
        let key = (number, group.start);
        if !self.covers.contains_key(&key) {
            let each = |copy: u32| {
                stream.loads.keys().map(move |&offset| element(trace, number, copy, offset).offset)
            };
            let mut offsets: Vec<i64> = group.flat_map(each).collect();
            offsets.sort_unstable();
            let (mut tiles, mut rest) = (Vec::new(), offsets.as_slice());
            while let Some(&offset) = rest.first() {
                let tile = self.window(Tile { offset, ..element(trace, number, copy, 0) }, rest);
                rest = &rest
                    [rest.partition_point(|&next| next < tile.offset + i64::from(tile.size))..];
                tiles.push(tile);
            }
            self.covers.insert(key, tiles);
        }
        &self.covers[&key]
    }

    /// Covers exactly the elements that a stream stores. The last tile of a run may overlap the one before.
    /// Masked tiles stay between the first and the last of them, since a later load would wait even
    /// for the lanes that are off.
    fn store(&mut self, number: usize, packing: &Packing) {
        let (trace, stream) = (self.trace, &self.trace.streams[number]);
        for first in (0..self.copies).step_by(self.group(stream, 0).len()) {
            let each = |copy: u32| {
                let stored = move |&offset: &i64| {
                    (
                        element(trace, number, copy, offset).offset,
                        (packing.stores[&(number, offset)], copy),
                    )
                };
                stream.stores.keys().map(stored)
            };
            let stored: std::collections::BTreeMap<i64, (Slot, u32)> =
                self.group(stream, first).flat_map(each).collect();
            let offsets: Vec<i64> = stored.keys().copied().collect();
            let spans_vector = |last: &i64| last - offsets[0] + 1 >= self.lanes().into();
            let tiles = match self.masks && offsets.last().is_some_and(spans_vector) {
                true => whole_tiles(&offsets, self.lanes().into()),
                false => {
                    runs(&offsets).flat_map(|run| exact_tiles(run, self.lanes() as usize)).collect()
                }
            };
            for range in tiles {
                let route = self.route(
                    &range.clone().map(|offset| stored.get(&offset).copied()).collect::<Vec<_>>(),
                );
                let (offset, size) = (range.start, (range.end - range.start) as u32);
                self.layout
                    .stores
                    .push((Tile { offset, size, ..element(trace, number, first, 0) }, route));
            }
        }
    }
}

/// Tiles of up to `lanes` elements that cover a run of offsets, and nothing else.
fn exact_tiles(run: &[i64], lanes: usize) -> Vec<Range<i64>> {
    let (most, mut done, mut tiles) = (1 << run.len().min(lanes).ilog2(), 0, Vec::new());
    while done < run.len() {
        let size = (run.len() - done).next_power_of_two().min(most);
        done = run.len().min(done + size);
        tiles.push(run[done - size]..run[done - 1] + 1);
    }
    tiles
}

/// Tiles of `lanes` elements that cover sorted offsets, and end with the last.
fn whole_tiles(offsets: &[i64], lanes: i64) -> Vec<Range<i64>> {
    let mut tiles = Vec::<Range<i64>>::new();
    for &offset in offsets {
        if tiles.last().is_none_or(|tile| tile.end <= offset) {
            let start = offset.min(offsets[offsets.len() - 1] + 1 - lanes);
            tiles.push(start..start + lanes);
        }
    }
    tiles
}
