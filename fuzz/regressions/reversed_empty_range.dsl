// Fault in vectorize avx2
// `store a1 v95, v94`: position 9 is outside `y3`, which has 2 elements
// vscale 1, misalignment 14, forced exit None
// d_i64 = 9223372036854775807
// x2 (2 long) = [-82, -71]
// y3 (2 long) = [121, 25]
kernel k1725(d_i64: i64, x2: &[i8], y3: &mut [i8]) {
    for i1 in ((d_i64 as index)..17).rev() {
        y3[i1] = x2[1];
    }
}
