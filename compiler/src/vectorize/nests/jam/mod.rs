//! Unroll-and-jam: runs several iterations of an outer loop, the *rows*, through its inner loops
//! together. Each operation is copied only if it depends on the row.

mod conflict_misses;
mod ordered;
mod uneven;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::ordered::jam_in_order;
pub use self::uneven::rows_can_idle;
use super::band::{set_finished, tiles};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{
    Block, Builder, Function, Inst, Loop, LoopInfo, Op, Rewrite, Rewriter, Scalar, Value,
};
use crate::report::{Obstacle, Reason};
use crate::target::Cpu;
use crate::vectorize::decide::is_demanded;
use crate::vectorize::estimate::trips;
use crate::vectorize::legality::{Uniformity, parts};

/// What becomes of the rows that do not fill a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The last row stands in for the missing ones. Its copies do the same at the same time, so
    /// even an update in place is made once, and no further code is needed. If nothing is updated
    /// in place, the last tile moves back instead, which makes the rows' positions cheaper.
    Repeated,
    /// They run in a loop of their own. The rows of a tile then stay constants apart, so that
    /// their loads can be shared and their stores joined.
    Separate,
    /// Likewise, in tiles of this many rows, whose own edge is repeated.
    Narrower(u32),
    /// Like `Separate`, for rows that depend on each other: see [`jam_in_order`].
    Ordered,
}

/// Why the statements of `l` cannot run for several rows together, given that memory allows it.
pub fn obstacle(f: &Function, l: Loop<'_>, edge: Edge) -> Option<Reason> {
    let here = |inst: &Inst, obstacle: Obstacle| Some(obstacle.at(inst.span));
    if f.int_constant(l.stop) != Some(0) {
        return here(l.inst, Obstacle::MayEndEarly);
    }
    if let Some(check) = f.walk(l.body).find(|inst| inst.op.may_exit()) {
        return here(check, Obstacle::OrderedCheck);
    }
    if let Some(inst) = sequential(f, l).into_iter().find(|inst| !inst.op.is_pure()) {
        return here(inst, Obstacle::NeedsPreviousResult);
    }
    let uniformity = Uniformity::of(f, l);
    let mut unjammed =
        f.walk(l.body).filter(|inst| !inst.blocks.is_empty() && !is_shared(&uniformity, inst));
    let is_repeatable = l.carried.is_empty() && !unjammed.any(|inst| rereads(f, l, inst));
    here(l.inst, Obstacle::RowNotRepeatable).filter(|_| edge != Edge::Separate && !is_repeatable)
}

/// Whether `inst` reads an array that `l` writes.
fn rereads(f: &Function, l: Loop<'_>, inst: &Inst) -> bool {
    let written: Vec<_> = f.walk(l.body).filter_map(|inst| inst.op.writes()).collect();
    let is_written = |read| written.iter().any(|&array| f.aliasing.may_alias(read, array));
    parts(f, inst).filter_map(|part| part.op.reads()).any(is_written)
}

/// Whether the rows of `l` can be jammed however their stores collide: nothing reads what they store,
/// and each can make its stores in turn once the inner loops are done.
pub fn stores_can_wait(f: &Function, l: Loop<'_>) -> bool {
    let mut inner = f.insts(l.body).flat_map(|inst| &inst.blocks).flat_map(|block| f.walk(block));
    !rereads(f, l, l.inst) && inner.all(|inst| inst.op.writes().is_none())
}

/// The statements that depend on the loop's carried values.
fn sequential<'a>(f: &'a Function, l: Loop<'a>) -> Vec<&'a Inst> {
    let mut dependent: FxHashSet<Value> = l.carried.iter().copied().collect();
    let statements = f.insts(l.body).filter(|statement| {
        let depends =
            parts(f, statement).flat_map(Inst::uses).any(|value| dependent.contains(&value));
        dependent.extend(statement.results.iter().filter(|_| depends));
        depends
    });
    statements.collect()
}

/// Whether all rows take the same way through this loop or branch.
fn is_shared(uniformity: &Uniformity, inst: &Inst) -> bool {
    inst.as_loop()
        .map_or_else(|| !uniformity.any_varies(&inst.args), |inner| !uniformity.diverges(inner))
}

/// Jams each loop that has the directive.
pub fn jam(f: &Function, edge: Edge, cpu: &Cpu) -> Function {
    let jammed = Jammer { rw: Rewriter::new(f), edge, cpu }.run();
    if let Edge::Narrower(_) = edge { jam(&jammed, Edge::Repeated, cpu) } else { jammed }
}

