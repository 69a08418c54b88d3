//! Finishes several reductions together, after vectorization.
//!
//! Each round of a halving tree leaves half of a vector idle. Two vectors can share the round, each
//! keeping one half of the result, so the rows of a tile need little more than one tree between them.
//! Every total sees the additions of its own tree.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Function, Inst, Lanes, Op, Rewrite, Rewriter, Scalar, Type, Value};

/// Reductions further apart than this many operations are left alone.
const REACH: usize = 200;

pub fn finish_together(f: &Function) -> Option<Function> {
    let blocks = f.walk(&f.body).flat_map(|inst| &inst.blocks).chain([&f.body]);
    let groups: FxHashMap<_, _> = blocks.flat_map(|block| groups(f, block)).collect();
    let done = FxHashSet::default();
    (!groups.is_empty()).then(|| Finisher { rw: Rewriter::new(f), groups, done }.run())
}

struct Group<'a> {
    members: Vec<&'a Inst>,
    lanes: Lanes,
    /// The members, and what stands between them and needs none of their results.
    early: Vec<&'a Inst>,
}

/// The groups of `block`, each by the result of its first member.
fn groups<'a>(f: &'a Function, block: &'a Block) -> Vec<(Value, Group<'a>)> {
    let insts: Vec<&Inst> = f.insts(block).collect();
    let (mut groups, mut next) = (Vec::new(), 0);
    while let Some(&first) = insts.get(next) {
        next += 1;
        let Op::Reduce(_) = first.op else { continue };
        let ty = f.ty(first.args[0]);
        let Type::Vector(elem, lanes @ Lanes { scalable: false, .. }) = ty else { continue };
        let mut group = Group { members: vec![first], lanes, early: Vec::new() };
        let (mut waiting, mut free) = (FxHashSet::from_iter([first.result()]), Vec::new());
        let following = insts.iter().enumerate().skip(next).take(REACH);
        for (place, &inst) in following.take_while(|(_, inst)| inst.op.is_pure()) {
            if inst.args.iter().any(|arg| waiting.contains(arg)) {
                waiting.extend(&inst.results);
            } else if inst.op != first.op || f.ty(inst.args[0]) != ty {
                free.push(inst);
            } else if group.members.len() < lanes.min as usize {
                waiting.insert(inst.result());
                group.members.push(inst);
                group.early.append(&mut free);
                next = place + 1;
            } else {
                break;
            }
        }
        if group.members.len() > 1 && elem.bits() >= 32 {
            groups.push((first.result(), group));
        }
    }
    groups
}

struct Finisher<'a> {
    rw: Rewriter<'a>,
    groups: FxHashMap<Value, Group<'a>>,
    /// What has been emitted ahead of its place.
    done: FxHashSet<*const Inst>,
}

impl<'a> Rewrite<'a> for Finisher<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.results.first().and_then(|result| self.groups.remove(result)) {
            Some(group) => self.finish(&group),
            None if self.done.contains(&std::ptr::from_ref(inst)) => {}
            None => self.copy(inst),
        }
    }
}

impl<'a> Finisher<'a> {
    fn finish(&mut self, Group { members, lanes, early }: &Group<'a>) {
        early.iter().for_each(|inst| self.rw.copy(inst));
        self.done.extend(early.iter().chain(members).map(|&inst| std::ptr::from_ref(inst)));
        self.rw.stand_at(members[0]);
        let Op::Reduce(combine) = members[0].op else { unreachable!("members are reductions") };
        let mut vectors: Vec<Value> = members.iter().map(|it| self.rw.get(it.args[0])).collect();
        for distance in (0..lanes.min.ilog2()).rev().map(|round| 1 << round) {
            let round = vectors.chunks(2).map(|pair| {
                let halves = self.halves([pair[0], pair[pair.len() - 1]], *lanes, distance);
                self.rw.b.op(combine.op(), &halves)
            });
            vectors = round.collect();
        }
        for (number, member) in (0_u32..).zip(members) {
            // Each round, from the longest distance on, places a member by one more bit.
            let lane = number.reverse_bits() >> (32 - lanes.min.ilog2());
            let lane = self.rw.b.index(lane.into());
            let total = self.rw.b.op(Op::Extract, &[vectors[0], lane]);
            self.rw.set(member.result(), total);
        }
    }

    /// The lower and the upper of the lanes that are `distance` apart: those of `a` in the lower
    /// places, and those of `b` in the upper.
    fn halves(&mut self, [a, b]: [Value; 2], lanes: Lanes, distance: u32) -> [Value; 2] {
        let builder = &mut self.rw.b;
        let numbers = Type::Vector(Scalar::int(builder.elem(a).bits(), true), lanes);
        let iota = builder.typed(Op::Iota, &[], numbers);
        let bit = builder.op_int(Op::And, iota, distance.into());
        let is_lower = builder.op_int(Op::Eq, bit, 0);
        let [down, up] = [(a, lanes.min - distance), (b, distance)].map(|(vector, by)| {
            let by = builder.index(by.into());
            builder.op(Op::Splice, &[vector, vector, by])
        });
        [[is_lower, a, up], [is_lower, down, b]].map(|args| builder.op(Op::Select, &args))
    }
}
