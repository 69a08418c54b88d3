//! Reshapes loop nests before they are vectorized: interchange, unroll-and-jam, and blocking for
//! the cache. Candidates are built, planned as the vectorizer would, and compared by price.

mod band;
mod blocks;
mod normalize;

mod detach;
mod diagonal;
mod fold;
mod forms;
mod jam;
mod pack;
mod partial_sums;
mod peel;
mod price;
mod reductions;
mod schedule;
mod unroll;
mod variants;
mod versions;
mod windows;

use dslc_dsl::Unroll;
use rustc_hash::FxHashSet;

use self::detach::detach_sums;
pub use self::reductions::finish_together;
use self::variants::Nest;
use self::versions::Version;
use super::decide::is_demanded;
use super::isolate::{Isolated, the_loop};
use super::prepare::unchecked_loops;
use crate::analysis::polynomial::Polynomials;
use crate::analysis::stack;
use crate::ir::{Function, Inst, Interval, Loop, LoopId, LoopRole, Rewrite, Rewriter, Value, When};
use crate::legalize::Pricer;
use crate::loops::{Assumption, Iterations, as_version, if_else};
use crate::passes::{hoist, remove_dead_code, simplify};
use crate::report::{Remark, Report};

/// Larger nests are reshaped only on request.
const MAX_SIZE: usize = 400;

pub fn restructure(f: &Function, pricer: &mut Pricer<'_>, report: &mut Report) -> Option<Function> {
    let has_vectors = pricer.target.register_bits > 0;
    let mut latest = has_vectors.then(|| normalize::normalize_windows(f)).flatten().map(tidied);
    let turned = || diagonal::turn_diagonals(latest.as_ref().unwrap_or(f), report);
    latest = has_vectors.then(turned).flatten().map(tidied).or(latest);
    if let Some((function, changes)) =
        reshape(latest.as_ref().unwrap_or(f), pricer, Some(report), None)
    {
        changes.into_iter().for_each(|(id, remark)| report.remark(id, Default::default(), remark));
        latest = Some(function);
    }
    let cut = || peel::peel_inner_loops(latest.as_ref().unwrap_or(f), pricer.target, report);
    has_vectors.then(cut).flatten().or(latest)
}

/// Reshapes the nests of `f`; or without jamming, only those inside the loop `within`.
fn reshape(
    f: &Function,
    pricer: &mut Pricer<'_>,
    report: Option<&mut Report>,
    within: Option<Value>,
) -> Option<(Function, Vec<(LoopId, Remark)>)> {
    let has_vectors = pricer.target.register_bits > 0;
    let nests = unchecked_loops(f)
        .into_iter()
        .filter(|l| has_vectors && Some(l.counter) != within && is_small_nest(f, *l));
    let nests: FxHashSet<Value> = nests.map(|l| l.counter).collect();
    if nests.is_empty() && f.walk(&f.body).all(|inst| asked(inst).is_none()) {
        return None;
    }
    let mut pass = Reshape {
        rw: Rewriter::new(f),
        pricer,
        report,
        nests,
        may_jam: within.is_none(),
        is_in_lanes: false,
        changes: Vec::new(),
        has_changed: false,
    };
    let function = pass.run();
    pass.has_changed.then_some((function, pass.changes))
}

fn is_small_nest(f: &Function, l: Loop<'_>) -> bool {
    f.walk(l.body).nth(MAX_SIZE).is_none() && f.walk(l.body).any(|inst| inst.as_loop().is_some())
}

/// The `unroll_and_jam` that a pragma asks of this loop.
fn asked(inst: &Inst) -> Option<Unroll> {
    let info = inst.as_loop()?.info;
    info.pragmas.unroll_and_jam.filter(|asked| {
        info.role == LoopRole::Source && !matches!(asked, Unroll::Disable | Unroll::Count(1))
    })
}

pub fn tidied(function: Function) -> Function {
    let passes = [simplify::run, remove_dead_code::run, hoist::keeping_nests];
    passes.iter().fold(function, |function, pass| pass(&function).unwrap_or(function))
}

struct Reshape<'a, 'p, 't> {
    rw: Rewriter<'a>,
    pricer: &'p mut Pricer<'t>,
    report: Option<&'p mut Report>,
    /// The counters of the loops that the cost model may reshape.
    nests: FxHashSet<Value>,
    may_jam: bool,
    /// A loop around the current one must be vectorized, so its lanes would share any panels.
    is_in_lanes: bool,
    has_changed: bool,
    changes: Vec<(LoopId, Remark)>,
}

impl<'a> Rewrite<'a> for Reshape<'a, '_, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let is_open = |l: &Loop<'_>| {
            asked(inst).is_some()
                || (self.nests.contains(&l.counter)
                    && self.rw.source.walk(l.body).all(|inner| asked(inner).is_none()))
        };
        if !inst.as_loop().filter(is_open).is_some_and(|l| self.nest(l)) {
            let around = self.is_in_lanes;
            self.is_in_lanes |= inst.as_loop().is_some_and(is_demanded);
            self.copy(inst);
            self.is_in_lanes = around;
        }
    }
}

