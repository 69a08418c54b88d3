//! The schedules of a nest that are worth a price.

use dslc_dsl::Unroll;

use super::band::reversals;
use super::jam::{self, Edge};
use super::schedule::{Jam, Nest, Schedule, Scheduled};

use crate::analysis::dependence::Access;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Function, Inst, Interval, Loop};
use crate::loops::Assumption;
use crate::report::{Obstacle, Reason};
use crate::target::{Cpu, Target};
use crate::vectorize::decide::is_demanded;
use crate::vectorize::estimate::{NOMINAL_TRIPS, trips};
use crate::vectorize::legality::Uniformity;

/// The most operations that the planner's own jamming makes of a nest.
const JAMMED_SIZE: usize = 400;
/// The most that a pragma may ask for.
const MAX_JAMMED_SIZE: usize = 100_000;
/// The rows of a register tile: as many as load least for each product, and fewer for a body that
/// needs registers of its own.
const TILES: [(u32, Edge); 2] = [(6, Edge::Narrower(3)), (3, Edge::Repeated)];
const MAX_VECTORS: u32 = 4;
/// Enough chains to keep the units busy, and few enough rows for their pointers to stay in registers.
const ORDERED_ROWS: u32 = 4;

/// The nest with its outermost loop jammed as a pragma asks.
pub fn as_asked<'a>(nest: &Nest<'a>, asked: Unroll) -> Result<Schedule<'a>, Reason> {
    let (f, l) = (nest.f, nest.root);
    let trips = f.range(l.end).minus(f.range(l.start)).single();
    let rows = match asked {
        Unroll::Count(rows) => rows,
        Unroll::Full => trips
            .and_then(|trips| u32::try_from(trips).ok())
            .ok_or_else(|| Obstacle::UnknownTripCount.at(l.inst.span))?,
        _ => 4,
    };
    if rows as usize * size(nest) > MAX_JAMMED_SIZE {
        return Err(Obstacle::UnrolledTooLarge { limit: MAX_JAMMED_SIZE as u64 }.at(l.inst.span));
    }
    jam::obstacle(f, l, Edge::Separate).map_or(Ok(()), Err)?;
    let schedule = Schedule::new(nest.band.clone(), Some(Jam { l, rows, edge: Edge::Separate }));
    match nest.carried_by_root()? {
        Some(collision) if nest.jam_in_order(rows).is_none() => Err(collision),
        Some(_) => Ok(Schedule::new(nest.band.clone(), Some(Jam { l, rows, edge: Edge::Ordered }))),
        None => Ok(schedule),
    }
}

/// The other orders of the band that keep its dependences. The loop with the fewest strided accesses
/// may go inside all the rest, and an independent one just outside the serial ones too.
pub fn orders<'a>(nest: &Nest<'a>) -> Vec<Schedule<'a>> {
    let mut orders = vec![nest.band.clone()];
    for columns in straightest(nest, free(nest, &[]), |_| true) {
        let (others, serial) = (free(nest, &[columns]), serial(nest));
        let across = [&others[..], &[columns], &serial].concat();
        for order in [across, [others, serial, vec![columns]].concat()] {
            if !orders.iter().any(|known| is_same(known, &order)) {
                orders.push(order);
            }
        }
    }
    for columns in straightest(nest, nest.band.clone(), |_| true) {
        let mut order = nest.band.clone();
        order.sort_by_key(|l| l.counter == columns.counter);
        if !orders.iter().any(|known| is_same(known, &order)) {
            orders.push(order);
        }
    }
    let legal = |order: Vec<Loop<'a>>| {
        Some(Schedule {
            reversed: reversals(&order, nest.dependences.as_ref().ok()?)?,
            ..Schedule::new(order, None)
        })
    };
    orders.into_iter().skip(1).filter_map(legal).collect()
}

