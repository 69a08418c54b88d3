//! Predictive commoning: finds the loads of what an earlier iteration stored or loaded, such as
//! `y[i - 1]`. The store stays.

use super::{Element, Next, Replacement, replace};
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{ArrayId, Function, Inst, Loop, LoopRole, Op, Value};
use crate::vectorize::prepare::{small_loops, unchecked_loops};

/// From further back, a short vector through memory is faster than a chain of scalars.
const MAX_DISTANCE: i64 = 3;

/// Comparing the accesses of a step takes quadratic time.
const MOST_ACCESSES: usize = 64;

/// A store whose values are loaded again. The first iteration touches the furthest of these
/// elements and the store's own, so all of them lie in the array.
struct Relay<'a> {
    array: ArrayId,
    stored: Value,
    /// Where the store was one iteration ago, two ago, and so on.
    earlier: Vec<Polynomial>,
    /// Each load, and its place in `earlier`.
    loads: Vec<(&'a Inst, usize)>,
}

/// Each relay becomes a queue of scalars.
fn carry<'a>(
    f: &'a Function,
    found: impl Iterator<Item = (Loop<'a>, Vec<Relay<'a>>)>,
) -> Option<Function> {
    let queue = |Relay { array, stored, earlier, loads }: Relay<'a>| {
        earlier.into_iter().enumerate().map(move |(back, position)| Element {
            array,
            ty: f.ty(stored),
            position,
            accesses: loads.iter().filter(|load| load.1 == back).map(|load| load.0).collect(),
            next: if back == 0 { Next::Value(stored) } else { Next::Preceding },
        })
    };
    let replacement = |relays: Vec<_>| Replacement {
        elements: relays.into_iter().flat_map(queue).collect(),
        ..Replacement::default()
    };
    replace(f, found.map(|(l, relays)| (l, replacement(relays))))
}

/// Makes `y[i] = y[i - 1] + x[i]` the same recurrence as one through a variable.
pub fn carry_stores(f: &Function, has_vectors: bool) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    carry(f, unchecked_loops(f).into_iter().map(|l| (l, relays(f, &polynomials, l, has_vectors))))
}

fn relays<'a>(
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    l: Loop<'a>,
    has_vectors: bool,
) -> Vec<Relay<'a>> {
    let accesses = Accesses::of(f, polynomials, l);
    let Ok(conflicts) = accesses.conflicts() else { return Vec::new() };
    let is_statement =
        |access: &Access<'_>| std::ptr::eq(f.inst(l.body.insts[access.statement]), access.inst);
    let relay = |store: &Access<'_>| {
        let (slope, rest) = store.position.linear_in(l.counter)?;
        let slope =
            slope.as_constant().filter(|&slope| slope != 0 && accesses.is_invariant(&rest))?;
        let mut loads = Vec::new();
        for &(a, b) in &conflicts {
            let others =
                [(a, b), (b, a)].into_iter().filter(|(own, _)| std::ptr::eq(own.inst, store.inst));
            for (_, other) in others.filter(|_| !std::ptr::eq(a, b)) {
                let gap = (&store.position - &other.position).as_constant();
                let distance = gap
                    .filter(|gap| gap.wrapping_rem(slope) == 0)
                    .map(|gap| gap.wrapping_div(slope));
                match distance {
                    _ if other.writes && (gap.is_none() || distance.is_some()) => return None,
                    Some(distance @ 1..=MAX_DISTANCE) if is_statement(other) => {
                        loads.push((other.inst, distance as usize - 1));
                    }
                    _ => {}
                }
            }
        }
        // Two chains that never meet are the lanes of a short vector.
        if slope == 1 && has_vectors && loads.iter().all(|&(_, back)| back == 1) {
            return None;
        }
        let furthest = loads.iter().map(|&(_, back)| back as i64 + 1).max()?;
        let earlier =
            (1..=furthest).map(|back| store.position.plus(slope.wrapping_mul(-back))).collect();
        Some(Relay { array: store.array, stored: store.inst.args[1], earlier, loads })
    };
    accesses
        .all
        .iter()
        .filter(|access| access.writes && is_statement(access))
        .filter_map(relay)
        .collect()
}

/// In a filter in place, `x[i - 1]` is still what the iteration before loaded from there, since that
/// value is all that it may have stored.
pub fn carry_kept(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let loops = small_loops(f).filter(|l| f.int_constant(l.step) == Some(1));
    carry(f, loops.map(|l| (l, kept_relay(f, &polynomials, l).into_iter().collect())))
}

fn kept_relay<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
) -> Option<Relay<'a>> {
    // Nothing can fail or be stored before these.
    let opening =
        || f.insts(l.body).take_while(|inst| inst.op.is_pure() || inst.op.reads().is_some());
    opening().find_map(|current| {
        let (array, position) = (current.op.reads()?, polynomials.of(current.args[0]));
        let (slope, rest) = position.linear_in(l.counter)?;
        let earlier = position.plus(slope.as_constant()?.wrapping_neg());
        let is_earlier =
            |load: &&Inst| load.op == current.op && polynomials.of(load.args[0]) == earlier;
        let loads = vec![(opening().find(is_earlier)?, 0)];
        let stored = current.result();
        let mut stores = f.walk(l.body).filter(|inst| inst.op.writes() == Some(array)).peekable();
        let is_kept = stores.peek().is_some()
            && stores.all(|store| store.args[1] == stored)
            && earlier != position
            && rest.atoms().all(|atom| !f.is_inside(atom, l.body));
        is_kept.then(|| Relay { array, stored, earlier: vec![earlier], loads })
    })
}

