//! Built-ins: most are one operation, and the rest are spelled with several.

use dslc_dsl::Half;
use dslc_dsl::typed::Builtin;

use super::Lowering;
use crate::ir::{Fence, FpFlags, Interval, Op, Scalar, Value};

/// The flags that would let an operation be taken apart or regrouped.
const REGROUPING: FpFlags = FpFlags::REASSOC.union(FpFlags::ALGEBRA);

impl Lowering<'_> {
    /// An integer result may have another integer type than the language gives it.
    pub(super) fn builtin(&mut self, builtin: Builtin, operands: &[Value]) -> Value {
        let Some(&x) = operands.first() else {
            let flag = if builtin == Builtin::AssumeNoNan { FpFlags::NNAN } else { FpFlags::NINF };
            return self
                .b
                .bool(self.frame.user_call.is_some_and(|(_, flags)| flags.contains(flag)));
        };
        let ty = self.b.elem(x);
        match builtin {
            Builtin::Abs if ty.is_unsigned() => x,
            // A comparison with a NaN is false, so both steps keep `x`.
            Builtin::Clamp if ty.is_float() => {
                let raised = self.b.op(Op::Greater, &[operands[1], x]);
                self.b.op(Op::Lesser, &[operands[2], raised])
            }
            Builtin::Clamp => {
                let raised = self.b.op(Op::Max, &[x, operands[1]]);
                self.b.op(Op::Min, &[raised, operands[2]])
            }
            Builtin::DivCeil => {
                let divisor = self.divisor(operands[1]);
                self.div_ceil(x, divisor)
            }
            Builtin::RotateLeft | Builtin::RotateRight => {
                let mut amount = self.b.convert(operands[1], ty);
                if builtin == Builtin::RotateRight {
                    let width = self.b.int(ty, ty.bits().into());
                    amount = self.b.op(Op::Sub, &[width, amount]);
                }
                self.b.op(Op::RotateLeft, &[x, amount])
            }
            Builtin::MulAdd => {
                self.b.flags -= REGROUPING;
                self.b.op(Op::MulAdd, operands)
            }
            Builtin::IsNan => self.b.op(Op::Ne, &[x, x]),
            Builtin::IsFinite => {
                let operands = [self.b.op(Op::Abs, &[x]), self.b.float(ty, f64::INFINITY)];
                self.b.op(Op::Lt, &operands)
            }
            Builtin::ToBits | Builtin::FromBits if ty == Scalar::U16 => x,
            Builtin::ToBits => self.b.cast(Op::Bitcast, x, ty.unsigned()),
            Builtin::FromBits => {
                self.b.cast(Op::Bitcast, x, if ty.bits() == 32 { Scalar::F32 } else { Scalar::F64 })
            }
            Builtin::FromBf16Bits => self.widen_half(Half::Bf16, x),
            Builtin::ToBf16Bits => self.round_to_half(Half::Bf16, x),
            Builtin::Powi => self.powi(x, operands[1]),
            Builtin::Pow => {
                let is_natural = self.is_not_negative(operands[1]);
                self.check(is_natural, &["the exponent ", " is negative"], &[operands[1]]);
                let one = self.b.int(ty, 1);
                self.power(x, operands[1], one)
            }
            Builtin::Recip => {
                let one = self.b.float(ty, 1.0);
                self.b.op(Op::Div, &[one, x])
            }
            // Strict, since a fused operand would let the result leave its range.
            Builtin::Fract => {
                self.b.flags = FpFlags::empty();
                let whole = self.b.op(Op::Trunc, &[x]);
                self.b.op(Op::Sub, &[x, whole])
            }
            Builtin::Signum if ty.is_float() => {
                let one = self.b.float(ty, 1.0);
                let choice = [self.b.op(Op::Ne, &[x, x]), x, self.b.op(Op::CopySign, &[one, x])];
                self.b.op(Op::Select, &choice)
            }
            Builtin::Signum => {
                let raised = self.b.op_int(Op::Max, x, -1);
                self.b.op_int(Op::Min, raised, 1)
            }
            Builtin::DivEuclid => self.euclid(x, operands[1]).0,
            Builtin::RemEuclid => self.euclid(x, operands[1]).1,
            Builtin::WrappingNeg => {
                let zero = self.b.int(ty, 0);
                self.b.op(Op::Sub, &[zero, x])
            }
            Builtin::Ilog2 => self.ilog2(x),
            Builtin::Midpoint => self.midpoint(x, operands[1]),
            Builtin::ReverseBits => self.reverse_bits(x),
            Builtin::FromBytes => self.join_bytes(operands),
            _ => self.arithmetic(single_op(builtin), operands),
        }
    }

    pub(super) fn div_ceil(&mut self, a: Value, b: Value) -> Value {
        let (ty, top, bottom) = (self.b.elem(a), self.b.range(a), self.b.range(b));
        if top.low >= 0 && bottom.low > 0 && top.plus(bottom).minus(Interval::point(1)).fits(ty) {
            let slack = self.b.op_int(Op::Sub, b, 1);
            let raised = self.b.op(Op::Add, &[a, slack]);
            return self.b.op(Op::Div, &[raised, b]);
        }
        let quotient = self.arithmetic(Op::Div, &[a, b]);
        let product = self.b.op(Op::Mul, &[quotient, b]);
        let mut rounds_up = self.b.op(Op::Ne, &[product, a]);
        if ty.is_signed() {
            let signs = self.b.op(Op::Xor, &[a, b]);
            let is_positive = self.is_not_negative(signs);
            rounds_up = self.b.op(Op::And, &[rounds_up, is_positive]);
        }
        let carry = self.b.convert(rounds_up, ty);
        self.b.op(Op::Add, &[quotient, carry])
    }

    fn powi(&mut self, x: Value, exponent: Value) -> Value {
        self.b.flags -= REGROUPING;
        let one = self.b.float(self.b.ty(x), 1.0);
        let power = self.power(x, exponent, one);
        let is_positive = self.is_not_negative(exponent);
        let ending = self.choose(self.test(is_positive), |this, is_positive| {
            Ok(vec![if is_positive { power } else { this.b.op(Op::Div, &[one, power]) }])
        });
        let result = self.resume(ending).map_or(power, |values| values[0]);
        self.fence(Fence::Name, result)
    }

    /// `x` to the magnitude of `exponent`. It squares and multiplies from the lowest bit up, so that a
    /// constant exponent and a variable one give the same bits.
    fn power(&mut self, x: Value, exponent: Value, one: Value) -> Value {
        let ty = self.b.elem(exponent).unsigned();
        let magnitude = self.builtin(Builtin::Abs, &[exponent]);
        let magnitude = self.b.convert(magnitude, ty);
        match self.b.int_constant(magnitude) {
            Some(bits) => self.constant_power(x, bits).unwrap_or(one),
            None => {
                let zeros = self.b.op(Op::LeadingZeros, &[magnitude]);
                let operands = [self.b.index(ty.bits().into()), self.b.convert(zeros, Scalar::I64)];
                let length = self.b.op(Op::Sub, &operands);
                self.repeat(length, &[one, x], |this, params| {
                    let (position, power, square) =
                        (this.b.convert(params[0], ty), params[1], params[2]);
                    let shifted = this.b.op(Op::Shr, &[magnitude, position]);
                    let bit = this.b.op_int(Op::And, shifted, 1);
                    let choice = [
                        this.b.op_int(Op::Ne, bit, 0),
                        this.b.op(Op::Mul, &[power, square]),
                        power,
                    ];
                    // The product that is not chosen may overflow, so the choice assumes nothing.
                    let flags = std::mem::take(&mut this.b.flags);
                    let power = this.b.op(Op::Select, &choice);
                    this.b.flags = flags;
                    vec![power, this.b.op(Op::Mul, &[square, square])]
                })[0]
            }
        }
    }

    /// `None` for the power zero.
    fn constant_power(&mut self, mut square: Value, mut bits: i128) -> Option<Value> {
        let mut power = None;
        while bits > 0 {
            if bits & 1 == 1 {
                power = Some(power.map_or(square, |power| self.b.op(Op::Mul, &[power, square])));
            }
            bits >>= 1;
            if bits > 0 {
                square = self.b.op(Op::Mul, &[square, square]);
            }
        }
        power
    }
}

