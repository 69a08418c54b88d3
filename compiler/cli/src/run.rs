//! `dslc run`.

use std::path::Path;

use dslc::driver::Program;
use dslc::interpret::{self, Settings, Stop};
use dslc::ir::Function;
use dslc::passes::expose_checks;
use dslc_runtime::Isa;

use crate::arguments::{Run, Shared};
use crate::call::data::{self, Data};
use crate::call::native::{Frame, Native};
use crate::call::shape::Known;
use crate::call::values::{self, Given};
use crate::call::{self, npy, text};
use crate::failure::Failure;
use crate::terminal;

/// A mutable argument or a result.
struct Output {
    name: String,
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
        interpreted(&program, arguments)?
    } else {
        compiled(&program, &arguments, shared)?
    };
    crate::warn(&program);

    for output in &outputs {
        let value = &values[output.position];
        let mut paths = options.save.iter().filter(|(name, _)| *name == output.name).peekable();
        if paths.peek().is_none() {
            let line = format!("{} = {}\n", output.name, text::show(value));
            terminal::emit(line.as_bytes())?;
        }
        paths.try_for_each(|(_, path)| output.save(value, path))?;
    }
    Ok(())
}

/// The arguments, with zeros for each mutable one that is left out, and the outputs.
fn prepare(kernel: &Function, words: &[String]) -> Result<(Vec<Data>, Vec<Output>), Failure> {
    let api = kernel.api();
    let Given { arguments: mut given, mut shapes } = values::bind(kernel, words)?;
    let longest = given.iter().flatten().filter(|data| data.is_slice).map(Data::len).max();
    let known = Known::new(api, &given, &shapes);

    let mut outputs = Vec::new();
    for (position, param) in
        api.params.iter().enumerate().filter(|(_, param)| param.passing.is_mutable())
    {
        let declared = known.shape(position);
        if given[position].is_none() {
            let len = declared.as_ref().map(|shape| shape.len).or(longest);
            given[position] = match param.passing.is_slice() {
                true => len.and_then(|len| Data::zeros(&param.ty, Some(len))),
                false => Data::zeros(&param.ty, None),
            };
        }
        let shape = shapes[position].take().or(declared.map(|shape| shape.extents));
        outputs.push(Output { name: param.name.clone(), position, shape });
    }
    let parts = api.result.parts().len();
    outputs.extend((0..parts).map(|at| {
        let name = if parts > 1 { format!("result.{at}") } else { "result".into() };
        Output { name, position: api.params.len() + at, shape: None }
    }));

    let arguments = given.into_iter().zip(&api.params).map(|(argument, param)| {
        let message = || format!("no argument for `{}`", param.name);
        argument.ok_or_else(|| Failure::usage(message(), values::describe(kernel)))
    });
    Ok((arguments.collect::<Result<_, _>>()?, outputs))
}

fn interpreted(program: &Program, arguments: Vec<Data>) -> Result<Vec<Data>, Failure> {
    let kernel = expose_checks(&program.module.kernels[0]);
    let settings = Settings { step_limit: u64::MAX, ..Settings::default() };
    let outcome = interpret::run(&kernel, &data::for_interpreter(&kernel, &arguments), &settings);
    match &outcome.result {
        Ok(_) => Ok(data::from_interpreter(&kernel, arguments, &outcome)),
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

fn compiled(program: &Program, arguments: &[Data], shared: &Shared) -> Result<Vec<Data>, Failure> {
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
    fn save(&self, value: &Data, path: &Path) -> Result<(), Failure> {
        let flat = Vec::from_iter(value.is_slice.then(|| value.len()));
        let shape =
            self.shape.as_deref().filter(|shape| shape.iter().product::<usize>() == value.len());
        npy::write(path, value, shape.unwrap_or(&flat))
    }
}
