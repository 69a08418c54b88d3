//! Builds a batch as a C library, the way `dslc build` does, with one more function that calls any
//! kernel from a list of words.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, io};

use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Kernel, Program};
use dslc::emit::interface::Interface;
use dslc::ir::api::Api;
use dslc::ir::{FpFlags, Function, Scalar};
use dslc::options::{Tiers, isa_of};
use dslc::target::Target;

use super::{EMULATED_LINKER, EMULATED_TRIPLE, Platform};
use crate::finding::{Finding, Kind, catching};
use crate::passes::target_name;

pub fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

pub fn build_runner(platform: Platform, folder: &Path) -> io::Result<PathBuf> {
    let runner = folder.join(format!("runner-{platform:?}"));
    let mut rustc = rustc();
    if platform == Platform::Emulated {
        rustc.args(["--target", EMULATED_TRIPLE, EMULATED_LINKER]);
    }
    let source = folder.join("runner.rs");
    fs::write(&source, include_str!("../bin/runner.rs"))?;
    run(rustc.args(["--edition=2024", "-O", "-o"]).args([&runner, &source]))
        .map_err(io::Error::other)?;
    Ok(runner)
}

pub fn build(
    sources: &[&Function],
    targets: &[&'static Target],
    platform: Platform,
    folder: &Path,
) -> io::Result<Result<PathBuf, Finding>> {
    let mut no_files = |_: &str, _: &str| Err(String::new());
    let mut program = Program::parse("fuzz.dsl", "kernel k() {}", FpFlags::empty(), &mut no_files)
        .map_err(io::Error::other)?;
    program.module.kernels = sources.iter().map(|&source| source.clone()).collect();
    for (position, kernel) in program.module.kernels.iter_mut().enumerate() {
        Arc::make_mut(&mut kernel.signature).name = format!("k{position}");
    }
    let tiers =
        Tiers::of(&targets.iter().map(|target| isa_of(target)).collect::<Vec<_>>()).with_scalar();
    let emitted = catching(|| {
        let mut compilation = program.compile_despite_pragmas(&tiers, Callers::RustAndC);
        // The runner has memory of its own for each type in a record, as the interpreter does.
        for Kernel { exposed, versions } in &mut compilation.kernels {
            // Each tier's own code is to be tested.
            versions.iter_mut().for_each(|version| version.is_passed_over = false);
            let api = Api::plain(&exposed.signature, &exposed.arrays);
            Arc::make_mut(&mut exposed.signature).api = api;
        }
        let interface = Interface::new(&compilation);
        if platform == Platform::Portable { interface.rust(None) } else { interface.library() }
    });
    let root = match emitted {
        Ok(text) => text + &caller(sources) + &namer(&tiers),
        Err(text) => return Ok(Err(Finding::new("the emitter", Kind::Panic, text))),
    };
    let rustc = match platform {
        Platform::Portable => return with_cargo(&root, &folder.join("portable")),
        Platform::Host => Rustc::new(None),
        Platform::Emulated => Rustc::new(Some(EMULATED_TRIPLE)).with_flags([EMULATED_LINKER]),
    };
    let library = folder.join("libfuzz.so");
    match rustc.compile("fuzz", &root, Product::DynamicLibrary) {
        Ok(bytes) => fs::write(&library, bytes).map(|()| Ok(library)),
        Err(error) => Ok(Err(refused(&error.to_string()))),
    }
}

fn with_cargo(root: &str, folder: &Path) -> io::Result<Result<PathBuf, Finding>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let manifest = format!(
        "package = {{ name = \"fuzz\", edition = \"2024\" }}\n\
         lib = {{ path = \"lib.rs\", crate-type = [\"cdylib\"] }}\n\
         dependencies.dslc-runtime.path = {:?}\n\
         [workspace]\n",
        workspace.join("runtime")
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("lib.rs"), root)?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--release", "--quiet", "--offline", "--target-dir=."])
        .current_dir(folder);
    Ok(run(&mut cargo).map(|()| folder.join("release/libfuzz.so")).map_err(|said| refused(&said)))
}

pub fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|cause| format!("cannot run {command:?}: {cause}"))?;
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn refused(said: &str) -> Finding {
    let lines =
        said.lines().skip_while(|line| !line.starts_with("error") || line.ends_with("failed:"));
    Finding::new("the emitter", Kind::Malformed, lines.take(30).collect::<Vec<_>>().join("\n"))
}

/// The function that the runner calls.
fn caller(sources: &[&Function]) -> String {
    let (mut declarations, mut arms) = (String::new(), String::new());
    for (position, source) in sources.iter().enumerate() {
        // An array is two words, its address and its length.
        let params = source.signature.params.iter().flat_map(|param| match param.array {
            Some(_) => vec![Scalar::U64; 2],
            None => vec![param.ty.scalar()],
        });
        let params = params
            .enumerate()
            .map(|(k, ty)| (format!("_: {ty}"), format!("*arguments.add({k}).cast()")));
        let results = (0..source.signature.results.len())
            .map(|k| ("_: *mut u64".into(), format!("results.add({k})")));
        let (types, values): (Vec<String>, Vec<String>) = params.chain(results).unzip();
        declarations += &format!("fn fuzz_k{position}({}) -> i32;\n", types.join(", "));
        arms += &format!("{position} => unsafe {{ fuzz_k{position}({}) }},\n", values.join(", "));
    }
    format!(
        "unsafe extern \"C\" {{\n{declarations}}}\n\
         #[unsafe(no_mangle)]\n\
         unsafe extern \"C\" fn call(kernel: u64, arguments: *const u64, results: *mut u64) -> i32 {{\n\
         // SAFETY: the runner passes a word for each parameter and result, lowest byte first.\n\
         match kernel {{\n{arms}_ => unreachable!(),\n}}\n}}\n"
    )
}

/// The function that tells the runner which variant of which tier dispatch chooses.
fn namer(tiers: &Tiers) -> String {
    let tests = tiers.targets().iter().map(|target| {
        let (isa, extensions, name) = (isa_of(target), target.extensions, target_name(target));
        format!("if dslc_runtime::support::can_run(dslc_runtime::Isa::{isa:?}, &{extensions:?}) {{ c{name:?} }} else ")
    });
    let head = "#[unsafe(no_mangle)]\nextern \"C\" fn target() -> *const ::core::ffi::c_char";
    format!("{head} {{\n({}{{ c\"none\" }}).as_ptr()\n}}\n", tests.collect::<String>())
}
