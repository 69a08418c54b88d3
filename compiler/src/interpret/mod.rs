//! Runs a function at any stage after `expose_checks`: the reference for every pass and tier.
//!
//! It also holds the compiler to the IR's contracts. An unchecked access outside an array, or a
//! value outside the bounds that the builder claims for it, is a [`Stop::Fault`].

mod control;
mod lanes;
mod memory;
mod races;

use crate::ir::{ArrayId, FailureId, Function, Inst, Number, Value};

/// The argument of one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Scalar(Number),
    Array(Vec<Number>),
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The size of a scalable register, in units of 128 bits.
    pub vscale: u32,
    /// How many elements past an aligned address each array parameter starts.
    pub misalignment: u32,
    pub forced_exit: Option<ForcedExit>,
    /// The first array is the memory of the second, as a C caller may have it. See [`in_place`].
    pub shared: Option<(ArrayId, ArrayId)>,
    /// Arithmetic with the flag `nnan` gives junk for a NaN, as it may. That shows up a pass which
    /// lends the flag to a strict operation.
    pub punishes_nan: bool,
    /// It is a fault if a chunk of a parallel loop loads what another stores, as it always is if both
    /// store. Optimized code may load such an element, and then does not use it.
    pub loads_race: bool,
    /// How many instructions and iterations may run.
    pub step_limit: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            vscale: 1,
            misalignment: 0,
            forced_exit: None,
            shared: None,
            punishes_nan: false,
            loads_race: false,
            step_limit: 100_000_000,
        }
    }
}

/// Makes guards fail although their conditions hold, which must change no strict result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ForcedExit {
    /// The guard's position among those of [`Function::walk_with_tasks`]; `None` for every guard.
    pub guard: Option<usize>,
    /// It fails when it is reached for this time, counted from 1.
    pub visit: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub result: Result<Vec<Number>, Stop>,
    /// The arguments, with the arrays as the kernel left them.
    pub arguments: Vec<Argument>,
    /// For each argument, the elements that were stored to, even if with their old value.
    pub written: Vec<Vec<bool>>,
    pub deoptimizations: u64,
    /// How often each guard was reached, numbered as in [`ForcedExit`].
    pub guard_visits: Vec<u64>,
    /// How often each guard's condition was false.
    pub guard_failures: Vec<u64>,
    /// How many iterations each loop ran, in the order of [`Function::walk_with_tasks`].
    pub loop_trips: Vec<u64>,
    pub steps: u64,
}

/// Why a run gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The kernel's own run-time error.
    Failure {
        id: FailureId,
        message: String,
    },
    /// The function breaks a contract of the IR: a bug in the compiler.
    Fault(String),
    StepLimit,
}

/// Runs `f`, which must pass the verifier, on one argument for each parameter of its signature.
pub fn run(f: &Function, arguments: &[Argument], settings: &Settings) -> Outcome {
    control::Interpreter::new(f, settings, None).run(arguments)
}

/// The arguments for [`Settings::shared`]: the input's elements, if it still has any, move to the
/// output.
pub fn in_place(
    f: &Function,
    arguments: &[Argument],
    (input, output): (ArrayId, ArrayId),
) -> Vec<Argument> {
    let mut arguments = arguments.to_vec();
    let [from, to] = [input, output].map(|id| {
        f.signature.params.iter().position(|param| param.array == Some(id)).expect("a parameter")
    });
    if let Argument::Array(elements) = &mut arguments[from]
        && !elements.is_empty()
    {
        let moved = elements.drain(..).map(|x| Number::from_bits(f.array(output).elem, x.bits()));
        arguments[to] = Argument::Array(moved.collect());
    }
    arguments
}

/// Follows the flow of data and control through a run.
pub trait Watcher {
    /// A computation or an access is done, and `value` gives the first lane of any value. A number
    /// that is returned takes the place of the scalar result.
    fn computed(&mut self, inst: &Inst, value: &dyn Fn(Value) -> Number) -> Option<Number>;

    /// `from` is assigned to `to`, all at once. A loop's counter is in neither.
    fn passed(&mut self, from: &[Value], to: &[Value]);

    /// `values` are about to decide what a branch, a loop or a check does.
    fn decides(&mut self, inst: &Inst, values: &[Value]);
}

pub fn run_watched(
    f: &Function,
    arguments: &[Argument],
    settings: &Settings,
    watcher: &mut dyn Watcher,
) -> Outcome {
    control::Interpreter::new(f, settings, Some(watcher)).run(arguments)
}