/// The orders to try with the short inner loops unrolled: the source's, and those with a short loop
/// outermost, where what depends on it alone is loaded once.
pub fn for_unrolling<'a>(nest: &Nest<'a>) -> Vec<Schedule<'a>> {
    let is_short =
        |l: &Loop<'a>| l.counter != nest.root.counter && trips(nest.f, *l) < NOMINAL_TRIPS;
    let columns =
        straightest(nest, free(nest, &[]), |access| access.writes).into_iter().filter(is_short);
    let orders =
        columns.map(|columns| [vec![columns], free(nest, &[columns]), serial(nest)].concat());
    [nest.band.clone()].into_iter().chain(orders).map(|order| Schedule::new(order, None)).collect()
}

/// The schedules in which some rows cross all the columns together, other than register tiles.
pub fn jammed<'a>(nest: &Nest<'a>, target: &Target) -> Vec<Schedule<'a>> {
    let mut choices = vec![(nest.root, nest.band.clone())];
    for axes in axes(nest, straightest(nest, free(nest, &[]), |_| true)) {
        let order = around(nest, axes);
        if axes[0].counter != nest.root.counter || !is_same(&order, &nest.band) {
            choices.push((axes[0], order));
        }
    }
    // Rows that each have a recurrence along them.
    if let (&[rows], &[along]) = (free(nest, &[]).as_slice(), serial(nest).as_slice())
        && rows.counter != nest.root.counter
    {
        choices.push((rows, vec![rows, along]));
    }
    let schedules = choices.into_iter().flat_map(|(rows, order)| {
        let jams = jams(nest, rows, target).into_iter();
        jams.map(move |jam| Schedule::new(order.clone(), Some(jam)))
    });
    let in_order = Jam { l: nest.root, rows: ORDERED_ROWS, edge: Edge::Ordered };
    let in_order = (!nest.is_independent(nest.root) && is_affordable(nest, in_order))
        .then(|| Schedule::new(nest.band.clone(), Some(in_order)));
    schedules.chain(in_order).collect()
}

/// The serial loop of `best`, if that goes down the rows of a matrix inside a vector loop that goes
/// across them; and the limit up to which the matrix stays in the cache.
pub fn down_columns<'a>(
    nest: &Nest<'a>,
    best: &Scheduled<'a>,
    cpu: &Cpu,
) -> Option<(Loop<'a>, Assumption)> {
    let (order, last) = (&best.schedule.order, *best.schedule.order.last()?);
    let mut inside = nest.f.insts(last.body).filter_map(Inst::as_loop);
    let [columns, depth] = match (serial(nest).as_slice(), best.schedule.jam) {
        ([serial], None) if serial.counter == last.counter => *order.last_chunk()?,
        ([], None) if best.price.vectorizes(last.id()) => {
            [last, inside.find(|l| !l.carried.is_empty())?]
        }
        _ => return None,
    };
    nest.fixed_loop(depth.id())?;
    let mut accesses = nest.accesses.all.iter();
    let matrix = accesses.find(|access| {
        access.slope(depth).is_none() && matches!(access.slope(columns), Some(1 | -1))
    })?;
    let cached = 4 * cpu.l1_bytes * 8 / nest.f.array(matrix.array).elem.bits();
    Some((depth, Assumption::trip_count(&[columns, depth], Interval::at_most(cached.into()))))
}

/// `best` with the vectors of a step in neighbouring rows, if they run a loop that lanes leave one by
/// one. The elements of a compact patch tend to leave sooner after each other than those of a line.
pub fn patch<'a>(nest: &Nest<'a>, best: &Scheduled<'a>) -> Option<Schedule<'a>> {
    let (&[l, columns], None) = (best.schedule.order.last_chunk()?, best.schedule.jam) else {
        return None;
    };
    let wide = best.price.vectorized.iter().find(|wide| columns.is_copy_of(wide.id))?;
    let jam = Jam { l, rows: wide.plan.interleave, edge: Edge::Separate };
    let (f, uniformity) = (nest.f, Uniformity::of(nest.f, l));
    let inner: Vec<_> = f.walk(columns.body).filter_map(Inst::as_loop).collect();
    let diverges = matches!(inner[..], [only] if jam::rows_can_idle(f, &uniformity, only));
    (diverges && jam.rows > 1 && allows(nest, jam))
        .then(|| Schedule::new(best.schedule.order.clone(), Some(jam)))
}

