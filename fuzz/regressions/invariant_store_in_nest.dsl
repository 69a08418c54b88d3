// Panic in the pass after remove_dead_code avx2
// no entry found for key
// at compiler/src/vectorize/emit/scans.rs:197:14
kernel k961(n: index, m: index, k: index, p_index: index, y17: &mut [index])  {
    for i11 in 0..n {
        for j14 in 0..m {
            for l16 in 0..k {
                y17[i11] = p_index;
            }
        }
    }
}
