//! Forward substitution of a producer into its consumers, after which its array is gone.
//!
//! ```text
//! for i in 0..n { t[i] = x[i] * x[i] }  for i in 1..n { y[i] = t[i] + c }
//!     =>   for i in 1..n { y[i] = x[i] * x[i] + c }
//! ```
//!
//! The producer is a perfect nest that does nothing but store each element of a dynamic array once, and
//! every load of that array is proved to be of such an element.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Footprint, Instance};
use super::survey::{count_uses, runs, with_facts};
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::report::{Obstacle, Report, Verdict};

/// In simple operations: a division, a root, or a load that is not of consecutive elements.
const DEAR: usize = 4;

/// Inlines one producer, if any gains by it.
pub fn first_producer(f: &Function, report: &mut Report) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let mut producers = Vec::new();
    for run in runs(f) {
        let stages: Vec<_> = f
            .insts(run)
            .filter_map(Inst::as_loop)
            .map(|l| (l, Accesses::of(f, &polynomials, l).all))
            .collect();
        producers.extend(
            (0..stages.len())
                .filter_map(|first| Producer::new(f, &polynomials, run, &stages[first..])),
        );
    }
    (!producers.is_empty()).then_some(())?;
    with_facts(f, |facts, inst, _| {
        producers.retain_mut(|Producer { array, footprint, instances, .. }| {
            if ptr::eq(inst, footprint.stores[0]) {
                return footprint.is_injective(facts);
            }
            let mut found = || {
                footprint
                    .instance_at(facts, &polynomials.of(inst.args[0]))
                    .map(|it| instances.insert(inst, it))
            };
            inst.op != Op::Load(*array) || found().is_some()
        });
    });
    let producer = producers.first()?;
    for l in &producer.footprint.nest {
        let (array, span) = (f.array(producer.array).name.clone(), l.inst.span);
        report.verdict(
            l.id(),
            Verdict::Scalar { reason: Obstacle::Inlined { array }.at(span), interleave: 1 },
        );
    }
    Some(Inliner { rw: Rewriter::new(f), producer }.run())
}

struct Producer<'a> {
    array: ArrayId,
    footprint: Footprint<'a>,
    /// For each load of the array, the store that it is fed by.
    instances: FxHashMap<*const Inst, Instance<'a>>,
}

impl<'a> Producer<'a> {
    /// The first of `stages`, if it is a producer that is worth inlining into the others.
    fn new(
        f: &'a Function,
        polynomials: &Polynomials<'_>,
        run: &Block,
        stages: &[(Loop<'a>, Vec<Access<'a>>)],
    ) -> Option<Self> {
        let ((stage, own), later) = stages.split_first()?;
        let array = own.iter().find(|access| access.writes)?.array;
        let footprint = Footprint::of(f, polynomials, *stage, array)
            .filter(|_| f.array(array).storage == Storage::Dynamic)?;
        let is_plain = footprint.nest.iter().all(|l| l.is_unconstrained() && l.carried.is_empty())
            && f.parts(stage.inst).filter_map(Inst::as_loop).count() == footprint.nest.len()
            && own.iter().filter(|access| access.writes || access.array == array).count()
                == footprint.stores.len();

        let loads_it = |access: &&Access<'_>| access.array == array && !access.writes;
        let reads: Vec<_> = later
            .iter()
            .flat_map(|(l, all)| {
                all.iter().filter(loads_it).map(move |access| Read { stage: *l, all, access })
            })
            .collect();
        let until = later
            .iter()
            .rposition(|(_, all)| all.iter().any(|access| loads_it(&access)))
            .map_or(0, |last| last + 1);
        let mut meanwhile =
            later[..until].iter().flat_map(|(_, all)| all).filter(|access| access.writes);
        let keeps_inputs = meanwhile.all(|store| own.iter().all(|load| load.array != store.array));
        let is_private = count_uses(f, run, array) == footprint.stores.len() + reads.len();
        (is_plain && keeps_inputs && is_private && gains(f, &footprint, own, &reads))
            .then(|| Self { array, footprint, instances: FxHashMap::default() })
    }
}

/// A load of the producer's array.
struct Read<'s, 'a> {
    stage: Loop<'a>,
    /// The accesses of that stage.
    all: &'s [Access<'a>],
    access: &'s Access<'a>,
}

