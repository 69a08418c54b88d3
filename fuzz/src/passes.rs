//! Compares the IR after each pass with the reference, in the interpreter.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use dslc::analysis::in_place;
use dslc::interpret::{self, ForcedExit, Outcome, Settings, Stop};
use dslc::ir::{self, ArrayId, FpFlags, Function, Module};
use dslc::pipeline;
use dslc::report::Report;
use dslc::target::{self, Target};

use crate::coverage::{Coverage, Visits};
use crate::exits;
use crate::finding::{Finding, Kind, catching, read_arguments, show_arguments};
use crate::inputs::{Inputs, Size};
use crate::reference::{Case, MOST_STEPS, compare};
use crate::tolerance::{Latitude, Tolerance};

const VSCALES: &[u32] = &[1, 1, 2, 2, 3, 4, 5, 16];

/// The pass that splits parallel loops into chunks.
const OUTLINE: &str = "outline";

/// What to try on each kernel.
#[derive(Clone, Debug)]
pub struct Effort {
    pub targets: Vec<&'static Target>,
    /// Inputs to draw. Each is followed by a spoiled copy, and by some in place if C may call so.
    pub inputs: usize,
    /// The largest extent.
    pub scale: usize,
    /// Larger inputs that may follow, for as long as some vector loop has not run.
    pub wide_inputs: usize,
    /// Inputs that may follow for each guard, for as long as its condition has always held.
    pub provocations: usize,
    /// Fails every guard, and cuts every array short at every length, on enough of the inputs to
    /// take in each version of each loop.
    pub every_exit: bool,
    /// Compiles for caches so small that inputs reach the versions for large extents.
    pub small_caches: bool,
    /// What a file starts with.
    pub fp: FpFlags,
}

impl Default for Effort {
    fn default() -> Self {
        Self {
            targets: target::ALL.to_vec(),
            inputs: 4,
            scale: 300,
            wide_inputs: 0,
            provocations: 3,
            every_exit: false,
            small_caches: false,
            fp: FpFlags::DEFAULT_MODE,
        }
    }
}

impl Effort {
    fn adapted(&self, target: &Target) -> Target {
        let (mut target, divisor) = (target.clone(), if self.small_caches { 64 } else { 1 });
        target.cpu.l1_bytes /= divisor;
        target.cpu.l2_bytes /= divisor;
        // No input is long enough for real threads.
        target.cpu.chunk_cycles = 2;
        target
    }
}

pub fn target_name(target: &Target) -> String {
    [&[target.tier], target.extensions].concat().join("+")
}

pub fn is_ir(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("dslc ir version"))
}

/// The module of an IR file, or of a kernel file that uses no other.
pub fn lower(text: &str) -> Result<Module, Finding> {
    lower_with(text, FpFlags::DEFAULT_MODE)
}

pub fn lower_with(text: &str, fp: FpFlags) -> Result<Module, Finding> {
    if is_ir(text) {
        let read = catching(|| ir::text::read(text));
        let read = read.map_err(|text| Finding::new("the IR reader", Kind::Panic, text))?;
        return read.map_err(|error| Finding::new("the IR reader", Kind::Rejected, error.message));
    }
    let mut no_files = |_: &str, _: &str| Err("there is only one file".to_owned());
    let lowered = catching(|| dslc::lower::from_source("fuzz.dsl", text, fp, &mut no_files));
    let (module, sources, diagnostics) =
        lowered.map_err(|text| Finding::new("lower", Kind::Panic, text))?;
    let mut module = module.ok_or_else(|| {
        Finding::new("lower", Kind::Rejected, sources.render(&diagnostics, false))
    })?;
    module.kernels.iter_mut().for_each(|kernel| kernel.is_exclusive = text.contains(EXCLUSIVE));
    Ok(module)
}

/// A file with this comment is compiled as for Rust, and may store elements back unchanged.
pub const EXCLUSIVE: &str = "// arrays: exclusive";

