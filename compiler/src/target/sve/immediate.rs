//! The constants that fit into instructions.

use super::template::sized;
use crate::ir::{Number, Op, Scalar};

/// `op(A, constant)` on scalars, if the constant fits into the instruction.
pub fn immediate(op: &Op, constant: Number) -> Option<String> {
    let (ty, value) = (constant.ty(), constant.as_int());
    let amount = constant.bits() % u64::from(ty.bits());
    let logical = |mnemonic: &str| {
        let bits = if ty.bits() == 64 { value as u64 } else { u64::from(value as u32) };
        let pattern = if ty.bits() == 64 { bits } else { bits << 32 | bits };
        is_bitmask(pattern).then(|| format!("{mnemonic} rD, rA, #{bits:#x}"))
    };
    let template = match op {
        Op::Add | Op::Sub if value.abs() < 4096 => {
            let mnemonic = if (*op == Op::Add) == (value >= 0) { "add" } else { "sub" };
            format!("{mnemonic} rD, rA, #{}", value.abs())
        }
        Op::Mul if value > 0 && value.count_ones() == 1 => {
            format!("lsl rD, rA, #{}", value.ilog2())
        }
        Op::Mul if value > 1 && (value - 1).count_ones() == 1 => {
            format!("add rD, rA, rA, lsl #{}", value.ilog2())
        }
        Op::And => logical("and")?,
        Op::Or => logical("orr")?,
        Op::Xor => logical("eor")?,
        Op::Shl => format!("lsl rD, rA, #{amount}"),
        Op::Shr if ty.is_signed() => format!("asr rD, rA, #{amount}"),
        Op::Shr => format!("lsr rD, rA, #{amount}"),
        Op::RotateLeft if ty.bits() >= 32 && amount != 0 => {
            format!("ror rD, rA, #{}", u64::from(ty.bits()) - amount)
        }
        _ => return None,
    };
    Some(sized(&template, ty.bits()))
}

/// Whether the logical instructions can encode `bits`: a rotated run of ones, repeated.
pub fn is_bitmask(bits: u64) -> bool {
    let period = (1..6).map(|log| 1 << log).find(|&period| bits.rotate_left(period) == bits);
    let edges = (bits ^ bits.rotate_left(1)).count_ones();
    edges == 2 * 64 / period.unwrap_or(64)
}

/// The template that puts `number` into a scalar register.
pub fn scalar_constant(number: Number) -> String {
    let ty = number.ty();
    if !ty.is_float() {
        return integer(ty.bits().max(32), number.as_int() as u64);
    }
    let template = match float_immediate(number) {
        _ if number.bits() == 0 => "movi vD.2d, #0".into(),
        Some(value) => format!("fmov fD, #{value:?}"),
        None => format!("{}; fmov fD, rI", integer(ty.bits(), number.bits())),
    };
    sized(&template, ty.bits())
}

/// The template that puts `number` into every lane of a vector.
pub fn vector_constant(number: Number) -> String {
    let (ty, bits) = (number.ty(), number.bits());
    let signed = Number::from_bits(ty.signed(), bits).as_int();
    let repeated = (0..64).step_by(ty.bits() as usize).fold(0, |all, shift| all | bits << shift);
    let fits = |value: i128| i8::try_from(value).is_ok();
    let template = match float_immediate(number) {
        Some(value) => format!("fmov zD.t, #{value:?}"),
        None if fits(signed) || (signed % 256 == 0 && fits(signed / 256)) => {
            format!("mov zD.t, #{signed}")
        }
        None if is_bitmask(repeated) => format!("dupm zD.d, #{repeated:#x}"),
        None => format!("{}; dup zD.t, rI", integer(ty.bits().max(32), bits)),
    };
    sized(&template, ty.bits())
}

/// `fmov` holds four bits of fraction, from 1/8 to 31.
fn float_immediate(number: Number) -> Option<f64> {
    let value = number.as_float();
    let fits = (0.125..=31.0).contains(&value.abs()) && value.to_bits().trailing_zeros() >= 48;
    (matches!(number.ty(), Scalar::F32 | Scalar::F64) && fits).then_some(value)
}

/// Puts the low `width` bits of `bits` into the general register `I`, 16 at a time.
fn integer(width: u32, bits: u64) -> String {
    let repeated = if width == 64 { bits } else { bits << 32 | bits & 0xffff_ffff };
    let pieces = (0..width).step_by(16).map(|shift| (shift, (bits >> shift) as u16));
    let count = |wanted: u16| pieces.clone().filter(|&(_, piece)| piece == wanted).count();
    let background = if count(u16::MAX) > count(0) { u16::MAX } else { 0 };
    let mut others = pieces.clone().filter(|&(_, piece)| piece != background);
    let (shift, first) = others.next().unwrap_or((0, background));
    let rest: Vec<_> =
        others.map(|(shift, piece)| format!("; movk rI, #{piece}, lsl #{shift}")).collect();
    let template = if !rest.is_empty() && is_bitmask(repeated) {
        format!("orr rI, rzr, #{:#x}", repeated >> (64 - width))
    } else {
        let mnemonic = if background == 0 { "movz" } else { "movn" };
        format!("{mnemonic} rI, #{}, lsl #{shift}{}", first ^ background, rest.concat())
    };
    sized(&template, width)
}
