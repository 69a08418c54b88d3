//! Which arrays a C caller may pass at one address, as in `y[i] = f(x[i])` in place.
//!
//! A function that never loads an element through `input` once it has stored it through `output`
//! does in place what it does with a copy for its input. If that holds of both the source and the
//! optimized code, the two agree in place because they agree apart. So the same proof is made of
//! both, and no pass in between has to be trusted.
//!
//! The proof follows each store along every way out of its blocks, learning on the way how results
//! relate to the store's iteration, and shows each load that it meets to be elsewhere. Loads of later
//! iterations are bounded by lines in the loop's counter. What it cannot show, it takes for a hazard.

mod extent;

use std::ptr;

use dslc_dsl::limits::with_stack;
use rustc_hash::{FxHashMap, FxHashSet};

use self::extent::{Extent, Extents, exits};
use super::exact::Exact;
use super::facts::{Facts, Literal};
use crate::ir::{Aliasing, ArrayId, Block, Function, Inst, InstId, Loop, Op, Type, Value};

/// `(input, output)`
type Pair = (ArrayId, ArrayId);

/// How many instructions the proof may pass, and as many more for each value of the function.
const STEPS: usize = 200_000;
const STEPS_PER_VALUE: usize = 20;

/// The pairs that the source allows in place. `kernel` is the output of `expose_checks`.
pub fn pairs(kernel: &Function) -> Vec<Pair> {
    let written: Vec<_> = kernel.walk(&kernel.body).filter_map(|inst| inst.op.writes()).collect();
    let arrays = kernel.signature.params.iter().filter_map(|param| param.array);
    let (outputs, inputs): (Vec<_>, Vec<_>) = arrays.partition(|array| written.contains(array));
    let all = outputs.iter().flat_map(|&output| inputs.iter().map(move |&input| (input, output)));
    let bits = |array| kernel.array(array).elem.bits();
    let alike = all.filter(|&(input, output)| bits(input) == bits(output));
    harmless(kernel, alike.collect(), Stage::Source)
}

/// `f` without the pairs that its optimization has spoiled, if there are any.
pub fn confirm(f: &Function) -> Option<Function> {
    let pairs = harmless(f, f.aliasing.pairs().to_vec(), Stage::Optimized);
    (pairs != f.aliasing.pairs()).then(|| {
        let mut confirmed = f.clone();
        confirmed.aliasing = Aliasing::InPlace(pairs);
        confirmed
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// No guard has shown yet that positions equal their polynomials.
    Source,
    Optimized,
}

fn harmless(f: &Function, pairs: Vec<Pair>, stage: Stage) -> Vec<Pair> {
    if pairs.is_empty() {
        return pairs;
    }
    let mut facts = Facts::thorough(f);
    let extents = Extents::new(f, &mut facts);
    let steps = STEPS + STEPS_PER_VALUE * f.value_count();
    let matters = |inst: &Inst| {
        let is_paired = |&(input, output): &Pair| {
            inst.op.reads() == Some(input) || inst.op.writes() == Some(output)
        };
        inst.op == Op::Guard || pairs.iter().any(is_paired)
    };
    let is_idle = |inst: &&Inst| {
        !inst.blocks.is_empty()
            && !matters(inst)
            && !inst.blocks.iter().any(|block| f.walk(block).any(matters))
    };
    let idle = f.walk(&f.body).filter(is_idle).map(ptr::from_ref).collect();
    let mut proof =
        Proof { f, stage, facts, extents, pairs, steps, idle, loads: FxHashMap::default() };
    proof.supposing(|proof| proof.measure_loads(&f.body));
    proof.find_stores(None, &f.body, &mut Vec::new());
    proof.pairs
}

struct Proof<'a> {
    f: &'a Function,
    stage: Stage,
    facts: Facts<'a>,
    extents: Extents<'a>,
    /// Those with no hazard so far.
    pairs: Vec<Pair>,
    steps: usize,
    /// The loads of inputs that can be reached.
    loads: FxHashMap<*const Inst, Extent>,
    /// The branches and loops that hold nothing of interest.
    idle: FxHashSet<*const Inst>,
}

/// A point in one block. A path of them, from the function's body inwards, is a point of the function.
#[derive(Clone, Copy)]
struct Place<'a> {
    owner: Option<&'a Inst>,
    block: &'a Block,
    /// The instructions after the point.
    rest: &'a [InstId],
}

struct Store {
    array: ArrayId,
    position: Value,
    extent: Extent,
}

impl<'a> Proof<'a> {
    fn measure_loads(&mut self, block: &'a Block) {
        for inst in self.f.insts(block) {
            if inst.op.reads().is_some_and(|read| self.pairs.iter().any(|pair| pair.0 == read)) {
                self.loads.insert(inst, self.extents.of(inst, &mut self.facts));
            }
            self.pass(inst, Self::measure_loads);
        }
    }

