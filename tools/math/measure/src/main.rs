//! Prints the tables of `docs/math.md`.

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use dslc_math_measure::error::{self, Worst};
use dslc_math_measure::{BOUNDS, Float, Function, functions, speed};
use dslc_runtime::Isa;

/// Measures the elementary functions on the current tier, which DSLC_ISA chooses.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    table: Table,
    /// Only these functions.
    #[arg(long, global = true, value_delimiter = ',')]
    only: Vec<String>,
}

#[derive(Subcommand)]
enum Table {
    /// The worst errors, in ULP. Fails if one is beyond its bound.
    Errors {
        /// Arguments for each function and type.
        #[arg(long, default_value_t = 10_000_000)]
        samples: usize,
        /// Try every f32, for the functions of one argument.
        #[arg(long)]
        exhaustive: bool,
        /// Show where each error occurs.
        #[arg(long)]
        arguments: bool,
    },
    /// Nanoseconds per element, and speed-ups over Rust's std and glibc's libmvec.
    Speed,
    /// How much longer each function takes if a quarter of its arguments are some special value.
    Special,
    /// Fingerprints of the results, which the tests expect of every tier.
    Digests,
}

fn main() -> ExitCode {
    let Options { table, only } = Options::parse();
    let mut functions = functions();
    if let Some(name) = only.iter().find(|&name| functions.iter().all(|f| f.name != name)) {
        Options::command().error(ErrorKind::InvalidValue, format!("no function `{name}`")).exit();
    }
    functions.retain(|function| only.is_empty() || only.iter().any(|name| name == function.name));
    eprintln!("tier: {}", Isa::current());
    match table {
        Table::Errors { samples, exhaustive, arguments } => {
            return print_errors(&functions, samples, exhaustive, arguments);
        }
        Table::Speed => print_speeds(&functions),
        Table::Special => print_slowdowns(&functions),
        Table::Digests => functions.iter().for_each(|f| println!("{}", error::digests(f))),
    }
    ExitCode::SUCCESS
}

fn print_errors(functions: &[Function], samples: usize, all: bool, arguments: bool) -> ExitCode {
    println!("| function | `f32` | `f32`, `afn` | `f64` | `f64`, `afn` |\n|---|--:|--:|--:|--:|");
    let mut status = ExitCode::SUCCESS;
    for function in functions {
        let single = if all && function.is_unary() {
            error::exhaustive(function)
        } else {
            error::sampled(function, samples)
        };
        let double = error::sampled::<f64>(function, samples);
        let cells = [
            single.map(|worst| error_cell(function, worst, arguments)),
            double.map(|worst| error_cell(function, worst, arguments)),
        ];
        println!("| `{}` | {} |", function.name, cells.concat().join(" | "));
        if (0..2).any(|version| single[version].ulp.max(double[version].ulp) > BOUNDS[version]) {
            eprintln!("`{}` is beyond its bound", function.name);
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn error_cell<T: Float>(function: &Function, worst: Worst<T>, arguments: bool) -> String {
    let Worst { ulp, x, y } = worst;
    let rounded_up = (ulp * 100.0).ceil() / 100.0;
    match (arguments, function.is_unary()) {
        (false, _) => format!("{rounded_up:.2}"),
        (true, true) => format!("{rounded_up:.2} at {x:e}"),
        (true, false) => format!("{rounded_up:.2} at {x:e}, {y:e}"),
    }
}

fn print_speeds(functions: &[Function]) {
    let titles = |ty| format!("`{ty}` ns | over std | `{ty}`, `afn` ns | over libmvec");
    println!("| function | {} | {} |\n|---|{}", titles("f32"), titles("f64"), "--:|".repeat(8));
    for function in functions {
        let (single, double) = (speed_cells::<f32>(function), speed_cells::<f64>(function));
        println!("| `{}` | {single} | {double} |", function.name);
    }
}

fn speed_cells<T: Float>(function: &Function) -> String {
    let speed::Times { precise, standard, afn, libmvec } = speed::measure::<T>(function);
    let over_libmvec = libmvec.map_or("n/a".to_owned(), |time| format!("{:.2}×", time / afn));
    format!("{precise:.2} | {:.1}× | {afn:.2} | {over_libmvec}", standard / precise)
}

/// Of the worst among the types and versions.
fn print_slowdowns(functions: &[Function]) {
    let titles = speed::SPECIAL_VALUES.map(|value| format!("{value:?}"));
    println!("| function | {} |\n|---|{}", titles.join(" | "), "--:|".repeat(titles.len()));
    for function in functions {
        let cells = speed::SPECIAL_VALUES.map(|value| {
            let worst = speed::slowdown::<f32>(function, value)
                .max(speed::slowdown::<f64>(function, value));
            format!("{worst:.1}")
        });
        println!("| `{}` | {} |", function.name, cells.join(" | "));
    }
}
