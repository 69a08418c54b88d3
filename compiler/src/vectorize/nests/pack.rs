//! Tiling and packing: blocks a nest for the cache.
//!
//! In `for column { for row { for depth { .. } } }`, a load that does not depend on the row is
//! repeated for every row. The columns are cut into tiles and the depth into blocks, and each
//! block of such a load is first copied into a small panel, where it is contiguous whatever its
//! own strides are. Every element still sees its operations in source order.

use super::band::{Open, band, pieces, set_finished, statements};
use super::blocks::{Piece, around_scratch, blockable, parking_arrays, part_of, scratch};
use super::operands::Operand;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::target::Target;
use crate::vectorize::decide::is_demanded;
use crate::vectorize::estimate::{NOMINAL_TRIPS, NOMINAL_VSCALE, trips};
use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::Uniformity;

const MAX_PANELS: usize = 2;
const MAX_PARKED: usize = 2;
/// A strip is a whole number of register tiles of any height.
const STRIP_MULTIPLE: u32 = 12;

struct Shape<'a> {
    band: Vec<Loop<'a>>,
    /// How many loops of the band lie around the columns.
    outside: usize,
    depth: Loop<'a>,
    operands: Vec<Operand<'a>>,
    parking: Parking,
}

/// Scalar expansion: where the depth's carried values wait between its blocks.
enum Parking {
    Nothing,
    /// In the element that is stored in the end, if nothing reads its array.
    Output(ArrayId, Polynomial),
    /// In arrays on the stack, so each tile of a short strip goes through all its blocks at once.
    Scratch,
}

pub struct Packed {
    pub function: Function,
    /// The loop that is cut into blocks.
    pub depth: LoopId,
    /// Of one element of each panel.
    pub element_bytes: u32,
    /// The operands need no arithmetic, and their columns lie side by side even outside the panels.
    pub only_saves_misses: bool,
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
        .operands
        .iter()
        .map(|operand| f.elem(operand.last().result()))
        .chain(shape.depth.carried.iter().map(|&value| f.elem(value)));
    let bits = floats.chain(elems).map(Scalar::bits).max()?;
    let lanes = Lanes { min: target.register_bits / bits, scalable: target.scalable };
    let element_bytes = bits / 8 * shape.operands.len() as u32;
    let capacity = (target.cpu.panel_bytes() / element_bytes).max(4 * lanes.most() * vectors);
    // What a strip of rows loads in one block stays in the second-level cache from tile to tile.
    let row_bytes = capacity / (lanes.at(NOMINAL_VSCALE) * vectors) * element_bytes;
    let strip_rows =
        (target.cpu.l2_bytes / 8 * 7 / row_bytes / STRIP_MULTIPLE).max(1) * STRIP_MULTIPLE;
    let parked_bytes: u32 = shape.depth.carried.iter().map(|&value| f.elem(value).bits() / 8).sum();
    let parked = (target.cpu.resident_bytes() / parked_bytes.max(1).next_power_of_two())
        .max(STRIP_MULTIPLE * lanes.most() * vectors);
    let mut packer = Packer {
        rw: Rewriter::new(f),
        shape: &shape,
        lanes,
        vectors,
        capacity,
        strip_rows,
        parked,
        block: None,
    };
    let only_saves_misses = shape.operands.iter().all(|operand| {
        let slope = operand.position.linear_in(shape.band[outside].counter);
        !operand.is_computed()
            && matches!(slope.and_then(|(slope, _)| slope.as_constant()), Some(1 | -1))
    });
    let depth = shape.depth.id();
    Some(Packed { function: packer.run(), depth, element_bytes, only_saves_misses })
}

fn shape<'a>(f: &'a Function, polynomials: &Polynomials<'a>, outside: usize) -> Option<Shape<'a>> {
    let root = the_loop(f);
    let band = band(f, root).get(..outside + 2)?.to_vec();
    let rows = band[outside + 1];
    let depth = blockable(f, rows)?;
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
        (is_repeated && !written.contains(&array))
            .then(|| Operand::new(f, [root, depth], inst, position))
    });
    let mut operands: Vec<_> = loads.take(MAX_PANELS).collect();
    if operands.len() > 1 {
        // One might take its scale from the other.
        operands = operands.into_iter().map(Operand::unscaled).collect();
    }

    let mut after = f.insts(rows.body).skip_while(|&inst| !std::ptr::eq(inst, depth.inst)).skip(1);
    let uniformity = Uniformity::of(f, band[outside]);
    let can_park = |&value: &Value| uniformity.varies(value) && f.elem(value) != Scalar::Bool;
    let parking = match *depth.carried {
        [] => after.next().is_none().then_some(Parking::Nothing)?,
        _ if f.walk(depth.body).any(|inst| inst.op.writes().is_some()) => return None,
        [first, ..] => {
            let output = after.filter(|_| depth.carried.len() == 1).find_map(|inst| {
                let (array, position) = (inst.op.writes()?, polynomials.of(inst.args[0]));
                let is_free = !read.contains(&array) && f.array(array).elem == f.elem(first);
                (is_free && position.atoms().all(is_known))
                    .then_some(Parking::Output(array, position))
            });
            let fits = depth.carried.len() <= MAX_PARKED && depth.carried.iter().all(can_park);
            output.or(fits.then_some(Parking::Scratch))?
        }
    };
    // The lanes of a loop around the panels would share them.
    let gains = !operands.is_empty() && !band[..outside].iter().any(|&l| is_demanded(l));
    gains.then_some(Shape { band, outside, depth, operands, parking })
}

