//! Kernel text in, behaviour out: lowering and `expose_checks`, run by the interpreter.

mod arrays;
mod builtins;
mod constants;
mod control_flow;
mod data;
mod form;
mod jumps_and_cases;
mod robustness;
mod scalars;
mod shapes;

use dslc::interpret::{self, Argument, Outcome, Settings, Stop};
use dslc::ir::{Function, Number, Scalar, verify};

/// The last kernel of a text, verified before and after its checks are exposed.
struct Kernel(Function);

impl Kernel {
    #[track_caller]
    fn new(text: &str) -> Self {
        Self::expose(dslc::lower::for_test(text).kernels.last().unwrap())
    }

    /// Likewise, after a trip through the text of the IR that must change nothing.
    #[track_caller]
    fn stored(text: &str) -> Self {
        let module = dslc::lower::for_test(text);
        let printed = module.to_string();
        let read =
            dslc::ir::text::read(&printed).unwrap_or_else(|error| panic!("{error:?}\n{printed}"));
        assert_eq!(read.to_string(), printed);
        let kernel = read.kernels.last().unwrap();
        assert_eq!(kernel.api(), module.kernels.last().unwrap().api());
        Self::expose(kernel)
    }

    #[track_caller]
    fn expose(source: &Function) -> Self {
        verify(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let exposed = dslc::passes::expose_checks(source);
        verify(&exposed).unwrap_or_else(|error| panic!("{error}\n{exposed}"));
        Self(exposed)
    }

    /// Takes a list of integers for each parameter, with one in it for a scalar.
    fn run(&self, arguments: &[&[i128]]) -> Outcome {
        let arguments = self.0.signature.params.iter().zip(arguments).map(|(param, values)| {
            let numbers: Vec<_> =
                values.iter().map(|&v| Number::int(param.ty.scalar(), v)).collect();
            if param.array.is_some() {
                Argument::Array(numbers)
            } else {
                Argument::Scalar(numbers[0])
            }
        });
        interpret::run(&self.0, &arguments.collect::<Vec<_>>(), &Settings::default())
    }

    #[track_caller]
    fn call(&self, arguments: &[Number]) -> Result<Vec<Number>, String> {
        let arguments: Vec<_> = arguments.iter().copied().map(Argument::Scalar).collect();
        results(&interpret::run(&self.0, &arguments, &Settings::default()))
    }

    /// The results, or the message of the run-time error.
    #[track_caller]
    fn show(&self, arguments: &[&[i128]]) -> String {
        match results(&self.run(arguments)) {
            Ok(numbers) => numbers.iter().map(Number::to_string).collect::<Vec<_>>().join(" "),
            Err(message) => message,
        }
    }
}

#[track_caller]
fn results(outcome: &Outcome) -> Result<Vec<Number>, String> {
    match &outcome.result {
        Ok(numbers) => Ok(numbers.clone()),
        Err(Stop::Failure { message, .. }) => Err(message.clone()),
        Err(other) => panic!("{other:?}"),
    }
}

fn array(outcome: &Outcome, position: usize) -> Vec<i128> {
    let Argument::Array(numbers) = &outcome.arguments[position] else { panic!("not an array") };
    numbers.iter().map(|number| number.as_int()).collect()
}

#[track_caller]
fn check(text: &str, arguments: &[&[i128]], expected: &str) {
    assert_eq!(Kernel::new(text).show(arguments), expected);
}

/// The text of each `dsl` block of the language reference.
fn documented_examples() -> Vec<&'static str> {
    let pages = [include_str!("../../../docs/language.md"), include_str!("../../../docs/data.md")];
    let blocks = pages.into_iter().flat_map(|page| page.split("```dsl").skip(1));
    blocks.map(|block| block.split("```").next().unwrap()).collect()
}

#[test]
fn the_references_examples_compile() {
    let examples = documented_examples();
    assert!(examples.len() > 5);
    for example in examples {
        dslc::lower::for_test(example)
            .kernels
            .iter()
            .for_each(|kernel| drop(Kernel::expose(kernel)));
    }
}
