//! Prints legalized functions as Rust, for every tier whose table spells Rust.
//!
//! The text needs only `core`. It goes in a module that also has `Fault` and `deoptimized` in
//! scope, and whose parent has the [tables](super::tables).

mod control;
mod counters;
mod expression;
mod frames;
mod layout;
mod names;
mod nesting;
mod tasks;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{ArrayId, Block, Function, Inst, Number, PublicType, Storage, Type, Value};
use crate::target::{Class, Target, words};
use expression::literal;
pub(super) use expression::untyped;
pub(super) use layout::Code;
use names::Names;
pub(super) use tasks::task_name;

/// Lints that judge the kernel's own arithmetic, or the shape that SSA gives to code.
const ALLOWED: &str =
    "#[allow(unused_assignments, unused_mut, unused_unsafe, unused_variables, clippy::all)]";

/// A loop with more vector values than this hardly notices the cost of an aligned frame.
const SPILLING_SIZE: usize = 64;

const SAFETY: &str = "\
// SAFETY: every access stands behind the checks, guards and masks that keep it inside
// its array, and every cast is between plain data of one size.";

/// The imports and helpers that `functions`, printed by [`function`], rely on.
pub fn prelude(target: &Target, functions: &[String]) -> String {
    let helpers = helpers(target, functions.iter().map(String::as_str)).into_iter().map(definition);
    imports(target).chain(helpers).collect::<Vec<_>>().join("\n")
}

pub fn imports(target: &Target) -> impl Iterator<Item = String> {
    target.table.imports.lines().map(|line| format!("#[allow(unused_imports)]\n{line}\n"))
}

pub fn definition(helper: &str) -> String {
    // A variable or a comment may share a helper's name.
    format!("#[allow(unused)]\n{helper}\n")
}

/// The helpers that `functions` use, and those that these use, in the table's order.
pub fn helpers<'a>(target: &Target, functions: impl Iterator<Item = &'a str>) -> Vec<&'static str> {
    let table = &**target.for_driver().table;
    let mut used: FxHashSet<&str> = functions.flat_map(words).collect();
    let mut is_needed = vec![false; table.helpers.len()];
    while let Some(next) =
        (0..is_needed.len()).find(|&k| !is_needed[k] && used.contains(item_name(&table.helpers[k])))
    {
        is_needed[next] = true;
        used.extend(words(&table.helpers[next]));
    }
    table
        .helpers
        .iter()
        .zip(is_needed)
        .filter_map(|(item, is_needed)| is_needed.then_some(item.as_str()))
        .collect()
}

fn item_name(item: &str) -> &str {
    let code = item.lines().filter(|line| !line.starts_with(['/', '#'])).flat_map(words);
    let mut rest =
        code.skip_while(|word| !["fn", "struct", "static", "macro_rules"].contains(word));
    rest.nth(1).expect("a helper is a named item")
}

/// `f` as an unsafe function over pointers and lengths. `name` must not be that of a helper or an
/// intrinsic, as none that ends with a tier's name is.
pub fn function(f: &Function, target: &Target, name: &str) -> String {
    let mut printer = Printer::new(f, target, name);
    printer.header(name);
    printer.body();
    printer.code.finish()
}

struct Printer<'a> {
    f: &'a Function,
    target: &'a Target,
    name: &'a str,
    code: Code,
    names: Names<'a>,
    use_counts: Vec<u32>,
    /// For each value, how many paths through `let`s lead back from it.
    trails: Vec<u32>,
    /// The labels that guards break to, the innermost last.
    resume_labels: Vec<String>,
    loop_depth: usize,
    /// See [`frames::own_frames`].
    frames: FxHashMap<*const Block, Vec<ArrayId>>,
    /// Whether blocks are cut into stretches: see [`frames`].
    is_cut: bool,
    /// The latest instructions with their expressions, if those are not written yet: see [`nesting`].
    deferred: Vec<(&'a Inst, String)>,
}

impl<'a> Printer<'a> {
    fn new(f: &'a Function, target: &'a Target, name: &'a str) -> Self {
        let (code, names, use_counts) = (Code::default(), Names::new(f, target), f.use_counts());
        let trails = vec![0; f.value_count()];
        Self {
            f,
            target,
            name,
            code,
            names,
            use_counts,
            trails,
            resume_labels: Vec::new(),
            loop_depth: 0,
            frames: frames::own_frames(f),
            is_cut: frames::is_long(f, target.register_bits),
            deferred: Vec::new(),
        }
    }

    fn type_name(&self, ty: Type) -> String {
        self.target.table.affix("reg", Class::of(ty, self.target.register_bits))
    }

