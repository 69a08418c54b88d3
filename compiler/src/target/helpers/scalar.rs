/// The square root, which `core` lacks.
#[inline]
fn square_root(x: f64) -> f64 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: the build has SSE2.
    return unsafe {
        use ::core::arch::x86_64::{_mm_cvtsd_f64, _mm_set_sd, _mm_sqrt_pd};
        _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x)))
    };
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    // SAFETY: the build has NEON.
    return unsafe {
        use ::core::arch::aarch64::{vdup_n_f64, vget_lane_f64, vsqrt_f64};
        vget_lane_f64::<0>(vsqrt_f64(vdup_n_f64(x)))
    };
    // LLVM knows this function of C, and puts the target's instruction in its place once no negative
    // argument can set `errno`. Where no C library has it, Rust's own builtins do.
    unsafe extern "C" {
        safe fn sqrt(x: f64) -> f64;
    }
    #[allow(unreachable_code)]
    sqrt(if x < 0.0 { f64::NAN } else { x })
}

/// Likewise for `f32`.
#[inline]
fn single_square_root(x: f32) -> f32 {
    unsafe extern "C" {
        safe fn sqrtf(x: f32) -> f32;
    }
    // Rounding twice is exact for a root. LLVM knows that of an instruction, but not of a call.
    let has_intrinsic = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    if has_intrinsic {
        return square_root(x.into()) as f32;
    }
    sqrtf(if x < 0.0 { f32::NAN } else { x })
}

/// The nearest whole number, with ties to even.
macro_rules! nearest {
    ($x:expr => $float:ty) => {{
        let x: $float = $x;
        // LLVM makes this function of C an instruction there. Elsewhere it may stay a call.
        #[cfg(target_family = "wasm")]
        let nearest = {
            unsafe extern "C" {
                safe fn rint(x: f64) -> f64;
            }
            rint(x as f64) as $float
        };
        #[cfg(not(target_family = "wasm"))]
        let nearest = {
            // From here on, every float is whole.
            let whole = 1.0 / <$float>::EPSILON;
            if x.abs() < whole { (x.abs() + whole - whole).copysign(x) } else { x }
        };
        nearest
    }};
}

/// `a * b + c` rounded once. In `f64` the product is exact. Rounding the sum twice does no harm
/// unless it lands midway between two `f32`s, whose spacing differs if the result is subnormal.
/// Such a result is inexact only if `c` is tiny, and `c` is often a constant.
#[inline]
fn single_multiply_add(a: f32, b: f32, c: f32) -> f32 {
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let is_midway = (sum.to_bits() as u32) << 3 == 1 << 31;
    if !is_midway && (c.abs() >= 4.0 * f32::MIN_POSITIVE || c == 0.0) {
        return sum as f32;
    }
    // An inexact sum goes to the neighbour whose last digit is odd, which is never midway.
    let share = sum - product;
    let error = (product - (sum - share)) + (addend - share);
    let is_too_large = (error.to_bits() ^ sum.to_bits()) >> 63;
    let odd = f64::from_bits(sum.to_bits().wrapping_sub(is_too_large) | 1);
    (if error.abs() > 0.0 { odd } else { sum }) as f32
}

/// `a * b + c` rounded once, in integers.
#[inline]
fn fused_multiply_add(a: f64, b: f64, c: f64) -> f64 {
    if a == 0.0 || b == 0.0 || !a.is_finite() || !b.is_finite() {
        return a * b + c;
    }
    if c == 0.0 || !c.is_finite() {
        return if c == 0.0 { a * b } else { c };
    }
    let [x, y, z] = [a, b, c].map(decompose);
    let (product, addend) = (((x.0 * y.0) << 20, x.1 + y.1 - 20), (z.0 << 72, z.1 - 72));
    let exponent = product.1.max(addend.1);
    // Digits that fall off leave a trace in the last place, far below where the sum is rounded.
    let align = |(digits, own): (u128, i32), negative: bool| {
        let shift = (exponent - own).min(127);
        let kept = (digits >> shift) | u128::from((digits >> shift) << shift != digits);
        if negative { -(kept as i128) } else { kept as i128 }
    };
    let sum = align(product, (a < 0.0) != (b < 0.0)) + align(addend, c < 0.0);
    let magnitude = compose(sum.unsigned_abs(), exponent);
    if sum < 0 { -magnitude } else { magnitude }
}

/// The magnitude of a finite number other than zero, as 53 digits and a power of two.
#[inline]
fn decompose(x: f64) -> (u128, i32) {
    let (field, fraction) = ((x.to_bits() >> 52) as i32 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
    let digits = fraction | (u64::from(field != 0) << 52);
    let shift = digits.leading_zeros() as i32 - 11;
    (u128::from(digits) << shift, field.max(1) - 1075 - shift)
}

/// `digits * 2^exponent`, rounded to nearest with ties to even. The top bit of `digits` is clear.
#[inline]
fn compose(digits: u128, exponent: i32) -> f64 {
    let excess = (75 - digits.leading_zeros() as i32).max(-1074 - exponent);
    if digits == 0 || excess > 127 {
        return 0.0;
    }
    let kept = match excess {
        ..=0 => digits << -excess,
        _ => (digits + (1 << (excess - 1)) - 1 + ((digits >> excess) & 1)) >> excess,
    };
    let bits = (((exponent + excess + 1074) as u128) << 52) + kept;
    f64::from_bits(bits.min(f64::INFINITY.to_bits().into()) as u64)
}
