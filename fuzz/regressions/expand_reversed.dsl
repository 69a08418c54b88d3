// Mismatch in vectorize avx2
// y8[1]: got 25, wanted 97
// vscale 1, misalignment 60, forced exit None
// p_u8 = 1
// x3 (5 long) = [243, 58, 79, 97, 59]
// y8 (3 long) = [0, 15, 1]
kernel k2243(p_u8: u8, x3: &[u8], y8: &mut [u8]) {
    let mut k7: index = 2;
    #pragma clang loop vectorize(enable)
    for l5 in (0..3).rev() {
        if x3[l5] >= p_u8 {
            y8[l5] = x3[k7];
            k7 += 1;
        }
    }
}
