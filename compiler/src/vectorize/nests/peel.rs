//! Loop peeling: takes out of an inner loop the few iterations that would keep vectors from the rest of it.

use rustc_hash::FxHashMap;

use super::candidates::is_innermost;
use super::windows::only_reduces;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Value};
use crate::loops::{Part, split_range};
use crate::report::{Remark, Report};
use crate::target::Target;
use crate::vectorize::prepare::unchecked_loops;

const MAX_ACCESSES: usize = 32;

/// The first or the last iterations of a reduction load what the loop around it has just stored.
struct Cut {
    are_first: bool,
}

pub fn peel_inner_loops(f: &Function, target: &Target, report: &mut Report) -> Option<Function> {
    let (polynomials, mut cuts) = (Polynomials::new(f), FxHashMap::default());
    let is_plain = |l: &Loop<'_>| {
        let is_open = l.is_unconstrained() && !l.info.directives.stays_scalar;
        is_open && f.int_constant(l.stop) == Some(0) && is_innermost(f, *l)
    };
    for outer in unchecked_loops(f) {
        let inner: Vec<_> =
            f.insts(outer.body).filter_map(Inst::as_loop).filter(is_plain).collect();
        let accesses = (!inner.is_empty()).then(|| Accesses::of(f, &polynomials, outer));
        let Some(accesses) = accesses.filter(|it| it.all.len() <= MAX_ACCESSES) else { continue };
        for l in inner {
            let finder = Finder { polynomials: &polynomials, outer, l };
            let pairs = accesses.conflicts().unwrap_or_default().into_iter();
            let cut = pairs.filter(|(a, b)| a.writes != b.writes).find_map(|(a, b)| {
                let (load, store) = if a.writes { (b, a) } else { (a, b) };
                finder.recent(load, store)
            });
            let cut = cut.filter(|_| only_reduces(f, l, target));
            cuts.extend(cut.map(|cut| (l.counter, cut)));
        }
    }
    (!cuts.is_empty()).then(|| {
        Cutter { rw: Rewriter::new(f), cuts, recent: target.cpu.recent_scalar_stores, report }.run()
    })
}

struct Finder<'a> {
    polynomials: &'a Polynomials<'a>,
    outer: Loop<'a>,
    l: Loop<'a>,
}

impl Finder<'_> {
    fn is_within(&self, access: &Access<'_>) -> bool {
        matches!(access.inner[..], [only] if only.counter == self.l.counter)
    }

    fn recent(&self, load: &Access<'_>, store: &Access<'_>) -> Option<Cut> {
        let step = store.position.linear_in(self.outer.counter)?.0.as_constant()?;
        let ends = [self.polynomials.of(self.l.start), self.polynomials.of(self.l.end).plus(-1)];
        let is_recent = |iteration: &Polynomial| {
            let behind = &store.position - &load.position.substitute(self.l.counter, iteration);
            matches!(step, 1 | -1) && behind.as_constant() == Some(step)
        };
        let end = ends.iter().position(is_recent)?;
        (self.is_within(load) && store.inner.is_empty()).then_some(Cut { are_first: end == 0 })
    }
}

struct Cutter<'a, 'r> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    cuts: FxHashMap<Value, Cut>,
    /// A vector load waits for this many of the latest scalar stores to reach the cache.
    recent: u32,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Cutter<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, cut)) = inst.as_loop().and_then(|l| Some((l, self.cuts.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let (rw, recent) = (&mut self.rw, self.recent);
        let range = rw.header(l).range();
        let (start, end) = (range[0], rw.b.op(Op::Max, &range));
        let within = |rw: &mut Rewriter<'_>, op: Op, from: Value, by: u32| {
            let moved = rw.b.op_int(op, from, by.into());
            let moved = rw.b.op(Op::Min, &[moved, end]);
            rw.b.op(Op::Max, &[moved, start])
        };

        let parts = if cut.are_first {
            let cut = within(rw, Op::SaturatingAdd, start, recent);
            vec![Part::Long([cut, end]), Part::Short([start, cut], recent)]
        } else {
            let cut = within(rw, Op::SaturatingSub, end, recent);
            vec![Part::Long([start, cut]), Part::Short([cut, end], recent)]
        };

        split_range(rw, l, &parts, |_, _| ());
        self.report.remark(l.id(), inst.span, Remark::LatestResultsLast);
    }
}
