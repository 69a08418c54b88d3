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
    let too_large =
        _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(x, _mm256_set1_ps(2147483648.0)));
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

/// Hides where `x` comes from. LLVM would merge cheap shuffles into dearer ones, and pack a mask
/// to a bit for each lane only to unpack it again.
#[target_feature(enable = "avx2")]
#[inline]
fn opaque(mut x: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe {
        ::core::arch::asm!(
            "/* {} */",
            inout(ymm_reg) x,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    x
}

/// The lanes of `a` and then `b` that `pattern` names. It is a constant, so LLVM replaces all this,
/// as in the other shuffles, by the instructions that suit it.
#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_floats(a: __m256, b: __m256, pattern: __m256i) -> __m256 {
    let is_second = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(pattern));
    let (a, b) = (_mm256_permutevar8x32_ps(a, pattern), _mm256_permutevar8x32_ps(b, pattern));
    _mm256_blendv_ps(a, b, is_second)
}

#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_32(a: __m256i, b: __m256i, pattern: [u32; 8]) -> __m256i {
    // SAFETY: both types are 32 bytes of plain data.
    let pattern = unsafe { cast(pattern) };
    let is_second = _mm256_cmpgt_epi32(pattern, _mm256_set1_epi32(7));
    let (a, b) = (_mm256_permutevar8x32_epi32(a, pattern), _mm256_permutevar8x32_epi32(b, pattern));
    _mm256_blendv_epi8(a, b, is_second)
}

#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_64(a: __m256i, b: __m256i, [p, q, r, s]: [u32; 4]) -> __m256i {
    shuffle_32(a, b, [2 * p, 2 * p + 1, 2 * q, 2 * q + 1, 2 * r, 2 * r + 1, 2 * s, 2 * s + 1])
}

#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_8(a: __m256i, b: __m256i, pattern: [u8; 32]) -> __m256i {
    // SAFETY: both types are 32 bytes of plain data.
    let pattern = unsafe { cast(pattern) };
    let crosses = _mm256_slli_epi16::<3>(_mm256_xor_si256(
        pattern,
        _mm256_setr_m128i(_mm_set1_epi8(0), _mm_set1_epi8(16)),
    ));
    let (a_swapped, b_swapped) =
        (_mm256_permute4x64_epi64::<0x4e>(a), _mm256_permute4x64_epi64::<0x4e>(b));
    let a = _mm256_blendv_epi8(
        _mm256_shuffle_epi8(a, pattern),
        _mm256_shuffle_epi8(a_swapped, pattern),
        crosses,
    );
    let b = _mm256_blendv_epi8(
        _mm256_shuffle_epi8(b, pattern),
        _mm256_shuffle_epi8(b_swapped, pattern),
        crosses,
    );
    _mm256_blendv_epi8(a, b, _mm256_slli_epi16::<2>(pattern))
}

#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_16(a: __m256i, b: __m256i, pattern: [u16; 16]) -> __m256i {
    // SAFETY: all these types are 32 bytes of plain data.
    unsafe {
        let doubled = _mm256_mullo_epi16(cast(pattern), _mm256_set1_epi16(0x202));
        shuffle_8(a, b, cast(_mm256_add_epi16(doubled, _mm256_set1_epi16(0x100))))
    }
}
