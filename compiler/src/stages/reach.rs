//! Bounds inference: the rows and columns of an array that one iteration of a stage can touch.
//!
//! ```text
//! for y { for x { for k in 0..m { t[y + k, max(x - 1, 0)] } } }   =>   rows y + [0, m - 1], columns x + [-1, 0]
//! ```
//!
//! Each bound is guessed, by taking clamps and choices to leave a subscript alone, and is then proved.

use std::collections::BTreeMap;
use std::ptr;

use rustc_hash::FxHashMap;

use super::survey::{only_loop_in, runs, splits, with_facts};
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::exact::Exact;
use crate::analysis::facts::Facts;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{ArrayId, Block, Function, Inst, Loop, Op, Value};
use crate::loops::has_stop;

/// The most rows, or columns, that one iteration moves on by.
pub const MOST_RATE: i64 = 64;
/// How many clamps and inner counters a guess looks through.
const MOST_STEPS: usize = 12;
/// A bound with larger numbers is of no use.
const HEAVIEST: u128 = 1 << 20;

/// The stages of one fast block.
pub struct Run<'a> {
    pub block: &'a Block,
    pub stages: Vec<Stage<'a>>,
    /// The distance between the rows of each array that is written and that several stages touch.
    pub strides: BTreeMap<ArrayId, Polynomial>,
    /// The row and the column of each access to those, where the column is proved to be within a row.
    pub cells: FxHashMap<*const Inst, [Polynomial; 2]>,
}

pub struct Stage<'a> {
    pub l: Loop<'a>,
    /// The loop along the rows, if that is all that `l` holds.
    pub across: Option<Loop<'a>>,
    pub accesses: Vec<Access<'a>>,
    pub reaches: BTreeMap<ArrayId, Reach>,
}

/// What a stage does to one array.
pub struct Reach {
    pub reads: bool,
    pub writes: bool,
    /// By the counter of the stage, and by that of its loop across.
    pub rows: Option<Offsets>,
    pub columns: Option<Offsets>,
}

/// A subscript lies between `rate * counter` plus the least of `low`, and plus the greatest of `high`.
#[derive(Clone, Debug, Default)]
pub struct Offsets {
    pub rate: i64,
    pub low: Vec<Polynomial>,
    pub high: Vec<Polynomial>,
}

impl Offsets {
    fn union(mut self, other: Self) -> Option<Self> {
        (self.low.is_empty() || self.rate == other.rate).then_some(())?;
        for (own, more, sign) in [(&mut self.low, other.low, -1), (&mut self.high, other.high, 1)] {
            for bound in more {
                match own
                    .iter_mut()
                    .find_map(|known| Some(((&bound - known).as_constant()?, known)))
                {
                    Some((excess, known)) if excess * sign > 0 => *known = bound,
                    Some(_) => {}
                    None => own.push(bound),
                }
            }
        }
        Some(Self { rate: other.rate, ..self })
    }
}

pub fn analyse<'a>(f: &'a Function, polynomials: &'a Polynomials<'a>) -> Vec<Run<'a>> {
    let mut all: Vec<_> = runs(f).map(|block| Run::new(f, polynomials, block)).collect();
    let mut owners = FxHashMap::default();
    for (run, Run { stages, strides, .. }) in all.iter().enumerate() {
        for (stage, Stage { accesses, .. }) in stages.iter().enumerate() {
            let shared = accesses
                .iter()
                .enumerate()
                .filter(|(_, access)| strides.contains_key(&access.array));
            owners
                .extend(shared.map(|(access, it)| (ptr::from_ref(it.inst), [run, stage, access])));
        }
    }
    with_facts(f, |facts, inst, _| {
        if let Some(&[run, stage, access]) = owners.get(&ptr::from_ref(inst)) {
            all[run].bound(facts, stage, access);
        }
    });
    all
}

