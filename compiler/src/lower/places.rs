//! Reads, writes and declares the leaves of values, in variables or in memory.

use dslc_dsl::typed::{self, Expr, ExprKind, Leaf, Named, Place, Step};

use super::Lowering;
use super::arrays::{Recipe, View};
use super::flow::Flow;
use super::variables::Slot;
use crate::ir::{Array, Fence, FpFlags, Number, Op, Span, Storage, Value, ViewOp};

/// A leaf of at most this many scalars is filled or copied without a loop.
const MOST_UNROLLED: usize = 32;

/// Where one leaf of a value is.
#[derive(Clone)]
pub enum Cell<'a> {
    Variable(Slot),
    /// All of one of the program's tables.
    Table(usize),
    Memory(Access<'a>),
}

/// A view, and subscripts for its first axes.
#[derive(Clone)]
pub struct Access<'a> {
    view: View<'a>,
    subscripts: Vec<Value>,
    span: Span,
}

/// What is about to be stored in one leaf.
pub enum Source<'a> {
    Scalars(Vec<Value>),
    /// Too many to read beforehand.
    Memory(Access<'a>),
}

impl<'a> Access<'a> {
    pub fn new(view: View<'a>, span: Span) -> Self {
        Self { view, subscripts: Vec::new(), span }
    }

    pub fn row(&self, subscript: Value) -> Self {
        Self { subscripts: [&self.subscripts[..], &[subscript]].concat(), ..*self }
    }

    fn operands(&self) -> Vec<Value> {
        [&[self.view.value], &self.subscripts[..]].concat()
    }
}

pub fn count(shape: &[u64]) -> usize {
    shape.iter().product::<u64>() as usize
}

/// Deals the scalars of a value out to leaves of these shapes.
pub fn deal<'a, 's>(
    scalars: &mut impl Iterator<Item = Value>,
    shapes: impl Iterator<Item = &'s [u64]>,
) -> Vec<Source<'a>> {
    shapes.map(|shape| Source::Scalars(scalars.by_ref().take(count(shape)).collect())).collect()
}

pub fn declaration(function: &typed::Function, leaf: Leaf) -> &Named {
    match leaf {
        Leaf::Variable(id) => &function.variables[id],
        Leaf::Array(id) => &function.arrays[id],
        Leaf::Table(_) => unreachable!("no function declares a table"),
    }
}

impl<'a> Lowering<'a> {
    fn slot_of(&self, leaf: Leaf) -> Option<Slot> {
        let Leaf::Variable(id) = leaf else { return None };
        (!self.frame.function.variables[id].is_borrowed).then(|| self.slot(id))
    }