/// A register tile, whose elements each have a loop to run, and whose rows share a load.
pub struct Tile<'a> {
    /// Each strip of rows crosses all the columns.
    pub across: Schedule<'a>,
    /// Each strip of columns goes down all the rows.
    pub down: Schedule<'a>,
    /// As many as the registers hold, if the body needs none of its own.
    pub vectors: u32,
}

/// For each choice of rows and columns, the tiles from the tallest down.
pub fn tiles<'a>(nest: &Nest<'a>, target: &Target) -> Vec<Vec<Tile<'a>>> {
    let has_depth =
        !serial(nest).is_empty() || nest.band.last().is_some_and(|&l| !is_innermost(nest.f, l));
    let axes = axes(nest, straightest(nest, free(nest, &[]), |access| access.writes));
    let tiles = |[l, columns]: [Loop<'a>; 2]| {
        let jams = TILES.into_iter().map(|(rows, edge)| Jam { l, rows, edge });
        let tiles = jams.filter(|&jam| allows(nest, jam)).map(|jam| Tile {
            across: Schedule::new(around(nest, [l, columns]), Some(jam)),
            down: Schedule::new(around(nest, [columns, l]), Some(jam)),
            vectors: ((target.vector_registers - 2) / (jam.rows + 1)).min(MAX_VECTORS),
        });
        Some(tiles.collect::<Vec<_>>()).filter(|tiles| !tiles.is_empty())
    };
    let is_tile = |&[rows, _]: &[Loop<'a>; 2]| has_depth && shares_load(nest, rows);
    axes.into_iter().filter(is_tile).filter_map(tiles).collect()
}

pub fn is_innermost(f: &Function, l: Loop<'_>) -> bool {
    f.walk(l.body).all(|inst| inst.as_loop().is_none())
}

pub fn is_same(a: &[Loop<'_>], b: &[Loop<'_>]) -> bool {
    a.iter().map(|l| l.counter).eq(b.iter().map(|l| l.counter))
}

fn size(nest: &Nest<'_>) -> usize {
    nest.f.walk(nest.root.body).count()
}

/// The independent loops of the band, but for those that are `taken`.
fn free<'a>(nest: &Nest<'a>, taken: &[Loop<'a>]) -> Vec<Loop<'a>> {
    let is_left = |l: &Loop<'a>| taken.iter().all(|other| other.counter != l.counter);
    nest.band.iter().copied().filter(|&l| nest.is_independent(l)).filter(is_left).collect()
}

fn serial<'a>(nest: &Nest<'a>) -> Vec<Loop<'a>> {
    nest.band.iter().copied().filter(|&l| !nest.is_independent(l)).collect()
}

/// Those of `loops` along which the `chosen` accesses are least strided. An unknown stride is worst.
fn straightest<'a>(
    nest: &Nest<'a>,
    mut loops: Vec<Loop<'a>>,
    chosen: fn(&Access<'a>) -> bool,
) -> Vec<Loop<'a>> {
    let strides = |l: &Loop<'a>| {
        let slopes = nest.accesses.all.iter().filter(|it| chosen(it)).map(|it| it.slope(*l));
        slopes
            .map(|slope| slope.map_or(2, |slope| u32::from(slope.unsigned_abs() > 1)))
            .sum::<u32>()
    };
    let fewest = loops.iter().map(strides).min();
    loops.retain(|l| Some(strides(l)) == fewest);
    loops
}

/// The pairs of rows and one of `columns` to try.
fn axes<'a>(nest: &Nest<'a>, columns: Vec<Loop<'a>>) -> Vec<[Loop<'a>; 2]> {
    let pairs = columns.into_iter().flat_map(|columns| {
        free(nest, &[columns]).into_iter().rev().take(2).map(move |rows| [rows, columns])
    });
    pairs.collect()
}

