//! Kernels that need more than registers and a small frame.

use dslc::ir::Scalar;
use dslc::target::SVE;

use crate::check;

fn joined(count: usize, separator: &str, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect::<Vec<_>>().join(separator)
}

fn many_parameters_and_results() -> String {
    let ty = |k: usize| Scalar::ALL[k % Scalar::ALL.len()];
    format!(
        "kernel k({}) -> ({}) {{ ({}) }}",
        joined(33, ", ", |k| format!("p{k}: {}", ty(k))),
        joined(22, ", ", |k| ty(32 - k).to_string()),
        joined(22, ", ", |k| format!("p{}", 32 - k)),
    )
}

/// Their pointers alone outnumber the general registers.
fn many_arrays() -> String {
    format!(
        "kernel k({}, y: &mut [u32]) {{ for i in 0..min(y.len(), {}) {{ y[i] = {}; }} }}",
        joined(40, ", ", |k| format!("x{k}: &[u32]")),
        (1..40).fold("x0.len()".to_owned(), |all, k| format!("min({all}, x{k}.len())")),
        joined(40, " ^ ", |k| format!("(x{k}[i] + {k})")),
    )
}

fn many_accumulators() -> String {
    format!(
        "kernel k(x: &[i32]) -> i32 {{ {} for i in 0..x.len() {{ {} }} {} }}",
        joined(48, " ", |k| format!("let mut s{k}: i32 = {k};")),
        joined(48, " ", |k| format!("if x[i] > {k} {{ s{k} += x[i] ^ {k}; }}")),
        joined(48, " ^ ", |k| format!("s{k}")),
    )
}

/// The frame spans many pages, and the arrays in it have odd sizes.
const LOCALS_AND_TABLES: &str = "
const BYTES: [u8; 3] = [7, 11, 13];
const FLOATS: [f64; 2] = [0.5, -3.25];
kernel k(x: &[u16], y: &mut [f64]) {
    let mut few: [u8; 5] = [0; 5];
    let mut many: [u32; 20000] = [0; 20000];
    for i in 0..x.len() {
        many[x[i] % 20000] += 1;
        few[x[i] % 5] += BYTES[x[i] % 3];
    }
    for i in 0..min(x.len(), y.len()) {
        y[i] = (many[x[i] % 20000] + many[19999] + few[i % 5] as u32) as f64 * FLOATS[i & 1];
    }
}";

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_sve_kernels_may_outgrow_the_registers() {
    let texts = [
        many_parameters_and_results(),
        many_arrays(),
        many_accumulators(),
        LOCALS_AND_TABLES.into(),
    ];
    check("frames", texts.into(), vec![&SVE]);
}
