//! Guard widening across nests: one guard for a run of stages, and one conservative copy of them all.
//!
//! ```text
//! t = allocate n; for i { check; t[i] = .. }  for i { check; y[i] = t[i] }
//!     =>   speculate { guard that nothing can fail; t = allocate n; for i { .. }  for i { .. } }
//!          else      { the source }
//! ```
//!
//! Every guard of a run comes before its first store, in a *prelude*, so a deoptimization starts again
//! from the top, and an error leaves what the source would. The checks stay in the fast block, as facts
//! for the proofs on stages, until [`drop_checks`].

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{count_uses, runs, with_facts};
use crate::analysis::exact::Exact;
use crate::analysis::facts::Facts;
use crate::analysis::polynomial::Polynomial;
use crate::guards::Cover;
use crate::ir::*;
use crate::loops::{Assumption, Iterations, Verbatim, guard as guard_on, has_stop};
use crate::report::{Fate, Report};

/// Bounds the work of inlining and grouping, which is quadratic.
pub const MOST_STAGES: usize = 32;
/// A larger nest is not copied.
const LARGEST_STAGE: usize = 4000;
/// What the terms of loop bounds are held to, so that it can be proved that none wraps.
const LARGEST_TERM: i128 = Array::MAX_LEN;

/// Guards the runs whose stages are wanted.
pub fn guard(
    f: &Function,
    report: &mut Report,
    are_wanted: fn(&[Loop<'_>]) -> bool,
) -> Option<Function> {
    let blocks = || f.walk(&f.body).flat_map(|inst| &inst.blocks).chain([&f.body]);
    let candidates: FxHashSet<Value> = blocks().flat_map(|block| candidates(f, block)).collect();
    (!candidates.is_empty()).then_some(())?;
    let mut stages = FxHashMap::default();
    with_facts(f, |facts, inst, depth| {
        let is_worth_it =
            |l: &Loop<'_>| candidates.contains(&l.counter) && (depth == 0 || f.may_allocate());
        stages.extend(
            inst.as_loop()
                .filter(is_worth_it)
                .and_then(|l| Some((l.counter, Stage::new(facts, l, depth)?))),
        );
    });
    let mut guarder =
        Guarder { rw: Rewriter::new(f), stages, are_wanted, report, has_changed: false };
    Some(guarder.run()).filter(|_| guarder.has_changed)
}

/// The counters of the loops of `block`, if two of them could gain from fusion: one writes what the
/// other touches, and either that is a dynamic array or both are nests.
fn candidates(f: &Function, block: &Block) -> Vec<Value> {
    let is_open = |l: &Loop<'_>| {
        l.is_unconstrained()
            && l.info.role == LoopRole::Source
            && !has_stop(f, *l)
            && f.walk(l.body).nth(LARGEST_STAGE).is_none()
    };
    let loops: Vec<_> = f.insts(block).filter_map(Inst::as_loop).collect();
    let loops = Vec::from_iter(loops.iter().copied().filter(|l| loops.len() > 1 && is_open(l)));
    if are_linked(f, &loops) { loops.iter().map(|l| l.counter).collect() } else { Vec::new() }
}

fn are_linked(f: &Function, loops: &[Loop<'_>]) -> bool {
    let mut users = FxHashMap::<ArrayId, (FxHashSet<Value>, bool)>::default();
    for l in loops {
        let is_nest = f.loops(l.body).next().is_some();
        for inst in f.walk(l.body) {
            if let Some(array) =
                inst.op.array().filter(|&it| is_nest || f.array(it).storage == Storage::Dynamic)
            {
                let (counters, is_written) = users.entry(array).or_default();
                counters.insert(l.counter);
                *is_written |= inst.op.writes().is_some();
            }
        }
    }
    users.values().any(|(counters, is_written)| counters.len() > 1 && *is_written)
}

/// A nest that can be run without checks.
struct Stage {
    cover: Option<Cover>,
    tests: Vec<Assumption>,
    /// The values from outside that the tests and the range need.
    needs: Vec<Value>,
}

impl Stage {
    fn new<'a>(facts: &mut Facts<'a>, l: Loop<'a>, depth: u32) -> Option<Self> {
        let f = facts.function();
        let is_simple = |inst: &Inst| {
            inst.op.is_pure()
                || matches!(
                    inst.op,
                    Op::Load(_) | Op::Store(_) | Op::Check(_) | Op::If { .. } | Op::Loop(_)
                )
        };
        f.walk(l.body).all(is_simple).then_some(())?;
        let cover = Cover::of(facts, l, depth)?;
        let (mut needs, mut open) = (vec![l.start, l.end], Vec::new());
        for hazard in &cover.hazards {
            open.extend(
                hazard
                    .inequalities()
                    .flat_map(Exact::atoms)
                    .chain(hazard.literals().map(|it| it.condition)),
            );
        }
        while let Some(value) = open.pop() {
            match f.def(value).filter(|_| f.is_inside(value, l.body)) {
                Some(inst) => open.extend(&inst.args),
                None => needs.push(value),
            }
        }
        let mut tests = vec![Assumption::NoHazard(cover.hazards.clone())];
        let bounds =
            f.parts(l.inst).filter_map(Inst::as_loop).flat_map(|inner| [inner.start, inner.end]);
        let mut terms: Vec<Value> =
            bounds.flat_map(|bound| Vec::from_iter(facts.unwrapped(bound).atoms())).collect();
        terms.retain(|&term| f.ty(term) == Type::INDEX && !f.is_inside(term, l.body));
        terms.sort();
        terms.dedup();
        for term in terms {
            if ![1, -1]
                .iter()
                .all(|&sign| facts.proves(&Exact::atom(term).times(sign).plus(LARGEST_TERM)))
            {
                let sides = [1, -1].map(|sign| (sign > 0 || f.range(term).low < 0).then_some(sign));
                tests.extend(sides.into_iter().flatten().map(|sign| {
                    let side = if sign > 0 {
                        Interval::at_most(LARGEST_TERM)
                    } else {
                        Interval::at_least(-LARGEST_TERM)
                    };
                    Assumption::Within(Polynomial::atom(term), side)
                }));
                needs.push(term);
            }
        }
        Some(Self { cover: Some(cover), tests, needs })
    }
}

/// Where an instruction of a run goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// It is arithmetic that needs nothing from the run, and so stays visible to the code after it.
    Before,
    Prelude,
    /// It is a stage, or needs the result of one.
    Body,
}

