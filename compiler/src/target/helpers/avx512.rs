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

/// Likewise after two rounds of packs.
#[target_feature(enable = "avx512f")]
#[inline]
fn twice_in_order(packed: __m512i) -> __m512i {
    let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_permutexvar_epi32(order, packed)
}

/// The bytes of `a` and then `b` that a constant `pattern` names. Permutes of pairs bring each byte
/// next to its place, for the even places and for the odd ones.
#[target_feature(enable = "avx512bw")]
#[inline]
fn shuffle_bytes(a: __m512i, b: __m512i, pattern: __m512i) -> __m512i {
    let even = _mm512_permutex2var_epi16(a, _mm512_srli_epi16::<1>(pattern), b);
    let odd = _mm512_permutex2var_epi16(a, _mm512_srli_epi16::<9>(pattern), b);
    let pairs = _mm512_set4_epi32(0x0e0e_0c0c, 0x0a0a_0808, 0x0606_0404, 0x0202_0000);
    let within = _mm512_or_si512(pairs, _mm512_and_si512(pattern, _mm512_set1_epi8(1)));
    _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(even, within), 0xaaaa_aaaa_aaaa_aaaa, odd, within)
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
