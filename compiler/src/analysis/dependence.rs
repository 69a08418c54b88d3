//! Dependence analysis: in which iterations of a nest two accesses can touch the same element.
//!
//! ```text
//! for y in 1..h { for x in 1..w { u[y, x] = u[y - 1, x + 1] } }   =>   the direction vector (<, >)
//! ```
//!
//! Each pair of accesses becomes a system of affine constraints, with the loops' bounds among them.
//! Direction vectors follow by trying each sign of each distance, and any other question about
//! distances can be put to the [`Pair`]. The conditions of branches are not used, and a subscript
//! that comes from data may be anything that its interval allows.

mod pair;
mod system;
mod wrapping;

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::pair::{Pair, Side};
pub use self::system::Affine;
use super::polynomial::{Polynomial, Polynomials};
use crate::ir::{ArrayId, Block, Function, Inst, Interval, Loop, Op, Value};
use crate::report::{Obstacle, Reason};

/// Comparing accesses takes quadratic time, so an array with more is not analysed.
const MAX_ACCESSES: usize = 256;

/// A load or store somewhere inside a loop.
#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub inst: &'a Inst,
    pub array: ArrayId,
    pub writes: bool,
    pub position: Polynomial,
    /// The number of the instruction of the loop's own body that is, or holds, this one.
    pub statement: usize,
    /// The loops between, outermost first.
    pub inner: Vec<Loop<'a>>,
}

/// The accesses of one loop, in source order.
pub struct Accesses<'a> {
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    outer: Loop<'a>,
    pub all: Vec<Access<'a>>,
    /// Whether an answer may rest on conditions, which the caller then tests at run time.
    may_test: bool,
    known: RefCell<FxHashMap<[Shape; 2], Rc<Vectors>>>,
}

/// A position, less a constant that its pair has in common, and the counter of its innermost loop.
type Shape = (Polynomial, Option<Value>);

/// Accesses in more loops than this are not analysed, since the vectors multiply by three with each.
const MAX_DEPTH: usize = 6;

/// The directions in which two accesses may meet, provided that no condition is negative.
#[derive(Debug, Default)]
struct Vectors {
    /// For each loop around both, how the first access's iteration compares with the second's.
    directions: Vec<Vec<Ordering>>,
    conditions: Vec<Polynomial>,
}

/// An access that must stay after another.
#[derive(Clone, Debug)]
pub struct Dependence<'p, 'a> {
    pub source: &'p Access<'a>,
    pub sink: &'p Access<'a>,
    /// The counter of each loop around both, outermost first, and how the source's iteration
    /// compares with the sink's. The first that is not `Equal` is `Less`.
    pub directions: Vec<(Value, Ordering)>,
}

impl Access<'_> {
    /// How far the position moves with each iteration of `l`, if that is a constant.
    pub fn slope(&self, l: Loop<'_>) -> Option<i64> {
        self.position.linear_in(l.counter)?.0.as_constant()
    }
}

impl Dependence<'_, '_> {
    /// `None` unless `l` is around both accesses.
    pub fn direction(&self, l: Loop<'_>) -> Option<Ordering> {
        self.directions.iter().find(|&&(counter, _)| counter == l.counter).map(|&(_, it)| it)
    }

    /// The counter of the outermost loop in which the two iterations differ.
    pub fn carrier(&self) -> Option<Value> {
        self.directions.iter().find(|(_, it)| it.is_ne()).map(|&(counter, _)| counter)
    }
}

impl<'a> Accesses<'a> {
    pub fn of(f: &'a Function, polynomials: &'a Polynomials<'a>, outer: Loop<'a>) -> Self {
        let mut accesses = Self {
            f,
            polynomials,
            outer,
            all: Vec::new(),
            may_test: true,
            known: RefCell::default(),
        };
        accesses.collect(outer.body, None, &[]);
        accesses
    }

    /// The same accesses, of which nothing is said that would need a run-time test.
    #[must_use]
    pub fn without_tests(self) -> Self {
        Self { may_test: false, known: RefCell::default(), ..self }
    }

