// Panic in the pass after narrow avx2
// index out of bounds: the len is 0 but the index is 0
// at compiler/src/vectorize/emit/values.rs:18:47
kernel k12(n: index, p_f64: f64, x2: &[f64], y3: &mut [f64], x6: &[f64])  {
    let mut k4: index = 0;
    for i1 in 0..n {
        if true {
            if (i1 as f64) <= 0.1f64 {
                y3[k4] = 3.0f64;
                k4 += 1;
            }
        }
        y3[i1] = x6[max(i1 - 2, 0)];
    }
}
