#[target_feature(enable = "avx2")]
#[inline]
fn not(x: __m256i) -> __m256i {
    _mm256_xor_si256(x, _mm256_set1_epi32(-1))
}

/// The mask of the first `count` bytes, from 0 to 32.
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn first_bytes(count: i64) -> __m256i {
    static WINDOW: Aligned<[i64; 8]> = Aligned([-1, -1, -1, -1, 0, 0, 0, 0]);
    // SAFETY: the window starts in the first half of the table.
    unsafe { _mm256_loadu_si256(WINDOW.0.as_ptr().byte_add(32 - count as usize).cast()) }
}

/// The top bit of each 16-bit lane.
#[target_feature(enable = "avx2")]
#[inline]
fn short_signs(x: __m256i) -> u64 {
    let bytes = _mm_packs_epi16(_mm256_castsi256_si128(x), _mm256_extracti128_si256::<1>(x));
    _mm_movemask_epi8(bytes) as u64
}

/// Rust's `as`. The instruction alone gives `i32::MIN` for all that does not fit.
#[target_feature(enable = "avx2")]
#[inline]
fn saturating_i32(x: __m256) -> __m256i {
    let too_large = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(x, _mm256_set1_ps(2147483648.0)));
    let is_number = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_ORD_Q>(x, x));
    _mm256_and_si256(_mm256_xor_si256(_mm256_cvttps_epi32(x), too_large), is_number)
}

/// Undoes the order of a pack, which works on each 128-bit block alone.
#[target_feature(enable = "avx2")]
#[inline]
fn in_order(packed: __m256i) -> __m256i {
    _mm256_permute4x64_epi64::<0b11_01_10_00>(packed)
}

/// Packs the low halves of 64-bit lanes.
#[target_feature(enable = "avx2")]
#[inline]
fn even_words(a: __m256i, b: __m256i) -> __m256i {
    let (a, b) = (_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
    _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(a, b))
}