/// The reference form of a kernel.
pub fn expose(source: &Function) -> Result<Function, Finding> {
    ir::verify_source(source).map_err(|text| Finding::new("lower", Kind::Malformed, text))?;
    let blame = |kind, text| Finding::new("expose_checks", kind, text);
    let exposed = catching(|| dslc::passes::expose_checks(source))
        .map_err(|text| blame(Kind::Panic, text))?;
    ir::verify(&exposed).map_err(|text| blame(Kind::Malformed, text))?;
    Ok(exposed)
}

/// The pairs that a C caller may pass as one array, but for inputs that are never read.
fn pairs_in_place(kernel: &Function) -> Vec<(ArrayId, ArrayId)> {
    let mut pairs = in_place::pairs(kernel);
    pairs.retain(|pair| kernel.walk(&kernel.body).any(|inst| inst.op.reads() == Some(pair.0)));
    pairs
}

/// The input that a finding's comments show: as it is, and in place in each way.
pub fn shown_cases(kernel: &Function, text: &str) -> Vec<Case> {
    let Some(arguments) = read_arguments(kernel, text) else { return Vec::new() };
    let pairs = pairs_in_place(kernel).into_iter();
    let mut cases: Vec<_> =
        pairs.filter_map(|pair| Case::in_place(MOST_STEPS, kernel, &arguments, pair)).collect();
    cases.push(Case::new(kernel, arguments));
    cases.retain(|case| case.expected.result != Err(Stop::StepLimit));
    cases
}

pub fn cases(kernel: &Function, seed: u64, effort: &Effort) -> Vec<Case> {
    let mut inputs = Inputs::new(kernel, seed);
    inputs.scale = effort.scale;
    let (mut cases, pairs) = (Vec::new(), pairs_in_place(kernel));
    for _ in 0..effort.inputs {
        if let Some(case) = inputs.case() {
            let spoiled = inputs.spoiled(&case);
            let limit = 1000 + 4 * case.expected.steps;
            let shared = inputs
                .rng
                .choose_multiple(&pairs, 2)
                .into_iter()
                .filter_map(|&pair| Case::in_place(limit, kernel, &case.arguments, pair));
            let variants: Vec<_> = spoiled.into_iter().chain(shared).collect();
            cases.push(case);
            cases.extend(variants);
        }
    }
    cases
}

pub fn wide_cases(kernel: &Function, seed: u64, effort: &Effort) -> impl Iterator<Item = Case> {
    let mut inputs = Inputs::new(kernel, !seed);
    (0..effort.wide_inputs).filter_map(move |_| inputs.case_of(Size::Wide))
}

/// Checks every kernel of a file on every target.
pub fn check_file(
    text: &str,
    seed: u64,
    effort: &Effort,
    coverage: &mut Coverage,
) -> Result<(), Finding> {
    for source in &lower_with(text, effort.fp)?.kernels {
        if read_arguments(source, text).is_some() {
            let kernel = expose(source)?;
            shown_cases(&kernel, text).iter().try_for_each(|case| replay(&kernel, case, effort))?;
        }
        check_kernel(source, seed, effort, coverage)?;
    }
    Ok(())
}

/// Tries the input of an earlier finding under many settings.
fn replay(kernel: &Function, case: &Case, effort: &Effort) -> Result<(), Finding> {
    for &target in &effort.targets {
        let (trace, mut rng) =
            (Trace::new(kernel, &effort.adapted(target))?, fastrand::Rng::with_seed(0));
        if !trace.accepts(case) {
            continue;
        }
        for &vscale in VSCALES {
            let vscale = if target.scalable { vscale } else { 1 };
            let settings = Settings { vscale, ..trace.settings(case, &mut rng) };
            exits::fail_guards(&trace, case, &settings)?;
        }
        trace.check_variants(case, &trace.settings(case, &mut rng), &mut rng)?;
    }
    Ok(())
}

