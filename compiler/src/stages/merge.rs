//! Plain fusion of two stages at every level, after which what the first stores reaches the second in
//! registers.
//!
//! ```text
//! for y { for x { a[y, x] = f(y, x) } }  for y { for x { b[y, x] = a[y, x] * a[y, x] } }
//!     =>   for y { for x { a[y, x] = f(y, x); b[y, x] = a[y, x] * a[y, x] } }
//! ```
//!
//! The nests are perfect, have the same ranges, carry nothing and share a dynamic array. The merged nest
//! is built first, and is kept if none of its iterations depends on another.

use std::ptr;

use super::survey::{count_uses, only_loop_in, runs, uses};
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::*;
use crate::loops::has_stop;
use crate::report::{Obstacle, Report, Verdict};

/// A larger body would spill its values.
const LARGEST: usize = 200;

pub fn first_pair(f: &Function, report: &mut Report) -> Option<Function> {
    let use_counts = f.use_counts();
    let pairs = runs(f).flat_map(|run| {
        let stages: Vec<_> = f.insts(run).filter_map(Inst::as_loop).collect();
        let pairs = stages.windows(2).map(|pair| [pair[0], pair[1]]);
        Vec::from_iter(pairs.filter(|&pair| gains(f, run, pair)))
    });
    pairs.filter(|&pair| use_counts[pair[0].inst.result().index()] == 0).find_map(|pair| {
        let levels = levels(f, pair)?;
        let mut merger = Merger { rw: Rewriter::new(f), levels: &levels, counter: None };
        let merged = merger.run();
        let l = merged.loops(&merged.body).find(|l| Some(l.counter) == merger.counter)?;
        let polynomials = Polynomials::new(&merged);
        let accesses = Accesses::of(&merged, &polynomials, l).without_tests();
        let (dependences, tests) = accesses.dependences().ok()?;
        (tests.is_empty() && dependences.iter().all(|it| it.carrier().is_none())).then_some(())?;
        for [first, second] in &levels {
            let reason = Obstacle::Fused { line: first.inst.span.line }.at(first.inst.span);
            report.verdict(second.id(), Verdict::Scalar { reason, interleave: 1 });
        }
        Some(merged.clone())
    })
}

fn gains(f: &Function, run: &Block, [first, second]: [Loop<'_>; 2]) -> bool {
    let is_dynamic = |array: ArrayId| f.array(array).storage == Storage::Dynamic;
    let uses_in = |l: Loop<'_>, array| f.walk(l.body).filter(|inst| uses(inst, array)).count();
    let written = |l: Loop<'_>| Vec::from_iter(f.walk(l.body).filter_map(|inst| inst.op.writes()));
    let shares = f
        .walk(first.body)
        .filter_map(|inst| inst.op.array())
        .any(|array| is_dynamic(array) && uses_in(second, array) > 0);
    // A nest that stores both results and what later stages need could not run in strips.
    let needed_later = |&array: &ArrayId| {
        is_dynamic(array)
            && count_uses(f, run, array) > uses_in(first, array) + uses_in(second, array)
    };
    let all = [written(first), written(second)].concat();
    let is_mixed = all.iter().any(needed_later) && !all.iter().all(|&array| is_dynamic(array));
    shares && !is_mixed && f.walk(first.body).chain(f.walk(second.body)).nth(LARGEST).is_none()
}

/// The loops of both nests from the outermost in, if they match.
fn levels<'a>(f: &'a Function, stages: [Loop<'a>; 2]) -> Option<Vec<[Loop<'a>; 2]>> {
    let mut levels = vec![stages];
    loop {
        let pair @ [first, second] = *levels.last()?;
        let is_plain =
            |l: &Loop<'_>| l.is_unconstrained() && l.carried.is_empty() && !has_stop(f, *l);
        ([first.start, first.end] == [second.start, second.end] && pair.iter().all(is_plain))
            .then_some(())?;
        if pair.iter().all(|l| f.loops(l.body).next().is_none()) {
            return Some(levels);
        }
        levels.push([only_loop_in(f, first)?, only_loop_in(f, second)?]);
    }
}

struct Merger<'a, 'l> {
    rw: Rewriter<'a>,
    levels: &'l [[Loop<'a>; 2]],
    /// Of the merged nest.
    counter: Option<Value>,
}

impl<'a> Rewrite<'a> for Merger<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let [first, second] = self.levels[0];
        if ptr::eq(inst, second.inst) {
            self.counter = Some(merge(&mut self.rw, self.levels));
        } else if !ptr::eq(inst, first.inst) {
            self.copy(inst);
        }
    }
}

/// Gives the counter of the outermost loop. What follows an inner loop does nothing, and is left out.
fn merge<'a>(rw: &mut Rewriter<'a>, levels: &[[Loop<'a>; 2]]) -> Value {
    let pair @ [first, second] = levels[0];
    let header = rw.header(first);
    let counter = rw.b.open_loop(&header)[0];
    for l in pair {
        rw.set(l.counter, counter);
        rw.source
            .insts(l.body)
            .take_while(|inst| inst.as_loop().is_none())
            .for_each(|inst| rw.copy(inst));
    }
    if levels.len() > 1 {
        merge(rw, &levels[1..]);
    }
    rw.stand_at(first.inst);
    let stop = rw.b.bool(false);
    let results = rw.b.close_loop(*first.info, &header, vec![stop]);
    rw.set_all(&second.inst.results, &results);
    counter
}
