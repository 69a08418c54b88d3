//! Compiles the kernels that the manual's Rust examples include.

#[path = "src/pages.rs"]
mod pages;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo package` builds this crate away from the manual.
    if !pages::root().join("docs").exists() {
        return Ok(());
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let mut build = dslc::Build::new();
    for page in ["README.md", "docs/getting-started.md", "docs/recipes.md"] {
        let page = pages::root().join(page);
        println!("cargo::rerun-if-changed={}", page.display());
        for example in pages::examples(&page)?.iter().filter(|example| !example.is_error) {
            let Some(name) = example.file_name() else { continue };
            let path = folder.join(name);
            fs::write(&path, &example.text)?;
            build.file(path);
        }
    }
    Ok(build.compile()?)
}
