//! Loop fusion: neighbouring innermost loops over one range become one, where that is cheaper.
//!
//! ```text
//! for i in 0..n { r[i] -= a * q[i] }  for i in 0..n { s += r[i] * r[i] }
//!     =>   for i in 0..n { t = r[i] - a * q[i]; r[i] = t; s += t * t }
//! ```
//!
//! The fused loop is built first. It is legal if no dependence in it leads from a statement of the
//! second loop to one of the first. Loops with checks or exits are not fused, and none is shifted.

use rustc_hash::FxHashSet;

use super::candidates::is_innermost;
use super::price::Price;
use super::tidied;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Block, Function, Inst, Interval, Loop, LoopInfo, Rewrite, Rewriter, Value};
use crate::legalize::Pricer;
use crate::loops::{can_afford_version, has_stop};
use crate::report::{Obstacle, Report, Verdict};
use crate::vectorize::isolate::Isolated;
use crate::vectorize::prepare::unchecked_loops;

/// Each attempt copies the kernel, so there are few.
const MOST_ATTEMPTS: usize = 12;
/// The fused loop must win by this much, since it walks more arrays at once.
const MARGIN: f32 = 0.9;

pub fn fuse_loops(f: &Function, pricer: &mut Pricer<'_>, report: &mut Report) -> Option<Function> {
    let (mut latest, mut refused): (Option<Function>, usize) = (None, 0);
    for _ in 0..MOST_ATTEMPTS {
        let f = latest.as_ref().unwrap_or(f);
        let Some(pair) = neighbours(f).into_iter().nth(refused) else { break };
        match pair.fused(f, pricer) {
            Some(fused) => {
                let span = pair.first.inst.span;
                let reason = Obstacle::Fused { line: span.line }.at(span);
                report.verdict(pair.second.id(), Verdict::Scalar { reason, interleave: 1 });
                latest = Some(fused);
            }
            None => refused += 1,
        }
    }
    latest
}

/// Two loops with only arithmetic between them.
struct Neighbours<'a> {
    first: Loop<'a>,
    second: Loop<'a>,
    /// What of that needs the first loop's results, and so waits for the fused loop.
    deferred: Vec<&'a Inst>,
}

fn neighbours(f: &Function) -> Vec<Neighbours<'_>> {
    let unchecked: FxHashSet<Value> = unchecked_loops(f).iter().map(|l| l.counter).collect();
    let is_open = |l: &Loop<'_>| {
        unchecked.contains(&l.counter)
            && l.is_unconstrained()
            && !l.info.directives.stays_scalar
            && !l.id().is_edge
            && !has_stop(f, *l)
            && is_innermost(f, *l)
            && can_afford_version(f, *l)
    };
    let mut found = Vec::new();
    for block in f.walk(&f.body).flat_map(|inst| &inst.blocks).chain([&f.body]) {
        let impure = f.insts(block).enumerate().filter(|(_, inst)| !inst.op.is_pure());
        let loops: Vec<_> =
            impure.map(|(place, inst)| (place, inst.as_loop().filter(is_open))).collect();
        for pair in loops.windows(2) {
            if let [(from, Some(first)), (to, Some(second))] = *pair {
                found.extend(Neighbours::new(f, [first, second], block, from + 1..to));
            }
        }
    }
    found
}

impl<'a> Neighbours<'a> {
    fn new(
        f: &'a Function,
        [first, second]: [Loop<'a>; 2],
        block: &'a Block,
        between: std::ops::Range<usize>,
    ) -> Option<Self> {
        let (mut waiting, mut deferred) = (FxHashSet::from_iter(&first.inst.results), Vec::new());
        for inst in block.insts[between].iter().map(|&id| f.inst(id)) {
            if inst.args.iter().any(|arg| waiting.contains(arg)) {
                waiting.extend(&inst.results);
                deferred.push(inst);
            }
        }
        let arrays = |l: Loop<'a>| f.walk(l.body).filter_map(|inst| inst.op.array());
        let mut uses = second.inst.uses().chain(f.walk(second.body).flat_map(Inst::uses));
        let may_gain = [first.start, first.end] == [second.start, second.end]
            && !uses.any(|value| waiting.contains(&value))
            && arrays(first).any(|array| arrays(second).any(|other| other == array));
        may_gain.then_some(Self { first, second, deferred })
    }

    /// `f` with the two as one, if that is legal and cheaper.
    fn fused(&self, f: &'a Function, pricer: &mut Pricer<'_>) -> Option<Function> {
        let mut fuser = Fuser { rw: Rewriter::new(f), pair: self, built: None };
        let (fused, (counter, boundary)) = (fuser.run(), fuser.built?);
        let l = fused.loops(&fused.body).find(|l| l.counter == counter)?;
        keeps_order(&fused, l, boundary).then_some(())?;
        let mut price =
            |f: &Function, l| Price::of(&tidied(Isolated::new(f, l).function), pricer).cycles;
        (price(&fused, l) < MARGIN * (price(f, self.first) + price(f, self.second)))
            .then(|| tidied(fused))
    }
}

/// Whether no iteration of `l` depends on what an earlier one does from its access number `boundary` on.
fn keeps_order(f: &Function, l: Loop<'_>, boundary: usize) -> bool {
    let polynomials = Polynomials::new(f);
    let accesses = Accesses::of(f, &polynomials, l).without_tests();
    let (firsts, seconds) = accesses.all.split_at(boundary);
    // Arrays that a C caller may pass as one count as one, so that such calls stay fast.
    let mut pairs = firsts.iter().flat_map(|a| seconds.iter().map(move |b| [a, b]));
    pairs.all(|[a, b]| {
        let may_conflict =
            b.writes && f.aliasing.may_alias(a.array, b.array) || a.writes && a.array == b.array;
        !may_conflict || !accesses.may_meet_within(l, [a, b], &[Interval::at_most(-1)])
    })
}

struct Fuser<'p, 'a> {
    rw: Rewriter<'a>,
    pair: &'p Neighbours<'a>,
    /// The fused loop's counter, and how many of its accesses are the first loop's.
    built: Option<(Value, usize)>,
}

impl<'a> Rewrite<'a> for Fuser<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let &Neighbours { first, second, ref deferred } = self.pair;
        if std::ptr::eq(inst, first.inst) || deferred.iter().any(|&later| std::ptr::eq(inst, later))
        {
            return;
        } else if !std::ptr::eq(inst, second.inst) {
            return self.copy(inst);
        }
        let (rw, own) = (&mut self.rw, first.body.params.len());
        let mut header = rw.header(first);
        header.add_carried(rw.get_all(second.initial));
        let params = rw.b.open_loop(&header);
        let mut yields = rw.inline(first.body, &params);
        yields.extend(&rw.inline(second.body, &[&params[..1], &params[own..]].concat())[1..]);
        rw.stand_at(first.inst);
        let results =
            rw.b.close_loop(LoopInfo { is_independent: false, ..*first.info }, &header, yields);
        rw.set_all(&first.inst.results, &results);
        rw.set_all(&second.inst.results, &[&results[..1], &results[own..]].concat());
        deferred.iter().for_each(|later| rw.copy(later));
        let accesses = rw.source.walk(first.body).filter(|inst| inst.op.accesses().is_some());
        self.built = Some((params[0], accesses.count()));
    }
}
