//! Reading kernel files, and writing outputs whole or not at all.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use dslc_dsl::FpFlags;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::driver::Program;

/// Far above the limits on source and on IR, so that those can say what is wrong. It only keeps a
/// device or a mistaken data set from filling the memory.
const MAX_FILE_BYTES: u64 = 128 << 20;

/// Loads a `.dsl` or `.ir` file. `on_read` hears of each file that is tried, imports included.
pub fn load(path: &Path, fp: FpFlags, on_read: &mut dyn FnMut(&Path)) -> Result<Program, Error> {
    on_read(path);
    let text = read_text(path).map_err(|cause| Error::file("read", path, cause))?;
    load_text(path, &text, fp, on_read)
}

/// Likewise for a file's text that is at hand. Only its imports are read.
pub fn load_text(
    path: &Path,
    text: &str,
    fp: FpFlags,
    on_read: &mut dyn FnMut(&Path),
) -> Result<Program, Error> {
    // A file keeps the name under which it was first reached, whatever path leads to it later.
    let mut names = FxHashMap::default();
    let mut name_of = |path: &Path| -> String {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        names.entry(identity).or_insert_with(|| path.to_string_lossy().into_owned()).clone()
    };
    Program::parse(&name_of(path), text, fp, &mut |user, written| {
        let path = Path::new(user).parent().unwrap_or(Path::new("")).join(written);
        on_read(&path);
        Ok((name_of(&path), read_text(&path)?))
    })
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read =
        fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 == MAX_FILE_BYTES {
        return Err(format!("the file is over {} MiB, far past the limit", MAX_FILE_BYTES >> 20));
    }
    dslc_dsl::decode(&bytes).map_err(|error| error.to_string())
}

/// Fails if `output` is one of the files that were `read`, or any other kernel file.
pub fn protect_sources(output: &Path, read: &[PathBuf]) -> Result<(), String> {
    let Ok(identity) = output.canonicalize() else { return Ok(()) };
    let was_read = read.iter().any(|path| path.canonicalize().is_ok_and(|path| path == identity));
    let is_kernel_file = identity.extension().is_some_and(|end| end.eq_ignore_ascii_case("dsl"));
    if was_read || is_kernel_file {
        let kind = if was_read { "input" } else { "kernel file" };
        return Err(format!("the output would replace the {kind} `{}`", output.display()));
    }
    Ok(())
}

/// Gives the file these contents unless it has them. Whatever fails, it holds the old or the new.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    replace(path, contents).map_err(|cause| Error::file("write", path, cause))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Renaming over a link or a device, such as `/dev/null`, would replace that itself.
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, contents);
    }
    let path = if old.is_some() { &path.canonicalize()? } else { path };
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    // A temporary file would otherwise be private to its owner.
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut new = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    new.write_all(contents)?;
    new.persist(path)?;
    Ok(())
}
