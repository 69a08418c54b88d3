//! Arrays and their parts, as the IR's self-checking views.

use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{self, Element, Extent, Step};

use super::Lowering;
use super::flow::Flow;
use super::variables::Slot;
use crate::ir::{Array, ArrayId, FpFlags, Op, Scalar, Span, Storage, Type, Value, ViewOp};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub value: Value,
    pub array: ArrayId,
    /// The name of a kernel's array of `index`, whose elements callers see as `usize`.
    pub usize_array: Option<&'a str>,
}

/// One element that is about to be read or written.
pub struct Access<'a> {
    pub view: View<'a>,
    /// The view, and then the subscripts.
    operands: Vec<Value>,
    span: Span,
}

/// What an array's name stands for. A view cannot be yielded, so where flattening has closed the
/// block that made it, it is made again.
#[derive(Clone)]
pub struct ArrayBinding<'a> {
    view: View<'a>,
    /// The depth and number of that block.
    block: (usize, u32),
    recipe: Recipe<'a>,
}

#[derive(Clone)]
pub enum Recipe<'a> {
    /// Lasts as long as its function.
    Param,
    Local(&'a [u64]),
    /// With the operands of its steps.
    Part(&'a typed::View, Vec<Slot>),
}

impl<'a> Lowering<'a> {
    fn view_op(&mut self, op: ViewOp, view: View<'a>, operands: &[Value], rank: u32) -> View<'a> {
        let ty = Type::View(self.b.elem(view.value), rank);
        self.b.flags = FpFlags::empty();
        View { value: self.b.typed(Op::View(op), &[&[view.value], operands].concat(), ty), ..view }
    }

    fn rank(&self, view: View) -> u32 {
        if let Type::View(_, rank) = self.b.ty(view.value) { rank } else { 0 }
    }

    pub(super) fn whole(&mut self, array: ArrayId) -> View<'a> {
        let ty = Type::View(self.b.array(array).elem, 1);
        self.b.flags = FpFlags::empty();
        View {
            value: self.b.typed(Op::View(ViewOp::Whole(array)), &[], ty),
            array,
            usize_array: None,
        }
    }

    pub(super) fn with_shape(&mut self, array: ArrayId, shape: &[u64]) -> View<'a> {
        let whole = self.whole(array);
        if shape.len() == 1 {
            return whole;
        }
        let extents: Vec<_> = shape.iter().map(|&extent| self.b.index(extent as i64)).collect();
        self.view_op(ViewOp::Shape { strided: 0 }, whole, &extents, shape.len() as u32)
    }

    pub(super) fn flattened(&mut self, view: View<'a>) -> View<'a> {
        if self.rank(view) == 1 {
            return view;
        }
        let len = self.len(view);
        self.view_op(ViewOp::Shape { strided: 0 }, view, &[len], 1)
    }

    pub(super) fn len(&mut self, view: View) -> Value {
        let is_whole = self.b.operands::<0>(view.value, &Op::View(ViewOp::Whole(view.array)));
        match is_whole.and(self.b.array(view.array).fixed_len()) {
            Some(len) => self.b.index(len.into()),
            None => self.b.typed(Op::View(ViewOp::Len), &[view.value], Type::INDEX),
        }
    }

    pub(super) fn bind_array(&mut self, id: typed::ArrayId, view: View<'a>, recipe: Recipe<'a>) {
        let depth = self.open_blocks.len() - 1;
        self.frame.arrays[id] =
            Some(ArrayBinding { view, block: (depth, self.open_blocks[depth]), recipe });
    }

    pub(super) fn named(&mut self, array: typed::Array) -> View<'a> {
        let id = match array {
            typed::Array::Named(id) => id,
            typed::Array::Table(id) => {
                let table = &self.program.tables[id];
                let array = *self.table_arrays.entry(id).or_insert_with(|| {
                    let storage = Storage::Constant(self.tables[id].clone());
                    self.b.add_array(Array {
                        name: table.name.clone(),
                        elem: table.element.scalar(),
                        storage,
                    })
                });
                return self.with_shape(array, &table.shape);
            }
        };
        let ArrayBinding { view, block: (depth, number), recipe } =
            self.frame.arrays[id].clone().expect("an array is declared before its uses");
        let view = match &recipe {
            _ if self.open_blocks.get(depth) == Some(&number) => return view,
            Recipe::Param => return view,
            Recipe::Local(shape) => self.with_shape(view.array, shape),
            Recipe::Part(source, slots) => {
                let operands: Vec<_> = slots.iter().map(|&slot| self.variables.get(slot)).collect();
                with_stack(|| self.take_steps(source, &operands))
            }
        };
        self.bind_array(id, view, recipe);
        view
    }

    pub(super) fn view(&mut self, source: &'a typed::View) -> Flow<View<'a>> {
        let operands = self.step_operands(source)?;
        Ok(self.take_steps(source, &operands))
    }

    /// Gives the variables that the name depends on.
    pub(super) fn name_view(
        &mut self,
        id: typed::ArrayId,
        source: &'a typed::View,
    ) -> Flow<Vec<Slot>> {
        let operands = self.step_operands(source)?;
        let view = self.take_steps(source, &operands);
        let slots: Vec<_> =
            operands.into_iter().map(|value| self.variables.declare_new(value)).collect();
        self.bind_array(id, view, Recipe::Part(source, slots.clone()));
        Ok(slots)
    }

    fn step_operands(&mut self, source: &'a typed::View) -> Flow<Vec<Value>> {
        let operands = source.steps.iter().flat_map(|step| match step {
            Step::Row(subscript) => [Some(subscript), None],
            Step::Range { start, end, .. } => [start.as_ref(), end.as_ref()],
        });
        operands.flatten().map(|operand| self.scalar(operand)).collect()
    }

    fn take_steps(&mut self, source: &'a typed::View, operands: &[Value]) -> View<'a> {
        self.stand_at(source.span, FpFlags::empty());
        let mut view = self.named(source.array);
        self.stand_at(source.span, FpFlags::empty());
        let mut operands = operands.iter().copied();
        for step in &source.steps {
            let rank = self.rank(view);
            let Step::Range { start, end, inclusive } = step else {
                view = self.view_op(ViewOp::Row, view, operands.next().as_slice(), rank - 1);
                continue;
            };
            let [start, end] =
                [start, end].map(|bound| bound.as_ref().and_then(|_| operands.next()));
            if start.or(end).is_none() {
                continue;
            }
            let start = start.unwrap_or_else(|| self.b.index(0));
            let end = match end {
                Some(last) if *inclusive => self.one_past(last),
                Some(end) => end,
                None => self.first_extent(view),
            };
            view = self.view_op(ViewOp::Slice, view, &[start, end], rank);
        }
        view
    }

    /// `last + 1`, still out of range if `last` is beyond every array.
    fn one_past(&mut self, mut last: Value) -> Value {
        if self.b.elem(last) == Scalar::U64 {
            last = self.b.op_int(Op::Min, last, i64::MAX.into());
        }
        let last = self.b.convert(last, Scalar::I64);
        self.b.op_int(Op::Add, last, 1)
    }

    /// Reads it off the operations that made the view.
    fn first_extent(&mut self, view: View) -> Value {
        let (mut value, mut axis) = (view.value, 0);
        loop {
            let inst = self.b.def(value).expect("an instruction makes each view");
            let extent = match inst.op {
                _ if axis == 0 && self.rank(view) == 1 => return self.len(view),
                Op::View(ViewOp::Shape { .. }) => inst.args[1 + axis],
                Op::View(ViewOp::Slice) if axis == 0 => {
                    let bounds = [inst.args[2], inst.args[1]]
                        .map(|bound| self.b.convert(bound, Scalar::I64));
                    self.b.op(Op::Sub, &bounds)
                }
                _ => {
                    axis += usize::from(inst.op == Op::View(ViewOp::Row));
                    value = inst.args[0];
                    continue;
                }
            };
            return extent;
        }
    }

    pub(super) fn bind_array_param(
        &mut self,
        id: typed::ArrayId,
        extents: &'a [Extent],
        view: View<'a>,
    ) -> Flow<()> {
        let typed::Named { name, span, .. } = &self.frame.function.arrays[id];
        let strides = extents.iter().filter_map(|extent| extent.stride.as_ref());
        let mut operands = Vec::new();
        self.extent_of = Some(name);
        for expr in extents.iter().map(|extent| &extent.len).chain(strides) {
            let value = self.scalar(expr)?;
            self.stand_at(expr.span, FpFlags::empty());
            self.check_extent_conversion(value, Scalar::I64);
            operands.push(self.b.convert(value, Scalar::I64));
        }
        self.extent_of = None;
        self.stand_at(*span, FpFlags::empty());
        let rank = extents.len() as u32;
        let strided =
            extents.iter().rev().fold(0, |bits, each| bits << 1 | u32::from(each.stride.is_some()));
        let view = match rank {
            0 => self.flattened(view),
            _ => self.view_op(ViewOp::Shape { strided }, view, &operands, rank),
        };
        self.bind_array(id, view, Recipe::Param);
        Ok(())
    }

    pub(super) fn access(&mut self, element: &'a Element) -> Flow<Access<'a>> {
        let view = self.view(&element.view)?;
        let operands = [vec![view.value], self.scalars(&element.subscripts)?].concat();
        Ok(Access { view, operands, span: element.view.span })
    }

    pub(super) fn get(&mut self, access: &Access) -> Value {
        self.stand_at(access.span, FpFlags::empty());
        let value =
            self.b.typed(Op::View(ViewOp::Get), &access.operands, self.b.elem(access.view.value));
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

    pub(super) fn set(&mut self, access: &Access, value: Value) {
        self.stand_at(access.span, FpFlags::empty());
        if let Some(name) = access.view.usize_array {
            let fits = self.is_not_negative(value);
            self.check(
                fits,
                &["the `index` ", &format!(" is negative, so `{name}` cannot hold it")],
                &[value],
            );
        }
        self.b.effect(Op::View(ViewOp::Set), &[&access.operands[..], &[value]].concat());
    }
}
