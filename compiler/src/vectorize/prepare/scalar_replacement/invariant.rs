//! Scalar promotion: finds the elements at loop-invariant positions that a loop updates, as in
//! `c[i, j] += ..` over `k`. No other access of the loop may reach them.

use std::cell::LazyCell;

use super::{Element, Next, Replacement, replace};
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Interval, Loop, Scalar};
use crate::vectorize::prepare::unchecked_loops;

const MAX_ELEMENTS: usize = 16;

pub fn promote_elements(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let loops = unchecked_loops(f);
    let found = loops.iter().filter_map(|&l| {
        // The bounds of the loops around it may show that other accesses miss an element.
        let root = loops.iter().rfind(|outer| f.is_inside(l.counter, outer.body))?;
        Some((l, promotion(f, &polynomials, *root, l)?))
    });
    replace(f, found)
}

fn promotion<'a>(
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    root: Loop<'a>,
    l: Loop<'a>,
) -> Option<Replacement<'a>> {
    let accesses = Accesses::of(f, polynomials, l);
    accesses.conflicts().ok()?;
    // Whether only loops with invariant bounds stand between the access and the loop's head.
    let is_sure = |access: &Access<'a>| {
        let mut blocks =
            [l].into_iter().chain(access.inner.iter().copied()).map(|around| around.body);
        let mut contents = access.inner.iter().map(|inner| inner.inst).chain([access.inst]);
        let is_fixed =
            |inner: &Loop<'_>| !f.is_inside(inner.start, l.body) && !f.is_inside(inner.end, l.body);
        access.inner.iter().all(is_fixed)
            && contents.all(|inst| {
                blocks.next().is_some_and(|block| f.insts(block).any(|own| std::ptr::eq(own, inst)))
            })
    };
    let nest = LazyCell::new(|| Accesses::of(f, polynomials, root).without_tests());
    let misses = |other: &Access<'a>, store: &Access<'a>| {
        let gap = (&other.position - &store.position).as_constant();
        gap.is_some_and(|gap| gap != 0)
            || nest.find(store.inst).zip(nest.find(other.inst)).is_some_and(|both| {
                !nest.may_meet_within(l, both.into(), &[Interval::of(Scalar::I64)])
            })
    };

    let mut promotion = Replacement::default();
    for store in accesses
        .all
        .iter()
        .filter(|access| access.writes && accesses.is_invariant(&access.position))
    {
        let kin = accesses.all.iter().filter(|other| other.array == store.array);
        let (same, others): (Vec<_>, Vec<_>) =
            kin.partition(|other| other.position == store.position);
        let is_new = promotion
            .elements
            .iter()
            .all(|known| (known.array, &known.position) != (store.array, &store.position));
        let is_on_path = |access: &Access<'a>| {
            promotion.elements.is_empty()
                || access
                    .inner
                    .iter()
                    .map(|l| l.counter)
                    .eq(promotion.path.iter().map(|l| l.counter))
        };
        let Some(sure) = same.iter().find(|access| is_sure(access)).filter(|sure| is_on_path(sure))
        else {
            continue;
        };
        if is_new
            && promotion.elements.len() < MAX_ELEMENTS
            && same.iter().all(|access| {
                access.inner.iter().map(|l| l.counter).eq(sure.inner.iter().map(|l| l.counter))
            })
            && others.iter().all(|other| misses(other, store))
        {
            promotion.path = sure.inner.clone();
            promotion.elements.push(Element {
                array: store.array,
                position: store.position.clone(),
                accesses: same.iter().map(|access| access.inst).collect(),
                ty: f.array(store.array).elem.into(),
                next: Next::Same {
                    is_always_stored: same.iter().any(|access| access.writes && is_sure(access)),
                },
            });
        }
    }
    Some(promotion)
}
