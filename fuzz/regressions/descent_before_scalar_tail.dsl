// Mismatch in vectorize sve
// y8[36]: got 0.0, wanted 1.0
// vscale 1, misalignment 34, forced exit None
// n = 10
// y8 (37 long) = [0.0, 0.0, 0.0, 5.0, 0.0, 7.0, 0.0, 2.0, 6.0, 0.0, 7.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 7.0, 7.0, 0.0, 0.0, 0.0, 2.0, 2.0, 0.0, 0.0, 2.0, 6.0, 6.0, 0.0, 7.0, 0.0]
kernel k400643(n: index, y8: &mut [f32])  {
    for i6 in 0..n {
        #pragma clang loop  vectorize_predicate(disable)
        for j7 in 0..n {
            y8[4 * j7] = 1.0;
        }
    }
}
