//! Shifted fusion in tiles, with storage folding.
//!
//! ```text
//! for y in 0..h + 2 { t[y] = f(y) }  for y in 0..h { out[y] = t[y] + t[y + 2] }
//!     =>   for each s, B apart {
//!              window[0..2] = window[B..B + 2]
//!              for y in s + 2..s + B + 2 { window[y - s] = f(y) }
//!              for y in s..s + B { out[y] = window[y - s] + window[y - s + 2] }
//!          }
//! ```
//!
//! Each stage keeps its own loops, which are scheduled and vectorized as any are. The window slides by a
//! copy, where a ring would wrap, so that positions stay affine. Where rows are too long for the cache, a
//! loop over strips of columns goes around it all. Arrays that would fit one tile get a version without
//! any of this.

use std::collections::BTreeMap;
use std::ptr;

use rustc_hash::FxHashMap;

use super::arithmetic::{Arithmetic, Index};
use super::groups::{self, Group};
use super::reach::{self, Run, Stage};
use super::tiles::{self, DERIVED_LIMIT, LIMIT, Pieces, Tiles, Window};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::loops::{as_version, guard, if_else, loop_over};
use crate::report::{Fate, Remark, Report};
use crate::target::Cpu;

pub fn run(f: &Function, cpu: &Cpu, report: &mut Report) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let runs = reach::analyse(f, &polynomials);
    let runs: Vec<_> = runs
        .iter()
        .map(|run| (run, groups::find(f, &polynomials, run)))
        .filter(|it| !it.1.is_empty())
        .collect();
    for (run, group) in
        runs.iter().flat_map(|(run, groups)| groups.iter().map(move |group| (run, group)))
    {
        let mut lines: Vec<_> =
            group.stages(run).iter().map(|stage| stage.l.inst.span.line).collect();
        lines.dedup();
        for Stage { l, .. } in group.stages(run) {
            report.remark(
                l.id().when(When::OneTile, false),
                l.inst.span,
                Remark::FusedInTiles { lines: lines.clone(), in_strips: group.has_strips },
            );
        }
        group.folded.iter().for_each(|&array| report.fate(array, Fate::Window));
    }
    (!runs.is_empty()).then(|| Fuser { rw: Rewriter::new(f), runs: &runs, cpu }.run())
}

struct Fuser<'a, 'r> {
    rw: Rewriter<'a>,
    runs: &'r [(&'r Run<'a>, Vec<Group>)],
    cpu: &'r Cpu,
}

impl<'a> Rewrite<'a> for Fuser<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((run, groups)) = self
            .runs
            .iter()
            .find(|it| inst.blocks.first().is_some_and(|fast| ptr::eq(fast, it.0.block)))
        else {
            return self.copy(inst);
        };
        self.rw.b.open(&[]);
        let yields = self.fast_block(run, groups);
        let blocks = vec![self.rw.b.close(yields), self.rw.block(&inst.blocks[1])];
        let results = self.rw.control_like(inst, &[], blocks);
        self.rw.set_all(&inst.results, &results);
    }
}

