//! The program as users meet it: run in an empty folder, with what it makes put to use.

mod c_interface;
mod commands;
mod crates;
mod data;
mod names;
#[cfg(unix)]
mod other_systems;
mod running;
mod sizes;
mod threads;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const BLAS: &str = "\
/// Adds `a` times `x` to `y`.
kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

kernel dot(x: &[f32], y: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}
";

/// A temporary folder that holds `blas.dsl`.
struct Folder(TempDir);

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("blas.dsl", BLAS);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// A command to run here. Spaces part the words of `line`, and `dslc` is the program under test.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(match words.next().unwrap() {
            "dslc" => env!("CARGO_BIN_EXE_dslc").into(),
            local if local.starts_with("./") => self.path(local),
            other => other.into(),
        });
        command.args(words).current_dir(self.0.path());
        for variable in ["DSLC_ISA", "DSLC_DISABLE", "DSLC_THREADS", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(variable);
        }
        command
    }

    fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    /// Standard output, after a success.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        self.out
    }

    #[track_caller]
    fn fails(self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.err);
        assert_mentions(&self.err, words);
    }
}

#[track_caller]
fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}
