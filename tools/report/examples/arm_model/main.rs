//! Compares the main loops of the Arm tiers with Clang's, in cycles per element by `llvm-mca`.
//!
//! It needs `clang`, `llvm-mca` and a `rustc` that can target AArch64 Linux on the `PATH`, and prints
//! the tables of `docs/arm.md`.

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};

use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Program};
use dslc::emit::interface::Interface;
use dslc::ir::{FpFlags, Function};
use regex::Regex;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each CPU, with the bytes in its SVE vectors.
const CPUS: [(&str, u32); 2] = [("neoverse-v1", 32), ("neoverse-v2", 16)];
/// Each tier, with what keeps Clang to the same instructions.
const TIERS: [(&str, &str); 2] = [("neon", "+nosve"), ("sve", "")];
const ITERATIONS: u32 = 500;

const FILES: [&str; 2] = [
    include_str!("../../../../compiler/tests/corpus/map.dsl"),
    include_str!("../../../../compiler/tests/corpus/reduce.dsl"),
];

fn main() -> Result<()> {
    let mut files = Vec::new();
    for text in FILES {
        let mut no_files = |_: &str, _: &str| Err(String::new());
        let program = Program::parse("model.dsl", text, FpFlags::DEFAULT_MODE, &mut no_files)?;
        files.push((assembly(&program)?, program.module.kernels));
    }
    let kernels = files.iter().flat_map(|(ours, kernels)| kernels.iter().map(move |k| (ours, k)));
    for (tier, limit) in TIERS {
        let mut theirs = Vec::new();
        for cpu in CPUS.map(|(cpu, _)| format!("{cpu}{limit}")) {
            let strict = clang(&cpu, &["-DSTRICT", "-ffp-contract=off"])?;
            theirs.push(clang(&cpu, &["-ffast-math"])? + &strict);
        }
        println!(
            "\n| kernel | V1: `{tier}` | Clang | V2: `{tier}` | Clang |\n|---|--:|--:|--:|--:|"
        );
        let mut means = [1.0; 2 * CPUS.len()];
        for (ours, kernel) in kernels.clone() {
            let (name, mut cycles) = (&kernel.signature.name, Vec::new());
            let own = |module| function(ours, &format!(r"_ZN4dslc\d+{module}\d+run_{name}17h\w+"));
            // Both CPUs have dot products.
            let ours = own(format!("{tier}_dotprod")).or_else(|_| own(tier.to_owned()))?;
            for (cpu, theirs) in CPUS.into_iter().zip(&theirs) {
                for code in [ours, function(theirs, name)?] {
                    cycles.push(cycles_per_byte(code, cpu)? * f64::from(bytes_per_element(kernel)));
                }
            }
            for (mean, cycles) in means.iter_mut().zip(&cycles) {
                *mean *= cycles.powf(1.0 / kernels.clone().count() as f64);
            }
            print_row(&format!("`{name}`"), &cycles);
        }
        print_row("geometric mean", &means);
    }
    Ok(())
}

fn print_row(name: &str, cycles: &[f64]) {
    let cells: Vec<_> = cycles.iter().map(|cycles| format!("{cycles:.3}")).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

fn output(command: &mut Command, input: &str) -> Result<String> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().ok_or("there is no pipe")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn clang(cpu: &str, flags: &[&str]) -> Result<String> {
    let mut clang = Command::new("clang");
    clang.args(["--target=aarch64-linux-gnu", &format!("-mcpu={cpu}"), "-O3", "-fno-math-errno"]);
    clang.args(flags).args(["-Wall", "-Wextra", "-Werror", "-S", "-o-", "-xc", "-"]);
    output(&mut clang, include_str!("loops.c"))
}

/// What `dslc build --emit asm` gives.
fn assembly(program: &Program) -> Result<String> {
    let compilation = program.compile(&"sve,neon".parse()?, Callers::Rust)?;
    let root = Interface::new(&compilation).native_crate();
    let rustc = Rustc::new(Some("aarch64-unknown-linux-gnu"));
    Ok(String::from_utf8(rustc.compile("dslc", &root, Product::Assembly)?)?)
}

/// The lines of the function whose symbol matches a pattern.
fn function<'a>(assembly: &'a str, symbol: &str) -> Result<&'a str> {
    let found = Regex::new(&format!(r"(?s)\n{symbol}:(.*?)\.Lfunc_end"))?.captures(assembly);
    Ok(found.ok_or_else(|| format!("there is no `{symbol}`"))?.extract::<1>().1[0])
}

