//! Measures the cost model: runs `dslc tune` on every kernel of the library, the corpus and the
//! routines, and prints the speed of each chosen plan as a share of the best candidate's.
//!
//! `cargo bench -p dslc-cli --bench plans [FILTER..]` fails if the shares miss their aims.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;
use dslc::build::files;
use dslc::ir::FpFlags;
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FOLDERS: [&str; 3] = ["kernels/kernels", "compiler/tests/corpus", "benches/routines"];
/// Its kernels are written to fail.
const LEFT_OUT: &str = "traps.dsl";

const AIM_OF_MEAN: f64 = 0.95;
const AIM_OF_WORST: f64 = 0.75;

#[derive(Parser)]
struct Options {
    /// Only the kernels whose FILE/KERNEL, such as blas/dot_f32, contains one of these
    filters: Vec<String>,
    /// Leave out those that contain this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// The tier, if not the best of this CPU
    #[arg(long)]
    isa: Option<String>,
    /// Also write the JSON of `dslc tune` for each kernel into this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn wants(&self, label: &str) -> bool {
        let any_in = |filters: &[String]| filters.iter().any(|filter| label.contains(filter));
        (self.filters.is_empty() || any_in(&self.filters)) && !any_in(&self.skip)
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let (mut shares, mut untimed) = (Vec::new(), 0);
    for file in kernel_files()? {
        let program = files::load(&file, FpFlags::DEFAULT_MODE, &mut |_| ())?;
        for name in program.module.kernels.iter().map(|kernel| &kernel.signature.name) {
            let label = format!("{}/{name}", program.stem());
            if !options.wants(&label) {
                continue;
            }
            let tuning = match tune(&file, name, &options) {
                Ok(tuning) => tuning,
                Err(cause) => {
                    println!("      {label}: {cause}");
                    untimed += 1;
                    continue;
                }
            };
            if let Some(folder) = &options.keep {
                fs::write(folder.join(label.replace('/', ".") + ".json"), tuning.to_string())?;
            }
            let (chosen, best) = (&tuning[0]["chosen"], &tuning[0]["best"]);
            let share = 1.0 / best["speed_up"].as_f64().ok_or("there is no speed-up")?;
            let better = if share < 1.0 {
                format!("; best {}", plans(&best["plans"]))
            } else {
                String::new()
            };
            println!("{:>4.0}% {label}: {}{better}", 100.0 * share, plans(chosen));
            shares.push((share, label));
        }
    }

    let (worst, label) =
        shares.iter().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no kernel was timed")?;
    let mean =
        (shares.iter().map(|(share, _)| share.ln()).sum::<f64>() / shares.len() as f64).exp();
    println!(
        "{} kernels, and {untimed} not timed: {:.1}% in the geometric mean, and {:.0}% at worst ({label})",
        shares.len(),
        100.0 * mean,
        100.0 * worst,
    );
    Ok(if mean >= AIM_OF_MEAN && *worst >= AIM_OF_WORST {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn kernel_files() -> Result<Vec<PathBuf>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut paths = Vec::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(workspace.join(folder))? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| {
        path.extension().is_some_and(|end| end == "dsl") && !path.ends_with(LEFT_OUT)
    });
    paths.sort();
    Ok(paths)
}

fn tune(file: &Path, kernel: &str, options: &Options) -> Result<Value> {
    let mut dslc = Command::new(env!("CARGO_BIN_EXE_dslc"));
    dslc.arg("tune").arg(file).args([kernel, "--format=json"]);
    let output = dslc.args(options.isa.iter().map(|isa| format!("--isa={isa}"))).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim_end().into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// As in `4x16 on line 18`.
fn plans(list: &Value) -> String {
    let each = list.as_array().into_iter().flatten();
    let each = each
        .map(|plan| format!("{}x{} on line {}", plan["interleave"], plan["width"], plan["line"]));
    each.collect::<Vec<_>>().join(", ")
}