struct Guarder<'a, 'r> {
    rw: Rewriter<'a>,
    /// By their counters.
    stages: FxHashMap<Value, Stage>,
    report: &'r mut Report,
    are_wanted: fn(&[Loop<'_>]) -> bool,
    has_changed: bool,
}

impl<'a> Rewrite<'a> for Guarder<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        self.rw.set_all(&block.params, args);
        let insts: Vec<_> = self.rw.source.insts(block).collect();
        let mut rest = &insts[..];
        while let Some(&first) = rest.first() {
            let run = self.longest_run(rest);
            if run.is_empty() {
                dslc_dsl::limits::with_stack(|| self.copy(first));
            } else {
                self.speculate(&run);
            }
            rest = &rest[run.len().max(1)..];
        }
        self.rw.get_all(&block.yields)
    }
}

impl<'a> Guarder<'a, '_> {
    /// The run that starts with the first of `insts`, if any does.
    fn longest_run(&self, insts: &[&'a Inst]) -> Vec<(&'a Inst, Place)> {
        let f = self.rw.source;
        if self.stages.is_empty() || !matches!(insts[0].op, Op::Allocate(_) | Op::Loop(_)) {
            return Vec::new();
        }
        let (mut places, mut run, mut stages, mut len) =
            (FxHashMap::<Value, Place>::default(), Vec::new(), Vec::new(), 0);
        for &inst in insts {
            let latest = |values: &mut dyn Iterator<Item = Value>| {
                values.filter_map(|it| places.get(&it).copied()).max().unwrap_or(Place::Before)
            };
            let needed = || latest(&mut f.parts(inst).flat_map(Inst::uses));
            let is_arithmetic = |part: &Inst| part.op.is_pure() || matches!(part.op, Op::If { .. });
            let is_steady = |part: &Inst| {
                is_arithmetic(part)
                    || part.op.reads().is_some_and(|array| !f.array(array).is_mutable())
            };
            let place = match inst.as_loop() {
                Some(l) => {
                    let stage = self.stages.get(&l.counter).filter(|_| stages.len() < MOST_STAGES);
                    if stage
                        .is_none_or(|stage| latest(&mut stage.needs.iter().copied()) == Place::Body)
                    {
                        break;
                    }
                    stages.push(l);
                    len = run.len() + 1;
                    Place::Body
                }
                None if f.parts(inst).all(is_arithmetic) => needed(),
                None if f.parts(inst).all(is_steady) => needed().max(Place::Prelude),
                None if matches!(inst.op, Op::Check(_) | Op::Require(_) | Op::Allocate(_))
                    && needed() < Place::Body =>
                {
                    Place::Prelude
                }
                None => break,
            };
            places.extend(inst.results.iter().map(|&result| (result, place)));
            run.push((inst, place));
        }
        run.truncate(if are_linked(f, &stages) && (self.are_wanted)(&stages) { len } else { 0 });
        run
    }

    fn speculate(&mut self, run: &[(&'a Inst, Place)]) {
        self.has_changed = true;
        let placed = |place: Place| run.iter().filter(move |it| it.1 == place).map(|it| it.0);
        let inside = || run.iter().filter(|it| it.1 != Place::Before).map(|it| it.0);
        let (rw, results) =
            (&mut self.rw, Vec::from_iter(inside().flat_map(|inst| &inst.results).copied()));
        placed(Place::Before).for_each(|inst| rw.copy(inst));

        rw.b.open(&[]);
        for &(inst, place) in run {
            rw.stand_at(inst);
            if let Some((l, stage)) =
                inst.as_loop().and_then(|l| Some((l, self.stages.get_mut(&l.counter)?)))
            {
                for test in &stage.tests {
                    let holds = Iterations::of(rw, l).test(rw, [test]);
                    guard_on(&mut rw.b, holds, &[]);
                }
                stage.cover.take().into_iter().for_each(|cover| cover.report(self.report));
            } else if inst.op.may_exit() {
                let holds = rw.get(inst.args[0]);
                guard_on(&mut rw.b, holds, &[]);
            } else if place == Place::Prelude {
                rw.copy(inst);
            }
        }
        placed(Place::Body).for_each(|inst| rw.copy(inst));
        let yields = rw.get_all(&results);
        let fast = rw.b.close(yields);

        rw.b.open(&[]);
        inside().for_each(|inst| Verbatim::conservative(rw).inst(inst));
        let yields = rw.get_all(&results);
        let conservative = rw.b.close(yields);
        let new = rw.b.control(Op::Speculate, &[], vec![fast, conservative]);
        rw.set_all(&results, &new);
    }
}

/// Takes out the stores to dynamic arrays that only their run's conservative code loads, having stored them itself.
pub fn drop_unread(f: &Function) -> Option<Function> {
    let mut dropped = FxHashSet::default();
    for (run, array) in
        runs(f).flat_map(|run| f.used_arrays().into_iter().map(move |array| (run, array)))
    {
        let stores: Vec<_> =
            f.walk(run).filter(|inst| inst.op == Op::Store(array)).map(ptr::from_ref).collect();
        if f.array(array).storage == Storage::Dynamic && stores.len() == count_uses(f, run, array) {
            dropped.extend(stores);
        }
    }
    (!dropped.is_empty()).then(|| Dropper { rw: Rewriter::new(f), dropped }.run())
}

/// Takes the checks out of the fast blocks, and the allocations of arrays that are no longer used.
pub fn drop_checks(f: &Function, report: &mut Report) -> Function {
    let mut dropped = FxHashSet::default();
    for (run, inst) in runs(f).flat_map(|run| f.walk(run).map(move |inst| (run, inst))) {
        match inst.op {
            Op::Allocate(array) if count_uses(f, run, array) == 0 => {
                report.fate(array, Fate::Inlined)
            }
            Op::Check(_) => {}
            _ => continue,
        }
        dropped.insert(ptr::from_ref(inst));
    }
    Dropper { rw: Rewriter::new(f), dropped }.run()
}

struct Dropper<'a> {
    rw: Rewriter<'a>,
    dropped: FxHashSet<*const Inst>,
}

impl<'a> Rewrite<'a> for Dropper<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if !self.dropped.contains(&ptr::from_ref(inst)) {
            return self.copy(inst);
        }
        let succeeds = self.rw.b.bool(true);
        self.rw.set_all(&inst.results, &[succeeds]);
    }
}
