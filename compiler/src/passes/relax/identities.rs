//! The rewrites of one operation that its flags, or the bounds of its operands, make exact. They
//! apply across fences.

use super::Relaxer;
use crate::ir::*;
use crate::legalize::Pricer;
use crate::passes::support::float_bounds::FloatBounds;
use crate::passes::support::unfenced;
use crate::report::Remark;

impl Relaxer<'_, '_> {
    /// Appends an operation on floats, or something simpler that equals it.
    pub(super) fn simplified(&mut self, op: Op, args: &[Value], ty: Type, flags: FpFlags) -> Value {
        let bounds: Vec<FloatBounds> = args.iter().map(|&arg| self.bounds(arg)).collect();
        let flags = flags | inferred(&op, &bounds, self.rw.b.elem(args[0]));
        let simpler = match (&op, args) {
            (Op::Convert, &[x]) if ty.elem().is_int() => {
                self.convert_in_range(x, bounds[0], ty.elem(), flags)
            }
            (Op::Min | Op::Max, &[x, y]) => self.extremum(&op, x, y, flags),
            (Op::Div, &[x, y]) if self.is(x, 1.0) => self.estimate_rsqrt(y, flags),
            (_, &[x, y]) => self.identity(&op, x, y, ty, flags),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.rw.b.typed_with(op, args, ty, flags))
    }

    fn is(&self, value: Value, constant: f64) -> bool {
        self.rw.b.constant(value).is_some_and(|it| it.as_float().to_bits() == constant.to_bits())
    }

    fn identity(&mut self, op: &Op, x: Value, y: Value, ty: Type, flags: FpFlags) -> Option<Value> {
        let (x, y) =
            if op.is_commutative() && self.rw.b.constant(x).is_some() { (y, x) } else { (x, y) };
        let is_same = unfenced(&self.rw.b, x) == unfenced(&self.rw.b, y);
        let is_zero = |value| self.is(value, 0.0) || self.is(value, -0.0);
        let (starts_with_zero, ends_with_zero) = (is_zero(x), is_zero(y));
        let is_finite = flags.contains(FpFlags::NNAN | FpFlags::NINF);
        let ignores_sign = flags.contains(FpFlags::NSZ);
        let (result, text) = match op {
            Op::Eq | Op::Le | Op::Ne if is_same && flags.contains(FpFlags::NNAN) => {
                (self.rw.b.int(ty, (*op != Op::Ne).into()), "takes a number to equal itself (nnan)")
            }
            Op::Add | Op::Sub if ends_with_zero && !self.bounds(x).may_be_negative_zero => {
                return Some(x);
            }
            Op::Add | Op::Sub if ends_with_zero && ignores_sign => {
                (x, "leaves out the addition of zero (nsz)")
            }
            Op::Sub if is_same && is_finite => {
                (self.rw.b.float(ty, 0.0), "takes `x - x` as zero (nnan ninf)")
            }
            Op::Sub if starts_with_zero && ignores_sign => {
                (self.negate(y, flags), "takes `0 - x` as `-x` (nsz)")
            }
            Op::Mul if ends_with_zero && is_finite && ignores_sign => {
                (y, "takes `x * 0` as zero (nnan ninf nsz)")
            }
            _ => return None,
        };
        self.remark(Remark::Identity(text));
        Some(result)
    }

    /// `-value` under `nsz`: a difference trades its operands, and stays rounded.
    fn negate(&mut self, value: Value, flags: FpFlags) -> Value {
        let b = &mut self.rw.b;
        match b.def(unfenced(b, value)).cloned() {
            Some(inner) if inner.op == Op::Sub && inner.flags.contains(FpFlags::NSZ) => {
                let swapped =
                    b.op_with(Op::Sub, &[inner.args[1], inner.args[0]], flags & inner.flags);
                b.op(Op::Fence(Fence::Parentheses), &[swapped])
            }
            _ => b.op(Op::Neg, &[value]),
        }
    }

    /// A plain comparison for `Min` or `Max`, where no NaN or zero tells them apart and it is cheaper.
    fn extremum(&mut self, op: &Op, x: Value, y: Value, flags: FpFlags) -> Option<Value> {
        let (first, second) = (self.bounds(x), self.bounds(y));
        let allows_either_zero = flags.intersects(FpFlags::REASSOC | FpFlags::NSZ);
        let zeros_may_differ = first.may_be_zero()
            && second.may_be_zero()
            && (first.may_be_negative_zero || second.may_be_negative_zero);
        // The plain comparison gives its second operand if either is NaN.
        let args = match (first.may_be_nan, second.may_be_nan) {
            _ if zeros_may_differ && !allows_either_zero => return None,
            (_, false) => [x, y],
            (false, _) => [y, x],
            _ => Some([y, x]).filter(|_| flags.contains(FpFlags::NNAN))?,
        };
        let plain = if *op == Op::Min { Op::Lesser } else { Op::Greater };
        let elem = self.rw.b.elem(x);
        (self.cost(&plain, &[elem; 2], elem) < self.cost(op, &[elem; 2], elem)).then(|| {
            // This tells the vectorizer that a reduction need not keep the first of two zeros.
            self.rw.b.op_with(plain, &args, flags | FpFlags::NSZ)
        })
    }

