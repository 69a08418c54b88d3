// Panic in the compiler avx512+avx512vnni+avx512vbmi+avx512vbmi2+avx512vpopcntdq+avx512bitalg
// after simplify: index out of bounds: the len is 0 but the index is 0
// at compiler/src/vectorize/emit/values.rs:18:47
kernel k306916(p_i32: i32) -> u32 {
    let mut s12: i32 = p_i32;
    let mut s13: u32 = 31u32;
    let mut i1: index = 0;
    while i1 < 16 {
        if (p_i32 < s12) & (1 != s12) {
            let t11: i32 = 1;
            s12 = t11;
            s13 = 1;
        }
    }
    s13
}
