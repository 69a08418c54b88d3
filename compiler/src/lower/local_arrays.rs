//! Declares and fills local arrays.

use dslc_dsl::typed::{self, Contents};

use super::Lowering;
use super::arrays::{Recipe, View};
use super::flow::Flow;
use crate::ir::{Array, ArrayId, Fence, Number, Op, Storage, Value, ViewOp};

/// An array of at most this many elements is filled without a loop.
const UNROLLED_FILL: u32 = 32;

enum Filling<'a> {
    /// Repeats until the array is full.
    Pattern(Vec<Value>),
    Copy(View<'a>),
}

impl<'a> Lowering<'a> {
    pub(super) fn local_array(
        &mut self,
        id: typed::ArrayId,
        shape: &'a [u64],
        mutable: bool,
        contents: &'a Contents,
    ) -> Flow<()> {
        let filling = self.filling(contents)?;
        let typed::Named { name, ty, .. } = &self.frame.function.arrays[id];
        let len = shape.iter().product::<u64>() as u32;
        let constants: Option<Vec<Number>> = match &filling {
            Filling::Pattern(values) => {
                values.iter().map(|&value| self.b.constant(value)).collect()
            }
            Filling::Copy(_) => None,
        };
        let (storage, is_filled) = match constants {
            Some(pattern) if !mutable => {
                (Storage::Constant(pattern.into_iter().cycle().take(len as usize).collect()), true)
            }
            // Local arrays are zero on entry, and outside loops this is the first use.
            Some(pattern) => (
                Storage::Local { len },
                self.loop_depth == 0 && pattern.iter().all(|n| n.bits() == 0),
            ),
            None => (Storage::Local { len }, false),
        };
        let array = self.b.add_array(Array { name: name.clone(), elem: ty.scalar(), storage });
        if !is_filled {
            self.fill(array, filling);
        }
        let view = self.with_shape(array, shape);
        self.bind_array(id, view, Recipe::Local(shape));
        Ok(())
    }

    pub(super) fn refill(&mut self, id: typed::ArrayId, contents: &'a Contents) -> Flow<()> {
        let filling = self.filling(contents)?;
        let array = self.named(typed::Array::Named(id)).array;
        self.fill(array, filling);
        Ok(())
    }

    fn filling(&mut self, contents: &'a Contents) -> Flow<Filling<'a>> {
        let place = (self.b.span, self.b.flags);
        let filling = match contents {
            Contents::Values { values, pattern } => {
                let values = self.scalars(values)?;
                (self.b.span, self.b.flags) = place;
                Filling::Pattern(
                    pattern.iter().map(|&at| self.fence(Fence::Name, values[at])).collect(),
                )
            }
            Contents::Copy(source) => {
                let view = self.view(source)?;
                Filling::Copy(self.flattened(view))
            }
        };
        self.b.span = place.0;
        Ok(filling)
    }

    fn fill(&mut self, array: ArrayId, filling: Filling) {
        let len = self.b.array(array).fixed_len().unwrap_or(0);
        let period = match &filling {
            Filling::Pattern(values) => values.len().max(1) as u32,
            Filling::Copy(_) => 1,
        };
        let target = self.whole(array).value;
        let store_run = |this: &mut Self, first: Value, count: u32| {
            for k in 0..count {
                let position = this.b.op_int(Op::Add, first, k.into());
                let value = match &filling {
                    Filling::Pattern(values) => values[(k % period) as usize],
                    Filling::Copy(source) => this.b.typed(
                        Op::View(ViewOp::Get),
                        &[source.value, position],
                        this.b.elem(target),
                    ),
                };
                this.b.effect(Op::View(ViewOp::Set), &[target, position, value]);
            }
        };
        if len <= UNROLLED_FILL.max(period) {
            let zero = self.b.index(0);
            return store_run(self, zero, len);
        }
        let runs = self.b.index((len / period).into());
        self.repeat(runs, &[], |this, params| {
            let first = this.b.op_int(Op::Mul, params[0], period.into());
            store_run(this, first, period);
            Vec::new()
        });
    }
}
