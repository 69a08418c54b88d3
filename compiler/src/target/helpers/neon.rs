/// Whether any bit is set.
#[target_feature(enable = "neon")]
#[inline]
fn any_lane(mask: uint32x4_t) -> bool {
    vgetq_lane_u64::<0>(vreinterpretq_u64_u32(vpmaxq_u32(mask, mask))) != 0
}

/// Four bits for each byte of a mask.
#[target_feature(enable = "neon")]
#[inline]
fn nibbles(mask: uint16x8_t) -> u64 {
    vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(mask)))
}

/// One bit for each byte of a mask.
#[target_feature(enable = "neon")]
#[inline]
fn byte_bits(mask: uint8x16_t) -> u64 {
    let bits = vandq_u8(mask, vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201)));
    vaddvq_u16(vreinterpretq_u16_u8(vzip1q_u8(bits, vextq_u8::<8>(bits, bits)))).into()
}

/// Instructions that have no stable intrinsic, and work on registers alone.
macro_rules! instructions {
    ($($template_and_operands:tt)*) => {
        // SAFETY: they change nothing but their outputs, and the caller enables their features.
        unsafe { ::core::arch::asm!($($template_and_operands)*, options(pure, nomem, nostack)) }
    };
}

/// Hides where a vector comes from. LLVM merges a chain of shuffles into moves of single lanes.
#[target_feature(enable = "neon")]
#[inline]
fn opaque(mut x: uint8x16_t) -> uint8x16_t {
    instructions!("/* {:v} */", inlateout(vreg) x);
    x
}

/// Hides a fused result. LLVM would fold its negation into `fnmadd`, whose zero has the other sign.
#[target_feature(enable = "neon")]
#[inline]
fn unfoldable_f32(mut x: f32) -> f32 {
    instructions!("/* {:s} */", inlateout(vreg) x);
    x
}

/// Hides a fused result. LLVM would fold its negation into `fnmadd`, whose zero has the other sign.
#[target_feature(enable = "neon")]
#[inline]
fn unfoldable_f64(mut x: f64) -> f64 {
    instructions!("/* {:d} */", inlateout(vreg) x);
    x
}

#[target_feature(enable = "neon")]
#[inline]
fn from_halves(halves: uint16x4_t) -> float32x4_t {
    let floats;
    instructions!("fcvtl {:v}.4s, {:v}.4h", lateout(vreg) floats, in(vreg) halves);
    floats
}

#[target_feature(enable = "neon")]
#[inline]
fn from_high_halves(halves: uint16x8_t) -> float32x4_t {
    let floats;
    instructions!("fcvtl2 {:v}.4s, {:v}.8h", lateout(vreg) floats, in(vreg) halves);
    floats
}

#[target_feature(enable = "neon")]
#[inline]
fn to_halves(floats: float32x4_t) -> uint16x4_t {
    let halves;
    instructions!("fcvtn {:v}.4h, {:v}.4s", lateout(vreg) halves, in(vreg) floats);
    halves
}

#[target_feature(enable = "neon")]
#[inline]
fn to_eight_halves(low: float32x4_t, high: float32x4_t) -> uint16x8_t {
    let halves;
    instructions!(
        "fcvtn {0:v}.4h, {1:v}.4s",
        "fcvtn2 {0:v}.8h, {2:v}.4s",
        out(vreg) halves, in(vreg) low, in(vreg) high
    );
    halves
}

#[target_feature(enable = "dotprod")]
#[inline]
fn dot_s8(mut sums: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    instructions!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inlateout(vreg) sums, in(vreg) a, in(vreg) b);
    sums
}

#[target_feature(enable = "dotprod")]
#[inline]
fn dot_u8(mut sums: uint32x4_t, a: uint8x16_t, b: uint8x16_t) -> uint32x4_t {
    instructions!("udot {:v}.4s, {:v}.16b, {:v}.16b", inlateout(vreg) sums, in(vreg) a, in(vreg) b);
    sums
}