/// Each of these kernels reads one element of some arrays in each iteration.
fn bytes_per_element(kernel: &Function) -> u32 {
    let kernel = dslc::passes::expose_checks(kernel);
    let read: Vec<_> = kernel.walk(&kernel.body).filter_map(|inst| inst.op.reads()).collect();
    let params = kernel.signature.params.iter().filter_map(|param| param.array);
    params
        .filter(|array| read.contains(array))
        .map(|array| kernel.array(array).elem.bits() / 8)
        .sum()
}

/// Of the main loop: the innermost one that loads the most.
fn cycles_per_byte(code: &str, (cpu, vector_bytes): (&str, u32)) -> Result<f64> {
    let lines = code.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    let lines: Vec<_> =
        lines.filter(|line| line.ends_with(':') || !line.starts_with('.')).collect();
    let back_edges = lines.iter().enumerate().filter_map(|(end, line)| {
        let label = format!("{}:", line.rsplit([' ', '\t']).next()?.trim_end_matches('b'));
        Some((lines[..end].iter().position(|line| *line == label)?, end))
    });
    let loops: Vec<_> = back_edges.collect();
    let innermost = loops.iter().filter(|(a, b)| !loops.iter().any(|(c, d)| a < c && d <= b));
    let load = Regex::new(r"^ld(1|p|r|ur)s?([bhwd]?)\s+\{?\s*([a-z])\d+\.?([bhsd]?)")?;
    let loaded =
        |body: &[&str]| body.iter().filter_map(|line| bytes(&load, line, vector_bytes)).sum();
    let bodies = innermost.map(|&(start, end)| &lines[start..=end]);
    let (bytes, body): (u32, _) = bodies.map(|body| (loaded(body), body)).max().ok_or("no loop")?;

    // The model follows no branch, but the assembler wants each target to exist.
    let text = Regex::new(r"(?m) \d+[bf]$")?.replace_all(&body.join("\n"), " .").into_owned();
    // It makes a stepped pointer wait for the data of its access, which the cores do not.
    let after = Regex::new(r"(?m)\[(x\d+)\], (#-?\d+)$")?;
    let before = Regex::new(r"(?m)\[(x\d+), (#-?\d+)\]!$")?;
    let text = after.replace_all(&text, "[$1]\nadd $1, $1, $2");
    let text = before.replace_all(&text, "[$1, $2]\nadd $1, $1, $2");
    let mut mca = Command::new("llvm-mca");
    mca.args(["-mtriple=aarch64", &format!("-mcpu={cpu}"), &format!("-iterations={ITERATIONS}")]);
    let report = output(&mut mca, &text)?;
    let cycles = report.lines().find_map(|line| line.strip_prefix("Total Cycles:"));
    Ok(cycles.ok_or("no total")?.trim().parse::<f64>()? / f64::from(ITERATIONS * bytes))
}

/// What an instruction loads, unless that is a spilled value.
fn bytes(load: &Regex, line: &str, vector_bytes: u32) -> Option<u32> {
    let is_reload = line.contains("[sp") || line.contains("[x17, #") && line.starts_with("ldr ");
    let (_, [kind, memory, register, lane]) = load.captures(line).filter(|_| !is_reload)?.extract();
    let size = |letter| match letter {
        "b" => 1,
        "h" => 2,
        "s" | "w" => 4,
        "d" | "x" => 8,
        "z" => vector_bytes,
        _ => 16,
    };
    Some(match kind {
        "1" if register == "z" => vector_bytes / size(lane) * size(memory),
        "p" => 2 * size(register),
        _ => size(if memory.is_empty() { register } else { memory }),
    })
}
