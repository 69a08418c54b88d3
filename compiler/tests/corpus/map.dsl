// Element-wise loops.

kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] = a * x[i] + y[i];
    }
}

kernel triad(s: f64, b: &[f64], c: &[f64], a: &mut [f64]) {
    for i in 0..a.len() {
        a[i] = b[i] + s * c[i];
    }
}

kernel leaky_relu(slope: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        y[i] = if x[i] > 0.0 { x[i] } else { slope * x[i] };
    }
}

kernel store_where(flag: &[f32], x: &[f32], y: &mut [f32]) {
    #pragma fp strict
    for i in 0..flag.len() {
        if flag[i] > 0.0 {
            y[i] = sqrt(x[i]);
        }
    }
}

const COEFFICIENTS: [f32; 8] = [0.0002, 0.0014, 0.0083, 0.0417, 0.1667, 0.5, 1.0, 1.0];

kernel polynomial(x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        let mut p: f32 = 0.0;
        for k in 0..8 {
            p = p * x[i] + COEFFICIENTS[k];
        }
        y[i] = p;
    }
}

kernel mix_audio(a: &[i16], b: &[i16], out: &mut [i16]) {
    for i in 0..out.len() {
        out[i] = clamp(a[i] as i32 + b[i] as i32, -32768, 32767) as i16;
    }
}

kernel alpha_blend(top: &[u8], bottom: &[u8], alpha: &[u8], out: &mut [u8]) {
    for i in 0..out.len() {
        let a = alpha[i] as u32;
        out[i] = ((top[i] as u32 * a + bottom[i] as u32 * (255 - a) + 127) / 255) as u8;
    }
}

kernel quantize(scale: f32, x: &[f32], q: &mut [i8]) {
    for i in 0..x.len() {
        q[i] = clamp(round_ties_even(x[i] * scale), -128.0, 127.0) as i8;
    }
}

kernel hash_mix(key: &[u32], out: &mut [u32]) {
    for i in 0..key.len() {
        let mut h = (key[i] | 0x00ff) ^ (key[i] | 0x0f0f) ^ (key[i] >> 15);
        h *= 0x2c1b3c6d;
        h ^= rotate_left(h, 13);
        out[i] = h;
    }
}

kernel bucket_of(buckets: u32, hash: &[u32], out: &mut [u32]) {
    for i in 0..hash.len() {
        out[i] = hash[i] % buckets;
    }
}
