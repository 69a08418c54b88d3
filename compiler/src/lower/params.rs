//! Binds a function's parameters: values, inferred extents and shapes, in that order.

use dslc_dsl::Operator;
use dslc_dsl::data::Passing;
use dslc_dsl::extents::{self, Measure, Solution};
use dslc_dsl::typed::Param;

use super::Lowering;
use super::arrays::{Recipe, View};
use super::flow::Flow;
use super::places::Source;
use crate::ir::{FpFlags, Op, Scalar, Shape, Value, ViewOp};

/// An argument, leaf by leaf.
pub enum Passed<'a> {
    Value(Vec<Source<'a>>),
    Reference(Reference<'a>),
}

/// See [`dslc_dsl::typed::Argument::Reference`].
pub struct Reference<'a> {
    pub views: Vec<View<'a>>,
    pub rank: u32,
    pub is_shaped: bool,
}

impl<'a> Lowering<'a> {
    pub(super) fn bind_params(&mut self, arguments: Vec<Passed<'a>>, is_kernel: bool) -> Flow<()> {
        let function = self.frame.function;
        let mut references = Vec::new();
        for (param, argument) in function.params.iter().zip(arguments) {
            references.push(match argument {
                Passed::Reference(reference) => Some(reference),
                Passed::Value(sources) => {
                    self.stand_at(param.span, FpFlags::empty());
                    for (&leaf, source) in param.leaves.iter().zip(sources) {
                        self.declare(leaf, source);
                    }
                    None
                }
            });
        }
        let is_shaped: Vec<_> = references
            .iter()
            .map(|each| each.as_ref().is_some_and(|each| each.is_shaped))
            .collect();
        for solution in extents::solve(function, &is_shaped).expect("the call has been checked") {
            let reference =
                references[solution.param].as_ref().expect("only an array tells an extent");
            let value = self.infer(&solution, &function.params[solution.param], reference)?;
            self.declare_scalar(solution.variable, value);
            if is_kernel {
                self.b.effect(Op::View(ViewOp::Infers), &[reference.views[0].value, value]);
            }
        }
        for (param, reference) in function.params.iter().zip(references) {
            let Some(reference) = reference else { continue };
            let views = if param.passing.is_slice() {
                self.shaped(param, reference)?
            } else {
                reference.views
            };
            param
                .leaves
                .iter()
                .zip(views)
                .for_each(|(&leaf, view)| self.bind_array(leaf, view, Recipe::Param));
        }
        Ok(())
    }

    /// If the array fits no value of the extent, this gives one with which its shape is refused.
    fn infer(
        &mut self,
        solution: &Solution<'a>,
        param: &'a Param,
        reference: &Reference<'a>,
    ) -> Flow<Value> {
        let (view, rank) = (reference.views[0], reference.rank);
        self.stand_at(param.span, FpFlags::empty());
        let mut value = match solution.measure {
            Measure::Len => self.len(view, rank),
            Measure::Extent(axis) => self.extent(view, axis as u32),
            Measure::Stride(axis) => self
                .measure(ViewOp::Stride { axis: axis as u32, kept: self.rank(view) - rank }, view),
        };
        for &(operator, (first, links)) in &solution.steps {
            self.extent_of = Some(&param.name);
            let operand = self.chain(first, links, FpFlags::empty())?[0];
            self.extent_of = None;
            let mut operand = self.b.convert(operand, Scalar::I64);
            if operator == Operator::Div {
                operand = self.b.op_int(Op::Max, operand, 1);
            }
            value = self.on_scalars(operator, value, operand);
        }
        if solution.is_squared {
            let square = self.b.convert(value, Scalar::F64);
            let root = self.b.op(Op::Sqrt, &[square]);
            let root = self.b.op(Op::RoundTiesEven, &[root]);
            value = self.b.convert(root, Scalar::I64);
        }
        Ok(self.b.op_int(Op::Max, value, 0))
    }

    /// The views of a slice's leaves, with the shape that its parameter declares.
    fn shaped(
        &mut self,
        param: &'a Param,
        Reference { views, rank, is_shaped }: Reference<'a>,
    ) -> Flow<Vec<View<'a>>> {
        let Param { name, extents, .. } = param;
        let strides = extents.iter().filter_map(|extent| extent.stride.as_ref());
        let mut operands = Vec::new();
        for expr in extents.iter().map(|extent| &extent.len).chain(strides) {
            operands.push(self.extent_of(name, expr)?);
        }
        self.extent_of = Some(name);
        self.stand_at(param.span, FpFlags::empty());
        let mut strided =
            extents.iter().rev().fold(0, |bits, each| bits << 1 | u32::from(each.stride.is_some()));
        // A shape would take a column for memory to step through.
        if let Some(stride) = operands.pop_if(|_| is_shaped && rank == 1 && strided == 1) {
            let found =
                self.measure(ViewOp::Stride { axis: 0, kept: self.rank(views[0]) - 1 }, views[0]);
            let agrees = self.b.op(Op::Eq, &[found, stride]);
            self.check(
                agrees,
                &[&format!("`{name}` has stride "), ", but its shape needs ", ""],
                &[found, stride],
            );
            strided = 0;
        }
        self.extent_of = None;
        match (extents.len(), rank) {
            (0, 1) => return Ok(views),
            (0, _) => operands.push(self.len(views[0], rank)),
            _ => {}
        }
        let is_shared = strided != 0 && param.passing == Passing::Slice { mutable: false };
        let shaped = views.into_iter().map(|view| {
            let kept = self.rank(view) - rank;
            let shape = ViewOp::Shape(Shape { strided, kept, is_shared });
            self.view_op(shape, view, &operands, extents.len().max(1) as u32 + kept)
        });
        Ok(shaped.collect())
    }
}
