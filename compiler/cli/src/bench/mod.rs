//! `dslc bench`.

mod inputs;
mod measure;
mod strict;

use std::time::Duration;

use anstyle::Style;
use dslc::driver::Program;

use dslc::ir::Function;
use dslc_runtime::Isa;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub use inputs::Recipe;
use measure::Measurement;
pub use measure::measure;

use crate::arguments::{Bench, Shared};
use crate::call::data::Data;
use crate::call::native::Native;
use crate::call::shape::Known;
use crate::call::values::{self, Given};
use crate::call::{self, text};
use crate::failure::Failure;
use crate::terminal;

pub const BOLD: Style = Style::new().bold();
/// A size is left out if the smaller ones foretell a longer scalar call than this.
const MAX_NANOSECONDS: f64 = 2e9;
/// Some cores take most of a millisecond to change their clock from one tier to another.
const BATCH: Duration = Duration::from_millis(2);

/// The kernels to time, and the arguments that the user gives each.
pub fn load(options: &Bench, shared: &Shared) -> Result<(Program, Vec<Given>), Failure> {
    let mut program = shared.load(&options.file)?;
    if let Some(name) = &options.kernel {
        call::keep_kernel(&mut program, name)?;
    }
    let kernels = &program.module.kernels;
    let given = kernels.iter().map(|kernel| values::bind(kernel, &options.arguments));
    let given = given.collect::<Result<Vec<_>, _>>()?;
    Ok((program, given))
}

pub fn progress_bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid");
    ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}

pub fn bench(options: &Bench, shared: &Shared) -> Result<(), Failure> {
    let (program, given) = load(options, shared)?;
    let kernels = &program.module.kernels;
    let mut isas = call::runnable_tiers(shared)?;
    isas.retain(|&isa| isa != Isa::Scalar);
    isas.push(Isa::Scalar);

    let progress = progress_bar(isas.len() + 1 + kernels.len());
    let session = Session::new(&program, isas, progress)?;
    session.progress.suspend(|| crate::warn(&program));

    let mut untimed = Vec::new();
    for (position, (kernel, given)) in kernels.iter().zip(&given).enumerate() {
        let name = &kernel.signature.name;
        session.progress.set_message(format!("timing {name}"));
        let mut text = format!("{BOLD}{name}{BOLD:#}\n");
        if let Err(cause) = session.time(position, given, &options.sizes, &mut text) {
            text += &format!("  not timed: {cause}\n");
            untimed.push(name.as_str());
        }
        session.progress.suspend(|| terminal::show(&(text + "\n")))?;
        session.progress.inc(1);
    }
    all_timed(&untimed)
}

/// Fails if there are kernels for which no inputs were found.
pub fn all_timed(untimed: &[&str]) -> Result<(), Failure> {
    match untimed {
        [] => Ok(()),
        _ => Err(Failure::input(format!(
            "no made-up input suits {}: name the kernel, and give it arguments as NAME=VALUE",
            untimed.join(", ")
        ))),
    }
}

struct Session<'a> {
    program: &'a Program,
    /// `scalar` comes last.
    isas: Vec<Isa>,
    tiers: Vec<Native>,
    strict: Native,
    progress: ProgressBar,
}

impl<'a> Session<'a> {
    fn new(program: &'a Program, isas: Vec<Isa>, progress: ProgressBar) -> Result<Self, Failure> {
        let build = |program: &Program, isa, what: &str| {
            progress.set_message(format!("compiling {what}"));
            Native::build(program, isa).inspect(|_| progress.inc(1))
        };
        let tiers = isas.iter().map(|&isa| build(program, isa, isa.name()));
        let tiers = tiers.collect::<Result<_, _>>()?;
        let strict = build(&strict::strict_copy(program), Isa::Scalar, "the strict reference")?;
        Ok(Self { program, isas, tiers, strict, progress })
    }

