//! Gives a view another shape, once checks have shown that it lies within the old one.

use super::{Axis, Expose, View};
use crate::ir::*;

const WRONG_LENGTH: &str = "has length \0, but its shape needs \0";

impl Expose<'_> {
    pub(super) fn shape(
        &mut self,
        view: View,
        operands: &[Value],
        Shape { strided, kept, is_shared }: Shape,
    ) -> View {
        let (old, kept) = view.axes.split_at(view.axes.len() - kept as usize);
        let (extents, strides) = operands.split_at(operands.len() - strided.count_ones() as usize);
        let mut strides = strides.iter().copied();
        let is_strided =
            |axis: usize| strided.checked_shr(axis as u32).is_some_and(|bits| bits & 1 == 1);
        let strides: Vec<_> = (0..extents.len())
            .map(|axis| is_strided(axis).then(|| strides.next()).flatten())
            .collect();
        if old.len() == extents.len() && (extents.len() > 1 || strided == 0) {
            return self.same_shape(view, extents, &strides);
        }
        let mut steps = vec![self.rw.b.index(1); extents.len()];
        for axis in (0..extents.len()).rev() {
            let inside =
                steps.get(axis + 1).map(|&step| self.rw.b.op(Op::Mul, &[extents[axis + 1], step]));
            steps[axis] = strides[axis].or(inside).unwrap_or(steps[axis]);
        }
        self.demand_not_negative(&view, extents.iter().chain(strides.iter().flatten()));
        let len = self.flat_len(&view, old);
        // With a stride on its last axis, the axes of a view may lie in any order.
        let is_in_order = strides.last() == Some(&None);
        if strided == 0 {
            let product = self.product(&view, extents);
            if product != len {
                let agrees = self.rw.b.op(Op::Eq, &[len, product]);
                self.demand_of_shape(&view, agrees, &[len, product], WRONG_LENGTH);
            }
        } else {
            self.demand_reach(&view, extents, &strides, len, is_in_order && !is_shared);
            self.rw.b.note_gaps(view.array);
        }
        if !is_in_order && !is_shared {
            self.demand_nesting(&view, extents, &steps);
        }
        let (last, b) = (old[old.len() - 1], &mut self.rw.b);
        let axes = extents.iter().zip(steps).enumerate().map(|(axis, (&extent, step))| Axis {
            extent,
            step: b.op(Op::Mul, &[step, last.step]),
            has_gaps: is_strided(axis) || last.has_gaps && axis + 1 == extents.len(),
            ..last
        });
        View { axes: axes.chain(kept.iter().copied()).collect(), ..view.clone() }.renumbered(b)
    }

    /// The step of `axis`, counted in what the `kept` axes hold.
    pub(super) fn stride(&mut self, axis: Axis, kept: &[Axis]) -> Value {
        let b = &mut self.rw.b;
        let held =
            kept.first().map_or(axis.step, |first| b.op(Op::Mul, &[first.extent, first.step]));
        let held = b.int_constant(held).filter(|_| !kept.is_empty());
        b.op_int(Op::Div, axis.step, held.unwrap_or(1).max(axis.unit.into()))
    }

    /// A view that has the rank already keeps its steps, and only has to agree.
    fn same_shape(&mut self, mut view: View, extents: &[Value], strides: &[Option<Value>]) -> View {
        for (axis, (&extent, &stride)) in extents.iter().zip(strides).enumerate() {
            let found = view.axes[axis];
            let agrees = self.rw.b.op(Op::Eq, &[found.extent, extent]);
            let message = match extents.len() {
                1 => WRONG_LENGTH.to_owned(),
                _ => format!("has length \0 along axis {axis}, but its shape needs \0"),
            };
            self.demand_of_shape(&view, agrees, &[found.extent, extent], &message);
            view.axes[axis].extent = extent;
            if let Some(stride) = stride {
                let found = self.stride(found, &view.axes[extents.len()..]);
                let agrees = self.rw.b.op(Op::Eq, &[found, stride]);
                self.demand_of_shape(
                    &view,
                    agrees,
                    &[found, stride],
                    "has stride \0, but its shape needs \0",
                );
            }
        }
        view
    }

    /// The length of the view's first `axes`, which must have no gaps between them.
    fn flat_len(&mut self, view: &View, axes: &[Axis]) -> Value {
        for pair in axes.windows(2).filter(|pair| pair[0].has_gaps) {
            let inside = self.rw.b.op(Op::Mul, &[pair[1].step, pair[1].extent]);
            let is_adjacent = self.rw.b.op(Op::Eq, &[pair[0].step, inside]);
            self.demand_of_shape(
                view,
                is_adjacent,
                &[],
                "has gaps, so it cannot take another shape",
            );
        }
        self.len(axes)
    }

    fn demand_not_negative<'v>(
        &mut self,
        view: &View,
        extents: impl IntoIterator<Item = &'v Value>,
    ) {
        for &extent in extents {
            let zero = self.rw.b.index(0);
            let is_valid = self.rw.b.op(Op::Le, &[zero, extent]);
            self.demand_of_shape(
                view,
                is_valid,
                &[extent],
                "is given the negative extent or stride \0",
            );
        }
    }

    /// Gives a dynamic array its memory, filled, and a view of that.
    pub(super) fn allocate(&mut self, array: ArrayId, fill: Value, extents: &[Value]) -> View {
        let named = self.first_view(array, 0, &[]);
        self.demand_not_negative(&named, extents);
        let count = self.product(&named, extents);
        // A bound on each extent also tells later proofs that its arithmetic does not wrap.
        for &size in extents.iter().chain([&count]) {
            let fits = self.rw.b.op_int(Op::InRange, size, Array::MAX_LEN + 1);
            self.demand_of_shape(&named, fits, &[], "would be larger than any memory");
        }
        let succeeds =
            self.rw.b.typed(Op::Allocate(array), &[&[count, fill], extents].concat(), Type::BOOL);
        self.demand(Op::Require, succeeds, &[count], |b| {
            format!("there is no memory for the \0 elements of {}", named.describe(b))
        });
        let flat = self.first_view(array, 0, &[(count, 1)]);
        if extents.len() == 1 { flat } else { self.shape(flat, extents, Shape::default()) }
    }

    fn product(&mut self, view: &View, extents: &[Value]) -> Value {
        let mut product = extents[0];
        for &extent in &extents[1..] {
            let fits = product_fits(&mut self.rw.b, product, extent);
            self.demand_of_shape(view, fits, &[], "is given extents whose product overflows");
            product = self.rw.b.op(Op::Mul, &[product, extent]);
        }
        product
    }

    /// Works outwards with the distance from an axis's first element to just past its last. Sums
    /// and products saturate in `u64`, which is above every stride and length.
    fn demand_reach(
        &mut self,
        view: &View,
        extents: &[Value],
        strides: &[Option<Value>],
        len: Value,
        must_nest: bool,
    ) {
        let one = self.rw.b.int(Scalar::U64, 1);
        let (mut reach, mut dense_step) = (one, one);
        for (&extent, &stride) in extents.iter().zip(strides).rev() {
            let step = stride.map_or(dense_step, |stride| self.rw.b.convert(stride, Scalar::U64));
            if let Some(stride) = stride.filter(|_| must_nest) {
                let covers = self.rw.b.op(Op::Le, &[reach, step]);
                let needed = as_detail(&mut self.rw.b, reach);
                self.demand_of_shape(
                    view,
                    covers,
                    &[stride, needed],
                    "has stride \0, but the axes inside it span \0",
                );
            }
            let b = &mut self.rw.b;
            let extent = b.convert(extent, Scalar::U64);
            dense_step = saturating_product(b, extent, step);
            if (reach, step) == (one, one) {
                reach = extent;
                continue;
            }
            let last = b.op_int(Op::Sub, extent, 1);
            let start_of_last = saturating_product(b, last, step);
            let end = b.op(Op::SaturatingAdd, &[start_of_last, reach]);
            let least = b.op(Op::Min, &[extent, reach]);
            let is_empty = b.op_int(Op::Eq, least, 0);
            reach = b.op(Op::Select, &[is_empty, least, end]);
        }
        let available = self.rw.b.convert(len, Scalar::U64);
        let reaches = self.rw.b.op(Op::Le, &[reach, available]);
        let needed = as_detail(&mut self.rw.b, reach);
        self.demand_of_shape(
            view,
            reaches,
            &[len, needed],
            "has length \0, but its shape needs at least \0",
        );
    }

    /// Each axis must step over all those with smaller steps, so that no two subscripts meet. Nothing
    /// overflows, since the view is known to be empty or within its array.
    fn demand_nesting(&mut self, view: &View, extents: &[Value], steps: &[Value]) {
        let b = &mut self.rw.b;
        let (zero, mut tests) = (b.index(0), Vec::new());
        for (axis, (&extent, &step)) in extents.iter().zip(steps).enumerate() {
            let mut inside = zero;
            for other in (0..extents.len()).filter(|&other| other != axis) {
                let is_inside =
                    b.op(if other > axis { Op::Le } else { Op::Lt }, &[steps[other], step]);
                let last = b.op_int(Op::Sub, extents[other], 1);
                let choice = [is_inside, b.op(Op::Mul, &[last, steps[other]]), zero];
                let span = b.op(Op::Select, &choice);
                inside = b.op(Op::Add, &[inside, span]);
            }
            let reasons = [b.op(Op::Lt, &[inside, step]), b.op_int(Op::Le, extent, 1)];
            tests.push(b.op(Op::Or, &reasons));
        }
        let is_nested = extents.iter().fold(b.all(tests), |passes, &extent| {
            let is_empty = b.op_int(Op::Eq, extent, 0);
            b.op(Op::Or, &[passes, is_empty])
        });
        self.demand_of_shape(
            view,
            is_nested,
            &[],
            "is mutable, but its strides make its axes overlap",
        );
    }

    fn demand_of_shape(
        &mut self,
        view: &View,
        condition: Value,
        details: &[Value],
        complaint: &str,
    ) {
        let op = if self.loop_depth == 0 { Op::Require } else { Op::Check };
        self.demand(op, condition, details, |b| format!("{} {complaint}", view.describe(b)));
    }
}

/// Whether the product of two numbers, taken as unsigned, fits 64 bits.
fn product_fits(b: &mut Builder, x: Value, y: Value) -> Value {
    let operands = [x, y].map(|value| b.convert(value, Scalar::U64));
    if b.range(operands[0]).times(b.range(operands[1])).fits(Scalar::U64) {
        return b.bool(true);
    }
    let high = b.op(Op::MulHigh, &operands);
    b.op_int(Op::Eq, high, 0)
}

fn saturating_product(b: &mut Builder, x: Value, y: Value) -> Value {
    let choice = [product_fits(b, x, y), b.op(Op::Mul, &[x, y]), b.int(Scalar::U64, -1)];
    b.op(Op::Select, &choice)
}

fn as_detail(b: &mut Builder, count: Value) -> Value {
    let count = b.op_int(Op::Min, count, i64::MAX.into());
    b.convert(count, Scalar::I64)
}
