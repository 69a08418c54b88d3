//! Local arrays of run-time size.

use dslc_dsl::typed::{Allocation, Expr, Leaf};

use super::Lowering;
use super::arrays::{Recipe, View};
use super::flow::Flow;
use super::places::{Access, Cell, Source, count};
use super::variables::Slot;
use crate::ir::{
    Array, ArrayId, Fence, FpFlags, Op, Scalar, Shape, Span, Storage, Type, Value, ViewOp,
};

impl<'a> Lowering<'a> {
    /// Gives the variables that hold the extents.
    pub(super) fn allocate(
        &mut self,
        source: &'a Allocation,
        span: Span,
        flags: FpFlags,
    ) -> Flow<Vec<Slot>> {
        let function = self.frame.function;
        let name = &function.arrays[source.arrays[0].0].name;
        let item = self.values(&source.item)?;
        let (counts, declared) =
            (self.extents(name, &source.counts)?, self.extents(name, &source.declared)?);
        self.stand_at(span, flags);
        let mut item = Vec::from_iter(item.into_iter().map(|value| self.fence(Fence::Name, value)))
            .into_iter();
        self.stand_at(span, FpFlags::empty());
        self.check_counts(name, &counts, &declared);
        let extents = if declared.is_empty() { counts } else { declared };
        let slots: Vec<_> =
            extents.iter().map(|&extent| self.variables.declare_new(extent)).collect();

        for (id, shape) in &source.arrays {
            let values: Vec<_> = item.by_ref().take(count(shape)).collect();
            let elem = function.arrays[*id].ty.scalar();
            let array =
                self.b.add_array(Array { name: name.clone(), elem, storage: Storage::Dynamic });
            let fill = values.first().copied().unwrap_or_else(|| self.b.int(elem, 0));
            let all = self.with_inner(&extents, shape);
            let value = self.b.typed(
                Op::View(ViewOp::Allocate(array)),
                &[&[fill], &all[..]].concat(),
                Type::View(elem, all.len() as u32),
            );
            let view = View { value, array, usize_array: None };
            self.bind_array(Leaf::Array(*id), view, Recipe::Allocated(slots.clone(), shape));
            if values.iter().any(|&value| value != fill) {
                self.write_items(Access::new(view, span), &extents, shape, &values);
            }
        }
        Ok(slots)
    }

    /// An extent or a stride of the array `name`, as an `i64`. Overflow in it is an error.
    pub(super) fn extent_of(&mut self, name: &'a str, expr: &'a Expr) -> Flow<Value> {
        let outer = self.extent_of.replace(name);
        let value = self.scalar(expr).map(|value| {
            self.stand_at(expr.span, FpFlags::empty());
            self.check_extent_conversion(value, Scalar::I64);
            self.b.convert(value, Scalar::I64)
        });
        self.extent_of = outer;
        value
    }

    fn extents(&mut self, name: &'a str, exprs: &'a [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.extent_of(name, expr)).collect()
    }

    fn check_counts(&mut self, name: &'a str, counts: &[Value], declared: &[Value]) {
        let outer = self.extent_of.replace(name);
        let mut declared = declared.to_vec();
        if counts.len() == 1 {
            declared = Vec::from_iter(
                declared.into_iter().reduce(|a, b| self.arithmetic(Op::Mul, &[a, b])),
            );
        }
        for (&count, &extent) in
            counts.iter().zip(&declared).filter(|(count, extent)| count != extent)
        {
            let agree = self.b.op(Op::Eq, &[count, extent]);
            self.check(
                agree,
                &[&format!("the value of `{name}` has length "), ", but its type needs ", ""],
                &[count, extent],
            );
        }
        self.extent_of = outer;
    }

    fn with_inner(&mut self, extents: &[Value], shape: &[u64]) -> Vec<Value> {
        extents
            .iter()
            .copied()
            .chain(shape.iter().map(|&extent| self.b.index(extent as i64)))
            .collect()
    }

    fn write_items(&mut self, to: Access<'a>, extents: &[Value], shape: &[u64], item: &[Value]) {
        let Some((&extent, inner)) = extents.split_first() else {
            return self.write(&Cell::Memory(to), shape, Source::Scalars(item.to_vec()));
        };
        self.repeat(extent, &[], |this, params| {
            this.write_items(to.row(params[0]), inner, shape, item);
            Vec::new()
        });
    }

    /// A further view of an array that has been allocated with these extents.
    pub(super) fn view_again(
        &mut self,
        array: ArrayId,
        extents: &[Slot],
        shape: &[u64],
    ) -> View<'a> {
        let extents: Vec<_> = extents.iter().map(|&slot| self.variables.get(slot)).collect();
        let (extents, zero, one) =
            (self.with_inner(&extents, shape), self.b.index(0), self.b.index(1));
        let len =
            extents.iter().fold(one, |product, &extent| self.b.op(Op::Mul, &[product, extent]));
        let whole = self.first_view(ViewOp::Whole(array), array, 1);
        let used = self.view_op(ViewOp::Slice { axis: 0 }, whole, &[zero, len], 1);
        self.view_op(ViewOp::Shape(Shape::default()), used, &extents, extents.len() as u32)
    }
}
