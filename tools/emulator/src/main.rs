//! Does for AVX-512 what `qemu-x86_64` does for older CPUs, with Debian's `bochs` and `bochs-term`.
//!
//! Bochs emulates a whole PC. To spare booting an operating system, its ROM holds a small monitor,
//! and this program plays the part of Linux from outside: it loads the program, keeps the page
//! tables and makes the system calls. There are no threads, child processes or signal handlers.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linux;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Runs a Linux program on an emulated CPU that has AVX-512.
#[derive(Parser)]
struct Arguments {
    /// A model of Bochs. `corei7_skylake_x` has x86-64-v4 and no extension.
    #[arg(long, env = "BOCHS_CPU", default_value = "corei7_icelake_u")]
    cpu: String,
    /// The program's path, and its arguments.
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// The status when the emulator fails, and not the program. `env` and `timeout` use it too.
const OWN_FAILURE: u8 = 125;

fn main() -> ExitCode {
    let Arguments { cpu, command } = Arguments::parse();
    ExitCode::from(run(&cpu, command).unwrap_or_else(|error| {
        eprintln!("dslc-emulator: {error:#}");
        OWN_FAILURE
    }))
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
use linux::run;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn run(_cpu: &str, _command: Vec<OsString>) -> anyhow::Result<u8> {
    anyhow::bail!("this needs Linux on x86-64")
}
