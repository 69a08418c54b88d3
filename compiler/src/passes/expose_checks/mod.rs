//! Bounds check insertion: turns views into explicit checks and flat, unchecked accesses.
//!
//! ```text
//! a[i, j]   =>   check 0 <= i < m; check 0 <= j < n; load a, i * n + j
//! ```
//!
//! It leaves out only the checks that are constant or repeat one in scope; `guards` removes others.
//!
//! This pass alone keeps a kernel inside its arrays, whatever source-form IR it is given: each view
//! that it lets through has all its elements in its array, and, unless it is only read, no two
//! subscripts for one element.
//! It also gives a result to the operations that have none for some operands. Lowering avoids those
//! operands, but an IR file need not, and later passes prove bounds from what an operation means.

mod shapes;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub fn expose_checks(source: &Function) -> Function {
    let rw = Rewriter::new(source);
    let (views, failures, checked, checked_in_order) = Default::default();
    let mut exposed =
        Expose { rw, views, failures, checked, checked_in_order, loop_depth: 0 }.run();
    exposed.ownership = crate::analysis::ownership::find(source);
    exposed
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
    /// The start and length of what `Row` and `Slice` have left of each axis that it first had.
    region: Vec<[Value; 2]>,
    /// For messages: whether a `Slice` has moved its ends.
    is_part: bool,
}

