//! Redundant check elimination and correlated value propagation.
//!
//! ```text
//! for i in 0..x.len() { check i < x.len(); min(i, x.len()) }   =>   for i in 0..x.len() { i }
//! ```
//!
//! The facts are the inequalities that enclosing loops, branches and earlier checks give. They also
//! fold comparisons, branches, selects, `min`, `max`, `abs` and a ring buffer's `%`. Only scalar
//! integers are reasoned about, and what cannot be shown stays.

use super::remarks::Remarks;
use crate::analysis::facts::{Facts, Literal};
use crate::ir::{Block, Function, Inst, LoopId, Op, Rewrite, Rewriter, Type, Value};
use crate::report::CheckOutcome;

pub fn prove(f: &Function, remarks: &mut Remarks) -> Function {
    let (rw, facts, tested) = (Rewriter::new(f), Facts::new(f), tested_values(f));
    let mut pass = Prove { rw, facts, tested, remarks, innermost: None, may_wrap: f.may_wrap };
    let mut proved = pass.run();
    proved.may_wrap = pass.may_wrap;
    proved
}

/// Whether each value has a use other than in a check.
pub fn tested_values(f: &Function) -> Vec<bool> {
    let mut tested = vec![false; f.value_count()];
    let uses = f.walk(&f.body).filter(|inst| !inst.op.may_exit()).flat_map(Inst::uses);
    uses.chain(f.body.yields.iter().copied()).for_each(|value| tested[value.index()] = true);
    tested
}

struct Prove<'a> {
    rw: Rewriter<'a>,
    facts: Facts<'a>,
    tested: Vec<bool>,
    remarks: &'a mut Remarks,
    innermost: Option<LoopId>,
    may_wrap: bool,
}

impl<'a> Rewrite<'a> for Prove<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(lp) = inst.as_loop() {
            let (mark, outer) = (self.facts.mark(), self.innermost.replace(lp.id()));
            self.facts.enter(lp);
            self.copy(inst);
            self.facts.forget(mark);
            self.innermost = outer;
            return;
        }
        match inst.op {
            Op::Check(_) | Op::Require(_) => self.check(inst),
            Op::If { .. } => self.branch(inst),
            _ => match self.simpler(inst) {
                Some(value) => self.rw.set(inst.result(), value),
                None => self.copy(inst),
            },
        }
    }
}

impl<'a> Prove<'a> {
    fn check(&mut self, inst: &'a Inst) {
        let passes = Literal::new(inst.args[0], true);
        let condition = self.rw.get(inst.args[0]);
        if self.rw.b.int_constant(condition) != Some(1) && !self.facts.implies(passes) {
            self.copy(inst);
        } else if let Op::Check(_) = inst.op {
            self.may_wrap |= self.facts.orders_wrapped(inst.args[0]);
            if let Some(id) = self.innermost {
                self.remarks.add(self.rw.source, id, inst, CheckOutcome::Proved);
            }
        }
        self.facts.assume(passes);
    }

    fn branch(&mut self, inst: &'a Inst) {
        if let Some(taken) = self.decide(inst.args[0]) {
            let results = self.inline(&inst.blocks[usize::from(!taken)], &[]);
            return self.rw.set_all(&inst.results, &results);
        }
        let condition = self.rw.get(inst.args[0]);
        let blocks = vec![self.side(inst, true), self.side(inst, false)];
        let results = self.rw.control_like(inst, &[condition], blocks);
        self.rw.set_all(&inst.results, &results);
    }

    fn side(&mut self, branch: &'a Inst, taken: bool) -> Block {
        let mark = self.facts.mark();
        self.facts.assume(Literal::new(branch.args[0], taken));
        let block = self.block(&branch.blocks[usize::from(!taken)]);
        self.facts.forget(mark);
        block
    }

    fn decide(&mut self, condition: Value) -> Option<bool> {
        let copy = self.rw.get(condition);
        let folded = self.rw.b.constant(copy).map(|number| number.is_true());
        folded.or_else(|| self.facts.decide(condition))
    }

    /// What the facts make of the result of `inst`.
    fn simpler(&mut self, inst: &Inst) -> Option<Value> {
        let &[result] = inst.results.as_slice() else { return None };
        let ty = self.rw.source.ty(result);
        match (&inst.op, inst.args.as_slice()) {
            _ if ty.is_vector() || !self.tested[result.index()] => None,
            (Op::Select, &[condition, yes, no]) => {
                self.decide(condition).map(|taken| self.rw.get(if taken { yes } else { no }))
            }
            _ if ty == Type::BOOL => {
                self.facts.comparison(result)?;
                self.facts.decide(result).map(|truth| self.rw.b.bool(truth))
            }
            _ if !ty.elem().is_int() => None,
            (Op::Min | Op::Max, &[a, b]) => {
                let excess = &self.facts.value(b) - &self.facts.value(a);
                let is_ascending = self.facts.proves(&excess);
                (is_ascending || self.facts.proves(&-&excess))
                    .then(|| self.rw.get(if is_ascending == (inst.op == Op::Min) { a } else { b }))
            }
            (Op::Abs, &[a]) => {
                let signed = self.facts.value(a);
                let (copy, is_positive) = (self.rw.get(a), self.facts.proves(&signed));
                (is_positive || self.facts.proves(&-&signed))
                    .then(|| if is_positive { copy } else { self.rw.b.op(Op::Neg, &[copy]) })
            }
            (Op::Rem, &[dividend, divisor]) => self.remainder(dividend, divisor),
            _ => None,
        }
    }

    /// A position in a ring buffer, before it wraps or after it has wrapped once.
    fn remainder(&mut self, dividend: Value, divisor: Value) -> Option<Value> {
        let (a, n) = (self.facts.value(dividend), self.facts.value(divisor));
        let mut is_remainder = |x| self.facts.proves(x) && self.facts.proves(&x.below(&n));
        let wrapped = &a - &n;
        if is_remainder(&a) {
            return Some(self.rw.get(dividend));
        }
        is_remainder(&wrapped).then(|| {
            let args = self.rw.get_all(&[dividend, divisor]);
            self.rw.b.op(Op::Sub, &args)
        })
    }
}
