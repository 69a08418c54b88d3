//! Seeded slices of the long runs, and every kernel file of the repository.

mod corpus;
mod detection;
mod generated;
mod limits;

use std::path::{Path, PathBuf};

use dslc_fuzz::passes::Effort;

/// The `.dsl` files under a folder of the repository.
fn kernel_files(folder: &str) -> Vec<PathBuf> {
    let (mut open, mut files) =
        (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)], Vec::new());
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "dsl") {
            files.push(path);
        }
    }
    files.sort();
    assert!(!files.is_empty(), "no kernel files in {folder}");
    files
}

/// Each tier without its variants, which differ only in a few instructions.
fn on_tiers(mut effort: Effort) -> Effort {
    effort.targets.retain(|target| target.extensions.is_empty());
    effort
}