pub fn check_kernel(
    source: &Function,
    seed: u64,
    effort: &Effort,
    coverage: &mut Coverage,
) -> Result<(), Finding> {
    let kernel = expose(source)?;
    let mut cases = cases(&kernel, seed, effort);
    cases.sort_by_key(|case| {
        Reverse((case.latitude() < Latitude::Roundings, case.shared.is_none(), case.expected.steps))
    });
    let (usual, mut wide) = (cases.len(), wide_cases(&kernel, seed, effort));
    let (mut rng, mut traces) = (fastrand::Rng::with_seed(seed), Vec::new());
    let mut to_cut = BTreeSet::new();
    for &target in &effort.targets {
        let trace = Trace::new(&kernel, &effort.adapted(target))?;
        let mut visits = Visits::new(trace.last());
        for k in 0.. {
            if k >= usual && visits.has_every_vector_loop() {
                break;
            }
            cases.extend((k == cases.len()).then(|| wide.next()).flatten());
            let Some(case) = cases.get(k) else { break };
            if !trace.accepts(case) {
                continue;
            }
            let settings = trace.settings(case, &mut rng);
            if k == 0 {
                trace.check_each_pass(case, &settings)?;
            } else {
                trace.check_races(case, &settings)?;
            }
            let news = visits.add(k, &trace.check_variants(case, &settings, &mut rng)?);
            if effort.every_exit && (news.loops || news.guards) {
                exits::fail_guards(&trace, case, &settings)?;
            }
            to_cut.extend((effort.every_exit && (k == 0 || news.guards)).then_some(k));
        }
        exits::provoke_guards(&trace, &cases, effort.provocations, &mut visits, &mut rng)?;
        coverage.count_plan(target, &trace.report, trace.last(), &visits);
        traces.extend(effort.every_exit.then_some(trace));
    }
    coverage.count_kernel(&cases);
    for case in to_cut.into_iter().flat_map(|k| exits::cut_short(&kernel, &cases[k])) {
        for trace in traces.iter().filter(|trace| trace.accepts(&case)) {
            trace.check(&case, &trace.settings(&case, &mut rng))?;
        }
    }
    Ok(())
}

/// One kernel after each pass for one target.
pub struct Trace<'a> {
    pub kernel: &'a Function,
    target: Target,
    stages: Vec<(&'static str, Function)>,
    pub report: Report,
}

impl<'a> Trace<'a> {
    pub fn new(kernel: &'a Function, target: &Target) -> Result<Self, Finding> {
        let mut stages = vec![("expose_checks", kernel.clone())];
        let compiled = catching(|| {
            pipeline::compile(kernel, target, &mut |pass, f| stages.push((pass, f.clone())))
        });
        let mut trace = Self { kernel, target: target.clone(), stages, report: Report::default() };
        // The pipeline shows each pass's output, and then panics unless the verifier accepts it.
        let report = compiled.map(|compiled| compiled.report).map_err(|panic| {
            let pass = trace.stages[trace.stages.len() - 1].0;
            match ir::verify(trace.last()) {
                Ok(()) => {
                    trace.blame("the compiler", Kind::Panic, format!("after {pass}: {panic}"))
                }
                Err(text) => trace.blame(pass, Kind::Malformed, text),
            }
        });
        trace.report = report?;
        Ok(trace)
    }

    fn blame(&self, culprit: &str, kind: Kind, details: String) -> Finding {
        Finding { target: target_name(&self.target), ..Finding::new(culprit, kind, details) }
    }

    /// What the emitter is given.
    pub fn last(&self) -> &Function {
        &self.stages[self.stages.len() - 1].1
    }

    /// Whether the C entry would hand this call to the last stage.
    pub fn accepts(&self, case: &Case) -> bool {
        case.shared.is_none_or(|pair| self.last().aliasing.pairs().contains(&pair))
    }

    pub fn settings(&self, case: &Case, rng: &mut fastrand::Rng) -> Settings {
        let vscale = if self.target.scalable { VSCALES[rng.usize(..VSCALES.len())] } else { 1 };
        // One step of the source may become a loop, as `%` on floats does, for each of many registers.
        let step_limit = 100_000 + 300 * u64::from(vscale) * case.expected.steps;
        Settings {
            vscale,
            misalignment: rng.u32(..64),
            forced_exit: None,
            shared: case.shared,
            punishes_nan: case.latitude() < Latitude::Roundings,
            loads_race: false,
            step_limit,
        }
    }

