//! The interface for build scripts.

use std::path::{Path, PathBuf};
use std::{env, fs};

use dslc_dsl::FpFlags;

use super::files;
use super::prebuild::Prebuilder;
use super::rustc::Rustc;
use crate::Error;
use crate::driver::{Callers, Program};
use crate::emit::interface::{self, Interface, names};
use crate::options::{self, Tiers};
use crate::parallel::on_large_stack;

/// Compiles kernel files from a `build.rs`, for `dslc_runtime::include_kernels!`.
///
/// ```no_run
/// fn main() -> Result<(), dslc::Error> {
///     dslc::Build::new().file("kernels/blas.dsl").compile()
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Build {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    isa: Option<String>,
    target: Option<String>,
    /// In the order given. `compile` reports a flag that is unknown.
    fp_words: Vec<Result<String, String>>,
    c_interface: bool,
    exclusive: bool,
    extern_types: Vec<(String, String)>,
    prebuild: Option<bool>,
    out_dir: Option<PathBuf>,
}

impl Build {
    /// No files yet, every tier, and the `default` floating-point mode.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a `.dsl` or `.ir` file. Its stem is the name for `include_kernels!`.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files.push(path.as_ref().to_owned());
        self
    }

    /// Adds several files.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, Self::file)
    }

    /// Adds the `.dsl` files of a folder, but not those of the folders in it.
    pub fn folder(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.folders.push(path.as_ref().to_owned());
        self
    }

    /// Compiles only these tiers, as in `"avx2,neon"`, and `scalar`.
    pub fn isa(&mut self, list: &str) -> &mut Self {
        self.isa = Some(list.to_owned());
        self
    }

    /// Compiles for this target triple in place of cargo's.
    pub fn target(&mut self, triple: &str) -> &mut Self {
        self.target = Some(triple.to_owned());
        self
    }

    /// Changes the floating-point flags that each file starts with, as `#pragma fp WORDS` would.
    pub fn fp(&mut self, words: &str) -> &mut Self {
        self.fp_words.push(Ok(words.to_owned()));
        self
    }

    /// Does the same with one of Clang's flags: `-ffast-math`, `-ffinite-math-only`,
    /// `-fno-signed-zeros`, `-freciprocal-math` or `-ffp-contract=off|on|fast`.
    pub fn flag(&mut self, flag: &str) -> &mut Self {
        self.fp_words.push(options::words_of_flag(flag).map(str::to_owned));
        self
    }

    /// Also exports the C functions, and writes their header beside the Rust file.
    pub fn c_interface(&mut self, wanted: bool) -> &mut Self {
        self.c_interface = wanted;
        self
    }

    /// Promises for C callers that nothing else uses a mutable array during a call. A conditional
    /// store may then write elements back unchanged, as it always may without a C interface.
    pub fn exclusive(&mut self, promised: bool) -> &mut Self {
        self.exclusive = promised;
        self
    }

    /// Makes signatures use the Rust type at `path`, such as `glam::Vec3` or `crate::Pixel`, for the
    /// struct `name`. It must be `bytemuck::Pod` and have the struct's size, or the crate does not build.
    pub fn extern_type(&mut self, name: &str, path: &str) -> &mut Self {
        self.extern_types.push((name.to_owned(), path.to_owned()));
        self
    }

    /// Whether the build script optimizes the kernels itself. By default it does so unless the
    /// crate is built at level 3 without debug assertions, which keeps them fast in every profile.
    pub fn prebuild(&mut self, wanted: bool) -> &mut Self {
        self.prebuild = Some(wanted);
        self
    }

    /// Writes `STEM.rs` into this folder, where `include_kernels!` does not look. The output then
    /// stands alone, with the tiers of every architecture, and cargo is not needed.
    pub fn out_dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.out_dir = Some(path.as_ref().to_owned());
        self
    }

    /// Compiles the files, and tells cargo of warnings and of what to watch.
    ///
    /// # Errors
    /// If a setting is wrong, a file cannot be read or written, or a kernel does not compile.
    pub fn compile(&self) -> Result<(), Error> {
        let session = self.session()?;
        let mut stems: Vec<(String, PathBuf)> = Vec::new();
        for path in self.inputs()? {
            let stem = names::ascii(&path.file_stem().unwrap_or_default().to_string_lossy());
            if let Some((_, other)) = stems.iter().find(|(known, _)| *known == stem) {
                let cause = format!("`{}` has the name `{stem}` too", other.display());
                return Err(Error::file("compile", &path, cause));
            }
            stems.push((stem, path));
        }
        on_large_stack(|| {
            let mut read = Vec::new();
            let mut on_read = |path: &Path| {
                watch(path);
                read.push(path.to_owned());
            };
            let programs =
                stems.iter().map(|(_, path)| files::load(path, session.fp, &mut on_read));
            let mut programs = programs.collect::<Result<Vec<_>, _>>()?;
            for (name, path) in &self.extern_types {
                let found = programs.iter_mut().map(|program| program.set_extern_type(name, path));
                if !found.collect::<Result<Vec<_>, _>>()?.contains(&true) {
                    return Err(Error::new(format!(
                        "`extern_type` names `{name}`, but no file has such a struct"
                    )));
                }
            }
            programs.into_iter().try_for_each(|mut program| {
                program.set_exclusive(self.exclusive || !self.c_interface);
                session.compile(&program, &read)
            })
        })
    }

    fn inputs(&self) -> Result<Vec<PathBuf>, Error> {
        let mut inputs = self.files.clone();
        for folder in &self.folders {
            watch(folder);
            let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let entries = entries.map_err(|cause| Error::file("read", folder, cause))?;
            // Editors keep locks and copies in hidden files.
            let visible =
                entries.iter().filter(|e| !e.file_name().to_string_lossy().starts_with('.'));
            let mut found: Vec<_> = visible.map(fs::DirEntry::path).collect();
            found.retain(|path| path.extension().is_some_and(|extension| extension == "dsl"));
            found.sort();
            inputs.extend(found);
        }
        if inputs.is_empty() {
            return Err(Error::new(
                "no kernel files: give `Build` a file, or a folder that has some",
            ));
        }
        Ok(inputs)
    }

    fn session(&self) -> Result<Session, Error> {
        let mut fp = FpFlags::DEFAULT_MODE;
        for words in &self.fp_words {
            let words = words.as_ref().map_err(Error::new)?;
            fp = fp.apply_words(words).map_err(|unknown| Error::new(unknown.to_string()))?;
        }
        let tiers = self.isa.as_deref().map_or(Ok(Tiers::default()), str::parse);
        let tiers = tiers.map_err(Error::new)?.with_scalar();
        let c_interface = self.c_interface;
        if let Some(folder) = self.out_dir.clone() {
            return Ok(Session { fp, tiers, c_interface, folder, prebuilder: None });
        }

        let folder = Path::new(&from_cargo("OUT_DIR")?).join("dslc");
        let (triple, arch) = match &self.target {
            Some(triple) => (triple.clone(), Rustc::new(Some(triple)).cfg("target_arch")?),
            None => (from_cargo("TARGET")?, from_cargo("CARGO_CFG_TARGET_ARCH")?),
        };
        let prebuilder = Some(Prebuilder::new(&triple))
            .filter(|it| self.prebuild.unwrap_or_else(|| it.is_useful()));
        let mut tiers = tiers.on(&arch);
        // Only cargo can compile the portable tier. Where it would be the best there is, it must not
        // take the place of optimized scalar code if it is not optimized at all.
        if prebuilder.is_some() && from_cargo("OPT_LEVEL")? == "0" && !Tiers::exist_for(&arch) {
            tiers = tiers.native();
        }
        Ok(Session { fp, tiers, c_interface, folder, prebuilder })
    }
}

