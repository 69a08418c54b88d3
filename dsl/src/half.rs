//! Half floats. The `half` crate would add a sixth to the build of every user's script.

/// A 16-bit format that numbers are stored in. Conversions round to nearest, with ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// IEEE 754's binary16.
    F16,
    /// The upper half of an `f32`.
    Bf16,
}

impl Half {
    pub fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
        }
    }

    pub fn decode(self, bits: u16) -> f32 {
        match self {
            Self::F16 => to_f32(bits),
            Self::Bf16 => f32::from_bits(u32::from(bits) << 16),
        }
    }

    pub fn encode(self, value: f32) -> u16 {
        let bits = value.to_bits();
        match self {
            Self::F16 => from_f32(value),
            Self::Bf16 if value.is_nan() => (bits >> 16) as u16 | 0x40,
            Self::Bf16 => ((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16,
        }
    }

    /// Rounds once: an inexact `f32` on the way is made odd, so that it cannot be taken for a tie.
    pub fn encode_f64(self, value: f64) -> u16 {
        let nearest = value as f32;
        if f64::from(nearest) == value || value.is_nan() {
            return self.encode(nearest);
        }
        let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
        self.encode(f32::from_bits(truncated | 1))
    }

    /// Likewise, for an integer of up to 64 bits.
    pub fn encode_int(self, value: i128) -> u16 {
        let is_inexact = value.unsigned_abs() >> 53 != 0 && value & 0x7ff != 0;
        self.encode_f64(if is_inexact { value & !0x7ff | 0x800 } else { value } as f64)
    }
}

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET: u16 = 0x0200;
/// The distance between subnormals, 2^-24.
const LEAST: f32 = 1.0 / 16_777_216.0;
/// The difference of the two exponent biases, at its place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;

fn to_f32(bits: u16) -> f32 {
    let fields = u32::from(bits & !SIGN) << 13;
    let magnitude = match bits & !SIGN {
        subnormal @ ..0x0400 => (f32::from(subnormal) * LEAST).to_bits(),
        0x0400..INFINITY => fields + REBIAS,
        INFINITY => f32::INFINITY.to_bits(),
        _ => fields | f32::NAN.to_bits(),
    };
    f32::from_bits(u32::from(bits & SIGN) << 16 | magnitude)
}

fn from_f32(value: f32) -> u16 {
    let bits = value.abs().to_bits();
    let magnitude = if value.is_nan() {
        INFINITY | QUIET | (bits >> 13) as u16 & 0x03ff
    } else if value.abs() < 1024.0 * LEAST {
        (value.abs() / LEAST).round_ties_even() as u16
    } else {
        let rounded = (bits - REBIAS + 0x0fff + (bits >> 13 & 1)) >> 13;
        rounded.min(INFINITY.into()) as u16
    };
    (value.to_bits() >> 16) as u16 & SIGN | magnitude
}

#[test]
fn agrees_with_the_half_crate() {
    for bits in 0..=u16::MAX {
        assert_eq!(to_f32(bits).to_bits(), half::f16::from_bits(bits).to_f32().to_bits());
        // Every exponent, with ties and their neighbours.
        for low in [0, 1, 0x0fff, 0x1000, 0x1001, 0x3000, 0x4000, 0x8000, 0xffff] {
            let value = f32::from_bits(u32::from(bits) << 16 | low);
            assert_eq!(from_f32(value), half::f16::from_f32(value).to_bits(), "{value:e}");
            assert_eq!(
                Half::Bf16.encode(value),
                half::bf16::from_f32(value).to_bits(),
                "{value:e}"
            );
        }
    }
}
