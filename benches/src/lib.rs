//! What the comparisons share with the program that reports them.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

/// The contenders that every comparison may have, beside crates and C compilers.
pub const KERNEL: &str = "dslc";
pub const PLAIN: &str = "Rust";
pub const WIDE: &str = "wide";

/// Each of these that is on the `PATH` is a contender.
pub const C_COMPILERS: [&str; 2] = ["gcc", "clang"];
pub const C_FLAGS: [&str; 4] = ["-O3", "-march=native", "-ffast-math", "-funroll-loops"];

/// Set for the build that [`native_bench`] makes.
pub const NATIVE: &str = "DSLC_BENCH_NATIVE";

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}

pub fn target_folder() -> PathBuf {
    workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace());
    cargo
}

/// Runs the comparisons, with all of their code compiled for this CPU. `wide` chooses its
/// instructions when it is compiled, so no attribute on a function can do that.
pub fn native_bench() -> Command {
    let mut cargo = cargo();
    cargo.args(["bench", "--package=dslc-benches", "--bench=kernels", "--target-dir"]);
    cargo.arg(target_folder().join("native"));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=native").env(NATIVE, "1");
    cargo
}

/// Compiles `benches/NAME/NAME.dsl` to a C library in `folder`. `DSLC` may name a `dslc` that is built.
pub fn kernel_library(name: &str, folder: &Path) -> io::Result<PathBuf> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/{name}/{name}.dsl"));
    let output = folder.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
    let mut dslc = env::var_os("DSLC").map(Command::new).unwrap_or_else(|| {
        let mut cargo = cargo();
        cargo.args(["run", "--release", "--package=dslc-cli", "--"]);
        cargo
    });
    let status =
        dslc.args(["build", "--emit=cdylib"]).arg(source).arg("-o").arg(&output).status()?;
    if status.success() { Ok(output) } else { Err(io::Error::other("the kernels did not compile")) }
}

/// The first line of a program's `--version`, if it is installed.
pub fn version(program: &str) -> Option<String> {
    let output = Command::new(program).arg("--version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)
}
