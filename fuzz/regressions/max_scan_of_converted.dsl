// Mismatch in legalize avx2
// y12[1]: got NaN, wanted 0.5
// vscale 1, misalignment 54, forced exit None
// n = 3
// y12 (9 long) = [-1.0, 1.0, -1.0, 1.5, 1.482285e-39, 0.0, 4503599600000000.0, -6.113467e-39, inf]
#pragma fp strict
kernel k2112(n: index, y12: &mut [f32; n, n]) {
    for i7 in 0..n {
        let mut s9: f32 = 0.5f32;
        for j8 in 0..n {
            y12[i7, j8] = s9;
            s9 = max(s9, (j8 as f32));
        }
    }
}
