// Mismatch in legalize avx512+avx512vnni+avx512vbmi+avx512vbmi2+avx512vpopcntdq+avx512bitalg
// got [2], wanted [1]
// vscale 1, misalignment 61, forced exit None
// p_f32 = 1.0
// x2 (3 long) = [31, 49, 7]
#pragma fp strict contract nnan afn
const TABLE3: [f32; 32] = [0.0f32, 3.0f32, 3.0f32, 1.0f32, 3.0f32, 1.0f32, 3.0f32, 1.0f32, 0.5f32, 2.0f32, 0.5f32, 3.0f32, 2.0f32, 3.0f32, 1.0f32, 2.0f32, 0.0f32, 1.0, 0.5f32, 0.5f32, 0.0f32, 0.0f32, 3.0f32, 0.0f32, 1.0f32, 0.5f32, 3.0f32, 1.0f32, 0.0f32, 3.0f32, 0.0f32, 1.0];
kernel k6546(p_f32: f32, x2: &[u8]) -> index {
    let mut s6: f32 = p_f32;
    let mut s7: index = 1;
    for i1 in 0..x2.len() {
        let t5: f32 = TABLE3[i1];
        if !(t5 <= s6) {
            s7 = i1;
        }
        s6 = max(s6, t5);
    }
    s7
}
