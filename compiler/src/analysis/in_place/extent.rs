//! The range of positions that an access touches, in one iteration or in all later ones.

use rustc_hash::FxHashMap;

use crate::analysis::exact::Exact;
use crate::analysis::facts::Facts;
use crate::ir::{Block, Function, Inst, Lanes, Loop, Op, Type, Value};

/// How many atoms may be replaced to bound one position.
const MOST_REPLACEMENTS: usize = 64;
/// In one step of a vector loop.
const MOST_VECTORS: i128 = 16;
/// Above any number of lanes.
const LARGEST_COUNT: i128 = 1 << 16;

/// Every position is at least each of `starts`, and below each of `ends`.
pub struct Extent {
    starts: Vec<Exact>,
    ends: Vec<Exact>,
}

impl Extent {
    pub fn is_after(&self, other: &Self, facts: &mut Facts<'_>) -> bool {
        self.starts.iter().any(|start| other.ends.iter().any(|end| facts.proves(&(start - end))))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Lower,
    Upper,
}

pub struct Extents<'a> {
    f: &'a Function,
    /// The first and the last value that each loop's counter may have.
    counters: FxHashMap<Value, [Exact; 2]>,
    /// For each parameter of a conservative block, what the guards give it.
    resumed: FxHashMap<Value, Vec<Value>>,
    /// The least scalable count of lanes, of which the others are multiples.
    unit: Option<(Value, Lanes)>,
}

impl<'a> Extents<'a> {
    /// Tells `facts` how the counts of lanes relate, which results are not negative, and which are
    /// as small as the number of a lane.
    pub fn new(f: &'a Function, facts: &mut Facts<'a>) -> Self {
        let count = |inst: &Inst| match inst.op {
            Op::LaneCount(lanes) if lanes.scalable => Some((inst.result(), lanes)),
            _ => None,
        };
        let counts: Vec<_> = f.walk(&f.body).filter_map(count).collect();
        for &(value, lanes) in counts.iter().skip(1) {
            let (first, first_lanes) = counts[0];
            let gap = &Exact::atom(value).times(first_lanes.min.into())
                - &Exact::atom(first).times(lanes.min.into());
            facts.assume_inequality(&gap);
            facts.assume_inequality(&-&gap);
        }
        let loops = f.walk(&f.body).filter_map(Inst::as_loop);
        let counters = loops.map(|l| (l.counter, counter_range(l, facts))).collect();
        let mut resumed = FxHashMap::default();
        for inst in f.walk(&f.body).filter(|inst| inst.op == Op::Speculate) {
            let guards = exits(f, &inst.blocks[0]);
            for (slot, &param) in inst.blocks[1].params.iter().enumerate() {
                resumed.insert(param, guards.iter().map(|it| it.blocks[0].yields[slot]).collect());
            }
        }
        let unit = counts.into_iter().min_by_key(|(_, lanes)| lanes.min);
        let extents = Self { f, counters, resumed, unit };
        for inst in
            f.walk(&f.body).filter(|inst| inst.op == Op::Speculate || inst.as_loop().is_some())
        {
            for &result in inst.results.iter().filter(|&&result| f.ty(result) == Type::INDEX) {
                let result = Exact::atom(result);
                for margin in [(-&result).plus(LARGEST_COUNT), result] {
                    let least = extents.eliminate(margin.clone(), Side::Lower, |_| true, facts);
                    if least.is_some_and(|all| all.iter().all(|x| x.constant_term() >= 0)) {
                        facts.assume_inequality(&margin);
                    }
                }
            }
        }
        extents
    }

    /// The most that the counter of `l` may be.
    pub fn last(&self, l: Loop<'_>) -> &Exact {
        &self.counters[&l.counter][1]
    }

