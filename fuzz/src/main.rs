//! The fuzzer's command line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use std::{fs, io};

use clap::{Args, Parser};
use dslc_fuzz::coverage::Coverage;
use dslc_fuzz::finding::{Finding, Kind};
use dslc_fuzz::passes::{self, Effort, target_name};
use dslc_fuzz::{generate, shrink};

/// Differential fuzzing of dslc.
#[derive(Parser)]
enum Command {
    /// Compares the IR after each pass with the reference, on generated kernels.
    Passes(Campaign),
    /// Does the same for kernel files, with many inputs.
    Check {
        files: Vec<PathBuf>,
        #[arg(long, default_value_t = 40)]
        inputs: usize,
    },
    /// Prints the kernel of a seed.
    Show { seed: u64 },
}

#[derive(Args)]
struct Campaign {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value_t = 1000)]
    kernels: u64,
    /// Ends the run early.
    #[arg(long, default_value_t = u64::MAX, hide_default_value = true)]
    seconds: u64,
    /// Tiers to test; all by default.
    #[arg(long, value_delimiter = ',')]
    tiers: Vec<String>,
    /// How many findings of each sort to shrink and write.
    #[arg(long, default_value_t = 1)]
    examples: u64,
    #[arg(long, default_value = "target/findings")]
    out: PathBuf,
    /// Lists the plan features that were exercised.
    #[arg(long)]
    features: bool,
}

fn main() -> io::Result<ExitCode> {
    // The compiler's panics are findings, and are reported as such.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let findings = match Command::parse() {
        Command::Passes(campaign) => campaign.passes()?,
        Command::Check { files, inputs } => check(&files, inputs)?,
        Command::Show { seed } => {
            print!("{}", generate::kernel(seed));
            0
        }
    };
    Ok(if findings == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(files: &[PathBuf], inputs: usize) -> io::Result<u64> {
    let (mut coverage, mut findings) = (Coverage::default(), 0);
    let effort = Effort { inputs, ..Effort::default() };
    for file in files {
        if let Err(finding) =
            passes::check_file(&fs::read_to_string(file)?, 0, &effort, &mut coverage)
        {
            print!("{}:\n{finding}", file.display());
            findings += 1;
        }
    }
    println!("{coverage}");
    Ok(findings)
}

impl Campaign {
    fn seeds(&self) -> Range<u64> {
        self.seed..self.seed + self.kernels
    }

    fn effort(&self) -> Effort {
        let mut effort = Effort::default();
        effort.targets.retain(|target| {
            self.tiers.is_empty() || self.tiers.iter().any(|tier| tier == target.tier)
        });
        effort
    }

    fn passes(&self) -> io::Result<u64> {
        let (start, effort) = (Instant::now(), self.effort());
        let (mut coverage, mut sorts) = (Coverage::default(), BTreeMap::new());
        for seed in self.seeds().take_while(|_| start.elapsed().as_secs() < self.seconds) {
            let text = generate::kernel(seed);
            let Err(finding) = passes::check_file(&text, seed, &effort, &mut coverage) else {
                continue;
            };
            let count = sorts.entry(finding.signature()).or_insert(0);
            *count += 1;
            if *count <= self.examples {
                let (text, finding) = shrunk(&text, seed, finding, &effort);
                self.write(seed, &text, &finding)?;
            }
        }
        sorts.iter().for_each(|((culprit, kind, cause), count)| {
            println!("{count:8} {kind:?} in {culprit} {cause}")
        });
        if self.features {
            println!("{coverage:#}")
        } else {
            println!("{coverage}")
        }
        Ok(sorts.values().sum())
    }

    fn write(&self, seed: u64, text: &str, finding: &Finding) -> io::Result<()> {
        let path = self.out.join(format!("{seed}.dsl"));
        println!(
            "{}: {:?} in {} {}",
            path.display(),
            finding.kind,
            finding.culprit,
            finding.target
        );
        fs::create_dir_all(&self.out)?;
        fs::write(path, format!("{finding}{text}"))
    }
}

/// The smallest kernel, and then the smallest input, found to fail in the same way.
fn shrunk(text: &str, seed: u64, mut finding: Finding, effort: &Effort) -> (String, Finding) {
    if finding.kind == Kind::Rejected {
        return (text.to_owned(), finding);
    }
    let mut effort = Effort { inputs: 12, ..effort.clone() };
    effort.targets.retain(|target| target_name(target) == finding.target);
    let signature = finding.signature();
    let mut fails = |text: &str, effort: &Effort| {
        let again = passes::check_file(text, seed, effort, &mut Coverage::default()).err();
        again.filter(|again| again.signature() == signature).map(|again| finding = again).is_some()
    };
    let text = shrink::shrink(text, |text| fails(text, &effort));
    let _ = [3, 10, 20, 40, 80, 300]
        .into_iter()
        .any(|scale| fails(&text, &Effort { scale, inputs: 40, ..effort.clone() }));
    (text, finding)
}
