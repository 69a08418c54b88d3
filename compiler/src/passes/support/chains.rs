//! Trees of one associative operation, seen as flat lists of operands.

use rustc_hash::FxHashMap;

use super::ranks::{self, Rank};
use crate::ir::*;

/// One operand of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leaf {
    pub rank: Rank,
    pub value: Value,
    /// Subtracted from a sum, or divided out of a product.
    pub inverted: bool,
}

pub struct Chains<'a> {
    f: &'a Function,
    pub ranks: Vec<Rank>,
    pub uses: Vec<u32>,
    /// Whether a value's only use continues its chain.
    is_interior: Vec<bool>,
}

impl<'a> Chains<'a> {
    /// `kind` gives the operation of the chains that an instruction may be a link of.
    pub fn new(f: &'a Function, kind: impl Fn(&Inst, &[Rank]) -> Option<Combine>) -> Self {
        let (ranks, uses) = (ranks::of(f), f.use_counts());
        let mut kinds = vec![None; f.value_count()];
        let mut is_interior = vec![false; f.value_count()];
        for inst in f.walk(&f.body).filter(|inst| inst.op.is_lanewise()) {
            let Some(own) = kind(inst, &ranks) else { continue };
            kinds[inst.result().index()] = Some(own);
            // A divisor is inverted as a whole.
            let links = if inst.op == Op::Div { &inst.args[..1] } else { &inst.args };
            for arg in links {
                let changes_as_often =
                    ranks[arg.index()].depth == ranks[inst.result().index()].depth;
                is_interior[arg.index()] =
                    uses[arg.index()] == 1 && kinds[arg.index()] == Some(own) && changes_as_often;
            }
        }
        Self { f, ranks, uses, is_interior }
    }

    pub fn is_interior(&self, value: Value) -> bool {
        self.is_interior[value.index()]
    }

    /// Makes each link of the chain that ends in `root` a chain of its own.
    pub fn dissolve(&mut self, root: &Inst) {
        let mut pending = root.args.clone();
        while let Some(value) = pending.pop() {
            if std::mem::take(&mut self.is_interior[value.index()]) {
                pending.extend(self.f.def(value).into_iter().flat_map(|link| &link.args));
            }
        }
    }

    /// The operands of the chain that ends in `root`, left to right, and the flags of all its links.
    pub fn terms(&self, root: &Inst) -> (Vec<Leaf>, FpFlags) {
        let (mut terms, mut flags) = (Vec::new(), root.flags);
        let mut pending = vec![(root.result(), false)];
        while let Some((value, inverted)) = pending.pop() {
            match self.f.def(value).filter(|_| value == root.result() || self.is_interior(value)) {
                Some(link) => {
                    flags &= link.flags;
                    pending.push((link.args[1], inverted ^ matches!(link.op, Op::Sub | Op::Div)));
                    pending.push((link.args[0], inverted));
                }
                None => terms.push(Leaf { rank: self.ranks[value.index()], value, inverted }),
            }
        }
        (terms, flags)
    }
}

/// Removes each pair of terms that `cancel`, which have one value, and returns one of each pair.
pub fn take_pairs(terms: &mut Vec<Leaf>, cancel: impl Fn(&Leaf, &Leaf) -> bool) -> Vec<Leaf> {
    let mut waiting: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; terms.len()]);
    for (position, term) in terms.iter().enumerate() {
        let others = waiting.entry(term.value).or_default();
        match others.pop_if(|other| cancel(&terms[*other], term)) {
            Some(other) => {
                (is_paired[other], is_paired[position]) = (true, true);
                pairs.push(*term);
            }
            None => others.push(position),
        }
    }
    let mut is_paired = is_paired.into_iter();
    terms.retain(|_| is_paired.next() == Some(false));
    pairs
}

/// Where several terms come twice, combines one of each with `combine`, and uses that twice.
pub fn share_repeats(terms: &mut Vec<Leaf>, combine: impl FnOnce(Vec<Leaf>) -> Leaf) -> bool {
    let mut rest = terms.clone();
    let pairs = take_pairs(&mut rest, |a, b| a.inverted == b.inverted);
    let is_worthwhile = pairs.len() >= 2;
    if is_worthwhile {
        rest.extend([combine(pairs); 2]);
        *terms = rest;
    }
    is_worthwhile
}

/// Combines neighbours until one is left, so that the critical path is short.
pub fn balanced<T: Copy>(items: &[T], combine: &mut impl FnMut(T, T) -> T) -> T {
    match items {
        [only] => *only,
        _ => {
            let (left, right) = items.split_at(items.len().div_ceil(2));
            let (left, right) = (balanced(left, combine), balanced(right, combine));
            combine(left, right)
        }
    }
}
