//! Chooses among the schedules of a nest. Where the best depends on its extents, each version gets the
//! extents that suit it. None runs if a loop of the band is empty.

use super::candidates::Tile;
use super::jam::Edge;
use super::price::Price;
use super::schedule::{Nest, Panelled, Schedule, Scheduled};
use super::unroll::with_one_iteration;
use super::{candidates, tidied, windows};
use crate::ir::{Function, Inst, Interval, Loop, LoopId, LoopInfo, Op, Rewrite, Rewriter, When};
use crate::legalize::Pricer;
use crate::loops::Assumption;
use crate::report::Remark;
use crate::vectorize::estimate::{NOMINAL_TRIPS, NOMINAL_VSCALE, trips};

/// A schedule must beat the simpler ones before it by this much.
const MARGIN: f32 = 0.9;
/// A further version must pay for its code.
const VERSION_MARGIN: f32 = 0.7;
/// The cost model sees what a panel costs to fill, but not the cache misses that it saves.
const PACKED: f32 = 0.8;

/// A nest that gets panels is taken to be this many nominal lengths deep.
const DEEP: f32 = 4.0;
/// An operand of this many elements is better off in registers.
const TINY: f32 = 64.0;
/// So few rows do not repay the filling of a panel.
const FEW_ROWS: u32 = 6;
/// With so few rows that depend on each other, vectors mostly wait for the stores of the rows before.
const FEW_ORDERED_ROWS: u32 = 24;

pub struct Version<'a> {
    /// It runs if no earlier version does and this holds. The last version has none.
    pub test: Option<(When, Assumption)>,
    pub scheduled: Scheduled<'a>,
}

impl<'a> Version<'a> {
    pub fn last(scheduled: Scheduled<'a>) -> Self {
        Self { test: None, scheduled }
    }

    fn for_at_most(most: u32, l: Loop<'_>, scheduled: Scheduled<'a>) -> Self {
        let when = When::FewIterations { line: l.inst.span.line, most };
        Self { test: Some((when, at_most(&[l], most))), scheduled }
    }
}

pub fn at_most(loops: &[Loop<'_>], iterations: u32) -> Assumption {
    Assumption::trip_count(loops, Interval::at_most(iterations.into()))
}

/// The cheapest order of the loops, if they have several.
pub fn reordered<'a>(nest: &Nest<'a>, pricer: &mut Pricer<'_>) -> Option<Vec<Version<'a>>> {
    let orders = Some(candidates::orders(nest)).filter(|orders| !orders.is_empty())?;
    Some(vec![Version::last(cheapest(&build(nest, &orders, pricer)).clone())])
}

/// The versions to emit. The last is for large extents.
pub fn choose<'a>(nest: &Nest<'a>, may_pack: bool, pricer: &mut Pricer<'_>) -> Vec<Version<'a>> {
    let (mut tried, mut packed) = (build(nest, &[], pricer), Vec::new());
    tried.extend(nest.fold(pricer));
    for tiles in candidates::tiles(nest, pricer.target) {
        for Tile { across, down, vectors } in tiles {
            let in_place = nest.build(&across, pricer);
            let panelled = may_pack.then(|| nest.pack(&down, vectors, pricer)).flatten();
            let price =
                panelled.as_ref().map_or(&in_place.price, |(scheduled, _)| &scheduled.price);
            let is_full =
                price.vectorized.iter().any(|l| l.is_outer && l.plan.interleave >= vectors);
            tried.push(in_place);
            packed.extend(panelled);
            if is_full {
                break;
            }
        }
    }
    // A fold or a register tile that gains leaves nothing to the simpler schedules.
    if cheapest(&tried).changes.is_empty() {
        let schedules =
            [candidates::orders(nest), candidates::jammed(nest, pricer.target)].concat();
        tried.extend(schedules.iter().map(|schedule| nest.build(schedule, pricer)));
    }
    tried.extend(
        candidates::for_unrolling(nest).iter().filter_map(|schedule| nest.unroll(schedule, pricer)),
    );
    let best = cheapest(&tried);
    let patch = candidates::patch(nest, best).map(|schedule| nest.build(&schedule, pricer));
    // The cost model does not see lanes wait for each other, so it only has to keep them where they are.
    let keeps_lanes = |patch: &&Scheduled<'a>| {
        let first = patch.price.vectorized.first();
        first.is_some_and(|l| l.is_outer && best.price.vectorizes(l.id))
    };
    let best = patch.as_ref().filter(keeps_lanes).unwrap_or(best);
    let packed = packed
        .into_iter()
        .filter(|(_, it)| it.extents.map(|l| trips(nest.f, l)).iter().product::<f32>() > TINY)
        .filter(|(scheduled, _)| scheduled.price.cycles * PACKED < best.price.cycles)
        .min_by(|a, b| a.0.price.cycles.total_cmp(&b.0.price.cycles))
        .filter(|(scheduled, Panelled { extents: [_, depth], .. })| {
            scheduled.price.cycles * PACKED < when_deep(nest, best, *depth, pricer)
        });

    let mut versions = Vec::from_iter(match &packed {
        Some((_, operand)) => for_one_column(nest, best, operand, pricer),
        None if best.schedule.jam.is_some_and(|jam| jam.edge == Edge::Ordered) => {
            let scalar = || Scheduled {
                function: amend(&best.function, |l| l.info.staying_scalar(true)),
                ..best.clone()
            };
            (!best.price.vectorized.is_empty())
                .then(|| Version::for_at_most(FEW_ORDERED_ROWS, nest.root, scalar()))
        }
        None => for_few_iterations(nest, &tried, best, pricer),
    });
    // What only a large nest repays, and the limits up to which `best` runs instead.
    let large = match packed {
        Some((scheduled, operand)) => {
            let mut limits = vec![at_most(&[operand.rows], FEW_ROWS)];
            // Where panels only save misses, there must be some to save.
            let in_place = 2 * nest.cpu.l1_bytes;
            if operand.only_saves_misses {
                limits.push(at_most(&operand.extents, in_place / operand.element_bytes));
            }
            Some((scheduled, limits))
        }
        None => candidates::down_columns(nest, best, nest.cpu)
            .filter(|(depth, _)| may_pack || depth.carried.is_empty())
            .and_then(|(depth, limit)| {
                Some((nest.in_blocks(&best.schedule, depth, pricer)?, limit))
            })
            .or_else(|| windows::slide(nest, best, pricer.target))
            .map(|(scheduled, limit)| (scheduled, vec![limit])),
    };
    versions.extend(match large {
        Some((large, limits)) => {
            let test = Some((When::FitsCache, Assumption::Any(limits)));
            vec![Version { test, scheduled: best.clone() }, Version::last(large)]
        }
        None => vec![Version::last(best.clone())],
    });
    versions
}