impl<'a> Fuser<'a, '_> {
    fn fast_block(&mut self, run: &Run<'a>, groups: &[Group]) -> Vec<Value> {
        let (f, rw) = (self.rw.source, &mut self.rw);
        let insts: Vec<_> = f.insts(run.block).collect();
        let (prelude, body) =
            insts.split_at(insts.iter().take_while(|inst| inst.as_loop().is_none()).count());
        let is_folded = |inst: &Inst| matches!(inst.op, Op::Allocate(array) if groups.iter().any(|group| group.folded.contains(&array)));
        for &inst in prelude {
            if is_folded(inst) {
                let succeeds = rw.b.bool(true);
                rw.set(inst.result(), succeeds);
            } else {
                rw.copy(inst);
            }
        }
        let tests = groups.iter().map(|group| tiles::fit_one(rw, run, group, self.cpu)).collect();
        let are_small = rw.b.all(tests);
        let whole = |rw: &mut Rewriter<'a>| {
            for inst in prelude.iter().filter(|inst| is_folded(inst)) {
                let count = rw.get(inst.args[0]);
                let succeeds = rw.b.typed(inst.op.clone(), &[count], Type::BOOL);
                guard(&mut rw.b, succeeds, &[]);
            }
            body.iter().for_each(|inst| rw.copy(inst));
            rw.get_all(&run.block.yields)
        };
        if_else(
            self,
            are_small,
            false,
            |this| as_version(&mut this.rw, When::OneTile, true, whole),
            |this| as_version(this, When::OneTile, false, |this| this.in_tiles(run, groups, body)),
        )
    }

    fn in_tiles(&mut self, run: &Run<'a>, groups: &[Group], body: &[&'a Inst]) -> Vec<Value> {
        let (f, rw) = (self.rw.source, &mut self.rw);
        let tiles: Vec<_> =
            groups.iter().map(|group| Tiles::new(rw, run, group, self.cpu)).collect();

        let mut ahead = groups
            .iter()
            .zip(&tiles)
            .map(|(group, tiles)| {
                (
                    group,
                    tiles,
                    groups::deferred(f, run, group.stages(run)).expect("the group is legal"),
                )
            })
            .peekable();
        for &inst in body {
            let Some((group, tiles, deferred)) = ahead.peek() else {
                rw.copy(inst);
                continue;
            };
            let stages = group.stages(run);
            match stages.iter().position(|stage| ptr::eq(stage.l.inst, inst)) {
                Some(member) if member + 1 == stages.len() => {
                    Nest {
                        rw,
                        run,
                        group,
                        tiles,
                        origins: BTreeMap::new(),
                        ranges: FxHashMap::default(),
                    }
                    .emit();
                    deferred.iter().for_each(|inst| rw.copy(inst));
                    ahead.next();
                }
                None if !deferred.iter().any(|&later| ptr::eq(later, inst)) => rw.copy(inst),
                _ => {}
            }
        }
        rw.get_all(&run.block.yields)
    }
}

/// Changes no value, but tells its bounds to the intervals, and keeps it whole in polynomials.
fn bounded(index: Index<'_, '_>) -> Value {
    index.max(-DERIVED_LIMIT).min(DERIVED_LIMIT).value
}

/// Emits one group.
struct Nest<'a, 'r> {
    rw: &'r mut Rewriter<'a>,
    run: &'r Run<'a>,
    group: &'r Group,
    tiles: &'r Tiles,
    /// The first row and column of each window in the current tile.
    origins: BTreeMap<ArrayId, [Value; 2]>,
    /// By their counters, the parts of the loops across the rows that lie in the current strip.
    ranges: FxHashMap<Value, [Value; 2]>,
}

impl<'a> Rewrite<'a> for Nest<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some((l, &range)) =
            inst.as_loop().and_then(|l| Some((l, self.ranges.get(&l.counter)?)))
        {
            let header = self.rw.header(l);
            loop_over(self, l, *l.info, &header.over(range));
            return self.finish(l, &[]);
        }
        let Some((array, &[top, left])) =
            inst.op.array().and_then(|array| Some((array, self.origins.get(&array)?)))
        else {
            return self.copy(inst);
        };
        let [row, column] = &self.run.cells[&ptr::from_ref(inst)];
        let [row, column] = [row, column].map(|it: &Polynomial| self.rw.evaluate(it));
        let m = Arithmetic::new(&mut self.rw.b);
        let position =
            ((m.of(row) - top) * self.tiles.windows[&array].pitch + (m.of(column) - left)).value;
        let args = [&[position], &self.rw.get_all(&inst.args[1..])[..]].concat();
        let types: Vec<_> = inst.results.iter().map(|&result| self.rw.source.ty(result)).collect();
        let results = self.rw.b.push_with(inst.op.clone(), &args, Vec::new(), &types, inst.flags);
        self.rw.set_all(&inst.results, &results);
    }
}