/// A loop that stores nothing waits for its loads. Where a register is as long as a cache line, one
/// of `x[i - 1]` and `x[i]` always crosses two, and is cheaper made from the other by a shuffle.
pub fn carry_neighbours(f: &Function) -> Option<Function> {
    let only_loads = |l: &Loop<'_>| {
        f.int_constant(l.step) == Some(1)
            && f.int_constant(l.stop) == Some(0)
            && f.insts(l.body).all(|inst| inst.op.is_pure() || inst.op.reads().is_some())
    };
    let loops: Vec<Loop<'_>> = small_loops(f).filter(only_loads).collect();
    let polynomials = (!loops.is_empty()).then(|| Polynomials::new(f))?;
    carry(f, loops.into_iter().map(|l| (l, neighbour_relays(f, &polynomials, l))))
}

/// For each array of wide elements that is loaded at just two consecutive positions.
fn neighbour_relays<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
) -> Vec<Relay<'a>> {
    let mut loads: Vec<&Inst> = f.insts(l.body).filter(|inst| inst.op.reads().is_some()).collect();
    loads.sort_by_key(|load| (load.op.reads(), polynomials.of(load.args[0]).constant_term()));
    let relay = |loads: &[&'a Inst]| {
        let &[before, current] = loads else { return None };
        let (array, earlier) = (current.op.reads()?, polynomials.of(before.args[0]));
        let (slope, rest) = earlier.linear_in(l.counter)?;
        let follows = slope.as_constant() == Some(1)
            && earlier.plus(1) == polynomials.of(current.args[0])
            && rest.atoms().all(|atom| !f.is_inside(atom, l.body))
            && f.array(array).elem.bits() >= 32;
        follows.then(|| Relay {
            array,
            stored: current.result(),
            earlier: vec![earlier],
            loads: vec![(before, 0)],
        })
    };
    loads.chunk_by(|a, b| a.op == b.op).filter_map(relay).collect()
}

/// Carries the vectors that the step before stored, which would wait for memory.
pub fn carry_vectors(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let is_straight = |l: &Loop<'_>| {
        l.info.role == LoopRole::Vector && f.insts(l.body).all(|inst| inst.blocks.is_empty())
    };
    let loops = f.walk(&f.body).filter_map(Inst::as_loop).filter(is_straight);
    carry(f, loops.map(|l| (l, vector_relays(f, &polynomials, l).unwrap_or_default())))
}

fn vector_relays<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
) -> Option<Vec<Relay<'a>>> {
    let step = i64::try_from(f.int_constant(l.step)?).ok()?;
    let is_plain = |inst: &&Inst| {
        inst.op.writes().is_some() || (matches!(inst.op, Op::Load(_)) && inst.args.len() == 1)
    };
    let (loads, stores): (Vec<&Inst>, Vec<&Inst>) = f
        .insts(l.body)
        .filter(is_plain)
        .take(MOST_ACCESSES + 1)
        .partition(|inst| inst.op.reads().is_some());
    (loads.len() + stores.len() <= MOST_ACCESSES).then_some(())?;
    let relay = |&store: &&Inst| {
        let (&Op::Store(array), &[position, stored]) = (&store.op, store.args.as_slice()) else {
            return None;
        };
        let (position, lanes) =
            (polynomials.of(position), f.ty(stored).lanes().filter(|lanes| !lanes.scalable)?);
        let (slope, rest) = position.linear_in(l.counter)?;
        let is_steady =
            slope.as_constant() == Some(1) && rest.atoms().all(|atom| !f.is_inside(atom, l.body));
        // No other store reaches these elements, in this step or the next.
        let is_apart = |other: &&Inst| {
            let gap = (&polynomials.of(other.args[0]) - &position).as_constant();
            let size = i64::from(lanes.min);
            std::ptr::eq(*other, store)
                || other.op.writes() != Some(array)
                || (other.op == store.op
                    && f.ty(other.args[1]) == f.ty(stored)
                    && gap.is_some_and(|gap| (size..=step - size).contains(&gap.wrapping_abs())))
        };
        let earlier = position.plus(-step);
        let is_it = |load: &&&Inst| {
            load.op == Op::Load(array)
                && f.ty(load.result()) == f.ty(stored)
                && polynomials.of(load.args[0]) == earlier
        };
        let loads: Vec<_> = loads.iter().filter(is_it).map(|&load| (load, 0)).collect();
        (is_steady && step >= lanes.min.into() && !loads.is_empty() && stores.iter().all(is_apart))
            .then(|| Relay { array, stored, earlier: vec![earlier], loads })
    };
    Some(stores.iter().filter_map(relay).collect())
}
