//! Chooses the stages that are fused, and tells whether they may also run in strips.
//!
//! Neighbours are fused if every array through which one depends on another moves past all of them at a
//! steady pace. Then each can be given a lead over the next that keeps the dependences.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::reach::{self, MOST_RATE, Offsets, Run, Stage};
use super::survey::count_uses;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{ArrayId, Function, Inst, Storage, Value};

pub struct Group {
    /// Positions among the run's stages.
    pub members: Range<usize>,
    /// For each member, its iterations in one unit of time.
    pub paces: Vec<i64>,
    /// The arrays through which members depend on each other, with their rows in one unit of time.
    pub links: BTreeMap<ArrayId, i64>,
    /// The links that nothing else needs, of which a window is enough.
    pub folded: BTreeSet<ArrayId>,
    pub has_strips: bool,
}

pub fn exist(f: &Function) -> bool {
    let polynomials = Polynomials::new(f);
    reach::analyse(f, &polynomials).iter().any(|run| !find(f, &polynomials, run).is_empty())
}

pub fn find(f: &Function, polynomials: &Polynomials<'_>, run: &Run<'_>) -> Vec<Group> {
    let (mut groups, mut start) = (Vec::new(), 0);
    while start < run.stages.len() {
        let ends = start + 1..=run.stages.len();
        let legal: Vec<_> =
            ends.map_while(|end| Group::new(f, polynomials, run, start..end)).collect();
        let best = legal.into_iter().rfind(|group| group.gains(f, run));
        start = best.as_ref().map_or(start + 1, |group| group.members.end);
        groups.extend(best);
    }
    groups
}

/// The instructions between `stages` that need their results, and so wait until all have ended. `None` if
/// one of the stages needs such a result.
pub fn deferred<'a>(f: &'a Function, run: &Run<'a>, stages: &[Stage<'a>]) -> Option<Vec<&'a Inst>> {
    let (mut waiting, mut deferred) = (FxHashSet::<Value>::default(), Vec::new());
    let is_stage = |inst: &Inst, stage: &Stage<'_>| std::ptr::eq(inst, stage.l.inst);
    for inst in f.insts(run.block).skip_while(|inst| !is_stage(inst, &stages[0])) {
        let waits = f.parts(inst).flat_map(Inst::uses).any(|value| waiting.contains(&value));
        if inst.as_loop().is_some() && waits {
            return None;
        } else if is_stage(inst, stages.last()?) {
            break;
        }
        deferred.extend(waits.then_some(inst));
        waiting.extend(inst.results.iter().filter(|_| waits || inst.as_loop().is_some()));
    }
    Some(deferred)
}

impl Group {
    fn new(
        f: &Function,
        polynomials: &Polynomials<'_>,
        run: &Run<'_>,
        members: Range<usize>,
    ) -> Option<Self> {
        let stages = &run.stages[members.clone()];
        deferred(f, run, stages)?;
        let users =
            |array: ArrayId| stages.iter().filter_map(move |stage| stage.reaches.get(&array));
        let touched: BTreeSet<ArrayId> =
            stages.iter().flat_map(|stage| stage.reaches.keys().copied()).collect();
        let links: Vec<_> = touched
            .into_iter()
            .filter(|&array| users(array).count() > 1 && users(array).any(|it| it.writes))
            .collect();
        links.iter().all(|&array| users(array).all(|it| it.rows.is_some())).then_some(())?;
        let (paces, links) = paces(stages, &links)?;

        let accesses = |array| {
            stages.iter().flat_map(|stage| &stage.accesses).filter(|it| it.array == array).count()
        };
        let is_private = |&array: &ArrayId| {
            f.array(array).storage == Storage::Dynamic
                && accesses(array) == count_uses(f, run.block, array)
        };
        let folded = links.keys().copied().filter(is_private).collect();
        let mut group = Self { members, paces, links, folded, has_strips: false };
        group.has_strips = group.may_run_in_strips(f, polynomials, run);
        Some(group)
    }

