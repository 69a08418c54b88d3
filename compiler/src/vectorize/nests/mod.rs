//! Reshapes loop nests before they are vectorized: interchange, unroll-and-jam, and blocking for
//! the cache. Candidates are built, planned as the vectorizer would, and compared by price.

mod anchor;
mod band;
mod blocks;

mod cut;
mod detach;
mod diagonal;
mod fold;
mod forms;
mod jam;
mod pack;
mod partial_sums;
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
use crate::analysis::dependence::emit_condition;
use crate::analysis::polynomial::Polynomials;
use crate::analysis::stack;
use crate::ir::{Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter, Span, Value};
use crate::legalize::Pricer;
use crate::passes::{hoist, remove_dead_code, simplify};
use crate::report::{RemarkKind, Report};

/// Larger nests are reshaped only on request.
const MAX_SIZE: usize = 400;

pub fn restructure(f: &Function, pricer: &mut Pricer<'_>, report: &mut Report) -> Option<Function> {
    let has_vectors = pricer.target.register_bits > 0;
    let mut latest = has_vectors.then(|| anchor::anchor_windows(f)).flatten().map(tidied);
    let turned = || diagonal::turn_diagonals(latest.as_ref().unwrap_or(f), report);
    latest = has_vectors.then(turned).flatten().map(tidied).or(latest);
    if let Some((function, changes)) =
        reshape(latest.as_ref().unwrap_or(f), pricer, Some(report), None)
    {
        for (span, text) in changes {
            report.of(span).remark(RemarkKind::Transformation, span, text);
        }
        latest = Some(function);
    }
    let cut = || cut::cut_inner_loops(latest.as_ref().unwrap_or(f), pricer.target, report);
    has_vectors.then(cut).flatten().or(latest)
}

/// Reshapes the nests of `f`; or without jamming, only those inside the loop `within`.
fn reshape(
    f: &Function,
    pricer: &mut Pricer<'_>,
    report: Option<&mut Report>,
    within: Option<Value>,
) -> Option<(Function, Vec<(Span, String)>)> {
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
    };
    let function = pass.run();
    (!pass.changes.is_empty()).then_some((function, pass.changes))
}

fn is_small_nest(f: &Function, l: Loop<'_>) -> bool {
    f.walk(l.body).nth(MAX_SIZE).is_none() && f.walk(l.body).any(|inst| inst.as_loop().is_some())
}

/// The `unroll_and_jam` that a pragma asks of this loop.
fn asked(inst: &Inst) -> Option<Unroll> {
    let info = inst.as_loop()?.info;
    info.hints.unroll_and_jam.filter(|asked| {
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
    changes: Vec<(Span, String)>,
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
        let nest = Nest::new(&function, &polynomials);
        let versions = match asked(l.inst).map(|asked| forms::as_asked(&nest, asked)) {
            Some(Ok(form)) => Some(vec![Version::last(nest.build(&form, self.pricer))]),
            Some(Err(reason)) => {
                self.report.iter_mut().for_each(|report| {
                    report.of(l.inst.span).unmet = Some((l.info.hints.span, reason.clone()))
                });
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
        self.changes.extend(versions.iter().flat_map(|it| it.variant.changes.iter().cloned()));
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
            let conditions = nest.conditions.iter().map(|condition| emit_condition(rw, condition));
            let holding = conditions.collect();
            let entered = nest.band.iter().map(|l| {
                let bounds = rw.get_all(&[l.start, l.end]);
                rw.b.op(Op::Lt, &bounds)
            });
            let entered = entered.collect();
            let tests: Vec<_> = versions.iter().map(|version| version.test(rw)).collect();
            (rw.b.all(holding), rw.b.all(entered), tests)
        });
        // In another order, an empty nest might count through a long loop, or load.
        let emit = |pass: &mut Self| {
            let nest = |pass: &mut Self| pass.first_of(versions, &tests, inputs);
            if pass.rw.b.int_constant(has_work) == Some(1) {
                return nest(pass);
            }
            band::set_finished(&mut pass.rw, l);
            let skipped = pass.rw.get_all(&l.inst.results);
            pass.rw.b.open(&[]);
            let results = nest(pass);
            pass.rw.b.close_if(has_work, results, skipped)
        };
        if self.rw.b.int_constant(holds) == Some(1) {
            return emit(self);
        }
        self.rw.b.open(&[]);
        let results = emit(self);
        let reshaped = self.rw.b.close(results);
        self.rw.b.open(&[]);
        self.rw.copy(l.inst);
        let results = self.rw.get_all(&l.inst.results);
        let original = self.rw.b.close(results);
        self.rw.b.control(Op::If { rare: false }, &[holds], vec![reshaped, original])
    }

    /// Emits the first of `versions` whose test holds, or else the last.
    fn first_of(
        &mut self,
        versions: &[Version<'_>],
        tests: &[Value],
        inputs: &[Value],
    ) -> Vec<Value> {
        let first = |pass: &mut Self| {
            pass.lend(&versions[0].variant.function, |rw| rw.inline(&rw.source.body, inputs))
        };
        if versions.len() == 1 {
            return first(self);
        }
        self.rw.b.open(&[]);
        let results = first(self);
        let chosen = self.rw.b.close(results);
        self.rw.b.open(&[]);
        let results = self.first_of(&versions[1..], &tests[1..], inputs);
        let others = self.rw.b.close(results);
        self.rw.b.control(Op::If { rare: false }, &[tests[0]], vec![chosen, others])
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
