//! Loop collapsing. Makes one loop of a perfect nest that walks through its arrays without a gap.
//!
//! ```text
//! for y in 0..h { for x in 0..w { s += a[y * w + x]; } }   =>   for t in 0..h * w { s += a[t]; }
//! ```
//!
//! The rows then share one tail and one horizontal step, and iterations keep their order. The
//! counters may be used for positions alone. A nest whose rows touch each other's elements is left to
//! be scheduled, as is one with a loop of unknown length inside.

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_small_nest;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Loop, LoopInfo, Op, Rewrite, Rewriter, Type, Value};
use crate::loops::has_stop;
use crate::report::{Obstacle, Report, Verdict};
use crate::vectorize::prepare::unchecked_loops;

/// A position that moves by no more than this cannot wrap around back into its array.
const MAX_PACE: u64 = 1 << 10;

pub fn collapse_nests(f: &Function, report: &mut Report) -> Option<Function> {
    let mut roots = unchecked_loops(f);
    roots.retain(|&l| is_small_nest(f, l) && is_plain(f, l));
    if roots.is_empty() {
        return None;
    }
    let (polynomials, uses) = (Polynomials::new(f), f.use_counts());
    let longest = |root| {
        let mut nest = Vec::from_iter(std::iter::successors(Some(root), |&outer| {
            perfectly_nested(f, &uses, root, outer)
        }));
        while nest.len() > 1 && !is_contiguous(f, &polynomials, &nest) {
            nest.pop();
        }
        (nest.len() > 1).then_some((root.counter, nest))
    };
    let nests: FxHashMap<_, _> = roots.into_iter().filter_map(longest).collect();
    (!nests.is_empty()).then(|| Collapse { rw: Rewriter::new(f), nests, report }.run())
}

fn is_plain(f: &Function, l: Loop<'_>) -> bool {
    l.is_unconstrained()
        && !has_stop(f, l)
        && f.int_constant(l.step) == Some(1)
        && !l.info.directives.stays_scalar
        && !l.info.rounds_accumulator
}

/// The loop that ends the body of `outer`, if only arithmetic comes before it, its bounds are fixed
/// in `root`, and the two hand their carried values straight to each other.
fn perfectly_nested<'a>(
    f: &'a Function,
    uses: &[u32],
    root: Loop<'a>,
    outer: Loop<'a>,
) -> Option<Loop<'a>> {
    let mut insts = f.insts(outer.body).rev();
    let inner = insts.next()?.as_loop()?;
    let is_perfect = is_plain(f, inner)
        && insts.all(|inst| inst.op.is_pure() && inst.blocks.is_empty())
        && [inner.start, inner.end].iter().all(|&bound| !f.is_inside(bound, root.body))
        && inner.initial == outer.carried
        && inner.inst.results[1..] == *outer.next
        && outer.carried.iter().all(|carried| uses[carried.index()] == 1);
    is_perfect.then_some(inner)
}

/// The loads and stores whose positions follow from the counters, unless those have other uses.
fn walking_accesses<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    nest: &[Loop<'a>],
) -> Option<Vec<(&'a Inst, Polynomial)>> {
    let mut derived: FxHashSet<Value> = nest.iter().map(|l| l.counter).collect();
    let is_counter = |atom: Value| nest.iter().any(|l| l.counter == atom);
    let mut accesses = Vec::new();
    for inst in f.walk(nest[0].body) {
        let is_derived = |value: &Value| derived.contains(value);
        match inst.op {
            _ if !inst.args.iter().any(is_derived) => {}
            Op::Add | Op::Sub | Op::Mul | Op::Shl if f.ty(inst.result()) == Type::INDEX => {
                derived.insert(inst.result());
            }
            Op::Load(_) | Op::Store(_) if !inst.args[1..].iter().any(is_derived) => {
                let position = polynomials.of(inst.args[0]);
                position.atoms().all(|atom| is_counter(atom) || !is_derived(&atom)).then_some(())?;
                accesses.push((inst, position));
            }
            _ => return None,
        }
    }
    let blocks = f.walk(nest[0].body).flat_map(|inst| &inst.blocks);
    let escapes = blocks.flat_map(|block| &block.yields).any(|value| derived.contains(value));
    (!escapes).then_some(accesses)
}

