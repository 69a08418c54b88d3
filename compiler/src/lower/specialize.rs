//! One copy of a block under `#pragma specialize`.
//!
//! The variable becomes a constant. So that the block sees all that follows from that, the integers
//! and views that were made from the variable beforehand are made again from the constant.

use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{Block, Leaf, VariableId};
use rustc_hash::FxHashMap;

use super::flow::Ending;
use super::{Lowering, number};
use crate::ir::{Op, Shape, Type, Value, ViewOp};

impl<'a> Lowering<'a> {
    /// `value` is a position in the function's constants.
    pub(super) fn specialized(
        &mut self,
        variable: VariableId,
        value: usize,
        block: &'a Block,
    ) -> Ending {
        let function = self.frame.function;
        let (cell, known) =
            (self.whole_cell(Leaf::Variable(variable)), number(&function.constants[value]));
        let unknown = self.read(&cell, &[])[0];
        let mut remade = FxHashMap::from_iter([(unknown, self.b.number(known.ty(), known))]);
        let immutable = (0..)
            .zip(&function.variables)
            .filter(|(_, each)| !each.is_assigned)
            .map(|(id, _)| self.slot(id));
        let variables: Vec<_> =
            immutable.filter_map(|slot| Some((slot, self.variables.current(slot)?))).collect();
        let mut changed = Vec::new();
        for (slot, old) in variables {
            let new = self.remake(old, &mut remade);
            if new != old {
                self.variables.set(slot, new);
                changed.push((slot, old));
            }
        }
        let arrays = self.frame.arrays.clone();
        self.replace_views(|this, view| this.remake(view, &mut remade));
        let ending = self.scope(|this| this.block(block));
        self.frame.arrays = arrays;
        changed.into_iter().for_each(|(slot, old)| self.variables.set(slot, old));
        ending
    }

    /// Floats stay as they are, since their flags might round a second copy differently.
    fn remake(&mut self, value: Value, remade: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(&new) = remade.get(&value) {
            return new;
        }
        let ty = self.b.ty(value);
        let inst = self.b.def(value).filter(|inst| match inst.op {
            Op::View(op) => op != ViewOp::Get,
            ref op => op.is_lanewise() && !matches!(ty, Type::Scalar(scalar) if scalar.is_float()),
        });
        let Some((op, old)) = inst.map(|inst| (inst.op.clone(), inst.args.clone())) else {
            return value;
        };
        let mut args: Vec<_> =
            old.iter().map(|&arg| with_stack(|| self.remake(arg, remade))).collect();
        let new = match op {
            _ if args == old => value,
            // The array keeps its elements, and only learns its extents.
            Op::View(ViewOp::Allocate(_)) => {
                args[0] = value;
                self.b.typed(Op::View(ViewOp::Shape(Shape::default())), &args, ty)
            }
            _ => self.b.typed(op, &args, ty),
        };
        remade.insert(value, new);
        new
    }
}
