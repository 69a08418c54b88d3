//! Which variants of a tier are worth compiling for a kernel. A wrong yes costs only time, since a
//! variant that comes out the same as its tier is not emitted.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashSet;

use crate::ir::{Function, Inst, MachineOp, Op, Scalar};
use crate::target::Target;

/// A kind of work on vectors, and the width of their elements.
type Work = (Kind, u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Plain(Discriminant<Op>),
    Machine(Discriminant<MachineOp>),
    /// Whatever legalization may build from a tier's own permutes.
    MovingLanes,
}

fn kind(op: &Op) -> Kind {
    match op {
        Op::Machine(op) => Kind::Machine(discriminant(op)),
        _ => Kind::Plain(discriminant(op)),
    }
}

/// The work that a kernel has held after any pass.
#[derive(Default)]
pub struct Needs(FxHashSet<Work>);

impl Needs {
    pub fn add(&mut self, pass: &str, f: &Function) {
        f.tasks.iter().for_each(|task| self.add(pass, task));
        // A chain of selections among bytes may become a table, where permutes are cheap enough.
        let selects_byte =
            |inst: &&Inst| inst.op == Op::Select && f.ty(inst.result()) == Scalar::U8.into();
        self.0.extend(f.walk(&f.body).filter(selects_byte).nth(2).map(|_| (Kind::MovingLanes, 8)));
        for inst in f.walk(&f.body) {
            use Op::*;
            let moves_lanes = matches!(inst.op, Reverse | Splice | Spread | Compress | Expand)
                || matches!(inst.op, Transpose | Repeat { .. } | Lookup { .. })
                || matches!(inst.op, LoadGroup { .. } | StoreGroup { .. })
// With better permutes, the records that packs have won may be taken apart instead.
|| (pass == "slp" && matches!(inst.op, Load(_) | Store(_)));
            let types = inst.args.iter().chain(&inst.results).map(|&value| f.ty(value));
            for bits in
                types.filter(|ty| ty.is_vector() && !ty.is_mask()).map(|ty| ty.elem().bits())
            {
                self.0.insert((kind(&inst.op), bits));
                self.0.extend(moves_lanes.then_some((Kind::MovingLanes, bits)));
            }
        }
    }

    /// Whether `variant` has a row for some of this work that `tier` lacks, or spells otherwise.
    pub fn may_gain_from(&self, variant: &Target, tier: &Target) -> bool {
        variant.table.rows().any(|(key, row)| {
            let is_needed = |bits| {
                let is_permute = matches!(key.op, Op::Machine(_) | Op::Compress | Op::Expand);
                self.0.contains(&(kind(&key.op), bits))
                    || is_permute && self.0.contains(&(Kind::MovingLanes, bits))
            };
            key.classes().any(|class| is_needed(class.elem().bits()))
                && tier.table.get(key).is_none_or(|usual| usual.spelling != row.spelling)
        })
    }
}
