//! Optimizing a file's kernels in the build script, into a static library that the crate bundles.
//!
//! The library holds plain machine code behind C functions. So nothing in it depends on the Rust
//! compiler that links it, and rustdoc, compiler caches and coverage tools need not know of it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Cursor;
use std::path::Path;
use std::{env, fs};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};

use super::files;
use super::rustc::{Output, Product, Rustc};
use crate::Error;
use crate::emit::interface::{Interface, names};

/// Those of the user's options that say which machine the code is for. The others shape the outputs,
/// instrumentation and optimization of the user's own crates.
const MACHINE_OPTIONS: &[&str] = &[
    "--sysroot",
    "-Ccode-model",
    "-Ccontrol-flow-guard",
    "-Cforce-frame-pointers",
    "-Cforce-unwind-tables",
    "-Cno-redzone",
    "-Crelocation-model",
    "-Ctarget-cpu",
    "-Ctarget-feature",
    "-Zbranch-protection",
    "-Zcf-protection",
    "-Zunstable-options",
];

pub struct Prebuilder(Rustc);

impl Prebuilder {
    pub fn new(triple: &str) -> Self {
        let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
        Self(Rustc::new(Some(triple)).with_flags(machine_options(flags.split('\x1f'))))
    }

    /// Whether the crate's own profile would slow the kernels down, and this can take its place.
    pub fn is_useful(&self) -> bool {
        let is_set = |variable| env::var_os(variable).is_some();
        let is_fast = env::var("OPT_LEVEL").is_ok_and(|level| level == "3")
            && !is_set("CARGO_CFG_DEBUG_ASSERTIONS");
        // Miri and the sanitizers must see every access, and docs.rs runs nothing.
        let wants_source =
            ["CARGO_CFG_MIRI", "CARGO_CFG_SANITIZE", "DOCS_RS"].into_iter().any(is_set);
        !is_fast && !wants_source && self.0.has_standard_library()
    }

    /// Builds the library in `folder`, which is its own, unless it is there. Gives its name.
    pub fn build(
        &self,
        stem: &str,
        interface: &Interface<'_>,
        folder: &Path,
    ) -> Result<String, Error> {
        // The name changes with all that goes into the library, so neither it nor a cached copy of
        // the crate that names it can go stale. It also keeps apart the symbols of two packages.
        let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(env::var_os);
        let inputs = (package, &self.0, self.0.version()?, interface.prebuilt_crate(""));
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(inputs);
        let name = names::ascii(&format!("dslc_{stem}_{hash:016x}"));

        let library = folder.join(self.0.file_name(&name, Product::StaticLibrary)?);
        if !library.exists() {
            let archive =
                self.archive(&name, self.0.objects(&name, &interface.prebuilt_crate(&name))?)?;
            // What is left of earlier versions only takes up room.
            _ = fs::remove_dir_all(folder);
            fs::create_dir_all(folder).map_err(|cause| Error::file("create", folder, cause))?;
            files::write(&library, &archive)?;
        }
        println!("cargo::rustc-link-search=native={}", folder.display());
        Ok(name)
    }

    /// `rustc` makes static libraries too, but puts a second standard library in them.
    fn archive(&self, name: &str, objects: Vec<Output>) -> Result<Vec<u8>, Error> {
        let kind = match [self.0.cfg("target_vendor")?, self.0.cfg("target_env")?]
            .each_ref()
            .map(String::as_str)
        {
            ["apple", _] => ArchiveKind::Darwin,
            ["ibm", _] => ArchiveKind::AixBig,
            [_, "msvc"] => ArchiveKind::Coff,
            _ => ArchiveKind::Gnu,
        };
        // Under LTO, rustc leaves out any member whose name makes it look like one of Rust's own.
        let member = |(number, object): (usize, Output)| {
            NewArchiveMember::new(
                object.contents,
                &DEFAULT_OBJECT_READER,
                format!("{name}-{number}.o"),
            )
        };
        let members: Vec<_> = objects.into_iter().enumerate().map(member).collect();
        let mut archive = Cursor::new(Vec::new());
        ar_archive_writer::write_archive_to_stream(&mut archive, &members, kind, false, None)
            .map_err(|cause| Error::new(format!("cannot archive the kernels: {cause}")))?;
        Ok(archive.into_inner())
    }
}

/// Those among `words` that [`MACHINE_OPTIONS`] lists, each as one word.
fn machine_options<'a>(mut words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        let mut value = || words.next().unwrap_or_default();
        let option = match word {
            "-C" | "--codegen" => format!("-C{}", value()),
            "-Z" => format!("-Z{}", value()),
            "--sysroot" => format!("--sysroot={}", value()),
            _ => word.replacen("--codegen=", "-C", 1),
        };
        let key = option.split('=').next().unwrap_or_default().replace('_', "-");
        options.extend(MACHINE_OPTIONS.contains(&key.as_str()).then_some(option));
    }
    options
}

#[test]
fn only_options_about_the_machine_are_passed_on() {
    let words = "--emit=asm -C target-cpu=native -Cinstrument-coverage --codegen=target_feature=+fma \
        -C opt-level=z --sysroot /a --cfg x -Z threads=2";
    let kept = ["-Ctarget-cpu=native", "-Ctarget_feature=+fma", "--sysroot=/a"];
    assert_eq!(machine_options(words.split(' ')), kept);
}
