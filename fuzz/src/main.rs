//! The fuzzer's command line.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, io};

use clap::Parser;
use dslc::ir::FpFlags;
use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::finding::{self, Finding, Kind};
use dslc_fuzz::generate::Family;
use dslc_fuzz::native::{Native, Rustc};
use dslc_fuzz::passes::{self, Effort, target_name};
use dslc_fuzz::shrink;

/// A fifth of a run's time would go to the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compares each pass of dslc, or its machine code, with the interpreter on the unoptimized IR.
#[derive(Clone, Parser)]
struct Options {
    /// Kernel files to check. Without any, kernels are generated.
    files: Vec<PathBuf>,
    /// Runs machine code instead of the IR after each pass.
    #[arg(long)]
    native: bool,
    /// Compares the front end with rustc, on kernels that are Rust too.
    #[arg(long, conflicts_with_all = ["native", "families"])]
    rustc: bool,
    /// Keeps the real cache sizes, for which inputs are too small to reach every version of a nest.
    #[arg(long)]
    real_caches: bool,
    /// The tiers to test; all by default.
    #[arg(long, value_delimiter = ',')]
    tiers: Vec<String>,
    /// The kinds of files to generate, which take turns.
    #[arg(long, value_delimiter = ',', default_value = "mixed,pairs,blocks,data,ir,threads")]
    families: Vec<Family>,
    /// The seed of the first kernel.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to generate.
    #[arg(long, default_value_t = 1000)]
    kernels: u64,
    /// Inputs for each kernel; each is also tried with one thing wrong [default: 2; for files, 30].
    #[arg(long)]
    inputs: Option<usize>,
    /// Larger inputs that may follow, for as long as some vector loop has not run [default: 1; for
    /// files, 12].
    #[arg(long)]
    wide_inputs: Option<usize>,
    /// Starts each file in strict floating point.
    #[arg(long)]
    strict: bool,
    /// Also fails every guard, and cuts every array short at every length.
    #[arg(long)]
    every_exit: bool,
    /// Tests each kernel on one target only, and lets the targets take turns.
    #[arg(long)]
    in_turns: bool,
    /// Starts no more kernels after this time.
    #[arg(long)]
    seconds: Option<u64>,
    /// Ends the run at the first finding.
    #[arg(long)]
    first: bool,
    /// How many findings of each sort to shrink and write.
    #[arg(long, default_value_t = 1)]
    examples: u64,
    /// How long to shrink each of them.
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    patience: u64,
    /// The folder for findings and for native builds.
    #[arg(long, default_value = "target/findings")]
    out: PathBuf,
    /// Lists the plan features that were exercised.
    #[arg(long)]
    features: bool,
    /// Only prints the kernel of the seed.
    #[arg(long)]
    show: bool,
}

impl Options {
    fn generated(&self, seed: u64) -> String {
        if self.rustc {
            return Family::Rust.file(seed);
        }
        let count = self.families.len() as u64;
        self.families[(seed % count) as usize].file(seed / count)
    }

    fn least_effort(&self) -> Effort {
        let fp = if self.strict { FpFlags::empty() } else { FpFlags::DEFAULT_MODE };
        Effort { inputs: 2, small_caches: !self.real_caches, fp, ..Effort::default() }
    }
}

/// Kernels for one run of `rustc`.
const BATCH: usize = 60;

struct Campaign {
    options: Options,
    native: Option<Native>,
    rustc: Option<Rustc>,
}

