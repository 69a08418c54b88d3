//! The analysis for index-set splitting: finds the iterations at which a loop's tests of its own
//! counter change their answer. A stencil's `i > 0` and `min(i + 1, n - 1)` cut its range into two
//! *edges* and an *interior* in which neither does anything.

use dslc_dsl::Vectorize;
use rustc_hash::FxHashMap;

use super::prove::tested_values;
use crate::analysis::exact::{Bound, Exact};
use crate::analysis::facts::{Facts, Literal};
use crate::ir::{Block, Function, Inst, Interval, Loop, LoopRole, Op, Type, Value};

/// A loop's parts, in order. A threshold is the first counter at which its lower bound holds.
#[derive(Debug, Default)]
pub struct Cuts {
    /// The interior starts at the last of these thresholds.
    pub opening: Edge,
    /// The interior ends at the first of these.
    pub closing: Edge,
    /// Where a position in a ring buffer would wrap for the second time.
    pub second_wrap: Vec<Bound>,
    /// In a loop with no other cuts: where two subscripts of one array meet, and where they part.
    pub collision: Option<[Bound; 2]>,
}

#[derive(Debug, Default)]
pub struct Edge {
    pub thresholds: Vec<Bound>,
    pub may_be_long: bool,
}

/// The most iterations of an edge that is left scalar.
const SHORT: i128 = 16;
const MOST_THRESHOLDS: usize = 8;
/// The most accesses that are compared with each other for a collision.
const MOST_COMPARED: usize = 32;
/// Subscripts that differ by more than this, times any variable, are taken to be in different rows.
const LARGEST_FACTOR: u64 = 8;
/// The most instructions of a body that is copied for each part.
const LARGEST_BODY: usize = 2000;
/// A smaller constant modulus is a pattern that repeats, not the size of a buffer.
const SMALLEST_RING: i128 = 64;

/// The cuts of each loop that has any, by its counter. No such loop is inside another.
pub fn find(f: &Function) -> FxHashMap<Value, Cuts> {
    let tested = tested_values(f);
    let (facts, (loops, interior, cuts)) = (Facts::new(f), Default::default());
    let mut finder = Finder { f, facts, tested, loops, interior, cuts };
    finder.block(&f.body, false);
    finder.cuts
}

struct Finder<'a> {
    f: &'a Function,
    facts: Facts<'a>,

    tested: Vec<bool>,
    loops: Vec<OpenLoop>,
    /// What each clamped value is in the interior.
    interior: FxHashMap<Value, Exact>,
    cuts: FxHashMap<Value, Cuts>,
}

struct OpenLoop {
    counter: Value,
    start: Exact,
    end: Exact,
    is_innermost: bool,
    wishes: Vec<(Bound, Wish)>,
}

/// What an inequality should be in the interior.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wish {
    True,
    /// The same throughout, whichever way.
    Decided,
    /// One half of an equation: false or true throughout, if it changes near an end of the loop.
    DecidedAtEdge,
    /// True, and false only in an iteration that fails if it takes its branch.
    Safe,
    /// True, and false only for numbers beyond any array's length.
    Unwrapped,
    /// True in the part after the interior too, where a ring buffer's position has wrapped once.
    SecondWrap,
}

impl<'a> Finder<'a> {
    /// `is_conditional` if only some iterations of the innermost loop run `block`.
    fn block(&mut self, block: &'a Block, is_conditional: bool) {
        for inst in self.f.insts(block) {
            match inst.op {
                Op::If { .. } => {
                    for (side, truth) in inst.blocks.iter().zip([true, false]) {
                        let mark = self.facts.mark();
                        self.facts.assume(Literal::new(inst.args[0], truth));
                        self.block(side, is_conditional || self.varies(inst.args[0]));
                        self.facts.forget(mark);
                    }
                }
                Op::Speculate => {
                    let mark = self.facts.mark();
                    self.block(&inst.blocks[0], is_conditional);
                    self.facts.forget(mark);
                }
                Op::Check(_) | Op::Require(_) | Op::Guard => {
                    if is_conditional && matches!(inst.op, Op::Check(_)) {
                        self.conditional_check(inst.args[0]);
                    }
                    self.facts.assume(Literal::new(inst.args[0], true));
                }
                _ => match inst.as_loop() {
                    Some(lp) => self.nest(lp),
                    None if self.loops.is_empty() => {}
                    None => self.operation(inst),
                },
            }
        }
    }

