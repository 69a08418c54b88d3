// Panic in the pass after remove_dead_code avx2
// attempt to divide by zero
// at compiler/src/legalize/split/memory.rs:80:35
kernel k1148(n: index, y7: &mut [f32], x12: &[f32]) {
    #pragma clang loop vectorize_width(2)
    for i1 in 0..n {
        if is_finite(x12[i1 / 4]) {
            y7[i1] = 255.0f32;
        }
    }
}