impl<'a> Run<'a> {
    fn new(f: &'a Function, polynomials: &'a Polynomials<'a>, block: &'a Block) -> Self {
        let loops = f.insts(block).filter_map(Inst::as_loop);
        let stages = loops.map(|l| Stage {
            l,
            across: across(f, l),
            accesses: Accesses::of(f, polynomials, l).all,
            reaches: BTreeMap::new(),
        });
        let mut run = Self {
            block,
            stages: stages.collect(),
            strides: BTreeMap::new(),
            cells: FxHashMap::default(),
        };
        for array in f.used_arrays() {
            let of_array = |stage: &Stage<'a>| {
                Vec::from_iter(stage.accesses.iter().filter(|it| it.array == array).cloned())
            };
            let users: Vec<_> = run
                .stages
                .iter()
                .map(|stage| (stage.l, of_array(stage)))
                .filter(|it| !it.1.is_empty())
                .collect();
            let slopes = users.iter().flat_map(|(l, all)| {
                all.iter().filter_map(|it| Some(it.position.linear_in(l.counter)?.0))
            });
            let is_stride = |it: &Polynomial| {
                *it != Polynomial::default() && !it.is_negative() && run.is_known_early(it)
            };
            let is_shared =
                users.len() > 1 && users.iter().flat_map(|it| &it.1).any(|access| access.writes);
            let stride =
                slopes.filter(is_stride).min_by_key(Polynomial::rank).filter(|_| is_shared);
            for stage in &mut run.stages {
                let (all, nothing) = (of_array(stage), stride.as_ref().map(|_| Offsets::default()));
                let [reads, writes] =
                    [false, true].map(|writes| all.iter().any(|it| it.writes == writes));
                let reach = Reach {
                    reads,
                    writes,
                    columns: stage.across.and(nothing.clone()),
                    rows: nothing,
                };
                stage.reaches.extend((reads || writes).then_some((array, reach)));
            }
            run.strides.extend(stride.map(|stride| (array, stride)));
        }
        run
    }

    /// Whether the prelude can compute it.
    fn is_known_early(&self, polynomial: &Polynomial) -> bool {
        polynomial.weight() <= HEAVIEST && polynomial.atoms().all(|atom| self.is_early(atom))
    }

    pub fn is_early(&self, value: Value) -> bool {
        value < self.stages[0].l.counter
    }

    fn bound(&mut self, facts: &mut Facts<'_>, stage: usize, access: usize) {
        let Stage { l, across, ref accesses, .. } = self.stages[stage];
        let Access { inst, array, ref position, ref inner, .. } = accesses[access];
        let stride = &self.strides[&array];
        let cell = splits(position, stride).into_iter().find(|[_, column]| {
            let column = Exact::from(column);
            facts.proves(&column) && facts.proves(&column.below(&stride.into()))
        });
        let mut along = |axis: usize, l: Loop<'_>| {
            let found = offsets(facts, &Exact::from(&cell.as_ref()?[axis]), l, inner)?;
            found
                .low
                .iter()
                .chain(&found.high)
                .all(|bound| self.is_known_early(bound))
                .then_some(found)
        };
        let (rows, columns) = (along(0, l), across.and_then(|across| along(1, across)));
        self.cells.extend(cell.map(|cell| (ptr::from_ref(inst), cell)));
        let reach =
            self.stages[stage].reaches.get_mut(&array).expect("the stage touches the array");
        for (known, more) in [(&mut reach.rows, rows), (&mut reach.columns, columns)] {
            *known = known.take().zip(more).and_then(|(known, more)| known.union(more));
        }
    }
}

fn across<'a>(f: &'a Function, l: Loop<'a>) -> Option<Loop<'a>> {
    let inner = only_loop_in(f, l)?;
    let is_free = l.carried.is_empty() && inner.carried.is_empty() && !has_stop(f, inner);
    (is_free && [inner.start, inner.end].iter().all(|&bound| !f.is_inside(bound, l.body)))
        .then_some(inner)
}

/// Bounds on `subscript` over one iteration of `l`.
fn offsets(
    facts: &mut Facts<'_>,
    subscript: &Exact,
    l: Loop<'_>,
    inner: &[Loop<'_>],
) -> Option<Offsets> {
    let [(rate, low), (other, high)] =
        [-1, 1].map(|sign| guess(facts, subscript, l, inner, sign)).map(Option::unwrap_or_default);
    (rate == other && (1..=MOST_RATE.into()).contains(&rate)).then_some(())?;
    let offset = subscript - &Exact::atom(l.counter).times(rate);
    // A clamp stops a subscript at the counter, and a mirror throws it back.
    let mut proved = |own: &Exact, opposite: &Exact, sign: i128| {
        let guesses = [own.clone(), Exact::default(), -opposite, -own];
        let found =
            guesses.into_iter().find(|bound| facts.proves(&(bound - &offset).times(sign)))?;
        (found.constant_term().unsigned_abs() <= HEAVIEST).then(|| vec![found.wrapped()])
    };
    Some(Offsets {
        rate: rate as i64,
        low: proved(&low, &high, -1)?,
        high: proved(&high, &low, 1)?,
    })
}

/// The slope of `subscript` in the counter of `l`, and the rest at its greatest if `sign` is positive, or
/// else at its least.
fn guess(
    facts: &mut Facts<'_>,
    subscript: &Exact,
    l: Loop<'_>,
    inner: &[Loop<'_>],
    sign: i128,
) -> Option<(i128, Exact)> {
    let (f, mut subscript) = (facts.function(), subscript.clone());
    for _ in 0..MOST_STEPS {
        let Some(atom) =
            subscript.atoms().filter(|&atom| atom != l.counter && f.is_inside(atom, l.body)).max()
        else {
            return subscript.affine_in(l.counter);
        };
        let (slope, rest) = subscript.affine_in(atom)?;
        let stands_for = match inner.iter().find(|it| it.counter == atom) {
            Some(it) if slope * sign > 0 => facts.unwrapped(it.end).plus(-1),
            Some(it) => facts.unwrapped(it.start),
            None => {
                let inst = f
                    .def(atom)
                    .filter(|it| matches!(it.op, Op::Min | Op::Max | Op::Select | Op::Abs))?;
                let choices = inst.args[usize::from(inst.op == Op::Select)..]
                    .iter()
                    .filter(|&&it| f.is_inside(it, l.body));
                let falls = |it: &Exact| {
                    it.shape().iter().any(|term| {
                        term.coefficient < 0 && term.atoms().any(|atom| f.is_inside(atom, l.body))
                    })
                };
                choices.map(|&it| facts.unwrapped(it)).min_by_key(falls)?
            }
        };
        subscript = &rest + &stands_for.times(slope);
    }
    None
}
