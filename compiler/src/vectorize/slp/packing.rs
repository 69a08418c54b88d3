//! Groups the operations of one iteration into packs, each of which becomes one vector operation.
//!
//! Packs grow from the seeds (adjacent stores, the terms of reductions, carried values) toward the
//! loads. Operands that are not alike go to a pool, from which like nodes are packed anew. That is
//! where the two passes of a 2-D transform meet, and the shuffles there make a transposition.
//!
//! A pack reads only packs of a lower *level*, so they form no cycle.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;

use super::Subject;
use super::likeness::Shapes;
use super::pairs::is_widening_product;
use super::recipes::{self, Recipe, Tuple, are_isomorphic};
use super::trace::{Id, Kind, Trace};
use crate::ir::{Combine, FpFlags, Scalar, Span};

/// The level that a seed's tuple is read from.
const TOP: u32 = u32::MAX;

/// What becomes of a tuple whose members have different operations, or repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unlike {
    /// They are packed with other nodes, and shuffled into place.
    Pool,
    /// They are computed in their own lanes, unless that would repeat the work on single elements.
    Blend,
}

/// Where a node's value is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Packed {
        pack: usize,
        lane: usize,
    },
    /// A load, a bit field, an affine value or a scalar.
    Leaf(Id),
}

pub type Operand = Vec<Option<Slot>>;

#[derive(Debug)]
pub struct Pack {
    pub members: Tuple,
    pub recipe: Recipe,
    /// Of carried values, their next ones.
    pub operands: Vec<Operand>,
    pub elem: Scalar,
    pub flags: FpFlags,
    pub span: Span,
}

/// Terms that go into the lanes of an accumulator together.
#[derive(Debug)]
pub struct Addend {
    /// The reduction that each lane belongs to.
    pub reductions: Vec<Option<usize>>,
    pub terms: Operand,
    pub is_negated: bool,
    pub is_fused: bool,
    /// It is a sum, and every term is a product of narrow integers.
    pub is_dot_product: bool,
}

#[derive(Debug)]
pub struct Packing {
    pub width: u32,
    pub packs: Vec<Pack>,
    /// By stream and offset.
    pub stores: FxHashMap<(usize, i64), Slot>,
    pub addends: Vec<Addend>,
    /// Some tuple was not alike, so the other kind of [`Unlike`] gives another packing.
    pub met_unlike: bool,
}

struct Draft {
    members: Tuple,
    recipe: Recipe,
    operands: Vec<Tuple>,
    level: u32,
}

struct Packer<'s> {
    subject: &'s Subject,
    trace: &'s Trace,
    width: usize,
    unlike: Unlike,
    has_fma: bool,
    met_unlike: bool,
    drafts: Vec<Draft>,
    /// The packs that hold each node.
    homes: Vec<Vec<usize>>,
    /// Tuples by their depth, each with the level that reads it.
    wanted: BinaryHeap<(u32, Reverse<Tuple>, u32)>,
    /// Nodes, each with the lowest level that reads it.
    pool: BTreeMap<Id, u32>,
}

/// Gives up where so much is computed twice that the packs outnumber the nodes.
pub fn pack(subject: &Subject, width: u32, unlike: Unlike, has_fma: bool) -> Option<Packing> {
    let (trace, (drafts, wanted, pool)) = (&subject.trace, Default::default());
    let homes = vec![Vec::new(); trace.nodes.len()];
    let mut packer = Packer {
        subject,
        trace,
        width: width as usize,
        unlike,
        has_fma,
        met_unlike: false,
        drafts,
        homes,
        wanted,
        pool,
    };
    let (stores, addends) = (packer.seed_stores(), packer.seed_terms());
    packer.pool.extend(subject.packed_carried().map(|slot| (trace.carried[slot], TOP)));
    packer.grow()?;
    let slots = |(stream, offsets, tuple): (usize, Vec<i64>, Tuple)| {
        offsets
            .into_iter()
            .map(move |offset| (stream, offset))
            .zip(packer.resolve(&tuple, TOP).into_iter().flatten())
    };
    Some(Packing {
        width,
        packs: packer.drafts.iter().map(|draft| packer.finish(draft)).collect(),
        stores: stores.into_iter().flat_map(slots).collect(),
        addends: addends
            .into_iter()
            .map(|(addend, terms)| Addend { terms: packer.resolve(&terms, TOP), ..addend })
            .collect(),
        met_unlike: packer.met_unlike,
    })
}

