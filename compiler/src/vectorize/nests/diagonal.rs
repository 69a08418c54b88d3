//! Interchanges two loops that both carry dependences, where that puts the longer one inside.
//!
//! ```text
//! for i in 0..n { for k in 0..m { y[i + k] += .. } }   =>   for k in (0..m).rev() { for i in 0..n { .. } }
//! ```
//!
//! Whichever is inside is then independent and steps through consecutive elements, so only their
//! lengths tell the two orders apart. Both are kept, and a test chooses.

use rustc_hash::FxHashMap;

use super::band::{band, interchange, reversals, set_finished};
use super::candidates::is_innermost;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Loop, Rewrite, Rewriter, Scalar, Value, When};
use crate::loops::{Assumption, Fallback, version_loop};
use crate::report::{Remark, Report};
use crate::vectorize::prepare::unchecked_loops;

struct Diagonal<'a> {
    loops: [Loop<'a>; 2],
    reversed: Vec<Value>,
}

pub fn turn_diagonals(f: &Function, report: &mut Report) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let small = unchecked_loops(f).into_iter().filter(|&l| super::is_small_nest(f, l));
    let found: FxHashMap<_, _> =
        small.filter_map(|l| Some((l.counter, diagonal(f, &polynomials, l)?))).collect();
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
    let accesses = Accesses::of(f, polynomials, root).without_tests();
    let mut stores = accesses.all.iter().filter(|access| access.writes);
    stores
        .all(|store| loops.iter().all(|&l| matches!(store.slope(l), Some(1 | -1))))
        .then_some(())?;
    let (mut dependences, _) = accesses.dependences().ok()?;
    dependences.retain(|it| it.carrier().is_some());
    let is_diagonal = !dependences.is_empty()
        && dependences
            .iter()
            .all(|it| it.directions.iter().all(|(_, direction)| direction.is_ne()));
    is_diagonal.then_some(Diagonal { loops, reversed: reversals(&[inner, root], &dependences)? })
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
        let Some(Diagonal { loops, reversed }) =
            inst.as_loop().and_then(|l| self.found.remove(&l.counter))
        else {
            return self.copy(inst);
        };
        let ([outer, inner], f) = (loops, self.rw.source);
        let lead = &Assumption::extent(f, outer) - &Assumption::extent(f, inner);
        let is_shorter = [Assumption::NonNegative(lead.plus(-1))];
        version_loop(
            &mut self.rw,
            outer,
            &is_shorter,
            Fallback::Planned(When::InnerIsShorter, outer.info),
            |rw| {
                interchange(rw, &loops, &[inner, outer], &reversed, |rw, l| {
                    (rw.header(l).range(), *l.info)
                });
                set_finished(rw, outer);
                rw.get_all(&inst.results)
            },
        );
        let lines = vec![inner.inst.span.line, inst.span.line];
        self.report.remark(
            outer.id().when(When::InnerIsShorter, true),
            inst.span,
            Remark::Interchanged { lines },
        );
    }
}
