//! A reference that shares nothing with the compiler: a kernel's own text, compiled by rustc.
//!
//! Only the word `kernel`, the parameters' slice types and the type of a fixed array's subscript are
//! replaced, and structs derive their traits. The result is compared with
//! the interpreter on the lowered IR, so this tests the parser, the type checker, lowering and the
//! interpreter's arithmetic, all of which every other mode trusts.

use std::process::Command;
use std::{fs, io};

use dslc::interpret::{Argument, Outcome};
use dslc::ir::{FpFlags, Function, PublicType};
use tempfile::TempDir;

use super::{library, protocol};
use crate::finding::{Finding, Kind, show_arguments};
use crate::passes::{self, Effort};
use crate::reference::{Case, compare};

/// Rust's one panic where the kernel language wraps: `MIN / -1` and `MIN % -1`.
const OVERFLOW: &str = "with overflow";

pub struct Rustc {
    folder: TempDir,
    pub kernels: u64,
    pub calls: u64,
    /// The calls in which the kernel reaches its end.
    pub complete: u64,
}

/// A file of one kernel, with its inputs.
struct Member<'a> {
    file: usize,
    text: &'a str,
    kernel: Function,
    cases: Vec<Case>,
}

impl Rustc {
    pub fn new() -> io::Result<Self> {
        Ok(Self { folder: TempDir::new()?, kernels: 0, calls: 0, complete: 0 })
    }

    /// Checks files, each with a seed for its inputs. Gives findings with their files' positions.
    pub fn check(
        &mut self,
        files: &[(u64, String)],
        effort: &Effort,
    ) -> io::Result<Vec<(usize, Finding)>> {
        let (mut members, mut findings) = (Vec::new(), Vec::new());
        for (file, (seed, text)) in files.iter().enumerate() {
            let kernel =
                passes::lower_with(text, FpFlags::empty()).and_then(|module| {
                    match &module.kernels[..] {
                        [only] => passes::expose(only),
                        _ => {
                            Err(Finding::new("the file", Kind::Rejected, "it must have one kernel"))
                        }
                    }
                });
            match kernel {
                Ok(kernel) => {
                    // Calls cost nothing beside the build.
                    let effort = Effort {
                        inputs: 4 * effort.inputs,
                        scale: effort.scale.min(40),
                        ..effort.clone()
                    };
                    let mut cases = passes::shown_cases(&kernel, text);
                    cases.extend(passes::cases(&kernel, *seed, &effort));
                    cases.retain(|case| case.shared.is_none() && indices_fit(&kernel, case));
                    members.push(Member { file, text, kernel, cases });
                }
                Err(finding) => findings.push((file, finding)),
            }
        }
        self.check_members(&members, &mut findings)?;
        Ok(findings)
    }