impl<'a> Read<'_, 'a> {
    fn loops(&self) -> impl Iterator<Item = Loop<'a>> {
        [self.stage].into_iter().chain(self.access.inner.iter().copied())
    }

    /// Whether its loops bring it to one element again and again, as a filter's loop over taps does.
    fn repeats(&self, footprint: &Footprint<'_>) -> bool {
        self.loops().count() > footprint.nest.len()
            || self.loops().any(|l| !self.access.position.mentions(l.counter))
    }

    /// Whether its loop has a recurrence that could keep the producer's work from being vectorized.
    fn is_in_recurrence(&self, f: &Function) -> bool {
        let l = self.loops().last().unwrap_or(self.stage);
        let is_reduction = |(&carried, &next): (&Value, &Value)| {
            f.def(next).is_some_and(|step| {
                let regroups = !f.elem(next).is_float()
                    || step.flags.contains(FpFlags::REASSOC)
                    || matches!(step.op, Op::Min | Op::Max);
                let mut users =
                    f.walk(l.body).filter(|inst| inst.uses().any(|it| it == carried || it == next));
                regroups
                    && (Combine::of(&step.op).is_some() || step.op == Op::MulAdd)
                    && users.all(|user| ptr::eq(user, step))
            })
        };
        let feeds_back = |store: &Access<'_>| {
            store.writes
                && self.all.iter().any(|load| {
                    !load.writes
                        && load.array == store.array
                        && (load.position != store.position || !load.position.mentions(l.counter))
                })
        };
        !l.carried.iter().zip(l.next).all(is_reduction) || self.all.iter().any(feeds_back)
    }
}

/// Whether computing an element at each of its uses costs no more than a store, and a load for each.
fn gains(
    f: &Function,
    footprint: &Footprint<'_>,
    own: &[Access<'_>],
    reads: &[Read<'_, '_>],
) -> bool {
    let innermost = footprint.nest[footprint.nest.len() - 1];
    let is_address = |inst: &Inst| {
        inst.results.iter().chain(&inst.args).any(|&it| f.ty(it) == Type::INDEX)
            && !matches!(inst.op, Op::Min | Op::Max | Op::Select)
    };
    let cost = |inst: &Inst| match inst.op {
        Op::Load(_) => {
            let slope = own
                .iter()
                .find(|access| ptr::eq(access.inst, inst))
                .and_then(|access| access.slope(innermost));
            if matches!(slope, Some(0 | 1)) { 1 } else { DEAR }
        }
        Op::Div | Op::Rem | Op::Sqrt => DEAR,
        _ => usize::from(!is_address(inst) && !inst.results.is_empty()),
    };
    let members = footprint.stores.len();
    let work = f.walk(innermost.body).map(cost).sum::<usize>().div_ceil(members);
    let places: FxHashSet<(Value, &Polynomial)> =
        reads.iter().map(|read| (read.stage.counter, &read.access.position)).collect();
    let uses = places.len().div_ceil(members);
    uses * work <= work + 2 + uses
        && reads
            .iter()
            .all(|read| !read.repeats(footprint) && (work <= 2 || !read.is_in_recurrence(f)))
}

struct Inliner<'a, 'p> {
    rw: Rewriter<'a>,
    producer: &'p Producer<'a>,
}

impl<'a> Rewrite<'a> for Inliner<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (Producer { footprint, instances, .. }, rw) = (self.producer, &mut self.rw);
        if ptr::eq(inst, footprint.nest[0].inst) {
            let range = rw.header(footprint.nest[0]).range();
            let last = rw.b.op(Op::Max, &range);
            return rw.set(inst.result(), last);
        }
        let Some(Instance { counters, store }) = instances.get(&ptr::from_ref(inst)) else {
            return self.copy(inst);
        };
        for (axis, counter) in footprint.axes.iter().zip(counters) {
            let counter = rw.evaluate(counter);
            rw.set(axis.l.counter, counter);
        }
        substitute(rw, footprint.nest[0].body);
        let value = rw.get(store.args[1]);
        rw.set(inst.result(), value);
    }
}

/// Copies one iteration of a perfect nest, without its stores.
fn substitute<'a>(rw: &mut Rewriter<'a>, body: &'a Block) {
    for inst in rw.source.insts(body) {
        match inst.as_loop() {
            Some(inner) => return substitute(rw, inner.body),
            None if inst.op.writes().is_some() => {}
            None => rw.copy(inst),
        }
    }
}