impl<'a> Nest<'a, '_> {
    fn emit(&mut self) {
        let stages = self.group.stages(self.run);
        self.rw.stand_at(stages[0].l.inst);
        let initial: Vec<_> = stages
            .iter()
            .flat_map(|stage| stage.l.initial)
            .map(|&value| self.rw.get(value))
            .collect();
        let all_rows = |this: &mut Self, left: Value, carried: &[Value]| {
            this.for_each(this.tiles.times, carried, |this, number, time, carried| {
                this.tile(number, [time, left], carried)
            })
        };
        let last = match &self.tiles.strips {
            Some((strips, margins)) => {
                self.for_each(*strips, &initial, |this, _, left, carried| {
                    for (l, &[before, after]) in
                        stages.iter().filter_map(|stage| stage.across).zip(margins)
                    {
                        let m = Arithmetic::new(&mut this.rw.b);
                        let strip = [m.of(left) + before, m.of(left) + strips.size + after]
                            .map(|it| it.value);
                        let range = this.part_of(l, strip);
                        this.ranges.insert(l.counter, range);
                    }
                    all_rows(this, left, carried)
                })
            }
            None => {
                let zero = self.rw.b.index(0);
                all_rows(self, zero, &initial)
            }
        };
        let mut last = &last[..];
        for stage in stages {
            self.finish(stage.l, last.split_off(..stage.l.carried.len()).expect("each is carried"));
        }
    }

    /// Gives the results of `l` as they are once all of it has run.
    fn finish(&mut self, l: Loop<'a>, carried: &[Value]) {
        let range = [l.start, l.end].map(|bound| self.rw.get(bound));
        let counter = self.rw.b.op(Op::Max, &range);
        self.rw.set_all(&l.inst.results, &[&[counter], carried].concat());
    }

    /// A loop whose `body` is given each piece's number and start, and the carried values.
    fn for_each(
        &mut self,
        pieces: Pieces,
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (b, span) = (&mut self.rw.b, self.group.stages(self.run)[0].l.inst.span);
        // The start is carried. As a product it would seem to wrap, and so put all dependences in doubt.
        let initial = [&[pieces.start], initial].concat();
        let header = Header::new([b.index(0), pieces.count], b.index(1), &initial);
        let params = b.open_loop(&header);
        let m = Arithmetic::new(b);
        let start = bounded(m.of(params[1]));
        let following = (m.of(start) + pieces.size).value;
        let next = body(self, params[0], start, &params[2..]);
        let yields = [vec![self.rw.b.bool(false), following], next].concat();
        self.rw.b.at(span, |b| b.close_loop(LoopInfo::scalar(None), &header, yields)).split_off(2)
    }

    fn part_of(&mut self, l: Loop<'a>, [from, to]: [Value; 2]) -> [Value; 2] {
        let [start, end] = [l.start, l.end].map(|bound| self.rw.get(bound));
        let m = Arithmetic::new(&mut self.rw.b);
        let start = m.of(start).max(m.of(from).max(-LIMIT).min(LIMIT));
        [start, m.of(end).min(m.of(to).min(LIMIT)).max(start)].map(|bound| bound.value)
    }

    fn tile(
        &mut self,
        number: Value,
        [time, left]: [Value; 2],
        mut carried: &[Value],
    ) -> Vec<Value> {
        let (group, tiles) = (self.group, self.tiles);
        for (&array, window) in &tiles.windows {
            self.slide(array, window, number);
            let m = Arithmetic::new(&mut self.rw.b);
            let [row, column] = window.corner;
            let origin =
                [m.of(time) * group.links[&array] + row, m.of(left) * window.column_rate + column];
            self.origins.insert(array, origin.map(bounded));
        }
        let mut next = Vec::new();
        for ((&Stage { l, .. }, &pace), &lead) in
            group.stages(self.run).iter().zip(&group.paces).zip(&tiles.leads)
        {
            let m = Arithmetic::new(&mut self.rw.b);
            let part =
                [m.of(time), m.of(time) + tiles.times.size].map(|at| (at * pace + lead).value);
            let own = carried.split_off(..l.carried.len()).expect("each is carried");
            let header = Header::new(self.part_of(l, part), self.rw.get(l.step), own);
            next.extend(&loop_over(self, l, *l.info, &header)[1..]);
        }
        next
    }

    /// Moves what the tile with this number needs of the one before it to the front of the window.
    fn slide(&mut self, array: ArrayId, window: &Window, number: Value) {
        let b = &mut self.rw.b;
        let m = Arithmetic::new(b);
        let count = m
            .of(window.kept)
            .if_below([m.of(0), m.of(number)], 0)
            .max(0)
            .min(Array::MAX_LEN as i64)
            .value;
        let header = Header::new([b.index(0), count], b.index(1), &[]);
        let to = b.open_loop(&header)[0];
        let from = b.op(Op::Add, &[to, window.advance]);
        let (element, stop) =
            (b.typed(Op::Load(array), &[from], b.array(array).elem), b.bool(false));
        b.effect(Op::Store(array), &[to, element]);
        // If there is a second tile, it moves on by more than it keeps.
        b.close_loop(LoopInfo { is_independent: true, ..LoopInfo::default() }, &header, vec![stop]);
    }
}
