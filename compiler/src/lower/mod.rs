//! From the typed tree to the IR in source form.
//!
//! Every helper is inlined. Variables become values, and `break`, `continue` and `return` become
//! structured `If`s and the `stop` of loops, which is the work of `flow`.

mod allocation;
mod arrays;
mod builder;
mod builtin;
mod checks;
mod constants;
mod expression;
mod flow;
mod function;
mod halves;
mod integers;
mod loops;
mod params;
mod places;
mod specialize;
mod statement;
mod variables;

use std::sync::Arc;

use dslc_dsl::typed::{self, Program};
use dslc_dsl::{Diagnostic, Loader, Settings, Sources};
use rustc_hash::FxHashMap;

use self::builder::SourceBuilder;
use crate::ir::api::{DataType, list_structs};
use crate::ir::{ArrayId, Failure, FailureId, FpFlags, Function, Module, Number, Span};
use arrays::ArrayBinding;
use flow::EarlyExit;
use variables::Variables;

/// Parses, checks and lowers one kernel file. There is a module unless a diagnostic is an error.
pub fn from_source(
    name: &str,
    text: &str,
    fp: FpFlags,
    loader: &mut Loader<'_>,
) -> (Option<Module>, Sources, Vec<Diagnostic>) {
    let mut sources = Sources::new();
    let root = sources.add(name, Some(text.to_owned()));
    let constants = constants::Constants::default();
    let settings = Settings { fp, library: crate::math::SOURCES, interpreter: Some(&constants) };
    let checked = dslc_dsl::check(&mut sources, root, settings, loader);
    let module = checked.program.map(|program| lower(&program, &sources));
    (module, sources, checked.diagnostics)
}

/// The module of a file `test.dsl` that uses no other, in the default mode.
///
/// # Panics
/// With the rendered diagnostics, if the text has an error.
pub fn for_test(text: &str) -> Module {
    let mut no_files = |_: &str, _: &str| Err("a test has only one file".to_owned());
    let (module, sources, diagnostics) =
        from_source("test.dsl", text, FpFlags::DEFAULT_MODE, &mut no_files);
    module.unwrap_or_else(|| panic!("{}", sources.render(&diagnostics, false)))
}

pub fn lower(program: &Program, sources: &Sources) -> Module {
    let tables: Vec<Arc<[Number]>> = program.tables.iter().map(numbers).collect();
    let kernels: Vec<Function> = program
        .kernels
        .iter()
        .map(|&id| function::kernel(program, &tables, &program.functions[id]))
        .collect();
    let constants = program.constants.iter().filter(|constant| constant.ty.check_layout().is_ok());
    let mut structs = Vec::new();
    let declared: Vec<_> = program.structs.iter().cloned().map(DataType::Struct).collect();
    let used = kernels
        .iter()
        .flat_map(|kernel| kernel.api().types())
        .chain(constants.clone().map(|constant| &constant.ty));
    declared.iter().chain(used).for_each(|ty| list_structs(ty, &mut structs));
    Module {
        files: sources.names().map(str::to_owned).collect(),
        structs,
        constants: constants.cloned().collect(),
        kernels,
    }
}

fn numbers(table: &typed::Table) -> Arc<[Number]> {
    table.values.iter().map(number).collect()
}

fn number(constant: &typed::Constant) -> Number {
    Number::from_bits(constant.ty, constant.bits)
}

/// The state of lowering one kernel.
struct Lowering<'a> {
    program: &'a Program,
    tables: &'a [Arc<[Number]>],
    b: SourceBuilder,
    frame: Frame<'a>,
    variables: Variables,
    /// Exits that may have been taken. What is lowered now lies in their other branches.
    exits: Vec<EarlyExit>,
    /// A number for each open block, never used twice.
    open_blocks: Vec<u32>,
    blocks_opened: u32,
    loop_depth: u32,
    /// The program's tables that the kernel has needed so far.
    table_arrays: FxHashMap<usize, ArrayId>,
    /// When each array was last read, by the clock of `variables`.
    array_reads: FxHashMap<ArrayId, u32>,
    failures: FxHashMap<Failure, FailureId>,
    /// While an extent is lowered, the name of its array: overflow is then an error.
    extent_of: Option<&'a str>,
}

/// One inlined copy of a function.
struct Frame<'a> {
    function: &'a typed::Function,
    /// Where its variables start.
    first_slot: usize,
    /// Its arrays, and its variables that lie in memory.
    arrays: FxHashMap<typed::Leaf, ArrayBinding<'a>>,
    /// In library code, the place and flags of the user's call.
    user_call: Option<(Span, FpFlags)>,
}

impl Lowering<'_> {
    /// Gives new instructions this place and these flags.
    fn stand_at(&mut self, span: Span, flags: FpFlags) {
        self.b.span = self.frame.user_call.map_or(span, |(call, _)| call);
        self.b.flags = flags;
    }
}
