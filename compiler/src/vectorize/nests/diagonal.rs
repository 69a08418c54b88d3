//! Interchanges a nest that updates `y[i + k]`, so that its longer loop is the inner one.
//!
//! Neither loop's iterations are independent of the other's, but each element is met along one
//! diagonal. With the right direction for `k`, it sees the same updates in the same order.

use rustc_hash::FxHashMap;

use super::band::{Open, band, set_finished, statements};
use super::forms::is_innermost;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Scalar, Value, When};
use crate::loops::{Assumption, Fallback, version_loop};
use crate::report::{Remark, Report};
use crate::vectorize::prepare::unchecked_loops;

#[derive(Clone, Copy)]
struct Diagonal<'a> {
    loops: [Loop<'a>; 2],
    /// The inner loop must run backward once it is outside.
    is_reversed: bool,
}

pub fn turn_diagonals(f: &Function, report: &mut Report) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let small = unchecked_loops(f).into_iter().filter(|&l| super::is_small_nest(f, l));
    let found = small.filter_map(|l| Some((l.counter, diagonal(f, &polynomials, l)?)));
    let found: FxHashMap<_, _> = found.collect();
    (!found.is_empty()).then(|| Turner { rw: Rewriter::new(f), found, report }.run())
}

fn diagonal<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    root: Loop<'a>,
) -> Option<Diagonal<'a>> {
    let loops @ [_, inner] = <[Loop<'a>; 2]>::try_from(band(f, root)).ok()?;
    let is_open = |l: &Loop<'_>| {
        l.is_unconstrained() && f.range(l.end).minus(f.range(l.start)).fits(Scalar::I64)
    };
    (is_innermost(f, inner) && loops.iter().all(is_open)).then_some(())?;
    let accesses = Accesses::of(f, polynomials, root);
    let is_reversed = |&(a, b): &(&Access<'_>, &Access<'_>)| {
        let (across, rest) = a.position.linear_in(root.counter)?;
        let (along, rest) = rest.linear_in(inner.counter)?;
        let slopes @ [1 | -1, 1 | -1] = [across.as_constant()?, along.as_constant()?] else {
            return None;
        };
        (a.position == b.position && accesses.is_invariant(&rest)).then_some(slopes[0] == slopes[1])
    };
    let conflicts = accesses.conflicts().ok()?;
    let first = is_reversed(conflicts.first()?)?;
    conflicts
        .iter()
        .all(|pair| is_reversed(pair) == Some(first))
        .then_some(Diagonal { loops, is_reversed: first })
}

struct Turner<'a, 'r> {
    rw: Rewriter<'a>,
    /// By the counter of their outer loop.
    found: FxHashMap<Value, Diagonal<'a>>,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Turner<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(diagonal) = inst.as_loop().and_then(|l| self.found.remove(&l.counter)) else {
            return self.copy(inst);
        };
        let ([outer, inner], f) = (diagonal.loops, self.rw.source);
        let lead = &Assumption::extent(f, outer) - &Assumption::extent(f, inner);
        let is_shorter = [Assumption::NonNegative(lead.plus(-1))];
        let fallback = Fallback::Planned(When::InnerIsShorter, *outer.info);
        version_loop(self, outer, &is_shorter, fallback, |pass| pass.turned(diagonal));
        let lines = vec![inner.inst.span.line, inst.span.line];
        self.report.remark(
            outer.id().when(When::InnerIsShorter, true),
            inst.span,
            Remark::Interchanged { lines },
        );
    }
}

impl<'a> Turner<'a, '_> {
    fn turned(&mut self, Diagonal { loops, is_reversed }: Diagonal<'a>) -> Vec<Value> {
        let ([outer, inner], rw) = (loops, &mut self.rw);
        let open = [inner, outer].map(|l| {
            let bounds = [l.start, l.end].map(|bound| rw.get(bound));
            Open::new(rw, l, bounds, *l.info)
        });
        if is_reversed {
            let [start, end] = [inner.start, inner.end].map(|bound| rw.get(bound));
            let (last, passed) =
                (rw.b.op_int(Op::Sub, end, 1), rw.b.op(Op::Sub, &[open[0].counter, start]));
            let counter = rw.b.op(Op::Sub, &[last, passed]);
            rw.set(inner.counter, counter);
        }
        statements(self, &loops);
        open.into_iter().rev().for_each(|l| l.close(&mut self.rw));
        set_finished(&mut self.rw, outer);
        self.rw.get_all(&outer.inst.results)
    }
}
