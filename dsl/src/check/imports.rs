//! Parses a file and all that it uses.

use std::collections::HashMap;

use bumpalo::Bump;
use unicode_normalization::UnicodeNormalization;

use super::Loader;
use crate::diagnostic::Diagnostics;
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES, with_stack};
use crate::syntax::{self, ast};
use crate::{Diagnostic, Sources};

pub struct File<'a> {
    pub name: String,
    pub items: Vec<ast::Item<'a>>,
    /// Positions in the list of files.
    pub uses: Vec<usize>,
}

/// The files, each after those that it uses, so with the root last.
pub fn load<'a>(
    sources: &mut Sources,
    root: u32,
    loader: &mut Loader,
    texts: &'a Bump,
    diagnostics: &mut Diagnostics,
) -> Vec<File<'a>> {
    let (files, loaded, open) = Default::default();
    let mut walk = Walk { sources, loader, texts, diagnostics, files, loaded, open, bytes: 0 };
    walk.visit(root);
    walk.files
}

struct Walk<'a, 'w, 'l> {
    sources: &'w mut Sources,
    loader: &'w mut Loader<'l>,
    texts: &'a Bump,
    diagnostics: &'w mut Diagnostics,
    files: Vec<File<'a>>,
    loaded: HashMap<String, usize>,
    /// The chain of `use`s from the root to the current file.
    open: Vec<String>,
    bytes: usize,
}

impl Walk<'_, '_, '_> {
    fn visit(&mut self, file: u32) -> usize {
        let name = self.sources.name(file).unwrap_or_default().to_owned();
        let text = self.sources.text(file).unwrap_or_default();
        self.bytes += text.len();
        let items = if self.bytes > MAX_SOURCE_BYTES {
            let limit = MAX_SOURCE_BYTES >> 20;
            let message = format!("`{name}` takes the source past the limit of {limit} MiB");
            self.diagnostics.push(Diagnostic::error(message));
            Vec::new()
        } else {
            // As in Rust, `é` is one name whether it is saved as one character or as two.
            let texts = self.texts;
            let composed = |name: &str| &*texts.alloc_str(&name.nfc().collect::<String>());
            syntax::parse(file, texts.alloc_str(text), &composed, self.diagnostics)
                .unwrap_or_default()
        };

        self.open.push(name.clone());
        let mut uses = Vec::new();
        let mut paths = std::collections::HashSet::new();
        for item in &items {
            if let ast::Item::Import(path) = item
                && self.bytes <= MAX_SOURCE_BYTES
                && paths.insert(path.text)
            {
                match with_stack(|| self.import(&name, *path)) {
                    Ok(used) => uses.push(used),
                    Err(diagnostic) => self.diagnostics.push(diagnostic),
                }
            }
        }
        self.open.pop();
        self.loaded.insert(name.clone(), self.files.len());
        self.files.push(File { name, items, uses });
        self.files.len() - 1
    }

    fn import(&mut self, user: &str, path: ast::Name) -> Result<usize, Diagnostic> {
        let (name, text) = (self.loader)(user, path.text).map_err(|cause| {
            Diagnostic::error(format!("cannot use `{}`", path.text)).label(path.span, cause)
        })?;
        if let Some(start) = self.open.iter().position(|open| *open == name) {
            return Err(Diagnostic::error("files use each other in a cycle")
                .label(path.span, format!("{} -> {name}", self.open[start..].join(" -> ")))
                .help("move what they share to a file that uses neither"));
        }
        if self.open.len() > MAX_NESTING as usize {
            let message = format!("`use` is nested deeper than the limit of {MAX_NESTING} files");
            return Err(Diagnostic::error(message).label(path.span, "too deep here"));
        }
        Ok(self.loaded.get(&name).copied().unwrap_or_else(|| {
            let file = self.sources.add(name, Some(text));
            self.visit(file)
        }))
    }
}
