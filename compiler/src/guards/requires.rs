//! Loop-invariant code motion for `require`.
//!
//! ```text
//! for i in 0..n { require k > 0; .. }   =>   require k > 0 || n <= 0; for i in 0..n { .. }
//! ```
//!
//! It moves only if no store, check or branch comes before it in the first iteration, so the same
//! error arises with the same memory.

use rustc_hash::FxHashSet;

use crate::analysis::invariance::Levels;
use crate::ir::{Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter};
use crate::loops::Formulas;

pub fn has_any_in_a_loop(f: &Function) -> bool {
    let loops = f.walk(&f.body).filter_map(Inst::as_loop);
    loops.flat_map(|lp| f.insts(lp.body)).any(|inst| matches!(inst.op, Op::Require(_)))
}

pub fn hoist(f: &Function) -> Function {
    let (rw, levels) = (Rewriter::new(f), Levels::new(f));
    Hoist { rw, levels, depth: 0, hoisted: FxHashSet::default() }.run()
}

struct Hoist<'a> {
    rw: Rewriter<'a>,
    levels: Levels,
    depth: u32,
    /// By address.
    hoisted: FxHashSet<*const Inst>,
}

impl<'a> Rewrite<'a> for Hoist<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.as_loop() {
            Some(lp) if lp.info.role == LoopRole::Conservative => self.rw.copy(inst),
            Some(lp) => {
                self.hoist_from(lp);
                self.depth += 1;
                self.copy(inst);
                self.depth -= 1;
            }
            None if self.hoisted.contains(&std::ptr::from_ref(inst)) => {}
            None => self.copy(inst),
        }
    }
}

impl<'a> Hoist<'a> {
    /// Follows the first iteration of `outer`, and of the loops that it begins with, up to the
    /// first thing that it does.
    fn hoist_from(&mut self, outer: Loop<'a>) {
        let source = self.rw.source;
        let mut formulas = Formulas::new(&mut self.rw, outer.body);
        let (mut entered, mut insts) = (vec![outer], source.insts(outer.body));
        while let Some(inst) = insts.next() {
            let is_invariant = |args: &[_]| args.iter().all(|&x| self.levels.of(x) <= self.depth);
            match (&inst.op, inst.as_loop()) {
                (_, Some(inner)) if is_invariant(&[inner.start, inner.end]) => {
                    entered.push(inner);
                    insts = source.insts(inner.body);
                }
                (Op::Require(_), _) if is_invariant(&inst.args) => {
                    if !self.hoisted.insert(inst) {
                        continue;
                    }
                    formulas.rw.stand_at(inst);
                    let mut args: Vec<_> =
                        inst.args.iter().map(|&x| formulas.invariant(x)).collect();
                    for lp in &entered {
                        let bounds = [lp.end, lp.start].map(|bound| formulas.invariant(bound));
                        let is_empty = formulas.rw.b.op(Op::Le, &bounds);
                        args[0] = formulas.or(args[0], is_empty);
                    }
                    formulas.rw.b.effect(inst.op.clone(), &args);
                }
                (op, _) if op.is_pure() || op.reads().is_some() => {}
                _ => return,
            }
        }
    }
}
