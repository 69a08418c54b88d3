//! The box of an array that a nest is sure to store to, and which iteration stores which element.

use std::ptr;

use super::survey::splits;
use crate::analysis::exact::Exact;
use crate::analysis::facts::Facts;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{ArrayId, Block, Function, Inst, Loop, Op};
use crate::loops::has_stop;

/// Stores to consecutive elements, as of a pixel's channels, in every iteration of rectangular loops.
pub struct Footprint<'a> {
    /// From the outermost in.
    pub nest: Vec<Loop<'a>>,
    /// The same loops, from the smallest step up.
    pub axes: Vec<Axis<'a>>,
    /// In the order of their elements.
    pub stores: Vec<&'a Inst>,
    /// The first store's position where all counters are zero.
    pub origin: Polynomial,
}

pub struct Axis<'a> {
    pub l: Loop<'a>,
    pub step: Polynomial,
    /// Its iterations leave no gap between them, and do not overlap.
    pub is_dense: bool,
    /// The step times the trip count, unless that is negative.
    pub span: Polynomial,
}

/// One execution of a store.
pub struct Instance<'a> {
    /// For each of the axes.
    pub counters: Vec<Polynomial>,
    pub store: &'a Inst,
}

impl<'a> Footprint<'a> {
    /// That of the first store to `array` in `stage`, and of its neighbours.
    pub fn of(
        f: &'a Function,
        polynomials: &Polynomials<'_>,
        stage: Loop<'a>,
        array: ArrayId,
    ) -> Option<Self> {
        let stores_to = |inst: &Inst| inst.op == Op::Store(array);
        let mut nest = vec![stage];
        let first = loop {
            let holder = f.insts(nest.last()?.body).find(|inst| f.parts(inst).any(stores_to))?;
            match holder.as_loop() {
                Some(inner) => nest.push(inner),
                None => break Some(holder).filter(|inst| stores_to(inst))?,
            }
        };
        let is_fixed =
            |polynomial: &Polynomial| polynomial.atoms().all(|atom| !f.is_inside(atom, stage.body));
        let (stores, mut origin) = neighbours(f, polynomials, nest.last()?.body, first);

        let mut steps = Vec::new();
        for &l in &nest {
            let step;
            (step, origin) = origin.linear_in(l.counter)?;
            let is_rectangular =
                [l.start, l.end].iter().all(|&bound| !f.is_inside(bound, stage.body));
            let moves_up = step != Polynomial::default() && !step.is_negative();
            (is_rectangular && !has_stop(f, l) && is_fixed(&step) && moves_up)
                .then(|| steps.push((l, step)))?;
        }
        steps.sort_by_key(|(_, step)| step.rank());
        let mut inside = Polynomial::constant(stores.len() as i64);
        let axes = steps.into_iter().map(|(l, step)| {
            let span = &step * &(&polynomials.of(l.end) - &polynomials.of(l.start));
            Axis { l, is_dense: step == std::mem::replace(&mut inside, span.clone()), step, span }
        });
        let axes = axes.collect();
        is_fixed(&origin).then_some(Self { nest, axes, stores, origin })
    }

    /// The first store's position in the first iteration along each of `axes`, with the other counters zero.
    pub fn corner(&self, polynomials: &Polynomials<'_>, axes: &[Axis<'_>]) -> Polynomial {
        axes.iter().fold(self.origin.clone(), |sum, axis| {
            &sum + &(&axis.step * &polynomials.of(axis.l.start))
        })
    }

    /// Whether it is all of the elements `0..count`. The facts are those before the nest.
    pub fn is_whole(
        &self,
        facts: &mut Facts<'_>,
        polynomials: &Polynomials<'_>,
        count: &Polynomial,
    ) -> bool {
        self.corner(polynomials, &self.axes) == Polynomial::default()
            && self.axes.last().is_some_and(|last| last.span == *count)
            && self.axes.iter().all(|axis| {
                let trips = &facts.value(axis.l.end) - &facts.value(axis.l.start);
                axis.is_dense && facts.proves(&trips)
            })
    }

    /// Whether no element is stored twice. The facts are those at a store, and no position wraps.
    pub fn is_injective(&self, facts: &mut Facts<'_>) -> bool {
        let mut inside = Exact::constant(self.stores.len() as i128);
        self.axes.iter().all(|axis| {
            let (step, trips) =
                (Exact::from(&axis.step), &facts.value(axis.l.end) - &facts.value(axis.l.start));
            let room = &step - &std::mem::replace(&mut inside, &step * &trips);
            axis.is_dense || facts.proves(&room)
        })
    }

    /// A store that is proved to be made to `position`. The facts are those where that is used.
    pub fn instance_at(
        &self,
        facts: &mut Facts<'_>,
        position: &Polynomial,
    ) -> Option<Instance<'a>> {
        self.locate(facts, &self.axes, &(position - &self.origin))
    }

    fn locate(
        &self,
        facts: &mut Facts<'_>,
        axes: &[Axis<'_>],
        offset: &Polynomial,
    ) -> Option<Instance<'a>> {
        let Some((Axis { l, step, .. }, inner)) = axes.split_last() else {
            let store = self.stores.get(usize::try_from(offset.as_constant()?).ok()?)?;
            return Some(Instance { counters: Vec::new(), store });
        };
        splits(offset, step).into_iter().find_map(|[counter, rest]| {
            let (at, [start, end]) =
                (Exact::from(&counter), [l.start, l.end].map(|bound| facts.value(bound)));
            let mut instance = self.locate(facts, inner, &rest)?;
            instance.counters.push(counter);
            (facts.proves(&(&at - &start)) && facts.proves(&at.below(&end))).then_some(instance)
        })
    }

    /// Whether `instance` has run by the time of `load`, which is inside the nest, in the same
    /// iterations of the loops around both.
    pub fn precedes(&self, f: &Function, instance: &Instance<'_>, load: &Inst) -> bool {
        let mut axes = self.axes.iter().zip(&instance.counters);
        let is_same = |(axis, counter): (&Axis<'_>, &Polynomial)| {
            !f.is_inside(load.result(), axis.l.body) || *counter == Polynomial::atom(axis.l.counter)
        };
        let first = f
            .walk(self.nest[0].body)
            .find(|&inst| ptr::eq(inst, load) || ptr::eq(inst, instance.store));
        axes.all(is_same) && first.is_some_and(|inst| ptr::eq(inst, instance.store))
    }
}

/// The stores of `block` to the consecutive elements around that of `store`, and the lowest position.
fn neighbours<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    block: &'a Block,
    store: &Inst,
) -> (Vec<&'a Inst>, Polynomial) {
    let all: Vec<_> = f
        .insts(block)
        .filter(|inst| inst.op == store.op)
        .map(|inst| (polynomials.of(inst.args[0]), inst))
        .collect();
    let at =
        |position: Polynomial| all.iter().find(|(own, _)| *own == position).map(|&(_, inst)| inst);
    let mut lowest = polynomials.of(store.args[0]);
    while at(lowest.plus(-1)).is_some() {
        lowest = lowest.plus(-1);
    }
    ((0..).map_while(|k| at(lowest.plus(k))).collect(), lowest)
}
