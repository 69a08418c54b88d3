//! Runs the independent chains of a crowded inner loop one after another.
//!
//! A step does each operation for all its vectors in turn, so all their temporaries are alive at
//! once. If the carried values leave few registers, that spills. The core overlaps the chains anyway.

use rustc_hash::FxHashSet;

use crate::analysis::sets::DisjointSets;
use crate::ir::schedule::{Orders, rescheduled};
use crate::ir::{Block, Function, Inst, Loop, LoopRole, Value};
use crate::target::Target;

pub fn run(f: &Function, target: &Target) -> Option<Function> {
    let is_crowded = |l: &Loop<'_>| {
        let vectors = l.carried.iter().filter(|&&value| f.ty(value).is_vector()).count();
        l.info.role == LoopRole::Vector && 2 * vectors > target.vector_registers as usize
    };
    let mut orders = Orders::default();
    for l in f.walk(&f.body).filter_map(Inst::as_loop).filter(is_crowded) {
        // A loop that is tested first has its work in a branch.
        for block in f.insts(l.body).flat_map(|inst| &inst.blocks).chain([l.body]) {
            orders.extend(by_chain(f, l, block).map(|order| (std::ptr::from_ref(block), order)));
        }
    }
    rescheduled(f, orders)
}

/// The statements of `block`, if they only compute and load, and their chains are interleaved.
fn by_chain<'a>(f: &'a Function, l: Loop<'a>, block: &'a Block) -> Option<Vec<&'a Inst>> {
    f.insts(block).all(|inst| inst.op.is_pure() || inst.op.reads().is_some()).then_some(())?;
    let mut linked: FxHashSet<Value> = l.carried.iter().copied().collect();
    let mut chains = DisjointSets::default();
    for inst in f.insts(block) {
        let links: Vec<Value> =
            inst.args.iter().copied().filter(|arg| linked.contains(arg)).collect();
        if !links.is_empty() || f.ty(inst.result()).is_vector() {
            links.iter().chain(&inst.results).for_each(|&link| chains.join(link, inst.result()));
            linked.extend(&inst.results);
        }
    }
    // Positions belong to no chain, and come first.
    let mut chain =
        |inst: &&Inst| linked.contains(&inst.result()).then(|| chains.root(inst.result()));
    let mut order: Vec<&Inst> = f.insts(block).collect();
    let are_apart = order.iter().filter_map(&mut chain).is_sorted();
    order.sort_by_key(chain);
    (!are_apart).then_some(order)
}
