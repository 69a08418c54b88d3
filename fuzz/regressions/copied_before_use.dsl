// Panic in the pass after remove_dead_code avx512+avx512vnni+avx512vbmi+avx512vbmi2+avx512vpopcntdq+avx512bitalg
// a value is copied before its uses
// at compiler/src/ir/rewrite.rs:23:43
kernel k20718(x12: &[f64], y13: &mut [f64])  {
    #pragma unroll_and_jam 2
    for j8 in 0..3 {
        let mut t10: f64 = 1.0;
        y13[j8] = x12[j8] + t10;
    }
}