    /// The extent of `access` where it stands, which its mask may narrow.
    pub fn of(&self, access: &Inst, facts: &mut Facts<'_>) -> Extent {
        let f = self.f;
        let [start, end] = self.unmasked(access, facts);
        let mut extent = Extent { starts: vec![start.clone()], ends: vec![end.clone()] };
        let (operands, factor) = match access.op {
            Op::Load(_) => (1, 1),
            Op::Store(_) => (2, 1),
            Op::LoadGroup { factor, .. } => (1, factor),
            Op::StoreGroup { factor, members, .. } => (1 + members.count_ones() as usize, factor),
            _ => return extent,
        };
        // Counting back from the end takes the very number of lanes.
        let knows_end = |mask| {
            let lanes = f.ty(mask).lanes().expect("a mask is a vector");
            !lanes.scalable || self.unit.is_some_and(|(_, unit)| lanes.min.is_multiple_of(unit.min))
        };
        // Masks that have one value in all active lanes: that value, and whether they are reversed.
        let mut masks = Vec::from_iter(access.args.get(operands).map(|&mask| (mask, true, false)));
        for _ in 0..MOST_REPLACEMENTS {
            let Some((mask, truth, is_reversed)) = masks.pop() else { break };
            match (f.def(mask).map(|inst| (&inst.op, inst.args.as_slice())), truth) {
                (Some((Op::And, both)), true) | (Some((Op::Or, both)), false) => {
                    masks.extend(both.iter().map(|&inner| (inner, truth, is_reversed)));
                }
                (Some((Op::Not, &[inner])), _) => masks.push((inner, !truth, is_reversed)),
                (Some((Op::Reverse, &[inner])), _) if knows_end(mask) => {
                    masks.push((inner, truth, !is_reversed));
                }
                (Some((Op::FirstLanes, &[count])), _) => {
                    let elements = self.exposed(facts.value(count), facts).times(factor.into());
                    let edge = if is_reversed { &end - &elements } else { &start + &elements };
                    let edges =
                        if truth == is_reversed { &mut extent.starts } else { &mut extent.ends };
                    edges.push(edge);
                }
                _ => {}
            }
        }
        extent
    }

    /// `polynomial`, without the `And`s that only tell the intervals how small a number is.
    fn exposed(&self, polynomial: Exact, facts: &mut Facts<'_>) -> Exact {
        let atoms: Vec<_> = polynomial.atoms().collect();
        atoms.into_iter().fold(polynomial, |polynomial, atom| {
            if let Some([inner, ones]) = self.f.operands(atom, &Op::And)
                && let Some(most @ 0..LARGEST_COUNT) = self.f.int_constant(ones)
                && most & (most + 1) == 0
                && let inner = facts.value(inner)
                && facts.proves(&inner)
                && facts.proves(&(-&inner).plus(most))
                && let Some((slope, rest)) = polynomial.linear_in(atom)
            {
                return &(&slope * &inner) + &rest;
            }
            polynomial
        })
    }

    /// The first position and the one past the last, whichever lanes are active.
    fn unmasked(&self, access: &Inst, facts: &mut Facts<'_>) -> [Exact; 2] {
        let f = self.f;
        let position = match f.may_wrap {
            true => whole(access.args[0], facts),
            false => facts.unwrapped(access.args[0]),
        };
        let position = self.exposed(position, facts);
        let lanes = || self.lanes(f.ty(*access.results.first().unwrap_or_else(|| &access.args[1])));
        let (first, length) = match access.op {
            Op::Load(_) | Op::Store(_) => (0, lanes()),
            Op::LoadGroup { factor, .. } | Op::StoreGroup { factor, .. } => {
                (0, lanes().times(factor.into()))
            }
            Op::Lookup { entries, .. } => (0, Exact::constant(entries.into())),
            Op::Gather(_) | Op::GatherGroup { .. } | Op::Scatter(_) => {
                let (offsets, members) = (f.range(access.args[1]), access.results.len().max(1));
                (offsets.low, Exact::constant(offsets.high + members as i128))
            }
            _ => unreachable!("{:?} comes from legalization", access.op),
        };
        [position.plus(first), &position + &length]
    }

