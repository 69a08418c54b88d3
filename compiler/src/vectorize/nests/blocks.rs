//! Loop tiling of an inner loop, with scalar expansion: between its blocks, what it carries is
//! *parked* in an array.
//!
//! ```text
//! for j { s = 0; for i { s += a[i, j] }; y[j] = s }
//!     =>   for block { for j { s = parked[j]; for i in block { s += a[i, j] }; parked[j] = s or y[j] = s } }
//! ```

use super::band::{Open, band, pieces, set_finished, statements};
use crate::ir::*;
use crate::target::Cpu;
use crate::vectorize::decide::is_demanded;
use crate::vectorize::estimate::{NOMINAL_TRIPS, trips};
use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::Uniformity;

const MOST_PARKED: usize = 8;

/// The only loop inside `around`, if it can be cut into blocks. What stands before it is repeated
/// for each block.
pub fn blockable<'a>(f: &'a Function, around: Loop<'a>) -> Option<Loop<'a>> {
    let root = the_loop(f);
    let [depth] = f.walk(around.body).filter_map(Inst::as_loop).collect::<Vec<_>>()[..] else {
        return None;
    };
    let place = f.insts(around.body).position(|inst| std::ptr::eq(inst, depth.inst))?;
    // What follows the loop is stored only after the last block.
    let written: Vec<_> = f.walk(depth.body).filter_map(|inst| inst.op.writes()).collect();
    let is_repeatable = |inst: &Inst| {
        inst.op.is_pure() || inst.op.reads().is_some_and(|array| !written.contains(&array))
    };
    let is_blockable = [depth.start, depth.end].iter().all(|&bound| !f.is_inside(bound, root.body))
        && f.int_constant(depth.stop) == Some(0)
        && f.range(depth.end).minus(f.range(depth.start)).fits(Scalar::I64)
        && f.insts(around.body).take(place).all(is_repeatable);
    is_blockable.then_some(depth)
}

/// The description of a piece of `l`, whose bounds no longer show how short it is.
pub fn part_of(f: &Function, l: Loop<'_>, most: u32) -> LoopInfo {
    LoopInfo { expected_trips: Some(most.min(trips(f, l) as u32)), ..*l.info }
}

/// Nests of one kernel run one after another, and so share their scratch arrays.
pub fn scratch(b: &mut Builder, name: String, elem: Scalar, len: u32) -> ArrayId {
    let array = Array { name, elem, storage: Storage::Scratch { len } };
    let known = b.arrays.iter().position(|own| *own == array);
    known.map_or_else(|| b.add_array(array), |known| ArrayId(known as u32))
}

/// An array of `len` elements for each carried value of `l`, each with `position`.
pub fn parking_arrays(
    rw: &mut Rewriter<'_>,
    l: Loop<'_>,
    len: u32,
    position: Value,
) -> Vec<(ArrayId, Value)> {
    let each = l.carried.iter().enumerate().map(|(k, &value)| {
        (scratch(&mut rw.b, format!("parked{k}"), rw.source.elem(value), len), position)
    });
    each.collect()
}

/// One block of a loop.
#[derive(Clone)]
pub struct Piece<'a> {
    pub l: Loop<'a>,
    pub bounds: [Value; 2],
    pub expected_trips: u32,
    /// The array and position of each carried value.
    pub parking: Vec<(ArrayId, Value)>,
}

impl<'a> Piece<'a> {
    /// Emits the block. If anything is parked, what follows waits for the last one until [`Self::park`].
    pub fn run(&self, pass: &mut impl Rewrite<'a>) {
        let (l, rw) = (self.l, pass.rewriter());
        let mut args = rw.header(l);
        if !self.parking.is_empty() {
            let is_resumed = rw.b.op(Op::Lt, &[args.start(), self.bounds[0]]);
            rw.b.open(&[]);
            let parked = self.parking.iter().map(|&(array, position)| {
                rw.b.typed(Op::Load(array), &[position], rw.b.array(array).elem)
            });
            let parked = parked.collect();
            let initial = rw.b.close_if(is_resumed, parked, args.initial().to_vec());
            args = Header::new(args.range(), args.step(), &initial);
        }
        let args = args.over(self.bounds);
        let body = pass.loop_body(l.body, &args);
        let rw = pass.rewriter();
        rw.stand_at(l.inst);
        let info = part_of(rw.source, l, self.expected_trips).staying_scalar(!is_demanded(l));
        let results = rw.b.control(Op::Loop(Box::new(info)), &args, vec![body]);
        rw.set_all(&l.inst.results, &results);
        if !self.parking.is_empty() {
            rw.b.open(&[]);
        }
    }

