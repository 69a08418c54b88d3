// optimize on vectors: lacks u32
// optimize on vectors: has u16 = mul_high
// run: noise(200), noise(200), noise(200), zeros(200)
kernel blend(top: &[u8], bottom: &[u8], alpha: &[u8], out: &mut [u8]) {
    for i in 0..out.len() {
        let a = alpha[i] as u32;
        out[i] = ((top[i] as u32 * a + bottom[i] as u32 * (255 - a) + 127) / 255) as u8;
    }
}

// The weights do not add up to a constant, so the sum needs 17 bits.
// optimize on vectors: has u32 = add
// run: noise(200), noise(200), noise(200), zeros(200)
kernel not_a_blend(top: &[u8], bottom: &[u8], alpha: &[u8], out: &mut [u16]) {
    for i in 0..out.len() {
        out[i] = ((top[i] as u32 * alpha[i] as u32 + bottom[i] as u32 * (255 - bottom[i] as u32)) / 255) as u16;
    }
}

// optimize on vectors: lacks u32
// run: noise(120), zeros(40)
kernel gray(rgb: &[u8], gray: &mut [u8]) {
    for i in 0..gray.len() {
        let sum = 77 * rgb[3 * i] as u32 + 150 * rgb[3 * i + 1] as u32 + 29 * rgb[3 * i + 2] as u32;
        gray[i] = ((sum + 128) >> 8) as u8;
    }
}

// optimize on vectors: lacks i32
// run: noise(99), noise(99)
kernel compare_and_select(x: &[u8], y: &mut [u8]) {
    for i in 0..x.len() {
        let gap = x[i] as i32 - y[i] as i32;
        y[i] = (if gap > 10 { gap * 2 } else { 5 - gap }) as u8;
    }
}

// optimize on vectors: has i32 = mul
// run: noise(99), noise(99)
kernel a_summed_product_stays_whole(x: &[i8], y: &[i8]) -> i32 {
    let mut s: i32 = 0;
    for i in 0..x.len() { s += x[i] as i32 * y[i] as i32; }
    s
}

// optimize on vectors: has i32 = convert
// run: zeros(100)
kernel counter_to_float(y: &mut [f32; 100]) {
    for i in 0..100 { y[i] = i as f32; }
}

// optimize on vectors: has saturating_add
// optimize on vectors: has saturating_sub
// optimize on vectors: lacks i32
// run: noise(99), noise(99), noise(99), noise(99)
kernel saturation_by_clamps(a: &[i16], b: &mut [i16], c: &[u8], d: &mut [u8]) {
    for i in 0..a.len() {
        b[i] = clamp(a[i] as i32 + b[i] as i32, -32768, 32767) as i16;
        d[i] = max(c[i] as i32 - d[i] as i32, 0) as u8;
    }
}

// optimize on vectors: has saturating_add
// optimize on vectors: has saturating_sub
// run: noise(99), noise(99), noise(99)
kernel saturation_in_place(a: &[u8], b: &mut [u8], c: &mut [u8]) {
    for i in 0..a.len() {
        b[i] = if a[i] + b[i] < a[i] { 255 } else { a[i] + b[i] };
        c[i] = if a[i] > c[i] { a[i] - c[i] } else { 0 };
    }
}

// optimize: lacks saturating_add
// run: noise(99), noise(99)
kernel symmetric_clamp(a: &[i16], b: &mut [i16]) {
    for i in 0..a.len() { b[i] = clamp(a[i] as i32 + b[i] as i32, -32767, 32767) as i16; }
}

// optimize on vectors: has u8 = saturate
// run: noise(99), zeros(99)
kernel pack(x: &[i32], y: &mut [u8]) {
    for i in 0..x.len() { y[i] = min(max(x[i] >> 20, 0), 255) as u8; }
}

// optimize on vectors: has 2 of u8 = average
// optimize on vectors: lacks u16
// run: noise(99), noise(99), zeros(99)
kernel rounding(a: &[u8], b: &mut [u8], c: &mut [u8]) {
    for i in 0..a.len() {
        b[i] = ((a[i] as u16 + 1 + b[i] as u16) / 2) as u8;
        c[i] = ((a[i] as u16 + 4) >> 3) as u8;
    }
}

// optimize on vectors: has i16 = mul_high
// optimize on vectors: lacks i32
// run: noise(99), noise(99)
kernel fixed_point(a: &[i16], b: &mut [i16]) {
    for i in 0..a.len() { b[i] = ((a[i] as i32 * b[i] as i32) >> 17) as i16; }
}

// optimize on vectors: has i32 = convert
// run: 0, 37, zeros(37)
// run: 4294967290, 4294967299, zeros(9)
// run: -4294967299, -4294967290, zeros(9)
kernel long_counter_to_float(from: i64, to: i64, y: &mut [f64]) {
    for i in from as index..to as index { y[i - from as index] = i as f64; }
}