    /// Checks the last stage as it is, which gives the outcome, and then at another address and
    /// with a guard that fails.
    fn check_variants(
        &self,
        case: &Case,
        &settings: &Settings,
        rng: &mut fastrand::Rng,
    ) -> Result<Outcome, Finding> {
        let plain = self.check(case, &settings)?;
        if case.latitude() >= Latitude::Roundings {
            self.check_alignment(case, &settings, &plain, rng)?;
        }
        let reached: Vec<_> =
            plain.guard_visits.iter().enumerate().filter(|guard| *guard.1 > 0).collect();
        if let Some((guard, &visits)) = rng.choice(reached) {
            let forced_exit = Some(ForcedExit { guard: Some(guard), visit: rng.u64(1..=visits) });
            self.check(case, &Settings { forced_exit, ..settings })?;
        }
        Ok(plain)
    }

    /// Even open values must not depend on where the arrays lie. `plain` is the run under `settings`.
    fn check_alignment(
        &self,
        case: &Case,
        &settings: &Settings,
        plain: &Outcome,
        rng: &mut fastrand::Rng,
    ) -> Result<(), Finding> {
        let moved = Settings { misalignment: rng.u32(..64), ..settings };
        let other = self.check(case, &moved)?;
        compare(self.kernel, &other, plain, &Tolerance::uniform(Latitude::Exact)).map_err(|text| {
            let input = show_arguments(self.kernel, &case.arguments);
            let details = format!("{text}\n{settings:?}\n{moved:?}\n{input}");
            self.blame("alignment", Kind::Mismatch, details)
        })
    }

    /// Runs the last stage. If it is wrong, blames the first stage that is.
    pub fn check(&self, case: &Case, settings: &Settings) -> Result<Outcome, Finding> {
        let last = self.stages.len() - 1;
        self.check_stage(last, case, settings).or_else(|finding| {
            (0..last).try_for_each(|stage| self.check_any_guard(stage, case, settings))?;
            Err(finding)
        })
    }

    /// Guards have other numbers at an earlier stage, so each takes a turn at failing.
    fn check_any_guard(
        &self,
        stage: usize,
        case: &Case,
        settings: &Settings,
    ) -> Result<(), Finding> {
        let plain = self.check_stage(stage, case, &Settings { forced_exit: None, ..*settings })?;
        let Some(exit) = settings.forced_exit else { return Ok(()) };
        (0..plain.guard_visits.len()).try_for_each(|guard| {
            let forced_exit = Some(ForcedExit { guard: Some(guard), ..exit });
            self.check_stage(stage, case, &Settings { forced_exit, ..*settings }).map(drop)
        })
    }

    fn check_each_pass(&self, case: &Case, settings: &Settings) -> Result<(), Finding> {
        (1..self.stages.len())
            .try_for_each(|stage| self.check_stage(stage, case, settings).map(drop))
    }

    /// Straight after outlining, a chunk loads only what the source does.
    fn check_races(&self, case: &Case, settings: &Settings) -> Result<(), Finding> {
        let stage = self.stages.iter().position(|stage| stage.0 == OUTLINE);
        stage.map_or(Ok(()), |stage| self.check_stage(stage, case, settings).map(drop))
    }

    fn check_stage(
        &self,
        stage: usize,
        case: &Case,
        settings: &Settings,
    ) -> Result<Outcome, Finding> {
        let (pass, f) = &self.stages[stage];
        let settings = &Settings { loads_race: *pass == OUTLINE, ..*settings };
        let judged = catching(|| interpret::run(f, &case.arguments, settings))
            .map_err(|text| (Kind::Panic, format!("in the interpreter: {text}")))
            .and_then(|got| case.judge(self.kernel, &got).map(|()| got));
        judged.map_err(|(kind, text)| {
            let Settings { vscale, misalignment, forced_exit, shared, .. } = settings;
            let how = format!(
                "vscale {vscale}, misalignment {misalignment}, forced exit {forced_exit:?}, in place {shared:?}"
            );
            let error = match &case.expected.result {
                Err(Stop::Failure { message, .. }) => format!("the source stops: {message}\n"),
                _ => String::new(),
            };
            let input = show_arguments(self.kernel, &case.arguments);
            self.blame(pass, kind, format!("{text}\n{how}\n{error}{input}"))
        })
    }
}
