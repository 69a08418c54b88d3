//! Chains of `*`, divisions that become multiplications, and reciprocal square roots.

use rustc_hash::FxHashMap;

use super::Relaxer;
use super::overflow::is_normal;
use crate::ir::*;
use crate::passes::support::chains::{Leaf, balanced, share_repeats};
use crate::passes::support::ranks::Rank;
use crate::passes::support::unfenced;
use crate::report::Remark;

/// With fewer bits, refining an estimate takes as long as the exact operations.
const USEFUL_ESTIMATE_BITS: u32 = 11;
/// From this many bits, one step of Newton's method leaves nothing to make up for.
const FINE_ESTIMATE_BITS: u32 = 14;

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

    /// `1 / root` from the hardware's estimate, if `root` is a square root under `afn`.
    ///
    /// Estimates take a subnormal for zero, and no flag excuses that. Scaling around it costs what
    /// the estimate saves, so the operand has to be known to be normal.
    pub(super) fn estimate_rsqrt(&mut self, root: Value, flags: FpFlags) -> Option<Value> {
        let bits = self.target.estimate_bits.filter(|&bits| bits >= USEFUL_ESTIMATE_BITS)?;
        let [x] = self.rw.b.operands(root, &Op::Sqrt)?;
        let (flags, bounds, ty) =
            (flags & self.rw.b.def(root)?.flags, self.bounds(x), self.rw.b.ty(x));
        let is_normal = ty.elem() == Scalar::F32 && bounds.low >= f32::MIN_POSITIVE.into();
        if !flags.contains(FpFlags::AFN)
            || !is_normal
            || !self.target.has_fma
            || self.enclosing.source.is_none()
        {
            return None;
        }
        self.remark(Remark::RefinesEstimate);
        let b = &mut self.rw.b;

        // With `e = 1 - x * r * r`, the result is `r / sqrt(1 - e) = r + r/2 * e + 3/8 r * e * e + ..`.
        // The last of these is under 3.4 ULP, and a hair more than 1 makes up for 2 ULP of it.
        let hair = if bits < FINE_ESTIMATE_BITS { 2.0 * f64::from(f32::EPSILON) } else { 0.0 };
        let (one, estimate) = (b.float(ty, 1.0 + hair), b.op(Op::RsqrtEstimate, &[x]));
        let root = b.op(Op::Mul, &[x, estimate]);
        let negated = b.op(Op::Neg, &[root]);
        let error = b.op(Op::MulAdd, &[negated, estimate, one]);
        // Lowering the exponent keeps no multiplier busy.
        let whole = b.cast(Op::Bitcast, estimate, Scalar::I32);
        let half = b.op_int(Op::Sub, whole, 1 << (f32::MANTISSA_DIGITS - 1));
        let half = b.cast(Op::Bitcast, half, Scalar::F32);
        let mut refined = b.op(Op::MulAdd, &[half, error, estimate]);
        if bounds.may_be_infinite() && !flags.contains(FpFlags::NINF) {
            let infinity = b.float(ty, f64::INFINITY);
            let is_infinite = b.op(Op::Eq, &[x, infinity]);
            refined = b.op(Op::Select, &[is_infinite, estimate, refined]);
        }
        Some(refined)
    }
}