fn main() -> io::Result<ExitCode> {
    let options = Options::parse();
    if options.show {
        print!("{}", options.generated(options.seed));
        return Ok(ExitCode::SUCCESS);
    }
    finding::record_panics();
    let native = options.native.then(|| Native::new(&options.out.join("build"))).transpose()?;
    let rustc = options.rustc.then(Rustc::new).transpose()?;
    let findings = Campaign { options, native, rustc }.run()?;
    Ok(if findings == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Campaign {
    /// Gives the number of findings.
    fn run(&mut self) -> io::Result<u64> {
        let Options { seed, kernels, inputs, seconds, first, examples, every_exit, .. } =
            self.options;
        let given: Vec<_> =
            self.options.files.iter().map(fs::read_to_string).collect::<Result<_, _>>()?;
        let (count, usual, wide) =
            if given.is_empty() { (kernels, 2, 1) } else { (given.len() as u64, 30, 12) };
        let mut effort = Effort {
            inputs: inputs.unwrap_or(usual),
            wide_inputs: self.options.wide_inputs.unwrap_or(wide),
            every_exit,
            // Cutting an input at each length takes quadratic time, so none may be very long.
            scale: if every_exit { 200 } else { Effort::default().scale },
            ..self.options.least_effort()
        };
        let tiers = &self.options.tiers;
        effort
            .targets
            .retain(|target| tiers.is_empty() || tiers.iter().any(|tier| tier == target.tier));
        let options = self.options.clone();
        let text =
            |k: u64| given.get(k as usize).cloned().unwrap_or_else(|| options.generated(seed + k));
        let mut files = (0..count).map(|k| (seed + k, text(k))).peekable();

        let (start, mut coverage, mut sorts) =
            (Instant::now(), Coverage::default(), BTreeMap::new());
        let mut turns = effort.targets.iter().copied().cycle();
        while files.peek().is_some()
            && seconds.is_none_or(|seconds| start.elapsed().as_secs() < seconds)
            && (!first || sorts.is_empty())
        {
            let batch: Vec<_> = files
                .by_ref()
                .take(if options.native || options.rustc { BATCH } else { 1 })
                .collect();
            let mut effort = effort.clone();
            if self.options.in_turns {
                effort.targets = turns.next().into_iter().collect();
            }
            for (position, finding) in self.check(&batch, &effort, &mut coverage)? {
                let count = sorts.entry(finding.signature()).or_insert(0);
                *count += 1;
                if *count <= examples || !given.is_empty() {
                    let (time, tried) =
                        (start.elapsed().as_secs_f64(), batch[position].0 - seed + 1);
                    println!("at kernel {tried}, after {time:.1} s:");
                    self.report(&batch[position], finding)?;
                }
            }
        }
        for ((culprit, kind, cause), count) in &sorts {
            println!("{count:8} {kind:?} in {culprit}: {cause}");
        }
        match (&self.native, &self.rustc) {
            (_, Some(Rustc { kernels, calls, complete, .. })) => {
                println!("{kernels} kernels, {calls} calls, of which {complete} run to the end");
            }
            (Some(native), _) => {
                for (machine, (kernels, calls)) in &native.counts {
                    let note =
                        if *kernels == 0 { ": NOT TESTED, as this CPU cannot run it" } else { "" };
                    println!("{machine}: {kernels} kernels, {calls} calls{note}");
                }
            }
            _ if self.options.features => println!("{coverage:#}"),
            _ => println!("{coverage}"),
        }
        Ok(sorts.values().sum())
    }

    fn check(
        &mut self,
        files: &[(u64, String)],
        effort: &Effort,
        coverage: &mut Coverage,
    ) -> io::Result<Vec<(usize, Finding)>> {
        if let Some(native) = &mut self.native {
            return native.check(files, effort);
        }
        if let Some(rustc) = &mut self.rustc {
            return rustc.check(files, effort);
        }
        let findings = files
            .iter()
            .map(|(seed, text)| passes::check_file(text, *seed, effort, coverage).err());
        Ok(findings
            .enumerate()
            .filter_map(|(position, finding)| Some((position, finding?)))
            .collect())
    }

    /// Writes the smallest kernel, with the smallest input, that is found to fail in the same way.
    fn report(&mut self, (seed, text): &(u64, String), mut finding: Finding) -> io::Result<()> {
        let mut effort = self.options.least_effort();
        let usual_scale = effort.scale;
        effort.targets.retain(|target| target_name(target) == finding.target);
        let extension = if passes::is_ir(text) { "ir" } else { "dsl" };
        let path = self.options.out.join(format!("{seed}.{extension}"));
        let signature = finding.signature();
        let patience = if finding.kind == Kind::Rejected { 0 } else { self.options.patience };
        let deadline = Instant::now() + Duration::from_secs(patience);
        // The comments of the latest finding give the next attempt its first input.
        let mut fails = |text: &str, effort: &Effort| {
            let input =
                if effort.scale == usual_scale { finding.to_string() } else { String::new() };
            let file = [(*seed, input + text)];
            let again = (Instant::now() < deadline)
                .then(|| self.check(&file, effort, &mut Coverage::default()));
            let mut again = again.into_iter().flatten().flatten().map(|(_, again)| again);
            again
                .find(|again| again.signature() == signature)
                .map(|again| finding = again)
                .is_some()
        };
        let code: String =
            text.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect();
        let text = shrink::shrink(&code, |text| fails(text, &effort));
        [3, 10, 20, 40, 80]
            .into_iter()
            .find(|&scale| fails(&text, &Effort { scale, inputs: 30, ..effort.clone() }));
        if self.options.files.is_empty() {
            println!(
                "{}: {:?} in {} {}",
                path.display(),
                finding.kind,
                finding.culprit,
                finding.target
            );
        } else {
            print!("{}:\n{finding}", path.display());
        }
        fs::create_dir_all(&self.options.out)?;
        fs::write(path, format!("{finding}{text}"))
    }
}
