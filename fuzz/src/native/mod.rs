//! Compares machine code with the interpreter, for a batch of kernels at a time.

mod count;
mod library;
mod protocol;
mod rustc;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use dslc::interpret::{self, Settings};
use dslc::ir::{Function, Op};
use dslc::target::Target;

use crate::finding::{Finding, Kind, show_arguments};
use crate::passes::{self, Effort, Trace, target_name};
use crate::reference::{Case, compare};
use crate::tolerance::{Latitude, Tolerance};

pub use rustc::Rustc;

/// Code for one target, on a real or emulated CPU.
#[derive(Clone, Debug)]
struct Machine {
    target: &'static Target,
    vscale: u32,
}

/// What one build of a batch can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Platform {
    Host,
    /// On this machine too, but built by cargo.
    Portable,
    /// AArch64 under qemu.
    Emulated,
}

const EMULATED_TRIPLE: &str = "aarch64-unknown-linux-gnu";
const EMULATED_LINKER: &str = "-Clinker=aarch64-linux-gnu-gcc";

impl Platform {
    fn of(target: &Target) -> Self {
        let is_foreign = |cfg: &str| cfg.contains("aarch64") && !cfg!(target_arch = "aarch64");
        match target.cfg {
            _ if target.needs_crate => Self::Portable,
            Some(cfg) if is_foreign(cfg) => Self::Emulated,
            _ => Self::Host,
        }
    }
}

/// A kernel of a batch, with its inputs.
struct Member<'a> {
    /// The position of its file.
    file: usize,
    source: &'a Function,
    kernel: Function,
    cases: Vec<Case>,
}

pub struct Native {
    /// Holds the runners, and what cargo can use again.
    folder: PathBuf,
    runners: BTreeMap<Platform, PathBuf>,
    /// How many kernels and calls each machine has run.
    pub counts: BTreeMap<String, (u64, u64)>,
}

impl Native {
    pub fn new(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        Ok(Self {
            folder: folder.canonicalize()?,
            runners: BTreeMap::new(),
            counts: BTreeMap::new(),
        })
    }

    /// Checks files, each with a seed for its inputs. Gives findings with their files' positions.
    pub fn check(
        &mut self,
        files: &[(u64, String)],
        effort: &Effort,
    ) -> io::Result<Vec<(usize, Finding)>> {
        let modules: Vec<_> =
            files.iter().map(|(_, text)| passes::lower_with(text, effort.fp)).collect();
        let (mut members, mut findings) = (Vec::new(), Vec::new());
        for (file, module) in modules.iter().enumerate() {
            findings.extend(module.as_ref().err().map(|finding| (file, finding.clone())));
            for source in module.iter().flat_map(|module| &module.kernels) {
                // A kernel that makes the compiler panic would take the batch with it.
                let exposed = passes::expose(source).and_then(|kernel| {
                    effort
                        .targets
                        .iter()
                        .try_for_each(|target| Trace::new(&kernel, target).map(drop))?;
                    Ok(kernel)
                });
                match exposed {
                    Ok(kernel) => {
                        let (seed, text) = &files[file];
                        let mut cases = passes::cases(&kernel, *seed, effort);
                        cases.extend(passes::wide_cases(&kernel, *seed, effort));
                        cases.extend(passes::shown_cases(&kernel, text));
                        members.push(Member { file, source, kernel, cases });
                    }
                    Err(finding) => findings.push((file, finding)),
                }
            }
        }
        for platform in [Platform::Host, Platform::Portable, Platform::Emulated] {
            let mut targets = effort.targets.clone();
            targets.retain(|target| Platform::of(target) == platform);
            if !targets.is_empty() && !members.is_empty() {
                self.check_on(platform, &targets, &members, &mut findings)?;
            }
        }
        Ok(findings)
    }

