// Fault in vectorize avx512+avx512vnni+avx512vbmi+avx512vbmi2+avx512vpopcntdq+avx512bitalg
// `v192: <8 x f64> = load a1 v177`: position 16 is outside `y4`, which has 10 elements
// vscale 1, misalignment 12, forced exit None
// x2 (10 long) = [-0.03156174112816037, 0.2920684575807915, -0.020304339940707232, 41.20463653856581, 0.49972077397173975, -210.8491194564815, 22.34128723732589, 401.4730574241635, -28.3233991418134, 0.41440202052041875]
// y4 (10 long) = [0.0, 4.0, 2.0, 4.180947e-318, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0]
kernel k315655(x2: &[f64], y4: &mut [f64]) {
    #pragma clang loop vectorize_predicate(disable)
    for i1 in 0..x2.len() {
        #pragma unroll_and_jam 2
        for j3 in (0..4).rev() {
            y4[i1] = 1.0;
        }
    }
}