/// The cycles of `scheduled` for each nominal length of `depth`, in a nest that is deep enough for
/// panels. Lanes along that loop then spread their horizontal step over more terms.
fn when_deep<'a>(
    nest: &Nest<'a>,
    scheduled: &Scheduled<'a>,
    depth: Loop<'a>,
    pricer: &mut Pricer<'_>,
) -> f32 {
    let Scheduled { function, price, .. } = scheduled;
    if !price.vectorizes(depth.id()) || trips(nest.f, depth) < NOMINAL_TRIPS {
        return price.cycles;
    }
    let half = Price::of(&expecting(function, depth.id(), NOMINAL_TRIPS as u32 / 2), pricer);
    let fixed = (2.0 * half.cycles - price.cycles).clamp(0.0, price.cycles);
    price.cycles - fixed + fixed / DEEP
}

/// The source's schedule, and then `schedules`.
fn build<'a>(
    nest: &Nest<'a>,
    schedules: &[Schedule<'a>],
    pricer: &mut Pricer<'_>,
) -> Vec<Scheduled<'a>> {
    [&nest.source_schedule()]
        .into_iter()
        .chain(schedules)
        .map(|schedule| nest.build(schedule, pricer))
        .collect()
}

/// Whether `versions` are other than the source's nest.
pub fn have_changed(versions: &[Version<'_>]) -> bool {
    versions.len() > 1 || !versions[0].scheduled.changes.is_empty()
}

/// The cycles of a large nest.
pub fn cycles(versions: &[Version<'_>]) -> f32 {
    let Scheduled { price, changes, .. } = &versions[versions.len() - 1].scheduled;
    price.cycles * if has_panels(changes) { PACKED } else { 1.0 }
}

pub fn has_panels(changes: &[(LoopId, Remark)]) -> bool {
    changes.iter().any(|(_, remark)| *remark == Remark::Packed)
}

pub fn is_jammed(changes: &[(LoopId, Remark)]) -> bool {
    changes.iter().any(|(_, remark)| matches!(remark, Remark::Jammed { .. }))
}

/// The first of `schedules` is the source's schedule.
fn cheapest<'v, 'a>(tried: &'v [Scheduled<'a>]) -> &'v Scheduled<'a> {
    let wins =
        |new: &Scheduled<'a>, old: &Scheduled<'a>| new.price.cycles < old.price.cycles * MARGIN;
    tried[1..].iter().fold(&tried[0], |best, next| if wins(next, best) { next } else { best })
}

/// With a single column, the lanes of a tile are better spent along its depth.
fn for_one_column<'a>(
    nest: &Nest<'a>,
    best: &Scheduled<'a>,
    &Panelled { extents: [columns, depth], .. }: &Panelled<'a>,
    pricer: &mut Pricer<'_>,
) -> Option<Version<'a>> {
    let function = tidied(with_one_iteration(&best.function, columns.id())?);
    let (f, target) = (&function, pricer.target);
    let along = f.walk(&f.body).filter_map(Inst::as_loop).find(|l| l.is_copy_of(depth.id()))?;
    let gains = trips(nest.f, columns) >= NOMINAL_TRIPS && windows::only_reduces(f, along, target);
    let changes = Vec::new();
    let scheduled =
        Scheduled { function, changes, price: Price::default(), schedule: best.schedule.clone() };
    gains.then(|| Version::for_at_most(1, columns, scheduled))
}

