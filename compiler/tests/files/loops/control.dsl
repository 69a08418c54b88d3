// What is spelled with simpler statements vectorizes as they do.

// final on vectors: has splat
// fast: whole(70, 0, 9), zeros(70)
kernel elements(x: &[i32], y: &mut [i32]) {
    let mut sum = 0;
    #pragma loop vectorize(enable)
    for v in x { sum += v; }
    #pragma loop vectorize(enable)
    for v in y { *v = sum; }
}

// fast: noise(200), zeros(200)
kernel digits(text: &[u8], out: &mut [u8]) {
    #pragma loop vectorize(enable)
    for i in 0..text.len() {
        out[i] = match text[i] {
            c @ b'0'..=b'9' => c - b'0',
            c @ (b'a'..=b'f' | b'A'..=b'F') => (c | 32) - b'a' + 10,
            _ => 255,
        };
    }
}

// run: 3, 40, whole(120, 0, 90)
// run: 2, 2, [1 7 3 4] => (1)
kernel rows_without_seven(m: index, n: index, a: &[i32; m, n]) -> i32 {
    let mut count = 0;
    'rows: for row in a {
        #pragma loop vectorize(enable)
        for v in row {
            if v == 7 { continue 'rows; }
        }
        count += 1;
    }
    count
}

// run: noise(70), noise(70)
kernel builtins(x: &[i32], y: &mut [i32]) {
    y[..3].fill(1);
    y[3..].copy_from_slice(&x[3..]);
    #pragma loop vectorize(enable)
    for v in y {
        let k = *v;
        *v = k.signum() + k.rem_euclid(7) + k.reverse_bits().midpoint(k) + (k | 1).unsigned_abs().ilog2() as i32;
    }
}

// The shape was made before the block, and still has a constant extent in it.
// run: 3, 50, noise(150), zeros(50)
// run: 5, 50, noise(250), zeros(50)
// optimize in loops: has mul * 3:i64
kernel first_channel(channels: u32, n: index, pixels: &[u8; n, channels], out: &mut [u8; n]) {
    #pragma specialize channels 3
    for i in 0..n { out[i] = pixels[i, 0] + pixels[i, 1] + pixels[i, 2]; }
}
