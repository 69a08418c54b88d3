//! How early each value is known: the order in which a regrouped chain takes its operands.

use std::cell::OnceCell;

use super::{LoopWrites, loop_writes, unfenced};
use crate::analysis::polynomial::Polynomials;
use crate::ir::*;

/// A value from this many iterations ago is ready long before it is needed.
const HORIZON: u32 = 8;
/// A load is compared with at most so many stores of its loop.
const MOST_STORES: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// 0 for a constant, 1 for a value that changes in no loop, and one more for each loop further in.
    pub depth: u32,
    /// The fewer iterations ago that loop made what the value is known to wait for, the higher. It is
    /// 0 off the critical path.
    pub urgency: u32,
    /// 0 unless the value waits for an earlier iteration of that loop; then how many operations
    /// lie between the two.
    pub delay: u32,
}

impl Rank {
    /// After everything else: the running value of an accumulator.
    pub const LAST: Self = Self { depth: u32::MAX, urgency: 0, delay: 0 };

    /// Whether this is a carried value itself, or a load of an array that the loop writes.
    pub fn is_carried(self) -> bool {
        self.delay == 1
    }

    fn at_depth(depth: u32) -> Self {
        Self { depth, ..Self::default() }
    }
}

/// The rank of each value.
pub fn of(f: &Function) -> Vec<Rank> {
    let (ranks, writes) = (vec![Rank::default(); f.value_count()], loop_writes(f));
    let mut ranking =
        Ranking { f, polynomials: OnceCell::new(), writes: &writes, around: Vec::new(), ranks };
    ranking.block(&f.body);
    ranking.ranks
}

struct Ranking<'a> {
    f: &'a Function,
    polynomials: OnceCell<Polynomials<'a>>,
    writes: &'a LoopWrites,
    /// The enclosing loops, each with its first few stores that are in no loop further in.
    around: Vec<(Loop<'a>, Vec<&'a Inst>)>,
    ranks: Vec<Rank>,
}

impl<'a> Ranking<'a> {
    fn block(&mut self, block: &'a Block) {
        let depth = self.around.len() as u32 + 1;
        for param in &block.params {
            self.ranks[param.index()].depth = depth;
        }
        for inst in self.f.insts(block) {
            match inst.as_loop() {
                Some(l) => self.repeat(l),
                None => inst.blocks.iter().for_each(|inner| self.block(inner)),
            }

            let inputs = inst
                .uses()
                .map(|value| self.ranks[value.index()])
                .filter(|rank| rank.depth <= depth);
            let mut rank = inputs.fold(Rank::at_depth(1), Rank::max);
            rank.delay += u32::from(rank.delay > 0 && !matches!(inst.op, Op::Fence(_)));
            if let Some(array) = inst.op.reads() {
                rank = rank.max(self.of_load(inst, array));
            } else if !inst.blocks.is_empty() {
                rank = rank.max(Rank::at_depth(depth));
            }
            inst.results.iter().for_each(|result| self.ranks[result.index()] = rank);
        }
    }

    fn repeat(&mut self, l: Loop<'a>) {
        for (slot, carried) in l.carried.iter().enumerate() {
            // In `older = old; old = new;` a value takes two iterations to reach `older`.
            let earlier = |&slot: &usize| {
                l.carried.iter().position(|&it| it == unfenced(self.f, l.next[slot]))
            };
            let distance =
                std::iter::successors(Some(slot), earlier).take(HORIZON as usize).count() as u32;
            self.ranks[carried.index()] = Rank { depth: 0, urgency: HORIZON - distance, delay: 1 };
        }
        let stores = self.f.insts(l.body).filter(|inst| inst.op.writes().is_some());
        self.around.push((l, stores.take(MOST_STORES).collect()));
        self.block(l.body);
        self.around.pop();
    }

    fn of_load(&self, load: &Inst, array: ArrayId) -> Rank {
        let writers = self
            .around
            .iter()
            .take_while(|(l, _)| self.writes[&l.counter].contains(&array))
            .count();
        let distances = self.around.last().into_iter().flat_map(|(l, stores)| {
            let own = stores.iter().filter(|store| store.op.writes() == Some(array));
            own.filter_map(|store| self.distance(*l, store, load))
        });
        let urgency = distances.min().map_or(0, |distance| HORIZON.saturating_sub(distance));
        Rank { depth: writers as u32 + 1, urgency, delay: (writers > 0).into() }
    }

    /// How many iterations of `l` after `store` its element is read by `load`.
    fn distance(&self, l: Loop<'_>, store: &Inst, load: &Inst) -> Option<u32> {
        let polynomials = self.polynomials.get_or_init(|| Polynomials::new(self.f));
        let stored = polynomials.of(store.args[0]);
        let gap = (&stored - &polynomials.of(load.args[0])).as_constant()?;
        let (slope, rest) = stored.linear_in(l.counter)?;
        match slope.as_constant()? {
            0 => {
                (gap == 0 && rest.atoms().all(|atom| !self.f.is_inside(atom, l.body))).then_some(1)
            }
            slope => {
                u32::try_from(gap.checked_div(slope)?).ok().filter(|&it| it > 0 && gap % slope == 0)
            }
        }
    }
}
