// Malformed in legalize sve
// in kernel `k340`: `guard v40`: a guard's block may have no effects
kernel k340(n: index, p_u8: u8, x3: &[u8], x7: &[u8], x9: &[u8]) -> u8 {
    let mut s2: u8 = p_u8;
    for i1 in 0..n {
        s2 *= x3[i1];
        if 1 == x7[i1] {
        } else if (1 > x9[1]) {
        }
    }
    s2
}