    fn check_on(
        &mut self,
        platform: Platform,
        targets: &[&'static Target],
        members: &[Member<'_>],
        findings: &mut Vec<(usize, Finding)>,
    ) -> io::Result<()> {
        let runner = self.runner(platform)?;
        let sources: Vec<_> = members.iter().map(|member| member.source).collect();
        let library = match (library::build(&sources, targets, platform, &self.folder)?, members) {
            (Ok(library), _) => library,
            (Err(finding), [only]) => {
                findings.push((only.file, Finding { target: target_name(targets[0]), ..finding }));
                return Ok(());
            }
            (Err(_), _) => {
                let mut halves = members.chunks(members.len().div_ceil(2));
                return halves
                    .try_for_each(|half| self.check_on(platform, targets, half, findings));
            }
        };
        for &target in targets {
            let is_emulated_sve = target.scalable && platform == Platform::Emulated;
            for &vscale in if is_emulated_sve { &[1, 2, 3, 4, 16][..] } else { &[1] } {
                let machine = Machine { target, vscale };
                self.run_on(&machine, &runner, &library, members, findings)?;
            }
        }
        Ok(())
    }

    fn runner(&mut self, platform: Platform) -> io::Result<PathBuf> {
        if !self.runners.contains_key(&platform) {
            self.runners.insert(platform, library::build_runner(platform, &self.folder)?);
        }
        Ok(self.runners[&platform].clone())
    }

    /// After a crash, goes on with the next kernel.
    fn run_on(
        &mut self,
        machine: &Machine,
        runner: &Path,
        library: &Path,
        members: &[Member<'_>],
        findings: &mut Vec<(usize, Finding)>,
    ) -> io::Result<()> {
        let (path, mut first) = (self.folder.join("calls"), 0);
        while first < members.len() {
            let calls = members.iter().enumerate().skip(first).flat_map(|(position, member)| {
                member.calls().flat_map(move |(case, placement)| {
                    protocol::call(position, &member.kernel, case, placement)
                })
            });
            fs::write(&path, calls.flat_map(u64::to_le_bytes).collect::<Vec<_>>())?;
            let output = machine.command(runner).args([library, &path]).output()?;
            let (said, complaint) =
                (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            let mut lines = said.lines();
            let tier = lines
                .next()
                .ok_or_else(|| io::Error::other(format!("the runner failed: {complaint}")))?;
            let count = self.counts.entry(machine.name()).or_default();
            if tier != target_name(machine.target) {
                return Ok(());
            }
            for member in &members[first..] {
                let answers: Vec<_> = lines.by_ref().take(member.calls().count()).collect();
                (first, *count) = (first + 1, (count.0 + 1, count.1 + answers.len() as u64));
                let crash = format!("{}\n{}", output.status, complaint.trim());
                findings.extend(
                    member
                        .judge(machine, &answers, &crash)
                        .err()
                        .map(|finding| (member.file, finding)),
                );
                if answers.len() < member.calls().count() {
                    break;
                }
            }
        }
        Ok(())
    }
}

impl Machine {
    fn name(&self) -> String {
        let length = if self.target.scalable {
            format!(" at vscale {}", self.vscale)
        } else {
            String::new()
        };
        target_name(self.target) + &length
    }

    fn command(&self, runner: &Path) -> Command {
        let mut command = Command::new(runner);
        if Platform::of(self.target) == Platform::Emulated {
            let cpu = format!("max,sve-default-vector-length={}", 16 * self.vscale);
            command = Command::new("qemu-aarch64");
            command.args(["-L", "/usr/aarch64-linux-gnu", "-cpu", &cpu]).arg(runner);
        } else if let ("avx512", Some(emulator)) = (self.target.tier, env::var_os("AVX512_RUNNER"))
        {
            command = Command::new(emulator);
            command.arg(runner);
        }
        let variants = dslc::target::ALL.iter().filter(|other| other.tier == self.target.tier);
        let mut hidden: Vec<_> = variants.flat_map(|variant| variant.extensions).copied().collect();
        hidden.retain(|feature| !self.target.extensions.contains(feature));
        command.env("DSLC_ISA", self.target.tier).env("DSLC_DISABLE", hidden.join(","));
        command
    }
}

impl Member<'_> {
    /// Each case against either fence, and at one more alignment.
    fn calls(&self) -> impl Iterator<Item = (&Case, u64)> {
        let placements = |case: &Case| [0, 1, 2 + case.expected.steps % 256];
        self.cases.iter().flat_map(move |case| placements(case).map(|placement| (case, placement)))
    }

    /// `answers` ends early if the runner has crashed.
    fn judge(&self, machine: &Machine, answers: &[&str], crash: &str) -> Result<(), Finding> {
        let trace = Trace::new(&self.kernel, machine.target)?;
        let is_estimate = |op: &Op| matches!(op, Op::RecipEstimate | Op::RsqrtEstimate);
        let estimates = trace.last().walk(&trace.last().body).any(|inst| is_estimate(&inst.op));
        for (position, (case, placement)) in self.calls().enumerate() {
            let settings = Settings {
                vscale: machine.vscale,
                shared: case.shared,
                step_limit: 1 << 26,
                ..Settings::default()
            };
            let verdict = answers.get(position).ok_or((Kind::Fault, crash.to_owned()));
            let verdict = verdict.and_then(|line| {
                case.judge(&self.kernel, &protocol::outcome(&self.kernel, line, &case.expected))?;
                if case.latitude() != Latitude::Roundings || estimates || !trace.accepts(case) {
                    return Ok(());
                }
                // Every relaxation is explicit in the last stage, so that settles the open values.
                let wanted = interpret::run(trace.last(), &case.arguments, &settings);
                let got = protocol::outcome(&self.kernel, line, &wanted);
                compare(&self.kernel, &got, &wanted, &Tolerance::uniform(Latitude::ZeroSigns))
                    .map_err(|text| (Kind::Mismatch, text))
            });
            if let Err((kind, text)) = verdict {
                if trace.accepts(case) {
                    trace.check(case, &settings)?;
                }
                let input = show_arguments(&self.kernel, &case.arguments);
                let details = format!(
                    "{text}\non {}, placement {placement}, {:?}\n{input}",
                    machine.name(),
                    case.latitude()
                );
                return Err(Finding {
                    target: target_name(machine.target),
                    ..Finding::new("machine code", kind, details)
                });
            }
        }
        Ok(())
    }
}
