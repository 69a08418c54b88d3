//! Turns structured control into basic blocks.

use regalloc2::{RegClass, VReg};

use super::address::LoopBases;
use super::{Selector, class};
use crate::emit::sve::code::BlockId;
use crate::emit::sve::frame::DEOPTIMIZATIONS;
use crate::emit::sve::writer::Names;
use crate::ir::{Block, FailureId, Inst, Loop, Op, Scalar, Value};
use crate::target::sve::Condition;
use crate::target::sve::template::{element_bits, sized};

#[derive(Debug)]
pub(super) struct Speculation {
    conservative: BlockId,
    is_entered: bool,
}

/// Where an iteration goes once its body is done. Both blocks take the carried values.
#[derive(Clone, Copy, Debug)]
struct Ends {
    counter: VReg,
    /// Steps the counter, and decides about the next iteration.
    latch: BlockId,
    /// Takes the counter first.
    exit: BlockId,
}

#[derive(Clone, Copy, Debug)]
enum Stop {
    Known(bool),
    If(Value),
}

impl<'a> Selector<'a> {
    fn classes(&self, values: &[Value]) -> Vec<RegClass> {
        values.iter().map(|&value| class(self.f.ty(value))).collect()
    }

    /// Fills `block`, which does not dominate what follows.
    fn aside<T>(&mut self, block: BlockId, cold: bool, fill: impl FnOnce(&mut Self) -> T) -> T {
        self.w.open_scope(cold);
        self.w.enter(block);
        let result = fill(self);
        self.w.close_scope();
        result
    }

    /// Selects `block`, and passes what it yields to `target`.
    fn yield_to(&mut self, block: &'a Block, target: BlockId) {
        self.block(block);
        let args = self.arguments(&block.yields);
        self.w.jump(target, args);
    }

    /// Goes on in `join`, whose parameters are the results of `inst`.
    fn rejoin(&mut self, inst: &Inst, join: BlockId) {
        let results = self.w.enter(join);
        self.set_all(&inst.results, &results);
    }

    pub(super) fn check(&mut self, site: FailureId, args: &[Value]) {
        let [passed, failed] = self.branch_on(args[0]);
        self.aside(failed, true, |this| this.fail(site, &args[1..]));
        self.w.enter(passed);
    }

    pub(super) fn branch(&mut self, inst: &'a Inst, rare: bool) {
        let join = self.w.block(&self.classes(&inst.results));
        let [yes, no] = self.branch_on(inst.args[0]);
        self.aside(yes, rare, |this| this.yield_to(&inst.blocks[0], join));
        self.aside(no, false, |this| this.yield_to(&inst.blocks[1], join));
        self.rejoin(inst, join);
    }

    pub(super) fn speculate(&mut self, inst: &'a Inst) {
        let (fast, slow) = (&inst.blocks[0], &inst.blocks[1]);
        let join = self.w.block(&self.classes(&inst.results));
        let conservative = self.w.block(&self.classes(&slow.params));
        self.speculations.push(Speculation { conservative, is_entered: false });
        self.w.open_scope(false);
        self.yield_to(fast, join);
        self.w.close_scope();
        if self.speculations.pop().is_some_and(|speculation| speculation.is_entered) {
            self.w.open_scope(true);
            let state = self.w.enter(conservative);
            self.set_all(&slow.params, &state);
            self.w.effect(
                &format!("add x{DEOPTIMIZATIONS}, x{DEOPTIMIZATIONS}, #1"),
                Names::default(),
            );
            self.yield_to(slow, join);
            self.w.close_scope();
        }
        self.rejoin(inst, join);
    }

    pub(super) fn guard(&mut self, inst: &'a Inst) {
        let speculation = self.speculations.last_mut().expect("a guard is in a fast block");
        speculation.is_entered = true;
        let conservative = speculation.conservative;
        let [passed, failed] = self.branch_on(inst.args[0]);
        self.aside(failed, true, |this| this.yield_to(&inst.blocks[0], conservative));
        self.w.enter(passed);
    }

    /// The loop is tested once before its first iteration, and then at the end of each.
    pub(super) fn repeat(&mut self, l: Loop<'a>) {
        let exit = self.w.block(&self.classes(&l.inst.results));
        let mask = self.governing_mask(l);
        let mut state = self.arguments(&[&[l.start], l.initial].concat());
        let may_skip = self.f.range(l.start).high >= self.f.range(l.end).low;
        let (first_mask, condition) = self.test_counter(l, state[0], mask, may_skip);
        let entry = may_skip.then(|| self.w.branch(condition, None));
        if let Some([_, skip]) = entry {
            self.aside(skip, false, |this| this.w.jump(exit, state.clone()));
        }
        self.w.open_scope(false);
        if let Some([preheader, _]) = entry {
            self.w.enter(preheader);
        }
        state.extend(first_mask);
        let (head, params) = self.w.open_loop(state);
        self.loops.push(LoopBases::default());
        self.set_all(&[l.body.params.as_slice(), mask.as_slice()].concat(), &params);
        self.mark_quiet(l);
        let ends = Ends { counter: params[0], latch: self.w.block(&self.classes(l.carried)), exit };
        let stop = self.stop(l.stop);
        if self.iteration(l.body, stop, l.next.to_vec(), ends) {
            self.latch(l, ends, head, mask);
        }
        self.loops.pop();
        self.w.close_loop();
        self.w.close_scope();
        self.rejoin(l.inst, exit);
    }

