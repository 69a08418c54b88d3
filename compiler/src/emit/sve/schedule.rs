//! Reorders a block whose values outnumber the registers.
//!
//! Interleaved code does each operation for all copies before the next operation. That suits the
//! CPU, but keeps many values live, and there are few predicates. The other extreme computes each
//! value just before its first use.

use regalloc2::VReg;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Block, Code, Exit, Inst, Kind};

/// For each class, how many registers a block may fill with values of its own. Of the predicates,
/// only seven can govern.
const ROOM: [usize; 3] = [18, 26, 7];

pub fn schedule(code: &mut Code) {
    let mut home = vec![usize::MAX; code.depths.len()];
    let mut escapes = vec![false; code.depths.len()];
    for (id, block) in code.blocks.iter().enumerate() {
        block.insts.iter().flat_map(Inst::defined).for_each(|def| home[def.vreg()] = id);
    }
    for (id, block) in code.blocks.iter().enumerate() {
        let used = block.insts.iter().flat_map(Inst::used);
        used.for_each(|used| escapes[used.vreg()] |= home[used.vreg()] != id);
        if let Exit::Jump(_, args) = &block.exit {
            args.iter().for_each(|arg| escapes[arg.vreg()] = true);
        }
    }
    for block in code.blocks.iter_mut().filter(|block| block.depth > 0) {
        let before = excess(block.insts.iter(), &escapes);
        if before == 0 {
            continue;
        }
        let order = on_demand(block, &escapes);
        if excess(order.iter().map(|&position| &block.insts[position]), &escapes) < before {
            let take = |&position: &usize| std::mem::take(&mut block.insts[position]);
            block.insts = order.iter().map(take).collect();
        }
    }
}

/// By how many the block's own values outnumber their room, at the worst place for each class.
fn excess<'a>(insts: impl DoubleEndedIterator<Item = &'a Inst> + Clone, escapes: &[bool]) -> usize {
    let own: FxHashSet<VReg> = insts.clone().flat_map(Inst::defined).collect();
    let mut live: [FxHashSet<VReg>; 3] = Default::default();
    for &register in own.iter().filter(|register| escapes[register.vreg()]) {
        live[register.class() as usize].insert(register);
    }
    let mut most = ROOM;
    for inst in insts.rev() {
        for def in inst.defined() {
            live[def.class() as usize].remove(&def);
        }
        for used in inst.used().filter(|used| own.contains(used)) {
            live[used.class() as usize].insert(used);
        }
        most = [0, 1, 2].map(|class| most[class].max(live[class].len()));
    }
    most.iter().sum::<usize>() - ROOM.iter().sum::<usize>()
}

/// The positions of the instructions, each just before the first that needs it. Effects keep their
/// order, and no load passes one. The last effect before the exit may set the flags for it, so
/// nothing comes between the two.
fn on_demand(block: &Block, escapes: &[bool]) -> Vec<usize> {
    let insts = &block.insts;
    let defined =
        insts.iter().enumerate().flat_map(|(at, inst)| inst.defined().map(move |d| (d, at)));
    let sources: FxHashMap<VReg, usize> = defined.collect();
    let is_branch = matches!(block.exit, Exit::Branch { .. });
    let ends_in_test = is_branch && insts.len() > 1 && insts[insts.len() - 2].kind == Kind::Effect;
    let end = insts.len() - 1 - usize::from(ends_in_test);

    let (mut roots, mut loads) = (Vec::new(), Vec::new());
    for (position, inst) in insts[..end].iter().enumerate() {
        match inst.kind {
            Kind::Load => loads.push(position),
            Kind::Effect => roots.extend(loads.drain(..).chain([position])),
            Kind::Pure => {}
        }
    }
    roots.extend((0..end).filter(|&at| insts[at].defined().any(|def| escapes[def.vreg()])));
    roots.extend(0..insts.len());

    let (mut order, mut is_placed) = (Vec::new(), vec![false; insts.len()]);
    let mut pending: Vec<usize> = roots.into_iter().rev().collect();
    while let Some(&position) = pending.last() {
        let operands = insts[position].used().filter_map(|used| sources.get(&used).copied());
        // The latest operand tends to have the most work behind it, so it goes first.
        match operands.filter(|&source| !is_placed[source]).max() {
            Some(source) => pending.push(source),
            None => {
                pending.pop();
                if !std::mem::replace(&mut is_placed[position], true) {
                    order.push(position);
                }
            }
        }
    }
    order
}
