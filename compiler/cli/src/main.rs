//! The `dslc` program.

mod arguments;
mod bench;
mod build;
mod call;
mod explain;
mod failure;
mod run;
mod terminal;
mod tune;

use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Check, Command, Shared};

use dslc::driver::{Callers, Program};
use dslc::parallel::on_large_stack;
use dslc_runtime::Isa;
use failure::Failure;

/// Each pass builds a new function, and glibc's allocator takes a quarter of a compilation for that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Arguments { command, shared } = Arguments::read();
    // The libraries that `run` and `bench` load are built for one tier each, and must use that one.
    // The runtime remembers what the variable said.
    Isa::current();
    // SAFETY: there is no other thread yet.
    unsafe { std::env::remove_var("DSLC_ISA") };

    let outcome = on_large_stack(|| match &command {
        Command::Check(options) => check(options, &shared),
        Command::Build(options) => build::build(options, &shared),
        Command::Explain(options) => explain::explain(options, &shared),
        Command::Run(options) => run::run(options, &shared),
        Command::Bench(options) => bench::bench(options, &shared),
        Command::Tune(options) => tune::tune(options, &shared),
    });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn check(options: &Check, shared: &Shared) -> Result<(), Failure> {
    let check_one = |path: &Path| {
        let program = shared.load(path)?;
        program.compile(&shared.tiers(), Callers::Rust)?;
        warn(&program);
        Ok(())
    };
    let errors: Vec<_> = options.files.iter().filter_map(|path| check_one(path).err()).collect();
    if errors.is_empty() { Ok(()) } else { Err(Failure::Input(errors)) }
}

/// Shows the warnings of a program that compiled. An error holds them itself.
fn warn(program: &Program) {
    terminal::note(&program.sources.render(&program.warnings, true));
}