    /// The cost of a strict operation on as many lanes as a register has bytes.
    fn cost(&self, op: &Op, operands: &[Scalar], result: Scalar) -> f32 {
        let lanes = Lanes { min: self.target.register_bits / 8, scalable: self.target.scalable };
        let ty =
            |elem: Scalar| if lanes.min == 0 { elem.into() } else { Type::Vector(elem, lanes) };
        let mut b = Builder::new(self.rw.source.signature.clone(), Vec::new());
        let args = b.open(&operands.iter().copied().map(ty).collect::<Vec<_>>());
        let result = b.typed(op.clone(), &args, ty(result));
        b.def(result).map_or(0.0, |inst| Pricer::new(self.target).cost(&b, inst).compute)
    }

    /// Whichever conversion is cheaper; the first if neither is.
    fn cheaper(&self, first: Op, second: Op, from: Scalar, to: Scalar) -> Op {
        if self.cost(&second, &[from], to) < self.cost(&first, &[from], to) {
            second
        } else {
            first
        }
    }

    /// `x` as an integer whose interval shows its bounds, which costs less than the check it may save.
    pub(super) fn subscript(&mut self, x: Value, ty: Type, flags: FpFlags) -> Value {
        let (bounds, whole) = (self.bounds(x), self.simplified(Op::Convert, &[x], ty, flags));
        if bounds.low <= -1.0 || bounds.high as i128 >= ty.elem().highest().min(i32::MAX.into()) {
            return whole;
        }
        let b = &mut self.rw.b;
        let narrow = b.convert(whole, Scalar::U32);
        let bounded = b.op_int(Op::Min, narrow, bounds.high as i128);
        b.convert(bounded, ty.elem())
    }

    /// A conversion to an integer that has nothing to saturate.
    fn convert_in_range(
        &mut self,
        x: Value,
        bounds: FloatBounds,
        to: Scalar,
        flags: FpFlags,
    ) -> Option<Value> {
        let range = Interval::new(bounds.low as i128, bounds.high as i128);
        let via = [Scalar::I32, Scalar::I64]
            .into_iter()
            .find(|&via| range.fits(via) && range.fits(to))?;
        if to.bits() < 32
            && self.target.has(MachineOp::ToIntOrLowest { rounds: false }, self.rw.b.elem(x))
        {
            // Legalization does better: it leaves the lower clamp to the narrowing.
            return None;
        }
        let truncation = self.cheaper(Op::Convert, Op::ConvertInRange, self.rw.b.elem(x), via);
        // Nothing is left to clamp, but some machines narrow fastest with saturation.
        let narrows = to.bits() < via.bits();
        let resizing =
            if narrows { self.cheaper(Op::Convert, Op::Saturate, via, to) } else { Op::Convert };
        let b = &mut self.rw.b;

        let may_miss_nan = truncation == Op::ConvertInRange && bounds.may_be_nan;
        let mut whole = b.typed_with(truncation, &[x], b.ty(x).with_elem(via), flags);
        if may_miss_nan && !flags.contains(FpFlags::NNAN) {
            let (is_number, zero) = (b.op(Op::Eq, &[x, x]), b.int(b.ty(whole), 0));
            whole = b.op(Op::Select, &[is_number, whole, zero]);
        }
        Some(b.cast(resizing, whole, to))
    }
}

/// The flags that hold of `op` in any case, given the bounds of its operands.
fn inferred(op: &Op, operands: &[FloatBounds], ty: Scalar) -> FpFlags {
    let are_numbers = operands.iter().all(|it| !it.may_be_nan);
    let are_finite = operands.iter().all(|it| !it.may_be_infinite());
    // No sum or product of three such numbers overflows.
    let limit = if ty == Scalar::F32 { 1e19 } else { 1e153 };
    let are_modest = operands.iter().all(|it| it.low >= -limit && it.high <= limit);
    let (is_number, is_finite) = match op {
        Op::Add | Op::Sub | Op::Mul | Op::MulAdd => (are_numbers && are_finite, are_modest),
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Min | Op::Max | Op::Lesser | Op::Greater => {
            (are_numbers, are_finite)
        }
        _ => (false, false),
    };
    let mut flags = FpFlags::empty();
    flags.set(FpFlags::NNAN, is_number);
    flags.set(FpFlags::NINF, is_finite);
    flags
}
