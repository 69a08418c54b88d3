//! `dslc tune`: times the planner's candidates, one loop at a time, and then the winners together.

mod candidates;

use std::fmt::Write;
use std::time::Duration;

use dslc::driver::{Callers, Program};
use dslc::ir::Function;
use dslc::options::Tiers;
use dslc::report::LoopReport;
use dslc_runtime::Isa;
use serde_json::{Value, json};

use self::candidates::Choice;
use crate::arguments::{Format, Shared, Tune};
use crate::bench::{self, BOLD, Recipe, measure};
use crate::call;
use crate::call::native::Native;
use crate::call::values::Given;
use crate::failure::Failure;
use crate::terminal;

/// A smaller gain is within the noise of timing, and not worth a pragma.
const NOTABLE_GAIN: f64 = 1.03;
/// Well within a time slice, so that some turns are not interrupted even on a busy machine.
const BATCH: Duration = Duration::from_micros(150);

/// The kernel under some pragmas.
#[derive(Clone)]
struct Timing {
    choices: Vec<Choice>,
    /// The geometric mean over the sizes.
    nanoseconds: f64,
    /// Over the kernel as it is written, timed beside it.
    speed_up: f64,
}

struct Tuning {
    name: String,
    /// What the planner made of the loops that have candidates.
    chosen: Vec<Choice>,
    inputs: Vec<String>,
    /// The kernel as it is written comes first.
    timings: Vec<Timing>,
}

