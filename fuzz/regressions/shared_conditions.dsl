// Each condition uses the one before it twice, which took time that doubled with each.
kernel e(x: &[i32], p: &[i32]) -> index {
    require p.len() >= x.len();
    let mut at = -1;
    for i in 0..x.len() {
        let s0 = x[i] == 0;
        let s1 = (s0 | (x[i] == 1)) | (s0 | (p[i] == 1));
        let s2 = (s1 | (x[i] == 2)) | (s1 | (p[i] == 2));
        let s3 = (s2 | (x[i] == 3)) | (s2 | (p[i] == 3));
        let s4 = (s3 | (x[i] == 4)) | (s3 | (p[i] == 4));
        let s5 = (s4 | (x[i] == 5)) | (s4 | (p[i] == 5));
        let s6 = (s5 | (x[i] == 6)) | (s5 | (p[i] == 6));
        let s7 = (s6 | (x[i] == 7)) | (s6 | (p[i] == 7));
        let s8 = (s7 | (x[i] == 8)) | (s7 | (p[i] == 8));
        let s9 = (s8 | (x[i] == 9)) | (s8 | (p[i] == 9));
        let s10 = (s9 | (x[i] == 10)) | (s9 | (p[i] == 10));
        let s11 = (s10 | (x[i] == 11)) | (s10 | (p[i] == 11));
        let s12 = (s11 | (x[i] == 12)) | (s11 | (p[i] == 12));
        let s13 = (s12 | (x[i] == 13)) | (s12 | (p[i] == 13));
        let s14 = (s13 | (x[i] == 14)) | (s13 | (p[i] == 14));
        let s15 = (s14 | (x[i] == 15)) | (s14 | (p[i] == 15));
        let s16 = (s15 | (x[i] == 16)) | (s15 | (p[i] == 16));
        let s17 = (s16 | (x[i] == 17)) | (s16 | (p[i] == 17));
        let s18 = (s17 | (x[i] == 18)) | (s17 | (p[i] == 18));
        let s19 = (s18 | (x[i] == 19)) | (s18 | (p[i] == 19));
        let s20 = (s19 | (x[i] == 20)) | (s19 | (p[i] == 20));
        let s21 = (s20 | (x[i] == 21)) | (s20 | (p[i] == 21));
        let s22 = (s21 | (x[i] == 22)) | (s21 | (p[i] == 22));
        let s23 = (s22 | (x[i] == 23)) | (s22 | (p[i] == 23));
        let s24 = (s23 | (x[i] == 24)) | (s23 | (p[i] == 24));
        if s24 { at = i; break; }
    }
    at
}