/// A version for when the loop that `best` vectorizes is too short to fill a step, if some schedule
/// does better then with its lanes elsewhere.
fn for_few_iterations<'a>(
    nest: &Nest<'a>,
    tried: &[Scheduled<'a>],
    best: &Scheduled<'a>,
    pricer: &mut Pricer<'_>,
) -> Option<Version<'a>> {
    let (f, wide) = (nest.f, best.price.vectorized.first()?);
    let (loops, short) = (Vec::from_iter(nest.loops()), nest.fixed_loop(wide.id)?);
    // The nests inside a deeper one that stays as it is get versions of their own.
    let is_innermost_nest = loops[1..].iter().all(|&l| candidates::is_innermost(f, l));
    let is_open = (is_innermost_nest || !best.changes.is_empty())
        && loops.iter().all(|l| l.is_unconstrained())
        && loops[1..].iter().any(|l| !l.carried.is_empty())
        && trips(f, short) >= NOMINAL_TRIPS;
    if !is_open {
        return None;
    }
    // If an outer loop has the lanes, another schedule must put them elsewhere. If an inner one has,
    // the planner itself may move them out once it expects few iterations. Jammed reductions need no
    // version: they share the horizontal step at the end, which is what makes a short row dear.
    let elsewhere = tried.iter().filter(|scheduled| !scheduled.price.vectorizes(wide.id));
    let elsewhere = elsewhere.min_by(|a, b| a.price.cycles.total_cmp(&b.price.cycles));
    let other = match best.schedule.jam {
        _ if wide.is_outer => elsewhere?,
        Some(_) if windows::only_reduces(f, short, pricer.target) => return None,
        _ => best,
    };

    let lanes = wide.plan.stride.at(NOMINAL_VSCALE);
    let limits = [(2 * lanes, lanes + lanes / 2), (lanes - 1, lanes / 2)];
    // No version is priced that would lose to a whole step even at its nominal rate.
    let step = best.price.cycles * (lanes * wide.plan.interleave) as f32;
    let may_win = |&(_, typical): &(u32, u32)| other.price.cycles * (typical as f32) < step;
    limits.into_iter().filter(may_win).find_map(|(most, typical)| {
        let mut expecting = |scheduled: &Scheduled<'a>, trips: u32| {
            let function = expecting(&scheduled.function, wide.id, trips);
            Scheduled {
                price: Price::of(&function, pricer),
                function,
                changes: Vec::new(),
                schedule: scheduled.schedule.clone(),
            }
        };
        let scheduled = expecting(other, typical);
        if scheduled.price.vectorizes(wide.id) {
            return None;
        }
        let usual = expecting(best, typical.next_multiple_of(lanes)).price.cycles;
        if scheduled.price.cycles > usual * VERSION_MARGIN {
            return None;
        }
        Some(Version::for_at_most(most, short, scheduled))
    })
}

/// `f`, with the cost model told how long the source's loop `id` is.
fn expecting(f: &Function, id: LoopId, iterations: u32) -> Function {
    amend(f, |l| {
        // A loop over tiles expects a share of the nominal length already.
        let share = l.info.expected_trips.map_or(1.0, |own| own as f32 / NOMINAL_TRIPS);
        let own = l.is_copy_of(id).then(|| (iterations as f32 * share).ceil() as u32);
        LoopInfo { expected_trips: own.or(l.info.expected_trips), ..*l.info }
    })
}

/// `f`, with each loop's description replaced.
pub fn amend(f: &Function, info: impl Fn(Loop<'_>) -> LoopInfo) -> Function {
    struct Amend<'a, F>(Rewriter<'a>, F);

    impl<'a, F: Fn(Loop<'_>) -> LoopInfo> Rewrite<'a> for Amend<'a, F> {
        fn rewriter(&mut self) -> &mut Rewriter<'a> {
            &mut self.0
        }

        fn inst(&mut self, inst: &'a Inst) {
            match inst.as_loop() {
                Some(l) => self.copy_as(Op::Loop(Box::new(self.1(l))), inst),
                None => self.copy(inst),
            }
        }
    }

    Amend(Rewriter::new(f), info).run()
}
