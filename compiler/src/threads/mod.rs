//! `#pragma parallel`: loop parallelization by outlining.
//!
//! ```text
//! for i in 0..n { s += f(x[i]) }
//!     =>   task(start, end, s) { for i in start..end { s += f(x[i]) }; s }
//!          if n is small { s = task(0, n, s) } else { for c in chunks, on threads { s += task(c.start, c.end, 0) } }
//! ```
//!
//! A kernel with a parallel loop becomes a *driver* and its *tasks*. Each parallel loop is a task, and
//! so is each run of other loops. Tasks go through the rest of the pipeline as kernels do, so no later
//! pass knows of threads, and a task's scratch arrays are on the stack of the thread that runs it.
//! The driver keeps the scalar code between them and the loops around them, and is only legalized.
//!
//! Every rounding is settled beforehand. Of parallel loops within each other, all are proved
//! independent, and the outermost is split.

mod allocations;
mod chunks;
mod proof;
mod task;
mod work;

use dslc_dsl::{LoopHints, Unroll, Vectorize};
use rustc_hash::FxHashMap;

use self::allocations::Lent;
use self::proof::Proof;
use self::task::Outliner;
use crate::ir::*;
use crate::report::{Obstacle, Remark, Report, Verdict};
use crate::runner::Runner;
use crate::target::Target;
use crate::{legalize, passes};

/// Whether every parallel loop of `f` is proved.
pub fn are_independent(f: &Function) -> bool {
    proof::prove_all(f, &mut Report::default()).is_some()
}

/// The driver, if `f` has a parallel loop and every one is proved.
pub fn outline(f: &Function, target: &Target, report: &mut Report) -> Option<Function> {
    let proofs = f.has_parallel_loop().then(|| proof::prove_all(f, report))??;
    let mut pairs = f.aliasing.pairs().to_vec();
    pairs.retain(|pair| proofs.values().all(|proof| !proof.spoiled.contains(pair)));
    let lent = &Lent::find(f);
    let outliner = Outliner::new(f, lent, pairs.clone());
    let rw = Rewriter::new(f);
    let mut driver = Driver { rw, target, report, proofs, lent, outliner, loop_depth: 0 }.run();
    driver.aliasing = Aliasing::InPlace(pairs);
    Some(driver)
}

/// Once the tasks are compiled.
pub fn finish_driver(run: &mut Runner<'_>) {
    let f = &mut run.function;
    let mut pairs = f.aliasing.pairs().to_vec();
    pairs.retain(|pair| {
        f.tasks
            .iter()
            .all(|task| !task.array(pair.1).is_mutable() || task.aliasing.pairs().contains(pair))
    });
    f.aliasing = Aliasing::InPlace(pairs);
    run.target = run.target.for_driver();
    run.optional("remove_dead_code", |f, _| passes::remove_dead_code::run(f));
    legalize::stage(run);
}

struct Driver<'a, 'r> {
    rw: Rewriter<'a>,
    target: &'r Target,
    report: &'r mut Report,
    /// By each parallel loop's counter.
    proofs: FxHashMap<Value, Proof>,
    lent: &'a Lent,
    outliner: Outliner<'a>,
    loop_depth: u32,
}

impl<'a> Rewrite<'a> for Driver<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let (f, facts) = (self.rw.source, self.outliner.facts.len());
        self.rw.set_all(&block.params, args);

        let lent = self.lent;
        let needs_driver = |inst: &Inst| lent.needs_driver(f, inst);
        let needs_task = |inst: &&Inst| {
            f.parts(inst).any(|part| {
                part.as_loop().is_some()
                    || part.op.array().is_some_and(|array| lent.is_left_to_tasks(f, array))
            })
        };
        let insts: Vec<&Inst> = f.insts(block).collect();
        for stretch in insts.split_inclusive(|inst| needs_driver(inst)) {
            let (serial, last) = stretch
                .split_at(stretch.len() - usize::from(needs_driver(stretch[stretch.len() - 1])));
            let end = serial.iter().rposition(needs_task).map_or(0, |last| last + 1);
            let start = serial.iter().position(needs_task).unwrap_or(0);
            self.keep(&serial[..start]);
            self.call_serial(&serial[start..end]);
            self.keep(&serial[end..]);
            last.iter().for_each(|inst| dslc_dsl::limits::with_stack(|| self.inst(inst)));
        }
        self.outliner.facts.truncate(facts);
        self.rw.get_all(&block.yields)
    }

    /// `inst` needs the driver.
    fn inst(&mut self, inst: &'a Inst) {
        let Some(l) = inst.as_loop() else { return self.copy(inst) };
        if inst.parallel_pragma().is_some() {
            return self.split(l);
        }
        let reason = Obstacle::HoldsParallelLoop.at(inst.span);
        if demands_anything(&l.info.pragmas) {
            self.report.refuse(l, reason.clone());
        }
        self.report.verdict(l.id(), Verdict::Scalar { reason, interleave: 1 });
        self.loop_depth += 1;
        self.copy(inst);
        self.loop_depth -= 1;
    }
}

fn demands_anything(hints: &LoopHints) -> bool {
    let is_count = |unroll| matches!(unroll, Some(Unroll::Full | Unroll::Count(2..)));
    hints.vectorize.is_some_and(|it| it != Vectorize::Disable)
        || [hints.interleave, hints.predicate, hints.distribute].contains(&Some(true))
        || is_count(hints.unroll)
        || hints.unroll_and_jam.is_some_and(|jam| jam != Unroll::Disable)
}

impl<'a> Driver<'a, '_> {
    fn keep(&mut self, insts: &[&'a Inst]) {
        for &inst in insts {
            self.rw.copy(inst);
            self.outliner.facts.extend(matches!(inst.op, Op::Require(_)).then_some(inst));
        }
    }

    /// The driver repeats the pure operations among `insts`, so that later tasks can repeat them too.
    fn call_serial(&mut self, insts: &[&'a Inst]) {
        let Some(first) = insts.first() else { return };
        let (task, results) = self.outliner.serial(insts, self.loop_depth == 0);
        self.rw.stand_at(first);
        let made = task.add_to(&mut self.rw).call(&mut self.rw.b, &[]);
        for (&result, &new) in results.iter().zip(&made) {
            self.rw.b.assume(new, self.rw.source.range(result));
            self.rw.set(result, new);
        }
        insts.iter().filter(|inst| inst.op.is_pure()).for_each(|inst| self.rw.copy(inst));
    }

    fn split(&mut self, l: Loop<'a>) {
        let (f, proof) = (self.rw.source, &self.proofs[&l.counter]);
        self.rw.stand_at(l.inst);
        let task = self.outliner.parallel(l).add_to(&mut self.rw);
        let from = chunks::run_loop(&mut self.rw, l, proof, &task, self.target);
        self.report.remark(l.id(), l.inst.span, Remark::Parallel { from });
        if proof.has_tests() {
            self.report.remark(l.id(), l.inst.span, Remark::TestsIndependence);
        }
        for inner in f.loops(l.body).filter(|inner| inner.info.pragmas.parallel.is_some()) {
            self.report.remark(inner.id(), inner.inst.span, Remark::InsideParallelLoop);
        }
    }
}
