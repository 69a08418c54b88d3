//! What is known at a point of a function, as polynomial inequalities.
//!
//! A pass that walks the function tells [`Facts`] of each loop, branch and check that it meets, and
//! asks what follows. Inequalities are over the integers proper: a value is replaced by its
//! polynomial only where that is known not to wrap. An answer takes a bounded number of steps.

mod conditions;
mod definitions;

use rustc_hash::FxHashMap;

pub use self::conditions::{Literal, conjuncts};
use super::exact::{Bound, Exact};
use super::invariance::Levels;
use super::polynomial::Polynomials;
use crate::ir::{Function, Interval, Loop, Op, Scalar, Type, Value};

/// The steps that one question may take.
const FUEL: u32 = 96;
/// The steps that all questions about a function share, and those that each of its values adds.
const RESERVE: usize = 30_000;
const RESERVE_PER_VALUE: usize = 2;
/// The steps of a question once those are spent.
const LEAST_FUEL: u32 = 6;
/// How many times as many steps [`Facts::thorough`] takes.
const THOROUGH: usize = 8;
/// Of the facts about one atom, so many of the first and of the last are consulted.
const WINDOW: usize = 5;

#[derive(Debug)]
pub struct Facts<'a> {
    f: &'a Function,
    polynomials: Polynomials<'a>,
    levels: Levels,
    /// Each inequality, under its atom of highest rank.
    inequalities: FxHashMap<Value, Vec<Exact>>,
    truths: FxHashMap<Value, bool>,
    undo: Vec<Undo>,
    fuel: u32,
    reserve: usize,
    /// See [`Self::thorough`].
    is_thorough: bool,
}

#[derive(Debug)]
enum Undo {
    Truth(Value),
    Added(Value),
    Tightened { atom: Value, position: usize, before: Exact },
}

/// A state of knowledge to come back to.
#[derive(Clone, Copy, Debug)]
pub struct Mark(usize);

impl<'a> Facts<'a> {
    pub fn new(f: &'a Function) -> Self {
        Self {
            f,
            polynomials: Polynomials::new(f),
            levels: Levels::new(f),
            inequalities: FxHashMap::default(),
            truths: FxHashMap::default(),
            undo: Vec::new(),
            fuel: 0,
            reserve: RESERVE + RESERVE_PER_VALUE * f.value_count(),
            is_thorough: false,
        }
    }

    /// Takes more steps, and also splits cases on the results of branches and loops, as it takes to
    /// reason about a vector loop's head and tail.
    pub fn thorough(f: &'a Function) -> Self {
        let facts = Self::new(f);
        Self { is_thorough: true, reserve: THOROUGH * facts.reserve, ..facts }
    }

