// Panic in the pass after remove_dead_code avx2
// index out of bounds: the len is 2 but the index is 2
// at compiler/src/vectorize/estimate.rs:216:37
#pragma fp strict
kernel k701(n: index, m: index, p_f32: f32, y4: &mut [f32], y6: &mut [f32]) {
    for i1 in 0..n {
        let mut s3: f32 = p_f32;
        for j2 in 0..m {
            s3 = 1.0;
            y4[2] += 0.5f32;
        }
        y6[i1] = s3;
    }
}
