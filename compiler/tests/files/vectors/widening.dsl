// Narrow integers that are widened within blocks, or multiplied in pairs.

// final on avx2: has unpack_low
// final on avx2: has pack
// run: noise(450), zeros(150)
kernel luma(rgb: &[u8], y: &mut [u8]) {
    for i in 0..y.len() {
        y[i] = ((54 * rgb[3 * i] as u32 + 183 * rgb[3 * i + 1] as u32 + 19 * rgb[3 * i + 2] as u32) >> 8) as u8;
    }
}

// run: noise(450), zeros(150)
kernel choose_after_widening(rgb: &[i8], y: &mut [i8]) {
    for i in 0..y.len() {
        let (r, g) = (rgb[3 * i] as i32, rgb[3 * i + 1] as i32);
        let mixed = if rgb[3 * i + 2] < 0 { r * g * 3 } else { (r as f32 * 1.5) as i32 - g };
        y[i] = if mixed > r * 300 { 7 } else { clamp(mixed, -128, 127) as i8 };
    }
}

// final on avx2 avx512: has dot_adjacent
// run: [-32768 -32768 3 4], zeros(2) => mono = [-32768 3]
// run: noise(300), zeros(150)
kernel downmix(frames: &[i16], mono: &mut [i16]) {
    for i in 0..mono.len() { mono[i] = ((frames[2 * i] as i32 + frames[2 * i + 1] as i32) >> 1) as i16; }
}

// final on avx2 avx512: has dot_adjacent
// run: -32768, -32768, noise(150), noise(150), zeros(150)
kernel crossfade(fall: i16, rise: i16, a: &[i16], b: &[i16], out: &mut [i32]) {
    for i in 0..out.len() { out[i] = a[i] as i32 * fall as i32 + 5 + b[i] as i32 * rise as i32; }
}

// final on avx2: has dot_adjacent
// run: noise(300), noise(300), zeros(150)
kernel cross_terms(a: &[i16], b: &[i16], out: &mut [i32]) {
    for i in 0..out.len() {
        out[i] = a[2 * i] as i32 * b[2 * i + 1] as i32 + a[2 * i + 1] as i32 * b[2 * i] as i32;
    }
}

// Near miss: the sum of the two products of bytes would saturate.
// final on avx2: lacks dot_adjacent
// run: noise(150), noise(150), zeros(150)
kernel heavy_weights(a: &[u8], b: &[u8], out: &mut [u16]) {
    for i in 0..out.len() { out[i] = a[i] as u16 * 101 + b[i] as u16 * 103; }
}

// final on avx2: has dot_adjacent
// run: [-32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768], [-32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768 -32768] => (17179869184, 17179869184)
// run: noise(150), noise(150)
kernel energies(x: &[i16], y: &[i16]) -> (i64, i64) {
    let mut own: i64 = 0;
    let mut shared: i64 = 0;
    for i in 0..x.len() {
        own += x[i] as i64 * x[i] as i64;
        shared += x[i] as i64 * y[i] as i64;
    }
    (own, shared)
}

// report on avx2: has NarrowMagnitude
// report on avx2: has 16 lanes
// run: [] => (-5)
// run: [3 -32768 9] => (32768)
// run: noise(150)
kernel peak(x: &[i16]) -> i32 {
    let mut peak: i32 = -5;
    for i in 0..x.len() { peak = max(peak, abs(x[i] as i32)); }
    peak
}

// run: [2147483647 2147483647 -2147483648 -1] => (2147483645)
// run: noise(300)
kernel sum_of_signed_words(x: &[i32]) -> i64 {
    let mut sum: i64 = 0;
    for i in 0..x.len() { sum += x[i] as i64; }
    sum
}

// report on avx2 avx512 neon: has WideningSum
// run: noise(150), noise(300)
kernel dot_of_nibbles(w: &[u8], x: &[i8]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..w.len() {
        sum -= ((w[i] & 15) as i32 - 8) * x[2 * i] as i32 - (w[i] >> 4) as i32 * x[2 * i + 1] as i32;
    }
    sum
}

// run: noise(4), 3, noise(300), zeros(300)
kernel xor_with_a_short_key(key: &[u8; 4], phase: index, x: &[u8], y: &mut [u8]) {
    for i in 0..x.len() { y[i] = x[i] ^ key[(i + phase) & 3]; }
}

// Terms with no weight are paired too, which saves widening them.
// final on avx2: has dot_adjacent
// run: noise(131), noise(131), noise(131), zeros(131)
kernel mean_of_three(a: &[u8], b: &[u8], c: &[u8], y: &mut [u8]) {
    for i in 0..y.len() { y[i] = ((a[i] as u32 + b[i] as u32 + c[i] as u32) / 3) as u8; }
}
