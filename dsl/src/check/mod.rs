//! From source text to the typed tree.
//!
//! `imports` reads the files and `items` declares what they hold. `body` then checks each function
//! once for each choice of its types, and `inlining` measures what the calls will expand to.

mod aggregates;
mod arguments;
mod block_consts;
mod body;
mod calls;
mod certain_faults;
mod evaluate;
mod execute;
mod expand;
mod expression;
mod imports;
mod infer;
mod inlining;
mod items;
mod jumps;
mod literal;
mod loop_pragmas;
mod loops;
mod matching;
mod methods;
mod params;
mod places;
mod pragmas;
mod sized_at_run_time;
mod specialize;
mod statement;
mod structs;
mod suggest;
mod types;

use std::collections::HashMap;

use bumpalo::Bump;

use crate::diagnostic::Diagnostics;
use crate::typed::{FunctionId, Program, Type};
use crate::{Diagnostic, FpFlags, Sources, Span};
pub use execute::{Interpreter, Stopped};
pub(crate) use infer::TypeSet;
use items::{ConstItem, FunctionItem, Instance, Scope};
use structs::StructItem;

/// Resolves `use`. It gets the name of the using file and the path as written, and gives the used
/// file's name and text, or why it cannot. Equal names mean the same file.
pub type Loader<'a> = dyn FnMut(&str, &str) -> Result<(String, String), String> + 'a;

#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// The flags that each of the user's files starts with.
    pub fp: FpFlags,
    /// Names and texts of the files that define the elementary functions. `exp(x)` on `f32` calls
    /// their `exp_f32`, or under `afn` their `exp_f32_afn` if there is one.
    pub library: &'a [(&'a str, &'a str)],
    /// Without one, a constant can hold no calls and no statements.
    pub interpreter: Option<&'a dyn Interpreter>,
}

#[derive(Clone, Debug)]
pub struct Checked {
    /// `None` if there is an error among the diagnostics.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses and checks the file `root` of `sources`, to which it adds the files that are used.
pub fn check(sources: &mut Sources, root: u32, settings: Settings, loader: &mut Loader) -> Checked {
    let texts = Bump::new();
    let mut diagnostics = Diagnostics::default();
    let files = imports::load(sources, root, loader, &texts, &mut diagnostics);
    if diagnostics.errors() > 0 {
        return Checked { program: None, diagnostics: diagnostics.finish() };
    }
    let mut checker = Checker {
        library_files: settings.library,
        interpreter: settings.interpreter,
        first_library_file: sources.names().len() as u32,
        diagnostics,
        ..Checker::default()
    };
    checker.declare_files(files, settings.fp);
    checker.check_items();
    checker.measure_inlining();
    if checker.diagnostics.errors() == 0 {
        checker.check_inference(&Vec::from_iter(0..checker.instances.len()));
        checker.idle_statements.drain(..).for_each(|warning| checker.diagnostics.push(warning));
        for function in checker.program.functions.iter().filter(|function| !function.in_library) {
            certain_faults::report(&checker.program, function, &mut checker.diagnostics);
        }
    }

    let program = (checker.diagnostics.errors() == 0).then_some(checker.program);
    let diagnostics = checker.diagnostics.finish();
    let mut spans = diagnostics.iter().flat_map(|diagnostic| &diagnostic.labels);
    if spans.any(|(span, _)| span.file >= checker.first_library_file) {
        for &(name, text) in settings.library {
            sources.add(name, Some(text.to_owned()));
        }
    }
    Checked { program, diagnostics }
}

/// What is known about the whole program.
#[derive(Default)]
struct Checker<'a> {
    library_files: &'a [(&'a str, &'a str)],
    first_library_file: u32,
    /// The library's scope, once a call has needed it.
    library: Option<usize>,
    scopes: Vec<Scope<'a>>,
    functions: Vec<FunctionItem<'a>>,
    consts: Vec<ConstItem<'a>>,
    structs: Vec<StructItem<'a>>,
    /// The calls of functions that infer extents, with which arguments have their parameters' axes.
    inferring_calls: Vec<(FunctionId, Vec<bool>, Span)>,
    /// Constants and structs that wait for another.
    open_consts: u32,
    /// Parallel to `program.functions`.
    instances: Vec<Instance>,
    instance_ids: HashMap<(usize, Vec<Type>, FpFlags), FunctionId>,
    table_elements: u64,
    /// The size of all the bodies so far.
    checked_size: u64,
    interpreter: Option<&'a dyn Interpreter>,
    constant_steps: u64,
    /// Warnings that are given only if there is no error, of which they are often an echo.
    idle_statements: Vec<Diagnostic>,
    program: Program,
    diagnostics: Diagnostics,
}

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Outcome<T> = Result<T, Reported>;

impl Checker<'_> {
    fn error(&mut self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.push(diagnostic);
        Reported
    }
}

/// "1 axis", "2 axes".
fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}