    /// At least the number of lanes of `ty`.
    fn lanes(&self, ty: Type) -> Exact {
        match (ty.lanes(), self.unit) {
            (None, _) => Exact::constant(1),
            (Some(lanes), Some((count, unit))) if lanes.scalable => {
                Exact::atom(count).times(lanes.min.div_ceil(unit.min).into())
            }
            (Some(lanes), _) => Exact::constant(lanes.most().into()),
        }
    }

    /// Whether `extent`, in the iterations of `l` between two `counters`, keeps to one side of `other`.
    pub fn stays_apart(
        &self,
        extent: &Extent,
        l: Loop<'_>,
        counters: [&Exact; 2],
        other: &Extent,
        facts: &mut Facts<'_>,
    ) -> bool {
        let starts = extent.starts.iter().map(|start| (start, Side::Lower));
        starts.chain(extent.ends.iter().map(|end| (end, Side::Upper))).any(|(edge, side)| {
            let Some(lines) = self.lines(edge.clone(), side, l, facts) else { return false };
            // A line is furthest out at one of its ends.
            lines.iter().all(|(slope, rest)| {
                let mut ends = counters.to_vec();
                if slope.range(self.f).low >= 0 {
                    ends.remove(usize::from(side == Side::Lower));
                }
                ends.into_iter().all(|counter| {
                    let edge = &(slope * counter) + rest;
                    match side {
                        Side::Lower => other.ends.iter().any(|end| facts.proves(&(&edge - end))),
                        Side::Upper => other.starts.iter().any(|at| facts.proves(&(at - &edge))),
                    }
                })
            })
        })
    }

    /// A lower bound of `value` in the iterations of `l` from `counter` on.
    pub fn least_from(
        &self,
        value: Value,
        l: Loop<'_>,
        counter: &Exact,
        facts: &Facts<'_>,
    ) -> Option<Exact> {
        let value = (self.f.ty(value) == Type::INDEX).then(|| whole(value, facts))?;
        let [(slope, rest)] = self.lines(value, Side::Lower, l, facts)?.try_into().ok()?;
        (slope.range(self.f).low >= 0).then(|| &(&slope * counter) + &rest)
    }

    /// Lines `(slope, rest)` in the counter of `l`, one of which bounds `polynomial` on `side` in any
    /// iteration. They mention nothing else that varies in `l`.
    fn lines(
        &self,
        polynomial: Exact,
        side: Side,
        l: Loop<'_>,
        facts: &Facts<'_>,
    ) -> Option<Vec<(Exact, Exact)>> {
        let levels = facts.levels();
        let varies = |&atom: &Value| atom != l.counter && levels.of(atom) >= levels.of(l.counter);
        let bounds = self.eliminate(polynomial, side, varies, facts)?;
        bounds.iter().map(|bound| bound.linear_in(l.counter)).collect()
    }

    /// Polynomials without the `unwanted` atoms, one of which bounds `polynomial` on `side`.
    fn eliminate(
        &self,
        polynomial: Exact,
        side: Side,
        unwanted: impl Fn(&Value) -> bool,
        facts: &Facts<'_>,
    ) -> Option<Vec<Exact>> {
        let (mut open, mut found) = (vec![polynomial], Vec::new());
        for _ in 0..MOST_REPLACEMENTS {
            let Some(polynomial) = open.pop() else { return Some(found) };
            let Some(atom) = polynomial.atoms().filter(&unwanted).max() else {
                found.push(Some(polynomial).filter(|it| !it.is_lost())?);
                continue;
            };
            let (slope, rest) = polynomial.linear_in(atom)?;
            let signs = slope.range(self.f);
            let side = match side {
                _ if signs.low >= 0 => side,
                _ if signs.high > 0 => return None,
                Side::Lower => Side::Upper,
                Side::Upper => Side::Lower,
            };
            open.extend(
                self.bounds(atom, side, &unwanted, facts).iter().map(|by| &(&slope * by) + &rest),
            );
        }
        None
    }

