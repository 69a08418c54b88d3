//! Blocks a nest for the cache.
//!
//! In `for column { for row { for depth { .. } } }`, a load that does not depend on the row is
//! repeated for every row. The columns are cut into tiles and the depth into blocks, and each
//! block of such a load is first copied into a small panel, where it is contiguous whatever its
//! own strides are. Every element still sees its operations in source order.

use super::band::{Open, band, pieces, set_finished, statements};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::target::Target;
use crate::vectorize::decide::is_demanded;
use crate::vectorize::estimate::{NOMINAL_TRIPS, NOMINAL_VSCALE, trips};
use crate::vectorize::isolate::the_loop;

/// The stack space for panels: about a first-level cache.
const PANEL_BYTES: u32 = 32 << 10;
const MAX_PANELS: usize = 2;
/// What this many rows load in one block stays in the second-level cache from tile to tile.
const BLOCK_ROWS: i64 = 216;

struct Shape<'a> {
    band: Vec<Loop<'a>>,
    /// How many loops of the band lie around the columns.
    outside: usize,
    depth: Loop<'a>,
    loads: Vec<(&'a Inst, ArrayId, Polynomial)>,
    /// Where an accumulator waits between blocks: in the element that is stored in the end.
    parking: Option<(ArrayId, Polynomial)>,
}

pub struct Packed {
    pub function: Function,
    /// The loop that is cut into blocks.
    pub depth: Span,
    /// Of one element of each panel.
    pub element_bytes: u32,
    /// The operands' columns lie side by side even outside the panels.
    pub is_consecutive: bool,
}

/// Blocks the isolated nest `f`, whose loop at `outside` has the columns and the next the rows, for
/// tiles of this many vectors. Both loops are independent, and neither is empty.
pub fn pack(f: &Function, outside: usize, vectors: u32, target: &Target) -> Option<Packed> {
    let polynomials = Polynomials::new(f);
    let shape = shape(f, &polynomials, outside)?;
    let floats = f
        .walk(shape.depth.body)
        .flat_map(|inst| &inst.results)
        .map(|&value| f.elem(value))
        .filter(|elem| elem.is_float());
    let elems = shape
        .loads
        .iter()
        .map(|&(_, array, _)| f.array(array).elem)
        .chain(shape.depth.carried.iter().map(|&value| f.elem(value)));
    let bits = floats.chain(elems).map(Scalar::bits).max()?;
    let lanes = Lanes { min: target.register_bits / bits, scalable: target.scalable };
    let element_bytes = bits / 8 * shape.loads.len() as u32;
    let capacity = PANEL_BYTES / element_bytes;
    let mut packer =
        Packer { rw: Rewriter::new(f), shape: &shape, lanes, vectors, capacity, block: None };
    let is_consecutive = shape.loads.iter().all(|(.., position)| {
        let slope = position.linear_in(shape.band[outside].counter);
        matches!(slope.and_then(|(slope, _)| slope.as_constant()), Some(1 | -1))
    });
    let depth = shape.depth.inst.span;
    Some(Packed { function: packer.run(), depth, element_bytes, is_consecutive })
}

fn shape<'a>(f: &'a Function, polynomials: &Polynomials<'a>, outside: usize) -> Option<Shape<'a>> {
    let root = the_loop(f);
    let band = band(f, root).get(..outside + 2)?.to_vec();
    let rows = band[outside + 1];
    let [depth] = f.walk(rows.body).filter_map(Inst::as_loop).collect::<Vec<_>>()[..] else {
        return None;
    };
    let place = f.insts(rows.body).position(|inst| std::ptr::eq(inst, depth.inst))?;
    let is_fixed = |value: Value| !f.is_inside(value, root.body);
    let is_known = |atom: Value| is_fixed(atom) || band.iter().any(|l| l.counter == atom);
    let arrays = |of: fn(&Op) -> Option<ArrayId>| {
        f.walk(root.body).filter_map(|inst| of(&inst.op)).collect::<Vec<_>>()
    };
    let (read, written) = (arrays(Op::reads), arrays(Op::writes));

    let loads = f.insts(depth.body).filter_map(|inst| {
        let (array, position) = (inst.op.reads()?, polynomials.of(inst.args[0]));
        let is_repeated = position.mentions(band[outside].counter)
            && position.mentions(depth.counter)
            && !position.mentions(rows.counter)
            && position.atoms().all(|atom| is_known(atom) || atom == depth.counter);
        (is_repeated && !written.contains(&array)).then_some((inst, array, position))
    });
    let loads: Vec<_> = loads.take(MAX_PANELS).collect();

    let is_repeatable = |inst: &Inst| {
        inst.op.is_pure() || inst.op.reads().is_some_and(|array| !written.contains(&array))
    };
    let mut after = f.insts(rows.body).skip(place + 1);
    let parking = match *depth.carried {
        [] => after.next().is_none().then_some(None)?,
        [accumulator] if f.walk(depth.body).all(|inst| inst.op.writes().is_none()) => {
            Some(after.find_map(|inst| {
                let (array, position) = (inst.op.writes()?, polynomials.of(inst.args[0]));
                let is_free = !read.contains(&array) && f.array(array).elem == f.elem(accumulator);
                (is_free && position.atoms().all(is_known)).then_some((array, position))
            })?)
        }
        _ => return None,
    };
    let is_blockable = !loads.is_empty()
        // The lanes of a loop around the panels would share them.
        && !band[..outside].iter().any(|&l| is_demanded(l))
        && is_fixed(depth.start)
        && is_fixed(depth.end)
        && f.int_constant(depth.stop) == Some(0)
        && f.range(depth.end).minus(f.range(depth.start)).fits(Scalar::I64)
        && f.insts(rows.body).take(place).all(is_repeatable);
    is_blockable.then_some(Shape { band, outside, depth, loads, parking })
}

