//! The search for each nest's schedule, from its outermost loop inwards.
//!
//! The nest as a whole competes with its distributed pieces. If neither gains, the nests inside it
//! are searched in turn.

use dslc_dsl::Unroll;
use rustc_hash::{FxHashMap, FxHashSet};

use super::detach::detach_sums;
use super::price::Price;
use super::schedule::Nest;
use super::versions::{self, Version};
use super::{band, candidates, distribute, is_small_nest, tidied};
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::analysis::stack;
use crate::ir::{
    Function, Inst, Interval, Loop, LoopId, LoopRole, Op, Rewrite, Rewriter, Value, When,
};
use crate::legalize::Pricer;
use crate::loops::{Assumption, Iterations, Verbatim, as_version, if_else};
use crate::vectorize::decide::is_demanded;
use crate::vectorize::isolate::{Isolated, the_loop};
use crate::vectorize::prepare::unchecked_loops;
use crate::vectorize::slp::has_butterflies;

use crate::report::{Remark, Report};

/// The pieces of a distributed nest must win by this much, since each reads its arrays anew.
const DISTRIBUTED_MARGIN: f32 = 0.8;

/// What the search may do with a nest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Everything,
    /// It is a piece of a nest that has been distributed.
    Piece,
    /// Only the order of the loops, in the nests inside the loop with this counter.
    OrderInside(Value),
}

/// A distributed nest, with each piece in its best schedule.
struct Pieces {
    function: Function,
    changes: Vec<(LoopId, Remark)>,
    cycles: f32,
}

struct Reshaped {
    /// `None` if it stays as it is.
    function: Option<Function>,
    changes: Vec<(LoopId, Remark)>,
    /// Of each nest that was priced, by its counter in the source.
    cycles: FxHashMap<Value, f32>,
}

pub fn schedule_nests(
    f: &Function,
    pricer: &mut Pricer<'_>,
    report: &mut Report,
) -> Option<Function> {
    let Reshaped { function, changes, .. } = reshape(f, pricer, Some(report), Scope::Everything);
    changes.into_iter().for_each(|(id, remark)| report.remark(id, Default::default(), remark));
    function
}

fn reshape(
    f: &Function,
    pricer: &mut Pricer<'_>,
    report: Option<&mut Report>,
    scope: Scope,
) -> Reshaped {
    let (has_vectors, unchecked) = (pricer.target.register_bits > 0, unchecked_loops(f));
    let is_open = |l: &&Loop<'_>| {
        // The loops over the tiles of fused stages are a schedule already.
        let is_tiling =
            l.id().source.is_none() && l.info.directives.stays_scalar && scope == Scope::Everything;
        has_vectors
            && !is_tiling
            && scope != Scope::OrderInside(l.counter)
            && is_small_nest(f, **l)
            && !has_butterflies(f, **l, pricer.target)
    };
    let nests: FxHashSet<Value> = unchecked.iter().filter(is_open).map(|l| l.counter).collect();
    let is_asked = |l: &&Loop<'_>| {
        has_vectors && scope == Scope::Everything && l.info.pragmas.distribute == Some(true)
    };
    let to_distribute: FxHashSet<Value> =
        unchecked.iter().filter(is_asked).map(|l| l.counter).collect();
    let has_work = !nests.is_empty()
        || !to_distribute.is_empty()
        || f.walk(&f.body).any(|inst| asked(inst).is_some());
    let (changes, cycles) = Default::default();
    let mut pass = Reshape {
        rw: Rewriter::new(f),
        pricer,
        report,
        nests,
        to_distribute,
        scope,
        is_in_lanes: false,
        has_changed: false,
        changes,
        cycles,
    };
    let function = has_work.then(|| pass.run()).filter(|_| pass.has_changed);
    Reshaped { function, changes: pass.changes, cycles: pass.cycles }
}

/// The `unroll_and_jam` that a pragma asks of this loop.
fn asked(inst: &Inst) -> Option<Unroll> {
    let info = inst.as_loop()?.info;
    info.pragmas.unroll_and_jam.filter(|asked| {
        info.role == LoopRole::Source && !matches!(asked, Unroll::Disable | Unroll::Count(1))
    })
}

