//! Seeded slices of the long runs, and every kernel file of the repository.

mod corpus;
mod detection;
mod generated;
mod limits;

use std::path::{Path, PathBuf};

use dslc_fuzz::passes::Effort;

/// The `.dsl` files in a folder of the repository.
fn kernel_files(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).read_dir().unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "dsl"));
    files.sort();
    assert!(!files.is_empty(), "no kernel files in {folder}");
    files
}

/// Each tier without its variants, which differ only in a few instructions.
fn on_tiers(mut effort: Effort) -> Effort {
    effort.targets.retain(|target| target.extensions.is_empty());
    effort
}