/// Whether each position goes on in the next row just where it would have gone in a longer one.
fn is_contiguous(f: &Function, polynomials: &Polynomials<'_>, nest: &[Loop<'_>]) -> bool {
    let &[.., rows, last] = nest else { return false };
    let Some(accesses) = walking_accesses(f, polynomials, nest) else { return false };
    let slope = |position: &Polynomial, l: Loop<'_>| Some(position.linear_in(l.counter)?.0);
    let pace = |position: &Polynomial| slope(position, last)?.as_constant();
    let goes_on = |position: &Polynomial| {
        nest.windows(2).all(|pair| {
            let extent = &polynomials.of(pair[1].end) - &polynomials.of(pair[1].start);
            let [outer, inner] = [pair[0], pair[1]].map(|l| slope(position, l));
            outer.zip(inner).is_some_and(|(outer, inner)| outer == &inner * &extent)
        })
    };
    let keeps_to_row = |(inst, position): &(&Inst, Polynomial)| {
        let others = accesses.iter().filter(|(other, _)| other.op.array() == inst.op.array());
        others.map(|(_, other)| other - position).all(|gap| match inst.op {
            Op::Store(_) => gap
                .as_constant()
                .zip(pace(position))
                .is_some_and(|(gap, pace)| gap.unsigned_abs() < pace.unsigned_abs()),
            _ => Some(gap) != slope(position, rows),
        })
    };
    // Each iteration touches an element of its own, so their number fits an index.
    let bounds_count = |(inst, position): &(&Inst, Polynomial)| {
        f.insts(last.body).any(|statement| std::ptr::eq(statement, *inst))
            && pace(position).is_some_and(|pace| (1..=MAX_PACE).contains(&pace.unsigned_abs()))
            && position.atoms().all(|atom| {
                !f.is_inside(atom, nest[0].body) || nest.iter().any(|l| l.counter == atom)
            })
    };
    let is_constant =
        |l: Loop<'_>| f.constant(l.start).and(f.constant(l.end)).is_some() && !has_stop(f, l);
    f.loops(last.body).all(is_constant)
        && accesses.iter().all(|(_, position)| pace(position).is_some() && goes_on(position))
        && accesses.iter().all(keeps_to_row)
        && accesses.iter().any(bounds_count)
}

struct Collapse<'a, 'r> {
    rw: Rewriter<'a>,
    /// By the counter of the outermost loop.
    nests: FxHashMap<Value, Vec<Loop<'a>>>,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Collapse<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.as_loop().and_then(|l| self.nests.remove(&l.counter)) {
            Some(nest) => self.collapse(&nest),
            None => self.copy(inst),
        }
    }
}

impl<'a> Collapse<'a, '_> {
    /// The outer counters stay at their starts, and the last one runs on past its end.
    fn collapse(&mut self, nest: &[Loop<'a>]) {
        let (&last, outer) = nest.split_last().expect("a nest has loops");
        let (rw, root) = (&mut self.rw, nest[0]);
        let mut count = rw.b.index(1);
        for l in nest {
            let [start, end] = [l.start, l.end].map(|bound| rw.get(bound));
            let reached = rw.b.op(Op::Max, &[start, end]);
            let trips = rw.b.op(Op::Sub, &[reached, start]);
            count = rw.b.op(Op::Mul, &[count, trips]);
            rw.set(l.counter, start);
        }
        for l in outer {
            let before = rw.source.insts(l.body).filter(|inst| inst.as_loop().is_none());
            before.for_each(|inst| rw.copy(inst));
            let reason = Obstacle::Collapsed { line: last.inst.span.line }.at(l.inst.span);
            self.report.verdict(l.id(), Verdict::Scalar { reason, interleave: 1 });
        }
        // This changes no value, but tells later proofs that the product has not wrapped.
        let range = [rw.b.index(0), rw.b.op_int(Op::And, count, i64::MAX.into())];
        let (header, start) = (rw.header(root).over(range), rw.get(last.start));
        let mut params = rw.b.open_loop(&header);
        params[0] = rw.b.op(Op::Add, &[start, params[0]]);
        let yields = rw.inline(last.body, &params);
        let expected = nest.iter().map(|l| l.info.expected_trips);
        let info = LoopInfo {
            is_independent: nest.iter().all(|l| l.info.is_independent),
            expected_trips: expected.reduce(|a, b| a?.checked_mul(b?)).flatten(),
            ..*last.info
        };
        rw.stand_at(last.inst);
        let results = rw.b.close_loop(info, &header, yields);
        rw.set_all(&root.inst.results, &results);
        let bounds = rw.get_all(&[root.start, root.end]);
        let reached = rw.b.op(Op::Max, &bounds);
        rw.set(root.inst.results[0], reached);
    }
}
