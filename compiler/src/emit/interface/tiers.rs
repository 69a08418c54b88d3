//! The kernels' own code, in one module for each tier and variant.

use std::borrow::Cow;

use super::call::Call;
use super::names;
use super::text::{block, items, list};
use crate::compilation::Compilation;
use crate::emit::tables::Tables;
use crate::ir::{Aliasing, Function};
use crate::options::isa_of;
use crate::target::{SCALAR, Target};
use crate::{emit, parallel, pipeline};

/// What the tiers' functions expect of the module around theirs.
pub const SHARED: &str = "\
/// A run-time error: which of the kernel's sites failed, and the numbers for its message.
#[repr(C)]
pub struct Fault {
    pub site: u32,
    pub details: [i64; 2],
}

pub static DEOPTIMIZATIONS: ::core::sync::atomic::AtomicUsize =
    ::core::sync::atomic::AtomicUsize::new(0);

#[inline]
pub fn deoptimized() {
    use ::core::sync::atomic::Ordering::Relaxed;
    #[cfg(target_has_atomic = \"ptr\")]
    DEOPTIMIZATIONS.fetch_add(1, Relaxed);
    // An interrupt between the two may lose a count.
    #[cfg(not(target_has_atomic = \"ptr\"))]
    DEOPTIMIZATIONS.store(DEOPTIMIZATIONS.load(Relaxed).wrapping_add(1), Relaxed);
}
";

const IMPORTS: &str = "#[allow(unused_imports)]\nuse super::*;\n";

pub struct Tier {
    pub target: &'static Target,
    /// The module's name.
    pub name: String,
    /// For each kernel of the file, its function if it has one here.
    pub functions: Vec<Option<String>>,
    /// For each kernel, what memory its function lets the arrays share.
    pub aliasing: Vec<Aliasing>,
    /// The kernels that dispatch leaves to the next tier if this one's vectors are no longer.
    need_long_vectors: Vec<usize>,
    pub may_allocate: bool,
    tables: Tables,
}