struct Jammer<'a> {
    rw: Rewriter<'a>,
    edge: Edge,
    cpu: &'a Cpu,
}

impl<'a> Rewrite<'a> for Jammer<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.as_loop().map(|l| (l, l.info.directives.jam)) {
            Some((l, Some(rows @ 2..))) => self.jammed(l, rows),
            _ => self.copy(inst),
        }
    }
}

impl<'a> Jammer<'a> {
    fn jammed(&mut self, l: Loop<'a>, rows: u32) {
        let (f, rw, repeats) = (self.rw.source, &mut self.rw, self.edge == Edge::Repeated);
        let (whole, size) = (rw.header(l), rw.b.index(rows.into()));
        let [start, end] = whole.range();
        let (zero, mut count) = (rw.b.index(0), tiles(rw, [start, end], size, repeats));
        if self.edge == Edge::Separate && l.info.pragmas.unroll_and_jam.is_none() {
            // Then the edge takes all the rows, one at a time.
            let collide = conflict_misses::rows_collide(rw, l, rows, self.cpu);
            count = rw.b.op(Op::Select, &[collide, zero, count]);
        }
        let args = whole.over([zero, count]);
        let first_row = |rw: &mut Rewriter<'_>, tile: Value| {
            let before = rw.b.op(Op::Mul, &[tile, size]);
            rw.b.op(Op::Add, &[start, before])
        };

        let params = rw.b.open_loop(&args);
        let first = first_row(rw, params[0]);
        let counters = if repeats {
            rows_within(rw, l, first, rows)
        } else if let Edge::Narrower(_) = self.edge {
            // The same rows, but LLVM now keeps a pointer for each and adds nothing in the loop.
            let ahead = rows_ahead(&mut rw.b, start, end, rows);
            rows_from(&mut rw.b, first, ahead, rows)
        } else {
            (0..rows).map(|row| rw.b.op_int(Op::Add, first, row.into())).collect()
        };
        let values = FxHashMap::from_iter([(l.counter, counters)]);
        let (uniformity, polynomials) = (Uniformity::of(f, l), Polynomials::new(f));
        let mut tile = Tile { rw, uniformity, polynomials, rows: rows as usize, values };
        let yields = tile.body(l, &params[1..]);

        let mut info = *l.info;
        info.directives.jam = None;
        let expected_trips = Some((trips(f, l) as u32).div_ceil(rows));
        rw.stand_at(l.inst);
        let results = rw.b.close_loop(
            LoopInfo { expected_trips, ..info.staying_scalar(!is_demanded(l)) },
            &args,
            yields,
        );
        if repeats {
            return set_finished(rw, l);
        }
        let state = [&[first_row(rw, args.end())], &results[1..]].concat();
        let (args, mark) = (whole.resumed(&state, end), rw.b.mark());
        let params = rw.b.open_loop(&args);
        let yields = rw.inline(l.body, &params);
        rw.stand_at(l.inst);
        rw.b.amend_loops(mark, |info| info.id.is_edge = true);
        let mut info = LoopInfo::scalar(Some(1));
        info.is_independent = l.info.is_independent;
        if let Edge::Narrower(rows) = self.edge {
            info.directives.jam = Some(rows);
        }
        let results = rw.b.close_loop(info, &args, yields);
        rw.set_all(&l.inst.results, &results);
    }
}

/// The counters of a tile from `first`, none of which lies past the end of `l`.
fn rows_within(rw: &mut Rewriter<'_>, l: Loop<'_>, first: Value, rows: u32) -> Vec<Value> {
    let (f, [start, end]) = (rw.source, [l.start, l.end].map(|bound| rw.get(bound)));
    let b = &mut rw.b;
    if rereads(f, l, l.inst) {
        let ahead = rows_ahead(b, first, end, rows);
        return rows_from(b, first, ahead, rows);
    }
    let (ahead, last) = (rows_ahead(b, start, end, rows), b.op_int(Op::Sub, end, 1));
    let latest = b.op(Op::Sub, &[last, ahead]);
    let first = b.op(Op::Min, &[first, latest]);
    rows_from(b, first, ahead, rows)
}

/// How many more of a tile's `rows` fit between `from` and `end`, which is greater.
fn rows_ahead(b: &mut Builder, from: Value, end: Value, rows: u32) -> Value {
    let count = b.op(Op::Sub, &[end, from]);
    let others = b.op_int(Op::Sub, count, 1);
    let others = b.convert(others, Scalar::U64);
    let others = b.op_int(Op::Min, others, (rows - 1).into());
    b.convert(others, Scalar::I64)
}

