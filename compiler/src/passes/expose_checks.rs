//! Turns views into explicit checks and flat, unchecked accesses.
//!
//! This pass alone keeps a kernel inside its arrays, whatever source-form IR it is given: each view
//! that it lets through has all its elements in its array, and no two subscripts for one element.
//! It also gives a result to the operations that have none for some operands. Lowering avoids those
//! operands, but an IR file need not, and later passes prove bounds from what an operation means.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub fn expose_checks(source: &Function) -> Function {
    let rw = Rewriter::new(source);
    let (views, failures, checked, checked_in_order) = Default::default();
    Expose { rw, views, failures, checked, checked_in_order, loop_depth: 0 }.run()
}

struct Expose<'a> {
    rw: Rewriter<'a>,
    views: FxHashMap<Value, View>,
    /// By the message, and the type of its first detail.
    failures: FxHashMap<(Failure, Option<Scalar>), FailureId>,
    /// The conditions that hold because a check in scope would have failed otherwise.
    checked: FxHashSet<Value>,
    checked_in_order: Vec<Value>,
    loop_depth: u32,
}

#[derive(Clone)]
struct View {
    array: ArrayId,
    offset: Value,
    axes: Vec<Axis>,
    /// No gaps lie between its elements.
    is_dense: bool,
    /// For messages: how many axes `Row` has taken away, and whether a `Slice` has moved its ends.
    first_axis: usize,
    is_part: bool,
}

#[derive(Clone, Copy)]
struct Axis {
    extent: Value,
    step: Value,
}

#[derive(Clone, Copy)]
struct Subscript {
    position: Value,
    /// What a message shows: a large `u64` would be negative as a position.
    shown: Value,
}

impl<'a> Rewrite<'a> for Expose<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Op::View(op) = inst.op {
            return self.view_op(op, inst);
        }
        if let Some(result) = self.total_form(inst) {
            return self.rw.set(inst.result(), result);
        }
        if let Op::Check(_) | Op::Require(_) = inst.op {
            let condition = self.rw.get(inst.args[0]);
            self.note_checked(condition);
        }
        let is_loop = u32::from(inst.as_loop().is_some());
        self.loop_depth += is_loop;
        dslc_dsl::limits::with_stack(|| self.copy(inst));
        self.loop_depth -= is_loop;
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let outer = self.checked_in_order.len();
        self.rw.set_all(&block.params, args);
        for inst in self.rw.source.insts(block) {
            self.rw.stand_at(inst);
            self.inst(inst);
        }
        for condition in self.checked_in_order.drain(outer..) {
            self.checked.remove(&condition);
        }
        self.rw.get_all(&block.yields)
    }
}