struct Reshape<'a, 'p, 't> {
    rw: Rewriter<'a>,
    pricer: &'p mut Pricer<'t>,
    report: Option<&'p mut Report>,
    /// The counters of the loops that the cost model may reshape.
    nests: FxHashSet<Value>,
    /// Those that a pragma asks to distribute.
    to_distribute: FxHashSet<Value>,
    scope: Scope,
    /// A loop around the current one must be vectorized, so its lanes would share any panels.
    is_in_lanes: bool,
    has_changed: bool,
    changes: Vec<(LoopId, Remark)>,
    cycles: FxHashMap<Value, f32>,
}

impl<'a> Rewrite<'a> for Reshape<'a, '_, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let is_open = inst.as_loop().is_some_and(|l| {
            let has_request = |inner: Loop<'_>| {
                asked(inner.inst).is_some() || self.to_distribute.contains(&inner.counter)
            };
            asked(inst).is_some()
                || (self.nests.contains(&l.counter)
                    && !self.rw.source.loops(l.body).any(has_request))
        });
        let is_done = inst.as_loop().is_some_and(|l| {
            self.to_distribute.contains(&l.counter) && self.distribute_as_asked(l)
                || is_open && self.nest(l)
        });
        if !is_done {
            let around = self.is_in_lanes;
            self.is_in_lanes |= inst.as_loop().is_some_and(is_demanded);
            self.copy(inst);
            self.is_in_lanes = around;
        }
    }
}

impl<'a> Reshape<'a, '_, '_> {
    fn isolated(&self, l: Loop<'a>) -> Isolated {
        let mut isolated = Isolated::new(self.rw.source, l);
        isolated.function.arrays.clone_from(&self.rw.b.arrays);
        isolated
    }

    /// Emits `function`, which was made from the isolated loop `l`, in its place.
    fn replace(
        &mut self,
        l: Loop<'a>,
        function: &Function,
        inputs: &[Value],
        changes: Vec<(LoopId, Remark)>,
    ) {
        self.adopt_arrays(function);
        let inputs = self.rw.get_all(inputs);
        let results = self.lend(function, |rw| rw.inline(&function.body, &inputs));
        self.rw.set_all(&l.inst.results, &results);
        self.changes.extend(changes);
        self.has_changed = true;
    }

    fn adopt_arrays(&mut self, function: &Function) {
        for array in &function.arrays[self.rw.b.arrays.len()..] {
            self.rw.b.add_array(array.clone());
        }
    }

    /// Tells whether the statements of `l` could be parted.
    fn distribute_as_asked(&mut self, l: Loop<'a>) -> bool {
        let Isolated { function, inputs } = self.isolated(l);
        let Some(pieces) = distribute::distribute_loop(&function) else { return false };
        let Reshaped { function, mut changes, .. } =
            reshape(&pieces, self.pricer, self.report.as_deref_mut(), Scope::Piece);
        changes.push((l.id(), Remark::Distributed));
        self.replace(l, &function.unwrap_or(pieces), &inputs, changes);
        true
    }

    /// `f` is an isolated nest.
    fn distributed(&mut self, f: &Function) -> Option<Pieces> {
        let (pieces, distributed) = distribute::distribute_nest(f)?;
        let Reshaped { function, mut changes, cycles } =
            reshape(&pieces, self.pricer, None, Scope::Piece);
        let function = function?;
        changes.extend(distributed.into_iter().map(|id| (id, Remark::Distributed)));
        let each = pieces.insts(&pieces.body).filter_map(Inst::as_loop).map(|l| {
            cycles.get(&l.counter).copied().unwrap_or_else(|| {
                Price::of(&Isolated::new(&pieces, l).function, self.pricer).cycles
            })
        });
        Some(Pieces { cycles: each.sum(), function, changes })
    }

