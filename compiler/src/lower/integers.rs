//! The built-ins on integers that are spelled with several operations.

use super::Lowering;
use crate::ir::{FpFlags, Op, Scalar, Value};

impl Lowering<'_> {
    /// The quotient for which the remainder is not negative, and that remainder. Floats have them too.
    pub(super) fn euclid(&mut self, a: Value, b: Value) -> (Value, Value) {
        self.b.flags = FpFlags::empty();
        let (ty, b) = (self.b.elem(a), self.divisor(b));
        if let Some(power) =
            self.b.int_constant(b).filter(|&b| ty.is_int() && b > 0 && b.count_ones() == 1)
        {
            return (
                self.b.op_int(Op::Shr, a, power.ilog2().into()),
                self.b.op_int(Op::And, a, power - 1),
            );
        }
        let (mut quotient, remainder) = (self.b.op(Op::Div, &[a, b]), self.b.op(Op::Rem, &[a, b]));
        if ty.is_unsigned() {
            return (quotient, remainder);
        }
        let [zero, one, minus_one] = [0, 1, -1_i8].map(|n| {
            if ty.is_float() { self.b.float(ty, n.into()) } else { self.b.int(ty, n.into()) }
        });
        if ty.is_float() {
            quotient = self.b.op(Op::Trunc, &[quotient]);
        }
        let choice = [self.b.op(Op::Lt, &[zero, b]), minus_one, one];
        let steps = [self.b.op(Op::Select, &choice), self.b.op(Op::Abs, &[b])];
        let is_short = self.b.op(Op::Lt, &[remainder, zero]);
        let mut adjust = |truncated, step| {
            let moved = self.b.op(Op::Add, &[truncated, step]);
            self.b.op(Op::Select, &[is_short, moved, truncated])
        };
        (adjust(quotient, steps[0]), adjust(remainder, steps[1]))
    }

    pub(super) fn ilog2(&mut self, x: Value) -> Value {
        let (ty, zero) = (self.b.elem(x), self.b.int(self.b.ty(x), 0));
        let is_positive = self.b.op(Op::Lt, &[zero, x]);
        self.check(is_positive, &["`ilog2` of ", ", which is not positive"], &[x]);
        // Changes nothing, but tells the intervals that some bit is set.
        let x = self.b.op_int(Op::Max, x, 1);
        let zeros = self.b.op(Op::LeadingZeros, &[x]);
        let highest = self.b.int(self.b.ty(zeros), (ty.bits() - 1).into());
        self.b.op(Op::Sub, &[highest, zeros])
    }

    /// Rounds toward zero, and cannot overflow.
    pub(super) fn midpoint(&mut self, a: Value, b: Value) -> Value {
        let (ty, common, differing) =
            (self.b.elem(a), self.b.op(Op::And, &[a, b]), self.b.op(Op::Xor, &[a, b]));
        let half = self.b.op_int(Op::Shr, differing, 1);
        let floor = self.b.op(Op::Add, &[common, half]);
        if ty.is_unsigned() {
            return floor;
        }
        let sign = self.b.op_int(Op::Shr, floor, (ty.bits() - 1).into());
        let odd = self.b.op_int(Op::And, differing, 1);
        let carry = self.b.op(Op::And, &[sign, odd]);
        self.b.op(Op::Add, &[floor, carry])
    }

    /// Reverses the bytes, and then swaps ever smaller groups of bits inside each.
    pub(super) fn reverse_bits(&mut self, x: Value) -> Value {
        let ty = self.b.elem(x).unsigned();
        let mut bits = self.b.convert(x, ty);
        if ty != Scalar::U8 {
            bits = self.b.op(Op::SwapBytes, &[bits]);
        }
        for (width, pattern) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
            let mask = ty.highest() / 0xff * pattern;
            let (low, high) =
                (self.b.op_int(Op::And, bits, mask), self.b.op_int(Op::Shr, bits, width));
            let moved = [self.b.op_int(Op::Shl, low, width), self.b.op_int(Op::And, high, mask)];
            bits = self.b.op(Op::Or, &moved);
        }
        bits
    }

    /// The unsigned integer with these bytes, the lowest first.
    pub(super) fn join_bytes(&mut self, bytes: &[Value]) -> Value {
        let ty = Scalar::int(8 * bytes.len() as u32, false);
        let lowest = self.b.convert(bytes[0], ty);
        (1..).zip(&bytes[1..]).fold(lowest, |lower, (position, &byte)| {
            let wide = self.b.convert(byte, ty);
            let moved = self.b.op_int(Op::Shl, wide, 8 * position);
            self.b.op(Op::Or, &[lower, moved])
        })
    }
}
