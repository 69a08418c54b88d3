/// The same bits in lanes of another width, the low ones first whatever the order of bytes.
macro_rules! reinterpret {
    ($vector:expr => $reg:ident of $lane:ty) => {
        if cfg!(target_endian = "little") {
            cast::<_, $reg>($vector)
        } else {
            let mut bytes = cast::<_, [u8; 16]>($vector);
            for size in [16 / $vector.to_array().len(), ::core::mem::size_of::<$lane>()] {
                bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
            cast::<_, $reg>(bytes)
        }
    };
}

#[inline(always)]
fn doubles<T: Copy + Into<f64>>(lanes: [T; 4], first: usize) -> f64x2 {
    f64x2::from_array([lanes[first].into(), lanes[first + 1].into()])
}

#[inline(always)]
fn singles(low: f64x2, high: f64x2) -> f32x4 {
    let ([a, b], [c, d]) = (low.to_array(), high.to_array());
    f32x4::from_array([a as f32, b as f32, c as f32, d as f32])
}

/// `single_multiply_add` of each lane. Its usual case is done on whole vectors.
#[inline]
fn multiply_add(a: f32x4, b: f32x4, c: f32x4) -> f32x4 {
    #[cold]
    #[inline(never)]
    fn each_lane(operands: [f32x4; 3]) -> f32x4 {
        let [a, b, c] = operands.map(f32x4::to_array);
        f32x4::from_array(::core::array::from_fn(|k| single_multiply_add(a[k], b[k], c[k])))
    }
    let (x, y, z) = (a.to_array(), b.to_array(), c.to_array());
    let low = doubles(x, 0) * doubles(y, 0) + doubles(z, 0);
    let high = doubles(x, 2) * doubles(y, 2) + doubles(z, 2);
    let is_tiny = c.abs().simd_lt(4.0 * f32::MIN_POSITIVE) & c.simd_ne(0.0);
    // SAFETY: all these types are 16 bytes of plain data.
    let is_in_doubt = unsafe {
        let is_midway = |sum: f64x2| cast::<_, i32x4>(sum.to_bits() << 35_u32).simd_eq(i32::MIN);
        is_midway(low) | is_midway(high) | cast::<_, i32x4>(is_tiny)
    };
    if is_in_doubt.any() { each_lane([a, b, c]) } else { singles(low, high) }
}

/// `wide` lacks this count, for which NEON and WebAssembly have an instruction.
#[inline(always)]
fn ones_of_bytes(x: u8x16) -> u8x16 {
    // SAFETY: the build has the feature of each intrinsic, and all these types are 16 bytes of
    // plain data.
    #[allow(unreachable_code)]
    unsafe {
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        return cast(::core::arch::wasm32::u8x16_popcnt(cast(x)));
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        return cast(::core::arch::aarch64::vcntq_u8(cast(x)));
        let x: u16x8 = cast(x);
        let pairs = x - ((x >> 1_u32) & u16x8::splat(0x5555));
        let fours = (pairs & u16x8::splat(0x3333)) + ((pairs >> 2_u32) & u16x8::splat(0x3333));
        cast((fours + (fours >> 4_u32)) & u16x8::splat(0x0f0f))
    }
}

/// Rounds ties to even, which `wide`'s own conversions to the nearest integer do not promise.
#[inline(always)]
fn round_to_int(x: f32x4) -> i32x4 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: the build has SSE2, and all these types are 16 bytes of plain data.
    return unsafe { cast(::core::arch::x86_64::_mm_cvtps_epi32(cast(x))) };
    #[allow(unreachable_code)]
    x.round_ties_even().fast_trunc_int()
}
