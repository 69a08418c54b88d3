//! Source text in, diagnostics or a typed program out.

mod control;
mod data;
mod faults;
mod files;
mod limits;
mod pragmas;
mod syntax;
mod types;

use dslc_dsl::typed::Program;
use dslc_dsl::{Checked, FpFlags, Settings, Sources};

const LIBRARY: &[(&str, &str)] = &[(
    "library.dsl",
    "fn exp_f32(x: f32) -> f32 { if unlikely(assume_no_nan()) { x } else { hidden(x) } }
     fn exp_f32_afn(x: f32) -> f32 { lesser(x, 1.0) }
     fn exp_f64(x: f64) -> f64 { scale(x, x as i64) }
     fn hidden(x: f32) -> f32 { x }",
)];

/// Checks the first of `files`, which may use the others.
fn run(files: &[(&str, &str)]) -> (Checked, Sources) {
    let mut sources = Sources::new();
    let root = sources.add(files[0].0, Some(files[0].1.to_owned()));
    let mut loader = |_: &str, path: &str| {
        let (name, text) = files.iter().find(|file| file.0 == path).ok_or("no such file")?;
        Ok((name.to_string(), text.to_string()))
    };
    let settings = Settings { fp: FpFlags::DEFAULT_MODE, library: LIBRARY, interpreter: None };
    (dslc_dsl::check(&mut sources, root, settings, &mut loader), sources)
}

fn rendered(files: &[(&str, &str)]) -> String {
    let (checked, sources) = run(files);
    sources.render(&checked.diagnostics, false)
}

/// The program of a text that draws no diagnostic.
#[track_caller]
fn accept(text: &str) -> Program {
    let (checked, sources) = run(&[("test.dsl", text)]);
    assert_eq!(sources.render(&checked.diagnostics, false), "");
    checked.program.unwrap()
}

/// The whole rendered output.
#[track_caller]
fn check(text: &str, expected: &str) {
    let actual = rendered(&[("test.dsl", text)]);
    assert!(actual.trim() == expected.trim(), "rendered:\n{actual}");
}

/// Exactly one diagnostic, whose rendering holds `expected`.
#[track_caller]
fn one(text: &str, expected: &str) {
    let (checked, sources) = run(&[("test.dsl", text)]);
    let actual = sources.render(&checked.diagnostics, false);
    assert!(checked.diagnostics.len() == 1 && actual.contains(expected), "{expected}:\n{actual}");
    assert_eq!(checked.program.is_some(), actual.starts_with("warning"));
}

/// Statements inside a kernel with parameters of several kinds.
fn in_kernel(statements: &str) -> String {
    let params = "n: index, v: f32, u: u8, x: &[f32], y: &mut [f32], a: &[f32; n stride n, n]";
    format!("kernel k({params}) {{\n{statements}\n}}")
}