/// Sorted offsets, cut where they skip one.
pub fn runs(offsets: &[i64]) -> impl Iterator<Item = &[i64]> {
    offsets.chunk_by(|a, b| a + 1 == *b)
}

/// `first` and the `count - 1` of `others` that are most like it, in their order.
fn closest<L: Ord>(
    first: usize,
    others: impl Iterator<Item = usize>,
    count: usize,
    likeness: impl Fn(usize) -> L,
) -> Vec<usize> {
    let mut group: Vec<usize> = others.filter(|&other| count > 1 && other != first).collect();
    group.sort_by_cached_key(|&other| Reverse(likeness(other)));
    group.truncate(count - 1);
    group.push(first);
    group.sort_unstable();
    group
}

impl Packer<'_> {
    fn tuple(&self, members: impl Iterator<Item = Id>) -> Tuple {
        members.map(Some).chain(std::iter::repeat(None)).take(self.width).collect()
    }

    fn seed_stores(&mut self) -> Vec<(usize, Vec<i64>, Tuple)> {
        let mut seeds = Vec::new();
        for (number, stream) in self.trace.streams.iter().enumerate() {
            let (offsets, width): (Vec<i64>, _) =
                (stream.stores.keys().copied().collect(), self.width);
            for piece in runs(&offsets).flat_map(|run| run.chunks(width)) {
                let tuple = self.tuple(piece.iter().map(|offset| stream.stores[offset]));
                if 2 * piece.len() > width {
                    self.want(tuple.clone(), TOP);
                } else {
                    self.defer(&tuple, TOP);
                }
                seeds.push((number, piece.to_vec(), tuple));
            }
        }
        seeds
    }

    fn seed_terms(&mut self) -> Vec<(Addend, Tuple)> {
        let (subject, mut seeds) = (self.subject, Vec::new());
        let each = subject.reductions.iter().enumerate();
        let mut terms: Vec<_> = each
            .flat_map(|(k, reduction)| reduction.terms.iter().map(move |&term| (k, term)))
            .collect();
        // The order of the source, which the products of fused terms have lost.
        terms.sort_by_key(|&(k, term)| {
            (
                self.trace.nodes[term.node]
                    .args
                    .iter()
                    .max()
                    .filter(|_| term.is_fused)
                    .map_or(term.node, |&last| last),
                k,
            )
        });
        let kind = |at: usize| {
            let (k, term) = terms[at];
            (
                subject.reductions[k].combine,
                self.trace.nodes[term.node].elem,
                term.is_negated,
                term.is_fused,
            )
        };
        let mut left: Vec<usize> = (0..terms.len()).collect();
        while let Some(&first) = left.first() {
            let others = left.iter().copied().filter(|&other| kind(other) == kind(first));
            let group = closest(first, others, self.width, |other| {
                subject.shapes.likeness(terms[first].1.node, terms[other].1.node)
            });
            left.retain(|other| !group.contains(other));
            let (reductions, (.., is_negated, is_fused)) =
                (self.tuple(group.iter().map(|&at| terms[at].0)), kind(first));
            let is_dot_product = kind(first).0 == Combine::Add
                && group.iter().all(|&at| is_widening_product(self.trace, terms[at].1.node));
            seeds.push((
                Addend { reductions, terms: Vec::new(), is_negated, is_fused, is_dot_product },
                self.tuple(group.iter().map(|&at| terms[at].1.node)),
            ));
        }
        seeds.iter().for_each(|(_, tuple)| self.want(tuple.clone(), TOP));
        seeds
    }

    fn depth(&self, tuple: &Tuple) -> u32 {
        tuple.iter().flatten().map(|&id| self.trace.nodes[id].depth).max().unwrap_or(0)
    }

    fn want(&mut self, tuple: Tuple, reader: u32) {
        self.wanted.push((self.depth(&tuple), Reverse(tuple), reader));
    }

    fn defer(&mut self, tuple: &Tuple, reader: u32) {
        for &id in tuple.iter().flatten() {
            if self.lacks_home(id, reader) {
                self.pool
                    .entry(id)
                    .and_modify(|level| *level = reader.min(*level))
                    .or_insert(reader);
            }
        }
    }

    fn is_leaf(&self, id: Id) -> bool {
        match self.trace.nodes[id].kind {
            Kind::Op(_) => {
                self.width == 1
                    && (self.trace.nodes[id].is_affine || self.subject.fields.contains_key(&id))
            }
            Kind::Carried(slot) => !self.subject.is_packed(slot),
            _ => true,
        }
    }

    fn homes_for(&self, id: Id, reader: u32) -> impl Iterator<Item = usize> {
        self.homes[id].iter().copied().filter(move |&pack| self.drafts[pack].level < reader)
    }

    fn lacks_home(&self, id: Id, reader: u32) -> bool {
        !self.is_leaf(id) && self.homes_for(id, reader).next().is_none()
    }

    fn grow(&mut self) -> Option<()> {
        while self.drafts.len() <= self.trace.nodes.len() {
            if let Some((_, Reverse(tuple), reader)) = self.wanted.pop() {
                self.provide(tuple, reader);
            } else if let Some(group) = self.take_from_pool() {
                self.add_alike(&group)?;
            } else {
                return Some(());
            }
        }
        None
    }

    /// Sees to it that every member of `tuple` will be in a pack that `reader` may read.
    fn provide(&mut self, tuple: Tuple, reader: u32) {
        let members: Vec<Id> = tuple.iter().flatten().copied().collect();
        let homeless: Vec<Id> =
            members.iter().copied().filter(|&id| self.lacks_home(id, reader)).collect();
        let repeats = (1..members.len()).any(|k| members[..k].contains(&members[k]));
        if homeless.is_empty()
            || (homeless == members && !repeats && self.add_alike(&tuple).is_some())
        {
            return;
        }
        self.met_unlike = true;
        let is_repeated_work = repeats && members.iter().all(|&id| self.subject.is_elementwise[id]);
        if self.unlike == Unlike::Pool
            || is_repeated_work
            || homeless.iter().any(|&id| self.trace.nodes[id].op().is_none())
        {
            return self.defer(&tuple, reader);
        }
        // Above the packs of its own members, since it may pass some of them through.
        let level = 2 * self.depth(&tuple) + 1;
        let is_uniform = recipes::uniform(self.trace, &tuple).is_some();
        if !is_uniform
            && level < reader
            && let Some((recipe, operands)) = recipes::mixed(self.trace, &tuple, self.has_fma)
        {
            return self.add(Draft { members: tuple, recipe, operands, level });
        }
        for id in homeless {
            if self.lacks_home(id, reader) {
                let kin = tuple
                    .iter()
                    .map(|lane| lane.filter(|&other| are_isomorphic(self.trace, id, other)));
                self.add_alike(&kin.collect());
            }
        }
    }

    /// The deepest node of the pool, with those that are most like it.
    fn take_from_pool(&mut self) -> Option<Tuple> {
        let mut pool = std::mem::take(&mut self.pool);
        pool.retain(|&id, &mut reader| self.lacks_home(id, reader));
        let nodes = &self.trace.nodes;
        let first = pool.keys().copied().min_by_key(|&id| Reverse(nodes[id].depth))?;
        let fits = |&(&id, &reader): &(&Id, &u32)| {
            are_isomorphic(self.trace, first, id) && 2 * nodes[first].depth < reader
        };
        let model = |id: Id| {
            if let Kind::Carried(slot) = nodes[id].kind { self.trace.results[slot] } else { id }
        };
        let shapes: &Shapes = &self.subject.shapes;
        // Copies of one operation of the source belong together, however their operands were computed.
        let likeness = |id: Id| {
            let is_same = |&(&a, &b): &(&Id, &Id)| a == b && self.trace.number(a).is_some();
            let constants = nodes[id].args.iter().zip(&nodes[first].args).filter(is_same).count();
            (
                nodes[id].span == nodes[first].span,
                constants,
                shapes.likeness(model(first), model(id)),
            )
        };
        let group =
            closest(first, pool.iter().filter(fits).map(|(&id, _)| id), self.width, likeness);
        self.pool = pool;
        Some(self.tuple(group.into_iter()))
    }

    /// Packs members that all have one operation, or are all carried.
    fn add_alike(&mut self, tuple: &Tuple) -> Option<()> {
        let next = |lane: &Option<Id>| match lane.map(|id| &self.trace.nodes[id].kind) {
            Some(&Kind::Carried(slot)) => Some(Some(self.trace.results[slot])),
            Some(_) => None,
            None => Some(None),
        };
        let (recipe, operands) = match tuple.iter().map(next).collect() {
            Some(nexts) => (Recipe::Carried, vec![nexts]),
            None => recipes::uniform(self.trace, tuple)?,
        };
        self.add(Draft { members: tuple.clone(), recipe, operands, level: 2 * self.depth(tuple) });
        Some(())
    }

    fn add(&mut self, draft: Draft) {
        for &id in draft.members.iter().flatten() {
            self.homes[id].push(self.drafts.len());
        }
        for operand in &draft.operands {
            self.want(operand.clone(), draft.reading_level());
        }
        self.drafts.push(draft);
    }

    /// Takes each member from the pack that has the most of them in place.
    fn resolve(&self, tuple: &Tuple, reader: u32) -> Operand {
        let in_place = |pack: &usize| {
            self.drafts[*pack].members.iter().zip(tuple).filter(|(a, b)| a == b).count()
        };
        let slot = |at: usize, id: Id| {
            let Some(pack) =
                self.homes_for(id, reader).max_by_key(in_place).filter(|_| !self.is_leaf(id))
            else {
                return Slot::Leaf(id);
            };
            let members = &self.drafts[pack].members;
            let lane =
                std::iter::once(at).chain(0..self.width).find(|&lane| members[lane] == Some(id));
            Slot::Packed { pack, lane: lane.expect("a node is a member of its home") }
        };
        tuple.iter().enumerate().map(|(at, lane)| lane.map(|id| slot(at, id))).collect()
    }

    fn finish(&self, draft: &Draft) -> Pack {
        let nodes = || draft.members.iter().flatten().map(|&id| &self.trace.nodes[id]);
        let first = nodes().next().expect("a pack has a member");
        let own_flags =
            nodes().map(|node| if node.op() == first.op() { node.flags } else { FpFlags::empty() });
        Pack {
            members: draft.members.clone(),
            recipe: draft.recipe.clone(),
            operands: draft
                .operands
                .iter()
                .map(|operand| self.resolve(operand, draft.reading_level()))
                .collect(),
            elem: first.elem,
            flags: own_flags.fold(first.flags, |all, own| all & own),
            span: first.span,
        }
    }
}

impl Draft {
    /// Carried values take their operands from the iteration before, so from any level.
    fn reading_level(&self) -> u32 {
        if self.recipe == Recipe::Carried { TOP } else { self.level }
    }
}
