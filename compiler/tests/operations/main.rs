//! Every operation of the IR gives the same after legalization, and every row does what it says.
//!
//! The interpreter runs each case of the catalogue before and after. Then the cases that between
//! them use every spelling run as machine code. `ONLY=text` keeps the cases whose name has that
//! text.

mod accesses;
mod avx512;
mod case;
mod catalogue;
mod machine_code;
mod mixtures;
mod native;
mod neon;
mod patterns;
mod portable;
mod prices;
mod printer;
mod soft_floats;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use case::Case;
use catalogue::Catalogue;
use dslc::interpret::{self, Argument, Outcome, Settings};
use dslc::ir::{self, Function, MachineOp, Op};
use dslc::runner::Runner;
use dslc::target::{self, Key, Row, Table, Target};

fn legalized(f: &Function, target: &Target) -> Function {
    let mut observer = |_, _: &Function| ();
    let mut run = Runner::new(f, target, &mut observer);
    dslc::legalize::stage(&mut run);
    run.function
}

fn interpreted(case: &Case, vscale: u32) -> Result<Outcome, String> {
    ir::verify(&case.function).map_err(|error| format!("{error:?}"))?;
    let outcome = interpret::run(
        &case.function,
        &case.arguments,
        &Settings { vscale, ..Settings::default() },
    );
    outcome.result.clone().map(|_| outcome).map_err(|stop| format!("{stop:?}"))
}

/// Any NaN equals any other.
fn compare(expected: &[Argument], actual: &[Argument]) -> Result<(), String> {
    for (k, pair) in expected.iter().zip(actual).enumerate() {
        let (Argument::Array(wanted), Argument::Array(got)) = pair else { continue };
        let differs = |&at: &usize| {
            wanted[at] != got[at]
                && !(wanted[at].as_float().is_nan() && got[at].as_float().is_nan())
        };
        if let Some(at) = (0..wanted.len()).find(differs) {
            let element = |array: &Argument| match array {
                Argument::Array(elements) if elements.len() == wanted.len() => {
                    elements[at].to_string()
                }
                _ => "_".to_owned(),
            };
            let earlier: Vec<String> = expected[..k].iter().map(element).collect();
            return Err(format!(
                "array {k} has {} at {at}, not {}, after {earlier:?}",
                got[at], wanted[at]
            ));
        }
    }
    Ok(())
}

/// What tells rows apart as code. In assembly, the width fills in part of the spelling.
fn spelling_of(target: &Target, key: &Key, row: &Row) -> String {
    let width = key.classes().next().filter(|_| target.scalable).map(|class| class.elem().bits());
    format!("{:?} {} {width:?}", key.op, row.spelling)
}

/// The rows that `f` uses, which are all that it needs.
fn spellings(f: &Function, target: &Target) -> Result<Vec<String>, String> {
    let has_vectors = |inst: &&ir::Inst| {
        inst.args.iter().chain(&inst.results).any(|&value| f.ty(value).is_vector())
    };
    let needs_row = |inst: &&ir::Inst| {
        inst.blocks.is_empty()
            && (inst.op.is_lanewise() || inst.op.reads().is_some() || has_vectors(inst))
    };
    let spelling = |inst: &ir::Inst| {
        let key = Key::of_inst(f, target.register_bits, inst);
        let row = target.table.row(f, inst).ok_or_else(|| format!("no row for {key:?}"))?;
        Ok(spelling_of(target, &key, row))
    };
    f.walk(&f.body).filter(needs_row).map(spelling).collect()
}

