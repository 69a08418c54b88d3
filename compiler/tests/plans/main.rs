//! A snapshot of the plan of every corpus kernel on every tier, so that no plan changes unseen.
//!
//! `UPDATE_EXPECT=1 cargo test -p dslc --test plans` rewrites it.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use dslc::driver::{Callers, Program};
use dslc::emit::interface::Interface;
use dslc::ir::{Block, FpFlags, Function, LoopRole};
use dslc::parallel;
use dslc::target::{self, Cpu, Target};
use dslc::{build, passes, pipeline};

/// The loops of `block` and their steps, as `line` for scalar code and `line*step` for vector code.
/// Inner loops follow in braces. Conservative copies and scalar remainders are left out.
fn loops(f: &Function, block: &Block, text: &mut String) {
    for inst in f.insts(block) {
        let Some(l) = inst.as_loop() else {
            inst.blocks.iter().for_each(|block| loops(f, block, text));
            continue;
        };
        let step = f.range(l.step);
        let per = if step.single().is_some() { "" } else { "v" };
        match l.info.role {
            LoopRole::Source => write!(text, " {}", inst.span.line).unwrap(),
            LoopRole::Vector => write!(text, " {}*{}{per}", inst.span.line, step.low).unwrap(),
            LoopRole::Remainder | LoopRole::Conservative => continue,
        }
        let mut inner = String::new();
        loops(f, l.body, &mut inner);
        if !inner.is_empty() {
            write!(text, "{{{}}}", inner.trim_start()).unwrap();
        }
    }
}

fn plan(kernel: &Function, target: &Target) -> String {
    let mut shape = String::new();
    let compiled = pipeline::compile(kernel, target, &mut |pass, f| {
        if pass == "vectorize" {
            loops(f, &f.body, &mut shape);
        }
    });
    let vectorized = compiled.report.loops.iter().filter_map(|entry| {
        Some(format!(" {}: {}x{};", entry.span.line, entry.lanes?.min, entry.interleave))
    });
    let mut vectorized: Vec<String> = vectorized.collect();
    vectorized.dedup();
    format!("  {:8}{} loops{shape}\n", target.tier, vectorized.concat())
}

#[test]
fn plans_are_as_recorded() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus");
    let mut paths: Vec<_> = fs::read_dir(corpus).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let programs =
        paths.iter().map(|path| build::files::load(path, FpFlags::DEFAULT_MODE, &mut |_| {}));
    let kernels: Vec<_> = programs.flat_map(|program| program.unwrap().module.kernels).collect();
    let plans = parallel::map(&kernels, |kernel| {
        let exposed = passes::expose_checks(kernel);
        let tiers =
            target::ALL.iter().filter(|it| it.extensions.is_empty() && it.register_bits > 0);
        let plans: String = tiers.map(|target| plan(&exposed, target)).collect();
        format!("{}\n{plans}", kernel.signature.name)
    });
    expect_test::expect_file!["snapshot.txt"].assert_eq(&plans.concat());
}

#[test]
fn tiles_follow_the_cache() {
    let text = "kernel product(n: index, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
        for i in 0..n { for j in 0..n { for k in 0..n { c[i, j] += a[i, k] * b[k, j]; } } }
    }";
    let kernel = passes::expose_checks(&dslc::lower::for_test(text).kernels[0]);
    let panel = |l1_bytes| {
        let target = Target { cpu: Cpu { l1_bytes, ..target::AVX2.cpu }, ..target::AVX2.clone() };
        let f = pipeline::compile(&kernel, &target, &mut |_, _| ()).function;
        f.arrays.iter().filter_map(|array| array.fixed_len()).max().unwrap()
    };
    assert_eq!([panel(32 << 10), panel(16 << 10)], [8192, 4096]);
}

#[test]
fn short_sve_leaves_to_neon_only_what_that_does_better() {
    let is_conditional = |body: &str, tiers: &str| {
        let text = format!("kernel k(x: &mut [i32]) {{ for i in 1..x.len() {{ {body} }} }}");
        let program =
            Program::parse("k.dsl", &text, FpFlags::DEFAULT_MODE, &mut |_, _| Err(String::new()))
                .unwrap();
        let compilation = program.compile(&tiers.parse().unwrap(), Callers::RustAndC).unwrap();
        Interface::new(&compilation).library().contains("Sve if ")
    };
    let (scan, map) = ("x[i] += x[i - 1];", "x[i] += 1;");
    assert!(is_conditional(scan, "sve,neon,scalar"));
    assert!(!is_conditional(scan, "sve,portable,scalar"));
    assert!(!is_conditional(map, "sve,neon,scalar"));
}
