// Fault in vectorize avx512+avx512vnni+avx512vbmi+avx512vbmi2+avx512vpopcntdq+avx512bitalg
// `v58: <16 x f32> = load a1 v38`: position 7 is outside `y3`, which has 7 elements
// vscale 1, misalignment 54, forced exit None
// n = 0
// d_i64 = 9223372036854775807
// p_f32 = 4.0
// x2 (7 long) = [1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0]
// y3 (7 long) = [0.0, 0.0, -2.0, 3.0, -1.0, 1.0, 4.0]
kernel k6411(n: index, d_i64: i64, p_f32: f32, x2: &[f32], y3: &mut [f32]) {
    for i1 in 0..n {
        if y3[i1] > p_f32 {
            y3[i1] = x2[i1 + (d_i64 as index)];
        }
    }
}
