//! Compiling generated text with a bare `rustc`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use dslc_dsl::Diagnostic;

use crate::Error;

/// What `rustc` makes of a crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Assembly,
    StaticLibrary,
    DynamicLibrary,
    RustLibrary,
}

/// The compiler that `$RUSTC` names, for one target.
#[derive(Clone, Debug)]
pub struct Rustc {
    program: OsString,
    flags: Vec<String>,
}

impl Rustc {
    /// For this machine, unless `target` is a triple.
    pub fn new(target: Option<&str>) -> Self {
        let program = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        Self { program, flags: target.iter().map(|triple| format!("--target={triple}")).collect() }
    }

    #[must_use]
    pub fn with_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// The target's `target_arch`.
    pub fn arch(&self) -> Result<String, Error> {
        let output = self.run(self.command().arg("--print=cfg"))?;
        let cfg = String::from_utf8_lossy(&output.stdout);
        let arch = cfg.lines().find_map(|line| line.strip_prefix("target_arch="));
        let arch = arch.ok_or_else(|| Error::new("rustc names no architecture for the target"))?;
        Ok(arch.trim_matches('"').to_owned())
    }

    /// Optimizes the crate with this root, which may use the runtime's standalone modules, and
    /// gives the bytes of the product.
    pub fn compile(&self, name: &str, root: &str, product: Product) -> Result<Vec<u8>, Error> {
        let failed = |cause| Error::new(format!("cannot use a temporary folder: {cause}"));
        let folder = tempfile::tempdir().map_err(failed)?;
        for (path, text) in [("lib.rs", root)].iter().chain(dslc_runtime::standalone::MODULES) {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder.path())).map_err(failed)?;
            fs::write(path, text).map_err(failed)?;
        }
        let output = folder.path().join(file_name(name, product));
        let mut remap = OsString::from("--remap-path-prefix=");
        remap.extend([folder.path().as_os_str(), "=dslc".as_ref()]);

        let mut command = self.command();
        command.args(COMMON).args(flags(product)).args(["--crate-name", name]).arg(remap);
        self.run(command.arg(folder.path().join("lib.rs")).arg("-o").arg(&output))?;
        fs::read(output).map_err(failed)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).stdin(Stdio::null());
        command
    }

    fn run(&self, command: &mut Command) -> Result<Output, Error> {
        let program = Path::new(&self.program).display();
        let output = command.output().map_err(|cause| {
            Diagnostic::error(format!("cannot run `{program}`: {cause}"))
                .help("install Rust, or name its compiler in the environment variable RUSTC")
        })?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::new(format!("`{program}` failed:\n{}", said.trim_end())));
        }
        Ok(output)
    }
}

/// The loops are as the planner wants them, so LLVM's vectorizers could only enlarge the cold ones.
/// Aligned code keeps a short loop in as few fetch blocks as it can be.
const COMMON: &[&str] = &[
    "--edition=2024",
    "--cap-lints=allow",
    "--cfg=feature=\"std\"",
    "-Copt-level=3",
    "-Cdebug-assertions=off",
    "-Clto=off",
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
    "-Cllvm-args=-align-all-functions=6",
    "-Cllvm-args=-x86-experimental-pref-innermost-loop-alignment=5",
];

fn flags(product: Product) -> &'static [&'static str] {
    match product {
        Product::Assembly => {
            &["--crate-type=lib", "--emit=asm", "-Ccodegen-units=1", "-Cpanic=abort"]
        }
        Product::StaticLibrary => &["--crate-type=staticlib", "-Cpanic=abort"],
        Product::DynamicLibrary => &["--crate-type=cdylib", "-Cpanic=abort", "-Cstrip=debuginfo"],
        Product::RustLibrary => &["--crate-type=rlib"],
    }
}

/// The usual name of a product on this machine.
pub fn file_name(name: &str, product: Product) -> String {
    use env::consts::{DLL_PREFIX, DLL_SUFFIX};
    match product {
        Product::Assembly => format!("{name}.s"),
        Product::StaticLibrary if cfg!(target_env = "msvc") => format!("{name}.lib"),
        Product::StaticLibrary => format!("lib{name}.a"),
        Product::DynamicLibrary => format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"),
        Product::RustLibrary => format!("lib{name}.rlib"),
    }
}
