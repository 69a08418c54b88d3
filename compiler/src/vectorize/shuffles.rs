//! Moves lanes between fixed vectors, by shuffles of two vectors each.

use std::collections::BTreeMap;

use crate::ir::machine::ANY_LANE;
use crate::ir::{Builder, Inst, Lanes, MachineOp, Op, Scalar, Type, Value};
use crate::legalize::BLOCK_BITS;

/// For each lane that matters, a vector and a lane of it. All the vectors have one type.
pub type Wanted = Vec<Option<(Value, usize)>>;

pub fn lane_count(b: &Builder, vector: Value) -> usize {
    b.ty(vector).lanes().map_or(1, |lanes| lanes.min as usize)
}

/// The vectors that are read, in the order of their first lanes.
fn sources(wanted: &Wanted) -> Vec<Value> {
    let mut sources = Vec::new();
    for &(vector, _) in wanted.iter().flatten() {
        sources.extend(Some(vector).filter(|vector| !sources.contains(vector)));
    }
    sources
}

/// A vector with those lanes of `wanted` that come from `pair`, in their places.
fn shuffle(b: &mut Builder, pair: [Value; 2], wanted: &Wanted) -> Value {
    let inner = pair.map(|vector| before_resizing(b, vector));
    let operands = if b.ty(inner[0]) == b.ty(inner[1]) { inner } else { pair };
    let count = lane_count(b, operands[0]);
    let number = |lane: &Option<(Value, usize)>| {
        let found = lane.filter(|&(_, lane)| lane < count).and_then(|(vector, lane)| {
            Some(pair.iter().position(|&own| own == vector)? * count + lane)
        });
        found.map_or(ANY_LANE, |number| number as u8)
    };
    let pattern: Box<[u8]> = wanted.iter().map(number).collect();
    if wanted.len() == count && (0..).zip(&pattern).all(|(j, &lane)| lane == j || lane == ANY_LANE)
    {
        return operands[0];
    }
    let ty = Type::Vector(b.elem(pair[0]), Lanes::fixed(wanted.len() as u32));
    b.typed(MachineOp::Shuffle(pattern).into(), &operands, ty)
}

/// The vector that `vector` only extends with lanes that hold anything, or else itself.
fn before_resizing(b: &Builder, vector: Value) -> Value {
    let Some(Inst { op: Op::Machine(MachineOp::Shuffle(pattern)), args, .. }) = b.def(vector)
    else {
        return vector;
    };
    let count = lane_count(b, args[0]);
    let is_kept = |(j, &lane): (usize, &u8)| lane == if j < count { j as u8 } else { ANY_LANE };
    if pattern.len() > count && pattern.iter().enumerate().all(is_kept) { args[0] } else { vector }
}

/// The first lanes of `vector`, or `vector` with further lanes that hold anything.
pub fn resize(b: &mut Builder, vector: Value, lanes: usize) -> Value {
    let count = lane_count(b, vector);
    shuffle(b, [vector; 2], &(0..lanes).map(|j| (j < count).then_some((vector, j))).collect())
}

/// One vector, whose lanes go straight to their places.
pub fn pick(b: &mut Builder, mut wanted: Wanted) -> Value {
    loop {
        let sources = sources(&wanted);
        if sources.len() <= 2 {
            return shuffle(b, [sources[0], sources[sources.len() - 1]], &wanted);
        }
        let mut whole = wanted.clone();
        whole.resize(lane_count(b, sources[0]), None);
        for &pair in sources.as_chunks::<2>().0 {
            let merged = shuffle(b, pair, &whole);
            for (j, lane) in wanted.iter_mut().enumerate() {
                *lane = lane.map(|old| if pair.contains(&old.0) { (merged, j) } else { old });
            }
        }
    }
}

/// Several vectors, which share their shuffles where they read the same sources. Each round
/// halves the sources of every vector, so a transposition of `n` takes `n log n` shuffles.
pub fn route(b: &mut Builder, mut wanted: Vec<Wanted>) -> Vec<Value> {
    loop {
        let mut groups = BTreeMap::<Vec<Value>, Vec<usize>>::new();
        for (k, own) in wanted.iter().enumerate() {
            let mut sources = sources(own);
            sources.sort_unstable();
            groups.entry(sources).or_default().push(k);
        }
        groups.retain(|sources, members| sources.len() > 2 && members.len() > 1);
        if groups.is_empty() {
            return wanted.into_iter().map(|own| pick(b, own)).collect();
        }
        for members in groups.values() {
            for &pair in sources(&wanted[members[0]]).as_chunks::<2>().0 {
                merge(b, pair, members, &mut wanted);
            }
        }
    }
}