    pub fn stages<'r, 'a>(&self, run: &'r Run<'a>) -> &'r [Stage<'a>] {
        &run.stages[self.members.clone()]
    }

    /// Without a window to gain, fusion only saves passes over memory. Single loops then have a pass of
    /// their own, and a nest that uses each row many times is better scheduled whole.
    fn gains(&self, f: &Function, run: &Run<'_>) -> bool {
        let stages = self.stages(run);
        let is_linked =
            |stage: &Stage<'_>| stage.reaches.keys().any(|array| self.links.contains_key(array));
        let streams =
            |stage: &Stage<'_>| f.loops(stage.l.body).next().is_some() && !rereads(f, stage);
        [stages.first(), stages.last()].into_iter().flatten().all(is_linked)
            && (!self.folded.is_empty() || stages.iter().all(streams) && !self.is_thin(run))
    }

    /// Whether the rows of its links are only an element or a few, as in single loops.
    pub fn is_thin(&self, run: &Run<'_>) -> bool {
        self.links
            .keys()
            .all(|array| run.strides[array].as_constant().is_some_and(|it| it < MOST_RATE))
    }

    /// In strips, a producer computes the columns at their edges twice, and the other stages visit their
    /// columns in another order.
    fn may_run_in_strips(
        &self,
        f: &Function,
        polynomials: &Polynomials<'_>,
        run: &Run<'_>,
    ) -> bool {
        let stages = self.stages(run);
        let is_simple = |array: &ArrayId| {
            let mut users = stages.iter().filter_map(|stage| stage.reaches.get(array));
            let rate = |offsets: &Option<Offsets>| offsets.as_ref().map(|it| it.rate);
            users.next().is_some_and(|first| {
                self.folded.contains(array)
                    && !first.reads
                    && first.columns.is_some()
                    && users.all(|it| !it.writes && rate(&it.columns) == rate(&first.columns))
            })
        };
        let is_free = |stage: &Stage<'_>| {
            let Some(across) = stage.across else { return false };
            let is_early = [across.start, across.end]
                .iter()
                .all(|&it| f.constant(it).is_some() || run.is_early(it));
            let mut written = stage.reaches.iter().filter(|(_, reach)| reach.writes);
            let keeps_columns_apart = || {
                let accesses = Accesses::of(f, polynomials, stage.l).without_tests();
                accesses.conflicts().is_ok_and(|pairs| {
                    pairs.iter().all(|(a, b)| {
                        accesses.apart(across, a, b).is_some_and(|tests| tests.is_empty())
                    })
                })
            };
            is_early
                && !rereads(f, stage)
                && if self.is_producer(stage) {
                    written.all(|(array, _)| self.folded.contains(array))
                } else {
                    keeps_columns_apart()
                }
        };
        !self.links.is_empty() && self.links.keys().all(is_simple) && stages.iter().all(is_free)
    }

    pub fn is_producer(&self, stage: &Stage<'_>) -> bool {
        stage.reaches.iter().any(|(array, reach)| reach.writes && self.folded.contains(array))
    }
}

/// Whether each iteration sweeps all of one matrix, as in a product.
pub fn rereads(f: &Function, stage: &Stage<'_>) -> bool {
    stage.accesses.iter().any(|access| {
        let long = access.inner.iter().filter(|l| access.position.mentions(l.counter));
        let is_counter = |atom| access.inner.iter().any(|l| l.counter == atom);
        long.count() > 1
            && access
                .position
                .atoms()
                .all(|atom| is_counter(atom) || !f.is_inside(atom, stage.l.body))
    })
}

/// The least whole paces of the stages, and of the arrays that link them, at which all keep in step.
fn paces(stages: &[Stage<'_>], links: &[ArrayId]) -> Option<(Vec<i64>, BTreeMap<ArrayId, i64>)> {
    let mut ties = Vec::new();
    for (stage, Stage { reaches, .. }) in stages.iter().enumerate() {
        let rate = |(link, array)| {
            Some((stage, stages.len() + link, reaches.get(array)?.rows.as_ref()?.rate))
        };
        ties.extend(links.iter().enumerate().filter_map(rate));
    }
    // No pace is ever raised past a solution, so this ends at the least, or at the limit.
    let mut paces = vec![1; stages.len() + links.len()];
    while let Some(&(stage, array, rate)) =
        ties.iter().find(|&&(stage, array, rate)| paces[stage] * rate != paces[array])
    {
        paces[stage] = paces[stage].max((paces[array] + rate - 1) / rate);
        paces[array] = Some(paces[stage] * rate).filter(|&pace| pace <= MOST_RATE)?;
    }
    let of_arrays = paces.split_off(stages.len());
    Some((paces, links.iter().copied().zip(of_arrays).collect()))
}
