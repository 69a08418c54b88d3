// Mismatch in vectorize avx512
// y5[0]: got 12, wanted 11
// vscale 1, misalignment 27, forced exit None, in place None
// n = 3
// x2 (3 long) = [3, 0, 4]
// y5 (3 long) = [2147483647, 33554431, 134217729]
kernel k12002600(n: index, x2: &[i32], y5: &mut [i32]) {
    #pragma clang loop vectorize(assume_safety)
    for i1 in 0..n {
        let mut local3: [i32; 4] = [8i32; 4];
        for c4 in 0..4 {
            local3[c4] += x2[i1];
        }
        y5[i1] = local3[i1 % 4];
    }
}