pub fn tune(options: &Tune, shared: &Shared) -> Result<(), Failure> {
    let (program, given) = bench::load(&options.inputs, shared)?;
    let isa = call::runnable_tiers(shared)?[0];
    program.compile(&Tiers::of(&[isa]), Callers::Rust)?;
    crate::warn(&program);
    let progress = bench::progress_bar(given.len());
    let (mut objects, mut untimed) = (Vec::new(), Vec::new());
    for (kernel, given) in program.module.kernels.iter().zip(&given) {
        let name = kernel.signature.name.as_str();
        progress.set_message(format!("tuning {name}"));
        let tuning =
            Tuner { program: &program, kernel, given, sizes: &options.inputs.sizes, isa }.run()?;
        untimed.extend(tuning.is_err().then_some(name));
        match (options.format, tuning) {
            (Format::Json, tuning) => objects.extend(tuning.map(|tuning| tuning.object(isa))),
            (Format::Text, tuning) => {
                let text =
                    tuning.map_or_else(|cause| format!("  not timed: {cause}\n"), |it| it.text());
                progress.suspend(|| {
                    terminal::show(&format!("{BOLD}{name}{BOLD:#} on {}\n{text}\n", isa.name()))
                })?;
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    if let Format::Json = options.format {
        terminal::emit(format!("{:#}\n", Value::from(objects)).as_bytes())?;
    }
    bench::all_timed(&untimed)
}

struct Tuner<'a> {
    program: &'a Program,
    kernel: &'a Function,
    given: &'a Given,
    sizes: &'a [u32],
    isa: Isa,
}

impl Tuner<'_> {
    /// The inner error tells why the kernel has no inputs to be timed on.
    fn run(&self) -> Result<Result<Tuning, String>, Failure> {
        let recipe = match Recipe::find(self.kernel, self.given) {
            Ok(recipe) => recipe,
            Err(cause) => return Ok(Err(cause)),
        };
        let loops = self.reports(&[Vec::new()]).concat();
        let singles = candidates::of(&loops);
        let mut chosen: Vec<Choice> = loops
            .iter()
            .map(Choice::of)
            .filter(|it| singles.iter().any(|other| other.span == it.span))
            .collect();
        chosen.dedup();
        let mut tuning = Tuning {
            name: self.kernel.signature.name.clone(),
            chosen,
            inputs: Vec::new(),
            timings: Vec::new(),
        };
        let mut outcome = self.race(
            &recipe,
            singles.into_iter().map(|choice| vec![choice]).collect(),
            &mut tuning,
        )?;
        let winners = tuning.winners();
        if outcome.is_ok() && winners.len() > 1 {
            outcome = self.race(&recipe, vec![winners], &mut tuning)?;
        }
        Ok(outcome.map(|()| tuning))
    }

    /// A program with a copy of the kernel for each set of choices.
    fn copies(&self, sets: &[Vec<Choice>]) -> Program {
        let mut copies = self.program.clone();
        let each = sets
            .iter()
            .enumerate()
            .map(|(number, set)| candidates::forced(self.kernel, set, number));
        copies.module.kernels = each.collect();
        copies
    }

    fn reports(&self, sets: &[Vec<Choice>]) -> Vec<Vec<LoopReport>> {
        let copies = self.copies(sets);
        let compilation = copies.compile_despite_pragmas(&Tiers::of(&[self.isa]), Callers::Rust);
        let versions = compilation.kernels.iter().flat_map(|kernel| kernel.tiers());
        versions.map(|version| version.compiled.report.loops.clone()).collect()
    }

    /// Times those of `sets` that can be honoured, in turn with the kernel as it is written.
    fn race(
        &self,
        recipe: &Recipe<'_>,
        sets: Vec<Vec<Choice>>,
        tuning: &mut Tuning,
    ) -> Result<Result<(), String>, Failure> {
        let is_met = |loops: &[LoopReport]| loops.iter().all(|entry| entry.unmet.is_none());
        let met = self.reports(&sets).into_iter().zip(sets).filter(|(loops, _)| is_met(loops));
        let sets: Vec<Vec<Choice>> =
            [Vec::new()].into_iter().chain(met.map(|(_, set)| set)).collect();
        let native = Native::build(&self.copies(&sets), self.isa)?;
        let rivals: Vec<_> = (0..sets.len()).map(|position| (&native, position)).collect();
        let (mut logarithms, mut inputs) = (vec![0.0; sets.len()], Vec::new());
        let outcome = bench::at_each_size(
            self.kernel,
            recipe,
            self.given,
            self.sizes,
            |described, arguments| {
                // SAFETY: every kernel of the library is a copy of this one.
                let rows = unsafe { measure(self.kernel, arguments, rivals[0], &rivals, BATCH) }?;
                logarithms
                    .iter_mut()
                    .zip(&rows)
                    .for_each(|(sum, row)| *sum += row.nanoseconds.ln());
                inputs.push(described.to_owned());
                Ok(rows.iter().map(|row| row.nanoseconds).fold(0.0, f64::max))
            },
        );
        let means: Vec<f64> =
            logarithms.iter().map(|sum| (sum / inputs.len() as f64).exp()).collect();
        let timings = sets.into_iter().zip(&means).map(|(choices, &nanoseconds)| Timing {
            choices,
            nanoseconds,
            speed_up: means[0] / nanoseconds,
        });
        tuning.timings.extend(timings.skip(usize::from(!tuning.timings.is_empty())));
        tuning.inputs = inputs;
        Ok(outcome.map(drop))
    }
}

impl Tuning {
    /// Those that are notably faster than the kernel as it is written, the fastest first. One that
    /// only repeats the planner's choices can differ by nothing but noise.
    fn improvements(&self) -> Vec<&Timing> {
        let is_new =
            |choice: &Choice| self.chosen.iter().any(|it| it.span == choice.span && it != choice);
        let gains = self
            .timings
            .iter()
            .filter(|it| it.speed_up >= NOTABLE_GAIN && it.choices.iter().any(is_new));
        let mut gains: Vec<&Timing> = gains.collect();
        gains.sort_by(|a, b| b.speed_up.total_cmp(&a.speed_up));
        gains
    }

    fn best(&self) -> &Timing {
        self.improvements().first().unwrap_or(&&self.timings[0])
    }

    /// The best choice for each loop that can be improved.
    fn winners(&self) -> Vec<Choice> {
        let mut winners: Vec<Choice> = self.improvements().iter().map(|it| it.choices[0]).collect();
        winners.sort_by_key(|choice| choice.span);
        winners.dedup_by_key(|choice| choice.span);
        winners
    }

    fn text(&self) -> String {
        let list = |choices: &[Choice]| {
            choices.iter().map(Choice::to_string).collect::<Vec<_>>().join(", ")
        };
        let mut text = format!("  {}\n", self.inputs.join("\n  "));
        let mut line = |line: std::fmt::Arguments<'_>| {
            writeln!(text, "{line}").expect("a string takes any text")
        };
        line(format_args!("    {:>10}{:>10}  plan", "time", "speed-up"));
        for Timing { choices, nanoseconds, speed_up } in &self.timings {
            let plan = if choices.is_empty() {
                format!("as chosen ({})", list(&self.chosen))
            } else {
                list(choices)
            };
            line(format_args!("    {:>10}{speed_up:>9.2}x  {plan}", bench::duration(*nanoseconds)));
        }
        let best = self.best();
        if best.choices.is_empty() {
            line(format_args!("  no candidate is notably faster than the chosen plan"));
        } else {
            line(format_args!(
                "  the chosen plan has {:.0}% of the speed of the best, which takes:",
                100.0 / best.speed_up
            ));
        }
        for choice in &best.choices {
            line(format_args!("    before line {}: {}", choice.span.line, choice.pragma()));
        }
        text
    }

    fn object(&self, isa: Isa) -> Value {
        let plans = |choices: &[Choice]| -> Vec<Value> {
            let plan = |choice: &Choice| {
                json!({
                    "line": choice.span.line,
                    "width": choice.lanes.map_or(1, |lanes| lanes.min),
                    "interleave": choice.interleave,
                    "pragma": choice.pragma(),
                })
            };
            choices.iter().map(plan).collect()
        };
        let timing = |it: &Timing| json!({ "plans": plans(&it.choices), "nanoseconds": it.nanoseconds, "speed_up": it.speed_up });
        json!({
            "kernel": self.name,
            "isa": isa.name(),
            "inputs": self.inputs,
            "chosen": plans(&self.chosen),
            "candidates": self.timings.iter().map(timing).collect::<Vec<_>>(),
            "best": timing(self.best()),
        })
    }
}
