//! The kernel library against idiomatic Rust, hand-written `wide` code, crates and C.
//!
//! `cargo bench` times them. `cargo test --bench kernels` only checks that their results agree.

mod agree;
mod inputs;
mod job;
mod jobs;
mod peers;

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use criterion::Criterion;
use job::Bench;

fn main() -> ExitCode {
    let is_timed = env::args().any(|argument| argument == "--bench");
    if is_timed && env::var_os(dslc_benches::NATIVE).is_none() {
        eprintln!("Building again for this CPU, so that the peers have the kernels' instructions.");
        let arguments = env::args().skip(1).filter(|argument| argument != "--bench");
        let status = dslc_benches::native_bench().arg("--").args(arguments).status();
        return ExitCode::from(u8::from(!status.expect("cargo can be run").success()));
    }
    let criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(40))
        .measurement_time(Duration::from_millis(200))
        .sample_size(20)
        .nresamples(1001)
        .without_plots()
        .configure_from_args();
    let mut bench = Bench { criterion, c: peers::c::Library::all(), is_timed };
    jobs::all(&mut bench);
    bench.criterion.final_summary();
    ExitCode::SUCCESS
}