#[derive(Clone, Copy)]
struct Axis {
    extent: Value,
    step: Value,
    /// The step for a stride of 1, which along an axis of records is their size.
    unit: i64,
    /// The step may be other than the whole of the next axis.
    has_gaps: bool,
    /// Its position in the view's `region`.
    number: usize,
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
                let len = self.rw.b.op(Op::Len(array), &[]);
                self.first_view(array, 0, &[(len, 1)])
            }
            ViewOp::Allocate(array) => {
                let operands = self.rw.get_all(&inst.args);
                let view = self.allocate(array, operands[0], &operands[1..]);
                self.views.insert(inst.result(), view);
                return;
            }
            ViewOp::Leaf { array, leaf } => self.leaf(array, leaf as usize),
            ViewOp::Disjoint => return self.demand_disjoint(inst.args[0], inst.args[1]),
            ViewOp::Infers => return,
            _ => self.views[&inst.args[0]].clone(),
        };
        let mut operands = self.rw.get_all(inst.args.get(1..).unwrap_or_default());
        let stored = operands.pop_if(|_| op == ViewOp::Set);
        let operands: Vec<_> = operands.into_iter().map(|v| self.subscript(v)).collect();
        let positions: Vec<_> = operands.iter().map(|operand| operand.position).collect();
        let made = match op {
            ViewOp::Whole(_)
            | ViewOp::Allocate(_)
            | ViewOp::Leaf { .. }
            | ViewOp::Disjoint
            | ViewOp::Infers => view,
            ViewOp::Shape(shape) => self.shape(view, &positions, shape),
            ViewOp::Row { axis } => self.row(view, axis as usize, operands[0]),
            ViewOp::Slice { axis } => self.slice(view, axis as usize, operands[0], operands[1]),
            ViewOp::Extent { axis } => {
                return self.rw.set(inst.result(), view.axes[axis as usize].extent);
            }
            ViewOp::Stride { axis, kept } => {
                let stride = self.stride(
                    view.axes[axis as usize],
                    &view.axes[view.axes.len() - kept as usize..],
                );
                return self.rw.set(inst.result(), stride);
            }
            ViewOp::Len => {
                let len = self.len(&view.axes);
                return self.rw.set(inst.result(), len);
            }
            ViewOp::Get | ViewOp::Set => {
                let element =
                    operands.into_iter().fold(view, |view, subscript| self.row(view, 0, subscript));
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

    /// A view with these extents and steps.
    fn first_view(&mut self, array: ArrayId, offset: i64, axes: &[(Value, i64)]) -> View {
        let b = &mut self.rw.b;
        let axes = axes.iter().enumerate().map(|(number, &(extent, unit))| {
            let is_filled = |&(extent, step): &(Value, i64)| {
                b.int_constant(extent).map(|n| n * i128::from(step)) == Some(unit.into())
            };
            let has_gaps = !axes.get(number + 1).is_some_and(is_filled);
            Axis { extent, step: b.index(unit), unit, has_gaps, number }
        });
        let axes = axes.collect();
        View { array, offset: b.index(offset), axes, region: Vec::new(), is_part: false }
            .renumbered(b)
    }

    /// The parameter's first array tells how many records there are, and the others must agree.
    fn leaf(&mut self, array: ArrayId, leaf: usize) -> View {
        let f = self.rw.source;
        let param = &f.api().params[f.owner_of(array).expect("records belong to a parameter")];
        let first = f.signature.params[param.raw.start].array.expect("records lie in arrays");
        let in_elements =
            |array, bytes: u64| (bytes * 8 / u64::from(f.array(array).elem.bits())) as i64;
        let (b, size, leaf) =
            (&mut self.rw.b, param.ty.size(), param.ty.leaves().swap_remove(leaf));
        if param.raw.len() > 1 {
            b.note_gaps(array);
        }
        let [first_len, len] = [first, array].map(|array| b.op(Op::Len(array), &[]));
        let count = b.op_int(Op::Div, first_len, in_elements(first, size).into());
        let mut axes = vec![(count, in_elements(array, size))];
        axes.extend(
            leaf.axes
                .iter()
                .map(|&(extent, step)| (b.index(extent as i64), in_elements(array, step))),
        );
        let needed = b.op_int(Op::Mul, count, axes[0].1.into());
        let agrees = b.op(Op::Eq, &[len, needed]);
        self.demand(Op::Require, agrees, &[], |_| format!("`{}` ends within a record", param.name));
        self.first_view(array, in_elements(array, leaf.offset), &axes)
    }

    /// Two boxes overlap if they do along every axis.
    fn demand_disjoint(&mut self, first: Value, second: Value) {
        let (first, second, b) = (&self.views[&first], &self.views[&second], &mut self.rw.b);
        let mut are_apart = b.bool(false);
        for (&x, &y) in first.region.iter().zip(&second.region) {
            let ends = [x, y].map(|part| b.op(Op::Add, &part));
            let common = [b.op(Op::Min, &ends), b.op(Op::Max, &[x[0], y[0]])];
            let is_empty = b.op(Op::Le, &common);
            are_apart = b.op(Op::Or, &[are_apart, is_empty]);
        }
        let array = first.array;
        self.demand(Op::Check, are_apart, &[], |b| {
            format!("two parts of `{}` overlap, and one is mutable", b.array(array).name)
        });
    }

    fn subscript(&mut self, value: Value) -> Subscript {
        let position = self.rw.b.convert(value, Scalar::I64);
        let is_kept = self.rw.b.range(value).fits(Scalar::I64);
        Subscript { position, shown: if is_kept { position } else { value } }
    }

    fn len(&mut self, axes: &[Axis]) -> Value {
        let one = self.rw.b.index(1);
        axes.iter().fold(one, |product, axis| self.rw.b.op(Op::Mul, &[product, axis.extent]))
    }

    /// Keeps `len` steps along an axis, from the step `start` on.
    fn narrow(&mut self, view: &mut View, axis: usize, start: Value, len: Value) {
        let (b, Axis { step, number, .. }) = (&mut self.rw.b, view.axes[axis]);
        let distance = b.op(Op::Mul, &[start, step]);
        view.offset = b.op(Op::Add, &[view.offset, distance]);
        view.region[number] = [b.op(Op::Add, &[view.region[number][0], start]), len];
        view.axes[axis].extent = len;
        view.axes[..axis].iter_mut().rev().take(1).for_each(|around| around.has_gaps = true);
    }

    fn row(&mut self, mut view: View, axis: usize, subscript: Subscript) -> View {
        let extent = view.axes[axis].extent;
        let in_range = self.rw.b.op(Op::InRange, &[subscript.position, extent]);
        self.demand(Op::Check, in_range, &[subscript.shown, extent], |b| {
            format!(
                "subscript \0 is out of range for {}, whose length is \0",
                view.describe_axis(b, axis)
            )
        });
        let one = self.rw.b.index(1);
        self.narrow(&mut view, axis, subscript.position, one);
        view.axes.remove(axis);
        view
    }

    /// Each of the three checks has the form of a subscript's, so that a guard can take its place.
    fn slice(&mut self, mut view: View, axis: usize, first: Subscript, last: Subscript) -> View {
        let (start, end) = (first.position, last.position);
        let (b, extent) = (&mut self.rw.b, view.axes[axis].extent);
        let below_top = b.op_int(Op::Min, extent, (i64::MAX - 1).into());
        let limit = b.op_int(Op::Add, below_top, 1);
        let len = difference(b, end, start);
        for (bound, name) in [(first, "start"), (last, "end")] {
            let in_range = self.rw.b.op(Op::InRange, &[bound.position, limit]);
            self.demand(Op::Check, in_range, &[bound.shown, extent], |b| {
                format!(
                    "the {name} \0 is out of range for {}, whose length is \0",
                    view.describe_axis(b, axis)
                )
            });
        }
        if self.rw.b.range(len).low < 0 {
            let is_ordered = self.rw.b.op(Op::InRange, &[len, limit]);
            self.demand(Op::Check, is_ordered, &[start, end], |b| {
                format!("a part of `{}` starts at \0 but ends at \0", b.array(view.array).name)
            });
        }
        self.narrow(&mut view, axis, start, len);
        View { is_part: true, ..view }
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

impl View {
    fn describe(&self, function: &Function) -> String {
        let name = &function.array(self.array).name;
        if self.is_part { format!("a part of `{name}`") } else { format!("`{name}`") }
    }

    /// Makes all of the view its region.
    fn renumbered(mut self, b: &mut Builder) -> Self {
        self.region = self.axes.iter().map(|axis| [b.index(0), axis.extent]).collect();
        self.axes.iter_mut().enumerate().for_each(|(number, axis)| axis.number = number);
        self
    }

    fn describe_axis(&self, function: &Function, axis: usize) -> String {
        match self.region.len() {
            1 => self.describe(function),
            _ => format!("axis {} of {}", self.axes[axis].number, self.describe(function)),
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
