/// Rust's `as`. The instruction alone gives `i32::MIN` for all that does not fit.
#[target_feature(enable = "avx512f")]
#[inline]
fn saturating_i32(x: __m512) -> __m512i {
    let is_number = _mm512_cmp_ps_mask::<_CMP_ORD_Q>(x, x);
    let too_large = _mm512_cmp_ps_mask::<_CMP_GE_OQ>(x, _mm512_set1_ps(i32::MAX as f32));
    _mm512_mask_set1_epi32(_mm512_maskz_cvttps_epi32(is_number, x), too_large, i32::MAX)
}

/// Rust's `as`. The instruction alone gives `i64::MIN` for all that does not fit.
#[target_feature(enable = "avx512dq")]
#[inline]
fn saturating_i64(x: __m512d) -> __m512i {
    let is_number = _mm512_cmp_pd_mask::<_CMP_ORD_Q>(x, x);
    let too_large = _mm512_cmp_pd_mask::<_CMP_GE_OQ>(x, _mm512_set1_pd(i64::MAX as f64));
    _mm512_mask_set1_epi64(_mm512_maskz_cvttpd_epi64(is_number, x), too_large, i64::MAX)
}

/// Undoes the order of a pack, which works on each 128-bit block alone.
#[target_feature(enable = "avx512f")]
#[inline]
fn in_order(packed: __m512i) -> __m512i {
    _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed)
}

#[target_feature(enable = "avx512f")]
#[inline]
fn join(low: __m256i, high: __m256i) -> __m512i {
    _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
}

/// 0, 2, 4 and so on, in lanes of `BITS` bits.
#[inline(always)]
fn even_lanes<const BITS: usize>() -> __m512i {
    const {
        let (mut bytes, mut lane) = ([0_u8; 64], 0);
        while lane < 512 / BITS {
            bytes[lane * BITS / 8] = 2 * lane as u8;
            lane += 1;
        }
        // SAFETY: both types are 64 bytes of plain data.
        unsafe { ::core::mem::transmute::<[u8; 64], __m512i>(bytes) }
    }
}
