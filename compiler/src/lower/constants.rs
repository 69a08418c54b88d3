//! Works out a constant as a kernel is run: lowered, and then in the interpreter.

use std::cell::RefCell;
use std::sync::Arc;

use dslc_dsl::typed::{Constant, Function, Program};
use dslc_dsl::{Interpreter, Stopped};

use super::{function, numbers};
use crate::interpret::{self, Settings, Stop};
use crate::ir::Number;
use crate::passes::expose_checks;

/// For the constants of one program.
#[derive(Debug, Default)]
pub struct Constants {
    /// The program's tables so far.
    tables: RefCell<Vec<Arc<[Number]>>>,
}

impl Interpreter for Constants {
    fn run(
        &self,
        program: &Program,
        source: &Function,
        steps: &mut u64,
    ) -> Result<Vec<Constant>, Stopped> {
        let mut tables = self.tables.borrow_mut();
        let known = tables.len();
        tables.extend(program.tables[known..].iter().map(numbers));
        let kernel = expose_checks(&function::kernel(program, &tables, source));
        let outcome =
            interpret::run(&kernel, &[], &Settings { step_limit: *steps, ..Settings::default() });
        *steps = steps.saturating_sub(outcome.steps);
        match outcome.result {
            Ok(results) => Ok(results
                .iter()
                .map(|number| Constant { ty: number.ty(), bits: number.bits() })
                .collect()),
            Err(Stop::Failure { id, message }) => {
                Err(Stopped::Failure { span: kernel.failures[id.0 as usize].span, message })
            }
            Err(Stop::StepLimit) => Err(Stopped::OutOfSteps),
            Err(Stop::Fault(fault)) => unreachable!("lowering broke a contract of the IR: {fault}"),
        }
    }
}