    /// Polynomials in older atoms, one of which bounds `atom` on `side`.
    fn bounds(
        &self,
        atom: Value,
        side: Side,
        unwanted: impl Fn(&Value) -> bool,
        facts: &Facts<'_>,
    ) -> Vec<Exact> {
        let (f, whole) = (self.f, |&value: &Value| whole(value, facts));
        if let Some([first, last]) = self.counters.get(&atom) {
            return vec![if side == Side::Lower { first } else { last }.clone()];
        }
        if let Some(values) = self.resumed.get(&atom) {
            return values.iter().map(whole).collect();
        }
        let range = f.range(atom);
        let constant = Exact::constant(if side == Side::Lower { range.low } else { range.high });
        let Some(inst) = f.def(atom) else { return vec![constant] };
        let slot = inst.results.iter().position(|&result| result == atom).expect("it is a result");
        match (&inst.op, inst.args.as_slice(), side) {
            // Either would do. Best is one that needs no further bound, and keeps up with the counter.
            (Op::Max, both, Side::Lower) | (Op::Min, both, Side::Upper) => {
                let merit = |value: &&Value| {
                    (!whole(value).atoms().any(|atom| unwanted(&atom)), facts.levels().of(**value))
                };
                both.iter().max_by_key(merit).map(whole).into_iter().collect()
            }
            (Op::Min | Op::Max, either, _) | (Op::Select, [_, either @ ..], _) => {
                either.iter().map(whole).collect()
            }
            (Op::If { .. } | Op::Speculate, ..) => {
                inst.blocks.iter().map(|block| whole(&block.yields[slot])).collect()
            }
            (Op::Loop(_), [start, ..], Side::Lower) if slot == 0 => vec![whole(start)],
            (Op::Loop(_), [start, end, step, ..], Side::Upper) if slot == 0 => {
                vec![whole(start), (&whole(end) + &whole(step)).plus(-1)]
            }
            (Op::Loop(_), [_, _, _, initial @ ..], _) if slot > 0 => {
                vec![whole(&initial[slot - 1]), whole(&inst.blocks[0].yields[slot])]
            }
            _ => vec![constant],
        }
    }
}

/// A polynomial that equals `value` in every iteration.
fn whole(value: Value, facts: &Facts<'_>) -> Exact {
    let polynomial = facts.unwrapped(value);
    if polynomial.fits(facts.function()) { polynomial } else { Exact::atom(value) }
}

fn counter_range(l: Loop<'_>, facts: &mut Facts<'_>) -> [Exact; 2] {
    let f = facts.function();
    let [start, end, step] = [l.start, l.end, l.step].map(|value| whole(value, facts));
    // A loop over the vectors of one step ends on a whole one.
    let length = &facts.unwrapped(l.end) - &facts.unwrapped(l.start);
    let counts_lanes = |atom| f.def(atom).is_some_and(|inst| matches!(inst.op, Op::LaneCount(_)));
    let most =
        if length.atoms().all(counts_lanes) && facts.proves(&length) { MOST_VECTORS } else { 0 };
    let trips = (1..=most).find(|&trips| facts.proves(&(&step.times(trips) - &length)));
    let last = trips.map_or_else(|| end.plus(-1), |trips| &start + &step.times(trips - 1));
    [start, last]
}

/// The guards that leave `block`.
pub fn exits<'a>(f: &'a Function, block: &'a Block) -> Vec<&'a Inst> {
    let (mut open, mut guards) = (vec![block], Vec::new());
    while let Some(block) = open.pop() {
        for inst in f.insts(block) {
            guards.extend((inst.op == Op::Guard).then_some(inst));
            open.extend(&inst.blocks[usize::from(inst.op == Op::Speculate)..]);
        }
    }
    guards
}