    fn check_members(
        &mut self,
        members: &[Member<'_>],
        findings: &mut Vec<(usize, Finding)>,
    ) -> io::Result<()> {
        let [source, program, calls] =
            ["main.rs", "main", "calls"].map(|name| self.folder.path().join(name));
        fs::write(&source, program_of(members))?;
        let flags = ["--edition=2024", "-Coverflow-checks=off", "-Awarnings", "-o"];
        match (library::run(library::rustc().args(flags).args([&program, &source])), members) {
            (Ok(()), _) => {}
            (Err(said), []) => return Err(io::Error::other(said)),
            (Err(said), [only]) => {
                findings.push((only.file, Finding::new("rustc", Kind::Rejected, said)));
                return Ok(());
            }
            (Err(_), _) => {
                let mut halves = members.chunks(members.len().div_ceil(2));
                return halves.try_for_each(|half| self.check_members(half, findings));
            }
        }
        let lines = members.iter().enumerate().flat_map(|(position, member)| {
            member.cases.iter().map(move |case| call(position, &case.arguments))
        });
        fs::write(&calls, lines.collect::<String>())?;
        let output = Command::new(program).stdin(fs::File::open(calls)?).output()?;
        let said = String::from_utf8_lossy(&output.stdout);
        let mut answers = said.lines();
        for member in members {
            let answers: Vec<_> = answers.by_ref().take(member.cases.len()).collect();
            if answers.len() < member.cases.len() {
                return Err(io::Error::other(format!(
                    "the Rust program failed: {}",
                    output.status
                )));
            }
            self.kernels += 1;
            self.calls += answers.len() as u64;
            self.complete += answers.iter().filter(|answer| answer.ends_with('|')).count() as u64;
            let mut calls = member.cases.iter().zip(answers);
            let verdict = calls.try_for_each(|(case, answer)| judge(&member.kernel, case, answer));
            findings.extend(verdict.err().map(|finding| (member.file, finding)));
        }
        Ok(())
    }
}

/// An `index` argument is unsigned for callers, which Rust's version of the kernel does not check.
fn indices_fit(kernel: &Function, case: &Case) -> bool {
    kernel.signature.params.iter().zip(&case.arguments).all(|(param, argument)| {
        !matches!(argument, Argument::Scalar(n) if param.ty == PublicType::Index && n.as_int() < 0)
    })
}

/// Errors have other words in Rust, but must leave the same elements behind.
fn judge(kernel: &Function, case: &Case, answer: &str) -> Result<(), Finding> {
    if answer.ends_with(OVERFLOW) {
        return Ok(());
    }
    let mut wanted: Outcome = protocol::outcome(kernel, answer, &case.expected);
    if wanted.result.is_err() && case.expected.result.is_err() {
        wanted.result = case.expected.result.clone();
    }
    compare(kernel, &case.expected, &wanted, &case.tolerance).map_err(|text| {
        Finding::new(
            "the front end",
            Kind::Mismatch,
            format!("{text}\n{}", show_arguments(kernel, &case.arguments)),
        )
    })
}

/// A line for the harness: the kernel's position, and each argument's bits after an array's length.
fn call(position: usize, arguments: &[Argument]) -> String {
    let words = arguments.iter().flat_map(|argument| match argument {
        Argument::Scalar(number) => vec![number.bits()],
        Argument::Array(elements) => {
            [elements.len() as u64].into_iter().chain(elements.iter().map(|x| x.bits())).collect()
        }
    });
    words.fold(position.to_string(), |line, word| format!("{line} {word}")) + "\n"
}

fn program_of(members: &[Member<'_>]) -> String {
    let mut program = include_str!("rustc_harness.rs").to_owned();
    for (position, member) in members.iter().enumerate() {
        program += &format!(
            "mod m{position} {{\nuse super::*;\n{}\n{}}}\n",
            as_rust(member.text),
            caller(&member.kernel)
        );
    }
    let callers: String =
        (0..members.len()).map(|position| format!("m{position}::call, ")).collect();
    program + &format!("fn main() {{ serve(&[{callers}]) }}\n")
}

fn as_rust(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("#pragma"));
    let lines = lines.map(|line| match line.strip_prefix("kernel ") {
        Some(signature) => format!("fn {}\n", signature.replace('[', "Slice<").replace(']', ">")),
        None if line.starts_with("struct ") => {
            format!("#[derive(Clone, Copy, PartialEq)]\n{line}\n")
        }
        None => format!("{}\n", line.replace("& 1) as u8]", "& 1) as usize]")),
    });
    lines.collect()
}

fn caller(kernel: &Function) -> String {
    let (mut reads, mut passed, mut arrays) = (String::new(), Vec::new(), String::new());
    for (k, param) in kernel.signature.params.iter().enumerate() {
        let (ty, is_array) = (param.ty.scalar(), param.array.is_some());
        let ty = if is_array { format!("Slice<{ty}>") } else { ty.to_string() };
        reads += &format!("let mut p{k}: {ty} = Words::read(words);\n");
        passed.push(format!("{}p{k}", if is_array { "&mut " } else { "" }));
        arrays += &if is_array { format!("p{k}.print();") } else { String::new() };
    }
    let results: Vec<_> = (0..kernel.signature.results.len()).map(|k| format!("r{k}")).collect();
    let prints: String = results.iter().map(|result| format!("{result}.print();")).collect();
    format!(
        "pub fn call(words: &mut dyn Iterator<Item = u64>) -> String {{\n{reads}\
         let error = attempt({}, || {{ let ({}) = {}({}); {prints} }});\n{arrays} error\n}}\n",
        results.len(),
        results.join(", "),
        kernel.signature.name,
        passed.join(", "),
    )
}