fn single_op(builtin: Builtin) -> Op {
    match builtin {
        Builtin::Abs | Builtin::UnsignedAbs => Op::Abs,
        Builtin::Min => Op::Min,
        Builtin::Max => Op::Max,
        Builtin::WrappingAdd => Op::Add,
        Builtin::WrappingSub => Op::Sub,
        Builtin::WrappingMul => Op::Mul,
        Builtin::MulHigh => Op::MulHigh,
        Builtin::AbsDiff => Op::AbsDiff,
        Builtin::SaturatingAdd => Op::SaturatingAdd,
        Builtin::SaturatingSub => Op::SaturatingSub,
        Builtin::CountOnes => Op::CountOnes,
        Builtin::LeadingZeros => Op::LeadingZeros,
        Builtin::TrailingZeros => Op::TrailingZeros,
        Builtin::SwapBytes => Op::SwapBytes,
        Builtin::Sqrt => Op::Sqrt,
        Builtin::Floor => Op::Floor,
        Builtin::Ceil => Op::Ceil,
        Builtin::Trunc => Op::Trunc,
        Builtin::Round => Op::Round,
        Builtin::RoundTiesEven => Op::RoundTiesEven,
        Builtin::Copysign => Op::CopySign,
        Builtin::FromF16Bits => Op::FromHalf,
        Builtin::ToF16Bits => Op::ToHalf,
        Builtin::Scale => Op::Scale,
        Builtin::Lesser => Op::Lesser,
        Builtin::Greater => Op::Greater,
        _ => unreachable!("{builtin:?} is spelled with several operations"),
    }
}
