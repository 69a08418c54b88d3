//! The dump after any pass reads back as the function that it shows.

use std::collections::BTreeSet;
use std::path::Path;

use dslc::ir::text::{Renumbered, mnemonic, read_dump};
use dslc::ir::{FpFlags, Function, Signature};
use dslc::{build, parallel, passes, pipeline, target};

/// Every so many kernels of the corpus are tried.
const SAMPLING: usize = 5;

/// All of `f` that its text could leave out unnoticed, got without the printer.
fn details(f: &Function) -> impl PartialEq + use<> {
    let insts = f.walk(&f.body).map(|inst| {
        let params = inst.blocks.iter().flat_map(|block| &block.params);
        let values = inst.uses().chain(inst.results.iter().chain(params).copied());
        let values: Vec<_> = values.map(|v| (f.ty(v), f.range(v), f.constant(v))).collect();
        (inst.op.clone(), inst.flags, inst.span, values)
    });
    // What callers see is no concern of a pass, and is not in a dump.
    let signature = Signature { api: Default::default(), ..Signature::clone(&f.signature) };
    let declarations = (signature, f.arrays.clone(), f.failures.clone());
    (declarations, f.may_wrap, f.is_exclusive, f.aliasing.clone(), insts.collect::<Vec<_>>())
}

fn check(f: &Function, when: &str) {
    let read =
        |dump: String| read_dump(&dump).unwrap_or_else(|error| panic!("{when}: {error:?}\n{dump}"));
    let text = Renumbered(f).to_string();
    assert_eq!(Renumbered(&read(f.to_string())).to_string(), text, "{when}");
    assert!(details(&read(format!("{f:#}"))) == details(f), "{when}: details are lost\n{text}");
}

#[test]
fn every_dump_reads_back() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus");
    let mut paths: Vec<_> = corpus.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let load = |path| build::files::load(path, FpFlags::DEFAULT_MODE, &mut |_| {}).unwrap();
    let kernels = paths.iter().flat_map(|path| load(path).module.kernels);
    let kernels: Vec<_> = kernels.step_by(SAMPLING).collect();
    let seen = parallel::map(&kernels, |kernel| {
        let (exposed, mut seen) = (passes::expose_checks(kernel), BTreeSet::new());

        check(&exposed, "after expose_checks");
        for target in target::ALL.iter().filter(|target| target.extensions.is_empty()) {
            pipeline::compile(&exposed, target, &mut |pass, f| {
                check(f, &format!("on {}, after {pass}", target.tier));
                seen.extend(f.walk(&f.body).map(|inst| mnemonic(&inst.op)));
            });
        }
        check(&pipeline::compile_for_overlap(&exposed, &target::SCALAR).function, "for overlap");
        seen
    });
    let seen: BTreeSet<_> = seen.into_iter().flatten().collect();
    for word in ["guard", "lane_count", "loop.vector", "reduce.add", "shuffle"] {
        assert!(seen.contains(word), "the sample has no `{word}`");
    }
}

/// What the corpus seldom needs.
#[test]
fn all_that_passes_record_reads_back() {
    let dump = r#"kernel "k" {
  array a0 "x" u8 shared
  array a1 "y" u8 mutable
  array a2 "panel" u8 scratch 64
  param "n" index
  param "x" u8 a0
  param "y" u8 a1
  may_wrap
  exclusive
  in_place a0 a1
  body (v0 in [0, 99]: i64) {
    v1: i64 = loop.remainder 0:i64, v0, 1:i64 unroll(2) id(3) interleave_by(2) jam_by(4) unroll_by(8) trips(16) edge stays_scalar independent rounds_accumulator when(few_iterations line(7) most(4)) unless(no_alias) (v2: i64) {
      v3: <vscale x 16 x u8> = iota
      v4 in [1, 5]: <vscale x 16 x u8> = permute tables(1) v3, 1:<vscale x 16 x u8>
      store_group a2 factor(3) members(5) v2, v3, v4
      yield false:bool
    }
  }
}
"#;
    assert_eq!(Renumbered(&read_dump(dump).unwrap()).to_string(), dump);
    let error = read_dump(&dump.replace("store_group a2", "store_group a0")).unwrap_err();
    assert_eq!(error.message, "the array is not mutable");
}

#[test]
fn the_example_of_the_architecture_is_a_dump() {
    let (_, rest) = include_str!("../../../docs/architecture.md").split_once("```dump\n").unwrap();
    let (dump, _) = rest.split_once("```").unwrap();
    assert_eq!(Renumbered(&read_dump(dump).unwrap()).to_string(), dump);
}
