//! Conversions to and from the half floats, which are held as their bits.

use dslc_dsl::Half;
use dslc_dsl::typed::Type;

use super::Lowering;
use crate::ir::{FpFlags, Op, Scalar, Value};

impl Lowering<'_> {
    /// `value as to`, rounded once.
    pub(super) fn cast(&mut self, value: Value, from: Type, to: Type) -> Value {
        let value = match from {
            _ if from == to => return value,
            Type::Half(half) => self.widen_half(half, value),
            _ => value,
        };
        let Type::Half(half) = to else { return self.b.convert(value, to.scalar()) };
        let flags = std::mem::replace(&mut self.b.flags, FpFlags::empty());
        let single = match self.b.elem(value) {
            Scalar::F32 => value,
            Scalar::F64 => self.round_to_odd(value),
            // What `f32` cannot hold exactly is beyond every `f16`.
            int if int.bits() <= 16 || half == Half::F16 => self.b.convert(value, Scalar::F32),
            _ => {
                let double = self.integer_to_odd(value);
                self.round_to_odd(double)
            }
        };
        self.b.flags = flags;
        self.round_to_half(half, single)
    }

    pub(super) fn widen_half(&mut self, half: Half, bits: Value) -> Value {
        if half == Half::F16 {
            return self.b.op(Op::FromHalf, &[bits]);
        }
        let wide = self.b.convert(bits, Scalar::U32);
        let bits = self.b.op_int(Op::Shl, wide, 16);
        self.b.cast(Op::Bitcast, bits, Scalar::F32)
    }

    pub(super) fn round_to_half(&mut self, half: Half, x: Value) -> Value {
        if half == Half::F16 {
            return self.b.op(Op::ToHalf, &[x]);
        }
        // Adds just under half a unit, and one more if the result would be odd. A NaN is kept apart,
        // because its payload could carry it to an infinity or to zero.
        let bits = self.b.cast(Op::Bitcast, x, Scalar::U32);
        let truncated = self.b.op_int(Op::Shr, bits, 16);
        let odd = self.b.op_int(Op::And, truncated, 1);
        let half = self.b.op_int(Op::Add, odd, 0x7fff);
        let sum = self.b.op(Op::Add, &[bits, half]);
        let rounded = self.b.op_int(Op::Shr, sum, 16);
        let (is_nan, quiet) = (self.b.op(Op::Ne, &[x, x]), self.b.op_int(Op::Or, truncated, 0x40));
        let chosen = self.b.op(Op::Select, &[is_nan, quiet, rounded]);
        self.b.convert(chosen, Scalar::U16)
    }

    /// An `f64` as an `f32` that is odd if it is inexact, so that no later rounding takes it for a tie.
    fn round_to_odd(&mut self, x: Value) -> Value {
        let nearest = self.b.convert(x, Scalar::F32);
        let back = self.b.convert(nearest, Scalar::F64);
        let magnitudes = [x, back].map(|value| self.b.op(Op::Abs, &[value]));
        let tests = [self.b.op(Op::Lt, &magnitudes), self.b.op(Op::Ne, &magnitudes)];
        let [went_up, is_inexact] = tests.map(|test| self.b.convert(test, Scalar::U32));
        let bits = self.b.cast(Op::Bitcast, nearest, Scalar::U32);
        let truncated = self.b.op(Op::Sub, &[bits, went_up]);
        let odd = self.b.op(Op::Or, &[truncated, is_inexact]);
        self.b.cast(Op::Bitcast, odd, Scalar::F32)
    }

    /// Likewise an integer as an `f64`. Of a large one, the lowest 11 bits only set the next.
    fn integer_to_odd(&mut self, n: Value) -> Value {
        let near = self.b.convert(n, Scalar::F64);
        if self.b.elem(n).bits() < 64 {
            return near;
        }
        let low = self.b.op_int(Op::And, n, 0x7ff);
        let carried = self.b.op_int(Op::Add, low, 0x7ff);
        let sticky = self.b.op(Op::Or, &[n, carried]);
        let exact = self.b.op_int(Op::And, sticky, !0x7ff);
        let size = [self.b.op(Op::Abs, &[near]), self.b.float(Scalar::F64, 2_f64.powi(53))];
        let choice = [self.b.op(Op::Lt, &size), near, self.b.convert(exact, Scalar::F64)];
        self.b.op(Op::Select, &choice)
    }
}