/// The counters from `first` on, none more than `ahead` after it.
fn rows_from(b: &mut Builder, first: Value, ahead: Value, rows: u32) -> Vec<Value> {
    let counters = (0..rows).map(|row| {
        let offset = b.op_int(Op::Min, ahead, row.into());
        b.op(Op::Add, &[first, offset])
    });
    counters.collect()
}

struct Tile<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    uniformity: Uniformity,
    polynomials: Polynomials<'a>,
    rows: usize,
    /// The values that depend on the row.
    values: FxHashMap<Value, Vec<Value>>,
}

impl<'a> Tile<'_, 'a> {
    fn body(&mut self, l: Loop<'a>, carried: &[Value]) -> Vec<Value> {
        let f = self.rw.source;
        let mut last = sequential(f, l);
        last.extend(
            f.insts(l.body).filter(|it| !l.info.is_independent && it.op.writes().is_some()),
        );
        let is_last: FxHashSet<_> = last.iter().map(|&inst| std::ptr::from_ref(inst)).collect();
        for inst in f.insts(l.body).filter(|&inst| !is_last.contains(&std::ptr::from_ref(inst))) {
            self.inst(inst);
        }
        let mut carried = carried.to_vec();
        for row in 0..self.rows {
            self.values
                .extend(l.carried.iter().zip(carried).map(|(&old, new)| (old, vec![new; row + 1])));
            last.iter().for_each(|inst| self.for_row(inst, row));
            carried = l.next.iter().map(|&next| self.get(next, row)).collect();
        }
        [vec![self.rw.b.bool(false)], carried].concat()
    }

    fn get(&mut self, value: Value, row: usize) -> Value {
        self.values.get(&value).map(|rows| rows[row]).unwrap_or_else(|| self.rw.get(value))
    }

    /// Makes a plain copy of `inst` one for `row`.
    fn turn_to(&mut self, inst: &'a Inst, row: usize) {
        for value in parts(self.rw.source, inst).flat_map(Inst::uses) {
            self.values.get(&value).into_iter().for_each(|rows| self.rw.set(value, rows[row]));
        }
    }

    fn for_row(&mut self, inst: &'a Inst, row: usize) {
        self.turn_to(inst, row);
        self.rw.copy(inst);
        for &result in &inst.results {
            let new = self.rw.get(result);
            self.values.entry(result).or_default().push(new);
        }
    }

    fn inst(&mut self, inst: &'a Inst) {
        if inst.blocks.is_empty()
            && !self.uniformity.any_varies(&inst.args)
            && !self.uniformity.any_varies(&inst.results)
        {
            return self.rw.copy(inst);
        }
        if inst.blocks.is_empty() || !is_shared(&self.uniformity, inst) {
            if inst.as_loop().is_some_and(|inner| self.uneven(inner)) {
                return;
            }
            return (0..self.rows).for_each(|row| self.for_row(inst, row));
        }
        let inner = inst.as_loop();
        let mut args = self.rw.get_all(&inst.args[..inst.args.len().min(3)]);
        args.extend(
            inner
                .iter()
                .flat_map(|inner| self.pack(inner.initial, inner.carried))
                .collect::<Vec<_>>(),
        );
        let rewrite = |block: &'a Block| {
            let params =
                if inner.is_some() { self.rw.b.open_loop(&args) } else { self.rw.b.open(&[]) };
            self.unpack(&block.params, &params);
            self.rw.source.insts(block).for_each(|inst| self.inst(inst));
            let yields = self.pack(&block.yields, &inst.results);
            self.rw.b.close(yields)
        };
        let blocks = inst.blocks.iter().map(rewrite).collect();
        self.rw.stand_at(inst);
        let results = self.rw.b.control(inst.op.clone(), &args, blocks);
        self.unpack(&inst.results, &results);
    }

    fn copies(&self, form: Value) -> usize {
        if self.uniformity.varies(form) { self.rows } else { 1 }
    }

    /// `values`, once for each row where the matching one of `forms` depends on it.
    fn pack(&mut self, values: &[Value], forms: &[Value]) -> Vec<Value> {
        let each = values
            .iter()
            .zip(forms)
            .flat_map(|(&value, &form)| (0..self.copies(form)).map(move |row| (value, row)));
        each.collect::<Vec<_>>().into_iter().map(|(value, row)| self.get(value, row)).collect()
    }

    fn unpack(&mut self, forms: &[Value], mut packed: &[Value]) {
        for &form in forms {
            match packed.split_off(..self.copies(form)).unwrap_or_default() {
                &[shared] => self.rw.set(form, shared),
                rows => drop(self.values.insert(form, rows.to_vec())),
            }
        }
    }
}
