//! Kernels' entries and exits, and the inlining of helpers.

use std::sync::Arc;

use dslc_dsl::data::Passing;
use dslc_dsl::extents;
use dslc_dsl::typed::{self, Argument, Param, Program};

use super::arrays::View;
use super::builder::SourceBuilder;
use super::flow::{Ending, Flow};
use super::params::{Passed, Reference};
use super::places::{Access, Cell, Source, deal, declaration};
use super::variables::Variables;
use super::{Frame, Lowering};
use crate::ir::api::{Api, Formula, Inferred, Parameter};
use crate::ir::{
    self, Builder, Fence, FpFlags, Function, Number, Op, PublicType, Span, Value, ViewOp,
};

pub fn kernel(program: &Program, tables: &[Arc<[Number]>], function: &typed::Function) -> Function {
    let api = api(function);
    let (params, arrays, results) = api.raw();
    let (name, doc) = (function.name.clone(), function.docs.join("\n"));
    let signature =
        Arc::new(ir::Signature { name, doc, span: function.span, params, results, api });
    let mut lowering = Lowering {
        program,
        tables,
        b: SourceBuilder::new(Builder::new(signature.clone(), arrays)),
        frame: Frame { function, first_slot: 0, arrays: Default::default(), user_call: None },
        variables: Variables::default(),
        exits: Vec::new(),
        open_blocks: Vec::new(),
        blocks_opened: 0,
        loop_depth: 0,
        table_arrays: Default::default(),
        array_reads: Default::default(),
        failures: Default::default(),
        extent_of: None,
    };
    let body = lowering.kernel_body(function, &signature);
    let mut kernel = lowering.b.finish(body);
    ir::read_shapes(&mut kernel);
    kernel
}

/// All but its shapes.
fn api(function: &typed::Function) -> Api {
    let solutions = extents::solve(function, &vec![false; function.params.len()])
        .expect("the kernel has been checked");
    let inferred = solutions.iter().map(|solution| Inferred {
        name: function.variables[solution.variable].name.clone(),
        value: Formula::Unknown,
    });
    let (result, generic) = (function.result.clone(), function.generic.clone());
    let mut api = Api { params: Vec::new(), result, inferred: inferred.collect(), generic };
    function
        .params
        .iter()
        .for_each(|param| api.add_param(param.name.clone(), param.ty.clone(), param.passing));
    api
}

impl<'a> Lowering<'a> {
    fn kernel_body(
        &mut self,
        function: &'a typed::Function,
        signature: &ir::Signature,
    ) -> ir::Block {
        let scalars = signature.params.iter().filter(|param| param.array.is_none());
        let types: Vec<ir::Type> = scalars.map(|param| param.ty.scalar().into()).collect();
        let mut scalars = self.b.open(&types).into_iter();
        self.enter_block();
        let mut arguments = Vec::new();
        for (public, param) in signature.api.params.iter().zip(&function.params) {
            self.stand_at(param.span, FpFlags::empty());
            if !public.is_scalar() {
                arguments.push(self.argument_in_memory(param, public, signature));
                continue;
            }
            let mut value = scalars.next().expect("each scalar is a parameter of the body");
            if signature.params[public.raw.start].ty == PublicType::Index {
                let fits = self.is_not_negative(value);
                self.require(
                    fits,
                    &[&format!("`{}` is negative, or too large for `index`", param.name)],
                    &[],
                );
                value = self.b.op_int(Op::And, value, i64::MAX.into());
            }
            arguments.push(Passed::Value(vec![Source::Scalars(vec![value])]));
        }
        let results = self.inline(function, arguments, None, true);
        self.stand_at(function.span, FpFlags::empty());
        for (&result, &ty) in results.iter().zip(&signature.results) {
            if ty == PublicType::Index {
                let fits = self.is_not_negative(result);
                self.require(fits, &["the `index` result ", " is negative"], &[result]);
            }
        }
        self.leave_block(results)
    }

