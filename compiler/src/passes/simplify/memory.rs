//! Store-to-load forwarding and redundant load elimination: what the arrays are known to hold.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::passes::support::{LoopWrites, loop_writes};

/// The most elements that are remembered of one array, which keeps the pass linear.
/// It covers an 8 by 8 block, whose columns are then all regrouped alike.
const MOST_CELLS: usize = 64;

pub struct Memory<'a> {
    source: &'a Function,
    polynomials: OnceCell<Polynomials<'a>>,
    /// A number for each polynomial that a position has without its constant term.
    bases: FxHashMap<Polynomial, usize>,
    places: FxHashMap<Value, (usize, i64)>,
    cells: Vec<Vec<Cell>>,
    made: usize,
    writes: LoopWrites,
}

/// What is known at one point.
pub struct Snapshot(Vec<Vec<Cell>>);

#[derive(Clone, Copy)]
struct Cell {
    position: Position,
    mask: Option<Value>,
    value: Value,
    serial: usize,
}

/// An access's position, as a value of the source function and of the new one.
#[derive(Clone, Copy)]
struct Position {
    old: Value,
    new: Value,
}

impl Position {
    fn of(rw: &mut Rewriter<'_>, access: &Inst) -> Self {
        Self { old: access.args[0], new: rw.get(access.args[0]) }
    }
}

impl<'a> Memory<'a> {
    pub fn new(source: &'a Function) -> Self {
        let (bases, places) = Default::default();
        let cells = vec![Vec::new(); source.arrays.len()];
        Self {
            source,
            polynomials: OnceCell::new(),
            bases,
            places,
            cells,
            made: 0,
            writes: loop_writes(source),
        }
    }

    /// A point to come back to with [`Self::forget_since`]. What is overwritten stays forgotten.
    pub fn mark(&self) -> usize {
        self.made
    }

    pub fn forget_since(&mut self, mark: usize) {
        if mark < self.made {
            self.cells.iter_mut().for_each(|cells| cells.retain(|cell| cell.serial < mark));
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.cells.clone())
    }

    /// Goes back to `snapshot`, and gives what was known instead.
    pub fn restore(&mut self, snapshot: Snapshot) -> Snapshot {
        Snapshot(std::mem::replace(&mut self.cells, snapshot.0))
    }

    /// Keeps only what is known on the `other` path too.
    pub fn join(&mut self, other: &Snapshot) {
        for (cells, others) in self.cells.iter_mut().zip(&other.0) {
            cells.retain(|cell| others.iter().any(|other| other.serial == cell.serial));
        }
    }

    /// Forgets what an earlier iteration may have overwritten.
    pub fn enter_loop(&mut self, it: &Loop<'_>) {
        for &array in &self.writes[&it.counter] {
            overwrite(self.source, &mut self.cells, array);
        }
    }

    /// The value that `load` would give.
    pub fn recall(&mut self, rw: &mut Rewriter<'_>, array: ArrayId, load: &Inst) -> Option<Value> {
        let (position, ty) = (Position::of(rw, load), self.source.ty(load.result()));
        if let (Storage::Constant(table), Type::Scalar(_), Some(at), 1) = (
            &self.source.array(array).storage,
            ty,
            rw.b.int_constant(position.new),
            load.args.len(),
        ) {
            return Some(rw.b.number(ty, *table.get(usize::try_from(at).ok()?)?));
        }
        let mask = load.args.get(1).map(|&mask| rw.get(mask));
        let cells = self.cells[array.0 as usize].clone();
        let mut fitting =
            cells.iter().rev().filter(|cell| cell.mask == mask && rw.b.ty(cell.value) == ty);
        let found = fitting.find(|cell| self.distance(&rw.b, cell.position, position) == Some(0));
        found.map(|cell| cell.value)
    }

    /// Notes that the source's `value` is at the position of `access`.
    pub fn remember(&mut self, rw: &mut Rewriter<'_>, array: ArrayId, access: &Inst, value: Value) {
        let is_load = access.op.reads().is_some();
        let mask = access.args.get(1).filter(|_| is_load).map(|&mask| rw.get(mask));
        let cells = &mut self.cells[array.0 as usize];
        if cells.len() == MOST_CELLS {
            cells.remove(0);
        }
        cells.push(Cell {
            position: Position::of(rw, access),
            mask,
            value: rw.get(value),
            serial: self.made,
        });
        self.made += 1;
    }

    pub fn note_write(&mut self, rw: &mut Rewriter<'_>, inst: &Inst) {
        let Some(array) = inst.op.clobbers() else { return };
        let mut cells = overwrite(self.source, &mut self.cells, array);
        let (Op::Store(_), &[_, value]) = (&inst.op, inst.args.as_slice()) else { return };
        let most_lanes = |ty: Type| ty.lanes().map_or(1, |lanes| i64::from(lanes.at(16)));
        let (position, written) = (Position::of(rw, inst), most_lanes(self.source.ty(value)));
        cells.retain(|cell| {
            let distance = self.distance(&rw.b, cell.position, position);
            distance.is_some_and(|it| it >= most_lanes(rw.b.ty(cell.value)) || it <= -written)
        });
        self.cells[array.0 as usize] = cells;
        self.remember(rw, array, inst, value);
    }

    /// `to - from`, if that is a constant.
    fn distance(&mut self, new: &Function, from: Position, to: Position) -> Option<i64> {
        if from.new == to.new {
            return Some(0);
        }
        if let (Some(from), Some(to)) = (new.int_constant(from.new), new.int_constant(to.new)) {
            return Some((to - from) as i64);
        }
        let ((first_base, from), (second_base, to)) = (self.place(from.old), self.place(to.old));
        (first_base == second_base).then(|| to.wrapping_sub(from))
    }

    fn place(&mut self, position: Value) -> (usize, i64) {
        *self.places.entry(position).or_insert_with(|| {
            let polynomial =
                self.polynomials.get_or_init(|| Polynomials::new(self.source)).of(position);
            let (offset, fresh) = (polynomial.constant_term(), self.bases.len());
            (*self.bases.entry(polynomial.plus(offset.wrapping_neg())).or_insert(fresh), offset)
        })
    }
}

/// Takes what is known of `array`, and forgets what is known of the arrays that it may overlap.
fn overwrite(f: &Function, cells: &mut [Vec<Cell>], array: ArrayId) -> Vec<Cell> {
    let own = std::mem::take(&mut cells[array.0 as usize]);
    if f.aliasing == Aliasing::Any && f.array(array).is_param() {
        let params = f.signature.params.iter().filter_map(|param| param.array);
        params.for_each(|other| cells[other.0 as usize].clear());
    }
    own
}
