//! The canonical forms of `If`: branches on one condition merge, a store that both sides end with
//! sinks below them, and a branch whose sides are cheap and pure becomes selects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Canonical, Simplifier};
use crate::ir::*;
use crate::passes::support::conditions::arms;
use crate::passes::support::is_costly;

/// The most operations, in both blocks together, that are cheaper to compute than to branch around.
const MOST_SPECULATED: usize = 16;

impl<'a> Simplifier<'a> {
    /// Rewrites the `If` that `insts` starts with, together with those right after it that its
    /// condition decides. Returns the instructions that are left.
    pub(super) fn branches(&mut self, insts: &'a [InstId]) -> &'a [InstId] {
        let f = self.rw.source;
        let (group, rest) = insts.split_at(mergeable(f, insts));
        let (branches, between): (Vec<_>, Vec<_>) =
            group.iter().map(|id| (id, f.inst(*id))).partition(|(_, inst)| !inst.blocks.is_empty());
        for (_, inst) in between {
            self.rw.stand_at(inst);
            self.inst(inst);
        }

        let (_, first) = branches[0];
        let mut condition = self.operand(first.args[0]);
        let mut sides = [0, 1];
        if let (Op::If { rare: false }, Some([opposite])) =
            (&first.op, self.rw.b.operands(condition, &Op::Not))
        {
            (condition, sides) = (opposite, [1, 0]);
        }
        let results = match self.rw.b.constant(condition) {
            Some(known) => self.side(&branches, usize::from(!known.is_true())),
            None => {
                let arm = |this: &mut Self, truth: bool| {
                    this.rw.b.open(&[]);
                    this.fill(|this| {
                        this.conditions.assume(&this.rw.b, condition, truth);
                        this.side(&branches, sides[usize::from(!truth)])
                    })
                };
                let (before, taken) = (self.memory.snapshot(), arm(self, true));
                let (after_taken, skipped) = (self.memory.restore(before), arm(self, false));
                self.memory.join(&after_taken);
                let flags = branches.iter().fold(first.flags, |all, (_, inst)| all & inst.flags);
                self.choose(first, flags, condition, [taken, skipped])
            }
        };
        let old: Vec<Value> = branches.iter().flat_map(|(_, inst)| inst.results.clone()).collect();
        self.rw.set_all(&old, &results);
        rest
    }

    /// Rewrites `branches` for one outcome of the first one's condition.
    fn side(&mut self, branches: &[(&'a InstId, &'a Inst)], side: usize) -> Vec<Value> {
        let mut all = Vec::new();
        for &(id, inst) in branches {
            if inst.args == branches[0].1.args {
                let yields = self.inline(&inst.blocks[side], &[]);
                self.rw.set_all(&inst.results, &yields);
            } else {
                self.branches(std::slice::from_ref(id));
            }
            all.extend(self.rw.get_all(&inst.results));
        }
        all
    }

    /// Emits the choice between two finished blocks, in the place of `inst`.
    fn choose(
        &mut self,
        inst: &Inst,
        flags: FpFlags,
        condition: Value,
        mut blocks: [Block; 2],
    ) -> Vec<Value> {
        let is_rare = inst.op == Op::If { rare: true };
        let count = blocks[0].yields.len();
        let mut stores = Vec::new();
        self.rw.stand_at(inst);
        while let Some(store) =
            (!is_rare).then(|| sink_store(&mut self.rw.b, &mut blocks)).flatten()
        {
            stores.push(store);
        }

        let mut results = if !is_rare && are_cheap(&self.rw.b, &blocks) {
            let [yes, no] = blocks.map(|block| self.splice(&block));
            self.rw.stand_at(inst);
            let select =
                |(yes, no)| self.rw.b.canonical_with(Op::Select, &[condition, yes, no], flags);
            yes.into_iter().zip(no).map(select).collect()
        } else {
            self.branch(inst, flags, condition, blocks)
        };
        for ((array, position), value) in stores.into_iter().zip(results.split_off(count)).rev() {
            self.rw.b.effect(Op::Store(array), &[position, value]);
        }
        results
    }

    /// Emits a real `If`, unless it repeats one. Results that do not need it are worked out beside it.
    fn branch(
        &mut self,
        inst: &Inst,
        flags: FpFlags,
        condition: Value,
        blocks: [Block; 2],
    ) -> Vec<Value> {
        let b = &mut self.rw.b;
        let earlier = self.regions.get(&condition).map(|&id| b.inst(id));
        let repeated = earlier
            .filter(|earlier| repeats(b, &earlier.blocks, &blocks, &mut FxHashMap::default()));
        let mut results = match repeated {
            Some(earlier) => earlier.results.clone(),
            None => b.control_with(inst.op.clone(), &[condition], blocks.to_vec(), flags),
        };
        if let Some(id) = results.first().and_then(|&result| b.def_id(result)) {
            self.regions.insert(condition, id);
            self.region_log.push(condition);
        }
        let is_rare = inst.op == Op::If { rare: true };
        for (k, result) in results.iter_mut().enumerate() {
            let (yes, no) = (blocks[0].yields[k], blocks[1].yields[k]);
            let are_outside = !b.is_inside(yes, &blocks[0]) && !b.is_inside(no, &blocks[1]);
            if yes == no {
                *result = yes;
            } else if are_outside && !is_rare && !b.ty(yes).is_vector() {
                *result = b.canonical_with(Op::Select, &[condition, yes, no], flags);
            }
        }
        results
    }
}

/// How many of `insts` are `If`s like the first, or pure instructions between them that can go first.
fn mergeable(f: &Function, insts: &[InstId]) -> usize {
    let first = f.inst(insts[0]);
    let mut results: FxHashSet<Value> = first.results.iter().copied().collect();
    let mut count = 1;
    for (position, &id) in insts.iter().enumerate().skip(1) {
        let inst = f.inst(id);
        if inst.op == first.op && (inst.args == first.args || follows_on(f, first, inst)) {
            results.extend(&inst.results);
            count = position + 1;
        } else if !inst.op.is_pure() || inst.args.iter().any(|arg| results.contains(arg)) {
            break;
        }
    }
    count
}

/// Whether one block of `first` settles the condition of `second`, as in `if a && b`, and leaves
/// nothing of it to copy.
fn follows_on(f: &Function, first: &Inst, second: &Inst) -> bool {
    let is_empty_for = |arm| {
        f.constant(arm).is_some_and(|it| second.blocks[usize::from(!it.is_true())].insts.is_empty())
    };
    first.results.contains(&second.args[0])
        && arms(f, second.args[0]).is_some_and(|(_, arms)| arms.into_iter().any(is_empty_for))
}

fn are_cheap(f: &Function, blocks: &[Block; 2]) -> bool {
    let insts = || blocks.iter().flat_map(|block| f.insts(block));
    insts().all(|inst| inst.op.is_pure() && !is_costly(&inst.op))
        && insts().filter(|inst| !matches!(inst.op, Op::Fence(_))).count() <= MOST_SPECULATED
        && blocks[0].yields.iter().all(|&value| !f.ty(value).is_vector())
}

/// If both blocks end by storing to one position, makes them yield the value instead.
fn sink_store(b: &mut Builder, blocks: &mut [Block; 2]) -> Option<(ArrayId, Value)> {
    let last_store = |block: &Block| {
        let at = block.insts.iter().rposition(|&id| !b.inst(id).op.is_pure())?;
        let inst = b.inst(block.insts[at]);
        match (&inst.op, inst.args.as_slice()) {
            (&Op::Store(array), &[position, value]) => Some((at, array, position, value)),
            _ => None,
        }
    };
    let stores = [last_store(&blocks[0])?, last_store(&blocks[1])?];
    let [(_, array, first, value), (_, other_array, second, other_value)] = stores;
    if array != other_array || b.ty(value).is_vector() || b.ty(other_value).is_vector() {
        return None;
    }
    let position = in_common(b, first, second, 6)?;
    for (block, (at, .., value)) in blocks.iter_mut().zip(stores) {
        block.insts.remove(at);
        block.yields.push(value);
    }
    Some((array, position))
}

/// Computes here what two sibling blocks both compute.
fn in_common(b: &mut Builder, first: Value, second: Value, depth: u32) -> Option<Value> {
    if first == second {
        return Some(first);
    }
    let (one, other, ty) = (b.def(first)?.clone(), b.def(second)?.clone(), b.ty(first));
    let is_integer = |value| !b.elem(value).is_float();
    let is_plain =
        one.op.is_pure() && one.results.len() == 1 && one.args.iter().copied().all(is_integer);
    if depth == 0 || !is_plain || one.op != other.op || ty != b.ty(second) {
        return None;
    }
    let args = one.args.iter().zip(&other.args).map(|(&x, &y)| in_common(b, x, y, depth - 1));
    let args = args.collect::<Option<Vec<Value>>>()?;
    Some(b.typed(one.op, &args, ty))
}

/// Whether `later` is a copy of `earlier` that is sure to yield the same, and to do nothing new.
fn repeats(
    f: &Builder,
    earlier: &[Block],
    later: &[Block],
    twins: &mut FxHashMap<Value, Value>,
) -> bool {
    let same = |old: &[Value], new: &[Value], twins: &FxHashMap<Value, Value>| {
        old.iter().eq(new.iter().map(|value| twins.get(value).unwrap_or(value)))
    };
    earlier.iter().zip(later).all(|(old, new)| {
        twins.extend(new.params.iter().copied().zip(old.params.iter().copied()));
        let mut pairs = f.insts(old).zip(f.insts(new));
        old.insts.len() == new.insts.len()
            && pairs.all(|(old, new)| {
                twins.extend(new.results.iter().copied().zip(old.results.iter().copied()));
                let is_steady = new.op.clobbers().is_none()
                    && new.op.reads().is_none_or(|array| {
                        !f.array(array).is_mutable() && f.aliasing != Aliasing::Any
                    });
                let are_checks = matches!((&old.op, &new.op), (Op::Check(_), Op::Check(_)));
                is_steady
                    && (old.op == new.op || are_checks)
                    && old.flags == new.flags
                    && f.types(&old.results) == f.types(&new.results)
                    && same(&old.args, &new.args, twins)
                    && repeats(f, &old.blocks, &new.blocks, twins)
            })
            && same(&old.yields, &new.yields, twins)
    })
}
