// Panic in the pass after simplify sve
// attempt to divide by zero
// at compiler/src/legalize/split/memory.rs:80:35
kernel k2542(x2: &[i32], y6: &mut [i32], x8: &[i32]) {
    #pragma clang loop vectorize_width(1, scalable)
    for i1 in 0..x2.len() {
        y6[i1] += x8[i1 / 2];
    }
}
