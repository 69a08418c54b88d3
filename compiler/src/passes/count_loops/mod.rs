//! Induction variable substitution, and the conversion of `while` loops to counted loops.
//!
//! ```text
//! k = 5; for i in 0..n { y[k] = 0; k += 3 }   =>   for i in 0..n { y[5 + 3 * i] = 0 }
//! while k < n { ..; k += 2 }                  =>   for i in 0..(n - k + 1) / 2 { .. }
//! ```
//!
//! Subscripts then are polynomials of the counter, which dependence analysis can compare. Every
//! iteration that goes on must add the same loop-invariant step. A trip count needs a constant step
//! of at most 256; if it could wrap, the nest is versioned on the loop's limit.

mod bound;
mod cases;

use rustc_hash::FxHashMap;

use super::Canonical;
use crate::ir::*;
use crate::loops::{Assumption, Fallback, version_loop};
use bound::Bound;
use cases::{Cases, Step};

/// Counts the loops that need no run-time test. Runs before vectorization, while every step is 1.
pub fn exactly(f: &Function) -> Option<Function> {
    run(f, false)
}

/// Counts the others too. Runs after hoisting, so that one test before a nest serves all its loops.
pub fn with_versions(f: &Function) -> Option<Function> {
    run(f, true)
}

fn run(f: &Function, may_version: bool) -> Option<Function> {
    let loops = f.loops(&f.body).filter(|it| it.info.role == LoopRole::Source);
    let mut plans: FxHashMap<Value, Counting> =
        loops.filter_map(|it| Some((it.counter, Counting::of(f, it)?))).collect();
    plans.retain(|_, plan| may_version || plan.untested.is_none());
    (!plans.is_empty()).then(|| Counter { rw: Rewriter::new(f), plans }.run())
}

/// A carried integer that changes by one invariant in every iteration that does not stop.
#[derive(Clone, Copy, Debug)]
struct Induction {
    position: usize,
    step: Step,
    /// Whether an iteration that stops takes the step too, if all agree on that.
    steps_at_stop: Option<bool>,
}

struct Counting {
    /// Those that the counter stands in for.
    inductions: Vec<Induction>,
    bound: Option<Bound>,
    /// The limit, and the interval in which it must lie for the count to be right.
    untested: Option<(Value, Interval)>,
}

impl Counting {
    fn of(f: &Function, it: Loop<'_>) -> Option<Self> {
        let mut cases = Cases::new(f, it);
        let never_stops = f.int_constant(it.stop) == Some(0);
        let integers = (0..it.carried.len()).filter(|&k| f.elem(it.carried[k]).is_int());
        let inductions = integers.filter_map(|position| {
            let step = cases.step(position, false).filter(|&step| step != Step::Zero)?;
            let last = if never_stops { Some(Step::Zero) } else { cases.step(position, true) };
            let steps_at_stop =
                last.filter(|&last| last == step || last == Step::Zero).map(|last| last == step);
            Some(Induction { position, step, steps_at_stop })
        });
        let mut inductions: Vec<Induction> = inductions.collect();
        let bound = Bound::find(f, &it, &inductions, &mut cases);

        // A narrow variable is cheaper carried, unless it is widened again, as for a subscript.
        inductions.retain(|induction| {
            let variable = it.carried[induction.position];
            let is_bounded = bound.is_some_and(|bound| bound.variable == induction.position);
            let widens = |inst: &Inst| {
                inst.op == Op::Convert
                    && inst.args == [variable]
                    && f.ty(inst.result()) == Type::INDEX
            };
            f.ty(variable) == Type::INDEX || (is_bounded && f.walk(it.body).any(widens))
        });
        let untested = bound.and_then(|bound| bound.countable_limits());
        (bound.is_some() || !inductions.is_empty()).then_some(Self { inductions, bound, untested })
    }
}

struct Counter<'a> {
    rw: Rewriter<'a>,
    /// By the loop's counter.
    plans: FxHashMap<Value, Counting>,
}

impl<'a> Rewrite<'a> for Counter<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(nest) = inst.as_loop() else { return self.copy(inst) };
        let (f, mut assumptions) = (self.rw.source, Vec::new());
        for it in f.loops(nest.body).chain([nest]) {
            let is_known = |&mut (limit, _): &mut (Value, Interval)| !f.is_inside(limit, nest.body);
            let due =
                self.plans.get_mut(&it.counter).and_then(|plan| plan.untested.take_if(is_known));
            assumptions.extend(due.map(|(limit, range)| Assumption::value_within(f, limit, range)));
        }
        version_loop(self, nest, &assumptions, Fallback::Conservative, |pass| {
            match pass.plans.remove(&nest.counter) {
                Some(plan) => pass.count(&nest, &plan),
                None => pass.copy(inst),
            }
            pass.rw.get_all(&inst.results)
        });
    }
}

impl<'a> Counter<'a> {
    fn count(&mut self, it: &Loop<'a>, plan: &Counting) {
        let mut args = self.rw.header(*it);
        if let Some(bound) = plan.bound {
            args = args.over(bound.emit(&mut self.rw, args.initial()[bound.variable]));
        }
        // The source's counter, which differs only for a `while` loop.
        let old_counter = |b: &mut Builder, counter| match plan.bound {
            Some(_) => b.op(Op::Sub, &[counter, args.start()]),
            None => counter,
        };

        let mut params = self.rw.b.open_loop(&args);
        let counter = params[0];
        params[0] = old_counter(&mut self.rw.b, counter);
        for induction in &plan.inductions {
            params[1 + induction.position] = self.value_at(induction, &args, counter);
        }
        self.rw.set_all(&it.body.params, &params);
        for inst in self.rw.source.insts(it.body) {
            self.rw.stand_at(inst);
            match plan.bound.and_then(|bound| bound.settles(self.rw.source, inst)) {
                Some(truth) => {
                    let truth = self.rw.b.bool(truth);
                    self.rw.set(inst.result(), truth);
                }
                None => self.inst(inst),
            }
        }
        let yields = self.rw.get_all(&it.body.yields);
        let body = self.rw.b.close(yields);

        self.rw.stand_at(it.inst);
        let mut results = self.rw.b.control(it.inst.op.clone(), &args, vec![body]);
        let last = results[0];
        results[0] = old_counter(&mut self.rw.b, last);
        for induction in &plan.inductions {
            let Some(steps_at_stop) = induction.steps_at_stop else { continue };
            let b = &mut self.rw.b;
            let stopped =
                if steps_at_stop { b.op(Op::Lt, &[last, args.end()]) } else { b.bool(false) };
            let extra = b.convert(stopped, Scalar::I64);
            let counter = b.op(Op::Add, &[last, extra]);
            results[1 + induction.position] = self.value_at(induction, &args, counter);
        }
        self.rw.set_all(&it.inst.results, &results);
    }

    /// The variable when the new loop, with the operands `args`, is at `counter`.
    fn value_at(&mut self, induction: &Induction, args: &Header, counter: Value) -> Value {
        let (op, amount) = match induction.step {
            Step::Plus(amount) => (Op::Add, self.rw.get(amount)),
            Step::Minus(amount) => (Op::Sub, self.rw.get(amount)),
            Step::Zero => return args.initial()[induction.position],
        };
        let (b, first) = (&mut self.rw.b, args.initial()[induction.position]);
        let [wide_first, amount] = [first, amount].map(|value| b.convert(value, Scalar::I64));
        let done = b.op(Op::Sub, &[counter, args.start()]);
        let change = b.op(Op::Mul, &[done, amount]);
        let value = b.canonical(op, &[wide_first, change]);
        b.convert(value, b.elem(first))
    }
}
