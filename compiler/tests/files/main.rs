//! Runs the `.dsl` files under this folder, which hold their expectations in comments.
//!
//! ```text
//! // prepare on avx2 neon: has mul_add
//! // final: lacks check
//! // run: 2.0, [1 2], [10 20] => y = [12.0 24.0]
//! // run: 0.5, whole(37, -9, 9), whole(37, -9, 9)
//! kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) { .. }
//! ```
//!
//! A comment that starts with one of the words below and a colon belongs to the next kernel. Any other
//! is prose. Each kernel is compiled for every tier and variant, and verified after every pass.
//!
//! | comment | meaning |
//! |---|---|
//! | `VIEW: has PATTERN` | Some line of the view matches. Also `lacks PATTERN` and `has N of PATTERN`. |
//! | `VIEW on TIERS: ..` | The same on some tiers only. `vectors` is all but `scalar`; `fma` those that fuse. |
//! | `run: ARGUMENTS` | Each tier's final IR gives the same bits, error and stores as the unoptimized IR, also in place where C may call so. |
//! | `run: ARGUMENTS => TEXT` | Each gives an outcome that contains `TEXT`, such as `(3, 1.5)`, `y = [1 2]` or `error: ..`. |
//! | `fast: ARGUMENTS` | Like `run`, with no error and no deoptimization. |
//! | `needs: FLAGS` | The views are as expected under just these flags, and not under `fast` less any one. |
//! | `error: KIND` | A pragma cannot be honoured on some tier, because of this kind of `Obstacle`. |
//!
//! A file with the comment `// arrays: exclusive` is compiled as for Rust, and may store elements back.
//!
//! A view is `source`, `prepare`, `optimize` or `final` for the IR at the end of that stage,
//! `after PASS` for the IR after that pass last ran, `code` for the emitted code, or `report`. IR is
//! shown without conservative blocks. A pattern matches whole words, and `*` in it matches anything.
//! `in loops` after a view keeps only the lines inside loops.
//!
//! An argument is a number, `true`, `false`, a list `[1 2 3]`, `zeros(N)`, `whole(N, LOW, HIGH)` for
//! whole numbers, or `noise(N)` for any bits, extremes and special values included.
//!
//! `FILES=text cargo test -p dslc --test files` runs only the files whose path contains `text`.

mod arguments;
mod expectation;
mod options;
mod pragmas;
mod runner;
mod views;

use std::fs;
use std::path::{Path, PathBuf};

fn collect(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).expect("the folder can be read") {
        let path = entry.expect("the folder can be read").path();
        if path.is_dir() {
            collect(&path, files);
        } else if path.extension().is_some_and(|end| end == "dsl") {
            files.push(path);
        }
    }
}

#[test]
fn files_meet_their_expectations() {
    let (root, mut files) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"), Vec::new());
    collect(&root, &mut files);
    let wanted = std::env::var("FILES").unwrap_or_default();
    let names = files.iter().map(|path| path.strip_prefix(&root).unwrap().display().to_string());
    let mut names: Vec<String> = names.filter(|name| name.contains(&wanted)).collect();
    names.sort();
    assert!(!names.is_empty(), "no file's path contains `{wanted}`");
    let texts = names.into_iter().map(|name| (fs::read_to_string(root.join(&name)).unwrap(), name));
    runner::assert_all(&texts.map(|(text, name)| (name, text)).collect::<Vec<_>>());
}

#[test]
fn a_wrong_expectation_fails() {
    let kernel = "kernel twice(x: i32) -> i32 { require x > 0; x * 2 }";
    let wrong = [
        "final: has div",
        "final: lacks mul",
        "source: has 2 of mul",
        "run: 2 => (5)",
        "fast: 0",
        "error: any",
        "needs: nsz",
    ];
    for comment in wrong {
        let failures =
            runner::check("wrong.dsl", &format!("// final: has mul\n// {comment}\n{kernel}"));
        assert_eq!(failures.len(), 1, "{comment}: {failures:?}");
    }
}
