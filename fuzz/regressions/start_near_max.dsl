// Fault in vectorize avx2
// `v68: <8 x i32> = load a0 v56`: position 9223372036854775807 is outside `x2`, which has 5 elements
// vscale 1, misalignment 36, forced exit None
// n = 5
// d_i64 = 9223372036854775807
// x2 (5 long) = [0, 0, 1, 1, 2]
// y3 (5 long) = [-1558483520, 1241438922, -1611976432, -741638863, 1069447228]
kernel k6539(n: index, d_i64: i64, x2: &[i32], y3: &mut [i32]) {
    for i1 in (d_i64 as index)..n {
        y3[i1] = x2[i1];
    }
}