    pub fn park(&self, rw: &mut Rewriter<'_>) {
        if self.parking.is_empty() {
            return;
        }
        let finishing = rw.b.close(Vec::new());
        rw.b.open(&[]);
        for (&(array, position), &result) in self.parking.iter().zip(&self.l.inst.results[1..]) {
            let args = [position, rw.get(result)];
            rw.b.effect(Op::Store(array), &args);
        }
        let parking = rw.b.close(Vec::new());
        let ends = [rw.get(self.l.end), self.bounds[1]];
        let is_last = rw.b.op(Op::Le, &ends);
        rw.b.control(Op::If { rare: false }, &[is_last], vec![finishing, parking]);
    }
}

/// Opens a loop over blocks of the `rows` of a matrix, at least one, and gives a block's bounds.
pub fn blocks_of_rows(
    rw: &mut Rewriter<'_>,
    rows: Loop<'_>,
    columns: Loop<'_>,
    cpu: &Cpu,
) -> (Open, [Value; 2]) {
    // The rows of a narrow matrix are read as one, so a block has enough words to fill a good part of the cache.
    let (bounds, elements) =
        (rw.get_all(&[columns.end, columns.start]), rw.b.index((cpu.resident_bytes() / 8).into()));
    let width = rw.b.op(Op::Sub, &bounds);
    let width = rw.b.op_int(Op::Max, width, 1);
    let height = rw.b.op(Op::Div, &[elements, width]);
    let height = rw.b.op_int(Op::Max, height, cpu.prefetch_streams.into());
    pieces(rw, rows, height, 1, NOMINAL_TRIPS as u32 / cpu.prefetch_streams)
}

/// The isolated nest `f`, with a few rows at a time of the loop that goes down each of its
/// independent columns. The matrix is then read in the order of memory.
pub fn in_blocks_of_rows(f: &Function, cpu: &Cpu) -> Option<Function> {
    let band = band(f, the_loop(f));
    let (&columns, around) = band.split_last()?;
    let (depth, uniformity) = (blockable(f, columns)?, Uniformity::of(f, columns));
    // A value that all columns share would lose that in memory.
    let can_park = |&value: &Value| uniformity.varies(value) && f.elem(value) != Scalar::Bool;
    let is_fit = (1..=MOST_PARKED).contains(&depth.carried.len())
        && depth.carried.iter().all(can_park)
        && columns.info.is_independent
        && f.range(columns.end).minus(f.range(columns.start)).fits(Scalar::I64)
        && !around.iter().any(|&l| is_demanded(l));
    is_fit.then(|| Blocker { rw: Rewriter::new(f), band: &band, cpu, depth, piece: None }.run())
}

struct Blocker<'s, 'a> {
    rw: Rewriter<'a>,
    band: &'s [Loop<'a>],
    cpu: &'s Cpu,
    depth: Loop<'a>,
    piece: Option<Piece<'a>>,
}

impl<'a> Rewrite<'a> for Blocker<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match self.piece.clone() {
            Some(piece) if std::ptr::eq(inst, piece.l.inst) => piece.run(self),
            _ if std::ptr::eq(inst, self.band[0].inst) => self.nest(),
            _ => self.copy(inst),
        }
    }
}

impl Blocker<'_, '_> {
    fn nest(&mut self) {
        let (f, band, depth, rw) = (self.rw.source, self.band, self.depth, &mut self.rw);
        let (&columns, around) = band.split_last().expect("the band has its columns");
        let bytes: u32 = depth.carried.iter().map(|&value| f.elem(value).bits() / 8).sum();
        let width = self.cpu.resident_bytes() / bytes.next_power_of_two();

        let mut open = around_scratch(rw, around);
        let strip_size = rw.b.index(width.into());
        let (strips, strip) = pieces(rw, columns, strip_size, 0, 1);
        let (blocks, bounds) = blocks_of_rows(rw, depth, columns, self.cpu);
        let across = Open::new(rw, columns, strip, *columns.info);
        let position = rw.b.op(Op::Sub, &[across.counter, strip[0]]);
        open.extend([strips, blocks, across]);

        let parking = parking_arrays(rw, depth, width, position);
        let piece = Piece { l: depth, bounds, expected_trips: self.cpu.prefetch_streams, parking };
        self.piece = Some(piece.clone());
        statements(self, band);
        piece.park(&mut self.rw);
        open.into_iter().rev().for_each(|l| l.close(&mut self.rw));
        set_finished(&mut self.rw, band[0]);
    }
}

/// Opens `loops`, all of whose iterations will write one scratch array, and so are not independent.
pub fn around_scratch(rw: &mut Rewriter<'_>, loops: &[Loop<'_>]) -> Vec<Open> {
    let open = loops.iter().map(|&l| {
        let bounds = [l.start, l.end].map(|bound| rw.get(bound));
        Open::new(rw, l, bounds, LoopInfo { is_independent: false, ..*l.info })
    });
    open.collect()
}
