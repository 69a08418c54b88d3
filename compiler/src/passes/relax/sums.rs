//! Chains of `+` and `-`: their order, their fused multiplications, and their like terms.
//!
//! A group of terms is negated as a whole only under `nsz`, since `-(a + b)` and `-a - b` can be
//! different zeros.

use std::collections::BTreeMap;

use super::Relaxer;
use super::overflow::is_finite;
use crate::ir::*;
use crate::passes::support::chains::{Leaf, balanced, share_repeats, take_pairs};
use crate::passes::support::ranks::Rank;
use crate::passes::support::unfenced;
use crate::report::Remark;

/// The most fused multiplications that wait for one another in a long sum of products.
const LONGEST_FUSED_RUN: usize = 8;

/// How many factors deep the sign of a product is looked for.
const SIGN_DEPTH: u32 = 6;

/// Whether `value` has an odd number of negations and negative constants among its factors.
fn is_negated(f: &Function, value: Value, depth: u32) -> bool {
    let value = unfenced(f, value);
    match f.def(value).filter(|_| depth > 0).map(|inst| (&inst.op, inst.args.as_slice())) {
        Some((Op::Neg, &[x])) => !is_negated(f, x, depth - 1),
        Some((Op::Mul, &[x, y])) => is_negated(f, x, depth - 1) != is_negated(f, y, depth - 1),
        _ => f.constant(value).is_some_and(|constant| constant.as_float() < 0.0),
    }
}

impl Relaxer<'_, '_> {
    /// `flags` are those of every link of the chain.
    pub(super) fn sum(&mut self, mut terms: Vec<Leaf>, flags: FpFlags) -> Value {
        if flags.contains(FpFlags::ALGEBRA) {
            self.collect_like_terms(&mut terms, flags);
        } else if self.target.has_fma && flags.contains(FpFlags::CONTRACT) {
            self.subtract_products_unfused(&mut terms, flags);
        }
        let total = match terms[..] {
            [first, second] if first.rank <= second.rank => self.add(first, second, flags),
            [first, second] => self.add(second, first, flags),
            [only] => only,
            _ => self.regroup(terms, flags),
        };
        self.signed(total, flags)
    }

    /// `first + second`, or their difference, fused if `second` is a product that may be.
    pub(super) fn sum_of_two(
        &mut self,
        first: Value,
        second: Value,
        subtracts: bool,
        flags: FpFlags,
    ) -> Value {
        let leaf = |value, inverted| Leaf { rank: Rank::default(), value, inverted };
        self.add(leaf(first, false), leaf(second, subtracts), flags).value
    }

    /// Replaces the products among `terms` by the difference of the added ones' total and the
    /// subtracted ones'. Equal products then cancel, as they would not if only one were rounded.
    ///
    /// In a longer chain, a multiple of a carried value stays apart, to be fused last.
    fn subtract_products_unfused(&mut self, terms: &mut Vec<Leaf>, flags: FpFlags) {
        let is_pair = terms.len() == 2;
        let sign = |term: &Leaf| {
            let mut product = unfenced(&self.rw.b, term.value);
            while let Some([negated]) = self.rw.b.operands(product, &Op::Neg) {
                product = unfenced(&self.rw.b, negated);
            }
            let factors = self.rw.b.operands::<2>(product, &Op::Mul)?;
            let is_loaded_back = term.rank.urgency > 0 && term.rank.delay == 2;
            let is_carried =
                is_loaded_back || factors.iter().any(|factor| self.carried.contains(factor));
            (is_pair || !is_carried)
                .then(|| term.inverted != is_negated(&self.rw.b, term.value, SIGN_DEPTH))
        };
        let side = |is_negative| {
            Vec::from_iter(terms.iter().filter(|it| sign(it) == Some(is_negative)).copied())
        };
        let sides = [side(false), side(true)];
        if sides.iter().any(Vec::is_empty) {
            return;
        }
        terms.retain(|term| sign(term).is_none());
        let [added, subtracted] = sides.map(|side| self.in_rank_order(side, flags));
        terms.push(self.add(added, subtracted, flags - FpFlags::CONTRACT));
    }

    fn regroup(&mut self, mut terms: Vec<Leaf>, flags: FpFlags) -> Leaf {
        self.remark(Remark::RegroupsSum);
        if flags.contains(FpFlags::NNAN | FpFlags::NINF)
            && let Some(pair) = take_pairs(&mut terms, |a, b| a.inverted != b.inverted).first()
        {
            let value = self.rw.b.float(self.rw.b.ty(pair.value), 0.0);
            terms.push(Leaf { rank: Rank::default(), value, inverted: false });
        }
        share_repeats(&mut terms, |half| {
            let half = self.in_rank_order(half, flags);
            Leaf { value: self.signed(half, flags), inverted: false, ..half }
        });
        self.in_rank_order(terms, flags)
    }

    /// Sums what is known early first, so that constants fold, invariants leave loops, and a carried
    /// value waits for one addition.
    fn in_rank_order(&mut self, mut terms: Vec<Leaf>, flags: FpFlags) -> Leaf {
        terms.sort();
        let mut total: Option<Leaf> = None;
        for group in terms.chunk_by(|a, b| a.rank == b.rank) {
            let (products, plain): (Vec<Leaf>, Vec<Leaf>) =
                group.iter().partition(|term| self.fusable(term.value, flags).is_some());
            let mut runs = products.chunks(LONGEST_FUSED_RUN);
            let first = self
                .tree(plain, flags)
                .into_iter()
                .chain(runs.next().into_iter().flatten().copied());
            let first = total.into_iter().chain(first).reduce(|a, b| self.add(a, b, flags));
            let rest =
                runs.filter_map(|run| run.iter().copied().reduce(|a, b| self.add(a, b, flags)));
            let partial_sums = first.into_iter().chain(rest).collect();
            total = self.tree(partial_sums, flags);
        }
        total.expect("a chain has terms")
    }

