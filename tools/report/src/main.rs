//! Runs the benchmarks, and writes their results into `docs/performance.md` and the README.

mod chart;
mod costs;
mod results;
mod speed;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use dslc_benches::{native_bench, target_folder, workspace};
use results::Results;

const PAGE: &str = "docs/performance.md";

/// Other load slows a machine for seconds at a time, so the best of several short passes is steadier
/// than one long pass.
const PASSES: usize = 5;
const SHORT_PASS: [&str; 4] =
    ["--quiet", "--warm-up-time=0.01", "--measurement-time=0.03", "--sample-size=10"];

#[derive(Parser)]
#[command(about)]
struct Options {
    /// Only this part of the page
    part: Option<Part>,
    /// Build what the part needs, and stop
    #[arg(long)]
    no_run: bool,
    /// Take criterion's results from the last run
    #[arg(long)]
    reuse: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The comparisons, their chart, and the README's figures
    Speed,
    /// Calls, build times and the size of machine code
    Costs,
}

fn main() -> Result<()> {
    let Options { part, no_run, reuse } = Options::parse();
    let wants = |wanted| part.is_none_or(|part| part == wanted);
    run(native_bench().arg("--no-run"))?;
    if wants(Part::Costs) {
        costs::build()?;
    }
    if no_run {
        return Ok(());
    }
    let (filter, folder) = if wants(Part::Speed) { ("", "all") } else { ("^call/", "calls") };
    let folder = target_folder().join("report").join(folder);
    if !reuse {
        time_jobs(filter, &folder)?;
    }
    let results = Results::read(&folder)?;
    if wants(Part::Speed) {
        chart::draw(&results, &workspace().join("docs/performance.svg"))?;
        replace_section(PAGE, "speed", &speed::section(&results))?;
        replace_section("README.md", "headline", &speed::headline(&results))?;
    }
    if wants(Part::Costs) {
        replace_section(PAGE, "costs", &costs::section(&results)?)?;
    }
    Ok(())
}

/// Runs the comparisons whose names match a regular expression, and keeps their results in `folder`.
fn time_jobs(filter: &str, folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    for pass in 0..PASSES {
        let home = folder.join(pass.to_string());
        run(native_bench().args(["--", filter]).args(SHORT_PASS).env("CRITERION_HOME", home))?;
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?}: {status}");
    Ok(())
}

/// Replaces what stands between two comments in a page.
fn replace_section(page: &str, name: &str, text: &str) -> Result<()> {
    let path = workspace().join(page);
    let old = fs::read_to_string(&path).with_context(|| format!("cannot read {page}"))?;
    let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->\n"));
    let (before, rest) = old.split_once(&open).with_context(|| format!("{page} lacks {open}"))?;
    let (_, after) = rest.split_once(&close).with_context(|| format!("{page} lacks {close}"))?;
    print!("\n{text}");
    Ok(fs::write(path, format!("{before}{open}{text}{close}{after}"))?)
}

/// The CPU's model, and the tier that kernels run on.
fn machine() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    let model = field("model name").unwrap_or(std::env::consts::ARCH);
    let family = field("cpu family").map(|family| format!(" (family {family})"));
    format!("{model}{}, tier `{}`", family.unwrap_or_default(), dslc_runtime::Isa::current())
}
