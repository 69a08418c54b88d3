//! Compiling generated text with a bare `rustc`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

use dslc_dsl::Diagnostic;

use crate::Error;

/// What `rustc` makes of a crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Assembly,
    StaticLibrary,
    DynamicLibrary,
    /// The crate's own machine code, in several files so that threads can share the work.
    Objects,
}

/// A file that `rustc` has made.
pub struct Output {
    pub name: String,
    pub contents: Vec<u8>,
}

/// The compiler that `$RUSTC` names, for one target.
#[derive(Clone, Debug, Hash)]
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

    /// The value of one of the target's `cfg` options, such as `target_arch`.
    pub fn cfg(&self, key: &str) -> Result<String, Error> {
        let all = self.run(self.command().arg("--print=cfg"))?;
        let value = all.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        let value =
            value.ok_or_else(|| Error::new(format!("rustc gives the target no `{key}`")))?;
        Ok(value.trim_matches('"').to_owned())
    }

    /// Tells one build of the compiler from every other.
    pub fn version(&self) -> Result<String, Error> {
        self.run(self.command().arg("-vV"))
    }

    /// Whether the target's standard library is installed, as it is not where cargo builds that.
    pub fn has_standard_library(&self) -> bool {
        let folder = self.run(self.command().arg("--print=target-libdir"));
        folder.is_ok_and(|folder| Path::new(&folder).exists())
    }

    /// What the target calls a library, such as `libNAME.so` or `NAME.dll`.
    pub fn file_name(&self, name: &str, product: Product) -> Result<String, Error> {
        // A crate's name is an identifier, and a library's need not be.
        const STAND_IN: &str = "dslc";
        let mut command = self.command();
        command.args(["--print=file-names", "--crate-name", STAND_IN, "-"]).args(flags(product));
        match self.run(&mut command)? {
            none if none.is_empty() => Err(Error::new("the target has no such kind of library")),
            file => Ok(file.replacen(STAND_IN, name, 1)),
        }
    }

    /// Optimizes the crate with this root, and gives the bytes of the product.
    pub fn compile(&self, name: &str, root: &str, product: Product) -> Result<Vec<u8>, Error> {
        Ok(self.compile_as(name, root, product, "dslc.out")?.0)
    }

    /// Likewise for a product that will be called `file_name`, which a shared library records. On
    /// Windows, programs link to such a library through an import library, which comes second.
    pub fn compile_as(
        &self,
        name: &str,
        root: &str,
        product: Product,
        file_name: &str,
    ) -> Result<(Vec<u8>, Option<Output>), Error> {
        // Apple's linker would record the temporary path.
        let is_named = product == Product::DynamicLibrary && self.cfg("target_vendor")? == "apple";
        let mut outputs = self.outputs(name, root, product, |command, folder| {
            command.arg("-o").arg(folder.join(file_name));
            if is_named {
                command
                    .args(["-Clink-arg=-install_name", &format!("-Clink-arg=@rpath/{file_name}")]);
            }
        })?;
        let main = outputs.iter().position(|output| output.name == file_name);
        let main = outputs.remove(main.ok_or_else(|| Error::new("rustc made no output"))?);
        let import =
            outputs.into_iter().find(|it| [".lib", ".a"].iter().any(|end| it.name.ends_with(end)));
        Ok((main.contents, import))
    }

    /// Optimizes the crate with this root into object files.
    pub fn objects(&self, name: &str, root: &str) -> Result<Vec<Output>, Error> {
        self.outputs(name, root, Product::Objects, |command, folder| {
            _ = command.arg("--out-dir").arg(folder)
        })
    }

    /// The files, in the order of their names, that `rustc` leaves where `direct` points it.
    fn outputs(
        &self,
        name: &str,
        root: &str,
        product: Product,
        direct: impl FnOnce(&mut Command, &Path),
    ) -> Result<Vec<Output>, Error> {
        let failed = |cause| Error::new(format!("cannot use a temporary folder: {cause}"));
        let folder = tempfile::tempdir().map_err(failed)?;
        let (source, results) = (folder.path().join("lib.rs"), folder.path().join("out"));
        fs::write(&source, root).and_then(|()| fs::create_dir(&results)).map_err(failed)?;

        let mut remap = OsString::from("--remap-path-prefix=");
        remap.extend([folder.path().as_os_str(), "=dslc".as_ref()]);
        let mut command = self.command();
        command
            .args(COMMON)
            .args(flags(product))
            .args(["--crate-name", name])
            .arg(remap)
            .arg(source);
        command.args(if product == Product::Objects { &[] } else { ONLY_OUR_VECTORS });
        direct(&mut command, &results);
        self.run(&mut command)?;

        let read = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            Ok(Output { name, contents: fs::read(entry.path())? })
        };
        let outputs = fs::read_dir(results).and_then(|entries| entries.map(read).collect());
        let mut outputs: Vec<Output> = outputs.map_err(failed)?;
        outputs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(outputs)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).stdin(Stdio::null());
        command
    }

    /// Gives what the command prints.
    fn run(&self, command: &mut Command) -> Result<String, Error> {
        let program = Path::new(&self.program).display();
        let output = command.output().map_err(|cause| {
            Diagnostic::error(format!("cannot run `{program}`: {cause}"))
                .help("install Rust, or name its compiler in the environment variable RUSTC")
        })?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::new(format!("`{program}` failed:\n{}", said.trim_end())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }
}

/// Aligned code keeps a short loop in as few fetch blocks as it can be.
const COMMON: &[&str] = &[
    "--edition=2024",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Cdebug-assertions=off",
    "-Cpanic=abort",
    "-Clto=off",
    "-Cllvm-args=-align-all-functions=6",
    "-Cllvm-args=-x86-experimental-pref-innermost-loop-alignment=5",
];

/// The loops are as the planner wants them, so LLVM's vectorizers could only enlarge the cold ones.
/// Objects keep those, because they stand in for a release build.
const ONLY_OUR_VECTORS: &[&str] = &["-Cno-vectorize-loops", "-Cno-vectorize-slp"];

fn flags(product: Product) -> &'static [&'static str] {
    match product {
        Product::Assembly => &["--crate-type=lib", "--emit=asm", "-Ccodegen-units=1"],
        Product::StaticLibrary => &["--crate-type=staticlib"],
        Product::DynamicLibrary => &["--crate-type=cdylib", "-Cstrip=debuginfo"],
        Product::Objects => &["--crate-type=lib", "--emit=obj", "-Ccodegen-units=16"],
    }
}