impl Expose<'_> {
    /// What takes the place of an operation whose result could otherwise depend on the instruction
    /// that is selected for it, and so differ between a bounds check and the access behind it.
    fn total_form(&mut self, inst: &Inst) -> Option<Value> {
        let ty = self.rw.source.elem(*inst.results.first()?);
        Some(match inst.op {
            // Targets compare as unsigned, so a negative extent would admit every subscript.
            Op::InRange => {
                let [subscript, extent] = [0, 1].map(|k| self.rw.get(inst.args[k]));
                let extent = self.rw.b.op_int(Op::Max, extent, 0);
                self.rw.b.op(Op::InRange, &[subscript, extent])
            }
            Op::Div | Op::Rem if ty.is_int() => {
                let [dividend, divisor] = [0, 1].map(|k| self.rw.get(inst.args[k]));
                let b = &mut self.rw.b;
                let choice = [b.op_int(Op::Ne, divisor, 0), divisor, b.int(ty, 1)];
                let is_checked = self.checked.contains(&choice[0]);
                let divisor = if is_checked { divisor } else { b.op(Op::Select, &choice) };
                b.op(inst.op.clone(), &[dividend, divisor])
            }
            Op::ConvertInRange => {
                let x = self.rw.get(inst.args[0]);
                self.rw.b.convert(x, ty)
            }
            Op::RecipEstimate | Op::RsqrtEstimate => {
                let (x, b) = (self.rw.get(inst.args[0]), &mut self.rw.b);
                let divisor = if inst.op == Op::RsqrtEstimate { b.op(Op::Sqrt, &[x]) } else { x };
                let one = b.float(ty, 1.0);
                b.op(Op::Div, &[one, divisor])
            }
            _ => return None,
        })
    }

    /// Tells whether `condition` is news.
    fn note_checked(&mut self, condition: Value) -> bool {
        let is_new = self.checked.insert(condition);
        self.checked_in_order.extend(is_new.then_some(condition));
        is_new
    }

    fn view_op(&mut self, op: ViewOp, inst: &Inst) {
        let view = match op {
            ViewOp::Whole(array) => {
                let b = &mut self.rw.b;
                let axes = vec![Axis { extent: b.op(Op::Len(array), &[]), step: b.index(1) }];
                View {
                    array,
                    offset: b.index(0),
                    axes,
                    is_dense: true,
                    first_axis: 0,
                    is_part: false,
                }
            }
            _ => self.views[&inst.args[0]].clone(),
        };
        let mut operands = self.rw.get_all(inst.args.get(1..).unwrap_or_default());
        let stored = operands.pop_if(|_| op == ViewOp::Set);
        let operands: Vec<_> = operands.into_iter().map(|v| self.subscript(v)).collect();
        let positions: Vec<_> = operands.iter().map(|operand| operand.position).collect();
        let made = match op {
            ViewOp::Whole(_) => view,
            ViewOp::Shape { strided } => self.shape(view, &positions, strided),
            ViewOp::Row => self.row(view, operands[0]),
            ViewOp::Slice => self.slice(view, operands[0], operands[1]),
            ViewOp::Len => {
                let len = self.len(&view);
                return self.rw.set(inst.result(), len);
            }
            ViewOp::Get | ViewOp::Set => {
                let element =
                    operands.into_iter().fold(view, |view, subscript| self.row(view, subscript));
                let (b, array) = (&mut self.rw.b, element.array);
                if let Some(value) = stored {
                    return b.effect(Op::Store(array), &[element.offset, value]);
                }
                let value = b.typed(Op::Load(array), &[element.offset], b.array(array).elem);
                return self.rw.set(inst.result(), value);
            }
        };
        self.views.insert(inst.result(), made);
    }

    fn subscript(&mut self, value: Value) -> Subscript {
        let position = self.rw.b.convert(value, Scalar::I64);
        let is_kept = self.rw.b.range(value).fits(Scalar::I64);
        Subscript { position, shown: if is_kept { position } else { value } }
    }

    fn len(&mut self, view: &View) -> Value {
        let one = self.rw.b.index(1);
        view.axes.iter().fold(one, |product, axis| self.rw.b.op(Op::Mul, &[product, axis.extent]))
    }

    fn advance(&mut self, view: &mut View, steps: Value) {
        let distance = self.rw.b.op(Op::Mul, &[steps, view.axes[0].step]);
        view.offset = self.rw.b.op(Op::Add, &[view.offset, distance]);
    }

    fn row(&mut self, mut view: View, subscript: Subscript) -> View {
        let extent = view.axes[0].extent;
        let in_range = self.rw.b.op(Op::InRange, &[subscript.position, extent]);
        self.demand(Op::Check, in_range, &[subscript.shown, extent], |b| {
            format!(
                "subscript \0 is out of range for {}, whose length is \0",
                view.describe_axis(b)
            )
        });
        self.advance(&mut view, subscript.position);
        view.axes.remove(0);
        View {
            is_dense: view.is_dense || view.axes.len() == 1,
            first_axis: view.first_axis + 1,
            ..view
        }
    }

    /// Each of the three checks has the form of a subscript's, so that a guard can take its place.
    fn slice(&mut self, mut view: View, first: Subscript, last: Subscript) -> View {
        let (start, end) = (first.position, last.position);
        let (b, extent) = (&mut self.rw.b, view.axes[0].extent);
        let below_top = b.op_int(Op::Min, extent, (i64::MAX - 1).into());
        let limit = b.op_int(Op::Add, below_top, 1);
        let len = difference(b, end, start);
        for (bound, name) in [(first, "start"), (last, "end")] {
            let in_range = self.rw.b.op(Op::InRange, &[bound.position, limit]);
            self.demand(Op::Check, in_range, &[bound.shown, extent], |b| {
                format!(
                    "the {name} \0 is out of range for {}, whose length is \0",
                    view.describe_axis(b)
                )
            });
        }
        if self.rw.b.range(len).low < 0 {
            let is_ordered = self.rw.b.op(Op::InRange, &[len, limit]);
            self.demand(Op::Check, is_ordered, &[start, end], |b| {
                format!("a part of `{}` starts at \0 but ends at \0", b.array(view.array).name)
            });
        }
        self.advance(&mut view, start);
        view.axes[0].extent = len;
        View { is_part: true, ..view }
    }

    fn shape(&mut self, view: View, operands: &[Value], strided: u32) -> View {
        let (extents, strides) = operands.split_at(operands.len() - strided.count_ones() as usize);
        let mut strides = strides.iter().copied();
        let is_strided =
            |axis: usize| strided.checked_shr(axis as u32).is_some_and(|bits| bits & 1 == 1);
        let strides: Vec<_> = (0..extents.len())
            .map(|axis| is_strided(axis).then(|| strides.next()).flatten())
            .collect();
        if view.axes.len() == extents.len() && (extents.len() > 1 || strided == 0) {
            return self.same_shape(view, extents, &strides);
        }
        let mut steps = vec![self.rw.b.index(1); extents.len()];
        for axis in (0..extents.len()).rev() {
            let inside =
                steps.get(axis + 1).map(|&step| self.rw.b.op(Op::Mul, &[extents[axis + 1], step]));
            steps[axis] = strides[axis].or(inside).unwrap_or(steps[axis]);
        }
        for &extent in extents.iter().chain(strides.iter().flatten()) {
            let zero = self.rw.b.index(0);
            let is_valid = self.rw.b.op(Op::Le, &[zero, extent]);
            self.demand_of_shape(
                &view,
                is_valid,
                &[extent],
                "is given the negative extent or stride \0",
            );
        }
        let len = self.flat_len(&view);
        if strided == 0 {
            self.demand_product(&view, extents, len);
        } else {
            self.demand_reach(&view, extents, &strides, len);
        }
        let axes = extents.iter().zip(steps).map(|(&extent, step)| Axis { extent, step }).collect();
        View { axes, is_dense: strided == 0, first_axis: 0, ..view }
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
                let agrees = self.rw.b.op(Op::Eq, &[found.step, stride]);
                self.demand_of_shape(
                    &view,
                    agrees,
                    &[found.step, stride],
                    "has stride \0, but its shape needs \0",
                );
            }
        }
        view
    }

    /// The length of a view that must have no gaps.
    fn flat_len(&mut self, view: &View) -> Value {
        let mut inside = self.rw.b.index(1);
        for axis in view.axes.iter().rev().filter(|_| !view.is_dense) {
            let is_adjacent = self.rw.b.op(Op::Eq, &[axis.step, inside]);
            self.demand_of_shape(
                view,
                is_adjacent,
                &[],
                "has gaps, so it cannot take another shape",
            );
            inside = self.rw.b.op(Op::Mul, &[inside, axis.extent]);
        }
        self.len(view)
    }

    fn demand_product(&mut self, view: &View, extents: &[Value], len: Value) {
        let mut product = extents[0];
        for &extent in &extents[1..] {
            let fits = product_fits(&mut self.rw.b, product, extent);
            self.demand_of_shape(view, fits, &[], "is given extents whose product overflows");
            product = self.rw.b.op(Op::Mul, &[product, extent]);
        }
        let agrees = self.rw.b.op(Op::Eq, &[len, product]);
        self.demand_of_shape(view, agrees, &[len, product], WRONG_LENGTH);
    }

    /// Works outwards with the distance from an axis's first element to just past its last. Sums
    /// and products saturate in `u64`, which is above every stride and length.
    fn demand_reach(
        &mut self,
        view: &View,
        extents: &[Value],
        strides: &[Option<Value>],
        len: Value,
    ) {
        let one = self.rw.b.int(Scalar::U64, 1);
        let (mut reach, mut dense_step) = (one, one);
        for (&extent, &stride) in extents.iter().zip(strides).rev() {
            let step = stride.map_or(dense_step, |stride| self.rw.b.convert(stride, Scalar::U64));
            if let Some(stride) = stride {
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

    /// Checks `condition` unless it is known. A NUL in the message stands for each detail.
    fn demand(
        &mut self,
        op: fn(FailureId) -> Op,
        condition: Value,
        details: &[Value],
        message: impl FnOnce(&Builder) -> String,
    ) {
        if self.rw.b.int_constant(condition) == Some(1) || !self.note_checked(condition) {
            return;
        }
        let b = &mut self.rw.b;
        let pieces = message(b).splitn(details.len() + 1, '\0').map(str::to_owned).collect();
        let key = (Failure { span: b.span, pieces }, details.first().map(|&first| b.elem(first)));
        let id = *self.failures.entry(key).or_insert_with_key(|key| b.add_failure(key.0.clone()));
        b.effect(op(id), &[&[condition], details].concat());
    }
}

const WRONG_LENGTH: &str = "has length \0, but its shape needs \0";

impl View {
    fn describe(&self, function: &Function) -> String {
        let name = &function.array(self.array).name;
        if self.is_part { format!("a part of `{name}`") } else { format!("`{name}`") }
    }

    fn describe_axis(&self, function: &Function) -> String {
        match self.first_axis + self.axes.len() {
            1 => self.describe(function),
            _ => format!("axis {} of {}", self.first_axis, self.describe(function)),
        }
    }
}

/// `end - start`, which for `&x[k..k + n]` is plainly `n`.
fn difference(b: &mut Builder, end: Value, start: Value) -> Value {
    match b.operands(end, &Op::Add) {
        Some([base, len] | [len, base]) if base == start => len,
        _ => b.op(Op::Sub, &[end, start]),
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
