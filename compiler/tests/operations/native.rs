//! Builds many cases into one program, which reads their arrays and writes them back.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use dslc::emit;
use dslc::emit::tables::Tables;
use dslc::interpret::Argument;
use dslc::ir::{Number, Scalar};
use dslc::target::Target;

use crate::case::Case;

/// How the inputs hold `true`: any byte but 0 must do.
const TRUE: u64 = 0x82;

const FRAME: &str = r#"
#![deny(warnings)]
#![allow(dead_code)]
use std::io::{Read, Write};

pub struct Fault { site: u32, details: [i64; 2] }
static DEOPTIMIZATIONS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
fn deoptimized() {}

#[inline(never)]
fn run(sizes: &[usize], call: fn(&[*mut u8])) {
    let mut arrays: Vec<Vec<u64>> = sizes.iter().map(|size| vec![0; size.div_ceil(8)]).collect();
    let pointers: Vec<*mut u8> = arrays.iter_mut().map(|array| array.as_mut_ptr().cast()).collect();
    // SAFETY: each array has that many bytes, and one slice of it lives at a time.
    let bytes = |k: usize| unsafe { std::slice::from_raw_parts_mut(pointers[k], sizes[k]) };
    (0..sizes.len()).for_each(|k| std::io::stdin().read_exact(bytes(k)).unwrap());
    call(&pointers);
    (0..sizes.len()).for_each(|k| std::io::stdout().write_all(bytes(k)).unwrap());
}
"#;

fn arrays(arguments: &[Argument]) -> impl Iterator<Item = &[Number]> {
    arguments.iter().map(|argument| match argument {
        Argument::Array(elements) => elements.as_slice(),
        Argument::Scalar(_) => unreachable!("a case takes only arrays"),
    })
}

fn size(number: &Number) -> usize {
    number.ty().bits() as usize / 8
}

fn program(target: &Target, cases: &[Case]) -> String {
    let named = cases.iter().enumerate();
    let functions: Vec<String> = named
        .map(|(k, case)| emit::function(&case.function, target, &format!("case_{k}")))
        .collect();
    let (prelude, mut calls) = (emit::rust::prelude(target, &functions), String::new());
    for (k, case) in cases.iter().enumerate() {
        let sizes: Vec<usize> =
            arrays(&case.arguments).map(|array| array.iter().map(size).sum()).collect();
        let args = arrays(&case.arguments)
            .enumerate()
            .map(|(k, array)| format!("p[{k}].cast(), {},", array.len()));
        let call =
            format!("assert!(unsafe {{ tier::case_{k}({}) }}.is_ok())", args.collect::<String>());
        writeln!(calls, "    run(&{sizes:?}, |p| {call}); // {}", case.name).unwrap();
    }
    let tables: Vec<_> =
        cases.iter().zip(&functions).map(|(case, text)| Tables::of(&case.function, text)).collect();
    let (tables, functions) = (Tables::from_iter(&tables).definitions(), functions.join("\n"));
    format!(
        "{FRAME}\n{tables}\nmod tier {{\n#[allow(unused_imports)]\nuse super::*;\n{prelude}\n{functions}}}\n\nfn main() {{\n{calls}}}\n"
    )
}

/// The arguments as each of the legalized `cases` leaves them, on this CPU or under `emulator`.
pub fn run(
    target: &Target,
    cases: &[Case],
    rustc_flags: &[&str],
    emulator: &[&str],
) -> Vec<Vec<Argument>> {
    let mut folder = tempfile::tempdir().unwrap();
    folder.disable_cleanup(true);
    let [source, binary, input] = ["main.rs", "main", "input"].map(|name| folder.path().join(name));
    fs::write(&source, program(target, cases)).unwrap();
    let numbers = cases.iter().flat_map(|case| arrays(&case.arguments)).flatten();
    let stored = |n: &Number| if *n == true.into() { TRUE } else { n.bits() };
    fs::write(
        &input,
        numbers
            .flat_map(|n| stored(n).to_le_bytes().into_iter().take(size(n)))
            .collect::<Vec<u8>>(),
    )
    .unwrap();

    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    output_of(
        rustc
            .args(["--edition=2021", "-Copt-level=1"])
            .args(rustc_flags)
            .arg(&source)
            .arg("-o")
            .arg(&binary),
    );
    let mut words = emulator.iter().map(std::ffi::OsStr::new).chain([binary.as_os_str()]);
    let output = output_of(
        Command::new(words.next().unwrap()).args(words).stdin(File::open(input).unwrap()),
    );
    folder.disable_cleanup(false);

    let mut bytes = output.into_iter();
    let mut read = |like: &Number| {
        let bits =
            (0..).zip(bytes.by_ref().take(size(like))).map(|(k, byte)| u64::from(byte) << (8 * k));
        match (like.ty(), bits.sum()) {
            (Scalar::Bool, TRUE) => true.into(),
            (ty, bits) => Number::from_bits(ty, bits),
        }
    };
    let mut after = |case: &Case| {
        arrays(&case.arguments)
            .map(|array| Argument::Array(array.iter().map(&mut read).collect()))
            .collect()
    };
    cases.iter().map(&mut after).collect()
}

pub fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let said: String = String::from_utf8_lossy(&output.stderr).chars().take(6000).collect();
    assert!(output.status.success(), "{command:?}: {}\n{said}", output.status);
    output.stdout
}
