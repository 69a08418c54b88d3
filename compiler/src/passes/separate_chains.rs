//! Instruction scheduling for register pressure: runs the independent dependence chains of a vector
//! loop one after another.
//!
//! ```text
//! a0 = load; a1 = load; s0 += a0; s1 += a1   =>   a0 = load; s0 += a0; a1 = load; s1 += a1
//! ```
//!
//! An interleaved loop does each operation for all its vectors in turn, so all their temporaries are
//! live at once. If the carried vectors take over half the registers, that spills; and an
//! out-of-order core overlaps the chains anyway. Only blocks that just load and compute are
//! reordered.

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
        // A loop with an early exit has the rest of its body in a branch.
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
    // Address arithmetic belongs to no chain, and comes first.
    let mut chain =
        |inst: &&Inst| linked.contains(&inst.result()).then(|| chains.root(inst.result()));
    let mut order: Vec<&Inst> = f.insts(block).collect();
    let are_apart = order.iter().filter_map(&mut chain).is_sorted();
    order.sort_by_key(chain);
    (!are_apart).then_some(order)
}