/// The block and tile that are being emitted.
#[derive(Clone)]
struct Current<'a> {
    piece: Piece<'a>,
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
    strip_rows: u32,
    /// The elements of each array for carried values.
    parked: u32,
    block: Option<Current<'a>>,
}

impl<'a> Packer<'_, 'a> {
    fn in_panel(&mut self, current: &Current<'a>) -> Value {
        self.in_tile(current, self.shape.depth, current.piece.bounds[0])
    }

    /// The position in an array with the tile's columns, and a line for each iteration of `l` from `first`.
    fn in_tile(&mut self, current: &Current<'a>, l: Loop<'a>, first: Value) -> Value {
        let (rw, shape) = (&mut self.rw, self.shape);
        let (counter, column) = (rw.get(l.counter), rw.get(shape.band[shape.outside].counter));
        let (line, across) = (
            rw.b.op(Op::Sub, &[counter, first]),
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
            .operands
            .iter()
            .enumerate()
            .map(|(k, operand)| {
                scratch(
                    &mut self.rw.b,
                    format!("panel{k}"),
                    f.elem(operand.last().result()),
                    self.capacity,
                )
            })
            .collect();

        let mut open = around_scratch(&mut self.rw, &shape.band[..shape.outside]);
        let (rw, is_on_stack) = (&mut self.rw, matches!(shape.parking, Parking::Scratch));
        let blocks = |rw: &mut Rewriter<'_>| pieces(rw, shape.depth, lines, 1, 1);
        let outermost = (!is_on_stack).then(|| blocks(rw));
        let height = if is_on_stack {
            let parked = rw.b.index((self.parked / STRIP_MULTIPLE).into());
            let multiples = rw.b.op(Op::Div, &[parked, width]);
            rw.b.op_int(Op::Mul, multiples, STRIP_MULTIPLE.into())
        } else {
            rw.b.index(self.strip_rows.into())
        };
        let (strips, strip) = pieces(rw, rows, height, 0, 1);
        let (tiles, [first_column, end]) =
            pieces(rw, columns, width, 0, (trips(f, columns) as u32).div_ceil(nominal));
        let (blocks, depths) = outermost.unwrap_or_else(|| blocks(rw));
        let expected_trips = NOMINAL_TRIPS as u32;
        let piece = Piece { l: shape.depth, bounds: depths, expected_trips, parking: Vec::new() };
        let mut current = Current { piece, first_column, width, panels };
        open.extend(if is_on_stack { [strips, tiles, blocks] } else { [blocks, strips, tiles] });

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
        current.piece.parking = match &shape.parking {
            Parking::Nothing => Vec::new(),
            Parking::Output(array, at) => vec![(*array, self.rw.evaluate(at))],
            Parking::Scratch => {
                let at = self.in_tile(&current, rows, strip[0]);
                parking_arrays(&mut self.rw, shape.depth, self.parked, at)
            }
        };
        self.block = Some(current.clone());
        statements(self, &shape.band);
        current.piece.park(&mut self.rw);
        open.into_iter().rev().for_each(|l| l.close(&mut self.rw));
        set_finished(&mut self.rw, shape.band[0]);
    }

    /// Copies the first `count` columns of the current block into the panels.
    fn fill(&mut self, current: &Current<'a>, count: Value, expected: u32) {
        let (shape, rw) = (self.shape, &mut self.rw);
        let (columns, plain) = (shape.band[shape.outside], LoopInfo::default());
        let lines = Open::new(rw, shape.depth, current.piece.bounds, LoopInfo::scalar(None));
        let info = LoopInfo { is_independent: true, expected_trips: Some(expected), ..plain };
        let bounds = [rw.b.index(0), count];
        let line = Open::new(rw, columns, bounds, info);
        let column = rw.b.op(Op::Add, &[current.first_column, line.counter]);
        rw.set(columns.counter, column);
        for (operand, &panel) in shape.operands.iter().zip(&current.panels) {
            let (value, to) = (operand.compute(&mut self.rw), self.in_panel(current));
            self.rw.b.effect(Op::Store(panel), &[to, value]);
        }
        [line, lines].into_iter().for_each(|l| l.close(&mut self.rw));
    }
}

impl<'a> Rewrite<'a> for Packer<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let operands = &self.shape.operands;
        let packed = operands.iter().position(|operand| std::ptr::eq(operand.last(), inst));
        if let Some(scale) =
            operands.iter().filter_map(Operand::scale).find(|it| std::ptr::eq(it.product, inst))
        {
            let unscaled = self.rw.get(scale.unscaled);
            return self.rw.set(inst.result(), unscaled);
        }
        match (self.block.clone(), packed) {
            _ if std::ptr::eq(inst, self.shape.band[0].inst) => self.nest(),
            (Some(current), _) if std::ptr::eq(inst, self.shape.depth.inst) => {
                current.piece.run(self)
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