/// Checks legalization, and gives the legalized cases that use new spellings, with their results.
fn check_legalization(target: &Target, vscale: u32) -> (Vec<Case>, Vec<Vec<Argument>>) {
    let only = std::env::var("ONLY").unwrap_or_default();
    let (mut seen, mut chosen, mut faults) = (BTreeSet::new(), Vec::new(), Vec::new());
    let mut check = |mut case: Case| {
        let before = interpreted(&case, vscale)?;
        case.function = catch_unwind(AssertUnwindSafe(|| legalized(&case.function, target)))
            .map_err(|_| "it panics")?;
        let after = interpreted(&case, vscale)?;
        compare(&before.arguments, &after.arguments)?;
        if before.written != after.written {
            return Err("it writes other elements".to_owned());
        }
        let known = seen.len();
        seen.extend(spellings(&case.function, target)?);
        let is_wanted = !only.is_empty() || case.name.starts_with(patterns::PATTERN);
        chosen.extend((seen.len() > known || is_wanted).then_some((case, before.arguments)));
        Ok(())
    };
    let mut visit = |case: Case| {
        let name = case.name.clone();
        faults.extend(
            name.contains(&only)
                .then(|| check(case).err())
                .flatten()
                .map(|fault| format!("{name}: {fault}")),
        );
    };
    Catalogue { target, vscale, visit: &mut visit }.all();
    assert!(faults.is_empty(), "{} cases fail:\n{}", faults.len(), faults.join("\n"));
    if std::env::var_os("UNUSED").is_some() {
        let all: BTreeSet<String> =
            target.table.rows().map(|(key, row)| spelling_of(target, key, row)).collect();
        all.difference(&seen).for_each(|row| println!("unused: {row}"));
    }
    chosen.into_iter().unzip()
}

fn check_natively(target: &Target, vscale: u32, rustc_flags: &[&str], emulator: &[&str]) {
    let (cases, expected) = check_legalization(target, vscale);
    let results =
        cases.iter().zip(expected).zip(native::run(target, &cases, rustc_flags, emulator));
    let fault = |((case, expected), actual): ((&Case, Vec<_>), Vec<_>)| {
        Some(format!("{}: {}", case.name, compare(&expected, &actual).err()?))
    };
    let faults: Vec<String> = results.filter_map(fault).collect();
    assert!(
        faults.is_empty(),
        "{} cases fail as machine code:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[test]
fn scalar() {
    check_natively(&target::SCALAR, 1, &[], &[]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs an x86-64 CPU with AVX2")]
fn avx2() {
    check_natively(&target::AVX2, 1, &[], &[]);
}

#[test]
fn sve() {
    check_legalization(&target::SVE, 3);
}

fn check_emulated(target: &Target, vscale: u32, cpu: &str) {
    let flags = ["--target=aarch64-unknown-linux-gnu", "-Clinker=aarch64-linux-gnu-gcc"];
    check_natively(
        target,
        vscale,
        &flags,
        &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu],
    );
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_sve_at_128_bits() {
    check_emulated(&target::SVE, 1, "max,sve-default-vector-length=16");
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_sve_at_384_bits() {
    check_emulated(&target::SVE, 3, "max,sve-default-vector-length=48");
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_sve_at_512_bits_without_sve2() {
    check_emulated(&target::SVE, 4, "a64fx");
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_sve_at_2048_bits() {
    check_emulated(&target::SVE, 16, "max,sve-default-vector-length=256");
}

/// A table with little more than the rows that it must have takes every expansion.
#[test]
fn fewest_rows() {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        use Op::*;
        let mut table = Table::clone(target::AVX2.table);
        table.register_bits = 128;
        table.retain(|key| match key.op {
            Load(_) | Store(_) | Lt => key.form == target::Form::Plain,
            Mul | Div | Sqrt | Shl | Shr => true,
            Add | Sub | And | Or | Xor | Eq | Select | Splat | Bitcast | Extract => true,
            Machine(MachineOp::LoadLow { .. } | MachineOp::StoreLow { .. }) => true,
            Machine(MachineOp::Reinterpret | MachineOp::Build | MachineOp::Shuffle(_)) => true,
            _ => key.classes().all(|class| matches!(class, target::Class::Scalar(_))),
        });
        table
    });
    check_legalization(&Target { register_bits: 128, table: &TABLE, ..target::AVX2.clone() }, 1);
}