    /// Emits a better schedule of the nest, if there is one.
    fn nest(&mut self, l: Loop<'a>) -> bool {
        let Isolated { function, inputs } = self.isolated(l);
        let is_free = !matches!(self.scope, Scope::OrderInside(_)) && asked(l.inst).is_none();
        let may_distribute = is_free && self.scope == Scope::Everything && !self.is_in_lanes;
        let distributed = may_distribute.then(|| self.distributed(&function)).flatten();
        // An imperfect nest may be worth jamming once the nests inside it are in order.
        let root = the_loop(&function);
        let is_imperfect = band::band(&function, root).len() < 2;
        let inside = (is_imperfect && is_free)
            .then(|| reshape(&function, self.pricer, None, Scope::OrderInside(root.counter)));
        let (function, changes) = match inside {
            Some(Reshaped { function: Some(inside), changes, .. }) => (tidied(inside), changes),
            _ => (function, Vec::new()),
        };
        if function.insts(&function.body).all(|inst| inst.as_loop().is_none()) {
            return false;
        }
        let detached = is_free.then(|| detach_sums(&function, self.pricer.target)).flatten();
        let function = detached.unwrap_or(function);
        let polynomials = Polynomials::new(&function);
        let accesses = Accesses::of(&function, &polynomials, the_loop(&function));
        let nest = Nest::new(&function, &accesses, self.pricer.target);
        let versions = match asked(l.inst).map(|asked| candidates::as_asked(&nest, asked)) {
            Some(Ok(schedule)) => Some(vec![Version::last(nest.build(&schedule, self.pricer))]),
            Some(Err(reason)) => {
                self.report.iter_mut().for_each(|report| report.refuse(l, reason.clone()));
                None
            }
            None if is_free => {
                let all = versions::choose(&nest, !self.is_in_lanes, self.pricer);
                let fit = all.iter().all(|it| stack::fits(&it.scheduled.function.arrays));
                Some(if fit { all } else { versions::choose(&nest, false, self.pricer) })
            }
            None => versions::reordered(&nest, self.pricer),
        };
        let Some(versions) = versions else { return false };
        let cycles = versions::cycles(&versions);
        self.cycles.insert(l.counter, cycles);
        let gains = |Pieces { changes, cycles: own, .. }: &Pieces| {
            let is_new = |has: fn(&[(LoopId, Remark)]) -> bool| {
                has(changes) && !versions.iter().any(|it| has(&it.scheduled.changes))
            };
            // Panels and shared loads save cache misses, which the cost model cannot see.
            let margin = match () {
                () if is_new(versions::has_panels) => 1.0 / DISTRIBUTED_MARGIN,
                () if is_new(versions::is_jammed) => 1.0,
                () => DISTRIBUTED_MARGIN,
            };
            *own < cycles * margin
        };
        if let Some(Pieces { function: pieces, changes, .. }) = distributed.filter(gains) {
            self.replace(l, &pieces, &inputs, changes);
            return true;
        }
        if !versions::have_changed(&versions) {
            return false;
        }
        self.changes.extend(changes);
        self.has_changed = true;
        let mut earlier = Vec::from_iter(nest.may_overlap().then_some((When::NoAlias, true)));
        for Version { test, scheduled } in &versions {
            let own = test.as_ref().map(|&(when, _)| (when, true));
            let in_version = |id: LoopId| {
                earlier
                    .iter()
                    .copied()
                    .chain(own)
                    .fold(id, |id, (when, holds)| id.when(when, holds))
            };
            self.changes.extend(
                scheduled.changes.iter().map(|(id, remark)| (in_version(*id), remark.clone())),
            );
            earlier.extend(own.map(|(when, _)| (when, false)));
        }
        let inputs = self.rw.get_all(&inputs);
        let results = self.guarded(l, &nest, &versions, &inputs);
        self.rw.set_all(&l.inst.results, &results);
        true
    }

    /// Emits `versions` for when the nest's conditions hold. The source's nest runs otherwise, and is
    /// vectorized too if that is ordinary.
    fn guarded(
        &mut self,
        l: Loop<'a>,
        nest: &Nest<'_>,
        versions: &[Version<'_>],
        inputs: &[Value],
    ) -> Vec<Value> {
        // Only the last version can have panels.
        let original = nest.f;
        self.adopt_arrays(&versions[versions.len() - 1].scheduled.function);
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
        if !nest.may_overlap() {
            let (fails, header) = (self.rw.b.op(Op::Not, &[holds]), self.rw.header(l));
            return if_else(
                self,
                fails,
                true,
                |pass| Verbatim::conservative(&mut pass.rw).loop_over(l, &header),
                emit,
            );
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
            pass.lend(&versions[0].scheduled.function, |rw| rw.inline(&rw.source.body, inputs))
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
        Rewriter::new(source).building_in(&mut self.rw.b, job)
    }
}
