//! Arrays and their parts, as the IR's self-checking views.

use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{self, Leaf, Step};

use super::Lowering;
use super::flow::Flow;
use super::variables::Slot;
use crate::ir::{Array, ArrayId, FpFlags, Op, Scalar, Shape, Span, Storage, Type, Value, ViewOp};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub value: Value,
    pub array: ArrayId,
    /// The name of a kernel's parameter whose `index` elements callers see as `usize`.
    pub usize_array: Option<&'a str>,
}

/// What a leaf in memory stands for. A view cannot be yielded, so where flattening has closed the
/// block that made it, it is made again.
#[derive(Clone)]
pub struct ArrayBinding<'a> {
    view: View<'a>,
    /// The depth and number of that block.
    block: (usize, u32),
    pub recipe: Recipe<'a>,
}

#[derive(Clone)]
pub enum Recipe<'a> {
    /// Lasts as long as its function.
    Param,
    Local(&'a [u64]),
    /// The extents that are known at run time, and then the others.
    Allocated(Vec<Slot>, &'a [u64]),
    /// One leaf of the view, with the operands of its steps.
    Part(&'a typed::View, Leaf, Vec<Slot>),
}

impl<'a> Lowering<'a> {
    pub(super) fn view_op(
        &mut self,
        op: ViewOp,
        view: View<'a>,
        operands: &[Value],
        rank: u32,
    ) -> View<'a> {
        let ty = Type::View(self.b.elem(view.value), rank);
        View { value: self.b.typed(Op::View(op), &[&[view.value], operands].concat(), ty), ..view }
    }

    pub(super) fn rank(&self, view: View) -> u32 {
        self.b.ty(view.value).rank()
    }

    /// The result of `op`, which makes a first view of `array`.
    pub(super) fn first_view(&mut self, op: ViewOp, array: ArrayId, rank: u32) -> View<'a> {
        let ty = Type::View(self.b.array(array).elem, rank);
        View { value: self.b.typed(Op::View(op), &[], ty), array, usize_array: None }
    }

    pub(super) fn with_shape(&mut self, array: ArrayId, shape: &[u64]) -> View<'a> {
        let whole = self.first_view(ViewOp::Whole(array), array, 1);
        let extents: Vec<_> = shape.iter().map(|&extent| self.b.index(extent as i64)).collect();
        match shape.len() as u32 {
            0 => self.first_row(whole),
            1 => whole,
            rank => self.view_op(ViewOp::Shape(Shape::default()), whole, &extents, rank),
        }
    }

    pub(super) fn first_row(&mut self, view: View<'a>) -> View<'a> {
        let zero = self.b.index(0);
        self.view_op(ViewOp::Row { axis: 0 }, view, &[zero], self.rank(view) - 1)
    }

    /// The product of the view's first extents.
    pub(super) fn len(&mut self, view: View, axes: u32) -> Value {
        if axes < self.rank(view) {
            let one = self.b.index(1);
            return (0..axes).fold(one, |product, axis| {
                let extent = self.extent(view, axis);
                self.b.op(Op::Mul, &[product, extent])
            });
        }
        let is_whole = self.b.operands::<0>(view.value, &Op::View(ViewOp::Whole(view.array)));
        match is_whole.and(self.b.array(view.array).fixed_len()) {
            Some(len) => self.b.index(len.into()),
            None => self.measure(ViewOp::Len, view),
        }
    }

    pub(super) fn extent(&mut self, view: View, axis: u32) -> Value {
        if self.rank(view) == 1 {
            self.len(view, 1)
        } else {
            self.measure(ViewOp::Extent { axis }, view)
        }
    }

    pub(super) fn measure(&mut self, op: ViewOp, view: View) -> Value {
        self.b.typed(Op::View(op), &[view.value], Type::INDEX)
    }

    pub(super) fn bind_array(&mut self, leaf: Leaf, view: View<'a>, recipe: Recipe<'a>) {
        let depth = self.open_blocks.len() - 1;
        self.frame
            .arrays
            .insert(leaf, ArrayBinding { view, block: (depth, self.open_blocks[depth]), recipe });
    }

    pub(super) fn named(&mut self, leaf: Leaf) -> View<'a> {
        if let Leaf::Table(id) = leaf {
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
        let ArrayBinding { view, block: (depth, number), recipe } =
            self.frame.arrays[&leaf].clone();
        let view = match &recipe {
            _ if self.open_blocks.get(depth) == Some(&number) => return view,
            Recipe::Param => return view,
            Recipe::Local(shape) => self.with_shape(view.array, shape),
            Recipe::Allocated(extents, shape) => self.view_again(view.array, extents, shape),
            Recipe::Part(source, whole, slots) => {
                let operands: Vec<_> = slots.iter().map(|&slot| self.variables.get(slot)).collect();
                with_stack(|| self.take_steps(*whole, &source.steps, &operands, source.span))
            }
        };
        self.bind_array(leaf, view, recipe);
        view
    }

    /// Gives each name whose view is at hand the view that `replace` makes of it.
    pub(super) fn replace_views(&mut self, mut replace: impl FnMut(&mut Self, Value) -> Value) {
        let is_at_hand = |binding: &ArrayBinding| {
            matches!(binding.recipe, Recipe::Param)
                || self.open_blocks.get(binding.block.0) == Some(&binding.block.1)
        };
        let bindings = self.frame.arrays.iter().filter(|(_, binding)| is_at_hand(binding));
        let mut bindings: Vec<_> =
            bindings.map(|(&leaf, binding)| (leaf, binding.clone())).collect();
        bindings.sort_by_key(|(_, binding)| binding.view.value);
        for (leaf, mut binding) in bindings {
            binding.view.value = replace(self, binding.view.value);
            self.frame.arrays.insert(leaf, binding);
        }
    }

    /// See [`typed::StatementKind::CheckCopy`].
    pub(super) fn check_copy(
        &mut self,
        [to, from]: &'a [typed::View; 2],
        axes: u32,
        disjoint: &[usize],
        span: Span,
    ) -> Flow<()> {
        let (to, from) = (self.views(to, to.leaves.len())?, self.views(from, from.leaves.len())?);
        self.stand_at(span, FpFlags::empty());
        for axis in 0..axes {
            let extents = [from[0], to[0]].map(|view| self.extent(view, axis));
            let agree = self.b.op(Op::Eq, &extents);
            self.check(
                agree,
                &["the source's length is ", ", but the destination's is ", ""],
                &extents,
            );
        }
        for &leaf in disjoint {
            self.b.effect(Op::View(ViewOp::Disjoint), &[to[leaf].value, from[leaf].value]);
        }
        Ok(())
    }

    /// A view of each of so many of the first leaves.
    pub(super) fn views(&mut self, source: &'a typed::View, leaves: usize) -> Flow<Vec<View<'a>>> {
        let operands = self.step_operands(source)?;
        let each = source.leaves[..leaves]
            .iter()
            .map(|&leaf| self.take_steps(leaf, &source.steps, &operands, source.span));
        Ok(each.collect())
    }

    /// Gives the variables that the name depends on.
    pub(super) fn name_view(
        &mut self,
        ids: &[typed::ArrayId],
        source: &'a typed::View,
    ) -> Flow<Vec<Slot>> {
        let operands = self.step_operands(source)?;
        let slots: Vec<_> =
            operands.iter().map(|&value| self.variables.declare_new(value)).collect();
        for (&id, &leaf) in ids.iter().zip(&source.leaves) {
            let view = self.take_steps(leaf, &source.steps, &operands, source.span);
            self.bind_array(Leaf::Array(id), view, Recipe::Part(source, leaf, slots.clone()));
        }
        Ok(slots)
    }

    /// Runs all of the code in a view.
    pub(super) fn step_operands(&mut self, source: &'a typed::View) -> Flow<Vec<Value>> {
        if let Some(setup) = &source.setup {
            self.statement(setup, &mut Default::default())?;
        }
        let operands = source.steps.iter().flat_map(|step| match step {
            Step::Row { subscript, .. } => [Some(subscript), None],
            Step::Range { start, end, .. } => [start.as_ref(), end.as_ref()],
        });
        operands.flatten().map(|operand| self.scalar(operand)).collect()
    }

    pub(super) fn take_steps(
        &mut self,
        leaf: Leaf,
        steps: &[Step],
        operands: &[Value],
        span: Span,
    ) -> View<'a> {
        self.stand_at(span, FpFlags::empty());
        let mut view = self.named(leaf);
        self.stand_at(span, FpFlags::empty());
        let mut operands = operands.iter().copied();
        for step in steps {
            let rank = self.rank(view);
            view = match *step {
                Step::Row { axis, .. } => self.view_op(
                    ViewOp::Row { axis: axis as u32 },
                    view,
                    operands.next().as_slice(),
                    rank - 1,
                ),
                Step::Range { start: None, end: None, .. } => view,
                Step::Range { axis, ref start, ref end, inclusive } => {
                    let [start, end] =
                        [start, end].map(|bound| bound.as_ref().and_then(|_| operands.next()));
                    let start = start.unwrap_or_else(|| self.b.index(0));
                    let end = match end {
                        Some(last) if inclusive => self.one_past(last),
                        Some(end) => end,
                        None => self.extent(view, axis as u32),
                    };
                    self.view_op(ViewOp::Slice { axis: axis as u32 }, view, &[start, end], rank)
                }
            };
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
}