    pub(super) fn whole_cell(&mut self, leaf: Leaf) -> Cell<'a> {
        match (leaf, self.slot_of(leaf)) {
            (_, Some(slot)) => Cell::Variable(slot),
            (Leaf::Table(id), _) if self.tables[id].len() <= MOST_UNROLLED => Cell::Table(id),
            _ => Cell::Memory(Access::new(self.named(leaf), self.b.span)),
        }
    }

    pub(super) fn cells(&mut self, Place { view, .. }: &'a Place) -> Flow<Vec<Cell<'a>>> {
        let mut operands = self.step_operands(view)?;
        // The last rows are left to the accesses themselves.
        let rows = view
            .steps
            .iter()
            .rev()
            .take_while(|step| matches!(step, Step::Row { axis: 0, .. }))
            .count();
        let (steps, subscripts) =
            (&view.steps[..view.steps.len() - rows], operands.split_off(operands.len() - rows));
        let cells = view.leaves.iter().map(|&leaf| {
            if view.steps.is_empty() {
                self.stand_at(view.span, FpFlags::empty());
                return self.whole_cell(leaf);
            }
            let (subscripts, span) = (subscripts.clone(), view.span);
            Cell::Memory(Access {
                view: self.take_steps(leaf, steps, &operands, span),
                subscripts,
                span,
            })
        });
        Ok(cells.collect())
    }

    /// The scalars of a leaf of this shape, where the source names it.
    pub(super) fn read(&mut self, cell: &Cell<'a>, shape: &[u64]) -> Vec<Value> {
        match cell {
            Cell::Variable(slot) => vec![self.variables.read(*slot)],
            Cell::Table(id) => {
                self.tables[*id].iter().map(|&number| self.b.number(number.ty(), number)).collect()
            }
            Cell::Memory(access) => {
                self.array_reads.insert(access.view.array, self.variables.tick());
                self.get_all(access, shape)
            }
        }
    }

    pub(super) fn is_read_since(&self, cell: &Cell, time: u32) -> bool {
        match cell {
            Cell::Variable(slot) => self.variables.is_read_since(*slot, time),
            Cell::Table(_) => false,
            Cell::Memory(access) => {
                self.array_reads.get(&access.view.array).is_some_and(|&read| read >= time)
            }
        }
    }

    pub(super) fn source(&mut self, cell: Cell<'a>, shape: &[u64]) -> Source<'a> {
        match cell {
            Cell::Memory(access) if count(shape) > MOST_UNROLLED => Source::Memory(access),
            _ => Source::Scalars(self.read(&cell, shape)),
        }
    }

    /// What `value` gives to leaves of these shapes.
    pub(super) fn sources<'s>(
        &mut self,
        value: &'a Expr,
        shapes: impl Iterator<Item = &'s [u64]>,
    ) -> Flow<Vec<Source<'a>>> {
        if let ExprKind::Copy(place) = &value.kind {
            return Ok(self
                .cells(place)?
                .into_iter()
                .zip(shapes)
                .map(|(cell, shape)| self.source(cell, shape))
                .collect());
        }
        Ok(deal(&mut self.values(value)?.into_iter(), shapes))
    }

    pub(super) fn fenced(&mut self, fence: Fence, source: Source<'a>) -> Source<'a> {
        let Source::Scalars(values) = source else { return source };
        Source::Scalars(values.into_iter().map(|value| self.fence(fence, value)).collect())
    }

    /// Makes a variable or a local array. Gives the slot of a variable that is not in memory.
    pub(super) fn declare(&mut self, leaf: Leaf, source: Source<'a>) -> Option<Slot> {
        if let (Some(slot), Source::Scalars(values)) = (self.slot_of(leaf), &source) {
            self.variables.declare(slot, values[0]);
            return Some(slot);
        }
        let Named { name, ty, shape, is_assigned, .. } = declaration(self.frame.function, leaf);
        let constants: Option<Vec<Number>> = match &source {
            Source::Scalars(values) => values.iter().map(|&value| self.b.constant(value)).collect(),
            Source::Memory(_) => None,
        };
        // Local arrays are zero on entry, and outside loops this is the first use.
        let is_zero = self.loop_depth == 0
            && constants.as_ref().is_some_and(|all| all.iter().all(|n| n.bits() == 0));
        let (storage, is_filled) = match constants {
            Some(constants) if !is_assigned => (Storage::Constant(constants.into()), true),
            _ => (Storage::Local { len: count(shape) as u32 }, is_zero),
        };
        let array = self.b.add_array(Array { name: name.clone(), elem: ty.scalar(), storage });
        let view = self.with_shape(array, shape);
        self.bind_array(leaf, view, Recipe::Local(shape));
        if !is_filled {
            self.write(&Cell::Memory(Access::new(view, self.b.span)), shape, source);
        }
        None
    }

    pub(super) fn declare_scalar(&mut self, variable: typed::VariableId, value: Value) {
        self.declare(Leaf::Variable(variable), Source::Scalars(vec![value]));
    }

    pub(super) fn write(&mut self, cell: &Cell<'a>, shape: &[u64], source: Source<'a>) {
        match (cell, source) {
            (Cell::Variable(slot), Source::Scalars(values)) => self.variables.set(*slot, values[0]),
            (Cell::Memory(to), Source::Memory(from)) => self.copy(to, &from, shape),
            (Cell::Memory(to), Source::Scalars(values)) => {
                let is_whole = self.b.array(to.view.array).fixed_len() == Some(values.len() as u32);
                if !is_whole || shape.len() < 2 || !self.is_plain_view(to) {
                    return self.fill(to, shape, &values);
                }
                // One loop will do for all the axes that repeat.
                let mut periods = (0..=shape.len()).rev().map(|axis| count(&shape[axis..]).max(1));
                let period = periods.find(|&period| repeats(&values, period)).unwrap_or(1);
                let shape = [(values.len() / period) as u64, period as u64];
                let view = self.with_shape(to.view.array, &shape);
                self.fill(&Access::new(view, to.span), &shape, &values);
            }
            _ => unreachable!("a table is not written, and a variable is one scalar"),
        }
    }

    /// Whether the access has no subscripts yet, and its view no strides and no parts left out.
    fn is_plain_view(&self, access: &Access) -> bool {
        let made_by = self
            .b
            .def(access.view.value)
            .filter(|inst| inst.op == Op::View(ViewOp::Shape(Default::default())));
        let whole = Op::View(ViewOp::Whole(access.view.array));
        access.subscripts.is_empty()
            && made_by.is_some_and(|inst| self.b.operands::<0>(inst.args[0], &whole).is_some())
    }

    fn fill(&mut self, to: &Access<'a>, shape: &[u64], values: &[Value]) {
        let Some((&extent, inner)) = shape.split_first() else { return self.set(to, values[0]) };
        let row = count(inner).max(1);
        if values.len() > MOST_UNROLLED && extent > 1 && repeats(values, row) {
            return self
                .for_each_row(extent, |this, k| this.fill(&to.row(k), inner, &values[..row]));
        }
        for (k, values) in (0..).zip(values.chunks(row)) {
            let k = self.b.index(k);
            self.fill(&to.row(k), inner, values);
        }
    }

    fn copy(&mut self, to: &Access<'a>, from: &Access<'a>, shape: &[u64]) {
        if count(shape) <= MOST_UNROLLED {
            let values = self.get_all(from, shape);
            return self.fill(to, shape, &values);
        }
        self.for_each_row(shape[0], |this, k| this.copy(&to.row(k), &from.row(k), &shape[1..]));
    }

    fn for_each_row(&mut self, extent: u64, body: impl FnOnce(&mut Self, Value)) {
        let (extent, span) = (self.b.index(extent as i64), self.b.span);
        self.repeat(extent, &[], |this, params| {
            body(this, params[0]);
            this.b.span = span;
            Vec::new()
        });
    }

    fn get_all(&mut self, access: &Access<'a>, shape: &[u64]) -> Vec<Value> {
        let Some((&extent, inner)) = shape.split_first() else { return vec![self.get(access)] };
        let rows = (0..extent as i64).flat_map(|k| {
            let k = self.b.index(k);
            self.get_all(&access.row(k), inner)
        });
        rows.collect()
    }

    fn get(&mut self, access: &Access) -> Value {
        self.stand_at(access.span, FpFlags::empty());
        let value =
            self.b.typed(Op::View(ViewOp::Get), &access.operands(), self.b.elem(access.view.value));
        if let Some(name) = access.view.usize_array {
            let fits = self.is_not_negative(value);
            self.check(
                fits,
                &[&format!("an element of `{name}` is negative, or too large for `index`")],
                &[],
            );
        }
        value
    }

    fn set(&mut self, access: &Access, value: Value) {
        self.stand_at(access.span, FpFlags::empty());
        if let Some(name) = access.view.usize_array {
            let fits = self.is_not_negative(value);
            self.check(
                fits,
                &["the `index` ", &format!(" is negative, so `{name}` cannot hold it")],
                &[value],
            );
        }
        self.b.effect(Op::View(ViewOp::Set), &[access.operands(), vec![value]].concat());
    }
}

fn repeats(values: &[Value], period: usize) -> bool {
    values.iter().skip(period).eq(&values[..values.len().saturating_sub(period)])
}
