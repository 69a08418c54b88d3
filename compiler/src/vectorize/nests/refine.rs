//! What the dependences of a whole nest tell of its inner loops, which they cannot see by themselves:
//! in `for k { for i in k + 1..n { .. } }`, row `i` is never row `k`.
//!
//! Only what needs no run-time test is used.

use rustc_hash::FxHashSet;

use super::candidates::is_innermost;
use super::versions::amend;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Interval, Loop, LoopInfo, Rewrite, Rewriter};
use crate::vectorize::prepare::unchecked_loops;

/// A loop with more pairs of accesses to compare is left as it is.
const MOST_PAIRS: usize = 256;

/// Two accesses to one array, in source order, of which one is a store.
type Conflict<'p, 'a> = (&'p Access<'a>, &'p Access<'a>);

/// Calls `visit` for each innermost loop that is `wanted`, in a nest without checks.
fn for_each_inner_loop<'a>(
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    wanted: impl Fn(Loop<'_>) -> bool,
    mut visit: impl FnMut(Loop<'a>, &Accesses<'a>, &[Conflict<'_, 'a>]),
) {
    let mut roots = unchecked_loops(f);
    roots.reverse();
    roots.dedup_by(|inner, outer| f.is_inside(inner.counter, outer.body));
    for root in roots {
        let accesses = Accesses::of(f, polynomials, root).without_tests();
        let Ok(conflicts) = accesses.conflicts() else { continue };
        for l in f.loops(root.body).filter(|&l| wanted(l) && is_innermost(f, l)) {
            let is_inside =
                |access: &Access<'_>| access.inner.last().is_some_and(|it| it.counter == l.counter);
            let own: Vec<_> =
                conflicts.iter().copied().filter(|(a, b)| is_inside(a) && is_inside(b)).collect();
            if own.len() <= MOST_PAIRS {
                visit(l, &accesses, &own);
            }
        }
    }
}

/// Marks those of the `wanted` inner loops that carry no dependence through memory.
pub fn mark_independent_loops(f: &Function, wanted: impl Fn(Loop<'_>) -> bool) -> Option<Function> {
    let mut independent = FxHashSet::default();
    for_each_inner_loop(
        f,
        &Polynomials::new(f),
        |l| !l.info.is_independent && wanted(l),
        |l, accesses, conflicts| {
            let is_carried = conflicts.iter().any(|&(a, b)| {
                let is_fixed = |atom| atom == l.counter || !f.is_inside(atom, l.body);
                let is_own = a.position == b.position
                    && matches!(a.slope(l), Some(1 | -1))
                    && a.position.atoms().all(is_fixed);
                !is_own
                    && accesses.may_meet_within(
                        l,
                        [a, b],
                        &[Interval::at_least(1), Interval::at_most(-1)],
                    )
            });
            independent.extend((!is_carried).then_some(l.counter));
        },
    );
    let marked = |l: Loop<'_>| LoopInfo {
        is_independent: l.info.is_independent || independent.contains(&l.counter),
        ..*l.info
    };
    (!independent.is_empty()).then(|| amend(f, marked))
}

/// Dead store elimination, past loads of the same array that are known to miss the element.
pub fn remove_overwritten_stores(f: &Function) -> Option<Function> {
    let mut dead = FxHashSet::default();
    for_each_inner_loop(
        f,
        &Polynomials::new(f),
        |l| !l.id().is_edge,
        |l, accesses, conflicts| {
            let is_statement =
                |access: &Access<'_>| f.insts(l.body).any(|inst| std::ptr::eq(inst, access.inst));
            let covers = |&&(a, b): &&Conflict<'_, '_>| {
                a.writes
                    && b.writes
                    && !std::ptr::eq(a, b)
                    && a.position == b.position
                    && is_statement(b)
            };
            for &(store, _) in conflicts.iter().filter(covers) {
                let mut loads =
                    conflicts.iter().filter(|&&(a, b)| std::ptr::eq(a, store) && !b.writes);
                if !dead.contains(&std::ptr::from_ref(store.inst))
                    && !loads.any(|&(_, load)| {
                        accesses.may_meet_within(l, [store, load], &[Interval::point(0)])
                    })
                {
                    dead.insert(std::ptr::from_ref(store.inst));
                }
            }
        },
    );
    (!dead.is_empty()).then(|| Remover { rw: Rewriter::new(f), dead }.run())
}

struct Remover<'a> {
    rw: Rewriter<'a>,
    dead: FxHashSet<*const Inst>,
}

impl<'a> Rewrite<'a> for Remover<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if !self.dead.contains(&std::ptr::from_ref(inst)) {
            self.copy(inst);
        }
    }
}
