//! Square roots and their reciprocals from the hardware's estimate, under `afn`.
//!
//! With the estimate `r` and `e = 1 - x * r * r`, the reciprocal root is
//! `r / sqrt(1 - e) = r + r/2 * e + 3/8 r * e * e + ..`, and the root is `x` times that.
//! Zeros, infinities and subnormal numbers give what the exact operations give.

use super::Relaxer;
use crate::ir::*;
use crate::report::Remark;

/// With fewer bits, refining an estimate takes as long as the exact operations.
const USEFUL_ESTIMATE_BITS: u32 = 11;
/// From this many bits, one step of Newton's method leaves nothing to make up for.
const FINE_ESTIMATE_BITS: u32 = 14;
/// The divider works beside the other units, so an exact root hides behind this many operations.
const HIDING_OPERATIONS: usize = 24;
/// The square of this makes every subnormal number normal.
const LIFT: f64 = 4096.0;

/// Whether the loop waits for its roots and quotients more than for its other work.
pub fn waits_for_divider(f: &Function, it: &Loop<'_>) -> bool {
    let work = f.insts(it.body).flat_map(|inst| match inst.op {
        Op::If { rare: false } => inst.blocks.iter().flat_map(|block| f.insts(block)).collect(),
        _ => vec![inst],
    });
    let work = work.filter(|inst| {
        !matches!(inst.op, Op::Fence(_)) && inst.results.iter().any(|&it| f.elem(it).is_float())
    });
    let (slow, others): (Vec<_>, Vec<_>) =
        work.partition(|inst| matches!(inst.op, Op::Sqrt | Op::Div));
    others.len() < slow.len() * HIDING_OPERATIONS
}

impl Relaxer<'_, '_> {
    /// The bits of an estimate for `x`, if one may be used and is of use.
    fn estimate_bits(&self, x: Value, flags: FpFlags) -> Option<u32> {
        let is_allowed = flags.contains(FpFlags::AFN) && self.rw.b.elem(x) == Scalar::F32;
        let pays = self.target.has_fma
            && self.enclosing.source.is_some()
            && self.rw.b.constant(x).is_none();
        self.target.estimate_bits.filter(|&bits| is_allowed && pays && bits >= USEFUL_ESTIMATE_BITS)
    }

    /// `1 / root`, if `root` is a square root.
    pub(super) fn estimate_rsqrt(&mut self, root: Value, flags: FpFlags) -> Option<Value> {
        let exact = self.exact_roots.get(&root).copied().unwrap_or(root);
        let [mut x] = self.rw.b.operands(exact, &Op::Sqrt)?;
        let (flags, bounds) = (flags & self.rw.b.def(exact)?.flags, self.bounds(x));
        let bits = self.estimate_bits(x, flags)?;
        self.remark(Remark::RefinesEstimate);
        let (b, is_normal) = (&mut self.rw.b, bounds.low >= f32::MIN_POSITIVE.into());
        let [one, half, lift, least] =
            [1.0, 0.5, LIFT, f32::MIN_POSITIVE.into()].map(|it| b.float(Scalar::F32, it));
        let scale = (!is_normal && bits < FINE_ESTIMATE_BITS).then(|| {
            let is_tiny = b.op(Op::Lt, &[x, least]);
            b.op(Op::Select, &[is_tiny, lift, one])
        });
        if let Some(scale) = scale {
            let square = b.op(Op::Mul, &[scale, scale]);
            x = b.op(Op::Mul, &[x, square]);
        }
        let (estimate, _, mut error) = estimate_with_error(b, x, bits);
        let halved = if is_normal && (!bounds.may_be_infinite() || flags.contains(FpFlags::NINF)) {
            // Lowering the exponent keeps no multiplier busy.
            let whole = b.cast(Op::Bitcast, estimate, Scalar::I32);
            let lowered = b.op_int(Op::Sub, whole, 1 << (f32::MANTISSA_DIGITS - 1));
            b.cast(Op::Bitcast, lowered, Scalar::F32)
        } else {
            // For zero and infinity the estimate is exact, and the error is NaN.
            error = b.op(Op::Lesser, &[error, one]);
            b.op(Op::Mul, &[estimate, half])
        };
        let refined = b.op(Op::MulAdd, &[halved, error, estimate]);
        Some(scale.map_or(refined, |scale| b.op(Op::Mul, &[refined, scale])))
    }

    /// What takes the place of `exact`, the new value of the square root `inst`.
    pub(super) fn estimate_sqrt(&mut self, inst: &Inst, exact: Value) -> Option<Value> {
        let [x] = self.rw.b.operands(exact, &Op::Sqrt)?;
        // The estimate has the longer latency, and a coarse one too many steps.
        let is_quicker =
            self.waits_for_divider && !self.chains.ranks[inst.args[0].index()].is_carried();
        let bits = self
            .estimate_bits(x, inst.flags)
            .filter(|&bits| is_quicker && bits >= FINE_ESTIMATE_BITS)?;
        self.remark(Remark::RefinesEstimate);
        let b = &mut self.rw.b;
        let (_, rough, error) = estimate_with_error(b, x, bits);
        let [zero, half] = [0.0, 0.5].map(|it| b.float(Scalar::F32, it));
        let halved = b.op(Op::Mul, &[rough, half]);
        let refined = b.op(Op::MulAdd, &[halved, error, rough]);
        // Zero and infinity, which make the product NaN, are their own roots.
        let tests = [b.op(Op::Ne, &[rough, rough]), b.op(Op::Le, &[zero, x])];
        let is_own_root = b.op(Op::And, &tests);
        let root = b.op(Op::Select, &[is_own_root, x, refined]);
        self.exact_roots.insert(root, exact);
        Some(root)
    }
}

/// `r`, `x * r` and `e`.
fn estimate_with_error(b: &mut Builder, x: Value, bits: u32) -> (Value, Value, Value) {
    // The third term of the series is under 3.4 ULP, and a hair more than 1 makes up for 2 ULP of it.
    let hair = if bits < FINE_ESTIMATE_BITS { 2.0 * f64::from(f32::EPSILON) } else { 0.0 };
    let (one, estimate) = (b.float(Scalar::F32, 1.0 + hair), b.op(Op::RsqrtEstimate, &[x]));
    let root = b.op(Op::Mul, &[x, estimate]);
    let negated = b.op(Op::Neg, &[root]);
    (estimate, root, b.op(Op::MulAdd, &[negated, estimate, one]))
}