    /// Adds a table for each size to `text`.
    fn time(
        &self,
        position: usize,
        given: &Given,
        sizes: &[u32],
        text: &mut String,
    ) -> Result<(), String> {
        let kernel = &self.program.module.kernels[position];
        let recipe = Recipe::find(kernel, given)?;
        let rivals: Vec<_> = self.tiers.iter().map(|native| (native, position)).collect();
        let left_out = at_each_size(kernel, &recipe, given, sizes, |inputs, arguments| {
            // SAFETY: the libraries were all built from this program's kernels, in their order.
            let rows =
                unsafe { measure(kernel, arguments, (&self.strict, position), &rivals, BATCH) }?;
            let elements = arguments.iter().map(|argument| argument.len()).max();
            *text += &format!("  {inputs}\n{}", self.table(&rows, elements.unwrap_or(0)));
            Ok(rows.last().map_or(0.0, |scalar| scalar.nanoseconds))
        })?;
        for size in left_out {
            *text += &format!("  size {size} is left out: a call would take seconds\n");
        }
        Ok(())
    }

    fn table(&self, rows: &[Measurement], elements: usize) -> String {
        let line = |[tier, time, rate, gain, difference, deoptimizations]: [&str; 6]| {
            format!(
                "    {tier:8}{time:>12}{rate:>13}{gain:>10}{difference:>18}{deoptimizations:>17}\n"
            )
        };
        let mut table = line([
            "tier",
            "time",
            "elements/ns",
            "speed-up",
            "diff. from strict",
            "deoptimizations",
        ]);
        let scalar = rows.last().map_or(f64::NAN, |row| row.nanoseconds);
        for (isa, &Measurement { nanoseconds, difference, deoptimizations }) in
            self.isas.iter().zip(rows)
        {
            table += &line([
                isa.name(),
                &duration(nanoseconds),
                &format!("{:.3}", elements as f64 / nanoseconds),
                &format!("{:.2}x", scalar / nanoseconds),
                &if difference == 0.0 { "0".to_owned() } else { format!("{difference:.1e}") },
                &deoptimizations.to_string(),
            ]);
        }
        table
    }
}

/// Calls `time` with the arguments for each size and their description. It returns the nanoseconds
/// of its slowest call. Gives the sizes that are left out, since those would be too many.
pub fn at_each_size(
    kernel: &Function,
    recipe: &Recipe<'_>,
    given: &Given,
    sizes: &[u32],
    mut time: impl FnMut(&str, &[Data]) -> Result<f64, String>,
) -> Result<Vec<u32>, String> {
    let (mut history, mut left_out, mut last_inputs) = (Vec::new(), Vec::new(), String::new());
    for &size in sizes {
        if forecast(&history, size.into()) > MAX_NANOSECONDS {
            left_out.push(size);
            continue;
        }
        let arguments = recipe.arguments(size as usize).ok_or("an array would be too large")?;
        let completed: Vec<_> = arguments.iter().cloned().map(Some).collect();
        Known::new(kernel.api(), &completed, &given.shapes).check(&given.shapes)?;
        let inputs = describe_inputs(kernel, &arguments);
        if inputs != last_inputs {
            history.push((f64::from(size), time(&inputs, &arguments)?));
            last_inputs = inputs;
        }
    }
    Ok(left_out)
}

/// The time at `size`, if it keeps growing by the power that the last two sizes show.
fn forecast(history: &[(f64, f64)], size: f64) -> f64 {
    let [.., (small, quick), (large, slow)] = *history else { return 0.0 };
    slow * (size / large).powf((slow / quick).log(large / small))
}

pub fn duration(nanoseconds: f64) -> String {
    match nanoseconds {
        ..1e3 => format!("{nanoseconds:.1} ns"),
        ..1e6 => format!("{:.2} us", nanoseconds / 1e3),
        _ => format!("{:.2} ms", nanoseconds / 1e6),
    }
}

fn describe_inputs(kernel: &Function, arguments: &[Data]) -> String {
    let inputs = kernel.api().params.iter().zip(arguments).map(|(param, data)| match param.ty {
        _ if data.is_slice => format!("{}[{}]", param.name, data.len()),
        _ if param.has_records() => param.name.clone(),
        _ => format!("{}={}", param.name, text::show(data)),
    });
    format!("({})", inputs.collect::<Vec<_>>().join(", "))
}