impl Tier {
    /// The tiers in the order of dispatch. A variant holds only the kernels that it changes.
    pub fn all(compilation: &Compilation<'_>, calls: &[Call<'_>]) -> Vec<Self> {
        let kernels: Vec<_> = compilation.kernels.iter().zip(calls).collect();
        let mut tiers: Vec<Self> = Vec::new();
        for &target in compilation.targets.iter().rev() {
            let extensions =
                target.extensions.iter().map(|name| name.trim_start_matches(target.tier));
            let words = [target.tier].into_iter().chain(extensions);
            let name = names::ascii(&words.collect::<Vec<_>>().join("_"));
            let mut tier = Self::new(target, name, &kernels, |&(kernel, call)| {
                let version = kernel.versions.iter().find(|v| std::ptr::eq(v.target, target))?;
                (!version.is_passed_over)
                    .then_some((Cow::Borrowed(&version.compiled.function), call))
            });
            if target.scalable {
                let needs = |&at: &usize| compilation.kernels[at].needs_long_vectors();
                tier.need_long_vectors = (0..kernels.len()).filter(needs).collect();
            }
            if let Some(base) = tiers.iter().find(|base| base.target.tier == target.tier) {
                tier.drop_what_equals(base);
            }
            if target.extensions.is_empty() || tier.functions.iter().any(Option::is_some) {
                tiers.push(tier);
            }
        }
        tiers.reverse();
        tiers
    }

    /// The code that a C call runs when its arrays overlap, in the order of `tiers`. Each tier rounds
    /// floats in its own way; for a kernel without them, the last tier's code serves all.
    pub fn for_overlap(tiers: &[Self], calls: &[Call<'_>]) -> Vec<Self> {
        let for_tier = |tier: &Self| {
            let (target, is_last) = (tier.target, std::ptr::eq(tier, &tiers[tiers.len() - 1]));
            let members: Vec<_> = calls.iter().zip(&tier.functions).collect();
            Self::new(target, format!("{}_overlapping", tier.name), &members, |&(call, own)| {
                let f = call.kernel;
                let mut operands = f.walk(&f.body).flat_map(|inst| &inst.args);
                let is_needed = is_last || operands.any(|&operand| f.elem(operand).is_float());
                let compile = || Cow::Owned(pipeline::compile_for_overlap(f, target).function);
                (call.can_overlap() && is_needed && own.is_some()).then(|| (compile(), call))
            })
        };
        let all = tiers.iter().filter(|tier| tier.target.extensions.is_empty()).map(for_tier);
        all.filter(|tier| tier.functions.iter().any(Option::is_some)).collect()
    }

    fn new<'a, K: Sync>(
        target: &'static Target,
        name: String,
        kernels: &[K],
        code: impl Fn(&K) -> Option<(Cow<'a, Function>, &'a Call<'a>)> + Sync,
    ) -> Self {
        let printed = parallel::map(kernels, |kernel| match code(kernel) {
            Some((f, call)) => {
                let text = emit::function(&f, target, &call.function());
                ((Tables::of(&f, &text), f.may_allocate()), (Some(text), f.aliasing.clone()))
            }
            None => (Default::default(), (None, Aliasing::NONE)),
        });
        let ((tables, allocate), (functions, aliasing)): ((Vec<_>, Vec<_>), _) =
            printed.into_iter().unzip();
        Self {
            target,
            name,
            functions,
            aliasing,
            may_allocate: allocate.contains(&true),
            need_long_vectors: Vec::new(),
            tables: tables.iter().collect(),
        }
    }

    pub fn is_native(&self) -> bool {
        !self.target.needs_crate
    }

    fn drop_what_equals(&mut self, base: &Self) {
        /// What follows the function's name.
        fn body(function: &str) -> Option<&str> {
            Some(function.split_once("unsafe fn ")?.1.split_once('(')?.1)
        }
        for (own, base) in self.functions.iter_mut().zip(&base.functions) {
            own.take_if(|own| body(own) == base.as_deref().and_then(body));
        }
    }

    /// The attribute that keeps the tier to its architecture, with its line's end.
    pub fn cfg(&self) -> String {
        let cfg =
            self.target.cfg.or(self.target.needs_crate.then_some(crate::target::WIDE_HAS_VECTORS));
        cfg.map_or_else(String::new, |cfg| format!("#[cfg({cfg})]\n"))
    }

    /// The attribute that gives a function the tier's features, with its line's end.
    pub fn features(&self) -> String {
        match self.target.all_features().collect::<Vec<_>>().join(",") {
            none if none.is_empty() => none,
            features => format!("#[target_feature(enable = {features:?})]\n"),
        }
    }

    /// The kernels that have a function here.
    pub fn members<'a, T>(&self, kernels: &'a [T]) -> impl Iterator<Item = &'a T> {
        kernels.iter().zip(&self.functions).filter_map(|(kernel, f)| f.as_ref().map(|_| kernel))
    }

    /// The modules of `tiers`, with one copy of the helpers and tables that they have in common.
    pub fn modules(tiers: &[&Self]) -> String {
        // The scalar tier's helpers are those that need no CPU feature and no import.
        let common = &SCALAR.table.helpers;
        let is_common = |helper: &str| common.iter().any(|known| known == helper);
        let mut used = Vec::new();
        let modules = tiers.iter().map(|tier| {
            let functions = tier.functions.iter().flatten();
            let helpers = emit::rust::helpers(tier.target, functions.clone().map(String::as_str));
            let (shared, own): (Vec<_>, Vec<_>) = helpers.into_iter().partition(|it| is_common(it));
            used.extend(shared);
            let front = [IMPORTS.to_owned()].into_iter().chain(emit::rust::imports(tier.target));
            let body =
                front.chain(own.into_iter().map(emit::rust::definition)).chain(functions.cloned());
            tier.cfg() + &block(&format!("mod {}", tier.name), &items(body))
        });
        let modules = items(modules);
        let helpers = common.iter().filter(|helper| used.contains(&helper.as_str()));
        let tables: Tables = tiers.iter().map(|tier| &tier.tables).collect();
        items([
            items(helpers.map(|helper| emit::rust::definition(helper))),
            modules,
            tables.definitions(),
        ])
    }

    /// A module with a pointer to each function, without which `rustc` would compile none of them.
    pub fn pointers(&self, calls: &[Call<'_>]) -> String {
        let statics = self.members(calls).map(|call| {
            let name = call.function();
            let types: Vec<_> = call.raw().into_iter().map(|(_, ty)| ty).collect();
            let end = format!(") -> Result<{}, crate::Fault> =", call.result_type());
            let head = list(&format!("pub static {name}: unsafe fn("), &types, &end);
            format!("{head} crate::{}::{name};\n", self.name)
        });
        self.cfg() + &block(&format!("pub mod {}", self.name), &statics.collect::<String>())
    }
}

/// The arms of `dispatch!` for the kernel at this position; `path` names its function in a tier.
pub fn candidates(tiers: &[Tier], kernel: usize, path: impl Fn(&Tier) -> String) -> String {
    let (scalar, others) = tiers.split_last().expect("dispatch falls back on the scalar tier");
    let arms = others.iter().filter(|tier| tier.functions[kernel].is_some()).map(|tier| {
        let extensions: String =
            tier.target.extensions.iter().map(|feature| format!(" + {feature:?}")).collect();
        let condition = match tier.need_long_vectors.contains(&kernel) {
            true => " if ::dslc_runtime::support::prefers_sve()",
            false => "",
        };
        format!(
            "{}{:?}{extensions}{condition} => {},\n",
            tier.cfg(),
            isa_of(tier.target),
            path(tier)
        )
    });
    arms.chain([format!("_ => {},\n", path(scalar))]).collect()
}
