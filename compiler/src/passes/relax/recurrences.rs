//! Shortens the critical paths of float recurrences.
//!
//! ```text
//! gain += step                    =>   gain = first + i * step        (algebra)
//! s = if c { s + x } else { s }   =>   s += if c { x } else { -0.0 }
//! ```

use super::Relaxer;
use crate::ir::*;
use crate::passes::support::unfenced;
use crate::report::Remark;

/// How many operations deep a step may be computed in the loop's body.
const STEP_DEPTH: u32 = 4;
/// With these, an induction's first iteration needs no test of its own.
const FINITE_MATH: FpFlags = FpFlags::NNAN.union(FpFlags::NINF).union(FpFlags::NSZ);

/// A carried float that each iteration moves by the same step.
pub struct FloatInduction<'a> {
    pub slot: usize,
    /// The source's addition or subtraction.
    update: &'a Inst,
    /// This and the rest are values of the new function.
    first: Value,
    step: Value,
    /// The counter's first value.
    start: Value,
}

impl<'a> Relaxer<'a, '_> {
    /// The induction in `slot`, if it is one. Its step is computed here, before the loop.
    pub(super) fn induction(&mut self, l: &Loop<'a>, slot: usize) -> Option<FloatInduction<'a>> {
        let f = self.rw.source;
        let [sum] = f.operands(l.next[slot], &Op::Fence(Fence::Update))?;
        let update = f.def(sum).filter(|inst| inst.flags.contains(FpFlags::ALGEBRA))?;
        let step = match (&update.op, update.args.as_slice()) {
            (Op::Add | Op::Sub, &[own, step]) | (Op::Add, &[step, own])
                if own == l.carried[slot] =>
            {
                step
            }
            _ => return None,
        };
        let early = invariant_parts(f, l, step, STEP_DEPTH)
            .filter(|_| f.int_constant(l.step) == Some(1))?;
        if self.chains.is_interior(step) {
            return None;
        }
        for inst in early {
            self.rw.stand_at(inst);
            self.inst(inst);
            self.made_early.insert(inst.result());
        }
        self.rw.stand_at(update);
        self.remark(Remark::FloatInduction);
        let [first, start, mut step] =
            [l.initial[slot], l.start, step].map(|value| self.rw.get(value));
        // The flags say nothing of the first value, which zero times the step must leave as it is.
        let bounds = self.bounds(step);
        if update.flags.contains(FINITE_MATH) && (bounds.may_be_nan || bounds.may_be_infinite()) {
            let (b, elem) = (&mut self.rw.b, f.elem(sum));
            let most = if elem == Scalar::F32 { f32::MAX.into() } else { f64::MAX };
            for (op, limit) in [(Op::Greater, -most), (Op::Lesser, most)] {
                let limit = b.float(elem, limit);
                step = b.op(op, &[step, limit]);
            }
        }
        Some(FloatInduction { slot, update, first, step, start })
    }

    /// Induction variable substitution: the carried value as a function of the new loop's `counter`.
    /// Its update gets the same form, so that an iteration begins with the very number that the
    /// one before ended with.
    pub(super) fn substitute(&mut self, it: &FloatInduction<'a>, counter: Value) -> Value {
        let current = match it.update.flags.contains(FINITE_MATH) {
            true => self.closed_form(it, counter),
            false => self.value_before(it, counter),
        };
        let following = self.rw.b.op_int(Op::Add, counter, 1);
        let updated = self.closed_form(it, following);
        self.rw.set(it.update.result(), updated);
        self.made_early.insert(it.update.result());
        current
    }

    /// The value before the iteration `counter`, which at the start is exactly the first.
    pub(super) fn value_before(&mut self, it: &FloatInduction<'a>, counter: Value) -> Value {
        let (value, times) = (self.closed_form(it, counter), self.steps_before(it, counter));
        let has_moved = self.rw.b.op_int(Op::Ne, times, 0);
        self.rw.b.op(Op::Select, &[has_moved, value, it.first])
    }

    fn closed_form(&mut self, it: &FloatInduction<'a>, counter: Value) -> Value {
        self.rw.stand_at(it.update);
        let (times, flags) = (self.steps_before(it, counter), it.update.flags);
        let moved = self.arithmetic(Op::Mul, &[times, it.step], flags);
        let value = self.sum_of_two(it.first, moved, it.update.op == Op::Sub, flags);
        // From a first value of zero this is a bare product, which no use may fuse.
        self.rw.b.op(Op::Fence(Fence::Name), &[value])
    }

    /// How many there are, as a float.
    fn steps_before(&mut self, it: &FloatInduction<'a>, counter: Value) -> Value {
        let b = &mut self.rw.b;
        let done = b.op(Op::Sub, &[counter, it.start]);
        b.convert(done, b.elem(it.step))
    }

    /// A conditional addition to a running value, with the choice moved onto its term. Where
    /// instructions take a predicate, the choice costs nothing as it is.
    pub(super) fn with_blended_term(&mut self, choice: &Inst) -> Option<Value> {
        let f = self.rw.source;
        if choice.op != Op::Select || !f.elem(choice.result()).is_float() || self.target.predicated
        {
            return None;
        }
        let is_running = |&arm: &usize| {
            self.chains.ranks[choice.args[arm].index()].urgency > 0
                && self.use_counts[choice.args[3 - arm].index()] == 1
        };
        let mut arms = [1, 2].into_iter().filter(is_running);
        let mut args = self.rw.get_all(&choice.args);
        let b = &mut self.rw.b;
        arms.find_map(|kept| {
            let (running, changed) = (unfenced(b, args[kept]), args[3 - kept]);
            let update = b.def(unfenced(b, changed))?.clone();
            let (term, identity) = match (&update.op, update.args.as_slice()) {
                (Op::Add, &[own, term] | &[term, own]) if unfenced(b, own) == running => {
                    (term, -0.0)
                }
                (Op::Sub, &[own, term]) if unfenced(b, own) == running => (term, 0.0),
                _ => return None,
            };
            (args[kept], args[3 - kept]) = (b.float(b.ty(term), identity), term);
            let blended = b.op(Op::Select, &args);
            // The source makes no promise about a running value that it leaves alone.
            let flags = update.flags - (FpFlags::NNAN | FpFlags::NINF);
            b.span = update.span;
            let sum = b.op_with(update.op, &[running, blended], flags);
            // A name or parentheses around the addition keep its terms in order.
            Some(match b.def(changed).map(|inst| inst.op.clone()) {
                Some(fence @ Op::Fence(_)) => b.op(fence, &[sum]),
                _ => sum,
            })
        })
    }
}

/// The instructions of `l` that compute `value`, in their order, if it is loop-invariant.
fn invariant_parts<'a>(
    f: &'a Function,
    l: &Loop<'_>,
    value: Value,
    depth: u32,
) -> Option<Vec<&'a Inst>> {
    if !f.is_inside(value, l.body) || f.constant(value).is_some() {
        return Some(Vec::new());
    }
    // An integer division may rely on a check before it.
    let is_safe = |inst: &&Inst| inst.op.is_lanewise() && f.elem(value).is_float();
    let inst = f.def(value).filter(is_safe)?;
    let parts = inst.args.iter().map(|&arg| invariant_parts(f, l, arg, depth.checked_sub(1)?));
    Some([parts.collect::<Option<Vec<_>>>()?.concat(), vec![inst]].concat())
}