    /// The scalar parameters of the body, each with its type for callers.
    fn scalar_params(&self) -> impl Iterator<Item = (Value, PublicType)> + use<'a> {
        let scalars = self.f.signature.params.iter().filter(|param| param.array.is_none());
        self.f.body.params.iter().copied().zip(scalars.map(|param| param.ty))
    }

    fn header(&mut self, name: &str) {
        let mut scalars = self.f.body.params.iter();
        let mut params = Vec::new();
        for param in &self.f.signature.params {
            let Some(array) = param.array else {
                let value = *scalars.next().expect("the body takes every scalar");
                params.push(format!("{}: {}", self.names.of(value), public_type(param.ty)));
                continue;
            };
            let kind = if self.f.array(array).is_mutable() { "mut" } else { "const" };
            params.push(format!("{}: *{kind} {}", self.names.array(array), public_type(param.ty)));
            params.push(format!("{}: usize", self.names.length(array)));
        }
        let results = tuple(self.f.signature.results.iter().map(|&ty| public_type(ty).to_owned()));
        let features: Vec<&str> = self.target.all_features().collect();
        self.code.verbatim("/// # Safety");
        self.code.verbatim(
            "/// The CPU has the tier's features, and each pointer is valid for its length.",
        );
        self.code.verbatim(ALLOWED);
        if !features.is_empty() {
            self.code.verbatim(&format!("#[target_feature(enable = \"{}\")]", features.join(",")));
        }
        self.code.line("#[inline]");
        let params = params.join(", ");
        self.code
            .open(&format!("pub(super) unsafe fn {name}({params}) -> Result<{results}, Fault> {{"));
    }

    /// Whether a loop is long enough to spill vectors that are wider than the stack's alignment.
    fn may_spill_wide_vectors(&self) -> bool {
        let f = self.f;
        let size = |body| {
            let results = f.walk(body).flat_map(|inst| &inst.results);
            results.filter(|&&result| f.ty(result).is_vector()).count()
        };
        let mut loops = f.walk(&f.body).filter_map(|inst| inst.as_loop());
        self.target.register_bits > 128 && loops.any(|l| size(l.body) > SPILLING_SIZE)
    }

    fn body(&mut self) {
        if self.may_spill_wide_vectors() {
            self.code.line("align_frame();");
        }
        for (value, _) in self.scalar_params().filter(|&(_, ty)| ty == PublicType::Index) {
            self.code.line(&format!("let {0} = {0} as i64;", self.names.of(value)));
        }
        let room = self.names.fresh("room");
        for line in
            super::buffers::declarations(self.f, &room, |array| self.names.buffer(array).to_owned())
        {
            self.code.line(&line);
        }
        self.f.used_arrays().into_iter().for_each(|array| self.declare(array));

        SAFETY.lines().for_each(|line| self.code.verbatim(line));
        self.code.open("unsafe {");
        self.statements(&self.f.body);

        let results = self.f.body.yields.iter().zip(&self.f.signature.results);
        for (&value, _) in results.clone().filter(|(_, ty)| **ty == PublicType::Index) {
            self.require_usize(value);
        }
        let results = tuple(results.map(|(&value, &ty)| match ty {
            PublicType::Index => format!("{} as usize", self.operand(value)),
            PublicType::Scalar(_) => self.operand(value),
        }));
        self.code.line(&format!("Ok({results})"));
        self.code.close("}");
        self.code.close("}");
    }

    /// Fails with the site that follows the function's own if pointers are too short for `value`.
    /// Only the tiers that compile everywhere meet such pointers.
    fn require_usize(&mut self, value: Value) {
        if self.target.cfg.is_none() {
            let (value, site) = (self.operand(value), self.f.failures.len());
            self.code.line("#[cfg(not(target_pointer_width = \"64\"))]");
            self.code.open(&format!("if {value} as u64 > usize::MAX as u64 {{"));
            self.code
                .line(&format!("return Err(Fault {{ site: {site}, details: [{value}, 0] }});"));
            self.code.close("}");
        }
    }

    /// Gives an array its memory, and its name a pointer to that.
    fn declare(&mut self, id: ArrayId) {
        let array = self.f.array(id);
        let (name, elem) = (self.names.array(id).to_owned(), array.elem);
        let holds_indices =
            |param: &crate::ir::Param| param.array == Some(id) && param.ty == PublicType::Index;
        let memory = match &array.storage {
            Storage::Param { .. } if self.f.signature.params.iter().any(holds_indices) => {
                return self.code.line(&format!("let {name} = {name}.cast::<i64>();"));
            }
            Storage::Param { .. } => return,
            Storage::Local { len } => format!("[{}; {len}]", literal(Number::from_bits(elem, 0))),
            Storage::Scratch { len } => {
                format!("::core::mem::MaybeUninit::<Aligned<[{elem}; {len}]>>::uninit()")
            }
            Storage::Dynamic => {
                return self.code.line(&format!(
                    "let mut {name} = {}.start.cast::<{elem}>();",
                    self.names.buffer(id)
                ));
            }
            Storage::Constant(_) => {
                return self.code.line(&format!("let {name} = {};", super::tables::pointer(array)));
            }
        };
        self.code.line(&format!("let mut {name} = {memory};"));
        self.code.line(&format!("let {name} = (&raw mut {name}).cast::<{elem}>();"));
    }
}

fn public_type(ty: PublicType) -> &'static str {
    if ty == PublicType::Index { "usize" } else { ty.scalar().name() }
}

/// One item as it is, and any other number in parentheses.
fn tuple(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() == 1 { items.remove(0) } else { format!("({})", items.join(", ")) }
}
