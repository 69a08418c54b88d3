//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum};
use dslc::build::files;
use dslc::driver::Program;
use dslc::options::{self, Tiers};
use dslc_dsl::FpFlags;

use crate::failure::Failure;

/// Compiles plain loops to vector code for x86-64 and AArch64.
#[derive(Parser)]
#[command(
    name = "dslc",
    version,
    after_help = "\
Examples:
  dslc check kernels/*.dsl
  dslc explain blas.dsl --isa avx2
  dslc run blas.dsl dot [1,2,3] [4,5,6]
  dslc bench blas.dsl dot
  dslc build blas.dsl --emit staticlib -o libblas.a

The exit status is 0 on success, 1 when the input is wrong, and 2 when the call is."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report errors and warnings, and pragmas that a tier cannot honour
    #[command(after_help = "Example:\n  dslc check kernels/*.dsl")]
    Check(Check),
    /// Compile to Rust, a C library and its header, assembly or IR
    #[command(after_help = "\
Examples:
  dslc build blas.dsl -o src/blas.rs
  dslc build blas.dsl --standalone -o src/blas.rs
  dslc build blas.dsl --emit header -o blas.h
  dslc build blas.dsl --emit cdylib -o libblas.so
  dslc build blas.dsl --emit asm --isa sve --target aarch64-unknown-linux-gnu")]
    Build(Build),
    /// Tell what was done with each loop, or why not and what would change it
    #[command(after_help = "\
Examples:
  dslc explain blas.dsl
  dslc explain blas.dsl --isa avx2,neon --format json")]
    Explain(Explain),
    /// Run a kernel once, and print its mutable arrays and its results
    #[command(after_help = "\
Examples:
  dslc run blas.dsl dot [1,2,3] [4,5,6]
  dslc run blas.dsl saxpy a=2 x=x.npy y=y.npy --save y=out.npy
  dslc run blas.dsl saxpy 2 [1,2] '[0;2]' --interpret")]
    Run(Run),
    /// Time each tier of this CPU against `scalar`, on made-up inputs
    #[command(after_help = "\
Examples:
  dslc bench blas.dsl
  dslc bench audio.dsl fir 'taps=[0.1;32]' --sizes 1000,100000")]
    Bench(Bench),
    /// Time the plans that the compiler chose among, and print the pragmas for the fastest
    #[command(after_help = "\
Examples:
  dslc tune blas.dsl dot
  dslc tune audio.dsl fir 'taps=[0.1;32]' --sizes 1000 --isa avx2 --format json")]
    Tune(Tune),
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Shared {
    /// Only these tiers, of avx512, avx2, sve, neon, portable and scalar
    #[arg(long, global = true, value_name = "LIST")]
    pub isa: Option<Tiers>,
    /// The target of assembly and libraries, if not this machine
    #[arg(long, global = true, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Floating-point words to start the file with, such as `strict`, `fast` or `nsz,arcp`. Also
    /// Clang's -ffast-math, -ffinite-math-only, -fno-signed-zeros, -freciprocal-math and
    /// -ffp-contract=off|on|fast
    #[arg(long, short, global = true, value_name = "WORDS", value_parser = fp_words)]
    fp: Vec<String>,
    /// Promise for C callers that nothing else uses a mutable array during a call, which makes
    /// conditional stores faster. Rust's `&mut` promises it already
    #[arg(long, global = true)]
    pub exclusive: bool,
}

#[derive(Args)]
pub struct Check {
    /// Kernel files (.dsl) or IR files (.ir)
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Build {
    /// A kernel file (.dsl) or an IR file (.ir)
    pub file: PathBuf,
    /// What to make. Without it, what the extension of OUT suggests, or else `rust`
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,
    /// Where to write. Without it text goes to standard output, and a library to this folder
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Add the C functions to `rust` and `asm` output
    #[arg(long)]
    pub c_interface: bool,
    /// Make `rust` output that needs no crate, and so has no portable tier
    #[arg(long)]
    pub standalone: bool,
    /// Use a Rust type for a struct in `rust` output, as in Vec3=glam::Vec3
    #[arg(long, value_name = "NAME=PATH", value_parser = name_and_type)]
    pub extern_type: Vec<(String, String)>,
    /// Show the IR after each pass on standard error
    #[arg(long)]
    pub dump_passes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// A module for a crate that depends on dslc-runtime
    Rust,
    /// The kernels before any optimization, in a form that dslc reads back
    Ir,
    /// The assembly of each tier
    Asm,
    /// The C header of the libraries
    Header,
    /// A static C library
    Staticlib,
    /// A shared C library
    Cdylib,
}

#[derive(Args)]
pub struct Explain {
    /// A kernel file (.dsl) or an IR file (.ir)
    pub file: PathBuf,
    /// Explain the code that has a C interface
    #[arg(long)]
    pub c_interface: bool,
    /// For people or for programs
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct Run {
    /// A kernel file (.dsl) or an IR file (.ir)
    pub file: PathBuf,
    /// The kernel's name, with its suffix if it is generic
    pub kernel: String,
    /// Numbers such as 1.5 or 1+2i, structs such as {x:1,y:2}, lists such as [1,2,3] or [0;100], or
    /// .npy files, in order or as NAME=VALUE. A mutable argument that is left out is zeros, as long as
    /// its shape or else the longest array
    #[arg(value_name = "ARG")]
    pub arguments: Vec<String>,
    /// Write a mutable array, `result` or `result.N` to a .npy file in place of printing it
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file)]
    pub save: Vec<(String, PathBuf)>,
    /// Run the unoptimized kernel in the interpreter, which needs no rustc
    #[arg(long, conflicts_with = "isa")]
    pub interpret: bool,
}

#[derive(Args)]
pub struct Bench {
    /// A kernel file (.dsl) or an IR file (.ir)
    pub file: PathBuf,
    /// Only this kernel
    pub kernel: Option<String>,
    /// Arguments as `run` takes them. The others are made up
    #[arg(value_name = "ARG")]
    pub arguments: Vec<String>,
    /// About how many elements the arrays have
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "256,4096,65536")]
    pub sizes: Vec<u32>,
}

fn name_and_type(value: &str) -> Result<(String, String), &'static str> {
    let (name, path) =
        value.split_once('=').ok_or("write it as NAME=PATH, such as Vec3=glam::Vec3")?;
    Ok((name.to_owned(), path.to_owned()))
}

#[derive(Args)]
pub struct Tune {
    #[command(flatten)]
    pub inputs: Bench,
    /// For people or for programs
    #[arg(long, default_value = "text")]
    pub format: Format,
}

fn name_and_file(value: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = value.split_once('=').ok_or("write it as NAME=FILE, such as y=out.npy")?;
    Ok((name.to_owned(), file.into()))
}

/// `-ffast-math` arrives as `-f` with the value `fast-math`. As one option with `--fp`, the two
/// keep their order. No word has a hyphen, and every flag does.
fn fp_words(value: &str) -> Result<String, String> {
    let words =
        if value.contains('-') { options::words_of_flag(&format!("-f{value}"))? } else { value };
    FpFlags::empty().apply_words(words).map_err(|unknown| unknown.to_string())?;
    Ok(words.to_owned())
}

impl Arguments {
    /// Reads the command line. To clap, `-inf` and `-1e-3` are options, unless a space comes first.
    pub fn read() -> Self {
        let is_negative_number = |word: &str| word.starts_with('-') && word.parse::<f64>().is_ok();
        Self::parse_from(std::env::args_os().map(|word| match word.to_str() {
            Some(number) if is_negative_number(number) => OsString::from(format!(" {number}")),
            _ => word,
        }))
    }
}

impl Build {
    pub fn emit(&self) -> Emit {
        let name = self.output.as_deref().and_then(Path::file_name).unwrap_or_default();
        let name = name.to_string_lossy().to_lowercase();
        // A version may follow the extension, as in `libk.so.1`.
        let extensions = name.split('.').skip(1).filter(|part| part.parse::<u32>().is_err());
        self.emit.unwrap_or(match extensions.last() {
            Some("so" | "dylib" | "dll" | "wasm") => Emit::Cdylib,
            Some("a" | "lib") => Emit::Staticlib,
            Some("h" | "hpp") => Emit::Header,
            Some("s" | "asm") => Emit::Asm,
            Some("ir") => Emit::Ir,
            _ => Emit::Rust,
        })
    }
}

impl Shared {
    pub fn tiers(&self) -> Tiers {
        self.isa.clone().unwrap_or_default()
    }

    pub fn load(&self, path: &Path) -> Result<Program, dslc::Error> {
        self.load_noting(path, &mut |_| ())
    }

    /// Loads a file for a command that will write `outputs`, none of which may be a source.
    pub fn load_to_write(&self, path: &Path, outputs: &[&Path]) -> Result<Program, Failure> {
        let mut read = Vec::new();
        let program = self.load_noting(path, &mut |path| read.push(path.to_owned()))?;
        let protected = outputs.iter().try_for_each(|output| files::protect_sources(output, &read));
        protected.map_err(|message| Failure::usage(message, "name another file"))?;
        Ok(program)
    }

    /// The program is as Rust calls it, until a command says otherwise.
    fn load_noting(
        &self,
        path: &Path,
        on_read: &mut dyn FnMut(&Path),
    ) -> Result<Program, dslc::Error> {
        let mut program = files::load(path, self.fp(), on_read)?;
        program.set_exclusive(true);
        Ok(program)
    }

    fn fp(&self) -> FpFlags {
        let fp = FpFlags::DEFAULT_MODE.apply_words(&self.fp.join(" "));
        fp.expect("the words were checked as arguments")
    }
}
