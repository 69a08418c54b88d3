// Loads that overlap, in loops that wait for memory.

// after share_loads on avx2 avx512: has shuffle
// run: [1 4 9 16], zeros(2) => y = [2.0 2.0]
// run: whole(303, -99, 99), zeros(301)
kernel second_difference(x: &[f64], y: &mut [f64]) {
    for i in 0..y.len() { y[i] = x[i] - 2.0 * x[i + 1] + x[i + 2]; }
}

// The ends are loaded after what lies between them.
// after share_loads on avx2 avx512: has shuffle
// run: noise(305), zeros(301)
kernel out_of_order(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() { y[i] = (x[i + 3] ^ x[i + 1]) - x[i + 4] + x[i]; }
}

// run: noise(417), zeros(401)
kernel bytes_backward(x: &[u8], y: &mut [u8]) {
    for i in (0..y.len()).rev() { y[i] = x[i] ^ x[i + 5] ^ x[i + 15] ^ x[i + 16]; }
}

// Near miss: a store comes between the loads.
// final on avx2 avx512: lacks shuffle
// run: noise(305), zeros(301)
kernel stored_between(x: &mut [i32], y: &mut [i32]) {
    for i in 0..y.len() {
        let middle = x[i + 2] + x[i + 4];
        x[i] ^= 1;
        y[i] = middle + x[i];
    }
}

// Even and odd lanes are summed apart, so neighbours are multiplied as they are loaded.
// final on avx2: has dot_adjacent
// run: noise(205), zeros(201)
kernel binomial(x: &[u8], y: &mut [u8]) {
    for i in 0..y.len() {
        let outer = x[i] as u32 + x[i + 4] as u32 + 8;
        y[i] = ((outer + 4 * x[i + 1] as u32 + 6 * x[i + 2] as u32 + 4 * x[i + 3] as u32) >> 4) as u8;
    }
}

// With signs, a pair from two arrays, and saturation.
// run: noise(208), noise(201), noise(4), zeros(201)
kernel taps(x: &[i16], z: &[i16], h: &[i16; 4], y: &mut [i16]) {
    for i in 0..y.len() {
        let mut sum = 3 * z[i] as i32 - 5 * x[i + 7] as i32;
        for k in 0..4 { sum += h[k] as i32 * x[i + k] as i32; }
        y[i] = clamp((sum >> 13) ^ z[i] as i32 * 2, -32768, 32767) as i16;
    }
}