impl<'a> Reshape<'a, '_, '_> {
    /// Emits a better form of the nest, if there is one.
    fn nest(&mut self, l: Loop<'a>) -> bool {
        let Isolated { mut function, inputs } = Isolated::new(self.rw.source, l);
        function.arrays.clone_from(&self.rw.b.arrays);
        // An imperfect nest may be worth jamming once the nests inside it are in order.
        let root = the_loop(&function);
        let is_imperfect = band::band(&function, root).len() < 2;
        let is_free = self.may_jam && asked(l.inst).is_none();
        let inside = (is_imperfect && is_free)
            .then(|| reshape(&function, self.pricer, None, Some(root.counter)))
            .flatten();
        let (function, changes) =
            inside.map_or((function, Vec::new()), |(inside, changes)| (tidied(inside), changes));
        if function.insts(&function.body).all(|inst| inst.as_loop().is_none()) {
            return false;
        }

        let detached = is_free.then(|| detach_sums(&function, self.pricer.target)).flatten();
        let function = detached.unwrap_or(function);

        let polynomials = Polynomials::new(&function);
        let nest = Nest::new(&function, &polynomials, &self.pricer.target.cpu);
        let versions = match asked(l.inst).map(|asked| forms::as_asked(&nest, asked)) {
            Some(Ok(form)) => Some(vec![Version::last(nest.build(&form, self.pricer))]),
            Some(Err(reason)) => {
                self.report.iter_mut().for_each(|report| report.refuse(l, reason.clone()));
                None
            }
            None if self.may_jam => match versions::choose(&nest, !self.is_in_lanes, self.pricer) {
                Some(all) if !all.iter().all(|it| stack::fits(&it.variant.function.arrays)) => {
                    versions::choose(&nest, false, self.pricer)
                }
                versions => versions,
            },
            None => versions::reordered(&nest, self.pricer),
        };
        let Some(versions) = versions else { return false };
        self.changes.extend(changes);
        self.has_changed = true;
        let mut earlier =
            Vec::from_iter((!nest.conditions.is_empty()).then_some((When::NoAlias, true)));
        for Version { test, variant } in &versions {
            let own = test.as_ref().map(|&(when, _)| (when, true));
            let in_version = |id: LoopId| {
                earlier
                    .iter()
                    .copied()
                    .chain(own)
                    .fold(id, |id, (when, holds)| id.when(when, holds))
            };
            self.changes.extend(
                variant.changes.iter().map(|(id, remark)| (in_version(*id), remark.clone())),
            );
            earlier.extend(own.map(|(when, _)| (when, false)));
        }
        let inputs = self.rw.get_all(&inputs);
        let results = self.guarded(l, &nest, &versions, &inputs);
        self.rw.set_all(&l.inst.results, &results);
        true
    }

    /// Emits `versions` for when the nest's conditions hold. Rows that overlap are ordinary, so the
    /// source's nest, which runs otherwise, is vectorized too.
    fn guarded(
        &mut self,
        l: Loop<'a>,
        nest: &Nest<'_>,
        versions: &[Version<'_>],
        inputs: &[Value],
    ) -> Vec<Value> {
        // Only the last version can have panels.
        let (original, last) = (nest.f, &versions[versions.len() - 1].variant.function);
        for array in &last.arrays[self.rw.b.arrays.len()..] {
            self.rw.b.add_array(array.clone());
        }
        let (holds, has_work, tests) = self.lend(original, |rw| {
            rw.set_all(&original.body.params, inputs);
            original
                .insts(&original.body)
                .take_while(|&inst| !std::ptr::eq(inst, nest.root.inst))
                .for_each(|inst| rw.copy(inst));
            let all = Iterations::of(rw, nest.root);
            let no_alias: Vec<_> =
                nest.conditions.iter().cloned().map(Assumption::NonNegative).collect();
            let entered: Vec<_> = nest
                .band
                .iter()
                .map(|&l| Assumption::trip_count(&[l], Interval::at_least(1)))
                .collect();
            let tests = versions.iter().filter_map(|version| version.test.as_ref());
            let tests: Vec<_> = tests.map(|(when, test)| (*when, all.test(rw, [test]))).collect();
            (all.test(rw, &no_alias), all.test(rw, &entered), tests)
        });
        // In another order, an empty nest might count through a long loop, or load.
        let emit = |pass: &mut Self| {
            let skipped = |pass: &mut Self| {
                band::set_finished(&mut pass.rw, l);
                pass.rw.get_all(&l.inst.results)
            };
            if_else(pass, has_work, false, |pass| pass.first_of(versions, &tests, inputs), skipped)
        };
        if nest.conditions.is_empty() {
            return emit(self);
        }
        if_else(
            self,
            holds,
            false,
            |pass| as_version(pass, When::NoAlias, true, emit),
            |pass| as_version(&mut pass.rw, When::NoAlias, false, |rw| rw.copied(l.inst)),
        )
    }

    /// Emits the first of `versions` whose test holds, or else the last.
    fn first_of(
        &mut self,
        versions: &[Version<'_>],
        tests: &[(When, Value)],
        inputs: &[Value],
    ) -> Vec<Value> {
        let first = |pass: &mut Self| {
            pass.lend(&versions[0].variant.function, |rw| rw.inline(&rw.source.body, inputs))
        };
        let Some((&(when, holds), later)) = tests.split_first() else { return first(self) };
        let others = |pass: &mut Self| pass.first_of(&versions[1..], later, inputs);
        if_else(
            self,
            holds,
            false,
            |pass| as_version(pass, when, true, first),
            |pass| as_version(pass, when, false, others),
        )
    }

    /// Runs `job` on a rewriter from `source` into this pass's function.
    fn lend<'s, R>(&mut self, source: &'s Function, job: impl FnOnce(&mut Rewriter<'s>) -> R) -> R {
        let mut rw = Rewriter::new(source);
        std::mem::swap(&mut rw.b, &mut self.rw.b);
        let result = job(&mut rw);
        std::mem::swap(&mut rw.b, &mut self.rw.b);
        result
    }
}