/// The description of a piece of `l`, whose bounds no longer show how short it is.
fn part_of(f: &Function, l: Loop<'_>, most: u32) -> LoopInfo {
    LoopInfo { expected_trips: Some(most.min(trips(f, l) as u32)), ..*l.info }
}

/// The block and tile that are being emitted.
#[derive(Clone)]
struct Current {
    depths: [Value; 2],
    first_column: Value,
    width: Value,
    panels: Vec<ArrayId>,
}

struct Packer<'s, 'a> {
    rw: Rewriter<'a>,
    shape: &'s Shape<'a>,
    lanes: Lanes,
    vectors: u32,
    /// Of each panel, in elements.
    capacity: u32,
    block: Option<Current>,
}

impl<'a> Packer<'_, 'a> {
    /// Nests of one kernel run one after another, and so share their panels.
    fn panel(&mut self, number: usize, elem: Scalar) -> ArrayId {
        let panel = Array {
            name: format!("panel{number}"),
            elem,
            storage: Storage::Scratch { len: self.capacity },
        };
        let known = self.rw.b.arrays.iter().position(|array| *array == panel);
        known.map_or_else(|| self.rw.b.add_array(panel), |known| ArrayId(known as u32))
    }

    fn in_panel(&mut self, current: &Current) -> Value {
        let (rw, shape) = (&mut self.rw, self.shape);
        let (depth, column) =
            (rw.get(shape.depth.counter), rw.get(shape.band[shape.outside].counter));
        let (line, across) = (
            rw.b.op(Op::Sub, &[depth, current.depths[0]]),
            rw.b.op(Op::Sub, &[column, current.first_column]),
        );
        let before = rw.b.op(Op::Mul, &[line, current.width]);
        rw.b.op(Op::Add, &[before, across])
    }

    fn nest(&mut self) {
        let (shape, f) = (self.shape, self.rw.source);
        let (columns, rows) = (shape.band[shape.outside], shape.band[shape.outside + 1]);
        let lanes = self.rw.b.typed(Op::LaneCount(self.lanes), &[], Type::INDEX);
        let (width, capacity) = (
            self.rw.b.op_int(Op::Mul, lanes, self.vectors.into()),
            self.rw.b.index(self.capacity.into()),
        );
        let lines = self.rw.b.op(Op::Div, &[capacity, width]);
        let nominal = self.lanes.at(NOMINAL_VSCALE) * self.vectors;
        let panels = shape
            .loads
            .iter()
            .enumerate()
            .map(|(k, &(_, array, _))| self.panel(k, f.array(array).elem))
            .collect();

        // The loops around the panels all write them, and so are no longer independent.
        let around = shape.band[..shape.outside].iter().map(|&l| {
            let bounds = [l.start, l.end].map(|bound| self.rw.get(bound));
            Open::new(&mut self.rw, l, bounds, LoopInfo { is_independent: false, ..*l.info })
        });
        let mut open: Vec<Open> = around.collect();
        let (blocks, depths) = pieces(&mut self.rw, shape.depth, lines, 1, 1);
        let height = self.rw.b.index(BLOCK_ROWS);
        let (strips, strip) = pieces(&mut self.rw, rows, height, 0, 1);
        let (tiles, [first_column, end]) =
            pieces(&mut self.rw, columns, width, 0, (trips(f, columns) as u32).div_ceil(nominal));
        let current = Current { depths, first_column, width, panels };
        open.extend([blocks, strips, tiles]);

        // A whole tile's lines have a known length, and so no tail.
        let count = self.rw.b.op(Op::Sub, &[end, first_column]);
        let is_whole = self.rw.b.op(Op::Eq, &[count, width]);
        let fillings = [width, count].map(|count| {
            self.rw.b.open(&[]);
            self.fill(&current, count, nominal);
            self.rw.b.close(Vec::new())
        });
        self.rw.b.control(Op::If { rare: false }, &[is_whole], fillings.into());

        let info = part_of(f, columns, nominal);
        open.extend([
            Open::new(&mut self.rw, columns, [first_column, end], info),
            Open::new(&mut self.rw, rows, strip, part_of(f, rows, NOMINAL_TRIPS as u32)),
        ]);
        self.block = Some(current);
        statements(self, &shape.band);
        if let Some((array, position)) = &shape.parking {
            self.park(*array, position);
        }
        open.into_iter().rev().for_each(|l| l.close(&mut self.rw));
        set_finished(&mut self.rw, shape.band[0]);
    }

    /// Copies the first `count` columns of the current block into the panels.
    fn fill(&mut self, current: &Current, count: Value, expected: u32) {
        let (shape, rw) = (self.shape, &mut self.rw);
        let (columns, plain) = (shape.band[shape.outside], LoopInfo::default());
        let lines =
            Open::new(rw, shape.depth, current.depths, LoopInfo { is_tiling: true, ..plain });
        let info = LoopInfo { is_independent: true, expected_trips: Some(expected), ..plain };
        let bounds = [rw.b.index(0), count];
        let line = Open::new(rw, columns, bounds, info);
        let column = rw.b.op(Op::Add, &[current.first_column, line.counter]);
        rw.set(columns.counter, column);
        for ((load, array, position), &panel) in shape.loads.iter().zip(&current.panels) {
            let (from, to) = (self.rw.evaluate(position), self.in_panel(current));
            let value =
                self.rw.b.typed(Op::Load(*array), &[from], self.rw.source.ty(load.result()));
            self.rw.b.effect(Op::Store(panel), &[to, value]);
        }
        [line, lines].into_iter().for_each(|l| l.close(&mut self.rw));
    }

    /// The loop over one block. With an accumulator, leaves a block open for what follows it.
    fn depth_loop(&mut self, [first, end]: [Value; 2]) {
        let (l, rw) = (self.shape.depth, &mut self.rw);
        let mut args = rw.get_all(&l.inst.args);
        if let Some((array, position)) = &self.shape.parking {
            let (is_resumed, position) =
                (rw.b.op(Op::Lt, &[args[0], first]), rw.evaluate(position));
            rw.b.open(&[]);
            let parked = rw.b.typed(Op::Load(*array), &[position], rw.b.ty(args[3]));
            args[3] = rw.b.close_if(is_resumed, vec![parked], vec![args[3]])[0];
        }
        (args[0], args[1]) = (first, end);
        let body = self.loop_body(l.body, &args);
        self.rw.stand_at(l.inst);
        let info = part_of(self.rw.source, l, NOMINAL_TRIPS as u32);
        let info = LoopInfo { is_tiling: !is_demanded(l), ..info };
        let results = self.rw.b.control(Op::Loop(Box::new(info)), &args, vec![body]);
        self.rw.set_all(&l.inst.results, &results);
        if self.shape.parking.is_some() {
            self.rw.b.open(&[]);
        }
    }

    /// Makes what follows the depth loop wait for the last block.
    fn park(&mut self, array: ArrayId, position: &Polynomial) {
        let (l, rw) = (self.shape.depth, &mut self.rw);
        let finishing = rw.b.close(Vec::new());
        let ends = [rw.get(l.end), self.block.as_ref().map_or(l.end, |current| current.depths[1])];
        rw.b.open(&[]);
        let args = [rw.evaluate(position), rw.get(l.inst.results[1])];
        rw.b.effect(Op::Store(array), &args);
        let parking = rw.b.close(Vec::new());
        let is_last = rw.b.op(Op::Le, &ends);
        rw.b.control(Op::If { rare: false }, &[is_last], vec![finishing, parking]);
    }
}

impl<'a> Rewrite<'a> for Packer<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let packed = self.shape.loads.iter().position(|&(load, ..)| std::ptr::eq(load, inst));
        match (self.block.clone(), packed) {
            _ if std::ptr::eq(inst, self.shape.band[0].inst) => self.nest(),
            (Some(current), _) if std::ptr::eq(inst, self.shape.depth.inst) => {
                self.depth_loop(current.depths)
            }
            (Some(current), Some(number)) => {
                let (position, ty) = (self.in_panel(&current), self.rw.source.ty(inst.result()));
                let value = self.rw.b.typed(Op::Load(current.panels[number]), &[position], ty);
                self.rw.set(inst.result(), value);
            }
            _ => self.copy(inst),
        }
    }
}