/// The order in which `pair` is just outside the serial loops.
fn around<'a>(nest: &Nest<'a>, pair: [Loop<'a>; 2]) -> Vec<Loop<'a>> {
    [free(nest, &pair), pair.to_vec(), serial(nest)].concat()
}

/// Whether all iterations of `l` load some element that changes within the nest.
fn shares_load(nest: &Nest<'_>, l: Loop<'_>) -> bool {
    let mut loads = nest.accesses.all.iter().filter(|access| !access.writes);
    loads.any(|it| !it.position.mentions(l.counter) && !nest.accesses.is_invariant(&it.position))
}

fn is_affordable<'a>(nest: &Nest<'a>, Jam { l, rows, .. }: Jam<'a>) -> bool {
    let most = nest.f.range(l.end).minus(nest.f.range(l.start)).high;
    // A pragma that only rules something else out leaves this choice open.
    let pragmas = &l.info.pragmas;
    let is_open = !is_demanded(l)
        && pragmas.unroll_and_jam.is_none()
        && pragmas.unroll.is_none()
        && pragmas.interleave != Some(true)
        && pragmas.predicate != Some(true);
    is_open && most >= rows.into() && rows as usize * size(nest) <= JAMMED_SIZE
}

fn allows<'a>(nest: &Nest<'a>, jam @ Jam { l, edge, .. }: Jam<'a>) -> bool {
    let is_root = l.counter == nest.root.counter && edge == Edge::Separate;
    (nest.is_independent(l) || (is_root && jam::stores_can_wait(nest.f, l)))
        && is_affordable(nest, jam)
        && jam::obstacle(nest.f, l, edge).is_none()
}

/// The ways of jamming `l` that may gain something.
fn jams<'a>(nest: &Nest<'a>, l: Loop<'a>, target: &Target) -> Vec<Jam<'a>> {
    let (f, accesses, mut jams) = (nest.f, &nest.accesses, Vec::new());
    let step = |position: &Polynomial| position.linear_in(l.counter).map(|(slope, _)| slope);
    let loads = || accesses.all.iter().filter(|access| !access.writes).take(64);

    // A stencil: the next row loads what this one does.
    let is_shared = |a: &Polynomial| {
        step(a).is_some_and(|step| {
            step.as_constant() != Some(0) && loads().any(|b| b.position == a + &step)
        })
    };
    if loads().any(|load| is_shared(&load.position)) {
        jams.extend([2, 4].map(|rows| Jam { l, rows, edge: Edge::Separate }));
    }

    // A transposition: the rows' stores together are vectors.
    let column = accesses.all.iter().find(|access| {
        access.writes
            && access.inner.len() + 1 == nest.band.len()
            && matches!(access.slope(l), Some(1 | -1))
    });
    if let (Some(store), [_, .., last]) = (column, nest.band.as_slice())
        && is_innermost(f, *last)
        && !target.scalable
    {
        let rows = (target.register_bits / f.array(store.array).elem.bits()).min(16);
        jams.push(Jam { l, rows, edge: Edge::Separate });
    }

    // Rows that share a load, or whose chains can wait together.
    let mut inner = f.walk(l.body).filter_map(Inst::as_loop);
    let is_chain =
        |inner: Loop<'_>| !inner.carried.is_empty() && f.int_constant(inner.stop) == Some(0);
    let has_recurrence = nest
        .loops()
        .any(|other| is_innermost(f, other) != is_innermost(f, l) && !nest.is_independent(other));
    if shares_load(nest, l) || inner.any(is_chain) || has_recurrence {
        let most = [4, 2].map(|rows| Jam { l, rows, edge: Edge::Separate });
        jams.extend(most.into_iter().find(|&jam| allows(nest, jam)));
    }
    jams.sort_by_key(|jam| jam.rows);
    jams.dedup_by_key(|jam| jam.rows);
    jams.retain(|&jam| allows(nest, jam));
    jams
}
