//! The crate's modules form layers: each uses only those below it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up. Modules of one layer do not use each other.
const LAYERS: &[&[&str]] = &[
    &["error", "ir", "math", "parallel"],
    &["interpret", "program", "report", "target"],
    &["analysis", "options", "runner"],
    &["legalize", "loops"],
    &["guards", "passes"],
    &["lower", "stages", "threads", "vectorize"],
    &["pipeline"],
    &["compilation"],
    &["emit"],
    &["driver"],
    &["build"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().is_some_and(|end| end == "rs").then_some(path).into_iter().collect()
        }
    }
}

/// The first name of each path in `tree`, which is `a::b` or `{a::{b, c}, d}`.
fn first_names(tree: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let (mut names, mut depth) = (vec![name(tree)], 0);
    for (at, c) in tree.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (0, _) => break,
            (1, '{' | ',') => names.push(name(&tree[at + 1..])),
            _ => {}
        }
    }
    names
}

/// The modules that `text`, a module `depth` levels below the crate's root, names outside comments.
fn used_modules(text: &str, depth: usize) -> BTreeSet<String> {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = lines.join("\n").replace(&"super::".repeat(depth), "crate::");
    let names = code.split("crate::").skip(1).flat_map(first_names);
    // The root exports `Error` and `Build` from the modules of those names.
    names.map(str::to_lowercase).filter(|name| layer(name).is_some()).collect()
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let text = "use crate::{Error, ir::{text, report}, \n lower};\n// crate::emit\n\
                let x = crate::target::ALL; use super::super::driver; use super::build;";
    let expected = ["driver", "error", "ir", "lower", "target"].map(String::from);
    assert_eq!(used_modules(text, 2), expected.into());
}

#[test]
fn each_module_uses_only_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for file in rust_files(root.clone()) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let module = path.iter().next().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let own = layer(module).unwrap_or_else(|| panic!("give `{module}` a place in `LAYERS`"));
        let depth = path.iter().filter(|part| *part != "mod").count();
        let used = used_modules(&fs::read_to_string(&file).unwrap(), depth);
        let upward = used.iter().filter(|used| *used != module && layer(used) >= Some(own));
        faults.extend(upward.map(|used| format!("{} uses `{used}`", file.display())));
    }
    assert!(faults.is_empty(), "not from a lower layer:\n{}", faults.join("\n"));
}