    fn find_stores(
        &mut self,
        owner: Option<&'a Inst>,
        block: &'a Block,
        path: &mut Vec<Place<'a>>,
    ) {
        for (k, inst) in self.f.insts(block).enumerate() {
            path.push(Place { owner, block, rest: &block.insts[k + 1..] });
            if let Some(array) = inst.op.writes().filter(|&array| self.is_output(array)) {
                let extent = self.extents.of(inst, &mut self.facts);
                let store = Store { array, position: inst.args[0], extent };
                self.supposing(|proof| proof.follow(&store, path));
            }
            self.pass(inst, |proof, inner| proof.find_stores(Some(inst), inner, path));
            path.pop();
        }
    }

    /// Visits each block of `inst` with what holds in it, and then assumes what holds after `inst`.
    fn pass(&mut self, inst: &'a Inst, mut visit: impl FnMut(&mut Self, &'a Block)) {
        let blocks = if self.idle.contains(&ptr::from_ref(inst)) { &[][..] } else { &inst.blocks };
        for (k, block) in blocks.iter().enumerate() {
            self.supposing(|proof| {
                if proof.enter(inst, k) {
                    with_stack(|| visit(proof, block));
                }
            });
        }
        if matches!(inst.op, Op::Check(_) | Op::Require(_) | Op::Guard) {
            self.facts.assume(Literal::new(inst.args[0], true));
        }
    }

    /// Assumes what holds in block `k` of `inst`, and tells whether it can be reached.
    fn enter(&mut self, inst: &Inst, k: usize) -> bool {
        if let Some(l) = inst.as_loop() {
            return self.enter_loop(l);
        }
        if let Op::If { .. } = inst.op {
            let taken = Literal::new(inst.args[0], k == 0);
            if self.facts.implies(taken.negated()) {
                return false;
            }
            self.facts.assume(taken);
        }
        true
    }

    fn enter_loop(&mut self, l: Loop<'_>) -> bool {
        let (f, facts) = (self.f, &mut self.facts);
        let [start, end] = [l.start, l.end].map(|value| facts.value(value));
        if facts.proves(&(&start - &end)) {
            return false;
        }
        // Where a bound is a choice of the other bound and something else, it is the latter.
        if let Some([condition, yes, no]) = f.operands(l.end, &Op::Select)
            && [yes, no].contains(&l.start)
        {
            facts.assume(Literal::new(condition, no == l.start));
        }
        if let Some(both) = f.operands::<2>(l.start, &Op::Min).filter(|both| both.contains(&l.end))
        {
            let other = facts.value(both[usize::from(both[0] == l.end)]);
            facts.assume_inequality(&(&start - &other));
        }
        facts.enter(l);
        facts.assume_inequality(&(self.extents.last(l) - &Exact::atom(l.counter)));
        true
    }

    fn supposing(&mut self, job: impl FnOnce(&mut Self)) {
        let mark = self.facts.mark();
        job(self);
        self.facts.forget(mark);
    }

    fn is_output(&self, array: ArrayId) -> bool {
        self.pairs.iter().any(|&(_, output)| output == array)
    }

    /// Spends a step, and tells whether anything is left to show of `store`.
    fn goes_on(&mut self, store: &Store) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.pairs.retain(|&(_, output)| self.steps > 0 || output != store.array);
        self.is_output(store.array)
    }

    /// Tests every load that may run after the point `path`, which `store` has come before.
    fn follow(&mut self, store: &Store, path: &[Place<'a>]) {
        let Some((place, outer)) = path.split_last().filter(|_| self.goes_on(store)) else {
            return;
        };
        self.scan(store, place.rest, Some(path));
        let Some(owner) = place.owner else { return };
        let Some(l) = owner.as_loop() else {
            self.equate(&owner.results, &place.block.yields);
            return self.follow(store, outer);
        };
        let stops = self.facts.decide(l.stop);
        if stops != Some(true) {
            self.supposing(|proof| {
                proof.facts.assume(Literal::new(l.stop, false));
                let next = &Exact::atom(l.counter) + &proof.facts.value(l.step);
                proof.supposing(|proof| proof.later_iterations(store, l, &next, path));
                proof.facts.assume_inequality(&(&Exact::atom(owner.results[0]) - &next));
                proof.follow(store, outer);
            });
        }
        if stops != Some(false) {
            self.facts.assume(Literal::new(l.stop, true));
            self.equate(&owner.results, &[&[l.counter], l.next].concat());
            self.follow(store, outer);
        }
    }

    /// Tests the loads in `insts`. A guard among them leaves the innermost fast block of `path`,
    /// which is `None` within a `Speculate` that the store lies before.
    fn scan(&mut self, store: &Store, insts: &'a [InstId], path: Option<&[Place<'a>]>) {
        for inst in insts.iter().map(|&id| self.f.inst(id)) {
            if !self.goes_on(store) {
                return;
            }
            self.test(store, inst, |load, _, facts| {
                load.is_after(&store.extent, facts) || store.extent.is_after(load, facts)
            });
            let inner_path = path.filter(|_| inst.op != Op::Speculate);
            self.pass(inst, |proof, block| {
                proof.scan(store, &block.insts, inner_path);
                if let (Op::Guard, Some(path)) = (&inst.op, path) {
                    proof.resume(store, path, |proof, state| proof.equate(state, &block.yields));
                }
            });
            // A guard in a conservative block leaves the fast block around its `Speculate`.
            if let (Op::Speculate, Some(path)) = (&inst.op, path)
                && !exits(self.f, &inst.blocks[1]).is_empty()
            {
                self.supposing(|proof| proof.resume(store, path, |_, _| ()));
            }
        }
    }

    /// Drops the pair that `inst` and `store` access, unless they are shown to be apart.
    fn test(
        &mut self,
        store: &Store,
        inst: &Inst,
        are_apart: impl FnOnce(&Extent, &Extents<'a>, &mut Facts<'a>) -> bool,
    ) {
        if let Some(pair) = inst.op.reads().map(|input| (input, store.array))
            && self.pairs.contains(&pair)
            && let Some(load) = self.loads.get(&ptr::from_ref(inst))
            && !(are_apart(load, &self.extents, &mut self.facts)
                && (self.stage == Stage::Optimized
                    || differ_as_whole_numbers([inst.args[0], store.position], &mut self.facts)))
        {
            self.pairs.retain(|&other| other != pair);
        }
    }

    /// The iterations of `l`, the innermost owner in `path`, from the counter `next` on.
    fn later_iterations(&mut self, store: &Store, l: Loop<'a>, next: &Exact, path: &[Place<'a>]) {
        let last = self.extents.last(l).clone();
        self.facts.assume_inequality(&(&last - next));
        self.scan_again(store, l.body, l, [next, &last]);
        for guard in exits(self.f, l.body) {
            let learn = |proof: &mut Self, state: &[Value]| {
                for (&param, &value) in state.iter().zip(&guard.blocks[0].yields) {
                    if let Some(least) = proof.extents.least_from(value, l, next, &proof.facts) {
                        proof.facts.assume_inequality(&(&Exact::atom(param) - &least));
                    }
                }
            };
            self.supposing(|proof| proof.resume(store, path, learn));
        }
    }

    /// Tests the loads of `block` in the iterations of `l` between two `counters`. What is known of the
    /// values in `l` is about the store's iteration, so only invariant conditions can be assumed.
    fn scan_again(&mut self, store: &Store, block: &'a Block, l: Loop<'a>, counters: [&Exact; 2]) {
        for inst in self.f.insts(block) {
            if !self.goes_on(store) {
                return;
            }
            self.test(store, inst, |load, extents, facts| {
                extents.stays_apart(load, l, counters, &store.extent, facts)
            });
            let levels = self.facts.levels();
            let is_invariant =
                matches!(inst.op, Op::If { .. }) && levels.of(inst.args[0]) < levels.of(l.counter);
            for (k, inner) in inst.blocks.iter().enumerate() {
                self.supposing(|proof| {
                    if !is_invariant || proof.enter(inst, k) {
                        with_stack(|| proof.scan_again(store, inner, l, counters));
                    }
                });
            }
        }
    }

    /// Follows `store` into the conservative block, once `learn` has seen its resume state.
    fn resume(
        &mut self,
        store: &Store,
        path: &[Place<'a>],
        learn: impl FnOnce(&mut Self, &[Value]),
    ) {
        let speculation = |place: &Place<'a>| {
            let owner = place.owner.filter(|owner| owner.op == Op::Speculate)?;
            ptr::eq(&owner.blocks[0], place.block).then_some(owner)
        };
        let (depth, owner) = (path.iter().enumerate().rev())
            .find_map(|(depth, place)| Some((depth, speculation(place)?)))
            .expect("a guard is in a fast block");
        let block = &owner.blocks[1];
        learn(self, &block.params);
        let start = Place { owner: Some(owner), block, rest: &block.insts };
        self.follow(store, &[&path[..depth], &[start]].concat());
    }

    fn equate(&mut self, targets: &[Value], values: &[Value]) {
        for (&target, &value) in targets.iter().zip(values) {
            if self.f.ty(target) == Type::INDEX {
                let gap = &Exact::atom(target) - &self.facts.value(value);
                self.facts.assume_inequality(&gap);
                self.facts.assume_inequality(&-&gap);
            } else if self.f.ty(target) == Type::BOOL
                && let Some(truth) = self.facts.decide(value)
            {
                self.facts.assume(Literal::new(target, truth));
            }
        }
    }
}

/// Whether two positions whose polynomials differ are different elements, even if they wrap.
///
/// Across iterations, the terms that cancel here may still wrap onto each other. Then either a guard
/// fails, and the conservative copy keeps to the order of iterations, or the function `may_wrap`, and
/// the proof of the optimized code trusts no such polynomial.
fn differ_as_whole_numbers(positions: [Value; 2], facts: &mut Facts<'_>) -> bool {
    let [a, b] = positions.map(|position| facts.unwrapped(position));
    [&a - &b, &b - &a].iter().all(|gap| facts.proves(&gap.plus(u64::MAX.into())))
}