    fn nest(&mut self, lp: Loop<'a>) {
        if lp.info.role != LoopRole::Source {
            return;
        }
        self.clamped_bound(lp.end, &Op::Min, lp.start);
        self.clamped_bound(lp.start, &Op::Max, lp.end);
        let (mark, split_so_far) = (self.facts.mark(), self.cuts.len());
        let (start, end) = (self.facts.value(lp.start), self.facts.value(lp.end));
        let is_innermost = self.f.walk(lp.body).all(|inst| inst.as_loop().is_none());
        self.facts.enter(lp);
        self.loops.push(OpenLoop { counter: lp.counter, start, end, is_innermost, wishes: vec![] });
        self.block(lp.body, false);
        let is_promised =
            lp.info.is_independent || lp.info.pragmas.vectorize == Some(Vectorize::AssumeSafety);
        let collision = (is_innermost && !is_promised).then(|| self.collision(lp)).flatten();
        self.facts.forget(mark);
        let open = self.loops.pop().expect("the loop is open");
        if self.cuts.len() == split_so_far && self.f.walk(lp.body).nth(LARGEST_BODY).is_none() {
            let cuts = self.cuts_of(&open);
            if !cuts.opening.thresholds.is_empty() || !cuts.closing.thresholds.is_empty() {
                self.cuts.insert(lp.counter, cuts);
            } else if collision.is_some() {
                self.cuts.insert(lp.counter, Cuts { collision, ..Cuts::default() });
            }
        }
    }

