//! How early each value is known: the order in which a regrouped chain takes its operands.

use super::{LoopWrites, loop_writes};
use crate::ir::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// 0 for a constant, 1 for a value that changes in no loop, and one more for each loop further in.
    pub depth: u32,
    /// 0 unless the value waits for an earlier iteration of that loop; then how many operations
    /// lie between the two.
    pub delay: u32,
}

impl Rank {
    /// After everything else: the running value of an accumulator.
    pub const LAST: Self = Self { depth: u32::MAX, delay: 0 };

    /// Whether this is a carried value itself, or a load of an array that the loop writes.
    pub fn is_carried(self) -> bool {
        self.delay == 1
    }
}

/// The rank of each value.
pub fn of(f: &Function) -> Vec<Rank> {
    let mut ranks = vec![Rank::default(); f.value_count()];
    for param in &f.body.params {
        ranks[param.index()].depth = 1;
    }
    fill(f, &f.body, &loop_writes(f), &mut Vec::new(), &mut ranks);
    ranks
}

/// `written` holds, for each enclosing loop, the arrays that it writes.
fn fill<'a>(
    f: &Function,
    block: &Block,
    writes: &'a LoopWrites,
    written: &mut Vec<&'a [ArrayId]>,
    ranks: &mut [Rank],
) {
    for inst in f.insts(block) {
        let depth = written.len() as u32 + 1;
        if let Some(it) = inst.as_loop() {
            ranks[it.counter.index()] = Rank { depth: depth + 1, delay: 0 };
            it.carried
                .iter()
                .for_each(|value| ranks[value.index()] = Rank { depth: depth + 1, delay: 1 });
            written.push(&writes[&it.counter]);
            fill(f, it.body, writes, written, ranks);
            written.pop();
        } else {
            for inner in &inst.blocks {
                inner.params.iter().for_each(|param| ranks[param.index()].depth = depth);
                fill(f, inner, writes, written, ranks);
            }
        }

        let inputs =
            inst.uses().map(|value| ranks[value.index()]).filter(|rank| rank.depth <= depth);
        let mut rank = inputs.fold(Rank { depth: 1, delay: 0 }, Rank::max);
        rank.delay += u32::from(rank.delay > 0 && !matches!(inst.op, Op::Fence(_)));
        if let Some(array) = inst.op.reads() {
            let writers = written.iter().take_while(|arrays| arrays.contains(&array)).count();
            rank = rank.max(Rank { depth: writers as u32 + 1, delay: (writers > 0).into() });
        } else if !inst.blocks.is_empty() {
            rank = rank.max(Rank { depth, delay: 0 });
        }
        inst.results.iter().for_each(|result| ranks[result.index()] = rank);
    }
}
