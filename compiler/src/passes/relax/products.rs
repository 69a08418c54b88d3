//! Chains of `*`, and divisions that become multiplications.

use rustc_hash::FxHashMap;

use super::Relaxer;
use super::overflow::is_normal;
use crate::ir::*;
use crate::passes::support::chains::{Leaf, balanced, share_repeats};
use crate::passes::support::ranks::Rank;
use crate::passes::support::unfenced;
use crate::report::Remark;

/// How many divisions under `arcp` each value is the divisor of.
pub struct Divisors(FxHashMap<Value, u32>);

impl Divisors {
    pub fn of(f: &Function) -> Self {
        let mut counts = FxHashMap::default();
        for inst in
            f.walk(&f.body).filter(|inst| inst.op == Op::Div && inst.flags.contains(FpFlags::ARCP))
        {
            *counts.entry(unfenced(f, inst.args[1])).or_default() += 1;
        }
        Self(counts)
    }

    /// Whether a division may use a reciprocal, and that would fold, leave a loop, be shared, or be
    /// an estimate.
    pub fn inverts(&self, f: &Function, division: &Inst, ranks: &[Rank]) -> bool {
        let (dividend, divisor) = (division.args[0], division.args[1]);
        let is_root =
            division.flags.contains(FpFlags::AFN) && f.operands::<1>(divisor, &Op::Sqrt).is_some();
        // The reciprocal of a constant that is too large or too small would spoil every quotient.
        let is_extreme =
            f.constant(divisor).is_some_and(|it| !is_normal(it.as_float().recip(), it.ty()));
        division.flags.contains(FpFlags::ARCP)
            && !is_extreme
            && (is_root
                || ranks[divisor.index()].depth < ranks[dividend.index()].depth
                || self.0[&unfenced(f, divisor)] > 1)
    }
}

impl Relaxer<'_, '_> {
    /// `flags` are those of every link of the chain.
    pub(super) fn product(&mut self, mut terms: Vec<Leaf>, flags: FpFlags) -> Value {
        for term in terms.iter_mut().filter(|term| term.inverted) {
            self.remark(Remark::MultipliesByReciprocal);
            let one = self.rw.b.float(self.rw.b.ty(term.value), 1.0);
            // The chain may have links without `arcp`, but none of them is a division.
            term.value = self.arithmetic(Op::Div, &[one, term.value], flags);
            term.inverted = false;
        }
        if terms.len() > 2 {
            self.remark(Remark::RegroupsProduct);
            share_repeats(&mut terms, |half| self.multiply(half, flags));
        }
        self.multiply(terms, flags).value
    }

    /// Multiplies what is known early first.
    fn multiply(&mut self, mut terms: Vec<Leaf>, flags: FpFlags) -> Leaf {
        terms.sort();
        let mut times = |a: Leaf, b: Leaf| Leaf {
            value: self.arithmetic(Op::Mul, &[a.value, b.value], flags),
            ..a.max(b)
        };
        let mut total = None;
        for group in terms.chunk_by(|a, b| a.rank == b.rank) {
            let factors: Vec<Leaf> = total.into_iter().chain(group.iter().copied()).collect();
            total = Some(balanced(&factors, &mut times));
        }
        total.expect("a chain has terms")
    }
}
