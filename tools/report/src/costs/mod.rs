//! What dslc costs: in each call, at build time, and in machine code.

mod sizes;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use dslc_benches::{cargo, target_folder, workspace};
use wait4::Wait4;

use crate::results::Results;
use crate::run;

/// The files of `compiler/tests/corpus` that are like users' kernels.
const CORPUS: [&str; 7] = ["carry", "layout", "map", "math", "nest", "reduce", "search"];

pub fn build() -> Result<()> {
    run(cargo().args(["build", "--release", "--package=dslc-cli", "--package=dslc-runtime"]))
}

fn release(file: &str) -> PathBuf {
    target_folder().join("release").join(file)
}

pub fn section(calls: &Results) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let call = |[dispatched, direct]: [f64; 2]| {
        format!("{:.1} ns more: {dispatched:.1} against {direct:.1}", dispatched - direct)
    };
    let (from_rust, from_c) = (call(calls.call), call(calls_from_c(folder)?));
    let generating = generate(folder)?;
    let (library, compiling) = compile(folder)?;
    let sizes = sizes::Sizes::read(&library)?;
    let (machine, kernels) = (crate::machine(), sizes.kernels());
    let cores = std::thread::available_parallelism()?;
    Ok(format!(
        "Measured on {cores} cores of {machine}.\n\n\
         | cost | measured | aim |\n|---|---|---|\n\
         | A call from Rust, over a direct one | {from_rust} | 2 ns |\n\
         | A call from C, over a direct one | {from_c} | 2 ns |\n\
         | `dslc build` of {kernels} kernels, for all tiers | {generating} | 2 s, 200 MB |\n\
         | `rustc -O` on that output | {compiling} | 60 s |\n\n{sizes}"
    ))
}

/// Nanoseconds for a call through dispatch, and for a direct one.
fn calls_from_c(folder: &Path) -> Result<[f64; 2]> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/costs");
    for (kind, file) in [("header", "call.h"), ("staticlib", "libcall.a")] {
        let mut dslc = Command::new(release("dslc"));
        dslc.arg("build").arg(sources.join("call.dsl")).args(["--emit", kind, "-o", file]);
        run(dslc.current_dir(folder))?;
    }
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-Wall", "-Wextra", "-Werror", "-I.", "-o", "call"]);
    cc.args(["call.c", "direct.c"].map(|file| sources.join(file)));
    run(cc.args(["libcall.a", "-lm"]).current_dir(folder))?;
    let output = String::from_utf8(Command::new(folder.join("call")).output()?.stdout)?;
    let (dispatched, direct) = output.trim().split_once(' ').context("the C program failed")?;
    Ok([dispatched.parse()?, direct.parse()?])
}

fn generate(folder: &Path) -> Result<Usage> {
    let mut usage = Usage::default();
    for stem in CORPUS {
        let source = workspace().join(format!("compiler/tests/corpus/{stem}.dsl"));
        let output = folder.join(format!("{stem}.rs"));
        usage.add(Command::new(release("dslc")).arg("build").arg(source).arg("-o").arg(output))?;
    }
    Ok(usage)
}

fn compile(folder: &Path) -> Result<(PathBuf, Usage)> {
    fs::write(folder.join("corpus.rs"), CORPUS.map(|stem| format!("pub mod {stem};\n")).concat())?;
    let mut rustc = Command::new("rustc");
    rustc.args(["-O", "--edition=2024", "--crate-type=rlib", "corpus.rs", "-L"]);
    rustc.arg(release("deps"));
    rustc.arg(format!("--extern=dslc_runtime={}", release("libdslc_runtime.rlib").display()));
    let mut usage = Usage::default();
    usage.add(rustc.current_dir(folder))?;
    Ok((folder.join("libcorpus.rlib"), usage))
}

/// Of programs that run one after another.
#[derive(Default)]
struct Usage {
    seconds: f64,
    cpu_seconds: f64,
    peak_bytes: u64,
}

impl Usage {
    fn add(&mut self, command: &mut Command) -> Result<()> {
        let start = Instant::now();
        let ended = command.spawn().with_context(|| format!("cannot run {command:?}"))?.wait4()?;
        ensure!(ended.status.success(), "{command:?}: {}", ended.status);
        self.seconds += start.elapsed().as_secs_f64();
        self.cpu_seconds += (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        self.peak_bytes = self.peak_bytes.max(ended.rusage.maxrss);
        Ok(())
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { seconds, cpu_seconds, peak_bytes } = self;
        write!(f, "{seconds:.1} s ({cpu_seconds:.1} s of CPU), {} MB", peak_bytes / 1_000_000)
    }
}
