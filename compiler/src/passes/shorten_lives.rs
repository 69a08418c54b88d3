//! Live-range shortening: in a crowded block, moves each pure operation that is the only user of a
//! value up to where its operands are known.
//!
//! ```text
//! a = ..; b = ..; c = ..; s = a + b; t = s + c   =>   a = ..; b = ..; s = a + b; c = ..; t = s + c
//! ```
//!
//! A regrouped sum stands after all its terms. With thousands of them, as many values would be live
//! at once. Each takes a slot on the stack, and register allocation takes quadratic time.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::schedule::{Orders, rescheduled};
use crate::ir::{Block, Function, Inst, Value};
use crate::target::Target;

/// A block is crowded once it has a live value for so many bytes of the first-level cache. With
/// fewer, its order is left to the later passes, which know the registers.
const CACHE_BYTES_PER_VALUE: usize = 256;

pub fn run(f: &Function, target: &Target) -> Option<Function> {
    let most = target.cpu.l1_bytes as usize / CACHE_BYTES_PER_VALUE;
    let blocks = f.walk(&f.body).flat_map(|inst| &inst.blocks).chain([&f.body]);
    let crowded: Vec<_> =
        blocks.filter(|block| block.insts.len() > most && most_live(f, block) > most).collect();
    if crowded.is_empty() {
        return None;
    }
    let use_counts = f.use_counts();
    let order = |block: &Block| (std::ptr::from_ref(block), early_order(f, block, &use_counts));
    rescheduled(f, crowded.into_iter().map(order).collect::<Orders<'_>>())
}

/// The most values of `block` that wait at once for one of its own instructions.
fn most_live(f: &Function, block: &Block) -> usize {
    let mut live: FxHashSet<Value> = FxHashSet::default();
    let counts = f.insts(block).rev().map(|inst| {
        inst.results.iter().for_each(|result| _ = live.remove(result));
        live.extend(
            inst.args.iter().filter(|&&arg| f.constant(arg).is_none() && f.is_inside(arg, block)),
        );
        live.len()
    });
    counts.max().unwrap_or(0)
}

fn early_order<'a>(f: &'a Function, block: &Block, use_counts: &[u32]) -> Vec<&'a Inst> {
    // For each value, the position of the last instruction that stays and must come before it.
    let mut anchors: FxHashMap<Value, usize> = FxHashMap::default();
    let mut order = Vec::new();
    for (position, &id) in block.insts.iter().enumerate() {
        let inst = f.inst(id);
        let ends_a_life =
            inst.args.iter().any(|arg| anchors.contains_key(arg) && use_counts[arg.index()] == 1);
        let after_operands = inst.args.iter().filter_map(|arg| anchors.get(arg)).max().copied();
        let moves = inst.op.is_pure() && inst.blocks.is_empty() && ends_a_life;
        let anchor = after_operands.filter(|_| moves).unwrap_or(position);
        anchors.extend(inst.results.iter().map(|&result| (result, anchor)));
        order.push((anchor, inst));
    }
    order.sort_by_key(|&(anchor, _)| anchor);
    order.into_iter().map(|(_, inst)| inst).collect()
}