/// Deals the lanes of `pair` into new vectors, so that each of `members` finds all that it wants
/// in one of them. Lanes stay in their blocks if they can, where shuffles are cheapest.
fn merge(b: &mut Builder, pair: [Value; 2], members: &[usize], wanted: &mut [Wanted]) {
    let count = lane_count(b, pair[0]);
    let block = count.min((BLOCK_BITS / b.elem(pair[0]).bits().max(8)) as usize);
    let share = |k: usize| {
        wanted[k]
            .iter()
            .flatten()
            .copied()
            .filter(|lane| pair.contains(&lane.0))
            .collect::<Vec<_>>()
    };
    // In this order, a transposition comes out as the zips that every tier has.
    let mut members = members.to_vec();
    members.sort_by_cached_key(|&k| share(k).first().map(|&(_, lane)| lane));
    let shares: Vec<_> = members.iter().map(|&k| share(k)).collect();
    let empty: Wanted = vec![None; count];
    let span = if shares.iter().all(|share| with_share(&empty, share, block).is_some()) {
        block
    } else {
        count
    };
    let (mut bins, mut chosen) = (Vec::<Wanted>::new(), Vec::new());
    for share in &shares {
        let fill = |k: usize| Some((k, with_share(bins.get(k).unwrap_or(&empty), share, span)?));
        let (k, filled) = (0..=bins.len()).find_map(fill).expect("a share fits an empty vector");
        bins.resize(bins.len().max(k + 1), Vec::new());
        bins[k] = filled;
        chosen.push(k);
    }
    let merged: Vec<Value> = bins.iter().map(|bin| shuffle(b, pair, bin)).collect();
    for (&member, k) in members.iter().zip(chosen) {
        for lane in wanted[member]
            .iter_mut()
            .filter(|lane| lane.is_some_and(|(vector, _)| pair.contains(&vector)))
        {
            *lane = bins[k].iter().position(|held| *held == *lane).map(|at| (merged[k], at));
        }
    }
}

/// `bin` with each lane of `share` in the first free place of its own span, if there is room.
fn with_share(bin: &Wanted, share: &[(Value, usize)], span: usize) -> Option<Wanted> {
    let mut bin = bin.clone();
    for &lane in share {
        let places = &mut bin[lane.1 / span * span..][..span];
        *places.iter_mut().find(|place| place.is_none_or(|held| held == lane))? = Some(lane);
    }
    Some(bin)
}

/// A vector of `scalars`. Those that are `None` do not matter.
pub fn build(b: &mut Builder, scalars: &[Option<Value>]) -> Value {
    let first = scalars.iter().flatten().copied().next().expect("some lane matters");
    let (elem, lanes) = (b.elem(first), Lanes::fixed(scalars.len() as u32));
    if scalars.iter().flatten().all(|&scalar| scalar == first) {
        return b.splat(first, lanes);
    }
    let origin = |scalar: Value| {
        let [vector, lane] = b.operands(scalar, &Op::Extract)?;
        Some((vector, b.int_constant(lane)? as usize))
    };
    let is_from = |vector: Value| {
        scalars.iter().flatten().all(|&scalar| origin(scalar).is_some_and(|own| own.0 == vector))
    };
    if origin(first).is_some_and(|(vector, _)| is_from(vector)) {
        let wanted = scalars.iter().map(|scalar| origin((*scalar)?)).collect();
        return pick(b, wanted);
    }
    if elem == Scalar::Bool {
        let bytes: Vec<_> =
            scalars.iter().map(|scalar| scalar.map(|truth| b.convert(truth, Scalar::U8))).collect();
        let bytes = build(b, &bytes);
        return b.op_int(Op::Ne, bytes, 0);
    }
    // A constant costs nothing to insert, and one that is there already keeps the bounds tight.
    let spare = scalars
        .iter()
        .flatten()
        .copied()
        .find(|&scalar| b.constant(scalar).is_some())
        .unwrap_or_else(|| b.int(elem, 0));
    let args: Vec<Value> = scalars.iter().map(|scalar| scalar.unwrap_or(spare)).collect();
    b.typed(MachineOp::Build.into(), &args, Type::Vector(elem, lanes))
}

pub fn extract(b: &mut Builder, vector: Value, lane: usize) -> Value {
    let lane = b.index(lane as i64);
    b.op(Op::Extract, &[vector, lane])
}
