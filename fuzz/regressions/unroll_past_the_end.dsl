// Two steps were left of the loop, and four copies were made.
kernel f(x: &[f32; 16], y: &mut [f32; 16]) {
    #pragma clang loop vectorize_width(8) interleave_count(1) unroll(enable)
    for i in 0..16 { y[i] = x[i] + 1.0; }
}