/// The settings of a `Build`, checked and completed.
struct Session {
    fp: FpFlags,
    tiers: Tiers,
    c_interface: bool,
    folder: PathBuf,
    prebuilder: Option<Prebuilder>,
}

impl Session {
    fn compile(&self, program: &Program, sources: &[PathBuf]) -> Result<(), Error> {
        let compilation = program.compile(&self.tiers, Callers::new(self.c_interface))?;
        for line in program.sources.render(&program.warnings, false).trim_end().lines() {
            println!("cargo::warning={line}");
        }
        let folder = &self.folder;
        fs::create_dir_all(folder).map_err(|cause| Error::file("create", folder, cause))?;

        let interface = Interface::new(&compilation);
        let stem = program.stem();
        let library_folder = folder.join("prebuilt").join(names::ascii(stem));
        let prebuilt =
            self.prebuilder.as_ref().map(|it| it.build(stem, &interface, &library_folder));
        let rust = interface.rust(prebuilt.transpose()?.as_deref());
        let write = |name: String, text: &str| {
            let path = folder.join(name);
            files::protect_sources(&path, sources).map_err(Error::new)?;
            files::write(&path, text.as_bytes())
        };
        // `my-kernels.dsl` is included under either spelling.
        for name in [stem, &names::ascii(stem)] {
            write(format!("{name}.rs"), &rust)?;
        }
        if self.c_interface {
            write(format!("{stem}.h"), &interface::header(program))?;
        }
        Ok(())
    }
}

fn from_cargo(variable: &str) -> Result<String, Error> {
    env::var(variable).map_err(|cause| {
        Error::new(format!("{variable}: {cause}; outside a build script, call `Build::out_dir`"))
    })
}

fn watch(path: &Path) {
    // A file that the script has written is newer than its start, so cargo would run it again.
    if env::var_os("OUT_DIR").is_some_and(|folder| path.starts_with(folder)) {
        return;
    }
    // A line's end in the path would start another instruction. Cargo reruns a script that watches
    // a missing file every time, which is safe.
    println!("cargo::rerun-if-changed={}", path.to_string_lossy().replace(['\n', '\r'], " "));
}
