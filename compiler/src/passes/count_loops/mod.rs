//! Computes variables that step evenly from the loop's counter, and gives a `while` loop that such a
//! variable bounds its number of iterations. Subscripts then are polynomials of the counter.

mod bound;
mod cases;

use rustc_hash::FxHashMap;

use super::Canonical;
use crate::ir::*;
use bound::Bound;
use cases::{Cases, Step};

/// Runs before vectorization, while every loop's step is 1.
pub fn run(f: &Function) -> Option<Function> {
    let loops = f.walk(&f.body).filter_map(Inst::as_loop);
    let plans: FxHashMap<Value, Plan> =
        loops.filter_map(|it| Some((it.counter, Plan::of(f, it)?))).collect();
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

struct Plan {
    /// Those that the counter stands in for.
    inductions: Vec<Induction>,
    bound: Option<Bound>,
}

impl Plan {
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
        (bound.is_some() || !inductions.is_empty()).then_some(Self { inductions, bound })
    }
}

struct Counter<'a> {
    rw: Rewriter<'a>,
    /// By the loop's counter.
    plans: FxHashMap<Value, Plan>,
}

impl<'a> Rewrite<'a> for Counter<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.as_loop().and_then(|it| Some((it, self.plans.remove(&it.counter)?))) {
            Some((it, plan)) => self.count(&it, &plan),
            None => self.copy(inst),
        }
    }
}

impl<'a> Counter<'a> {
    fn count(&mut self, it: &Loop<'a>, plan: &Plan) {
        let mut args = self.rw.get_all(&it.inst.args);
        if let Some(bound) = plan.bound {
            let range = bound.emit(&mut self.rw, args[3 + bound.variable]);
            args[..2].copy_from_slice(&range);
        }
        // The source's counter, which differs only for a `while` loop.
        let old_counter = |b: &mut Builder, counter| match plan.bound {
            Some(_) => b.op(Op::Sub, &[counter, args[0]]),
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
                if steps_at_stop { b.op(Op::Lt, &[last, args[1]]) } else { b.bool(false) };
            let extra = b.convert(stopped, Scalar::I64);
            let counter = b.op(Op::Add, &[last, extra]);
            results[1 + induction.position] = self.value_at(induction, &args, counter);
        }
        self.rw.set_all(&it.inst.results, &results);
    }

    /// The variable when the new loop, with the operands `args`, is at `counter`.
    fn value_at(&mut self, induction: &Induction, args: &[Value], counter: Value) -> Value {
        let (op, amount) = match induction.step {
            Step::Plus(amount) => (Op::Add, self.rw.get(amount)),
            Step::Minus(amount) => (Op::Sub, self.rw.get(amount)),
            Step::Zero => return args[3 + induction.position],
        };
        let (b, first) = (&mut self.rw.b, args[3 + induction.position]);
        let [wide_first, amount] = [first, amount].map(|value| b.convert(value, Scalar::I64));
        let done = b.op(Op::Sub, &[counter, args[0]]);
        let change = b.op(Op::Mul, &[done, amount]);
        let value = b.canonical(op, &[wide_first, change]);
        b.convert(value, b.elem(first))
    }
}