    /// What is no slice is the first element of its arrays.
    fn argument_in_memory(
        &mut self,
        param: &'a Param,
        public: &Parameter,
        signature: &ir::Signature,
    ) -> Passed<'a> {
        let leaves = param.ty.leaves();
        let views = (0..).zip(&leaves).map(|(position, leaf)| {
            let raw = &signature.params[public.raw_for(leaf.ty)];
            let array = raw.array.expect("the parameter is no scalar");
            let op = if public.has_records() {
                ViewOp::Leaf { array, leaf: position }
            } else {
                ViewOp::Whole(array)
            };
            let usize_array = (raw.ty == PublicType::Index).then_some(param.name.as_str());
            let view =
                View { usize_array, ..self.first_view(op, array, 1 + leaf.axes.len() as u32) };
            if param.passing.is_slice() { view } else { self.first_row(view) }
        });
        let views: Vec<_> = views.collect();
        if param.passing != Passing::Value {
            return Passed::Reference(Reference {
                views,
                rank: param.passing.is_slice().into(),
                is_shaped: false,
            });
        }
        let cells = views.into_iter().map(|view| Cell::Memory(Access::new(view, param.span)));
        Passed::Value(
            cells.zip(&leaves).map(|(cell, leaf)| self.source(cell, &leaf.shape())).collect(),
        )
    }

    pub(super) fn call(&mut self, call: &'a typed::Call, at: &typed::Expr) -> Flow<Vec<Value>> {
        let function = &self.program.functions[self.frame.function.callees[call.callee]];
        let (mut scalars, mut references) = (Vec::new(), Vec::new());
        for argument in &call.arguments {
            match *argument {
                Argument::Reference { ref view, rank, is_shaped } => {
                    references.push(Reference {
                        views: self.views(view, view.leaves.len())?,
                        rank: rank as u32,
                        is_shaped,
                    });
                }
                Argument::Value(ref expr) => {
                    let values = self.values(expr)?;
                    self.stand_at(
                        expr.span,
                        if function.in_library { FpFlags::empty() } else { expr.flags },
                    );
                    scalars.extend(values.into_iter().map(|value| self.fence(Fence::Name, value)));
                }
            }
        }
        self.stand_at(at.span, FpFlags::empty());
        let views: Vec<_> = references.iter().flat_map(|reference| &reference.views).collect();
        for pair in &call.disjoint {
            self.b.effect(Op::View(ViewOp::Disjoint), &pair.map(|position| views[position].value));
        }
        let (mut scalars, mut references) = (scalars.into_iter(), references.into_iter());
        let passed = function.params.iter().map(|param| match param.passing {
            Passing::Value => Passed::Value(deal(
                &mut scalars,
                param.leaves.iter().map(|&leaf| &declaration(function, leaf).shape[..]),
            )),
            _ => Passed::Reference(references.next().expect("each parameter has its argument")),
        });
        let user_call = self.frame.user_call.or(function.in_library.then_some((at.span, at.flags)));
        let mark = self.b.mark();
        let results = self.inline(function, passed.collect(), user_call, false);
        self.b.amend_loops(mark, |info| info.call = Some(at.span));
        Ok(results)
    }

    fn inline(
        &mut self,
        function: &'a typed::Function,
        arguments: Vec<Passed<'a>>,
        user_call: Option<(Span, FpFlags)>,
        is_kernel: bool,
    ) -> Vec<Value> {
        let first_slot = self.variables.reserve(function.variables.len());
        let caller = std::mem::replace(
            &mut self.frame,
            Frame { function, first_slot, arrays: Default::default(), user_call },
        );
        let ending = self.scope(|this| {
            this.bind_params(arguments, is_kernel)?;
            let results = this.block(&function.body)?;
            if let Some(tail) = &function.body.tail {
                this.stand_at(tail.span, tail.flags);
            }
            Err(this.give_back(results))
        });
        let results = ending.results.unwrap_or_else(|| self.no_results());
        self.frame = caller;
        results
    }

    pub(super) fn give_back(&mut self, results: Vec<Value>) -> Ending {
        let results = results.into_iter().map(|value| self.fence(Fence::Name, value)).collect();
        let yes = self.b.bool(true);
        self.returning(yes, Some(results))
    }

    /// Stand-ins for the results of a function that has not returned.
    pub(super) fn no_results(&mut self) -> Vec<Value> {
        self.frame
            .function
            .result
            .scalars()
            .iter()
            .map(|(ty, _)| self.b.int(ty.scalar(), 0))
            .collect()
    }

    pub(super) fn slot(&self, variable: typed::VariableId) -> usize {
        self.frame.first_slot + variable
    }
}