    /// The thresholds around the iteration in which a store that moves may meet an access that stands
    /// still or comes the other way. On either side of it, the two sweep ranges that are apart.
    fn collision(&mut self, lp: Loop<'a>) -> Option<[Bound; 2]> {
        let f = self.f;
        let line = |inst: &'a Inst| {
            let (array, position) = (inst.op.accesses()?, self.facts.unwrapped(inst.args[0]));
            let (slope, rest) = position.affine_in(lp.counter)?;
            let is_fixed = rest.atoms().all(|atom| !f.is_inside(atom, lp.body));
            (is_fixed && f.array(array).is_mutable()).then(|| (inst, slope, position.clone()))
        };
        let lines: Vec<_> = f.walk(lp.body).filter_map(line).take(MOST_COMPARED).collect();
        let stores =
            lines.iter().filter(|(inst, slope, _)| inst.op.writes().is_some() && *slope != 0);
        let mut pairs = stores.flat_map(|store| lines.iter().map(move |other| (store, other)));
        pairs.find_map(|((store, slope, stored), (other, other_slope, position))| {
            let converges =
                store.op.array() == other.op.array() && slope.signum() != other_slope.signum();
            let gap = converges.then(|| (stored - position).times(slope.signum()))?;
            let is_plain = |(atoms, factor): (&[Value], i64)| {
                atoms.is_empty() || (atoms.len() == 1 && factor.unsigned_abs() <= LARGEST_FACTOR)
            };
            let is_in_row = !gap.is_lost() && gap.wrapped().terms().all(is_plain);
            let may_meet = is_in_row
                && !self.facts.proves(&gap.plus(-1))
                && !self.facts.proves(&gap.opposite());
            may_meet.then(|| {
                Some([Bound::on(lp.counter, &gap)?, Bound::on(lp.counter, &gap.plus(-1))?])
            })?
        })
    }

    /// Wishes that an inner loop with this `bound` had one length throughout the loop around it:
    /// the bound is to move if the `other` does, and to stay at its limit if not.
    fn clamped_bound(&mut self, bound: Value, clamp: &Op, other: Value) {
        let Some([a, b]) = self.f.operands(bound, clamp) else { return };
        if self.loops.is_empty() || self.varies(a) == self.varies(b) {
            return;
        }
        let [wanted, unwanted] = if self.varies(a) == self.varies(other) { [a, b] } else { [b, a] };
        let lead = &self.polynomial(wanted) - &self.polynomial(unwanted);
        let inequality = if *clamp == Op::Max { lead } else { lead.times(-1) }.reduced();
        let (depth, counter) = (self.loops.len() - 1, self.innermost().counter);
        if self.facts.leading(&inequality) == Some(counter) && !self.facts.proves(&inequality) {
            let wish = Bound::on(counter, &inequality).map(|bound| (bound, Wish::True));
            self.loops[depth].wishes.extend(wish);
        }
    }

    fn varies(&self, value: Value) -> bool {
        self.facts.levels().of(value) as usize >= self.loops.len()
    }

    /// The polynomial of `value` in the interior, if nothing wraps.
    fn polynomial(&self, value: Value) -> Exact {
        let whole = self.facts.unwrapped(value);
        let clamped =
            whole.atoms().find_map(|x| Some((whole.linear_in(x)?, self.interior.get(&x)?)));
        clamped.map_or_else(|| whole.clone(), |((slope, rest), free)| &(&slope * free) + &rest)
    }

    fn operation(&mut self, inst: &Inst) {
        if inst.op == Op::Abs && self.f.ty(inst.result()) == Type::INDEX {
            return self.wish(self.polynomial(inst.args[0]), Wish::Decided);
        }
        let (&[result], &[.., a, b]) = (inst.results.as_slice(), inst.args.as_slice()) else {
            return;
        };
        if self.f.ty(a) != Type::INDEX || !self.tested[result.index()] || !self.varies(result) {
            return;
        }
        let levels = self.facts.levels();
        let (a_varies, b_varies) = (levels.of(a) > levels.of(b), levels.of(b) > levels.of(a));
        let (a, b) = (self.polynomial(a), self.polynomial(b));
        match inst.op {
            Op::Lt => self.wish(a.below(&b), Wish::Decided),
            Op::Le => self.wish(&b - &a, Wish::Decided),
            Op::Eq | Op::Ne => {
                self.wish(a.below(&b), Wish::DecidedAtEdge);
                self.wish(b.below(&a), Wish::DecidedAtEdge);
            }
            Op::InRange => self.wish_in_range(a, &b, Wish::True),
            Op::Min | Op::Max | Op::Select if a_varies || b_varies => {
                let (free, limit) = if a_varies { (a, b) } else { (b, a) };
                match inst.op {
                    Op::Min => self.wish(&limit - &free, Wish::True),
                    Op::Max => self.wish(&free - &limit, Wish::True),
                    _ => {}
                }
                self.interior.insert(result, free);
            }
            Op::Rem if a_varies => self.ring(a, &b),
            _ => {}
        }
    }

    /// `position % size` is `position` in the interior, or `position - size` if it starts near the end.
    fn ring(&mut self, position: Exact, size: &Exact) {
        let lp = self.innermost();
        let Some((1, offset)) = position.affine_in(lp.counter) else { return };
        if offset.as_constant() == Some(0) || size.as_constant().is_some_and(|x| x < SMALLEST_RING)
        {
            return;
        }
        let soon = &offset + &lp.start.plus(SHORT);
        if !position.fits(self.f) {
            self.wish(position.below(&Exact::constant(Interval::NO_WRAP.high)), Wish::Unwrapped);
        }
        if self.facts.proves(&(&soon - size)) {
            self.wish_in_range(&position - size, size, Wish::True);
        } else {
            self.wish(position.below(&size.times(2)), Wish::SecondWrap);
            self.wish_in_range(position, size, Wish::True);
        }
    }

    fn innermost(&self) -> &OpenLoop {
        self.loops.last().expect("a loop is open")
    }

    fn conditional_check(&mut self, condition: Value) {
        if let Some((Op::InRange, subscript, extent)) = self.facts.comparison(condition) {
            self.wish_in_range(self.polynomial(subscript), &self.polynomial(extent), Wish::Safe);
        }
    }

    fn wish_in_range(&mut self, position: Exact, extent: &Exact, wish: Wish) {
        self.wish(position.below(extent), wish);
        self.wish(position, wish);
    }

    fn wish(&mut self, inequality: Exact, wish: Wish) {
        let Some(lp) = self.loops.last() else { return };
        let (inequality, counter) = (inequality.reduced(), lp.counter);
        let is_about_counter = self.facts.leading(&inequality) == Some(counter);
        let Some(bound) = Bound::on(counter, &inequality).filter(|_| is_about_counter) else {
            return;
        };
        // A check that fails from some iteration on needs no cut: its guard ends the fast loop there.
        if (wish == Wish::Safe && !bound.is_lower) || self.facts.proves(&inequality) {
            return;
        }
        let innermost = self.loops.len() - 1;
        // An outer loop is being split, and in its interior this check will be unconditional.
        if wish == Wish::Safe && self.loops[..innermost].iter().any(|lp| !lp.wishes.is_empty()) {
            return;
        }
        match self.slid_window(&inequality, wish) {
            Some((depth, bound)) => self.loops[depth].wishes.push((bound, Wish::True)),
            None if self.innermost().is_innermost => {
                self.loops[innermost].wishes.push((bound, wish))
            }
            None => {}
        }
    }

    /// For a test of `x + dx`, in a loop over `dx` that a loop over `x` slides along: the depth of
    /// that outer loop, and the bound on `x` that decides the test for all of the window.
    fn slid_window(&self, inequality: &Exact, wish: Wish) -> Option<(usize, Bound)> {
        let window = self.innermost();
        let outer = self.facts.leading(&inequality.linear_in(window.counter)?.1)?;
        let depth = self.loops.iter().position(|lp| lp.counter == outer)?;
        let end = &self.loops[depth].end;
        let is_fixed = |x: &Exact| !x.mentions(outer) && !shares_an_atom(x, end);
        if !matches!(wish, Wish::True | Wish::Decided)
            || ![&window.start, &window.end].into_iter().all(is_fixed)
        {
            return None;
        }
        let is_upper = !Bound::on(outer, inequality)?.is_lower;
        let is_wanted = wish == Wish::True || is_upper == shares_an_atom(inequality, end);
        let wanted = if is_wanted { inequality.clone() } else { inequality.opposite() };
        let inner = Bound::on(window.counter, &wanted)?;
        let worst =
            inner.at(&if inner.is_lower { window.start.clone() } else { window.end.plus(-1) });
        (self.facts.leading(&worst) == Some(outer)).then_some((depth, Bound::on(outer, &worst)?))
    }

    fn cuts_of(&mut self, lp: &OpenLoop) -> Cuts {
        let mut cuts = Cuts::default();
        let is_anchored = |bound: &Bound| shares_an_atom(&bound.rest, &lp.end);
        let has_anchored_end = lp.wishes.iter().any(|(bound, _)| is_anchored(bound));
        for (bound, wish) in &lp.wishes {
            let rising = if bound.is_lower { bound.clone() } else { bound.opposite() };
            if !has_plain_threshold(self.f, &rising) {
                continue;
            }
            let is_early = self.facts.proves(&rising.at(&lp.start.plus(SHORT)));
            let is_late = self.facts.proves(&rising.at(&lp.end.plus(-SHORT)).opposite());
            let opens = match wish {
                Wish::SecondWrap => {
                    add(&mut cuts.second_wrap, rising, false);
                    continue;
                }
                Wish::True | Wish::Safe | Wish::Unwrapped => bound.is_lower,
                _ if is_early != is_late => is_early,
                Wish::DecidedAtEdge if !is_anchored(bound) => continue,
                _ => !is_anchored(bound) && (has_anchored_end || bound.is_lower),
            };
            // An edge that is always empty is of no use.
            let idle =
                if opens { rising.at(&lp.start) } else { rising.at(&lp.end.plus(-1)).opposite() };
            if !self.facts.proves(&idle) {
                let edge = if opens { &mut cuts.opening } else { &mut cuts.closing };
                edge.may_be_long |= !(matches!(wish, Wish::Safe | Wish::Unwrapped)
                    || if opens { is_early } else { is_late });
                add(&mut edge.thresholds, rising, opens);
            }
        }
        cuts
    }
}

fn shares_an_atom(a: &Exact, b: &Exact) -> bool {
    a.atoms().any(|atom| b.mentions(atom))
}

/// Whether the threshold is computed without wrapping, so that later proofs can reason about it.
fn has_plain_threshold(f: &Function, bound: &Bound) -> bool {
    bound.as_quotient(f).is_some_and(|(dividend, divisor)| {
        dividend.fits(f) || (divisor == 1 && dividend.as_saturating(f).is_some())
    })
}

/// Of two thresholds that are a constant apart, keeps the later or the earlier.
fn add(thresholds: &mut Vec<Bound>, new: Bound, keeps_later: bool) {
    let is_alike = |old: &Bound| old.scale == new.scale && old.rest.shape() == new.rest.shape();
    match thresholds.iter().position(is_alike) {
        Some(k) if (new.rest < thresholds[k].rest) == keeps_later => thresholds[k] = new,
        None if thresholds.len() < MOST_THRESHOLDS => thresholds.push(new),
        _ => {}
    }
}