    fn tree(&mut self, terms: Vec<Leaf>, flags: FpFlags) -> Option<Leaf> {
        // Each subtracted term goes beside an added one, where it needs no negation.
        let (subtracted, added): (Vec<Leaf>, Vec<Leaf>) =
            terms.iter().partition(|term| term.inverted);
        let mut parts = if added.is_empty() {
            subtracted[..subtracted.len().min(1)].to_vec()
        } else {
            added.clone()
        };
        for (k, &term) in subtracted.iter().skip(usize::from(added.is_empty())).enumerate() {
            let at = k % parts.len();
            parts[at] = self.add(parts[at], term, flags);
        }
        (!parts.is_empty()).then(|| balanced(&parts, &mut |a, b| self.add(a, b, flags)))
    }

    /// One addition or subtraction. If both terms can be fused into it, `late` is.
    fn add(&mut self, early: Leaf, late: Leaf, flags: FpFlags) -> Leaf {
        let rank = early.rank.max(late.rank);
        for (product, addend) in [(late, early), (early, late)] {
            // A recurrence waits less for an addition, if the product is made for another use too.
            let is_at_hand = self.shared.contains(&product.value)
                && addend.rank.is_carried()
                && !product.rank.is_carried();
            if let Some((mut factors, flags)) =
                self.fusable(product.value, flags).filter(|_| !is_at_hand)
            {
                self.remark(Remark::Contracts);
                if product.inverted {
                    // The negation of a constant or of an older value costs nothing in a loop.
                    factors.sort_by_key(|&factor| (self.rw.b.constant(factor).is_none(), factor));
                    factors[0] = self.arithmetic(Op::Neg, &factors[..1], flags);
                }
                let args = [factors[0], factors[1], self.signed(addend, flags)];
                let is_zero = self.rw.b.constant(args[2]).is_some_and(|it| it.as_float() == 0.0);
                // A square is never the negative zero that adding zero would change.
                let is_square = factors[0] == factors[1];
                let value = if is_zero && (is_square || flags.contains(FpFlags::NSZ)) {
                    self.arithmetic(Op::Mul, &factors, flags)
                } else {
                    self.arithmetic(Op::MulAdd, &args, flags)
                };
                return Leaf { rank, value, inverted: false };
            }
        }
        let (op, args, inverted) = match (early.inverted, late.inverted) {
            (false, false) => (Op::Add, [early.value, late.value], false),
            (false, true) => (Op::Sub, [early.value, late.value], false),
            (true, false) => (Op::Sub, [late.value, early.value], false),
            (true, true) if flags.contains(FpFlags::NSZ) => {
                (Op::Add, [early.value, late.value], true)
            }
            (true, true) => (Op::Sub, [self.signed(early, flags), late.value], false),
        };
        Leaf { rank, value: self.arithmetic(op, &args, flags), inverted }
    }

    fn signed(&mut self, term: Leaf, flags: FpFlags) -> Value {
        if term.inverted { self.arithmetic(Op::Neg, &[term.value], flags) } else { term.value }
    }

    /// The factors of `value`, and the flags of the fused operation, if it may be fused.
    fn fusable(&self, value: Value, flags: FpFlags) -> Option<([Value; 2], FpFlags)> {
        let factors = self.rw.b.operands(value, &Op::Mul)?;
        let flags = flags & self.rw.b.def(value)?.flags;
        (self.target.has_fma && flags.contains(FpFlags::CONTRACT)).then_some((factors, flags))
    }

    /// Replaces the constant multiples of one value by one multiple.
    fn collect_like_terms(&mut self, terms: &mut Vec<Leaf>, flags: FpFlags) {
        let mut multiples: BTreeMap<Value, Vec<(Leaf, f64, FpFlags)>> = BTreeMap::new();
        for &term in terms.iter() {
            let b = &self.rw.b;
            let scaled = b
                .def(term.value)
                .filter(|inst| inst.op == Op::Mul && inst.flags.contains(FpFlags::ALGEBRA));
            let scaled = scaled.and_then(|inst| {
                Some((inst.args[0], b.constant(inst.args[1])?.as_float(), inst.flags))
            });
            let (base, factor, own_flags) = scaled.unwrap_or((term.value, 1.0, flags));
            multiples.entry(base).or_default().push((
                term,
                if term.inverted { -factor } else { factor },
                own_flags,
            ));
        }
        terms.clear();
        for (base, group) in multiples {
            let like_terms = group.iter().map(|&(term, ..)| term);
            let has_product = like_terms.clone().any(|term| term.value != base);
            let (ty, total) =
                (self.rw.b.ty(base), group.iter().map(|&(_, factor, _)| factor).sum());
            if group.len() < if has_product { 2 } else { 3 } || !is_finite(total, ty.elem()) {
                terms.extend(like_terms);
                continue;
            }
            self.remark(Remark::CollectsMultiples);
            let rank = like_terms.map(|term| term.rank).fold(Rank::default(), Rank::max);
            let flags = group.iter().fold(flags, |all, &(.., own)| all & own);
            let factor = self.rw.b.float(ty, total);
            terms.push(Leaf {
                rank,
                value: self.arithmetic(Op::Mul, &[base, factor], flags),
                inverted: false,
            });
        }
    }
}
