// Fault in legalize avx2+avxvnni
// `v110: <16 x i16> = dot_adjacent v108, v109`: v110 is 13608, outside its bounds -11776..=11684
// vscale 1, misalignment 55, forced exit None, in place None
// x2 (19 long) = [-47, 79, -62, -99, -118, -78, 121, -112, 124, -10, -32, -27, -29, -89, 101, -21, 118, 90, 32]
// x3 (20 long) = [-14, 126, 0, 5, -1, 0, 126, 1, -56, 0, -1, -128, 92, 1, -1, 21, 127, 127, 1, 0]
// y6 (19 long) = [0, 33, 132, 0, 37, 65535, 4, 1, 65535, 192, 1, 127, 65499, 65535, 512, 0, 65535, 0, 0]
kernel spare_lanes(x2: &[i8], x3: &[i8], y6: &mut [u16])  {
    let mut i1: index = 0;
    #pragma vectorize_width_1
    while i1 < x2.len() {
        if ((x3[i1 ^ 1] as i16) * 54 + (x2[i1] as i16) * 38) >= 1 {
            y6[3];
        }
        i1 += 1;
    }
}
