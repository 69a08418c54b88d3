//! Every width and count that a loop pragma can ask for, on every tier.

use dslc::target::{self, Target};

use crate::runner;

const ELEMENT_WISE: &str = "
kernel scale(x: &[f32], y: &mut [f32]) {
    PRAGMA
    for i in 0..x.len() { y[i] = x[i] * 3.0; }
}";

/// A sum, a conditional store and a product that could fuse, all of which must keep their bits.
const STRICT: &str = "
// run: whole(0, 0, 0), zeros(0)
// run: whole(3, 1, 99999999), zeros(3)
// run: whole(301, -99999999, 99999999), zeros(301)
// run: whole(301, -99999999, 99999999), zeros(200)
kernel strict(x: &[f32], y: &mut [f32]) -> f32 {
    #pragma fp strict
    let mut s = 0.0;
    PRAGMA
    for i in 0..x.len() {
        s += x[i] * 0.1;
        if x[i] > 0.0 { y[i] = x[i] * x[i] + 0.7; }
    }
    s
}";

fn file(options: &str, expectations: &str, kernel: &str) -> (String, String) {
    let text = kernel.replace("PRAGMA", &format!("#pragma clang loop {options}"));
    (format!("{options}.dsl"), format!("{expectations}{text}"))
}

/// The report of `lanes` lanes on `target`, and the step of the loop that is emitted.
fn plan(target: &Target, lanes: u32, scalable: bool, copies: u32) -> String {
    let vscale = if target.scalable { 1 } else { target.register_bits / 128 };
    let (tier, count) = (target.tier, if scalable { lanes * vscale } else { lanes });
    let (kind, step) = match count * copies {
        _ if scalable && target.scalable => ("scalable ", format!("lane_count vscale x {lanes}")),
        step => ("", format!("loop.vector *, {step}:i64")),
    };
    format!(
        "// report on {tier}: has {count} {kind}lanes, interleave {copies}\n// final on {tier}: has {step}\n"
    )
}

#[test]
fn widths_and_counts_are_honoured() {
    let runs =
        "// run: noise(0), zeros(0)\n// run: noise(5), zeros(5)\n// run: noise(531), zeros(531)";
    let vector_plans = [
        ("vectorize_width_1 interleave_count(1)", 1, false, 1),
        ("vectorize_width(2) interleave_count(3)", 2, false, 3),
        ("vectorize_width(4, fixed) interleave(disable)", 4, false, 1),
        ("vectorize_width(8) interleave_count(16)", 8, false, 16),
        ("vectorize_width(16) interleave(enable) interleave_count(1)", 16, false, 1),
        ("vectorize_width(32) interleave_count(2) vectorize_predicate(enable)", 32, false, 2),
        ("vectorize_width(64) interleave_count(2) vectorize_predicate(disable)", 64, false, 2),
        ("vectorize_width(1, scalable) interleave_count(1)", 1, true, 1),
        ("vectorize_width(4, scalable) interleave_count(2)", 4, true, 2),
    ];
    let mut files = Vec::new();
    for (options, lanes, scalable, copies) in vector_plans {
        let tiers = target::ALL.iter().filter(|target| target.register_bits > 0);
        let plans: String = tiers.map(|target| plan(target, lanes, scalable, copies)).collect();
        files.push(file(options, &(plans + runs), ELEMENT_WISE));
    }
    for (options, copies) in [
        ("vectorize(disable) interleave(disable)", 1),
        ("vectorize(enable) vectorize_width(1) interleave_count(1)", 1),
        ("vectorize_width(1) interleave_count(4)", 4),
        ("vectorize(disable) interleave_count(3)", 3),
    ] {
        let scalar = format!(
            "// report: has scalar, interleave {copies}\n// final: lacks x f32>\n// final: has loop*, {copies}:i64\n"
        );
        files.push(file(options, &(scalar + runs), ELEMENT_WISE));
    }
    runner::assert_all(&files);
}

#[test]
fn strict_code_keeps_its_bits_under_every_pragma() {
    let options = [
        "vectorize(enable)",
        "vectorize(disable)",
        "vectorize(assume_safety)",
        "vectorize_width(1) interleave_count(4)",
        "vectorize_width_1",
        "vectorize_width(2)",
        "vectorize_width(64)",
        "vectorize_width(fixed)",
        "vectorize_width(scalable)",
        "vectorize_width(1, scalable)",
        "vectorize_width(8, scalable) interleave_count(3)",
        "interleave(enable)",
        "interleave(disable)",
        "vectorize_predicate(enable)",
        "vectorize_predicate(disable)",
        "unroll(enable)",
        "unroll(disable)",
        "unroll_count(3)",
        "distribute(enable)",
        "distribute(disable)",
    ];
    runner::assert_all(&options.map(|options| file(options, "", STRICT)));
}
