//! A trace with all that its plans share.

use rustc_hash::FxHashMap;

use super::dependences::Dependences;
use super::fields::{self, Field};
use super::likeness::Shapes;
use super::packing::runs;
use super::reductions::{self, Reduction};
use super::trace::{Id, Trace};
use super::{locals, recipes};
use crate::ir::{Function, Inst, Scalar};
use crate::vectorize::legality::MAX_GROUP;

/// More operations than this are left to the loop vectorizer, or as they are.
const MOST_NODES: usize = 3000;

#[derive(Debug)]
pub struct Subject {
    pub trace: Trace,
    pub dependences: Dependences,
    pub reductions: Vec<Reduction>,
    pub fields: FxHashMap<Id, Field>,
    pub shapes: Shapes,
    /// By node, whether it is made from elements that no other node reads.
    pub is_elementwise: Vec<bool>,
    /// Of the elements that are loaded and stored.
    pub narrowest_bits: u32,
    pub widest_bits: u32,
    /// Some stores leave out elements that lie between them.
    pub has_gaps: bool,
    /// The most stores, terms or carried values that could start one pack.
    seeds: u32,
    /// Some records are too long for the loop vectorizer's interleave groups.
    has_long_records: bool,
}

impl Subject {
    /// Unless it has no seeds, or cannot be reordered. `insts` are what `trace` stands for.
    pub fn new(mut trace: Trace, f: &Function, insts: &[&Inst]) -> Option<Self> {
        locals::drop_dead_stores(&mut trace, f, insts);
        let reductions = reductions::find(&mut trace);
        let (mut longest_store, mut longest_load, mut has_long_records) = (0, 0, false);
        let mut has_gaps = false;
        for stream in trace.streams.iter().filter(|stream| !stream.is_from_before) {
            let [loads, stores] = [&stream.loads, &stream.stores].map(|all| {
                runs(&all.keys().copied().collect::<Vec<_>>()).map(<[i64]>::len).max().unwrap_or(0)
            });
            (longest_load, longest_store) = (longest_load.max(loads), longest_store.max(stores));
            let length = stream.stride.map_or(0, i64::unsigned_abs).max(stream.stores.len() as u64);
            has_gaps |= stores > 0 && (stores as u64) < length;
            has_long_records |= loads.max(stores) > 2
                && stream.stride.is_none_or(|stride| stride.unsigned_abs() > MAX_GROUP);
        }
        let terms: usize = reductions.iter().map(|reduction| reduction.terms.len()).sum();
        let values = if longest_load > 1 { terms.max(trace.carried.len()) } else { 0 };
        let seeds = longest_store.max(values) as u32;
        let (uses, fields) = (trace.use_counts(), fields::find(&trace));
        has_long_records |= !fields.is_empty();
        (seeds > 1 || has_long_records).then_some(())?;
        (uses.iter().filter(|&&count| count > 0).count() <= MOST_NODES).then_some(())?;

        recipes::add_constants(&mut trace);
        let mut is_elementwise = Vec::<bool>::new();
        for node in &trace.nodes {
            let is_own =
                |&arg: &Id| trace.number(arg).is_some() || (is_elementwise[arg] && uses[arg] == 1);
            is_elementwise.push(node.args.iter().all(is_own));
        }
        let accessed =
            trace.streams.iter().filter(|stream| stream.loads.len() + stream.stores.len() > 0);
        let narrowest_bits = accessed.map(|stream| f.array(stream.array).elem.bits()).min()?;
        let is_data = |elem: &Scalar| *elem != Scalar::I64;
        let elems = trace
            .nodes
            .iter()
            .zip(&uses)
            .filter(|(_, count)| **count > 0)
            .map(|(node, _)| node.elem);
        let widest_bits = elems.filter(is_data).map(Scalar::bits).fold(narrowest_bits, u32::max);
        let (dependences, shapes) = (Dependences::of(&trace)?, Shapes::of(&trace));
        Some(Self {
            trace,
            dependences,
            reductions,
            fields,
            shapes,
            is_elementwise,
            narrowest_bits,
            widest_bits,
            has_gaps,
            seeds,
            has_long_records,
        })
    }

    /// The widths of packs to try. A width of 1 puts lanes across iterations alone.
    pub fn widths(&self) -> impl Iterator<Item = u32> + use<> {
        (u32::from(!self.has_long_records)..=self.seeds.next_power_of_two().ilog2())
            .map(|bit| 1 << bit)
    }

    pub fn most_copies(&self) -> u32 {
        if self.reductions.len() < self.trace.carried.len() {
            1
        } else {
            self.dependences.most_copies
        }
    }

    fn is_reduction(&self, slot: usize) -> bool {
        self.reductions.iter().any(|reduction| reduction.result == slot)
    }

    /// Whether a carried value lives in a lane. An `i64` is most likely a position, and does not.
    pub fn is_packed(&self, slot: usize) -> bool {
        !self.is_reduction(slot) && self.trace.nodes[self.trace.carried[slot]].elem != Scalar::I64
    }

    pub fn packed_carried(&self) -> impl Iterator<Item = usize> {
        (0..self.trace.carried.len()).filter(|&slot| self.is_packed(slot))
    }

    pub fn scalar_carried(&self) -> impl Iterator<Item = usize> {
        (0..self.trace.carried.len())
            .filter(|&slot| !self.is_packed(slot) && !self.is_reduction(slot))
    }
}
