//! What the kernel library gains from vectors on x86, it gains on Arm.

use std::fs;

use dslc::interpret::Argument;
use dslc::ir::{Function, Number};
use dslc::parallel;
use dslc::report::{LoopReport, Remark, Report};
use dslc::target::{AVX2, NEON, SCALAR, SVE, Target};
use dslc_fuzz::passes::{expose, lower};

/// The most instructions that vector code may execute for each that scalar code does. Two lanes
/// save less than half.
const MOST: f64 = 0.85;

/// Each array has this many elements, and each integer is its square root.
const LEN: usize = 1024;

/// The kernels that need other sizes, with a length or a value for each parameter.
const SIZES: &[(&str, &[usize])] = &[
    ("across", &[4, 64, 8, 32, 256, LEN, 512]),
    ("any_outside", &[0, 99, LEN]),
    ("apply_table", &[256, LEN]),
    ("biquad", &[32, 32, 5, 64, LEN]),
    ("bitmap_above", &[0, LEN, LEN / 8]),
    ("blur", &[4, 256, 256, LEN, 256, LEN]),
    ("complex_multiply", &[LEN / 2, LEN, LEN, LEN]),
    ("cubic_weights", &[256, 32, 32, LEN]),
    ("dot_q4_q8", &[32, LEN / 2, 32, LEN, 32]),
    ("down", &[32, 64, 8, 8, 64, 2 * LEN, 512]),
    ("filter_above", &[0, LEN, LEN]),
    ("filter", &[4, 4, LEN, LEN, LEN]),
    ("fir", &[8, 263, 256]),
    ("histogram", &[LEN, 256]),
    ("inverse_dct", &[64, 64, 8, 64]),
    ("join_stereo", &[LEN, LEN, 2 * LEN]),
    ("layer_norm", &[4, 256, 0, LEN, 256, 256, LEN]),
    ("matrix_product", &[16, 32, 16, 256, 512, 512]),
    ("matrix_vector", &[8, 128, LEN, 128, 8]),
    ("min_plus_product", &[16, 32, 16, 256, 512, 512]),
    ("pairwise_squared_euclidean", &[8, 8, 128, LEN, LEN, 64]),
    ("rank_one_update", &[8, 128, 8, 128, LEN]),
    ("rgb_to_grey", &[3 * LEN, LEN]),
    ("solve_lower", &[128, 128 * 128, 128]),
    ("split_stereo", &[2 * LEN, LEN, LEN]),
    ("to_base64", &[3 * LEN, 4 * LEN]),
    ("to_hex", &[LEN, 2 * LEN]),
    ("transform_points", &[16, LEN, LEN]),
    ("unfilter", &[4, 4, LEN, LEN]),
    ("unpack_bits", &[11, 2 * LEN, LEN]),
    ("yuv420_to_rgb", &[8, 128, LEN, 256, 256, 3 * LEN]),
];

fn kernels() -> Vec<Function> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../kernels/kernels")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path| lower(&fs::read_to_string(path).unwrap()).unwrap().kernels;
    paths.iter().flat_map(read).collect()
}

/// Elements are from 1 to 15 and all arrays start alike, so that no search ends early. For a decoder
/// of text they are as many letters.
fn arguments(kernel: &Function) -> Vec<Argument> {
    let sizes = SIZES.iter().find(|(name, _)| kernel.signature.name.starts_with(name));
    let base = if kernel.signature.name == "from_base64" { b'@'.into() } else { 0 };
    let argument = |(k, param): (usize, &dslc::ir::Param)| {
        let (ty, mut random) = (param.ty.scalar(), fastrand::Rng::with_seed(1));
        let size = |usual| sizes.map_or(usual, |(_, sizes)| sizes[k]);
        match param.array {
            Some(_) => Argument::Array(
                (0..size(LEN)).map(|_| Number::int(ty, base + random.i128(1..16))).collect(),
            ),
            None if ty.is_float() => Argument::Scalar(Number::float(ty, size(0) as f64 + 0.5)),
            None => Argument::Scalar(Number::int(ty, size(LEN.isqrt()) as i128)),
        }
    };
    kernel.signature.params.iter().enumerate().map(argument).collect()
}

fn report(kernel: &Function, target: &Target) -> Report {
    dslc::pipeline::compile(&expose(kernel).unwrap(), target, &mut |_, _| ()).report
}

/// A loop such as a histogram's, whose recurrence stays scalar, has nothing to gain by this measure.
fn is_vectorized(entry: &LoopReport) -> bool {
    let is_serial = entry
        .remarks
        .iter()
        .any(|(_, it)| matches!(it, Remark::SerialRecurrence | Remark::SerialIfChanged));
    entry.lanes.is_some() && !is_serial
}

fn has_vectors(report: &Report) -> bool {
    report.loops.iter().any(is_vectorized)
}

/// Each loop that has vectors on x86 has them here, or in another loop of its nest, or names the
/// instruction that it lacks.
fn check_loops(kernel: &Function, x86: &Report, own: &Report) -> Result<(), String> {
    let nests = kernel.walk(&kernel.body).filter_map(|inst| {
        let inside = kernel.walk(inst.as_loop()?.body).filter(|inner| inner.as_loop().is_some());
        Some(inside.chain([inst]).map(|each| each.span).collect::<Vec<_>>())
    });
    let vectorized = || own.loops.iter().filter(|entry| is_vectorized(entry));
    let served: Vec<_> = nests
        .filter(|nest| vectorized().any(|entry| nest.contains(&entry.span)))
        .flatten()
        .collect();
    let wanted = |span| x86.loops.iter().any(|entry| entry.span == span && is_vectorized(entry));
    for entry in
        own.loops.iter().filter(|entry| wanted(entry.span) && !served.contains(&entry.span))
    {
        let reason =
            entry.reason.as_ref().map_or(String::new(), |reason| reason.obstacle.to_string());
        if !reason.contains("no instruction") {
            return Err(format!("the loop of line {} is scalar: {reason}", entry.span.line));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_vectorizes_the_loops_that_avx2_does() {
    let kernels = kernels();
    let calls: Vec<_> = kernels.iter().map(|kernel| (kernel, arguments(kernel))).collect();
    let machines = [(&SCALAR, 1), (&NEON, 1), (&SVE, 2)];
    let counts = crate::native("library").count_instructions(&calls, &machines).unwrap();
    let reports = parallel::map(&kernels, |kernel| [&AVX2, &NEON, &SVE].map(|t| report(kernel, t)));
    let mut faults = Vec::new();
    for (k, (kernel, reports)) in kernels.iter().zip(&reports).enumerate() {
        let (name, scalar) = (&kernel.signature.name, counts[0][k]);
        println!("{name}: scalar {scalar}, neon {}, sve {}", counts[1][k], counts[2][k]);
        // Dispatch then passes over `sve`.
        let used = if reports[1].vectorizes_more_than(&reports[2]) { 1..2 } else { 1..3 };
        for tier in used.filter(|_| has_vectors(&reports[0])) {
            let count = counts[tier][k];
            let is_slow = has_vectors(&reports[tier]) && count as f64 > MOST * scalar as f64;
            let slow = is_slow.then(|| format!("{count} instructions, against {scalar}"));
            let found = check_loops(kernel, &reports[0], &reports[tier]).err().or(slow);
            faults
                .extend(found.map(|fault| format!("{name} on {}: {fault}", machines[tier].0.tier)));
        }
    }
    assert!(reports.iter().filter(|[x86, ..]| has_vectors(x86)).count() > kernels.len() / 2);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
