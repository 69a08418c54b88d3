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

impl<'a> Relaxer<'a, '_> {
    /// Induction variable substitution: the carried float in `slot` as a function of the new loop's
    /// `counter`, if each iteration adds the same to it.
    pub(super) fn closed_form(
        &mut self,
        l: &Loop<'a>,
        slot: usize,
        counter: Value,
    ) -> Option<Value> {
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
        }
        self.rw.stand_at(update);
        self.remark(Remark::FloatInduction);
        let [first, start, step] = [l.initial[slot], l.start, step].map(|value| self.rw.get(value));
        let done = self.rw.b.op(Op::Sub, &[counter, start]);
        let times = self.rw.b.convert(done, f.elem(sum));
        let moved = self.arithmetic(Op::Mul, &[times, step], update.flags);
        let value = self.sum_of_two(first, moved, update.op == Op::Sub, update.flags);
        // Zero times the step must leave the first value as it is.
        if update.flags.contains(FpFlags::NNAN | FpFlags::NINF | FpFlags::NSZ) {
            return Some(value);
        }
        let has_moved = self.rw.b.op_int(Op::Ne, times, 0);
        Some(self.rw.b.op(Op::Select, &[has_moved, value, first]))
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
            let (running, update) =
                (unfenced(b, args[kept]), b.def(unfenced(b, args[3 - kept]))?.clone());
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
            Some(b.op_with(update.op, &[running, blended], flags))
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