    fn collect(&mut self, block: &'a Block, holder: Option<usize>, inner: &[Loop<'a>]) {
        for (number, inst) in self.f.insts(block).enumerate() {
            let statement = holder.unwrap_or(number);
            if let Op::Load(array) | Op::Store(array) = inst.op {
                let (writes, position) =
                    (inst.results.is_empty(), self.polynomials.of(inst.args[0]));
                self.all.push(Access {
                    inst,
                    array,
                    writes,
                    position,
                    statement,
                    inner: inner.to_vec(),
                });
            }
            for block in &inst.blocks {
                self.collect(block, Some(statement), &[inner, inst.as_loop().as_slice()].concat());
            }
        }
    }

    /// The pairs on one array with a store among them, in source order; a store pairs with itself.
    pub fn conflicts(&self) -> Result<Vec<(&Access<'a>, &Access<'a>)>, Reason> {
        let mut sorted: Vec<&Access<'a>> = self.all.iter().collect();
        sorted.sort_by_key(|access| access.array);
        let mut pairs = Vec::new();
        let arrays = sorted.chunk_by(|a, b| a.array == b.array);
        for same in arrays.filter(|same| same.iter().any(|access| access.writes)) {
            if let Some(excess) = same.get(MAX_ACCESSES) {
                let array = self.f.array(excess.array).name.clone();
                return Err(
                    Obstacle::TooManyAccesses { array, limit: MAX_ACCESSES }.at(excess.inst.span)
                );
            }
            for (k, &first) in same.iter().enumerate() {
                pairs.extend(
                    same[k..].iter().filter(|b| first.writes || b.writes).map(|&b| (first, b)),
                );
            }
        }
        Ok(pairs)
    }

    /// Every dependence, provided that none of the polynomials is negative.
    pub fn dependences(&self) -> Result<(Vec<Dependence<'_, 'a>>, Vec<Polynomial>), Reason> {
        let (mut all, mut conditions) = (Vec::new(), Vec::new());
        for (a, b) in self.conflicts()? {
            let (vectors, common) =
                (self.vectors(a, b).ok_or_else(|| self.collision(b))?, self.common_loops(a, b));
            conditions.extend_from_slice(&vectors.conditions);
            for vector in &vectors.directions {
                let leading = vector.iter().copied().find(|it| it.is_ne());
                if std::ptr::eq(a, b) && leading != Some(Ordering::Less) {
                    continue;
                }
                let is_backward = leading == Some(Ordering::Greater);
                let directions =
                    vector.iter().map(|&it| if is_backward { it.reverse() } else { it });
                let [source, sink] = if is_backward { [b, a] } else { [a, b] };
                all.push(Dependence {
                    source,
                    sink,
                    directions: common.iter().map(|l| l.counter).zip(directions).collect(),
                });
            }
        }
        conditions.sort();
        conditions.dedup();
        Ok((all, conditions))
    }

    /// The access that `inst` makes.
    pub fn find(&self, inst: &Inst) -> Option<&Access<'a>> {
        self.all.iter().find(|it| std::ptr::eq(it.inst, inst))
    }

    /// Whether two accesses inside `l` may touch one element within one run of it, with the second's
    /// counter ahead of the first's by one of `distances`.
    pub fn may_meet_within(
        &self,
        l: Loop<'_>,
        [a, b]: [&Access<'a>; 2],
        distances: &[Interval],
    ) -> bool {
        let mut pair = Pair::new(self, [a, b]);
        let outside = self.around(a).into_iter().take_while(|it| it.counter != l.counter);
        let same_run: Vec<_> =
            outside.map(|outer| (pair.distance(outer), Interval::point(0))).collect();
        let distance = pair.distance(l);
        let is_admitted = |&within: &Interval| {
            pair.admits(&[same_run.as_slice(), &[(distance.clone(), within)]].concat())
        };
        !pair.conditions.is_empty() || distances.iter().any(is_admitted)
    }

    /// Whether two accesses meet in different iterations of the outermost loop, once the loops are
    /// long enough: neither their subscripts nor the loops' starts have an unknown in them.
    pub fn certainly_meet(&self, accesses: [&Access<'a>; 2]) -> bool {
        let starts_plainly = |access: &&Access<'a>| {
            let loops = self.around(access);
            let is_counter = |atom| loops.iter().any(|l| l.counter == atom);
            let is_plain = |bound| self.polynomials.of(bound).atoms().all(is_counter);
            loops.iter().all(|l| is_plain(l.start) && (is_plain(l.end) || !self.varies(l.end)))
        };
        let mut pair = Pair::new(self, accesses);
        let distance = pair.distance(self.outer);
        let is_admitted = |within| pair.admits(&[(distance.clone(), within)]);
        pair.is_affine
            && accesses.iter().all(starts_plainly)
            && [Interval::at_least(1), Interval::at_most(-1)].into_iter().any(is_admitted)
    }

    /// The loops around both accesses, outermost first.
    pub fn common_loops(&self, a: &Access<'a>, b: &Access<'a>) -> Vec<Loop<'a>> {
        let both = self.around(a).into_iter().zip(self.around(b));
        both.take_while(|(own, other)| own.counter == other.counter).map(|(l, _)| l).collect()
    }

    fn vectors(&self, a: &Access<'a>, b: &Access<'a>) -> Option<Rc<Vectors>> {
        let common = Some(self.common_loops(a, b)).filter(|loops| loops.len() <= MAX_DEPTH)?;
        // Only a constant that is small and not negative leaves the rows and the wrapping as they are.
        let shift = Some(a.position.constant_term().min(b.position.constant_term()))
            .filter(|it| (0..1 << 20).contains(it) && !self.f.may_wrap);
        let key = [a, b]
            .map(|it| (it.position.plus(-shift.unwrap_or(0)), it.inner.last().map(|l| l.counter)));
        let mut known = self.known.borrow_mut();
        let vectors = known.entry(key).or_insert_with(|| {
            let mut pair = Pair::new(self, [a, b]);
            let distances: Vec<Affine> = common.iter().map(|&l| pair.distance(l)).collect();
            let mut directions = vec![Vec::new()];
            for _ in &distances {
                let longer = directions.iter().flat_map(|vector: &Vec<Ordering>| {
                    [Ordering::Less, Ordering::Equal, Ordering::Greater]
                        .map(|next| [vector.as_slice(), &[next]].concat())
                });
                let admitted = longer.filter(|vector| {
                    pair.admits(&Vec::from_iter(
                        distances.iter().cloned().zip(vector.iter().map(|&it| distances_of(it))),
                    ))
                });
                directions = admitted.collect();
            }
            let learns = directions.len() < 3_usize.pow(distances.len() as u32);
            Rc::new(Vectors {
                directions,
                conditions: if learns { pair.conditions } else { Vec::new() },
            })
        });
        Some(Rc::clone(vectors))
    }

    fn varies(&self, value: Value) -> bool {
        self.f.is_inside(value, self.outer.body)
    }

    fn around(&self, access: &Access<'a>) -> Vec<Loop<'a>> {
        [&[self.outer], access.inner.as_slice()].concat()
    }

    pub fn collision(&self, access: &Access<'_>) -> Reason {
        let array = self.f.array(access.array).name.clone();
        Obstacle::MayDepend { array, promise_helps: false }.at(access.inst.span)
    }

    /// Whether `polynomial` is the same throughout the loop.
    pub fn is_invariant(&self, polynomial: &Polynomial) -> bool {
        polynomial.atoms().all(|atom| !self.varies(atom))
    }

    /// The polynomials that, if none is negative, show that the two accesses never touch one element in
    /// iterations that differ in the counter of `along`, whatever the nest's other counters.
    pub fn apart(
        &self,
        along: Loop<'_>,
        a: &Access<'a>,
        b: &Access<'a>,
    ) -> Option<Vec<Polynomial>> {
        let depth = self.common_loops(a, b).iter().position(|l| l.counter == along.counter)?;
        let vectors = self.vectors(a, b)?;
        vectors
            .directions
            .iter()
            .all(|vector| vector[depth].is_eq())
            .then(|| vectors.conditions.clone())
    }
}

/// The distances from an iteration to those that it has this relation to.
fn distances_of(direction: Ordering) -> Interval {
    match direction {
        Ordering::Less => Interval::at_least(1),
        Ordering::Equal => Interval::point(0),
        Ordering::Greater => Interval::at_most(-1),
    }
}
