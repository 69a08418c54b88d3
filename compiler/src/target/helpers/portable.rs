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

/// Rounds ties to even, which `wide`'s own conversions to the nearest integer do not promise.
#[inline(always)]
fn round_to_int(x: f32x4) -> i32x4 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: the build has SSE2, and all these types are 16 bytes of plain data.
    return unsafe { cast(::core::arch::x86_64::_mm_cvtps_epi32(cast(x))) };
    #[allow(unreachable_code)]
    x.round_ties_even().fast_trunc_int()
}