    /// A carried float is quiet if it starts so, and each iteration ends with a minimum or maximum.
    fn mark_quiet(&mut self, l: Loop<'_>) {
        for (k, &next) in l.next.iter().enumerate() {
            let is_extreme =
                self.f.def(next).is_some_and(|def| matches!(def.op, Op::Min | Op::Max));
            let is_quiet = is_extreme && self.is_known_quiet(l.initial[k]);
            self.is_quiet[l.carried[k].index()] = is_quiet;
            self.is_quiet[l.inst.results[1 + k].index()] = is_quiet;
        }
    }

    /// The mask of the lanes before the loop's end, if the body has one. One `whilelt` then makes
    /// it and tests the counter too.
    fn governing_mask(&self, l: Loop<'_>) -> Option<Value> {
        let fits = self.f.range(l.end).minus(self.f.range(l.counter)).fits(Scalar::I64);
        let remaining = self.sum(l.end).minus(&self.sum(l.counter));
        let mut masks = self.f.insts(l.body).filter(|inst| inst.op == Op::FirstLanes);
        masks.find(|inst| fits && self.sum(inst.args[0]) == remaining).map(Inst::result)
    }

    /// Makes the loop's `mask` for `counter`, and if `for_branch` sets the flags to the condition
    /// for another iteration.
    fn test_counter(
        &mut self,
        l: Loop<'_>,
        counter: VReg,
        mask: Option<Value>,
        for_branch: bool,
    ) -> (Option<VReg>, Condition) {
        let names = Names::of(&[counter]);
        if let Some(mask) = mask {
            let step = sized("whilelt pD.t, xA, xB", element_bits(self.f.ty(mask)));
            let names = names.with(b'B', self.get(l.end));
            return (Some(self.w.flagging(&step, names)), Condition::FIRST);
        }
        match self.f.int_constant(l.end) {
            _ if !for_branch => {}
            Some(end @ 0..4096) => self.w.effect(&format!("cmp xA, #{end}"), names),
            _ => {
                let names = names.with(b'B', self.get(l.end));
                self.w.effect("cmp xA, xB", names);
            }
        }
        (None, Condition::Lt)
    }

    fn latch(&mut self, l: Loop<'_>, ends: Ends, head: BlockId, mask: Option<Value>) {
        let carried = self.w.enter(ends.latch);
        let counter = self.with_operand(&Op::Add, "add xD, xA, xB", ends.counter, l.step);
        let mut state = [vec![counter], carried].concat();
        // No machine lives to count that far, and only the body can end a `while` loop.
        let is_endless = self.f.int_constant(l.start) == Some(0)
            && self.f.int_constant(l.end) == Some(i64::MAX.into())
            && self.f.int_constant(l.step) == Some(1)
            && self.w.is_jumped_to(ends.exit);
        if is_endless && mask.is_none() {
            return self.w.jump(head, state);
        }
        let (next_mask, condition) = self.test_counter(l, counter, mask, true);
        let [again, done] = self.w.branch(condition, None);
        let results = state.clone();
        state.extend(next_mask);
        self.aside(again, false, |this| this.w.jump(head, state));
        self.aside(done, false, |this| this.w.jump(ends.exit, results));
    }

    fn stop(&self, value: Value) -> Stop {
        self.f.constant(value).map_or(Stop::If(value), |known| Stop::Known(known.is_true()))
    }

    /// Selects `block`, which is the rest of an iteration, and tells whether it reaches the latch.
    /// If it ends in an `If` that settles `stop`, each arm goes straight to where it leads.
    fn iteration(&mut self, block: &'a Block, stop: Stop, next: Vec<Value>, ends: Ends) -> bool {
        let last = block.insts.last().map(|&id| self.f.inst(id));
        let (Stop::If(stop), Some(last @ &Inst { op: Op::If { rare }, .. })) = (stop, last) else {
            self.block(block);
            return self.end_iteration(stop, &next, ends);
        };
        let (condition, negated) = self.without_negation(last.args[0]);
        let (root, stop_negated) = self.without_negation(stop);
        if root != condition && !last.results.contains(&stop) {
            self.block(block);
            return self.end_iteration(Stop::If(stop), &next, ends);
        }
        self.f.insts(block).take(block.insts.len() - 1).for_each(|inst| self.inst(inst));
        let mut goes_on = false;
        for ((entry, arm), taken) in
            self.branch_on(last.args[0]).into_iter().zip(&last.blocks).zip([true, false])
        {
            let inside = |value: Value| {
                let position = last.results.iter().position(|&result| result == value);
                position.map_or(value, |position| arm.yields[position])
            };
            let stop = if root == condition {
                Stop::Known(taken ^ negated ^ stop_negated)
            } else {
                self.stop(inside(stop))
            };
            let next = next.iter().map(|&value| inside(value)).collect();
            let cold = (rare && taken) || matches!(stop, Stop::Known(true));
            goes_on |= self.aside(entry, cold, |this| this.iteration(arm, stop, next, ends));
        }
        goes_on
    }

    fn end_iteration(&mut self, stop: Stop, next: &[Value], ends: Ends) -> bool {
        match stop {
            Stop::Known(true) => {
                let results = [vec![ends.counter], self.arguments(next)].concat();
                self.w.jump(ends.exit, results);
                false
            }
            Stop::Known(false) => {
                let carried = self.arguments(next);
                self.w.jump(ends.latch, carried);
                true
            }
            Stop::If(stop) => {
                let [stopped, going] = self.branch_on(stop);
                self.aside(stopped, true, |this| this.end_iteration(Stop::Known(true), next, ends));
                self.aside(going, false, |this| this.end_iteration(Stop::Known(false), next, ends))
            }
        }
    }
}
