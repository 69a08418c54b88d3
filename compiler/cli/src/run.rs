//! `dslc run`.

use std::path::Path;

use dslc::driver::Program;
use dslc::interpret::{self, Argument, Settings, Stop};
use dslc::ir::{Function, Number, PublicType};
use dslc::passes::expose_checks;
use dslc_runtime::Isa;

use crate::arguments::{Run, Shared};
use crate::call::native::{Frame, Native, numbers};
use crate::call::shape::Shape;
use crate::call::values::{self, Given, MAX_MADE_LEN};
use crate::call::{self, npy};
use crate::failure::Failure;
use crate::terminal;

/// A mutable array or a result.
struct Output {
    name: String,
    ty: PublicType,
    /// Among the arguments, followed by the results.
    position: usize,
    shape: Option<Vec<usize>>,
}

pub fn run(options: &Run, shared: &Shared) -> Result<(), Failure> {
    let saved: Vec<_> = options.save.iter().map(|(_, path)| path.as_path()).collect();
    let mut program = shared.load_to_write(&options.file, &saved)?;
    call::keep_kernel(&mut program, &options.kernel)?;
    let kernel = &program.module.kernels[0];
    let (arguments, outputs) = prepare(kernel, &options.arguments)?;
    for (name, _) in &options.save {
        if !outputs.iter().any(|output| output.name == *name) {
            let names: Vec<_> = outputs.iter().map(|output| output.name.as_str()).collect();
            let help = format!("the outputs are: {}", names.join(", "));
            return Err(Failure::usage(format!("no output `{name}` to save"), help));
        }
    }
    let values = if options.interpret {
        interpreted(&program, &arguments)?
    } else {
        compiled(&program, &arguments, shared)?
    };
    crate::warn(&program);

    for output in &outputs {
        let value = &values[output.position];
        let mut paths = options.save.iter().filter(|(name, _)| *name == output.name).peekable();
        if paths.peek().is_none() {
            let line = format!("{} = {}\n", output.name, values::show(value, output.ty));
            terminal::emit(line.as_bytes())?;
        }
        paths.try_for_each(|(_, path)| output.save(value, path))?;
    }
    Ok(())
}

/// The arguments, with zeros for each mutable array that is left out, and the outputs.
fn prepare(kernel: &Function, words: &[String]) -> Result<(Vec<Argument>, Vec<Output>), Failure> {
    let signature = &kernel.signature;
    let Given { arguments: mut given, mut shapes } = values::bind(kernel, words)?;
    let arrays = given.iter().flatten().filter(|argument| matches!(argument, Argument::Array(_)));
    let longest = arrays.map(|array| numbers(array).len()).max();

    let mut outputs = Vec::new();
    for (position, param) in signature.params.iter().enumerate() {
        if let Some(array) = param.array.filter(|_| call::is_mutable(kernel, position)) {
            let declared = Shape::of(kernel, array, &given);
            let len = declared.as_ref().map(|shape| shape.len).or(longest);
            if let (None, Some(len @ ..=MAX_MADE_LEN)) = (&given[position], len) {
                let zero = Number::from_bits(param.ty.scalar(), 0);
                given[position] = Some(Argument::Array(vec![zero; len]));
            }
            let own = shapes[position].take().filter(|own| own.len() > 1);
            let shape = own.or(declared.map(|shape| shape.extents));
            outputs.push(Output { name: param.name.clone(), ty: param.ty, position, shape });
        }
    }
    outputs.extend(signature.results.iter().enumerate().map(|(at, &ty)| {
        let name =
            if signature.results.len() > 1 { format!("result.{at}") } else { "result".into() };
        Output { name, ty, position: signature.params.len() + at, shape: Some(Vec::new()) }
    }));

    let arguments = given.into_iter().zip(&signature.params).map(|(argument, param)| {
        let message = || format!("no argument for `{}`", param.name);
        argument.ok_or_else(|| Failure::usage(message(), values::describe(kernel)))
    });
    Ok((arguments.collect::<Result<_, _>>()?, outputs))
}

fn interpreted(program: &Program, arguments: &[Argument]) -> Result<Vec<Argument>, Failure> {
    let kernel = expose_checks(&program.module.kernels[0]);
    let settings = Settings { step_limit: u64::MAX, ..Settings::default() };
    let outcome = interpret::run(&kernel, arguments, &settings);
    match outcome.result {
        Ok(results) => Ok(outcome
            .arguments
            .into_iter()
            .chain(results.into_iter().map(Argument::Scalar))
            .collect()),
        Err(Stop::Failure { id, message }) => {
            let span = kernel.failures[id.0 as usize].span;
            Err(Failure::input(format!(
                "{}:{}: {message}",
                program.file_name(span.file),
                span.line
            )))
        }
        Err(stop) => Err(Failure::input(format!("the interpreter stopped: {stop:?}"))),
    }
}

fn compiled(
    program: &Program,
    arguments: &[Argument],
    shared: &Shared,
) -> Result<Vec<Argument>, Failure> {
    // Without `--isa`, the tier is the one that a program would run on.
    let tiers = call::runnable_tiers(shared)?;
    let usual = tiers.iter().find(|&&isa| shared.isa.is_none() && isa <= Isa::current());
    let native = Native::build(program, *usual.unwrap_or(&tiers[0]))?;
    let mut frame = Frame::new(&program.module.kernels[0], arguments);
    // SAFETY: the frame is that kernel's.
    unsafe { native.call(0, &mut frame, 1) }.map_err(Failure::input)?;
    Ok(frame.values())
}

impl Output {
    fn save(&self, value: &Argument, path: &Path) -> Result<(), Failure> {
        let (numbers, flat) = (numbers(value), [numbers(value).len()]);
        let shape =
            self.shape.as_deref().filter(|shape| shape.iter().product::<usize>() == flat[0]);
        npy::write(path, self.ty, numbers, shape.unwrap_or(&flat))
    }
}
