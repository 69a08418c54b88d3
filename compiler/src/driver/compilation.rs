//! Runs the pipeline for every kernel of a file, on every chosen tier.

use dslc_dsl::Diagnostic;

use super::variants::Needs;
use super::{Callers, Compilation, Kernel, Program, Version};
use crate::ir::{Function, Span};
use crate::options::Tiers;
use crate::passes::expose_checks;
use crate::{Error, parallel, pipeline};

use crate::report::{Obstacle, Reason};
use crate::target::Target;

/// Sees a function after each pass: its target, the pass's name, and the function.
pub type Watcher<'a> = &'a mut dyn FnMut(&Target, &'static str, &Function);

impl Program {
    /// Fails if a pragma cannot be honoured.
    pub fn compile(&self, tiers: &Tiers, callers: Callers) -> Result<Compilation<'_>, Error> {
        let compilation = self.compile_despite_pragmas(tiers, callers);
        let errors = compilation.unmet_pragmas();
        if errors.is_empty() { Ok(compilation) } else { Err(self.error(errors)) }
    }

    /// For reports, which have the most to say about a pragma that cannot be honoured.
    pub fn compile_despite_pragmas(&self, tiers: &Tiers, callers: Callers) -> Compilation<'_> {
        let targets = tiers.targets().to_vec();
        let exposed = parallel::map(&self.module.kernels, expose);
        let jobs: Vec<_> = exposed
            .iter()
            .flat_map(|f| families(&targets).map(move |family| (f, family)))
            .collect();
        let results =
            parallel::map(&jobs, |(f, family)| versions(f, family, callers, &mut |_, _, _| ()));
        let mut results = results.into_iter();
        let kernels = exposed.into_iter().map(|exposed| {
            let versions = results.by_ref().take(families(&targets).count()).flatten();
            Kernel::new(exposed, versions.collect())
        });
        Compilation { program: self, kernels: kernels.collect(), targets, callers }
    }

    /// Runs the pipeline only to show it to `watcher`.
    pub fn watch_passes(&self, tiers: &Tiers, watcher: Watcher<'_>) {
        for exposed in self.module.kernels.iter().map(expose) {
            for family in families(tiers.targets()) {
                versions(&exposed, family, Callers::RustAndC, watcher);
            }
        }
    }
}

/// The part of the work that all tiers share.
fn expose(kernel: &Function) -> Function {
    pipeline::mark_in_place(expose_checks(kernel))
}

/// Each tier's variants, followed by the tier itself.
fn families<'a>(targets: &'a [&'static Target]) -> impl Iterator<Item = &'a [&'static Target]> {
    targets.chunk_by(|a, b| a.tier == b.tier)
}

fn versions(
    exposed: &Function,
    family: &[&'static Target],
    callers: Callers,
    watcher: Watcher<'_>,
) -> Vec<Version> {
    let (&tier, variants) = family.split_last().expect("a family has its tier");
    let mut needs = Needs::default();
    let base = pipeline::compile_marked(exposed, tier, callers, &mut |pass, f| {
        watcher(tier, pass, f);
        if !variants.is_empty() {
            needs.add(pass, f);
        }
    });
    let promising = variants.iter().filter(|variant| needs.may_gain_from(variant, tier));
    let mut versions: Vec<_> = promising
        .map(|&target| {
            let observer = &mut |pass, f: &Function| watcher(target, pass, f);
            Version {
                target,
                compiled: pipeline::compile_marked(exposed, target, callers, observer),
                is_passed_over: false,
            }
        })
        .collect();
    versions.push(Version { target: tier, compiled: base, is_passed_over: false });
    versions
}

impl Compilation<'_> {
    /// An error for each pragma that cannot be honoured, once however many tiers agree on it.
    pub fn unmet_pragmas(&self) -> Vec<Diagnostic> {
        let mut unmet: Vec<(Span, &Reason, &'static str)> = Vec::new();
        for version in self.kernels.iter().flat_map(Kernel::tiers) {
            let loops = version.compiled.report.loops.iter();
            let found = loops.filter_map(|entry| entry.unmet.as_ref());
            unmet.extend(found.map(|(pragma, reason)| (*pragma, reason, version.target.tier)));
        }
        unmet.sort_by_key(|&(pragma, reason, tier)| (pragma, reason.span, &reason.obstacle, tier));
        unmet.dedup();
        let groups = unmet.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        groups
            .map(|group| {
                let (pragma, reason, _) = group[0];
                if let Obstacle::NotParallel(sharing) = &reason.obstacle {
                    return sharing.error(pragma, reason.span);
                }
                let tiers: Vec<_> = group.iter().map(|&(.., tier)| tier).collect();
                let mut error = Diagnostic::error(format!(
                    "this pragma cannot be honoured: {}",
                    reason.obstacle
                ))
                .label(pragma, format!("not met on {}", tiers.join(", ")));
                if reason.span != pragma && reason.span.line > 0 {
                    error = error.label(reason.span, "because of this");
                }
                Diagnostic { help: reason.obstacle.help().map(str::to_owned), ..error }
            })
            .collect()
    }
}
