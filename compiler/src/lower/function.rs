//! Kernels' entries and exits, and the inlining of helpers.

use std::sync::Arc;

use dslc_dsl::typed::{self, Argument, FunctionId, Param, Program};

use super::arrays::View;
use super::builder::SourceBuilder;
use super::flow::{Ending, Flow};
use super::variables::Variables;
use super::{Frame, Lowering};
use crate::ir::{self, Builder, Fence, FpFlags, Function, Number, Op, PublicType, Span, Value};

enum Passed<'a> {
    Scalar(Value),
    Array(View<'a>),
}

pub fn kernel(program: &Program, tables: &[Arc<[Number]>], id: FunctionId) -> Function {
    let function = &program.functions[id];
    let (signature, arrays) = interface(function);
    let signature = Arc::new(signature);
    let mut lowering = Lowering {
        program,
        tables,
        b: SourceBuilder::new(Builder::new(signature.clone(), arrays)),
        frame: Frame { function, first_slot: 0, arrays: Vec::new(), user_call: None },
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
    lowering.b.finish(body)
}

fn interface(function: &typed::Function) -> (ir::Signature, Vec<ir::Array>) {
    let public = |ty| match ty {
        typed::Type::Index => PublicType::Index,
        typed::Type::Scalar(scalar) => PublicType::Scalar(scalar),
    };
    let mut arrays = Vec::new();
    let params = function.params.iter().map(|param| {
        let typed::Named { name, ty, .. } = declaration(function, param);
        let mut array = None;
        if let Param::Array { mutable, .. } = *param {
            array = Some(ir::ArrayId(arrays.len() as u32));
            let storage = ir::Storage::Param { mutable };
            arrays.push(ir::Array { name: name.clone(), elem: ty.scalar(), storage });
        }
        ir::Param { name: name.clone(), ty: public(*ty), array }
    });
    let signature = ir::Signature {
        name: function.name.clone(),
        doc: function.docs.join("\n"),
        span: function.span,
        params: params.collect(),
        results: function.results.iter().map(|&ty| public(ty)).collect(),
    };
    (signature, arrays)
}

fn declaration<'f>(function: &'f typed::Function, param: &Param) -> &'f typed::Named {
    match *param {
        Param::Scalar(id) => &function.variables[id],
        Param::Array { array, .. } => &function.arrays[array],
    }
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
        for (public, param) in signature.params.iter().zip(&function.params) {
            let typed::Named { name, span, .. } = declaration(function, param);
            self.stand_at(*span, FpFlags::empty());
            let is_index = public.ty == PublicType::Index;
            arguments.push(match public.array {
                Some(array) => Passed::Array(View {
                    usize_array: is_index.then_some(name),
                    ..self.whole(array)
                }),
                None => {
                    let mut value = scalars.next().expect("each scalar is a parameter of the body");
                    if is_index {
                        let fits = self.is_not_negative(value);
                        self.require(
                            fits,
                            &[&format!("`{name}` is negative, or too large for `index`")],
                            &[],
                        );
                        value = self.b.op_int(Op::And, value, i64::MAX.into());
                    }
                    Passed::Scalar(value)
                }
            });
        }
        let results = self.inline(function, arguments, None);
        self.stand_at(function.span, FpFlags::empty());
        for (&result, &ty) in results.iter().zip(&signature.results) {
            if ty == PublicType::Index {
                let fits = self.is_not_negative(result);
                self.require(fits, &["the `index` result ", " is negative"], &[result]);
            }
        }
        self.leave_block(results)
    }

    pub(super) fn call(
        &mut self,
        callee: usize,
        arguments: &'a [Argument],
        call: &typed::Expr,
    ) -> Flow<Vec<Value>> {
        let function = &self.program.functions[self.frame.function.callees[callee]];
        let mut passed = Vec::new();
        for argument in arguments {
            passed.push(match argument {
                Argument::Array(view) => Passed::Array(self.view(view)?),
                Argument::Scalar(expr) => {
                    let value = self.scalar(expr)?;
                    self.stand_at(
                        expr.span,
                        if function.in_library { FpFlags::empty() } else { expr.flags },
                    );
                    Passed::Scalar(self.fence(Fence::Name, value))
                }
            });
        }
        let user_call =
            self.frame.user_call.or(function.in_library.then_some((call.span, call.flags)));
        let mark = self.b.mark();
        let results = self.inline(function, passed, user_call);
        self.b.amend_loops(mark, |info| info.call = Some(call.span));
        Ok(results)
    }

    fn inline(
        &mut self,
        function: &'a typed::Function,
        arguments: Vec<Passed<'a>>,
        user_call: Option<(Span, FpFlags)>,
    ) -> Vec<Value> {
        let first_slot = self.variables.reserve(function.variables.len());
        let arrays = function.arrays.iter().map(|_| None).collect();
        let caller =
            std::mem::replace(&mut self.frame, Frame { function, first_slot, arrays, user_call });
        let ending = self.scope(|this| {
            this.bind_params(arguments)?;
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

    /// Binds the scalars first, since any extent may use them.
    fn bind_params(&mut self, arguments: Vec<Passed<'a>>) -> Flow<()> {
        let params: Vec<_> = self.frame.function.params.iter().zip(&arguments).collect();
        for &(param, argument) in &params {
            if let (&Param::Scalar(id), &Passed::Scalar(value)) = (param, argument) {
                self.variables.declare(self.slot(id), value);
            }
        }
        for (param, argument) in params {
            if let (Param::Array { array, extents, .. }, &Passed::Array(view)) = (param, argument) {
                self.bind_array_param(*array, extents, view)?;
            }
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self, results: Vec<Value>) -> Ending {
        let results = results.into_iter().map(|value| self.fence(Fence::Name, value)).collect();
        let yes = self.b.bool(true);
        self.returning(yes, Some(results))
    }

    /// Stand-ins for the results of a function that has not returned.
    pub(super) fn no_results(&mut self) -> Vec<Value> {
        self.frame.function.results.iter().map(|ty| self.b.int(ty.scalar(), 0)).collect()
    }

    pub(super) fn slot(&self, variable: typed::VariableId) -> usize {
        self.frame.first_slot + variable
    }
}
