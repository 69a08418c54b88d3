//! The kernel files that the manual shows.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// A fenced block whose language is `dsl`.
pub struct Example {
    /// `dsl,error` marks a block that must not compile.
    pub is_error: bool,
    pub text: String,
}

impl Example {
    /// The name that a first line such as `// kernels/blas.dsl` gives.
    pub fn file_name(&self) -> Option<&str> {
        let path = self.text.lines().next()?.strip_prefix("// ")?;
        path.rsplit('/').next().filter(|name| name.ends_with(".dsl"))
    }
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn examples(page: &Path) -> io::Result<Vec<Example>> {
    let text = fs::read_to_string(page)?;
    let blocks = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let blocks = blocks.filter(|(info, _)| info.starts_with("dsl"));
    Ok(blocks
        .map(|(info, text)| Example { is_error: info.contains("error"), text: text.into() })
        .collect())
}
