//! Constants with calls or statements. They become functions, which run as a kernel would.

use std::collections::HashSet;
use std::fmt::Debug;

use super::body::Body;
use super::expand::block_of;
use super::inlining::{Measure, Visit};
use super::types::Ty;
use super::{Checker, Outcome, Reported, certain_faults};
use crate::data::DataType;
use crate::limits::{
    MAX_CONSTANT_BYTES, MAX_CONSTANT_STEPS, MAX_KERNEL_SIZE, MAX_NESTING, too_deep, too_large,
};
use crate::typed::{Constant, Expr, Function, FunctionId, Program, Type};
use crate::{Diagnostic, Span};

/// Runs functions while their program is checked.
pub trait Interpreter: Debug {
    /// The scalars that a function with no parameters gives. It may call those of `program` that are
    /// complete. What it uses of `steps` is taken from them.
    fn run(
        &self,
        program: &Program,
        function: &Function,
        steps: &mut u64,
    ) -> Result<Vec<Constant>, Stopped>;
}

/// Why a function gave no result.
#[derive(Clone, Debug)]
pub enum Stopped {
    Failure { span: Span, message: String },
    OutOfSteps,
}

impl Body<'_, '_> {
    /// The value of an expression that is all that this body holds.
    pub(super) fn execute(&mut self, value: Expr, ty: &Ty) -> Outcome<Vec<Constant>> {
        let span = value.span;
        let Some(interpreter) = self.checker.interpreter else {
            return Err(self.not_constant(span));
        };
        // As plain scalars, since a kernel's `index` results must not be negative.
        let leaves = self.infer.decide_all(ty).ok_or(Reported)?.leaves();
        let parts = leaves
            .iter()
            .map(|leaf| DataType::Scalar(Type::Scalar(leaf.ty.scalar())).in_arrays(&leaf.shape()));
        let result = DataType::Tuple(parts.collect());
        let function = Function {
            name: "constant".into(),
            span,
            result,
            ..self.finish(block_of(Vec::new(), Some(value)))
        };
        let checker = &mut *self.checker;
        checker.complete(&function.callees, span)?;
        certain_faults::report(&checker.program, &function, &mut checker.diagnostics);
        let work = checker.admit(self.measure.clone(), span)?;
        let mut steps = MAX_CONSTANT_STEPS.saturating_sub(checker.constant_steps + work);
        let outcome = interpreter.run(&checker.program, &function, &mut steps);
        checker.constant_steps = MAX_CONSTANT_STEPS - steps;
        outcome.map_err(|stopped| {
            self.error(match stopped {
                Stopped::Failure { span: place, message } => {
                    Diagnostic::error(format!("this constant fails: {message}"))
                        .label(place, "it stops here")
                        .label(span, "while this is worked out")
                }
                Stopped::OutOfSteps => Diagnostic::error(format!(
                    "constants take more than the limit of {MAX_CONSTANT_STEPS} steps"
                ))
                .label(span, "this one does not end in time")
                .help("look for a loop that never ends, or pass the table as a parameter"),
            })
        })
    }

    pub(super) fn not_constant(&mut self, span: Span) -> Reported {
        self.error(
            Diagnostic::error("this must be a constant")
                .label(span, "not known while compiling")
                .help("a constant may use literals, other constants and helpers, but no variable from outside it"),
        )
    }
}

impl Checker<'_> {
    /// Checks these functions and all that they call, ahead of their turn.
    fn complete(&mut self, callees: &[FunctionId], span: Span) -> Outcome<()> {
        let (mut waiting, mut seen, mut found) = (callees.to_vec(), HashSet::new(), Vec::new());
        while let Some(id) = waiting.pop() {
            if self.instances[id].expansion == Visit::Done || !seen.insert(id) {
                continue;
            }
            if self.instances[id].checking == Visit::Open {
                let name = self.functions[self.instances[id].item].syntax.name;
                return Err(self.error(
                    Diagnostic::error("this constant depends on itself")
                        .label(span, format!("it calls `{}`", name.text))
                        .label(name.span, "which needs its value"),
                ));
            }
            self.check_instance(id)?;
            found.push(id);
            waiting.extend(self.instances[id].measure.calls.iter().map(|call| call.callee));
        }
        if self.diagnostics.errors() == 0 {
            self.check_inference(&found);
        }
        Ok(())
    }

    /// Fails unless the constant can be lowered. Gives the work of that, in steps.
    fn admit(&mut self, mut measure: Measure, span: Span) -> Outcome<u64> {
        for call in std::mem::take(&mut measure.calls) {
            self.expand_calls(call.callee);
            measure.include(self.instances[call.callee].measure.totals(), call);
        }
        let diagnostic = if self.diagnostics.errors() > 0 {
            return Err(Reported);
        } else if measure.size > MAX_KERNEL_SIZE {
            too_large(MAX_KERNEL_SIZE, span)
                .help("its helpers count, and so does each element that they give")
        } else if measure.depth > MAX_NESTING {
            too_deep(span)
        } else if measure.local_bytes > MAX_CONSTANT_BYTES {
            let limit = MAX_CONSTANT_BYTES >> 20;
            Diagnostic::error(format!(
                "the local arrays of a constant are larger than the limit of {limit} MiB"
            ))
            .label(span, "with its helpers")
        } else {
            return Ok(measure.size + measure.local_bytes / 8);
        };
        Err(self.error(diagnostic))
    }
}
