//! Keeps an element that a loop updates in a carried value, and stores it once after the loop.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::unchecked_loops;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{
    ArrayId, Block, Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Scalar, Value,
};
use crate::loops::Verbatim;
use crate::vectorize::legality::parts;

const MAX_ELEMENTS: usize = 16;

struct Element<'a> {
    array: ArrayId,
    position: Polynomial,
    accesses: Vec<&'a Inst>,
    /// Otherwise a flag tells whether it is to be stored.
    is_always_stored: bool,
}

/// The elements of one loop, which are all accessed if `path`, its inner loops, all run.
struct Promotion<'a> {
    elements: Vec<Element<'a>>,
    path: Vec<Loop<'a>>,
}

pub fn promote_elements(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let loops = unchecked_loops(f);
    let planned = loops.iter().filter_map(|&l| {
        // The bounds of the loops around it may show that other accesses miss an element.
        let root = loops.iter().rfind(|outer| f.is_inside(l.counter, outer.body))?;
        Some((l.counter, promotion(f, &polynomials, *root, l)?))
    });
    let promotions: FxHashMap<_, _> = planned.collect();
    let (places, current) = (FxHashMap::default(), Vec::new());
    (!promotions.is_empty())
        .then(|| Promote { rw: Rewriter::new(f), promotions, places, current }.run())
}

fn promotion<'a>(
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    root: Loop<'a>,
    l: Loop<'a>,
) -> Option<Promotion<'a>> {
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

    let mut promotion = Promotion { elements: Vec::new(), path: Vec::new() };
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
                is_always_stored: same.iter().any(|access| access.writes && is_sure(access)),
            });
        }
    }
    (!promotion.elements.is_empty()).then_some(promotion)
}

struct Promote<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    promotions: FxHashMap<Value, Promotion<'a>>,
    /// For each access of an element that is being carried, the element's place in `current`.
    places: FxHashMap<*const Inst, usize>,
    /// For each such element, its value and whether it has been stored.
    current: Vec<Value>,
}

impl<'a> Promote<'a> {
    fn promoted_loop(&mut self, l: Loop<'a>, Promotion { elements, path }: Promotion<'a>) {
        let args = self.rw.header(l);
        let entered = [&l].into_iter().chain(&path).map(|around| {
            let bounds = self.rw.get_all(&[around.start, around.end]);
            self.rw.b.op(Op::Lt, &bounds)
        });
        let entered = entered.collect();
        let runs = self.rw.b.all(entered);
        self.rw.b.open(&[]);
        let positions: Vec<Value> =
            elements.iter().map(|element| self.rw.evaluate(&element.position)).collect();
        for (element, &position) in elements.iter().zip(&positions) {
            self.places.extend(
                element.accesses.iter().map(|&inst| (std::ptr::from_ref(inst), self.current.len())),
            );
            let elem = self.rw.source.array(element.array).elem;
            let value = self.rw.b.typed(Op::Load(element.array), &[position], elem);
            self.current.extend([value, self.rw.b.bool(element.is_always_stored)]);
        }
        self.threaded(l.inst);
        for ((element, position), state) in
            elements.iter().zip(positions).zip(std::mem::take(&mut self.current).chunks(2))
        {
            if !element.is_always_stored {
                self.rw.b.open(&[]);
            }
            self.rw.b.effect(Op::Store(element.array), &[position, state[0]]);
            if !element.is_always_stored {
                self.rw.b.close_if(state[1], Vec::new(), Vec::new());
            }
        }
        self.places.clear();
        let results = self.rw.get_all(&l.inst.results);
        let promoted = self.rw.b.close(results);

        // With an empty inner loop, the rest of the nest may still have work to do.
        self.rw.b.open(&[]);
        let results = if path.is_empty() {
            args.entry_state()
        } else {
            Verbatim::conservative(&mut self.rw).loop_over(l, &args)
        };
        let untouched = self.rw.b.close(results);
        let results = self.rw.b.control(Op::If { rare: false }, &[runs], vec![promoted, untouched]);
        self.rw.set_all(&l.inst.results, &results);
    }

    /// Copies a loop or a branch that also carries or yields the elements.
    fn threaded(&mut self, inst: &'a Inst) {
        let (mut args, before) = (self.rw.get_all(&inst.args), self.current.clone());
        let is_loop = inst.as_loop().is_some();
        args.extend(before.iter().filter(|_| is_loop));
        let rewrite = |block: &'a Block| {
            let params = if is_loop { self.rw.b.open_loop(&args) } else { self.rw.b.open(&[]) };
            self.current =
                if is_loop { params[block.params.len()..].to_vec() } else { before.clone() };
            let yields = self.inline(block, &params);
            self.rw.b.close([yields, self.current.clone()].concat())
        };
        let blocks = inst.blocks.iter().map(rewrite).collect();
        let mut results = self.rw.control_like(inst, &args, blocks);
        self.current = results.split_off(inst.results.len());
        self.rw.set_all(&inst.results, &results);
    }
}

impl<'a> Rewrite<'a> for Promote<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let place = |inst: &Inst| self.places.get(&std::ptr::from_ref(inst)).copied();
        match (place(inst), inst.as_loop()) {
            (Some(place), _) if inst.results.is_empty() => {
                self.current[place] = self.rw.get(inst.args[1]);
                self.current[place + 1] = self.rw.b.bool(true);
            }
            (Some(place), _) => self.rw.set(inst.result(), self.current[place]),
            _ if !self.places.is_empty()
                && parts(self.rw.source, inst).any(|part| place(part).is_some()) =>
            {
                self.threaded(inst)
            }
            (_, Some(l)) if self.places.is_empty() => match self.promotions.remove(&l.counter) {
                Some(promotion) => self.promoted_loop(l, promotion),
                None => self.copy(inst),
            },
            _ => self.copy(inst),
        }
    }
}