    pub fn function(&self) -> &'a Function {
        self.f
    }

    pub fn levels(&self) -> &Levels {
        &self.levels
    }

    pub fn mark(&self) -> Mark {
        Mark(self.undo.len())
    }

    /// Forgets all that was assumed after `mark`.
    pub fn forget(&mut self, mark: Mark) {
        for step in self.undo.drain(mark.0..).rev() {
            match step {
                Undo::Truth(condition) => _ = self.truths.remove(&condition),
                Undo::Added(atom) => _ = self.inequalities.entry(atom).or_default().pop(),
                Undo::Tightened { atom, position, before } => {
                    self.inequalities.entry(atom).or_default()[position] = before;
                }
            }
        }
    }

    /// Assumes what holds in the body of `lp`, and returns that: the two bounds of its counter.
    pub fn enter(&mut self, lp: Loop<'_>) -> [Exact; 2] {
        let counter = Exact::atom(lp.counter);
        let bounds = [&counter - &self.value(lp.start), counter.below(&self.value(lp.end))];
        bounds.iter().for_each(|bound| self.assume_inequality(bound));
        for limit in self.unsaturated(lp.start, &Op::Max) {
            self.assume_inequality(&(&counter - &limit));
        }
        for limit in self.unsaturated(lp.end, &Op::Min) {
            self.assume_inequality(&counter.below(&limit));
        }
        bounds
    }

    /// The exact results of the saturating operations of which `limit` is the `choice`. They bound
    /// a counter too: a loop that starts at the greatest number, or ends at the least, is empty.
    fn unsaturated(&mut self, limit: Value, choice: &Op) -> Vec<Exact> {
        let (mut open, mut found) = (vec![limit], Vec::new());
        for _ in 0..FUEL {
            let Some(value) = open.pop() else { break };
            match self.f.def(value).map(|inst| (&inst.op, inst.args.as_slice())) {
                Some((Op::SaturatingAdd, &[a, b])) => found.push(&self.value(a) + &self.value(b)),
                Some((Op::SaturatingSub, &[a, b])) => found.push(&self.value(a) - &self.value(b)),
                Some((op, args)) if op == choice => open.extend(args),
                _ => {}
            }
        }
        found
    }

    pub fn assume_inequality(&mut self, inequality: &Exact) {
        self.refueled().record(inequality.clone(), 2);
    }

    pub fn proves(&mut self, inequality: &Exact) -> bool {
        self.refueled().holds(inequality)
    }

    /// A polynomial that equals the integer `value` here: its own atom if nothing better does.
    pub fn value(&mut self, value: Value) -> Exact {
        self.refueled().exact(value)
    }

    /// A polynomial that equals `value` modulo 2^64, and so wherever it fits the value's type.
    pub fn unwrapped(&self, value: Value) -> Exact {
        match self.f.int_constant(value) {
            Some(constant) => Exact::constant(constant),
            None => Exact::from(&self.polynomials.of(value)),
        }
    }

    /// Whether the check of `condition` orders a value that may have wrapped.
    pub fn orders_wrapped(&mut self, condition: Value) -> bool {
        conjuncts(self.f, Literal::new(condition, true)).into_iter().any(|leaf| {
            self.comparison(leaf.condition).is_some_and(|(op, a, b)| {
                let operands = match op {
                    Op::InRange => &[a][..],
                    Op::Lt | Op::Le => &[a, b],
                    _ => &[],
                };
                operands
                    .iter()
                    .any(|&x| self.f.ty(x) == Type::INDEX && self.value(x) != self.unwrapped(x))
            })
        })
    }

    /// What `inequality` says about `atom`, if it is linear in it with a slope of known sign.
    pub fn bound(&mut self, inequality: &Exact, atom: Value) -> Option<Bound> {
        self.refueled().signed_bound(inequality, atom)
    }

    /// The atom of highest rank.
    pub fn leading(&self, polynomial: &Exact) -> Option<Value> {
        polynomial.atoms().max_by_key(|&atom| self.levels.rank(atom))
    }

    fn refueled(&mut self) -> &mut Self {
        // What the last question did not need goes back.
        self.reserve += self.fuel.saturating_sub(LEAST_FUEL) as usize;
        let times = if self.is_thorough { THOROUGH } else { 1 };
        let extra = self.reserve.min(times * (FUEL - LEAST_FUEL) as usize);
        self.reserve -= extra;
        self.fuel = LEAST_FUEL + extra as u32;
        self
    }

    fn exact(&mut self, value: Value) -> Exact {
        self.exact_within(value, self.f.range(value))
    }

    /// Two numbers that agree modulo 2^64 are equal if they are less than 2^64 apart.
    fn exact_within(&mut self, value: Value, known: Interval) -> Exact {
        let polynomial = self.unwrapped(value);
        let (range, span) = (polynomial.range(self.f), Scalar::U64.highest());
        let (least, most) = (known.high - span, known.low + span);
        let is_exact = (range.low >= least || self.holds(&polynomial.plus(-least)))
            && (range.high <= most || self.holds(&(-&polynomial).plus(most)));
        if is_exact { polynomial } else { Exact::atom(value) }
    }

    /// Files `inequality`, and what follows for atoms of lower rank, up to `reach` steps away.
    fn record(&mut self, inequality: Exact, reach: u32) {
        let inequality = inequality.reduced();
        let Some(atom) = self.leading(&inequality).filter(|_| !inequality.is_lost()) else {
            return;
        };
        if inequality.range(self.f).low >= 0 {
            return;
        }
        let known = self.inequalities.entry(atom).or_default();
        match window(known.len()).find(|&k| known[k].shape() == inequality.shape()) {
            Some(k) if known[k].constant_term() <= inequality.constant_term() => return,
            Some(position) => {
                let before = std::mem::replace(&mut known[position], inequality.clone());
                self.undo.push(Undo::Tightened { atom, position, before });
            }
            None => {
                known.push(inequality.clone());
                self.undo.push(Undo::Added(atom));
            }
        }
        if reach > 0
            && self.fuel > 0
            && let Some(bound) = Bound::on(atom, &inequality)
        {
            self.fuel -= 1;
            for other in self.bounds_on(atom, !bound.is_lower).into_iter().take(4) {
                self.record(bound.meet(&other), reach - 1);
            }
        }
    }

    fn filed_under(&self, atom: Value) -> impl Iterator<Item = &Exact> {
        let known = self.inequalities.get(&atom).map_or(&[][..], Vec::as_slice);
        window(known.len()).map(|k| &known[k])
    }

    /// The lower or the upper bounds of `atom`, in atoms of lower rank.
    fn bounds_on(&mut self, atom: Value, lower: bool) -> Vec<Bound> {
        let implied = self.implied_by_definition(atom);
        let all = self.filed_under(atom).chain(&implied).filter_map(|fact| Bound::on(atom, fact));
        let mut bounds: Vec<Bound> = all.filter(|bound| bound.is_lower == lower).collect();
        let range = self.f.range(atom);
        let rest = if lower { -range.low } else { range.high };
        // The limits of a 64-bit type help only against wrapping, where `Exact::range` sees them.
        if rest.abs() < 1 << 62 {
            let (scale, rest) = (Exact::constant(1), Exact::constant(rest));
            bounds.push(Bound { is_lower: lower, scale, rest });
        }
        bounds
    }

    fn signed_bound(&mut self, inequality: &Exact, atom: Value) -> Option<Bound> {
        let (slope, rest) = inequality.linear_in(atom)?;
        let is_lower = self.holds(&slope);
        (is_lower || self.holds(&-&slope)).then(|| Bound::new(is_lower, slope, rest))
    }

    fn holds(&mut self, inequality: &Exact) -> bool {
        self.refutes(&inequality.opposite().reduced())
    }

    /// Fourier-Motzkin elimination, depth first: removes the leading atom with one of its bounds
    /// after another, until what is left is plainly false.
    fn refutes(&mut self, inequality: &Exact) -> bool {
        if inequality.range(self.f).high < 0 {
            return true;
        }
        let Some(atom) = self.leading(inequality).filter(|_| self.fuel > 0) else { return false };
        self.fuel -= 1;
        if self.filed_under(atom).any(|fact| fact.excludes(inequality)) {
            return true;
        }
        let Some(bound) = self.signed_bound(inequality, atom) else { return false };
        self.bounds_on(atom, !bound.is_lower).iter().any(|other| self.refutes(&bound.meet(other)))
            || self.refutes_each_case(atom, &bound)
    }
}

/// The positions that are consulted in a list of `len` facts.
fn window(len: usize) -> impl Iterator<Item = usize> {
    (0..len.min(WINDOW)).chain(len.saturating_sub(WINDOW).max(WINDOW)..len)
}
