// The kernels whose AVX2 assembly `machine_code.rs` reads.

kernel blend(c: &[f32], x: &mut [f32]) {
    for i in 0..x.len() { x[i] = if c[i] > 0.0 { c[i] * 2.0 } else { x[i] }; }
}

kernel blend_by_flag(c: &[bool], v: &[f64], x: &mut [f64]) {
    for i in 0..x.len() { x[i] = if c[i] { v[i] } else { x[i] }; }
}

kernel blend_of_itself(c: &[i32], x: &mut [f32]) {
    for i in 0..x.len() { x[i] = if c[i] > 5 { -x[i] } else { x[i] }; }
}

kernel high_product(x: &[i16], y: &[i16], z: &mut [i16]) {
    for i in 0..z.len() { z[i] = ((x[i] as i32 * y[i] as i32) >> 18) as i16; }
}

kernel widened_mask(c: &[i32], x: &mut [i64]) {
    for i in 0..x.len() { x[i] = if c[i] < 0 { x[i] } else if c[i] > 9 { 3 } else { 5 }; }
}

kernel scan(x: &[i32], y: &mut [i32]) {
    let mut sum = 0;
    for i in 0..y.len() { sum += x[i]; y[i] = sum; }
}

kernel byte_table(t: &[u8; 256], x: &[u8], y: &mut [u8]) {
    for i in 0..y.len() { y[i] = t[x[i]]; }
}

kernel gather(t: &[f32], x: &[u32], y: &mut [f64]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() { y[i] = sqrt(t[x[i]]) as f64; }
}

kernel masked_bytes(x: &[u8], y: &mut [u8]) {
    #pragma clang loop vectorize(enable)
    for i in 0..y.len() { if x[i] > 9 { y[i] = x[i] + 1; } }
}

kernel square(x: &[i32], y: &mut [i32]) {
    #pragma clang loop vectorize(enable) interleave_count(1)
    for i in 0..y.len() { y[i] = x[i] * x[i]; }
}

kernel polynomial(x: &[f32], y: &mut [f32]) {
    #pragma clang loop interleave_count(4)
    for i in 0..y.len() {
        let t = x[i];
        let high = (((t * 0.1 + 0.2) * t + 0.3) * t + 0.4) * t + 0.5;
        y[i] = (((high * t + 0.6) * t + 0.7) * t + 0.8) * t + 0.9;
    }
}

kernel matmul(a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n], m: index, k: index, n: index) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0.0;
            for p in 0..k { sum += a[i, p] * b[p, j]; }
            c[i, j] = sum;
        }
    }
}
