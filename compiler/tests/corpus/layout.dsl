// Strided, reversed and indirect accesses.

kernel complex_product(n: index, a: &[f32; n, 2], b: &[f32; n, 2], c: &mut [f32; n, 2]) {
    for i in 0..n {
        c[i, 0] = a[i, 0] * b[i, 0] - a[i, 1] * b[i, 1];
        c[i, 1] = a[i, 0] * b[i, 1] + a[i, 1] * b[i, 0];
    }
}

kernel rgb_to_gray(rgb: &[u8], gray: &mut [u8]) {
    for i in 0..gray.len() {
        let sum = 77 * rgb[3 * i] as u32 + 150 * rgb[3 * i + 1] as u32 + 29 * rgb[3 * i + 2] as u32;
        gray[i] = ((sum + 128) >> 8) as u8;
    }
}

kernel split_stereo(frames: &[i16], left: &mut [f32], right: &mut [f32]) {
    for i in (0..frames.len()).step_by(2) {
        left[i / 2] = frames[i] as f32 / 32768.0;
        right[i / 2] = frames[i + 1] as f32 / 32768.0;
    }
}

kernel reverse(x: &[f32], y: &mut [f32]) {
    for i in (0..x.len()).rev() {
        y[x.len() - 1 - i] = x[i];
    }
}

kernel decode_dictionary(code: &[u32], dictionary: &[f32], out: &mut [f32]) {
    for i in 0..code.len() {
        out[i] = dictionary[code[i]];
    }
}

kernel tone_curve(curve: &[u8; 256], pixel: &[u8], out: &mut [u8]) {
    for i in 0..pixel.len() {
        out[i] = curve[pixel[i]];
    }
}

kernel transpose(m: index, n: index, a: &[f32; m, n], t: &mut [f32; n, m]) {
    for i in 0..m {
        for j in 0..n {
            t[j, i] = a[i, j];
        }
    }
}

kernel sparse_product(start: &[u32], column: &[u32], value: &[f32], x: &[f32], y: &mut [f32]) {
    for row in 0..y.len() {
        let mut s: f32 = 0.0;
        for k in start[row] as index..start[row + 1] as index {
            s += value[k] * x[column[k]];
        }
        y[row] = s;
    }
}
